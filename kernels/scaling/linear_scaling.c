/* Quantization whose scales are operands, between floats and integers that have no scale.
 *
 *   QUANTIZE_LINEAR (x, scale, zero_point?)    x / scale to the nearest even, plus the zero point
 *   DEQUANTIZE_LINEAR (x, scale, zero_point?)  (x - zero_point) * scale
 *
 * There is one scale, or one for each position along `axis`, or with `block` a tensor like x that
 * has one for each block of that many positions along `axis`.
 *
 * With a `coding`, the integers and the zero points are the codes of small floats. */
#include "kernels/lanes.h"

enum { SCALING_X, SCALING_SCALE, SCALING_ZERO };

typedef struct {
    size_t length, inner; /* of the axis, and of those after it */
    size_t block, blocks; /* 0 unless there are blocks */
} scaling_plan;

static nn_status plan_scale_axis(nn_setup *s, scaling_plan *plan)
{
    nn_shape shape = s->in[SCALING_X]->shape;
    int axis, block = s->params->move.block;
    NN_TRY(nn_resolve_axis(s, s->params->axis, shape.rank, &axis));
    NN_REQUIRE(s, block >= 0, "the block size %d is negative", block);
    *plan = (scaling_plan){shape.dim[axis], nn_span(&shape, axis + 1, shape.rank), (size_t)block};
    if (block == 0)
        shape = NN_SHAPE(plan->length);
    else
        shape.dim[axis] = plan->blocks = (plan->length + plan->block - 1) / plan->block;
    return nn_require_shape(s, s->in[SCALING_SCALE], shape, "the scale");
}

static nn_status prepare_scaling(nn_setup *s)
{
    const nn_tensor *scale = s->in[SCALING_SCALE], *zero = s->in[SCALING_ZERO];
    scaling_plan *plan;
    NN_NEW(s->arena, s->error, plan, 1);
    *plan = (scaling_plan){1, 1};
    s->state = plan;
    NN_TRY(nn_require_type(s, zero, NN_QUANTIZED | NN_BIT(NN_I32), "the zero point"));
    NN_REQUIRE(s, !zero || nn_count(zero) == nn_count(scale), "%zu zero points for %zu scales",
               nn_count(zero), nn_count(scale));
    if (nn_count(scale) != 1)
        NN_TRY(plan_scale_axis(s, plan));
    return nn_set_output(s, 0, s->in[SCALING_X]->shape);
}

static size_t scale_index(const scaling_plan *plan, size_t i)
{
    size_t line = i / plan->inner, position = line % plan->length;
    if (plan->block == 0)
        return position;
    return (line / plan->length * plan->blocks + position / plan->block) * plan->inner +
           i % plan->inner;
}

static nn_real level_at(const nn_call *c, size_t input, size_t i)
{
    nn_small_float type = c->params->quantizer.coding.type;
    return type ? nn_exact(nn_small_float_value((uint8_t)nn_int_at(c->in[input], i), type))
                : nn_real_at(c->in[input], i);
}

static double zero_point_at(const nn_call *c, size_t k)
{
    if (!c->in[SCALING_ZERO])
        return 0;
    return c->params->quantizer.coding.type ? level_at(c, SCALING_ZERO, k).value
                                            : (double)nn_int_at(c->in[SCALING_ZERO], k);
}

static nn_real quantize_linear_at(const nn_call *c, size_t i)
{
    size_t k = scale_index(c->state, i);
    nn_real steps =
        nn_div(c->math, nn_real_at(c->in[SCALING_X], i), nn_real_at(c->in[SCALING_SCALE], k));
    nn_type type = c->in[SCALING_SCALE]->type;
    if (c->params->elementwise.rounds_quotient && (type == NN_F16 || type == NN_BF16))
        steps.value =
            nn_round(steps.value, type == NN_F16 ? NN_FORMAT_F16 : NN_FORMAT_BF16, NN_NEAREST_EVEN);
    double zero = zero_point_at(c, k);
    if (c->params->quantizer.coding.type) /* adding 0 would lose the sign of -0 */
        return nn_exact(nn_small_float_code(zero == 0 ? steps.value : steps.value + zero,
                                            c->params->quantizer.coding));
    return nn_exact((isnan(steps.value) ? 0 : nn_round_even(steps.value)) + zero);
}

static nn_real dequantize_linear_at(const nn_call *c, size_t i)
{
    size_t k = scale_index(c->state, i);
    nn_real centred = level_at(c, SCALING_X, i);
    centred.value -= zero_point_at(c, k);
    return nn_mul(c->math, centred, nn_real_at(c->in[SCALING_SCALE], k));
}

const nn_op nn_op_quantize_linear = {
    .name = "QUANTIZE_LINEAR",
    .kind = NN_DECIDES,
    .inputs = {.min = 2, .max = 3},
    .types = NN_FLOATS,
    .typed_input = SCALING_SCALE,
    .family = NN_FAMILY_OTHER,
    .prepare = prepare_scaling,
    .real_at = quantize_linear_at,
};

const nn_op nn_op_dequantize_linear = {
    .name = "DEQUANTIZE_LINEAR",
    .inputs = {.min = 2, .max = 3},
    .types = NN_FLOATS,
    .typed_input = SCALING_SCALE,
    .family = NN_FAMILY_OTHER,
    .prepare = prepare_scaling,
    .real_at = dequantize_linear_at,
};
