/* From words to elements. A memory file states neither the type nor the packing, so they are worked
 * out from the width and number of its words, and refused where that would be a guess. */
#include "formats/tensor/words.h"

#include "formats/tensor/npy.h"

#include <string.h>

typedef struct {
    nn_words words;
    const nn_word_list *list; /* NULL for a binary file */
    bool states_width;
    nn_dtype dtype;
    nn_packing packing;
} memory;

static bool is_signed(nn_dtype dtype)
{
    return !nn_type_in(dtype.type, NN_FLOATS) && nn_types[dtype.type].min < 0;
}

static unsigned line_of(const memory *m, size_t word)
{
    return m->list ? m->list->tokens[word].line : 0;
}

static bool bit_of(const nn_words *words, const unsigned char *plane, size_t word, int bit)
{
    return plane[word * words->stride + (size_t)bit / 8] >> bit % 8 & 1;
}

/* A memory is often deeper than the tensor in it. */
static size_t count_without_slack(const memory *m, size_t needed)
{
    size_t count = m->words.count;
    while (count > needed && m->list &&
           (m->list->tokens[count - 1].is_filler ||
            (bit_of(&m->words, m->words.unknown, count - 1, 0) &&
             bit_of(&m->words, m->words.unknown, count - 1, m->words.width))))
        count--;
    return count;
}

static bool fits(const nn_reading *r, const memory *m, const nn_packing *packing)
{
    size_t needed = nn_words_needed(packing, nn_count(r->expected));
    return count_without_slack(m, needed) == needed;
}

static int element_bits_of(const nn_reading *r, nn_dtype dtype)
{
    int given = r->options->words.element_bits, own = nn_dtype_bits(dtype);
    return given && given < own && !nn_type_in(dtype.type, NN_FLOATS) ? given : own;
}

static nn_dtype half_dtype(const nn_reading *r)
{
    nn_dtype held = nn_dtype_of_format(r->options->precision);
    return nn_dtype_bits(held) < 32 ? held : (nn_dtype){true, NN_BF16};
}

/* One long word among short ones is a slip of the keyboard, not a file of float32 subnormals. */
static nn_status check_float32_words(const nn_reading *r, const memory *m)
{
    size_t narrow = 0, wide = 0, first_wide = 0;
    for (size_t i = 0; i < m->words.count; i++) {
        const unsigned char *word = m->words.bits + i * m->words.stride;
        const char *text = m->list->tokens[i].text;
        if (word[2] || word[3] || (text && m->list->radix != 10 && strlen(text) > 4))
            first_wide = wide++ ? first_wide : i;
        else
            narrow += word[0] || word[1];
    }
    NN_REQUIRE(r,
               wide >= narrow &&
                   (m->words.width >= 32 || (m->list->radix != 16 && m->list->radix != 2)),
               "line %u: \"%.40s\" is neither a 16-bit word nor one of a file of float32 words; "
               "--dtype names their type",
               line_of(m, first_wide), m->list->tokens[first_wide].text);
    return NN_OK;
}

static nn_status choose_dtype(const nn_reading *r, memory *m)
{
    m->dtype = r->options->dtype.is_set ? r->options->dtype : (nn_dtype){true, r->expected->type};
    if (r->options->dtype.is_set || r->expected->type != NN_F32)
        return NN_OK;
    nn_dtype half = half_dtype(r);
    int width = m->words.width;
    nn_packing as_floats = nn_packing_of(width, 32, NN_ORDER_AUTO);
    nn_packing as_halves = nn_packing_of(width, nn_dtype_bits(half), NN_ORDER_AUTO);
    if (width < 32 && width <= (nn_dtype_bits(half) + 3) / 4 * 4) {
        bool is_split = r->options->words.word_bits && fits(r, m, &as_floats);
        m->dtype = is_split ? m->dtype : half;
    } else if (width <= 16) {
        m->dtype = (nn_dtype){true, NN_BF16};
    } else if (!fits(r, m, &as_floats) && fits(r, m, &as_halves) &&
               (m->states_width || width >= 32)) {
        m->dtype = half;
    } else if (m->list && !m->list->width &&
               (!m->states_width || m->words.count == nn_count(r->expected))) {
        return check_float32_words(r, m);
    }
    return NN_OK;
}

/* Is ff in a file of two-digit words, read for an int32 tensor, 255 or -1? */
static nn_status check_short_words(const nn_reading *r, const memory *m)
{
    for (size_t i = 0; i < m->words.count; i++) {
        const char *text = m->list->tokens[i].text;
        NN_REQUIRE(
            r, !text || *text == '-' || !bit_of(&m->words, m->words.bits, i, m->words.width - 1),
            "line %u: \"%.40s\" is shorter than an %s; --element-bits %d makes it negative, "
            "and --element-bits %d positive",
            line_of(m, i), text, nn_types[m->dtype.type].name, m->words.width,
            nn_dtype_bits(m->dtype));
    }
    return NN_OK;
}

