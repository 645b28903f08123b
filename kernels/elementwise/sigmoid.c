/* LOGISTIC (x) = 1 / (1 + exp(-x)) and TANH (x). */
#include "bf16/elementary.h"
#include "bf16/elementary32.h"
#include "kernels/elementwise/unary.h"
#include "kernels/ops.h"
#include "quant/fixed_point.h"
#include "quant/fixed_point16.h"

/* hls4ml works the entries out in float32. */
static nn_real table_entry(const nn_fixed_table *table, bool is_logistic, nn_real x)
{
    double at = nn_table_argument(table, is_logistic ? 3 : 2, x.value);
    float y = (float)(is_logistic ? 1 / (double)(1 + (float)nn_exp64(-at)) : nn_tanh64(at));
    return nn_exact(nn_to_fixed(y, &table->entries));
}

static nn_real real_logistic(const nn_math *math, const nn_params *params, nn_real x)
{
    if (math->table.bits > 0)
        return table_entry(&math->table, true, x);
    nn_real y = nn_logistic(math, x);
    /* ONNX Runtime adds 1/2 to a rational function, so its error does not shrink with the value. */
    if (params->elementwise.approximate)
        return nn_widen(math, y, 6, 1);
    /* LiteRT's reference returns exp(x) below -9. */
    if (math->mode == NN_MATH_SHADOW && x.value - x.error < -9)
        y.error += fmin(y.value * y.value / (1 - y.value), 2e-8);
    return y;
}

static nn_real real_tanh(const nn_math *math, const nn_params *params, nn_real x)
{
    (void)params;
    return math->table.bits > 0 ? table_entry(&math->table, false, x) : nn_tanh(math, x);
}

static float logistic_for_table(const nn_unary_kernel *k, float x)
{
    (void)k;
    return 1 / (1 + (float)nn_exp64(-x));
}

static float tanh_for_table(const nn_unary_kernel *k, float x)
{
    (void)k;
    return nn_tanh32(x);
}

/* TFLite Micro and NNAPI compute in Q4.27, and saturate where that would overflow. */
static int64_t in_fixed_point(const nn_unary_kernel *k, int64_t x, int32_t (*function)(int32_t),
                              int shift)
{
    int64_t radius = nn_to_int(ldexp(15, 27 - k->main.exponent));
    if (x != 0 && (x < 0 ? -x : x) >= radius)
        return x * 256;
    int64_t a = nn_clamp_int(nn_scale(x, &k->main), -INT32_MAX, INT32_MAX);
    return nn_shift_away(function((int32_t)a), shift);
}

static int64_t fixed_logistic(const nn_unary_kernel *k, int64_t x)
{
    return in_fixed_point(k, x, nn_fixed_logistic, 23);
}

static int64_t fixed_tanh(const nn_unary_kernel *k, int64_t x)
{
    return in_fixed_point(k, x, nn_fixed_tanh, 24);
}

static int64_t segmented_logistic(const nn_unary_kernel *k, int64_t x)
{
    return nn_table_logistic(nn_scale(x, &k->main));
}

static int64_t segmented_tanh(const nn_unary_kernel *k, int64_t x)
{
    return nn_table_tanh(nn_scale(x, &k->main));
}

static int64_t logistic_in_16_bits(const nn_unary_kernel *k, int64_t x)
{
    (void)k;
    return nn_logistic16((int16_t)x);
}

static int64_t tanh_in_16_bits(const nn_unary_kernel *k, int64_t x)
{
    return nn_tanh16(nn_saturate16(k->x_scale > 0x1.8p-12F ? 2 * x : x), NN_GATE_FRACTION_BITS);
}

/* LiteRT's optimized kernels use the LSTM's functions where the input is Q3.12, or Q4.11 in TANH.
 */
static bool plan_gate_function(nn_unary_kernel *k, bool logistic)
{
    int exponent;
    if (!nn_is_power_of_two(k->x_scale, &exponent) || k->x_zero != 0 ||
        (exponent != -12 && (logistic || exponent != -11)))
        return false;
    k->map = logistic ? logistic_in_16_bits : tanh_in_16_bits;
    return true;
}

/* The table's argument is x * 3 * 2^12, by a multiplier that is cut to 15 bits. */
static void plan_sigmoid16(nn_unary_kernel *k, bool logistic)
{
    double ratio = k->x_scale * 12288.0;
    if (ratio > INT32_MAX)
        return;
    int shift = 0;
    while (ldexp(ratio, shift) <= 16383.5 && shift < 31)
        shift++;
    k->main = nn_multiplier_of(ldexp(floor(ldexp(ratio, shift)), -shift), NN_RULE_SINGLE, 0);
    k->map = logistic ? segmented_logistic : segmented_tanh;
}

static nn_status plan_sigmoid(nn_setup *s, nn_unary_kernel *k)
{
    const nn_dialect *dialect = nn_dialect_for(s);
    const nn_tensor *y = s->out[0];
    bool logistic = s->op == &nn_op_logistic;
    if (y->type == NN_I16) {
        if (nn_has_steps(y, 0x1p-15, 0) &&
            !(nn_is_optimized(dialect) && plan_gate_function(k, logistic)))
            plan_sigmoid16(k, logistic);
        return NN_OK;
    }
    bool fixed =
        dialect->algorithm == NN_ALGORITHM_MICRO || dialect->algorithm == NN_ALGORITHM_NNAPI;
    if (fixed &&
        (logistic ? nn_has_steps(y, 0x1p-8, k->low) : nn_has_steps(y, 0x1p-7, k->low + 128))) {
        k->main = nn_dialect_ratio(dialect, ldexp(k->x_scale, 27));
        k->map = logistic ? fixed_logistic : fixed_tanh;
        return NN_OK;
    }
    if (!logistic || !nn_is_xnnpack(dialect, y))
        k->sample = logistic ? logistic_for_table : tanh_for_table;
    return nn_unary_plan_table(s, k);
}

const nn_op nn_op_logistic = {
    .name = "LOGISTIC",
    .types = NN_FLOATS | NN_QUANTIZED,
    .family = NN_FAMILY_SIGMOID,
    NN_UNARY(real_logistic, .quantized = NN_LITERT_QUANTIZED, .plan = plan_sigmoid),
};

const nn_op nn_op_tanh = {
    .name = "TANH",
    .types = NN_FLOATS | NN_QUANTIZED,
    .family = NN_FAMILY_SIGMOID,
    NN_UNARY(real_tanh, .quantized = NN_LITERT_QUANTIZED, .plan = plan_sigmoid),
};
