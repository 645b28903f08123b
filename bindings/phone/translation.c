#include "bindings/phone/translation.h"

#include "bindings/phone/operations.h"

nn_status nn_nnapi_call(int code, const char *what, nn_error *error)
{
    static const char *const names[] = {"",
                                        "OUT_OF_MEMORY",
                                        "INCOMPLETE",
                                        "UNEXPECTED_NULL",
                                        "BAD_DATA",
                                        "OP_FAILED",
                                        "BAD_STATE",
                                        "UNMAPPABLE",
                                        "OUTPUT_INSUFFICIENT_SIZE",
                                        "UNAVAILABLE_DEVICE"};
    if (code == ANEURALNETWORKS_NO_ERROR)
        return NN_OK;
    return nn_fail(error, NN_UNSUPPORTED, "NNAPI refuses %s, with code %d %s", what, code,
                   (size_t)code < NN_LENGTH(names) ? names[code] : "");
}

static int operand_code(const nn_tensor *tensor)
{
    switch (tensor->type) {
    case NN_F32: return ANEURALNETWORKS_TENSOR_FLOAT32;
    case NN_F16: return ANEURALNETWORKS_TENSOR_FLOAT16;
    case NN_I32: return ANEURALNETWORKS_TENSOR_INT32;
    case NN_BOOL: return ANEURALNETWORKS_TENSOR_BOOL8;
    case NN_I16: return ANEURALNETWORKS_TENSOR_QUANT16_SYMM;
    case NN_U8: return ANEURALNETWORKS_TENSOR_QUANT8_ASYMM;
    case NN_I8:
        return tensor->quant.channels > 1 ? ANEURALNETWORKS_TENSOR_QUANT8_SYMM_PER_CHANNEL
                                          : ANEURALNETWORKS_TENSOR_QUANT8_ASYMM_SIGNED;
    default: return -1;
    }
}

static nn_status add_operand(nn_translation *t, const ANeuralNetworksOperandType *type,
                             const void *data, size_t bytes)
{
    NN_TRY(nn_nnapi_call(ANeuralNetworksModel_addOperand(t->model, type), "an operand", t->error));
    int32_t index = (int32_t)t->operand_count++;
    return nn_nnapi_call(data ? ANeuralNetworksModel_setOperandValue(t->model, index, data, bytes)
                              : 0,
                         "a constant", t->error);
}

/* NNAPI takes a rank of 0 for one that is unknown, so a scalar becomes a vector. */
static nn_status add_tensor(nn_translation *t, const nn_tensor *tensor)
{
    uint32_t dims[NN_MAX_RANK] = {1};
    ANeuralNetworksOperandType type = {
        operand_code(tensor), tensor->shape.rank > 0 ? (uint32_t)tensor->shape.rank : 1, dims};
    bool is_by_channel = type.type == ANEURALNETWORKS_TENSOR_QUANT8_SYMM_PER_CHANNEL;
    if (type.type < 0)
        return nn_fail(t->error, NN_UNSUPPORTED, "NNAPI has no %s", nn_types[tensor->type].name);
    for (int d = 0; d < tensor->shape.rank; d++)
        dims[d] = (uint32_t)tensor->shape.dim[d];
    if (!is_by_channel && (nn_type_in(tensor->type, NN_QUANTIZED) || nn_is_quantized(tensor))) {
        type.scale = nn_scale_of(tensor, 0);
        type.zeroPoint = tensor->quant.zero_point;
    }
    NN_TRY(add_operand(t, &type, tensor->data, nn_bytes(tensor)));
    if (!is_by_channel)
        return NN_OK;
    ANeuralNetworksSymmPerChannelQuantParams scales = {
        (uint32_t)tensor->quant.axis, (uint32_t)tensor->quant.channels, tensor->quant.scales};
    return nn_nnapi_call(ANeuralNetworksModel_setOperandSymmPerChannelQuantParams(
                             t->model, (int32_t)t->operand_count - 1, &scales),
                         "scales by channel", t->error);
}

static nn_status list(nn_translation *t, uint32_t operand)
{
    NN_APPEND(t->arena, t->error, t->listed, t->listed_count, operand);
    return NN_OK;
}

static nn_status list_tensor(nn_translation *t, const nn_tensor *tensor)
{
    NN_TRY(add_tensor(t, tensor));
    return list(t, t->operand_count - 1);
}

