/* What `nnref info` says of a model. */
#ifndef NN_REPORT_INFO_H
#define NN_REPORT_INFO_H

#include "interp/plan.h"
#include "report/json.h"

typedef struct {
    const nn_model *model;
    size_t graph;
    const nn_plan *plan; /* a tolerant one; NULL if there is none, and then `problem` says why */
    const char *problem;
} nn_model_view;

void nn_print_info(FILE *stream, const nn_model_view *view);
json_t *nn_info_json(const nn_model_view *view);

/* A tensor's index, name, type, shape and quantization. The tensor is in the file's layout. */
json_t *nn_tensor_json(const nn_value *value, const nn_tensor *tensor);

#endif
