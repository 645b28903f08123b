#include "validate/probe/float_changes.h"

enum { ROUNDINGS = NN_TO_ODD + 1, FRACTIONS = 23, WIDE_FRACTIONS = NN_MAX_FRACTION_BITS };
enum { NAMED = 7, NAMED_OPERANDS = 14, EXPONENTS = NN_MAX_EXPONENT_BITS - 1, PART_SIZES = 119 };

static const nn_format named[NAMED] = {NN_FORMAT_F32,  NN_FORMAT_F64,  NN_FORMAT_F16,
                                       NN_FORMAT_BF16, NN_FORMAT_TF32, NN_FORMAT_E5M2,
                                       NN_FORMAT_E4M3};

/* Takes the next digit, of this base, off a choice. */
static int digit(size_t *k, size_t base)
{
    int value = (int)(*k % base);
    *k /= base;
    return value;
}

static nn_format with_fraction(nn_format format, int bits)
{
    int exponent =
        format == NN_FORMAT_UNSET || format == NN_FORMAT_F64 ? 8 : nn_exponent_bits(format);
    return (nn_format)NN_FORMAT(exponent, bits);
}

static bool has_products(nn_family family)
{
    return family != NN_FAMILY_ADD && family != NN_FAMILY_AVERAGE_POOL &&
           family != NN_FAMILY_SOFTMAX;
}

static bool has_blocks(const nn_profile *p)
{
    return p->matrix.block_sum_count > 0;
}

/* A block sum takes the operands' format, and only a plain one. */
static bool settle_blocks(nn_profile *p)
{
    nn_operands *operands = &p->matrix.operands;
    if (!has_blocks(p))
        return true;
    if (!nn_rounds_operands(operands))
        operands->format = p->real.precision;
    p->matrix.block_sums[0].operands = operands->format;
    return operands->block == 0;
}

static bool set_precision(nn_profile *p, nn_format format, int rounding)
{
    p->real.precision = format;
    if (rounding < ROUNDINGS)
        p->real.inputs = p->real.weights = p->real.results = (nn_rounding)rounding;
    return nn_fits_float32(format);
}

static bool named_precision(nn_profile *p, nn_family family, size_t k)
{
    (void)family;
    int rounding = digit(&k, ROUNDINGS + 1);
    return set_precision(p, named[k], rounding);
}

static bool any_precision(nn_profile *p, nn_family family, size_t k)
{
    (void)family;
    return set_precision(p, with_fraction(p->real.precision, FRACTIONS - (int)k), ROUNDINGS);
}

static bool operand_roundings(nn_profile *p, nn_family family, size_t k)
{
    (void)family;
    p->real.inputs = (nn_rounding)digit(&k, ROUNDINGS);
    p->real.weights = (nn_rounding)k;
    return p->real.precision != NN_FORMAT_F32;
}

static bool result_roundings(nn_profile *p, nn_family family, size_t k)
{
    (void)family;
    p->real.results = (nn_rounding)digit(&k, ROUNDINGS);
    p->real.arithmetic = (nn_rounding)digit(&k, ROUNDINGS);
    /* One rounding of a wide sum is easily taken for that of a float32 sum. */
    p->real.accumulator = k > 0 ? NN_FORMAT_F32 : p->real.accumulator;
    return true;
}

static bool named_operands(nn_profile *p, nn_family family, size_t k)
{
    static const char *const names[NAMED_OPERANDS] = {
        "f16",        "bf16",       "tf32",         "e4m3",   "e5m2",
        "bfp16",      "bfp16-full", "bfp16-raised", "mxint8", "mxfp8-e4m3",
        "mxfp8-e5m2", "mxfp6-e3m2", "mxfp6-e2m3",   "mxfp4"};
    (void)family;
    nn_operands *operands = &p->matrix.operands;
    *operands = (nn_operands){.rounding = (nn_rounding)digit(&k, ROUNDINGS)};
    return nn_parse_operands(names[k], operands) && settle_blocks(p);
}

static bool any_operands(nn_profile *p, nn_family family, size_t k)
{
    (void)family;
    nn_operands *operands = &p->matrix.operands;
    operands->saturates = digit(&k, 2);
    if (operands->integer_bits > 0)
        operands->integer_bits = 2 + (int)k;
    else
        operands->format = with_fraction(operands->format, FRACTIONS - (int)k);
    return settle_blocks(p);
}

