/* POW (base, exponent). With plain integers a negative exponent gives the truncated result. */
#include "bf16/elementary.h"
#include "kernels/elementwise/binary.h"

static nn_real real_power(const nn_call *c, nn_real base, nn_real exponent)
{
    /* A quantized exponent is whole only once float32 has rounded it, and the sign hangs on that.
     */
    if (c->math->mode == NN_MATH_SHADOW && base.value < 0)
        exponent.value = (float)exponent.value;
    double value = nn_pow64(base.value, exponent.value);
    if (c->math->mode != NN_MATH_SHADOW || base.value == 0)
        return nn_function(c->math, base, value, exponent.value == 1);

    /* Back ends work out exp(exponent * log(base)), and round that product. */
    double by_exponent = value * nn_log64(fabs(base.value));
    nn_real power = nn_function(c->math, base, value, exponent.value * value / base.value);
    if (isfinite(by_exponent)) {
        power = nn_widen(c->math, power, 2, fabs(exponent.value * by_exponent));
        power.error += fabs(by_exponent) * exponent.error;
    }
    return power;
}

static int64_t plain_power(const nn_binary_kernel *k, int64_t base, int64_t exponent)
{
    (void)k;
    if (exponent < 0 && base != 1 && base != -1)
        return 0;
    int64_t power = 1;
    for (uint64_t bits = (uint64_t)exponent; bits > 0; bits /= 2) {
        if (bits & 1)
            power = nn_wrapping_mul(power, base);
        base = nn_wrapping_mul(base, base);
    }
    return power;
}

const nn_op nn_op_pow = {
    .name = "POW",
    .types = NN_NUMBERS,
    .family = NN_FAMILY_OTHER,
    .quantized_note = "the real result, rounded once",
    NN_BINARY(real_power, plain_power, .mixes_types = true),
};
