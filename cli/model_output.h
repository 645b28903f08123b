/* What the commands that write models share. */
#ifndef NN_CLI_MODEL_OUTPUT_H
#define NN_CLI_MODEL_OUTPUT_H

#include "cli/cli.h"
#include "interp/rewrite.h"

#include <jansson.h>

/* The path given to -o. It refuses none, and the model's own. `what` is FILE or DIR. */
nn_status nn_cli_output_path(nn_cli *cli, const char *what, const char **path);

/* The command's model, for a changed copy that goes to the file `output`, or NULL for a folder. */
nn_original nn_cli_original(nn_cli *cli, const nn_model *model, const char *output);

/* Loads a file that was just made in memory, which also shows that it is sound. */
nn_status nn_cli_reload(nn_cli *cli, const nn_model_file *file, const nn_model **model);

/* {"position", "index", "name", "op", "type", "shape"}, and the scale if it has one. */
json_t *nn_port_json(const nn_graph *graph, int id, const nn_tensor *tensor, size_t position);

/* A report as the text of a file. It takes over `report`. */
nn_status nn_cli_json_text(nn_cli *cli, json_t *report, const char **text);

#endif
