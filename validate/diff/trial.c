/* Finding the layers between dumped tensors, and running them. */
#include "validate/diff/judge.h"

#include <stdarg.h>
#include <stdio.h>

const nn_tensor *nn_held(const nn_graph *graph, const nn_dump *dump, int id)
{
    if (id == NN_OMITTED)
        return NULL;
    if (dump->tensors[id].tensor.data)
        return &dump->tensors[id].tensor;
    for (size_t i = 0; dump->fed && i < graph->inputs.count; i++)
        if (graph->inputs.id[i] == id && dump->fed[i].data)
            return &dump->fed[i];
    return NULL;
}

const nn_layer *nn_trial_layer(const nn_trial *trial, size_t k)
{
    return &trial->judge->graph->layers[trial->layers[k]];
}

const nn_tensor *nn_trial_actual(const nn_trial *trial, size_t output)
{
    return nn_held(trial->judge->graph, trial->dump,
                   nn_trial_layer(trial, trial->count - 1)->out.id[output]);
}

const nn_trial *nn_trial_behind(const nn_trial *reader, int id)
{
    const nn_judge *judge = reader->judge;
    int position = id == NN_OMITTED ? -1 : judge->graph->values[id].layer;
    for (size_t t = 0; position >= 0 && t < judge->trial_count; t++) {
        const nn_trial *trial = &judge->trials[t];
        if (trial->dump == reader->dump && trial->layers[trial->count - 1] == (size_t)position)
            return trial;
    }
    return NULL;
}

void nn_trial_passes(nn_trial *trial, nn_basis basis)
{
    trial->status = NN_LAYER_ROUNDING;
    trial->basis = basis;
}

