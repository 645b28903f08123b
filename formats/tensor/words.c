#include "formats/tensor/words.h"

#include "kernels/access.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

nn_dtype nn_dtype_of_format(nn_format format)
{
    if (format == NN_FORMAT_F16 || format == NN_FORMAT_BF16)
        return (nn_dtype){true, format == NN_FORMAT_F16 ? NN_F16 : NN_BF16};
    bool is_narrow = format != NN_FORMAT_F32 && nn_fits_float32(format);
    return (nn_dtype){true, NN_F32, is_narrow ? format : NN_FORMAT_UNSET};
}

bool nn_dtype_parse(const char *name, nn_dtype *dtype)
{
    static const char *const short_names[] = {
        [NN_F32] = "f32", [NN_F16] = "f16", [NN_BF16] = "bf16", [NN_F64] = "f64"};
    for (int t = 0; t <= NN_BOOL; t++)
        if (strcasecmp(name, nn_types[t].name) == 0 ||
            (t <= NN_F64 && strcasecmp(name, short_names[t]) == 0)) {
            *dtype = (nn_dtype){true, (nn_type)t};
            return true;
        }
    /* tf32 is a format of operands: its files hold float32. */
    nn_format format = nn_parse_format(name);
    if (name[0] != 'e' || format == NN_FORMAT_UNSET || !nn_fits_float32(format))
        return false;
    *dtype = nn_dtype_of_format(format);
    return true;
}

nn_dtype_label nn_dtype_name(nn_dtype dtype)
{
    nn_dtype_label label;
    if (dtype.format != NN_FORMAT_UNSET)
        snprintf(label.text, sizeof label.text, "%s",
                 dtype.format == NN_FORMAT_TF32 ? "e8m10" : nn_label_of_format(dtype.format).text);
    else
        snprintf(label.text, sizeof label.text, "%s", nn_types[dtype.type].name);
    return label;
}

int nn_dtype_bits(nn_dtype dtype)
{
    if (dtype.format != NN_FORMAT_UNSET)
        return 1 + nn_exponent_bits(dtype.format) + nn_fraction_bits(dtype.format);
    return 8 * (int)nn_types[dtype.type].size;
}

nn_packing nn_packing_of(int word_bits, int element_bits, nn_word_order order)
{
    if (word_bits == 0)
        word_bits = element_bits;
    return (nn_packing){
        word_bits, element_bits, word_bits > element_bits ? (size_t)(word_bits / element_bits) : 1,
        (size_t)((element_bits + word_bits - 1) / word_bits), order == NN_MSB_FIRST};
}

size_t nn_words_needed(const nn_packing *p, size_t elements)
{
    return (elements + p->elements_per_word - 1) / p->elements_per_word * p->words_per_element;
}

/* Where bit b of element i is, counted in bits from the start of the memory. */
static size_t bit_position(const nn_packing *p, size_t stride, size_t i, size_t b)
{
    size_t slot = i % p->elements_per_word, part = b / (size_t)p->word_bits;
    if (p->msb_first) {
        slot = p->elements_per_word - 1 - slot;
        part = p->words_per_element - 1 - part;
    }
    size_t word = i / p->elements_per_word * p->words_per_element + part;
    return word * stride * 8 + slot * (size_t)p->element_bits + b % (size_t)p->word_bits;
}

uint64_t nn_unpack(const nn_packing *p, const unsigned char *memory, size_t stride, size_t i)
{
    uint64_t bits = 0;
    size_t at = 0;
    for (int b = 0, left = 0; b < p->element_bits; b++, left--, at++) {
        if (left == 0)
            at = bit_position(p, stride, i, (size_t)b), left = p->word_bits;
        bits |= (uint64_t)(memory[at / 8] >> at % 8 & 1) << b;
    }
    return bits;
}

void nn_pack(const nn_packing *p, unsigned char *memory, size_t stride, size_t i, uint64_t bits)
{
    size_t at = 0;
    for (int b = 0, left = 0; b < p->element_bits; b++, left--, at++) {
        if (left == 0)
            at = bit_position(p, stride, i, (size_t)b), left = p->word_bits;
        memory[at / 8] |= (unsigned char)((bits >> b & 1) << at % 8);
    }
}

uint64_t nn_element_word(const nn_tensor *tensor, size_t i, nn_dtype dtype)
{
    if (tensor->type == NN_F64 || tensor->type == NN_U64) {
        uint64_t word;
        memcpy(&word, (const uint64_t *)tensor->data + i, sizeof word);
        return word;
    }
    if (!nn_is_float(tensor))
        return (uint64_t)nn_int_at(tensor, i);
    double value = nn_real_at(tensor, i).value;
    if (dtype.format != NN_FORMAT_UNSET)
        return nn_word_of_value(value, dtype.format);
    return dtype.type == NN_F32   ? nn_f32_word(value)
           : dtype.type == NN_F16 ? nn_f16_word(value)
                                  : nn_bf16_word(value);
}

void nn_store_word(nn_tensor *tensor, size_t i, nn_dtype dtype, uint64_t word)
{
    if (dtype.format != NN_FORMAT_UNSET)
        word = nn_f32_word(nn_value_of_word((uint32_t)word, dtype.format));
    switch (nn_types[tensor->type].size) {
    case 1: ((uint8_t *)tensor->data)[i] = (uint8_t)word; break;
    case 2: ((uint16_t *)tensor->data)[i] = (uint16_t)word; break;
    case 4: memcpy((uint32_t *)tensor->data + i, &(uint32_t){(uint32_t)word}, 4); break;
    default: memcpy((uint64_t *)tensor->data + i, &word, 8);
    }
}
