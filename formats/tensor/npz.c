/* NumPy's .npz: a zip archive of .npy files. */
#include "formats/tensor/npy.h"
#include "formats/tensor/tensor_file.h"

#include <string.h>
#include <zip.h>

static nn_status read_member(zip_t *zip, const zip_stat_t *info, nn_tensor *tensor, nn_arena *arena,
                             nn_error *error)
{
    if (info->size > (uint64_t)8 << 30 || info->size >= SIZE_MAX)
        return nn_fail(error, NN_LIMIT, "it unpacks to more than the limit of 8 GiB");
    zip_file_t *file = zip_fopen_index(zip, info->index, 0);
    NN_CHECK(error, file, "%s", zip_strerror(zip));
    nn_arena scratch = {0};
    size_t size = (size_t)info->size;
    char *bytes = nn_arena_alloc_raw(&scratch, size + 1, 1);
    nn_status status;
    /* libzip verifies the checksum only when it is asked for more than there is. */
    if (!bytes)
        status = nn_out_of_memory(error);
    else if (zip_fread(file, bytes, size) != (zip_int64_t)size ||
             zip_fread(file, bytes + size, 1) != 0)
        status = nn_fail(error, NN_INVALID, "it is damaged (%s)", zip_file_strerror(file));
    else
        status = nn_npy_decode(bytes, size, tensor, arena, error);
    zip_fclose(file);
    nn_arena_free(&scratch);
    return status;
}

static nn_status read_members(zip_t *zip, nn_named_tensor **arrays, size_t *count, nn_arena *arena,
                              nn_error *error)
{
    for (zip_int64_t i = 0; i < zip_get_num_entries(zip, 0); i++) {
        zip_stat_t info;
        NN_CHECK(error, zip_stat_index(zip, (zip_uint64_t)i, 0, &info) == 0, "%s",
                 zip_strerror(zip));
        if (nn_file_kind_of(info.name) != NN_FILE_NPY || strncmp(info.name, "__MACOSX/", 9) == 0)
            continue;
        nn_named_tensor array = {
            nn_arena_text(arena, info.name, strlen(info.name) - strlen(".npy"))};
        if (!array.name)
            return nn_out_of_memory(error);
        nn_status status = read_member(zip, &info, &array.tensor, arena, error);
        if (status == NN_UNSUPPORTED)
            array.tensor = (nn_tensor){NN_OPAQUE};
        else if (status != NN_OK)
            return nn_error_within(error, "array \"%.100s\"", array.name);
        NN_APPEND(arena, error, *arrays, *count, array);
    }
    NN_CHECK(error, *count > 0, "it holds no array");
    return NN_OK;
}

nn_status nn_read_npz(const char *path, nn_named_tensor **arrays, size_t *count, nn_arena *arena,
                      nn_error *error)
{
    *arrays = NULL;
    *count = 0;
    int code;
    zip_t *zip = zip_open(path, ZIP_RDONLY, &code);
    if (!zip && (code == ZIP_ER_NOENT || code == ZIP_ER_OPEN))
        return nn_fail(error, NN_IO, "%s: %s", path,
                       code == ZIP_ER_NOENT ? "No such file or directory" : "cannot open it");
    NN_CHECK(error, zip, "%s: it is truncated, or is not an .npz archive", path);
    nn_status status = read_members(zip, arrays, count, arena, error);
    zip_discard(zip);
    return status == NN_OK ? NN_OK : nn_error_within(error, "%s", path);
}
