/* Activation functions. */
#include "interp/onnx/general/general.h"

static int attribute_like(nn_onnx_op *o, int like, const char *name, float otherwise)
{
    return nn_onnx_number(o, like, nn_onnx_float(o, name, otherwise));
}

static int emit_elu(nn_onnx_op *o, int x, float alpha)
{
    return nn_onnx_emit(o, &nn_op_elu, &(nn_params){.alpha = alpha}, NN_IDS(x));
}

static nn_status lower_leaky_relu(nn_onnx_op *o)
{
    o->params.alpha = nn_onnx_float(o, "alpha", 0.01F);
    return NN_OK;
}

static nn_status lower_sigmoid(nn_onnx_op *o)
{
    o->params.elementwise.approximate = true;
    return NN_OK;
}

static nn_status lower_elu(nn_onnx_op *o)
{
    o->params.alpha = nn_onnx_float(o, "alpha", 1);
    return NN_OK;
}

static nn_status lower_selu(nn_onnx_op *o)
{
    int x = nn_onnx_widened(o, nn_onnx_required(o, 0));
    int y = emit_elu(o, x, nn_onnx_float(o, "alpha", 1.67326319F));
    return nn_onnx_return_narrowed(
        o, NN_ONNX_EMIT(o, mul, y, attribute_like(o, x, "gamma", 1.05070102F)));
}

static nn_status lower_celu(nn_onnx_op *o)
{
    int x = nn_onnx_widened(o, nn_onnx_required(o, 0)), alpha = attribute_like(o, x, "alpha", 1);
    NN_ONNX_REQUIRE(o, nn_onnx_float(o, "alpha", 1) > 0, "its alpha is not positive");
    int y = emit_elu(o, NN_ONNX_EMIT(o, div, x, alpha), 1);
    return nn_onnx_return_narrowed(o, NN_ONNX_EMIT(o, mul, y, alpha));
}

static nn_status lower_gelu(nn_onnx_op *o)
{
    o->params.elementwise.approximate = nn_onnx_choice(o, "approximate", "none|tanh");
    return NN_OK;
}

static nn_status lower_bias_gelu(nn_onnx_op *o)
{
    int x = nn_onnx_required(o, 0), bias = nn_onnx_input(o, 1);
    nn_onnx_set_inputs(o, NN_IDS(bias == NN_OMITTED ? x : NN_ONNX_EMIT(o, add, x, bias)));
    return NN_OK;
}

static nn_status lower_fast_gelu(nn_onnx_op *o)
{
    o->params.elementwise.approximate = true;
    return lower_bias_gelu(o);
}

/* x * sigmoid(alpha * x) */
static int widened_swish(nn_onnx_op *o, float usual_alpha)
{
    return nn_onnx_swish(o, nn_onnx_widened(o, nn_onnx_required(o, 0)),
                         nn_onnx_float(o, "alpha", usual_alpha));
}

static nn_status lower_quick_gelu(nn_onnx_op *o)
{
    return nn_onnx_return_narrowed(o, widened_swish(o, 1.702F));
}

static nn_status lower_swish(nn_onnx_op *o)
{
    return nn_onnx_return_narrowed(o, widened_swish(o, 1));
}

static nn_status return_gated(nn_onnx_op *o, int gate)
{
    int value = nn_onnx_widened(o, nn_onnx_required(o, 1));
    return nn_onnx_return_narrowed(o, NN_ONNX_EMIT(o, mul, gate, value));
}

static nn_status lower_swiglu(nn_onnx_op *o)
{
    return return_gated(o, widened_swish(o, 1));
}

static nn_status lower_geglu(nn_onnx_op *o)
{
    int x = nn_onnx_widened(o, nn_onnx_required(o, 0));
    lower_gelu(o);
    return return_gated(o, nn_onnx_emit(o, &nn_op_gelu, &o->params, NN_IDS(x)));
}

static nn_status lower_hard_sigmoid(nn_onnx_op *o)
{
    int x = nn_onnx_widened(o, nn_onnx_required(o, 0));
    int line = NN_ONNX_EMIT(o, mul, x, attribute_like(o, x, "alpha", 0.2F));
    line = NN_ONNX_EMIT(o, add, line, attribute_like(o, x, "beta", 0.5F));
    return nn_onnx_return_narrowed(o, NN_ONNX_EMIT(o, relu_0_to_1, line));
}

static int clip_bound(nn_onnx_op *o, int x, const char *name, size_t k)
{
    return nn_onnx_has(o, name) ? attribute_like(o, x, name, 0) : nn_onnx_input(o, k);
}

static nn_status lower_clip(nn_onnx_op *o)
{
    int y = nn_onnx_required(o, 0);
    int low = clip_bound(o, y, "min", 1), high = clip_bound(o, y, "max", 2);
    if (low != NN_OMITTED)
        y = NN_ONNX_EMIT(o, maximum, y, low);
    if (high != NN_OMITTED)
        y = NN_ONNX_EMIT(o, minimum, y, high);
    return nn_onnx_return(o, 0, y);
}

