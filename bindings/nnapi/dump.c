/* NNREF_DUMP: each computation gets a folder Result_N, with its tensors and its graph. */
#include "bindings/nnapi/api.h"

#include "formats/dump/writer.h"
#include "formats/io/sha256.h"
#include "interp/nnapi/graph_file.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    nn_arena arena;
    char *path; /* once it has been made */
    nn_output *output;
    nn_dump_writer *writer;
    nn_error *error;
} dump;

/* Making the folder claims its number, against other threads and other processes. */
static nn_status claim_folder(dump *d, ANeuralNetworksCompilation *compilation, const char *folder)
{
    while (!d->path) {
        char *path = nn_arena_format(&d->arena, "%s/Result_%lu", folder, compilation->next_dump++);
        if (!path)
            return nn_out_of_memory(d->error);
        for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
            *slash = '\0';
            mkdir(path, 0777); /* a failure that matters shows below */
            *slash = '/';
        }
        if (mkdir(path, 0777) == 0)
            d->path = path;
        else if (errno != EEXIST)
            return nn_fail(d->error, NN_IO, "NNREF_DUMP: %s: %s", path, strerror(errno));
    }
    return nn_output_folder(d->path, "NNREF_DUMP", NULL, &d->output, d->error);
}

static nn_status start_dump(dump *d, const nn_variant *variant, const nn_runner *runner)
{
    unsigned char *graph = NULL;
    size_t size = 0;
    NN_TRY(nn_nnapi_save(&variant->graph, &d->arena, &graph, &size, d->error));
    NN_TRY(nn_output_put(d->output, "model.nnapi", graph, size, d->error));
    NN_TRY(nn_dump_start(d->output, NULL, variant->plan, &d->writer, d->error));
    NN_TRY(nn_dump_note(d->writer, "model_sha256", nn_sha256(graph, size).text, d->error));
    return nn_dump_inputs(d->writer, runner, d->error);
}

/* A run that fails on its data is the one most worth looking at, so its layers so far are kept. */
static nn_status run_into_dump(dump *d, nn_runner *runner, nn_run_options options)
{
    options.observe = nn_dump_layer;
    options.context = d->writer;
    nn_runner_configure(runner, &options);
    nn_status status = nn_runner_run(runner, d->error);
    if (status == NN_IO || status == NN_NO_MEMORY)
        return status;
    if (status != NN_OK)
        NN_TRY(nn_dump_note(d->writer, "failure", d->error->message, d->error));
    NN_TRY(nn_dump_finish(d->writer, d->error));
    NN_TRY(nn_output_commit(d->output, d->error));
    return status;
}

nn_status nn_api_run_and_dump(ANeuralNetworksCompilation *compilation, const nn_variant *variant,
                              nn_runner *runner, nn_run_options options, const char *folder,
                              nn_error *error)
{
    dump d = {.error = error};
    nn_status status = claim_folder(&d, compilation, folder);
    if (status == NN_OK)
        status = start_dump(&d, variant, runner);
    if (status == NN_OK)
        status = run_into_dump(&d, runner, options);
    nn_output_free(d.output);
    if (status != NN_OK && d.path)
        rmdir(d.path); /* unless it has been filled */
    nn_arena_free(&d.arena);
    return status;
}
