/* How a delegate divides the graph: it takes every layer that is ready on one side, then changes
 * sides, until none is left. */
#include "validate/check/rule.h"

static bool is_on_cpu(const nn_checker *c, size_t layer)
{
    return c->g->fallbacks[layer].layer != NULL;
}

/* The first turn at which all of a layer's inputs are there. */
static size_t ready_turn(const nn_checker *c, const nn_layer *layer, const size_t *turns)
{
    size_t turn = 0;
    for (size_t k = 0; k < layer->in.count; k++) {
        const nn_layer_view *writer = nn_writer_of(c, layer->in.id[k]);
        if (writer && turns[writer->position] > turn)
            turn = turns[writer->position];
    }
    return turn;
}

/* Gives each layer its turn, and counts them. The CPU has the turns of parity `cpu_parity`. */
static nn_status take_turns(nn_checker *c, size_t cpu_parity, size_t *turns, nn_partition *p)
{
    size_t count = c->g->graph->layer_count, used_turns = 0;
    bool *used;
    NN_NEW(&c->arena, c->error, used, count + 2);
    for (size_t l = 0; l < count; l++) {
        turns[l] = ready_turn(c, &c->g->graph->layers[l], turns);
        if (!nn_needs_placing(&c->g->views[l]))
            continue;
        turns[l] += (turns[l] % 2 == cpu_parity) != is_on_cpu(c, l);
        if (used[turns[l]])
            continue;
        used[turns[l]] = true;
        used_turns++;
        p->npu_parts += !is_on_cpu(c, l);
    }
    p->hand_overs = used_turns > 0 ? used_turns - 1 : 0;
    return NN_OK;
}

/* Starts on whichever side gives the NPU fewer parts. */
static nn_status divide(nn_checker *c, size_t **turns, nn_partition *p)
{
    size_t *other_turns;
    nn_partition other = {0};
    NN_NEW(&c->arena, c->error, *turns, c->g->graph->layer_count);
    NN_NEW(&c->arena, c->error, other_turns, c->g->graph->layer_count);
    NN_TRY(take_turns(c, 1, *turns, p));
    NN_TRY(take_turns(c, 0, other_turns, &other));
    if (other.npu_parts < p->npu_parts ||
        (other.npu_parts == p->npu_parts && other.hand_overs < p->hand_overs)) {
        *turns = other_turns;
        *p = other;
    }
    return NN_OK;
}

nn_status nn_make_partition(nn_checker *c)
{
    if (!c->target || !c->target->ops)
        return NN_OK;
    nn_partition *p;
    size_t *turns;
    NN_NEW(&c->arena, c->error, p, 1);
    NN_TRY(divide(c, &turns, p));
    for (size_t l = 0; l < c->g->graph->layer_count; l++) {
        if (!nn_needs_placing(&c->g->views[l]))
            continue;
        double work = nn_layer_multiply_adds(c, &c->g->views[l]);
        p->multiply_adds += work;
        if (is_on_cpu(c, l)) {
            NN_APPEND(&c->arena, c->error, p->fallbacks, p->fallback_count, c->g->fallbacks[l]);
        } else {
            p->npu_layers++;
            p->npu_multiply_adds += work;
        }
    }
    c->report.partition = p;
    return NN_OK;
}

static nn_status partition_split(nn_checker *c)
{
    enum { SHOWN = 8 };
    nn_partition p = {0};
    size_t *turns, first = SIZE_MAX, last = 0, count = 0;
    NN_TRY(divide(c, &turns, &p));
    if (p.npu_parts <= 1)
        return NN_OK;
    for (size_t l = 0; l < c->g->graph->layer_count; l++)
        if (nn_needs_placing(&c->g->views[l]) && !is_on_cpu(c, l)) {
            first = turns[l] < first ? turns[l] : first;
            last = turns[l] > last ? turns[l] : last;
        }

    const nn_layer_view *culprit = NULL;
    const char *list = "";
    for (size_t l = 0; list && l < c->g->graph->layer_count; l++) {
        const nn_layer_view *v = &c->g->views[l];
        if (!nn_needs_placing(v) || !is_on_cpu(c, l) || turns[l] < first || turns[l] > last)
            continue;
        culprit = culprit ? culprit : v;
        if (count++ < SHOWN)
            list = nn_arena_format(&c->arena, "%s%s%d (%.40s)", list, *list ? ", " : "",
                                   v->layer->index, v->layer->source_op);
    }
    if (!list)
        return nn_out_of_memory(c->error);
    return nn_find(c, culprit, NN_OMITTED,
                   "the NPU's layers fall into %zu parts, split by op%s %s%s", p.npu_parts,
                   count > 1 ? "s" : "", list, count > SHOWN ? ", ..." : "");
}

const nn_check_rule nn_check_partition_split = {
    "partition-split",
    NN_SEVERITY_WARNING,
    NN_FOR_SOME_TARGETS,
    .condition = "The layers that the target takes form more than one part.",
    .harm = "Each boundary costs a copy, and some compilers map only the first part.",
    .fix = "Fix the layers that split it.",
    .graph = partition_split,
};
