/* What a provider says that it ran on the NPU. */
#include "report/check.h"
#include "report/json.h"
#include "report/text.h"

enum { SHOWN_LAYERS = 10 };

static void print_cpu_side(FILE *stream, const nn_assignment *a, nn_check_style style)
{
    fprintf(stream, "  CPU: %zu node%s", a->cpu_nodes, a->cpu_nodes == 1 ? "" : "s");
    for (size_t k = 0; k < a->cpu_type_count; k++)
        fprintf(stream, "%s%s", k ? ", " : ": ", nn_short_name(a->cpu_types[k], 48).text);
    fputc('\n', stream);
    size_t shown =
        style.all || a->cpu_layer_count <= SHOWN_LAYERS ? a->cpu_layer_count : SHOWN_LAYERS;
    for (size_t k = 0; k < shown; k++)
        fprintf(stream, "  CPU: op %d %s \"%s\"\n", a->cpu_layers[k]->index,
                nn_short_name(a->cpu_layers[k]->source_op, 48).text,
                nn_short_name(a->cpu_layers[k]->name, 48).text);
    if (shown < a->cpu_layer_count)
        fprintf(stream, "  CPU: %zu more, which --all lists\n", a->cpu_layer_count - shown);
}

static const char *conclusion(const nn_assignment *a)
{
    if (a->npu_nodes == 0 || a->running_subgraphs == 0)
        return "By these counts nothing ran on the NPU, so a clean diff says nothing about it.";
    if (nn_assignment_falls_back(a))
        return "Part of the model ran on the CPU, and a clean diff of that part says nothing about "
               "the NPU.";
    return a->cpu_nodes == 0
               ? "Everything ran on the NPU."
               : "The CPU has no more nodes than the conversions at the model's edges.";
}

void nn_print_assignment(FILE *stream, const nn_assignment *a, nn_check_style style)
{
    size_t nodes = a->npu_nodes + a->cpu_nodes;
    fputs("the provider's assignment", stream);
    if (a->sessions > 1)
        fprintf(stream, ", in the last of the log's %zu sessions", a->sessions);
    fprintf(stream, "\n  NPU: %zu of %zu nodes (%.1f%%)", a->npu_nodes, nodes,
            100.0 * (double)a->npu_nodes / (double)nodes);
    if (a->npu_subgraphs >= 0)
        fprintf(stream, " in %d subgraph%s", a->npu_subgraphs, a->npu_subgraphs == 1 ? "" : "s");
    if (a->running_subgraphs >= 0)
        fprintf(stream, "; %d actually ran there", a->running_subgraphs);
    fputc('\n', stream);
    if (a->cpu_nodes > 0)
        print_cpu_side(stream, a, style);
    nn_print_wrapped(stream, "  ", conclusion(a));
    fputc('\n', stream);
}

static json_t *count_or_null(int count)
{
    return count < 0 ? json_null() : json_integer(count);
}

json_t *nn_assignment_json(const nn_assignment *a)
{
    json_t *types = json_array(), *ops = json_array();
    for (size_t k = 0; k < a->cpu_type_count; k++)
        nn_json_add(types, nn_json_text(a->cpu_types[k]));
    for (size_t k = 0; k < a->cpu_layer_count; k++)
        nn_json_add(ops, json_integer(a->cpu_layers[k]->index));
    return json_pack("{so so so so so so sb}", "npu_nodes", nn_json_count(a->npu_nodes),
                     "cpu_nodes", nn_json_count(a->cpu_nodes), "npu_subgraphs",
                     count_or_null(a->npu_subgraphs), "running_subgraphs",
                     count_or_null(a->running_subgraphs), "cpu_types", types, "cpu_ops", ops,
                     "falls_back", nn_assignment_falls_back(a));
}
