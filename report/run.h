/* What `nnref run` says of a model's outputs. */
#ifndef NN_REPORT_RUN_H
#define NN_REPORT_RUN_H

#include "formats/config/labels.h"
#include "interp/model.h"
#include "report/json.h"

/* The size of the last axis that is longer than 1. */
size_t nn_class_count(const nn_tensor *tensor);

/* The tensor is in the file's layout. `labels` may be NULL, or not fit this output. */
void nn_print_output(FILE *stream, const nn_value *value, const nn_tensor *tensor,
                     const nn_labels *labels);
json_t *nn_output_json(const nn_value *value, const nn_tensor *tensor, const nn_labels *labels);

#endif
