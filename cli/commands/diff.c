#include "report/diff.h"
#include "cli/inputs.h"
#include "formats/dump/reader.h"
#include "formats/io/output.h"
#include "report/html_diff.h"

static const nn_flag flags[] = {
    {"ops", "RANGE", "judge only these layers, such as 3,7-12"},
    {"exact", NULL, "any bit that differs from the profile's result is a fault"},
    {"map", "FILE", "says which file is which tensor, as the map that expose writes does"},
    {"padding", NN_PADDING_FORMS, "how raw files align the last axis or each row, in bytes"},
    {"net-json", "FILE", "the QNN converter's MODEL_net.json, for scales and layouts"},
    {"tensor", "INDEX|NAME", "the tensor that a single file holds, if not the model's output"},
    {"accumulator", NULL, "that file holds the layer's sums before rescaling"},
    {"fail-on", "WHAT", "exit with 1 on: incomplete (the default; a fault too) or only on a fault"},
    {"all", NULL, "list every layer and every fault"},
    {"html", "FILE", "also write a page with plots, which needs no network"},
    {"csv", "FILE", "also write a row for each layer"},
    {"junit", "FILE", "also write JUnit XML, with a test for each layer"},
    {0},
};

typedef struct {
    const nn_model *model;
    nn_diff_options options;
    nn_inputs inputs;
    const char **paths, **samples;
    size_t dump_count, sample_count;
    nn_dump *dumps;
} diff_job;

static const struct {
    const char *flag, *mark;
    void (*print)(FILE *, const nn_diff_result *);
} file_reports[] = {
    {"csv", NN_DIFF_CSV_MARK, nn_print_diff_csv},
    {"junit", NN_DIFF_JUNIT_MARK, nn_print_diff_junit},
};

static nn_status list_inferences(nn_cli *cli, diff_job *job)
{
    for (size_t i = 1; i < cli->operand_count; i++) {
        const char **paths;
        size_t count;
        NN_TRY(nn_list_dumps(cli->operands[i], &paths, &count, cli->arena, cli->error));
        for (size_t k = 0; k < count; k++)
            NN_APPEND(cli->arena, cli->error, job->paths, job->dump_count, paths[k]);
    }
    NN_TRY(nn_cli_list_samples(cli, &job->samples, &job->sample_count));
    NN_REQUIRE(cli, job->sample_count == 0 || job->sample_count == job->dump_count,
               "%s: it holds %zu samples for %zu dump%s", nn_flag_text(cli, "inputs"),
               job->sample_count, job->dump_count, job->dump_count == 1 ? "" : "s");
    NN_REQUIRE(cli, job->sample_count == 0 || job->inputs.given_count == 0,
               "give either -i or --inputs, not both");
    return NN_OK;
}

static nn_status read_dumps(nn_cli *cli, diff_job *job)
{
    const nn_plan_options *planning = &job->options.planning;
    nn_dump_options reading = {
        *planning, .map = nn_flag_text(cli, "map"), .tensor = nn_flag_text(cli, "tensor"),
        .holds_sums = nn_flag_given(cli, "accumulator"), .net_json = nn_flag_text(cli, "net-json")};
    NN_TRY(nn_parse_padding(nn_flag_text(cli, "padding"), &reading.padding, cli->error));
    NN_TRY(nn_cli_read_options(cli, planning, &reading.files));
    NN_NEW(cli->arena, cli->error, job->dumps, job->dump_count);
    for (size_t d = 0; d < job->dump_count; d++) {
        nn_inputs inputs = job->inputs;
        if (job->sample_count > 0)
            NN_TRY(nn_cli_read_sample(cli, job->model, planning, job->samples[d], cli->arena,
                                      &inputs));
        reading.planning.input_shapes = inputs.shapes;
        reading.fed = inputs.given_count > 0 ? inputs.tensors : NULL;
        NN_TRY(nn_read_dump(job->paths[d], job->model, &reading, &job->dumps[d], cli->arena,
                            cli->error));
    }
    return NN_OK;
}

/* An operator that nnref lacks only leaves a gap, but a model that is wrong in itself is trouble.
 */
