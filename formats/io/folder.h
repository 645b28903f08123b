/* What is in a folder. */
#ifndef NN_FORMATS_IO_FOLDER_H
#define NN_FORMATS_IO_FOLDER_H

#include "base/arena.h"

typedef struct {
    const char **paths;
    size_t count;
} nn_paths;

/* The entries of a folder as paths, without hidden ones, sorted with numbers by value: 2 before 10.
 */
nn_status nn_list_folder(const char *folder, const char ***paths, size_t *count, nn_arena *arena,
                         nn_error *error);
bool nn_is_folder(const char *path);
bool nn_path_exists(const char *path);
bool nn_is_same_file(const char *a, const char *b);

#endif
