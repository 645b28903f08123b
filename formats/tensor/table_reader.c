/* A table of numbers, or one column of a table, as a tensor. */
#include "formats/tensor/clocked_table.h"
#include "formats/tensor/printed_array.h"
#include "formats/tensor/words.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static bool is_whole(const char *cell)
{
    cell += *cell == '-' || *cell == '+';
    return *cell && !cell[strspn(cell, "0123456789")];
}

static bool is_hex(const char *cell)
{
    return strncasecmp(cell, "0x", 2) == 0 && !strpbrk(cell, ".pP");
}

/* A comma that is left inside a cell is a decimal one. */
static bool parse_real(const char *cell, bool as_float, double *value)
{
    if (strcasecmp(cell, "true") == 0 || strcasecmp(cell, "false") == 0) {
        *value = strcasecmp(cell, "true") == 0;
        return true;
    }
    char copy[400], *end;
    if (!*cell || strlen(cell) >= sizeof copy)
        return false;
    memcpy(copy, cell, strlen(cell) + 1);
    char *comma = strchr(copy, ',');
    if (comma)
        *comma = '.';
    errno = 0;
    *value = as_float ? strtof(copy, &end) : strtod(copy, &end);
    return !*end && !(errno == ERANGE && isinf(*value));
}

static bool is_data(const nn_reading *r, const nn_row *row)
{
    size_t numbers = 0, filled = 0;
    for (size_t i = 0; i < row->count; i++) {
        const char *cell = row->cells[i];
        double value;
        bool is_word =
            !cell[strspn(cell, "0123456789abcdefABCDEFxXzZ_")] &&
            (r->options->words.radix || (strlen(cell) >= 4 && strpbrk(cell, "0123456789xX")));
        filled += *cell != '\0';
        numbers += *cell && (parse_real(cell, false, &value) || is_word);
    }
    return 2 * numbers > filled;
}

static size_t first_filled(const nn_row *row)
{
    size_t i = 0;
    while (!*row->cells[i])
        i++;
    return i;
}

static size_t value_count(const nn_row *row)
{
    return row->count - first_filled(row);
}

static size_t cell_count(const nn_table *table)
{
    size_t count = 0;
    for (size_t i = 0; i < table->count; i++)
        count += value_count(&table->rows[i]);
    return count;
}

static bool is_remark(const nn_reading *r, char *cell)
{
    bool starts_as_number = strchr("0123456789+-.(#", *cell) != NULL;
    return !starts_as_number && !is_data(r, &(nn_row){&cell, 1});
}

/* A first or last column of names or remarks goes, if every row of values has it. */
static nn_status drop_text_column(const nn_reading *r, nn_table *table, bool is_first)
{
    size_t start = table->count, width = start > 0 ? table->rows[start - 1].count : 0;
    while (width > 1 && start > 0 && table->rows[start - 1].count == width &&
           is_remark(r, table->rows[start - 1].cells[is_first ? 0 : width - 1]))
        start--;
    size_t rows = table->count - start;
    if (rows < 2 || rows * (width - 1) < nn_count(r->expected) || !nn_is_size_known(r))
        return NN_OK;
    for (size_t i = 0; i < start; i++)
        if (is_data(r, &table->rows[i]))
            return NN_OK;
    for (nn_row *row = table->rows + start; row < table->rows + table->count; row++) {
        nn_row rest = {row->cells + is_first, width - 1, row->line};
        while (rest.count > 0 && !*rest.cells[rest.count - 1])
            rest.count--;
        *row = rest.count > 0 ? rest : *row;
    }
    return nn_reading_note(r, "the %s column is text, and is left out",
                           is_first ? "first" : "last");
}

static bool is_number(const char *cell, size_t number)
{
    return is_whole(cell) && strtoull(cell, NULL, 10) == number;
}

/* pandas heads unnamed columns 0, 1, 2... A lone 0 stands out only above numbers with points. */
static bool has_numbered_header(const nn_table *table)
{
    const nn_row *row = table->rows;
    for (size_t i = 1; row->count == 1 && i < table->count; i++)
        if (is_whole(table->rows[i].cells[0]))
            return false;
    size_t first = first_filled(row);
    for (size_t i = first; i < row->count; i++)
        if (!is_number(row->cells[i], i - first))
            return false;
    return true;
}