nn_status nn_trial_unchecked(nn_trial *trial, const char *format, ...)
{
    char text[sizeof trial->judge->error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    trial->status = NN_LAYER_UNCHECKED;
    trial->basis = NN_BY_NOTHING;
    trial->note = nn_arena_format(trial->judge->arena, "%s", text);
    return trial->note ? NN_OK : nn_out_of_memory(trial->judge->error);
}

bool nn_layer_rounds(const nn_judge *judge, size_t position)
{
    const nn_graph *graph = judge->graph;
    const nn_layer *layer = &graph->layers[position];
    for (size_t n = 0; n < layer->node_count; n++)
        if (graph->nodes[layer->first_node + n].op->kind != NN_MOVES)
            return true;
    return false;
}

size_t nn_hidden_roundings(const nn_trial *trial)
{
    size_t count = 0;
    for (size_t k = 0; k + 1 < trial->count; k++)
        count += nn_layer_rounds(trial->judge, trial->layers[k]);
    return count;
}

/* Marks the layers that make this layer's missing inputs, and notes what stands in the way. */
static nn_status require_inputs(nn_trial *trial, size_t position, bool *needed, size_t *waiting)
{
    const nn_judge *judge = trial->judge;
    const nn_layer *layer = &judge->graph->layers[position];
    const char *refusal = layer->refusal ? layer->refusal : nn_plan_refusal(judge->plan, position);
    const nn_node *node = nn_main_node(judge->graph, layer);
    if (refusal)
        NN_TRY(nn_trial_unchecked(trial, "nnref cannot run op %d: %s", layer->index, refusal));
    else if (node && node->op->kind == NN_SAMPLES)
        NN_TRY(nn_trial_unchecked(trial, "op %d draws random values", layer->index));

    for (size_t i = 0; i < layer->in.count; i++) {
        int id = layer->in.id[i];
        if (id == NN_OMITTED)
            continue;
        const nn_value *value = &judge->graph->values[id];
        if (trial->dump->tensors[id].unwritten_count > 0)
            NN_TRY(nn_trial_unchecked(trial, "its input has unwritten words"));
        if (nn_held(judge->graph, trial->dump, id) || value->role != NN_ACTIVATION ||
            nn_plan_is_constant(judge->plan, id))
            continue;
        if (value->layer < 0) {
            NN_TRY(nn_trial_unchecked(trial, "the dump lacks the model's input: give it with -i"));
        } else if (!needed[value->layer]) {
            needed[value->layer] = true;
            (*waiting)++;
        }
    }
    return NN_OK;
}

static nn_status gather_layers(nn_trial *trial, size_t last, bool *needed, nn_arena *arena)
{
    size_t waiting = 1, first = last;
    needed[last] = true;
    for (size_t position = last + 1; waiting > 0 && position-- > 0;) {
        if (!needed[position])
            continue;
        waiting--;
        trial->count++;
        first = position;
        NN_TRY(require_inputs(trial, position, needed, &waiting));
    }
    NN_NEW(arena, trial->judge->error, trial->layers, trial->count);
    for (size_t position = first, k = 0; position <= last; position++)
        if (needed[position])
            trial->layers[k++] = position;
    return NN_OK;
}

nn_status nn_trial_open(nn_judge *judge, const nn_dump *dump, size_t layer, nn_arena *arena,
                        nn_trial *trial)
{
    *trial = (nn_trial){.judge = judge, .dump = dump, .status = NN_LAYER_UNCHECKED};
    nn_arena scratch = {0};
    bool *needed = nn_arena_alloc(&scratch, layer + 1, sizeof *needed);
    nn_status status =
        needed ? gather_layers(trial, layer, needed, arena) : nn_out_of_memory(judge->error);
    nn_arena_free(&scratch);
    return status;
}

nn_method nn_trial_method(const nn_trial *trial, size_t k, const nn_profile *profile)
{
    nn_method method = nn_plan_method(trial->judge->plan, trial->layers[k]);
    method.profile = profile;
    if (trial->precision)
        method.precision = trial->precision;
    else if (!trial->judge->precision_is_declared && profile->real.precision != NN_FORMAT_F32)
        method.precision = profile->real.precision;
    return method;
}

nn_status nn_pass_start(const nn_trial *trial, nn_arena *arena, nn_pass *pass)
{
    pass->outputs = (nn_tensor **)nn_arena_alloc(arena, trial->count, sizeof(nn_tensor *));
    return pass->outputs ? NN_OK : nn_out_of_memory(trial->judge->error);
}

/* What an earlier layer of the pass made of the value, or NULL. */
static const nn_tensor *computed_value(const nn_trial *trial, const nn_pass *pass, size_t k, int id)
{
    while (k-- > 0) {
        if ((int)trial->layers[k] != trial->judge->graph->values[id].layer)
            continue;
        const nn_ids *out = &nn_trial_layer(trial, k)->out;
        for (size_t i = 0; i < out->count; i++)
            if (out->id[i] == id)
                return &pass->outputs[k][i];
    }
    return NULL;
}

nn_status nn_pass_site(const nn_trial *trial, const nn_pass *pass, size_t k, nn_arena *arena,
                       nn_site *site)
{
    const nn_judge *judge = trial->judge;
    const nn_layer *layer = nn_trial_layer(trial, k);
    *site = (nn_site){.runner = judge->runner,
                      .position = trial->layers[k],
                      .layer = layer,
                      .node = nn_main_node(judge->graph, layer),
                      .method = nn_trial_method(trial, k, &judge->profiles[0]),
                      .error = judge->error};
    site->inputs = (const nn_tensor **)nn_arena_alloc(arena, layer->in.count, sizeof(nn_tensor *));
    if (!site->inputs)
        return nn_out_of_memory(judge->error);
    for (size_t i = 0; i < layer->in.count; i++) {
        int id = layer->in.id[i];
        if (id == NN_OMITTED || judge->graph->values[id].role == NN_CONSTANT)
            continue;
        site->inputs[i] = nn_carried_state(trial, site->position, id);
        if (!site->inputs[i])
            site->inputs[i] = nn_held(judge->graph, trial->dump, id);
        if (!site->inputs[i])
            site->inputs[i] = computed_value(trial, pass, k, id);
    }
    return NN_OK;
}

nn_status nn_pass_run(const nn_trial *trial, nn_pass *pass, size_t first, size_t end,
                      const nn_profile *profile, nn_arena *arena)
{
    nn_error *error = trial->judge->error;
    for (size_t k = first; k < end; k++) {
        nn_site site;
        NN_TRY(nn_pass_site(trial, pass, k, arena, &site));
        NN_NEW(arena, error, pass->outputs[k], site.layer->out.count);
        nn_method method = nn_trial_method(trial, k, profile);
        NN_TRY(nn_run_layer(site.runner, site.position, site.inputs, pass->outputs[k], &method,
                            arena, error));
    }
    return NN_OK;
}

nn_status nn_trial_run(const nn_trial *trial, const nn_profile *profile, nn_arena *arena,
                       nn_pass *pass)
{
    NN_TRY(nn_pass_start(trial, arena, pass));
    return nn_pass_run(trial, pass, 0, trial->count, profile, arena);
}

bool nn_is_dumped(const nn_judge *judge, const nn_dump *dump, size_t layer)
{
    const nn_ids *out = &judge->graph->layers[layer].out;
    for (size_t i = 0; i < out->count; i++)
        if (nn_held(judge->graph, dump, out->id[i]))
            return true;
    return false;
}
