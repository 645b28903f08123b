/* Outputs of LiteRT 2.4.1 on x86-64, from models of one operator. Where a search found any, the
 * inputs include some on which the reference kernel misses the nearest integer, or on which another
 * kernel differs from the reference. */
#include "tests/kernels/litert_vectors.h"

Test(elementwise_vectors, add)
{
    expect_reference(&nn_op_add, (nn_params){0},
                     INPUTS(I8(SHAPE(6), QUANT(0.039F, -27), -83, -34, -20, -9, 58, -62),
                            I8(SHAPE(6), QUANT(0.021F, 12), 45, 100, 66, 85, 80, 117)),
                     I8(SHAPE(6), QUANT(0.042F, 20), -16, 58, 54, 73, 127, 40));
    expect_xnnpack(&nn_op_add, (nn_params){0},
                   INPUTS(U8(SHAPE(6), QUANT(0.027F, 106), 172, 184, 67, 224, 143, 33),
                          U8(SHAPE(6), QUANT(0.019F, 126), 135, 87, 114, 22, 252, 150)),
                   U8(SHAPE(6), QUANT(0.042F, 101), 147, 133, 71, 130, 182, 65));
    expect_reference(
        &nn_op_sub, (nn_params){0},
        INPUTS(I16(SHAPE(6), QUANT(0.00011F, 0), -17926, 21693, 17431, -20993, 19881, -6246),
               I16(SHAPE(6), QUANT(0.000085F, 0), 14359, 11103, 32201, -16462, -27660, 8582)),
        I16(SHAPE(6), QUANT(0.00015F, 0), -21282, 9616, -5464, -6066, 30253, -9444));
    expect_optimized(
        &nn_op_add, (nn_params){0},
        INPUTS(I16(SHAPE(17), QUANT(0.00011F, 0), -1991, 12430, -1991, 12430, -1991, 12430, -1991,
                   12430, -1991, 12430, -1991, 12430, -1991, 12430, -1991, 12430, -1991),
               I16(SHAPE(17), QUANT(0.000015F, 0), 3359, -31525, 3359, -31525, 3359, -31525, 3359,
                   -31525, 3359, -31525, 3359, -31525, 3359, -31525, 3359, -31525, 3359)),
        I16(SHAPE(17), QUANT(0.00019F, 0), -888, 4708, -888, 4708, -888, 4708, -888, 4708, -888,
            4708, -888, 4708, -888, 4708, -888, 4708, -887));
    expect_reference(&nn_op_squared_difference, (nn_params){0},
                     INPUTS(I8(SHAPE(6), QUANT(0.036F, -21), 39, -22, 77, -64, 50, 70),
                            I8(SHAPE(6), QUANT(0.023F, -9), -93, 60, 17, -124, -41, -118)),
                     I8(SHAPE(6), QUANT(0.17F, -128), -29, -112, -77, -121, -64, 69));
    expect_reference(&nn_op_add, (nn_params){.elementwise.shifts_int16 = true},
                     INPUTS(I16(SHAPE(6), QUANT(0x1p-10F, 0), 5, -5, 7, 32767, -6, 6),
                            I16(SHAPE(6), QUANT(0x1p-12F, 0), 2, -2, -6, 400, 10, -10)),
                     I16(SHAPE(6), QUANT(0x1p-10F, 0), 6, -6, 5, 32767, -3, 3));
    expect_reference(&nn_op_sub, (nn_params){.elementwise.shifts_int16 = true},
                     INPUTS(I16(SHAPE(6), QUANT(0x1p-10F, 0), 5, -5, 7, 32767, -6, 6),
                            I16(SHAPE(6), QUANT(0x1p-12F, 0), 2, -2, -6, 400, 10, -10)),
                     I16(SHAPE(6), QUANT(0x1p-10F, 0), 4, -4, 9, 32667, -9, 9));
}

