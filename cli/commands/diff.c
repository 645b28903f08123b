#include "jobs/diff.h"
#include "cli/inputs.h"
#include "formats/config/profile_file.h"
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
    {"save-profile", "FILE", "also write the inferred device, for --profile to hold dumps to"},
    {"junit", "FILE", "also write JUnit XML, with a test for each layer"},
    {0},
};

static nn_status read_request(nn_cli *cli, nn_diff_request *request)
{
    nn_model_setup setup;
    bool *chosen;
    NN_TRY(nn_cli_model_setup(cli, cli->operands[0], &setup));
    NN_TRY(nn_flag_layers(cli, "ops", nn_entry_graph(&setup), &chosen));
    *request = (nn_diff_request){setup.path, setup.model, .dumps = cli->operands + 1,
                                 .dump_count = cli->operand_count - 1,
                                 .samples = nn_flag_text(cli, "inputs")};
    NN_TRY(nn_cli_input_request(cli, &setup.planning, &request->inputs));

    request->options = (nn_diff_options){.planning = setup.planning,
                                         .running = setup.running,
                                         .chosen = chosen,
                                         .exact = nn_flag_given(cli, "exact")};
    if (!nn_flag_given(cli, "profile") && !nn_flag_given(cli, "operands"))
        request->options.planning.profile = NULL;

    request->reading = (nn_dump_options){setup.planning, request->inputs.reading,
                                         .tensor = nn_flag_text(cli, "tensor"),
                                         .holds_sums = nn_flag_given(cli, "accumulator")};
    NN_TRY(nn_flag_file(cli, "map", &request->reading.map));
    NN_TRY(nn_flag_file(cli, "net-json", &request->reading.net_json));
    return nn_parse_padding(nn_flag_text(cli, "padding"), &request->reading.padding, cli->error);
}

typedef struct {
    nn_job_output html, csv, junit, profile;
} report_files;

/* They are opened before the work, so that a bad path is refused at once. */
static nn_status open_files(nn_cli *cli, report_files *files)
{
    NN_TRY(nn_job_file(cli->job, nn_flag_text(cli, "html"), NN_HTML_MARK, &files->html));
    NN_TRY(nn_job_file(cli->job, nn_flag_text(cli, "csv"), NN_DIFF_CSV_MARK, &files->csv));
    NN_TRY(
        nn_job_file(cli->job, nn_flag_text(cli, "save-profile"), NN_PROFILE_MARK, &files->profile));
    return nn_job_file(cli->job, nn_flag_text(cli, "junit"), NN_DIFF_JUNIT_MARK, &files->junit);
}

static nn_status write_files(nn_cli *cli, const nn_diff_request *request,
                             const nn_diff_result *result, const report_files *files)
{
    if (files->html.output)
        NN_TRY(nn_print_diff_html(files->html.stream, result, request->model, request->path,
                                  cli->arena, cli->error));
    if (files->csv.output)
        nn_print_diff_csv(files->csv.stream, result);
    if (files->junit.output)
        nn_print_diff_junit(files->junit.stream, result);
    nn_profile device = nn_profile_of_device(result, request->options.planning.profile);
    if (files->profile.output)
        NN_TRY(nn_json_print(nn_profile_json(&device), files->profile.stream, cli->error));
    nn_output *outputs[] = {files->profile.output, files->csv.output, files->junit.output,
                            files->html.output};
    return nn_output_commit_all(outputs, NN_LENGTH(outputs), cli->error);
}

static nn_status diff(nn_cli *cli)
{
    nn_diff_request request;
    report_files files;
    nn_diff_result result;
    int only_faults = 0;
    NN_TRY(nn_flag_choice(cli, "fail-on", "incomplete|fault", &only_faults));
    NN_TRY(read_request(cli, &request));
    NN_TRY(open_files(cli, &files));
    NN_TRY(nn_diff_job(cli->job, &request, &result));
    NN_TRY(write_files(cli, &request, &result, &files));
    cli->has_findings = only_faults
                            ? result.verdict == NN_VERDICT_FAIL || !nn_has_judged_a_layer(&result)
                            : result.verdict != NN_VERDICT_PASS;
    if (nn_flag_given(cli, "json"))
        return nn_json_print(nn_diff_json(&result), stdout, cli->error);
    nn_diff_style style = {request.path, nn_flag_given(cli, "all"), nn_cli_has_colour(stdout)};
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
