/* The result of a diff as a page to send to a vendor. It holds no weights. */
#ifndef NN_REPORT_HTML_DIFF_H
#define NN_REPORT_HTML_DIFF_H

#include "report/diff.h"
#include "report/html.h"

/* `path` is the model's. */
nn_status nn_print_diff_html(FILE *stream, const nn_diff_result *result, const nn_model *model,
                             const char *path, nn_arena *arena, nn_error *error);

#endif
