/* Takes a float model and its quantized model through a folder of inputs, an input to a thread. */
#ifndef NN_JOBS_COMPARE_H
#define NN_JOBS_COMPARE_H

#include "formats/config/statistics_file.h"
#include "jobs/job.h"

typedef struct {
    nn_model_setup floating, quantized; /* the second one's `running` serves both */
    nn_read_options reading;
    const char **samples; /* of all shards */
    size_t sample_count, ranked_count;
    nn_shard shard;
} nn_compare_request;

/* The result does not depend on the number of threads. */
nn_status nn_compare_job(nn_job *job, const nn_compare_request *request, nn_comparison *comparison);

#endif