static bool operand_blocks(nn_profile *p, nn_family family, size_t k)
{
    (void)family;
    nn_operands *operands = &p->matrix.operands;
    operands->range =
        operands->integer_bits > 0 ? (nn_element_range)digit(&k, 3) : NN_RANGE_SYMMETRIC;
    operands->block = 2 << (k % 8);
    return nn_rounds_operands(operands) && settle_blocks(p);
}

/* What looks like narrow operands may be narrow tensors, or the reverse. */
static bool move_narrowing(nn_profile *p, nn_family family, size_t k)
{
    (void)family;
    nn_operands *operands = &p->matrix.operands;
    if (k == 0) {
        *operands = (nn_operands){p->real.precision, .rounding = p->real.inputs};
        return set_precision(p, NN_FORMAT_F32, NN_NEAREST_EVEN) && settle_blocks(p);
    }
    nn_operands taken = *operands;
    *operands = (nn_operands){0};
    return taken.format && set_precision(p, taken.format, (int)taken.rounding) && settle_blocks(p);
}

static bool named_sums(nn_profile *p, nn_family family, size_t k)
{
    (void)family;
    int rounding = digit(&k, 3);
    p->real.product = named[digit(&k, 5)];
    p->real.accumulator = named[k];
    if (rounding > 0)
        p->real.arithmetic = rounding == 1 ? NN_NEAREST_EVEN : NN_TOWARD_ZERO;
    return true;
}

static bool sums_as_stored(nn_profile *p, nn_family family, size_t k)
{
    (void)family;
    p->real.accumulator = p->real.precision;
    p->real.product = digit(&k, 2) ? p->real.precision : p->real.product;
    p->real.arithmetic = (nn_rounding)k;
    return true;
}

static bool any_accumulator(nn_profile *p, nn_family family, size_t k)
{
    (void)family;
    int product = digit(&k, 3);
    p->real.accumulator = with_fraction(p->real.accumulator, WIDE_FRACTIONS - (int)k);
    if (product > 0)
        p->real.product = product == 1 ? p->real.accumulator : NN_FORMAT_F64;
    return true;
}

static bool any_product(nn_profile *p, nn_family family, size_t k)
{
    (void)family;
    p->real.product =
        k == 0 ? NN_FORMAT_F64 : with_fraction(p->real.product, WIDE_FRACTIONS - (int)k);
    return true;
}

static bool ranges(nn_profile *p, nn_family family, size_t k)
{
    (void)family;
    nn_format *formats[] = {&p->real.precision, &p->real.accumulator, &p->real.product,
                            &p->matrix.operands.format, &p->matrix.split.partial};
    p->real.flush_subnormals = digit(&k, 2);
    int bits = 2 + digit(&k, EXPONENTS);
    nn_format *format = formats[k];
    if (*format == NN_FORMAT_UNSET || *format == NN_FORMAT_F64)
        return false;
    *format = (nn_format)NN_FORMAT(bits, nn_fraction_bits(*format));
    return (k == 1 || k == 2 || nn_fits_float32(*format)) && settle_blocks(p);
}

static bool lanes(nn_profile *p, nn_family family, size_t k)
{
    (void)family;
    nn_sum_order *order = &p->order;
    order->tree = digit(&k, 2);
    order->lane_accumulators = digit(&k, 2);
    order->lanes = 1 + (int)k;
    return order->lanes > (order->tree ? 3 : 1) || (!order->tree && !order->lane_accumulators);
}

static bool bias_and_channels(nn_profile *p, nn_family family, size_t k)
{
    (void)family;
    p->order.bias_first = digit(&k, 2);
    p->order.channels_outermost = digit(&k, 2);
    p->real.product = k > 0 ? NN_FORMAT_F64 : p->real.product;
    return true;
}

static bool block_widths(nn_profile *p, nn_family family, size_t k)
{
    (void)family;
    nn_block_sum *block = p->matrix.block_sums;
    bool is_pair = digit(&k, 2);
    if (!has_blocks(p))
        *block = (nn_block_sum){.sum = NN_FORMAT_F32, .rounding = NN_TOWARD_ZERO};
    p->matrix.block_sum_count = 1;
    block->terms = is_pair ? 2 : block->terms > 2 ? block->terms : 4;
    block->fraction_bits = (int)k;
    return settle_blocks(p);
}

static bool block_results(nn_profile *p, nn_family family, size_t k)
{
    (void)family;
    nn_block_sum *block = p->matrix.block_sums;
    block->rounding = (nn_rounding)digit(&k, ROUNDINGS);
    block->flush_subnormals = digit(&k, 2);
    block->sum = k < FRACTIONS ? NN_FORMAT(8, FRACTIONS - (int)k) : NN_FORMAT_F16;
    return has_blocks(p);
}

