/* QUANTIZE (x), from floats or from other steps, and DEQUANTIZE (x), from steps or from another
 * float format. Either side may have a scale for each channel. */
#include "kernels/elementwise/unary.h"

static nn_real unchanged(const nn_math *math, const nn_params *params, nn_real x)
{
    (void)math, (void)params;
    return x;
}

static nn_status plan_requantize(nn_setup *s, nn_unary_kernel *k)
{
    nn_dialect dialect = *nn_dialect_for(s);
    const nn_tensor *x = s->in[0];
    bool bytes = nn_type_in(x->type, NN_BYTES) && nn_type_in(k->type, NN_BYTES);
    k->map = nn_unary_rescale;
    if (nn_is_xnnpack(&dialect, x) && x->type == k->type &&
        nn_xnnpack_short_multiplier(k->x_scale / k->y_scale, &k->main))
        return NN_OK;
    if (nn_is_optimized(&dialect))
        dialect = bytes ? (nn_dialect){.rule = NN_RULE_DOUBLE_UP, .group = 16} : (nn_dialect){0};
    k->main = nn_dialect_multiplier(&dialect, k->x_scale, 1, k->y_scale);
    k->group = (size_t)dialect.group;
    return NN_OK;
}

static nn_status prepare_quantize(nn_setup *s)
{
    NN_TRY(nn_require_type(s, s->out[0], NN_QUANTIZED | NN_BIT(NN_I32), "the output"));
    return nn_unary_prepare(s);
}

/* Where LiteRT's optimized kernels leave their vector loop. */
static size_t end_of_vectors(const nn_tensor *x)
{
    return nn_count(x) / 8 * 8;
}

static nn_status run_quantize(const nn_call *c, size_t begin, size_t end)
{
    const nn_tensor *x = c->in[0];
    nn_tensor *y = c->out[0];
    const nn_dialect *dialect = nn_dialect_of(c->profile, NN_FAMILY_QUANTIZE, y->type);
    bool to_even = c->math->quantizing == NN_NEAREST_EVEN;
    if (!nn_is_float(x) || x->type == NN_F64 || !nn_is_integer(y) ||
        (!to_even && c->math->quantizing != NN_NEAREST_AWAY))
        return nn_unary_run(c, begin, end);

    bool optimized = nn_is_optimized(dialect) && y->quant.channels <= 1;
    size_t vectors = !optimized ? 0 : nn_is_xnnpack(dialect, y) ? end : end_of_vectors(x);
    for (size_t i = begin; i < end; i++) {
        size_t channel = nn_channel_of(y, i);
        float value = (float)nn_real_at(x, i).value, scale = nn_scale_of(y, channel);
        int64_t steps;
        if (i < vectors)
            steps = nn_steps_even(value * (1 / scale));
        else if (optimized)
            steps = nn_steps_away((double)value / scale);
        else
            steps = (to_even ? nn_steps_even : nn_steps_away)(value / scale);
        nn_store_int(y, i, steps + nn_zero_point_of(y, channel));
    }
    return NN_OK;
}

const nn_op nn_op_quantize = {
    .name = "QUANTIZE",
    .types = NN_FLOATS | NN_QUANTIZED | NN_BIT(NN_I32),
    .family = NN_FAMILY_REQUANTIZE,
    .detail = &(const nn_unary){unchanged, .quantized = NN_QUANTIZED | NN_BIT(NN_I32),
                                .plan = plan_requantize, .changes_type = true},
    .prepare = prepare_quantize,
    .run = run_quantize,
    .int_run = nn_unary_run,
};

static nn_status prepare_dequantize(nn_setup *s)
{
    NN_TRY(nn_require_type(s, s->out[0], NN_FLOATS, "the output"));
    s->units = nn_count(s->in[0]);
    return nn_set_output(s, 0, s->in[0]->shape);
}

/* LiteRT's optimized kernel scales the stored value and the zero point apart. */
static nn_status run_dequantize(const nn_call *c, size_t begin, size_t end)
{
    const nn_tensor *x = c->in[0];
    const nn_dialect *dialect = nn_dialect_of(c->profile, NN_FAMILY_DEQUANTIZE, x->type);
    bool per_tensor = nn_is_quantized(x) && x->quant.channels <= 1;
    bool shadow = c->math->mode == NN_MATH_SHADOW;
    bool apart = per_tensor && !shadow && nn_is_optimized(dialect) && !nn_is_xnnpack(dialect, x);
    size_t vectors = apart ? end_of_vectors(x) : 0;
    float scale = nn_scale_of(x, 0), offset = -(float)x->quant.zero_point * scale;

    for (size_t i = begin; i < end; i++) {
        nn_real y = nn_real_at(x, i);
        if (i < vectors)
            y.value = (float)nn_int_at(x, i) * scale + offset;
        if (per_tensor && shadow)
            y = nn_widen(c->math, y, 1, fabs(y.value - offset) + fabsf(offset));
        nn_store_real(c->math, c->out[0], i, y);
    }
    return NN_OK;
}

const nn_op nn_op_dequantize = {
    .name = "DEQUANTIZE",
    .types = NN_FLOATS | NN_QUANTIZED | NN_BIT(NN_I32),
    .family = NN_FAMILY_DEQUANTIZE,
    .prepare = prepare_dequantize,
    .run = run_dequantize,
};
