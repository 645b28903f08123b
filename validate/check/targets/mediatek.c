#include "validate/check/target.h"

static const nn_target_ops ops[] = {
    {"ABS ADD AVERAGE_POOL_2D BATCH_MATMUL CAST CONCATENATION CONV_2D DEPTHWISE_CONV_2D DEQUANTIZE "
     "DIV FULLY_CONNECTED GELU GREATER HARD_SWISH L2_NORMALIZATION LEAKY_RELU LESS LOGISTIC "
     "MAXIMUM MAX_POOL_2D MEAN "
     "MINIMUM MUL PAD PADV2 PRELU QUANTIZE REDUCE_MAX RELU RESHAPE RESIZE_BILINEAR "
     "RESIZE_NEAREST_NEIGHBOR RSQRT SLICE SOFTMAX SPLIT SQRT SQUARED_DIFFERENCE "
     "STABLEHLO_COMPOSITE STRIDED_SLICE SUB SUM TANH TRANSPOSE TRANSPOSE_CONV",
     NN_F32_F16 | NN_8_BITS | NN_BIT(NN_I16) | NN_BIT(NN_I32) | NN_BIT(NN_BOOL)},
    {0},
};

static const nn_target_limit limits[] = {{NULL, "rank", 4}, {0}};

const nn_target nn_target_mediatek = {
    .name = "mediatek",
    .summary = "MediaTek's MDLA, through LiteRT's NeuroPilot plugin",
    .evidence = "Operators and types from the plugin's documentation (LiteRT at 12750f8); "
                "ncc-tflite may take others. All of it is "
                "unverified: nothing of MediaTek's was run.",
    .rules = NN_NPU_RULES " float-on-npu",
    .floats = NN_FORMAT_F16,
    .ops = ops,
    .limits = limits,
};
