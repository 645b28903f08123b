#include "base/os.h"
#include "cli/inputs.h"
#include "report/json.h"
#include "report/text.h"
#include "validate/multiply_adds.h"

#include <stdlib.h>
#include <string.h>

enum { FEWEST_RUNS = 3, MOST_DEFAULT_RUNS = 1000, MOST_RUNS = 1000000 };
#define DEFAULT_DURATION_MS 1000.0

static const nn_flag flags[] = {
    {"runs", "N", "how many runs to time; by default, about a second's worth"},
    {"layers", NULL, "time each layer too, and name its kernel"},
    {0},
};

typedef struct {
    double median, least;
} timing;

typedef struct {
    nn_cli *cli;
    const nn_plan *plan;
    const nn_graph *graph;
    nn_inputs inputs;
    nn_runner *runner;
    size_t runs, start_memory;
    double load_ms, first_ms;
    timing whole, *layers; /* NULL without --layers */
} benchmark;

static double ms_since(uint64_t start_ns)
{
    return (double)(nn_now_ns() - start_ns) / 1e6;
}

static int compare_times(const void *a, const void *b)
{
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

static timing summarize(double *times, size_t count)
{
    qsort(times, count, sizeof *times, compare_times);
    return (timing){(times[(count - 1) / 2] + times[count / 2]) / 2, times[0]};
}

/* Reading or making the inputs is left out of the time to load. */
static nn_status load(benchmark *b)
{
    nn_cli *cli = b->cli;
    const char *path = cli->operands[0];
    const nn_model *model;
    nn_plan_options planning;
    nn_run_options running;
    uint64_t start = nn_now_ns();
    NN_TRY(nn_cli_load_model(cli, path, &model));
    NN_TRY(nn_cli_plan_options(cli, model, &planning));
    if (!nn_flag_given(cli, "input"))
        NN_TRY(nn_cli_plan(cli, path, model, &planning, &b->plan));
    b->load_ms = ms_since(start);
    NN_TRY(nn_cli_inputs(cli, model, &planning, &b->inputs));

    start = nn_now_ns();
    planning.input_shapes = b->inputs.shapes;
    if (!b->plan)
        NN_TRY(nn_cli_plan(cli, path, model, &planning, &b->plan));
    NN_TRY(nn_cli_run_options(cli, &running));
    NN_TRY(nn_cli_runner(cli, b->plan, &running, &b->runner));
    b->load_ms += ms_since(start);

    b->graph = nn_plan_graph(b->plan);
    for (size_t k = 0; k < b->inputs.count; k++) {
        if (b->inputs.sources[k])
            continue;
        NN_TRY(nn_random_tensor(&b->inputs.tensors[k], k, cli->arena, cli->error));
        b->inputs.sources[k] = "random";
    }
    return NN_OK;
}

static nn_status time_layers(const benchmark *b, size_t first, size_t end, double *ms)
{
    uint64_t start = nn_now_ns();
    if (nn_runner_run_layers(b->runner, first, end, b->cli->error) != NN_OK)
        return nn_error_within(b->cli->error, "%s", b->cli->operands[0]);
    *ms = ms_since(start);
    return NN_OK;
}

static nn_status time_whole_runs(benchmark *b)
{
    nn_cli *cli = b->cli;
    size_t most = b->runs > 0 ? b->runs : MOST_DEFAULT_RUNS, done = 0;
    double *times, spent = 0;
    NN_NEW(cli->arena, cli->error, times, most);
    NN_TRY(nn_set_inputs(b->runner, &b->inputs, cli->error));
    NN_TRY(time_layers(b, 0, b->graph->layer_count, &b->first_ms));
    while (done < most && (b->runs > 0 || done < FEWEST_RUNS || spent < DEFAULT_DURATION_MS)) {
        NN_TRY(time_layers(b, 0, b->graph->layer_count, &times[done]));
        spent += times[done++];
    }
    b->runs = done;
    b->whole = summarize(times, done);
    return NN_OK;
}

/* In runs of their own, so that reading the clock does not count against the whole. */
static nn_status time_each_layer(benchmark *b)
{
    nn_cli *cli = b->cli;
    size_t count = b->graph->layer_count;
    double *times = nn_arena_alloc(cli->arena, count, b->runs * sizeof *times);
    if (!times)
        return nn_out_of_memory(cli->error);
    NN_NEW(cli->arena, cli->error, b->layers, count);
    for (size_t run = 0; run < b->runs; run++)
        for (size_t i = 0; i < count; i++)
            NN_TRY(time_layers(b, i, i + 1, &times[i * b->runs + run]));
    for (size_t i = 0; i < count; i++)
        b->layers[i] = summarize(times + i * b->runs, b->runs);
    return NN_OK;
}

/* Of convolutions and matrix products, padding included. */
static double node_multiply_adds(const benchmark *b, const nn_node *node)
{
    if (node->in.count < 2 || node->out.count < 1)
        return 0;
    int x = node->in.id[0], w = node->in.id[1], y = node->out.id[0];
    if (x == NN_OMITTED || w == NN_OMITTED || y == NN_OMITTED)
        return 0;
    return nn_multiply_adds(node->op->name, nn_runner_tensor(b->runner, x),
                            nn_runner_tensor(b->runner, w), nn_runner_tensor(b->runner, y));
}

static double multiply_adds(const benchmark *b, size_t first, size_t end)
{
    double total = 0;
    for (size_t i = first; i < end; i++)
        for (size_t n = 0; n < b->graph->layers[i].node_count; n++)
            total += node_multiply_adds(b, &b->graph->nodes[b->graph->layers[i].first_node + n]);
    return total;
}

/* The most that the process has had resident so far, or 0 where the system does not tell. getrusage
 * would count what the parent held before it started nnref. */
static size_t peak_memory(void)
{
    static const char key[] = "VmHWM:";
    size_t bytes = 0;
    char line[128];
    FILE *status = fopen("/proc/self/status", "r");
    if (!status)
        return 0;
    while (fgets(line, sizeof line, status))
        if (strncmp(line, key, strlen(key)) == 0)
            bytes = (size_t)strtoull(line + strlen(key), NULL, 10) << 10;
    fclose(status);
    return bytes;
}

static size_t thread_count(const benchmark *b)
{
    return b->cli->workers.threads > 1 ? b->cli->workers.threads : 1;
}

static const char *isa_of(const benchmark *b)
{
    return nn_isa_name(b->graph->layer_count > 0 ? nn_plan_method(b->plan, 0).isa : NN_ISA_PLAIN);
}

static void add_timing(json_t *json, timing t, double operations)
{
    nn_json_set(json, "median_ms", nn_json_number(t.median));
    nn_json_set(json, "min_ms", nn_json_number(t.least));
    nn_json_set(json, "multiply_adds", json_integer((json_int_t)operations));
}

static json_t *layers_json(const benchmark *b)
{
    json_t *list = json_array();
    for (size_t i = 0; i < b->graph->layer_count; i++) {
        const nn_layer *layer = &b->graph->layers[i];
        json_t *row = json_pack("{s:i,s:o,s:o,s:s}", "op", layer->index, "type",
                                nn_json_text(layer->source_op), "name", nn_json_text(layer->name),
                                "kernel", nn_plan_kernel(b->plan, i));
        add_timing(row, b->layers[i], multiply_adds(b, i, i + 1));
        nn_json_add(list, row);
    }
    return list;
}

static nn_status print_json(const benchmark *b)
{
    size_t peak = peak_memory();
    json_t *json = nn_json_report();
    add_timing(json, b->whole, multiply_adds(b, 0, b->graph->layer_count));
    nn_json_set(json, "runs", nn_json_count(b->runs));
    nn_json_set(json, "threads", nn_json_count(thread_count(b)));
    nn_json_set(json, "isa", nn_json_text(isa_of(b)));
    nn_json_set(json, "profile", nn_json_text(nn_plan_profile(b->plan)->name));
    nn_json_set(json, "load_ms", nn_json_number(b->load_ms));
    nn_json_set(json, "first_run_ms", nn_json_number(b->first_ms));
    nn_json_set(json, "peak_memory_bytes", peak > 0 ? nn_json_count(peak) : json_null());
    nn_json_set(json, "start_memory_bytes",
                peak > 0 ? nn_json_count(b->start_memory) : json_null());
    if (b->layers)
        nn_json_set(json, "layers", layers_json(b));
    return nn_json_print(json, stdout, b->cli->error);
}

static void print_layer(const benchmark *b, size_t i)
{
    const nn_layer *layer = &b->graph->layers[i];
    timing t = b->layers[i];
    double operations = multiply_adds(b, i, i + 1);
    char rate[32] = "";
    if (operations > 0 && t.median > 0)
        snprintf(rate, sizeof rate, "%.1f", operations / t.median / 1e6);
    printf("%5d  %-24s %-22s %9.4f %9.4f %7s  ", layer->index,
           nn_short_name(layer->source_op, 24).text, nn_plan_kernel(b->plan, i), t.median, t.least,
           rate);
    bool has_output = layer->out.count > 0 && layer->out.id[0] != NN_OMITTED;
    puts(has_output ? nn_tensor_label(nn_runner_tensor(b->runner, layer->out.id[0])).text : "");
}

static void print_text(const benchmark *b)
{
    if (b->layers) {
        printf("%5s  %-24s %-22s %9s %9s %7s  %s\n", "op", "type", "kernel", "median ms",
               "least ms", "GMAC/s", "output");
        for (size_t i = 0; i < b->graph->layer_count; i++)
            if (strcmp(nn_plan_kernel(b->plan, i), "folded") != 0)
                print_layer(b, i);
        putchar('\n');
    }
    printf("median %.3f ms, least %.3f ms, of %zu run%s on %zu thread%s (%s)\n", b->whole.median,
           b->whole.least, b->runs, b->runs == 1 ? "" : "s", thread_count(b),
           thread_count(b) == 1 ? "" : "s", isa_of(b));
    double operations = multiply_adds(b, 0, b->graph->layer_count);
    if (operations > 0 && b->whole.median > 0)
        printf("%.3g million multiply-adds, at %.1f GMAC/s\n", operations / 1e6,
               operations / b->whole.median / 1e6);
    printf("load %.3f ms, first run %.3f ms", b->load_ms, b->first_ms);
    size_t peak = peak_memory();
    if (peak > 0)
        printf(", peak memory %s", nn_size_label(peak).text);
    putchar('\n');
}

static nn_status run(nn_cli *cli)
{
    int64_t runs = 0;
    NN_TRY(nn_flag_integer(cli, "runs", 1, MOST_RUNS, &runs));
    benchmark b = {.cli = cli, .runs = (size_t)runs, .start_memory = peak_memory()};
    NN_TRY(load(&b));
    NN_TRY(time_whole_runs(&b));
    if (nn_flag_given(cli, "layers"))
        NN_TRY(time_each_layer(&b));
    if (nn_flag_given(cli, "json"))
        return print_json(&b);
    print_text(&b);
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
