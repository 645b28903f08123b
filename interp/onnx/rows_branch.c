/* If, and FlexAttention, which calls its subgraphs as an If with one branch does. */
#include "interp/onnx/general/attention.h"
#include "interp/onnx/subgraph.h"

static nn_status build_branch(nn_onnx_op *o, const nn_onnx_captured *c, nn_onnx_graph *graph,
                              int *index)
{
    nn_onnx_subgraph s;
    NN_ONNX_REQUIRE(o, graph->inputs.count == 0 && graph->outputs.count == o->node->out.count,
                    "a branch has %zu inputs and %zu outputs, not 0 and %zu", graph->inputs.count,
                    graph->outputs.count, o->node->out.count);
    NN_TRY(nn_onnx_open_subgraph(o, &s));
    *index = (int)s.index;
    NN_TRY(nn_onnx_bind_captures(&s, c, graph));
    NN_TRY(nn_onnx_lower_graph(o->reader, graph));
    for (size_t k = 0; k < graph->outputs.count; k++)
        NN_TRY(nn_onnx_append_id(&s.o, &s.outputs, graph->outputs.at[k]->id));
    return nn_onnx_close_subgraph(&s);
}

static nn_status lower_if(nn_onnx_op *o)
{
    nn_onnx_graph *branches[] = {nn_onnx_graph_attribute(o, "then_branch"),
                                 nn_onnx_graph_attribute(o, "else_branch")};
    size_t outer = o->builder->graph, first = o->builder->model->graph_count;
    int *graphs = o->params.control.graphs;
    nn_ids in = {0}, out = {0};
    nn_onnx_captured c;
    NN_TRY(nn_onnx_append_id(o, &in, nn_onnx_required(o, 0)));
    NN_TRY(nn_onnx_capture(o, &c));
    for (size_t k = 0; k < 2; k++)
        NN_TRY(
            nn_onnx_leave_subgraphs(o, outer, first, build_branch(o, &c, branches[k], &graphs[k])));

    for (size_t k = 0; k < c.arguments.count; k++)
        NN_TRY(nn_onnx_append_id(o, &in, c.arguments.id[k]));
    for (size_t k = 0; k < o->node->out.count; k++) {
        int id = nn_onnx_merged_output(o, nn_onnx_output_value(o, (size_t)graphs[0], k),
                                       nn_onnx_output_value(o, (size_t)graphs[1], k));
        NN_TRY(nn_onnx_append_id(o, &out, id));
        nn_onnx_return(o, k, id);
    }
    NN_TRY(o->status);
    return nn_build_node(o->builder, &nn_op_if, &o->params, in, out);
}

static nn_status build_modifier(nn_onnx_op *o, const nn_onnx_captured *c, nn_onnx_graph *graph,
                                nn_value given, int *index)
{
    nn_onnx_subgraph s;
    int id;
    NN_ONNX_REQUIRE(o, graph->inputs.count == 1 && graph->outputs.count == 1,
                    "a modifier has %zu inputs and %zu outputs, not one of each",
                    graph->inputs.count, graph->outputs.count);
    NN_TRY(nn_onnx_open_subgraph(o, &s));
    *index = (int)s.index;
    NN_TRY(nn_onnx_add_parameter(&s, given, &id));
    NN_TRY(nn_onnx_name_value(o->reader, graph->inputs.at[0], id));
    NN_TRY(nn_onnx_bind_captures(&s, c, graph));
    NN_TRY(nn_onnx_lower_graph(o->reader, graph));
    NN_TRY(nn_onnx_append_id(&s.o, &s.outputs, graph->outputs.at[0]->id));
    return nn_onnx_close_subgraph(&s);
}

/* Replaces `id` by what the subgraph of that name makes of it, if there is one. */
static nn_status modify(nn_onnx_op *o, const char *name, int *id)
{
    if (!nn_onnx_has(o, name))
        return o->status;
    nn_onnx_graph *graph = nn_onnx_graph_attribute(o, name);
    size_t outer = o->builder->graph, first = o->builder->model->graph_count;
    nn_value given = nn_onnx_value(o, *id);
    nn_params params = {0};
    nn_ids in = {0};
    nn_onnx_captured c;
    NN_TRY(nn_onnx_append_id(o, &in, nn_onnx_scalar(o, NN_BOOL, 1)));
    NN_TRY(nn_onnx_append_id(o, &in, *id));
    NN_TRY(nn_onnx_capture(o, &c));
    NN_TRY(nn_onnx_leave_subgraphs(o, outer, first,
                                   build_modifier(o, &c, graph, given, params.control.graphs)));
    params.control.graphs[1] = params.control.graphs[0];
    for (size_t k = 0; k < c.arguments.count; k++)
        NN_TRY(nn_onnx_append_id(o, &in, c.arguments.id[k]));
    *id = nn_onnx_merged_output(o, given, given);
    return nn_onnx_note(o, nn_build_node(o->builder, &nn_op_if, &params, in, NN_IDS(*id)));
}

static nn_status lower_flex_attention(nn_onnx_op *o)
{
    int queries = nn_onnx_widened(o, nn_onnx_required(o, 0));
    nn_type type = nn_onnx_type_attribute(o, "softmax_precision", nn_onnx_type(o, queries));
    int scores = nn_onnx_scores(o, queries, nn_onnx_widened(o, nn_onnx_required(o, 1)));
    scores = nn_onnx_cast(o, NN_ONNX_EMIT(o, mul, scores, nn_onnx_score_scale(o, queries)), type);
    NN_TRY(modify(o, "score_mod", &scores));
    int weights =
        nn_onnx_emit(o, &nn_op_softmax, &(nn_params){.axis = -1, .beta = 1}, NN_IDS(scores));
    NN_TRY(modify(o, "prob_mod", &weights));
    int values = nn_onnx_cast(o, nn_onnx_required(o, 2), type);
    return nn_onnx_return_narrowed(o, nn_onnx_weighted_values(o, weights, values));
}

const nn_onnx_row nn_onnx_branch_rows[] = {
    {"If", NULL, lower_if},
    {"ai.onnx.preview:FlexAttention", NULL, lower_flex_attention},
    {0},
};
