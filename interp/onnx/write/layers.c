/* Writes a new model of layers that lie side by side. Quantized ones are groups of
 * DequantizeLinear, the operator and QuantizeLinear. */
#include "interp/onnx/write/draft.h"
#include "interp/onnx/write/write.h"

typedef struct {
    nn_onnx_draft draft; /* for its arena and error */
    nn_pb_writer w;
    size_t name_count;
} lone_model;

static nn_status new_name(lone_model *m, const char **name)
{
    *name = nn_arena_format(m->draft.arena, "t%04zu", m->name_count++);
    return *name ? NN_OK : nn_out_of_memory(m->draft.error);
}

static void put_ints(nn_pb_writer *w, const char *name, const size_t *values, size_t count)
{
    nn_pb_nest nest = nn_pb_open(w, ONNX_NODE_ATTRIBUTE);
    nn_pb_put_text(w, ONNX_ATTRIBUTE_NAME, name);
    for (size_t k = 0; k < count; k++)
        nn_pb_put_number(w, count > 1 ? ONNX_ATTRIBUTE_INTS : ONNX_ATTRIBUTE_INT, values[k]);
    nn_pb_put_number(w, ONNX_ATTRIBUTE_KIND, count > 1 ? ONNX_KIND_INTS : ONNX_KIND_INT);
    nn_pb_close(w, nest);
}

/* It is left open for attributes. */
static nn_pb_nest open_node(nn_pb_writer *w, const char *type, const char *const *in, size_t count,
                            const char *out)
{
    nn_pb_nest nest = nn_pb_open(w, ONNX_GRAPH_NODE);
    for (size_t k = 0; k < count; k++)
        nn_pb_put_text(w, ONNX_NODE_INPUT, in[k]);
    nn_pb_put_text(w, ONNX_NODE_OUTPUT, out);
    nn_pb_put_text(w, ONNX_NODE_NAME, out);
    nn_pb_put_text(w, ONNX_NODE_OP_TYPE, type);
    return nest;
}

static nn_status put_constant(lone_model *m, const nn_tensor *t, const char **name)
{
    NN_TRY(new_name(m, name));
    nn_pb_nest nest = nn_pb_open(&m->w, ONNX_GRAPH_INITIALIZER);
    NN_TRY(nn_onnx_put_tensor(
        &m->w, &(nn_onnx_data){.name = *name, .code = nn_onnx_code_of(t->type), .tensor = *t},
        m->draft.error));
    nn_pb_close(&m->w, nest);
    return NN_OK;
}

static nn_status put_port(lone_model *m, uint32_t field, const nn_tensor *t, const char *name)
{
    nn_onnx_tensor port = {name};
    const size_t *dim = t->shape.dim;
    nn_shape shape = t->shape.rank == 4 ? NN_SHAPE(dim[0], dim[3], dim[1], dim[2]) : t->shape;
    NN_TRY(nn_onnx_declare(&m->draft, &port,
                           (nn_onnx_declaration){nn_onnx_code_of(t->type), true, shape}));
    nn_pb_put_bytes(&m->w, field, port.declared.message);
    return NN_OK;
}

/* `name` becomes that of the node's result. A float tensor needs none. */
static nn_status put_scaling(lone_model *m, const char *type, const nn_tensor *t, const char **name)
{
    const nn_quant *quant = &t->quant;
    const char *in[3] = {*name};
    nn_shape shape = quant->channels > 0 ? NN_SHAPE(quant->channels) : (nn_shape){0};
    nn_tensor scales = {NN_F32, shape}, zeros = {t->type, shape};
    if (!nn_is_quantized(t))
        return NN_OK;
    NN_TRY(nn_tensor_alloc(&scales, m->draft.arena, m->draft.error));
    NN_TRY(nn_tensor_alloc(&zeros, m->draft.arena, m->draft.error));
    for (size_t k = 0; k < nn_count(&zeros); k++) {
        ((float *)scales.data)[k] = nn_scale_of(t, k);
        nn_store_int(&zeros, k, quant->zero_point);
    }
    NN_TRY(put_constant(m, &scales, &in[1]));
    NN_TRY(put_constant(m, &zeros, &in[2]));
    NN_TRY(new_name(m, name));
    nn_pb_nest node = open_node(&m->w, type, in, NN_LENGTH(in), *name);
    if (quant->channels > 0)
        put_ints(&m->w, "axis", (size_t[]){0}, 1);
    nn_pb_close(&m->w, node);
    return NN_OK;
}

