#include "validate/check/target.h"

#define Q (NN_8_BITS | NN_BIT(NN_I16))
#define I NN_BIT(NN_I32)
#define CONVOLUTIONS "CONV_2D DEPTHWISE_CONV_2D TRANSPOSE_CONV"
#define WEIGHTED CONVOLUTIONS " FULLY_CONNECTED"
#define POOLS "AVERAGE_POOL_2D MAX_POOL_2D"
#define COMMON_OPS                                                                                 \
    "ABS ARG_MAX AVERAGE_POOL_2D CONCATENATION EXP FULLY_CONNECTED HARD_SWISH LEAKY_RELU "         \
    "LOGISTIC MAXIMUM MAX_POOL_2D MEAN MINIMUM PACK PAD PADV2 PRELU QUANTIZE REDUCE_MAX "          \
    "REDUCE_MIN RELU RELU6 RELU_0_TO_1 RELU_N1_TO_1 RESIZE_BILINEAR RESIZE_NEAREST_NEIGHBOR "      \
    "REVERSE_V2 SLICE SOFTMAX SPLIT SPLIT_V SQUARED_DIFFERENCE STRIDED_SLICE TANH TILE "           \
    "UNIDIRECTIONAL_SEQUENCE_LSTM UNPACK " CONVOLUTIONS
#define INT32_OPS "ADD EXPAND_DIMS MIRROR_PAD MUL NEG RESHAPE SQUEEZE SUB SUM TRANSPOSE"

static const nn_target_ops u55_ops[] = {
    {COMMON_OPS, Q},
    {INT32_OPS, Q | I},
    {"BATCH_MATMUL ELU", NN_BIT(NN_I8)},
    {"GELU", NN_8_BITS},
    {"LOG RSQRT", NN_BIT(NN_I8) | NN_BIT(NN_I16)},
    {0},
};

static const nn_target_ops u85_ops[] = {
    {COMMON_OPS " " INT32_OPS
                " ASSIGN_VARIABLE BATCH_MATMUL CAST DIV EQUAL GATHER GREATER GREATER_EQUAL LESS "
                "LESS_EQUAL LOGICAL_AND LOGICAL_NOT LOGICAL_OR NOT_EQUAL READ_VARIABLE REDUCE_ALL "
                "REDUCE_ANY SCATTER_ND SELECT SELECT_V2",
     Q | I | NN_BIT(NN_BOOL) | NN_BIT(NN_RESOURCE)},
    {"ELU", NN_BIT(NN_I8)},
    {"GELU", NN_8_BITS},
    {"LOG RSQRT", NN_BIT(NN_I8) | NN_BIT(NN_I16)},
    {0},
};

/* clang-format off */
#define COMMON_LIMITS                                                                              \
    {CONVOLUTIONS, "variable-weights", 0},                                                         \
    {WEIGHTED, "weight-sum", 8323072, NN_8_BITS},                                                  \
    {"AVERAGE_POOL_2D", "padded-kernel-size", 8},                                                  \
    {POOLS, "kernel-height", 256},                                                                 \
    {POOLS, "kernel-area", 65536}

#define U55_LIMITS                                                                                 \
    COMMON_LIMITS,                                                                                 \
    {WEIGHTED, "weight-sum", 8323072, NN_BIT(NN_I16)},                                             \
    {WEIGHTED, "bias", 1099511627774},                                                             \
    {"CONV_2D " POOLS, "padded-stride", 3},                                                        \
    {"DEPTHWISE_CONV_2D", "stride", 3},                                                            \
    {"TRANSPOSE_CONV", "stride", 2},                                                               \
    {"RESIZE_BILINEAR RESIZE_NEAREST_NEIGHBOR", "resize-doublings", 3},                            \
    {"RESIZE_BILINEAR", "half-pixel-doublings", 1},                                                \
    {"QUANTIZE", "output-bits", 16},                                                               \
    {"ARG_MAX", "depth", 127},                                                                     \
    {"ARG_MAX", "axes-after", 0},                                                                  \
    {"MEAN", "batch", 1},                                                                          \
    {"MEAN", "reduced-elements", 16777216, NN_BIT(NN_I8)},                                         \
    {"MEAN", "reduced-elements", 8388608, NN_BIT(NN_U8)},                                          \
    {"MEAN", "reduced-elements", 65536, NN_BIT(NN_I16)}
/* clang-format on */

static const nn_target_limit u55_limits[] = {U55_LIMITS, {0}};

static const nn_target_limit u85_limits[] = {
    COMMON_LIMITS,
    {WEIGHTED, "weight-sum", 2130706432, NN_BIT(NN_I16)},
    {WEIGHTED, "bias", 281474976710654},
    {NULL, "zero-point", 255},
    {0},
};

static const nn_target_limit vela3_limits[] = {
    U55_LIMITS, {NULL, "rank", 4}, {NULL, "dimension", 65535}, {CONVOLUTIONS, "kernel-height", 64},
    {0},
};

const nn_target nn_target_ethos_u = {
    .name = "ethos-u",
    .summary = "Arm Ethos-U55 and U65, compiled by Vela 5.2",
    .evidence = "Operators and their main limits from Vela 5.2.0's own report; unverified on "
                "silicon.",
    .rules = NN_NPU_RULES " float-on-npu",
    .ops = u55_ops,
    .limits = u55_limits,
};

const nn_target nn_target_ethos_u85 = {
    .name = "ethos-u85",
    .summary = "Arm Ethos-U85, compiled by Vela 5.2",
    .evidence = "Operators, and the limits of convolutions and pools, from Vela 5.2.0's own "
                "report; unverified on silicon.",
    .rules = NN_NPU_RULES " float-on-npu",
    .ops = u85_ops,
    .limits = u85_limits,
};

const nn_target nn_target_ethos_u_vela3 = {
    .name = "ethos-u-vela3",
    .summary = "Arm Ethos-U55 and U65, compiled by Vela 3",
    .evidence = "The extra limits are from Vela 3's documentation, and unverified. The operators "
                "are Vela 5.2's, of which Vela 3 lacks some.",
    .rules = NN_NPU_RULES " float-on-npu batch-size fc-per-channel",
    .ops = u55_ops,
    .limits = vela3_limits,
};
