/* TFLite operators that lower to kernels/linear. */
#include "interp/tflite/window.h"

/* Float activations with integer weights make a dynamic-range operation. */
static nn_status choose_hybrid(nn_tflite_op *t, const nn_op *hybrid)
{
    const nn_value *x = nn_tflite_input(t, 0), *w = nn_tflite_input(t, 1);
    if (!x || !w || !nn_is_float(&x->tensor) || !nn_is_integer(&w->tensor))
        return NN_OK;
    t->op = hybrid;
    if (w->tensor.type != NN_U8 || w->tensor.quant.zero_point != 0 || w->role != NN_CONSTANT)
        return NN_OK;

    /* Early converters labelled such weights uint8. LiteRT reads the bytes as int8. */
    nn_value relabelled = nn_new_value(w->tensor);
    relabelled.role = NN_CONSTANT;
    relabelled.tensor.type = NN_I8;
    relabelled.tensor.data = w->tensor.data;
    NN_TRY(nn_tflite_operands(t, &t->in, t->in));
    return nn_build_value(t->builder, relabelled, &t->in.id[1]);
}

static void decode_bias_type(nn_tflite_op *t, int slot)
{
    enum { INT32 = 2 };
    t->params.linear.declares_int32_bias = nn_fb_i8(t->options, slot, 0) == INT32;
}

/* The dilations follow the activation in both tables that have them. */
static nn_status decode_dilated(nn_tflite_op *t, int activation)
{
    nn_window *window = &t->params.window;
    NN_TRY(nn_tflite_window(t));
    window->columns.dilation = nn_fb_i32(t->options, activation + 1, 1);
    window->rows.dilation = nn_fb_i32(t->options, activation + 2, 1);
    NN_REQUIRE(t, window->rows.dilation > 0 && window->columns.dilation > 0,
               "the dilations %d x %d are not positive", window->rows.dilation,
               window->columns.dilation);
    return nn_tflite_activation(t, activation);
}

static nn_status decode_conv(nn_tflite_op *t)
{
    enum { ACTIVATION = 3, QUANTIZED_BIAS_TYPE = 6 };
    NN_TRY(choose_hybrid(t, &nn_op_conv_2d_hybrid));
    decode_bias_type(t, QUANTIZED_BIAS_TYPE);
    return decode_dilated(t, ACTIVATION);
}

/* LiteRT ignores depth_multiplier, which some converters get wrong. */
static nn_status decode_depthwise(nn_tflite_op *t)
{
    enum { ACTIVATION = 4 };
    NN_TRY(choose_hybrid(t, &nn_op_depthwise_conv_2d_hybrid));
    return decode_dilated(t, ACTIVATION);
}

/* The operands of a transposed convolution, in the order of the other weighted operations. */
static nn_status put_input_first(nn_tflite_op *t)
{
    enum { OUTPUT_SHAPE, WEIGHTS, INPUT, BIAS };
    NN_REQUIRE(t, t->in.count == 3 || t->in.count == 4, "it has %zu inputs, not 3 or 4",
               t->in.count);
    const int *in = t->in.id;
    return nn_tflite_operands(
        t, &t->in, NN_IDS(in[INPUT], in[WEIGHTS], nn_tflite_input_id(t, BIAS), in[OUTPUT_SHAPE]));
}

static nn_status decode_transpose_conv(nn_tflite_op *t)
{
    enum { ACTIVATION = 3, QUANTIZED_BIAS_TYPE };
    NN_TRY(put_input_first(t));
    NN_TRY(choose_hybrid(t, &nn_op_transpose_conv_2d_hybrid));
    t->params.linear.groups = 1;
    decode_bias_type(t, QUANTIZED_BIAS_TYPE);
    NN_TRY(nn_tflite_window(t));
    return nn_tflite_activation(t, ACTIVATION);
}

static nn_status decode_volume_options(nn_tflite_op *t)
{
    enum { PADDING, STRIDES, ACTIVATION = 4, DILATIONS };
    nn_window *window = &t->params.window;
    nn_window_axis *listed[] = {&window->planes, &window->columns, &window->rows};
    for (int k = 0; k < 3; k++) {
        listed[k]->stride = nn_fb_i32(t->options, STRIDES + k, 0);
        listed[k]->dilation = nn_fb_i32(t->options, DILATIONS + k, 1);
        NN_REQUIRE(t, listed[k]->stride > 0 && listed[k]->dilation > 0,
                   "its strides and dilations are not all positive");
    }
    t->params.linear.groups = 1;
    NN_TRY(nn_tflite_padding(t));
    return nn_tflite_activation(t, ACTIVATION);
}

