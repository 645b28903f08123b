/* If and Loop. What their subgraphs read of outer graphs is passed as further arguments, but for
 * constants, which they get copies of. */
#include "interp/onnx/scales.h"

#include <stdlib.h>
#include <string.h>

/* A subgraph while it is built, and the operation through which nodes are added to it. */
typedef struct {
    nn_onnx_op o;
    size_t index;
    nn_ids inputs, outputs;
} subgraph;

/* The values of the node's captures, and the arguments for those that are not constants. */
typedef struct {
    nn_value *values;
    nn_ids arguments;
} captured;

static nn_status append_id(nn_onnx_op *o, nn_ids *list, int id)
{
    NN_APPEND(o->reader->scratch, o->error, list->id, list->count, id);
    return o->status;
}

static nn_status capture(nn_onnx_op *o, captured *c)
{
    nn_onnx_tensors names = o->node->captures;
    *c = (captured){0};
    NN_NEW(o->reader->scratch, o->error, c->values, names.count);
    for (size_t k = 0; k < names.count; k++) {
        int id = nn_onnx_channels_first(o, names.at[k]->id);
        c->values[k] = nn_onnx_value(o, id);
        if (c->values[k].role != NN_CONSTANT)
            NN_TRY(append_id(o, &c->arguments, id));
    }
    return o->status;
}

static nn_status open_subgraph(nn_onnx_op *o, subgraph *s)
{
    *s = (subgraph){.o = *o};
    NN_TRY(o->status);
    NN_TRY(nn_build_graph(o->builder, &s->index));
    o->builder->graph = s->index;
    return NN_OK;
}

static nn_status add_parameter(subgraph *s, nn_value like, int *id)
{
    nn_value value = nn_new_value(like.tensor);
    value.claim = like.claim;
    value.open_dims = like.open_dims;
    value.stored_bits = like.stored_bits;
    value.tensor.data = NULL;
    NN_TRY(nn_build_value(s->o.builder, value, id));
    return append_id(&s->o, &s->inputs, *id);
}

static int compare_names(const void *a, const void *b)
{
    return strcmp((*(nn_onnx_tensor *const *)a)->name, (*(nn_onnx_tensor *const *)b)->name);
}

static nn_status bind_captures(subgraph *s, const captured *c, const nn_onnx_graph *graph)
{
    nn_onnx_tensors names = s->o.node->captures, inner = graph->tensors;
    inner.at = nn_arena_copy(s->o.reader->scratch, inner.at, inner.count, sizeof *inner.at);
    if (!inner.at)
        return nn_out_of_memory(s->o.error);
    qsort(inner.at, inner.count, sizeof *inner.at, compare_names);
    for (size_t k = 0; k < names.count; k++) {
        nn_onnx_tensor **t = bsearch(&names.at[k], inner.at, inner.count, sizeof *t, compare_names);
        bool is_read = t && (*t)->origin == NN_ONNX_OUTER;
        int id = NN_OMITTED;
        if (c->values[k].role != NN_CONSTANT)
            NN_TRY(add_parameter(s, c->values[k], &id));
        else if (is_read)
            NN_TRY(nn_build_value(s->o.builder, c->values[k], &id));
        if (is_read)
            NN_TRY(nn_onnx_name_value(s->o.reader, *t, id));
    }
    return NN_OK;
}

static nn_status close_subgraph(subgraph *s)
{
    NN_TRY(s->o.status);
    return nn_build_ports(s->o.builder, s->inputs, s->outputs);
}

/* Returns to the outer graph. After a failure, the half-built graphs are emptied. */
static nn_status leave_subgraphs(nn_onnx_op *o, size_t outer, size_t first, nn_status status)
{
    nn_model *model = o->builder->model;
    for (size_t g = first; status != NN_OK && g < model->graph_count; g++)
        model->graphs[g] = (nn_graph){.name = ""};
    o->builder->graph = outer;
    return nn_onnx_note(o, status);
}

static nn_onnx_graph *graph_attribute(nn_onnx_op *o, const char *name)
{
    const nn_onnx_attribute *a = nn_onnx_attribute_of(o, name, ONNX_KIND_GRAPH);
    if (!a)
        nn_onnx_fail(o, NN_INVALID, "it has no %s", name);
    return a ? a->graph : NULL;
}

