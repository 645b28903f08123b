/* Every limit that diff applies beyond exact arithmetic, with its source. `make conformance
 * SUITES=backends` holds the measured ones against their devices. */
#include "validate/diff/infer/arithmetics.h"

#include <math.h>

#define FAMILY(name) NN_BIT(NN_FAMILY_##name)
#define TYPE(name) NN_BIT(NN_STORED_##name)
#define DENSE                                                                                      \
    (FAMILY(CONV) | FAMILY(TRANSPOSE_CONV) | FAMILY(FULLY_CONNECTED) | FAMILY(BATCH_MATMUL))
#define WEIGHTED (DENSE | FAMILY(DEPTHWISE_CONV))
#define MATRICES (WEIGHTED | FAMILY(ATTENTION))
#define AVERAGES (FAMILY(MEAN) | FAMILY(AVERAGE_POOL))
#define ALL_BUT(families) ((NN_BIT(NN_FAMILY_COUNT) - 1) & ~(families))
#define QUANTIZED (TYPE(INT8) | TYPE(INT16))
#define CURVES "GELU|ERF|SOFTPLUS|HARD_SWISH"

/* Such an arithmetic moves at least one value in 20 past exact arithmetic's bound, so all of this
 * many escape less than once in 100,000 layers. */
enum { SURELY = 256 };
/* Likewise where it is only one in 100. */
enum { AT_LAST = 2048 };

#define OPERANDS(label, stored, ...)                                                               \
    {                                                                                              \
        {label, MATRICES, .types = (stored), .operands = {__VA_ARGS__},                            \
         .source = "the format's definition; the sums are float32's"},                             \
            1                                                                                      \
    }

#define HTP8 "measured on Qualcomm's HTP emulation, SM8350 and SM8650: see docs/profiles.md"
#define HTP16 "measured on Qualcomm's HTP emulation with 16-bit activations: see docs/profiles.md"
#define TABLE "512 pieces over -16..16 miss by h^2/8 = 2^-11 at a curvature of 1"
#define HALF_SUMS "a random walk of roundings; checked on LiteRT's GPU kernels and XNNPACK"
#define ON_GPU "measured on LiteRT's GPU kernels: see docs/profiles.md"
#define GPU8 "float16's roundings; checked on LiteRT's GPU kernels"

