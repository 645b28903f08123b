/* The arena planner. Tensors whose lifetimes do not overlap share memory; the largest are placed
 * first, each in the lowest gap that fits. Time is counted in layers, so that an observer can read
 * all of a layer's operands when it ends. */
#include "interp/planned.h"

#include "kernels/ops.h"

#include <stdlib.h>

/* A tensor with more neighbours than this goes on top, which keeps planning close to linear. */
enum { MOST_NEIGHBOURS = 256 };

typedef struct {
    nn_planned_value *value;
    size_t first, last, bytes;
    size_t subtree_last; /* the array, sorted by `first`, is read as a balanced interval tree */
    bool is_placed;
} lifetime;

typedef struct {
    const lifetime *items[MOST_NEIGHBOURS];
    size_t count; /* one more than fit means too many */
} neighbours;

static int compare_sizes(size_t a, size_t b)
{
    return (a > b) - (a < b);
}

static int by_first_layer(const void *left, const void *right)
{
    const lifetime *a = left, *b = right;
    return a->first != b->first ? compare_sizes(a->first, b->first)
                                : (a->value > b->value) - (a->value < b->value);
}

static int by_falling_size(const void *left, const void *right)
{
    const lifetime *a = *(lifetime *const *)left, *b = *(lifetime *const *)right;
    return a->bytes != b->bytes ? compare_sizes(b->bytes, a->bytes) : (a > b) - (a < b);
}

static int by_offset(const void *left, const void *right)
{
    const lifetime *a = *(const lifetime *const *)left, *b = *(const lifetime *const *)right;
    return compare_sizes(a->value->offset, b->value->offset);
}

static size_t index_subtree(lifetime *items, size_t count)
{
    if (count == 0)
        return 0;
    lifetime *root = &items[count / 2];
    size_t left = index_subtree(items, count / 2), right = index_subtree(root + 1, (count - 1) / 2);
    size_t latest = left > right ? left : right;
    return root->subtree_last = latest > root->last ? latest : root->last;
}

static void find_overlaps(const lifetime *items, size_t count, const lifetime *of,
                          neighbours *found)
{
    if (count == 0 || found->count > MOST_NEIGHBOURS || items[count / 2].subtree_last < of->first)
        return;
    const lifetime *root = &items[count / 2];
    find_overlaps(items, count / 2, of, found);
    if (root->first > of->last)
        return;
    if (root->last >= of->first && found->count++ < MOST_NEIGHBOURS)
        found->items[found->count - 1] = root;
    find_overlaps(root + 1, (count - 1) / 2, of, found);
}

static size_t lowest_gap(neighbours *around, size_t bytes, size_t bottom)
{
    size_t placed = 0, offset = bottom;
    for (size_t k = 0; k < around->count; k++)
        if (around->items[k]->is_placed)
            around->items[placed++] = around->items[k];
    qsort((void *)around->items, placed, sizeof(lifetime *), by_offset);
    for (size_t k = 0; k < placed && around->items[k]->value->offset < offset + bytes; k++) {
        size_t end = around->items[k]->value->offset + around->items[k]->bytes;
        offset = end > offset ? end : offset;
    }
    return offset;
}

static nn_status place(nn_planner *p, nn_planned_graph *g, nn_planned_value *value, size_t offset)
{
    value->offset = offset;
    value->room = nn_aligned(nn_bytes(&value->tensor));
    NN_TRY(nn_check_memory((uint64_t)p->plan->arena_bytes + offset + value->room,
                           p->plan->memory_limit, p->error));
    if (offset + value->room > g->arena_bytes)
        g->arena_bytes = offset + value->room;
    return NN_OK;
}

static nn_status place_shared(nn_planner *p, nn_planned_graph *g, lifetime *items, size_t count)
{
    lifetime **order = nn_arena_alloc(p->scratch, count, sizeof(lifetime *));
    if (!order)
        return nn_out_of_memory(p->error);
    qsort(items, count, sizeof *items, by_first_layer);
    index_subtree(items, count);
    for (size_t i = 0; i < count; i++)
        order[i] = &items[i];
    qsort((void *)order, count, sizeof(lifetime *), by_falling_size);

    size_t bottom = g->arena_bytes;
    for (size_t i = 0; i < count; i++) {
        neighbours around;
        around.count = 0;
        find_overlaps(items, count, order[i], &around);
        size_t offset = around.count > MOST_NEIGHBOURS
                            ? g->arena_bytes
                            : lowest_gap(&around, order[i]->bytes, bottom);
        NN_TRY(place(p, g, order[i]->value, offset));
        order[i]->is_placed = true;
    }
    return NN_OK;
}

