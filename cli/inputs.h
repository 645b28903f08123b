/* The flags that say where a model's inputs are, and how to read them. */
#ifndef NN_CLI_INPUTS_H
#define NN_CLI_INPUTS_H

#include "cli/cli.h"
#include "jobs/inputs.h"

extern const nn_flag nn_input_flags[];  /* -i/--input, --random */
extern const nn_flag nn_sample_flags[]; /* --inputs */
/* --values, --layout, --dtype, --radix, --word-bits, --element-bits, --order, --column, --valid,
 * and for images --mean, --std, --range, --bgr, --letterbox */
extern const nn_flag nn_file_flags[];

/* From nn_file_flags. `planning` tells the precision, and may be NULL. */
nn_status nn_cli_read_options(nn_cli *cli, const nn_plan_options *planning,
                              nn_read_options *options);
/* From nn_input_flags and nn_file_flags. */
nn_status nn_cli_input_request(nn_cli *cli, const nn_plan_options *planning,
                               nn_input_request *request);

#endif
