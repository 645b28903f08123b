#include "jobs/bench.h"
#include "base/os.h"
#include "cli/inputs.h"
#include "system/process.h"

enum { MOST_RUNS = 1000000 };

static const nn_flag flags[] = {
    {"runs", "N", "how many runs to time; by default, about a second's worth"},
    {"layers", NULL, "time each layer too, and name its kernel"},
    {0},
};

static nn_status run(nn_cli *cli)
{
    int64_t runs = 0;
    NN_TRY(nn_flag_integer(cli, "runs", 1, MOST_RUNS, &runs));
    nn_bench_request request = {.runs = (size_t)runs, .times_layers = nn_flag_given(cli, "layers")};
    size_t start_memory = nn_peak_memory();
    uint64_t start = nn_now_ns();
    NN_TRY(nn_cli_model_setup(cli, cli->operands[0], &request.setup));
    double open_ms = (double)(nn_now_ns() - start) / 1e6;

    nn_benchmark benchmark;
    NN_TRY(nn_cli_input_request(cli, &request.setup.planning, &request.inputs));
    NN_TRY(nn_bench_job(cli->job, &request, &benchmark));
    benchmark.load_ms += open_ms;
    benchmark.start_memory = start_memory;
    if (nn_flag_given(cli, "json"))
        return nn_json_print(nn_benchmark_json(&benchmark), stdout, cli->error);
    nn_print_benchmark(stdout, &benchmark);
    return NN_OK;
}

const nn_command nn_command_bench = {
    .name = "bench",
    .operands = "MODEL",
    .summary = "Time a model's runs, or its layers",
    .details =
        "Inputs that have no file are random. A first run goes before those that are timed.\n"
        "Example: nnref bench model.tflite --threads 1 --layers",
    .min_operands = 1,
    .max_operands = 1,
    .flags = {flags, nn_input_flags, nn_json_flags, nn_arithmetic_flags, nn_file_flags,
              nn_execution_flags},
    .run = run,
};
