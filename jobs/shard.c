#include "jobs/shard.h"

#include "formats/io/sha256.h"
#include "nnref.h"

#include <limits.h>
#include <string.h>

nn_status nn_identify_models(nn_job *job, const nn_model *const *models, size_t count,
                             nn_shard *shard)
{
    shard->version = NNREF_VERSION;
    shard->models = "";
    for (size_t i = 0; i < count && shard->models; i++)
        shard->models = nn_arena_format(job->arena, "%s%s%s", shard->models, i > 0 ? " " : "",
                                        nn_sha256(models[i]->bytes, models[i]->size).text);
    return shard->models ? NN_OK : nn_out_of_memory(job->error);
}

nn_status nn_identify_inputs(nn_job *job, const char *const *paths, size_t count, bool whole,
                             nn_shard *shard)
{
    nn_digest names;
    snprintf(names.text, sizeof names.text, "%s", shard->inputs ? shard->inputs : "");
    for (size_t i = 0; i < count; i++) {
        const char *last = strrchr(paths[i], '/');
        char link[sizeof names.text + PATH_MAX];
        snprintf(link, sizeof link, "%s%s", names.text, last && !whole ? last : paths[i]);
        names = nn_sha256(link, strlen(link));
    }
    shard->inputs = nn_arena_format(job->arena, "%s", names.text);
    return shard->inputs ? NN_OK : nn_out_of_memory(job->error);
}
