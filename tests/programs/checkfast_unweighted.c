/* Trials of the operations without weights. */
#include "tests/programs/checkfast.h"

#include "kernels/lanes.h"

#include <math.h>
#include <string.h>

#define ANY_OP(...)                                                                                \
    any_op((const nn_op *[]){__VA_ARGS__}, NN_LENGTH(((const nn_op *[]){__VA_ARGS__})))

static const nn_op *any_op(const nn_op *const *ops, size_t count)
{
    return ops[random_bits() % count];
}

static size_t size_up_to(int most)
{
    return (size_t)random_in(1, most);
}

static size_t any_depth(void)
{
    return (size_t)ONE_OF(1, 3, 16, 24, 64, random_in(1, 150));
}

static nn_type any_byte_type(void)
{
    return one_in(2) ? NN_I8 : NN_U8;
}

static nn_type any_type(void)
{
    if (one_in(3))
        return (nn_type)ONE_OF(NN_F16, NN_BF16, NN_I16, NN_I16, NN_U16, NN_I32, NN_I64);
    return one_in(2) ? NN_F32 : any_byte_type();
}

static nn_quant quant_for(nn_type type)
{
    if (!nn_type_in(type, NN_QUANTIZED))
        return (nn_quant){0};
    return random_quant(type, one_in(8) ? exp2(random_real(-24, 12)) : 0.04);
}

static nn_tensor operand(nn_type type, nn_shape shape)
{
    nn_tensor x = random_tensor(type, shape);
    x.quant = quant_for(type);
    return x;
}

static void start_trial(trial *t, const nn_op *op, nn_tensor x, nn_type output)
{
    t->op = op;
    t->in[0] = x;
    t->in_count = 1;
    t->late_inputs = 1;
    t->out =
        (nn_tensor){output, .quant = output == x.type && one_in(3) ? x.quant : quant_for(output)};
    t->profile = random_profile();
    if (one_in(6))
        nn_profile_find("onnx", &t->profile);
    t->profile.order.lanes = one_in(20) ? 4 : 0;
    t->precision = (nn_format)ONE_OF(NN_FORMAT_UNSET, NN_FORMAT_F32, NN_FORMAT_BF16, NN_FORMAT_F16);
    t->goal = one_in(30) ? NN_SHADOWS : NN_RESULTS;
    t->params.activation = (nn_activation)(one_in(2) ? 0 : random_in(0, one_in(10) ? 5 : 3));
}

static void add_integers(trial *t, const int32_t *values, size_t count)
{
    nn_tensor list = {NN_I32, NN_SHAPE(count), .data = trial_memory(count * sizeof *values)};
    memcpy(list.data, values, count * sizeof *values);
    t->in[t->in_count++] = list;
}

/* Now and then large enough for threads. */
static nn_shape any_image(void)
{
    int side = one_in(12) ? 30 : 7;
    return NN_SHAPE(size_up_to(2), size_up_to(side), size_up_to(side), any_depth());
}

static nn_shape with_unit_axes(nn_shape shape)
{
    for (int d = 0; d < shape.rank; d++)
        shape.dim[d] = one_in(2) ? 1 : shape.dim[d];
    return shape;
}

static void make_binary(trial *t)
{
    nn_type type = any_type();
    nn_shape shape = any_image();
    const nn_op *op = ANY_OP(&nn_op_add, &nn_op_sub, &nn_op_mul, &nn_op_prelu);
    if (one_in(2))
        op = ANY_OP(&nn_op_div, &nn_op_maximum, &nn_op_minimum, &nn_op_squared_difference,
                    &nn_op_floor_div, &nn_op_floor_mod, &nn_op_pow);
    bool compares = one_in(6);
    if (compares)
        op = ANY_OP(&nn_op_equal, &nn_op_not_equal, &nn_op_less, &nn_op_greater_equal);
    start_trial(t, op, operand(type, one_in(4) ? with_unit_axes(shape) : shape),
                compares ? NN_BOOL : type);
    t->in[t->in_count++] = operand(type, one_in(2) ? with_unit_axes(shape) : shape);
    t->late_inputs = 3;
}

