#include "formats/io/table.h"

#include <csv.h>
#include <string.h>

/* A spreadsheet's #N/A or #DIV/0! is a bad value, not a comment. */
static bool is_comment(const char *line)
{
    line += strspn(line, " \t\"");
    if (line[0] != '#')
        return line[0] == '%' || strncmp(line, "//", 2) == 0 || strncmp(line, "```", 3) == 0 ||
               strncmp(line, ">>", 2) == 0;
    size_t capitals = strspn(line + 1, "ABCDEFGHIJKLMNOPQRSTUVWXYZ");
    char next = line[1 + capitals];
    return capitals == 0 || (next != '!' && next != '?' && next != '/');
}

/* Titles may hold any punctuation, so only lines that start with a number have a say, if there are
 * any. A comma comes last because it may be a decimal one, unless a space follows it. */
static char find_delimiter(const char *text, bool hears_all)
{
    enum { ENOUGH_LINES = 10000 };
    static const char candidates[] = ";\t|,";
    if (strncmp(text, "sep=", 4) == 0 && text[4] && strchr(candidates, text[4]))
        return text[4];
    size_t lines_with[sizeof candidates] = {0}, spaced_commas = 0, lines = 0;
    for (const char *at = text; *at && lines < ENOUGH_LINES; at += *at == '\n') {
        const char *first = at + strspn(at, " \t\"'[(,;|+-.");
        bool counts = hears_all || (*first >= '0' && *first <= '9'), is_quoted = false,
             is_spaced = false;
        unsigned seen = 0;
        for (; *at && *at != '\n'; at++) {
            is_quoted ^= *at == '"';
            const char *candidate = counts && !is_quoted ? strchr(candidates, *at) : NULL;
            bool is_inner = *at != '\t' || (at > first && at[strspn(at, " \t")] > '\n');
            seen |= candidate && is_inner ? 1U << (candidate - candidates) : 0;
            is_spaced |= candidate && *at == ',' && (at[1] == ' ' || at[1] == '\t');
        }
        lines += counts;
        spaced_commas += is_spaced;
        for (size_t i = 0; candidates[i]; i++)
            lines_with[i] += seen >> i & 1;
    }
    if (lines == 0 && !hears_all)
        return find_delimiter(text, true);
    if (2 * spaced_commas > lines)
        return ',';
    for (size_t i = 0; candidates[i]; i++)
        if (2 * lines_with[i] >= lines && lines_with[i] > 0)
            return candidates[i];
    return ' ';
}

/* Brackets are what Python prints around a list; those of probe[7:0] stay. So do parentheses, which
 * in a spreadsheet mean a negative number. */
static char *trim(char *cell)
{
    cell += strspn(cell, " \t\"'[{");
    const char *padding = strchr(cell, '[') ? " \t\"'" : " \t\"']};";
    size_t length = strlen(cell);
    while (length > 0 && strchr(padding, cell[length - 1]))
        cell[--length] = '\0';
    return cell;
}

/* libcsv hands over each cell after it has read it, so the cells can take the place of the text. */
typedef struct {
    char *start, *end;
    size_t count;
} cells;

static void take_cell(void *cell, size_t length, void *context)
{
    cells *taken = context;
    if (length > 0)
        memcpy(taken->end, cell, length);
    taken->end[length] = '\0';
    taken->end += length + 1;
    taken->count++;
}

static nn_status split_line(struct csv_parser *parser, char *line, nn_row *row, nn_arena *arena,
                            nn_error *error)
{
    bool is_spaced = csv_get_delim(parser) == ' ';
    for (char *tab = line; is_spaced && (tab = strchr(tab, '\t'));)
        *tab = ' ';
    cells taken = {line, line};
    size_t length = strlen(line), count = 0;
    if (csv_parse(parser, line, length, take_cell, NULL, &taken) != length ||
        csv_fini(parser, take_cell, NULL, &taken) != 0)
        return nn_out_of_memory(error);
    NN_NEW(arena, error, row->cells, taken.count);
    for (char *at = taken.start, *next; at < taken.end; at = next) {
        next = at + strlen(at) + 1;
        char *cell = trim(at);
        if (*cell || !is_spaced)
            row->cells[count++] = cell;
        if (*cell)
            row->count = count;
    }
    return NN_OK;
}

static nn_status split_lines(struct csv_parser *parser, char *text, nn_table *table,
                             nn_arena *arena, nn_error *error)
{
    for (unsigned number = 1; *text; number++) {
        char *line = text;
        text += strcspn(text, "\n");
        if (*text)
            *text++ = '\0';
        if (is_comment(line) || strncmp(line, "sep=", 4) == 0)
            continue;
        char *remark = strstr(line, " # ");
        if (remark)
            *remark = '\0';
        nn_row row = {.line = number};
        NN_TRY(split_line(parser, line, &row, arena, error));
        if (row.count > 0)
            NN_APPEND(arena, error, table->rows, table->count, row);
    }
    return NN_OK;
}

nn_status nn_split_table(char *text, nn_table *table, nn_arena *arena, nn_error *error)
{
    *table = (nn_table){.delimiter = find_delimiter(text, false)};
    struct csv_parser parser;
    if (csv_init(&parser, 0) != 0)
        return nn_out_of_memory(error);
    csv_set_delim(&parser, (unsigned char)table->delimiter);
    nn_status status = split_lines(&parser, text, table, arena, error);
    csv_free(&parser);
    return status;
}
