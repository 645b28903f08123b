#include "formats/io/table.h"

#include <string.h>

/* A spreadsheet's #N/A or #DIV/0! is a bad value, not a comment. */
static bool is_comment(const char *line)
{
    line += strspn(line, " \t\"");
    if (line[0] != '#')
        return line[0] == '%' || strncmp(line, "//", 2) == 0 || strncmp(line, "```", 3) == 0;
    size_t capitals = strspn(line + 1, "ABCDEFGHIJKLMNOPQRSTUVWXYZ");
    char next = line[1 + capitals];
    return capitals == 0 || (next != '!' && next != '?' && next != '/');
}

/* Titles may hold any punctuation, so only lines that start with a number have a say, if there are
 * any. A comma comes last because it may be a decimal one, unless a space follows it. */
static char find_delimiter(const char *text, bool hears_all)
{
    static const char candidates[] = ";\t|,";
    if (strncmp(text, "sep=", 4) == 0 && text[4] && strchr(candidates, text[4]))
        return text[4];
    size_t lines_with[sizeof candidates] = {0}, spaced_commas = 0, lines = 0;
    for (const char *at = text; *at; at += *at == '\n') {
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

static nn_status split_line(char *line, char delimiter, nn_row *row, nn_arena *arena,
                            nn_error *error)
{
    const char *delimiters = delimiter == ' ' ? " \t" : (const char[]){delimiter, '\0'};
    size_t room = 1;
    for (const char *at = line; (at = strpbrk(at, delimiters)); at++)
        room++;
    NN_NEW(arena, error, row->cells, room);

    size_t count = 0;
    for (bool is_last = false; !is_last;) {
        char *end = line;
        for (bool is_quoted = false; *end && (is_quoted || !strchr(delimiters, *end)); end++)
            is_quoted ^= *end == '"';
        is_last = *end == '\0';
        *end = '\0';
        char *cell = trim(line);
        if (*cell || delimiter != ' ')
            row->cells[count++] = cell;
        if (*cell)
            row->count = count;
        line = end + 1;
    }
    return NN_OK;
}

nn_status nn_split_table(char *text, nn_table *table, nn_arena *arena, nn_error *error)
{
    *table = (nn_table){.delimiter = find_delimiter(text, false)};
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
        NN_TRY(split_line(line, table->delimiter, &row, arena, error));
        if (row.count > 0)
            NN_APPEND(arena, error, table->rows, table->count, row);
    }
    return NN_OK;
}
