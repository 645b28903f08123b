#include "jobs/bench.h"

#include "base/os.h"
#include "system/process.h"

#include <stdlib.h>
#include <string.h>

enum { FEWEST_RUNS = 3, MOST_DEFAULT_RUNS = 1000 };
#define DEFAULT_DURATION_MS 1000.0

static double ms_since(uint64_t start_ns)
{
    return (double)(nn_now_ns() - start_ns) / 1e6;
}

static int compare_times(const void *a, const void *b)
{
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

static nn_timing summarize(double *times, size_t count)
{
    qsort(times, count, sizeof *times, compare_times);
    return (nn_timing){(times[(count - 1) / 2] + times[count / 2]) / 2, times[0]};
}

/* Reading or making the inputs is left out of the time to load. */
static nn_status load(nn_job *job, const nn_bench_request *request, nn_benchmark *b)
{
    nn_model_setup setup = request->setup;
    nn_inputs inputs;
    uint64_t start = nn_now_ns();
    if (request->inputs.file_count == 0)
        NN_TRY(nn_job_plan(job, &setup, &b->plan));
    b->load_ms = ms_since(start);
    NN_TRY(nn_job_inputs(job, &setup, &request->inputs, &inputs));

    start = nn_now_ns();
    setup.planning.input_shapes = inputs.shapes;
    if (!b->plan || inputs.shapes)
        NN_TRY(nn_job_plan(job, &setup, &b->plan));
    NN_TRY(nn_job_runner(job, b->plan, &setup.running, &b->runner));
    b->load_ms += ms_since(start);

    b->graph = nn_plan_graph(b->plan);
    for (size_t k = 0; k < inputs.count; k++) {
        if (inputs.sources[k])
            continue;
        NN_TRY(nn_random_tensor(&inputs.tensors[k], k, job->arena, job->error));
        inputs.sources[k] = "random";
    }
    return nn_set_inputs(b->runner, &inputs, job->error);
}

static nn_status time_layers(nn_job *job, const nn_benchmark *b, size_t first, size_t end,
                             double *ms)
{
    uint64_t start = nn_now_ns();
    NN_TRY(nn_runner_run_layers(b->runner, first, end, job->error));
    *ms = ms_since(start);
    return NN_OK;
}

static nn_status time_whole_runs(nn_job *job, nn_benchmark *b)
{
    size_t most = b->runs > 0 ? b->runs : MOST_DEFAULT_RUNS, done = 0;
    double *times, spent = 0;
    NN_NEW(job->arena, job->error, times, most);
    NN_TRY(time_layers(job, b, 0, b->graph->layer_count, &b->first_ms));
    while (done < most && (b->runs > 0 || done < FEWEST_RUNS || spent < DEFAULT_DURATION_MS)) {
        NN_TRY(time_layers(job, b, 0, b->graph->layer_count, &times[done]));
        spent += times[done++];
    }
    b->runs = done;
    b->whole = summarize(times, done);
    return NN_OK;
}

/* In runs of their own, so that reading the clock does not count against the whole. */
static nn_status time_each_layer(nn_job *job, nn_benchmark *b)
{
    size_t count = b->graph->layer_count;
    double *times = nn_arena_alloc(job->arena, count, b->runs * sizeof *times);
    if (!times)
        return nn_out_of_memory(job->error);
    NN_NEW(job->arena, job->error, b->layers, count);
    for (size_t run = 0; run < b->runs; run++)
        for (size_t i = 0; i < count; i++)
            NN_TRY(time_layers(job, b, i, i + 1, &times[i * b->runs + run]));
    for (size_t i = 0; i < count; i++)
        b->layers[i] = summarize(times + i * b->runs, b->runs);
    return NN_OK;
}

nn_status nn_bench_job(nn_job *job, const nn_bench_request *request, nn_benchmark *benchmark)
{
    size_t threads = request->setup.running.workers.threads;
    *benchmark = (nn_benchmark){.runs = request->runs, .threads = threads > 1 ? threads : 1};
    NN_TRY(load(job, request, benchmark));
    if (time_whole_runs(job, benchmark) != NN_OK ||
        (request->times_layers && time_each_layer(job, benchmark) != NN_OK))
        return nn_error_within(job->error, "%s", request->setup.path);
    benchmark->peak_memory = nn_peak_memory();
    return NN_OK;
}
