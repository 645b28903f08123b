/* The six comparisons, LOGICAL_AND and LOGICAL_OR (a, b), with boolean outputs.
 *
 * Quantized inputs compare as their float32 values. LiteRT instead rounds both to multiples of
 * 1/256, and orders int16 by stored value whatever the scales: `litert_comparison` follows it. */
#include "kernels/elementwise/binary.h"

static bool holds(unsigned outcomes, double a, double b)
{
    return outcomes & (a < b ? NN_BELOW : a > b ? NN_ABOVE : a == b ? NN_SAME : NN_UNORDERED);
}

static nn_real compare_reals(const nn_call *c, nn_real a, nn_real b)
{
    const nn_binary_kernel *k = c->state;
    return nn_exact(holds(k->outcomes, a.value, b.value));
}

static int64_t compare_plain(const nn_binary_kernel *k, int64_t a, int64_t b)
{
    return (k->outcomes & (a < b ? NN_BELOW : a > b ? NN_ABOVE : NN_SAME)) != 0;
}

static int64_t compare_dequantized(const nn_binary_kernel *k, int64_t a, int64_t b)
{
    return holds(k->outcomes, (float)a * (float)k->a.real, (float)b * (float)k->b.real);
}

static int64_t compare_rescaled(const nn_binary_kernel *k, int64_t a, int64_t b)
{
    return compare_plain(k, nn_scale(256 * a, &k->a), nn_scale(256 * b, &k->b));
}

static void plan_comparison(const nn_setup *s, nn_binary_kernel *k)
{
    bool orders = !(k->outcomes & NN_BELOW) != !(k->outcomes & NN_ABOVE);
    k->a = nn_double_rounding(nn_scale_of(s->in[0], 0));
    k->b = nn_double_rounding(nn_scale_of(s->in[1], 0));
    if (!s->params->elementwise.litert_comparison)
        k->combine = compare_dequantized;
    else
        k->combine = orders && s->in[0]->type == NN_I16 ? compare_plain : compare_rescaled;
}

#define COMPARISON(label, wanted)                                                                  \
    {                                                                                              \
        .name = (label), .kind = NN_DECIDES, .types = NN_ANY_TYPE, .family = NN_FAMILY_OTHER,      \
        .quantized_note = "LiteRT's kernel in a .tflite model; otherwise on float32 real values",  \
        NN_BINARY(compare_reals, compare_plain, .quantized = NN_QUANTIZED,                         \
                  .plan = plan_comparison, .outcomes = (wanted))                                   \
    }

const nn_op nn_op_equal = COMPARISON("EQUAL", NN_SAME);
const nn_op nn_op_not_equal = COMPARISON("NOT_EQUAL", NN_BELOW | NN_ABOVE | NN_UNORDERED);
const nn_op nn_op_less = COMPARISON("LESS", NN_BELOW);
const nn_op nn_op_less_equal = COMPARISON("LESS_EQUAL", NN_BELOW | NN_SAME);
const nn_op nn_op_greater = COMPARISON("GREATER", NN_ABOVE);
const nn_op nn_op_greater_equal = COMPARISON("GREATER_EQUAL", NN_ABOVE | NN_SAME);

static int64_t both(const nn_binary_kernel *k, int64_t a, int64_t b)
{
    (void)k;
    return a && b;
}

static int64_t either(const nn_binary_kernel *k, int64_t a, int64_t b)
{
    (void)k;
    return a || b;
}

static nn_real combine_truths(const nn_call *c, nn_real a, nn_real b)
{
    const nn_binary *binary = c->op->detail;
    return nn_exact((double)binary->plain(c->state, a.value != 0, b.value != 0));
}

const nn_op nn_op_logical_and = {
    .name = "LOGICAL_AND",
    .kind = NN_MOVES,
    .types = NN_BIT(NN_BOOL),
    .family = NN_FAMILY_OTHER,
    NN_BINARY(combine_truths, both),
};

const nn_op nn_op_logical_or = {
    .name = "LOGICAL_OR",
    .kind = NN_MOVES,
    .types = NN_BIT(NN_BOOL),
    .family = NN_FAMILY_OTHER,
    NN_BINARY(combine_truths, either),
};