/* The file has a filter's taps first, and its output channels along axis `outputs`, 3 or 4. */
static int outputs_first(nn_tflite_op *t, int filter, int outputs)
{
    nn_tensor like = nn_tflite_like(t, filter);
    like.quant.axis = like.quant.axis == outputs ? 0
                      : like.quant.axis < 3      ? like.quant.axis + 1
                                                 : 4;
    return nn_tflite_emit(t, like, &nn_op_transpose, NULL,
                          NN_IDS(filter, NN_TFLITE_LIST(t, outputs, 0, 1, 2, 7 - outputs)));
}

static nn_status decode_conv_3d(nn_tflite_op *t)
{
    NN_REQUIRE(t, t->in.count == 2 || t->in.count == 3, "it has %zu inputs, not 2 or 3",
               t->in.count);
    NN_TRY(nn_tflite_operands(t, &t->in, t->in));
    t->in.id[1] = outputs_first(t, t->in.id[1], 4);
    return decode_volume_options(t);
}

static nn_status decode_conv_3d_transpose(nn_tflite_op *t)
{
    NN_TRY(put_input_first(t));
    t->in.id[1] = outputs_first(t, t->in.id[1], 3);
    return decode_volume_options(t);
}

/* LiteRT's kernels for weights in blocks round each row of floats to int8, and its GPU's do not. */
static nn_status allow_int8_rows(nn_tflite_op *t)
{
    const nn_value *x = nn_tflite_input(t, 0), *w = nn_tflite_input(t, 1);
    if (!x || !w || !nn_is_float(&x->tensor) || w->tensor.type != NN_PACKED)
        return NN_OK;
    nn_params row = {.linear.block = (int)nn_last_dim(&w->tensor)};
    NN_TRY(nn_tflite_operands(t, &t->in, t->in));
    t->in.id[0] = nn_tflite_emit(t, nn_tflite_like(t, t->in.id[0]), &nn_op_allow_rounding, &row,
                                 NN_IDS(t->in.id[0]));
    return NN_OK;
}

static nn_status decode_fully_connected(nn_tflite_op *t)
{
    enum {
        ACTIVATION,
        WEIGHTS_FORMAT,
        KEEP_NUM_DIMS,
        ASYMMETRIC_QUANTIZE_INPUTS,
        QUANTIZED_BIAS_TYPE,
        QUANT_SPEC
    };
    if (nn_fb_i8(t->options, WEIGHTS_FORMAT, 0) != 0)
        return nn_fail(t->error, NN_UNSUPPORTED, "shuffled weights are not supported");
    nn_fb_vector spec = nn_fb_list(t->options, QUANT_SPEC, 1);
    NN_TRY(spec.count > 0 ? nn_tflite_apply_quant_spec(t, spec)
                          : choose_hybrid(t, &nn_op_fully_connected_hybrid));
    NN_TRY(allow_int8_rows(t));
    decode_bias_type(t, QUANTIZED_BIAS_TYPE);
    t->params.keep_dims = nn_fb_bool(t->options, KEEP_NUM_DIMS, false);
    t->params.linear.asymmetric_inputs = nn_fb_bool(t->options, ASYMMETRIC_QUANTIZE_INPUTS, false);
    return nn_tflite_activation(t, ACTIVATION);
}

static nn_status decode_batch_matmul(nn_tflite_op *t)
{
    enum { ADJ_X, ADJ_Y, ASYMMETRIC_QUANTIZE_INPUTS };
    NN_TRY(choose_hybrid(t, &nn_op_batch_matmul_hybrid));
    t->params.linear.transpose_x = nn_fb_bool(t->options, ADJ_X, false);
    t->params.linear.transpose_w = nn_fb_bool(t->options, ADJ_Y, false);
    t->params.linear.asymmetric_inputs = nn_fb_bool(t->options, ASYMMETRIC_QUANTIZE_INPUTS, false);
    return NN_OK;
}

const nn_tflite_row nn_tflite_linear_rows[] = {
    {"BATCH_MATMUL", &nn_op_batch_matmul, decode_batch_matmul},
    {"CONV_2D", &nn_op_conv_2d, decode_conv},
    {"CONV_3D", &nn_op_conv_3d, decode_conv_3d},
    {"CONV_3D_TRANSPOSE", &nn_op_transpose_conv_3d, decode_conv_3d_transpose},
    {"DEPTHWISE_CONV_2D", &nn_op_depthwise_conv_2d, decode_depthwise},
    {"FULLY_CONNECTED", &nn_op_fully_connected, decode_fully_connected},
    {"TRANSPOSE_CONV", &nn_op_transpose_conv_2d, decode_transpose_conv},
    {0},
};
