/* L2_NORMALIZATION (x; axis, epsilon) = x / max(sqrt(sum of x^2), epsilon). Zeros stay zeros. */
#include "kernels/reduce/reduction.h"
#include "quant/fixed_point.h"

static nn_status prepare_l2_normalization(nn_setup *s)
{
    const nn_tensor *x = s->in[0], *y = s->out[0];
    nn_rows *rows;
    NN_TRY(nn_require_same_type(s, x, y));
    NN_NEW(s->arena, s->error, rows, 1);
    s->state = rows;
    if (!nn_suits_kernel(x, NN_BYTES) || !nn_has_steps(y, 1.0 / 128, nn_types[y->type].min + 128))
        s->lane = NN_REAL_LANE;
    return nn_plan_rows(s, rows);
}

static nn_status run_real_l2_normalization(const nn_call *c, size_t begin, size_t end)
{
    const nn_rows *rows = c->state;
    for (size_t r = begin; r < end; r++) {
        nn_strip row = {c->in[0], nn_row_start(rows, r), rows->stride};
        nn_sum squares;
        nn_sum_start(&squares, c->math);
        nn_sum_dot(&squares, row, row, rows->length);
        nn_real norm =
            nn_max(nn_sqrt(c->math, nn_sum_total(&squares)), nn_exact(c->params->epsilon));
        /* Back ends multiply by an estimated inverse root. */
        norm = norm.value == 0 ? nn_exact(1)
                               : nn_widen(c->math, norm, NN_FUNCTION_ROUNDINGS, norm.value);
        for (size_t n = 0, i = row.first; n < rows->length; n++, i += rows->stride)
            nn_store_real(c->math, c->out[0], i, nn_div(c->math, nn_real_at(c->in[0], i), norm));
    }
    return NN_OK;
}

static nn_status run_integer_l2_normalization(const nn_call *c, size_t begin, size_t end)
{
    const nn_rows *rows = c->state;
    const nn_tensor *x = c->in[0];
    nn_tensor *y = c->out[0];
    /* The factor of 128 goes into the value in uint8 and into the shift in int8. */
    int value_shift = x->type == NN_U8 ? 7 : 0;
    for (size_t r = begin; r < end; r++) {
        size_t start = nn_row_start(rows, r);
        int64_t squares = 0;
        for (size_t n = 0, i = start; n < rows->length; n++, i += rows->stride)
            squares += nn_centred_at(x, i) * nn_centred_at(x, i);
        nn_multiplier inverse = nn_shifted(nn_fixed_inverse_sqrt(squares), 7 - value_shift);
        for (size_t n = 0, i = start; n < rows->length; n++, i += rows->stride) {
            int64_t steps = nn_scale(nn_centred_at(x, i) * (1 << value_shift), &inverse);
            nn_store_int(y, i, steps + y->quant.zero_point);
        }
    }
    return NN_OK;
}

const nn_op nn_op_l2_normalization = {
    .name = "L2_NORMALIZATION",
    .types = NN_FLOATS | NN_QUANTIZED,
    .family = NN_FAMILY_NORMALIZATION,
    .quantized_note = "LiteRT's kernel in 8 bits with an output scale of 1/128; otherwise the real "
                      "result, rounded once",
    .prepare = prepare_l2_normalization,
    .run = run_real_l2_normalization,
    .int_run = run_integer_l2_normalization,
};