static nn_status put_operand(lone_model *m, const nn_tensor *t, bool is_constant, const char **name)
{
    NN_TRY(is_constant ? put_constant(m, t, name) : new_name(m, name));
    if (!is_constant)
        NN_TRY(put_port(m, ONNX_GRAPH_INPUT, t, *name));
    return put_scaling(m, "DequantizeLinear", t, name);
}

static nn_status put_lone_node(lone_model *m, const nn_lone_layer *layer)
{
    bool has_weights = nn_has_weights(layer->family), is_dense = layer->w.shape.rank == 2;
    bool is_depthwise = layer->family == NN_FAMILY_DEPTHWISE_CONV;
    const char *in[3], *out;
    nn_tensor w = layer->w;
    if (has_weights && !is_dense)
        NN_TRY(nn_tensor_permute(&layer->w,
                                 is_depthwise ? (int[]){3, 0, 1, 2} : (int[]){0, 3, 1, 2}, &w,
                                 m->draft.arena, m->draft.error));
    w.quant = layer->w.quant;
    NN_TRY(put_operand(m, &layer->x, false, &in[0]));
    NN_TRY(put_operand(m, &w, has_weights, &in[1]));
    if (has_weights)
        NN_TRY(put_operand(m, &layer->bias, true, &in[2]));
    NN_TRY(new_name(m, &out));

    const char *type = has_weights                      ? (is_dense ? "Gemm" : "Conv")
                       : layer->family == NN_FAMILY_ADD ? "Add"
                                                        : "Mul";
    nn_pb_nest node = open_node(&m->w, type, in, has_weights ? 3 : 2, out);
    if (has_weights && is_dense) {
        put_ints(&m->w, "transB", (size_t[]){1}, 1);
    } else if (has_weights) {
        const size_t *taps = w.shape.dim + 2;
        put_ints(&m->w, "kernel_shape", taps, 2);
        put_ints(&m->w, "pads", (size_t[]){taps[0] / 2, taps[1] / 2, taps[0] / 2, taps[1] / 2}, 4);
        put_ints(&m->w, "group", (size_t[]){is_depthwise ? w.shape.dim[0] : 1}, 1);
    }
    nn_pb_close(&m->w, node);
    NN_TRY(put_scaling(m, "QuantizeLinear", &layer->y, &out));
    return put_port(m, ONNX_GRAPH_OUTPUT, &layer->y, out);
}

nn_status nn_onnx_write_layers(const nn_lone_layer *layers, size_t count, nn_arena *arena,
                               nn_model_file *file, nn_error *error)
{
    lone_model m = {{.arena = arena, .error = error}, {arena}};
    bool is_recent = false; /* 16-bit codes and bfloat16 convolutions came late */
    for (size_t k = 0; k < count; k++)
        is_recent |= nn_types[layers[k].x.type].size == 2 && layers[k].x.type != NN_F16;
    nn_pb_put_number(&m.w, ONNX_MODEL_IR_VERSION, is_recent ? 10 : 7);
    nn_pb_put_text(&m.w, ONNX_MODEL_DOC, NN_MODEL_MARK);
    nn_pb_nest nest = nn_pb_open(&m.w, ONNX_MODEL_GRAPH);
    nn_pb_put_text(&m.w, ONNX_GRAPH_NAME, "main");
    for (size_t k = 0; k < count; k++)
        NN_TRY(put_lone_node(&m, &layers[k]));
    nn_pb_close(&m.w, nest);
    nest = nn_pb_open(&m.w, ONNX_MODEL_OPSET);
    nn_pb_put_number(&m.w, ONNX_OPSET_VERSION, is_recent ? 22 : 13);
    nn_pb_close(&m.w, nest);
    nn_pb_span bytes;
    NN_TRY(nn_pb_finish(&m.w, &bytes, error));
    *file = (nn_model_file){(unsigned char *)bytes.bytes, bytes.size, ".onnx"};
    return NN_OK;
}
