/* Text as rows of cells, however NumPy, a spreadsheet or a logic analyser delimited them. */
#ifndef NN_FORMATS_IO_TABLE_H
#define NN_FORMATS_IO_TABLE_H

#include "base/arena.h"

typedef struct {
    char **cells; /* trimmed and unquoted; empty ones at the end are left out */
    size_t count;
    unsigned line;
} nn_row;

typedef struct {
    nn_row *rows; /* without empty lines and comments */
    size_t count;
    char delimiter; /* ' ' for any white space */
} nn_table;

/* The cells point into the text, which is changed. */
nn_status nn_split_table(char *text, nn_table *table, nn_arena *arena, nn_error *error);

#endif
