#include "jobs/inputs.h"

#include "formats/model/pictures.h"
#include "formats/tensor/proto.h"
#include "report/text.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const nn_model *model;
    size_t graph_index;
    const nn_graph *graph;
    nn_read_options options;
    nn_inputs *inputs;
    const nn_listener *listener;
    nn_arena *arena;
    nn_error *error;
    nn_picture_axes *axes; /* by value */
    bool *has_given_shape; /* by input */
} gathering;

/* A file, or one array of a bundle, on its way to an input. */
typedef struct {
    const char *path;
    const char *member;
    int input; /* -1 for the next free one */
} source;

typedef struct {
    source *items;
    size_t count;
} sources;

static const nn_value *input_value(const nn_graph *graph, size_t k)
{
    return &graph->values[graph->inputs.id[k]];
}

static bool is_named(const char *name, const char *text, size_t length)
{
    return length > 0 && strlen(name) == length && strncmp(name, text, length) == 0;
}

/* By the tensor's name or a signature's name for it; -1 if there is none. */
static int find_input(const gathering *g, const char *name, size_t length)
{
    for (size_t k = 0; k < g->graph->inputs.count; k++)
        if (is_named(input_value(g->graph, k)->name, name, length))
            return (int)k;
    for (size_t s = 0; s < g->model->signature_count; s++) {
        const nn_signature *signature = &g->model->signatures[s];
        for (size_t p = 0; signature->graph == g->graph_index && p < signature->input_count; p++)
            for (size_t k = 0; k < g->graph->inputs.count; k++)
                if (g->graph->inputs.id[k] == signature->inputs[p].id &&
                    is_named(signature->inputs[p].name, name, length))
                    return (int)k;
    }
    return -1;
}

/* "1,3,8,8", also with x for the commas, or in brackets. */
static bool parse_shape(const char *text, nn_shape *shape)
{
    *shape = (nn_shape){0};
    for (text += strspn(text, "[( "); *text >= '0' && *text <= '9' && shape->rank < NN_MAX_RANK;) {
        char *end;
        unsigned long long size = strtoull(text, &end, 10);
        shape->dim[shape->rank++] = size < SIZE_MAX ? (size_t)size : SIZE_MAX;
        text = end + strspn(end, " ");
        text += *text == ',' || *text == 'x' || *text == 'X';
        text += strspn(text, " ");
    }
    return shape->rank > 0 && !text[strspn(text, "])")];
}

/* Beyond the batch, which is 1 unless something says otherwise. */
static bool has_open_sizes(const nn_value *value)
{
    return value->open_dims > 1 || value->claim == NN_SHAPE_IS_FREE;
}

/* The next input with open sizes, or else the next of all. */
static int next_unshaped(const gathering *g)
{
    for (int takes_any = 0; takes_any < 2; takes_any++)
        for (size_t k = 0; k < g->inputs->count; k++)
            if (!g->has_given_shape[k] && (takes_any || has_open_sizes(input_value(g->graph, k))))
                return (int)k;
    return -1;
}

static nn_status give_shape(gathering *g, const char *text)
{
    const char *sign = strrchr(text, '=');
    int k = sign ? find_input(g, text, (size_t)(sign - text)) : next_unshaped(g);
    NN_REQUIRE(g, k >= 0 && !g->has_given_shape[k],
               sign ? "no input without a shape has that name; nnref info lists them"
                    : "there are more shapes than inputs");
    const nn_value *value = input_value(g->graph, (size_t)k);
    nn_tensor *stored = &g->inputs->tensors[k], shown;
    NN_TRY(nn_to_file_layout(value, stored, &shown, g->arena, g->error));
    nn_shape declared = shown.shape;
    NN_REQUIRE(g, parse_shape(sign ? sign + 1 : text, &shown.shape),
               "it takes whole numbers parted by commas, such as 1,3,224,224");
    NN_REQUIRE(g, nn_shape_fits(&shown.shape), "it is past any memory limit");
    NN_REQUIRE(g, shown.shape.rank == declared.rank || value->claim == NN_SHAPE_IS_FREE,
               "input \"%s\" has %d axes, %s", nn_short_name(value->name, 60).text, declared.rank,
               nn_shape_text(&declared).text);
    g->has_given_shape[k] = true;
    return nn_from_file_layout(value, &shown, stored, g->arena, g->error);
}

