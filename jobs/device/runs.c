#include "jobs/device/runs.h"

#include "formats/dump/reader.h"
#include "formats/io/sha256.h"
#include "formats/io/text_source.h"
#include "jobs/device/scratch.h"
#include "system/program.h"
#include "validate/diff/evidence/distance.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* A run is kept as the runner's OUT folder, under the digest of all that went in, with this file
 * added: how it ended, the code, the limit in seconds, and from the next line what it printed. */
#define ENDING_NAME "ending.txt"

struct nn_known_run {
    nn_digest key;
    bool is_reused, has_failed;
};

static void close_runs(void *object)
{
    nn_device_runs *runs = object;
    nn_remove(runs->folder);
    nn_unlock_folder(runs->lock);
}

static void remove_entries(nn_device_runs *runs, const char *prefix)
{
    const char **paths;
    size_t count;
    nn_error ignored;
    if (nn_list_folder(runs->folder, &paths, &count, runs->job->arena, &ignored) != NN_OK)
        return;
    for (size_t i = 0; i < count; i++)
        if (strncmp(nn_path_name(paths[i]), prefix, strlen(prefix)) == 0)
            nn_remove_tree(paths[i]);
}

nn_status nn_open_runs(nn_job *job, nn_runner_command command, const char *folder,
                       nn_device_runs **runs)
{
    nn_device_runs *r;
    const char *hidden;
    NN_NEW(job->arena, job->error, r, 1);
    *r = (nn_device_runs){job, command};
    NN_TRY(nn_join_path(job, folder, ".nnref-runs", &hidden));
    NN_TRY(nn_make_folder(job, hidden));
    NN_TRY(nn_full_path(job, hidden, &r->folder));
    if (!nn_lock_folder(r->folder, false, &r->lock))
        return errno == EWOULDBLOCK
                   ? nn_fail(job->error, NN_IO, "%s: another nnref is at work there", folder)
                   : nn_fail(job->error, NN_IO, "%s: %s", hidden, nn_why());
    remove_entries(r, "nnref-"); /* the scratch folders of a job that was killed */
    *runs = r;
    return nn_arena_defer(job->arena, close_runs, r, job->error);
}

void nn_forget_runs(nn_device_runs *runs)
{
    remove_entries(runs, "run-");
    runs->known = NULL;
    runs->known_count = runs->reused = 0;
}

static const char *place_of(const nn_device_runs *runs, nn_arena *arena, const nn_digest *key)
{
    return nn_arena_format(arena, "%s/run-%.32s", runs->folder, key->text);
}

void nn_forget_failed_runs(nn_device_runs *runs)
{
    for (size_t i = 0; i < runs->known_count; i++) {
        const char *place = place_of(runs, runs->job->arena, &runs->known[i].key);
        if (place && runs->known[i].has_failed)
            nn_remove_tree(place);
    }
}

static void mix(nn_digest *key, const void *bytes, size_t size)
{
    nn_digest both[] = {*key, nn_sha256(bytes, size)};
    *key = nn_sha256(both, sizeof both);
}

static nn_digest key_of(const nn_device_runs *runs, const nn_device_order *order)
{
    nn_digest key = nn_sha256(&order->take, sizeof order->take);
    for (size_t k = 0; k < runs->command.count; k++)
        mix(&key, runs->command.words[k], strlen(runs->command.words[k]));
    mix(&key, order->file.bytes, order->file.size);
    for (size_t k = 0; k < order->model->graphs[0].inputs.count; k++) {
        const nn_tensor *t = &order->inputs[k];
        mix(&key, t->shape.dim, (size_t)t->shape.rank * sizeof *t->shape.dim);
        mix(&key, t->data, nn_bytes(t));
    }
    return key;
}

static nn_status write_inputs(nn_job *job, const nn_device_order *order, const char *folder)
{
    const nn_graph *graph = &order->model->graphs[0];
    NN_TRY(nn_make_folder(job, folder));
    for (size_t k = 0; k < graph->inputs.count; k++) {
        nn_tensor shown;
        NN_REQUIRE(job, nn_type_in(order->inputs[k].type, NN_ANY_TYPE),
                   "input %zu holds no numbers, so no file can bring it to a runner", k);
        NN_TRY(nn_to_file_layout(&graph->values[graph->inputs.id[k]], &order->inputs[k], &shown,
                                 job->arena, job->error));
        NN_TRY(nn_write_numbered(job, folder, "in", k, false, &shown));
        NN_TRY(nn_write_numbered(job, folder, "in", k, true, &shown));
    }
    return NN_OK;
}

