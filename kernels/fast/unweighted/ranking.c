/* The fast kernel of ARGMAX, ARGMIN, REDUCE_MAX and REDUCE_MIN, in any type. Values become keys
 * whose largest wins, and the winner's place gives the result. Vector lanes are neighbouring
 * outputs, or the elements of one row in turn. */
#include "kernels/fast/unweighted/plans.h"
#include "kernels/reduce/reduction.h"

enum { BLOCK = 512, WIDEST = 256, ROW_LANES = NN_LONG_RUN, SHORTEST_IN_LANES = 4 * ROW_LANES };

typedef struct {
    const nn_loops *loops;
    nn_rows rows;
    nn_long_load load;
    nn_ranking_keys keys;
    bool gives_place, is_real;
    size_t rows_per_unit;
} ranking_plan;

typedef struct {
    int64_t values[BLOCK + NN_LONG_RUN], keys[WIDEST + NN_LONG_RUN], rows[WIDEST + NN_LONG_RUN];
} ranking_memory;

static nn_leaders no_leaders(ranking_memory *m, size_t width)
{
    for (size_t n = 0; n < nn_round_up(width, NN_LONG_RUN); n++) {
        m->keys[n] = INT64_MIN;
        m->rows[n] = 0;
    }
    return (nn_leaders){m->keys, m->rows, width};
}

/* `rows` rows of the leaders' width, which start `stride` apart from element `first`. */
static void rank(const nn_call *c, const nn_loops *loops, size_t first, size_t rows, size_t stride,
                 nn_leaders *leaders)
{
    const ranking_plan *plan = c->fast_state;
    int64_t *values = ((ranking_memory *)c->scratch)->values;
    size_t size = nn_types[plan->load.type].size;
    size_t together = stride == leaders->width ? BLOCK / stride : 1;
    for (size_t row = 0; row < rows; row += together) {
        size_t count = nn_smaller(together, rows - row);
        plan->loops->load_longs(&plan->load,
                                (const char *)c->in[0]->data + (first + row * stride) * size,
                                values, count * leaders->width);
        loops->rank_longs(&plan->keys, values, count, leaders);
    }
}

static size_t place_in_row(const nn_call *c, size_t first)
{
    const ranking_plan *plan = c->fast_state;
    size_t length = plan->rows.length, lines = length < SHORTEST_IN_LANES ? 0 : length / ROW_LANES;
    int64_t key = INT64_MIN, place = 0;
    if (lines > 0) {
        nn_leaders lanes = no_leaders(c->scratch, ROW_LANES);
        rank(c, plan->loops, first, lines, ROW_LANES, &lanes);
        for (int64_t n = 0; n < ROW_LANES; n++) {
            int64_t at = lanes.rows[n] * ROW_LANES + n;
            if (lanes.keys[n] > key ||
                (lanes.keys[n] == key && (at > place) == plan->keys.ties_last)) {
                key = lanes.keys[n];
                place = at;
            }
        }
    }
    size_t done = lines * ROW_LANES;
    rank(c, &nn_portable_loops, first + done, length - done, 1,
         &(nn_leaders){&key, &place, 1, done});
    return (size_t)place;
}

static void store_winner(const nn_call *c, size_t i, size_t start, size_t place)
{
    const ranking_plan *plan = c->fast_state;
    size_t at = start + place * plan->rows.stride;
    if (plan->gives_place || !plan->is_real)
        nn_store_int(c->out[0], i, plan->gives_place ? (int64_t)place : nn_int_at(c->in[0], at));
    else
        nn_store_real(c->math, c->out[0], i, nn_real_at(c->in[0], at));
}

/* Which zero or which NaN wins is left to the keys. */
static bool stores_float_peak(const nn_call *c, size_t i, size_t start)
{
    const ranking_plan *plan = c->fast_state;
    float peak = 0;
    if (!plan->gives_place && plan->load.type == NN_F32)
        plan->loops->find_peaks((const float *)c->in[0]->data + start, 1, plan->rows.length,
                                plan->keys.flip != 0, &peak);
    if (peak == 0 || isnan(peak))
        return false;
    nn_store_real(c->math, c->out[0], i, nn_exact(peak));
    return true;
}

