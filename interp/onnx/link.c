/* Resolves the names of a parsed graph, and sorts its nodes. */
#include "interp/onnx/file.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* Where a name is mentioned. */
typedef struct {
    nn_onnx_tensor **slot;
    size_t order;
} name_use;

typedef struct {
    nn_onnx_graph *graph;
    name_use *uses;
    size_t use_count;
    nn_arena *arena;
    nn_error *error;
} linker;

static nn_status note_uses(linker *l, nn_onnx_tensors list)
{
    for (size_t k = 0; k < list.count; k++)
        if (list.at[k])
            NN_APPEND(l->arena, l->error, l->uses, l->use_count,
                      ((name_use){&list.at[k], l->use_count}));
    return NN_OK;
}

static nn_status mention_captures(const linker *l, nn_onnx_node *node, const nn_onnx_graph *inner)
{
    for (size_t i = 0; inner && i < inner->tensors.count; i++) {
        if (inner->tensors.at[i]->origin != NN_ONNX_OUTER)
            continue;
        nn_onnx_tensor *capture;
        NN_NEW(l->arena, l->error, capture, 1);
        capture->name = inner->tensors.at[i]->name;
        NN_APPEND(l->arena, l->error, node->captures.at, node->captures.count, capture);
    }
    return NN_OK;
}

static int compare_uses(const void *a, const void *b)
{
    const name_use *x = a, *y = b;
    int order = strcmp((*x->slot)->name, (*y->slot)->name);
    return order ? order : (x->order > y->order) - (x->order < y->order);
}

static nn_status merge_mention(const linker *l, nn_onnx_tensor *t, const nn_onnx_tensor *other)
{
    if (other->origin == NN_ONNX_INITIALIZER) {
        NN_REQUIRE(l, t->origin != NN_ONNX_INITIALIZER, "two initializers are named \"%s\"",
                   t->name);
        t->origin = other->origin;
        t->initializer = other->initializer;
    }
    if (t->declared.code == 0 && other->declared.code != 0)
        t->declared = other->declared;
    return NN_OK;
}

static nn_status merge_names(linker *l, nn_onnx_tensors mentions)
{
    nn_onnx_graph *g = l->graph;
    NN_TRY(note_uses(l, g->inputs));
    NN_TRY(note_uses(l, g->outputs));
    NN_TRY(note_uses(l, mentions));
    for (nn_onnx_node *node = g->nodes; node < g->nodes + g->node_count; node++) {
        for (size_t a = 0; a < node->attribute_count; a++)
            NN_TRY(mention_captures(l, node, node->attributes[a].graph));
        NN_TRY(note_uses(l, node->in));
        NN_TRY(note_uses(l, node->out));
        NN_TRY(note_uses(l, node->captures));
    }
    NN_REQUIRE(l, l->use_count < INT_MAX, "the graph has too many tensors");
    if (l->use_count > 0)
        qsort(l->uses, l->use_count, sizeof *l->uses, compare_uses);

    nn_onnx_tensor *first = NULL;
    for (size_t i = 0; i < l->use_count; i++) {
        nn_onnx_tensor **slot = l->uses[i].slot;
        if (first && strcmp(first->name, (*slot)->name) == 0) {
            NN_TRY(merge_mention(l, first, *slot));
            *slot = first;
        } else {
            first = *slot;
            first->index = -1;
            first->id = NN_OMITTED;
        }
    }
    return NN_OK;
}

static nn_status number_tensor(const linker *l, nn_onnx_tensor *t)
{
    nn_onnx_tensors *all = &l->graph->tensors;
    if (t->index < 0) {
        t->index = (int)all->count;
        NN_APPEND(l->arena, l->error, all->at, all->count, t);
    }
    return NN_OK;
}

static nn_status define_inputs(const linker *l)
{
    nn_onnx_tensors *inputs = &l->graph->inputs;
    size_t kept = 0;
    for (size_t k = 0; k < inputs->count; k++) {
        nn_onnx_tensor *t = inputs->at[k];
        if (t->origin == NN_ONNX_INITIALIZER)
            continue;
        NN_REQUIRE(l, t->origin == NN_ONNX_OUTER, "two inputs are named \"%s\"", t->name);
        t->origin = NN_ONNX_INPUT;
        inputs->at[kept++] = t;
        NN_TRY(number_tensor(l, t));
    }
    inputs->count = kept;
    return NN_OK;
}

