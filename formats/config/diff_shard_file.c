#include "formats/config/diff_shard_file.h"

#include "formats/config/diff_result_json.h"

/* Tensors are kept only for the page's plots. As text they take twice this, which leaves most of
 * the limit on a JSON file to the faults. */
enum { MOST_TENSOR_BYTES = 16 << 20 };

static void code_paths(nn_coder *c, nn_diff_subject *subject)
{
    nn_code_text(c, "model", &subject->model);
    nn_code_text(c, "full_path", &subject->full_path);
}

static void code_choice(nn_coder *c, void *item)
{
    nn_code_bool(c, "is_chosen", item);
}

static void code_findings(nn_coder *c, const nn_graph *graph, const bool **chosen,
                          nn_diff_result *result)
{
    size_t count = *chosen ? graph->layer_count : 0;
    NN_CODE_LIST(c, "chosen", *chosen, count, code_choice);
    nn_code_require(c, "chosen", count == 0 || count == graph->layer_count);
    *chosen = count > 0 ? *chosen : NULL;
    c->context = graph;
    nn_code_object(c, "result", result, nn_code_diff_result);
}

static size_t tensor_bytes(const nn_fault *f)
{
    return f->actual.data ? nn_bytes(&f->expected) + nn_bytes(&f->actual) : 0;
}

/* The worst fault's come first. */
static void drop_excess_tensors(nn_fault *faults, size_t count)
{
    size_t worst = 0, room = MOST_TENSOR_BYTES;
    for (size_t i = 0; i < count; i++)
        worst = faults[i].effect.noise > faults[worst].effect.noise ? i : worst;
    for (size_t i = 0; i < count; i++) {
        nn_fault *f = &faults[i == 0 ? worst : i <= worst ? i - 1 : i];
        if (tensor_bytes(f) <= room)
            room -= tensor_bytes(f);
        else
            f->expected.data = f->actual.data = NULL;
    }
}

nn_status nn_write_diff_shard(FILE *stream, const nn_shard *shard, const nn_graph *graph,
                              nn_diff_subject subject, nn_diff_result *result, nn_error *error)
{
    nn_coder c = {.object = json_object()};
    drop_excess_tensors(result->faults, result->fault_count);
    code_paths(&c, &subject);
    nn_code_size(&c, "graph", &subject.graph, SIZE_MAX);
    code_findings(&c, graph, &subject.chosen, result);
    if (!c.failed)
        return nn_write_shard(stream, shard, c.object, error);
    json_decref(c.object);
    return nn_fail(error, NN_NO_MEMORY, "the shard's \"%s\" could not be written", c.failed);
}

typedef struct {
    const nn_model *model;
    nn_diff_subject *subject;
    nn_diff_result *total;
    nn_arena *arena;
    nn_error *error;
} merging;

static nn_status require_whole(const nn_coder *c, nn_error *error)
{
    NN_CHECK(error, !c->failed, "its \"%s\" is damaged; run that shard again", c->failed);
    return NN_OK;
}

static nn_status read_paths(void *context, json_t *root, nn_arena *scratch)
{
    merging *m = context;
    nn_coder c = {true, root, scratch};
    nn_diff_subject *subject = m->subject;
    code_paths(&c, subject);
    NN_TRY(require_whole(&c, m->error));
    subject->model = nn_arena_format(m->arena, "%s", subject->model);
    subject->full_path = nn_arena_format(m->arena, "%s", subject->full_path);
    return subject->model && subject->full_path ? NN_OK : nn_out_of_memory(m->error);
}

nn_status nn_read_diff_subject(const nn_shard_set *set, nn_diff_subject *subject, nn_arena *arena,
                               nn_error *error)
{
    nn_shard_set first = *set;
    first.job.count = 1;
    *subject = (nn_diff_subject){0};
    return nn_for_each_shard(&first, read_paths, &(merging){NULL, subject, NULL, arena, error},
                             error);
}

static nn_status add_shard(void *context, json_t *root, nn_arena *scratch)
{
    merging *m = context;
    nn_coder c = {true, root, scratch};
    nn_diff_result part = {0};
    const bool *chosen = NULL;
    size_t position;
    nn_code_size(&c, "graph", &position, m->model->graph_count);
    const nn_graph *graph = &m->model->graphs[position];
    nn_code_require(&c, "graph", !m->total->graph || m->total->graph == graph);
    code_findings(&c, graph, &chosen, &part);
    NN_TRY(require_whole(&c, m->error));
    if (part.dump_count == 0)
        return NN_OK;
    if (m->total->dump_count == 0) {
        m->subject->graph = position;
        if (chosen && !(m->subject->chosen =
                            nn_arena_copy(m->arena, chosen, graph->layer_count, sizeof *chosen)))
            return nn_out_of_memory(m->error);
    }
    return nn_diff_merge(m->total, &part, m->arena, m->error);
}

nn_status nn_merge_diff_shards(const nn_shard_set *set, const nn_model *model,
                               nn_diff_subject *subject, nn_diff_result *total, nn_arena *arena,
                               nn_error *error)
{
    *total = (nn_diff_result){0};
    NN_TRY(
        nn_for_each_shard(set, add_shard, &(merging){model, subject, total, arena, error}, error));
    NN_CHECK(error, total->dump_count > 0, "the shards judged no dump");
    return NN_OK;
}