static nn_status list_value(nn_translation *t, int id)
{
    NN_REQUIRE(t, id != NN_OMITTED, "it omits an operand that NNAPI needs");
    if (t->operands[id] == 0) {
        nn_tensor tensor = *nn_plan_tensor(t->plan, id);
        NN_REQUIRE(t, nn_plan_knows_shape(t->plan, id), "a shape is not known before the run");
        tensor.data = nn_plan_is_constant(t->plan, id) ? tensor.data : NULL;
        NN_TRY(add_tensor(t, &tensor));
        t->operands[id] = (int)t->operand_count;
    }
    return list(t, (uint32_t)t->operands[id] - 1);
}

static nn_status list_scalars(nn_translation *t, int code, const double *values, size_t count)
{
    for (size_t k = 0; k < count; k++) {
        int32_t whole = (int32_t)nn_to_int(values[k]);
        float real = (float)values[k];
        uint8_t truth = values[k] != 0;
        const void *data = code == ANEURALNETWORKS_INT32  ? (const void *)&whole
                           : code == ANEURALNETWORKS_BOOL ? (const void *)&truth
                                                          : &real;
        NN_TRY(add_operand(t, &(ANeuralNetworksOperandType){code}, data,
                           code == ANEURALNETWORKS_BOOL ? 1 : 4));
        NN_TRY(list(t, t->operand_count - 1));
    }
    return NN_OK;
}

#define SCALARS(t, code, ...)                                                                      \
    list_scalars(t, ANEURALNETWORKS_##code, (double[]){__VA_ARGS__},                               \
                 NN_LENGTH(((double[]){__VA_ARGS__})))

static int input_at(const nn_layer *layer, char digit)
{
    return (size_t)(digit - '0') < layer->in.count ? layer->in.id[digit - '0'] : NN_OMITTED;
}

/* NNAPI wants the very product of the two scales, and none beside scales by channel. */
static nn_status list_bias(nn_translation *t, const nn_node *node, int id)
{
    const nn_tensor *x = nn_plan_tensor(t->plan, node->in.id[0]),
                    *w = nn_plan_tensor(t->plan, node->in.id[1]);
    nn_tensor bias = {nn_is_float(x) ? x->type : NN_I32,
                      NN_SHAPE(nn_last_dim(nn_plan_tensor(t->plan, node->out.id[0])))};
    if (id != NN_OMITTED && !nn_plan_is_constant(t->plan, id))
        return list_value(t, id);
    if (id == NN_OMITTED)
        NN_TRY(nn_tensor_alloc(&bias, t->arena, t->error));
    else
        bias = *nn_plan_tensor(t->plan, id);
    bias.quant =
        (nn_quant){nn_is_float(x) || w->quant.channels > 1 ? 0 : x->quant.scale * w->quant.scale};
    return list_tensor(t, &bias);
}

static nn_status list_shape(nn_translation *t, const nn_shape *shape)
{
    nn_tensor dims = {NN_I32, NN_SHAPE(shape->rank > 0 ? (size_t)shape->rank : 1)};
    NN_TRY(nn_tensor_alloc(&dims, t->arena, t->error));
    for (size_t d = 0; d < nn_count(&dims); d++)
        nn_store_int(&dims, d, shape->rank > 0 ? (int64_t)shape->dim[d] : 1);
    return list_tensor(t, &dims);
}

static nn_status list_slope(nn_translation *t, nn_type type, float alpha)
{
    nn_tensor slope = {type, NN_SHAPE(1)};
    NN_TRY(nn_tensor_alloc(&slope, t->arena, t->error));
    slope.quant.scale = nn_is_float(&slope) ? 0 : alpha > 0 ? alpha : 1;
    NN_REQUIRE(t, nn_is_float(&slope) || alpha >= 0, "its slope is negative");
    nn_store_real(&(nn_math){.rules.precision = NN_FORMAT_F32}, &slope, 0, nn_exact(alpha));
    return list_tensor(t, &slope);
}

static nn_status list_as_scalar(nn_translation *t, int id)
{
    NN_REQUIRE(t,
               id != NN_OMITTED && nn_plan_is_constant(t->plan, id) &&
                   nn_count(nn_plan_tensor(t->plan, id)) == 1,
               "NNAPI needs one of its operands as a constant");
    const nn_tensor *one = nn_plan_tensor(t->plan, id);
    return nn_is_float(one) ? SCALARS(t, FLOAT32, nn_real_at(one, 0).value)
                            : SCALARS(t, INT32, (double)nn_int_at(one, 0));
}

static nn_status list_resize(nn_translation *t, const nn_node *node, const nn_shape *out)
{
    nn_resize_mode mode = node->params.spatial.resize_mode;
    NN_TRY(SCALARS(t, INT32, (double)out->dim[2], (double)out->dim[1]));
    NN_TRY(SCALARS(t, BOOL, false));
    /* The longer form needs Android 11. */
    return mode == NN_RESIZE_PLAIN
               ? NN_OK
               : SCALARS(t, BOOL, mode != NN_RESIZE_HALF_PIXEL, mode != NN_RESIZE_ALIGN_CORNERS);
}

