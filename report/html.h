/* The frame and the plots of the HTML reports. A page is one file, with no script, and its policy
 * lets it load nothing. */
#ifndef NN_REPORT_HTML_H
#define NN_REPORT_HTML_H

#include "report/text.h"

#define NN_HTML_MARK "<meta name=\"generator\" content=\"nnref\">"

/* Like fprintf, but the text of every %s is escaped, so markup can only be in the format.
 * It knows %s, %d, %zu, %e, %f, %g and %%, without `*`. */
void nn_html(FILE *stream, const char *format, ...) NN_PRINTF(2, 3);

void nn_html_begin(FILE *stream, const char *command, const char *subject);
void nn_html_end(FILE *stream);

typedef enum { NN_TINT_PLAIN, NN_TINT_GOOD, NN_TINT_WARNING, NN_TINT_BAD } nn_tint;
/* The name of its CSS class. */
const char *nn_tint_class(nn_tint tint);

/* The box that a page starts with. */
void nn_html_banner(FILE *stream, nn_tint tint, const char *headline, const char *sentence);
/* A table's start, with headings like "op#|type", where # marks a column of numbers. */
void nn_html_table(FILE *stream, const char *headings);

/* Bars, and perhaps a line, over numbered positions. NaN leaves a gap, and an infinity reaches the
 * edge. Positions that are too many to draw share a bar, which shows their worst. */
typedef struct {
    const char *title, *x_title, *y_title;
    size_t count;
    const double *bars, *line;
    const char *bars_name, *line_name; /* for the legend of a plot that has both */
    const nn_tint *tints;              /* NULL, or for each bar */
    const char *const *tips;           /* NULL, or what the pointer shows on each bar */
    const int *numbers;                /* NULL, or what each position is called */
    double x_first, x_step;            /* otherwise: position i is x_first + i * x_step */
    bool is_wide, is_logarithmic, low_is_bad;
} nn_plot;

void nn_html_plot(FILE *stream, const nn_plot *plot);

enum { NN_HEAT_SIDE = 64 };

/* Errors on a grid of at most NN_HEAT_SIDE squared cells, which stands for a larger one. */
typedef struct {
    const char *title, *x_title, *y_title, *unit;
    size_t rows, columns, full_rows, full_columns;
    double cells[NN_HEAT_SIDE][NN_HEAT_SIDE];
} nn_heat_map;

void nn_html_heat_map(FILE *stream, const nn_heat_map *map);

#endif
