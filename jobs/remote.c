/* A runner on another machine. Both clients hand a line to a shell there, so each word is quoted.
 */
#include "jobs/runner.h"

#include "formats/io/unfinished.h"
#include "interp/write.h"
#include "jobs/device/process.h"
#include "jobs/device/scratch.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

/* The device gets one archive and gives one back, so that a run is one connection. The client keeps
 * its input open; when that closes, nobody waits any more, and the runner is stopped. */
#define SSH_SCRIPT                                                                                 \
    "d=$(mktemp -d) || exit; trap 'rm -rf \"$d\"' EXIT; trap 'exit 143' TERM HUP PIPE; "           \
    "head -c %zu | tar -xof - -C \"$d\" && mkdir \"$d/out\" || exit; exec 3<&0; "                  \
    "%s \"$d/%s\" \"$d/in\" \"$d/out\" >&2 3<&- & p=$!; "                                          \
    "(while read -r x; do :; done <&3; kill -- -$$ || kill $p) >/dev/null 2>&1 & w=$!; "           \
    "wait $p; s=$?; kill $w; [ $s = 0 ] || exit $s; tar -cf - -C \"$d/out\" ."

/* NULL for NULL, or if there is no memory. */
static const char *quoted(nn_arena *arena, const char *word)
{
    char *text = word ? nn_arena_alloc(arena, strlen(word) + 1, 4) : NULL, *end = text;
    if (!text)
        return NULL;
    *end++ = '\'';
    for (; *word; word++)
        end += *word == '\'' ? sprintf(end, "'\\''") : sprintf(end, "%c", *word);
    *end = '\'';
    return text;
}

static nn_status quote_runner(nn_job *job, const nn_remote_request *r, const char **line)
{
    *line = "";
    for (size_t k = 0; k < r->runner_count; k++) {
        const char *word = quoted(job->arena, r->runner[k]);
        if (!word || !(*line = nn_arena_format(job->arena, "%s %s", *line, word)))
            return nn_out_of_memory(job->error);
    }
    return NN_OK;
}

static bool may_have_external_data(const nn_mapping *file)
{
    static const char key[] = "\x0a\x08location";
    for (size_t i = 0; i + strlen(key) <= file->size; i++)
        if (file->bytes[i] == key[0] && memcmp(file->bytes + i, key, strlen(key)) == 0)
            return true;
    return false;
}

static void unmap(void *mapping)
{
    nn_unmap_file(mapping);
}

static nn_status map_file(nn_job *job, const char *path, nn_mapping **file)
{
    NN_NEW(job->arena, job->error, *file, 1);
    NN_TRY(nn_map_file(path, *file, job->error));
    return nn_arena_defer(job->arena, unmap, *file, job->error);
}

/* An ONNX model's weights in other files move into the one that travels. */
static nn_status take_in_weights(nn_job *job, const char *path, const char *copy)
{
    const nn_model *model;
    bool *all;
    nn_cut cut;
    nn_model_file file;
    NN_TRY(nn_job_model(job, path, &model));
    NN_NEW(job->arena, job->error, all, model->graphs[0].layer_count);
    memset(all, true, model->graphs[0].layer_count);
    cut = (nn_cut){all, model->graphs[0].inputs, model->graphs[0].outputs};
    NN_TRY(nn_write_cut(&(nn_original){model, path}, &cut, job->arena, &file, job->error));
    return nn_write_bytes(job, copy, file.bytes, file.size);
}

typedef struct {
    const char *folder, *model_name, *model, *in, *out;
} parcel;

static void end_guard(void *guard)
{
    nn_unfinished_end(guard);
}

/* A timeout ends this process by a signal, which must not leave the model behind. */
static nn_status guard_parcel(nn_job *job, const parcel *p)
{
    const char *names[] = {p->model_name, "in", "in.tar", "out.tar"};
    nn_unfinished *guard;
    nn_leftover *files;
    NN_NEW(job->arena, job->error, guard, 1);
    NN_NEW(job->arena, job->error, files, NN_LENGTH(names) + 1);
    files[0].path = p->folder;
    for (size_t k = 0; k < NN_LENGTH(names); k++) {
        files[k + 1].older = &files[k];
        NN_TRY(nn_join_path(job, p->folder, names[k], &files[k + 1].path));
    }
    sigset_t before = nn_hold_signals();
    nn_unfinished_start(guard);
    guard->newest = &files[NN_LENGTH(names)];
    nn_release_signals(&before);
    return nn_arena_defer(job->arena, end_guard, guard, job->error);
}

