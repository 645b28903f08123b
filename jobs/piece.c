#include "jobs/piece.h"

#include "jobs/new_model.h"

#include <string.h>

nn_status nn_require_cuttable(nn_job *job, const nn_model_setup *setup)
{
    nn_source source = setup->model->source;
    NN_REQUIRE(job, source == NN_SOURCE_TFLITE || source == NN_SOURCE_ONNX,
               "%s: only .tflite and .onnx models can be cut for a device", setup->path);
    NN_REQUIRE(job, setup->planning.graph == 0,
               "%s: a runner runs the main graph, and the signature names another", setup->path);
    return NN_OK;
}

nn_status nn_restate(nn_job *job, const nn_value *from, const nn_tensor *tensor, const nn_value *to,
                     nn_tensor *restated)
{
    nn_tensor shown = *tensor;
    if (from->channels_last != to->channels_last) {
        NN_TRY(nn_to_file_layout(from, tensor, restated, job->arena, job->error));
        NN_TRY(nn_from_file_layout(to, restated, &shown, job->arena, job->error));
    }
    *restated = shown;
    restated->quant = to->tensor.quant;
    return NN_OK;
}

static nn_status trace_layer(nn_job *job, nn_runner *runner, size_t position, nn_tensor *values)
{
    const nn_plan *plan = nn_runner_plan(runner);
    const nn_layer *layer = &nn_plan_graph(plan)->layers[position];
    const nn_tensor **in;
    nn_tensor *out;
    NN_NEW(job->arena, job->error, in, layer->in.count);
    NN_NEW(job->arena, job->error, out, layer->out.count);
    for (size_t k = 0; k < layer->in.count; k++) {
        int id = layer->in.id[k];
        if (id != NN_OMITTED && values[id].data && !nn_plan_is_constant(plan, id))
            in[k] = &values[id];
    }
    bool has_run = !nn_plan_refusal(plan, position) &&
                   nn_run_layer(runner, position, in, out, NULL, job->arena, job->error) == NN_OK;
    for (size_t k = 0; k < layer->out.count; k++) {
        int id = layer->out.id[k];
        if (id == NN_OMITTED || nn_plan_is_constant(plan, id))
            continue;
        values[id] = has_run ? out[k] : *nn_plan_tensor(plan, id);
        if (!has_run)
            NN_TRY(nn_random_tensor(&values[id], (uint64_t)id, job->arena, job->error));
    }
    return NN_OK;
}

nn_status nn_trace_values(nn_job *job, nn_runner *runner, const nn_tensor *inputs,
                          nn_tensor **values, bool **is_cuttable)
{
    const nn_plan *plan = nn_runner_plan(runner);
    const nn_graph *graph = nn_plan_graph(plan);
    nn_cut exposed;
    NN_TRY(nn_cut_to_expose(graph, NULL, -1, job->arena, &exposed, job->error));
    NN_NEW(job->arena, job->error, *values, graph->value_count);
    NN_NEW(job->arena, job->error, *is_cuttable, graph->layer_count);
    for (size_t k = 0; k < exposed.outputs.count; k++)
        if (graph->values[exposed.outputs.id[k]].layer >= 0)
            (*is_cuttable)[graph->values[exposed.outputs.id[k]].layer] = true;
    for (int id = 0; (size_t)id < graph->value_count; id++)
        if (nn_plan_is_constant(plan, id) && graph->values[id].role == NN_ACTIVATION)
            (*values)[id] = *nn_plan_tensor(plan, id);
    for (size_t k = 0; k < graph->inputs.count; k++)
        (*values)[graph->inputs.id[k]] = inputs[k];
    for (size_t l = 0; l < graph->layer_count; l++) {
        nn_ids out = graph->layers[l].out;
        if (out.count > 0 && (out.id[0] == NN_OMITTED || !(*values)[out.id[0]].data))
            NN_TRY(trace_layer(job, runner, l, *values));
    }
    return NN_OK;
}

static nn_status choose_outputs(nn_job *job, const nn_graph *graph, const nn_piece_request *request,
                                nn_cut *cut)
{
    bool *is_read, *is_constant;
    NN_NEW(job->arena, job->error, is_read, graph->value_count);
    NN_TRY(nn_find_constants(graph, job->arena, &is_constant, job->error));
    for (size_t l = 0; l < graph->layer_count && !request->exposes_all; l++)
        for (size_t k = 0; cut->layers[l] && k < graph->layers[l].in.count; k++)
            if (graph->layers[l].in.id[k] != NN_OMITTED)
                is_read[graph->layers[l].in.id[k]] = true;
    cut->outputs = (nn_ids){0};
    for (size_t l = 0; l < graph->layer_count; l++)
        for (size_t k = 0; request->layers[l] && k < graph->layers[l].out.count; k++) {
            int id = graph->layers[l].out.id[k];
            if (id != NN_OMITTED && !is_constant[id] && graph->values[id].role == NN_ACTIVATION &&
                (!is_read[id] || nn_ids_have(graph->outputs, id)))
                NN_APPEND(job->arena, job->error, cut->outputs.id, cut->outputs.count, id);
        }
    return NN_OK;
}

