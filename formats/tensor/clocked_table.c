#include "formats/tensor/clocked_table.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MAX_SIGNALS = 8, MAX_TITLE_ROWS = 20 };

typedef struct {
    size_t column;
    bool is_active_low;
} condition;

typedef struct {
    const nn_row *header, *radixes;
    size_t first_row, data;
    condition valid[MAX_SIGNALS];
    size_t valid_count;
} capture;

static const char *cell_at(const nn_row *row, size_t column)
{
    return column < row->count ? row->cells[column] : "";
}

/* Whether `name` is the heading, perhaps without its path in the design or its [7:0]. */
static bool is_called(const char *heading, const char *name, size_t length)
{
    for (const char *at = heading; at; at = strchr(at, '/') ? strchr(at, '/') + 1 : NULL)
        if (strncasecmp(at, name, length) == 0 && (at[length] == '\0' || at[length] == '['))
            return true;
    return false;
}

static const nn_row *row_with(const nn_table *table, const char *name, size_t length)
{
    for (size_t k = 0; k < table->count && k < MAX_TITLE_ROWS; k++)
        for (size_t i = 0; i < table->rows[k].count; i++)
            if (is_called(table->rows[k].cells[i], name, length))
                return &table->rows[k];
    return NULL;
}

static const nn_row *ila_header(const nn_table *table)
{
    return row_with(table, NN_ILA_HEADING, strlen(NN_ILA_HEADING));
}

bool nn_is_capture(const nn_table *table)
{
    return ila_header(table) != NULL;
}

static bool is_probe(const char *heading)
{
    return *heading && strncasecmp(heading, "Sample in ", 10) != 0 &&
           strcasecmp(heading, "TRIGGER") != 0 && strcasecmp(heading, "GAP") != 0;
}

/* From its [15:0]; 0 if the heading has none. */
static int width_of(const char *heading)
{
    const char *bracket = strrchr(heading, '[');
    char *colon = NULL;
    long high = bracket ? strtol(bracket + 1, &colon, 10) : 0;
    long low = colon && *colon == ':' ? strtol(colon + 1, NULL, 10) : -1;
    if (low < 0 || high < 0 || labs(high - low) >= NN_MAX_WORD_BITS)
        return 0;
    return (int)labs(high - low) + 1;
}

static nn_status refuse(const nn_reading *r, const nn_row *header, const char *problem)
{
    char names[256] = "";
    for (size_t i = 0; i < header->count; i++)
        if (is_probe(header->cells[i]))
            snprintf(names + strlen(names), sizeof names - strlen(names), "%s%s",
                     *names ? ", " : "", header->cells[i]);
    return nn_fail(r->error, NN_INVALID, "%s; its columns are %s", problem, names);
}

static nn_status find_column(const nn_reading *r, const nn_row *header, const char *name,
                             size_t length, size_t *column)
{
    size_t matches = 0;
    for (size_t i = 0; i < header->count; i++) {
        bool is_exact =
            strlen(header->cells[i]) == length && strncmp(header->cells[i], name, length) == 0;
        if (is_exact || is_called(header->cells[i], name, length))
            *column = i, matches++;
        if (is_exact)
            return NN_OK;
    }
    char problem[128];
    snprintf(problem, sizeof problem, "%s is called \"%.*s\"",
             matches ? "more than one column" : "no column", (int)length, name);
    return matches == 1 ? NN_OK : refuse(r, header, problem);
}

static nn_status find_named_signals(const nn_reading *r, const char *names, capture *c)
{
    for (const char *name = names; *name; name += *name == ',') {
        NN_REQUIRE(r, c->valid_count < MAX_SIGNALS, "--valid takes at most %d signals",
                   MAX_SIGNALS);
        condition *valid = &c->valid[c->valid_count++];
        valid->is_active_low = *name == '!';
        name += valid->is_active_low;
        size_t length = strcspn(name, ",");
        NN_TRY(find_column(r, c->header, name, length, &valid->column));
        name += length;
    }
    return NN_OK;
}

static bool is_signal(const capture *c, size_t column)
{
    for (size_t i = 0; i < c->valid_count; i++)
        if (c->valid[i].column == column)
            return true;
    return false;
}

static nn_status find_data(const nn_reading *r, capture *c)
{
    const char *name = r->options->column;
    if (name)
        return find_column(r, c->header, name, strlen(name), &c->data);
    for (int narrowest = 2; narrowest >= 0; narrowest -= 2) {
        size_t candidates = 0;
        for (size_t i = 0; i < c->header->count; i++)
            if (is_probe(c->header->cells[i]) && !is_signal(c, i) &&
                width_of(c->header->cells[i]) >= narrowest)
                c->data = i, candidates++;
        if (candidates == 1)
            return NN_OK;
    }
    return refuse(r, c->header, "--column has to say which column holds the tensor");
}

