#include "formats/io/output.h"

#include "base/os.h"
#include "formats/io/output_stamp.h"
#include "formats/io/unfinished.h"
#include "system/files.h"
#include "system/paths.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct nn_output {
    nn_arena arena;
    const char *name, *path; /* as it was given, and where a link leads */
    const char *stage;       /* a device has none */
    const char *kind, *mark; /* of a folder, or of a file */
    const nn_paths *read;
    FILE *stream;
    const char *stream_name;
    nn_unfinished made;
};

static nn_status cannot_write(const char *path, nn_error *error)
{
    return nn_fail(error, NN_IO, "%s: cannot write: %s", path, nn_why());
}

/* Makes a folder, or with `stream` a file, that must not exist yet. On failure errno says why. */
static bool create(nn_output *o, const char *path, FILE **stream)
{
    nn_leftover *l = nn_arena_alloc(&o->arena, 1, sizeof *l);
    if (!l || !path)
        return false;
    nn_hold_signals();
    if (stream)
        *stream = nn_create_file(path, true);
    bool is_made = stream ? *stream != NULL : nn_create_folder(path);
    *l = (nn_leftover){o->made.newest, path};
    o->made.newest = is_made ? l : l->older;
    nn_release_signals();
    return is_made;
}

/* Those that do not end within the first `known` characters. */
static bool create_parents(nn_output *o, const char *path, size_t known)
{
    for (const char *slash = strchr(path + known, '/'); slash; slash = strchr(slash + 1, '/'))
        if (!create(o, nn_arena_text(&o->arena, path, (size_t)(slash - path)), NULL) &&
            errno != EEXIST)
            return false;
    return true;
}

/* The clock and the address keep apart machines and threads that have one process number. */
static const char *hidden_name(nn_output *o, bool is_inside)
{
    const char *slash = strrchr(o->path, '/');
    int length = is_inside ? (int)strlen(o->path) : slash ? (int)(slash + 1 - o->path) : 0;
    return nn_arena_format(&o->arena, "%.*s%s.nnref-%lu-%" PRIx64, length, o->path,
                           is_inside ? "/" : "", nn_process_number(), nn_now_ns() + (uintptr_t)o);
}

/* Whether the output's place is `path` or has it inside. */
static bool holds(const nn_output *o, const char *path)
{
    nn_arena scratch = {0};
    char *real = nn_real_path(&scratch, path);
    size_t length = strlen(o->path);
    bool is_held = real && strlen(real) >= length && (!real[length] || real[length] == '/');
    if (is_held) {
        real[length] = '\0';
        is_held = nn_is_same_path(real, o->path);
    }
    nn_arena_free(&scratch);
    return is_held;
}

static nn_status spare_what_was_read(const nn_output *o, nn_error *error)
{
    for (size_t i = 0; o->read && i < o->read->count; i++)
        if (holds(o, o->read->paths[i]))
            return nn_fail(
                error, NN_IO,
                "%s: writing it would replace %s, which this command reads; name another %s",
                o->name, o->read->paths[i], o->kind ? "folder" : "file");
    return NN_OK;
}

static bool contains(const nn_mapping *file, const char *text)
{
    size_t length = strlen(text);
    for (size_t i = 0; i + length <= file->size; i++)
        if (file->bytes[i] == (unsigned char)text[0] && memcmp(file->bytes + i, text, length) == 0)
            return true;
    return false;
}

static nn_status check_file(const nn_output *o, nn_error *error)
{
    nn_mapping old;
    nn_file_info info;
    if (!nn_may_write(o->path))
        return cannot_write(o->name, error);
    if (!nn_stat(o->path, &info))
        return NN_OK;
    NN_TRY(spare_what_was_read(o, error));
    NN_TRY(nn_map_file(o->name, &old, error));
    bool is_ours = old.size == 0 || contains(&old, o->mark);
    nn_unmap_file(&old);
    if (is_ours)
        return NN_OK;
    return nn_fail(
        error, NN_IO,
        "%s: nnref did not write this file, or not as this kind, so it will not replace it; "
        "name another or remove it",
        o->name);
}