/* The files get plain names, whatever the user's are. */
static nn_status pack(nn_job *job, nn_runner_paths paths, parcel *p)
{
    nn_mapping *file;
    NN_TRY(nn_full_path(job, paths.in, &p->in));
    NN_TRY(nn_full_path(job, paths.out, &p->out));
    NN_TRY(map_file(job, paths.model, &file));
    bool is_tflite = file->size >= 8 && memcmp(file->bytes + 4, "TFL3", 4) == 0;
    p->model_name = is_tflite ? "model.tflite" : "model.onnx";
    NN_TRY(nn_scratch_folder(job, NULL, &p->folder));
    NN_TRY(guard_parcel(job, p));
    NN_TRY(nn_join_path(job, p->folder, p->model_name, &p->model));
    if (!is_tflite && may_have_external_data(file))
        return take_in_weights(job, paths.model, p->model);
    return nn_write_bytes(job, p->model, file->bytes, file->size);
}

/* Runs it unless an earlier step has failed. `words` follow the client's, if there is a request. */
static nn_status step(nn_job *job, const nn_remote_request *r, nn_program program, int *status)
{
    const char **words = NULL;
    size_t count = 0;
    nn_ending ending;
    if (*status != 0)
        return NN_OK;
    for (size_t k = 0; r && k < r->client_count; k++)
        NN_APPEND(job->arena, job->error, words, count, r->client[k]);
    do
        NN_APPEND(job->arena, job->error, words, count, *program.words);
    while (*program.words++);
    program.words = words;
    NN_TRY(nn_run_program(&program, &ending, job->error));
    *status = ending.how == NN_EXITED ? ending.code : 128 + ending.code;
    return NN_OK;
}

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

nn_status nn_ssh_job(nn_job *job, const nn_remote_request *r, int *status)
{
    parcel p;
    nn_mapping *sent;
    const char *runner, *link, *archive, *answer;
    *status = 0;
    NN_TRY(quote_runner(job, r, &runner));
    NN_TRY(pack(job, r->paths, &p));
    NN_TRY(nn_join_path(job, p.folder, "in", &link));
    NN_TRY(nn_join_path(job, p.folder, "in.tar", &archive));
    NN_TRY(nn_join_path(job, p.folder, "out.tar", &answer));
    NN_REQUIRE(job, symlink(p.in, link) == 0, "%s: cannot write", link);
    NN_TRY(step(job, NULL,
                (nn_program){WORDS("tar", "-chf", archive, "-C", p.folder, p.model_name, "in")},
                status));
    NN_REQUIRE(job, *status == 0, "%s: tar cannot pack it", p.in);
    NN_TRY(map_file(job, archive, &sent));

    const char *script = quoted(
        job->arena, nn_arena_format(job->arena, SSH_SCRIPT, sent->size, runner, p.model_name));
    const char *line = script ? nn_arena_format(job->arena, "exec sh -c %s", script) : NULL;
    if (!line)
        return nn_out_of_memory(job->error);
    NN_TRY(step(job, r, (nn_program){WORDS(line), *sent, answer}, status));
    if (*status != 0)
        return NN_OK;
    /* tar would read backslashes in the name that -C gives it. */
    NN_REQUIRE(job, remove(link) == 0 && symlink(p.out, link) == 0, "%s: cannot write", link);
    NN_TRY(step(job, NULL,
                (nn_program){WORDS("tar", "-xof", answer, "--no-overwrite-dir", "-C", link)},
                status));
    NN_REQUIRE(job, *status == 0,
               "the device's answer is no archive; does its shell print something when it starts?");
    return NN_OK;
}

nn_status nn_adb_job(nn_job *job, const nn_remote_request *r, int *status)
{
    parcel p;
    char folder[64], model[96], in[96], out[96], make[128], clear[128];
    const char *runner;
    NN_TRY(quote_runner(job, r, &runner));
    NN_TRY(pack(job, r->paths, &p));
    snprintf(folder, sizeof folder, "/data/local/tmp/nnref-%ld-%" PRIx64, (long)getpid(),
             nn_now_ns());
    snprintf(model, sizeof model, "%s/%s", folder, p.model_name);
    snprintf(in, sizeof in, "%s/in", folder);
    snprintf(out, sizeof out, "%s/out/.", folder);
    snprintf(make, sizeof make, "mkdir -p %s/out", folder);
    snprintf(clear, sizeof clear, "rm -rf %s", folder);
    /* adbd hangs up on the shell when the client is stopped. */
    const char *line = nn_arena_format(job->arena, "trap '%s; exit 143' HUP TERM;%s %s %s %s/out",
                                       clear, runner, model, in, folder);
    if (!line)
        return nn_out_of_memory(job->error);

    int cleared = *status = 0;
    NN_TRY(step(job, r, (nn_program){WORDS("shell", make)}, status));
    if (*status != 0)
        return NN_OK;
    NN_TRY(
        step(job, r, (nn_program){WORDS("push", p.model, model), .output = "/dev/null"}, status));
    NN_TRY(step(job, r, (nn_program){WORDS("push", p.in, in), .output = "/dev/null"}, status));
    NN_TRY(step(job, r, (nn_program){WORDS("shell", line)}, status));
    NN_TRY(step(job, r, (nn_program){WORDS("pull", out, p.out), .output = "/dev/null"}, status));
    return step(job, r, (nn_program){WORDS("shell", clear)}, &cleared);
}
