#include "tests/harness.h"

#define A F32(SHAPE(2, 2), 1, 2, 3, 4)
#define B F32(SHAPE(2, 2), 0, 1, 2, 1)
#define EINSUM(text, ...)                                                                          \
    ((nn_case){&nn_op_einsum, .params.linear.equation = text, .in = {__VA_ARGS__}})

Test(einsum, products_traces_and_transposes)
{
    expect_in_every_type(EINSUM("ij, jk -> ki", A, B), F32(SHAPE(2, 2), 4, 8, 3, 7));
    expect_in_every_type(EINSUM("ii", A), F32(SCALAR, 5));
    expect_in_every_type(EINSUM("ba", A), F32(SHAPE(2, 2), 1, 3, 2, 4));
    expect_in_every_type(EINSUM("ij,ij,ji->", A, B, B), F32(SCALAR, 14));
    expect_in_every_type(EINSUM("...i,...i", A, F32(SHAPE(1, 1, 2), 1, 2)),
                         F32(SHAPE(1, 2), 5, 11));
}

Test(einsum, refuses_what_does_not_fit)
{
    expect_error(EINSUM("ij,j", A, F32(SHAPE(3), 1, 2, 3)), "its label has 2");
    expect_error(EINSUM("i", A), "has rank 2");
    expect_error(EINSUM("ij,jk", A), "more terms");
    expect_error(EINSUM("ij", A, B), "fewer terms");
    expect_error(EINSUM("ij->ii", A), "repeats");
    expect_error(EINSUM("i..j", A), "cannot be read");
}
