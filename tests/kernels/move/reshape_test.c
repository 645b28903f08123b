#include "tests/kernels/move/cases.h"

Test(copy, is_the_identity)
{
    nn_case c = {&nn_op_copy, .in = {F32(SHAPE(3), 4, 0, 7)}};
    expect_in_every_type(c, F32(SHAPE(3), 4, 0, 7));
}

Test(copy, keeps_int64_values_that_no_double_holds)
{
    nn_tensor x = filled(NN_I64, SHAPE(1), 0);
    *(int64_t *)x.data = (INT64_C(1) << 60) + 1;
    nn_case c = {&nn_op_copy, .in = {x}};
    expect_output(c, "litert", x);
}

Test(copy, does_not_convert)
{
    nn_case c = {&nn_op_copy, .in = {F32(SHAPE(1), 1)}};
    expect_error_with(c, "float32 and int32", INTS(1));
}

Test(reshape, infers_one_dimension)
{
    nn_case c = {&nn_op_reshape, .in = {counting(SHAPE(2, 3)), INTS(-1, 2)}};
    expect_in_every_type(c, counting(SHAPE(3, 2)));
}

Test(reshape, copies_codes_whatever_the_scales)
{
    nn_case c = {&nn_op_reshape, .in = {I8(SHAPE(1, 2), QUANT(0.5f, 3), -7, 9), INTS(2)}};
    expect_output(c, "litert", I8(SHAPE(2), QUANT(2, 0), -7, 9));
}

Test(reshape, zero_may_keep_a_dimension)
{
    nn_case c = {&nn_op_reshape,
                 {.move.zero_keeps_dim = true},
                 .in = {counting(SHAPE(2, 3, 2)), I64(SHAPE(2), 0, -1)}};
    expect_output(c, "litert", counting(SHAPE(2, 6)));
}

Test(reshape, handles_scalars_and_empty_tensors)
{
    nn_case c = {&nn_op_reshape, .in = {F32(SHAPE(1, 1), 5), NO_INTS}};
    expect_output(c, "litert", F32(SCALAR, 5));
    c = (nn_case){&nn_op_reshape, .in = {EMPTY(0, 4, 3), INTS(0, -1)}};
    expect_output(c, "litert", EMPTY(0, 12));
    c.in[1] = INTS(-1, 6);
    expect_output(c, "litert", EMPTY(0, 6));
}

Test(reshape, refuses_shapes_that_do_not_fit)
{
    nn_case c = {&nn_op_reshape, .in = {counting(SHAPE(2, 3)), INTS(4, 2)}};
    expect_error(c, "[2,3] cannot be reshaped to [4,2]");
    c.in[1] = INTS(-1, -1);
    expect_error(c, "more than one -1");
    c.in[1] = INTS(-2, -3);
    expect_error(c, "-2 cannot be a size");
    c.in[1] = I64(SHAPE(3), 0x1p32, 0x1p32, -1);
    expect_error(c, "too large");
}

Test(squeeze, drops_the_listed_axes_or_every_one)
{
    nn_case c = {&nn_op_squeeze, .in = {counting(SHAPE(1, 3, 1)), INTS(-1)}};
    expect_in_every_type(c, counting(SHAPE(1, 3)));
    c.in[1] = OMITTED;
    expect_output(c, "litert", counting(SHAPE(3)));
    c.in[1] = INTS(1);
    expect_error(c, "axis 1 has size 3, not 1");
}

Test(expand_dims, counts_positions_in_the_result)
{
    nn_case c = {&nn_op_expand_dims, .in = {counting(SHAPE(2, 3)), INTS(-1, 1)}};
    expect_in_every_type(c, counting(SHAPE(2, 1, 3, 1)));
    c.in[1] = INTS(0, -4);
    expect_error(c, "listed twice");
    c.in[1] = filled(NN_I32, SHAPE(15), 0);
    expect_error(c, "limit of 16");
}

Test(shape, lists_the_dimensions)
{
    nn_case c = {&nn_op_shape, .in = {counting(SHAPE(2, 1, 3))}};
    expect_in_every_type(c, INTS(2, 1, 3));
    expect_output(c, "litert", I64(SHAPE(3), 2, 1, 3));
    c.in[0] = EMPTY(0, 3000000000);
    expect_error_with(c, "does not fit int32", INTS(0, 0));
}

Test(rank, is_a_scalar)
{
    nn_case c = {&nn_op_rank, .in = {counting(SHAPE(2, 1, 3))}};
    expect_in_every_type(c, I32(SCALAR, 3));
}