static nn_status start(const nn_model *model, size_t graph, const nn_read_options *options,
                       nn_arena *arena, nn_inputs *inputs, gathering *g, nn_error *error)
{
    *g = (gathering){model, graph, &model->graphs[graph], *options, inputs, NULL, arena, error};
    *inputs = (nn_inputs){g->graph->inputs.count};
    NN_NEW(arena, g->error, inputs->tensors, inputs->count);
    NN_NEW(arena, g->error, inputs->sources, inputs->count);
    for (size_t k = 0; k < inputs->count; k++) {
        inputs->tensors[k] = input_value(g->graph, k)->tensor;
        inputs->tensors[k].data = NULL;
    }
    NN_NEW(arena, error, g->has_given_shape, inputs->count);
    for (size_t i = 0; i < options->shape_count; i++)
        if (give_shape(g, options->shapes[i]) != NN_OK)
            return nn_error_within(error, "--shape %s", options->shapes[i]);
    return nn_find_pictures(model, g->graph, &g->axes, arena, error);
}

/* Any batch of one may grow, whatever the model declares. */
static uint32_t open_dims_in_file(const nn_value *value)
{
    const nn_shape *shape = &value->tensor.shape;
    uint32_t open = value->open_dims;
    if (value->channels_last && shape->rank >= 3) {
        uint32_t channels = 1U << (shape->rank - 1);
        open = (open & 1) | (open & (channels - 2)) << 1 | (open & channels ? 2 : 0);
    }
    return open | (shape->rank >= 2 && shape->dim[0] == 1);
}

/* A table's count has settled an open size. Its rows may be the batch, or must lie along an axis.
 */
static nn_status follow_rows(gathering *g, const nn_value *value, nn_array *array)
{
    nn_shape *shape = &array->tensor.shape;
    size_t count = nn_count(&array->tensor), columns = array->columns;
    if (columns <= 1 || columns >= count || g->options.words.word_bits || g->options.layout)
        return NN_OK;
    for (int d = 1; d < shape->rank; d++)
        if (nn_span(shape, d, shape->rank) == columns)
            return NN_OK;
    for (int d = 1; d < shape->rank; d++)
        if (shape->dim[d] == count) {
            if (value->open_dims & 1)
                shape->dim[0] = count / columns, shape->dim[d] = columns;
            return NN_OK;
        }
    return nn_fail(g->error, NN_INVALID,
                   "%s: its %zu rows of %zu are not those of input \"%s\", which they would make "
                   "%s; transpose it, or give --shape",
                   array->path, count / columns, columns, nn_short_name(value->name, 40).text,
                   nn_shape_text(shape).text);
}

static nn_status read_input(gathering *g, const source *from, size_t k)
{
    const nn_value *value = input_value(g->graph, k);
    NN_REQUIRE(g, !g->inputs->sources[k], "%s: input \"%s\" has a file already, %s", from->path,
               nn_short_name(value->name, 60).text, g->inputs->sources[k]);
    nn_tensor expected;
    NN_TRY(nn_to_file_layout(value, &g->inputs->tensors[k], &expected, g->arena, g->error));
    nn_read_options options = g->options;
    options.member = from->member;
    options.open_dims = g->has_given_shape[k] ? 0 : open_dims_in_file(value);
    options.is_size_open = value->claim == NN_SHAPE_IS_FREE && expected.shape.rank == 0;
    nn_expect_axes(g->axes[g->graph->inputs.id[k]], &options);

    nn_array array;
    if (nn_read_array(from->path, &expected, &options, &array, g->arena, g->error) != NN_OK)
        return nn_error_within(g->error, "input \"%s\"", nn_short_name(value->name, 40).text);
    NN_REQUIRE(
        g, !value->small_float || array.tensor.type == NN_U8,
        "%s: input \"%s\" has floats of 8 bits or fewer; give a .pb file, or their codes as uint8",
        from->path, nn_short_name(value->name, 40).text);
    if (options.is_size_open)
        expected.shape = array.tensor.shape;
    bool settles_size = !array.has_shape && nn_count(&array.tensor) != nn_count(&expected);
    if (nn_fit_array(&array, &expected, &options, g->arena, g->error) != NN_OK)
        return nn_error_within(g->error, "input \"%s\"", nn_short_name(value->name, 40).text);
    if (settles_size)
        NN_TRY(follow_rows(g, value, &array));

    if (array.note)
        nn_note(g->listener, "%s: %s", from->path, array.note);
    g->inputs->sources[k] = from->path;
    g->inputs->given_count++;
    return nn_from_file_layout(value, &array.tensor, &g->inputs->tensors[k], g->arena, g->error);
}

