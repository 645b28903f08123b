#include "tests/harness.h"

#include <math.h>

#define ROW(...) F32(SHAPE(NN_LENGTH(((const double[]){__VA_ARGS__}))), __VA_ARGS__)

static nn_case unary(const nn_op *op, nn_tensor x, float step)
{
    return (nn_case){op, .in = {x}, .step = step};
}

Test(unary, clamps)
{
    nn_tensor x = ROW(-7, -1, 0, 1, 3, 8);
    expect_in_every_type(unary(&nn_op_relu, x, 0.5F), ROW(0, 0, 0, 1, 3, 8));
    expect_in_every_type(unary(&nn_op_relu1, x, 0.5F), ROW(-1, -1, 0, 1, 1, 1));
    expect_in_every_type(unary(&nn_op_relu6, x, 0.5F), ROW(0, 0, 0, 1, 3, 6));
    expect_in_every_type(unary(&nn_op_relu_0_to_1, x, 0.5F), ROW(0, 0, 0, 1, 1, 1));
}

Test(unary, signs_and_squares)
{
    expect_in_every_type(unary(&nn_op_abs, ROW(-7, 0, 3), 1), ROW(7, 0, 3));
    expect_in_every_type(unary(&nn_op_neg, ROW(-7, 3), 1), ROW(7, -3));
    expect_in_every_type(unary(&nn_op_square, ROW(7, 0, 3), 1), ROW(49, 0, 9));
    expect_output(unary(&nn_op_abs, INTS(INT32_MIN), 0), "litert", INTS(INT32_MIN));
}

Test(unary, roundings)
{
    nn_tensor x = ROW(-2.5, -1.25, 0.5, 1.5, 2.75, 3);
    expect_in_every_type(unary(&nn_op_floor, x, 0.25F), ROW(-3, -2, 0, 1, 2, 3));
    expect_in_every_type(unary(&nn_op_ceil, x, 0.25F), ROW(-2, -1, 1, 2, 3, 3));
    expect_in_every_type(unary(&nn_op_round, x, 0.25F), ROW(-2, -1, 0, 2, 3, 3));
}

Test(unary, a_rounding_bound_takes_in_the_steps_in_reach)
{
    nn_real doubtful[] = {{2.001, 0.01}, {2.5, 0.01}};
    nn_case c = unary(&nn_op_floor, (nn_tensor){NN_SHADOW, SHAPE(2), .data = doubtful}, 0);
    cr_expect(shadow_at(c, "litert", 0).error == 1 && shadow_at(c, "litert", 1).error == 0);
}

/* The int16 tables have a knot every 128 steps, so they need fine input steps. */
static void expect_function(const nn_op *op, nn_params params, nn_tensor x, nn_tensor y)
{
    nn_case c = {op, params, {x}, .step = 0.25F, .out_step = 0x1p-4F, .slack = 0.5};
    expect_in_types(c, op->types & ~NN_BIT(NN_I16), y);
    c.step = 0x1p-12F;
    c.out_step16 = 0x1p-10F;
    c.slack = 2.5;
    expect_in_types(c, NN_BIT(NN_I16), y);
}

Test(unary, functions)
{
    nn_params none = {0};
    expect_function(&nn_op_exp, none, ROW(-1, 0, 2), ROW(exp(-1), 1, exp(2)));
    expect_function(&nn_op_log, none, ROW(0.5, 1, 4), ROW(log(0.5), 0, log(4)));
    expect_function(&nn_op_sin, none, ROW(-1, 0, 4), ROW(sin(-1), 0, sin(4)));
    expect_function(&nn_op_cos, none, ROW(-1, 0, 4), ROW(cos(1), 1, cos(4)));
    expect_function(&nn_op_sqrt, none, ROW(0, 2.25, 4), ROW(0, 1.5, 2));
    expect_function(&nn_op_rsqrt, none, ROW(1, 2.25, 4), ROW(1, 2.0 / 3, 0.5));
    expect_function(&nn_op_hard_swish, none, ROW(-4, -1.5, 1.5, 4), ROW(0, -0.375, 1.125, 4));
    expect_function(&nn_op_elu, (nn_params){.alpha = 2}, ROW(-1, 0, 3), ROW(2 * expm1(-1), 0, 3));
    expect_function(&nn_op_leaky_relu, (nn_params){.alpha = 0.5F}, ROW(-3, 0, 3), ROW(-1.5, 0, 3));
}

Test(unary, gelu_in_both_forms)
{
    double at_one = (1 + erf(sqrt(0.5))) / 2;
    nn_params params = {0};
    expect_function(&nn_op_gelu, params, ROW(-1, 0, 1), ROW(at_one - 1, 0, at_one));
    at_one = (1 + tanh(sqrt(2 / acos(-1)) * 1.044715)) / 2;
    params.elementwise.approximate = true;
    expect_function(&nn_op_gelu, params, ROW(0, 1), ROW(0, at_one));
}

Test(unary, sigmoids)
{
    nn_case c = {&nn_op_logistic,  .in = {ROW(-2, 0, 1)},  .out_step = 0x1p-8F,
                 .out_zero = -128, .out_step16 = 0x1p-15F, .slack = 1.1};
    expect_in_every_type(c, ROW(1 / (1 + exp(2)), 0.5, 1 / (1 + exp(-1))));
    c = (nn_case){&nn_op_tanh, .in = {ROW(-2, 0, 1)}, .out_step = 0x1p-7F, .out_step16 = 0x1p-15F,
                  .slack = 2.7};
    expect_in_every_type(c, ROW(tanh(-2), 0, tanh(1)));
}

