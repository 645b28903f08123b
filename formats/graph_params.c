/* A JSON layer's parameters. */
#include "formats/graph_parts.h"

#include <string.h>

enum { LARGEST = 1 << 20 };

/* One number for all `count` values, or a list of them. */
static nn_status get_numbers(const json_t *layer, const char *key, int min, int *const *values,
                             size_t count, nn_error *error)
{
    const json_t *member = json_object_get(layer, key);
    for (size_t i = 0; member && i < count; i++) {
        const json_t *item = json_array_size(member) == count ? json_array_get(member, i) : member;
        NN_CHECK(error, nn_json_is_whole(item, min, LARGEST),
                 "\"%s\" must be a whole number of at least %d, or a list of %zu", key, min, count);
        *values[i] = (int)json_number_value(item);
    }
    return NN_OK;
}

static nn_status read_window(const json_t *layer, nn_window *window, nn_error *error)
{
    nn_window_axis *rows = &window->rows, *columns = &window->columns;
    NN_TRY(get_numbers(layer, "size", 1, (int *[]){&rows->size, &columns->size}, 2, error));
    rows->stride = rows->size ? rows->size : 1;
    columns->stride = columns->size ? columns->size : 1;
    rows->dilation = columns->dilation = 1;
    NN_TRY(get_numbers(layer, "stride", 1, (int *[]){&rows->stride, &columns->stride}, 2, error));
    NN_TRY(get_numbers(layer, "dilation", 1, (int *[]){&rows->dilation, &columns->dilation}, 2,
                       error));
    if (!json_is_string(json_object_get(layer, "padding")))
        return get_numbers(
            layer, "padding", 0,
            (int *[]){&rows->before, &rows->after, &columns->before, &columns->after}, 4, error);
    int is_same = 0;
    NN_TRY(nn_json_get_choice(layer, "padding", "valid|same", &is_same, error));
    window->padding = is_same ? NN_PADDING_SAME : NN_PADDING_EXPLICIT;
    return NN_OK;
}

/* An operation ignores parameters that it does not have, which would hide a mistake. */
static nn_status check_applies(const json_t *layer, const nn_op *op, nn_error *error)
{
    static const struct {
        const char *keys[3];
        const char *parts[10]; /* of the names of the operations that take them */
    } uses[] = {
        {{"activation"},
         {"CONV_2D", "POOL_2D", "FULLY_CONNECTED", "BATCH_MATMUL", "^ADD$", "^SUB$", "^MUL$",
          "^DIV$"}},
        {{"padding", "stride", "dilation"}, {"CONV_2D", "POOL_2D"}},
        {{"size"}, {"POOL_2D"}},
        {{"transpose_x", "transpose_w"}, {"BATCH_MATMUL"}},
        {{"resize"}, {"RESIZE"}},
        {{"block"}, {"_TO_SPACE$", "_TO_DEPTH$"}},
        {{"groups"}, {"CHANNEL_SHUFFLE"}},
        {{"keep_dims"}, {"FULLY_CONNECTED", "MEAN", "REDUCE_", "^ARG"}},
        {{"axis"},
         {"SOFTMAX", "CONCATENATION", "PACK", "SPLIT", "^ARG", "^GATHER$", "NORMALIZATION",
          "CHANNEL_SHUFFLE", "TOPK"}},
        {{"alpha"}, {"LEAKY_RELU", "^ELU$", "LOCAL_RESPONSE"}},
        {{"beta"}, {"SOFTMAX", "NORMALIZATION"}},
        {{"epsilon"}, {"NORMALIZATION"}},
    };
    char name[80];
    snprintf(name, sizeof name, "^%s$", op->name);
    for (size_t i = 0; i < NN_LENGTH(uses); i++) {
        bool applies = false;
        for (const char *const *part = uses[i].parts; *part; part++)
            applies |= strstr(name, *part) != NULL;
        for (size_t k = 0; k < NN_LENGTH(uses[i].keys) && uses[i].keys[k]; k++)
            NN_CHECK(error, applies || !json_object_get(layer, uses[i].keys[k]), "%s has no \"%s\"",
                     op->name, uses[i].keys[k]);
    }
    return NN_OK;
}

nn_status nn_graph_params(const json_t *layer, const nn_op *op, nn_params *params, nn_error *error)
{
    int activation = 0, resize = NN_RESIZE_HALF_PIXEL;
    *params = (nn_params){.axis = strcmp(op->name, "GATHER") == 0 ? 0 : -1, .alpha = 1, .beta = 1};
    NN_TRY(check_applies(layer, op, error));
    NN_CHECK(error, op->family != NN_FAMILY_LEAKY_RELU || json_object_get(layer, "alpha"),
             "it needs \"alpha\"");
    NN_TRY(nn_json_get_choice(layer, "activation", "none|relu|relu1|relu6", &activation, error));
    NN_TRY(nn_json_get_choice(layer, "resize", "plain|align-corners|half-pixel", &resize, error));
    params->activation = (nn_activation)activation;
    params->spatial.resize_mode = (nn_resize_mode)resize;
    NN_TRY(nn_json_get_int(layer, "axis", -NN_MAX_RANK, NN_MAX_RANK - 1, &params->axis, error));
    NN_TRY(nn_json_get_int(layer, "block", 1, LARGEST, &params->move.block, error));
    NN_TRY(nn_json_get_int(layer, "groups", 1, LARGEST, &params->move.groups, error));
    NN_TRY(nn_json_get_bool(layer, "keep_dims", &params->keep_dims, error));
    NN_TRY(nn_json_get_bool(layer, "transpose_x", &params->linear.transpose_x, error));
    NN_TRY(nn_json_get_bool(layer, "transpose_w", &params->linear.transpose_w, error));
    NN_TRY(nn_json_get_float(layer, "alpha", &params->alpha, error));
    NN_TRY(nn_json_get_float(layer, "beta", &params->beta, error));
    NN_TRY(nn_json_get_float(layer, "epsilon", &params->epsilon, error));
    return read_window(layer, &params->window, error);
}
