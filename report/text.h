/* Users' names, made safe for where they are shown. */
#ifndef NN_REPORT_TEXT_H
#define NN_REPORT_TEXT_H

#include "base/tensor.h"

#include <stdio.h>

typedef struct {
    char text[512];
} nn_label;

/* For a terminal: control characters and invalid bytes become '?'. A name of more than `width`
 * characters, 8 to 120, loses its middle. Use it as nn_short_name(name, 40).text */
nn_label nn_short_name(const char *name, size_t width);
/* The same, at full length. */
void nn_print_text(FILE *stream, const char *text);

/* A path in a command that the user is to paste into the shell: one word, which names that very
 * file and is not taken for a flag. Controls and invalid bytes never reach the terminal. */
void nn_print_path_argument(FILE *stream, const char *path);

/* Quoted if need be, and never taken for a formula by a spreadsheet. */
void nn_print_csv_field(FILE *stream, const char *text);
/* For an element's content or a quoted attribute. */
void nn_print_html(FILE *stream, const char *text);

/* "int8 [1,28,28,1]" */
nn_label nn_tensor_label(const nn_tensor *t);
/* "1.5 MiB" */
nn_label nn_size_label(uint64_t bytes);

#endif
