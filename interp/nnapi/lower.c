/* Turns NNAPI's graphs into a model: a value for each operand and a layer for each operation. */
#include "interp/nnapi/lowering.h"

nn_status nn_nnapi_bind(const nn_nnapi_graph *graph, const nn_nnapi_operand *arguments,
                        nn_nnapi_graph *bound, nn_arena *arena, nn_error *error)
{
    *bound = *graph;
    bound->operands =
        nn_arena_copy(arena, graph->operands, graph->operand_count, sizeof *graph->operands);
    if (!bound->operands)
        return nn_out_of_memory(error);
    NN_NEW(arena, error, bound->inputs.id, graph->inputs.count);
    bound->inputs.count = 0;
    for (size_t k = 0; k < graph->inputs.count; k++) {
        bound->operands[graph->inputs.id[k]] = arguments[k];
        if (arguments[k].lifetime == NN_NNAPI_INPUT)
            bound->inputs.id[bound->inputs.count++] = graph->inputs.id[k];
    }
    return NN_OK;
}

static void claim_shape(const nn_nnapi_operand *operand, nn_value *value)
{
    nn_shape *shape = &value->tensor.shape;
    bool knows_rank = shape->rank > 0 || !nn_nnapi_is_tensor(operand);
    value->claim = knows_rank ? NN_SHAPE_FIXES_DIMS : NN_SHAPE_IS_FREE;
    for (int d = 0; d < shape->rank; d++)
        if (shape->dim[d] == 0) {
            shape->dim[d] = 1;
            value->open_dims |= NN_BIT(d);
        }
}

static nn_status add_operand_value(nn_nnapi_lowering *l, int index)
{
    const nn_nnapi_operand *operand = &l->graph->operands[index];
    nn_value value = nn_new_value(nn_nnapi_tensor(operand));
    if (value.tensor.type == NN_I32) /* its scale means something only where it is a bias */
        value.tensor.quant = (nn_quant){0};
    if (operand->lifetime == NN_NNAPI_CONSTANT) {
        value.role = NN_CONSTANT;
        value.tensor.data = (void *)operand->data;
    }
    claim_shape(operand, &value);
    value.index = index;
    value.name = nn_arena_format(l->builder->arena, "operand_%d", index);
    if (!value.name)
        return nn_out_of_memory(l->error);
    return nn_build_value(l->builder, value, &l->value_of[index]);
}

/* An operand becomes a value when it is first used. Models and omitted operands never do. */
static nn_status values_of_operands(nn_nnapi_lowering *l, nn_ids operands, nn_ids *values)
{
    values->count = operands.count;
    NN_NEW(&l->scratch, l->error, values->id, operands.count);
    for (size_t k = 0; k < operands.count; k++) {
        int index = operands.id[k];
        nn_nnapi_lifetime lifetime = l->graph->operands[index].lifetime;
        if (l->value_of[index] == NN_OMITTED && lifetime != NN_NNAPI_OMITTED &&
            lifetime != NN_NNAPI_CALLEE)
            NN_TRY(add_operand_value(l, index));
        values->id[k] = l->value_of[index];
    }
    return NN_OK;
}

/* The bias of a per-channel filter declares no scale. Its scales follow from the other two. */
static nn_status derive_bias_scales(nn_nnapi_lowering *l, const nn_nnapi_operation *operation,
                                    const nn_shape *shape, nn_quant *quant)
{
    float input_scale = nn_nnapi_operand_at(l->graph, operation->in, 0)->quant.scale;
    const nn_quant *filter = &nn_nnapi_operand_at(l->graph, operation->in, 1)->quant;
    if (shape->rank != 1 || filter->channels != shape->dim[0])
        return NN_OK;
    float *scales = NULL;
    NN_NEW(l->builder->arena, l->error, scales, filter->channels);
    for (size_t c = 0; c < filter->channels; c++)
        scales[c] = input_scale * filter->scales[c];
    *quant = (nn_quant){scales[0], 0, filter->channels, 0, scales};
    return NN_OK;
}

