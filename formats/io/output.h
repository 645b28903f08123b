/* Files and folders that appear whole or not at all, and replace only an output of their own kind.
 * They are made under a hidden name beside their place, and renamed. */
#ifndef NN_FORMATS_IO_OUTPUT_H
#define NN_FORMATS_IO_OUTPUT_H

#include "formats/io/folder.h"

#include <stdio.h>

typedef struct nn_output nn_output;

/* Both kinds of output refuse to replace what is in `read`, which may be NULL. They look at it
 * again when they are committed. Missing parents are made. */

/* A folder that is new, empty, or as the command `kind` left it. Any other is refused at once. */
nn_status nn_output_folder(const char *path, const char *kind, const nn_paths *read,
                           nn_output **output, nn_error *error);

/* Starts a file in the folder and closes the one before it, reporting a failed write to that one.
 * `name` may have subfolders. The stream is the output's to close. */
nn_status nn_output_add(nn_output *output, const char *name, FILE **stream, nn_error *error);
nn_status nn_output_put(nn_output *output, const char *name, const void *bytes, size_t size,
                        nn_error *error);

/* A single file. One that is there already must be empty or contain `mark`, a text that the caller
 * puts into every file of this kind. A device or a pipe is written directly. */
nn_status nn_output_file(const char *path, const char *mark, const nn_paths *read,
                         nn_output **output, FILE **stream, nn_error *error);

/* Memory that lasts until the output is freed. */
nn_arena *nn_output_arena(nn_output *output);

/* Moves the output into place, unless a write has failed. */
nn_status nn_output_commit(nn_output *output, nn_error *error);
/* Several that belong together: a failed write or a signal leaves all the old ones. An entry may be
 * NULL. */
nn_status nn_output_commit_all(nn_output *const *outputs, size_t count, nn_error *error);
/* Removes what was not committed. It takes NULL, and has the type that nn_arena_defer wants. */
void nn_output_free(void *output);

#endif