static nn_status check_model(nn_cli *cli, const diff_job *job)
{
    const nn_graph *graph = &job->model->graphs[job->options.planning.graph];
    for (size_t i = 0; i < graph->layer_count; i++) {
        const nn_layer *layer = &graph->layers[i];
        if (!layer->refusal || (!layer->precompiled && layer->refusal_status == NN_UNSUPPORTED))
            continue;
        nn_error_set(cli->error, layer->refusal_status, "%s", layer->refusal);
        nn_blame_layer(cli->error, layer);
        return nn_error_within(cli->error, "%s", cli->operands[0]);
    }
    return NN_OK;
}

static nn_status prepare_job(nn_cli *cli, diff_job *job)
{
    nn_diff_options *options = &job->options;
    bool *chosen = NULL;
    NN_TRY(nn_cli_load_model(cli, cli->operands[0], &job->model));
    NN_TRY(nn_cli_plan_options(cli, job->model, &options->planning));
    NN_TRY(nn_cli_run_options(cli, &options->running));
    NN_TRY(check_model(cli, job));
    NN_TRY(nn_flag_layers(cli, "ops", &job->model->graphs[options->planning.graph], &chosen));
    options->chosen = chosen;
    options->exact = nn_flag_given(cli, "exact");
    NN_TRY(nn_cli_inputs(cli, job->model, &options->planning, &job->inputs));
    NN_TRY(list_inferences(cli, job));
    NN_TRY(read_dumps(cli, job));
    if (!nn_flag_given(cli, "profile") && !nn_flag_given(cli, "operands"))
        options->planning.profile = NULL;
    return NN_OK;
}

static nn_status write_page(nn_cli *cli, const nn_model *model, const nn_diff_result *result,
                            nn_output **page)
{
    FILE *stream;
    NN_TRY(nn_output_file(nn_flag_text(cli, "html"), NN_HTML_MARK, page, &stream, cli->error));
    NN_TRY(nn_cli_defer(cli, nn_output_free, *page));
    return nn_print_diff_html(stream, result, model, cli->operands[0], cli->arena, cli->error);
}

static nn_status write_file_reports(nn_cli *cli, const nn_model *model,
                                    const nn_diff_result *result)
{
    nn_output *outputs[NN_LENGTH(file_reports) + 1] = {0};
    if (nn_flag_given(cli, "html"))
        NN_TRY(write_page(cli, model, result, &outputs[NN_LENGTH(file_reports)]));
    for (size_t i = 0; i < NN_LENGTH(file_reports); i++) {
        const char *path = nn_flag_text(cli, file_reports[i].flag);
        FILE *stream;
        if (!path)
            continue;
        NN_TRY(nn_output_file(path, file_reports[i].mark, &outputs[i], &stream, cli->error));
        NN_TRY(nn_cli_defer(cli, nn_output_free, outputs[i]));
        file_reports[i].print(stream, result);
    }
    return nn_output_commit_all(outputs, NN_LENGTH(outputs), cli->error);
}

static nn_status diff(nn_cli *cli)
{
    diff_job job = {0};
    nn_diff_result result;
    int only_faults = 0;
    NN_TRY(nn_flag_choice(cli, "fail-on", "incomplete|fault", &only_faults));
    NN_TRY(prepare_job(cli, &job));
    NN_TRY(nn_diff(job.model, job.dumps, job.dump_count, &job.options, &result, cli->arena,
                   cli->error));
    NN_TRY(write_file_reports(cli, job.model, &result));
    cli->has_findings =
        only_faults ? result.verdict == NN_VERDICT_FAIL : result.verdict != NN_VERDICT_PASS;
    if (nn_flag_given(cli, "json"))
        return nn_json_print(nn_diff_json(&result), stdout, cli->error);
    nn_diff_style style = {cli->operands[0], nn_flag_given(cli, "all"), nn_cli_has_colour(stdout)};
    nn_print_diff(stdout, &result, &style);
    return NN_OK;
}

const nn_command nn_command_diff = {
    .name = "diff",
    .operands = "MODEL DUMP...",
    .summary = "Judge a back end's tensors layer by layer, and name the cause of a fault",
    .details =
        "A DUMP is one inference: a folder of tensors, an .npz, or a file with the model's "
        "output.\n"
        "A folder of such folders is several. -i and --inputs give the inputs that dumps lack.\n"
        "Example: nnref diff model.tflite device_dump",
    .min_operands = 2,
    .max_operands = SIZE_MAX,
    .flags = {flags, nn_input_flags, nn_sample_flags, nn_json_flags, nn_arithmetic_flags,
              nn_file_flags, nn_execution_flags},
    .run = diff,
};
