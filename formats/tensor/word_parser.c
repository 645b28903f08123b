/* From the digits of a text file to the bits of its words. */
#include "formats/tensor/words.h"

#include <ctype.h>
#include <string.h>

enum { MAX_SKIP = 1 << 20, SPARE_BYTES = 32 << 20, BYTES_PER_VALUE = 256 };

nn_status nn_place_word(const nn_reading *r, nn_word_list *list, size_t address,
                        nn_word_token token)
{
    bool is_near = address <= list->count && !token.is_filler;
    NN_REQUIRE(r, is_near || address / 64 <= nn_count(r->expected) + MAX_SKIP / 64,
               "line %u: address 0x%zx lies far beyond the tensor's %zu values", token.line,
               address, nn_count(r->expected));
    NN_REQUIRE(r, !token.is_filler || ++list->fillers / 64 <= nn_count(r->expected) + MAX_SKIP / 16,
               "line %u: its ranges fill the memory over and over, past the limit for %zu values",
               token.line, nn_count(r->expected));
    while (list->count <= address)
        NN_APPEND(r->scratch, r->error, list->tokens, list->count,
                  ((nn_word_token){NULL, token.line}));
    list->tokens[address] = token;
    return NN_OK;
}

typedef struct {
    const char *digits;
    int radix;
    bool is_negative;
} numeral;

/* Takes off a sign, C's 0x and Verilog's 16'h. */
static numeral numeral_of(const char *text, int radix)
{
    numeral n = {text + (*text == '-' || *text == '+'), radix, *text == '-'};
    const char *tick = n.digits + strspn(n.digits, "0123456789");
    if (*tick == '\'') {
        tick += tolower((unsigned char)tick[1]) == 's';
        static const char letters[] = "bodh";
        const char *letter = tick[1] ? strchr(letters, tolower((unsigned char)tick[1])) : NULL;
        if (letter)
            n = (numeral){tick + 2, (int[]){2, 8, 10, 16}[letter - letters], n.is_negative};
    } else if (n.digits[0] == '0' && tolower((unsigned char)n.digits[1]) == 'x' && n.digits[2] &&
               !strpbrk(n.digits + 2, "xX") && radix != 2) {
        n = (numeral){n.digits + 2, 16, n.is_negative};
    }
    return n;
}

static int bits_per_digit(int radix)
{
    return radix == 2 ? 1 : radix == 8 ? 3 : 4;
}

static int digit_value(char c)
{
    int lower = tolower((unsigned char)c);
    return isdigit(lower) ? lower - '0' : lower >= 'a' && lower <= 'f' ? lower - 'a' + 10 : 99;
}

static size_t digit_count(const char *digits)
{
    size_t count = 0;
    for (; *digits; digits++)
        count += *digits != '_';
    return count;
}

static void multiply_add(unsigned char *word, size_t stride, unsigned factor, unsigned carry)
{
    for (size_t i = 0; i < stride; i++, carry >>= 8) {
        carry += word[i] * factor;
        word[i] = (unsigned char)carry;
    }
}

static int significant_bits(const unsigned char *word, size_t stride, unsigned char sign)
{
    while (stride > 0 && word[stride - 1] == sign)
        stride--;
    int bits = 8 * (int)stride;
    while (bits > 0 && !((word[stride - 1] ^ sign) >> (bits - 1) % 8))
        bits--;
    return bits;
}

