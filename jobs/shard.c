#include "jobs/shard.h"

#include "formats/io/sha256.h"
#include "nnref.h"

#include <string.h>

nn_status nn_identify_shard(nn_job *job, const nn_model *const *models, size_t model_count,
                            const char *const *paths, size_t count, nn_shard *shard)
{
    nn_digest names = {""};
    for (size_t i = 0; i < count; i++) {
        char link[512];
        snprintf(link, sizeof link, "%s%s", names.text, strrchr(paths[i], '/'));
        names = nn_sha256(link, strlen(link));
    }
    shard->version = NNREF_VERSION;
    shard->inputs = nn_arena_format(job->arena, "%s", names.text);
    shard->models = "";
    for (size_t i = 0; i < model_count && shard->models; i++)
        shard->models = nn_arena_format(job->arena, "%s%s%s", shard->models, i > 0 ? " " : "",
                                        nn_sha256(models[i]->bytes, models[i]->size).text);
    return shard->inputs && shard->models ? NN_OK : nn_out_of_memory(job->error);
}
