/* The picture that fits a fault's cause. */
#ifndef NN_REPORT_HTML_CAUSE_H
#define NN_REPORT_HTML_CAUSE_H

#include "report/html.h"
#include "validate/diff/explain/fault.h"

/* The device's function over the true one, the error by token and head, or the wrong weights.
 * Other faults get nothing. */
nn_status nn_html_cause(FILE *stream, const nn_graph *graph, const nn_fault *fault, nn_arena *arena,
                        nn_error *error);

#endif