static nn_status check_folder(nn_output *o, nn_stamped *old, nn_error *error)
{
    NN_TRY(spare_what_was_read(o, error));
    NN_TRY(nn_stamp_check(o->name, o->kind, old, &o->arena, error));
    for (size_t i = 0; i < old->names.count; i++) {
        const char *path = nn_arena_format(&o->arena, "%s/%s", o->name, old->names.paths[i]);
        if (!path || !nn_may_write(path))
            return cannot_write(path ? path : o->name, error);
    }
    return NN_OK;
}

/* Checks the folder that is there and acts on it, while other nnref commands wait their turn. */
static nn_status with_old_folder(nn_output *o, bool (*act)(nn_output *, const nn_stamped *),
                                 nn_error *error)
{
    nn_lock lock;
    if (!nn_lock_folder(o->path, true, &lock))
        return cannot_write(o->name, error);
    nn_stamped old;
    nn_status status = check_folder(o, &old, error);
    if (status == NN_OK && !act(o, &old))
        status = cannot_write(o->name, error);
    nn_unlock_folder(lock);
    return status;
}

/* The stage starts inside the old folder and moves beside it. It stays if that folder cannot be
 * exchanged: a mount point, the working directory, or another user's. */
static bool stage_for_old_folder(nn_output *o, const nn_stamped *old)
{
    (void)old;
    nn_file_info info;
    const char *beside = hidden_name(o, false);
    o->stage = hidden_name(o, true);
    if (!beside || !nn_stat(o->path, &info) || !create(o, o->stage, NULL))
        return false;
    nn_set_mode(o->stage, info.mode);
    nn_hold_signals();
    if (info.is_own && !holds(o, ".") && nn_rename(o->stage, beside))
        o->stage = o->made.newest->path = beside;
    nn_release_signals();
    return true;
}

static nn_status make_stage(nn_output *o, nn_error *error)
{
    nn_file_info info;
    bool exists = nn_stat(o->name, &info);
    if (o->kind &&
        (exists ? info.kind != NN_FOLDER : nn_lstat(o->name, &info) && info.kind == NN_LINK))
        return nn_fail(error, NN_IO, "%s: it exists and is not a folder", o->name);
    if (!o->kind && exists && info.kind != NN_REGULAR_FILE) {
        o->stream = nn_create_file(o->name, false);
        return o->stream ? NN_OK : cannot_write(o->name, error);
    }
    if (exists ? !(o->path = nn_real_path(&o->arena, o->name)) : !nn_may_write(o->name))
        return cannot_write(o->name, error);
    if (o->kind && exists)
        return with_old_folder(o, stage_for_old_folder, error);
    if (exists)
        NN_TRY(check_file(o, error));
    o->stage = hidden_name(o, false);
    if (!create_parents(o, o->path, nn_root_length(o->path)) ||
        !create(o, o->stage, o->kind ? NULL : &o->stream))
        return cannot_write(o->name, error);
    if (exists)
        nn_set_mode(o->stage, info.mode & 0777);
    return NN_OK;
}

static nn_status start(const char *path, nn_output wanted, nn_output **output, nn_error *error)
{
    size_t length = strlen(path);
    *output = NULL;
    NN_CHECK(error, length > 0, "the output's name is empty");
    while (length > nn_root_length(path) && path[length - 1] == '/')
        length--;
    nn_output *o = malloc(sizeof *o);
    if (!o)
        return nn_out_of_memory(error);
    *o = wanted;
    nn_unfinished_start(&o->made);
    o->name = o->path = o->stream_name = nn_arena_text(&o->arena, path, length);
    nn_status status = o->name ? make_stage(o, error) : nn_out_of_memory(error);
    if (status == NN_OK)
        *output = o;
    else
        nn_output_free(o);
    return status;
}

nn_status nn_output_folder(const char *path, const char *kind, const nn_paths *read,
                           nn_output **output, nn_error *error)
{
    return start(path, (nn_output){.kind = kind, .read = read}, output, error);
}

nn_status nn_output_file(const char *path, const char *mark, const nn_paths *read,
                         nn_output **output, FILE **stream, nn_error *error)
{
    NN_TRY(start(path, (nn_output){.mark = mark, .read = read}, output, error));
    *stream = (*output)->stream;
    return NN_OK;
}

static nn_status close_stream(nn_output *o, nn_error *error)
{
    if (!o->stream)
        return NN_OK;
    bool failed = ferror(o->stream) != 0;
    failed |= fclose(o->stream) != 0;
    o->stream = NULL;
    return failed ? cannot_write(o->stream_name, error) : NN_OK;
}