/* A bundle's arrays go by name, and others are ignored. If none has an input's name, in order. */
static nn_status add_bundle(gathering *g, const char *path, int input, sources *list)
{
    nn_member *arrays;
    size_t count, named = 0;
    NN_TRY(nn_list_members(path, &arrays, &count, g->arena, g->error));
    for (size_t i = 0; i < count; i++) {
        source s = {path, arrays[i].name, find_input(g, arrays[i].name, strlen(arrays[i].name))};
        if (s.input >= 0 && (input < 0 || s.input == input)) {
            NN_APPEND(g->arena, g->error, list->items, list->count, s);
            named++;
        }
    }
    if (named > 0)
        return NN_OK;
    NN_REQUIRE(
        g,
        count == 1 ||
            (input < 0 && count == g->inputs->count && strcmp(arrays[0].name, "arr_0") == 0),
        "%s: none of its %zu arrays has an input's name, such as \"%s\"; save them under those "
        "names, or unnamed and in order",
        path, count,
        g->inputs->count
            ? nn_short_name(input_value(g->graph, input < 0 ? 0 : (size_t)input)->name, 60).text
            : "");
    for (size_t i = 0; i < count; i++)
        NN_APPEND(g->arena, g->error, list->items, list->count,
                  ((source){path, arrays[i].name, input}));
    return NN_OK;
}

static nn_status add_file(gathering *g, const char *path, int input, sources *list)
{
    const char *name = "";
    if (input < 0)
        NN_TRY(nn_read_tensor_name(path, &name, g->arena, g->error));
    if (name[0])
        input = find_input(g, name, strlen(name));
    if (nn_is_bundle(nn_file_kind_of(path)))
        return add_bundle(g, path, input, list);
    NN_APPEND(g->arena, g->error, list->items, list->count, ((source){path, NULL, input}));
    return NN_OK;
}

static nn_status add_folder(gathering *g, const char *folder, sources *list);

static bool is_test_data_set(const char *path, nn_arena *arena)
{
    const char *first = nn_arena_format(arena, "%s/input_0.pb", path);
    return first && nn_path_exists(first);
}

/* Names and paths may both hold '='. */
static nn_status add_argument(gathering *g, const char *text, sources *list)
{
    for (const char *sign = strchr(text, '='); sign; sign = strchr(sign + 1, '=')) {
        int input = find_input(g, text, (size_t)(sign - text));
        if (input >= 0)
            return add_file(g, sign + 1, input, list);
    }
    NN_REQUIRE(
        g, !strchr(text, '=') || nn_path_exists(text) || g->inputs->count == 0,
        "%s: there is no such file, and no input is called \"%.*s\"; the first one is \"%s\"", text,
        (int)strcspn(text, "="), text, nn_short_name(input_value(g->graph, 0)->name, 60).text);
    return is_test_data_set(text, g->arena) ? add_folder(g, text, list)
                                            : add_file(g, text, -1, list);
}

