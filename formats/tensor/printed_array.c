#include "formats/tensor/printed_array.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void blank(char *from, const char *end)
{
    for (; from < end; from++)
        *from = *from == '\n' ? '\n' : ' ';
}

/* What follows `array(` or the like, if only a common factor lies between that and the bracket. */
static char *end_of_call(char *text, char *bracket)
{
    static const char *const calls[] = {"array(", "tensor(", "Tensor(", "matrix("};
    while (bracket > text && strchr("+-.0123456789e* \n", bracket[-1]))
        bracket--;
    for (size_t i = 0; i < NN_LENGTH(calls); i++) {
        size_t length = strlen(calls[i]);
        if ((size_t)(bracket - text) >= length && strncmp(bracket - length, calls[i], length) == 0)
            return bracket;
    }
    return NULL;
}

/* As in `x = [1 2; 3 4];`. */
static bool is_assignment(const char *text, const char *bracket)
{
    text += strspn(text, " \n");
    text += strcspn(text, " =,;\n");
    text += strspn(text, " ");
    return *text == '=' && text + 1 + strspn(text + 1, " \n") == bracket;
}

nn_status nn_unwrap_printed(const nn_reading *r, char *text)
{
    char *open = strchr(text, '['), *close = strrchr(text, ']');
    if (!open || close < open)
        return NN_OK;
    const char *dots = strstr(open, " ...");
    NN_REQUIRE(r, !dots || dots > close || !strchr(", \n", dots[4]),
               "it was printed with \"...\" in place of most values; save it with numpy.save");
    char *start = end_of_call(text, open);
    bool is_assigned = !start && is_assignment(text, open);
    if (!start && !is_assigned)
        return NN_OK;
    blank(text, start ? start : open);
    blank(close + 1, close + strcspn(close, start ? "" : "\n"));
    for (char *at = open; is_assigned && (at = memchr(at, ';', (size_t)(close - at)));)
        *at = at[1 + strspn(at + 1, " ")] == '\n' ? ' ' : '\n';
    return NN_OK;
}

nn_status nn_shape_of_lists(const nn_reading *r, const char *text, nn_shape *shape)
{
    size_t items[NN_MAX_RANK] = {0};
    nn_shape found = {0};
    int depth = 0;
    bool is_ragged = false, has_values = false;
    *shape = found;
    text += strspn(text, " \t\n");
    if (*text != '[')
        return NN_OK;
    do {
        if (*text == '[') {
            if (depth == NN_MAX_RANK)
                return NN_OK;
            if (depth > 0)
                items[depth - 1]++;
            items[depth++] = 0;
            is_ragged |= has_values && depth > found.rank;
            found.rank = depth > found.rank ? depth : found.rank;
        } else if (*text == ']') {
            depth--;
            is_ragged |= found.dim[depth] != 0 && found.dim[depth] != items[depth];
            found.dim[depth] = items[depth];
        } else {
            items[depth - 1]++;
            is_ragged |= depth != found.rank;
            has_values = true;
            text += strcspn(text, "[],; \t\n") - 1;
        }
        text += 1 + strspn(text + 1, ",; \t\n");
    } while (depth > 0 && *text);
    if (depth > 0 || *text || found.rank < 2)
        return NN_OK;
    NN_REQUIRE(r, !is_ragged, "its nested lists differ in length or depth");
    *shape = found;
    return NN_OK;
}

static bool is_times(const char *text)
{
    return strcmp(text, "*") == 0 || strcmp(text, "\u00d7") == 0;
}

/* Whether the row is like MATLAB's `1.0e+03 *`, its Live Editor's `10^3 ×` or Octave's `Common
 * scale factor is 1000`. The factor is 0 if it cannot be read. */
static bool is_factor(const nn_row *row, double *factor)
{
    static const char octave[] = "Common scale factor is ";
    char line[64] = "", *end;
    if (row->count > 5 || !strchr("0123456789C", row->cells[0][0]) ||
        (row->count > 2 && row->cells[0][0] != 'C'))
        return false;
    for (size_t i = 0; i < row->count; i++)
        snprintf(line + strlen(line), sizeof line - strlen(line), "%s%s", i ? " " : "",
                 row->cells[i]);
    bool is_worded = strncmp(line, octave, strlen(octave)) == 0;
    const char *number = line + (is_worded ? strlen(octave) : 0);
    *factor =
        strncmp(number, "10^", 3) == 0 ? pow(10, strtod(number + 3, &end)) : strtod(number, &end);
    if (is_worded || (end > number && is_times(end + strspn(end, " "))))
        return true;
    *factor = 0;
    return row->count == 2 && is_times(row->cells[1]) && strncmp(line, "10", 2) == 0;
}