nn_status nn_output_add(nn_output *output, const char *name, FILE **stream, nn_error *error)
{
    NN_TRY(close_stream(output, error));
    char *path = nn_arena_format(&output->arena, "%s/%s", output->stage, name);
    output->stream_name = nn_arena_format(&output->arena, "%s/%s", output->name, name);
    if (!path || !output->stream_name)
        return nn_out_of_memory(error);
    if (create_parents(output, path, strlen(output->stage) + 1) &&
        !create(output, path, &output->stream) && errno == EEXIST)
        output->stream = nn_create_file(path, false);
    *stream = output->stream;
    return *stream ? NN_OK : cannot_write(output->stream_name, error);
}

nn_status nn_output_put(nn_output *output, const char *name, const void *bytes, size_t size,
                        nn_error *error)
{
    FILE *stream;
    NN_TRY(nn_output_add(output, name, &stream, error));
    fwrite(bytes, 1, size, stream);
    return close_stream(output, error);
}

nn_arena *nn_output_arena(nn_output *output)
{
    return &output->arena;
}

static bool remove_in(nn_output *o, const char *folder, const char *name)
{
    const char *path = nn_arena_format(&o->arena, "%s/%s", folder, name);
    return path && nn_remove(path);
}

/* Where no exchange is possible, the old files go before the new ones come, so the two never mix.
 * The newest come first: the stamp that vouches for them, then the manifest that asks for them. */
static bool replace_folder(nn_output *o, const nn_stamped *old)
{
    bool is_exchanged = !old->has_hidden_entries && nn_exchange(o->stage, o->path);
    for (size_t i = 0; i < old->names.count; i++)
        if (!remove_in(o, is_exchanged ? o->stage : o->path, old->names.paths[i]) && !is_exchanged)
            return false;
    size_t prefix = strlen(o->stage) + 1;
    for (const nn_leftover *l = o->made.newest; !is_exchanged && l->path != o->stage;
         l = l->older) {
        const char *to = nn_arena_format(&o->arena, "%s/%s", o->path, l->path + prefix);
        if (!strchr(l->path + prefix, '/') && (!to || !nn_rename(l->path, to)))
            return false;
    }
    remove_in(o, o->stage, NN_STAMP_NAME);
    nn_remove(o->stage);
    return true;
}

static nn_status finish_writing(nn_output *o, nn_error *error)
{
    FILE *stamp;
    if (o->kind) {
        NN_TRY(nn_output_add(o, NN_STAMP_NAME, &stamp, error));
        NN_TRY(nn_stamp_write(o->stage, o->kind, stamp, &o->arena, error));
    } else if (o->stage) {
        NN_TRY(check_file(o, error));
    }
    return close_stream(o, error);
}

static nn_status move_into_place(nn_output *o, nn_error *error)
{
    if (o->stage && !nn_rename(o->stage, o->path))
        NN_TRY(o->kind ? with_old_folder(o, replace_folder, error) : cannot_write(o->name, error));
    o->made.newest = NULL;
    return NN_OK;
}

static bool have_one_path(const nn_output *a, const nn_output *b)
{
    return a && b && a->stage && nn_is_same_path(a->path, b->path);
}

nn_status nn_output_commit_all(nn_output *const *outputs, size_t count, nn_error *error)
{
    for (size_t i = 0; i < count; i++) {
        for (size_t k = 0; k < i; k++)
            NN_CHECK(error, !have_one_path(outputs[i], outputs[k]),
                     "%s: two outputs have this name; give each its own", outputs[i]->name);
        if (outputs[i])
            NN_TRY(finish_writing(outputs[i], error));
    }
    nn_hold_signals();
    nn_status status = NN_OK;
    for (size_t i = 0; i < count && status == NN_OK; i++)
        if (outputs[i])
            status = move_into_place(outputs[i], error);
    nn_release_signals();
    return status;
}

nn_status nn_output_commit(nn_output *output, nn_error *error)
{
    return nn_output_commit_all(&output, 1, error);
}

void nn_output_free(void *output)
{
    nn_output *o = output;
    if (!o)
        return;
    if (o->stream)
        fclose(o->stream);
    nn_unfinished_end(&o->made);
    nn_arena_free(&o->arena);
    free(o);
}