static bool block_terms(nn_profile *p, nn_family family, size_t k)
{
    (void)family;
    p->matrix.block_sums[0].terms = 1 + (int)k;
    return has_blocks(p);
}

/* One format of a built-in engine. */
static bool known_engines(nn_profile *p, nn_family family, size_t k)
{
    (void)family;
    int number = digit(&k, NN_MAX_BLOCK_SUMS);
    if (k >= nn_profile_count() || number >= nn_profile_at(k).matrix.block_sum_count)
        return false;
    nn_profile known = nn_profile_at(k);
    p->matrix.block_sums[0] = known.matrix.block_sums[number];
    p->matrix.block_sum_count = 1;
    p->matrix.operands = (nn_operands){p->matrix.block_sums[0].operands};
    p->order.bias_first = true;
    return true;
}

static bool part_formats(nn_profile *p, nn_family family, size_t k)
{
    (void)family;
    nn_split_sum *split = &p->matrix.split;
    /* A narrow part is easily taken for a narrow accumulator or product. */
    if (digit(&k, 2))
        p->real.product = p->real.accumulator = NN_FORMAT_F32;
    split->partial =
        k < FRACTIONS ? with_fraction(split->partial, FRACTIONS - (int)k) : NN_FORMAT_F16;
    split->terms = split->terms > 0 ? split->terms : 16;
    return true;
}

static nn_format part_format(const nn_profile *p)
{
    return p->matrix.split.terms > 0              ? p->matrix.split.partial
           : nn_fits_float32(p->real.accumulator) ? p->real.accumulator
                                                  : NN_FORMAT_F32;
}

static bool part_sizes(nn_profile *p, nn_family family, size_t k)
{
    (void)family;
    nn_split_sum *split = &p->matrix.split;
    split->partial = part_format(p);
    split->terms = k < 63 ? 2 + (int)k : 72 + 8 * (int)(k - 63);
    return true;
}

/* Parts with a few lanes are easily taken for as many lanes as a part has terms. */
static bool parts_and_lanes(nn_profile *p, nn_family family, size_t k)
{
    nn_split_sum *split = &p->matrix.split;
    int size = digit(&k, 8), joining = digit(&k, 4);
    split->partial = part_format(p);
    split->terms = size == 0 ? p->order.lanes : 2 << size;
    return split->terms > 1 && lanes(p, family, (size_t)joining + 4 * (((size_t)1 << k) - 1));
}

static bool family_formats(nn_profile *p, nn_family family, size_t k)
{
    nn_family_formats *own = &p->by_family[family];
    int product = digit(&k, has_products(family) ? 6 : 1);
    own->product = product > 0 ? named[product - 1] : NN_FORMAT_UNSET;
    int accumulator = digit(&k, 6);
    own->accumulator = accumulator > 0 ? named[accumulator - 1] : NN_FORMAT_UNSET;
    p->matrix.except = (p->matrix.except & ~NN_BIT(family)) | (k > 0 ? NN_BIT(family) : 0);
    return k == 0 || (k == 1 && family <= NN_FAMILY_BATCH_MATMUL);
}

static bool family_widths(nn_profile *p, nn_family family, size_t k)
{
    nn_family_formats *own = &p->by_family[family];
    bool is_product = digit(&k, 2);
    nn_format *format = is_product ? &own->product : &own->accumulator;
    *format = with_fraction(*format, WIDE_FRACTIONS - (int)k);
    return !is_product || has_products(family);
}

static bool reciprocals(nn_profile *p, nn_family family, size_t k)
{
    int accumulator = digit(&k, 4);
    if (accumulator > 0)
        p->by_family[family].accumulator = named[accumulator == 1 ? 0 : accumulator];
    p->real.reciprocal_bits = k > 0 ? 25 - (int)k : 0;
    return family > NN_FAMILY_MUL;
}

static bool roots(nn_profile *p, nn_family family, size_t k)
{
    p->real.root_bits = k > 0 ? 25 - (int)k : 0;
    return family >= NN_FAMILY_NORMALIZATION;
}

static bool probabilities(nn_profile *p, nn_family family, size_t k)
{
    p->matrix.probabilities = named[2 + k];
    return family == NN_FAMILY_ATTENTION;
}

static bool simpler(nn_profile *p, nn_family family, size_t k)
{
    (void)family;
    return nn_simplify_float(p, k);
}

enum { SIMPLIFICATIONS = 16, BOTH = NN_OF_FORMATS | NN_OF_LONG_SUMS };

