#include "formats/io/output.h"

#include "base/os.h"
#include "formats/io/output_stamp.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Something to remove unless the output is committed. The newest comes first. */
typedef struct leftover {
    struct leftover *older;
    const char *path;
    bool is_folder;
} leftover;

struct nn_output {
    nn_arena arena;
    const char *path, *stage; /* a device has no stage */
    /* A folder that exists may be a mount point or somebody's working directory, so it is filled
     * from a stage inside it instead of being replaced. */
    enum { SINGLE_FILE, NEW_FOLDER, OLD_FOLDER } kind;
    FILE *stream;
    const char *stream_name;
    leftover *leftovers;
    nn_output *next_guarded;
};

static const int ending_signals[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE};
static bool is_guarding;
static pthread_t guarding_thread;
static nn_output *guarded;

static sigset_t hold_signals(void)
{
    sigset_t held, before;
    sigemptyset(&held);
    for (size_t i = 0; i < NN_LENGTH(ending_signals); i++)
        sigaddset(&held, ending_signals[i]);
    pthread_sigmask(SIG_BLOCK, &held, &before);
    return before;
}

static void release_signals(const sigset_t *before)
{
    pthread_sigmask(SIG_SETMASK, before, NULL);
}

static void remove_leftovers(const nn_output *output)
{
    for (const leftover *l = output->leftovers; l; l = l->older)
        (void)(l->is_folder ? rmdir(l->path) : unlink(l->path));
}

static void end_on_signal(int number)
{
    if (!pthread_equal(pthread_self(), guarding_thread)) {
        pthread_kill(guarding_thread, number);
        return;
    }
    for (const nn_output *output = guarded; output; output = output->next_guarded)
        remove_leftovers(output);
    signal(number, SIG_DFL);
    raise(number);
}

