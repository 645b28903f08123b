#include "validate/check/movement.h"

#include <math.h>

static double stored_at(const nn_tensor *t, size_t i)
{
    return nn_is_float(t) ? nn_real_at(t, i).value : (double)nn_int_at(t, i);
}

static void add_movement(const nn_tensor *before, const nn_tensor *after, nn_movement *m)
{
    for (size_t i = 0, count = nn_count(before); i < count; i++) {
        double a = stored_at(before, i), b = stored_at(after, i);
        m->elements++;
        if (a == b || (isnan(a) && isnan(b)))
            continue;
        m->changed++;
        m->largest = fmax(m->largest, isnan(a - b) ? INFINITY : fabs(a - b));
    }
}

nn_status nn_add_movements(const nn_runner *before, const nn_runner *after, nn_movement *movements,
                           nn_error *error)
{
    const nn_graph *original = nn_plan_graph(nn_runner_plan(before));
    const nn_graph *repaired = nn_plan_graph(nn_runner_plan(after));
    NN_CHECK(error, original->outputs.count == repaired->outputs.count,
             "the models have %zu and %zu outputs", original->outputs.count,
             repaired->outputs.count);
    for (size_t k = 0; k < original->outputs.count; k++) {
        const nn_tensor *a = nn_runner_tensor(before, original->outputs.id[k]);
        const nn_tensor *b = nn_runner_tensor(after, repaired->outputs.id[k]);
        movements[k].output = &original->values[original->outputs.id[k]];
        NN_CHECK(error, a->type == b->type && nn_same_shape(&a->shape, &b->shape),
                 "output %zu was %s and is now %s", k, nn_shape_text(&a->shape).text,
                 nn_shape_text(&b->shape).text);
        if (nn_type_in(a->type, NN_ANY_TYPE))
            add_movement(a, b, &movements[k]);
    }
    return NN_OK;
}
