/* A LiteRT external delegate that runs chosen layers in nnref. It reads the model from its own copy
 * of the file, in which nodes and tensors have the numbers that LiteRT gives them. */
#include "base/choices.h"
#include "bindings/litert/identity.h"
#include "formats/config/profile_file.h"
#include "formats/model/model_file.h"
#include "interp/attributes.h"
#include "interp/partition.h"
#include "interp/range.h"
#include "interp/runner.h"
#include "nnref.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    nn_plan *plan;
    nn_runner *runner;
} interpreter;

typedef struct {
    litert_delegate base;
    nn_arena arena;
    nn_opened_model opened;
    nn_profile profile;
    nn_format precision;
    bool *chosen;              /* NULL for every layer that nnref can take */
    interpreter *interpreters; /* the last is the one being set up */
    size_t interpreter_count;
} delegate;

/* One of LiteRT's partitions. Those of one interpreter run in turn, and share a runner. */
typedef struct {
    nn_runner *runner;
    size_t layer_count, positions[];
} kernel;

static int outcome(litert_context *context, nn_status status, const nn_error *error)
{
    if (status != NN_OK)
        context->report_error(context, "nnref: %s", error->message);
    return status == NN_OK ? LITERT_OK : LITERT_ERROR;
}

static nn_shape shape_of(const litert_tensor *t)
{
    nn_shape shape = {t->dims->count < NN_MAX_RANK ? t->dims->count : NN_MAX_RANK};
    for (int d = 0; d < shape.rank; d++)
        shape.dim[d] = (size_t)t->dims->items[d];
    return shape;
}

static void *init_kernel(litert_context *context, const char *parameters, size_t length)
{
    (void)context;
    (void)length;
    const litert_partition *partition = (const void *)parameters;
    const delegate *d = partition->delegate->data;
    nn_runner *runner = d->interpreters[d->interpreter_count - 1].runner;
    const nn_plan *plan = nn_runner_plan(runner);
    kernel *k = calloc(1, sizeof *k + (size_t)partition->nodes->count * sizeof *k->positions);
    if (!k)
        return NULL;
    for (int i = 0; i < partition->nodes->count; i++)
        k->positions[k->layer_count++] =
            (size_t)nn_find_layer(nn_plan_graph(plan), partition->nodes->items[i]);
    k->runner = runner;
    return k;
}

static void free_kernel(litert_context *context, void *memory)
{
    (void)context;
    free(memory);
}

static nn_status size_output(litert_context *context, litert_tensor *theirs, const nn_shape *shape,
                             nn_error *error)
{
    litert_list *dims = malloc(sizeof *dims + (size_t)shape->rank * sizeof(int));
    if (!dims)
        return nn_out_of_memory(error);
    dims->count = shape->rank;
    for (int d = 0; d < shape->rank; d++)
        dims->items[d] = (int)shape->dim[d];
    NN_CHECK(error, context->resize_tensor(context, theirs, dims) == LITERT_OK,
             "LiteRT could not size an output");
    return NN_OK;
}

static nn_status size_outputs(litert_context *context, const litert_node *node, nn_error *error)
{
    const kernel *k = node->kernel;
    if (!k)
        return nn_out_of_memory(error);
    const nn_plan *plan = nn_runner_plan(k->runner);
    for (int i = 0; i < node->inputs->count; i++) {
        int id = node->inputs->items[i];
        if (id == NN_OMITTED || nn_plan_is_constant(plan, id))
            continue;
        nn_shape shape = shape_of(&context->tensors[id]);
        NN_CHECK(error, nn_same_shape(&shape, &nn_plan_tensor(plan, id)->shape),
                 "tensor %d was resized after the delegate was applied", id);
    }
    for (int i = 0; i < node->outputs->count; i++) {
        int id = node->outputs->items[i];
        NN_TRY(
            size_output(context, &context->tensors[id], &nn_plan_tensor(plan, id)->shape, error));
    }
    return NN_OK;
}

static int prepare_kernel(litert_context *context, litert_node *node)
{
    nn_error error;
    return outcome(context, size_outputs(context, node, &error), &error);
}

static nn_status run_layers(litert_context *context, const litert_node *node, nn_error *error)
{
    const kernel *k = node->kernel;
    const nn_plan *plan = nn_runner_plan(k->runner);
    for (int i = 0; i < node->inputs->count; i++) {
        int id = node->inputs->items[i];
        if (id == NN_OMITTED || nn_plan_is_constant(plan, id))
            continue;
        nn_tensor input = *nn_plan_tensor(plan, id);
        NN_CHECK(error, context->tensors[id].bytes == nn_bytes(&input),
                 "tensor %d has another size in LiteRT", id);
        input.data = context->tensors[id].data;
        NN_TRY(nn_runner_set(k->runner, id, &input, error));
    }
    for (size_t i = 0; i < k->layer_count; i++)
        NN_TRY(nn_runner_run_layers(k->runner, k->positions[i], k->positions[i] + 1, error));
    for (int i = 0; i < node->outputs->count; i++) {
        int id = node->outputs->items[i];
        const nn_tensor *result = nn_runner_tensor(k->runner, id);
        NN_CHECK(error, context->tensors[id].bytes == nn_bytes(result),
                 "tensor %d has another size in LiteRT", id);
        if (nn_bytes(result) > 0)
            memcpy(context->tensors[id].data, result->data, nn_bytes(result));
    }
    return NN_OK;
}

