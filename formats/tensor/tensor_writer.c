#include "formats/tensor/tensor_writer.h"

#include "formats/tensor/npy.h"
#include "formats/tensor/words.h"
#include "kernels/access.h"

#include <math.h>
#include <string.h>

typedef struct {
    FILE *stream;
    const char *stem;
    const nn_tensor *tensor;
    nn_form form;
    nn_dtype dtype;
    nn_packing packing;
    nn_words words;
    int radix;
} writing;

nn_status nn_check_write_options(const nn_write_options *options, nn_error *error)
{
    const nn_word_layout *w = &options->words;
    NN_CHECK(error,
             options->form != NN_FORM_NPY || (!w->radix && !w->word_bits && !w->element_bits),
             "an .npy file has no words, so --radix, --word-bits and --element-bits do not apply");
    NN_CHECK(error, options->form != NN_FORM_RAW || !w->radix,
             "a raw file has no digits, so --radix does not apply");
    NN_CHECK(error,
             options->form != NN_FORM_C || (w->word_bits <= 64 && w->radix != 2 && w->radix != 8),
             "a C header has words of at most 64 bits, in radix 10 or 16");
    return NN_OK;
}

bool nn_dtype_holds(nn_dtype dtype, const nn_tensor *tensor)
{
    if (dtype.format == NN_FORMAT_UNSET && dtype.type == tensor->type)
        return true;
    if (tensor->type == NN_F64 || dtype.type == NN_F64)
        return false;
    nn_format format = dtype.format            ? dtype.format
                       : dtype.type == NN_F16  ? NN_FORMAT_F16
                       : dtype.type == NN_BF16 ? NN_FORMAT_BF16
                                               : NN_FORMAT_F32;
    for (size_t i = 0; i < nn_count(tensor); i++) {
        double value = nn_real_at(tensor, i).value;
        if (!isnan(value) && nn_round(value, format, NN_TOWARD_ZERO) != value)
            return false;
    }
    return true;
}

static nn_status pack_words(writing *w, nn_arena *arena, nn_error *error)
{
    const nn_packing *p = &w->packing;
    w->words = (nn_words){.count = nn_words_needed(p, nn_count(w->tensor)),
                          .stride = ((size_t)p->word_bits + 7) / 8};
    NN_NEW(arena, error, w->words.bits, w->words.count * w->words.stride);
    for (size_t i = 0; i < nn_count(w->tensor); i++) {
        uint64_t word = nn_element_word(w->tensor, i, w->dtype);
        bool is_signed = nn_is_integer(w->tensor) && nn_types[w->dtype.type].min < 0;
        NN_CHECK(error,
                 is_signed ? nn_wrap((int64_t)word, p->element_bits) == (int64_t)word
                           : word >> (p->element_bits - 1) <= 1,
                 "value %zu, %lld, does not fit %d bits", i, (long long)word, p->element_bits);
        nn_pack(p, w->words.bits, w->words.stride, i, word);
    }
    return NN_OK;
}

/* Decimal words have no leading zeros, which C would take for octal. */
static void print_word(const writing *w, size_t index)
{
    unsigned char rest[NN_MAX_WORD_BITS / 8];
    char digits[NN_MAX_WORD_BITS + 1], *first = digits + NN_MAX_WORD_BITS;
    int digit_bits = w->radix == 2 ? 1 : w->radix == 8 ? 3 : 4;
    int due = w->radix == 10 ? 1 : (w->packing.word_bits + digit_bits - 1) / digit_bits;
    size_t length = w->words.stride;
    memcpy(rest, w->words.bits + index * length, length);
    for (*first = '\0'; due > 0 || length > 0; due--) {
        unsigned remainder = 0;
        for (size_t k = length; k-- > 0;) {
            remainder = remainder << 8 | rest[k];
            rest[k] = (unsigned char)(remainder / (unsigned)w->radix);
            remainder %= (unsigned)w->radix;
        }
        while (length > 0 && rest[length - 1] == 0)
            length--;
        *--first = "0123456789abcdef"[remainder];
    }
    fputs(first, w->stream);
}

