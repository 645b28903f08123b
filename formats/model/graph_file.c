#include "formats/model/graph_file.h"

#include "formats/model/graph_parts.h"
#include "formats/tensor/weight_order.h"
#include "kernels/driver.h"
#include "kernels/registry.h"

#include <string.h>
#include <strings.h>

enum { MAX_OPERANDS = 64 };

typedef struct {
    const json_t *json;
    const char *name;
    const nn_op *op;
    nn_params params;
    int in[MAX_OPERANDS], out[MAX_OPERANDS];
    size_t in_count, out_count;
} layer;

bool nn_is_json_graph(const char *path, const void *bytes, size_t size)
{
    const unsigned char *file = bytes;
    if (size >= 8 && memcmp(file + 4, "TFL3", 4) == 0)
        return false;
    size_t i = 0; /* past white space and a byte-order mark, in UTF-8 or UTF-16 */
    while (i < size && strchr(" \t\r\n\xef\xbb\xbf\xfe\xff", file[i]))
        i++;
    const char *dot = strrchr(path, '.');
    bool is_text = i < size && file[i] > ' ';
    return is_text && (file[i] == '{' || (dot && strcasecmp(dot, ".json") == 0));
}

static const nn_graph *graph_of(const nn_graph_reader *g)
{
    return &g->builder.model->graphs[0];
}

static nn_tensor tensor_of(const nn_graph_reader *g, int id)
{
    return nn_built_value(&g->builder, id)->tensor;
}

static nn_status add_value(nn_graph_reader *g, const char *name, nn_tensor tensor, nn_role role,
                           int *id)
{
    nn_value value = nn_new_value(tensor);
    value.name = name ? nn_arena_text(g->arena, name, strlen(name)) : NULL;
    if (!value.name)
        return nn_out_of_memory(g->error);
    NN_REQUIRE(g, *name && !json_object_get(g->ids, name), "the name \"%.60s\" is empty or taken",
               name);
    value.index = (int)graph_of(g)->value_count;
    value.role = role;
    value.claim = NN_SHAPE_IS_HINT;
    if (json_object_set_new_nocheck(g->ids, name, json_integer(value.index)) != 0)
        return nn_out_of_memory(g->error);
    return nn_build_value(&g->builder, value, id);
}

static nn_status find_value(const nn_graph_reader *g, const json_t *name, int *id)
{
    NN_REQUIRE(g, json_is_string(name), "a tensor's name must be a string");
    const json_t *found = json_object_get(g->ids, json_string_value(name));
    *id = found ? (int)json_integer_value(found) : -1;
    NN_REQUIRE(g, *id >= 0, "no input or earlier layer is called \"%.60s\"",
               json_string_value(name));
    return NN_OK;
}

static nn_status add_input(nn_graph_reader *g, const json_t *json, int *id)
{
    const char *name = "input";
    nn_tensor tensor = {NN_F32};
    NN_TRY(nn_json_only_keys(json, "name|shape|type|scale|zero_point", g->error));
    NN_TRY(nn_json_get_text(json, "name", &name, g->error));
    NN_TRY(nn_graph_shape(json_object_get(json, "shape"), &tensor.shape, g->error));
    NN_TRY(nn_graph_storage(g, json, -1, &tensor));
    return add_value(g, name, tensor, NN_ACTIVATION, id);
}

/* A bias counts in units of the input's scale times the weights'. */
static nn_status default_bias(nn_graph_reader *g, const layer *l, nn_tensor *bias)
{
    nn_tensor x = tensor_of(g, l->in[0]), w = tensor_of(g, l->in[1]);
    *bias = (nn_tensor){nn_is_float(&x) ? x.type : nn_types[x.type].size == 2 ? NN_I64 : NN_I32};
    if (!nn_is_quantized(&x))
        return NN_OK;
    float *scales;
    NN_NEW(g->arena, g->error, scales, w.quant.channels);
    for (size_t c = 0; c < w.quant.channels; c++)
        scales[c] = x.quant.scale * nn_scale_of(&w, c);
    bias->quant = (nn_quant){x.quant.scale * nn_scale_of(&w, 0), 0, w.quant.channels, 0,
                             w.quant.channels ? scales : NULL};
    return NN_OK;
}