Test(elementwise_vectors, mul_and_div)
{
    expect_reference(&nn_op_mul, (nn_params){0},
                     INPUTS(I8(SHAPE(6), QUANT(0.023F, -19), -28, 41, 80, -58, -91, -89),
                            I8(SHAPE(6), QUANT(0.026F, 12), -53, 97, -26, -109, 84, 70)),
                     I8(SHAPE(6), QUANT(0.1F, 7), 11, 38, -16, 35, -24, -17));
    expect_xnnpack(&nn_op_mul, (nn_params){0},
                   INPUTS(U8(SHAPE(6), QUANT(0.035F, 140), 206, 182, 30, 143, 75, 79),
                          U8(SHAPE(6), QUANT(0.017F, 113), 146, 234, 36, 3, 142, 45)),
                   U8(SHAPE(6), QUANT(0.096F, 137), 150, 168, 189, 135, 125, 163));
    expect_reference(&nn_op_div, (nn_params){0},
                     INPUTS(I8(SHAPE(6), QUANT(0.035F, 13), -21, 89, 89, -34, -95, -103),
                            I8(SHAPE(6), QUANT(0.016F, 18), 68, -82, -82, 120, -45, -19)),
                     I8(SHAPE(6), QUANT(0.035F, -9), -51, -56, -56, -38, 98, 127));
    expect_reference(
        &nn_op_div, (nn_params){0},
        INPUTS(I16(SHAPE(6), QUANT(0.00015F, 0), -24885, -26777, 20001, -30795, -24608, 20001),
               I16(SHAPE(6), QUANT(0.000099F, 0), -16745, -22131, 8881, 25483, 25439, -23205)),
        I16(SHAPE(6), QUANT(0.00014F, 0), 16083, 13095, 24373, -13078, -10469, -9328));
    expect_reference(&nn_op_prelu, (nn_params){0},
                     INPUTS(I8(SHAPE(6), QUANT(0.019F, 2), 81, 71, 36, -100, 13, -108),
                            I8(SHAPE(6), QUANT(0.0055F, -25), 126, 71, -19, -118, -101, 9)),
                     I8(SHAPE(6), QUANT(0.048F, -14), 18, 14, 0, 7, -9, -22));
}

Test(elementwise_vectors, relus)
{
    expect_reference(&nn_op_relu6, (nn_params){0},
                     INPUTS(U8(SHAPE(6), QUANT(0.057F, 141), 153, 190, 205, 183, 136, 250)),
                     U8(SHAPE(6), QUANT(0.21F, 105), 109, 119, 123, 117, 105, 134));
    expect_reference(&nn_op_leaky_relu, (nn_params){.alpha = 0.2F},
                     INPUTS(I8(SHAPE(6), QUANT(0.038F, 19), 93, 116, 53, -109, -39, 39)),
                     I8(SHAPE(6), QUANT(0.096F, -7), 23, 32, 7, -17, -12, 1));
    expect_reference(&nn_op_leaky_relu, (nn_params){.alpha = -0.3F},
                     INPUTS(I8(SHAPE(6), QUANT(0.023F, 5), 32, -38, 54, 41, -38, -117)),
                     I8(SHAPE(6), QUANT(0.085F, -13), -5, -9, 1, -3, -9, -3));
    expect_xnnpack(&nn_op_leaky_relu, (nn_params){.alpha = 0.2F},
                   INPUTS(I8(SHAPE(6), QUANT(0.032F, -1), -59, -108, -11, -76, -104, 107)),
                   I8(SHAPE(6), QUANT(0.044F, 20), 12, 5, 19, 9, 5, 98));
    expect_reference(&nn_op_hard_swish, (nn_params){0},
                     INPUTS(U8(SHAPE(6), QUANT(0.038F, 123), 225, 80, 80, 37, 67, 20)),
                     U8(SHAPE(6), QUANT(0.024F, 30), 191, 15, 15, 30, 17, 30));
    expect_reference(&nn_op_hard_swish, (nn_params){0},
                     INPUTS(I8(SHAPE(6), QUANT(0.007F, -3), 110, 110, 110, 66, 52, 11)),
                     I8(SHAPE(6), QUANT(0.0068F, -17), 57, 57, 57, 24, 15, -10));
}

Test(elementwise_vectors, sigmoids)
{
    expect_reference(&nn_op_logistic, (nn_params){0},
                     INPUTS(I8(SHAPE(6), QUANT(0.08F, -7), 5, 10, 25, 22, 9, 71)),
                     I8(SHAPE(6), QUANT(0x1p-8F, -128), 57, 76, 110, 105, 72, 127));
    expect_reference(
        &nn_op_logistic, (nn_params){0},
        INPUTS(I16(SHAPE(6), QUANT(0.00038F, 0), -32671, -30850, -10910, -20237, -26120, 6375)),
        I16(SHAPE(6), QUANT(0x1p-15F, 0), 1, 1, 510, 15, 1, 30098));
    expect_reference(
        &nn_op_tanh, (nn_params){0},
        INPUTS(I16(SHAPE(6), QUANT(0.00021F, 0), -29359, -14323, -29929, -29708, -13757, -29610)),
        I16(SHAPE(6), QUANT(0x1p-15F, 0), -32767, -32609, -32767, -32767, -32566, -32767));
}