static nn_status call_runner(const nn_device_runs *runs, nn_job *job, const nn_device_order *order,
                             const char *place)
{
    const char *scratch, **words, *record, *model = order->path, *in, *out;
    size_t count = runs->command.count;
    NN_TRY(nn_scratch_folder(job, runs->folder, &scratch));
    NN_NEW(job->arena, job->error, words, count + 4);
    memcpy((void *)words, (const void *)runs->command.words, count * sizeof *words);
    if (!model) {
        NN_TRY(nn_join_path(job, scratch,
                            nn_arena_format(job->arena, "model%s", order->file.extension), &model));
        NN_TRY(nn_write_bytes(job, model, order->file.bytes, order->file.size));
    }
    NN_TRY(nn_join_path(job, scratch, "in", &in));
    NN_TRY(nn_join_path(job, scratch, "out", &out));
    NN_TRY(write_inputs(job, order, in));
    NN_TRY(nn_make_folder(job, out));
    NN_TRY(nn_path_for_program(job, model, &words[count]));
    NN_TRY(nn_path_for_program(job, in, &words[count + 1]));
    NN_TRY(nn_path_for_program(job, out, &words[count + 2]));

    nn_ending ending;
    NN_TRY(nn_run_program(&(nn_program){words, .timeout = runs->command.timeout}, &ending,
                          job->error));
    const char *text = nn_arena_format(job->arena, "%d %d %.17g\n%s", (int)ending.how, ending.code,
                                       runs->command.timeout, ending.printed);
    if (!text)
        return nn_out_of_memory(job->error);
    NN_TRY(nn_make_folder(job, out));
    NN_TRY(nn_join_path(job, out, ENDING_NAME, &record));
    NN_TRY(nn_write_bytes(job, record, text, strlen(text)));
    nn_remove_tree(place);
    if (!nn_rename(out, place))
        return nn_fail(job->error, NN_IO, "%s: cannot write: %s", place, nn_why());
    return NN_OK;
}

/* False if there is none that still holds. */
static bool read_ending(const nn_device_runs *runs, nn_job *job, const char *place,
                        nn_ending *ending)
{
    nn_mapping file;
    const char *path = nn_path_within(job->arena, place, ENDING_NAME);
    if (!path || nn_map_file(path, &file, job->error) != NN_OK)
        return false;
    char *text = nn_arena_text(job->arena, (const char *)file.bytes, file.size);
    nn_unmap_file(&file);
    long how = text ? strtol(text, &text, 10) : -1;
    if (how < NN_EXITED || how > NN_TIMED_OUT)
        return false;
    ending->how = how == NN_EXITED ? NN_EXITED : how == NN_SIGNALLED ? NN_SIGNALLED : NN_TIMED_OUT;
    ending->code = (int)strtol(text, &text, 10);
    double limit = strtod(text, &text);
    snprintf(ending->printed, sizeof ending->printed, "%s", *text ? text + 1 : "");
    return *text == '\n' && (how != NN_TIMED_OUT || limit >= runs->command.timeout);
}

/* `what`, and on the same line the last words of the runner. */
static const char *with_last_words(nn_arena *arena, const char *what, const char *printed)
{
    enum { SHOWN = 200 };
    char words[SHOWN + 1] = "";
    size_t end = strlen(printed), used = 0;
    while (end > 0 && strchr(" \t\r\n", printed[end - 1]))
        end--;
    size_t first = end > SHOWN ? end - SHOWN : 0;
    const char *line = first > 0 ? strchr(printed + first, '\n') : NULL;
    first = line && line < printed + end ? (size_t)(line + 1 - printed) : first;
    for (size_t i = first; i < end; i++)
        if (!strchr(" \t\r\n", printed[i]))
            words[used++] = printed[i];
        else if (used > 0 && words[used - 1] != ' ')
            words[used++] = ' ';
    return used == 0 ? nn_arena_format(arena, "%s, and prints nothing", what)
                     : nn_arena_format(arena, "%s, after printing \"%s%s\"", what,
                                       first > 0 ? "..." : "", words);
}

static nn_status read_warnings(nn_job *job, const char *place, nn_remarks *warnings)
{
    enum { MOST_LINES = 16 };
    char *text;
    const char *path = nn_path_within(job->arena, place, "warnings.txt");
    if (!path)
        return NN_OK;
    NN_TRY(nn_read_text_file(path, &text, job->arena, job->error));
    for (size_t length; warnings->count < MOST_LINES && *(text += strspn(text, " \t\n"));
         text += length) {
        length = strcspn(text, "\n");
        NN_TRY(nn_remark(warnings, job->arena, job->error, "%.*s", (int)length, text));
    }
    return NN_OK;
}