static bool is_shared(const nn_planned_graph *g, int id)
{
    const nn_planned_value *value = &g->values[id];
    return !value->is_constant && value->has_shape && !value->is_pinned &&
           g->graph->values[id].layer >= 0;
}

static void note_uses(nn_planned_graph *g, nn_ids ids, size_t layer, bool pins)
{
    for (size_t k = 0; k < ids.count; k++) {
        if (ids.id[k] == NN_OMITTED)
            continue;
        g->values[ids.id[k]].last_layer = layer;
        g->values[ids.id[k]].is_pinned |= pins;
    }
}

static void find_lifetimes(nn_planned_graph *g, bool keeps_all)
{
    const nn_graph *graph = g->graph;
    for (size_t i = 0; i < graph->layer_count; i++) {
        for (size_t list = 0; list <= graph->layers[i].node_count; list++) {
            bool is_shown = keeps_all && list == graph->layers[i].node_count;
            note_uses(g, nn_layer_operands(graph, &graph->layers[i], list, false), i, is_shown);
            note_uses(g, nn_layer_operands(graph, &graph->layers[i], list, true), i, is_shown);
        }
    }
    note_uses(g, graph->inputs, graph->layer_count, true);
    note_uses(g, graph->outputs, graph->layer_count, true);
}

/* A reshape that is its input's last reader. */
static bool can_relabel(const nn_planner *p, const nn_planned_graph *g, size_t n)
{
    const nn_node *node = &g->graph->nodes[n];
    const nn_op *op = node->op;
    if ((op != &nn_op_reshape && op != &nn_op_squeeze && op != &nn_op_expand_dims) ||
        g->nodes[n].mode != NN_NODE_PREPARED || p->plan->profile.fixed.is_on ||
        g->layers[node->layer].precision != NN_FORMAT_F32)
        return false;
    const nn_planned_value *x = &g->values[node->in.id[0]], *y = &g->values[node->out.id[0]];
    return is_shared(g, node->in.id[0]) && is_shared(g, node->out.id[0]) &&
           x->last_layer == (size_t)node->layer && x->tensor.type == y->tensor.type &&
           x->tensor.quant.channels == 0 && nn_same_quant(&x->tensor.quant, &y->tensor.quant);
}

nn_status nn_lay_out_memory(nn_planner *p, nn_planned_graph *g)
{
    const nn_graph *graph = g->graph;
    lifetime *items;
    nn_planned_value **owners; /* of the memory that a value has, if that is another */
    size_t count = 0, *lasts;
    NN_NEW(p->scratch, p->error, items, graph->value_count);
    NN_NEW(p->scratch, p->error, owners, graph->value_count);
    NN_NEW(p->scratch, p->error, lasts, graph->value_count);
    find_lifetimes(g, p->plan->keeps_all);
    for (size_t id = 0; id < graph->value_count; id++) {
        g->values[id].is_pinned |= graph->values[id].role == NN_STATE;
        lasts[id] = g->values[id].last_layer;
    }
    for (size_t n = 0; n < graph->node_count; n++) {
        if (!(g->nodes[n].only_relabels = can_relabel(p, g, n)))
            continue;
        int x = graph->nodes[n].in.id[0], y = graph->nodes[n].out.id[0];
        owners[y] = owners[x] ? owners[x] : &g->values[x];
        size_t *last = &lasts[owners[y] - g->values];
        *last = lasts[y] > *last ? lasts[y] : *last;
    }
    for (size_t id = 0; id < graph->value_count; id++) {
        nn_planned_value *value = &g->values[id];
        if (value->is_pinned && !value->is_constant && value->has_shape)
            NN_TRY(place(p, g, value, g->arena_bytes));
        else if (is_shared(g, (int)id) && !owners[id])
            items[count++] = (lifetime){value, (size_t)graph->values[id].layer, lasts[id],
                                        nn_aligned(nn_bytes(&value->tensor))};
    }
    NN_TRY(place_shared(p, g, items, count));
    for (size_t id = 0; id < graph->value_count; id++)
        if (owners[id])
            NN_TRY(place(p, g, &g->values[id], owners[id]->offset));
    p->plan->arena_bytes += g->arena_bytes;
    return NN_OK;
}