static nn_status lower_thresholded_relu(nn_onnx_op *o)
{
    int x = nn_onnx_widened(o, nn_onnx_required(o, 0));
    int passes = NN_ONNX_TEST(o, greater, x, attribute_like(o, x, "alpha", 1));
    return nn_onnx_return_narrowed(o, nn_onnx_where(o, passes, x, nn_onnx_number(o, x, 0)));
}

static nn_status lower_shrink(nn_onnx_op *o)
{
    int x = nn_onnx_widened(o, nn_onnx_required(o, 0));
    int bias = attribute_like(o, x, "bias", 0), edge = attribute_like(o, x, "lambd", 0.5F);
    int above = NN_ONNX_TEST(o, greater, x, edge);
    int y = nn_onnx_where(o, above, NN_ONNX_EMIT(o, sub, x, bias), nn_onnx_number(o, x, 0));
    int below = NN_ONNX_TEST(o, less, x, NN_ONNX_EMIT(o, neg, edge));
    return nn_onnx_return_narrowed(o, nn_onnx_where(o, below, NN_ONNX_EMIT(o, add, x, bias), y));
}

static nn_status lower_softsign(nn_onnx_op *o)
{
    int x = nn_onnx_widened(o, nn_onnx_required(o, 0)), size = NN_ONNX_EMIT(o, abs, x);
    int divisor = NN_ONNX_EMIT(o, add, size, nn_onnx_number(o, x, 1));
    return nn_onnx_return_narrowed(o, NN_ONNX_EMIT(o, div, x, divisor));
}

static nn_status lower_mish(nn_onnx_op *o)
{
    int x = nn_onnx_widened(o, nn_onnx_required(o, 0));
    int gate = NN_ONNX_EMIT(o, tanh, NN_ONNX_EMIT(o, softplus, x));
    return nn_onnx_return_narrowed(o, NN_ONNX_EMIT(o, mul, x, gate));
}

const nn_onnx_row nn_onnx_activation_rows[] = {
    {"Celu", NULL, lower_celu, NN_ONNX_ELEMENTWISE},
    {"Clip", NULL, lower_clip, NN_ONNX_ELEMENTWISE},
    {"Elu", &nn_op_elu, lower_elu, NN_ONNX_ELEMENTWISE},
    {"GeGLU", NULL, lower_geglu, NN_ONNX_ELEMENTWISE},
    {"Gelu", &nn_op_gelu, lower_gelu, NN_ONNX_ELEMENTWISE},
    {"HardSigmoid", NULL, lower_hard_sigmoid, NN_ONNX_ELEMENTWISE},
    {"HardSwish", &nn_op_hard_swish, NULL, NN_ONNX_ELEMENTWISE},
    {"LeakyRelu", &nn_op_leaky_relu, lower_leaky_relu, NN_ONNX_ELEMENTWISE | NN_ONNX_QUANTIZED},
    {"Mish", NULL, lower_mish, NN_ONNX_ELEMENTWISE},
    {"PRelu", &nn_op_prelu, NULL, NN_ONNX_ELEMENTWISE},
    {"Relu", &nn_op_relu, NULL, NN_ONNX_ELEMENTWISE | NN_ONNX_QUANTIZED},
    {"Selu", NULL, lower_selu, NN_ONNX_ELEMENTWISE},
    {"Shrink", NULL, lower_shrink, NN_ONNX_ELEMENTWISE},
    {"Sigmoid", &nn_op_logistic, lower_sigmoid, NN_ONNX_ELEMENTWISE | NN_ONNX_QUANTIZED},
    {"Softplus", &nn_op_softplus, NULL, NN_ONNX_ELEMENTWISE},
    {"Softsign", NULL, lower_softsign, NN_ONNX_ELEMENTWISE},
    {"SwiGLU", NULL, lower_swiglu, NN_ONNX_ELEMENTWISE},
    {"Swish", NULL, lower_swish, NN_ONNX_ELEMENTWISE},
    {"Tanh", &nn_op_tanh, NULL, NN_ONNX_ELEMENTWISE | NN_ONNX_QUANTIZED},
    {"ThresholdedRelu", NULL, lower_thresholded_relu, NN_ONNX_ELEMENTWISE},
    {"com.microsoft:BiasGelu", &nn_op_gelu, lower_bias_gelu, NN_ONNX_ELEMENTWISE},
    {"com.microsoft:FastGelu", &nn_op_gelu, lower_fast_gelu, NN_ONNX_ELEMENTWISE},
    {"com.microsoft:Gelu", &nn_op_gelu, NULL, NN_ONNX_ELEMENTWISE},
    {"com.microsoft:QuickGelu", NULL, lower_quick_gelu, NN_ONNX_ELEMENTWISE},
    {0},
};