static nn_status read_outputs(nn_job *job, const nn_device_order *order, const char *place,
                              nn_dump *dump)
{
    const nn_graph *graph = &order->model->graphs[0];
    nn_dump_options options = {order->planning, .fed = order->inputs};
    NN_TRY(nn_read_outputs(place, order->model, order->outputs, &options, dump, job->arena,
                           job->error));
    /* What the device was fed is not in doubt. */
    dump->fed = NULL;
    for (size_t k = 0; k < graph->inputs.count; k++)
        dump->tensors[graph->inputs.id[k]].tensor = order->inputs[k];
    return read_warnings(job, place, &dump->warnings);
}

static nn_status read_answer(const nn_device_runs *runs, nn_job *job, const nn_device_order *order,
                             const char *place, const nn_ending *ending, nn_device_answer *answer)
{
    char what[sizeof job->error->message];
    /* A shell reports a program's signal in this way. */
    int signal = ending->how == NN_SIGNALLED                ? ending->code
                 : ending->code > 128 && ending->code < 160 ? ending->code - 128
                                                            : 0;
    *answer = (nn_device_answer){.printed = nn_arena_format(job->arena, "%s", ending->printed)};
    if (ending->how == NN_TIMED_OUT) {
        answer->end = NN_HUNG;
        snprintf(what, sizeof what, "is stopped after the --timeout of %g s",
                 runs->command.timeout);
    } else if (signal) {
        answer->end = NN_CRASHED;
        char cause[128];
        nn_describe_signal(signal, cause, sizeof cause);
        snprintf(what, sizeof what, "dies of %s", cause);
    } else if (ending->code != 0) {
        answer->end = NN_REFUSED;
        snprintf(what, sizeof what, "exits with status %d", ending->code);
    } else {
        nn_status status = read_outputs(job, order, place, &answer->dump);
        if (status == NN_OK || status == NN_NO_MEMORY)
            return status;
        const char *message = job->error->message;
        size_t length = strlen(place);
        answer->end = NN_UNREADABLE;
        snprintf(what, sizeof what, "leaves no usable result (%.200s)",
                 strncmp(message, place, length) == 0 ? message + length + 1 : message);
    }
    answer->account = with_last_words(job->arena, what, ending->printed);
    return answer->account && answer->printed ? NN_OK : nn_out_of_memory(job->error);
}

static nn_status ask(nn_device_runs *runs, nn_job *job, const nn_device_order *order,
                     bool may_reuse, nn_device_answer *answer)
{
    nn_digest key = key_of(runs, order);
    const char *place = place_of(runs, job->arena, &key);
    if (!place)
        return nn_out_of_memory(job->error);
    size_t i = 0;
    while (i < runs->known_count && strcmp(runs->known[i].key.text, key.text) != 0)
        i++;
    bool is_new = i == runs->known_count;
    if (is_new)
        NN_APPEND(runs->job->arena, job->error, runs->known, runs->known_count,
                  ((struct nn_known_run){key, true}));
    nn_ending ending;
    if ((runs->known[i].is_reused && !may_reuse) || !read_ending(runs, job, place, &ending)) {
        nn_arena arena = {0};
        nn_status status = call_runner(runs, &(nn_job){&arena, job->error}, order, place);
        nn_arena_free(&arena);
        NN_TRY(status);
        NN_REQUIRE(job, read_ending(runs, job, place, &ending), "%s: it was changed meanwhile",
                   place);
        runs->made++;
        runs->known[i].is_reused = false;
    }
    runs->reused += is_new && runs->known[i].is_reused;
    NN_TRY(read_answer(runs, job, order, place, &ending, answer));
    runs->known[i].has_failed = answer->end != NN_RAN;
    return NN_OK;
}

nn_status nn_run_on_device(nn_device_runs *runs, nn_job *job, const nn_device_order *order,
                           nn_device_answer *answer)
{
    return ask(runs, job, order, true, answer);
}

nn_status nn_run_afresh(nn_device_runs *runs, nn_job *job, const nn_device_order *order,
                        nn_device_answer *answer)
{
    return ask(runs, job, order, false, answer);
}

bool nn_same_answer(const nn_device_order *order, const nn_device_answer *a,
                    const nn_device_answer *b)
{
    for (size_t k = 0; a->end == NN_RAN && b->end == NN_RAN && k < order->outputs.count; k++) {
        const nn_tensor *x = &a->dump.tensors[order->outputs.id[k]].tensor,
                        *y = &b->dump.tensors[order->outputs.id[k]].tensor;
        if (x->data && y->data && !nn_same_bits(x, y))
            return false;
    }
    return a->end == b->end;
}
