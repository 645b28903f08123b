/* The syntax of memory files: Xilinx .coe, Verilog .mem, Quartus .mif, and a C array. */
#include "formats/tensor/words.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

typedef struct {
    const nn_reading *r;
    const char *at;
    unsigned line;
    const char *marks;            /* characters that are tokens by themselves */
    const char *line_comments[4]; /* each runs to the end of its line */
    const char *open, *close;     /* of a block comment */
    const char *token;            /* "" at the end */
} scanner;

static bool starts_with(const char *text, const char *prefix)
{
    return prefix && strncmp(text, prefix, strlen(prefix)) == 0;
}

/* The length of the comment that starts here, or 0. */
static size_t comment_length(const scanner *s, const char *at)
{
    for (const char *const *start = s->line_comments; *start; start++)
        if (starts_with(at, *start))
            return strcspn(at, "\n");
    if (!starts_with(at, s->open))
        return 0;
    const char *end = strstr(at + strlen(s->open), s->close);
    return end ? (size_t)(end - at) + strlen(s->close) : strlen(at);
}

static nn_status advance(scanner *s)
{
    for (size_t skip; (skip = isspace((unsigned char)*s->at) ? 1 : comment_length(s, s->at));)
        for (; skip > 0; skip--)
            s->line += *s->at++ == '\n';
    const char *start = s->at;
    if (*start && strchr(s->marks, *start))
        s->at++;
    else
        while (!strchr(s->marks, *s->at) && !isspace((unsigned char)*s->at) &&
               !comment_length(s, s->at))
            s->at++;
    s->token = nn_arena_text(s->r->scratch, start, (size_t)(s->at - start));
    return s->token ? NN_OK : nn_out_of_memory(s->r->error);
}

static bool is(const scanner *s, const char *token)
{
    return strcasecmp(s->token, token) == 0;
}

static nn_status expect(scanner *s, const char *token)
{
    NN_REQUIRE(s->r, *s->token, "it ends where \"%s\" should come", token);
    NN_REQUIRE(s->r, is(s, token), "line %u: \"%.40s\" stands where \"%s\" should", s->line,
               s->token, token);
    return advance(s);
}

static nn_status parse_number(const scanner *s, const char *digits, int radix, size_t *value)
{
    char *end;
    errno = 0;
    unsigned long long number = strtoull(digits, &end, radix);
    NN_REQUIRE(s->r, isalnum((unsigned char)*digits) && !*end && !errno && number < SIZE_MAX / 2,
               "line %u: \"%.40s\" is not a number in radix %d", s->line, s->token, radix);
    *value = (size_t)number;
    return NN_OK;
}

static nn_status take_number(scanner *s, int radix, size_t *value)
{
    NN_TRY(parse_number(s, s->token, radix, value));
    return advance(s);
}

static nn_status take_word(scanner *s, nn_word_list *list, size_t address)
{
    NN_TRY(nn_place_word(s->r, list, address, (nn_word_token){s->token, s->line}));
    return advance(s);
}

static int radix_or(const nn_reading *r, int otherwise)
{
    return r->options->words.radix ? r->options->words.radix : otherwise;
}

static nn_status scan_bare_words(const nn_reading *r, const char *text, nn_word_list *list)
{
    scanner s = {r, text, 1, ",", {"//", "#", "--"}, "/*", "*/"};
    size_t address = 0;
    NN_TRY(advance(&s));
    while (*s.token) {
        if (*s.token == '@')
            NN_TRY(parse_number(&s, s.token + 1, 16, &address));
        NN_TRY(*s.token == '@' || is(&s, ",") ? advance(&s) : take_word(&s, list, address++));
    }
    return NN_OK;
}

/* As $writememb leaves them: a word for each value, with a 0 or 1 for each of its bits. */
static bool looks_binary(const nn_reading *r, const nn_word_list *list)
{
    size_t bits = 8 * nn_types[r->expected->type].size;
    for (size_t i = 0; i < list->count; i++) {
        const char *text = list->tokens[i].text;
        size_t length = text ? strlen(text) : bits;
        bool is_whole = length == bits || (r->expected->type == NN_F32 && length == 16) ||
                        (r->expected->type == NN_I64 && length == 32);
        if (!is_whole || (text && strspn(text, "01xXzZ") != length))
            return false;
    }
    return 2 * list->count > nn_count(r->expected);
}

nn_status nn_read_mem(const nn_reading *r, char *text)
{
    nn_word_list list = {0};
    NN_TRY(scan_bare_words(r, text, &list));
    list.radix = radix_or(r, looks_binary(r, &list) ? 2 : 16);
    return nn_read_word_list(r, &list);
}

