#include "tests/harness.h"

#include <math.h>

#define REALS (NN_FLOATS | NN_QUANTIZED)
#define ROW(...) F32(SHAPE(NN_LENGTH(((const double[]){__VA_ARGS__}))), __VA_ARGS__)

static void expect_whole_numbers(const nn_op *op, nn_tensor a, nn_tensor b, nn_tensor y)
{
    expect_in_every_type(((nn_case){op, .in = {a, b}, .step = 1}), y);
}

Test(binary, arithmetic_in_every_type)
{
    nn_tensor a = ROW(6, 8, 9, 3), b = ROW(2, 4, 1, 3);
    expect_whole_numbers(&nn_op_add, a, b, ROW(8, 12, 10, 6));
    expect_whole_numbers(&nn_op_sub, a, b, ROW(4, 4, 8, 0));
    expect_whole_numbers(&nn_op_mul, a, b, ROW(12, 32, 9, 9));
    expect_whole_numbers(&nn_op_div, a, b, ROW(3, 2, 9, 1));
    expect_whole_numbers(&nn_op_squared_difference, a, b, ROW(16, 16, 64, 0));
    expect_whole_numbers(&nn_op_pow, ROW(6, 2, 9, 0), ROW(2, 5, 0, 3), ROW(36, 32, 1, 0));
    expect_whole_numbers(&nn_op_floor_div, a, ROW(4, 3, 10, 2), ROW(1, 2, 0, 1));
    expect_whole_numbers(&nn_op_floor_mod, a, ROW(4, 3, 10, 2), ROW(2, 2, 9, 1));
    expect_whole_numbers(&nn_op_maximum, a, ROW(7, 7, 7, 7), ROW(7, 8, 9, 7));
    expect_whole_numbers(&nn_op_minimum, a, ROW(7, 7, 7, 7), ROW(6, 7, 7, 3));
    expect_in_every_type(((nn_case){&nn_op_add_n, .in = {a, b, b}, .step = 1}), ROW(10, 16, 11, 9));
}

Test(binary, prelu_has_a_slope_for_each_channel)
{
    nn_case c = {&nn_op_prelu, .in = {F32(SHAPE(2, 2), -2, -4, 3, 0), ROW(0.5, -0.25)}};
    expect_in_every_type(c, F32(SHAPE(2, 2), -1, 1, 3, 0));
}

Test(binary, both_inputs_broadcast)
{
    nn_case c = {&nn_op_sub,
                 .in = {F32(SHAPE(2, 1, 2), 10, 20, 30, 40), F32(SHAPE(3, 1), 1, 2, 3)}};
    expect_output(c, "litert", F32(SHAPE(2, 3, 2), 9, 19, 8, 18, 7, 17, 29, 39, 28, 38, 27, 37));
    c.in[1] = F32(SCALAR, 5);
    expect_output(c, "litert", F32(SHAPE(2, 1, 2), 5, 15, 25, 35));
    c.in[0] = F32(SHAPE(1, 1), 7);
    expect_output(c, "litert", F32(SHAPE(1, 1), 2));
    c.in[1] = filled(NN_F32, SHAPE(0, 3), 0);
    expect_output(c, "litert", filled(NN_F32, SHAPE(0, 3), 0));
}

Test(binary, refuses_operands_that_do_not_fit)
{
    expect_error(((nn_case){&nn_op_add, .in = {ROW(1, 2), ROW(1, 2, 3)}}), "do not broadcast");
    expect_error(((nn_case){&nn_op_add, .in = {ROW(1), INTS(1)}}), "do not go together");
    expect_error(((nn_case){&nn_op_add_n, .in = {ROW(1, 2), ROW(1)}}), "an addend has shape [1]");
    expect_error(((nn_case){&nn_op_less, .in = {ROW(1), ROW(1)}}), "the output cannot have type");
}

