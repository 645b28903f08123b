#include "kernels/access.h"

#include "kernels/packed.h"

#include <math.h>
#include <string.h>

/* Processors disagree on the sign and payload of the NaN that arithmetic makes. */
#define CANONICAL_NAN 0x7fc00000U

static uint32_t load_word(const float *from)
{
    uint32_t word;
    memcpy(&word, from, sizeof word);
    return word;
}

static void store_word(float *to, uint32_t word)
{
    memcpy(to, &word, sizeof word);
}

static double packed_at(const nn_tensor *t, size_t i)
{
    float weight;
    nn_unpack_weights(t->data, i, 1, &weight);
    return weight;
}

static double float_at(const nn_tensor *t, size_t i)
{
    switch (t->type) {
    case NN_F32: return nn_f32_value(load_word((const float *)t->data + i));
    case NN_F16: return nn_f16_value(((const uint16_t *)t->data)[i]);
    case NN_BF16: return nn_bf16_value(((const uint16_t *)t->data)[i]);
    case NN_F64: return ((const double *)t->data)[i];
    case NN_SHADOW: return ((const nn_real *)t->data)[i].value;
    case NN_PACKED: return packed_at(t, i);
    default: return 0;
    }
}

int64_t nn_int_at_slow(const nn_tensor *t, size_t i)
{
    switch (t->type) {
    case NN_I8: return ((const int8_t *)t->data)[i];
    case NN_U8: return ((const uint8_t *)t->data)[i];
    case NN_I16: return ((const int16_t *)t->data)[i];
    case NN_U16: return ((const uint16_t *)t->data)[i];
    case NN_I32:
    case NN_RESOURCE: return ((const int32_t *)t->data)[i];
    case NN_U32: return ((const uint32_t *)t->data)[i];
    case NN_I64: return ((const int64_t *)t->data)[i];
    case NN_U64: {
        uint64_t value = ((const uint64_t *)t->data)[i];
        return value < INT64_MAX ? (int64_t)value : INT64_MAX;
    }
    case NN_BOOL: return ((const uint8_t *)t->data)[i] != 0;
    default: return nn_to_int(float_at(t, i));
    }
}

nn_real nn_real_at_slow(const nn_tensor *t, size_t i)
{
    if (t->type == NN_SHADOW)
        return ((const nn_real *)t->data)[i];
    if (!nn_is_integer(t))
        return nn_exact(float_at(t, i));
    size_t channel = nn_channel_of(t, i);
    double centred = (double)nn_int_at(t, i) - nn_zero_point_of(t, channel);
    return nn_exact(centred * (double)nn_scale_of(t, channel));
}

static double narrowed(double value, nn_format format, nn_rounding rounding, bool flushes)
{
    value = nn_round(value, format, rounding);
    return flushes && fabs(value) < nn_smallest_normal(format) ? copysign(0, value) : value;
}

static void store_float(const nn_real_rules *rules, nn_tensor *t, size_t i, double value)
{
    if (isnan(value) && rules->adder != NN_ADDER_FPGA)
        value = nn_f32_value(CANONICAL_NAN);
    nn_rounding rounding = rules->results;
    bool flushes = rules->flush_subnormals;
    switch (t->type) {
    case NN_F32:
        store_word((float *)t->data + i,
                   nn_f32_word(narrowed(value, rules->precision, rounding, flushes)));
        break;
    case NN_F16:
        ((uint16_t *)t->data)[i] = nn_f16_word(narrowed(value, NN_FORMAT_F16, rounding, flushes));
        break;
    case NN_BF16:
        ((uint16_t *)t->data)[i] = nn_bf16_word(narrowed(value, NN_FORMAT_BF16, rounding, flushes));
        break;
    case NN_F64: ((double *)t->data)[i] = value; break;
    case NN_SHADOW: ((nn_real *)t->data)[i] = nn_exact(value); break;
    default: break;
    }
}

void nn_store_int(nn_tensor *t, size_t i, int64_t value)
{
    int64_t kept = nn_clamp_int(value, nn_types[t->type].min, nn_types[t->type].max);
    switch (t->type) {
    case NN_I8:
    case NN_U8: ((uint8_t *)t->data)[i] = (uint8_t)kept; break;
    case NN_I16:
    case NN_U16: ((uint16_t *)t->data)[i] = (uint16_t)kept; break;
    case NN_I32:
    case NN_U32:
    case NN_RESOURCE: ((uint32_t *)t->data)[i] = (uint32_t)kept; break;
    case NN_I64:
    case NN_U64: ((int64_t *)t->data)[i] = kept; break;
    case NN_BOOL: ((uint8_t *)t->data)[i] = value != 0; break;
    default: store_float(&(nn_real_rules){.precision = NN_FORMAT_F32}, t, i, (double)value);
    }
}

void nn_store_real(const nn_math *math, nn_tensor *t, size_t i, nn_real value)
{
    const nn_real_rules *rules = &math->rules;
    if (t->type == NN_F32 && rules->precision == NN_FORMAT_F32 && !isnan(value.value) &&
        rules->results == NN_NEAREST_EVEN && !rules->flush_subnormals) {
        ((float *)t->data)[i] = (float)value.value;
    } else if (t->type == NN_SHADOW) {
        ((nn_real *)t->data)[i] = value;
    } else if (t->type == NN_BOOL) {
        nn_store_int(t, i, value.value != 0);
    } else if (nn_is_integer(t)) {
        size_t channel = nn_channel_of(t, i);
        double steps = value.value / (double)nn_scale_of(t, channel);
        steps = isnan(steps) ? 0 : nn_round_to_whole(steps, math->quantizing);
        nn_store_int(t, i, nn_to_int(steps + nn_zero_point_of(t, channel)));
    } else {
        store_float(rules, t, i,
                    math->is_fixed ? nn_to_fixed(value.value, &math->fixed_result) : value.value);
    }
}