Test(elementwise_vectors, tables_and_roots)
{
    expect_reference(
        &nn_op_exp, (nn_params){0},
        INPUTS(I16(SHAPE(6), QUANT(0.000049F, 0), -32452, -11923, -30139, -13519, -26457, -6448)),
        I16(SHAPE(6), QUANT(0.00024F, 0), 849, 2324, 951, 2148, 1139, 3038));
    expect_reference(
        &nn_op_log, (nn_params){0},
        INPUTS(I16(SHAPE(6), QUANT(0.00029F, 0), 5691, 7490, 7727, 28811, 11338, 9381)),
        I16(SHAPE(6), QUANT(0.000071F, 0), 7055, 10924, 11363, 29900, 16764, 14095));
    expect_reference(
        &nn_op_gelu, (nn_params){0},
        INPUTS(I16(SHAPE(6), QUANT(0.00011F, 0), 26483, 21628, 10989, 24535, 21486, -2423)),
        I16(SHAPE(6), QUANT(0.000098F, 0), 29672, 24065, 10935, 27443, 23898, -1074));
    expect_reference(
        &nn_op_rsqrt, (nn_params){0},
        INPUTS(I16(SHAPE(6), QUANT(0.00037F, 0), 3132, 2952, 29083, 20723, 25121, 18926)),
        I16(SHAPE(6), QUANT(0.000045F, 0), 20647, 21264, 6775, 8025, 7289, 8398));
    expect_reference(&nn_op_rsqrt, (nn_params){0},
                     INPUTS(I8(SHAPE(6), QUANT(0.047F, -128), 102, 102, 102, 2, 121, -3)),
                     I8(SHAPE(6), QUANT(0.0077F, -128), -88, -88, -88, -75, -90, -74));
    expect_reference(&nn_op_sqrt, (nn_params){0},
                     INPUTS(I8(SHAPE(6), QUANT(0.049F, -128), 80, 106, 30, 65, -81, -35)),
                     I8(SHAPE(6), QUANT(0.016F, -128), 71, 83, 45, 64, -34, 5));
    expect_reference(&nn_op_abs, (nn_params){0},
                     INPUTS(I8(SHAPE(6), QUANT(0.022F, 11), -117, -89, 32, -77, 86, 98)),
                     I8(SHAPE(6), QUANT(0.087F, -11), 22, 15, -5, 12, 8, 11));
}

Test(elementwise_vectors, conversions)
{
    expect_reference(
        &nn_op_quantize, (nn_params){0},
        INPUTS(I16(SHAPE(6), QUANT(0.00011F, 0), 31454, 25636, 909, 3082, 27499, -16435)),
        I8(SHAPE(6), QUANT(0.04F, 18), 105, 89, 21, 26, 94, -27));
    expect_optimized(&nn_op_quantize, (nn_params){0},
                     INPUTS(I8(SHAPE(19), QUANT(0.027F, 12), -15, 3, -106, -15, 3, -106, -15, 3,
                               -106, -15, 3, -106, -15, 3, -106, -15, 3, -106, -15)),
                     U8(SHAPE(19), QUANT(0.095F, 113), 106, 111, 80, 106, 111, 80, 106, 111, 80,
                        106, 111, 80, 106, 111, 80, 106, 110, 79, 105));
    expect_xnnpack(&nn_op_quantize, (nn_params){0},
                   INPUTS(I8(SHAPE(6), QUANT(0.029F, -15), 100, -122, 53, 80, -7, -63)),
                   I8(SHAPE(6), QUANT(0.039F, 9), 94, -70, 59, 80, 15, -27));
    expect_optimized(
        &nn_op_dequantize, (nn_params){0},
        INPUTS(U8(SHAPE(11), QUANT(0.04F, 136), 66, 150, 64, 66, 150, 64, 66, 150, 64, 66, 150)),
        F32(SHAPE(11), -2.8000002F, 0.55999994F, -2.88F, -2.8000002F, 0.55999994F, -2.88F,
            -2.8000002F, 0.55999994F, -2.8799999F, -2.8F, 0.56F));
}