static nn_status read_sources(gathering *g, const sources *list)
{
    nn_inputs *inputs = g->inputs;
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i].input >= 0)
            NN_TRY(read_input(g, &list->items[i], (size_t)list->items[i].input));
    for (size_t i = 0, k = 0; i < list->count; i++) {
        if (list->items[i].input >= 0)
            continue;
        while (k < inputs->count && inputs->sources[k])
            k++;
        NN_REQUIRE(g, k < inputs->count, "%s: that makes %zu files for the model's %zu input%s",
                   list->items[i].path, list->count, inputs->count, inputs->count == 1 ? "" : "s");
        NN_TRY(read_input(g, &list->items[i], k));
    }
    return NN_OK;
}

static nn_status list_shapes(gathering *g)
{
    nn_inputs *inputs = g->inputs;
    nn_shape *shapes;
    NN_NEW(g->arena, g->error, shapes, inputs->count);
    for (size_t k = 0; k < inputs->count; k++) {
        shapes[k] = inputs->tensors[k].shape;
        /* A plan leaves an ONNX model's open dimensions open until it is given them. */
        const nn_value *value = input_value(g->graph, k);
        if (!nn_same_shape(&shapes[k], &value->tensor.shape) ||
            (g->model->source == NN_SOURCE_ONNX && value->open_dims &&
             (inputs->sources[k] || g->has_given_shape[k])))
            inputs->shapes = shapes;
    }
    return NN_OK;
}

static nn_shape_label shape_in_file(const nn_value *value, nn_shape stored)
{
    nn_tensor shown = {0};
    nn_arena unused = {0};
    nn_error error;
    nn_to_file_layout(value, &(nn_tensor){value->tensor.type, stored}, &shown, &unused, &error);
    return nn_shape_text(&shown.shape);
}

nn_status nn_gather_inputs(const nn_model *model, const nn_plan_options *planning,
                           const nn_input_request *request, nn_arena *arena, nn_inputs *inputs,
                           nn_error *error)
{
    gathering g;
    sources list = {0};
    NN_TRY(start(model, planning->graph, &request->reading, arena, inputs, &g, error));
    g.listener = request->listener;
    for (size_t i = 0; i < request->file_count; i++)
        NN_TRY(add_argument(&g, request->files[i], &list));
    NN_TRY(read_sources(&g, &list));
    for (size_t k = 0; request->is_random && k < inputs->count; k++) {
        if (inputs->sources[k])
            continue;
        NN_TRY(nn_check_memory(nn_bytes(&inputs->tensors[k]), planning->memory_limit, error));
        NN_TRY(nn_random_tensor(&inputs->tensors[k], request->seed + ((uint64_t)k << 48), arena,
                                error));
        inputs->sources[k] = "random";
        inputs->given_count++;
        const nn_value *value = input_value(g.graph, k);
        if (has_open_sizes(value) && !g.has_given_shape[k])
            nn_note(g.listener,
                    "input \"%s\" has open sizes, and is taken as %s; --shape sets them",
                    nn_short_name(value->name, 60).text,
                    shape_in_file(value, value->tensor.shape).text);
    }
    return list_shapes(&g);
}

static nn_status plan_at_given_shapes(const char *path, const nn_model *model,
                                      const nn_plan_options *planning, const nn_inputs *inputs,
                                      nn_plan **plan, nn_error *error)
{
    nn_plan_options resized = *planning;
    resized.input_shapes = inputs->shapes;
    if (nn_plan_create(model, &resized, plan, error) == NN_OK)
        return NN_OK;
    nn_error_within(error, "%s", path);
    for (size_t k = 0; error->status != NN_UNSUPPORTED && k < inputs->count; k++) {
        const nn_value *value = input_value(&model->graphs[planning->graph], k);
        const char *name = inputs->sources[k] && strcmp(inputs->sources[k], "random") != 0
                               ? inputs->sources[k]
                               : NULL;
        if (!nn_same_shape(&inputs->tensors[k].shape, &value->tensor.shape))
            return nn_error_within(error, "%s: the model cannot take its shape, %s, in place of %s",
                                   name ? name : "--shape",
                                   shape_in_file(value, inputs->tensors[k].shape).text,
                                   shape_in_file(value, value->tensor.shape).text);
        if (!name && has_open_sizes(value))
            return nn_error_within(error, "input \"%s\" has open sizes, and needs --shape",
                                   nn_short_name(value->name, 60).text);
    }
    return error->status;
}

