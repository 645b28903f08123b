/* The reports that `compare` and `merge` share. */
#ifndef NN_CLI_COMPARE_OUTPUT_H
#define NN_CLI_COMPARE_OUTPUT_H

#include "cli/cli.h"
#include "formats/io/output.h"
#include "validate/compare/statistics.h"

extern const nn_flag nn_compare_output_flags[]; /* --all, --csv, --html */

typedef struct {
    nn_output *output; /* NULL if the flag was not given */
    FILE *stream;
} nn_report_file;

/* Opens the file that a flag names, so that a bad path is refused before the work. */
nn_status nn_cli_open_report(nn_cli *cli, const char *flag, const char *mark, nn_report_file *file);

typedef struct {
    nn_report_file csv, html;
} nn_compare_files;

nn_status nn_cli_open_compare_files(nn_cli *cli, nn_compare_files *files);
/* Fills those files, and prints the text or the JSON. */
nn_status nn_cli_report_comparison(nn_cli *cli, nn_comparison *comparison,
                                   const nn_compare_files *files);

#endif
