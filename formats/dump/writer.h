/* Writes a dump: a folder of .npy files and manifest.json.
 *
 *     nn_output_folder, nn_dump_start, nn_dump_...(), nn_dump_finish, nn_output_commit
 *     and in any case nn_output_free, which also frees the writer. */
#ifndef NN_FORMATS_DUMP_WRITER_H
#define NN_FORMATS_DUMP_WRITER_H

#include "formats/io/output.h"
#include "interp/runner.h"

typedef struct nn_dump_writer nn_dump_writer;

/* `subfolder` is NULL for the output's top level. The plan gives the manifest's model_sha256,
 * profile and precision; it may be NULL. */
nn_status nn_dump_start(nn_output *output, const char *subfolder, const nn_plan *plan,
                        nn_dump_writer **writer, nn_error *error);

/* Adds a key to the manifest, or replaces one of the above. */
nn_status nn_dump_note(nn_dump_writer *writer, const char *key, const char *text, nn_error *error);

/* Writes a tensor that is in the stored layout, under the value's index and name. `subgraph` is 0
 * for the main one. It skips values that lowering added, resources and strings. A value that comes
 * again, as in a loop, replaces the earlier one. */
nn_status nn_dump_value(nn_dump_writer *writer, size_t subgraph, const nn_value *value,
                        const nn_tensor *tensor, nn_error *error);

/* The entry graph's inputs, once they are set and before the run. */
nn_status nn_dump_inputs(nn_dump_writer *writer, const nn_runner *runner, nn_error *error);
/* An nn_run_options.observe, with the writer as its context: it dumps the layer's outputs. */
nn_status nn_dump_layer(void *writer, nn_runner *runner, size_t graph, size_t layer,
                        nn_error *error);

/* A manifest's "precision": that of all layers, or NULL if they differ or it has no name. */
const char *nn_common_precision(const nn_plan *plan);

/* Writes the manifest. */
nn_status nn_dump_finish(nn_dump_writer *writer, nn_error *error);

#endif