static int invoke_kernel(litert_context *context, litert_node *node)
{
    nn_error error;
    return outcome(context, run_layers(context, node, &error), &error);
}

static nn_status plan_for(delegate *d, const litert_context *context, nn_error *error)
{
    const nn_graph *graph = &d->opened.model->graphs[0];
    nn_shape *shapes;
    NN_NEW(&d->arena, error, shapes, graph->inputs.count);
    for (size_t k = 0; k < graph->inputs.count; k++)
        shapes[k] = shape_of(&context->tensors[graph->inputs.id[k]]);
    NN_APPEND(&d->arena, error, d->interpreters, d->interpreter_count, (interpreter){0});
    interpreter *added = &d->interpreters[d->interpreter_count - 1];
    nn_plan_options options = {&d->profile, d->precision, .input_shapes = shapes, .keeps_all = true,
                               .tolerant = true};
    NN_TRY(nn_plan_create(d->opened.model, &options, &added->plan, error));
    return nn_runner_create(added->plan, NULL, &added->runner, error);
}

static nn_status take_layers(delegate *d, litert_context *context, nn_error *error)
{
    size_t subgraph;
    NN_TRY(nn_litert_identify(context, d->opened.model, &subgraph, error));
    if (subgraph > 0)
        return NN_OK;
    NN_TRY(plan_for(d, context, error));

    const nn_plan *plan = d->interpreters[d->interpreter_count - 1].plan;
    const nn_graph *graph = nn_plan_graph(plan);
    litert_list *nodes = nn_arena_alloc(&d->arena, graph->layer_count + 1, sizeof(int));
    if (!nodes)
        return nn_out_of_memory(error);
    for (size_t i = 0; i < graph->layer_count; i++)
        if ((!d->chosen || d->chosen[i]) && !nn_plan_refusal(plan, i) && nn_can_delegate(plan, i))
            nodes->items[nodes->count++] = graph->layers[i].index;
    litert_registration kernels = {init_kernel,
                                   free_kernel,
                                   prepare_kernel,
                                   invoke_kernel,
                                   .builtin_code = LITERT_DELEGATE_CODE,
                                   .name = "nnref",
                                   .version = 1};
    NN_CHECK(error, context->replace_nodes(context, kernels, nodes, &d->base) == LITERT_OK,
             "LiteRT did not hand the layers over");
    return NN_OK;
}

static int prepare_delegate(litert_context *context, litert_delegate *base)
{
    nn_error error;
    return outcome(context, take_layers(base->data, context, &error), &error);
}

static nn_status configure(delegate *d, char **keys, char **values, size_t count, nn_error *error)
{
    enum { MODEL, OPS, PROFILE, PRECISION, OPTION_COUNT };
    const char *given[OPTION_COUNT] = {[PROFILE] = "litert"};
    for (size_t i = 0; i < count; i++) {
        int option = nn_choice_position("model|ops|profile|precision", keys[i]);
        NN_CHECK(error, option >= 0,
                 "there is no option \"%s\", only model, ops, profile and precision", keys[i]);
        given[option] = values[i];
    }
    NN_CHECK(error, given[MODEL], "the option \"model\" must give the path of the .tflite file");
    NN_TRY(nn_open_model(given[MODEL], &d->opened, error));
    NN_CHECK(error, d->opened.model->source == NN_SOURCE_TFLITE, "%s is not a .tflite file",
             given[MODEL]);
    NN_TRY(nn_open_profile(given[PROFILE], &d->profile, &d->arena, error));
    if (given[PRECISION]) {
        d->precision = nn_precision_named(given[PRECISION]);
        NN_CHECK(error, d->precision != NN_FORMAT_UNSET,
                 "the precision \"%s\" is not f32, f16 or bf16", given[PRECISION]);
    }
    if (!given[OPS])
        return NN_OK;
    NN_NEW(&d->arena, error, d->chosen, d->opened.model->graphs[0].layer_count);
    return nn_choose_layers(&d->opened.model->graphs[0], "ops", given[OPS], d->chosen, error);
}

NNREF_API litert_delegate *tflite_plugin_create_delegate(char **keys, char **values, size_t count,
                                                         void (*report_error)(const char *));
NNREF_API void tflite_plugin_destroy_delegate(litert_delegate *base);

litert_delegate *tflite_plugin_create_delegate(char **keys, char **values, size_t count,
                                               void (*report_error)(const char *))
{
    nn_error error;
    delegate *d = calloc(1, sizeof *d);
    if (d)
        d->base = (litert_delegate){d, prepare_delegate};
    if ((d ? configure(d, keys, values, count, &error) : nn_out_of_memory(&error)) == NN_OK)
        return &d->base;
    if (report_error)
        report_error(error.message);
    tflite_plugin_destroy_delegate((litert_delegate *)d);
    return NULL;
}

void tflite_plugin_destroy_delegate(litert_delegate *base)
{
    delegate *d = base ? base->data : NULL;
    if (!d)
        return;
    for (size_t i = 0; i < d->interpreter_count; i++) {
        nn_runner_free(d->interpreters[i].runner);
        nn_plan_free(d->interpreters[i].plan);
    }
    nn_close_model(&d->opened);
    nn_arena_free(&d->arena);
    free(d);
}
