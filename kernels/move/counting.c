/* Operations whose output's length follows from their inputs' values.
 *
 *   RANGE (start, limit, delta)  start + i * delta, up to but excluding the limit
 *   NON_ZERO (x)                 [rank, count]: the positions of the values that are not 0 */
#include "kernels/lanes.h"
#include "kernels/move/operands.h"

enum { START, LIMIT, DELTA };

static uint64_t integer_steps(int64_t start, int64_t limit, int64_t delta)
{
    if (delta > 0 ? limit <= start : limit >= start)
        return 0;
    uint64_t span = (uint64_t)limit - (uint64_t)start;
    return delta > 0 ? (span - 1) / (uint64_t)delta + 1 : ~span / (0 - (uint64_t)delta) + 1;
}

static nn_status prepare_range(nn_setup *s)
{
    const nn_tensor *const *in = s->in;
    double value[3];
    bool plain = nn_is_plain(s->out[0]);
    for (int k = START; k <= DELTA; k++) {
        NN_REQUIRE(s, nn_count(in[k]) == 1, "input %d is not a single value", k);
        NN_TRY(nn_require_same_type(s, in[k], s->out[0]));
        NN_TRY(nn_need_data(s, in[k]));
        value[k] = nn_real_at(in[k], 0).value;
        plain = plain && nn_is_plain(in[k]);
    }
    NN_REQUIRE(s, value[DELTA] != 0, "the step is 0");
    double count = plain ? (double)integer_steps(nn_int_at(in[START], 0), nn_int_at(in[LIMIT], 0),
                                                 nn_int_at(in[DELTA], 0))
                         : ceil((value[LIMIT] - value[START]) / value[DELTA]);
    if (!plain && s->params->move.counts_in_float32)
        count = ceilf(((float)value[LIMIT] - (float)value[START]) / (float)value[DELTA]);
    NN_REQUIRE(s, count < (double)NN_MAX_EXTENT, "a range cannot have %g values", count);
    if (!plain)
        s->lane = NN_REAL_LANE;
    return nn_set_output(s, 0, NN_SHAPE(count > 0 ? (size_t)count : 0));
}

static nn_real real_range_at(const nn_call *c, size_t i)
{
    nn_real start = nn_real_at(c->in[START], 0);
    nn_real way = nn_mul(c->math, nn_exact((double)i), nn_real_at(c->in[DELTA], 0));
    /* Back ends add the step i times. */
    return nn_widen(c->math, nn_add(c->math, start, way), (double)i,
                    fabs(start.value) + fabs(way.value));
}

static int64_t integer_range_at(const nn_call *c, size_t i)
{
    return nn_wrapping_add(nn_int_at(c->in[START], 0),
                           nn_wrapping_mul((int64_t)i, nn_int_at(c->in[DELTA], 0)));
}

const nn_op nn_op_range = {
    .name = "RANGE",
    .inputs = {3, 3},
    .types = NN_NUMBERS,
    .family = NN_FAMILY_OTHER,
    .quantized_note = "the real result, rounded once",
    .prepare = prepare_range,
    .real_at = real_range_at,
    .int_at = integer_range_at,
};

static nn_status prepare_non_zero(nn_setup *s)
{
    const nn_tensor *x = s->in[0];
    NN_TRY(nn_require_type(s, s->out[0], NN_INTEGERS, "the output"));
    return nn_set_output(s, 0, NN_SHAPE(x->shape.rank ? (size_t)x->shape.rank : 1, nn_count(x)));
}

static nn_status run_non_zero(const nn_call *c, size_t begin, size_t end)
{
    (void)begin, (void)end;
    const nn_tensor *x = c->in[0];
    nn_tensor *y = c->out[0];
    size_t written = 0, total = nn_count(x);
    int rows = x->shape.rank > 0 ? x->shape.rank : 1;
    for (int d = 0; d < rows; d++) {
        size_t step = nn_span(&x->shape, d + 1, x->shape.rank);
        for (size_t i = 0; i < total; i++)
            if (nn_real_at(x, i).value != 0)
                nn_store_int(y, written++, i ? (int64_t)(i / step % x->shape.dim[d]) : 0);
    }
    y->shape.dim[1] = written / (size_t)rows;
    return NN_OK;
}

const nn_op nn_op_non_zero = {
    .name = "NON_ZERO",
    .kind = NN_DECIDES,
    .types = NN_ANY_TYPE,
    .family = NN_FAMILY_OTHER,
    .quantized_note = "finds the real values that are not 0",
    .shrinks_outputs = true,
    .prepare = prepare_non_zero,
    .run = run_non_zero,
};
