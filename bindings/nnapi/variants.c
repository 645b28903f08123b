/* An execution may change how a model lowers: by its inputs' shapes, by the values of scalar
 * inputs, and by omitting inputs. A compilation keeps a plan for each recent combination. */
#include "bindings/nnapi/api.h"

#include <string.h>

static void destroy_variant(void *object)
{
    nn_variant *variant = object;
    for (size_t i = 0; i < variant->idle_count; i++)
        nn_runner_free(variant->idle_runners[i]);
    nn_plan_free(variant->plan);
    nn_model_free(variant->model);
    nn_arena_free(&variant->arena);
}

static nn_status plan_variant(nn_variant *variant, const ANeuralNetworksDevice *device,
                              bool tolerant, nn_error *error)
{
    nn_plan_options options = {.precision = device->precision, .tolerant = tolerant};
    nn_profile profile, fused;
    if (device->fuses && nn_profile_find("nnapi", &profile) && nn_profile_find("fma", &fused)) {
        profile.name = fused.name;
        profile.real = fused.real;
        options.profile = &profile;
    }
    nn_builder builder;
    nn_status status = nn_build_start(&builder, NN_SOURCE_NNAPI, NULL, error);
    variant->model = builder.model;
    NN_TRY(status);
    NN_TRY(nn_nnapi_lower(&builder, &variant->graph));
    NN_TRY(nn_build_finish(&builder));
    return nn_plan_create(variant->model, &options, &variant->plan, error);
}

static nn_status report_refusals(const nn_variant *variant, bool *supported, nn_error *error)
{
    const nn_graph *graph = nn_plan_graph(variant->plan);
    for (size_t position = 0; position < graph->layer_count; position++) {
        const nn_layer *layer = &graph->layers[position];
        const char *refusal = nn_plan_refusal(variant->plan, position);
        bool may_run = !refusal || variant->graph.operations[layer->index].is_open;
        if (supported) {
            supported[layer->index] = may_run;
        } else if (!may_run) {
            nn_error_set(error, NN_INVALID, "%s", refusal);
            return nn_blame_layer(error, layer);
        }
    }
    return NN_OK;
}

nn_status nn_api_probe(const nn_nnapi_graph *graph, const ANeuralNetworksDevice *device,
                       bool *supported, nn_error *error)
{
    nn_variant variant = {.graph = *graph};
    nn_status status = plan_variant(&variant, device, true, error);
    if (status == NN_OK)
        status = report_refusals(&variant, supported, error);
    destroy_variant(&variant);
    return status;
}

static bool variant_serves(const nn_variant *variant, nn_ids inputs,
                           const nn_nnapi_operand *arguments)
{
    for (size_t k = 0; k < inputs.count; k++) {
        const nn_nnapi_operand *a = nn_nnapi_operand_at(&variant->graph, inputs, k);
        const nn_nnapi_operand *b = &arguments[k];
        if (a->lifetime != b->lifetime || !nn_same_shape(&a->shape, &b->shape))
            return false;
        if (a->lifetime == NN_NNAPI_CONSTANT && memcmp(a->data, b->data, nn_nnapi_bytes(a)) != 0)
            return false;
    }
    return true;
}

static nn_status build_variant(const ANeuralNetworksCompilation *compilation,
                               const nn_nnapi_operand *arguments, nn_variant *variant,
                               nn_error *error)
{
    const nn_nnapi_graph *source = &compilation->model->graph;
    nn_nnapi_graph *graph = &variant->graph;
    NN_TRY(nn_nnapi_bind(source, arguments, graph, &variant->arena, error));
    for (size_t k = 0; k < source->inputs.count; k++) {
        nn_nnapi_operand *input = &graph->operands[source->inputs.id[k]];
        if (input->lifetime != NN_NNAPI_CONSTANT)
            continue;
        input->data = nn_arena_copy(&variant->arena, input->data, nn_nnapi_bytes(input), 1);
        if (!input->data)
            return nn_out_of_memory(error);
    }
    for (size_t i = 0; i < graph->operation_count; i++) { /* more ranks may be known now */
        nn_nnapi_operation operation = graph->operations[i];
        if (nn_nnapi_check_operation(graph, &operation, error) != NN_OK)
            return nn_error_within(error, "op %zu", i);
    }
    return plan_variant(variant, compilation->device, false, error);
}

/* Leaves the variant first in the compilation's list. */
static nn_status bring_forward(ANeuralNetworksCompilation *compilation,
                               const nn_nnapi_operand *arguments, nn_error *error)
{
    nn_variant **variants = compilation->variants, *variant = NULL;
    size_t position = 0;
    for (; position < NN_MAX_VARIANTS && variants[position] && !variant; position++)
        if (variant_serves(variants[position], compilation->model->graph.inputs, arguments))
            variant = variants[position];

    if (!variant) {
        variant = nn_api_create(sizeof *variant, destroy_variant);
        if (!variant)
            return nn_out_of_memory(error);
        nn_status status = build_variant(compilation, arguments, variant, error);
        if (status != NN_OK) {
            nn_api_drop(variant);
            return status;
        }
        position = NN_MAX_VARIANTS;
        nn_api_drop(variants[position - 1]);
    }
    while (--position > 0)
        variants[position] = variants[position - 1];
    variants[0] = variant;
    return NN_OK;
}

nn_status nn_api_find_variant(ANeuralNetworksCompilation *compilation,
                              const nn_nnapi_operand *arguments, nn_variant **variant,
                              nn_error *error)
{
    pthread_mutex_lock(&compilation->lock);
    nn_status status = bring_forward(compilation, arguments, error);
    *variant = status == NN_OK ? nn_api_hold(compilation->variants[0]) : NULL;
    pthread_mutex_unlock(&compilation->lock);
    return status;
}

nn_status nn_api_borrow_runner(ANeuralNetworksCompilation *compilation, nn_variant *variant,
                               nn_runner **runner, nn_error *error)
{
    pthread_mutex_lock(&compilation->lock);
    *runner = variant->idle_count > 0 ? variant->idle_runners[--variant->idle_count] : NULL;
    pthread_mutex_unlock(&compilation->lock);
    return *runner ? NN_OK : nn_runner_create(variant->plan, NULL, runner, error);
}

void nn_api_return_runner(ANeuralNetworksCompilation *compilation, nn_variant *variant,
                          nn_runner *runner)
{
    pthread_mutex_lock(&compilation->lock);
    bool is_kept = variant->idle_count < NN_LENGTH(variant->idle_runners);
    if (is_kept)
        variant->idle_runners[variant->idle_count++] = runner;
    pthread_mutex_unlock(&compilation->lock);
    if (!is_kept)
        nn_runner_free(runner);
}