static nn_status run_ranking(const nn_call *c, size_t begin, size_t end)
{
    const ranking_plan *plan = c->fast_state;
    size_t stride = plan->rows.stride, width;
    end = nn_smaller(end * plan->rows_per_unit, plan->rows.count);
    for (size_t row = begin * plan->rows_per_unit; row < end; row += width) {
        size_t start = nn_row_start(&plan->rows, row);
        width = nn_smaller(nn_smaller(WIDEST, stride - row % stride), end - row);
        if (stride == 1 && stores_float_peak(c, row, start))
            continue;
        if (stride == 1) {
            store_winner(c, row, start, place_in_row(c, start));
            continue;
        }
        nn_leaders leaders = no_leaders(c->scratch, width);
        rank(c, plan->loops, start, plan->rows.length, stride, &leaders);
        for (size_t n = 0; n < width; n++)
            store_winner(c, row + n, start + n, (size_t)leaders.rows[n]);
    }
    return NN_OK;
}

static bool find_rows(const nn_setup *s, ranking_plan *plan)
{
    const nn_shape *x = &s->in[0]->shape;
    plan->rows.count = nn_count(s->out[0]);
    if (plan->gives_place) {
        int axis = (int)(s->in[1] ? nn_int_at(s->in[1], 0) : s->params->axis);
        axis += axis < 0 ? x->rank : 0;
        plan->rows.length = x->dim[axis];
        plan->rows.stride = nn_span(x, axis + 1, x->rank);
        return true;
    }
    const nn_axes *reduced = &((const nn_reduction *)s->state)->reduced;
    plan->rows.length = reduced->dim[0];
    plan->rows.stride = reduced->stride[0];
    return reduced->rank == 1;
}

nn_status nn_plan_ranking(const nn_setup *s, nn_fast_plan *offer)
{
    static const int64_t infinities[] = {[NN_F32] = 0x7f800000,
                                         [NN_F16] = 0x7c00,
                                         [NN_BF16] = 0x7f80,
                                         [NN_F64] = INT64_C(0x7ff) << 52};
    const nn_tensor *x = s->in[0];
    bool gives_place = s->op == &nn_op_argmax || s->op == &nn_op_argmin;
    ranking_plan plan = {nn_loops_for(offer->isa), .gives_place = gives_place,
                         .is_real = s->lane == NN_REAL_LANE};
    if ((!gives_place && s->op != &nn_op_reduce_max && s->op != &nn_op_reduce_min) ||
        !nn_type_in(x->type, NN_ANY_TYPE & ~NN_BIT(NN_U64)) || x->quant.channels > 0 ||
        nn_count(x) == 0 || !find_rows(s, &plan) ||
        (!gives_place && plan.is_real && !nn_is_float(x) && !nn_suits_kernel(x, NN_QUANTIZED)))
        return NN_OK;
    bool smallest = s->op == &nn_op_argmin || s->op == &nn_op_reduce_min ||
                    (gives_place && s->params->reduce.smallest);
    plan.load.type = x->type;
    plan.keys = (nn_ranking_keys){.flip = smallest ? -1 : 0,
                                  .of_nan = gives_place ? INT64_MIN : INT64_MAX,
                                  .ties_last = gives_place && s->params->reduce.ties_last};
    if (nn_is_float(x)) {
        plan.keys.magnitude = INT64_MAX >> (64 - 8 * nn_types[x->type].size);
        plan.keys.infinity = infinities[x->type];
    }
    plan.rows_per_unit =
        nn_is_worth_splitting(s) ? nn_smaller(plan.rows.stride, WIDEST) : plan.rows.count;
    offer->run = run_ranking;
    offer->units = (plan.rows.count + plan.rows_per_unit - 1) / plan.rows_per_unit;
    offer->scratch_bytes = sizeof(ranking_memory);
    return nn_keep_state(s, &plan, sizeof plan, offer);
}
