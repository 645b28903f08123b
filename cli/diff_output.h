/* The reports that `diff` and `merge` share. */
#ifndef NN_CLI_DIFF_OUTPUT_H
#define NN_CLI_DIFF_OUTPUT_H

#include "cli/cli.h"
#include "validate/diff/result.h"

/* --fail-on, --all, --html, --csv, --junit, --save-profile */
extern const nn_flag nn_diff_output_flags[];

typedef struct {
    nn_job_output html, csv, junit, profile;
    bool fails_only_on_faults;
} nn_diff_outputs;

/* The files are opened before the work, so that a bad path is refused at once. */
nn_status nn_cli_open_diff_outputs(nn_cli *cli, nn_diff_outputs *outputs);

/* Fills the files, prints the text or the JSON, and sets the exit status. Of `setup` it takes the
 * path, the model, and the profile that was asked for or NULL. */
nn_status nn_cli_report_diff(nn_cli *cli, const nn_model_setup *setup, const nn_diff_result *result,
                             const nn_diff_outputs *outputs);

#endif
