/* A neighbouring function in place of the layer's. */
#include "base/choices.h"
#include "bf16/elementary.h"
#include "kernels/registry.h"
#include "validate/diff/explain/causes/candidate.h"

#include <stdio.h>

/* Operations that take the same operands, so that a device can run one for another. */
static const char *const neighbours[] = {
    "ADD|SUB|MUL|DIV|MAXIMUM|MINIMUM|SQUARED_DIFFERENCE",
    "FLOOR_DIV|DIV",
    "FLOOR_MOD|TRUNCATE_MOD",
    "AVERAGE_POOL_2D|MAX_POOL_2D|L2_POOL_2D",
    "MEAN|REDUCE_SUM|REDUCE_MAX|REDUCE_MIN",
    "ARGMAX|ARGMIN",
    "SOFTMAX|LOG_SOFTMAX",
    "LAYER_NORMALIZATION|RMS_NORMALIZATION",
    "RESIZE_BILINEAR|RESIZE_NEAREST_NEIGHBOR",
    "FLOOR|CEIL|ROUND",
    "SQRT|RSQRT|SQUARE",
    "SIN|COS|TAN",
    "LOGISTIC|TANH|ERF",
    "RELU|RELU6|RELU1|ABS|HARD_SWISH|GELU|SOFTPLUS",
    "GREATER|GREATER_EQUAL|LESS|LESS_EQUAL",
};

static void test_neighbours(nn_search *q, const char *names)
{
    size_t length;
    const char *found;
    for (int k = 0; (found = nn_choice_at(names, k, &length)); k++) {
        char name[40];
        snprintf(name, sizeof name, "%.*s", (int)length, found);
        nn_variant variant = q->operands;
        variant.op = nn_find_op(name);
        if (variant.op && variant.op != q->op)
            nn_test_variant(q, &variant, "computes %s instead of %s", name, q->op->name);
    }
}

static double logistic(double x)
{
    return 1 / (1 + nn_exp64(-x));
}

static double ramp(double x)
{
    return fmin(fmax(x, 0), 1);
}

static double gelu_by_sigmoid(double x)
{
    return x * logistic(1.702 * x);
}
static double silu(double x)
{
    return x * logistic(x);
}
static double hard_sigmoid(double x)
{
    return ramp(x / 6 + 0.5);
}
static double fifth_sigmoid(double x)
{
    return ramp(0.2 * x + 0.5);
}
static double hard_tanh(double x)
{
    return fmin(fmax(x, -1), 1);
}
static double power_of_two(double x)
{
    return nn_pow64(2, x);
}
static double binary_log(double x)
{
    return nn_log64(x) / 0.69314718055994530942;
}
static double half_away(double x)
{
    return round(x);
}
static double identity(double x)
{
    return x;
}

static const struct {
    const char *operations, *name;
    double (*function)(double);
} curves[] = {
    {"GELU", "x * sigmoid(1.702 x)", gelu_by_sigmoid},
    {"GELU|HARD_SWISH", "x * sigmoid(x)", silu},
    {"LOGISTIC", "the hard sigmoid x / 6 + 0.5", hard_sigmoid},
    {"LOGISTIC", "the hard sigmoid 0.2 x + 0.5", fifth_sigmoid},
    {"TANH", "a clamp to -1..1", hard_tanh},
    {"EXP", "2^x", power_of_two},
    {"LOG", "the logarithm to base 2", binary_log},
    {"ROUND", "a rounding with ties away from zero", half_away},
    {"FLOOR|CEIL|ROUND", "a rounding toward zero", trunc},
    {"ABS|NEG|GELU|HARD_SWISH|ELU|LEAKY_RELU|LOGISTIC|TANH|RELU|RELU6",
     "nothing, and passes its input on,", identity},
};

