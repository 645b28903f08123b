#include "jobs/samples.h"

#include "formats/tensor/tensor_file.h"

enum { DEEPEST_FOLDER = 8 };

typedef struct {
    bool has_one_input;
    const char **paths;
    size_t count;
    nn_arena *arena;
    nn_error *error;
} listing;

/* Its files are samples themselves if they are bundles of several arrays. */
static nn_status holds_samples(listing *l, const char **entries, size_t count, bool *result)
{
    *result = l->has_one_input;
    for (size_t i = 0; i < count && !*result; i++) {
        nn_member *members;
        size_t member_count = 0;
        if (nn_is_bundle(nn_file_kind_of(entries[i])))
            NN_TRY(nn_list_members(entries[i], &members, &member_count, l->arena, l->error));
        *result = member_count > 1 || nn_is_folder(entries[i]);
    }
    return NN_OK;
}

static nn_status walk(listing *l, const char *folder, int depth)
{
    const char **entries;
    size_t count;
    bool goes_on = true;
    NN_REQUIRE(l, depth <= DEEPEST_FOLDER, "%s: it lies deeper than the limit of %d folders",
               folder, DEEPEST_FOLDER);
    NN_TRY(nn_list_folder(folder, &entries, &count, l->arena, l->error));
    if (depth > 0)
        NN_TRY(holds_samples(l, entries, count, &goes_on));
    if (!goes_on && count > 0)
        NN_APPEND(l->arena, l->error, l->paths, l->count, folder);
    for (size_t i = 0; i < count && goes_on; i++)
        if (nn_is_folder(entries[i]))
            NN_TRY(walk(l, entries[i], depth + 1));
        else
            NN_APPEND(l->arena, l->error, l->paths, l->count, entries[i]);
    return NN_OK;
}

/* Lists of labels or file names often lie beside the samples, so text counts only when there is
 * nothing else. */
static nn_status keep_tensors(const char *folder, const nn_listener *listener, const char **paths,
                              size_t *count, nn_error *error)
{
    enum { MOST_NOTES = 5 };
    size_t total = *count, skipped = 0;
    bool has_other_than_text = false;
    for (size_t i = 0; i < total; i++) {
        nn_file_kind kind = nn_file_kind_of(paths[i]);
        has_other_than_text |=
            (kind != NN_FILE_UNKNOWN && kind != NN_FILE_TEXT) || nn_is_folder(paths[i]);
    }
    *count = 0;
    for (size_t i = 0; i < total; i++) {
        nn_file_kind kind = nn_file_kind_of(paths[i]);
        if (nn_test_data_position(paths[i], "output") >= 0)
            continue;
        if ((kind == NN_FILE_TEXT ? !has_other_than_text : kind != NN_FILE_UNKNOWN) ||
            nn_is_folder(paths[i]))
            paths[(*count)++] = paths[i];
        else if (skipped++ < MOST_NOTES)
            nn_note(listener, "%s: skipped, as it is not a tensor file like the others", paths[i]);
    }
    if (skipped > MOST_NOTES)
        nn_note(listener, "%s: skipped %zu more such files", folder, skipped - MOST_NOTES);
    NN_CHECK(error, *count > 0, "%s: the folder holds no tensor files or images", folder);
    return NN_OK;
}

nn_status nn_list_samples(const char *folder, const nn_graph *graph, const nn_listener *listener,
                          const char ***paths, size_t *count, nn_arena *arena, nn_error *error)
{
    listing l = {graph->inputs.count <= 1, .arena = arena, .error = error};
    NN_TRY(nn_enter_archive(&folder, arena, error));
    NN_TRY(walk(&l, folder, 0));
    *paths = l.paths;
    *count = l.count;
    return keep_tensors(folder, listener, *paths, count, error);
}

nn_status nn_list_sample_files(const char *folder, const nn_listener *listener, const char ***paths,
                               size_t *count, nn_arena *arena, nn_error *error)
{
    NN_TRY(nn_list_folder(folder, paths, count, arena, error));
    return keep_tensors(folder, listener, *paths, count, error);
}
