/* What the jobs that write models share. */
#ifndef NN_JOBS_NEW_MODEL_H
#define NN_JOBS_NEW_MODEL_H

#include "interp/write.h"
#include "jobs/job.h"
#include "report/json.h"

/* The model at `path`, for a changed copy that goes to the file `output`, or NULL for a folder. */
nn_original nn_original_at(nn_job *job, const char *path, const nn_model *model,
                           const char *output);

/* Loads a file that was just made in memory, which also shows that it is sound. */
nn_status nn_reload(nn_job *job, const nn_original *original, const nn_model_file *file,
                    const nn_model **model);

/* {"position", "index", "name", "op", "type", "shape"}, and the scale if it has one. */
json_t *nn_port_json(const nn_graph *graph, int id, const nn_tensor *tensor, size_t position);

#endif
