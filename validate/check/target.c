#include "validate/check/target.h"

#include <string.h>

bool nn_words_have(const char *list, const char *word)
{
    size_t length = strlen(word);
    while (*list) {
        size_t span = strcspn(list, " ");
        if (span > 0 && span == length && memcmp(list, word, length) == 0)
            return true;
        list += span + (list[span] == ' ');
    }
    return false;
}

/* A .tflite operator, and the ONNX ones that a converter exchanges for it. */
static const struct {
    const char *tflite, *onnx;
} equivalents[] = {
    {"ABS", "Abs"},
    {"ADD", "Add QLinearAdd"},
    {"ARG_MAX", "ArgMax"},
    {"ARG_MIN", "ArgMin"},
    {"AVERAGE_POOL_2D", "AveragePool GlobalAveragePool QLinearGlobalAveragePool"},
    {"BATCH_MATMUL", "MatMul QLinearMatMul"},
    {"BROADCAST_TO", "Expand"},
    {"CAST", "Cast"},
    {"CEIL", "Ceil"},
    {"CONCATENATION", "Concat QLinearConcat"},
    {"CONV_2D", "Conv QLinearConv"},
    {"COS", "Cos"},
    {"CUMSUM", "CumSum"},
    {"DEPTHWISE_CONV_2D", "Conv QLinearConv"},
    {"DEPTH_TO_SPACE", "DepthToSpace"},
    {"DEQUANTIZE", "DequantizeLinear"},
    {"DIV", "Div Reciprocal"},
    {"ELU", "Elu"},
    {"EQUAL", "Equal"},
    {"EXP", "Exp"},
    {"EXPAND_DIMS", "Unsqueeze"},
    {"FLOOR", "Floor"},
    {"FULLY_CONNECTED", "Gemm"},
    {"GATHER", "Gather"},
    {"GATHER_ND", "GatherND"},
    {"GELU", "Gelu"},
    {"GREATER", "Greater"},
    {"GREATER_EQUAL", "GreaterOrEqual"},
    {"HARD_SWISH", "HardSwish"},
    {"L2_NORMALIZATION", "LpNormalization"},
    {"LEAKY_RELU", "LeakyRelu"},
    {"LESS", "Less"},
    {"LESS_EQUAL", "LessOrEqual"},
    {"LOCAL_RESPONSE_NORMALIZATION", "LRN"},
    {"LOG", "Log"},
    {"LOGICAL_AND", "And"},
    {"LOGICAL_NOT", "Not"},
    {"LOGICAL_OR", "Or"},
    {"LOGISTIC", "Sigmoid"},
    {"LOG_SOFTMAX", "LogSoftmax"},
    {"MAXIMUM", "Max"},
    {"MAX_POOL_2D", "MaxPool GlobalMaxPool"},
    {"MEAN", "ReduceMean"},
    {"MINIMUM", "Min"},
    {"MIRROR_PAD", "Pad"},
    {"MUL", "Mul QLinearMul BatchNormalization"},
    {"NEG", "Neg"},
    {"PAD", "Pad"},
    {"PADV2", "Pad"},
    {"POW", "Pow"},
    {"PRELU", "PRelu"},
    {"QUANTIZE", "QuantizeLinear"},
    {"REDUCE_MAX", "ReduceMax"},
    {"REDUCE_MIN", "ReduceMin"},
    {"REDUCE_PROD", "ReduceProd"},
    {"RELU", "Relu"},
    {"RELU6", "Clip"},
    {"RELU_N1_TO_1", "Clip"},
    {"RESHAPE", "Reshape Flatten Identity Dropout"},
    {"RESIZE_BILINEAR", "Resize Upsample"},
    {"RESIZE_NEAREST_NEIGHBOR", "Resize Upsample"},
    {"ROUND", "Round"},
    {"SELECT", "Where"},
    {"SELECT_V2", "Where"},
    {"SHAPE", "Shape"},
    {"SIGN", "Sign"},
    {"SIN", "Sin"},
    {"SLICE", "Slice"},
    {"SOFTMAX", "Softmax"},
    {"SPACE_TO_DEPTH", "SpaceToDepth"},
    {"SPLIT", "Split"},
    {"SPLIT_V", "Split"},
    {"SQRT", "Sqrt"},
    {"SQUEEZE", "Squeeze"},
    {"STRIDED_SLICE", "Slice"},
    {"SUB", "Sub"},
    {"SUM", "ReduceSum"},
    {"TANH", "Tanh"},
    {"TILE", "Tile"},
    {"TOPK_V2", "TopK"},
    {"TRANSPOSE", "Transpose"},
    {"TRANSPOSE_CONV", "ConvTranspose"},
    {"UNIDIRECTIONAL_SEQUENCE_LSTM", "LSTM"},
};

static bool share_a_word(const char *a, const char *b)
{
    while (*a) {
        char word[64] = {0};
        size_t span = strcspn(a, " ");
        memcpy(word, a, span < sizeof word ? span : sizeof word - 1);
        if (nn_words_have(b, word))
            return true;
        a += span + (a[span] == ' ');
    }
    return false;
}

bool nn_names_operator(const char *list, const char *name)
{
    if (nn_words_have(list, name))
        return true;
    for (size_t k = 0; k < NN_LENGTH(equivalents); k++) {
        const char *tflite = equivalents[k].tflite, *onnx = equivalents[k].onnx;
        if (strcmp(tflite, name) == 0 ? share_a_word(onnx, list)
                                      : nn_words_have(onnx, name) && nn_words_have(list, tflite))
            return true;
    }
    return false;
}
