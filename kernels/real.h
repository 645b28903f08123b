/* The real lane's arithmetic. Each primitive rounds as the profile says. In the shadow it does not
 * round, and widens the error bound by what any sound back end could have lost. */
#ifndef NN_KERNELS_REAL_H
#define NN_KERNELS_REAL_H

#include "quant/profile.h"

typedef enum {
    NN_MATH_FLOAT32, /* IEEE float32, nearest even */
    NN_MATH_FUSED,   /* the same, but a product goes into its sum unrounded */
    NN_MATH_FLOAT64, /* float64 tensors, and quantized ones that have no integer kernel */
    NN_MATH_CUSTOM,  /* any other format or rounding, or flush to zero */
    NN_MATH_FPGA,
    NN_MATH_SHADOW,
} nn_math_mode;

/* What the shadow allows for beyond the profile's own roundings. All zeros is nothing. */
typedef struct {
    /* The format of sums and intermediate values. Under a narrow one the worst case is no test, so
     * bounds are those that chance does not pass. */
    nn_format inside;
    double exponential, quotient; /* the relative error of each exp; of each division and root */
    bool int8_activations, int8_blocks; /* where the model allows them; as in nn_accuracy */
} nn_losses;

typedef struct {
    nn_math_mode mode;
    nn_real_rules rules; /* with the layer's own precision */
    nn_sum_order order;
    nn_engine engine; /* all zeros, unless the operation is a matrix product of floats */
    nn_rounding quantizing;
    /* Fixed point is float64, with casts to these. A result without a width is rounded to odd. */
    bool is_fixed;
    nn_fixed_format fixed_sum, fixed_result;
    nn_fixed_table table;
    const nn_fixed_layer *softmax_tables; /* or NULL */
    double unit, floor; /* the shadow's relative and absolute error of one operation */
    nn_losses losses;
} nn_math;

/* The arithmetic of a layer that works on tensors of `type`. `precision` may be unset. */
nn_math nn_math_for(const nn_profile *profile, nn_format precision, nn_type type, bool shadow);
/* The same with the formats that the profile gives this family. */
nn_math nn_family_math(const nn_profile *profile, nn_family family, nn_format precision,
                       nn_type type, bool shadow);

/* Turns it into fixed point. `is_midway` says that the layer computes on with the result. */
void nn_use_fixed_point(nn_math *math, const nn_fixed_layer *formats, nn_family family,
                        bool is_midway);
void nn_allow_losses(nn_math *math, nn_losses losses);

/* Whether each operation on floats is IEEE's. Only sums of products tell the two modes apart. */
static inline bool nn_is_float32(const nn_math *math)
{
    return math->mode == NN_MATH_FLOAT32 || math->mode == NN_MATH_FUSED;
}

/* a * b + c, rounded once, on any processor. */
static inline float nn_fused_float(float a, float b, float c)
{
    return (float)nn_add_to_odd((double)a * b, c);
}

static inline bool nn_has_likely_bounds(const nn_math *math)
{
    return math->losses.inside != NN_FORMAT_UNSET && math->unit > 0x1p-24;
}

/* Makes the math of a quantized layer round every step to this format. */
void nn_compute_in(nn_math *math, nn_format format);

static inline nn_real nn_exact(double value)
{
    return (nn_real){value, 0};
}

nn_real nn_add(const nn_math *math, nn_real a, nn_real b);
nn_real nn_sub(const nn_math *math, nn_real a, nn_real b);
nn_real nn_mul(const nn_math *math, nn_real a, nn_real b);
nn_real nn_div(const nn_math *math, nn_real a, nn_real b);
nn_real nn_sqrt(const nn_math *math, nn_real x);

/* A product in the product's own format, on its way into a sum. Not for the shadow. */
double nn_product(const nn_math *math, double a, double b);

/* These lose nothing, so they need no `math`. NaN goes through all of them. */
nn_real nn_neg(nn_real x);
nn_real nn_abs(nn_real x);
nn_real nn_min(nn_real a, nn_real b);
nn_real nn_max(nn_real a, nn_real b);
nn_real nn_clamp(nn_real x, double low, double high);

/* The result of a function g, given g(x) and g'(x) in float64. It is rounded once. The shadow
 * allows for a rounded argument and 10 last places. */
nn_real nn_function(const nn_math *math, nn_real x, double value, double slope);

/* Adds `roundings` roundings of a value of this magnitude to the shadow's bound. */
nn_real nn_widen(const nn_math *math, nn_real x, double roundings, double magnitude);

nn_real nn_exp(const nn_math *math, nn_real x);
nn_real nn_log(const nn_math *math, nn_real x);
nn_real nn_tanh(const nn_math *math, nn_real x);
nn_real nn_logistic(const nn_math *math, nn_real x);

typedef enum {
    NN_ACTIVATION_NONE,
    NN_ACTIVATION_RELU,
    NN_ACTIVATION_RELU1, /* -1 to 1 */
    NN_ACTIVATION_RELU6,
    NN_ACTIVATION_TANH,
    NN_ACTIVATION_SIGMOID,
} nn_activation;

typedef struct {
    double low, high;
} nn_bounds;

/* What a clamping activation clamps to; infinite for the others. */
nn_bounds nn_activation_bounds(nn_activation activation);
nn_real nn_activate(const nn_math *math, nn_real x, nn_activation activation);

#endif
