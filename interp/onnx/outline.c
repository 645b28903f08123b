/* The outline of an ONNX file: its inputs, constants and nodes, each with its row. */
#include "interp/onnx/reader.h"

#include "interp/onnx/scales.h"

#include <string.h>

/* A ModelProto has no mark. Writers put its fields in order: the IR version, then strings. */
bool nn_is_onnx(const unsigned char *bytes, size_t size)
{
    nn_pb c = {{bytes, size}};
    if (!nn_pb_next(&c) || c.number != ONNX_MODEL_IR_VERSION || c.wire != NN_PB_VARINT)
        return false;
    return c.value < 100 && c.rest.size > 0;
}

static const nn_onnx_row *find_in_table(const nn_onnx_row *row, const nn_onnx_node *node)
{
    size_t length = strlen(node->domain);
    for (; row->name; row++) {
        const char *colon = strchr(row->name, ':');
        if (strcmp(colon ? colon + 1 : row->name, node->op_type) == 0 &&
            (colon ? (size_t)(colon - row->name) : 0) == length &&
            strncmp(row->name, node->domain, length) == 0)
            return row;
    }
    return NULL;
}

static const nn_onnx_row *find_onnx_row(const nn_onnx_node *node)
{
    static const nn_onnx_row *const tables[] = {
        nn_onnx_linear_rows, nn_onnx_quantized_rows, nn_onnx_layout_rows, nn_onnx_spatial_rows,
        nn_onnx_branch_rows, nn_onnx_loop_rows,      nn_onnx_fused_rows,  nn_onnx_qonnx_rows};
    const nn_onnx_row *row = NULL;
    for (size_t i = 0; !row && i < NN_LENGTH(tables); i++)
        row = find_in_table(tables[i], node);
    for (size_t i = 0; !row && nn_onnx_general_tables[i]; i++)
        row = find_in_table(nn_onnx_general_tables[i], node);
    return row;
}

static void find_images(const nn_onnx_graph *graph)
{
    for (size_t n = graph->node_count; n-- > 0;) {
        const nn_onnx_node *node = graph->sorted[n];
        const nn_onnx_row *row = find_onnx_row(node);
        if (!row || node->in.count == 0 || node->out.count == 0 || !node->in.at[0])
            continue;
        bool passes_on = (row->traits & (NN_ONNX_ELEMENTWISE | NN_ONNX_OWN_SCALES)) &&
                         node->out.at[0] && node->out.at[0]->feeds_image;
        node->in.at[0]->feeds_image |= passes_on || (row->traits & NN_ONNX_IMAGES);
    }
}

static nn_status build_input(nn_onnx_reader *r, nn_onnx_tensor *t)
{
    NN_REQUIRE(r, t->declared.code != 0, "the input \"%s\" has no type", t->name);
    nn_value value = nn_onnx_declared_value(t, NN_OPAQUE);
    int rank = value.tensor.shape.rank, id;
    if (t->feeds_image && rank >= 3) {
        uint32_t open = value.open_dims;
        nn_tensor declared = value.tensor;
        value.channels_last = true;
        value.open_dims = (open & 1) | (open >> 2 << 1) | (open >> 1 & 1) << (rank - 1);
        NN_TRY(nn_from_file_layout(&value, &declared, &value.tensor, r->scratch, r->error));
    }
    NN_TRY(nn_build_value(r->builder, value, &id));
    return nn_onnx_name_value(r, t, id);
}

static nn_status list_ids(nn_onnx_reader *r, nn_onnx_tensors tensors, nn_ids *ids)
{
    ids->count = tensors.count;
    NN_NEW(r->scratch, r->error, ids->id, tensors.count);
    for (size_t k = 0; k < tensors.count; k++)
        ids->id[k] = tensors.at[k]->id;
    return NN_OK;
}

static nn_status read_main_graph(nn_onnx_reader *r, nn_pb_span bytes)
{
    NN_TRY(nn_onnx_parse(bytes, &r->file, r->scratch, r->error));
    nn_onnx_graph *graph = r->file.graph;
    NN_REQUIRE(r, graph->outputs.count > 0, "the graph has no outputs");
    find_images(graph);
    for (size_t k = 0; k < graph->inputs.count; k++)
        NN_TRY(build_input(r, graph->inputs.at[k]));
    NN_TRY(nn_onnx_lower_graph(r, graph));

    nn_ids inputs, outputs;
    NN_TRY(list_ids(r, graph->inputs, &inputs));
    NN_TRY(list_ids(r, graph->outputs, &outputs));
    return nn_build_ports(r->builder, inputs, outputs);
}

/* What inference worked out for activations is in scratch memory. */
static void forget_known_values(const nn_model *model)
{
    for (const nn_graph *g = model->graphs; g < model->graphs + model->graph_count; g++)
        for (size_t id = 0; id < g->value_count; id++)
            if (g->values[id].role == NN_ACTIVATION)
                g->values[id].tensor.data = NULL;
}

nn_status nn_read_onnx(nn_builder *b, const unsigned char *bytes, size_t size,
                       nn_onnx_folder folder)
{
    nn_arena scratch = {.allocator = b->arena->allocator};
    nn_onnx_reader r = {.builder = b,
                        .folder = folder,
                        .scratch = &scratch,
                        .error = b->error,
                        .find_row = find_onnx_row};
    b->model->source = NN_SOURCE_ONNX;
    b->model->default_profile = "onnx";
    nn_profile_find(b->model->default_profile, &r.profile);
    nn_status status = read_main_graph(&r, (nn_pb_span){bytes, size});
    b->model->data_files = r.folder.files;
    forget_known_values(b->model);
    nn_arena_free(&scratch);
    return status;
}
