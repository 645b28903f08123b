#include "jobs/device/scratch.h"

#include "formats/tensor/npy.h"
#include "system/files.h"
#include "system/paths.h"

#include <errno.h>
#include <string.h>

static nn_status cannot_write(nn_job *job, const char *path)
{
    return nn_fail(job->error, NN_IO, "%s: cannot write: %s", path, nn_why());
}

static void release_tree(void *path)
{
    nn_remove_tree(path);
}

nn_status nn_scratch_folder(nn_job *job, const char *parent, const char **path)
{
    parent = parent ? parent : nn_temporary_folder(job->arena);
    char *name = parent ? nn_arena_format(job->arena, "%s/nnref-XXXXXX", parent) : NULL;
    if (!name)
        return nn_out_of_memory(job->error);
    if (!nn_create_private_folder(name))
        return cannot_write(job, parent);
    NN_TRY(nn_arena_defer(job->arena, release_tree, name, job->error));
    return nn_full_path(job, name, path);
}

nn_status nn_make_folder(nn_job *job, const char *path)
{
    for (const char *end = path + nn_root_length(path) + 1; end[-1]; end++) {
        const char *part =
            *end && *end != '/' ? "" : nn_arena_text(job->arena, path, (size_t)(end - path));
        if (!part || (*part && !nn_create_folder(part) && errno != EEXIST))
            return cannot_write(job, path);
    }
    return NN_OK;
}

nn_status nn_join_path(nn_job *job, const char *folder, const char *name, const char **path)
{
    *path = name ? nn_arena_format(job->arena, "%s/%s", folder, name) : NULL;
    return *path ? NN_OK : nn_out_of_memory(job->error);
}

nn_status nn_full_path(nn_job *job, const char *path, const char **full)
{
    *full = nn_real_path(job->arena, path);
    return *full ? NN_OK : nn_fail(job->error, NN_IO, "%s: %s", path, nn_why());
}

nn_status nn_path_for_program(nn_job *job, const char *path, const char **word)
{
    NN_TRY(nn_full_path(job, path, &path));
    *word = nn_native_path(job->arena, path);
    return *word ? NN_OK : nn_out_of_memory(job->error);
}

static nn_status close_written(nn_job *job, const char *path, FILE *stream)
{
    bool failed = ferror(stream) != 0;
    return fclose(stream) != 0 || failed ? cannot_write(job, path) : NN_OK;
}

nn_status nn_write_bytes(nn_job *job, const char *path, const void *bytes, size_t size)
{
    FILE *stream = nn_create_file(path, false);
    if (!stream)
        return cannot_write(job, path);
    fwrite(bytes, 1, size, stream);
    return close_written(job, path, stream);
}

nn_status nn_write_numbered(nn_job *job, const char *folder, const char *stem, size_t number,
                            bool is_raw, const nn_tensor *tensor)
{
    const char *path =
        nn_arena_format(job->arena, "%s/%s%zu.%s", folder, stem, number, is_raw ? "bin" : "npy");
    FILE *stream = path ? nn_create_file(path, false) : NULL;
    if (!stream)
        return cannot_write(job, path ? path : folder);
    (is_raw ? nn_raw_write : nn_npy_write)(stream, tensor);
    return close_written(job, path, stream);
}