static nn_value output_value(const nn_onnx_op *o, size_t graph, size_t k)
{
    const nn_graph *g = &o->builder->model->graphs[graph];
    return g->values[g->outputs.id[k]];
}

static int rank_of_value(nn_value value)
{
    return value.claim == NN_SHAPE_FIXES_DIMS ? value.tensor.shape.rank : -1;
}

/* A control node's output, which comes from one of two values. */
static int merged_output(nn_onnx_op *o, nn_value a, nn_value b)
{
    int id = nn_onnx_temporary(o, (nn_tensor){a.tensor.type});
    nn_onnx_set_rank(o, id, rank_of_value(a) == rank_of_value(b) ? rank_of_value(a) : -1);
    return nn_onnx_set_bits(o, id, a.stored_bits);
}

static nn_status build_branch(nn_onnx_op *o, const captured *c, nn_onnx_graph *graph, int *index)
{
    subgraph s;
    NN_ONNX_REQUIRE(o, graph->inputs.count == 0 && graph->outputs.count == o->node->out.count,
                    "a branch has %zu inputs and %zu outputs, not 0 and %zu", graph->inputs.count,
                    graph->outputs.count, o->node->out.count);
    NN_TRY(open_subgraph(o, &s));
    *index = (int)s.index;
    NN_TRY(bind_captures(&s, c, graph));
    NN_TRY(nn_onnx_lower_graph(o->reader, graph));
    for (size_t k = 0; k < graph->outputs.count; k++)
        NN_TRY(append_id(&s.o, &s.outputs, graph->outputs.at[k]->id));
    return close_subgraph(&s);
}

static nn_status lower_if(nn_onnx_op *o)
{
    nn_onnx_graph *branches[] = {graph_attribute(o, "then_branch"),
                                 graph_attribute(o, "else_branch")};
    size_t outer = o->builder->graph, first = o->builder->model->graph_count;
    int *graphs = o->params.control.graphs;
    nn_ids in = {0}, out = {0};
    captured c;
    NN_TRY(append_id(o, &in, nn_onnx_required(o, 0)));
    NN_TRY(capture(o, &c));
    for (size_t k = 0; k < 2; k++)
        NN_TRY(leave_subgraphs(o, outer, first, build_branch(o, &c, branches[k], &graphs[k])));

    for (size_t k = 0; k < c.arguments.count; k++)
        NN_TRY(append_id(o, &in, c.arguments.id[k]));
    for (size_t k = 0; k < o->node->out.count; k++) {
        int id = merged_output(o, output_value(o, (size_t)graphs[0], k),
                               output_value(o, (size_t)graphs[1], k));
        NN_TRY(append_id(o, &out, id));
        nn_onnx_return(o, k, id);
    }
    NN_TRY(o->status);
    return nn_build_node(o->builder, &nn_op_if, &o->params, in, out);
}

/* A WHILE's values are: the turn, the condition, the carried values, two for each scan output (its
 * elements so far, and the shape of one), the limit on turns, and the captures. */
enum { LOOP_TURN, LOOP_CONDITION, LOOP_CARRIED };

typedef struct {
    nn_onnx_graph *body;
    captured captures;
    size_t carried, scans;
    nn_value *firsts;  /* of the turn, the condition and the carried values */
    nn_value *scanned; /* what one turn gives for each scan output */
    bool heeds_condition;
} loop_parts;

static nn_value open_value(nn_type type, int rank)
{
    nn_value value = nn_new_value((nn_tensor){type, {rank > 0 ? rank : 0}});
    value.claim = rank >= 0 ? NN_SHAPE_FIXES_DIMS : NN_SHAPE_IS_FREE;
    value.open_dims = NN_BIT(value.tensor.shape.rank) - 1;
    for (int d = 0; d < rank; d++)
        value.tensor.shape.dim[d] = 1;
    return value;
}

static int as_scalar(nn_onnx_op *o, int id)
{
    return NN_ONNX_EMIT(o, reshape, id, nn_onnx_list(o, NULL, 0));
}

static nn_status open_loop_layer(subgraph *s, size_t index)
{
    return nn_build_layer(s->o.builder, (nn_layer){.source_op = "Loop", .index = (int)index});
}