/* Every pair of bytes, so that no estimate near a tie goes unseen. */
static void make_every_pair(trial *t)
{
    nn_type type = any_byte_type();
    const nn_op *op = ANY_OP(&nn_op_add, &nn_op_add, &nn_op_sub, &nn_op_mul, &nn_op_prelu,
                             &nn_op_squared_difference, &nn_op_maximum);
    start_trial(t, op, operand(type, NN_SHAPE(256, 1)), type);
    t->in[t->in_count++] = operand(type, NN_SHAPE(256));
    for (size_t k = 0; k < 256; k++)
        ((uint8_t *)t->in[0].data)[k] = ((uint8_t *)t->in[1].data)[k] = (uint8_t)k;
    if (op == &nn_op_mul || op == &nn_op_prelu)
        t->in[1].quant = random_quant(type, 1.0 / 128);
    if (one_in(4)) {
        t->in[0].quant.scale = ldexpf(t->out.quant.scale, random_in(-3, 2));
        t->in[1].quant.scale = ldexpf(t->out.quant.scale, random_in(-9, 9));
    }
}

static void make_short_sum(trial *t)
{
    nn_type type = one_in(2) ? NN_I16 : NN_U16;
    nn_shape shape = any_image();
    start_trial(t, ANY_OP(&nn_op_add, &nn_op_sub, &nn_op_mul), operand(type, shape), type);
    t->in[t->in_count++] = operand(type, one_in(4) ? with_unit_axes(shape) : shape);
    t->in[0].quant.zero_point = random_in(0, 200);
    nn_profile_find("onnx", &t->profile);
}

static nn_type any_float_type(void)
{
    return (nn_type)ONE_OF(NN_F32, NN_F32, NN_F16, NN_BF16);
}

static nn_type any_storage(void)
{
    return one_in(4) ? (nn_type)ONE_OF(NN_BOOL, NN_U32, NN_F64, NN_I32, NN_I64) : any_type();
}

static void make_cast(trial *t)
{
    start_trial(t, &nn_op_cast, random_tensor(any_storage(), any_image()), NN_F32);
    t->out = (nn_tensor){any_storage()};
    t->params.elementwise.saturates = one_in(2);
}

static const nn_op *any_curve(void)
{
    return ANY_OP(&nn_op_exp, &nn_op_logistic, &nn_op_tanh, &nn_op_erf, &nn_op_log, &nn_op_softplus,
                  &nn_op_sin, &nn_op_cos, &nn_op_elu, &nn_op_gelu, &nn_op_gelu);
}

static void make_unary(trial *t)
{
    nn_type type = any_type();
    const nn_op *op =
        ANY_OP(&nn_op_relu, &nn_op_relu1, &nn_op_relu6, &nn_op_relu_0_to_1, &nn_op_leaky_relu,
               &nn_op_hard_swish, &nn_op_abs, &nn_op_neg, &nn_op_square, &nn_op_sqrt, &nn_op_rsqrt,
               &nn_op_floor, &nn_op_ceil, &nn_op_round);
    nn_shape shape = type == NN_I16 && one_in(4) ? NN_SHAPE(16384 + size_up_to(99)) : any_image();
    start_trial(t, one_in(2) ? op : any_curve(), operand(type, shape), type);
    t->params.elementwise.approximate = one_in(2);
    t->params.alpha = one_in(4) ? 0 : (float)random_real(-1, 2);
}

