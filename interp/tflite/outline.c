/* The outline of a .tflite file: its subgraphs and signatures. */
#include "interp/tflite/reader.h"

#include "interp/settings.h"
#include "interp/tflite/schema.h"

#include <string.h>

bool nn_is_tflite(const void *bytes, size_t size)
{
    return size >= 8 && memcmp((const char *)bytes + 4, "TFL3", 4) == 0;
}

/* Scales take most of the time, and a file is read many times over for one layer's settings. */
static bool is_another_layers(const nn_tflite_reader *r, size_t tensor)
{
    const nn_settings *settings = r->builder->settings;
    if (!settings || r->builder->graph > 0)
        return false;
    nn_fb_vector operators = nn_fb_list(nn_fb_table_at(r->graphs, 0), TFL_GRAPH_OPERATORS, 4);
    nn_fb_table op = nn_fb_table_at(operators, (size_t)settings->layer);
    for (int slot = TFL_OP_INPUTS; slot <= TFL_OP_OUTPUTS; slot++) {
        nn_fb_vector ids = nn_fb_list(op, slot, 4);
        for (size_t k = 0; k < ids.count; k++)
            if (nn_fb_int_at(ids, k) == (int64_t)tensor)
                return false;
    }
    return true;
}

static nn_status read_tensors(nn_tflite_reader *r, nn_fb_vector tensors, nn_ids inputs)
{
    bool *is_input;
    NN_NEW(r->builder->arena, r->error, is_input, tensors.count);
    for (size_t k = 0; k < inputs.count; k++)
        if (inputs.id[k] >= 0 && (size_t)inputs.id[k] < tensors.count)
            is_input[inputs.id[k]] = true;

    for (size_t i = 0; i < tensors.count; i++) {
        r->skips_channels = is_another_layers(r, i);
        nn_status status = nn_tflite_read_tensor(r, tensors, i, (int)i, is_input[i]);
        r->skips_channels = false;
        if (nn_tflite_check(r) != NN_OK || status != NN_OK) {
            r->error->tensor = (int)i;
            return nn_error_within(r->error, "tensor %zu", i);
        }
    }
    return NN_OK;
}

static void keep_as_activations(nn_graph *graph, nn_ids written)
{
    for (size_t k = 0; k < written.count; k++) {
        nn_value *value = written.id[k] == NN_OMITTED ? NULL : &graph->values[written.id[k]];
        if (value && value->role == NN_CONSTANT && !value->tensor.data)
            value->role = NN_ACTIVATION;
    }
}

/* An empty tensor that nothing writes needs no buffer to be a constant. */
static void settle_empty_tensors(nn_graph *graph)
{
    for (size_t id = 0; id < graph->value_count; id++) {
        nn_value *value = &graph->values[id];
        if (value->role == NN_ACTIVATION && nn_count(&value->tensor) == 0)
            value->role = NN_CONSTANT;
    }
    keep_as_activations(graph, graph->inputs);
    for (size_t i = 0; i < graph->layer_count; i++)
        keep_as_activations(graph, graph->layers[i].out);
    for (size_t n = 0; n < graph->node_count; n++)
        keep_as_activations(graph, graph->nodes[n].out);
    for (size_t id = 0; id < graph->value_count; id++)
        if (graph->values[id].role == NN_CONSTANT && !graph->values[id].tensor.data)
            graph->values[id].tensor.data = graph->values;
}

static nn_status read_graph(nn_tflite_reader *r, nn_fb_table table)
{
    nn_builder *b = r->builder;
    nn_fb_vector tensors = nn_fb_list(table, TFL_GRAPH_TENSORS, 4);
    nn_fb_vector operators = nn_fb_list(table, TFL_GRAPH_OPERATORS, 4);
    nn_ids inputs, outputs;
    NN_TRY(nn_tflite_ids(r, table, TFL_GRAPH_INPUTS, &inputs));
    NN_TRY(nn_tflite_ids(r, table, TFL_GRAPH_OUTPUTS, &outputs));
    NN_TRY(
        nn_tflite_text(r, nn_fb_list(table, TFL_GRAPH_NAME, 1), &b->model->graphs[b->graph].name));
    NN_TRY(nn_tflite_check(r));

    NN_TRY(read_tensors(r, tensors, inputs));
    NN_TRY(nn_build_ports(b, inputs, outputs));
    r->tensor_count = tensors.count;
    for (size_t i = 0; i < operators.count; i++)
        NN_TRY(nn_tflite_read_operator(r, nn_fb_table_at(operators, i), (int)i));
    settle_empty_tensors(&b->model->graphs[b->graph]);
    return NN_OK;
}

