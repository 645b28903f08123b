#include "validate/check/target.h"

#define ANY (NN_F32_F16 | NN_QUANTIZED | NN_INTEGERS | NN_BIT(NN_BOOL))

static const nn_target_ops ops[] = {
    {"ABS ADD ARG_MAX ARG_MIN ATAN2 AVERAGE_POOL_2D BATCH_MATMUL BATCH_TO_SPACE_ND BROADCAST_TO "
     "CAST CEIL CONCATENATION CONV_2D CONV_3D CONV_3D_TRANSPOSE COS CUMSUM DEPTHWISE_CONV_2D "
     "DEPTH_TO_SPACE DEQUANTIZE DIV DYNAMIC_UPDATE_SLICE ELU EMBEDDING_LOOKUP EQUAL EXP "
     "EXPAND_DIMS FLOOR FLOOR_DIV FULLY_CONNECTED GATHER GATHER_ND GELU GREATER GREATER_EQUAL "
     "HARD_SWISH L2_NORMALIZATION L2_POOL_2D LEAKY_RELU LESS LESS_EQUAL "
     "LOCAL_RESPONSE_NORMALIZATION LOG LOGICAL_AND LOGICAL_NOT LOGICAL_OR LOGISTIC MAXIMUM "
     "MAX_POOL_2D MEAN MINIMUM MIRROR_PAD MUL NEG NOT_EQUAL ONE_HOT PACK PAD PADV2 POW PRELU "
     "QUANTIZE REDUCE_ALL REDUCE_ANY REDUCE_MAX REDUCE_MIN RELU RELU6 RELU_0_TO_1 RELU_N1_TO_1 "
     "RESHAPE RESIZE_BILINEAR RESIZE_NEAREST_NEIGHBOR REVERSE_V2 ROUND RSQRT SELECT SELECT_V2 SIGN "
     "SIN SLICE SOFTMAX SPACE_TO_BATCH_ND SPACE_TO_DEPTH SPLIT SPLIT_V SQRT SQUARE "
     "SQUARED_DIFFERENCE SQUEEZE STABLEHLO_COMPOSITE STRIDED_SLICE SUB SUM TANH TILE TOPK_V2 "
     "TRANSPOSE TRANSPOSE_CONV UNPACK",
     ANY},
    {"ADD_N", NN_BIT(NN_F32) | NN_BIT(NN_I32)},
    {"FLOOR_MOD", NN_BIT(NN_I32)},
    {0},
};

/* tests/conformance/qnn_partitions.py asks the provider about all but the last row. */
static const nn_target_ops onnx_ops[] = {
    {"Add Concat Conv ConvTranspose DequantizeLinear Div Elu Equal Erf Flatten Gather GatherND "
     "Gelu Gemm GlobalMaxPool Greater GreaterOrEqual GroupNormalization HardSwish "
     "InstanceNormalization IsNaN Less LessOrEqual LpNormalization LpPool MatMul Max MaxPool Mean "
     "Mish Mul PRelu Pad QuantizeLinear Reciprocal ReduceL2 ReduceMax ReduceMean ReduceSum Relu "
     "Reshape Resize ScatterND Selu Sigmoid Slice Softmax Softplus Split Sqrt Squeeze Sub Sum Tan "
     "Tanh ThresholdedRelu TopK Transpose Unsqueeze Where",
     ANY},
    {"Abs ArgMax ArgMin Atan AveragePool BatchNormalization Ceil Clip Cos DepthToSpace Exp Expand "
     "Floor GlobalAveragePool LayerNormalization Log Min Pow ReduceMin Round Sign Sin SpaceToDepth "
     "Tile",
     ANY & ~NN_BIT(NN_I16)},
    {"CumSum GatherElements GridSample HardSigmoid LeakyRelu LogSoftmax Neg ScatterElements",
     ANY & ~(NN_BIT(NN_I8) | NN_BIT(NN_I16))},
    {"Asin", NN_8_BITS | NN_BIT(NN_U16)},
    {"Einsum", NN_F32_F16 | NN_8_BITS | NN_BIT(NN_I16)},
    {"LRN", NN_F32_F16 | NN_BIT(NN_U8)},
    {"ReduceLogSumExp", NN_F32_F16},
    {"And Cast Dropout FusedMatMul GRU Identity If LSTM MatMulNBits Not Or QuickGelu "
     "RMSNormalization RoiAlign RotaryEmbedding STFT SimplifiedLayerNormalization Upsample Xor",
     ANY},
    {0},
};

static const nn_target_limit onnx_limits[] = {{NULL, "rank", 5},
                                              {"Conv Transpose", "rank", 4, NN_BIT(NN_I16)},
                                              {"Erf", "outside-gelu", 0},
                                              {0}};

const nn_target nn_target_qualcomm_onnx = {
    .name = "qualcomm-onnx",
    .summary = "Qualcomm's HTP, through ONNX Runtime's QNN provider",
    .evidence =
        "From the partitions of onnxruntime-qnn 2.7.0 with QNN 2.51's emulation of an SM8650, "
        "for one form of each operator; a few operators only from the provider's source (at "
        "001cffc). "
        "Nothing ran on silicon.",
    .rules = NN_NPU_RULES " float-on-npu htp-lost-relu htp-wide-weights",
    .floats = NN_FORMAT_F16,
    .ops = onnx_ops,
    .limits = onnx_limits,
};

const nn_target nn_target_qualcomm = {
    .name = "qualcomm",
    .summary = "Qualcomm's HTP, through LiteRT's QNN plugin; for an .onnx file, qualcomm-onnx",
    .evidence = "Operators from the plugin's documentation (LiteRT at 056f841); most types and "
                "sizes are unverified. The "
                "htp rules were measured on Qualcomm's emulation (QNN 2.51), not on silicon.",
    .rules = NN_NPU_RULES " float-on-npu htp-lost-relu htp-wide-weights",
    .floats = NN_FORMAT_F16,
    .ops = ops,
    .for_onnx = &nn_target_qualcomm_onnx,
};