Test(binary, fused_activation_clamps)
{
    nn_case c = {&nn_op_add, {NN_ACTIVATION_RELU6}, {ROW(-3, 2, 5), ROW(1, 1, 4)}};
    expect_in_types(c, REALS, ROW(0, 3, 6));
    c = (nn_case){&nn_op_mul, {NN_ACTIVATION_RELU1}, {INTS(-3, 0, 5), INTS(2)}};
    expect_output(c, "litert", INTS(-1, 0, 1));
}

Test(binary, plain_integers_wrap)
{
    expect_output(((nn_case){&nn_op_add, .in = {INTS(INT32_MAX), INTS(1)}}), "litert",
                  INTS(INT32_MIN));
    expect_output(((nn_case){&nn_op_mul, .in = {INTS(65536), INTS(65537)}}), "litert", INTS(65536));
    nn_case c = {&nn_op_div, .in = {I64(SHAPE(1), -0x1p63), I64(SHAPE(1), -1)}};
    expect_output(c, "litert", c.in[0]);
}

Test(binary, integer_division_truncates_or_floors)
{
    nn_case c = {&nn_op_div, .in = {INTS(7, -7, 7, -7, -6), INTS(2, 2, -2, -2, 3)}};
    expect_output(c, "litert", INTS(3, -3, -3, 3, -2));
    c.params.elementwise.floors = true;
    expect_output(c, "litert", INTS(3, -4, -4, 3, -2));
    c.op = &nn_op_floor_mod;
    expect_output(c, "litert", INTS(1, 1, -1, -1, 0));
    c = (nn_case){&nn_op_floor_mod, .in = {ROW(7.5, -7.5, 7.5), ROW(2, 2, -2)}};
    expect_output(c, "litert", ROW(1.5, 0.5, -0.5));
}

Test(binary, division_by_zero)
{
    nn_case c = {&nn_op_div, .in = {INTS(4, 5), INTS(2, 0)}};
    expect_error(c, "element 1 is divided by zero");
    c.params.elementwise.zero_divides = true;
    expect_output(c, "litert", INTS(2, 0));
    nn_quant q = QUANT(0.5F, 3);
    c = (nn_case){&nn_op_div, .in = {I8(SHAPE(3), q, 4, 3, 2), I8(SHAPE(1), q, 3)}};
    expect_output(c, "litert", I8(SHAPE(3), q, 127, 3, -128));
}

/* LiteRT shifts by more than 31 bits here. */
Test(binary, a_tiny_quantized_quotient_is_zero)
{
    nn_quant q = QUANT(1, 0);
    nn_case c = {&nn_op_div, .in = {I8(SHAPE(2), q, 1, -1), I8(SHAPE(1), q, 100)}};
    expect_output(c, "litert", I8(SHAPE(2), q, 0, 0));
}

Test(binary, integer_powers)
{
    nn_case c = {&nn_op_pow, .in = {INTS(-3, 2, -1, -1, 0), INTS(3, -1, -3, -4, 0)}};
    expect_output(c, "litert", INTS(-27, 0, -1, 1, 1));
}

Test(binary, extrema_requantize_and_pass_nan)
{
    nn_case c = {&nn_op_maximum,
                 .in = {I8(SHAPE(2), QUANT(1, 0), 3, -3), I8(SHAPE(2), QUANT(0.5F, 10), 14, 14)}};
    expect_output(c, "litert", I8(SHAPE(2), QUANT(0.25F, -1), 11, 7));
    c = (nn_case){&nn_op_minimum, .in = {ROW(NAN, 1), ROW(1, NAN)}};
    expect_output(c, "litert", ROW(NAN, NAN));
}

Test(binary, prelu_bound_covers_a_sign_that_is_in_doubt)
{
    nn_real doubtful = {1e-3, 1e-2};
    nn_case c = {&nn_op_prelu, .in = {{NN_SHADOW, SHAPE(1), .data = &doubtful}, ROW(-5)}};
    nn_real y = shadow_at(c, "litert", 0);
    cr_expect(y.value == 1e-3 && y.value + y.error >= 5 * 9e-3);
}