/* The stride has room for the digits and a sign, which fills the rest of a negative word. */
static nn_status parse_word(const nn_reading *r, const nn_word_token *token, numeral n,
                            nn_words *words, size_t i)
{
    unsigned char *word = words->bits + i * words->stride,
                  *unknown = words->unknown + i * words->stride;
    bool has_unknown = false;
    NN_REQUIRE(r, digit_count(n.digits) > 0, "line %u: \"%.40s\" has no digits", token->line,
               token->text);
    for (const char *c = n.digits; *c; c++) {
        if (*c == '_')
            continue;
        bool is_unknown = strchr("xXzZuU?", *c) != NULL;
        NN_REQUIRE(r, is_unknown || digit_value(*c) < n.radix,
                   "line %u: \"%.40s\" has a digit that radix %d lacks", token->line, token->text,
                   n.radix);
        multiply_add(word, words->stride, (unsigned)n.radix,
                     is_unknown ? 0 : (unsigned)digit_value(*c));
        /* Verilog extends a leading x over the whole word. */
        if (is_unknown && (c == n.digits || n.radix == 10))
            memset(unknown, 0xff, words->stride);
        has_unknown |= is_unknown;
        if (has_unknown)
            multiply_add(unknown, words->stride, (unsigned)n.radix,
                         is_unknown ? (unsigned)n.radix - 1 : 0);
    }
    if (n.is_negative) {
        for (size_t k = 0; k < words->stride; k++)
            word[k] ^= 0xff;
        multiply_add(word, words->stride, 1, 1);
    }
    return NN_OK;
}

static bool has_c_prefix(const char *text)
{
    return text[0] == '0' && tolower((unsigned char)text[1]) == 'x';
}

/* Among bare hex words, 0x3f is a word whose second digit the simulator did not know. */
static bool prefixes_are_unknown_digits(const nn_word_list *list)
{
    size_t prefixed = 0;
    for (size_t i = 0; i < list->count; i++)
        prefixed += list->tokens[i].text && has_c_prefix(list->tokens[i].text);
    return list->radix != 10 && 2 * prefixed < list->count;
}

static numeral read_numeral(const char *text, int radix, bool is_bare)
{
    return is_bare && has_c_prefix(text) ? (numeral){text, radix} : numeral_of(text, radix);
}

static nn_status allocate_words(const nn_reading *r, const nn_word_list *list, int stated,
                                nn_words *words)
{
    size_t longest = stated > 64 ? (size_t)stated : 64;
    for (size_t i = 0; i < list->count; i++) {
        const nn_word_token *token = &list->tokens[i];
        if (!token->text)
            continue;
        numeral n = numeral_of(token->text, list->radix);
        size_t bits = (digit_count(n.digits) + 2) * (size_t)bits_per_digit(n.radix);
        NN_REQUIRE(r, bits <= 2 * (size_t)NN_MAX_WORD_BITS,
                   "line %u: a word is longer than %d bits", token->line, NN_MAX_WORD_BITS);
        longest = bits > longest ? bits : longest;
    }
    *words = (nn_words){.count = list->count, .stride = longest / 8 + 2};
    /* Every word takes the room of the longest. */
    size_t limit = SPARE_BYTES + BYTES_PER_VALUE * nn_most_values(r);
    if (list->count > limit / words->stride)
        return nn_fail(r->error, NN_LIMIT, "its words take more than the limit of %zu MiB",
                       limit >> 20);
    NN_NEW(r->scratch, r->error, words->bits, list->count * words->stride);
    NN_NEW(r->scratch, r->error, words->unknown, list->count * words->stride);
    return NN_OK;
}

nn_status nn_parse_words(const nn_reading *r, const nn_word_list *list, nn_words *words)
{
    int stated = list->width ? list->width : r->options->words.word_bits;
    bool is_bare = prefixes_are_unknown_digits(list);
    NN_TRY(allocate_words(r, list, stated, words));
    for (size_t i = 0; i < list->count; i++) {
        const nn_word_token *token = &list->tokens[i];
        if (!token->text) {
            memset(words->unknown + i * words->stride, 0xff, words->stride);
            continue;
        }
        numeral n = read_numeral(token->text, list->radix, is_bare);
        NN_TRY(parse_word(r, token, n, words, i));
        const unsigned char *word = words->bits + i * words->stride;
        unsigned char sign = word[words->stride - 1];
        int bits = significant_bits(word, words->stride, sign) + (sign != 0);
        NN_REQUIRE(r, !stated || bits <= stated,
                   "line %u: \"%.40s\" does not fit a word of %d bits", token->line, token->text,
                   stated);
        if (n.radix == 2 || n.radix == 16)
            bits = (int)digit_count(n.digits) * bits_per_digit(n.radix);
        words->width = bits > words->width ? bits : words->width;
    }
    if (stated)
        words->width = stated;
    return NN_OK;
}