static nn_status append_scan(subgraph *s, int element, nn_value *scanned)
{
    nn_onnx_op *o = &s->o;
    int elements, shape;
    *scanned = nn_onnx_value(o, element);
    NN_TRY(add_parameter(s, open_value(scanned->tensor.type, 1), &elements));
    NN_TRY(add_parameter(s, open_value(NN_I64, 1), &shape));
    nn_built_value(o->builder, elements)->tensor.quant = scanned->tensor.quant;
    int flat = NN_ONNX_EMIT(o, reshape, element, NN_ONNX_LIST(o, -1));
    NN_TRY(append_id(o, &s->outputs, NN_ONNX_EMIT(o, concatenation, elements, flat)));
    return append_id(o, &s->outputs,
                     nn_onnx_emit_as(o, NN_I64, &nn_op_shape, NULL, NN_IDS(element)));
}

static nn_status build_body(nn_onnx_op *o, const loop_parts *loop)
{
    subgraph s;
    nn_onnx_graph *body = loop->body;
    size_t fixed = LOOP_CARRIED + loop->carried;
    int id;
    NN_TRY(open_subgraph(o, &s));
    o->params.control.graphs[1] = (int)s.index;
    for (size_t k = 0; k < fixed; k++) {
        nn_value first = loop->firsts[k];
        NN_TRY(add_parameter(&s, open_value(first.tensor.type, rank_of_value(first)), &id));
        nn_onnx_set_bits(&s.o, id, first.stored_bits);
        NN_TRY(nn_onnx_name_value(o->reader, body->inputs.at[k], id));
    }
    NN_TRY(bind_captures(&s, &loop->captures, body));
    NN_TRY(nn_onnx_lower_graph(o->reader, body));

    /* The captures go last, and the scans' types are known only now. */
    nn_ids given = s.inputs;
    s.inputs = (nn_ids){0};
    for (size_t k = 0; k < fixed; k++)
        NN_TRY(append_id(&s.o, &s.inputs, given.id[k]));
    NN_TRY(open_loop_layer(&s, body->node_count));
    id = NN_ONNX_EMIT(&s.o, add, given.id[LOOP_TURN], nn_onnx_scalar(&s.o, NN_I64, 1));
    NN_TRY(append_id(&s.o, &s.outputs, id));
    NN_TRY(append_id(&s.o, &s.outputs, as_scalar(&s.o, body->outputs.at[0]->id)));
    for (size_t k = 0; k < loop->carried; k++)
        NN_TRY(append_id(&s.o, &s.outputs, body->outputs.at[1 + k]->id));
    for (size_t k = 0; k < loop->scans; k++)
        NN_TRY(append_scan(&s, body->outputs.at[1 + loop->carried + k]->id, &loop->scanned[k]));
    NN_TRY(add_parameter(&s, open_value(NN_I64, 0), &id));
    for (size_t k = fixed; k < given.count; k++)
        NN_TRY(append_id(&s.o, &s.inputs, given.id[k]));
    return close_subgraph(&s);
}

static nn_status build_condition(nn_onnx_op *o, const loop_parts *loop)
{
    subgraph s;
    NN_TRY(open_subgraph(o, &s));
    o->params.control.graphs[0] = (int)s.index;
    const nn_graph *body = &o->builder->model->graphs[o->params.control.graphs[1]];
    for (size_t k = 0; k < body->inputs.count; k++)
        NN_TRY(add_parameter(&s, body->values[body->inputs.id[k]], &(int){0}));
    NN_TRY(open_loop_layer(&s, 0));
    int limit = s.inputs.id[LOOP_CARRIED + loop->carried + 2 * loop->scans];
    int goes_on =
        nn_onnx_emit_as(&s.o, NN_BOOL, &nn_op_less, NULL, NN_IDS(s.inputs.id[LOOP_TURN], limit));
    if (loop->heeds_condition)
        goes_on = NN_ONNX_EMIT(&s.o, logical_and, goes_on, s.inputs.id[LOOP_CONDITION]);
    NN_TRY(append_id(&s.o, &s.outputs, goes_on));
    return close_subgraph(&s);
}

