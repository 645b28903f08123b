/* Labels in a spreadsheet, such as AudioSet's "index,mid,display_name". */
#include "formats/config/label_list.h"

#include "base/choices.h"
#include "formats/io/table.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_TITLE_ROWS = 20, MOST_BYTES = 4 << 20 };

/* The column with the likeliest of these headings, or -1. */
static int column_called(const nn_row *row, const char *headings)
{
    int column = -1, best = -1;
    for (size_t i = 0; i < row->count; i++) {
        int position = nn_choice_in_any_case(headings, row->cells[i]);
        if (position >= 0 && (column < 0 || position < best))
            column = (int)i, best = position;
    }
    return column;
}

static const char *cell_at(const nn_row *row, int column)
{
    return (size_t)column < row->count ? row->cells[column] : "";
}

static nn_status read_rows(const nn_row *header, const nn_row *end, nn_label_list *list,
                           nn_arena *arena, nn_error *error)
{
    int names = column_called(header, NN_LABEL_NAMES),
        numbers = column_called(header, NN_LABEL_NUMBERS);
    for (const nn_row *row = header + 1; row < end; row++) {
        const char *cell = cell_at(row, numbers);
        char *rest;
        double number = strtod(cell, &rest);
        /* Identifiers like n01440764 number nothing. */
        if (row == header + 1 && rest == cell && *cell)
            return NN_OK;
        NN_CHECK(error,
                 *cell && !*rest && number >= 0 && number < NN_MOST_CLASSES &&
                     number == floor(number),
                 "line %u: \"%.40s\" is not a label's number", row->line, cell);
        NN_APPEND(arena, error, list->at, list->count,
                  ((nn_label){(size_t)number, cell_at(row, names)}));
    }
    return NN_OK;
}

nn_status nn_read_table_labels(const char *text, nn_label_list *list, nn_arena *arena,
                               nn_error *error)
{
    nn_table table;
    if (strlen(text) > MOST_BYTES)
        return NN_OK;
    char *copy = nn_arena_text(arena, text, strlen(text));
    NN_TRY(copy ? nn_split_table(copy, &table, arena, error) : nn_out_of_memory(error));
    for (size_t k = 0; k < table.count && k < MOST_TITLE_ROWS && table.delimiter != ' '; k++)
        if (column_called(&table.rows[k], NN_LABEL_NAMES) >= 0 &&
            column_called(&table.rows[k], NN_LABEL_NUMBERS) >= 0)
            return read_rows(&table.rows[k], table.rows + table.count, list, arena, error);
    return NN_OK;
}