void nn_output_guard_signals(void)
{
    is_guarding = true;
    guarding_thread = pthread_self();
    struct sigaction action = {.sa_handler = end_on_signal, .sa_flags = SA_RESTART}, before;
    sigfillset(&action.sa_mask);
    for (size_t i = 0; i < NN_LENGTH(ending_signals); i++)
        if (sigaction(ending_signals[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN)
            sigaction(ending_signals[i], &action, NULL);
    signal(SIGXFSZ, SIG_IGN); /* so that a file size limit is a failed write */
}

static nn_status cannot_write(const char *path, nn_error *error)
{
    return nn_fail(error, NN_IO, "%s: cannot write: %s", path, strerror(errno ? errno : EIO));
}

/* Makes a folder, or with `stream` a file, that must not exist yet. On failure errno says why. */
static bool create(nn_output *output, const char *path, FILE **stream)
{
    leftover *l = nn_arena_alloc(&output->arena, 1, sizeof *l);
    if (!l || !path) {
        errno = ENOMEM;
        return false;
    }
    sigset_t before = hold_signals();
    if (stream)
        *stream = fopen(path, "wbx");
    bool made = stream ? *stream != NULL : mkdir(path, 0777) == 0;
    if (made) {
        *l = (leftover){output->leftovers, path, !stream};
        output->leftovers = l;
    }
    release_signals(&before);
    return made;
}

static bool create_parents(nn_output *output, const char *path)
{
    for (const char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        char *parent = nn_arena_text(&output->arena, path, (size_t)(slash - path));
        if (!parent || (access(parent, F_OK) != 0 && !create(output, parent, NULL)))
            return false;
    }
    return true;
}

static nn_status create_stage(nn_output *output, FILE **stream, nn_error *error)
{
    const char *path = output->path, *slash = strrchr(path, '/');
    bool inside = output->kind == OLD_FOLDER;
    int length = inside ? (int)strlen(path) : slash ? (int)(slash + 1 - path) : 0;
    if (!create_parents(output, path))
        return cannot_write(path, error);
    for (unsigned attempt = 0;; attempt++) {
        output->stage = nn_arena_format(&output->arena, "%.*s%s.nnref-%ld-%u", length, path,
                                        inside ? "/" : "", (long)getpid(), attempt);
        if (create(output, output->stage, stream))
            return NN_OK;
        if (errno != EEXIST)
            return cannot_write(path, error);
    }
}

static nn_status new_output(const char *path, nn_output **result, nn_error *error)
{
    *result = NULL;
    size_t length = strlen(path);
    NN_CHECK(error, length > 0, "the output's name is empty");
    nn_output *output = calloc(1, sizeof *output);
    if (!output)
        return nn_out_of_memory(error);
    *result = output;
    if (is_guarding) {
        sigset_t before = hold_signals();
        output->next_guarded = guarded;
        guarded = output;
        release_signals(&before);
    }
    while (length > 1 && path[length - 1] == '/')
        length--;
    output->path = output->stream_name = nn_arena_text(&output->arena, path, length);
    return output->path ? NN_OK : nn_out_of_memory(error);
}

static nn_status free_unless_ok(nn_output **output, nn_status status)
{
    if (status != NN_OK) {
        nn_output_free(*output);
        *output = NULL;
    }
    return status;
}

static nn_status start_folder(nn_output *output, nn_error *error)
{
    struct stat info;
    output->kind = lstat(output->path, &info) == 0 ? OLD_FOLDER : NEW_FOLDER;
    if (output->kind == OLD_FOLDER) {
        if (stat(output->path, &info) != 0 || !S_ISDIR(info.st_mode))
            return nn_fail(error, NN_IO, "%s: it exists and is not a folder", output->path);
        NN_TRY(nn_stamp_check(output->path, &output->arena, error));
    }
    return create_stage(output, NULL, error);
}

nn_status nn_output_folder(const char *path, nn_output **output, nn_error *error)
{
    nn_status status = new_output(path, output, error);
    return free_unless_ok(output, status == NN_OK ? start_folder(*output, error) : status);
}

/* What shows that an existing file is nnref's to replace. */
typedef struct {
    const char *mark;
    const void *bytes;
    size_t size;
} proof;

static nn_status check_replaceable(const char *path, proof p, nn_error *error)
{
    nn_mapping old;
    NN_TRY(nn_map_file(path, &old, error));
    bool is_ours = old.size == 0 || (p.mark && nn_bytes_contain(old.bytes, old.size, p.mark)) ||
                   (old.size == p.size && memcmp(old.bytes, p.bytes, p.size) == 0);
    nn_unmap_file(&old);
    if (is_ours)
        return NN_OK;
    return nn_fail(error, NN_IO,
                   "%s: nnref did not write this file, so it will not replace it; "
                   "name another or remove it",
                   path);
}

static nn_status start_file(nn_output *output, proof p, nn_error *error)
{
    struct stat info;
    if (stat(output->path, &info) != 0)
        return create_stage(output, &output->stream, error);
    if (!S_ISREG(info.st_mode)) {
        output->stream = fopen(output->path, "wb");
        return output->stream ? NN_OK : cannot_write(output->path, error);
    }
    NN_TRY(check_replaceable(output->path, p, error));
    char *target = realpath(output->path, NULL); /* a link stays, and its target is replaced */
    if (!target)
        return cannot_write(output->path, error);
    output->path = nn_arena_text(&output->arena, target, strlen(target));
    free(target);
    return output->path ? create_stage(output, &output->stream, error) : nn_out_of_memory(error);
}

static nn_status open_file(const char *path, proof p, nn_output **output, nn_error *error)
{
    nn_status status = new_output(path, output, error);
    return free_unless_ok(output, status == NN_OK ? start_file(*output, p, error) : status);
}

nn_status nn_output_file(const char *path, const char *mark, nn_output **output, FILE **stream,
                         nn_error *error)
{
    NN_TRY(open_file(path, (proof){.mark = mark}, output, error));
    *stream = (*output)->stream;
    return NN_OK;
}

nn_status nn_write_file(const char *path, const char *mark, const void *bytes, size_t size,
                        nn_error *error)
{
    nn_output *output;
    NN_TRY(open_file(path, (proof){mark, bytes, size}, &output, error));
    fwrite(bytes, 1, size, output->stream);
    nn_status status = nn_output_commit(output, error);
    nn_output_free(output);
    return status;
}

static nn_status close_stream(nn_output *output, nn_error *error)
{
    if (!output->stream)
        return NN_OK;
    bool failed = ferror(output->stream) != 0;
    failed |= fclose(output->stream) != 0;
    output->stream = NULL;
    return failed ? cannot_write(output->stream_name, error) : NN_OK;
}

nn_status nn_output_add(nn_output *output, const char *name, FILE **stream, nn_error *error)
{
    NN_TRY(close_stream(output, error));
    char *path = nn_arena_format(&output->arena, "%s/%s", output->stage, name);
    output->stream_name = nn_arena_format(&output->arena, "%s/%s", output->path, name);
    if (!path || !output->stream_name)
        return nn_out_of_memory(error);
    if (create_parents(output, path) && !create(output, path, &output->stream) && errno == EEXIST)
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

/* Newest first: so the stamp moves before the files that it vouches for. */
static nn_status refill_folder(nn_output *output, nn_error *error)
{
    NN_TRY(nn_stamp_clear(output->path, &output->arena, error));
    size_t prefix = strlen(output->stage) + 1;
    for (const leftover *l = output->leftovers; l->path != output->stage; l = l->older) {
        if (strchr(l->path + prefix, '/'))
            continue;
        char *to = nn_arena_format(&output->arena, "%s/%s", output->path, l->path + prefix);
        if (!to || rename(l->path, to) != 0)
            return cannot_write(output->path, error);
    }
    rmdir(output->stage);
    return NN_OK;
}

static nn_status finish_writing(nn_output *output, nn_error *error)
{
    if (output->kind != SINGLE_FILE) {
        FILE *stamp;
        NN_TRY(nn_output_add(output, NN_STAMP_NAME, &stamp, error));
        NN_TRY(nn_stamp_write(output->stage, stamp, &output->arena, error));
    }
    return close_stream(output, error);
}

static nn_status move_into_place(nn_output *output, nn_error *error)
{
    if (output->kind == OLD_FOLDER)
        NN_TRY(refill_folder(output, error));
    else if (output->stage && rename(output->stage, output->path) != 0)
        return cannot_write(output->path, error);
    output->leftovers = NULL;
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
                     "%s: two outputs have this name; give each its own", outputs[i]->path);
        if (outputs[i])
            NN_TRY(finish_writing(outputs[i], error));
    }
    sigset_t before = hold_signals();
    nn_status status = NN_OK;
    for (size_t i = 0; i < count && status == NN_OK; i++)
        if (outputs[i])
            status = move_into_place(outputs[i], error);
    release_signals(&before);
    return status;
}

nn_status nn_output_commit(nn_output *output, nn_error *error)
{
    return nn_output_commit_all(&output, 1, error);
}

static void discard(nn_output *output)
{
    if (output->stream)
        fclose(output->stream);
    sigset_t before = hold_signals();
    remove_leftovers(output);
    nn_output **link = &guarded;
    while (*link && *link != output)
        link = &(*link)->next_guarded;
    if (*link)
        *link = output->next_guarded;
    release_signals(&before);
    nn_arena_free(&output->arena);
    free(output);
}

void nn_output_free(void *output)
{
    if (output)
        discard(output);
}
