#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier): for renameat2 and memmem

#include "formats/io/output.h"

#include "base/os.h"
#include "formats/io/output_stamp.h"
#include "formats/io/unfinished.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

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
    return nn_fail(error, NN_IO, "%s: cannot write: %s", path, strerror(errno ? errno : EIO));
}

/* Makes a folder, or with `stream` a file, that must not exist yet. On failure errno says why. */
static bool create(nn_output *o, const char *path, FILE **stream)
{
    nn_leftover *l = nn_arena_alloc(&o->arena, 1, sizeof *l);
    if (!l || !path)
        return false;
    sigset_t before = nn_hold_signals();
    if (stream)
        *stream = fopen(path, "wbx");
    bool is_made = stream ? *stream != NULL : mkdir(path, 0777) == 0;
    *l = (nn_leftover){o->made.newest, path};
    o->made.newest = is_made ? l : l->older;
    nn_release_signals(&before);
    return is_made;
}

/* Those that end after the first `known` characters. */
static bool create_parents(nn_output *o, const char *path, size_t known)
{
    for (const char *slash = strchr(path + known + 1, '/'); slash; slash = strchr(slash + 1, '/'))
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
    return nn_arena_format(&o->arena, "%.*s%s.nnref-%ld-%" PRIx64, length, o->path,
                           is_inside ? "/" : "", (long)getpid(), nn_now_ns() + (uintptr_t)o);
}

