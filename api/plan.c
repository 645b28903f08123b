/* Plans, and the host's view of their tensors and layers. */
#include "api/api.h"

#include <string.h>

static nn_status choose_graph(const nn_model *model, const char *signature, size_t *graph,
                              nn_error *error)
{
    for (size_t i = 0; signature && i < model->signature_count; i++) {
        if (strcmp(model->signatures[i].name, signature) == 0) {
            *graph = model->signatures[i].graph;
            return NN_OK;
        }
    }
    NN_CHECK(error, !signature, "the model has no signature \"%s\"", signature);
    return NN_OK;
}

static nn_status take_input_shapes(nnref_plan *plan, const nn_graph *graph, nn_error *error)
{
    nn_shape *shapes;
    NN_NEW(&plan->arena, error, shapes, graph->inputs.count);
    for (size_t k = 0; k < graph->inputs.count; k++) {
        nn_tensor shown = {0}, stored;
        NN_TRY(nn_public_take_shape(&plan->options.input_shapes[k], &shown.shape, error));
        NN_TRY(nn_from_file_layout(&graph->values[graph->inputs.id[k]], &shown, &stored,
                                   &plan->arena, error));
        shapes[k] = stored.shape;
    }
    plan->planning.input_shapes = shapes;
    return NN_OK;
}

static nn_status show_graph(nnref_plan *plan, nn_error *error)
{
    const nn_graph *graph = nn_plan_graph(plan->whole);
    NN_NEW(&plan->arena, error, plan->tensors, graph->value_count);
    NN_NEW(&plan->arena, error, plan->layers, graph->layer_count);
    for (int id = 0; (size_t)id < graph->value_count; id++) {
        nn_tensor shown;
        if (graph->values[id].index < 0)
            continue;
        NN_TRY(nn_to_file_layout(&graph->values[id], nn_plan_tensor(plan->whole, id), &shown,
                                 &plan->arena, error));
        plan->tensors[id] = nn_public_show_tensor(&shown, &graph->values[id]);
        if (!nn_plan_knows_shape(plan->whole, id)) {
            plan->tensors[id].shape.rank = -1;
            plan->tensors[id].bytes = 0;
        }
    }
    for (size_t i = 0; i < graph->layer_count; i++) {
        NN_TRY(nn_public_show_layer(graph, i, &plan->layers[i], &plan->arena, error));
        plan->layers[i].refusal = nn_plan_refusal(plan->whole, i);
    }
    return NN_OK;
}

static nn_status fill_api_plan(nnref_plan *plan, const nn_model *model, nn_error *error)
{
    const nnref_options *options = &plan->options;
    plan->planning = (nn_plan_options){.profile = &plan->profile,
                                       .keeps_all = options->keep_all,
                                       .tolerant = options->tolerant,
                                       .memory_limit = options->memory_limit,
                                       .allocator = plan->arena.allocator};
    NN_CHECK(error, !options->takes == !options->accelerate,
             "an accelerator needs both `takes` and `accelerate`");
    NN_TRY(nn_public_arithmetic(options, model->default_profile, &plan->profile,
                                &plan->planning.precision, error));
    NN_TRY(choose_graph(model, options->signature, &plan->planning.graph, error));
    if (options->input_shapes)
        NN_TRY(take_input_shapes(plan, &model->graphs[plan->planning.graph], error));

    /* Beside an accelerator this plan never runs, so it packs no weights and lacks no operator. */
    nn_plan_options viewing = plan->planning;
    viewing.tolerant |= options->takes != NULL;
    viewing.isa = options->takes ? NN_ISA_PLAIN : NN_ISA_AUTO;
    NN_TRY(nn_plan_create(model, &viewing, &plan->whole, error));
    NN_TRY(show_graph(plan, error));
    if (options->takes)
        return nn_public_partition(plan, error);
    plan->running = plan->whole;
    return NN_OK;
}

static nn_status make_plan(const nn_model *model, const nnref_options *given, nnref_plan **plan,
                           nn_error *error)
{
    nnref_options options;
    NN_TRY(nn_public_options(given, &options, error));
    nn_arena arena = {.allocator = nn_public_allocator(&options)};
    NN_NEW(&arena, error, *plan, 1);
    **plan = (nnref_plan){arena, options};
    return fill_api_plan(*plan, model, error);
}

nnref_status nnref_plan_create(const nnref_model *model, const nnref_options *options,
                               nnref_plan **plan, nnref_error *error)
{
    nn_error cause;
    *plan = NULL;
    nn_status status = make_plan(model->model, options, plan, &cause);
    if (status != NN_OK) {
        nnref_plan_free(*plan);
        *plan = NULL;
    }
    return nn_public_result(status, &cause, error);
}

void nnref_plan_free(nnref_plan *plan)
{
    if (!plan)
        return;
    if (plan->running != plan->whole)
        nn_plan_free(plan->running);
    nn_plan_free(plan->whole);
    nn_arena_free(&plan->arena);
}

const nnref_tensor *nnref_plan_input(const nnref_plan *plan, size_t position)
{
    nn_ids inputs = nn_plan_graph(plan->whole)->inputs;
    return position < inputs.count ? &plan->tensors[inputs.id[position]] : NULL;
}

const nnref_tensor *nnref_plan_output(const nnref_plan *plan, size_t position)
{
    nn_ids outputs = nn_plan_graph(plan->whole)->outputs;
    return position < outputs.count ? &plan->tensors[outputs.id[position]] : NULL;
}

const nnref_layer *nnref_plan_layer(const nnref_plan *plan, size_t position)
{
    return position < nn_plan_graph(plan->whole)->layer_count ? &plan->layers[position] : NULL;
}

const nnref_tensor *nnref_plan_tensor(const nnref_plan *plan, int index)
{
    int id = nn_find_value(nn_plan_graph(plan->whole), index);
    return id >= 0 ? &plan->tensors[id] : NULL;
}

static void never_called(void *context, void (*task)(void *, size_t), void *argument, size_t count)
{
    (void)context;
    (void)task;
    (void)argument;
    (void)count;
}

size_t nnref_plan_memory(const nnref_plan *plan, size_t threads)
{
    return nn_runner_bytes(plan->running,
                           &(nn_workers){.parallel_for = never_called, .threads = threads});
}
