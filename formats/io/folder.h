/* The files and folders that nnref reads, on disk or in a .zip file. */
#ifndef NN_FORMATS_IO_FOLDER_H
#define NN_FORMATS_IO_FOLDER_H

#include "base/arena.h"
#include "base/os.h"

typedef struct {
    const char **paths;
    size_t count;
} nn_paths;

/* The entries of a folder as paths, sorted with numbers by value: 2 before 10. Hidden ones are left
 * out, and so is the __MACOSX that Apple's archiver adds. */
nn_status nn_list_folder(const char *folder, const char ***paths, size_t *count, nn_arena *arena,
                         nn_error *error);
bool nn_is_folder(const char *path);
bool nn_path_exists(const char *path);
bool nn_is_same_file(const char *a, const char *b);
/* 0 for all but a regular file. */
size_t nn_file_size(const char *path);

bool nn_is_archive(const char *path);
/* A .zip file is a folder only with a slash after it, which this adds. Other paths stay. */
nn_status nn_enter_archive(const char **path, nn_arena *arena, nn_error *error);

/* nn_map_file, also for a file in an archive. `useful` is as for nn_unpack_file. */
nn_status nn_open_file(const char *path, size_t useful, nn_mapping *file, nn_error *error);

/* A path's last part. */
const char *nn_path_name(const char *path);
/* The same without its extension; NULL if there is no memory. */
const char *nn_path_stem(nn_arena *arena, const char *path);
/* `name` in `folder` if that exists, else NULL. */
const char *nn_path_within(nn_arena *arena, const char *folder, const char *name);
bool nn_ends_with(const char *text, const char *end);

#endif