static bool ends_with(const char *text, const char *suffix)
{
    size_t length = strlen(text), tail = strlen(suffix);
    return length >= tail && strcasecmp(text + length - tail, suffix) == 0;
}

/* A semicolon ends a statement, and the rest of its line is a comment unless it is another one. */
static nn_status end_coe_statement(scanner *s)
{
    const char *rest = s->at + strspn(s->at, " \t");
    bool goes_on = strncasecmp(rest, "memory_initialization_vector", 28) == 0;
    if (!goes_on)
        s->at += strcspn(s->at, "\n");
    return advance(s);
}

static nn_status read_coe_vector(scanner *s, nn_word_list *list)
{
    for (unsigned last_line = s->line; *s->token;) {
        if (is(s, ";") && s->line == last_line)
            break;
        last_line = is(s, ";") ? 0 : s->line;
        if (is(s, ";"))
            NN_TRY(end_coe_statement(s));
        else
            NN_TRY(is(s, ",") ? advance(s) : take_word(s, list, list->count));
    }
    return NN_OK;
}

nn_status nn_read_coe(const nn_reading *r, char *text)
{
    scanner s = {r, text, 1, ",;=", {"//", "#"}};
    nn_word_list list = {.radix = r->options->words.radix};
    NN_TRY(advance(&s));
    for (;;) {
        NN_REQUIRE(r, *s.token, "it has no memory_initialization_vector");
        if (is(&s, "memory_initialization_vector") || is(&s, "coefdata"))
            break;
        if (!ends_with(s.token, "radix")) {
            NN_TRY(is(&s, ";") ? end_coe_statement(&s) : advance(&s));
            continue;
        }
        size_t radix;
        NN_TRY(advance(&s));
        NN_TRY(expect(&s, "="));
        NN_TRY(take_number(&s, 10, &radix));
        NN_REQUIRE(r, radix == 2 || radix == 8 || radix == 10 || radix == 16,
                   "its radix is %zu, not 2, 8, 10 or 16", radix);
        list.radix = (int)radix;
    }
    NN_REQUIRE(r, list.radix, "it has no memory_initialization_radix; --radix gives one");
    NN_TRY(advance(&s));
    NN_TRY(expect(&s, "="));
    if (is(&s, ";"))
        NN_TRY(end_coe_statement(&s));
    NN_TRY(read_coe_vector(&s, &list));
    while (is(&s, ";"))
        NN_TRY(end_coe_statement(&s));
    NN_REQUIRE(r, !*s.token, "line %u: \"%.40s\" follows the semicolon that ends the words", s.line,
               s.token);
    return nn_read_word_list(r, &list);
}

typedef struct {
    nn_word_list list;
    size_t depth;
    int address_radix;
} mif;

static nn_status take_mif_radix(scanner *s, int *radix)
{
    *radix = is(s, "HEX")                   ? 16
             : is(s, "BIN")                 ? 2
             : is(s, "OCT")                 ? 8
             : is(s, "DEC") || is(s, "UNS") ? 10
                                            : 0;
    NN_REQUIRE(s->r, *radix, "line %u: the radix \"%.40s\" is not BIN, OCT, DEC, UNS or HEX",
               s->line, s->token);
    return advance(s);
}

static nn_status read_mif_setting(scanner *s, mif *m)
{
    bool is_depth = is(s, "DEPTH"), is_width = is(s, "WIDTH"), is_data = is(s, "DATA_RADIX");
    NN_REQUIRE(s->r, *s->token, "it ends before CONTENT BEGIN");
    NN_REQUIRE(s->r, is_depth || is_width || is_data || is(s, "ADDRESS_RADIX"),
               "line %u: \"%.40s\" is no setting of a .mif file", s->line, s->token);
    NN_TRY(advance(s));
    NN_TRY(expect(s, "="));
    if (is_width) {
        size_t width;
        NN_TRY(take_number(s, 10, &width));
        NN_REQUIRE(s->r, width >= 1 && width <= NN_MAX_WORD_BITS, "its WIDTH is not 1 to %d",
                   NN_MAX_WORD_BITS);
        m->list.width = (int)width;
    } else if (is_depth) {
        NN_TRY(take_number(s, 10, &m->depth));
    } else {
        NN_TRY(take_mif_radix(s, is_data ? &m->list.radix : &m->address_radix));
    }
    return expect(s, ";");
}

