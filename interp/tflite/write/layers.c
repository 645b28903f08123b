/* Writes a new model of layers that lie side by side. */
#include "interp/tflite/write/draft.h"
#include "interp/tflite/write/write.h"

/* The versions are those that the converter writes for each type. */
static const struct {
    int builtin, options_type;
    int int8_version, int16_version;
} lone_operators[] = {
    [NN_FAMILY_CONV] = {3, 1, 3, 4},
    [NN_FAMILY_DEPTHWISE_CONV] = {4, 2, 3, 5},
    [NN_FAMILY_FULLY_CONNECTED] = {9, 8, 4, 7},
    [NN_FAMILY_ADD] = {0, 11, 2, 4},
    [NN_FAMILY_MUL] = {18, 21, 2, 4},
};

typedef struct {
    nn_draft draft;
    nn_draft_list tensors, ops;
    nn_ids inputs, outputs;
} lone_graph;

static nn_fb_field put_indices(nn_draft *d, nn_ids ids)
{
    return nn_fb_link(nn_fb_put_numbers(&d->writer, ids.id, ids.count, sizeof *ids.id, false));
}

static nn_fb_field put_tables(nn_draft *d, const nn_draft_list *list)
{
    return nn_fb_link(nn_fb_put_links(&d->writer, list->tables, list->count));
}

/* `ports` is NULL for a constant. */
static nn_status put_lone_tensor(lone_graph *g, nn_tensor t, nn_ids *ports, int *index)
{
    nn_draft *d = &g->draft;
    nn_fb_address table;
    const char *name = nn_arena_format(d->arena, "t%04zu", g->tensors.count);
    if (!name)
        return nn_out_of_memory(d->error);
    t.data = ports ? NULL : t.data;
    NN_TRY(nn_draft_put_tensor(
        d, &(nn_draft_tensor){.name = name, .shape = &t.shape, .quant = &t.quant, .contents = &t},
        &table));
    NN_TRY(nn_draft_append(d, &g->tensors, table, index));
    if (ports)
        NN_APPEND(d->arena, d->error, ports->id, ports->count, *index);
    return NN_OK;
}

static nn_fb_fields lone_options(nn_family family)
{
    enum { STRIDE_W = 1, STRIDE_H, DEPTH_MULTIPLIER, SHIFTS_INT16 = 1 };
    nn_fb_fields options = {0};
    if (family <= NN_FAMILY_DEPTHWISE_CONV)
        options.slot[STRIDE_W] = options.slot[STRIDE_H] = nn_fb_scalar(4, 1);
    if (family == NN_FAMILY_DEPTHWISE_CONV)
        options.slot[DEPTH_MULTIPLIER] = nn_fb_scalar(4, 1);
    if (family == NN_FAMILY_ADD)
        options.slot[SHIFTS_INT16] = nn_fb_scalar(1, false);
    return options;
}

static nn_status put_lone_layer(lone_graph *g, const nn_lone_layer *layer)
{
    enum { FULLY_CONNECTED_BY_CHANNEL = 12 };
    nn_draft *d = &g->draft;
    bool has_weights = nn_has_weights(layer->family);
    int in[3], out, number, builtin = lone_operators[layer->family].builtin;
    NN_TRY(put_lone_tensor(g, layer->x, &g->inputs, &in[0]));
    NN_TRY(put_lone_tensor(g, layer->w, has_weights ? NULL : &g->inputs, &in[1]));
    if (has_weights)
        NN_TRY(put_lone_tensor(g, layer->bias, NULL, &in[2]));
    NN_TRY(put_lone_tensor(g, layer->y, &g->outputs, &out));

    int version = layer->family == NN_FAMILY_FULLY_CONNECTED && layer->w.quant.channels > 0
                      ? FULLY_CONNECTED_BY_CHANNEL
                  : layer->x.type == NN_I8  ? lone_operators[layer->family].int8_version
                  : layer->x.type == NN_I16 ? lone_operators[layer->family].int16_version
                                            : 1;
    nn_fb_fields code = {0}, op = {0}, options = lone_options(layer->family);
    code.slot[TFL_CODE_OLD_BUILTIN] = nn_fb_scalar(1, builtin);
    code.slot[TFL_CODE_BUILTIN] = nn_fb_scalar(4, builtin);
    code.slot[TFL_CODE_VERSION] = nn_fb_scalar(4, version);
    NN_TRY(nn_draft_append(d, &d->codes, nn_fb_put_table(&d->writer, &code), &number));
    op.slot[TFL_OP_CODE_INDEX] = nn_fb_scalar(4, number);
    op.slot[TFL_OP_INPUTS] = put_indices(d, (nn_ids){has_weights ? 3 : 2, in});
    op.slot[TFL_OP_OUTPUTS] = put_indices(d, (nn_ids){1, &out});
    op.slot[TFL_OP_OPTIONS_TYPE] = nn_fb_scalar(1, lone_operators[layer->family].options_type);
    op.slot[TFL_OP_OPTIONS] = nn_draft_put(d, &options);
    return nn_draft_append(d, &g->ops, nn_fb_put_table(&d->writer, &op), &number);
}

nn_status nn_tflite_write_layers(const nn_lone_layer *layers, size_t count, nn_arena *arena,
                                 nn_model_file *file, nn_error *error)
{
    enum { SCHEMA_VERSION = 3 };
    lone_graph g = {{.standalone = true, .arena = arena, .error = error, .writer = {arena}}};
    nn_draft *d = &g.draft;
    nn_fb_fields graph = {0}, model = {0};
    int empty;
    NN_TRY(nn_draft_append(d, &d->buffers, nn_fb_put_table(&d->writer, &graph), &empty));
    for (size_t k = 0; k < count; k++)
        NN_TRY(put_lone_layer(&g, &layers[k]));
    graph.slot[TFL_GRAPH_TENSORS] = put_tables(d, &g.tensors);
    graph.slot[TFL_GRAPH_INPUTS] = put_indices(d, g.inputs);
    graph.slot[TFL_GRAPH_OUTPUTS] = put_indices(d, g.outputs);
    graph.slot[TFL_GRAPH_OPERATORS] = put_tables(d, &g.ops);
    graph.slot[TFL_GRAPH_NAME] = nn_fb_link(nn_fb_put_text(&d->writer, "main"));
    nn_fb_address table = nn_fb_put_table(&d->writer, &graph);
    model.slot[TFL_MODEL_VERSION] = nn_fb_scalar(4, SCHEMA_VERSION);
    model.slot[TFL_MODEL_OPERATOR_CODES] = put_tables(d, &d->codes);
    model.slot[TFL_MODEL_SUBGRAPHS] = nn_fb_link(nn_fb_put_links(&d->writer, &table, 1));
    model.slot[TFL_MODEL_DESCRIPTION] = nn_fb_link(nn_fb_put_text(&d->writer, NN_MODEL_MARK));
    model.slot[TFL_MODEL_BUFFERS] = put_tables(d, &d->buffers);
    *file = (nn_model_file){.extension = ".tflite"};
    return nn_fb_finish(&d->writer, nn_fb_put_table(&d->writer, &model), "TFL3", NULL, &file->bytes,
                        &file->size, error);
}
