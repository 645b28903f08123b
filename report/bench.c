#include "report/bench.h"

#include "report/text.h"
#include "validate/multiply_adds.h"

#include <string.h>

/* Of convolutions and matrix products, padding included. */
static double node_multiply_adds(const nn_benchmark *b, const nn_node *node)
{
    if (node->in.count < 2 || node->out.count < 1)
        return 0;
    int x = node->in.id[0], w = node->in.id[1], y = node->out.id[0];
    if (x == NN_OMITTED || w == NN_OMITTED || y == NN_OMITTED)
        return 0;
    return nn_multiply_adds(node->op->name, nn_runner_tensor(b->runner, x),
                            nn_runner_tensor(b->runner, w), nn_runner_tensor(b->runner, y));
}

static double multiply_adds(const nn_benchmark *b, size_t first, size_t end)
{
    double total = 0;
    for (size_t i = first; i < end; i++)
        for (size_t n = 0; n < b->graph->layers[i].node_count; n++)
            total += node_multiply_adds(b, &b->graph->nodes[b->graph->layers[i].first_node + n]);
    return total;
}

static const char *isa_of(const nn_benchmark *b)
{
    return nn_isa_name(b->graph->layer_count > 0 ? nn_plan_method(b->plan, 0).isa : NN_ISA_PLAIN);
}

static void add_timing(json_t *json, nn_timing t, double operations)
{
    nn_json_set(json, "median_ms", nn_json_number(t.median));
    nn_json_set(json, "min_ms", nn_json_number(t.least));
    nn_json_set(json, "multiply_adds", json_integer((json_int_t)operations));
}

static json_t *layers_json(const nn_benchmark *b)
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

json_t *nn_benchmark_json(const nn_benchmark *b)
{
    size_t peak = b->peak_memory;
    json_t *json = nn_json_report();
    add_timing(json, b->whole, multiply_adds(b, 0, b->graph->layer_count));
    nn_json_set(json, "runs", nn_json_count(b->runs));
    nn_json_set(json, "threads", nn_json_count(b->threads));
    nn_json_set(json, "isa", nn_json_text(isa_of(b)));
    nn_json_set(json, "profile", nn_json_text(nn_plan_profile(b->plan)->name));
    nn_json_set(json, "load_ms", nn_json_number(b->load_ms));
    nn_json_set(json, "first_run_ms", nn_json_number(b->first_ms));
    nn_json_set(json, "peak_memory_bytes", peak > 0 ? nn_json_count(peak) : json_null());
    nn_json_set(json, "start_memory_bytes",
                peak > 0 ? nn_json_count(b->start_memory) : json_null());
    if (b->layers)
        nn_json_set(json, "layers", layers_json(b));
    return json;
}

static void print_layer(FILE *stream, const nn_benchmark *b, size_t i)
{
    const nn_layer *layer = &b->graph->layers[i];
    nn_timing t = b->layers[i];
    double operations = multiply_adds(b, i, i + 1);
    char rate[32] = "";
    if (operations > 0 && t.median > 0)
        snprintf(rate, sizeof rate, "%.1f", operations / t.median / 1e6);
    fprintf(stream, "%5d  %-24s %-22s %9.4f %9.4f %7s  ", layer->index,
            nn_short_name(layer->source_op, 24).text, nn_plan_kernel(b->plan, i), t.median, t.least,
            rate);
    bool has_output = layer->out.count > 0 && layer->out.id[0] != NN_OMITTED;
    fprintf(stream, "%s\n",
            has_output ? nn_tensor_label(nn_runner_tensor(b->runner, layer->out.id[0])).text : "");
}

void nn_print_benchmark(FILE *stream, const nn_benchmark *b)
{
    if (b->layers) {
        fprintf(stream, "%5s  %-24s %-22s %9s %9s %7s  %s\n", "op", "type", "kernel", "median ms",
                "least ms", "GMAC/s", "output");
        for (size_t i = 0; i < b->graph->layer_count; i++)
            if (strcmp(nn_plan_kernel(b->plan, i), "folded") != 0)
                print_layer(stream, b, i);
        fputc('\n', stream);
    }
    fprintf(stream, "median %.3f ms, least %.3f ms, of %zu run%s on %zu thread%s (%s)\n",
            b->whole.median, b->whole.least, b->runs, b->runs == 1 ? "" : "s", b->threads,
            b->threads == 1 ? "" : "s", isa_of(b));
    double operations = multiply_adds(b, 0, b->graph->layer_count);
    if (operations > 0 && b->whole.median > 0)
        fprintf(stream, "%.3g million multiply-adds, at %.1f GMAC/s\n", operations / 1e6,
                operations / b->whole.median / 1e6);
    fprintf(stream, "load %.3f ms, first run %.3f ms", b->load_ms, b->first_ms);
    size_t peak = b->peak_memory;
    if (peak > 0)
        fprintf(stream, ", peak memory %s", nn_size_label(peak).text);
    fputc('\n', stream);
}