static bool has_row_numbers(const nn_table *table)
{
    size_t start = table->count > 0 && is_number(table->rows[0].cells[0], 1);
    for (size_t i = 0; i < table->count; i++)
        if (table->rows[i].count < 2 || !is_number(table->rows[i].cells[0], start + i))
            return false;
    return true;
}

/* Numbers that label rows or columns go only if exactly the tensor's values are left. */
static nn_status drop_numbering(const nn_reading *r, nn_table *table)
{
    size_t wanted = nn_count(r->expected);
    if (table->count == 0 || cell_count(table) == wanted)
        return NN_OK;
    nn_table body = {table->rows + 1, table->count - 1, table->delimiter};
    bool has_header = body.count > 0 && has_numbered_header(table);
    if (has_header && (cell_count(&body) == wanted ||
                       (cell_count(&body) - body.count == wanted && has_row_numbers(&body)))) {
        NN_TRY(nn_reading_note(r, "line %u numbers the columns", table->rows[0].line));
        *table = body;
    }
    bool may_be_value = table->count == 1 && !has_header;
    if (may_be_value || cell_count(table) - table->count != wanted || !has_row_numbers(table))
        return NN_OK;
    for (size_t i = 0; i < table->count; i++)
        table->rows[i].cells++, table->rows[i].count--;
    return nn_reading_note(r, "the first column numbers the rows");
}

/* One column of 0,25 from a European spreadsheet looks like two of whole numbers. */
static nn_status join_decimal_commas(const nn_reading *r, nn_table *table)
{
    if (table->delimiter != ',' || table->count != nn_count(r->expected) ||
        cell_count(table) == table->count)
        return NN_OK;
    bool is_certain = false;
    for (size_t i = 0; i < table->count; i++) {
        const nn_row *row = &table->rows[i];
        if (row->count > 2 || !is_whole(row->cells[0]) ||
            (row->count == 2 && strchr(row->cells[1], '.')))
            return NN_OK;
        is_certain |= row->count == 2 &&
                      (strlen(row->cells[1]) > 3 || strcmp(row->cells[0], "-0") == 0 ||
                       (row->cells[1][0] == '0' && row->cells[1][1] && strlen(row->cells[1]) != 3));
    }
    NN_REQUIRE(r, is_certain,
               "its commas may be decimal ones or may part two columns; write decimal "
               "points, or pick a column with --column");
    for (nn_row *row = table->rows; row < table->rows + table->count; row++)
        if (row->count == 2) {
            row->cells[0] = nn_arena_format(r->scratch, "%s.%s", row->cells[0], row->cells[1]);
            row->count = 1;
            if (!row->cells[0])
                return nn_out_of_memory(r->error);
        }
    return nn_reading_note(r, "its commas are decimal ones");
}

static nn_status check_orientation(const nn_reading *r, const nn_table *table)
{
    size_t columns = table->count ? value_count(table->rows) : 0;
    for (size_t i = 0; i < table->count; i++)
        if (value_count(&table->rows[i]) != columns)
            return NN_OK;
    r->array->columns = columns;
    size_t dims[NN_MAX_RANK], rank = 0;
    for (int d = 0; d < r->expected->shape.rank; d++)
        if (r->expected->shape.dim[d] != 1)
            dims[rank++] = r->expected->shape.dim[d];
    NN_REQUIRE(r,
               rank != 2 || dims[0] != columns || dims[1] != table->count || dims[0] == dims[1] ||
                   r->options->layout != NN_LAYOUT_AUTO,
               "it has %zu rows of %zu, and the tensor %zu rows of %zu; transpose it", table->count,
               columns, dims[0], dims[1]);
    return NN_OK;
}