static nn_status scale_bias(nn_nnapi_lowering *l, const nn_nnapi_operation *operation, size_t k,
                            int *id)
{
    nn_value bias = *nn_built_value(l->builder, *id);
    nn_quant quant = nn_nnapi_operand_at(l->graph, operation->in, k)->quant;
    if (nn_nnapi_operand_at(l->graph, operation->in, 1)->quant.channels > 0)
        NN_TRY(derive_bias_scales(l, operation, &bias.tensor.shape, &quant));

    if (!nn_is_quantized(&bias.tensor)) {
        nn_built_value(l->builder, *id)->tensor.quant = quant;
    } else if (bias.role == NN_CONSTANT && !nn_same_quant(&bias.tensor.quant, &quant)) {
        bias.tensor.quant = quant; /* another filter has it at other scales */
        bias.index = -1;
        return nn_build_value(l->builder, bias, id);
    }
    return NN_OK;
}

static nn_status lower_operation(nn_nnapi_lowering *l, size_t index)
{
    const nn_nnapi_operation *operation = &l->graph->operations[index];
    nn_nnapi_op t = {l->builder, .explicit_padding = operation->explicit_padding,
                     .error = l->error};
    NN_TRY(values_of_operands(l, operation->in, &t.operands));
    NN_TRY(values_of_operands(l, operation->out, &t.out));
    for (size_t k = 0; k < t.operands.count && k < 64; k++)
        if ((operation->biases >> k & 1) && t.operands.id[k] != NN_OMITTED)
            NN_TRY(scale_bias(l, operation, k, &t.operands.id[k]));

    nn_layer layer = {.name = nn_built_value(l->builder, t.out.id[0])->name,
                      .source_op = nn_nnapi_operation_name(operation->code),
                      .index = (int)index,
                      .in = t.operands,
                      .out = t.out};
    NN_TRY(nn_build_layer(l->builder, layer));
    bool calls = operation->code == ANEURALNETWORKS_IF || operation->code == ANEURALNETWORKS_WHILE;
    nn_status status =
        calls ? nn_nnapi_lower_call(l, operation, &t) : nn_nnapi_lower_row(operation, &t);
    return status == NN_OK || status == NN_NO_MEMORY ? status : nn_build_refusal(l->builder);
}

static nn_status lower_one_graph(nn_nnapi_lowering *l, size_t position)
{
    l->graph = l->graphs[position];
    l->builder->graph = position;
    NN_NEW(&l->scratch, l->error, l->value_of, l->graph->operand_count);
    for (size_t i = 0; i < l->graph->operand_count; i++)
        l->value_of[i] = NN_OMITTED;

    nn_ids inputs, outputs;
    NN_TRY(values_of_operands(l, l->graph->inputs, &inputs));
    for (size_t i = 0; i < l->graph->operation_count; i++)
        NN_TRY(lower_operation(l, i));
    NN_TRY(values_of_operands(l, l->graph->outputs, &outputs));
    return nn_build_ports(l->builder, inputs, outputs);
}

static nn_status lower_all_graphs(nn_nnapi_lowering *l, const nn_nnapi_graph *main_graph)
{
    NN_APPEND(&l->scratch, l->error, l->graphs, l->graph_count, main_graph);
    for (size_t position = 0; position < l->graph_count; position++)
        NN_TRY(lower_one_graph(l, position));
    return NN_OK;
}

nn_status nn_nnapi_lower(nn_builder *b, const nn_nnapi_graph *graph)
{
    nn_nnapi_lowering l = {b, .scratch.allocator = b->arena->allocator, .error = b->error};
    b->model->source = NN_SOURCE_NNAPI;
    b->model->default_profile = "nnapi";
    nn_status status = lower_all_graphs(&l, graph);
    nn_arena_free(&l.scratch);
    return status;
}
