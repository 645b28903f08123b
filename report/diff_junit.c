/* One test case for each layer. Unchecked layers are skipped; so that an incomplete verdict does
 * not show as green, a last case stands for the coverage. */
#include "report/diff.h"

static void print_outcome(FILE *stream, const char *element, const char *type, const char *message)
{
    fprintf(stream, "><%s", element);
    if (type)
        fprintf(stream, " type=\"%s\"", type);
    fputs(" message=\"", stream);
    nn_print_html(stream, message);
    fputs("\"/></testcase>\n", stream);
}

static void print_layer_case(FILE *stream, const nn_diff_result *result,
                             const nn_layer_report *report)
{
    const nn_layer *layer = &result->graph->layers[report->layer];
    const nn_fault *fault = nn_fault_of(result, report->layer);
    fprintf(stream, "  <testcase classname=\"nnref.diff\" name=\"op %d ", layer->index);
    nn_print_html(stream, nn_short_name(layer->source_op, 60).text);
    fputc(' ', stream);
    nn_print_html(stream, nn_short_name(layer->name, 120).text);
    fputc('"', stream);
    if (fault)
        print_outcome(stream, "failure", fault->cause, fault->evidence);
    else if (report->status == NN_LAYER_UNCHECKED)
        print_outcome(stream, "skipped", NULL, report->note ? report->note : "unchecked");
    else
        fputs("/>\n", stream);
}

void nn_print_diff_junit(FILE *stream, const nn_diff_result *result)
{
    bool is_incomplete = result->verdict == NN_VERDICT_INCOMPLETE;
    size_t failures = is_incomplete;
    for (size_t i = 0; i < result->layer_count; i++)
        failures += result->layers[i].status == NN_LAYER_FAULT;
    fprintf(stream,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n" NN_DIFF_JUNIT_MARK
            " tests=\"%zu\" failures=\"%zu\" errors=\"0\" skipped=\"%zu\">\n",
            result->layer_count + is_incomplete, failures,
            result->layer_count - result->checked_count);
    for (size_t i = 0; i < result->layer_count; i++)
        print_layer_case(stream, result, &result->layers[i]);
    if (is_incomplete) {
        fputs("  <testcase classname=\"nnref.diff\" name=\"coverage\"", stream);
        print_outcome(stream, "failure", "incomplete", nn_verdict_sentence(result).text);
    }
    fputs("</testsuite>\n", stream);
}
