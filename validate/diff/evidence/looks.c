#include "validate/diff/evidence/looks.h"

/* The first spans refute most profiles, which the later ones then need not try. */
enum { FIRST_ALONE = 16 };
/* A larger layer has the kernels' threads to itself, so that memory does not grow with the cores.
 */
enum { MOST_VALUES = 1 << 19, MOST_PACKED_WEIGHTS = 1 << 26 };

size_t nn_looks_at_once(const nn_replay *replay, size_t done)
{
    bool is_decoder = replay->caches.count > 0 && replay->state_writer_count == 0;
    return is_decoder && done >= FIRST_ALONE ? NN_MOST_LOOKS : 1;
}

/* Subgraphs run in the runner's own memory. */
static bool can_share_the_cores(const nn_layer_span *span)
{
    const nn_graph *graph = span->replay->graph;
    const nn_layer *layer = nn_span_last(span);
    size_t values = 0;
    for (size_t n = 0; n < layer->node_count; n++) {
        const nn_node *node = &graph->nodes[layer->first_node + n];
        const nn_tensor *packed = nn_packed_weights(graph, node);
        if (node->op->kind == NN_CONTROLS || (packed && nn_count(packed) > MOST_PACKED_WEIGHTS))
            return false;
        /* Other weights are copied for the shadow. */
        if (!packed && node->op->accumulator_at && node->in.count > 1 &&
            node->in.id[1] != NN_OMITTED)
            values += nn_count(nn_plan_tensor(span->replay->plan, node->in.id[1])) / 8;
    }
    for (size_t k = 0; k < layer->out.count; k++)
        values += nn_span_actual(span, k) ? nn_count(nn_span_actual(span, k)) : 0;
    return span->count == 1 && values <= MOST_VALUES;
}

typedef struct {
    nn_wanted_look wanted;
    nn_replay replay; /* with the arena and the error below */
    nn_arena arena;
    nn_error error;
    nn_status status;
    bool shares;
} looker;

static void look_with(looker *l)
{
    nn_replay *replay = l->wanted.span->replay;
    l->wanted.span->replay = &l->replay;
    l->status = nn_look_at(l->wanted.span, l->wanted.look);
    l->wanted.span->replay = replay;
}

static void look_if_sharing(void *lookers, size_t i)
{
    looker *l = (looker *)lookers + i;
    if (l->shares)
        look_with(l);
}

static void look_side_by_side(nn_replay *replay, looker *lookers, size_t count)
{
    const nn_workers workers = replay->running.workers;
    nn_run_options alone = replay->running;
    alone.workers = (nn_workers){0};
    nn_runner_configure(replay->runner, &alone);
    workers.parallel_for(workers.context, look_if_sharing, lookers, count);
    nn_runner_configure(replay->runner, &replay->running);
}

static nn_status take_look(nn_replay *replay, size_t leader, const looker *l)
{
    nn_layer_span *span = l->wanted.span;
    if (l->status != NN_OK) {
        *replay->error = l->error;
        return l->status;
    }
    replay->leader = l->replay.leader != leader ? l->replay.leader : replay->leader;
    if (span->gap && !(span->gap = nn_arena_format(replay->arena, "%s", span->gap)))
        return nn_out_of_memory(replay->error);
    return NN_OK;
}

nn_status nn_look_at_all(nn_replay *replay, const nn_wanted_look *wanted, size_t count)
{
    if (count <= 1)
        return count == 1 ? nn_look_at(wanted->span, wanted->look) : NN_OK;
    const nn_workers *workers = &replay->running.workers;
    bool has_threads = workers->parallel_for && workers->threads > 1;
    size_t leader = replay->leader;
    nn_arena arena = {0};
    looker *lookers;
    NN_NEW(&arena, replay->error, lookers, count);
    for (size_t i = 0; i < count; i++) {
        looker *l = &lookers[i];
        *l = (looker){wanted[i], *replay,
                      .shares = has_threads && can_share_the_cores(wanted[i].span)};
        l->replay.arena = &l->arena;
        l->replay.error = &l->error;
        if (!l->shares)
            look_with(l);
    }
    if (has_threads)
        look_side_by_side(replay, lookers, count);
    nn_status status = NN_OK;
    for (size_t i = 0; i < count; i++) {
        status = status == NN_OK ? take_look(replay, leader, &lookers[i]) : status;
        nn_arena_free(&lookers[i].arena);
    }
    nn_arena_free(&arena);
    return status;
}
