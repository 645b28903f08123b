/* The reports of `nnref bench`. */
#ifndef NN_REPORT_BENCH_H
#define NN_REPORT_BENCH_H

#include "interp/runner.h"
#include "report/json.h"

typedef struct {
    double median, least; /* in milliseconds */
} nn_timing;

typedef struct {
    const nn_plan *plan;
    const nn_graph *graph;
    nn_runner *runner;
    size_t runs, threads;
    size_t start_memory, peak_memory; /* 0 where the system does not tell */
    double load_ms, first_ms;
    nn_timing whole, *layers; /* NULL if the layers were not timed */
} nn_benchmark;

void nn_print_benchmark(FILE *stream, const nn_benchmark *benchmark);
json_t *nn_benchmark_json(const nn_benchmark *benchmark);

#endif
