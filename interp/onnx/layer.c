/* A node of the file becomes a layer, and its row makes the nodes. */
#include "interp/onnx/refusals.h"
#include "interp/onnx/scales.h"
#include "interp/onnx/small_floats.h"
#include "interp/settings.h"

static nn_graph *built_graph(const nn_onnx_op *o)
{
    return &o->builder->model->graphs[o->builder->graph];
}

static nn_status new_ids(nn_onnx_reader *r, size_t count, nn_ids *ids)
{
    ids->count = count;
    NN_NEW(r->scratch, r->error, ids->id, count);
    for (size_t k = 0; k < count; k++)
        ids->id[k] = NN_OMITTED;
    return NN_OK;
}

static size_t without_trailing_gaps(nn_onnx_tensors list)
{
    while (list.count > 0 && !list.at[list.count - 1])
        list.count--;
    return list.count;
}

static void emit_last_node(nn_onnx_op *o)
{
    bool fuses = o->op == &nn_op_add || o->op == &nn_op_sub || o->op == &nn_op_mul;
    if (fuses && o->params.activation == NN_ACTIVATION_NONE) {
        o->params.activation = o->activation;
        o->activation = NN_ACTIVATION_NONE;
    }
    for (size_t k = 0; k < o->out.count; k++)
        o->out.id[k] = nn_onnx_temporary(o, o->result);
    nn_onnx_emit_all(o, o->op, &o->params, o->in, o->out);
}

static nn_status apply_row(nn_onnx_op *o)
{
    const nn_onnx_node *node = o->node;
    o->op = node->row->op;
    NN_TRY(nn_onnx_check_small_floats(o));
    nn_onnx_enter_group(o);
    nn_onnx_arrange_inputs(o, node->row->traits);
    if (o->status == NN_OK && node->row->lower)
        nn_onnx_note(o, node->row->lower(o));
    if (o->op)
        emit_last_node(o);
    nn_onnx_leave_group(o);

    for (size_t a = 0; a < node->attribute_count; a++)
        if (!node->attributes[a].was_read && node->attributes[a].name[0] != '_')
            return nn_onnx_fail(o, NN_UNSUPPORTED, "nnref does not have its attribute \"%s\"",
                                node->attributes[a].name);
    for (size_t k = 0; k < o->out.count; k++)
        if (node->out.at[k] && o->out.id[k] == NN_OMITTED)
            return nn_onnx_fail(o, NN_UNSUPPORTED, "nnref does not compute its output %zu", k);
    return o->status;
}

/* A result that is an input, a constant or another output has to be copied to get a name. */
static int own_result(nn_onnx_op *o, int id, size_t first_temporary)
{
    nn_value value = nn_onnx_value(o, id);
    if ((size_t)id < first_temporary || value.role != NN_ACTIVATION || value.index >= 0)
        return nn_onnx_emit_like(o, value.tensor, &nn_op_copy, NULL, NN_IDS(id));
    return id;
}

/* Subgraphs hand over their outputs in the file's layout. */
static nn_status name_results(nn_onnx_op *o, size_t first_temporary)
{
    for (size_t k = 0; k < o->out.count; k++) {
        nn_onnx_tensor *t = nn_onnx_layer_output(o->node, k);
        if (!t)
            continue;
        int id = own_result(o, o->out.id[k], first_temporary);
        NN_TRY(o->status);
        nn_built_value(o->builder, id)->channels_last =
            o->channels_last && nn_onnx_rank(o, id) >= 3;
        if (t->is_output && o->builder->graph > 0)
            id = nn_onnx_channels_first(o, id);
        NN_TRY(o->status);
        NN_TRY(nn_onnx_name_value(o->reader, t, id));
    }
    return NN_OK;
}

static nn_status lower_layer(nn_onnx_op *o)
{
    const nn_onnx_node *node = o->node;
    if (!node->row)
        return nn_onnx_refuse_operator(node, o->error);
    NN_REQUIRE(o, o->opset > 0 || node->domain[0], "the model imports no opset for it");

    size_t first_temporary = built_graph(o)->value_count;
    NN_TRY(apply_row(o));
    return name_results(o, first_temporary);
}