static nn_status define_outputs(const linker *l, nn_onnx_node *node)
{
    for (size_t k = 0; k < node->out.count; k++) {
        nn_onnx_tensor *t = node->out.at[k];
        if (!t)
            continue;
        NN_REQUIRE(l, t->origin == NN_ONNX_OUTER,
                   "op %d (%.60s) writes the tensor \"%s\", which has another source", node->index,
                   node->op_type, t->name);
        t->origin = NN_ONNX_COMPUTED;
        t->writer = node;
        NN_TRY(number_tensor(l, t));
    }
    return NN_OK;
}

static nn_status note_read(const linker *l, nn_onnx_node *node, nn_onnx_tensor *t)
{
    t->reads++;
    t->last_reader = node;
    return number_tensor(l, t);
}

static nn_status note_reads(const linker *l, nn_onnx_node *node)
{
    size_t kept = 0;
    for (size_t k = 0; k < node->captures.count; k++) {
        nn_onnx_tensor *t = node->captures.at[k];
        if (t->last_reader != node)
            node->captures.at[kept++] = t;
        NN_TRY(note_read(l, node, t));
    }
    node->captures.count = kept;
    for (size_t k = 0; k < node->in.count; k++)
        if (node->in.at[k])
            NN_TRY(note_read(l, node, node->in.at[k]));
    return NN_OK;
}

typedef struct {
    enum { NOT_REACHED, ON_STACK, SORTED } state;
    size_t operand;
} node_visit;

/* The next node that this one waits for, or NULL. */
static nn_onnx_node *next_source(const nn_onnx_node *node, node_visit *visits)
{
    size_t *k = &visits[node->index].operand;
    for (; *k < node->in.count + node->captures.count; ++*k) {
        const nn_onnx_tensor *t =
            *k < node->in.count ? node->in.at[*k] : node->captures.at[*k - node->in.count];
        if (t && t->writer && visits[t->writer->index].state != SORTED)
            return t->writer;
    }
    return NULL;
}

static nn_status sort_nodes(const linker *l)
{
    nn_onnx_graph *g = l->graph;
    node_visit *visits;
    nn_onnx_node **stack;
    NN_NEW(l->arena, l->error, visits, g->node_count);
    NN_NEW(l->arena, l->error, stack, g->node_count);
    NN_NEW(l->arena, l->error, g->sorted, g->node_count);
    for (size_t root = 0, placed = 0, depth = 0; root < g->node_count; root++) {
        if (visits[root].state == NOT_REACHED)
            stack[depth++] = &g->nodes[root];
        while (depth > 0) {
            nn_onnx_node *top = stack[depth - 1], *source = next_source(top, visits);
            visits[top->index].state = source ? ON_STACK : SORTED;
            if (!source) {
                g->sorted[placed++] = stack[--depth];
                continue;
            }
            NN_REQUIRE(l, visits[source->index].state == NOT_REACHED,
                       "the graph has a cycle through op %d (%.60s)", source->index,
                       source->op_type);
            stack[depth++] = source;
        }
    }
    return NN_OK;
}

nn_status nn_onnx_link_graph(nn_onnx_graph *graph, nn_onnx_tensors mentions, nn_arena *arena,
                             nn_error *error)
{
    linker l = {.graph = graph, .arena = arena, .error = error};
    NN_TRY(merge_names(&l, mentions));
    NN_TRY(define_inputs(&l));
    for (size_t k = 0; k < mentions.count; k++)
        if (mentions.at[k]->origin == NN_ONNX_INITIALIZER)
            NN_TRY(number_tensor(&l, mentions.at[k]));
    for (size_t n = 0; n < graph->node_count; n++)
        NN_TRY(define_outputs(&l, &graph->nodes[n]));
    for (size_t n = 0; n < graph->node_count; n++)
        NN_TRY(note_reads(&l, &graph->nodes[n]));
    for (size_t k = 0; k < graph->outputs.count; k++) {
        graph->outputs.at[k]->is_output = true;
        NN_TRY(number_tensor(&l, graph->outputs.at[k]));
    }
    return sort_nodes(&l);
}