static void expect_comparison(const nn_op *op, int below, int same, int above, int unordered)
{
    nn_case c = {op, .in = {ROW(0, 1, 1), ROW(1, 1, 0)}, .step = 1};
    nn_tensor truths = BOOLS(SHAPE(3), below, same, above);
    expect_in_types(c, NN_NUMBERS, truths);
    c = (nn_case){op, .in = {BOOLS(SHAPE(3), 0, 1, 1), BOOLS(SHAPE(3), 1, 1, 0)}};
    expect_output(c, "litert", truths);
    c = (nn_case){op, .in = {ROW(NAN), ROW(NAN)}};
    expect_output(c, "litert", BOOLS(SHAPE(1), unordered));
}

Test(compare, in_every_type)
{
    expect_comparison(&nn_op_equal, 0, 1, 0, 0);
    expect_comparison(&nn_op_not_equal, 1, 0, 1, 1);
    expect_comparison(&nn_op_less, 1, 0, 0, 0);
    expect_comparison(&nn_op_less_equal, 1, 1, 0, 0);
    expect_comparison(&nn_op_greater, 0, 0, 1, 0);
    expect_comparison(&nn_op_greater_equal, 0, 1, 1, 0);
}

Test(compare, litert_sees_no_difference_below_one_256th)
{
    nn_quant q = QUANT(0x1p-12F, 0);
    nn_case c = {&nn_op_equal, .in = {I8(SHAPE(2), q, 1, 1), I8(SHAPE(2), q, 2, 20)}};
    expect_output(c, "litert", BOOLS(SHAPE(2), 0, 0));
    c.params.elementwise.litert_comparison = true;
    expect_output(c, "litert", BOOLS(SHAPE(2), 1, 0));
}

Test(compare, litert_orders_int16_by_stored_value)
{
    nn_case c = {&nn_op_less, .in = {I16(SHAPE(1), QUANT(1, 0), 3), I16(SHAPE(1), QUANT(2, 0), 2)}};
    expect_output(c, "litert", BOOLS(SHAPE(1), 1));
    c.params.elementwise.litert_comparison = true;
    expect_output(c, "litert", BOOLS(SHAPE(1), 0));
}

Test(logical, truth_tables)
{
    nn_case c = {&nn_op_logical_and, .in = {BOOLS(SHAPE(2, 1), 0, 1), BOOLS(SHAPE(2), 0, 1)}};
    expect_output(c, "litert", BOOLS(SHAPE(2, 2), 0, 0, 0, 1));
    c.op = &nn_op_logical_or;
    expect_output(c, "litert", BOOLS(SHAPE(2, 2), 0, 1, 1, 1));
    c = (nn_case){&nn_op_logical_not, .in = {BOOLS(SHAPE(2), 0, 1)}};
    expect_output(c, "litert", BOOLS(SHAPE(2), 1, 0));
}

Test(select, a_short_condition_runs_along_the_last_or_first_axis)
{
    nn_case c = {&nn_op_select, .step = 1,
                 .in = {BOOLS(SHAPE(2), 1, 0), F32(SHAPE(2, 2), 1, 2, 3, 4), ROW(9)}};
    expect_in_types(c, NN_NUMBERS, F32(SHAPE(2, 2), 1, 9, 3, 9));
    c.params.elementwise.condition_leads = true;
    expect_output(c, "litert", F32(SHAPE(2, 2), 1, 2, 9, 9));
    c = (nn_case){&nn_op_select, .in = {c.in[0], BOOLS(SHAPE(1), 0), BOOLS(SHAPE(1), 1)}};
    expect_output(c, "litert", BOOLS(SHAPE(2), 0, 1));
}

Test(select, requantizes)
{
    nn_case c = {&nn_op_select, .in = {BOOLS(SHAPE(2), 1, 0), U8(SHAPE(2), QUANT(1, 100), 103, 0),
                                       U8(SHAPE(2), QUANT(0.5F, 10), 0, 7)}};
    expect_output(c, "litert", U8(SHAPE(2), QUANT(0.5F, 10), 16, 7));
}
