/* HARD_SWISH (x) = x * clamp(x + 3, 0, 6) / 6. The 8-bit kernel works in 16-bit fixed point. */
#include "kernels/elementwise/unary.h"

static nn_real real_hard_swish(const nn_math *math, const nn_params *params, nn_real x)
{
    (void)params;
    nn_real gate = nn_clamp(nn_add(math, x, nn_exact(3)), 0, 6);
    nn_real y = nn_div(math, nn_mul(math, x, gate), nn_exact(6));
    /* Others form the gate as x / 6 + 0.5, which cancels near -3. */
    y = nn_widen(math, y, 2, fabs(x.value) < 4 ? x.value : 0);
    return nn_widen(math, y, NN_FUNCTION_ROUNDINGS, y.value);
}

static int64_t to_int16(int64_t a)
{
    return nn_clamp_int(a, INT16_MIN, INT16_MAX);
}

/* a times the multiplier's mantissa, rounded to 16 bits. */
static int64_t times_mantissa16(int64_t a, const nn_multiplier *multiplier)
{
    int64_t mantissa = to_int16(((int64_t)multiplier->mantissa + (1 << 15)) >> 16);
    return nn_shift_floor(a * mantissa + (1 << 14), 15);
}

static int64_t fixed_hard_swish(const nn_unary_kernel *k, int64_t x)
{
    const nn_multiplier *to_output = &k->main, *to_thirds = &k->other;
    int64_t wide = 128 * x, third; /* x / 3, with 15 fraction bits */
    if (to_thirds->exponent > 0) {
        int shift = to_thirds->exponent < 17 ? to_thirds->exponent - 1 : 16;
        third = to_int16(2 * times_mantissa16(to_int16(wide * (1 << shift)), to_thirds));
    } else {
        third = nn_shift_away(times_mantissa16(wide, to_thirds), -to_thirds->exponent);
    }
    int64_t gate = (third + 32768) / 2;
    return nn_shift_away(gate * times_mantissa16(wide, to_output) / 32768, -to_output->exponent);
}

static nn_status plan_hard_swish(nn_setup *s, nn_unary_kernel *k)
{
    (void)s;
    float wide_scale = k->x_scale / 128;
    k->main = nn_double_rounding(wide_scale / k->y_scale);
    k->other = nn_double_rounding(wide_scale / (3.0F / 32768));
    if (k->main.mantissa != 0 && k->main.exponent <= 0)
        k->map = fixed_hard_swish;
    return NN_OK;
}

const nn_op nn_op_hard_swish = {
    .name = "HARD_SWISH",
    .types = NN_FLOATS | NN_QUANTIZED,
    .family = NN_FAMILY_OTHER,
    .quantized_note = "LiteRT's kernel in 8 bits; otherwise the real result, rounded once",
    NN_UNARY(real_hard_swish, .quantized = NN_BYTES, .plan = plan_hard_swish),
};
