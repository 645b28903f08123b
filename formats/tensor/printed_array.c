#include "formats/tensor/printed_array.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static void blank(char *from, const char *end)
{
    for (; from < end; from++)
        *from = *from == '\n' ? '\n' : ' ';
}

nn_status nn_unwrap_printed(const nn_reading *r, char *text)
{
    char *open = strchr(text, '['), *close = strrchr(text, ']');
    if (!open || close < open)
        return NN_OK;
    const char *dots = strstr(open, " ...");
    NN_REQUIRE(r, !dots || dots > close || !strchr(", \n", dots[4]),
               "it was printed with \"...\" in place of most values; save it with numpy.save");
    char *call = text + strspn(text, " \n");
    call += strspn(call, "abcdefghijklmnopqrstuvwxyzT.");
    if (*call == '(' && call + 1 + strspn(call + 1, " \n") == open && !strchr(close, '[')) {
        /* TensorFlow prints `shape=(2, 2)` and the like after the numbers too. */
        blank(text, open);
        blank(close + 1, strchr(close, '\0'));
    }
    return NN_OK;
}

/* The power of ten in a row like `1.0e+03 *`. */
static bool is_factor(const nn_row *row, int *power)
{
    char *end;
    double factor = strtod(row->cells[0], &end);
    const char *sign = row->count == 1 ? end + strspn(end, " \t") : *end ? "" : row->cells[1];
    if (row->count > 2 || end == row->cells[0] || strcmp(sign, "*") != 0 || !isnormal(factor) ||
        factor < 0)
        return false;
    *power = (int)lround(log10(factor));
    return fabs(factor / pow(10, *power) - 1) < 1e-9;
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
        if (is_factor(row, &power)) {
            NN_REQUIRE(r, !has_factor, "line %u: it has a second common factor; save one matrix",
                       row->line);
            NN_TRY(nn_reading_note(r, "line %u is a common factor", row->line));
            has_factor = true;
            continue;
        }
        NN_REQUIRE(r,
                   row->count > 2 || !strchr(row->cells[row->count - 1], '*') ||
                       !strchr("0123456789", row->cells[0][0]),
                   "line %u: its common factor is not a power of ten, as MATLAB's are", row->line);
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
    NN_TRY(apply_factor(r, table));
    return join_blocks(r, table);
}
