/* Cases whose expected outputs were taken from one of LiteRT's three sets of kernels. */
#ifndef NN_TESTS_KERNELS_LITERT_VECTORS_H
#define NN_TESTS_KERNELS_LITERT_VECTORS_H

#include "tests/harness.h"

#define INPUTS(...) ((nn_case){.in = {__VA_ARGS__}})

static inline void expect_vector(const char *profile, const nn_op *op, nn_params params, nn_case c,
                                 nn_tensor output)
{
    c.op = op;
    c.params = params;
    expect_output(c, profile, output);
}

#define expect_reference(...) expect_vector("litert", __VA_ARGS__)
#define expect_optimized(...) expect_vector("litert-optimized", __VA_ARGS__)
#define expect_xnnpack(...) expect_vector("xnnpack", __VA_ARGS__)

#endif