static int at_least_one(int value)
{
    return value > 1 ? value : 1;
}

static nn_status list_parameter(nn_translation *t, const nn_layer *layer, const nn_node *node,
                                char letter)
{
    const nn_params *p = &node->params;
    const nn_window_axis *rows = &p->window.rows, *columns = &p->window.columns;
    const nn_slice_params *slice = &p->move.slice;
    const nn_tensor *x = nn_plan_tensor(t->plan, node->in.id[0]),
                    *y = nn_plan_tensor(t->plan, layer->out.id[0]);
    switch (letter) {
    case 'a':
        NN_REQUIRE(t, p->activation <= NN_ACTIVATION_RELU6, "NNAPI cannot fuse its activation");
        return SCALARS(t, INT32, p->activation);
    case 'p':
        return SCALARS(t, INT32,
                       p->window.padding == NN_PADDING_SAME ? ANEURALNETWORKS_PADDING_SAME
                                                            : ANEURALNETWORKS_PADDING_VALID);
    case 's': return SCALARS(t, INT32, at_least_one(columns->stride), at_least_one(rows->stride));
    case 'f': return SCALARS(t, INT32, columns->size, rows->size);
    case 'm': return SCALARS(t, INT32, (double)nn_last_dim(y) / (double)nn_last_dim(x));
    case 'd':
        if (rows->dilation <= 1 && columns->dilation <= 1)
            return NN_OK;
        NN_TRY(SCALARS(t, BOOL, false));
        return SCALARS(t, INT32, at_least_one(columns->dilation), at_least_one(rows->dilation));
    case 'z': return list_resize(t, node, &y->shape);
    case 'o': return list_shape(t, &y->shape);
    case 'x':
        NN_REQUIRE(t, p->move.batch_dims == 0 && p->activation == NN_ACTIVATION_NONE,
                   "NNAPI lacks one of its options");
        return SCALARS(t, INT32, p->axis < 0 ? p->axis + y->shape.rank : p->axis);
    case 'k': return SCALARS(t, INT32, p->keep_dims);
    case 'K': return SCALARS(t, BOOL, p->keep_dims);
    case 'B': return SCALARS(t, FLOAT32, p->beta);
    case 'A': return SCALARS(t, FLOAT32, p->alpha);
    case 'L': return list_slope(t, x->type, p->alpha);
    case 'l': return SCALARS(t, INT32, p->move.block);
    case 'M':
        NN_REQUIRE(t, !slice->ellipsis && !slice->new_axis && !slice->end_is_offset,
                   "NNAPI lacks one of its masks");
        return SCALARS(t, INT32, slice->open_begin, slice->open_end, slice->shrink);
    case 'n': return SCALARS(t, INT32, (double)layer->out.count);
    case 'T': return SCALARS(t, BOOL, p->linear.transpose_x, p->linear.transpose_w);
    case 'R': return SCALARS(t, INT32, p->move.border == NN_BORDER_SYMMETRIC);
    default: return SCALARS(t, BOOL, false);
    }
}

static nn_status list_values(nn_translation *t, nn_ids ids)
{
    for (size_t k = 0; k < ids.count; k++)
        NN_TRY(list_value(t, ids.id[k]));
    return NN_OK;
}

/* The last output stays listed, as the first input of an operation that may follow. */
static nn_status add_listed(nn_translation *t, const nn_layer *layer, int code, size_t inputs)
{
    uint32_t *listed = t->listed, outputs = (uint32_t)(t->listed_count - inputs);
    NN_APPEND(t->arena, t->error, t->layers, t->operation_count, layer);
    NN_TRY(nn_nnapi_call(ANeuralNetworksModel_addOperation(t->model, code, (uint32_t)inputs, listed,
                                                           outputs, listed + inputs),
                         "it", t->error));
    t->listed = NULL;
    t->listed_count = 0;
    return list(t, listed[inputs + outputs - 1]);
}

/* NNAPI's QUANTIZE takes only floats. */
static nn_status add_requantize(nn_translation *t, const nn_layer *layer)
{
    NN_TRY(list_value(t, layer->in.id[0]));
    NN_TRY(list_tensor(t, &(nn_tensor){NN_F32, nn_plan_tensor(t->plan, layer->in.id[0])->shape}));
    NN_TRY(add_listed(t, layer, ANEURALNETWORKS_DEQUANTIZE, 1));
    NN_TRY(list_values(t, layer->out));
    return add_listed(t, layer, ANEURALNETWORKS_QUANTIZE, 1);
}

