/* The reports that `compare` and `merge` share. */
#ifndef NN_CLI_COMPARE_OUTPUT_H
#define NN_CLI_COMPARE_OUTPUT_H

#include "cli/cli.h"
#include "validate/compare/statistics.h"

extern const nn_flag nn_compare_output_flags[]; /* --all, --csv, --html */

typedef struct {
    nn_job_output csv, html;
} nn_compare_files;

/* They are opened before the work, so that a bad path is refused at once. */
nn_status nn_cli_open_compare_files(nn_cli *cli, nn_compare_files *files);
/* Fills those files, and prints the text or the JSON. */
nn_status nn_cli_report_comparison(nn_cli *cli, nn_comparison *comparison,
                                   const nn_compare_files *files);

#endif