static nn_status choose_packing(const nn_reading *r, memory *m)
{
    const nn_word_layout *given = &r->options->words;
    int bits = element_bits_of(r, m->dtype), width = m->words.width;
    bool shows_width = m->states_width || m->list->radix == 2 || m->list->radix == 16;
    nn_packing packed = nn_packing_of(width, bits, given->order),
               plain = nn_packing_of(bits, bits, given->order);
    bool is_packed = shows_width && packed.elements_per_word * packed.words_per_element > 1;
    /* A short word may be a whole integer, but never a float or one of a stated width. */
    bool must_split = given->word_bits && packed.words_per_element > 1 &&
                      (given->element_bits || nn_type_in(m->dtype.type, NN_FLOATS));
    bool is_plain = m->words.count == nn_count(r->expected) && !must_split &&
                    !(given->word_bits && fits(r, m, &packed));

    if (is_packed && !is_plain && (given->word_bits || (given->order && fits(r, m, &packed)))) {
        m->packing = packed;
        return NN_OK;
    }
    NN_REQUIRE(
        r, !is_packed || fits(r, m, &plain) || !fits(r, m, &packed),
        "it has %zu words for %zu values; if these %d-bit words carry %d-bit values, say which "
        "comes first with --order lsb-first or --order msb-first",
        m->words.count, nn_count(r->expected), width, bits);

    if (shows_width && width > 0 && width < bits && !given->element_bits &&
        !nn_type_in(m->dtype.type, NN_FLOATS)) {
        if (m->states_width || width == 32)
            plain = nn_packing_of(width, width, NN_ORDER_AUTO);
        else if (is_signed(m->dtype))
            NN_TRY(check_short_words(r, m));
    }
    m->packing = plain;
    return NN_OK;
}

/* Above its one element, a word may hold only zeros or copies of the sign. */
static nn_status check_spare_bits(const nn_reading *r, const memory *m, size_t word)
{
    const nn_words *w = &m->words;
    int bits = m->packing.element_bits;
    bool is_bare_decimal = m->list && m->list->radix == 10 && !m->states_width;
    bool is_negative =
        m->list && m->list->tokens[word].text && m->list->tokens[word].text[0] == '-';
    bool may_extend = is_negative ||
                      (is_signed(m->dtype) && !is_bare_decimal && w->width % 4 == 0) ||
                      (is_signed(m->dtype) && m->states_width);
    bool fill = may_extend && bit_of(w, w->bits, word, bits - 1) && bit_of(w, w->bits, word, bits);
    for (int b = bits; b < w->width; b++)
        NN_REQUIRE(r, bit_of(w, w->bits, word, b) == fill,
                   "line %u: \"%.40s\" does not fit %d bits", line_of(m, word),
                   m->list ? m->list->tokens[word].text : "a word", bits);
    NN_REQUIRE(r,
               !is_negative || nn_type_in(m->dtype.type, NN_FLOATS) || is_signed(m->dtype) ||
                   !bit_of(w, w->bits, word, bits) || m->states_width,
               "line %u: \"%.40s\" is negative, and the type is %s", line_of(m, word),
               m->list->tokens[word].text, nn_types[m->dtype.type].name);
    return NN_OK;
}

static nn_status note_unwritten(const nn_reading *r, const memory *m, size_t i)
{
    size_t word = i / m->packing.elements_per_word * m->packing.words_per_element;
    NN_REQUIRE(r, r->options->allows_unwritten,
               "line %u: word %zu was never written (%.40s), and this tensor needs every value",
               line_of(m, word), word,
               m->list->tokens[word].text ? m->list->tokens[word].text : "its address is skipped");
    NN_APPEND(r->arena, r->error, r->array->unwritten, r->array->unwritten_count, i);
    return NN_OK;
}

static nn_status unpack_elements(const nn_reading *r, const memory *m)
{
    const nn_packing *p = &m->packing;
    const nn_words *w = &m->words;
    size_t count = fits(r, m, p) ? nn_count(r->expected)
                                 : w->count / p->words_per_element * p->elements_per_word;
    NN_REQUIRE(r, fits(r, m, p) || w->count % p->words_per_element == 0,
               "it has %zu words, and a value takes %zu", w->count, p->words_per_element);
    NN_TRY(nn_reading_allocate(r, m->dtype.type, count));
    for (size_t i = 0; i < count; i++) {
        if (w->unknown && nn_unpack(p, w->unknown, w->stride, i)) {
            NN_TRY(note_unwritten(r, m, i));
            continue;
        }
        if (m->list && p->elements_per_word * p->words_per_element == 1)
            NN_TRY(check_spare_bits(r, m, i));
        uint64_t word = nn_unpack(p, w->bits, w->stride, i), sign = 1ULL << (p->element_bits - 1);
        nn_store_word(&r->array->tensor, i, m->dtype,
                      is_signed(m->dtype) ? (word ^ sign) - sign : word);
    }
    r->array->values = nn_type_in(m->dtype.type, NN_FLOATS) ? NN_VALUES_AUTO : NN_VALUES_STORED;
    return NN_OK;
}

