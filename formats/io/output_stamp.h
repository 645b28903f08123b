/* The list of its own files that nnref leaves in a folder: a line that names the command, then a
 * line of checksum and name for each file. Hidden entries at the top are left alone. */
#ifndef NN_FORMATS_IO_OUTPUT_STAMP_H
#define NN_FORMATS_IO_OUTPUT_STAMP_H

#include "formats/io/folder.h"

#include <stdio.h>

#define NN_STAMP_NAME ".nnref"

typedef struct {
    nn_paths names;          /* within the folder; a subfolder comes after what it holds */
    bool has_hidden_entries; /* other than the stamp */
} nn_stamped;

nn_status nn_stamp_write(const char *folder, const char *kind, FILE *stream, nn_arena *arena,
                         nn_error *error);

/* Refuses a folder with a file that its stamp does not vouch for, or that another command wrote. */
nn_status nn_stamp_check(const char *folder, const char *kind, nn_stamped *found, nn_arena *arena,
                         nn_error *error);

#endif
