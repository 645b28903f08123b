/* Loop and Scan, which both become a WHILE. */
#include "interp/onnx/general/general.h"
#include "interp/onnx/subgraph.h"

/* A WHILE's values are: the turn, the condition, the carried values, two for each scan output (its
 * elements so far, and the shape of one), the limit on turns, a Scan's sequences, and the
 * captures. */
enum { LOOP_TURN, LOOP_CONDITION, LOOP_CARRIED };

typedef struct {
    nn_onnx_graph *body;
    nn_onnx_captured captures;
    size_t carried, scans;
    nn_value *firsts;  /* of the turn, the condition and the carried values */
    nn_value *scanned; /* what one turn gives for each scan output */
    bool heeds_condition;
    int limit;
    nn_ids sequences; /* a Scan's, of which each turn gets one slice; a Loop has none */
    nn_value *sequence_values;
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

static nn_status open_loop_layer(nn_onnx_subgraph *s, size_t index)
{
    const char *name = nn_arena_format(s->o.builder->arena, "%s", s->o.node->op_type);
    return name ? nn_build_layer(s->o.builder, (nn_layer){.source_op = name, .index = (int)index})
                : nn_out_of_memory(s->o.error);
}

static nn_status append_scan(nn_onnx_subgraph *s, int element, nn_value *scanned)
{
    nn_onnx_op *o = &s->o;
    int elements, shape;
    *scanned = nn_onnx_value(o, element);
    NN_TRY(nn_onnx_add_parameter(s, open_value(scanned->tensor.type, 1), &elements));
    NN_TRY(nn_onnx_add_parameter(s, open_value(NN_I64, 1), &shape));
    nn_built_value(o->builder, elements)->tensor.quant = scanned->tensor.quant;
    int flat = NN_ONNX_EMIT(o, reshape, element, NN_ONNX_LIST(o, -1));
    NN_TRY(nn_onnx_append_id(o, &s->outputs, NN_ONNX_EMIT(o, concatenation, elements, flat)));
    return nn_onnx_append_id(o, &s->outputs,
                             nn_onnx_emit_as(o, NN_I64, &nn_op_shape, NULL, NN_IDS(element)));
}

static nn_status bind_loop_inputs(nn_onnx_subgraph *s, const loop_parts *loop)
{
    for (size_t k = 0; k < LOOP_CARRIED + loop->carried; k++) {
        nn_value first = loop->firsts[k],
                 like = open_value(first.tensor.type, nn_onnx_rank_of(first));
        int id;
        like.stored_bits = first.stored_bits;
        like.small_float = first.small_float;
        NN_TRY(nn_onnx_add_parameter(s, like, &id));
        NN_TRY(nn_onnx_name_value(s->o.reader, loop->body->inputs.at[k], id));
    }
    return NN_OK;
}

/* A Scan's state keeps its shape. Its body sees neither the turn nor the condition. */
static nn_status bind_scan_inputs(nn_onnx_subgraph *s, const loop_parts *loop)
{
    nn_onnx_op *o = &s->o;
    nn_onnx_tensor **names = loop->body->inputs.at;
    int id;
    for (size_t k = 0; k < LOOP_CARRIED + loop->carried; k++) {
        NN_TRY(nn_onnx_add_parameter(s, loop->firsts[k], &id));
        if (k >= LOOP_CARRIED)
            NN_TRY(nn_onnx_name_value(o->reader, *names++, id));
    }
    NN_TRY(open_loop_layer(s, loop->body->node_count + 1));
    for (size_t k = 0; k < loop->sequences.count; k++) {
        NN_TRY(nn_onnx_add_parameter(s, loop->sequence_values[k], &id));
        id = NN_ONNX_EMIT(o, gather, id, s->inputs.id[LOOP_TURN]);
        NN_TRY(o->status);
        NN_TRY(nn_onnx_name_value(o->reader, *names++, id));
    }
    return NN_OK;
}

static nn_status build_body(nn_onnx_op *o, const loop_parts *loop)
{
    nn_onnx_subgraph s;
    nn_onnx_graph *body = loop->body;
    bool is_scan = loop->sequences.count > 0;
    size_t fixed = LOOP_CARRIED + loop->carried;
    int id;
    NN_TRY(nn_onnx_open_subgraph(o, &s));
    o->params.control.graphs[1] = (int)s.index;
    NN_TRY(is_scan ? bind_scan_inputs(&s, loop) : bind_loop_inputs(&s, loop));
    NN_TRY(nn_onnx_bind_captures(&s, &loop->captures, body));
    NN_TRY(nn_onnx_lower_graph(o->reader, body));

    /* The sequences and the captures go last, and the scans' types are known only now. */
    nn_ids given = s.inputs;
    s.inputs = (nn_ids){0};
    for (size_t k = 0; k < fixed; k++)
        NN_TRY(nn_onnx_append_id(&s.o, &s.inputs, given.id[k]));
    NN_TRY(open_loop_layer(&s, body->node_count));
    id = NN_ONNX_EMIT(&s.o, add, given.id[LOOP_TURN], nn_onnx_scalar(&s.o, NN_I64, 1));
    NN_TRY(nn_onnx_append_id(&s.o, &s.outputs, id));
    nn_onnx_tensor **results = body->outputs.at;
    id = as_scalar(&s.o, is_scan ? given.id[LOOP_CONDITION] : (*results++)->id);
    NN_TRY(nn_onnx_append_id(&s.o, &s.outputs, id));
    for (size_t k = 0; k < loop->carried; k++)
        NN_TRY(nn_onnx_append_id(&s.o, &s.outputs, results[k]->id));
    for (size_t k = 0; k < loop->scans; k++)
        NN_TRY(append_scan(&s, results[loop->carried + k]->id, &loop->scanned[k]));
    NN_TRY(nn_onnx_add_parameter(&s, open_value(NN_I64, 0), &id));
    for (size_t k = fixed; k < given.count; k++)
        NN_TRY(nn_onnx_append_id(&s.o, &s.inputs, given.id[k]));
    return nn_onnx_close_subgraph(&s);
}

static nn_status build_condition(nn_onnx_op *o, const loop_parts *loop)
{
    nn_onnx_subgraph s;
    NN_TRY(nn_onnx_open_subgraph(o, &s));
    o->params.control.graphs[0] = (int)s.index;
    const nn_graph *body = &o->builder->model->graphs[o->params.control.graphs[1]];
    for (size_t k = 0; k < body->inputs.count; k++)
        NN_TRY(nn_onnx_add_parameter(&s, body->values[body->inputs.id[k]], &(int){0}));
    NN_TRY(open_loop_layer(&s, 0));
    int limit = s.inputs.id[LOOP_CARRIED + loop->carried + 2 * loop->scans];
    int goes_on =
        nn_onnx_emit_as(&s.o, NN_BOOL, &nn_op_less, NULL, NN_IDS(s.inputs.id[LOOP_TURN], limit));
    if (loop->heeds_condition)
        goes_on = NN_ONNX_EMIT(&s.o, logical_and, goes_on, s.inputs.id[LOOP_CONDITION]);
    NN_TRY(nn_onnx_append_id(&s.o, &s.outputs, goes_on));
    return nn_onnx_close_subgraph(&s);
}

/* With no turns, a scan output has the sizes that are fixed, and 0 for the others. */
static nn_status start_scan(nn_onnx_op *o, nn_value scanned, nn_ids *in)
{
    int64_t dims[NN_MAX_RANK];
    for (int d = 0; d < scanned.tensor.shape.rank; d++)
        dims[d] = scanned.open_dims >> d & 1 ? 0 : (int64_t)scanned.tensor.shape.dim[d];
    nn_tensor none = {scanned.tensor.type, NN_SHAPE(0), .data = dims};
    NN_TRY(nn_onnx_append_id(o, in, nn_onnx_constant(o, none)));
    return nn_onnx_append_id(o, in, nn_onnx_list(o, dims, (size_t)scanned.tensor.shape.rank));
}

static nn_status emit_while(nn_onnx_op *o, const loop_parts *loop, nn_ids in)
{
    size_t fixed = in.count, body = (size_t)o->params.control.graphs[1];
    for (size_t k = 0; k < loop->scans; k++)
        NN_TRY(start_scan(o, loop->scanned[k], &in));
    nn_ids out = {in.count};
    NN_NEW(o->reader->scratch, o->error, out.id, out.count);
    for (size_t k = 0; k < in.count; k++)
        out.id[k] =
            nn_onnx_merged_output(o, nn_onnx_value(o, in.id[k]), nn_onnx_output_value(o, body, k));
    NN_TRY(nn_onnx_append_id(o, &in, as_scalar(o, loop->limit)));
    for (size_t k = 0; k < loop->sequences.count; k++)
        NN_TRY(nn_onnx_append_id(o, &in, loop->sequences.id[k]));
    for (size_t k = 0; k < loop->captures.arguments.count; k++)
        NN_TRY(nn_onnx_append_id(o, &in, loop->captures.arguments.id[k]));
    NN_TRY(nn_build_node(o->builder, &nn_op_while, &o->params, in, out));

    for (size_t k = 0; k < loop->carried; k++)
        nn_onnx_return(o, k, out.id[LOOP_CARRIED + k]);
    for (size_t k = 0; k < loop->scans; k++) {
        int turns = nn_onnx_insert_axes(o, out.id[LOOP_TURN], 0, 1);
        int shape = NN_ONNX_EMIT(o, concatenation, turns, out.id[fixed + 2 * k + 1]);
        int all = NN_ONNX_EMIT(o, reshape, out.id[fixed + 2 * k], shape);
        if (all != NN_OMITTED)
            nn_built_value(o->builder, all)->small_float = loop->scanned[k].small_float;
        int rank = nn_onnx_rank_of(loop->scanned[k]);
        nn_onnx_return(o, loop->carried + k, nn_onnx_set_rank(o, all, rank < 0 ? -1 : rank + 1));
    }
    return o->status;
}

/* The operator's inputs from `first_carried` on start the carried values. */
static nn_status emit_loop(nn_onnx_op *o, loop_parts *loop, size_t first_carried)
{
    nn_ids in = {0};
    NN_NEW(o->reader->scratch, o->error, loop->firsts, LOOP_CARRIED + loop->carried);
    NN_NEW(o->reader->scratch, o->error, loop->scanned, loop->scans);
    NN_TRY(nn_onnx_append_id(o, &in, nn_onnx_scalar(o, NN_I64, 0)));
    NN_TRY(nn_onnx_append_id(
        o, &in, loop->heeds_condition ? as_scalar(o, o->in.id[1]) : nn_onnx_scalar(o, NN_BOOL, 1)));
    for (size_t k = 0; k < loop->carried; k++)
        NN_TRY(nn_onnx_append_id(o, &in, nn_onnx_required(o, first_carried + k)));
    for (size_t k = 0; k < in.count; k++)
        loop->firsts[k] = nn_onnx_value(o, in.id[k]);
    NN_TRY(nn_onnx_capture(o, &loop->captures));

    size_t outer = o->builder->graph, first = o->builder->model->graph_count;
    NN_TRY(nn_onnx_leave_subgraphs(o, outer, first, build_body(o, loop)));
    NN_TRY(nn_onnx_leave_subgraphs(o, outer, first, build_condition(o, loop)));
    return emit_while(o, loop, in);
}

static nn_status lower_loop(nn_onnx_op *o)
{
    loop_parts loop = {.body = nn_onnx_graph_attribute(o, "body"),
                       .carried = o->in.count > LOOP_CARRIED ? o->in.count - LOOP_CARRIED : 0,
                       .heeds_condition = nn_onnx_input(o, 1) != NN_OMITTED,
                       .limit = nn_onnx_input(o, 0)};
    NN_TRY(o->status);
    size_t takes = loop.body->inputs.count, gives = loop.body->outputs.count;
    NN_ONNX_REQUIRE(o, takes == LOOP_CARRIED + loop.carried && gives > loop.carried,
                    "it carries %zu values, but its body has %zu inputs and %zu outputs",
                    loop.carried, takes, gives);
    loop.scans = gives - 1 - loop.carried;
    loop.limit = loop.limit != NN_OMITTED ? loop.limit : NN_ONNX_LIST(o, INT64_MAX);
    return emit_loop(o, &loop, LOOP_CARRIED);
}

/* Entry k of a list that has `count` of them, or 0 without the list. */
static int listed(nn_onnx_op *o, const char *name, size_t k, size_t count)
{
    const nn_onnx_attribute *a = nn_onnx_attribute_of(o, name, ONNX_KIND_INTS);
    if (a && a->count != count && a->count > 0)
        nn_onnx_fail(o, NN_INVALID, "its %s has %zu entries, not %zu", name, a->count, count);
    return a && k < a->count ? (int)nn_clamp_int(a->ints[k], INT32_MIN, INT32_MAX) : 0;
}

/* Moves an axis to the front, or else the first axis to that place. */
static int move_axis(nn_onnx_op *o, int id, int axis, bool to_front)
{
    if (axis == 0)
        return id;
    int rank = nn_onnx_known_rank(o, id), order[NN_MAX_RANK];
    axis = nn_onnx_axis(o, axis, rank);
    for (int d = 0; d < rank; d++)
        order[d] = d > axis ? d : to_front ? (d + axis) % (axis + 1) : (d + 1) % (axis + 1);
    return nn_onnx_permute(o, id, order, rank);
}

static int reversed_if(nn_onnx_op *o, int id, bool reverses)
{
    return reverses ? NN_ONNX_EMIT(o, reverse, id, NN_ONNX_LIST(o, 0)) : id;
}

/* The longest sequence sets the number of turns, so one that is shorter fails the run. */
static nn_status arrange_sequences(nn_onnx_op *o, loop_parts *loop, size_t count)
{
    NN_NEW(o->reader->scratch, o->error, loop->sequence_values, count);
    loop->limit = NN_ONNX_LIST(o, 0);
    for (size_t k = 0; k < count; k++) {
        int id = move_axis(o, nn_onnx_required(o, loop->carried + k),
                           listed(o, "scan_input_axes", k, count), true);
        id = reversed_if(o, id, listed(o, "scan_input_directions", k, count));
        loop->limit = NN_ONNX_EMIT(o, maximum, loop->limit, nn_onnx_size_along(o, id, 0));
        loop->sequence_values[k] = nn_onnx_value(o, id);
        NN_TRY(nn_onnx_append_id(o, &loop->sequences, id));
    }
    return NN_OK;
}

static nn_status lower_scan(nn_onnx_op *o)
{
    if (o->opset < 9)
        return nn_onnx_fail(o, NN_UNSUPPORTED, "nnref has it from opset 9 on");
    loop_parts loop = {.body = nn_onnx_graph_attribute(o, "body")};
    int count = nn_onnx_int(o, "num_scan_inputs", 0);
    NN_ONNX_REQUIRE(o, count > 0 && (size_t)count <= o->in.count,
                    "its num_scan_inputs is %d, and it has %zu inputs", count, o->in.count);
    size_t takes = loop.body->inputs.count, gives = loop.body->outputs.count;
    loop.carried = o->in.count - (size_t)count;
    NN_ONNX_REQUIRE(o, takes == o->in.count && gives >= loop.carried,
                    "it has %zu inputs, but its body has %zu inputs and %zu outputs", o->in.count,
                    takes, gives);
    loop.scans = gives - loop.carried;
    NN_TRY(arrange_sequences(o, &loop, (size_t)count));
    NN_TRY(emit_loop(o, &loop, 0));

    nn_onnx_has(o, "scan_output_directions");
    nn_onnx_has(o, "scan_output_axes");
    for (size_t k = 0, port = loop.carried; k < loop.scans; k++, port++) {
        if (!nn_onnx_wants(o, port))
            continue;
        int id =
            reversed_if(o, o->out.id[port], listed(o, "scan_output_directions", k, loop.scans));
        nn_onnx_return(o, port,
                       move_axis(o, id, listed(o, "scan_output_axes", k, loop.scans), false));
    }
    return o->status;
}

const nn_onnx_row nn_onnx_loop_rows[] = {
    {"Loop", NULL, lower_loop},
    {"Scan", NULL, lower_scan},
    {0},
};