const nn_arithmetic nn_arithmetics[] = {
    {{"float16 layers", .types = TYPE(F32), .stores = NN_FORMAT_F16,
      .source = "the layer's own values are all float16"}},
    {{"bfloat16 layers", .types = TYPE(F32), .stores = NN_FORMAT_BF16,
      .source = "the layer's own values are all bfloat16"}},
    {{"float32 weights", .types = TYPE(F16) | TYPE(BF16), .inputs = NN_FORMAT_F32,
      .source = "only the results are narrowed"}},
    {{"flush to zero", .types = TYPE(F16), .flushes = true,
      .source = "subnormal operands count as 0"}},

    /* Before the formats, which are slow to try on so many weights and cannot explain its noise. */
    {{"int8 activations in blocks", .operations = "ALLOW_ROUNDING", .int8_blocks = true,
      .source = "each block in steps of its peak / 127, as ONNX Runtime's CPU has it"},
     1},
    /* Trained rows of weights are much alike, so one row's errors may be a single draw: at 5
     * deviations, 3 times what is typical of the bound. */
    {{"int8 activations", .operations = "ALLOW_ROUNDING", .int8_activations = true, .spread = 3,
      .source = "half a step of a block's peak / 127, where the model allows it"},
     SURELY},

    OPERANDS("TF32 operands", TYPE(F32), NN_FORMAT_TF32),
    OPERANDS("TF32 operands, ties away", TYPE(F32), NN_FORMAT_TF32, .rounding = NN_NEAREST_AWAY),
    OPERANDS("TF32 operands, cut", TYPE(F32), NN_FORMAT_TF32, .rounding = NN_TOWARD_ZERO),
    OPERANDS("float16 operands", TYPE(F32), NN_FORMAT_F16),
    OPERANDS("bfloat16 operands", TYPE(F32), NN_FORMAT_BF16),
    OPERANDS("BFP16 operands", TYPE(F32) | TYPE(BF16), .integer_bits = 8, .block = 8),
    OPERANDS("BFP16 operands down to -128", TYPE(F32) | TYPE(BF16), .integer_bits = 8, .block = 8,
             .range = NN_RANGE_FULL),
    OPERANDS("BFP16 operands, raised at 128", TYPE(F32) | TYPE(BF16), .integer_bits = 8, .block = 8,
             .range = NN_RANGE_RAISED),
    {{"float16 inputs and weights", .types = TYPE(F32) | TYPE(INT8), .inputs = NN_FORMAT_F16,
      .source = "they are narrowed, and the results are not"},
     1},
    {{"float16 inputs", .types = TYPE(F32), .activations = NN_FORMAT_F16,
      .source = "they are narrowed, and the weights and results are not"},
     1},
    {{"float16 weights", WEIGHTED, .types = TYPE(F32), .constants = NN_FORMAT_F16,
      .source = "they and the biases are narrowed, and the inputs and results are not"},
     1},
    {{"int8 inputs in blocks of 32", FAMILY(FULLY_CONNECTED) | FAMILY(BATCH_MATMUL),
      .types = TYPE(INT16), .input_block = 32,
      .source = "ONNX Runtime's MatMulNBits, which it puts in the place of a 16-bit MatMul"},
     1},
    {{"softmax with a whole multiplier", .operations = "SOFTMAX", .types = TYPE(INT8),
      .whole_multiplier = true,
      .source = "ONNX Runtime's QLinearSoftmax: 254 for the float32 nearest to 1/255"},
     1},

    /* Depthwise layers are often exact there, so they are no witnesses. */
    {{"an 8-bit NPU", WEIGHTED, .types = TYPE(INT8), .steps = 0.4, .of_multiplier = 1, .bias = 0.2,
      .channel_bias = 0.2, .gain = 0x1p-11, .channel_gain = 0x1p-10, .source = HTP8},
     AT_LAST,
     DENSE},
    {{"an 8-bit NPU", FAMILY(SOFTMAX), .types = TYPE(INT8), .steps = 1.5, .source = HTP8}},
    {{"an 8-bit NPU", FAMILY(RESIZE), .types = TYPE(INT8), .steps = 0.5, .bias = 0.1,
      .channel_bias = 0.2, .source = HTP8}},
    {{"an 8-bit NPU", AVERAGES, .types = TYPE(INT8), .steps = 0.15, .input_steps = 0.25,
      .bias = 0.1, .source = HTP8}},
    {{"an 8-bit NPU", ALL_BUT(WEIGHTED | AVERAGES | FAMILY(SOFTMAX) | FAMILY(RESIZE)),
      .types = TYPE(INT8), .steps = 0.4, .bias = 0.1, .channel_bias = 0.2, .gain = 0x1p-11,
      .channel_gain = 0x1p-10, .source = HTP8}},

    {{"a 16-bit NPU", ALL_BUT(FAMILY(DEQUANTIZE)), .types = TYPE(INT16), .steps = 40,
      .spread = 0.55, .bias = 22, .channel_bias = 30, .channel_gain = 0x1p-10, .source = HTP16},
     SURELY,
     DENSE},
    {{"a 16-bit NPU", FAMILY(DEQUANTIZE), .types = TYPE(INT16), .input_steps = 0x1p-5,
      .source = HTP16}},
    {{"a 16-bit NPU's softmax", FAMILY(SOFTMAX), .types = TYPE(INT16), .steps = 80, .spread = 0.2,
      .bias = 11, .channel_bias = 30, .channel_gain = 0x1p-9, .source = HTP16},
     SURELY,
     FAMILY(SOFTMAX),
     .widens = true},
    {{"8-bit accuracy in products of two activations", FAMILY(BATCH_MATMUL), .types = TYPE(INT16),
      .two_activations = true, .steps = 512, .spread = 0.3, .bias = 32, .channel_bias = 64,
      .gain = 0x1p-10, .channel_gain = 0x1p-8, .source = HTP16},
     SURELY,
     FAMILY(BATCH_MATMUL),
     .widens = true},

    {{"float16 inside a quantized graph", WEIGHTED, .types = TYPE(INT8), .inside = NN_FORMAT_F16,
      .steps = 0.4, .spread = 0.55, .channel_spread = 1, .bias = 0.1, .channel_bias = 0.2,
      .gain = 0x1p-10, .source = GPU8},
     AT_LAST,
     DENSE},
    {{"float16 inside a quantized graph", FAMILY(ADD) | FAMILY(MUL), .types = TYPE(INT8),
      .inside = NN_FORMAT_F16, .steps = 0.4, .input_steps = 1, .spread = 0.15,
      .channel_spread = 0.2, .bias = 0.1, .channel_bias = 0.2, .gain = 0x1p-10, .source = GPU8}},
    {{"float16 inside a quantized graph", ALL_BUT(WEIGHTED | FAMILY(ADD) | FAMILY(MUL)),
      .types = TYPE(INT8), .inside = NN_FORMAT_F16, .steps = 0.4, .bias = 0.1, .channel_bias = 0.2,
      .source = GPU8}},
    /* Near a tie, the exposed copy and the value that the next layer read are a step apart. */
    {{"copies rounded apart", WEIGHTED, .types = TYPE(INT8), .inside = NN_FORMAT_F16, .steps = 0.4,
      .input_steps = 1, .spread = 0.45, .channel_spread = 0.9, .bias = 0.1, .channel_bias = 0.6,
      .gain = 0x1p-8, .source = ON_GPU},
     AT_LAST,
     DENSE | FAMILY(ADD),
     .widens = true},
    {{"copies rounded apart", ALL_BUT(WEIGHTED | FAMILY(QUANTIZE)), .types = TYPE(INT8),
      .inside = NN_FORMAT_F16, .steps = 0.4, .input_steps = 1, .spread = 0.15,
      .channel_spread = 0.2, .bias = 0.1, .channel_bias = 0.2, .source = ON_GPU}},
    {{"dequantizing in float16", FAMILY(DEQUANTIZE), .types = QUANTIZED, .stores = NN_FORMAT_F16,
      .inside = NN_FORMAT_F16, .source = "the scale and its product are rounded to float16"},
     SURELY},

    {{"Winograd", FAMILY(CONV) | FAMILY(DEPTHWISE_CONV),
      .types = TYPE(F32) | TYPE(F16) | TYPE(BF16), .winograd = 6,
      .source = "simulated up to F(6x6, 3x3) in float32"}},
    {{"float16 block scales", .operations = "DEQUANTIZE_BLOCKS", .types = TYPE(F16),
      .of_terms = 0x1p-10, .source = "each scale, and its product with a code, rounded to float16"},
     SURELY},
    {{"bfloat16 block scales", .operations = "DEQUANTIZE_BLOCKS", .types = TYPE(BF16),
      .of_terms = 0x1p-7, .source = "each scale, and its product with a code, rounded to bfloat16"},
     SURELY},
    {{"12-bit reciprocals", FAMILY(SOFTMAX) | FAMILY(NORMALIZATION) | FAMILY(ATTENTION),
      "DIV|SQRT|RSQRT|LOGISTIC", .quotient = 0x1.8p-12,
      .source = "x86's RCPPS and RSQRTPS: 1.5 x 2^-12"}},
    {{"tables", FAMILY(SIGMOID), CURVES, TYPE(F32) | TYPE(F16), .absolute = 0x1p-11,
      .source = TABLE},
     SURELY},
    {{"tables in short types", FAMILY(SIGMOID), CURVES, QUANTIZED | TYPE(BF16), .absolute = 0x1p-11,
      .source = TABLE}},
    {{"a table for exp", FAMILY(SOFTMAX) | FAMILY(ATTENTION), .exponential = 0x1p-13,
      .quotient = 0x1.8p-12,
      .source = "512 pieces over -16..0 miss by h^2/8 = 2^-13 of the value"}},
    {{"attention with float16 probabilities", FAMILY(ATTENTION), .types = TYPE(F16),
      .quotient = 0x1p-11, .source = "one rounding of each probability"},
     SURELY},
    {{"attention with bfloat16 probabilities", FAMILY(ATTENTION), .types = TYPE(BF16),
      .quotient = 0x1p-8, .source = "one rounding of each probability"},
     SURELY},

    {{"float16 sums", DENSE, .types = TYPE(F16), .inside = NN_FORMAT_F16, .channel_spread = 2,
      .bias = 0.25, .gain = 0x1p-9, .source = HALF_SUMS},
     SURELY,
     DENSE},
    /* A runtime takes it for some shapes only, and most values then still look like plain sums. */
    {{"Winograd among float16 sums", FAMILY(CONV), .types = TYPE(F16), .inside = NN_FORMAT_F16,
      .winograd = 4, .spread = 0.5, .channel_spread = 0.75, .bias = 0.1, .gain = 0x1p-9,
      .source = ON_GPU},
     SURELY,
     FAMILY(CONV),
     .widens = true},
    {{"float16 sums in depthwise layers", FAMILY(DEPTHWISE_CONV), .types = TYPE(F16),
      .inside = NN_FORMAT_F16, .channel_spread = 2, .bias = 0.25, .gain = 0x1p-9,
      .source = HALF_SUMS},
     SURELY},
    {{"float16 inside sigmoid and tanh", FAMILY(SIGMOID), .types = TYPE(F16),
      .inside = NN_FORMAT_F16, .absolute = 0x1p-9,
      .source = "each step rounded to float16; formulas on exp subtract values near 1"},
     SURELY},
    /* A resize by 2 has exact positions in any format, so none rules it out for another. */
    {{"float16 positions", FAMILY(RESIZE), .types = TYPE(F16), .inside = NN_FORMAT_F16,
      .source = "each step rounded to float16"}},
    {{"float16 intermediates", ALL_BUT(WEIGHTED | FAMILY(SIGMOID) | FAMILY(RESIZE)),
      .types = TYPE(F16), .inside = NN_FORMAT_F16, .source = "each step rounded to float16"},
     SURELY},
    {{"Winograd in float16", FAMILY(CONV), .types = TYPE(F16), .inside = NN_FORMAT_F16,
      .winograd = 4, .channel_spread = 1.5, .bias = 0.1, .gain = 0x1p-9,
      .source = "simulated up to F(4x4, 3x3)"},
     SURELY},
};
const size_t nn_arithmetic_count = NN_LENGTH(nn_arithmetics);
_Static_assert(NN_LENGTH(nn_arithmetics) <= NN_MAX_ACCURACY_ROWS, "a set of rows is 64 bits");

const nn_accuracy nn_span_limits = {
    "span",
    .spread = 1.5,
    .channel_spread = 2,
    .bias = 0.2,
    .gain = 0.02,
    .source = "between a simulated sound device, at 1, and an error that is doubled"};

const nn_accuracy nn_doubtful_span_limits = {
    "span", .spread = 2, .channel_spread = 4,
    .source = "twice the error of the widest device that the dump leaves open"};

nn_accuracy nn_nearness_limits(nn_format precision, bool is_doubtful)
{
    double unit = nn_unit_roundoff(precision, NN_NEAREST_EVEN);
    if (is_doubtful)
        return (nn_accuracy){"nearness", .steps = 7.5, .of_range = fmin(0x1p17 * unit, 0.125),
                             .source = "beyond this, no rounding is a likely cause"};
    return (nn_accuracy){"nearness", .steps = 1.5, .of_range = fmin(1024 * unit, 0x1p-7),
                         .bias = 0.25,
                         .source = "two roundings that tip, or the worst case of 1,024 float ones"};
}