static nn_status read_ports(const nn_tflite_reader *r, nn_fb_vector list, const nn_graph *graph,
                            nn_port **ports, size_t *count)
{
    NN_NEW(r->builder->arena, r->error, *ports, list.count);
    for (size_t k = 0; k < list.count; k++) {
        nn_fb_table entry = nn_fb_table_at(list, k);
        uint32_t tensor = nn_fb_u32(entry, TFL_PORT_TENSOR, 0);
        /* Tools that cut a model leave stale entries behind, and LiteRT runs such files. */
        if (tensor >= graph->value_count || graph->values[tensor].index < 0)
            continue;
        (*ports)[*count].id = (int)tensor;
        NN_TRY(nn_tflite_text(r, nn_fb_list(entry, TFL_PORT_NAME, 1), &(*ports)[(*count)++].name));
    }
    return NN_OK;
}

static nn_status read_signatures(const nn_tflite_reader *r, nn_fb_vector list)
{
    nn_model *model = r->builder->model;
    NN_NEW(&model->arena, r->error, model->signatures, list.count);
    for (size_t i = 0; i < list.count; i++) {
        nn_fb_table table = nn_fb_table_at(list, i);
        nn_signature *s = &model->signatures[model->signature_count++];
        s->graph = nn_fb_u32(table, TFL_SIGNATURE_GRAPH, 0);
        NN_TRY(nn_tflite_check(r));
        NN_REQUIRE(r, s->graph < model->graph_count,
                   "signature %zu names subgraph %zu, and the model has %zu", i, s->graph,
                   model->graph_count);
        const nn_graph *graph = &model->graphs[s->graph];
        NN_TRY(nn_tflite_text(r, nn_fb_list(table, TFL_SIGNATURE_KEY, 1), &s->name));
        NN_TRY(read_ports(r, nn_fb_list(table, TFL_SIGNATURE_INPUTS, 4), graph, &s->inputs,
                          &s->input_count));
        NN_TRY(read_ports(r, nn_fb_list(table, TFL_SIGNATURE_OUTPUTS, 4), graph, &s->outputs,
                          &s->output_count));
    }
    return nn_tflite_check(r);
}

nn_status nn_read_tflite(nn_builder *b, const unsigned char *bytes, size_t size)
{
    nn_fb file = {bytes, size, false};
    nn_fb_table root = nn_fb_root(&file);
    nn_tflite_reader r = {.builder = b,
                          .file = &file,
                          .error = b->error,
                          .buffers = nn_fb_list(root, TFL_MODEL_BUFFERS, 4),
                          .codes = nn_fb_list(root, TFL_MODEL_OPERATOR_CODES, 4),
                          .graphs = nn_fb_list(root, TFL_MODEL_SUBGRAPHS, 4)};
    uint32_t version = nn_fb_u32(root, TFL_MODEL_VERSION, 0);
    b->model->source = NN_SOURCE_TFLITE;
    NN_TRY(nn_tflite_check(&r));
    NN_REQUIRE(b, version == 3, "its schema version is %lu, not 3", (unsigned long)version);
    NN_REQUIRE(b, r.graphs.count > 0, "it has no subgraph");

    for (size_t g = 0; g < r.graphs.count; g++) {
        if (g > 0)
            NN_TRY(nn_build_graph(b, &b->graph));
        nn_status status = read_graph(&r, nn_fb_table_at(r.graphs, g));
        if (status != NN_OK)
            return g > 0 ? nn_error_within(b->error, "subgraph %zu", g) : status;
    }
    return read_signatures(&r, nn_fb_list(root, TFL_MODEL_SIGNATURES, 4));
}
