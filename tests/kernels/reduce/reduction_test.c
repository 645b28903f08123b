#include "tests/harness.h"

#include <math.h>

static nn_case reduction(const nn_op *op, nn_tensor x, nn_tensor axes)
{
    return (nn_case){op, .in = {x, axes}, .step = 1};
}

Test(reduction, in_every_type)
{
    nn_tensor x = F32(SHAPE(2, 3), 1, 2, 6, 5, 4, 3), last = INTS(-1);
    expect_in_every_type(reduction(&nn_op_mean, x, last), F32(SHAPE(2), 3, 4));
    expect_in_every_type(reduction(&nn_op_reduce_sum, x, last), F32(SHAPE(2), 9, 12));
    expect_in_every_type(reduction(&nn_op_reduce_prod, x, last), F32(SHAPE(2), 12, 60));
    expect_in_every_type(reduction(&nn_op_reduce_max, x, last), F32(SHAPE(2), 6, 5));
    expect_in_every_type(reduction(&nn_op_reduce_min, x, last), F32(SHAPE(2), 1, 3));
    nn_tensor truths = BOOLS(SHAPE(3, 2), 0, 0, 0, 1, 1, 1);
    expect_output(reduction(&nn_op_reduce_any, truths, last), "litert", BOOLS(SHAPE(3), 0, 1, 1));
    expect_output(reduction(&nn_op_reduce_all, truths, last), "litert", BOOLS(SHAPE(3), 0, 0, 1));
}

Test(reduction, takes_any_set_of_axes)
{
    nn_tensor x = I32(SHAPE(2, 2, 1, 2), 1, 2, 4, 8, 16, 32, 64, 128);
    nn_case c = reduction(&nn_op_reduce_sum, x, INTS(3, 0, -1));
    expect_output(c, "litert", I32(SHAPE(2, 1), 51, 204));
    c.params.keep_dims = true;
    c.in[1] = I64(SCALAR, 1);
    expect_output(c, "litert", I32(SHAPE(2, 1, 1, 2), 5, 10, 80, 160));
    c.in[1] = filled(NN_I32, SHAPE(0), 0);
    expect_output(c, "litert", x);
    expect_output(reduction(&nn_op_reduce_sum, x, OMITTED), "litert", I32(SCALAR, 255));
    expect_error(reduction(&nn_op_mean, x, INTS(4)), "axis 4 is out of range for rank 4");
    expect_error(reduction(&nn_op_mean, x, F32(SHAPE(1), 0)), "the list of axes cannot have type");
}

Test(reduction, of_nothing_gives_the_identity)
{
    nn_tensor none = filled(NN_F32, SHAPE(0, 1), 0), first = INTS(0);
    expect_output(reduction(&nn_op_reduce_sum, none, first), "litert", F32(SHAPE(1), 0));
    expect_output(reduction(&nn_op_reduce_prod, none, first), "litert", F32(SHAPE(1), 1));
    expect_output(reduction(&nn_op_reduce_max, none, first), "litert", F32(SHAPE(1), -INFINITY));
    expect_output(reduction(&nn_op_mean, none, first), "litert", F32(SHAPE(1), NAN));
    none = filled(NN_I32, SHAPE(0, 1), 0);
    expect_output(reduction(&nn_op_mean, none, first), "litert", INTS(0));
}

Test(reduction, nnapi_truncates_a_quantized_mean)
{
    nn_quant q = QUANT(0.5F, 1);
    nn_case c = reduction(&nn_op_mean, I8(SHAPE(2, 4), q, 2, 3, 3, 3, -2, -3, -3, -3), INTS(1));
    expect_output(c, "litert", I8(SHAPE(2), q, 3, -3));
    expect_output(c, "nnapi", I8(SHAPE(2), q, 2, -2));
}

Test(reduction, the_shadow_covers_cancellation)
{
    nn_case c = reduction(&nn_op_reduce_sum, F32(SHAPE(3), 1e8, 1, -1e8), INTS(0));
    expect_output(c, "litert", F32(SCALAR, 0));
    nn_real truth = shadow_at(c, "litert", 0);
    cr_expect(truth.value == 1 && truth.error >= 1);
}

Test(ranking, arg_takes_the_first_of_equals)
{
    nn_tensor x = F32(SHAPE(3, 2), 1, 0, 1, 1, 0, 0);
    expect_in_types(reduction(&nn_op_argmax, x, INTS(0)), NN_NUMBERS, INTS(0, 1));
    expect_in_types(reduction(&nn_op_argmin, x, INTS(0)), NN_NUMBERS, INTS(2, 0));
    nn_case c = {&nn_op_argmax, {.axis = -1, .keep_dims = true}, {BOOLS(SHAPE(1, 4), 0, 1, 1, 0)}};
    expect_output(c, "litert", I64(SHAPE(1, 1), 1));
    c.op = &nn_op_argmin;
    c.params.reduce.ties_last = true;
    expect_output(c, "litert", I64(SHAPE(1, 1), 3));
}

Test(ranking, top_k_orders_ties_either_way)
{
    nn_case c = {
        &nn_op_topk_v2, {.axis = -1}, {F32(SHAPE(6), 3, 7, 1, 7, 9, 3), INTS(4)}, .step = 1};
    nn_tensor values = F32(SHAPE(4), 9, 7, 7, 3);
    expect_in_every_type(c, values, INTS(4, 1, 3, 0));
    c.params.reduce.ties_last = true;
    expect_output(c, "litert", values, INTS(4, 3, 1, 5));
}

Test(ranking, top_k_takes_the_smallest_along_any_axis)
{
    nn_case c = {
        &nn_op_topk_v2, {.reduce.smallest = true}, {F32(SHAPE(3, 2), NAN, 1, 5, 3, 4, 2), INTS(2)}};
    expect_output(c, "litert", F32(SHAPE(2, 2), 4, 1, 5, 2), I32(SHAPE(2, 2), 2, 0, 1, 2));
    c.in[1] = INTS(0);
    expect_output(c, "litert", filled(NN_F32, SHAPE(0, 2), 0), filled(NN_I32, SHAPE(0, 2), 0));
}

Test(ranking, refuses_what_has_no_answer)
{
    nn_tensor x = F32(SHAPE(2), 1, 2);
    expect_error_with(reduction(&nn_op_topk_v2, x, INTS(3)), "k is 3, but there are 2", x, INTS(0));
    expect_error_with(reduction(&nn_op_argmax, x, INTS(0, 0)), "the axis has 2 values", INTS(0));
    expect_error_with(reduction(&nn_op_argmax, filled(NN_F32, SHAPE(2, 0), 0), INTS(1)),
                      "axis 1 is empty", INTS(0));
    expect_error_with(reduction(&nn_op_argmax, filled(NN_F32, SHAPE(32769), 0), INTS(0)),
                      "do not fit", I16(SCALAR, PLAIN, 0));
}
