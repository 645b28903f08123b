/* Reads what a back end dumped, in any layout that nnref knows. Errors name the file. */
#ifndef NN_FORMATS_DUMP_READER_H
#define NN_FORMATS_DUMP_READER_H

#include "formats/dump/options.h"
#include "validate/dump.h"

/* The inferences at `path`: itself, or the folders and archives in it. */
nn_status nn_list_dumps(const char *path, const char ***paths, size_t *count, nn_arena *arena,
                        nn_error *error);

/* One inference. A dump of another model is refused. */
nn_status nn_read_dump(const char *path, const nn_model *model, const nn_dump_options *options,
                       nn_dump *dump, nn_arena *arena, nn_error *error);

/* What a runner left in a folder: out0.npy or out0.bin and so on, one for each of `outputs`.
 * Nothing is guessed from sizes or values. */
nn_status nn_read_outputs(const char *folder, const nn_model *model, nn_ids outputs,
                          const nn_dump_options *options, nn_dump *dump, nn_arena *arena,
                          nn_error *error);

#endif