static nn_status add_operand(nn_graph_reader *g, layer *l, json_t *json, bool holds_indices)
{
    size_t k = l->in_count++;
    NN_REQUIRE(g, k < MAX_OPERANDS, "it has more than %d inputs", MAX_OPERANDS);
    const char *axes = nn_weight_axes(l->op, &l->params);
    nn_tensor tensor = {NN_F32};
    if (k > 0 && l->in[0] != NN_OMITTED)
        tensor = (nn_tensor){tensor_of(g, l->in[0]).type};
    if (axes && k == 1 && tensor.type == NN_I16)
        tensor.type = NN_I8;
    if (axes && k == 2 && l->in[0] != NN_OMITTED && l->in[1] != NN_OMITTED)
        NN_TRY(default_bias(g, l, &tensor));
    if (holds_indices)
        tensor.type = NN_I32;
    if (nn_graph_constant(g, json, k == 1 ? axes : NULL, &tensor) != NN_OK)
        return nn_error_within(g->error, "input %zu", k);
    if (axes && k == 2)
        tensor.shape = NN_SHAPE(nn_count(&tensor));
    const char *role = axes && k == 1   ? "weights"
                       : axes && k == 2 ? "bias"
                                        : nn_arena_format(g->arena, "input%zu", k);
    return add_value(g, role ? nn_arena_format(g->arena, "%s/%s", l->name, role) : NULL, tensor,
                     NN_CONSTANT, &l->in[k]);
}

/* A bare list of integers is a shape or the like, unless the operation computes with it. */
static bool is_index_list(const nn_op *op, const json_t *json)
{
    if (!json_is_array(json))
        return false;
    while (json_is_array(json))
        json = json_array_get(json, 0);
    if (!json_is_integer(json))
        return false;
    return op->kind == NN_MOVES || op->family == NN_FAMILY_MEAN || op->family == NN_FAMILY_SUM ||
           op->family == NN_FAMILY_RESIZE;
}

static nn_status add_operands(nn_graph_reader *g, layer *l, int previous)
{
    const json_t *inputs = json_object_get(l->json, "inputs");
    NN_REQUIRE(g,
               !inputs || (json_array_size(inputs) > 0 && json_array_size(inputs) < MAX_OPERANDS),
               "\"inputs\" must be a list of 1 to %d", MAX_OPERANDS - 1);
    if (!inputs)
        l->in[l->in_count++] = previous;
    for (size_t k = 0; k < json_array_size(inputs); k++) {
        json_t *input = json_array_get(inputs, k);
        if (json_is_string(input))
            NN_TRY(find_value(g, input, &l->in[l->in_count++]));
        else if (json_is_null(input) && k > 0)
            l->in[l->in_count++] = NN_OMITTED;
        else
            NN_TRY(add_operand(g, l, input, k > 0 && is_index_list(l->op, input)));
    }
    static const char *const keys[] = {"shape", "axes", "weights", "bias"};
    for (size_t i = 0; i < NN_LENGTH(keys); i++) {
        json_t *operand = json_object_get(l->json, keys[i]);
        bool is_weighted = nn_weight_axes(l->op, &l->params) != NULL;
        if (!operand)
            continue;
        NN_REQUIRE(g, is_weighted == (i >= 2), "%s has no \"%s\"; other constants go in \"inputs\"",
                   l->op->name, keys[i]);
        NN_REQUIRE(g, l->in_count == (i == 3 ? 2U : 1U), "\"%s\" must be input %d", keys[i],
                   i == 3 ? 2 : 1);
        NN_TRY(add_operand(g, l, operand, i < 2));
    }
    return NN_OK;
}

static nn_tensor default_output(const nn_graph_reader *g, const layer *l)
{
    nn_tensor x = tensor_of(g, l->in[0]);
    const char *name = l->op->name;
    if (strncmp(name, "ARG", 3) == 0)
        return (nn_tensor){NN_I32};
    if (l->op->family == NN_FAMILY_DEQUANTIZE)
        return (nn_tensor){NN_F32};
    bool keeps_scale = l->op->kind == NN_MOVES || strstr(name, "POOL_2D") ||
                       l->op->family == NN_FAMILY_RELU || l->op->family == NN_FAMILY_RESIZE;
    return (nn_tensor){x.type, .quant = keeps_scale ? x.quant : (nn_quant){0}};
}

