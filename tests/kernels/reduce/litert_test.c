/* Outputs of LiteRT 2.4.1 on x86-64, from models of one operator. Where a search found any, the
 * inputs include some on which the reference kernel misses the nearest integer, or on which another
 * kernel differs from the reference. */
#include "tests/kernels/litert_vectors.h"

Test(reduce_vectors, means_and_sums)
{
    expect_reference(
        &nn_op_mean, (nn_params){0},
        INPUTS(I8(SHAPE(3, 3), QUANT(0.038F, 18), -103, 15, -20, 26, 52, -109, 100, -39, -25),
               INTS(1)),
        I8(SHAPE(3), QUANT(0.024F, -22), -107, -67, -31));
    expect_xnnpack(
        &nn_op_mean, (nn_params){0},
        INPUTS(U8(SHAPE(3, 3), QUANT(0.023F, 114), 77, 16, 40, 69, 24, 194, 53, 197, 13), INTS(1)),
        U8(SHAPE(3), QUANT(0.03F, 140), 87, 126, 120));
    expect_optimized(&nn_op_mean, (nn_params){.keep_dims = true},
                     INPUTS(I8(SHAPE(1, 1, 2, 17), QUANT(0.04F, -10), 57, 56, 53, -119, 119, -39,
                               -84, -54, 58, 67, -79, 17, -11, -11, 85, 24, -24, 113, 73, 102, -81,
                               -118, 93, 112, 100, -57, 82, -41, -66, -66, 48, -16, 41, -14),
                            INTS(1, 2)),
                     I8(SHAPE(1, 1, 1, 17), QUANT(0.022F, -14), 127, 121, 127, -128, 5, 53, 29, 46,
                        5, 127, -105, -41, -66, 38, 67, 63, -31));
    expect_reference(&nn_op_reduce_sum, (nn_params){0},
                     INPUTS(I16(SHAPE(3, 3), QUANT(0.000091F, 0), -20638, 22769, 27284, 22611,
                                18902, 3899, 23755, 815, 589),
                            INTS(1)),
                     I16(SHAPE(3), QUANT(0.00026F, 0), 10296, 15894, 8806));
    expect_optimized(
        &nn_op_reduce_sum, (nn_params){0},
        INPUTS(I8(SHAPE(3, 3), QUANT(0.029F, -8), -43, 77, -35, 25, -48, 55, -107, 124, -24),
               INTS(1)),
        I8(SHAPE(3), QUANT(0.065F, -14), -4, 11, -6));
    expect_reference(
        &nn_op_reduce_prod, (nn_params){0},
        INPUTS(I8(SHAPE(3, 3), QUANT(0.017F, -19), 95, 120, -67, -96, -17, -41, -98, -112, 48),
               INTS(1)),
        I8(SHAPE(3), QUANT(0.047F, -21), -100, -21, 30));
}

Test(reduce_vectors, softmaxes)
{
    expect_reference(&nn_op_softmax, (nn_params){.axis = -1, .beta = 1},
                     INPUTS(U8(SHAPE(1, 5), QUANT(0.033F, 112), 142, 127, 227, 95, 3)),
                     U8(SHAPE(1, 5), QUANT(0x1p-8F, 0), 14, 9, 230, 3, 0));
    expect_reference(
        &nn_op_softmax, (nn_params){.axis = -1, .beta = 1},
        INPUTS(I8(SHAPE(1, 5), QUANT(0.017F, -28), 45, 99, 14, 81, 74)),
        I16(SHAPE(1, 5), QUANT(0x1p-16F, -32768), -24118, -11105, -27661, -16816, -18605));
    expect_optimized(
        &nn_op_softmax, (nn_params){.axis = -1, .beta = 1},
        INPUTS(I8(SHAPE(1, 5), QUANT(0.016F, 8), -49, -44, -93, 49, -123)),
        I16(SHAPE(1, 5), QUANT(0x1p-16F, -32768), -24236, -23525, -28548, 8162, -30157));
    expect_reference(
        &nn_op_softmax, (nn_params){.axis = -1, .beta = 1},
        INPUTS(I16(SHAPE(1, 5), QUANT(0.000073F, 0), -13524, -13911, -7879, 8335, 28471)),
        I16(SHAPE(1, 5), QUANT(0x1p-15F, 0), 1098, 1067, 1657, 5412, 23536));
    expect_reference(&nn_op_log_softmax, (nn_params){.axis = -1, .beta = 1},
                     INPUTS(I8(SHAPE(1, 5), QUANT(0.059F, -24), -66, -104, 27, -59, -20)),
                     I8(SHAPE(1, 5), QUANT(0x1p-4F, 127), 38, 2, 126, 45, 81));
}

Test(reduce_vectors, l2_normalization)
{
    expect_reference(
        &nn_op_l2_normalization, (nn_params){.axis = -1},
        INPUTS(I8(SHAPE(2, 4), QUANT(0.03F, -18), -90, -77, -24, -8, 69, 94, -123, 54)),
        I8(SHAPE(2, 4), QUANT(0x1p-7F, 0), -98, -80, -8, 14, 58, 75, -71, 48));
    expect_reference(
        &nn_op_l2_normalization, (nn_params){.axis = -1},
        INPUTS(U8(SHAPE(2, 4), QUANT(0.019F, 110), 211, 241, 144, 188, 169, 191, 71, 193)),
        U8(SHAPE(2, 4), QUANT(0x1p-7F, 128), 198, 218, 151, 182, 184, 204, 91, 206));
}
