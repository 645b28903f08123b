/* Times a model's runs, and its layers. */
#ifndef NN_JOBS_BENCH_H
#define NN_JOBS_BENCH_H

#include "jobs/job.h"
#include "report/bench.h"

typedef struct {
    nn_model_setup setup;
    nn_input_request inputs; /* those without a file are random */
    size_t runs;             /* 0 for about a second's worth */
    bool times_layers;
} nn_bench_request;

/* `load_ms` comes out as the time to plan. `start_memory` is the caller's to set. */
nn_status nn_bench_job(nn_job *job, const nn_bench_request *request, nn_benchmark *benchmark);

#endif