/* The whole range in which the results change, down to the subnormal ones. */
static void make_exponential(trial *t)
{
    nn_tensor x = tame_tensor(NN_F32, NN_SHAPE(size_up_to(20000)));
    double reach = ONE_OF(1, 12, 120);
    for (size_t i = 0; i < nn_count(&x); i++)
        ((float *)x.data)[i] = (float)ldexp(random_real(-reach, reach), one_in(8) ? -22 : 0);
    *t = (trial){any_curve(), .in = {x}, .in_count = 1, .profile = t->profile};
    t->params.alpha = 1;
    t->params.elementwise.approximate = one_in(2);
    if (!one_in(5))
        return;
    t->op = &nn_op_pow;
    t->in[t->in_count++] = tame_tensor(NN_F32, NN_SHAPE(1));
    *(float *)t->in[1].data = one_in(2) ? (float)random_in(-2, 9) : (float)random_real(-30, 30);
}

static void make_conversion(trial *t)
{
    nn_type from = (nn_type)ONE_OF(NN_F32, NN_F32, NN_F16, NN_BF16, NN_I8, NN_U8, NN_I16, NN_U16);
    bool quantizes = from == NN_F32 || one_in(2);
    start_trial(t, quantizes ? &nn_op_quantize : &nn_op_dequantize, operand(from, any_image()),
                quantizes ? (nn_type)ONE_OF(NN_I8, NN_I8, NN_U8, NN_U8, NN_I16, NN_U16)
                          : any_float_type());
    if (from != NN_F32 || one_in(2))
        return;
    /* Ties, and their neighbours. */
    for (size_t i = 0; i < nn_count(&t->in[0]); i++) {
        float tie = ((float)random_in(-3, one_in(2) ? 3 : 300) + 0.5F) * t->out.quant.scale;
        ((float *)t->in[0].data)[i] = nextafterf(tie, tie * (float)random_in(0, 2));
    }
}

static nn_window_axis any_pool_axis(void)
{
    return (nn_window_axis){random_in(1, 4), random_in(1, 3), one_in(5) ? 2 : 1, random_in(0, 3),
                            random_in(0, 3)};
}

static void make_pool(trial *t)
{
    nn_type type = any_type();
    start_trial(t, ANY_OP(&nn_op_max_pool_2d, &nn_op_average_pool_2d), operand(type, any_image()),
                type);
    t->params.window =
        (nn_window){(nn_padding)random_in(0, 2), any_pool_axis(), any_pool_axis(), one_in(3)};
    t->params.spatial.counts_padding = one_in(3);
}

static void make_mean(trial *t)
{
    nn_type type = any_type();
    start_trial(
        t,
        ANY_OP(&nn_op_mean, &nn_op_mean, &nn_op_reduce_sum, &nn_op_reduce_max, &nn_op_reduce_min),
        operand(type, any_image()), type);
    int32_t axes[] = {one_in(2) ? 1 : random_in(0, 3), one_in(2) ? 2 : random_in(0, 3)};
    add_integers(t, axes, size_up_to(2));
    t->params.keep_dims = one_in(2);
}

static void make_argmax(trial *t)
{
    start_trial(t, ANY_OP(&nn_op_argmax, &nn_op_argmin), operand(any_storage(), any_image()),
                one_in(2) ? NN_I32 : NN_I64);
    t->params.axis = ONE_OF(-1, 3, 1);
    if (one_in(2))
        add_integers(t, (int32_t[]){ONE_OF(-1, 3, 1)}, 1);
    t->params.reduce.ties_last = one_in(2);
}

static void make_bilinear(trial *t)
{
    nn_type type = any_type();
    start_trial(t, &nn_op_resize_bilinear, operand(type, any_image()), type);
    add_integers(t, (int32_t[]){random_in(1, 16), random_in(1, 16)}, 2);
    t->params.spatial.resize_mode = (nn_resize_mode)random_in(0, NN_RESIZE_HALF_PIXEL);
}

static void make_softmax(trial *t)
{
    nn_shape shape = one_in(8) ? NN_SHAPE(size_up_to(5), size_up_to(5000)) : any_image();
    nn_type type = one_in(2) ? NN_F32 : any_type();
    start_trial(
        t, ANY_OP(&nn_op_softmax, &nn_op_softmax, &nn_op_log_softmax, &nn_op_attention_weights),
        operand(type, shape), type);
    if (nn_type_in(type, NN_BYTES))
        t->out.quant = (nn_quant){1.0F / 256, (int32_t)nn_types[type].min};
    t->params.reduce.keeps_small_logs = one_in(2);
    t->params.axis = one_in(4) ? 1 : -1;
    t->params.beta = one_in(2) ? 1 : (float)random_real(-1, 20);
}