static void test_curve(nn_search *q, double (*function)(double), const char *name)
{
    const nn_tensor *x = &q->operands.in[0];
    nn_estimate *e = nn_count(x) == q->whole->count ? nn_draft_of(q, q->sound) : NULL;
    for (size_t i = 0; e && i < e->count; i++) {
        double input = nn_operand_at(q, x, nn_whole_index(q, i)), value = function(input);
        e->at[i].value = e->format ? value : value / nn_scale_of(&e->like, 0) + e->zero;
        /* As many roundings as the shadow allows a function, of the result or of the input. */
        e->at[i].error += e->format ? 20 * 0x1p-24 * fmax(fabs(value), fmin(fabs(input), 1)) : 0;
    }
    nn_test_estimate(q, e, "computes %s instead of %s", name, q->op->name);
}

/* Dividing by n - 1 scales the variance, which a smaller epsilon and gain undo. */
static void test_unbiased_variance(nn_search *q)
{
    enum { GAMMA = 1 };
    const nn_tensor *x = &q->operands.in[0], *gamma = &q->operands.in[GAMMA];
    int rank = x->shape.rank,
        axis = q->operands.params.axis + (q->operands.params.axis < 0 ? rank : 0);
    double length = (double)(q->op == &nn_op_layer_normalization ? nn_span(&x->shape, axis, rank)
                                                                 : nn_span(&x->shape, 1, rank - 1));
    double share = (length - 1) / length;
    nn_variant variant = q->operands;
    variant.params.epsilon = (float)(variant.params.epsilon * share);
    variant.in[GAMMA] = (nn_tensor){NN_SHADOW, gamma->shape};
    if (length < 2 || (gamma->data && !nn_search_alloc(q, &variant.in[GAMMA])))
        return;
    for (size_t i = 0; gamma->data && i < nn_count(gamma); i++)
        ((nn_real *)variant.in[GAMMA].data)[i].value = nn_operand_at(q, gamma, i) * sqrt(share);
    const nn_estimate *e = nn_recompute(q, &variant);
    nn_test_estimate(q, gamma->data ? e : nn_draft_blend(q, NULL, e, sqrt(share)),
                     "divides its variance by n - 1 instead of n, which is %.0f", length);
}

/* A fused activation of another layer, or a maximum that starts from 0. */
static void test_added_relu(nn_search *q)
{
    bool is_real = q->sound->format || nn_is_quantized(&q->sound->like);
    nn_estimate *e = is_real && q->sound->low < q->sound->zero ? nn_draft_of(q, q->sound) : NULL;
    if (e)
        e->low = e->zero;
    nn_test_estimate(q, e, "clamps its results at 0, as a ReLU would");
}

static void test_functions(nn_search *q)
{
    nn_variant variant = q->operands;
    /* Such a node only prepares a parameter, as a batch norm's ADD of epsilon does. */
    if (nn_is_constant_operand(q, 0) && (!variant.in[1].data || nn_is_constant_operand(q, 1)))
        return;
    bool by_tanh = variant.params.elementwise.approximate;
    variant.params.elementwise.approximate = !by_tanh;
    if (q->op == &nn_op_gelu)
        nn_test_variant(q, &variant, "computes GELU by %s instead of %s", by_tanh ? "erf" : "tanh",
                        by_tanh ? "tanh" : "erf");
    if (q->op == &nn_op_layer_normalization || q->op == &nn_op_instance_normalization)
        test_unbiased_variance(q);
    for (size_t k = 0; k < NN_LENGTH(curves); k++)
        if (nn_choice_position(curves[k].operations, q->op->name) >= 0)
            test_curve(q, curves[k].function, curves[k].name);
    for (size_t k = 0; k < NN_LENGTH(neighbours); k++)
        if (nn_choice_position(neighbours[k], q->op->name) >= 0)
            test_neighbours(q, neighbours[k]);
    variant = q->operands;
    variant.in[0] = q->operands.in[1];
    variant.in[1] = q->operands.in[0];
    if (nn_choice_position("SUB|DIV|POW", q->op->name) >= 0)
        nn_test_variant(q, &variant, "swaps the operands of its %s", q->op->name);
    test_added_relu(q);
}

void nn_propose_function(nn_search *q)
{
    if (q->writes_in_place)
        test_functions(q);
}

/* Of a step inside a layer, which the user's file does not name. So its attributes come first. */
void nn_propose_inner_function(nn_search *q)
{
    if (!q->writes_in_place)
        test_functions(q);
}