/* Whether the output's place is `path` or has it inside. */
static bool holds(const nn_output *o, const char *path)
{
    char *real = realpath(path, NULL);
    size_t length = strlen(o->path);
    bool is_held =
        real && strncmp(real, o->path, length) == 0 && (!real[length] || real[length] == '/');
    free(real);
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

static nn_status check_file(const nn_output *o, nn_error *error)
{
    nn_mapping old;
    if (access(o->path, F_OK) != 0)
        return NN_OK;
    NN_TRY(spare_what_was_read(o, error));
    NN_TRY(nn_map_file(o->name, &old, error));
    bool is_ours = old.size == 0 || memmem(old.bytes, old.size, o->mark, strlen(o->mark));
    nn_unmap_file(&old);
    if (is_ours)
        return NN_OK;
    return nn_fail(error, NN_IO,
                   "%s: nnref did not write this file, so it will not replace it; "
                   "name another or remove it",
                   o->name);
}

/* Checks the folder that is there and acts on it, while other nnref commands wait their turn. */
static nn_status with_old_folder(nn_output *o, bool (*act)(nn_output *, const nn_stamped *),
                                 nn_error *error)
{
    int lock = -1;
    struct stat locked, named;
    do { /* The command that this one waited for may have put another folder there. */
        if (lock >= 0)
            close(lock);
        if ((lock = open(o->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0)
            return cannot_write(o->name, error);
    } while (flock(lock, LOCK_EX) == 0 && fstat(lock, &locked) == 0 && stat(o->path, &named) == 0 &&
             locked.st_ino != named.st_ino);
    nn_stamped old;
    nn_status status = spare_what_was_read(o, error);
    if (status == NN_OK)
        status = nn_stamp_check(o->name, o->kind, &old, &o->arena, error);
    if (status == NN_OK && !act(o, &old))
        status = cannot_write(o->name, error);
    close(lock);
    return status;
}

/* The stage starts inside the old folder and moves beside it. It stays if that folder cannot be
 * exchanged: a mount point, the working directory, or another user's. */
static bool stage_for_old_folder(nn_output *o, const nn_stamped *old)
{
    (void)old;
    struct stat info;
    const char *beside = hidden_name(o, false);
    o->stage = hidden_name(o, true);
    if (!beside || stat(o->path, &info) != 0 || !create(o, o->stage, NULL))
        return false;
    chmod(o->stage, info.st_mode & 07777);
    sigset_t before = nn_hold_signals();
    if (info.st_uid == geteuid() && !holds(o, ".") && rename(o->stage, beside) == 0)
        o->stage = o->made.newest->path = beside;
    nn_release_signals(&before);
    return true;
}

static nn_status make_stage(nn_output *o, nn_error *error)
{
    struct stat info;
    bool exists = stat(o->name, &info) == 0;
    if (o->kind &&
        (exists ? !S_ISDIR(info.st_mode) : lstat(o->name, &info) == 0 && S_ISLNK(info.st_mode)))
        return nn_fail(error, NN_IO, "%s: it exists and is not a folder", o->name);
    if (!o->kind && exists && !S_ISREG(info.st_mode)) {
        o->stream = fopen(o->name, "wb");
        return o->stream ? NN_OK : cannot_write(o->name, error);
    }
    if (exists) {
        char *real = realpath(o->name, NULL);
        if (!real)
            return cannot_write(o->name, error);
        NN_TRY(nn_arena_defer(&o->arena, free, real, error));
        o->path = real;
    }
    if (o->kind && exists)
        return with_old_folder(o, stage_for_old_folder, error);
    if (exists)
        NN_TRY(check_file(o, error));
    o->stage = hidden_name(o, false);
    if (!create_parents(o, o->path, 0) || !create(o, o->stage, o->kind ? NULL : &o->stream))
        return cannot_write(o->name, error);
    if (exists)
        chmod(o->stage, info.st_mode & 0777);
    return NN_OK;
}

static nn_status start(const char *path, nn_output wanted, nn_output **output, nn_error *error)
{
    size_t length = strlen(path);
    *output = NULL;
    NN_CHECK(error, length > 0, "the output's name is empty");
    while (length > 1 && path[length - 1] == '/')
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
    if (create_parents(output, path, strlen(output->stage)) &&
        !create(output, path, &output->stream) && errno == EEXIST)
        output->stream = fopen(path, "wb");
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

static bool exchange(const char *a, const char *b)
{
#ifdef RENAME_EXCHANGE
    return renameat2(AT_FDCWD, a, AT_FDCWD, b, RENAME_EXCHANGE) == 0;
#else
    return (void)a, (void)b, false;
#endif
}

static bool remove_in(nn_output *o, const char *folder, const char *name)
{
    const char *path = nn_arena_format(&o->arena, "%s/%s", folder, name);
    return path && remove(path) == 0;
}

/* Where no exchange is possible, the old files go before the new ones come, so the two never mix.
 * The newest come first: the stamp that vouches for them, then the manifest that asks for them. */
static bool replace_folder(nn_output *o, const nn_stamped *old)
{
    bool is_exchanged = !old->has_hidden_entries && exchange(o->stage, o->path);
    for (size_t i = 0; i < old->names.count; i++)
        if (!remove_in(o, is_exchanged ? o->stage : o->path, old->names.paths[i]) && !is_exchanged)
            return false;
    size_t prefix = strlen(o->stage) + 1;
    for (const nn_leftover *l = o->made.newest; !is_exchanged && l->path != o->stage;
         l = l->older) {
        const char *to = nn_arena_format(&o->arena, "%s/%s", o->path, l->path + prefix);
        if (!strchr(l->path + prefix, '/') && (!to || rename(l->path, to) != 0))
            return false;
    }
    remove_in(o, o->stage, NN_STAMP_NAME);
    rmdir(o->stage);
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
    if (o->stage && rename(o->stage, o->path) != 0)
        NN_TRY(o->kind ? with_old_folder(o, replace_folder, error) : cannot_write(o->name, error));
    o->made.newest = NULL;
    return NN_OK;
}

static bool have_one_path(const nn_output *a, const nn_output *b)
{
    return a && b && a->stage && strcmp(a->path, b->path) == 0;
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
    sigset_t before = nn_hold_signals();
    nn_status status = NN_OK;
    for (size_t i = 0; i < count && status == NN_OK; i++)
        if (outputs[i])
            status = move_into_place(outputs[i], error);
    nn_release_signals(&before);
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
