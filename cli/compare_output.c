#include "cli/compare_output.h"

#include "report/compare.h"

const nn_flag nn_compare_output_flags[] = {
    {"all", NULL, "list every layer"},
    {"csv", "FILE", "also write a row for each layer"},
    {"html", "FILE", "also write a page with plots, which needs no network"},
    {0},
};

nn_status nn_cli_open_compare_files(nn_cli *cli, nn_compare_files *files)
{
    NN_TRY(nn_job_file(cli->job, nn_flag_text(cli, "csv"), NN_COMPARE_CSV_MARK, &files->csv));
    return nn_job_file(cli->job, nn_flag_text(cli, "html"), NN_HTML_MARK, &files->html);
}

nn_status nn_cli_report_comparison(nn_cli *cli, nn_comparison *comparison,
                                   const nn_compare_files *files)
{
    nn_compare_report report;
    NN_TRY(nn_make_compare_report(comparison, &report, cli->arena, cli->error));
    NN_REQUIRE(cli, comparison->input_count > 0, "none of the %zu inputs could be used: %s",
               comparison->skipped_count,
               comparison->skipped_count > 0 ? comparison->skipped[0].reason : "there are none");
    if (files->html.output)
        NN_TRY(nn_print_compare_html(files->html.stream, &report, cli->arena, cli->error));
    if (files->csv.output)
        nn_print_compare_csv(files->csv.stream, &report);
    nn_output *outputs[] = {files->csv.output, files->html.output};
    NN_TRY(nn_output_commit_all(outputs, NN_LENGTH(outputs), cli->error));
    if (nn_flag_given(cli, "json"))
        return nn_json_print(nn_compare_json(&report), stdout, cli->error);
    nn_print_compare(stdout, &report, nn_flag_given(cli, "all"));
    return NN_OK;
}
