/* The fast kernel of SOFTMAX in float32, along the last axis. Several short rows go through the
 * loops together. The sums stay in order, so they are scalar. */
#include "kernels/reduce/softmax.h"
#include "bf16/elementary.h"
#include "kernels/fast/unweighted/plans.h"

typedef struct {
    const nn_loops *loops;
    nn_map exponential, quotient;
    size_t group; /* of rows */
    bool is_split;
} softmax_plan;

static void subtract_peak(const float *x, float *z, size_t length, float beta)
{
    float peak = x[0];
    for (size_t n = 1; n < length; n++)
        peak = x[n] > peak ? x[n] : peak;
    for (size_t n = 0; n < length; n++)
        z[n] = (x[n] - peak) * beta;
}

static void spread_total(const float *terms, float *totals, size_t length)
{
    float total = 0;
    for (size_t n = 0; n < length; n++)
        total += terms[n];
    for (size_t n = 0; n < length; n++)
        totals[n] = total;
}

static void map_floats(const nn_loops *loops, const nn_map *map, const float *a, const float *b,
                       float *y, size_t count)
{
    nn_doubts doubts;
    for (size_t i = 0; i < count; i += NN_MAP_CHUNK) {
        nn_apply_map(loops, map, a + i, b + i, sizeof *a, y + i, sizeof *y,
                     count - i < NN_MAP_CHUNK ? count - i : NN_MAP_CHUNK, &doubts);
        /* Only exponentials are ever in doubt. */
        for (size_t k = 0; k < doubts.count; k++)
            y[i + doubts.at[k]] = (float)nn_exp64(a[i + doubts.at[k]]);
    }
}

static nn_status run_float_softmax(const nn_call *c, size_t begin, size_t end)
{
    const softmax_plan *plan = c->fast_state;
    const nn_rows *rows = &((const nn_softmax_kernel *)c->state)->rows;
    size_t length = rows->length;
    float *work = c->scratch, *terms = work + plan->group * length;
    end = plan->is_split ? end : rows->count;
    for (size_t row = begin; row < end; row += plan->group) {
        size_t count = (end - row < plan->group ? end - row : plan->group) * length;
        const float *x = (const float *)c->in[0]->data + row * length;
        for (size_t i = 0; i < count; i += length)
            subtract_peak(x + i, work + i, length, c->params->beta);
        map_floats(plan->loops, &plan->exponential, work, work, terms, count);
        for (size_t i = 0; i < count; i += length)
            spread_total(terms + i, work + i, length);
        map_floats(plan->loops, &plan->quotient, terms, work,
                   (float *)c->out[0]->data + row * length, count);
    }
    return NN_OK;
}

nn_status nn_plan_float_softmax(const nn_setup *s, nn_fast_plan *offer)
{
    const nn_rows *rows = &((const nn_softmax_kernel *)s->state)->rows;
    softmax_plan plan = {nn_loops_for(offer->isa),
                         {NN_MAP_EXP, {.store = {-INFINITY, INFINITY}}},
                         {NN_MAP_DIV},
                         .is_split = nn_is_worth_splitting(s)};
    if (!nn_computes_floats(s, NN_ACTIVATION_NONE, &plan.quotient.constants.store) ||
        s->math->order.lanes > 1 || s->params->beta < 0 || rows->stride != 1 || rows->count == 0)
        return NN_OK;
    plan.group = rows->length < NN_MAP_CHUNK ? NN_MAP_CHUNK / rows->length : 1;
    offer->run = run_float_softmax;
    offer->units = plan.is_split ? rows->count : 1;
    offer->scratch_bytes = 2 * plan.group * rows->length * sizeof(float);
    offer->state = nn_arena_copy(s->arena, &plan, 1, sizeof plan);
    return offer->state ? NN_OK : nn_out_of_memory(s->error);
}
