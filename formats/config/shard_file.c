#include "formats/config/shard_file.h"

#include "formats/io/text_source.h"

#include <errno.h>
#include <string.h>

enum { FORMAT = 1 };

nn_status nn_write_shard(FILE *stream, const nn_shard *shard, json_t *body, nn_error *error)
{
    json_t *root = json_pack("{si ss s{ss ss ss so si si}}", "format", FORMAT, "kind", shard->kind,
                             "shard", "version", shard->version, "models", shard->models, "inputs",
                             shard->inputs, "flags", nn_json_text(shard->flags), "number",
                             shard->number, "count", shard->count);
    nn_status status = NN_OK;
    if (json_object_update(root, body) != 0)
        status = nn_out_of_memory(error);
    else if (json_dumpb(root, NULL, 0, JSON_COMPACT) >= NN_MOST_TEXT_BYTES)
        status = nn_fail(error, NN_LIMIT,
                         "the shard is above the limit of %d MiB for JSON; make more shards",
                         NN_MOST_TEXT_BYTES >> 20);
    else if (json_dumpf(root, stream, JSON_COMPACT) != 0 || fputc('\n', stream) == EOF)
        status = nn_fail(error, NN_IO, "cannot write the shard: %s", strerror(errno));
    json_decref(body);
    json_decref(root);
    return status;
}

/* The texts are the JSON's. */
static nn_status read_heading(json_t *root, nn_shard *s, nn_error *error)
{
    s->kind = json_string_value(json_object_get(root, "kind"));
    NN_CHECK(error,
             s->kind && (strcmp(s->kind, NN_STATISTICS_MARK) == 0 ||
                         strcmp(s->kind, NN_DIFF_SHARD_MARK) == 0),
             "it is not a statistics file; --shard K/N makes compare and diff write those");
    NN_CHECK(error, nn_json_is_whole(json_object_get(root, "format"), FORMAT, FORMAT),
             "it is not in format %d, the one that this nnref reads; merge with the nnref that "
             "wrote it",
             FORMAT);
    NN_CHECK(error,
             json_unpack(root, "{s{ss ss ss ss si si}}", "shard", "version", &s->version, "models",
                         &s->models, "inputs", &s->inputs, "flags", &s->flags, "number", &s->number,
                         "count", &s->count) == 0 &&
                 s->number >= 1 && s->number <= s->count && s->count <= NN_MAX_SHARDS,
             "the statistics are damaged; run that shard again");
    return NN_OK;
}

static nn_status start_set(nn_shard_set *set, const nn_shard *first, nn_arena *arena,
                           nn_error *error)
{
    nn_shard *job = &set->job;
    *job = *first;
    const char **texts[] = {&job->kind, &job->version, &job->models, &job->inputs, &job->flags};
    for (size_t i = 0; i < NN_LENGTH(texts); i++)
        if (!(*texts[i] = nn_arena_format(arena, "%s", *texts[i])))
            return nn_out_of_memory(error);
    NN_NEW(arena, error, set->paths, (size_t)job->count);
    return NN_OK;
}

static nn_status check_member(const nn_shard_set *set, const nn_shard *s, const char *first,
                              nn_error *error)
{
    const nn_shard *job = &set->job;
    bool is_diff = strcmp(s->kind, NN_DIFF_SHARD_MARK) == 0;
    NN_CHECK(error, strcmp(s->kind, job->kind) == 0, "%s wrote it, and %s wrote %s",
             is_diff ? "diff" : "compare", is_diff ? "compare" : "diff", first);
    NN_CHECK(error, strcmp(s->version, job->version) == 0, "nnref %s wrote it, and %s wrote %s",
             s->version, job->version, first);
    NN_CHECK(error, strcmp(s->models, job->models) == 0, "it %s than %s",
             is_diff ? "is of another model" : "compares other models", first);
    NN_CHECK(error, strcmp(s->inputs, job->inputs) == 0, "%s than %s %s",
             is_diff ? "its dumps or inputs had other paths"
                     : "its folder of inputs held other files",
             is_diff ? "those of" : "that of", first);
    NN_CHECK(error, strcmp(s->flags, job->flags) == 0,
             "it was made with the flags \"%s\", and %s with \"%s\"", s->flags, first, job->flags);
    NN_CHECK(error, s->count == job->count, "it is one of %d shards, and %s one of %d", s->count,
             first, job->count);
    NN_CHECK(error, !set->paths[s->number - 1], "it is shard %d, and so is %s", s->number,
             set->paths[s->number - 1]);
    return NN_OK;
}

static nn_status add_member(nn_shard_set *set, json_t *root, const char *path, const char *first,
                            nn_arena *arena, nn_error *error)
{
    nn_shard shard;
    NN_TRY(read_heading(root, &shard, error));
    if (!set->paths)
        NN_TRY(start_set(set, &shard, arena, error));
    NN_TRY(check_member(set, &shard, first, error));
    set->paths[shard.number - 1] = path;
    return NN_OK;
}

static nn_status require_all(const nn_shard_set *set, nn_error *error)
{
    char list[200] = "";
    size_t missing = 0, used = 0;
    for (int k = 0; k < set->job.count; k++)
        if (!set->paths[k] && missing++ < 16)
            used +=
                (size_t)snprintf(list + used, sizeof list - used, "%s%d", used ? "," : "", k + 1);
    NN_CHECK(error, missing == 0, "%zu of the %d shards %s missing: %s%s", missing, set->job.count,
             missing == 1 ? "is" : "are", list, missing > 16 ? "..." : "");
    return NN_OK;
}

nn_status nn_gather_shards(const char *const *paths, size_t count, nn_shard_set *set,
                           nn_arena *arena, nn_error *error)
{
    *set = (nn_shard_set){0};
    NN_CHECK(error, count > 0, "there are no statistics files");
    for (size_t i = 0; i < count; i++) {
        json_t *root;
        NN_TRY(nn_json_load(paths[i], &root, error));
        nn_status status = add_member(set, root, paths[i], paths[0], arena, error);
        json_decref(root);
        if (status != NN_OK)
            return nn_error_within(error, "%s", paths[i]);
    }
    return require_all(set, error);
}

nn_status nn_for_each_shard(const nn_shard_set *set,
                            nn_status (*add)(void *context, json_t *root, nn_arena *scratch),
                            void *context, nn_error *error)
{
    for (int k = 0; k < set->job.count; k++) {
        json_t *root;
        nn_arena scratch = {0};
        NN_TRY(nn_json_load(set->paths[k], &root, error));
        nn_status status = add(context, root, &scratch);
        nn_arena_free(&scratch);
        json_decref(root);
        if (status != NN_OK)
            return nn_error_within(error, "%s", set->paths[k]);
    }
    return NN_OK;
}
