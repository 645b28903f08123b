/* Takes a float model and its quantized model through a folder of inputs, an input to a thread. */
#ifndef NN_JOBS_COMPARE_H
#define NN_JOBS_COMPARE_H

#include "formats/config/statistics_file.h"
#include "jobs/job.h"
#include "validate/check/target.h"

typedef struct {
    nn_model_setup floating, quantized; /* the second one's `running` serves both */
    nn_read_options reading;
    const char **samples; /* of all shards */
    size_t sample_count, ranked_count;
    nn_shard shard;
    const int *classes;      /* NULL, or by sample: its right class, or -1 */
    const nn_target *target; /* that remedies keep to; may be NULL */
    int feature_level;
} nn_compare_request;

/* The result does not depend on the number of threads. */
nn_status nn_compare_job(nn_job *job, const nn_compare_request *request, nn_comparison *comparison);

/* The float model's inputs take the shapes that a sample gave to the quantized one's. NULL stands
 * for the declared ones. */
nn_status nn_float_shapes(const nn_compare_request *request, const nn_inputs *inputs,
                          nn_shape **shapes, nn_arena *arena, nn_error *error);
/* The ranked samples are evenly spread over the folder, which is often sorted by class. */
bool nn_is_ranked(const nn_compare_request *request, size_t sample);

#endif
