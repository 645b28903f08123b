#include "validate/check/target.h"

#define EVIDENCE                                                                                   \
    "From AMD's operator table for Ryzen AI 1.5. All of it is unverified: nothing was run on the " \
    "NPU."
#define EVERY_SCHEME                                                                               \
    "Add AveragePool BatchNormalization Concat Constant ConstantOfShape Conv DepthToSpace Div "    \
    "Expand Flatten Gemm GlobalAveragePool Identity InstanceNormalization MatMul Max MaxPool Min " \
    "Mul Pad Reciprocal ReduceMax Reshape Shape Slice Sqrt Squeeze Sub Transpose Unsqueeze"
#define INTEGER_SCHEMES                                                                            \
    "Clip DequantizeLinear Gelu GlobalMaxPool GroupNormalization LeakyRelu Relu Softmax Upsample"
#define BF16_AND_XINT8                                                                             \
    "Abs And ArgMax ArgMin BitShift BitwiseAnd BitwiseNot BitwiseOr BitwiseXor Cast Ceil CumSum "  \
    "Equal Erf Floor Greater Less Log Neg Or Pow ReduceMean ReduceMin ReduceSum Resize Round "     \
    "Sign Tanh Tile Where"
#define PLAIN (NN_INTEGERS | NN_BIT(NN_BOOL))
#define WIDE (NN_BIT(NN_I16) | NN_BIT(NN_U16))

static const nn_target_ops a8w8_ops[] = {
    {EVERY_SCHEME " " INTEGER_SCHEMES " ConvTranspose Cos QLinearConv Sigmoid Sin",
     NN_QUANTIZED | PLAIN},
    {"QuantizeLinear", NN_QUANTIZED | NN_FLOATS},
    {"HardSigmoid HardSwish QLinearMatMul ReduceMean ReduceMin ReduceSum Resize", NN_8_BITS},
    {"Elu Exp GatherElements Split Tanh TopK Where", WIDE},
    {0},
};

static const nn_target_ops xint8_ops[] = {
    {EVERY_SCHEME " " INTEGER_SCHEMES " " BF16_AND_XINT8
                  " Celu Elu GreaterOrEqual HardSwish LayerNormalization LessOrEqual Mish Range "
                  "STFT Shrink Softsign ThresholdedRelu TopK",
     NN_8_BITS | PLAIN},
    /* AMD's table lacks these, yet its quantizer writes them for this scheme. */
    {"QuantizeLinear HardSigmoid", NN_8_BITS | NN_FLOATS},
    {0},
};

static const nn_target_ops bf16_ops[] = {
    {EVERY_SCHEME " " BF16_AND_XINT8 " ConvTranspose Einsum Exp Gather GatherElements GridSample "
                  "LSTM Mod Not ScatterND Sigmoid Sin Size Split Xor",
     NN_FLOATS | PLAIN},
    {0},
};

const nn_target nn_target_ryzen_ai = {
    .name = "ryzen-ai",
    .summary = "AMD Ryzen AI with the A8W8 or A16W8 scheme",
    .evidence = EVIDENCE,
    .rules = NN_NPU_RULES " float-on-npu batch-size",
    .onnx_only = true,
    .ops = a8w8_ops,
};

const nn_target nn_target_ryzen_ai_xint8 = {
    .name = "ryzen-ai-xint8",
    .summary = "AMD Ryzen AI with the XINT8 scheme",
    .evidence = EVIDENCE,
    .rules = NN_NPU_RULES " float-on-npu batch-size scale-not-pow2",
    .onnx_only = true,
    .ops = xint8_ops,
};

const nn_target nn_target_ryzen_ai_bf16 = {
    .name = "ryzen-ai-bf16",
    .summary = "AMD Ryzen AI with a float model in bfloat16",
    .evidence = EVIDENCE,
    .rules = NN_NPU_RULES " batch-size",
    .floats = NN_FORMAT_BF16,
    .onnx_only = true,
    .ops = bf16_ops,
};
