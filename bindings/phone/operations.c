#include "bindings/phone/operations.h"

#include "NeuralNetworks.h"
#include "base/error.h"

#include <string.h>

#define SAME(name, inputs)                                                                         \
    {                                                                                              \
#name, ANEURALNETWORKS_##name, inputs                                                      \
    }
#define AS(name, code, inputs)                                                                     \
    {                                                                                              \
#name, ANEURALNETWORKS_##code, inputs                                                      \
    }

static const nn_phone_operation operations[] = {
    SAME(CONV_2D, "01b2psad"),
    SAME(DEPTHWISE_CONV_2D, "01b2psmad"),
    AS(TRANSPOSE_CONV, TRANSPOSE_CONV_2D, "21b3opsaF"),
    SAME(FULLY_CONNECTED, "01b2a"),
    SAME(BATCH_MATMUL, "01T"),
    SAME(AVERAGE_POOL_2D, "0psfa"),
    SAME(MAX_POOL_2D, "0psfa"),
    SAME(L2_POOL_2D, "0psfa"),
    SAME(RESIZE_BILINEAR, "0z"),
    SAME(RESIZE_NEAREST_NEIGHBOR, "0z"),

    SAME(ADD, "01a"),
    SAME(SUB, "01a"),
    SAME(MUL, "01a"),
    SAME(DIV, "01a"),
    SAME(MAXIMUM, "01"),
    SAME(MINIMUM, "01"),
    SAME(POW, "01"),
    SAME(PRELU, "01"),
    AS(LEAKY_RELU, PRELU, "0L"),
    SAME(EQUAL, "01"),
    SAME(NOT_EQUAL, "01"),
    SAME(GREATER, "01"),
    SAME(GREATER_EQUAL, "01"),
    SAME(LESS, "01"),
    SAME(LESS_EQUAL, "01"),
    SAME(LOGICAL_AND, "01"),
    SAME(LOGICAL_OR, "01"),
    SAME(LOGICAL_NOT, "0"),
    SAME(SELECT, "012"),
    SAME(ABS, "0"),
    SAME(NEG, "0"),
    SAME(EXP, "0"),
    SAME(LOG, "0"),
    SAME(SIN, "0"),
    SAME(SQRT, "0"),
    SAME(RSQRT, "0"),
    SAME(FLOOR, "0"),
    SAME(RELU, "0"),
    AS(RELU_N1_TO_1, RELU1, "0"),
    SAME(RELU6, "0"),
    SAME(LOGISTIC, "0"),
    SAME(TANH, "0"),
    SAME(ELU, "0A"),
    SAME(HARD_SWISH, "0"),
    SAME(QUANTIZE, "0"),
    SAME(DEQUANTIZE, "0"),
    SAME(CAST, "0"),

    SAME(SOFTMAX, "0B"),
    SAME(LOG_SOFTMAX, "0Bx"),
    SAME(L2_NORMALIZATION, "0"),
    SAME(MEAN, "01k"),
    AS(SUM, REDUCE_SUM, "01K"),
    SAME(REDUCE_MAX, "01K"),
    SAME(REDUCE_MIN, "01K"),
    SAME(REDUCE_PROD, "01K"),
    SAME(REDUCE_ANY, "01K"),
    SAME(REDUCE_ALL, "01K"),
    AS(ARG_MAX, ARGMAX, "0#1"),
    AS(ARG_MIN, ARGMIN, "0#1"),
    SAME(TOPK_V2, "0#1"),

    SAME(RESHAPE, "0o"),
    AS(SQUEEZE, RESHAPE, "0o"),
    AS(EXPAND_DIMS, RESHAPE, "0o"),
    SAME(TRANSPOSE, "01"),
    SAME(CONCATENATION, "*x"),
    SAME(PACK, "x*"),
    SAME(SPLIT, "1#0n"),
    SAME(SLICE, "012"),
    SAME(STRIDED_SLICE, "0123M"),
    SAME(GATHER, "0x1"),
    SAME(TILE, "01"),
    AS(REVERSE_V2, REVERSE, "01"),
    SAME(PAD, "01"),
    AS(PADV2, PAD_V2, "01#2"),
    SAME(MIRROR_PAD, "01R"),
    SAME(DEPTH_TO_SPACE, "0l"),
    SAME(SPACE_TO_DEPTH, "0l"),
    SAME(SPACE_TO_BATCH_ND, "012"),
    SAME(EMBEDDING_LOOKUP, "01"),
};

const nn_phone_operation *nn_find_phone_operation(const char *tflite_name)
{
    for (size_t k = 0; k < NN_LENGTH(operations); k++)
        if (strcmp(operations[k].name, tflite_name) == 0)
            return &operations[k];
    return NULL;
}
