/* A .zip file as a folder: dump.zip/Result_0/y.raw is a path like any other, and nothing is
 * unpacked to disk. folder.h is the way in. Any thread may call these. */
#ifndef NN_FORMATS_IO_ZIPPED_FOLDER_H
#define NN_FORMATS_IO_ZIPPED_FOLDER_H

#include "base/arena.h"
#include "base/os.h"

typedef struct {
    bool exists, is_folder;
    size_t size;
} nn_path_info;

/* Whether the path leads into a .zip file, as "a.zip/" and "a.zip/b" do. */
bool nn_is_zipped(const char *path);

/* For such paths. Errors name the path. */
nn_status nn_zipped_info(const char *path, nn_path_info *info, nn_error *error);
/* Appends the names of a folder's entries. */
nn_status nn_zipped_names(const char *folder, const char ***names, size_t *count, nn_arena *arena,
                          nn_error *error);
/* `useful` is as for nn_unpack_file. */
nn_status nn_zipped_read(const char *path, size_t useful, nn_mapping *file, nn_error *error);

#endif