void nn_cast_to_fixed(nn_tensor *t, const nn_fixed_format *format, bool is_decimal)
{
    const nn_real_rules to_odd = {.precision = NN_FORMAT_F32, .results = NN_TO_ODD};
    for (size_t i = 0, count = nn_is_float(t) && format->width > 0 ? nn_count(t) : 0; i < count;
         i++)
        store_float(&to_odd, t, i, nn_constant_to_fixed(float_at(t, i), format, is_decimal));
}

void nn_move(const nn_math *math, nn_tensor *to, size_t to_index, const nn_tensor *from,
             size_t from_index, size_t count)
{
    if (count > 0 && to->type == from->type) {
        size_t size = nn_types[to->type].size;
        memmove((char *)to->data + to_index * size, (const char *)from->data + from_index * size,
                count * size);
        return;
    }
    for (size_t k = 0; k < count; k++)
        nn_store_real(math, to, to_index + k, nn_real_at(from, from_index + k));
}

void nn_store_zeros(nn_tensor *t, size_t first, size_t count)
{
    const nn_type_info *type = &nn_types[t->type];
    int64_t zero = nn_is_integer(t) ? nn_clamp_int(t->quant.zero_point, type->min, type->max) : 0;
    bool varies = nn_is_integer(t) && t->quant.zero_points;
    if (count > 0 && !varies && (zero == 0 || type->size == 1)) {
        memset((char *)t->data + first * type->size, (int)(zero & 0xff), count * type->size);
        return;
    }
    for (size_t i = first; i < first + count; i++)
        nn_store_int(t, i, nn_zero_point_of(t, nn_channel_of(t, i)));
}

static bool is_nan_word(uint32_t word)
{
    return (int32_t)(word & 0x7fffffffU) > 0x7f800000;
}

/* A NaN keeps its first bits and turns quiet. To the FPGA its pattern is a number like any other.
 */
static inline uint32_t keeping_nan(uint32_t word, uint32_t rounded, bool has_nan)
{
    uint32_t is_nan = -(uint32_t)(has_nan & is_nan_word(word));
    return (((word & 0xffff0000U) | 0x00400000U) & is_nan) | (rounded & ~is_nan);
}

static inline uint32_t bf16_bits(uint32_t word, uint32_t to_nearest)
{
    return (word + ((0x7fffU + (word >> 16 & 1)) & -to_nearest)) & 0xffff0000U;
}

/* Adding 2^13 times the magnitude's power of two rounds at float16's last place, ties to even. */
static inline uint32_t f16_bits(uint32_t word)
{
    enum { LEAST_NORMAL = 0x38800000, FIRST_OVERFLOW = 0x477ff000, POWERS = 0x7f800000 };
    int32_t magnitude = (int32_t)(word & 0x7fffffffU), power = magnitude & POWERS;
    uint32_t rounder = (uint32_t)(power > LEAST_NORMAL ? power : LEAST_NORMAL) + (13U << 23);
    float x, addend;
    store_word(&x, (uint32_t)magnitude);
    store_word(&addend, rounder);
    x += addend;
    x -= addend;
    uint32_t overflows = -(uint32_t)(magnitude >= FIRST_OVERFLOW);
    return (word & 0x80000000U) | (POWERS & overflows) | (load_word(&x) & ~overflows);
}

enum { NARROWED_AT_ONCE = 16 };

/* A fixed count and no branches, so that compilers make vector code of it. */
static inline void narrow_block(nn_format format, bool to_nearest, bool has_nan, const float *from,
                                float *to)
{
    uint32_t words[NARROWED_AT_ONCE];
    memcpy(words, from, sizeof words);
    if (format == NN_FORMAT_F16)
        for (size_t i = 0; i < NARROWED_AT_ONCE; i++)
            words[i] = keeping_nan(words[i], f16_bits(words[i]), true);
    else
        for (size_t i = 0; i < NARROWED_AT_ONCE; i++)
            words[i] = keeping_nan(words[i], bf16_bits(words[i], to_nearest), has_nan);
    memcpy(to, words, sizeof words);
}

void nn_narrow(const nn_real_rules *rules, nn_format format, nn_rounding rounding,
               const float *from, float *to, size_t count)
{
    bool has_nan = rules->adder != NN_ADDER_FPGA, to_nearest = rounding == NN_NEAREST_EVEN;
    bool to_bf16 = format == NN_FORMAT_BF16 && (to_nearest || rounding == NN_TOWARD_ZERO);
    bool to_f16 = format == NN_FORMAT_F16 && to_nearest && has_nan;
    size_t i = 0;
    if (!rules->flush_subnormals && (to_bf16 || to_f16))
        for (; count - i >= NARROWED_AT_ONCE; i += NARROWED_AT_ONCE)
            narrow_block(format, to_nearest, has_nan, from + i, to + i);
    for (; i < count; i++) {
        uint32_t word = load_word(from + i);
        if (to_bf16 && !rules->flush_subnormals)
            word = keeping_nan(word, bf16_bits(word, to_nearest), has_nan);
        else if (is_nan_word(word))
            word = keeping_nan(word, bf16_bits(word, false), has_nan);
        else
            word = nn_f32_word(
                narrowed(nn_f32_value(word), format, rounding, rules->flush_subnormals));
        store_word(to + i, word);
    }
}
