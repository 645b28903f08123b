#include "formats/tensor/bundle.h"

#include "formats/io/folder.h"
#include "formats/io/unpack.h"
#include "formats/tensor/file_kind.h"
#include "formats/tensor/npy.h"
#include "formats/tensor/safetensors.h"

#include <string.h>

static nn_status list_npz(nn_bundle *bundle, nn_arena *arena, nn_error *error)
{
    zip_source_t *source = zip_source_buffer_create(bundle->file.bytes, bundle->file.size, 0, NULL);
    bundle->zip = source ? zip_open_from_source(source, ZIP_RDONLY, NULL) : NULL;
    if (!bundle->zip)
        zip_source_free(source);
    NN_CHECK(error, bundle->zip, "it is truncated, or is not an .npz archive");
    for (size_t i = 0, total = (size_t)zip_get_num_entries(bundle->zip, 0); i < total; i++) {
        const char *name = zip_get_name(bundle->zip, i, 0);
        NN_CHECK(error, name, "%s", zip_strerror(bundle->zip));
        if (nn_file_kind_of(name) != NN_FILE_NPY || strncmp(name, "__MACOSX/", 9) == 0)
            continue;
        nn_member member = {nn_arena_text(arena, name, strlen(name) - strlen(".npy")), i};
        if (!member.name)
            return nn_out_of_memory(error);
        NN_APPEND(arena, error, bundle->members, bundle->count, member);
    }
    return NN_OK;
}

static nn_status list(const char *path, nn_bundle *bundle, nn_arena *arena, nn_error *error)
{
    NN_TRY(nn_file_kind_of(path) == NN_FILE_SAFETENSORS
               ? nn_list_safetensors(&bundle->file, &bundle->members, &bundle->count, arena, error)
               : list_npz(bundle, arena, error));
    NN_CHECK(error, bundle->count > 0, "it holds no array");
    return NN_OK;
}

nn_status nn_open_bundle(const char *path, nn_bundle *bundle, nn_arena *arena, nn_error *error)
{
    *bundle = (nn_bundle){0};
    NN_TRY(nn_open_file(path, 0, &bundle->file, error));
    return list(path, bundle, arena, error) == NN_OK ? NN_OK : nn_error_within(error, "%s", path);
}

void nn_close_bundle(nn_bundle *bundle)
{
    if (bundle->zip)
        zip_discard(bundle->zip);
    bundle->zip = NULL;
    nn_unmap_file(&bundle->file);
}

nn_status nn_list_members(const char *path, nn_member **members, size_t *count, nn_arena *arena,
                          nn_error *error)
{
    nn_bundle bundle;
    nn_status status = nn_open_bundle(path, &bundle, arena, error);
    nn_close_bundle(&bundle);
    *members = bundle.members;
    *count = bundle.count;
    return status;
}

nn_status nn_read_member(const nn_bundle *bundle, size_t member, size_t useful, nn_tensor *tensor,
                         nn_arena *arena, nn_error *error)
{
    if (!bundle->zip)
        return nn_read_safetensor(&bundle->file, &bundle->members[member], tensor, arena, error);
    nn_mapping file;
    NN_TRY(nn_unpack_file(bundle->zip, bundle->members[member].place, useful, &file, error));
    nn_status status = nn_npy_decode(file.bytes, file.size, tensor, arena, error);
    nn_unmap_file(&file);
    return status;
}
