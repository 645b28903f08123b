/* Finds the inferences in a folder or an archive. */
#include "formats/dump/layout.h"
#include "formats/dump/reader.h"

enum { DEEPEST_FOLDER = 8 };

/* A bundle of one array is a tensor's file, and one of more is an inference. */
static bool holds_inference(const char *path, nn_arena *scratch)
{
    nn_member *members;
    size_t count;
    nn_error unused;
    return nn_is_bundle(nn_file_kind_of(path)) &&
           nn_list_members(path, &members, &count, scratch, &unused) == NN_OK && count > 1;
}

/* The folders and bundles in a folder; none if it has tensors of its own. Archives count only where
 * there is nothing else, since a folder's own archive often lies beside it. */
static nn_status list_parts(const char *folder, nn_remarks *parts, nn_arena *arena, nn_error *error)
{
    nn_remarks entries, found = {0}, archives = {0};
    NN_TRY(nn_list_folder(folder, &entries.items, &entries.count, arena, error));
    for (size_t i = 0; i < entries.count; i++) {
        const char *path = entries.items[i];
        nn_file_kind kind = nn_file_kind_of(path);
        nn_arena scratch = {0};
        bool is_part = nn_is_folder(path) || holds_inference(path, &scratch);
        nn_arena_free(&scratch);
        if (is_part)
            NN_APPEND(arena, error, found.items, found.count, path);
        else if (nn_is_archive(path))
            NN_APPEND(arena, error, archives.items, archives.count, path);
        else if (kind != NN_FILE_UNKNOWN && kind != NN_FILE_IMAGE && kind != NN_FILE_TEXT)
            return NN_OK;
    }
    *parts = found.count > 0 ? found : archives;
    return NN_OK;
}

static nn_status list_inferences(const char *path, int depth, nn_remarks *found, nn_arena *arena,
                                 nn_error *error)
{
    const nn_dump_layout *const *layouts = nn_dump_layouts;
    const char *folder = path;
    nn_remarks parts = {0};
    NN_TRY(nn_enter_archive(&folder, arena, error));
    bool may_hold_more = nn_is_folder(folder) && depth < DEEPEST_FOLDER;
    for (size_t i = 0; layouts[i] && may_hold_more; i++)
        may_hold_more = !layouts[i]->is_inference || !layouts[i]->is_inference(folder, arena);
    for (size_t i = 0, before = found->count; layouts[i] && may_hold_more; i++) {
        if (layouts[i]->list_inferences)
            NN_TRY(layouts[i]->list_inferences(folder, found, arena, error));
        if (found->count > before)
            return NN_OK;
    }
    if (may_hold_more)
        NN_TRY(list_parts(folder, &parts, arena, error));
    if (parts.count == 0)
        NN_APPEND(arena, error, found->items, found->count, path);
    for (size_t i = 0; i < parts.count; i++)
        NN_TRY(list_inferences(parts.items[i], depth + 1, found, arena, error));
    return NN_OK;
}

nn_status nn_list_dumps(const char *path, const char ***paths, size_t *count, nn_arena *arena,
                        nn_error *error)
{
    nn_remarks found = {0};
    nn_status status = list_inferences(path, 0, &found, arena, error);
    *paths = found.items;
    *count = found.count;
    return status;
}