static nn_status add_outputs(nn_graph_reader *g, layer *l)
{
    const json_t *names = json_object_get(l->json, "outputs");
    nn_tensor x = tensor_of(g, l->in[0]), tensor = default_output(g, l);
    NN_TRY(nn_graph_storage(g, l->json, -1, &tensor));
    NN_REQUIRE(g,
               !nn_is_quantized(&x) || !nn_type_in(tensor.type, NN_QUANTIZED) ||
                   nn_is_quantized(&tensor),
               "its output needs a \"scale\", or the \"type\" int32 for bare sums");
    l->out_count = names ? json_array_size(names) : 1;
    NN_REQUIRE(g, l->out_count > 0 && l->out_count <= MAX_OPERANDS,
               "\"outputs\" must be a list of 1 to %d names", MAX_OPERANDS);
    for (size_t k = 0; k < l->out_count; k++) {
        const char *name = names ? json_string_value(json_array_get(names, k)) : l->name;
        NN_REQUIRE(g, name, "\"outputs\" must be a list of names");
        NN_TRY(add_value(g, name, tensor, NN_ACTIVATION, &l->out[k]));
    }
    return NN_OK;
}

/* FULLY_CONNECTED takes any input that splits into rows, which would hide transposed weights. */
static nn_status check_matrix(const nn_graph_reader *g, const nn_tensor *x, const nn_tensor *w)
{
    if (w->shape.rank != 2 || x->shape.rank == 0)
        return NN_OK;
    size_t depth = w->shape.dim[1];
    NN_REQUIRE(g,
               depth == nn_last_dim(x) || depth == nn_span(&x->shape, 1, x->shape.rank) ||
                   depth == nn_count(x),
               "the input is %s, and the weights take %zu inputs to %zu outputs; if their file has "
               "a row for "
               "each input, give them \"weight_order\": \"io\"",
               nn_shape_text(&x->shape).text, depth, w->shape.dim[0]);
    return NN_OK;
}

static nn_status infer_shapes(nn_graph_reader *g, const layer *l)
{
    const nn_tensor *in[MAX_OPERANDS] = {0};
    nn_tensor *out[MAX_OPERANDS];
    for (size_t k = 0; k < l->in_count; k++)
        in[k] = l->in[k] == NN_OMITTED ? NULL : &nn_built_value(&g->builder, l->in[k])->tensor;
    for (size_t k = 0; k < l->out_count; k++)
        out[k] = &nn_built_value(&g->builder, l->out[k])->tensor;
    if (l->op == &nn_op_fully_connected && in[0] && in[1])
        NN_TRY(check_matrix(g, in[0], in[1]));

    nn_profile profile = nn_profile_at(0);
    nn_operation operation = {l->op, &l->params, in, out, l->in_count, l->out_count};
    nn_arena scratch = {0};
    nn_step step;
    nn_status status = nn_prepare(&operation, &(nn_method){&profile, .isa = NN_ISA_PLAIN}, &step,
                                  &scratch, g->error);
    nn_arena_free(&scratch);
    NN_REQUIRE(g, status != NN_DEFERRED,
               "its shape depends on data; give shapes and axes as constants");
    return status;
}

static nn_status find_op(const nn_graph_reader *g, layer *l)
{
    const char *name = "";
    NN_TRY(nn_json_get_text(l->json, "op", &name, g->error));
    for (size_t i = 0; i < nn_registry_size; i++)
        if (strcasecmp(nn_registry[i]->name, name) == 0 && nn_registry[i]->kind != NN_CONTROLS)
            l->op = nn_registry[i];
    NN_REQUIRE(g, l->op,
               "\"op\" is \"%.60s\", which is no operation of a JSON graph; nnref ops lists them",
               name);
    return NN_OK;
}

