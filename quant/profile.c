/* The built-in profiles. Each is LiteRT's reference arithmetic with lists of changes applied. */
#include "quant/profile.h"

#include <stdio.h>
#include <string.h>

#define FAMILY(name) NN_BIT(NN_FAMILY_##name)
#define ALL_FAMILIES (NN_BIT(NN_FAMILY_COUNT) - 1)
#define CONVOLUTIONS (FAMILY(CONV) | FAMILY(DEPTHWISE_CONV) | FAMILY(TRANSPOSE_CONV))
#define PRODUCTS (CONVOLUTIONS | FAMILY(FULLY_CONNECTED) | FAMILY(BATCH_MATMUL))

enum {
    INT8 = NN_BIT(NN_WIDTH_INT8),
    UINT8 = NN_BIT(NN_WIDTH_UINT8),
    INT16 = NN_BIT(NN_WIDTH_INT16),
    BYTES = INT8 | UINT8,
    ALL_WIDTHS = BYTES | INT16,
};

/* A later change overrides an earlier one. Each list ends with a row of zeros. */
typedef struct {
    unsigned families, widths;
    nn_dialect dialect;
} change;

#define DIALECT(algorithm_, rule_, derivation_)                                                    \
    .algorithm = NN_ALGORITHM_##algorithm_, .rule = NN_RULE_##rule_,                               \
    .derivation = NN_DERIVE_##derivation_

static const change reference[] = {
    {PRODUCTS, INT16, {DIALECT(REFERENCE, SINGLE, FLOAT64), .multiplier_bits = 16}},
    {FAMILY(FULLY_CONNECTED), ALL_WIDTHS, {DIALECT(REFERENCE, FLOAT64, FLOAT64)}},
    {0},
};

static const change optimized[] = {
    {ALL_FAMILIES, ALL_WIDTHS, {DIALECT(OPTIMIZED, DOUBLE, FLOAT64)}},
    {PRODUCTS, INT16, {DIALECT(OPTIMIZED, SINGLE, FLOAT64), .multiplier_bits = 16}},
    {FAMILY(FULLY_CONNECTED), INT16, {DIALECT(OPTIMIZED, FLOAT64, FLOAT64)}},
    {FAMILY(CONV) | FAMILY(FULLY_CONNECTED), BYTES, {DIALECT(OPTIMIZED, DOUBLE_UP, FLOAT64)}},
    {FAMILY(TRANSPOSE_CONV), UINT8, {DIALECT(OPTIMIZED, DOUBLE_UP, FLOAT64)}},
    {FAMILY(DEPTHWISE_CONV) | FAMILY(TRANSPOSE_CONV),
     INT8,
     {DIALECT(OPTIMIZED, DOUBLE_UP, FLOAT64), .group = 8}},
    {FAMILY(REQUANTIZE), BYTES, {DIALECT(OPTIMIZED, DOUBLE_UP, FLOAT64), .group = 16}},
    {0},
};

static const change xnnpack[] = {
    {PRODUCTS | FAMILY(MUL), BYTES, {DIALECT(XNNPACK, FLOAT32, FLOAT32)}},
    {FAMILY(ADD) | FAMILY(MEAN) | FAMILY(SUM) | FAMILY(QUANTIZE) | FAMILY(DEQUANTIZE) |
         FAMILY(LEAKY_RELU) | FAMILY(SIGMOID) | FAMILY(RESIZE),
     BYTES,
     {DIALECT(XNNPACK, DOUBLE, FLOAT64)}},
    {FAMILY(REQUANTIZE), BYTES, {DIALECT(XNNPACK, DOUBLE_UP, FLOAT64), .group = 16}},
    {0},
};