/* Without --valid: a lone one-bit probe that is called so. */
static nn_status guess_signal(const nn_reading *r, const nn_table *table, capture *c)
{
    size_t signals = 0, column = 0;
    for (size_t i = 0; i < c->header->count; i++)
        if (i != c->data && is_probe(c->header->cells[i]) && width_of(c->header->cells[i]) <= 1)
            column = i, signals++;
    const char *name = c->header->cells[column];
    const char *suffix = strstr(name, "valid") ? strstr(name, "valid") : strstr(name, "VALID");
    if (signals == 1 && suffix && (suffix[5] == '\0' || suffix[5] == '[')) {
        c->valid[c->valid_count++] = (condition){column};
        return nn_reading_note(r, "taking the rows where %s is 1", name);
    }
    if (signals > 0 && table->count - c->first_row > nn_count(r->expected))
        return refuse(r, c->header,
                      "it has more rows than the tensor has values, so --valid has to "
                      "name the signal that marks them");
    return NN_OK;
}

/* Vivado starts the row with "Radix - ", and a spreadsheet may have moved that column. */
static bool starts_radixes(const char *cell)
{
    return strncasecmp(cell, "Radix", 5) == 0;
}

static nn_status find_radix(const nn_reading *r, const capture *c, int *radix)
{
    static const struct {
        const char *name;
        int radix;
    } known[] = {{"HEX", 16}, {"BIN", 2}, {"OCT", 8}, {"UNSIGNED", 10}, {"SIGNED", 10}};
    *radix = r->options->words.radix ? r->options->words.radix : 16;
    if (!c->radixes)
        return NN_OK;
    const char *name = cell_at(c->radixes, c->data);
    name = starts_radixes(name) && strrchr(name, ' ') ? strrchr(name, ' ') + 1 : name;
    for (size_t i = 0; i < NN_LENGTH(known); i++)
        if (strncasecmp(name, known[i].name, strlen(known[i].name)) == 0) {
            *radix = known[i].radix;
            return NN_OK;
        }
    return nn_fail(r->error, NN_INVALID,
                   "line %u: the radix \"%.40s\" is not HEX, BINARY, OCTAL, SIGNED or UNSIGNED",
                   c->radixes->line, name);
}

static nn_status is_valid_row(const nn_reading *r, const capture *c, const nn_row *row,
                              bool *is_valid)
{
    *is_valid = true;
    for (const condition *valid = c->valid; valid < c->valid + c->valid_count; valid++) {
        const char *cell = cell_at(row, valid->column), *digits = cell + strspn(cell, "-0");
        NN_REQUIRE(r, *cell && (!*digits || strcmp(digits, "1") == 0),
                   "line %u: the signal %s is \"%.40s\", not 0 or 1", row->line,
                   c->header->cells[valid->column], cell);
        *is_valid &= (*digits == '1') != valid->is_active_low;
    }
    return NN_OK;
}

static nn_status find_header(const nn_reading *r, const nn_table *table, capture *c)
{
    const char *name = r->options->column ? r->options->column : r->options->valid;
    NN_REQUIRE(r, table->count > 0, "it is empty");
    c->header = ila_header(table);
    if (!c->header) {
        name += *name == '!';
        c->header = row_with(table, name, strcspn(name, ","));
    }
    c->header = c->header ? c->header : table->rows;
    c->first_row = (size_t)(c->header - table->rows) + 1;
    for (size_t i = 0; c->first_row < table->count && !c->radixes && i < c->header[1].count; i++)
        if (starts_radixes(c->header[1].cells[i]))
            c->radixes = &table->rows[c->first_row++];
    return NN_OK;
}

nn_status nn_pick_column(const nn_reading *r, const nn_table *table, nn_word_list *list)
{
    capture c = {0};
    NN_TRY(find_header(r, table, &c));
    if (r->options->valid)
        NN_TRY(find_named_signals(r, r->options->valid, &c));
    NN_TRY(find_data(r, &c));
    if (nn_is_capture(table)) {
        if (!r->options->valid)
            NN_TRY(guess_signal(r, table, &c));
        NN_TRY(find_radix(r, &c, &list->radix));
        list->width = width_of(c.header->cells[c.data]);
    }
    for (size_t k = c.first_row; k < table->count; k++) {
        const nn_row *row = &table->rows[k];
        bool is_valid;
        NN_TRY(is_valid_row(r, &c, row, &is_valid));
        nn_word_token token = {cell_at(row, c.data), row->line};
        NN_REQUIRE(r, !is_valid || *token.text, "line %u: the column \"%.60s\" is empty", row->line,
                   c.header->cells[c.data]);
        if (is_valid)
            NN_TRY(nn_place_word(r, list, list->count, token));
    }
    return NN_OK;
}
