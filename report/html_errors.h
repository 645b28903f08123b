/* Where a tensor is wrong, in three plots. */
#ifndef NN_REPORT_HTML_ERRORS_H
#define NN_REPORT_HTML_ERRORS_H

#include "report/html.h"

/* A heat map, the errors by channel and their histogram. The last axis holds the channels. Tensors
 * that differ in size or lack data get no plots. */
nn_status nn_html_errors(FILE *stream, const nn_tensor *expected, const nn_tensor *actual,
                         nn_arena *arena, nn_error *error);

#endif
