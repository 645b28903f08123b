/* `nnref check --fix`. */
#ifndef NN_CLI_CHECK_FIX_H
#define NN_CLI_CHECK_FIX_H

#include "cli/inputs.h"
#include "report/check.h"

typedef struct {
    const nn_model *model;
    const nn_check_options *options;
    const nn_check_report *report;
    const nn_inputs *given; /* from -i or --random, or NULL */
    const char **samples;   /* the readable ones; with neither, a random input serves */
    size_t sample_count;
    const char *path;
} nn_fix_request;

/* Writes the repaired model, checks it, and runs it beside the original. */
nn_status nn_cli_fix(nn_cli *cli, const nn_fix_request *request, nn_fix_outcome *outcome);

#endif
