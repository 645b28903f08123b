#include "kernels/fast/unweighted/plans.h"

const nn_fast nn_unweighted_kernels[] = {
    {"float binary", NULL, nn_plan_float_binary},
    {"byte binary", NULL, nn_plan_byte_binary},
    {"16-bit sum", NULL, nn_plan_short_sum},
    {"float cast", &nn_op_cast, nn_plan_float_cast},
    {"float unary", NULL, nn_plan_float_unary},
    {"byte table", NULL, nn_plan_byte_table},
    {"quantize", &nn_op_quantize, nn_plan_quantize},
    {"dequantize", &nn_op_dequantize, nn_plan_dequantize},
    {"max pool", &nn_op_max_pool_2d, nn_plan_max_pool},
    {"average pool", &nn_op_average_pool_2d, nn_plan_average_pool},
    {"mean", &nn_op_mean, nn_plan_mean},
    {"sum", &nn_op_reduce_sum, nn_plan_mean},
    {"byte argmax", &nn_op_argmax, nn_plan_byte_argmax},
    {"byte argmin", &nn_op_argmin, nn_plan_byte_argmax},
    {"bilinear", &nn_op_resize_bilinear, nn_plan_bilinear},
    {"float softmax", &nn_op_softmax, nn_plan_float_softmax},
    {0},
};