static void print_word_header(const writing *w)
{
    int radix = w->radix, bits = w->packing.word_bits;
    if (w->form == NN_FORM_COE)
        fprintf(w->stream, "memory_initialization_radix=%d;\nmemory_initialization_vector=\n",
                radix);
    else if (w->form == NN_FORM_MIF)
        fprintf(
            w->stream,
            "DEPTH = %zu;\nWIDTH = %d;\nADDRESS_RADIX = HEX;\nDATA_RADIX = %s;\nCONTENT BEGIN\n",
            w->words.count, bits,
            radix == 2    ? "BIN"
            : radix == 8  ? "OCT"
            : radix == 10 ? "UNS"
                          : "HEX");
    else if (w->form == NN_FORM_ILA)
        fprintf(w->stream,
                "Sample in Buffer,Sample in Window,TRIGGER,data[%d:0]\nRadix - "
                "UNSIGNED,UNSIGNED,UNSIGNED,%s\n",
                bits - 1,
                radix == 2    ? "BINARY"
                : radix == 8  ? "OCTAL"
                : radix == 10 ? "UNSIGNED"
                              : "HEX");
}

static void print_words(const writing *w)
{
    print_word_header(w);
    for (size_t i = 0; i < w->words.count; i++) {
        if (w->form == NN_FORM_MIF)
            fprintf(w->stream, "%zx : ", i);
        else if (w->form == NN_FORM_ILA)
            fprintf(w->stream, "%zu,%zu,%d,", i, i, i == 0);
        print_word(w, i);
        if (w->form == NN_FORM_COE || w->form == NN_FORM_MIF)
            fputc(w->form == NN_FORM_COE && i + 1 < w->words.count ? ',' : ';', w->stream);
        fputc('\n', w->stream);
    }
    if (w->form == NN_FORM_MIF)
        fputs("END;\n", w->stream);
}

/* A float gets a point or an exponent, and enough digits to come back the same. */
static void print_value(const writing *w, size_t i)
{
    if (!nn_is_float(w->tensor)) {
        uint64_t word = nn_element_word(w->tensor, i, w->dtype);
        bool is_negative = w->tensor->type != NN_U64 && word >> 63;
        fprintf(w->stream, "%s%llu", is_negative ? "-" : "",
                (unsigned long long)(is_negative ? 0 - word : word));
        return;
    }
    char text[32];
    snprintf(text, sizeof text, "%.*g", w->tensor->type == NN_F64 ? 17 : 9,
             nn_real_at(w->tensor, i).value);
    fprintf(w->stream, "%s%s", text, strpbrk(text, ".e") ? "" : ".0");
}

static void print_table(const writing *w)
{
    size_t columns = w->form == NN_FORM_CSV ? nn_last_dim(w->tensor) : 1;
    for (size_t i = 0; i < nn_count(w->tensor); i++) {
        print_value(w, i);
        fputc((i + 1) % columns ? ',' : '\n', w->stream);
    }
}

static void print_c_array(const writing *w, bool as_words)
{
    const nn_tensor *t = w->tensor;
    size_t count = as_words ? w->words.count : nn_count(t);
    int bits = w->packing.word_bits;
    fprintf(w->stream, "/* %s %s */\n#pragma once\n#include <stdint.h>\n\n",
            nn_dtype_name(w->dtype).text, nn_shape_text(&t->shape).text);
    if (nn_is_quantized(t) && t->quant.channels == 0 && isfinite(t->quant.scale))
        fprintf(w->stream, "#define %s_scale %.9ef\n#define %s_zero_point (%d)\n\n", w->stem,
                (double)t->quant.scale, w->stem, t->quant.zero_point);
    if (as_words)
        fprintf(w->stream, "static const uint%d_t",
                bits <= 8    ? 8
                : bits <= 16 ? 16
                : bits <= 32 ? 32
                             : 64);
    else if (nn_is_float(t))
        fprintf(w->stream, "static const %s", t->type == NN_F64 ? "double" : "float");
    else
        fprintf(w->stream, "static const %s_t",
                t->type == NN_BOOL ? "uint8" : nn_types[w->dtype.type].name);
    fprintf(w->stream, " %s[%zu] = {", w->stem, count);
    for (size_t i = 0; i < count; i++) {
        fputs(i % 8 ? " " : "\n    ", w->stream);
        fputs(as_words && w->radix == 16 ? "0x" : "", w->stream);
        (as_words ? print_word : print_value)(w, i);
        fputs(as_words ? "u," : nn_is_float(t) && t->type != NN_F64 ? "f," : ",", w->stream);
    }
    fputs("\n};\n", w->stream);
}