static nn_status read_memory(const nn_reading *r, memory *m)
{
    NN_TRY(choose_dtype(r, m));
    NN_TRY(choose_packing(r, m));
    return unpack_elements(r, m);
}

/* --word-bits reaches every file of a command. It is not meant for one that has a word for each
 * value, all of them plainly narrower. */
static bool is_plainly_unpacked(const nn_reading *r, const nn_word_list *list)
{
    if (list->count != nn_count(r->expected) || list->count < 2 || !list->tokens[0].text)
        return false;
    size_t digits = strlen(list->tokens[0].text), given = (size_t)r->options->words.word_bits;
    if (list->width)
        return (size_t)list->width < given;
    for (size_t i = 0; i < list->count; i++)
        if (!list->tokens[i].text || strlen(list->tokens[i].text) != digits)
            return false;
    return list->radix == 16 && digits > 1 && 8 * digits <= given;
}

nn_status nn_read_word_list(const nn_reading *r, const nn_word_list *list)
{
    int given = r->options->words.word_bits;
    if (is_plainly_unpacked(r, list)) {
        nn_read_options options = *r->options;
        nn_reading plain = *r;
        options.words.word_bits = 0;
        plain.options = &options;
        return nn_read_word_list(&plain, list);
    }

    NN_REQUIRE(r, !given || !list->width || given == list->width,
               "its words have %d bits, and --word-bits says %d", list->width, given);
    memory m = {.list = list, .states_width = given || list->width};
    NN_TRY(nn_parse_words(r, list, &m.words));
    return read_memory(r, &m);
}

/* Each word takes whole bytes, the low one first. */
static nn_status read_raw_words(const nn_reading *r, const unsigned char *bytes, size_t size,
                                int width)
{
    size_t stride = ((size_t)width + 7) / 8;
    NN_REQUIRE(r, size % stride == 0, "its %zu bytes are not whole words of %d bits", size, width);
    memory m = {{.count = size / stride, .stride = stride + 8, .width = width},
                .states_width = true};
    NN_NEW(r->scratch, r->error, m.words.bits, m.words.count * m.words.stride);
    for (size_t i = 0; i < m.words.count; i++)
        memcpy(m.words.bits + i * m.words.stride, bytes + i * stride, stride);
    return read_memory(r, &m);
}

nn_status nn_read_raw(const nn_reading *r, const unsigned char *bytes, size_t size)
{
    const nn_read_options *o = r->options;
    nn_dtype dtype = o->dtype.is_set ? o->dtype : (nn_dtype){true, r->expected->type};
    nn_dtype held = nn_dtype_of_format(o->precision);
    if (!o->dtype.is_set && dtype.type == NN_F32 &&
        size == nn_count(r->expected) * (size_t)((nn_dtype_bits(held) + 7) / 8))
        dtype = held;
    /* Runtimes hand out 16-bit floats as float32. An input of that size may be a batch of two. */
    if (!o->dtype.is_set && (dtype.type == NN_BF16 || dtype.type == NN_F16) && !o->open_dims &&
        size == nn_count(r->expected) * sizeof(float))
        dtype.type = NN_F32;
    int bits = element_bits_of(r, dtype);
    if (o->words.word_bits || dtype.format != NN_FORMAT_UNSET || bits != nn_dtype_bits(dtype))
        return read_raw_words(r, bytes, size, o->words.word_bits ? o->words.word_bits : bits);

    size_t item = nn_types[dtype.type].size;
    NN_REQUIRE(r, size % item == 0, "it has %zu bytes, and %s %s takes %zu", size,
               nn_types[dtype.type].name, nn_shape_text(&r->expected->shape).text,
               nn_count(r->expected) * item);
    NN_TRY(nn_reading_allocate(r, dtype.type, size / item));
    memcpy(r->array->tensor.data, bytes, size);
    nn_swap_for_file(r->array->tensor.data, size / item, item, false);
    r->array->values = nn_type_in(dtype.type, NN_FLOATS) ? NN_VALUES_AUTO : NN_VALUES_STORED;
    return NN_OK;
}