/* With no turns, a scan output has the sizes that are fixed, and 0 for the others. */
static nn_status start_scan(nn_onnx_op *o, nn_value scanned, nn_ids *in)
{
    int64_t dims[NN_MAX_RANK];
    for (int d = 0; d < scanned.tensor.shape.rank; d++)
        dims[d] = scanned.open_dims >> d & 1 ? 0 : (int64_t)scanned.tensor.shape.dim[d];
    nn_tensor none = {scanned.tensor.type, NN_SHAPE(0), .data = dims};
    NN_TRY(append_id(o, in, nn_onnx_constant(o, none)));
    return append_id(o, in, nn_onnx_list(o, dims, (size_t)scanned.tensor.shape.rank));
}

static nn_status emit_while(nn_onnx_op *o, const loop_parts *loop, nn_ids in)
{
    size_t fixed = in.count, body = (size_t)o->params.control.graphs[1];
    nn_ids out = {0};
    for (size_t k = 0; k < loop->scans; k++)
        NN_TRY(start_scan(o, loop->scanned[k], &in));
    for (size_t k = 0; k < in.count; k++)
        NN_TRY(append_id(o, &out,
                         merged_output(o, nn_onnx_value(o, in.id[k]), output_value(o, body, k))));
    int limit = nn_onnx_input(o, 0);
    limit = as_scalar(o, limit != NN_OMITTED ? limit : NN_ONNX_LIST(o, INT64_MAX));
    NN_TRY(append_id(o, &in, limit));
    for (size_t k = 0; k < loop->captures.arguments.count; k++)
        NN_TRY(append_id(o, &in, loop->captures.arguments.id[k]));
    NN_TRY(nn_build_node(o->builder, &nn_op_while, &o->params, in, out));

    for (size_t k = 0; k < loop->carried; k++)
        nn_onnx_return(o, k, out.id[LOOP_CARRIED + k]);
    for (size_t k = 0; k < loop->scans; k++) {
        int turns = nn_onnx_insert_axes(o, out.id[LOOP_TURN], 0, 1);
        int shape = NN_ONNX_EMIT(o, concatenation, turns, out.id[fixed + 2 * k + 1]);
        int all = NN_ONNX_EMIT(o, reshape, out.id[fixed + 2 * k], shape);
        int rank = rank_of_value(loop->scanned[k]);
        nn_onnx_return(o, loop->carried + k, nn_onnx_set_rank(o, all, rank < 0 ? -1 : rank + 1));
    }
    return o->status;
}

static nn_status lower_loop(nn_onnx_op *o)
{
    loop_parts loop = {.body = graph_attribute(o, "body"),
                       .carried = o->in.count > LOOP_CARRIED ? o->in.count - LOOP_CARRIED : 0,
                       .heeds_condition = nn_onnx_input(o, 1) != NN_OMITTED};
    NN_TRY(o->status);
    size_t takes = loop.body->inputs.count, gives = loop.body->outputs.count;
    NN_ONNX_REQUIRE(o, takes == LOOP_CARRIED + loop.carried && gives > loop.carried,
                    "it carries %zu values, but its body has %zu inputs and %zu outputs",
                    loop.carried, takes, gives);
    loop.scans = gives - 1 - loop.carried;
    NN_NEW(o->reader->scratch, o->error, loop.firsts, takes);
    NN_NEW(o->reader->scratch, o->error, loop.scanned, loop.scans);

    nn_ids in = {0};
    NN_TRY(append_id(o, &in, nn_onnx_scalar(o, NN_I64, 0)));
    NN_TRY(append_id(
        o, &in, loop.heeds_condition ? as_scalar(o, o->in.id[1]) : nn_onnx_scalar(o, NN_BOOL, 1)));
    for (size_t k = LOOP_CARRIED; k < takes; k++)
        NN_TRY(append_id(o, &in, nn_onnx_required(o, k)));
    for (size_t k = 0; k < takes; k++)
        loop.firsts[k] = nn_onnx_value(o, in.id[k]);
    NN_TRY(capture(o, &loop.captures));

    size_t outer = o->builder->graph, first = o->builder->model->graph_count;
    NN_TRY(leave_subgraphs(o, outer, first, build_body(o, &loop)));
    NN_TRY(leave_subgraphs(o, outer, first, build_condition(o, &loop)));
    return emit_while(o, &loop, in);
}

const nn_onnx_row nn_onnx_control_rows[] = {
    {"If", NULL, lower_if},
    {"Loop", NULL, lower_loop},
    {0},
};
