/* Gives the device many layers at a time, and turns its answers into observations. */
#ifndef NN_JOBS_PROBE_BENCH_H
#define NN_JOBS_PROBE_BENCH_H

#include "jobs/device/runs.h"
#include "jobs/side_by_side.h"
#include "validate/probe/agreement.h"

typedef struct {
    nn_job *job;
    nn_model_setup like;
    nn_runner *runner;
    nn_tensor *values; /* of one inference of that model */
    nn_device_runs *runs;
    nn_probe_result *result;
    bool has_run;                                /* any model at all */
    bool takes_batches;                          /* until it refuses one */
    int refusals[NN_FAMILY_COUNT], all_refusals; /* of single layers */
} nn_bench;

nn_status nn_run_experiments(nn_bench *bench, const nn_experiment *experiments, size_t count,
                             nn_observations *observations);
/* Layers of the user's model, on inputs from this seed. */
nn_status nn_run_own_layers(nn_bench *bench, const nn_unit_group *group, uint64_t seed,
                            nn_observations *observations);

#endif
