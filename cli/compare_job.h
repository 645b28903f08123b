/* Takes two models through a folder of inputs, an input to a thread. */
#ifndef NN_CLI_COMPARE_JOB_H
#define NN_CLI_COMPARE_JOB_H

#include "cli/inputs.h"
#include "formats/config/statistics_file.h"

typedef struct {
    const char *path;
    const nn_model *model;
    nn_plan_options planning;
} nn_compared_model;

typedef struct {
    nn_compared_model floating, quantized;
    nn_run_options running;
    nn_read_options reading;
    const char **samples; /* of all shards */
    size_t sample_count, ranked_count;
    nn_shard shard;
} nn_compare_job;

/* The result does not depend on the number of threads. */
nn_status nn_cli_run_comparison(nn_cli *cli, const nn_compare_job *job, nn_comparison *comparison);

#endif