/* "A : words;" or "[A..B] : words;", where the words repeat to fill the range. */
static nn_status read_mif_row(scanner *s, mif *m)
{
    bool is_range = is(s, "[");
    size_t first, last = 0, count = 0;
    NN_REQUIRE(s->r, *s->token, "it is truncated: END is missing");
    if (is_range)
        NN_TRY(advance(s));
    NN_TRY(take_number(s, m->address_radix, &first));
    if (is_range) {
        NN_TRY(expect(s, "."));
        NN_TRY(expect(s, "."));
        NN_TRY(take_number(s, m->address_radix, &last));
        NN_TRY(expect(s, "]"));
    }
    NN_TRY(expect(s, ":"));
    for (; *s->token && !strchr(s->marks, *s->token); count++)
        NN_TRY(take_word(s, &m->list, first + count));
    NN_REQUIRE(s->r, count > 0, "line %u: an address has no word", s->line);
    NN_REQUIRE(s->r, !is_range || first + count <= last + 1,
               "line %u: the words overrun their range", s->line);
    for (size_t address = first; is_range && address <= last; address++) {
        nn_word_token token = m->list.tokens[first + (address - first) % count];
        token.is_filler = true;
        NN_TRY(nn_place_word(s->r, &m->list, address, token));
    }
    NN_REQUIRE(s->r, m->list.count <= m->depth, "line %u: an address is beyond DEPTH = %zu",
               s->line, m->depth);
    return expect(s, ";");
}

nn_status nn_read_mif(const nn_reading *r, char *text)
{
    scanner s = {r, text, 1, "=;:[].", {"--"}, "%", "%"};
    mif m = {{.radix = 16}, SIZE_MAX, 16};
    NN_TRY(advance(&s));
    if (!strchr(s.at, '=')) { /* Xilinx's kind: binary words alone */
        m.list.radix = radix_or(r, 2);
        NN_TRY(scan_bare_words(r, text, &m.list));
        return nn_read_word_list(r, &m.list);
    }
    while (!is(&s, "CONTENT"))
        NN_TRY(read_mif_setting(&s, &m));
    NN_TRY(advance(&s));
    NN_TRY(expect(&s, "BEGIN"));
    while (!is(&s, "END"))
        NN_TRY(read_mif_row(&s, &m));
    return nn_read_word_list(r, &m.list);
}

/* An array's type gives the width of its words, or says that it holds real numbers. */
static int c_type_bits(const scanner *s)
{
    const char *name = s->token + (*s->token == 'u');
    if (is(s, "float") || is(s, "double"))
        return -1;
    if (is(s, "char") || is(s, "short"))
        return is(s, "char") ? 8 : 16;
    long bits = starts_with(name, "int") && ends_with(name, "_t") ? strtol(name + 3, NULL, 10) : 0;
    return bits > 0 && bits <= 64 ? (int)bits : 0;
}

/* Leaves only the numbers of a float array, each on the line where it was. */
static void keep_c_floats(scanner *s, char *text)
{
    char *at = text;
    for (; at < s->at; at++)
        *at = *at == '\n' ? '\n' : ' ';
    for (int depth = 1; *at && depth > 0; at++) {
        size_t comment = comment_length(s, at);
        depth += (*at == '{') - (*at == '}');
        for (size_t i = 0; i < comment; i++)
            at[i] = at[i] == '\n' ? '\n' : ' ';
        if (strchr("{},", *at) || (strchr("fF", *at) && strchr(",} \t\n", at[1])))
            *at = ' ';
    }
    *at = '\0';
}

nn_status nn_read_c(const nn_reading *r, char *text)
{
    scanner s = {r, text, 1, ",;={}[]", {"//", "#"}, "/*", "*/"};
    int bits = 0;
    for (bool is_assigned = false; !is_assigned || !is(&s, "{");) {
        is_assigned = s.token && is(&s, "=");
        NN_TRY(advance(&s));
        NN_REQUIRE(r, *s.token, "it defines no array");
        bits = is(&s, ";") ? 0 : c_type_bits(&s) ? c_type_bits(&s) : bits;
    }
    if (bits < 0) {
        keep_c_floats(&s, text);
        return nn_read_table(r, text);
    }
    nn_word_list list = {.radix = 10, .width = r->options->words.word_bits ? 0 : bits};
    for (int depth = 0; (depth += is(&s, "{") - is(&s, "}")) > 0;) {
        NN_REQUIRE(r, *s.token, "it is truncated inside its array");
        if (strchr("{},", *s.token)) {
            NN_TRY(advance(&s));
            continue;
        }
        s.token = nn_arena_text(r->scratch, s.token, strcspn(s.token, "uUlL"));
        NN_TRY(s.token ? take_word(&s, &list, list.count) : nn_out_of_memory(r->error));
    }
    return nn_read_word_list(r, &list);
}
