/* The tensors of a JSON graph: their types and scales, and the values of constants. */
#include "formats/model/graph_parts.h"

#include "formats/tensor/json_options.h"
#include "formats/tensor/weight_order.h"
#include "system/paths.h"

#include <float.h>
#include <string.h>

/* The readers' messages name flags, which do not reach a graph's constants. */
#define FLAG_HINT " (here as a key of the constant, without the dashes)"

nn_status nn_graph_shape(const json_t *json, nn_shape *shape, nn_error *error)
{
    NN_CHECK(error, json_is_array(json) && json_array_size(json) <= NN_MAX_RANK,
             "\"shape\" must be a list of up to %d sizes", NN_MAX_RANK);
    *shape = (nn_shape){(int)json_array_size(json)};
    for (size_t d = 0; d < json_array_size(json); d++) {
        NN_CHECK(error, nn_json_is_whole(json_array_get(json, d), 1, INT32_MAX),
                 "\"shape\" must hold whole numbers above 0");
        shape->dim[d] = (size_t)json_number_value(json_array_get(json, d));
    }
    NN_CHECK(error, nn_shape_fits(shape), "the shape is too large");
    return NN_OK;
}

static nn_status read_scales(nn_graph_reader *g, json_t *json, int axis, nn_quant *quant)
{
    nn_tensor scales = {NN_F32};
    NN_TRY(nn_graph_constant(g, json, NULL, &scales));
    const float *values = scales.data;
    size_t count = nn_count(&scales);
    NN_REQUIRE(g, scales.type == NN_F32 && (count == 1 || axis >= 0),
               "only weights can have several scales");
    for (size_t i = 0; i < count; i++)
        NN_REQUIRE(g, values[i] > 0 && values[i] <= FLT_MAX, "a scale must be above 0");
    *quant = (nn_quant){values[0], 0, count > 1 ? count : 0, count > 1 ? axis : 0,
                        count > 1 ? values : NULL};
    return NN_OK;
}

nn_status nn_graph_storage(nn_graph_reader *g, const json_t *json, int axis, nn_tensor *tensor)
{
    const char *name = NULL;
    nn_dtype dtype = {true, tensor->type};
    NN_TRY(nn_json_get_text(json, "type", &name, g->error));
    NN_REQUIRE(g, !name || (nn_dtype_parse(name, &dtype) && !dtype.format),
               "the type \"%.40s\" is not one like float32, bfloat16, int8 or int32", name);
    if (dtype.type != tensor->type)
        *tensor = (nn_tensor){dtype.type, tensor->shape};
    json_t *scale = json_object_get(json, "scale");
    NN_REQUIRE(g, !scale || nn_is_integer(tensor), "\"scale\" needs an integer \"type\"");
    if (scale && read_scales(g, scale, axis, &tensor->quant) != NN_OK)
        return nn_error_within(g->error, "\"scale\"");
    NN_REQUIRE(g, !json_object_get(json, "zero_point") || nn_is_quantized(tensor),
               "\"zero_point\" needs a \"scale\"");
    const nn_type_info *type = &nn_types[tensor->type];
    int zero_point = tensor->quant.zero_point;
    NN_TRY(nn_json_get_int(json, "zero_point", (int)nn_clamp_int(type->min, INT32_MIN, 0),
                           (int)nn_clamp_int(type->max, 0, INT32_MAX), &zero_point, g->error));
    tensor->quant.zero_point = zero_point;
    return NN_OK;
}

/* Nested lists, from `depth` on. Whole numbers alone are stored codes, as in a file. */
static nn_status gather_numbers(nn_graph_reader *g, const json_t *json, int depth,
                                const nn_shape *shape, double **values, size_t *count,
                                bool *are_whole)
{
    if (depth == shape->rank) {
        NN_REQUIRE(g, json_is_number(json), "the data must be numbers");
        *are_whole &= json_is_integer(json);
        NN_APPEND(g->arena, g->error, *values, *count, json_number_value(json));
        return NN_OK;
    }
    NN_REQUIRE(g, json_array_size(json) == shape->dim[depth],
               "the rows of the data differ in length");
    for (size_t i = 0; i < shape->dim[depth]; i++)
        NN_TRY(
            gather_numbers(g, json_array_get(json, i), depth + 1, shape, values, count, are_whole));
    return NN_OK;
}

static nn_status read_data(nn_graph_reader *g, const json_t *json, nn_read_options *options,
                           nn_array *array)
{
    nn_shape shape = {0};
    for (const json_t *list = json; json_is_array(list) && shape.rank < NN_MAX_RANK;
         list = json_array_get(list, 0))
        shape.dim[shape.rank++] = json_array_size(list);
    double *values = NULL;
    size_t count = 0;
    bool are_whole = true;
    NN_TRY(gather_numbers(g, json, 0, &shape, &values, &count, &are_whole));
    *array = (nn_array){"the data", .tensor = {NN_F64, shape, .data = values}, .has_shape = true};
    if (!options->values && are_whole)
        options->values = NN_VALUES_STORED;
    return NN_OK;
}

