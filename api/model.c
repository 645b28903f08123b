/* Models from a path, from memory, or from the caller's arrays. */
#include "api/api.h"
#include "interp/builder.h"
#include "interp/load.h"

#include <string.h>

static const char *kept_text(nn_builder *b, const char *text)
{
    return text ? nn_arena_text(b->arena, text, strlen(text)) : "";
}

static bool is_listed(const int *list, size_t count, size_t index)
{
    for (size_t k = 0; k < count; k++)
        if (list[k] >= 0 && (size_t)list[k] == index)
            return true;
    return false;
}

static nn_status build_tensor(nn_builder *b, const nnref_graph *graph, size_t index)
{
    const nnref_tensor *given = &graph->tensors[index];
    bool has_shape = given->data || is_listed(graph->inputs, graph->input_count, index);
    nn_value value = nn_new_value((nn_tensor){0});
    if (nn_public_take_tensor(given, has_shape, &value.tensor, b->error) != NN_OK)
        return nn_error_within(b->error, "tensor %zu", index);
    /* A custom operation without `prepare` gets the shape that is declared. */
    if (!has_shape && given->shape.rank > 0)
        NN_TRY(nn_public_take_shape(&given->shape, &value.tensor.shape, b->error));
    value.role = given->data ? NN_CONSTANT : NN_ACTIVATION;
    value.claim = NN_SHAPE_IS_HINT;
    value.index = (int)index;
    value.name = kept_text(b, given->name);
    return value.name ? nn_build_value(b, value, &value.index) : nn_out_of_memory(b->error);
}

static nn_status build_operation(nn_builder *b, const nnref_operation *given, size_t index)
{
    nn_layer layer = {.source_op = kept_text(b, given->type),
                      .index = (int)index,
                      .in = {given->input_count, (int *)given->inputs},
                      .out = {given->output_count, (int *)given->outputs}};
    if (!layer.source_op)
        return nn_out_of_memory(b->error);
    NN_TRY(nn_build_layer(b, layer));

    const nn_op *op;
    nn_params params;
    nn_status status = nn_public_take_operation(given, &op, &params, b->arena, b->error);
    if (status == NN_UNSUPPORTED)
        return nn_build_refusal(b);
    return status == NN_OK ? nn_build_node(b, op, &params, layer.in, layer.out)
                           : nn_blame_layer(b->error, &layer);
}

static nn_status build_model(const nnref_graph *graph, const nn_allocator *allocator,
                             nn_model **model, nn_error *error)
{
    nn_builder b;
    nn_status started = nn_build_start(&b, NN_SOURCE_BUILT, allocator, error);
    *model = b.model;
    NN_TRY(started);
    for (size_t i = 0; i < graph->tensor_count; i++)
        NN_TRY(build_tensor(&b, graph, i));
    for (size_t i = 0; i < graph->operation_count; i++)
        NN_TRY(build_operation(&b, &graph->operations[i], i));
    NN_TRY(nn_build_ports(&b, (nn_ids){graph->input_count, (int *)graph->inputs},
                          (nn_ids){graph->output_count, (int *)graph->outputs}));
    return nn_build_finish(&b);
}

/* One of the three is set. */
typedef struct {
    const char *path;
    const nn_mapping *memory;
    const nnref_graph *graph;
} model_source;

static nn_status fill_model(model_source source, const nnref_options *options, nnref_model *made,
                            nn_error *error)
{
    nn_allocator allocator = nn_public_allocator(options);
    NN_CHECK(error, source.path || source.graph || (source.memory && source.memory->bytes),
             "no model is given");
    if (source.graph) {
        NN_TRY(build_model(source.graph, &allocator, &made->model, error));
    } else if (source.memory) {
        NN_TRY(nn_model_load(source.memory->bytes, source.memory->size, &allocator, &made->model,
                             error));
    } else {
        NN_TRY(nn_map_file(source.path, &made->file, error));
        if (options->copy_file)
            NN_TRY(nn_copy_mapping(&made->file, error));
        if ((options->copy_file ? nn_model_load_detached
                                : nn_model_load_at)(source.path, made->file.bytes, made->file.size,
                                                    &allocator, &made->model, error) != NN_OK)
            return nn_error_within(error, "%s", source.path);
        made->model->is_mapped = made->file.ownership == NN_MAPPED;
    }
    return nn_public_add_custom_ops(made->model, options, error);
}

static nnref_status make_model(model_source source, const nnref_options *given, nnref_model **model,
                               nnref_error *error)
{
    nn_error cause;
    nnref_options options;
    nnref_model made = {0};
    *model = NULL;
    nn_status status = nn_public_options(given, &options, &cause);
    if (status == NN_OK)
        status = fill_model(source, &options, &made, &cause);
    if (status == NN_OK) {
        *model = nn_arena_copy(&made.model->arena, &made, 1, sizeof made);
        status = *model ? NN_OK : nn_out_of_memory(&cause);
    }
    if (status != NN_OK)
        nnref_model_free(&made);
    return nn_public_result(status, &cause, error);
}

nnref_status nnref_model_open(const char *path, const nnref_options *options, nnref_model **model,
                              nnref_error *error)
{
    return make_model((model_source){.path = path}, options, model, error);
}

nnref_status nnref_model_load(const void *bytes, size_t size, const nnref_options *options,
                              nnref_model **model, nnref_error *error)
{
    return make_model((model_source){.memory = &(nn_mapping){bytes, size}}, options, model, error);
}

nnref_status nnref_model_build(const nnref_graph *graph, const nnref_options *options,
                               nnref_model **model, nnref_error *error)
{
    return make_model((model_source){.graph = graph}, options, model, error);
}

void nnref_model_free(nnref_model *model)
{
    if (!model)
        return;
    nn_mapping file = model->file; /* the handle lives in the model's arena */
    nn_model_free(model->model);
    nn_unmap_file(&file);
}
