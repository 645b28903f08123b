#include "validate/probe/observations.h"

#include <math.h>

static void classify(const nn_plan *plan, const nn_node *node, nn_observation *o)
{
    const nn_tensor *x = nn_plan_tensor(plan, node->in.id[node->op->typed_input]);
    const nn_tensor *y = nn_plan_tensor(plan, node->out.id[0]);
    bool has_weights = nn_has_weights(node->op->family) && node->in.count > 1;
    const nn_tensor *w = has_weights ? nn_plan_tensor(plan, node->in.id[1]) : x;
    o->family = node->op->family;
    /* An ONNX group may compute in floats between its integers. */
    y = nn_is_integer(o->actual) ? o->actual : y;
    o->is_integer = nn_is_integer(x) || nn_is_integer(y) || nn_is_integer(w);
    o->type = nn_is_integer(x) ? x->type : nn_is_integer(y) ? y->type : w->type;
    /* As in kernels/linear/rescale.c. */
    if (has_weights && nn_is_integer(x) && nn_types[x->type].size == 2 && node->in.count > 2 &&
        node->in.id[2] != NN_OMITTED && nn_plan_tensor(plan, node->in.id[2])->type != NN_I64)
        o->type = NN_I8;
    o->work = nn_count(o->actual) * (has_weights ? nn_count(w) / nn_last_dim(o->actual) + 4 : 4);
    if (o->inputs[0])
        o->work += nn_count(o->inputs[0]);
}

nn_status nn_add_observation(nn_observations *all, nn_observation *one, nn_arena *arena,
                             nn_error *error)
{
    NN_APPEND(arena, error, all->items, all->count, one);
    for (size_t k = all->count - 1; k > 0 && all->items[k - 1]->work > one->work; k--) {
        all->items[k] = all->items[k - 1];
        all->items[k - 1] = one;
    }
    return NN_OK;
}

nn_status nn_observe(nn_runner *runner, size_t position, const nn_tensor *const *tensors,
                     nn_subject subject, nn_observations *all, nn_arena *arena, nn_error *error)
{
    const nn_plan *plan = nn_runner_plan(runner);
    const nn_layer *layer = &nn_plan_graph(plan)->layers[position];
    const nn_node *node = nn_main_node(nn_plan_graph(plan), layer);
    nn_observation *o;
    if (!node || node->in.count == 0 || layer->in.count == 0 || layer->out.count == 0 ||
        layer->out.id[0] == NN_OMITTED || !tensors[layer->out.id[0]] ||
        nn_count(tensors[layer->out.id[0]]) == 0)
        return NN_OK;
    NN_NEW(arena, error, o, 1);
    *o = (nn_observation){runner, position, .actual = tensors[layer->out.id[0]], subject};
    NN_NEW(arena, error, o->inputs, layer->in.count);
    for (size_t k = 0; k < layer->in.count; k++)
        o->inputs[k] = layer->in.id[k] == NN_OMITTED ? NULL : tensors[layer->in.id[k]];
    classify(plan, node, o);
    return nn_add_observation(all, o, arena, error);
}

static size_t count_differing(const nn_tensor *a, const nn_tensor *b)
{
    size_t differing = 0;
    for (size_t i = 0, count = nn_same_bits(a, b) ? 0 : nn_count(a); i < count; i++) {
        double x = nn_stored_at(a, i), y = nn_stored_at(b, i);
        differing += !(isnan(x) && isnan(y)) && (x != y || !signbit(x) != !signbit(y));
    }
    return differing;
}

size_t nn_misses(const nn_observation *o, const nn_profile *profile, nn_distance *distance)
{
    enum { WORTH_PACKING = 100000 };
    const nn_plan *plan = nn_runner_plan(o->runner);
    nn_method method = nn_plan_method(plan, o->layer);
    nn_arena arena = {0};
    nn_error ignored;
    nn_tensor *out =
        nn_arena_alloc(&arena, nn_plan_graph(plan)->layers[o->layer].out.count, sizeof *out);
    size_t misses = nn_count(o->actual);
    method.profile = profile;
    method.precision = profile->real.precision;
    method.isa = o->work < WORTH_PACKING ? NN_ISA_PLAIN : method.isa;
    if (out &&
        nn_run_layer(o->runner, o->layer, o->inputs, out, &method, &arena, &ignored) == NN_OK &&
        nn_count(out) == misses) {
        misses = count_differing(out, o->actual);
        if (distance)
            nn_raise_distance(distance, nn_distance_between(out, o->actual));
    }
    nn_arena_free(&arena);
    return misses;
}

size_t nn_total_misses(nn_observations list, const nn_profile *profile, size_t enough)
{
    size_t total = 0;
    for (size_t k = 0; k < list.count && total < enough; k++)
        total += nn_misses(list.items[k], profile, NULL);
    return total;
}

size_t nn_note_misses(nn_observations list, const nn_profile *profile)
{
    size_t total = 0;
    for (size_t k = 0; k < list.count; k++)
        total += list.items[k]->misses = nn_misses(list.items[k], profile, NULL);
    return total;
}