static const change legacy[] = {
    {FAMILY(FULLY_CONNECTED), BYTES, {DIALECT(LEGACY, DOUBLE, FLOAT32_PRODUCT_PER_TENSOR)}},
    {FAMILY(FULLY_CONNECTED),
     INT16,
     {DIALECT(LEGACY, SINGLE, FLOAT32_PRODUCT_PER_TENSOR), .multiplier_bits = 16}},
    {CONVOLUTIONS, UINT8, {DIALECT(LEGACY, DOUBLE, FLOAT32_PRODUCT)}},
    {FAMILY(BATCH_MATMUL), INT8, {DIALECT(LEGACY, DOUBLE, FLOAT32_PRODUCT)}},
    {FAMILY(MUL) | FAMILY(RELU) | FAMILY(LEAKY_RELU) | FAMILY(PRELU) | FAMILY(RECURRENT),
     ALL_WIDTHS,
     {DIALECT(LEGACY, DOUBLE, FLOAT32)}},
    {0},
};

static const change micro[] = {
    {FAMILY(RECURRENT), ALL_WIDTHS, {DIALECT(MICRO, DOUBLE, FLOAT32)}},
    {FAMILY(MUL) | FAMILY(PRELU) | FAMILY(SIGMOID), ALL_WIDTHS, {DIALECT(MICRO, DOUBLE, FLOAT64)}},
    {0},
};

static const change single_rounding[] = {
    {ALL_FAMILIES, BYTES, {DIALECT(REFERENCE, SINGLE, FLOAT64)}},
    {ALL_FAMILIES & ~PRODUCTS, INT16, {DIALECT(REFERENCE, SINGLE, FLOAT64)}},
    {FAMILY(DEPTHWISE_CONV), UINT8, {DIALECT(REFERENCE, DOUBLE, FLOAT64)}},
    {0},
};

static const change nnapi[] = {
    {ALL_FAMILIES, BYTES, {DIALECT(NNAPI, DOUBLE, FLOAT64)}},
    {PRODUCTS | FAMILY(MUL) | FAMILY(PRELU), BYTES, {DIALECT(NNAPI, DOUBLE, FLOAT32_PRODUCT)}},
    {0},
};

static const change onnx[] = {
    {ALL_FAMILIES, ALL_WIDTHS, {DIALECT(REAL, FLOAT32, FLOAT32)}},
    {PRODUCTS, ALL_WIDTHS, {DIALECT(REFERENCE, FLOAT32, FLOAT32)}},
    {0},
};

/* NVIDIA's are those of Khattak and Mikaitis, in north-numerical-computing/MATLAB-tensor-core. Each
 * list starts with the format that float32 tensors get, and ends with a row of zeros. */
#define TENSOR_CORE(operands, terms, fraction_bits)                                                \
    NN_FORMAT_##operands, terms, fraction_bits, NN_FORMAT_F32, NN_TOWARD_ZERO
#define FP8_CORE(operands, terms) NN_FORMAT_##operands, terms, 13, NN_FORMAT(8, 13), NN_TOWARD_ZERO

static const nn_block_sum volta[] = {{TENSOR_CORE(F16, 4, 23)}, {0}};

static const nn_block_sum ampere[] = {
    {TENSOR_CORE(TF32, 4, 24)}, {TENSOR_CORE(F16, 8, 24)}, {TENSOR_CORE(BF16, 8, 24)}, {0}};

static const nn_block_sum ada[] = {{TENSOR_CORE(TF32, 4, 24)}, {TENSOR_CORE(F16, 8, 24)},
                                   {TENSOR_CORE(BF16, 8, 24)}, {FP8_CORE(E4M3, 16)},
                                   {FP8_CORE(E5M2, 16)},       {0}};

static const nn_block_sum hopper[] = {{TENSOR_CORE(TF32, 8, 25)},  {TENSOR_CORE(F16, 16, 25)},
                                      {TENSOR_CORE(BF16, 16, 25)}, {FP8_CORE(E4M3, 32)},
                                      {FP8_CORE(E5M2, 32)},        {0}};

static const nn_block_sum blackwell[] = {
    {TENSOR_CORE(TF32, 8, 25)}, {TENSOR_CORE(F16, 16, 25)}, {TENSOR_CORE(BF16, 16, 25)}, {0}};