/* A bad first value looks like a heading, and an empty cell at a row's end like a shorter row. */
static nn_status note_doubt(const nn_reading *r, const nn_table *table, const nn_row *heading)
{
    size_t odd = 1;
    while (odd < table->count && value_count(&table->rows[odd]) == value_count(table->rows))
        odd++;
    if (odd < table->count)
        r->array->doubt = nn_arena_format(r->arena, "line %u has %zu, and line %u has %zu",
                                          table->rows[0].line, value_count(table->rows),
                                          table->rows[odd].line, value_count(&table->rows[odd]));
    else if (heading)
        r->array->doubt = nn_arena_format(r->arena, "line %u, \"%.40s\", was taken for a heading",
                                          heading->line, heading->cells[first_filled(heading)]);
    else
        return NN_OK;
    return r->array->doubt ? NN_OK : nn_out_of_memory(r->error);
}

/* Sorted by name, f10 comes before f2. Values go by their places, which is then in doubt. */
static nn_status check_heading_order(const nn_reading *r, const nn_row *heading)
{
    const char *before = NULL, *late = NULL, *early = NULL;
    for (size_t i = first_filled(heading); i < heading->count; i++) {
        const char *cell = heading->cells[i];
        size_t stem = strcspn(cell, "0123456789");
        if (!is_whole(cell + stem) ||
            (before && (strncmp(before, cell, stem) != 0 || strcspn(before, "0123456789") != stem)))
            return NN_OK;
        if (before && !late && strtod(cell + stem, NULL) < strtod(before + stem, NULL))
            late = cell, early = before;
        before = cell;
    }
    NN_REQUIRE(r, !late,
               "line %u: the column \"%.40s\" comes after \"%.40s\"; put the columns in order, or "
               "remove the header to take them as they stand",
               heading->line, late, early);
    return NN_OK;
}

static nn_status list_cells(const nn_reading *r, nn_table table, nn_word_list *list)
{
    const nn_row *heading = NULL;
    NN_TRY(nn_undo_matlab_layout(r, &table));
    NN_TRY(drop_text_column(r, &table, true));
    NN_TRY(drop_text_column(r, &table, false));
    while (table.count > 0 && !is_data(r, &table.rows[0]))
        heading = table.rows++, table.count--;
    NN_REQUIRE(r, table.count > 0 || nn_count(r->expected) == 0,
               "it has no line of numbers; for hex words give --radix 16, and for one column of a "
               "table, --column");
    if (heading && table.count > 0 && heading->count == table.rows[0].count)
        NN_TRY(check_heading_order(r, heading));
    NN_TRY(drop_numbering(r, &table));
    NN_TRY(join_decimal_commas(r, &table));
    NN_TRY(check_orientation(r, &table));
    NN_TRY(note_doubt(r, &table, heading));
    NN_NEW(r->scratch, r->error, list->tokens, cell_count(&table));
    for (size_t k = 0; k < table.count; k++) {
        const nn_row *row = &table.rows[k];
        for (size_t i = first_filled(row); i < row->count; i++) {
            NN_REQUIRE(r, *row->cells[i], "line %u: value %zu is missing", row->line, i + 1);
            list->tokens[list->count++] = (nn_word_token){row->cells[i], row->line};
        }
    }
    return NN_OK;
}

static bool all_cells(const nn_word_list *list, bool (*test)(const char *))
{
    for (size_t i = 0; i < list->count; i++)
        if (!test(list->tokens[i].text))
            return false;
    return true;
}

static bool is_decimal_word(const char *cell)
{
    return is_whole(cell) || !cell[strspn(cell, "xXzZ")];
}

/* 1,234 is a thousand in one country and one in another. */
static nn_status check_commas(const nn_reading *r, const nn_word_list *list)
{
    const nn_word_token *doubtful = NULL;
    bool has_point = false, is_decimal = false;
    for (size_t i = 0; i < list->count; i++) {
        const nn_word_token *token = &list->tokens[i];
        const char *comma = strchr(token->text, ','), *digits = token->text + (*token->text == '-');
        has_point |= strchr(token->text, '.') != NULL;
        is_decimal |= comma && (strlen(comma) != 4 || *digits == '0' || comma - digits > 3);
        doubtful = comma && !doubtful ? token : doubtful;
    }
    NN_REQUIRE(r, !doubtful || (is_decimal && !has_point),
               "line %u: the comma in \"%.40s\" may group thousands or start the decimals; write "
               "numbers with a decimal point and no grouping",
               doubtful->line, doubtful->text);
    return NN_OK;
}