/* The layers behind it go by what the file declares, or else take the type to stay the same. */
static nn_status refuse_layer(nn_onnx_op *o, nn_type likely)
{
    NN_TRY(nn_build_refusal(o->builder));
    for (size_t k = 0; k < o->node->out.count; k++) {
        nn_onnx_tensor *t = nn_onnx_layer_output(o->node, k);
        int id;
        if (!t)
            continue;
        nn_value value = nn_onnx_declared_value(t, likely);
        if (t != o->node->out.at[k]) {
            if (!t->declared.has_shape)
                value = nn_onnx_declared_value(o->node->out.at[k], likely);
            nn_tensor steps = nn_onnx_quantizer_result(o, t->writer);
            value.tensor.type = steps.type;
            value.tensor.quant = steps.quant;
        }
        NN_TRY(nn_build_value(o->builder, value, &id));
        NN_TRY(nn_onnx_name_value(o->reader, t, id));
    }
    return NN_OK;
}

static nn_status open_layer(nn_onnx_op *o)
{
    const nn_onnx_node *node = o->node;
    const char *name =
        node->name[0] || o->out.count == 0 || !node->out.at[0] ? node->name : node->out.at[0]->name;
    nn_layer layer = {.name = nn_arena_format(o->builder->arena, "%s", name),
                      .source_op = nn_arena_format(o->builder->arena, "%s", node->op_type),
                      .index = node->index,
                      .version = o->opset,
                      .out = o->out,
                      .precompiled = nn_onnx_is_compiled_context(node)};
    if (!layer.name || !layer.source_op)
        return nn_out_of_memory(o->error);
    NN_TRY(new_ids(o->reader, o->in.count + node->captures.count, &layer.in));
    for (size_t k = 0; k < layer.in.count; k++)
        layer.in.id[k] = k < o->in.count ? o->in.id[k] : node->captures.at[k - o->in.count]->id;
    return nn_build_layer(o->builder, layer);
}

static int id_of(const nn_onnx_tensor *t)
{
    return t ? t->id : NN_OMITTED;
}

/* The type of an output that the file does not declare. */
static nn_type likely_type(const nn_onnx_op *o)
{
    int first = nn_onnx_input(o, 0);
    return first == NN_OMITTED || o->node->group ? NN_F32 : nn_onnx_type(o, first);
}

nn_status nn_onnx_lower_node(nn_onnx_reader *r, nn_onnx_node *node)
{
    nn_onnx_op o = {.reader = r,
                    .builder = r->builder,
                    .node = node,
                    .opset = nn_onnx_opset_of(&r->file, node->domain),
                    .error = r->error};
    NN_TRY(new_ids(r, without_trailing_gaps(node->in), &o.in));
    NN_TRY(new_ids(r, without_trailing_gaps(node->out), &o.out));
    for (size_t k = 0; k < o.in.count; k++)
        o.in.id[k] = id_of(nn_onnx_layer_input(node, k));
    NN_TRY(nn_open_settings(r->builder, node->index, node->op_type, o.in));
    nn_type likely = likely_type(&o);
    NN_TRY(open_layer(&o));

    nn_status status = lower_layer(&o);
    if (status != NN_OK && status != NN_NO_MEMORY && status != NN_IO)
        status = refuse_layer(&o, likely);
    nn_layer *layer = &built_graph(&o)->layers[built_graph(&o)->layer_count - 1];
    if (status != NN_OK)
        return nn_blame_layer(r->error, layer);
    for (size_t k = 0; k < layer->out.count; k++)
        layer->out.id[k] = id_of(nn_onnx_layer_output(node, k));
    for (size_t k = 0; k < node->in.count; k++)
        if (node->in.at[k])
            nn_onnx_layer_input(node, k)->was_read = true;
    for (size_t k = 0; k < node->captures.count; k++)
        node->captures.at[k]->was_read = true;
    return NN_OK;
}
