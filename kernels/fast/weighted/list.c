#include "kernels/fast/attention/attention.h"
#include "kernels/fast/packed/product.h"
#include "kernels/fast/weighted/plans.h"
#include "kernels/ops.h"

/* A depthwise convolution that these decline, such as one with a depth multiplier, is a grouped
 * one to the matrix products. */
const nn_fast nn_weighted_kernels[] = {
    {"depthwise float32", &nn_op_depthwise_conv_2d, nn_plan_depthwise_floats},
    {"depthwise 8-bit", &nn_op_depthwise_conv_2d, nn_plan_depthwise_words},
    {"depthwise 16-bit", &nn_op_depthwise_conv_2d, nn_plan_depthwise_shorts},
    {"depthwise dynamic range", &nn_op_depthwise_conv_2d_hybrid, nn_plan_depthwise_dynamic_range},
    {"depthwise float64", &nn_op_depthwise_conv_2d, nn_plan_depthwise_doubles},
    {"matrix packed", &nn_op_fully_connected, nn_plan_packed_product},
    {"matrix float32", NULL, nn_plan_gemm_floats},
    {"matrix 8-bit", NULL, nn_plan_gemm_words},
    {"matrix dynamic range", NULL, nn_plan_gemm_dynamic_range},
    {"matrix 16-bit", NULL, nn_plan_gemm_split},
    {"matrix float64", NULL, nn_plan_gemm_doubles},
    {"causal attention", &nn_op_causal_attention, nn_plan_causal_attention},
    {0},
};