static nn_status add_layer(nn_graph_reader *g, const json_t *json, int index, int *previous)
{
    char default_name[24];
    snprintf(default_name, sizeof default_name, "op%d", index);
    layer l = {json, default_name};
    NN_TRY(nn_json_only_keys(
        json,
        "op|name|inputs|outputs|weights|bias|shape|axes|type|scale|zero_point|" NN_ATTRIBUTE_NAMES,
        g->error));
    NN_TRY(nn_json_get_text(json, "name", &l.name, g->error));
    NN_TRY(find_op(g, &l));
    NN_TRY(nn_graph_params(json, l.op, &l.params, g->error));
    NN_TRY(add_operands(g, &l, *previous));
    NN_TRY(add_outputs(g, &l));
    NN_TRY(infer_shapes(g, &l));

    *previous = l.out[0];
    nn_ids in = {l.in_count, l.in}, out = {l.out_count, l.out};
    NN_TRY(nn_build_layer(&g->builder, (nn_layer){nn_built_value(&g->builder, l.out[0])->name,
                                                  l.op->name, index, .in = in, .out = out}));
    return nn_build_node(&g->builder, l.op, &l.params, in, out);
}

static nn_status get_list(nn_graph_reader *g, const json_t *root, const char *key,
                          const json_t **list, nn_ids *ids)
{
    *list = json_object_get(root, key);
    *ids = (nn_ids){json_array_size(*list)};
    NN_REQUIRE(g, ids->count > 0 && ids->count < 1 << 16, "\"%s\" must be a list that is not empty",
               key);
    NN_NEW(g->arena, g->error, ids->id, ids->count);
    return NN_OK;
}

static nn_status read_header(nn_graph_reader *g, const json_t *root)
{
    int format = 1;
    const char *name = "litert";
    nn_profile profile;
    NN_REQUIRE(g, json_object_get(root, "layers"),
               "it is JSON, but not a graph: it has no \"layers\"");
    NN_TRY(nn_json_only_keys(root, "format|profile|inputs|layers|outputs", g->error));
    NN_TRY(nn_json_get_int(root, "format", 1, 1, &format, g->error));
    NN_TRY(nn_json_get_text(root, "profile", &name, g->error));
    NN_REQUIRE(g, nn_profile_find(name, &profile),
               "\"profile\" is \"%.60s\", which is not built in; give a file with --profile", name);
    g->builder.model->default_profile = profile.name;
    return NN_OK;
}

static nn_status build(nn_graph_reader *g, const json_t *root)
{
    const json_t *list;
    nn_ids inputs, layers, outputs;
    NN_TRY(read_header(g, root));
    NN_TRY(get_list(g, root, "inputs", &list, &inputs));
    for (size_t i = 0; i < inputs.count; i++)
        if (add_input(g, json_array_get(list, i), &inputs.id[i]) != NN_OK)
            return nn_error_within(g->error, "input %zu", i);

    int last = inputs.id[0];
    NN_TRY(get_list(g, root, "layers", &list, &layers));
    for (size_t i = 0; i < layers.count; i++) {
        const char *op = json_string_value(json_object_get(json_array_get(list, i), "op"));
        if (add_layer(g, json_array_get(list, i), (int)i, &last) != NN_OK)
            return nn_error_within(g->error, "op %zu (%.40s)", i, op ? op : "?");
    }

    outputs = (nn_ids){1, &last};
    if (json_object_get(root, "outputs")) {
        NN_TRY(get_list(g, root, "outputs", &list, &outputs));
        for (size_t i = 0; i < outputs.count; i++)
            NN_TRY(find_value(g, json_array_get(list, i), &outputs.id[i]));
    }
    NN_TRY(nn_build_ports(&g->builder, inputs, outputs));
    return nn_build_finish(&g->builder);
}

nn_status nn_load_json_graph(const char *path, const void *bytes, size_t size, nn_model **model,
                             nn_paths *weight_files, nn_error *error)
{
    json_t *root;
    NN_TRY(nn_json_parse(bytes, size, &root, error));
    nn_graph_reader g = {.path = path, .ids = json_object(), .error = error};
    nn_status status = nn_build_start(&g.builder, NN_SOURCE_BUILT, NULL, error);
    g.arena = g.builder.arena;
    status = status == NN_OK ? build(&g, root) : status;
    json_decref(g.ids);
    json_decref(root);
    if (status != NN_OK) {
        nn_model_free(g.builder.model);
        return status;
    }
    *model = g.builder.model;
    *weight_files = g.weight_files;
    (*model)->bytes = bytes;
    (*model)->size = size;
    return NN_OK;
}
