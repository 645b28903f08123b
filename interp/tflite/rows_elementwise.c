/* TFLite operators that lower to kernels/elementwise. */
#include "interp/tflite/rows.h"

static nn_status decode_fused(nn_tflite_op *t)
{
    enum { FUSED_ACTIVATION };
    return nn_tflite_activation(t, FUSED_ACTIVATION);
}

static nn_status decode_sum(nn_tflite_op *t)
{
    enum { POT_SCALE_INT16 = 1 };
    t->params.elementwise.shifts_int16 =
        t->options.at != 0 && nn_fb_bool(t->options, POT_SCALE_INT16, true);
    return decode_fused(t);
}

static nn_status decode_comparison(nn_tflite_op *t)
{
    t->params.elementwise.litert_comparison = true;
    return NN_OK;
}

static nn_status decode_select(nn_tflite_op *t)
{
    t->params.elementwise.condition_leads = true;
    return NN_OK;
}

static nn_status decode_elu(nn_tflite_op *t)
{
    t->params.alpha = 1;
    return NN_OK;
}

static nn_status decode_gelu(nn_tflite_op *t)
{
    enum { APPROXIMATE };
    t->params.elementwise.approximate = nn_fb_bool(t->options, APPROXIMATE, false);
    return NN_OK;
}

static nn_status decode_leaky_relu(nn_tflite_op *t)
{
    enum { ALPHA };
    t->params.alpha = nn_fb_f32(t->options, ALPHA, 0);
    return NN_OK;
}

/* LiteRT clamps the count to the bits that the type has. */
static nn_status decode_right_shift(nn_tflite_op *t)
{
    NN_TRY(nn_tflite_require_operands(t, 2, 1));
    nn_tensor like = nn_tflite_like(t, t->in.id[1]);
    int most = 8 * (int)nn_types[like.type].size - 1;
    int count = NN_TFLITE_EMIT(t, maximum, t->in.id[1], nn_tflite_scalar(t, like, 0));
    count = NN_TFLITE_EMIT(t, minimum, count, nn_tflite_scalar(t, like, most));
    return nn_tflite_operands(t, &t->in, NN_IDS(t->in.id[0], count));
}

static nn_status decode_fake_quant(nn_tflite_op *t)
{
    enum { MIN, MAX, BITS, NARROW_RANGE };
    int32_t bits = nn_fb_i32(t->options, BITS, 0);
    /* LiteRT keeps the zero point in 16 bits, and past those it wraps. */
    NN_REQUIRE(t, bits >= 1 && bits <= 16, "it cannot round to %ld bits", (long)bits);
    t->params.alpha = nn_fb_f32(t->options, MIN, 0);
    t->params.beta = nn_fb_f32(t->options, MAX, 0);
    t->params.elementwise.levels = (1 << bits) - nn_fb_bool(t->options, NARROW_RANGE, false);
    return NN_OK;
}

static nn_status decode_bucketize(nn_tflite_op *t)
{
    enum { BOUNDARIES };
    nn_fb_vector listed = nn_fb_list(t->options, BOUNDARIES, sizeof(float));
    nn_value boundaries = nn_new_value((nn_tensor){NN_F32, NN_SHAPE(listed.count)});
    boundaries.role = NN_CONSTANT;
    boundaries.keeps_precision = true;
    NN_TRY(nn_tflite_require_operands(t, 1, 1));
    NN_TRY(nn_tensor_alloc(&boundaries.tensor, t->builder->arena, t->error));
    for (size_t k = 0; k < listed.count; k++)
        ((float *)boundaries.tensor.data)[k] = nn_fb_f32_at(listed, k);
    int id;
    NN_TRY(nn_build_value(t->builder, boundaries, &id));
    return nn_tflite_operands(t, &t->in, NN_IDS(t->in.id[0], id));
}

const nn_tflite_row nn_tflite_elementwise_rows[] = {
    {"ABS", &nn_op_abs},
    {"ADD", &nn_op_add, decode_sum},
    {"ADD_N", &nn_op_add_n},
    {"ATAN2", &nn_op_atan2},
    {"BITWISE_XOR", &nn_op_bitwise_xor},
    {"BUCKETIZE", &nn_op_bucketize, decode_bucketize},
    {"CAST", &nn_op_cast},
    {"CEIL", &nn_op_ceil},
    {"COS", &nn_op_cos},
    {"DEQUANTIZE", &nn_op_dequantize},
    {"DIV", &nn_op_div, decode_fused},
    {"ELU", &nn_op_elu, decode_elu},
    {"EQUAL", &nn_op_equal, decode_comparison},
    {"EXP", &nn_op_exp},
    {"FAKE_QUANT", &nn_op_fake_quant, decode_fake_quant},
    {"FLOOR", &nn_op_floor},
    {"FLOOR_DIV", &nn_op_floor_div},
    {"FLOOR_MOD", &nn_op_floor_mod},
    {"GELU", &nn_op_gelu, decode_gelu},
    {"GREATER", &nn_op_greater, decode_comparison},
    {"GREATER_EQUAL", &nn_op_greater_equal, decode_comparison},
    {"HARD_SWISH", &nn_op_hard_swish},
    {"LEAKY_RELU", &nn_op_leaky_relu, decode_leaky_relu},
    {"LESS", &nn_op_less, decode_comparison},
    {"LESS_EQUAL", &nn_op_less_equal, decode_comparison},
    {"LOG", &nn_op_log},
    {"LOGICAL_AND", &nn_op_logical_and},
    {"LOGICAL_NOT", &nn_op_logical_not},
    {"LOGICAL_OR", &nn_op_logical_or},
    {"LOGISTIC", &nn_op_logistic},
    {"MAXIMUM", &nn_op_maximum},
    {"MINIMUM", &nn_op_minimum},
    {"MUL", &nn_op_mul, decode_fused},
    {"NEG", &nn_op_neg},
    {"NOT_EQUAL", &nn_op_not_equal, decode_comparison},
    {"POW", &nn_op_pow},
    {"PRELU", &nn_op_prelu},
    {"QUANTIZE", &nn_op_quantize},
    {"RELU", &nn_op_relu},
    {"RELU6", &nn_op_relu6},
    {"RELU_0_TO_1", &nn_op_relu_0_to_1},
    {"RELU_N1_TO_1", &nn_op_relu1},
    {"RIGHT_SHIFT", &nn_op_right_shift, decode_right_shift},
    {"ROUND", &nn_op_round},
    {"RSQRT", &nn_op_rsqrt},
    {"SELECT", &nn_op_select, decode_select},
    {"SELECT_V2", &nn_op_select},
    {"SIGN", &nn_op_sign},
    {"SIN", &nn_op_sin},
    {"SQRT", &nn_op_sqrt},
    {"SQUARE", &nn_op_square},
    {"SQUARED_DIFFERENCE", &nn_op_squared_difference},
    {"SUB", &nn_op_sub, decode_sum},
    {"TANH", &nn_op_tanh},
    {0},
};