static nn_status note_shapes(nn_job *job, const nn_graph *graph, const nn_tensor *values,
                             nn_cut *cut)
{
    nn_shape *shapes;
    NN_NEW(job->arena, job->error, shapes, graph->value_count);
    const nn_ids ports[] = {cut->inputs, cut->outputs};
    for (size_t side = 0; side < NN_LENGTH(ports); side++)
        for (size_t k = 0; k < ports[side].count; k++) {
            const nn_tensor *t = &values[ports[side].id[k]];
            NN_REQUIRE(job, nn_type_in(t->type, NN_ANY_TYPE) && (t->data || side > 0),
                       "the cut runs through a tensor that holds no numbers");
            shapes[ports[side].id[k]] = t->shape;
        }
    cut->shapes = shapes;
    return NN_OK;
}

/* A .tflite file keeps the order of its operators, and an ONNX file its tensors' names. */
static int origin_of(const nn_model *original, const nn_piece *piece, const nn_layer *layer)
{
    const nn_graph *graph = &original->graphs[0];
    if (original->source == NN_SOURCE_ONNX) {
        int own = layer->out.count > 0 ? layer->out.id[0] : NN_OMITTED;
        int id = own == NN_OMITTED
                     ? -1
                     : nn_find_value_named(graph, piece->setup.model->graphs[0].values[own].name);
        return id < 0 ? -1 : graph->values[id].layer;
    }
    for (int index = 0, kept = 0; (size_t)index < graph->layer_count; index++) {
        int position = (size_t)index < graph->layer_count && graph->layers[index].index == index
                           ? index
                           : nn_find_layer(graph, index);
        if (position >= 0 && piece->cut.layers[position] && kept++ == layer->index)
            return position;
    }
    return -1;
}

static nn_status find_origins(nn_job *job, const nn_model_setup *original, nn_piece *piece)
{
    const nn_graph *own = &piece->setup.model->graphs[0];
    const nn_format *formats = original->planning.layer_precisions;
    nn_format *own_formats;
    NN_NEW(job->arena, job->error, piece->origins, own->layer_count);
    NN_NEW(job->arena, job->error, own_formats, own->layer_count);
    int later = original->model->graphs[0].values[piece->cut.outputs.id[0]].layer;
    for (size_t l = own->layer_count; l-- > 0;) {
        /* A node that the original had within a group belongs to what follows it. */
        int origin = origin_of(original->model, piece, &own->layers[l]);
        later = origin >= 0 && piece->cut.layers[origin] ? origin : later;
        piece->origins[l] = (size_t)later;
        own_formats[l] = formats ? formats[later] : NN_FORMAT_UNSET;
    }
    piece->setup.planning.layer_precisions = formats ? own_formats : NULL;
    return NN_OK;
}

nn_status nn_make_piece(nn_job *job, const nn_model_setup *original,
                        const nn_piece_request *request, nn_piece *piece)
{
    const nn_graph *graph = &original->model->graphs[0];
    nn_original source = {original->model, original->path};
    nn_cut *cut = &piece->cut;
    *piece = (nn_piece){.setup = *original};
    piece->setup.planning.input_shapes = NULL;
    NN_TRY(nn_cut_to_extract(graph, request->layers, job->arena, cut, job->error));
    NN_TRY(choose_outputs(job, graph, request, cut));
    NN_REQUIRE(job, cut->outputs.count > 0, "the cut has no output");
    NN_TRY(note_shapes(job, graph, request->values, cut));
    NN_TRY(nn_write_cut(&source, cut, job->arena, &piece->file, job->error));
    NN_TRY(nn_reload(job, &source, &piece->file, &piece->setup.model));

    const nn_graph *own = &piece->setup.model->graphs[0];
    NN_REQUIRE(job,
               own->inputs.count == cut->inputs.count && own->outputs.count == cut->outputs.count,
               "the cut has lost an input or an output");
    NN_NEW(job->arena, job->error, piece->stored_inputs, cut->inputs.count);
    for (size_t k = 0; k < cut->inputs.count; k++)
        NN_TRY(nn_restate(job, &graph->values[cut->inputs.id[k]],
                          &request->values[cut->inputs.id[k]], &own->values[own->inputs.id[k]],
                          &piece->stored_inputs[k]));
    return find_origins(job, original, piece);
}