nn_status nn_plan_for_inputs(const char *path, const nn_model *model,
                             const nn_plan_options *planning, const nn_input_request *request,
                             nn_arena *arena, nn_inputs *inputs, nn_plan **plan, nn_error *error)
{
    /* Planning first also holds the inputs' sizes to the limit before they are allocated. Only
     * open dimensions can make the declared shapes fail where the given ones do not. */
    const nn_graph *graph = &model->graphs[planning->graph];
    bool is_open = false;
    for (size_t k = 0; k < graph->inputs.count; k++)
        is_open |= has_open_sizes(input_value(graph, k));
    is_open &= request->file_count > 0 || request->is_random || request->reading.shape_count > 0;
    /* What reads an input that is no number says more than its file can. */
    for (size_t k = 0; k < graph->inputs.count; k++)
        is_open &= input_value(graph, k)->tensor.type != NN_OPAQUE;
    *plan = NULL;
    if (!is_open && nn_plan_create(model, planning, plan, error) != NN_OK)
        return nn_error_within(error, "%s", path);
    nn_status status = nn_gather_inputs(model, planning, request, arena, inputs, error);
    if (status == NN_OK && !is_open && !inputs->shapes)
        return NN_OK;
    nn_plan_free(*plan);
    *plan = NULL;
    NN_TRY(status);
    return plan_at_given_shapes(path, model, planning, inputs, plan, error);
}

nn_status nn_require_inputs(const nn_graph *graph, const nn_inputs *inputs, nn_error *error)
{
    for (size_t k = 0; k < inputs->count; k++)
        NN_CHECK(error, inputs->sources[k],
                 "input \"%s\" (%s) has no file; give -i FILE for each of the model's %zu, or "
                 "--random SEED",
                 nn_short_name(input_value(graph, k)->name, 60).text,
                 nn_tensor_label(&inputs->tensors[k]).text, inputs->count);
    return NN_OK;
}

nn_status nn_set_inputs(nn_runner *runner, const nn_inputs *inputs, nn_error *error)
{
    const nn_graph *graph = nn_plan_graph(nn_runner_plan(runner));
    for (size_t k = 0; k < inputs->count; k++)
        if (inputs->sources[k])
            NN_TRY(nn_runner_set(runner, graph->inputs.id[k], &inputs->tensors[k], error));
    return NN_OK;
}

static nn_status add_folder(gathering *g, const char *folder, sources *list)
{
    const char **paths;
    size_t count;
    NN_TRY(nn_list_sample_files(folder, g->listener, &paths, &count, g->arena, g->error));
    for (size_t i = 0; i < count; i++) {
        const char *name = strrchr(paths[i], '/') + 1, *dot = strrchr(name, '.');
        NN_TRY(add_file(g, paths[i], dot ? find_input(g, name, (size_t)(dot - name)) : -1, list));
    }
    return NN_OK;
}

nn_status nn_read_sample(const nn_model *model, size_t graph, const nn_read_options *options,
                         const char *path, const nn_listener *listener, nn_arena *arena,
                         nn_inputs *inputs, nn_error *error)
{
    gathering g;
    sources list = {0};
    NN_TRY(start(model, graph, options, arena, inputs, &g, error));
    g.listener = listener;
    NN_TRY(nn_is_folder(path) ? add_folder(&g, path, &list) : add_file(&g, path, -1, &list));
    NN_TRY(read_sources(&g, &list));
    NN_CHECK(error, inputs->given_count == inputs->count,
             "%s: it gives %zu of the model's %zu inputs; make each sample an .npz or a folder "
             "of them all",
             path, inputs->given_count, inputs->count);
    return list_shapes(&g);
}