static bool is_all_finite(const nn_tensor *t)
{
    for (size_t i = 0; nn_is_float(t) && i < nn_count(t); i++)
        if (!isfinite(nn_real_at(t, i).value))
            return false;
    return true;
}

/* Text has no spelling for a NaN's bits, and C has no 16-bit float. */
static bool takes_words(const writing *w, const nn_word_layout *given)
{
    bool is_asked = given->radix || given->word_bits;
    switch (w->form) {
    case NN_FORM_NPY: return false;
    case NN_FORM_TXT:
    case NN_FORM_CSV: return is_asked || !is_all_finite(w->tensor);
    case NN_FORM_C:
        return is_asked || !is_all_finite(w->tensor) ||
               (nn_is_float(w->tensor) && nn_dtype_bits(w->dtype) < 32);
    default: return true;
    }
}

static nn_status write_npy(writing *w, nn_arena *arena, nn_error *error)
{
    w->dtype.format = NN_FORMAT_UNSET;
    nn_tensor converted = {w->dtype.type, w->tensor->shape};
    NN_TRY(nn_tensor_alloc(&converted, arena, error));
    for (size_t i = 0; i < nn_count(&converted); i++)
        nn_store_word(&converted, i, w->dtype, nn_element_word(w->tensor, i, w->dtype));
    nn_npy_write(w->stream, &converted);
    return NN_OK;
}

static nn_status write_body(writing *w, bool as_words, nn_arena *arena, nn_error *error)
{
    if (as_words)
        NN_TRY(pack_words(w, arena, error));
    if (w->form == NN_FORM_NPY)
        return write_npy(w, arena, error);
    if (w->form == NN_FORM_RAW)
        fwrite(w->words.bits, w->words.stride, w->words.count, w->stream);
    else if (w->form == NN_FORM_C)
        print_c_array(w, as_words);
    else
        (as_words ? print_words : print_table)(w);
    return NN_OK;
}

static void describe(const writing *w, bool as_words, const char *file, json_t *entry)
{
    json_t *shape = json_array();
    for (int d = 0; d < w->tensor->shape.rank; d++)
        json_array_append_new(shape, json_integer((json_int_t)w->tensor->shape.dim[d]));
    json_object_update_new(entry, json_pack("{s:s,s:s,s:o}", "file", file, "dtype",
                                            nn_dtype_name(w->dtype).text, "shape", shape));
    if (!as_words)
        return;
    if (w->form != NN_FORM_RAW)
        json_object_set_new(entry, "radix", json_integer(w->radix));
    json_object_update_new(entry, json_pack("{s:i,s:i,s:s}", "word_bits", w->packing.word_bits,
                                            "element_bits", w->packing.element_bits, "order",
                                            w->packing.msb_first ? "msb-first" : "lsb-first"));
}

nn_status nn_write_tensor(nn_output *output, const char *stem, const nn_tensor *tensor,
                          const nn_write_options *options, json_t *entry, nn_error *error)
{
    static const char *const extensions[] = {"coe", "mem", "mif", "bin", "npy",
                                             "h",   "txt", "csv", "csv"};
    const nn_word_layout *given = &options->words;
    writing w = {.stem = stem,
                 .tensor = tensor,
                 .form = options->form,
                 .radix = given->radix ? given->radix : 16,
                 .dtype = options->dtype.is_set ? options->dtype : (nn_dtype){true, tensor->type}};
    int bits = nn_dtype_bits(w.dtype);
    if (!nn_is_float(tensor) && given->element_bits && given->element_bits < bits)
        bits = given->element_bits;
    w.packing = nn_packing_of(given->word_bits, bits, given->order);

    char file[96];
    snprintf(file, sizeof file, "%s.%s", stem, extensions[options->form]);
    NN_TRY(nn_output_add(output, file, &w.stream, error));
    bool as_words = takes_words(&w, given);
    nn_arena scratch = {0};
    nn_status status = write_body(&w, as_words, &scratch, error);
    nn_arena_free(&scratch);
    describe(&w, as_words, file, entry);
    return status == NN_OK ? NN_OK : nn_error_within(error, "%s", file);
}