/* Of the operand that is listed. NULL stands for the layer's output. */
static nn_status add_reshape(nn_translation *t, const nn_layer *layer, const nn_tensor *result)
{
    NN_TRY(
        list_shape(t, result ? &result->shape : &nn_plan_tensor(t->plan, layer->out.id[0])->shape));
    NN_TRY(result ? list_tensor(t, result) : list_values(t, layer->out));
    return add_listed(t, layer, ANEURALNETWORKS_RESHAPE, 2);
}

/* NNAPI's FULLY_CONNECTED takes no scales by channel, and its convolution does. */
static nn_status add_as_convolution(nn_translation *t, const nn_layer *layer, const nn_node *node)
{
    nn_tensor x = *nn_plan_tensor(t->plan, layer->in.id[0]),
              w = *nn_plan_tensor(t->plan, node->in.id[1]),
              y = *nn_plan_tensor(t->plan, layer->out.id[0]);
    NN_REQUIRE(t, nn_count(&w) > 0, "it has no weights");
    size_t units = w.shape.dim[0], depth = w.shape.dim[1], rows = nn_count(&x) / depth;
    x = (nn_tensor){x.type, NN_SHAPE(1, 1, rows, depth), x.quant};
    y = (nn_tensor){y.type, NN_SHAPE(1, 1, rows, units), y.quant};
    w.shape = NN_SHAPE(units, 1, 1, depth);
    NN_TRY(list_value(t, layer->in.id[0]));
    NN_TRY(add_reshape(t, layer, &x));
    NN_TRY(list_tensor(t, &w));
    NN_TRY(list_bias(t, node, input_at(layer, '2')));
    NN_TRY(SCALARS(t, INT32, ANEURALNETWORKS_PADDING_VALID, 1, 1));
    NN_TRY(list_parameter(t, layer, node, 'a'));
    NN_TRY(list_tensor(t, &y));
    NN_TRY(add_listed(t, layer, ANEURALNETWORKS_CONV_2D, t->listed_count - 1));
    return add_reshape(t, layer, NULL);
}

static nn_status add_layer(nn_translation *t, const nn_layer *layer)
{
    const nn_phone_operation *operation = nn_find_phone_operation(layer->source_op);
    const nn_node *node = nn_main_node(nn_plan_graph(t->plan), layer);
    NN_REQUIRE(t, operation && node && layer->out.count > 0, "NNAPI has no such operation");
    t->listed = NULL;
    t->listed_count = 0;
    if (operation->code == ANEURALNETWORKS_QUANTIZE &&
        nn_is_integer(nn_plan_tensor(t->plan, node->in.id[0])))
        return add_requantize(t, layer);
    if (node->op->family == NN_FAMILY_FULLY_CONNECTED &&
        nn_plan_tensor(t->plan, node->in.id[1])->quant.channels > 1)
        return add_as_convolution(t, layer, node);
    for (const char *at = operation->inputs; *at; at++)
        NN_TRY(*at == '*'                 ? list_values(t, layer->in)
               : *at == '#'               ? list_as_scalar(t, input_at(layer, *++at))
               : *at == 'b'               ? list_bias(t, node, input_at(layer, *++at))
               : *at >= '0' && *at <= '9' ? list_value(t, input_at(layer, *at))
                                          : list_parameter(t, layer, node, *at));
    size_t inputs = t->listed_count;
    NN_TRY(list_values(t, layer->out));
    return add_listed(t, layer, operation->code, inputs);
}

nn_status nn_translate_to_nnapi(nn_translation *t)
{
    const nn_graph *graph = nn_plan_graph(t->plan);
    NN_NEW(t->arena, t->error, t->operands, graph->value_count);
    for (const nn_layer *layer = graph->layers; layer < graph->layers + graph->layer_count;
         layer++) {
        bool is_folded = layer->out.count > 0 && layer->out.id[0] != NN_OMITTED &&
                         nn_plan_is_constant(t->plan, layer->out.id[0]);
        if (!is_folded && add_layer(t, layer) != NN_OK)
            return nn_blame_layer(t->error, layer);
    }
    t->listed = NULL;
    t->listed_count = 0;
    NN_TRY(list_values(t, graph->inputs));
    NN_TRY(list_values(t, graph->outputs));
    return nn_nnapi_call(ANeuralNetworksModel_identifyInputsAndOutputs(
                             t->model, (uint32_t)graph->inputs.count, t->listed,
                             (uint32_t)graph->outputs.count, t->listed + graph->inputs.count),
                         "the inputs and outputs", t->error);
}
