/* QONNX's quantizers, which leave floats on a grid. All operands broadcast.
 *
 *   INT_QUANT (x, scale, zero point, bits)  clamps x / scale + zero point, rounds it and scales
 * back; one signed bit is -1 or 1 BIPOLAR_QUANT (x, scale)                the scale, with the sign
 * of x; 0 counts as positive INT_TRUNC (x, scale, zero point, bits, output bits)  drops the lowest
 * bits of x's steps INT_TRUNC (x, scale, zero point, bits, output bits, output scale)  the same to
 * a coarser scale, and clamped to the output's bits */
#include "bf16/elementary.h"
#include "kernels/lanes.h"

enum { QUANTIZED_X, STEP, ZERO_STEP, BITS, OUTPUT_BITS, OUTPUT_STEP };

static nn_status prepare_quantizer(nn_setup *s)
{
    nn_shape y = s->in[QUANTIZED_X]->shape;
    for (size_t k = 1; k < s->in_count; k++) {
        nn_shape so_far = y;
        NN_TRY(nn_require_type(s, s->in[k], NN_NUMBERS, "a parameter"));
        if (s->in[k])
            NN_TRY(nn_broadcast(s, &so_far, &s->in[k]->shape, &y));
    }
    return nn_set_output(s, 0, y);
}

static nn_real operand_at(const nn_call *c, size_t k, size_t i)
{
    return nn_real_at(c->in[k], nn_broadcast_index(&c->in[k]->shape, &c->out[0]->shape, i));
}

static bool is_power_of_two(nn_real x)
{
    int exponent;
    return x.error == 0 && frexp(x.value, &exponent) == 0.5;
}

/* A power of two divides exactly, so the shadow leaves no doubt about a tie. */
static nn_real steps_at(const nn_call *c, size_t i)
{
    nn_real x = operand_at(c, QUANTIZED_X, i), scale = operand_at(c, STEP, i);
    nn_real zero = operand_at(c, ZERO_STEP, i);
    nn_real steps = is_power_of_two(scale) ? (nn_real){x.value / scale.value, x.error / scale.value}
                                           : nn_div(c->math, x, scale);
    return zero.value == 0 ? steps : nn_add(c->math, steps, zero);
}

static nn_real whole(nn_real x, nn_step_rounding rounding)
{
    double value = nn_whole_steps(x.value, rounding);
    if (x.error == 0 || !isfinite(value))
        return nn_exact(value);
    return (nn_real){value, fmax(nn_whole_steps(x.value + x.error, rounding) - value,
                                 value - nn_whole_steps(x.value - x.error, rounding))};
}

static nn_real sign_of(nn_real x)
{
    bool is_open = x.value - x.error < 0 && x.value + x.error >= 0;
    return (nn_real){x.value >= 0 ? 1 : -1, is_open ? 2 : 0};
}

static double two_to(double power)
{
    bool is_whole = power == trunc(power) && fabs(power) < 1000;
    return is_whole ? ldexp(1, (int)power) : nn_exp64(power * 0x1.62e42fefa39efp-1);
}

static nn_real clamped_to_bits(const nn_quantizer_params *p, nn_real steps, double bits)
{
    double words = two_to(bits);
    return p->is_unsigned ? nn_clamp(steps, 0, words - 1 - p->is_narrow)
                          : nn_clamp(steps, p->is_narrow - words / 2, words / 2 - 1);
}

static nn_real scaled_back(const nn_call *c, nn_real steps, double zero, nn_real scale)
{
    return nn_mul(c->math, zero == 0 ? steps : nn_sub(c->math, steps, nn_exact(zero)), scale);
}

static nn_real int_quant_at(const nn_call *c, size_t i)
{
    const nn_quantizer_params *p = &c->params->quantizer;
    double bits = operand_at(c, BITS, i).value;
    nn_real steps = steps_at(c, i);
    steps = bits == 1 && !p->is_unsigned ? sign_of(steps)
                                         : whole(clamped_to_bits(p, steps, bits), p->rounding);
    return scaled_back(c, steps, operand_at(c, ZERO_STEP, i).value, operand_at(c, STEP, i));
}

static nn_real bipolar_quant_at(const nn_call *c, size_t i)
{
    return nn_mul(c->math, sign_of(operand_at(c, QUANTIZED_X, i)), operand_at(c, STEP, i));
}

static nn_real int_trunc_at(const nn_call *c, size_t i)
{
    const nn_quantizer_params *p = &c->params->quantizer;
    nn_real steps = whole(steps_at(c, i), NN_STEPS_TIES_EVEN), scale = operand_at(c, STEP, i);
    double zero = operand_at(c, ZERO_STEP, i).value, bits = operand_at(c, OUTPUT_BITS, i).value;
    if (!c->in[OUTPUT_STEP]) {
        double ratio = two_to(operand_at(c, BITS, i).value - bits);
        steps = (nn_real){steps.value / ratio, steps.error / ratio};
        return scaled_back(c, whole(steps, p->rounding), zero, scale);
    }
    nn_real coarse = operand_at(c, OUTPUT_STEP, i);
    double ratio = two_to(round(nn_log64(coarse.value / scale.value) / 0x1.62e42fefa39efp-1));
    steps = clamped_to_bits(p, (nn_real){steps.value / ratio, steps.error / ratio}, bits);
    return scaled_back(c, whole(steps, p->rounding), zero / ratio, coarse);
}

#define QUANTIZER .types = NN_FLOATS, .family = NN_FAMILY_OTHER, .prepare = prepare_quantizer

const nn_op nn_op_int_quant = {
    .name = "INT_QUANT", .inputs = {4, 4}, QUANTIZER, .real_at = int_quant_at};

const nn_op nn_op_bipolar_quant = {
    .name = "BIPOLAR_QUANT", .inputs = {2, 2}, QUANTIZER, .real_at = bipolar_quant_at};

const nn_op nn_op_int_trunc = {
    .name = "INT_TRUNC", .inputs = {5, 6}, QUANTIZER, .real_at = int_trunc_at};