/* `Columns 1 through 7`, `Columns 8 and 9:` or `Column 8`. */
static bool is_block_heading(const nn_row *row, size_t *first)
{
    const char *word = row->cells[0];
    if ((strcmp(word, "Columns") != 0 || row->count != 4) &&
        (strcmp(word, "Column") != 0 || row->count != 2))
        return false;
    *first = strtoul(row->cells[1], NULL, 10);
    return *first > 0;
}

/* As an exponent, so that the product is rounded once. */
static nn_status scale_row(const nn_reading *r, nn_row *row, int power)
{
    for (size_t i = 0; i < row->count; i++) {
        const char *cell = row->cells[i], *point = strchr(cell, '.');
        if (!*cell || cell[strspn(cell, "+-.0123456789")]) {
            NN_REQUIRE(r, !strpbrk(cell, "0123456789"),
                       "line %u: \"%.40s\" is not a plain number, as those under a common factor "
                       "are",
                       row->line, cell);
            continue;
        }
        if (point)
            r->array->rounding =
                fmax(r->array->rounding, 0.5 * pow(10, power - (double)strlen(point + 1)));
        row->cells[i] = nn_arena_format(r->scratch, "%s%se%d", cell, point ? "" : ".", power);
        if (!row->cells[i])
            return nn_out_of_memory(r->error);
    }
    return NN_OK;
}

static nn_status apply_factor(const nn_reading *r, nn_table *table)
{
    size_t kept = 0, first;
    int power = 0;
    bool has_factor = false;
    for (nn_row *row = table->rows; row < table->rows + table->count; row++) {
        double factor;
        if (is_factor(row, &factor)) {
            NN_REQUIRE(r, !has_factor, "line %u: it has a second common factor; save one matrix",
                       row->line);
            /* Copied from the Live Editor, 10^3 becomes 103. */
            power = isnormal(factor) && factor > 0 ? (int)lround(log10(factor)) : 0;
            NN_REQUIRE(r, fabs(factor / pow(10, power) - 1) < 1e-9,
                       "line %u: its common factor is not a power of ten like 1.0e+03; save the "
                       "matrix with writematrix",
                       row->line);
            NN_TRY(nn_reading_note(r, "line %u is a common factor", row->line));
            has_factor = true;
            continue;
        }
        if (has_factor && !is_block_heading(row, &first))
            NN_TRY(scale_row(r, row, power));
        table->rows[kept++] = *row;
    }
    table->count = kept;
    return NN_OK;
}

static nn_status join_blocks(const nn_reading *r, nn_table *table)
{
    size_t start = 0, height = 0, first;
    while (start < table->count && !(is_block_heading(&table->rows[start], &first) && first == 1))
        start++;
    const nn_row *block = table->rows + start;
    size_t total = table->count - start;
    while (1 + height < total && !is_block_heading(&block[1 + height], &first))
        height++;
    if (1 + height >= total)
        return NN_OK;
    nn_row *rows;
    NN_NEW(r->scratch, r->error, rows, height);
    for (size_t k = 0; k < total; k += 1 + height) {
        NN_REQUIRE(r, height > 0 && k + height < total && is_block_heading(&block[k], &first),
                   "line %u: its blocks of columns differ in height", block[k].line);
        for (size_t y = 0; y < height; y++) {
            const nn_row *part = &block[k + 1 + y];
            NN_REQUIRE(r, rows[y].count + 1 == first, "line %u: column %zu does not follow %zu",
                       part->line, first, rows[y].count);
            rows[y].line = k == 0 ? part->line : rows[y].line;
            for (size_t i = 0; i < part->count; i++)
                NN_APPEND(r->scratch, r->error, rows[y].cells, rows[y].count, part->cells[i]);
        }
    }
    *table = (nn_table){rows, height, table->delimiter};
    return nn_reading_note(r, "its blocks of columns go side by side");
}

nn_status nn_undo_matlab_layout(const nn_reading *r, nn_table *table)
{
    if (table->count == 0)
        return NN_OK;
    NN_TRY(apply_factor(r, table));
    return join_blocks(r, table);
}