static nn_status parse_cell(const nn_reading *r, const nn_word_token *token, size_t i)
{
    nn_tensor *t = &r->array->tensor;
    const char *text = token->text;
    double value;
    errno = 0;
    if (t->type == NN_I64) {
        ((int64_t *)t->data)[i] = strtoll(text, NULL, 10);
        NN_REQUIRE(r, !errno, "line %u: %.40s does not fit int64", token->line, text);
    } else if (t->type == NN_U64) {
        uint64_t number = ((uint64_t *)t->data)[i] = strtoull(text, NULL, 10);
        NN_REQUIRE(r, !errno && (*text != '-' || number == 0), "line %u: %.40s does not fit uint64",
                   token->line, text);
    } else if (!parse_real(text, t->type == NN_F32, &value)) {
        NN_REQUIRE(r, errno != ERANGE,
                   "line %u: %.40s is too large for %s; for hex words give --radix 16", token->line,
                   text, nn_types[t->type].name);
        return nn_fail(
            r->error, NN_INVALID, "line %u: \"%.40s\" is not a number%s", token->line, text,
            text[strspn(text, "0123456789abcdefABCDEFxX")] ? ""
                                                           : "; for hex words give --radix 16");
    } else if (t->type == NN_F32) {
        ((float *)t->data)[i] = (float)value;
    } else {
        ((double *)t->data)[i] = value;
    }
    return NN_OK;
}

nn_status nn_read_table(const nn_reading *r, char *text)
{
    const nn_read_options *o = r->options;
    nn_table table;
    nn_word_list list = {0};
    bool starts_as_capture = strncmp(text, NN_ILA_HEADING ",", strlen(NN_ILA_HEADING ",")) == 0;
    nn_shape nested;
    NN_TRY(nn_unwrap_printed(r, text));
    NN_TRY(nn_shape_of_lists(r, text, &nested));
    NN_TRY(nn_split_table(text, &table, r->scratch, r->error));
    NN_REQUIRE(r, !starts_as_capture || nn_is_capture(&table),
               "its rows lack the columns of its header; is it cut short?");
    if (o->column || o->valid || nn_is_capture(&table))
        NN_TRY(nn_pick_column(r, &table, &list));
    else
        NN_TRY(list_cells(r, table, &list));

    /* Its count would be refused in the end, after each number had been parsed. */
    bool may_be_words = list.radix || o->words.radix || o->words.word_bits || o->words.order;
    size_t wanted = nn_count(r->expected);
    NN_REQUIRE(r, may_be_words || !nn_is_size_known(r) || list.count / 2 <= wanted + (1 << 16),
               "it has %zu values for %zu", list.count, wanted);

    /* Decimal fractions are values, whatever the flags say of the command's other files. */
    bool has_fractions = false;
    for (size_t i = 0; i < list.count; i++)
        has_fractions |= strchr(list.tokens[i].text, '.') != NULL;
    bool is_stored = o->values == NN_VALUES_STORED || o->words.word_bits || o->words.element_bits ||
                     (!nn_is_float(r->expected) && !all_cells(&list, is_whole));
    if (!list.radix && !has_fractions)
        list.radix = o->words.radix                                   ? o->words.radix
                     : all_cells(&list, is_hex)                       ? 16
                     : is_stored && all_cells(&list, is_decimal_word) ? 10
                                                                      : 0;
    if (list.radix)
        return nn_read_word_list(r, &list);

    NN_TRY(check_commas(r, &list));
    bool is_integer = !nn_is_float(r->expected) && all_cells(&list, is_whole);
    nn_type integers = r->expected->type == NN_U64 ? NN_U64 : NN_I64;
    nn_type floats = r->expected->type == NN_F32 ? NN_F32 : NN_F64;
    NN_TRY(nn_reading_allocate(r, is_integer ? integers : floats, list.count));
    for (size_t i = 0; i < list.count; i++)
        NN_TRY(parse_cell(r, &list.tokens[i], i));
    if (nested.rank > 0 && nn_span(&nested, 0, nested.rank) == list.count) {
        r->array->tensor.shape = nested;
        r->array->has_shape = true;
    }
    return NN_OK;
}
