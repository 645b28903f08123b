/* The list of its own files that nnref leaves in a folder: a line of checksum and name for each. */
#ifndef NN_FORMATS_IO_OUTPUT_STAMP_H
#define NN_FORMATS_IO_OUTPUT_STAMP_H

#include "base/arena.h"

#include <stdio.h>

#define NN_STAMP_NAME ".nnref"

/* Lists all that is in the folder. */
nn_status nn_stamp_write(const char *folder, FILE *stream, nn_arena *arena, nn_error *error);

/* Refuses a folder with a file that its stamp does not vouch for. Hidden entries at the top are
 * left alone, here and below. */
nn_status nn_stamp_check(const char *folder, nn_arena *arena, nn_error *error);
/* Empties a folder that passes that check. */
nn_status nn_stamp_clear(const char *folder, nn_arena *arena, nn_error *error);

bool nn_bytes_contain(const void *bytes, size_t size, const char *text);

#endif
