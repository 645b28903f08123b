/* Dumps that only their names describe: a bundle, a folder, and a single file. */
#include "formats/dump/layout.h"

#include <string.h>

static bool is_anything(const nn_dump_reading *r)
{
    (void)r;
    return true;
}

static nn_status find_single_file(nn_dump_reading *r)
{
    nn_dump_file file = {-1, r->options->holds_sums, r->path, .options = r->options->files};
    NN_TRY(nn_dump_match_only(r, &file));
    return nn_dump_add(r, file);
}

static bool is_bundle(const nn_dump_reading *r)
{
    return nn_is_bundle(nn_file_kind_of(r->path)) && !nn_is_folder(r->path) && !r->options->tensor;
}

static nn_status find_members(nn_dump_reading *r)
{
    const nn_bundle *bundle = &r->bundle;
    NN_TRY(nn_open_bundle(r->path, &r->bundle, r->arena, r->error));
    for (const nn_member *m = bundle->members; m < bundle->members + bundle->count; m++) {
        nn_dump_file file = {.path = nn_arena_format(r->arena, "%s: %.200s", r->path, m->name),
                             .member = m,
                             .options = r->options->files};
        if (!file.path)
            return nn_out_of_memory(r->error);
        NN_TRY(nn_dump_match_stem(r, m->name, &file));
        /* An array of a .safetensors file must have some name. */
        if (file.id < 0 && bundle->count == 1 && (!bundle->zip || strcmp(m->name, "arr_0") == 0))
            return find_single_file(r);
        NN_TRY(file.id >= 0 ? nn_dump_add(r, file) : nn_dump_skip(r, &r->dump->unmatched, m->name));
    }
    return NN_OK;
}

static bool is_folder(const nn_dump_reading *r)
{
    return nn_is_folder(r->path);
}

static nn_status find_named_files(nn_dump_reading *r)
{
    const char **paths;
    size_t count;
    NN_TRY(nn_list_folder(r->path, &paths, &count, r->arena, r->error));
    for (size_t i = 0; i < count; i++)
        NN_TRY(nn_dump_add_named(r, paths[i]));
    for (size_t i = 0; i < count; i++)
        NN_TRY(nn_dump_note_unread(r, paths[i]));
    return NN_OK;
}

const nn_dump_layout nn_bundle_layout = {is_bundle, find_members};
const nn_dump_layout nn_folder_layout = {is_folder, find_named_files};
const nn_dump_layout nn_file_layout = {is_anything, find_single_file};