static nn_status read_file(nn_graph_reader *g, const char *name, const nn_tensor *expected,
                           const nn_read_options *options, nn_array *array)
{
    const char *slash = strrchr(g->path, '/');
    int folder = slash && nn_root_length(name) == 0 ? (int)(slash + 1 - g->path) : 0;
    const char *path = nn_arena_format(g->arena, "%.*s%s", folder, g->path, name);
    if (!path)
        return nn_out_of_memory(g->error);
    NN_APPEND(g->arena, g->error, g->weight_files.paths, g->weight_files.count, path);
    return nn_read_array(path, expected, options, array, g->arena, g->error);
}

/* The shape that a file shows of itself. */
static nn_shape own_shape(const nn_array *array, bool is_matrix)
{
    size_t count = nn_count(&array->tensor), columns = array->columns;
    if (!array->has_shape && is_matrix && columns > 0 && count % columns == 0)
        return NN_SHAPE(count / columns, columns);
    return array->tensor.shape;
}

static nn_status read_values(nn_graph_reader *g, const json_t *json, const char *axes,
                             nn_tensor *tensor)
{
    const json_t *shape = json_object_get(json, "shape"), *data = json_object_get(json, "data");
    const char *file = NULL;
    nn_read_options options = {.is_size_open = !shape};
    nn_array array;
    NN_TRY(nn_json_get_text(json, "file", &file, g->error));
    NN_REQUIRE(g, !file != !data, "it needs \"file\" or \"data\"");
    NN_TRY(nn_json_read_options(json, &options, g->error));
    tensor->shape = NN_SHAPE(0);
    if (shape)
        NN_TRY(nn_graph_shape(shape, &tensor->shape, g->error));
    NN_TRY(file ? read_file(g, file, tensor, &options, &array)
                : read_data(g, data, &options, &array));
    NN_REQUIRE(g, nn_count(&array.tensor) > 0, "%s: it has no values", array.path);
    if (!shape)
        tensor->shape = own_shape(&array, axes != NULL);
    /* Only "weight_order" transposes. */
    NN_REQUIRE(g,
               !array.has_shape || array.tensor.shape.rank != tensor->shape.rank ||
                   nn_same_shape(&array.tensor.shape, &tensor->shape),
               "%s: its shape is %s, and \"shape\" says %s", array.path,
               nn_shape_text(&array.tensor.shape).text, nn_shape_text(&tensor->shape).text);

    if (axes) {
        int first = tensor->shape.rank - (int)strlen(axes);
        NN_REQUIRE(g, first >= 0, "%s: it needs a \"shape\" with the axes %s%s%s", array.path, axes,
                   array.doubt ? "; " : "", array.doubt ? array.doubt : "");
        tensor->quant.axis = tensor->quant.channels ? first + (int)(strchr(axes, 'o') - axes) : 0;
    }
    NN_REQUIRE(g, nn_quant_fits(tensor), "there are %zu scales, and its shape is %s",
               tensor->quant.channels, nn_shape_text(&tensor->shape).text);
    NN_TRY(nn_fit_array(&array, tensor, &options, g->arena, g->error));
    NN_REQUIRE(g, !array.note || !strstr(array.note, "clipped"), "%s: %s", array.path, array.note);
    *tensor = array.tensor;
    return NN_OK;
}

static nn_status read_constant(nn_graph_reader *g, const json_t *json, const char *axes,
                               nn_tensor *tensor)
{
    NN_TRY(nn_json_only_keys(json,
                             "file|data|shape|type|scale|zero_point|weight_order|dtype|values|"
                             "radix|word_bits|element_bits|order|column|valid|member",
                             g->error));
    NN_TRY(nn_graph_storage(g, json, axes ? 0 : -1, tensor));
    const char *order = axes;
    NN_TRY(nn_json_get_text(json, "weight_order", &order, g->error));
    NN_REQUIRE(g, axes || !order, "only \"weights\" have a \"weight_order\"");
    if (!axes)
        return read_values(g, json, NULL, tensor);
    NN_TRY(nn_check_weight_order(order, g->error));
    nn_axes in_file = nn_axes_in_order(axes, order);
    NN_TRY(read_values(g, json, in_file.letters, tensor));
    return nn_reorder_weights(tensor, in_file.letters, axes, tensor, g->arena, g->error);
}

nn_status nn_graph_constant(nn_graph_reader *g, json_t *json, const char *axes, nn_tensor *tensor)
{
    json_t *object = json_is_object(json)
                         ? json_incref(json)
                         : json_pack("{s:O}", json_is_string(json) ? "file" : "data", json);
    nn_status status = read_constant(g, object, axes, tensor);
    json_decref(object);
    if (status != NN_OK && strstr(g->error->message, " --") &&
        !strstr(g->error->message, FLAG_HINT))
        return nn_fail(g->error, status, "%s" FLAG_HINT, g->error->message);
    return status;
}
