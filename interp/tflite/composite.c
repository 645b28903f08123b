/* STABLEHLO_COMPOSITE. The operators of its decomposition become nodes of its own layer, so that
 * the layer has a shadow. Its name and attributes only describe what that subgraph computes. */
#include "interp/tflite/reader.h"
#include "interp/tflite/rows.h"
#include "interp/tflite/schema.h"

typedef struct {
    nn_tflite_op *t;
    nn_fb_table graph;
    nn_ids inputs, outputs; /* in the subgraph's own numbers */
    nn_ids values;          /* by those numbers: the value in the graph that is being built */
} expansion;

static nn_status open_decomposition(expansion *e)
{
    enum { DECOMPOSITION = 1 };
    nn_tflite_op *t = e->t;
    nn_tflite_reader *r = t->reader;
    NN_TRY(nn_tflite_subgraph(r, nn_fb_i32(t->options, DECOMPOSITION, 0), &e->graph));
    NN_TRY(nn_tflite_ids(r, e->graph, TFL_GRAPH_INPUTS, &e->inputs));
    NN_TRY(nn_tflite_ids(r, e->graph, TFL_GRAPH_OUTPUTS, &e->outputs));
    NN_TRY(nn_tflite_require_operands(t, e->inputs.count, e->outputs.count));
    /* So each expansion takes memory, whose limit also ends one that doubles at each level. */
    NN_REQUIRE(t, t->out.count > 0, "it has no output");
    e->values.count = nn_fb_list(e->graph, TFL_GRAPH_TENSORS, 4).count;
    NN_NEW(t->builder->arena, t->error, e->values.id, e->values.count);
    for (size_t k = 0; k < e->inputs.count + e->outputs.count; k++) {
        int index = k < e->inputs.count ? e->inputs.id[k] : e->outputs.id[k - e->inputs.count];
        NN_REQUIRE(t, index >= 0 && (size_t)index < e->values.count,
                   "its decomposition names tensor %d, and has %zu", index, e->values.count);
    }
    return NN_OK;
}

/* One subgraph can serve operands of several shapes, so what it declares is only a hint. */
static nn_status add_tensors(expansion *e)
{
    nn_builder *b = e->t->builder;
    nn_fb_vector tensors = nn_fb_list(e->graph, TFL_GRAPH_TENSORS, 4);
    for (size_t i = 0; i < tensors.count; i++) {
        e->values.id[i] = (int)b->model->graphs[b->graph].value_count;
        NN_TRY(nn_tflite_read_tensor(e->t->reader, tensors, i, -1, nn_ids_have(e->inputs, (int)i)));
        NN_TRY(nn_tflite_check(e->t->reader));
        nn_built_value(b, e->values.id[i])->claim = NN_SHAPE_IS_HINT;
        if (nn_built_value(b, e->values.id[i])->role == NN_STATE)
            return nn_fail(b->error, NN_UNSUPPORTED, "its decomposition has a variable tensor");
    }
    return NN_OK;
}

/* Whether the two mean the same by their bytes. Otherwise they are copied, as LiteRT does. */
static bool can_share(const expansion *e, int inner, int outer)
{
    const nn_value *a = nn_built_value(e->t->builder, inner);
    const nn_value *b = nn_built_value(e->t->builder, outer);
    return a->role == NN_ACTIVATION && a->tensor.type == b->tensor.type &&
           a->is_complex == b->is_complex && nn_same_quant(&a->tensor.quant, &b->tensor.quant);
}

static nn_status bind_operands(expansion *e)
{
    nn_tflite_op *t = e->t;
    for (size_t k = 0; k < t->in.count; k++) {
        int *inner = &e->values.id[e->inputs.id[k]];
        if (can_share(e, *inner, t->in.id[k]))
            *inner = t->in.id[k];
        else
            NN_TRY(
                nn_build_node(t->builder, &nn_op_copy, NULL, NN_IDS(t->in.id[k]), NN_IDS(*inner)));
    }
    for (size_t k = 0; k < t->out.count; k++) {
        int index = e->outputs.id[k];
        bool is_taken =
            nn_ids_have(e->inputs, index) || nn_ids_have((nn_ids){k, e->outputs.id}, index);
        if (!is_taken && can_share(e, e->values.id[index], t->out.id[k]))
            e->values.id[index] = t->out.id[k];
    }
    return NN_OK;
}

/* The shadow would take a quantized result inside the layer for unrounded. */
static nn_status allow_for_steps(expansion *e, nn_fb_table op)
{
    nn_tflite_op *t = e->t;
    const nn_graph *graph = &t->builder->model->graphs[t->builder->graph];
    nn_ids results;
    if (graph->node_count == 0 || graph->nodes[graph->node_count - 1].op->kind == NN_MOVES)
        return NN_OK;
    NN_TRY(nn_tflite_ids(t->reader, op, TFL_OP_OUTPUTS, &results));
    for (size_t k = 0; k < results.count; k++) {
        int *id = &e->values.id[results.id[k]];
        nn_tensor like = nn_tflite_like(t, *id);
        if (!nn_is_quantized(&like) || !nn_type_in(like.type, NN_QUANTIZED) ||
            nn_ids_have(e->outputs, results.id[k]))
            continue;
        const nn_type_info *type = &nn_types[like.type];
        nn_params range = {.alpha = (float)(type->min - like.quant.zero_point) * like.quant.scale,
                           .beta = (float)(type->max - like.quant.zero_point) * like.quant.scale};
        *id = nn_tflite_emit(t, like, &nn_op_allow_step, &range, NN_IDS(*id));
    }
    return t->status;
}

static nn_status expand(nn_tflite_op *t)
{
    expansion e = {t};
    NN_TRY(open_decomposition(&e));
    NN_TRY(add_tensors(&e));
    NN_TRY(bind_operands(&e));
    nn_fb_vector operators = nn_fb_list(e.graph, TFL_GRAPH_OPERATORS, 4);
    for (size_t i = 0; i < operators.count; i++) {
        nn_fb_table op = nn_fb_table_at(operators, i);
        NN_TRY(nn_tflite_inline_operator(t->reader, op, (int)i, e.values));
        NN_TRY(allow_for_steps(&e, op));
    }
    for (size_t k = 0; k < t->out.count; k++) {
        int result = e.values.id[e.outputs.id[k]];
        if (result != t->out.id[k])
            NN_TRY(
                nn_build_node(t->builder, &nn_op_copy, NULL, NN_IDS(result), NN_IDS(t->out.id[k])));
    }
    return NN_OK;
}

static nn_status decode_composite(nn_tflite_op *t)
{
    if (t->reader->nesting == NN_MAX_NESTING)
        return nn_fail(t->error, NN_LIMIT, "decompositions are nested past the limit of %d",
                       NN_MAX_NESTING);
    t->reader->nesting++;
    nn_status status = expand(t);
    t->reader->nesting--;
    return status;
}

const nn_tflite_row nn_tflite_composite_rows[] = {
    {"STABLEHLO_COMPOSITE", NULL, decode_composite, .takes_complex = true},
    {0},
};
