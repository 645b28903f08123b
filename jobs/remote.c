/* A runner on another machine. Both clients hand a line to a shell there, so each word is quoted.
 */
#include "jobs/runner.h"

#include "formats/io/unfinished.h"
#include "interp/write.h"
#include "jobs/device/scratch.h"
#include "system/files.h"
#include "system/program.h"

#include <inttypes.h>
#include <string.h>

/* The device gets one archive and gives one back, so that a run is one connection. The client keeps
 * its input open; when that closes, nobody waits any more, and the runner is stopped. */
#define SSH_SCRIPT                                                                                 \
    "d=$(mktemp -d) || exit; trap 'rm -rf \"$d\"' EXIT; trap 'exit 143' TERM HUP PIPE; "           \
    "head -c %zu | tar -xof - -C \"$d\" && mkdir \"$d/out\" || exit; exec 3<&0; "                  \
    "%s \"$d/%s\" \"$d/in\" \"$d/out\" >&2 3<&- & p=$!; "                                          \
    "(while read -r x; do :; done <&3; kill -- -$$ || kill $p) >/dev/null 2>&1 & w=$!; "           \
    "wait $p; s=$?; kill $w; [ $s = 0 ] || exit $s; tar -cf - -C \"$d\" out"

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
    const char *folder, *model_name, *model;
    nn_unfinished *guard;
} parcel;

static void end_guard(void *guard)
{
    nn_unfinished_end(guard);
}

/* A timeout ends this process by a signal, which must not leave the model behind. */
static nn_status guard(nn_job *job, const parcel *p, const char *path)
{
    nn_leftover *file;
    NN_NEW(job->arena, job->error, file, 1);
    *file = (nn_leftover){p->guard->newest, path};
    nn_hold_signals();
    p->guard->newest = file;
    nn_release_signals();
    return NN_OK;
}

static nn_status place_in(nn_job *job, const parcel *p, const char *name, const char **path)
{
    NN_TRY(nn_join_path(job, p->folder, name, path));
    return guard(job, p, *path);
}

/* The files get plain names, whatever the user's are. */
static nn_status pack(nn_job *job, nn_runner_paths paths, parcel *p)
{
    nn_mapping *file;
    NN_TRY(map_file(job, paths.model, &file));
    bool is_tflite = file->size >= 8 && memcmp(file->bytes + 4, "TFL3", 4) == 0;
    p->model_name = is_tflite ? "model.tflite" : "model.onnx";
    NN_TRY(nn_scratch_folder(job, NULL, &p->folder));
    NN_NEW(job->arena, job->error, p->guard, 1);
    nn_unfinished_start(p->guard);
    NN_TRY(nn_arena_defer(job->arena, end_guard, p->guard, job->error));
    NN_TRY(guard(job, p, p->folder));
    NN_TRY(place_in(job, p, p->model_name, &p->model));
    if (!is_tflite && may_have_external_data(file))
        return take_in_weights(job, paths.model, p->model);
    return nn_write_bytes(job, p->model, file->bytes, file->size);
}

static nn_status copy_inputs(nn_job *job, const parcel *p, const char *from)
{
    const char **paths, *copy;
    size_t count;
    NN_TRY(nn_list_folder(from, &paths, &count, job->arena, job->error));
    NN_TRY(place_in(job, p, "in", &copy));
    NN_TRY(nn_make_folder(job, copy));
    for (size_t i = 0; i < count; i++) {
        nn_mapping *file;
        NN_TRY(map_file(job, paths[i], &file));
        NN_TRY(
            place_in(job, p, nn_arena_format(job->arena, "in/%s", nn_path_name(paths[i])), &copy));
        NN_TRY(nn_write_bytes(job, copy, file->bytes, file->size));
    }
    return NN_OK;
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

/* tar is given no path of the user's: GNU's reads backslashes and colons in them, and that of
 * Windows is limited to a code page. */
nn_status nn_ssh_job(nn_job *job, const nn_remote_request *r, int *status)
{
    parcel p;
    nn_mapping *sent;
    const char *runner, *archive, *answer;
    *status = 0;
    NN_TRY(quote_runner(job, r, &runner));
    NN_TRY(pack(job, r->paths, &p));
    NN_TRY(copy_inputs(job, &p, r->paths.in));
    NN_TRY(place_in(job, &p, "in.tar", &archive));
    NN_TRY(place_in(job, &p, "out.tar", &answer));
    NN_TRY(step(job, NULL,
                (nn_program){WORDS("tar", "-cf", "in.tar", p.model_name, "in"), .folder = p.folder},
                status));
    NN_REQUIRE(job, *status == 0, "%s: tar cannot pack it", r->paths.in);
    NN_TRY(map_file(job, archive, &sent));

    const char *script = quoted(
        job->arena, nn_arena_format(job->arena, SSH_SCRIPT, sent->size, runner, p.model_name));
    const char *line = script ? nn_arena_format(job->arena, "exec sh -c %s", script) : NULL;
    if (!line)
        return nn_out_of_memory(job->error);
    NN_TRY(step(job, r, (nn_program){WORDS(line), *sent, answer}, status));
    if (*status != 0)
        return NN_OK;
    NN_TRY(step(job, NULL,
                (nn_program){WORDS("tar", "-xof", "-", "--strip-components=1"),
                             .input_file = answer, .folder = r->paths.out},
                status));
    NN_REQUIRE(job, *status == 0,
               "the device's answer is no archive; does its shell print something when it starts?");
    return NN_OK;
}

nn_status nn_adb_job(nn_job *job, const nn_remote_request *r, int *status)
{
    parcel p;
    char folder[64], model[96], in[96], out[96], make[128], clear[128];
    const char *runner, *own_model, *own_in, *own_out;
    NN_TRY(quote_runner(job, r, &runner));
    NN_TRY(pack(job, r->paths, &p));
    NN_TRY(nn_path_for_program(job, p.model, &own_model));
    NN_TRY(nn_path_for_program(job, r->paths.in, &own_in));
    NN_TRY(nn_path_for_program(job, r->paths.out, &own_out));
    snprintf(folder, sizeof folder, "/data/local/tmp/nnref-%lu-%" PRIx64, nn_process_number(),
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
    NN_TRY(step(job, r, (nn_program){WORDS("push", own_model, model), .output = nn_null_device},
                status));
    NN_TRY(step(job, r, (nn_program){WORDS("push", own_in, in), .output = nn_null_device}, status));
    NN_TRY(step(job, r, (nn_program){WORDS("shell", line)}, status));
    NN_TRY(
        step(job, r, (nn_program){WORDS("pull", out, own_out), .output = nn_null_device}, status));
    return step(job, r, (nn_program){WORDS("shell", clear)}, &cleared);
}