static const nn_block_sum bfdot[] = {
    {NN_FORMAT_BF16, 2, 0, NN_FORMAT_F32, NN_TO_ODD, .flush_subnormals = true}, {0}};

#define FLOAT32_SUMS .product = NN_FORMAT_F32, .accumulator = NN_FORMAT_F32
#define IEEE_FLOAT32                                                                               \
    {                                                                                              \
        .precision = NN_FORMAT_F32, FLOAT32_SUMS                                                   \
    }

static const struct {
    const char *name, *summary;
    nn_real_rules real;
    nn_rounding quantizing;
    const change *changes[2];
    const nn_block_sum *block_sums; /* these start from the bias */
} built_in[] = {
    {"litert", "The reference kernels of LiteRT 2.4.1", IEEE_FLOAT32, NN_NEAREST_AWAY},
    {"litert-optimized",
     "The integer arithmetic of LiteRT's optimized kernels on x86-64",
     IEEE_FLOAT32,
     NN_NEAREST_AWAY,
     {optimized}},
    {"xnnpack",
     "The integer arithmetic of LiteRT's XNNPACK delegate on x86-64",
     IEEE_FLOAT32,
     NN_NEAREST_AWAY,
     {optimized, xnnpack}},
    {"tflite-2.19",
     "The reference kernels of TensorFlow 2.19",
     IEEE_FLOAT32,
     NN_NEAREST_AWAY,
     {legacy}},
    {"tflite-micro", "TFLite Micro and CMSIS-NN", IEEE_FLOAT32, NN_NEAREST_AWAY, {legacy, micro}},
    {"single-rounding",
     "The reference kernels with one rounding in each rescale",
     IEEE_FLOAT32,
     NN_NEAREST_AWAY,
     {single_rounding}},
    {"nnapi", "Android's CPU implementation of NNAPI", IEEE_FLOAT32, NN_NEAREST_AWAY, {nnapi}},
    {"onnx",
     "ONNX: exact sums rescaled in float32, ties to even",
     IEEE_FLOAT32,
     NN_NEAREST_EVEN,
     {onnx}},
    {"fma",
     "litert with fused multiply-adds: the same bits on every CPU, and the fastest on floats",
     {.precision = NN_FORMAT_F32, .product = NN_FORMAT_F64, .accumulator = NN_FORMAT_F32},
     NN_NEAREST_AWAY},
    {"bf16-truncate",
     "bfloat16 that truncates on every store",
     {.precision = NN_FORMAT_BF16,
      FLOAT32_SUMS,
      .inputs = NN_TOWARD_ZERO,
      .weights = NN_TOWARD_ZERO,
      .results = NN_TOWARD_ZERO},
     NN_NEAREST_AWAY},
    {"fpga-bf16",
     "A published FPGA design with a bfloat16 accumulator that is not IEEE",
     {.precision = NN_FORMAT_BF16,
      .product = NN_FORMAT_BF16,
      .accumulator = NN_FORMAT_BF16,
      .inputs = NN_TOWARD_ZERO,
      .results = NN_TOWARD_ZERO,
      .arithmetic = NN_TOWARD_ZERO,
      .adder = NN_ADDER_FPGA},
     NN_NEAREST_AWAY},
    {"nvidia-volta", "The tensor cores of the V100", IEEE_FLOAT32, NN_NEAREST_EVEN, {onnx}, volta},
    {"nvidia-ampere",
     "The tensor cores of the A100",
     IEEE_FLOAT32,
     NN_NEAREST_EVEN,
     {onnx},
     ampere},
    {"nvidia-ada", "The tensor cores of Ada Lovelace", IEEE_FLOAT32, NN_NEAREST_EVEN, {onnx}, ada},
    {"nvidia-hopper",
     "The tensor cores of the H100",
     IEEE_FLOAT32,
     NN_NEAREST_EVEN,
     {onnx},
     hopper},
    {"nvidia-blackwell",
     "The tensor cores of the B200",
     IEEE_FLOAT32,
     NN_NEAREST_EVEN,
     {onnx},
     blackwell},
    {"arm-bfdot",
     "Arm's BFDOT: pairs of bfloat16 products, rounded to odd",
     IEEE_FLOAT32,
     NN_NEAREST_EVEN,
     {onnx},
     bfdot},
};

