/* Writes a model with its layers as outputs, and beside it the map that diff reads them by. */
#ifndef NN_JOBS_EXPOSE_H
#define NN_JOBS_EXPOSE_H

#include "jobs/job.h"

typedef struct {
    const char *path;
    const nn_model *model;
    const bool *layers; /* by position; NULL for all */
    int last;           /* the position of the layer that ends the new model, or -1 */
    const char *output;
} nn_expose_request;

typedef struct {
    const nn_model *model;
    const char *map_path;
    json_t *map;
} nn_expose_outcome;

nn_status nn_expose_job(nn_job *job, const nn_expose_request *request, nn_expose_outcome *outcome);

#endif