static void make_normalization(trial *t)
{
    nn_type type = any_float_type();
    nn_shape shape = any_image();
    start_trial(t,
                ANY_OP(&nn_op_layer_normalization, &nn_op_rms_normalization,
                       &nn_op_instance_normalization, &nn_op_l2_normalization),
                operand(type, shape), type);
    t->params.axis = t->op == &nn_op_l2_normalization ? random_in(-3, -1) : -1;
    t->params.epsilon = one_in(4) ? 0 : 1e-5F;
    bool is_instance = t->op == &nn_op_instance_normalization;
    for (; t->in_count < t->op->inputs.max; t->in_count++)
        if (is_instance || !one_in(4))
            t->in[t->in_count] = operand(type, NN_SHAPE(shape.dim[3]));
    for (size_t k = 1; k < t->op->outputs.max; k++) {
        t->more_outputs |= (uint32_t)one_in(3) << k;
        t->later_out[k].type = one_in(2) ? type : NN_F32;
    }
}

static void make_linear_scaling(trial *t)
{
    nn_type steps = (nn_type)ONE_OF(NN_I8, NN_U8, NN_I16, NN_U16);
    bool quantizes = one_in(2);
    start_trial(t, quantizes ? &nn_op_quantize_linear : &nn_op_dequantize_linear,
                random_tensor(quantizes ? NN_F32 : steps, any_image()), NN_F32);
    t->out = (nn_tensor){quantizes ? steps : NN_F32};
    t->in[t->in_count++] = random_tensor(NN_F32, NN_SHAPE(1));
    *(float *)t->in[1].data *= one_in(2) ? 0.01F : 1;
    if (one_in(2))
        t->in[t->in_count++] = random_tensor(steps, NN_SHAPE(1));
    t->late_inputs = 7;
}

static void make_select(trial *t)
{
    nn_shape shape = any_image();
    start_trial(t, &nn_op_select, random_tensor(NN_BOOL, one_in(2) ? with_unit_axes(shape) : shape),
                any_storage());
    for (; t->in_count < 3; t->in_count++) {
        t->in[t->in_count] = random_tensor(t->out.type, one_in(3) ? with_unit_axes(shape) : shape);
        t->in[t->in_count].quant = t->out.quant;
    }
}

static void make_gather(trial *t)
{
    nn_type type = any_storage();
    start_trial(t, &nn_op_gather, operand(type, any_image()), type);
    t->out.quant = one_in(8) ? t->out.quant : t->in[0].quant;
    t->params.axis = random_in(0, 3);
    t->params.move.negative_indices = one_in(2);
    int length = (int)t->in[0].shape.dim[t->params.axis];
    int32_t indices[12];
    for (size_t k = 0; k < NN_LENGTH(indices); k++)
        indices[k] = random_in(t->params.move.negative_indices ? -length : 0, length - 1);
    add_integers(t, indices, size_up_to(NN_LENGTH(indices)));
}

const trial_maker unweighted_makers[] = {
    {"binary", make_binary, 2000},
    {"every pair", make_every_pair, 150},
    {"16-bit sum", make_short_sum, 100},
    {"cast", make_cast, 600},
    {"unary", make_unary, 1200},
    {"exponential", make_exponential, 150},
    {"conversion", make_conversion, 500},
    {"pool", make_pool, 700},
    {"mean", make_mean, 800},
    {"argmax", make_argmax, 300},
    {"bilinear", make_bilinear, 300},
    {"softmax", make_softmax, 400},
    {"normalization", make_normalization, 300},
    {"linear scaling", make_linear_scaling, 200},
    {"select", make_select, 100},
    {"gather", make_gather, 100},
    {0},
};