static void apply_changes(nn_profile *profile, const change *changes)
{
    for (const change *c = changes; c && c->families; c++)
        for (unsigned family = 0; family < NN_FAMILY_COUNT; family++)
            for (unsigned width = 0; width < NN_WIDTH_COUNT; width++)
                if ((c->families & NN_BIT(family)) && (c->widths & NN_BIT(width)))
                    profile->integer.dialect[family][width] = c->dialect;
}

size_t nn_profile_count(void)
{
    return NN_LENGTH(built_in);
}

nn_profile nn_profile_at(size_t index)
{
    nn_profile profile = {.name = built_in[index].name,
                          .summary = built_in[index].summary,
                          .real = built_in[index].real,
                          .integer.rounding = built_in[index].quantizing};
    apply_changes(&profile, reference);
    for (size_t k = 0; k < NN_LENGTH(built_in[index].changes); k++)
        apply_changes(&profile, built_in[index].changes[k]);
    for (const nn_block_sum *b = built_in[index].block_sums; b && b->terms > 0; b++)
        profile.matrix.block_sums[profile.matrix.block_sum_count++] = *b;
    profile.order.bias_first = profile.matrix.block_sum_count > 0;
    return profile;
}

bool nn_profile_find(const char *name, nn_profile *profile)
{
    for (size_t i = 0; i < NN_LENGTH(built_in); i++) {
        if (strcmp(built_in[i].name, name) == 0) {
            *profile = nn_profile_at(i);
            return true;
        }
    }
    return false;
}

static nn_status refuse_operands(const nn_matrix_rules *matrix, nn_error *error)
{
    char names[NN_MAX_BLOCK_SUMS * (sizeof(nn_format_label) + 2)] = "";
    for (int i = 0; i < matrix->block_sum_count; i++)
        snprintf(names + strlen(names), sizeof names - strlen(names), "%s%s", i > 0 ? ", " : "",
                 nn_label_of_format(matrix->block_sums[i].operands).text);
    nn_format_label wanted = nn_label_of_operands(&matrix->operands);
    return nn_fail(error, NN_INVALID, "the profile has block sums for %s, and none for %s", names,
                   wanted.text[0] ? wanted.text : "a block format");
}

nn_status nn_engine_for(const nn_profile *profile, nn_format stored, nn_engine *engine,
                        nn_error *error)
{
    const nn_matrix_rules *matrix = &profile->matrix;
    *engine = (nn_engine){matrix->operands, matrix->probabilities, matrix->split};
    if (matrix->block_sum_count == 0)
        return NN_OK;
    bool is_chosen = nn_rounds_operands(&matrix->operands);
    nn_format wanted = is_chosen ? matrix->operands.format : stored;
    engine->block = matrix->block_sums[0];
    for (int i = 0; i < matrix->block_sum_count; i++)
        if (matrix->block_sums[i].operands == wanted)
            engine->block = matrix->block_sums[i];
    if (is_chosen && (engine->block.operands != wanted || matrix->operands.block > 0))
        return refuse_operands(matrix, error);
    engine->operands.format = engine->block.operands;
    return NN_OK;
}

const nn_dialect *nn_dialect_of(const nn_profile *profile, nn_family family, nn_type type)
{
    nn_width width = NN_WIDTH_INT8;
    if (type == NN_U8)
        width = NN_WIDTH_UINT8;
    else if (type == NN_I16 || type == NN_U16)
        width = NN_WIDTH_INT16;
    return &profile->integer.dialect[family][width];
}

nn_multiplier nn_dialect_multiplier(const nn_dialect *dialect, float a, float b, float c)
{
    return nn_multiplier_of(nn_derive(dialect->derivation, a, b, c), dialect->rule,
                            dialect->multiplier_bits);
}