/* The likelier come first, since the first of those that fit equally well is kept. */
const nn_float_change nn_float_changes[] = {
    {NN_OF_ONE_FAMILY, 6 * 6 * 2, family_formats},
    {NN_OF_ONE_FAMILY, 4 * 24, reciprocals},
    {NN_OF_ONE_FAMILY, 24, roots},
    {NN_OF_ONE_FAMILY, 2, probabilities},
    {NN_OF_ONE_FAMILY, 2 * WIDE_FRACTIONS, family_widths},
    {NN_OF_LONG_SUMS, 4 * NN_MAX_LANES, lanes},
    {NN_OF_LONG_SUMS, NN_MAX_BLOCK_TERMS, block_terms},
    {NN_OF_FORMATS, NAMED *(ROUNDINGS + 1), named_precision},
    {NN_OF_FORMATS, ROUNDINGS *ROUNDINGS, operand_roundings},
    {BOTH, 2 * ROUNDINGS *ROUNDINGS, result_roundings},
    {BOTH, 3 * 5 * 5, named_sums},
    {BOTH, 2 * ROUNDINGS, sums_as_stored},
    {BOTH, 8, bias_and_channels},
    {NN_OF_FORMATS, 4 * 4, lanes},
    {NN_OF_FORMATS, NAMED_OPERANDS *ROUNDINGS, named_operands},
    {NN_OF_FORMATS, 32 * NN_MAX_BLOCK_SUMS, known_engines},
    {NN_OF_FORMATS, FRACTIONS, any_precision},
    {BOTH, 3 * WIDE_FRACTIONS, any_accumulator},
    {BOTH, WIDE_FRACTIONS, any_product},
    {NN_OF_FORMATS, 2 * FRACTIONS, any_operands},
    {NN_OF_FORMATS, 2, move_narrowing},
    {NN_OF_FORMATS, 2 * EXPONENTS * 5, ranges},
    {BOTH, SIMPLIFICATIONS, simpler},
    {BOTH, 3 * 8, operand_blocks},
    {BOTH, 2 * (FRACTIONS + 1), part_formats},
    {NN_OF_LONG_SUMS, PART_SIZES, part_sizes},
    {NN_OF_LONG_SUMS, 8 * 4 * 6, parts_and_lanes},
    {BOTH, 2 * (NN_MAX_ALIGNED_BITS + 1), block_widths},
    {NN_OF_FORMATS, ROUNDINGS * 2 * (FRACTIONS + 1), block_results},
};
const size_t nn_float_change_count = NN_LENGTH(nn_float_changes);

bool nn_is_possible(const nn_profile *p)
{
    const nn_real_rules *real = &p->real;
    bool is_circuit = real->precision == NN_FORMAT_BF16 && real->product == NN_FORMAT_BF16 &&
                      real->accumulator == NN_FORMAT_BF16 && real->arithmetic == NN_TOWARD_ZERO &&
                      real->reciprocal_bits == 0 && real->root_bits == 0;
    for (size_t k = 0; k < NN_FAMILY_COUNT; k++)
        is_circuit = is_circuit && !p->by_family[k].product && !p->by_family[k].accumulator;
    return real->adder != NN_ADDER_FPGA || is_circuit;
}

bool nn_simplify_float(nn_profile *p, size_t k)
{
    nn_real_rules *real = &p->real;
    nn_matrix_rules *matrix = &p->matrix;
    switch (k) {
    case 0: matrix->block_sum_count = 0; break;
    case 1: matrix->split = (nn_split_sum){0}; break;
    case 2: matrix->operands = (nn_operands){0}; break;
    case 3: matrix->operands.saturates = false; break;
    case 4: real->accumulator = NN_FORMAT_F32; break;
    case 5: real->product = NN_FORMAT_F32; break;
    case 6: real->product = real->product == NN_FORMAT_F32 ? NN_FORMAT_F32 : NN_FORMAT_F64; break;
    case 7: real->arithmetic = NN_NEAREST_EVEN; break;
    case 8: real->inputs = NN_NEAREST_EVEN; break;
    case 9: real->weights = NN_NEAREST_EVEN; break;
    case 10: real->results = NN_NEAREST_EVEN; break;
    case 11: real->flush_subnormals = false; break;
    case 12:
        p->order = (nn_sum_order){1, .bias_first = p->order.bias_first,
                                  .channels_outermost = p->order.channels_outermost};
        break;
    case 13: real->precision = NN_FORMAT_F32; break;
    case 14: real->reciprocal_bits = 0; break;
    case 15: matrix->except = 0; break;
    default: return false;
    }
    settle_blocks(p);
    return true;
}