Test(unary, fixed_point_sigmoids_round_the_real_value)
{
    nn_tensor x = I8(SHAPE(5), QUANT(0.25F, 0), -128, -8, 0, 4, 127);
    /* 256 / (1 + e^2) = 30.52 and 256 / (1 + 1 / e) = 187.15 */
    expect_output(unary(&nn_op_logistic, x, 0), "tflite-micro",
                  I8(SHAPE(5), QUANT(0x1p-8F, -128), -128, -97, 0, 59, 127));
    /* 128 tanh 2 = 123.40 and 128 tanh 1 = 97.48 */
    expect_output(unary(&nn_op_tanh, x, 0), "nnapi",
                  I8(SHAPE(5), QUANT(0x1p-7F, 0), -128, -123, 0, 97, 127));
}

Test(unary, logistic_bound_allows_the_exponential_in_the_tail)
{
    nn_real y = shadow_at(unary(&nn_op_logistic, ROW(-9.5), 0), "litert", 0);
    cr_expect(exp(-9.5) - y.value <= y.error && y.error < 2 * (exp(-9.5) - y.value));
}

Test(unary, quantized_functions_saturate_outside_their_domain)
{
    nn_quant q = QUANT(0.25F, 0);
    nn_tensor x = I8(SHAPE(2), q, -4, 0);
    expect_output(unary(&nn_op_log, x, 0), "litert", I8(SHAPE(2), q, -128, -128));
    expect_output(unary(&nn_op_rsqrt, x, 0), "litert", I8(SHAPE(2), q, 127, 127));
    expect_output(unary(&nn_op_sqrt, x, 0), "litert", I8(SHAPE(2), q, 0, 0));
}

Test(unary, refuses_an_output_of_another_type)
{
    expect_error_with(unary(&nn_op_relu, ROW(1), 0), "do not go together", INTS(0));
    expect_error(unary(&nn_op_quantize, ROW(1), 0), "the output cannot have type float32");
    expect_error(unary(&nn_op_dequantize, INTS(1), 0), "the output cannot have type int32");
}

/* Holds 1, 0 and 1: in steps of 0.5 if `scaled`. */
static nn_tensor one_zero_one(nn_type type, bool scaled)
{
    if (scaled && !nn_type_in(type, NN_FLOATS))
        return TENSOR(type, SHAPE(3), QUANT(0.5F, 0), 2, 0, 2);
    return TENSOR(type, SHAPE(3), PLAIN, 1, 0, 1);
}

static void expect_conversions(const nn_op *op, unsigned targets, bool scaled)
{
    for (nn_type from = 0; from < NN_TYPE_COUNT; from++)
        for (nn_type to = 0; to < NN_TYPE_COUNT; to++)
            if (nn_type_in(from, op->types) && nn_type_in(to, targets))
                expect_output(unary(op, one_zero_one(from, scaled), 0), "litert",
                              one_zero_one(to, scaled));
}

Test(convert, between_every_pair_of_types)
{
    expect_conversions(&nn_op_quantize, NN_QUANTIZED | NN_BIT(NN_I32), true);
    expect_conversions(&nn_op_dequantize, NN_FLOATS, true);
    expect_conversions(&nn_op_cast, NN_ANY_TYPE, false);
}

Test(convert, the_profile_decides_ties)
{
    nn_case c = unary(&nn_op_quantize, ROW(0.25, -0.25, 0.75, 1e30, -INFINITY, NAN), 0);
    nn_quant q = QUANT(0.5F, 3);
    expect_output(c, "litert", I8(SHAPE(6), q, 4, 2, 5, 127, -128, 3));
    expect_output(c, "xnnpack", I8(SHAPE(6), q, 3, 3, 5, 127, -128, 3));
    expect_output(c, "onnx", I8(SHAPE(6), q, 3, 3, 5, 127, -128, 3));
}

Test(convert, each_channel_has_its_scale)
{
    nn_tensor reals = F32(SHAPE(2, 2), 1, 2, 3, -4);
    nn_tensor steps = I8(SHAPE(2, 2), PER_CHANNEL(1, 0.5, 0.25), 2, 8, 6, -16);
    expect_output(unary(&nn_op_quantize, reals, 0), "litert", steps);
    expect_output(unary(&nn_op_dequantize, steps, 0), "litert", reals);
    expect_output(unary(&nn_op_quantize, steps, 0), "litert",
                  I8(SHAPE(2, 2), PER_CHANNEL(0, 1, 0.125), 1, 2, 24, -32));
}

Test(convert, cast_truncates_and_ignores_scales)
{
    expect_output(unary(&nn_op_cast, ROW(-1.9, 2.9, 1e20, NAN), 0), "litert",
                  INTS(-1, 2, INT32_MAX, 0));
    expect_output(unary(&nn_op_cast, ROW(0.25, 0, NAN), 0), "litert", BOOLS(SHAPE(3), 1, 0, 1));
    expect_output(unary(&nn_op_cast, U8(SHAPE(1), QUANT(4, 100), 7), 0), "litert", ROW(7));
    nn_case c = unary(&nn_op_cast, INTS(-1, 256), 0);
    expect_output(c, "litert", U8(SHAPE(2), PLAIN, 255, 0));
    expect_output(c, "litert", BOOLS(SHAPE(2), 1, 1));
    c.params.elementwise.saturates = true;
    expect_output(c, "litert", U8(SHAPE(2), PLAIN, 0, 255));
}
