/* One row for each layer. */
#include "report/diff.h"

static void print_distance_fields(FILE *stream, nn_distance distance)
{
    if (distance.is_known)
        fprintf(stream, ",%.6g,%s", distance.max, nn_distance_unit(distance));
    else
        fputs(",,", stream);
}

static void print_next_field(FILE *stream, const char *text)
{
    fputc(',', stream);
    nn_print_csv_field(stream, text ? text : "");
}

void nn_print_diff_csv(FILE *stream, const nn_diff_result *result)
{
    fputs(NN_DIFF_CSV_MARK
          ",isolated_unit,accumulated,accumulated_unit,cause,detail,resolution,resolution_unit\n",
          stream);
    for (size_t i = 0; i < result->layer_count; i++) {
        const nn_layer_report *report = &result->layers[i];
        const nn_layer *layer = &result->graph->layers[report->layer];
        const nn_fault *fault = nn_fault_of(result, report->layer);
        fprintf(stream, "%d", layer->index);
        print_next_field(stream, layer->source_op);
        print_next_field(stream, layer->name);
        print_next_field(stream, nn_layer_status_name(report->status));
        print_next_field(stream, nn_basis_name(report->basis));
        print_distance_fields(stream, report->isolated);
        print_distance_fields(stream, report->accumulated);
        print_next_field(stream, fault ? fault->cause : NULL);
        print_next_field(stream, fault ? fault->evidence : report->note);
        print_distance_fields(stream, report->resolution);
        fputc('\n', stream);
    }
}
