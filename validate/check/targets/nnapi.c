#include "validate/check/target.h"

#define F NN_F32_F16
#define Q NN_8_BITS
#define I NN_BIT(NN_I32)
#define B NN_BIT(NN_BOOL)
#define WEIGHTED "CONV_2D DEPTHWISE_CONV_2D FULLY_CONNECTED"

/* NNAPI has REDUCE_ALL and BIDIRECTIONAL_SEQUENCE_RNN too, but the delegate passes neither on. */
static const nn_target_ops ops[] = {
    {"ADD AVERAGE_POOL_2D CONCATENATION CONV_2D DEPTHWISE_CONV_2D DEPTH_TO_SPACE DEQUANTIZE "
     "FULLY_CONNECTED LOGISTIC MAX_POOL_2D MUL RELU RELU6 RELU_N1_TO_1 RESHAPE SOFTMAX "
     "SPACE_TO_DEPTH",
     F | Q, 1},
    {"FLOOR L2_NORMALIZATION L2_POOL_2D LOCAL_RESPONSE_NORMALIZATION LSTM RESIZE_BILINEAR RNN SVDF "
     "TANH",
     F, 1},
    {"EMBEDDING_LOOKUP HASHTABLE_LOOKUP LSH_PROJECTION", F | Q | I, 1},
    {"BATCH_TO_SPACE_ND SPACE_TO_BATCH_ND SQUEEZE STRIDED_SLICE TRANSPOSE", F | Q, 2},
    {"DIV MEAN PAD SUB", F, 2},
    {"L2_NORMALIZATION LSTM MEAN PAD RESIZE_BILINEAR SUB TANH", Q, 3},
    {"PADV2 PRELU QUANTIZE REDUCE_MAX REDUCE_MIN RESIZE_NEAREST_NEIGHBOR TRANSPOSE_CONV", F | Q, 3},
    {"ARG_MAX ARG_MIN CAST EXPAND_DIMS GATHER MAXIMUM MINIMUM SELECT SLICE SPLIT TILE TOPK_V2",
     F | Q | I, 3},
    {"EQUAL GREATER GREATER_EQUAL LESS LESS_EQUAL NOT_EQUAL", F | Q | I | B, 3},
    {"ABS BIDIRECTIONAL_SEQUENCE_LSTM EXP LOG LOG_SOFTMAX POW "
     "REDUCE_PROD RSQRT SIN SQRT SUM UNIDIRECTIONAL_SEQUENCE_LSTM UNIDIRECTIONAL_SEQUENCE_RNN",
     F, 3},
    {"NEG", F | I, 3},
    {"LOGICAL_AND LOGICAL_NOT LOGICAL_OR REDUCE_ANY", B, 3},
    {"ADD FILL MUL SUB", I, 4},
    {"ELU FILL", F, 4},
    {"HARD_SWISH", F | Q, 4},
    {"BATCH_MATMUL", F | NN_BIT(NN_I8) | I, 6},
    {"PACK RESHAPE", F | Q | I, 6},
    {"MIRROR_PAD REVERSE_V2", F | Q | I, 7},
    {"RSQRT", Q, 7},

    {"COS", F, 3, "SUB and SIN"},
    {"HARD_SWISH", F | Q, 1, "MUL and ADD"},
    {"LEAKY_RELU", F | Q, 3, "PRELU"},
    {"PACK", F | Q, 4, "CONCATENATION and RESHAPE"},
    {"SPLIT_V", F | Q | I, 4, "a SLICE for each output"},
    {"SQUARED_DIFFERENCE", F | Q, 2, "SUB and MUL"},
    {"UNPACK", F | Q, 4, "RESHAPE and SPLIT"},
    {0},
};

static const nn_target_limit limits[] = {
    {"ADD SUB MUL DIV RESHAPE SOFTMAX CONCATENATION MEAN BATCH_MATMUL", "rank", 4},
    {"AVERAGE_POOL_2D", "kernel-area", 256, Q},
    {"CONCATENATION L2_NORMALIZATION", "fused-activation", 0},
    {"BATCH_TO_SPACE_ND", "crop", 0},
    {"ARG_MAX ARG_MIN", "output-bits", 32},
    {"ADD AVERAGE_POOL_2D BATCH_TO_SPACE_ND CONCATENATION LOGISTIC MAX_POOL_2D MEAN PAD PADV2 "
     "SLICE SOFTMAX SPACE_TO_BATCH_ND SPACE_TO_DEPTH STRIDED_SLICE TANH TRANSPOSE",
     "version", 2},
    {"DEPTHWISE_CONV_2D MAXIMUM MINIMUM MUL RESIZE_BILINEAR RESIZE_NEAREST_NEIGHBOR SUB", "version",
     3},
    {"TRANSPOSE_CONV", "version", 4},
    {"CONV_2D FULLY_CONNECTED", "version", 5},

    {"CONV_2D DEPTHWISE_CONV_2D", "weight-scales", 1, .level = 3},
    {"CONV_2D DEPTHWISE_CONV_2D", "dilation", 1, .level = 3},
    {WEIGHTED, "multiplier", 0.99999994, NN_BIT(NN_U8), .level = 3},
    {"RESIZE_BILINEAR RESIZE_NEAREST_NEIGHBOR", "resize-mode", 0, .level = 4},
    {NULL, "signed", 0, .level = 4, .rewrite = "uint8"},
    {0},
};

const nn_target nn_target_nnapi = {
    .name = "nnapi",
    .summary = "An integer NPU behind Android's NNAPI and TFLite's delegate",
    .evidence = "From the source of NNAPI and of the delegate (LiteRT at 4b084b3); unverified on a "
                "device, whose "
                "driver may take less.",
    .rules = NN_NPU_RULES " feature-level float-on-npu fc-no-bias fc-per-channel mean-requantize "
                          "pad-channels",
    .levels = 8,
    .ops = ops,
    .limits = limits,
};
