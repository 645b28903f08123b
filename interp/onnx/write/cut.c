/* Carries out a cut on a draft. */
#include "interp/onnx/write/draft.h"
#include "interp/onnx/write/write.h"

typedef struct {
    nn_onnx_draft draft;
    const nn_graph *graph;
    const nn_cut *cut;
    bool *is_guessed; /* by value: its type hangs on an operator that nnref lacks */
} onnx_cutter;

static nn_status find_guessed_types(onnx_cutter *c)
{
    NN_NEW(c->draft.arena, c->draft.error, c->is_guessed, c->graph->value_count);
    for (size_t l = 0; l < c->graph->layer_count; l++) {
        const nn_layer *layer = &c->graph->layers[l];
        bool is_guessed = layer->refusal != NULL;
        for (size_t k = 0; k < layer->in.count; k++)
            is_guessed |= layer->in.id[k] != NN_OMITTED && c->is_guessed[layer->in.id[k]];
        for (size_t k = 0; k < layer->out.count; k++)
            if (layer->out.id[k] != NN_OMITTED)
                c->is_guessed[layer->out.id[k]] = is_guessed;
    }
    return NN_OK;
}

/* A runtime infers what is left out, and refuses what is wrong. */
static nn_status declare_port(onnx_cutter *c, int id, nn_onnx_tensor *t)
{
    const nn_value *value = &c->graph->values[id];
    const nn_shape *shapes = c->cut->shapes;
    if (!shapes && t->declared.message.bytes && (t->is_output || t->declared.has_shape))
        return NN_OK;
    if (!shapes && c->is_guessed[id])
        return nn_onnx_declare(&c->draft, t, t->declared);

    nn_tensor stored = {value->tensor.type, shapes ? shapes[id] : value->tensor.shape}, shown;
    NN_TRY(nn_to_file_layout(value, &stored, &shown, c->draft.arena, c->draft.error));
    int code = nn_onnx_packed_code_of(value->tensor.type, value->stored_bits, value->small_float);
    bool is_fixed = shapes || (value->claim == NN_SHAPE_FIXES_DIMS && value->open_dims == 0);
    return nn_onnx_declare(&c->draft, t,
                           (nn_onnx_declaration){code, shapes || value->claim != NN_SHAPE_IS_FREE,
                                                 shown.shape, is_fixed ? 0 : UINT32_MAX});
}

static bool is_captured(const nn_onnx_draft *d, const nn_onnx_tensor *t)
{
    for (size_t n = 0; n < d->node_count; n++)
        for (size_t k = 0; k < d->nodes[n]->captures.count; k++)
            if (d->nodes[n]->captures.at[k] == t)
                return true;
    return false;
}

/* Runtimes cannot hand out bfloat16, which NumPy lacks. A Cast to float32 loses nothing, and its
 * result takes over the tensor's name. */
static nn_status widen_output(nn_onnx_draft *d, nn_onnx_tensor **port)
{
    nn_onnx_tensor *narrow = *port;
    nn_onnx_declaration declared = narrow->declared;
    if (declared.code != ONNX_BFLOAT16 || narrow->is_output || is_captured(d, narrow))
        return NN_OK;
    nn_onnx_node cast = {.op_type = "Cast", .domain = "", .in = {1, &narrow}};
    NN_TRY(nn_onnx_node_message(d, &cast, "to", ONNX_FLOAT));
    NN_TRY(nn_onnx_add_tensor(d, narrow->name, port));
    NN_TRY(nn_onnx_fresh_name(d, (*port)->name, "bfloat16", &narrow->name));
    NN_TRY(nn_onnx_add_node(d, &cast, *port, NULL));
    NN_TRY(nn_onnx_declare(d, narrow, declared));
    declared.code = ONNX_FLOAT;
    return nn_onnx_declare(d, *port, declared);
}

static nn_status list_ports(onnx_cutter *c, nn_ids values, nn_onnx_tensors *ports)
{
    nn_onnx_draft *d = &c->draft;
    *ports = (nn_onnx_tensors){0};
    for (size_t k = 0; k < values.count; k++) {
        int index = c->graph->values[values.id[k]].index;
        NN_REQUIRE(d, index >= 0, "a cut can run only through the file's own tensors");
        NN_TRY(declare_port(c, values.id[k], d->graph->tensors.at[index]));
        NN_APPEND(d->arena, d->error, ports->at, ports->count, d->graph->tensors.at[index]);
    }
    return NN_OK;
}

nn_status nn_onnx_write_cut(const nn_original *original, const nn_cut *cut, nn_arena *arena,
                            nn_model_file *file, nn_error *error)
{
    onnx_cutter c = {.graph = &original->model->graphs[0], .cut = cut};
    nn_onnx_draft *d = &c.draft;
    NN_TRY(nn_onnx_draft_open(d, original, arena, error));
    NN_TRY(find_guessed_types(&c));
    d->standalone = d->drops_unused = cut->standalone;
    for (size_t l = 0; l < c.graph->layer_count; l++)
        d->drops_unused |= !cut->layers[l];

    nn_onnx_graph *g = d->graph;
    if (cut->standalone)
        NN_TRY(list_ports(&c, cut->inputs, &g->inputs));
    for (size_t k = 0; k < g->inputs.count; k++)
        g->inputs.at[k]->origin = NN_ONNX_INPUT;
    NN_TRY(list_ports(&c, cut->outputs, &g->outputs));
    for (size_t k = 0; !cut->standalone && k < g->outputs.count; k++)
        NN_TRY(widen_output(d, &g->outputs.at[k]));
    return nn_onnx_draft_write(d, file);
}
