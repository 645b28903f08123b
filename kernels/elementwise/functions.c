/* EXP, LOG, SIN, COS (x); ELU (x; alpha): x where x >= 0, else alpha * (exp(x) - 1);
 * GELU (x; approximate): x times the normal distribution function, or its tanh form. */
#include "bf16/elementary.h"
#include "bf16/elementary32.h"
#include "kernels/elementwise/unary.h"

#define TABLE_NOTE "LiteRT's table in int8 and int16; otherwise the real result, rounded once"

static nn_real real_exp(const nn_math *math, const nn_params *params, nn_real x)
{
    (void)params;
    return nn_exp(math, x);
}

const nn_op nn_op_exp = {
    .name = "EXP",
    .types = NN_FLOATS | NN_QUANTIZED,
    .family = NN_FAMILY_OTHER,
    .quantized_note = TABLE_NOTE,
    NN_UNARY(real_exp, .quantized = NN_SIGNED_QUANTIZED, .plan = nn_unary_plan_table),
};

/* XNNPACK's LOG and COS have an absolute error near their zeros. */
static nn_real with_absolute_error(const nn_math *math, nn_real y)
{
    return nn_widen(math, y, 6, 1);
}

static nn_real real_log(const nn_math *math, const nn_params *params, nn_real x)
{
    (void)params;
    return with_absolute_error(math, nn_log(math, x));
}

const nn_op nn_op_log = {
    .name = "LOG",
    .types = NN_FLOATS | NN_QUANTIZED,
    .family = NN_FAMILY_OTHER,
    .quantized_note = TABLE_NOTE,
    NN_UNARY(real_log, .quantized = NN_SIGNED_QUANTIZED, .plan = nn_unary_plan_table),
};

/* The slope of either function, from its value. */
static nn_real on_circle(const nn_math *math, nn_real x, double value)
{
    return nn_function(math, x, value, sqrt(1 - value * value));
}

static nn_real real_sin(const nn_math *math, const nn_params *params, nn_real x)
{
    (void)params;
    return on_circle(math, x, nn_sin64(x.value));
}

const nn_op nn_op_sin = {
    .name = "SIN",
    .types = NN_FLOATS | NN_QUANTIZED,
    .family = NN_FAMILY_OTHER,
    NN_REAL_UNARY(real_sin),
};

static nn_real real_cos(const nn_math *math, const nn_params *params, nn_real x)
{
    (void)params;
    return with_absolute_error(math, on_circle(math, x, nn_cos64(x.value)));
}

const nn_op nn_op_cos = {
    .name = "COS",
    .types = NN_FLOATS | NN_QUANTIZED,
    .family = NN_FAMILY_OTHER,
    NN_REAL_UNARY(real_cos),
};

static nn_real real_elu(const nn_math *math, const nn_params *params, nn_real x)
{
    double alpha = params->alpha;
    if (x.value >= 0)
        return x.value >= x.error ? x : (nn_real){x.value, x.error * fmax(1, fabs(alpha))};
    double grown = nn_expm1_64(x.value);
    double slope = -x.value < x.error ? fmax(1, fabs(alpha)) : alpha * (grown + 1);
    /* Back ends without expm1 round exp(x) before they subtract 1. */
    return nn_widen(math, nn_function(math, x, alpha * grown, slope), 2, fabs(alpha));
}

static float elu_for_table(const nn_unary_kernel *k, float x)
{
    return x < 0 ? k->params->alpha * nn_expm1_32(x) : x;
}

static nn_status plan_elu(nn_setup *s, nn_unary_kernel *k)
{
    k->sample = elu_for_table;
    return nn_unary_plan_table(s, k);
}

const nn_op nn_op_elu = {
    .name = "ELU",
    .types = NN_FLOATS | NN_QUANTIZED,
    .family = NN_FAMILY_SIGMOID, /* XNNPACK fills its table as it does theirs */
    .quantized_note = "LiteRT's table in int8; otherwise the real result, rounded once",
    NN_UNARY(real_elu, .quantized = NN_BIT(NN_I8), .plan = plan_elu),
};

/* Twice the distribution function. */
static nn_real gelu_gate(const nn_math *math, const nn_params *params, nn_real x)
{
    if (!params->elementwise.approximate) {
        nn_real t = nn_mul(math, x, nn_exact(NN_MINUS_ROOT_HALF));
        double slope = math->mode == NN_MATH_SHADOW ? 1.13 * nn_exp64(-t.value * t.value) : 0;
        return nn_function(math, t, nn_erfc64(t.value), slope);
    }
    nn_real cubic = nn_exact(NN_GELU_CUBIC);
    for (int power = 0; power < 3; power++)
        cubic = nn_mul(math, cubic, x);
    nn_real t = nn_mul(math, nn_exact(NN_ROOT_TWO_OVER_PI), nn_add(math, x, cubic));
    return nn_add(math, nn_exact(1), nn_tanh(math, t));
}

static nn_real real_gelu(const nn_math *math, const nn_params *params, nn_real x)
{
    nn_real y = nn_mul(math, nn_mul(math, nn_exact(0.5), x), gelu_gate(math, params, x));
    /* Kernels that form 1 + erf have no correct digit in the negative tail. */
    return nn_widen(math, y, 4, fabs(x.value));
}

static float gelu_for_table(const nn_unary_kernel *k, float x)
{
    if (!k->params->elementwise.approximate)
        return 0.5F * x * nn_erfc32(x * (float)NN_MINUS_ROOT_HALF);
    return 0.5F * x *
           (1 + nn_tanh32((float)NN_ROOT_TWO_OVER_PI * (x + (float)NN_GELU_CUBIC * x * x * x)));
}

static nn_status plan_gelu(nn_setup *s, nn_unary_kernel *k)
{
    k->sample = gelu_for_table;
    return nn_unary_plan_table(s, k);
}

const nn_op nn_op_gelu = {
    .name = "GELU",
    .types = NN_FLOATS | NN_QUANTIZED,
    .family = NN_FAMILY_OTHER,
    NN_UNARY(real_gelu, .quantized = NN_LITERT_QUANTIZED, .plan = plan_gelu),
};
