#include "cli/diff_output.h"

#include "formats/config/profile_file.h"
#include "report/html_diff.h"
#include "validate/diff/diff.h"

const nn_flag nn_diff_output_flags[] = {
    {"fail-on", "WHAT", "exit with 1 on: incomplete (the default; a fault too) or only on a fault"},
    {"all", NULL, "list every layer and every fault"},
    {"html", "FILE", "also write a page with plots, which needs no network"},
    {"csv", "FILE", "also write a row for each layer"},
    {"save-profile", "FILE", "also write the inferred device, for --profile to hold dumps to"},
    {"junit", "FILE", "also write JUnit XML, with a test for each layer"},
    {0},
};

nn_status nn_cli_open_diff_outputs(nn_cli *cli, nn_diff_outputs *outputs)
{
    int only_faults = 0;
    NN_TRY(nn_flag_choice(cli, "fail-on", "incomplete|fault", &only_faults));
    outputs->fails_only_on_faults = only_faults;
    NN_TRY(nn_job_file(cli->job, nn_flag_text(cli, "html"), NN_HTML_MARK, &outputs->html));
    NN_TRY(nn_job_file(cli->job, nn_flag_text(cli, "csv"), NN_DIFF_CSV_MARK, &outputs->csv));
    NN_TRY(nn_job_file(cli->job, nn_flag_text(cli, "junit"), NN_DIFF_JUNIT_MARK, &outputs->junit));
    return nn_job_file(cli->job, nn_flag_text(cli, "save-profile"), NN_PROFILE_MARK,
                       &outputs->profile);
}

static nn_status write_files(nn_cli *cli, const nn_model_setup *setup, const nn_diff_result *result,
                             const nn_diff_outputs *files)
{
    if (files->html.output)
        NN_TRY(nn_print_diff_html(files->html.stream, result, setup->model, setup->path, cli->arena,
                                  cli->error));
    if (files->csv.output)
        nn_print_diff_csv(files->csv.stream, result);
    if (files->junit.output)
        nn_print_diff_junit(files->junit.stream, result);
    if (files->profile.output) {
        nn_profile device = nn_profile_of_device(result, setup->planning.profile);
        NN_TRY(nn_json_print(nn_profile_json(&device), files->profile.stream, cli->error));
    }
    nn_output *all[] = {files->profile.output, files->csv.output, files->junit.output,
                        files->html.output};
    return nn_output_commit_all(all, NN_LENGTH(all), cli->error);
}

nn_status nn_cli_report_diff(nn_cli *cli, const nn_model_setup *setup, const nn_diff_result *result,
                             const nn_diff_outputs *outputs)
{
    NN_TRY(write_files(cli, setup, result, outputs));
    cli->has_findings = outputs->fails_only_on_faults
                            ? result->verdict == NN_VERDICT_FAIL || !nn_has_judged_a_layer(result)
                            : result->verdict != NN_VERDICT_PASS;
    if (nn_flag_given(cli, "json"))
        return nn_json_print(nn_diff_json(result), stdout, cli->error);
    nn_diff_style style = {setup->path, nn_flag_given(cli, "all"), nn_cli_has_colour(stdout)};
    nn_print_diff(stdout, result, &style);
    return NN_OK;
}
