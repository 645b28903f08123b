/* TAN, ASIN, ACOS, ATAN, SINH, COSH, ASINH, ACOSH, ATANH, ERF, LOG1P, EXPM1 and SIGN (x), and
 * SOFTPLUS (x) = log(1 + exp(x)). */
#include "bf16/elementary.h"
#include "kernels/elementwise/unary.h"

#define LOG_TWO 0.69314718055994530942
#define VAST 0x1p28 /* from here on, 1 is lost beside the square */

static double tangent(double x)
{
    return nn_sin64(x) / nn_cos64(x);
}

static double arcsine(double x)
{
    return nn_atan64(x / sqrt((1 - x) * (1 + x)));
}

static double arccosine(double x)
{
    return 2 * nn_atan64(sqrt((1 - x) / (1 + x)));
}

static double hyperbolic_cosine(double x)
{
    if (fabs(x) < 700)
        return (nn_exp64(x) + nn_exp64(-x)) / 2;
    double root = nn_exp64(fabs(x) / 2);
    return root / 2 * root;
}

static double hyperbolic_sine(double x)
{
    if (fabs(x) < 700)
        return (nn_expm1_64(x) - nn_expm1_64(-x)) / 2;
    return copysign(hyperbolic_cosine(x), x);
}

static double area_sine(double x)
{
    double a = fabs(x);
    return copysign(
        a > VAST ? nn_log64(a) + LOG_TWO : nn_log1p64(a + a * a / (1 + sqrt(1 + a * a))), x);
}

static double area_cosine(double x)
{
    return x > VAST ? nn_log64(x) + LOG_TWO : nn_log1p64(x - 1 + sqrt(x - 1) * sqrt(x + 1));
}

static double area_tangent(double x)
{
    return (nn_log1p64(x) - nn_log1p64(-x)) / 2;
}

static double softplus(double x)
{
    return (x > 0 ? x : 0) + nn_log1p64(nn_exp64(-fabs(x)));
}

/* Some slopes are infinite at the edge of the domain, so the shadow tries the function at both ends
 * of the argument's bound. Back ends that build it from exp and log also err beside 1. */
static nn_real on_curve(const nn_math *math, double (*curve)(double), nn_real x)
{
    nn_real y = nn_function(math, x, curve(x.value), 0);
    if (math->mode != NN_MATH_SHADOW || !isfinite(y.value) || !isfinite(x.value))
        return y;
    double moved = x.error + math->unit * fabs(x.value);
    double most =
        fmax(fabs(curve(x.value + moved) - y.value), fabs(curve(x.value - moved) - y.value));
    y.error += isnan(most) ? HUGE_VAL : most;
    return nn_widen(math, y, 4, 1);
}

#define CURVE(record, label, curve)                                                                \
    static nn_real real_##record(const nn_math *math, const nn_params *params, nn_real x)          \
    {                                                                                              \
        (void)params;                                                                              \
        return on_curve(math, curve, x);                                                           \
    }                                                                                              \
    const nn_op nn_op_##record = {                                                                 \
        .name = (label),                                                                           \
        .types = NN_FLOATS | NN_QUANTIZED,                                                         \
        .family = NN_FAMILY_OTHER,                                                                 \
        NN_REAL_UNARY(real_##record),                                                              \
    }

CURVE(tan, "TAN", tangent);
CURVE(asin, "ASIN", arcsine);
CURVE(acos, "ACOS", arccosine);
CURVE(atan, "ATAN", nn_atan64);
CURVE(sinh, "SINH", hyperbolic_sine);
CURVE(cosh, "COSH", hyperbolic_cosine);
CURVE(asinh, "ASINH", area_sine);
CURVE(acosh, "ACOSH", area_cosine);
CURVE(atanh, "ATANH", area_tangent);
CURVE(erf, "ERF", nn_erf64);
CURVE(softplus, "SOFTPLUS", softplus);

/* These two exist to be accurate near 0, so their bounds are relative. */
static nn_real real_log1p(const nn_math *math, const nn_params *params, nn_real x)
{
    (void)params;
    return nn_function(math, x, nn_log1p64(x.value), 1 / fmax(1 + x.value - x.error, 0));
}

static nn_real real_expm1(const nn_math *math, const nn_params *params, nn_real x)
{
    (void)params;
    return nn_function(math, x, nn_expm1_64(x.value), nn_exp64(x.value + x.error));
}

const nn_op nn_op_log1p = {
    .name = "LOG1P",
    .types = NN_FLOATS | NN_QUANTIZED,
    .family = NN_FAMILY_OTHER,
    NN_REAL_UNARY(real_log1p),
};

const nn_op nn_op_expm1 = {
    .name = "EXPM1",
    .types = NN_FLOATS | NN_QUANTIZED,
    .family = NN_FAMILY_OTHER,
    NN_REAL_UNARY(real_expm1),
};

static double signum(double x)
{
    return x > 0 ? 1 : x < 0 ? -1 : x;
}

static nn_real real_sign(const nn_math *math, const nn_params *params, nn_real x)
{
    (void)math, (void)params;
    return nn_stepwise(signum, x);
}

const nn_op nn_op_sign = {
    .name = "SIGN",
    .kind = NN_DECIDES,
    .types = NN_NUMBERS,
    .family = NN_FAMILY_OTHER,
    NN_REAL_UNARY(real_sign),
};
