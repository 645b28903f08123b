#include "interp/attributes.h"

#include "base/choices.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { LARGEST_ATTRIBUTE = 1 << 20 };

typedef struct {
    const nn_attribute *items;
    size_t count;
    nn_error *error;
} attribute_list;

nn_format nn_precision_named(const char *name)
{
    static const nn_format formats[] = {NN_FORMAT_F32, NN_FORMAT_F16, NN_FORMAT_BF16};
    for (size_t k = 0; k < NN_LENGTH(formats); k++)
        if (strcmp(nn_format_name(formats[k]), name) == 0)
            return formats[k];
    return NN_FORMAT_UNSET;
}

static const nn_attribute *attribute_named(const attribute_list *list, const char *name)
{
    for (size_t i = list->count; i-- > 0;)
        if (strcmp(list->items[i].name, name) == 0)
            return &list->items[i];
    return NULL;
}

/* One number serves all `count` values. */
static nn_status take_ints(const attribute_list *list, const char *name, int min,
                           int *const *values, size_t count)
{
    const nn_attribute *a = attribute_named(list, name);
    for (size_t i = 0; a && i < count; i++) {
        double number = a->numbers[a->count == count ? i : 0];
        bool is_sound = !a->text && (a->count == 1 || a->count == count) && number >= min &&
                        number <= LARGEST_ATTRIBUTE && number == floor(number);
        NN_REQUIRE(list, is_sound || count > 1, "\"%s\" must be a whole number of at least %d",
                   name, min);
        NN_REQUIRE(list, is_sound, "\"%s\" must be a whole number of at least %d, or a list of %zu",
                   name, min, count);
        *values[i] = (int)number;
    }
    return NN_OK;
}

static nn_status take_float(const attribute_list *list, const char *name, float *value)
{
    const nn_attribute *a = attribute_named(list, name);
    NN_REQUIRE(list, !a || (!a->text && a->count == 1 && fabs(a->numbers[0]) <= FLT_MAX),
               "\"%s\" must be a number", name);
    *value = a ? (float)a->numbers[0] : *value;
    return NN_OK;
}

static nn_status take_truth(const attribute_list *list, const char *name, bool *value)
{
    const nn_attribute *a = attribute_named(list, name);
    NN_REQUIRE(list,
               !a || (!a->text && a->count == 1 && (a->numbers[0] == 0 || a->numbers[0] == 1)),
               "\"%s\" must be true or false", name);
    *value = a && a->numbers[0] == 1;
    return NN_OK;
}

static nn_status take_choice(const attribute_list *list, const char *name, const char *choices,
                             int *value)
{
    const nn_attribute *a = attribute_named(list, name);
    if (a)
        *value = a->text ? nn_choice_position(choices, a->text) : -1;
    NN_REQUIRE(list, *value >= 0, "\"%s\" must be one of %s", name, choices);
    return NN_OK;
}

static nn_status take_window(const attribute_list *list, nn_window *window)
{
    nn_window_axis *rows = &window->rows, *columns = &window->columns;
    NN_TRY(take_ints(list, "size", 1, (int *[]){&rows->size, &columns->size}, 2));
    rows->stride = rows->size ? rows->size : 1;
    columns->stride = columns->size ? columns->size : 1;
    rows->dilation = columns->dilation = 1;
    NN_TRY(take_ints(list, "stride", 1, (int *[]){&rows->stride, &columns->stride}, 2));
    NN_TRY(take_ints(list, "dilation", 1, (int *[]){&rows->dilation, &columns->dilation}, 2));

    const nn_attribute *padding = attribute_named(list, "padding");
    if (padding && !padding->text)
        return take_ints(list, "padding", 0,
                         (int *[]){&rows->before, &rows->after, &columns->before, &columns->after},
                         4);
    int is_same = 0;
    NN_TRY(take_choice(list, "padding", "valid|same", &is_same));
    window->padding = is_same ? NN_PADDING_SAME : NN_PADDING_EXPLICIT;
    return NN_OK;
}

static bool takes_attribute(const nn_op *op, const char *name)
{
    static const struct {
        const char *names;
        const char
            *parts[10]; /* of the names of the operations that take them; ^ and $ are the ends */
    } uses[] = {
        {"activation",
         {"CONV_2D", "POOL_2D", "FULLY_CONNECTED", "BATCH_MATMUL", "^ADD$", "^SUB$", "^MUL$",
          "^DIV$"}},
        {"padding|stride|dilation", {"CONV_2D", "POOL_2D"}},
        {"size", {"POOL_2D"}},
        {"transpose_x|transpose_w", {"BATCH_MATMUL"}},
        {"resize", {"RESIZE"}},
        {"block", {"_TO_SPACE$", "_TO_DEPTH$"}},
        {"groups", {"CHANNEL_SHUFFLE"}},
        {"keep_dims", {"FULLY_CONNECTED", "MEAN", "REDUCE_", "^ARG"}},
        {"axis",
         {"SOFTMAX", "CONCATENATION", "PACK", "SPLIT", "^ARG", "^GATHER$", "NORMALIZATION",
          "CHANNEL_SHUFFLE", "TOPK"}},
        {"alpha", {"LEAKY_RELU", "^ELU$", "LOCAL_RESPONSE"}},
        {"beta", {"SOFTMAX", "NORMALIZATION"}},
        {"epsilon", {"NORMALIZATION"}},
    };
    char marked[80];
    snprintf(marked, sizeof marked, "^%s$", op->name);
    for (size_t i = 0; i < NN_LENGTH(uses); i++)
        for (const char *const *part = uses[i].parts; *part; part++)
            if (strstr(marked, *part) && nn_choice_position(uses[i].names, name) >= 0)
                return true;
    return false;
}

nn_status nn_params_from(const nn_op *op, const nn_attribute *attributes, size_t count,
                         nn_params *params, nn_error *error)
{
    const attribute_list list = {attributes, count, error};
    for (size_t i = 0; i < count; i++) {
        NN_CHECK(error, attributes[i].name, "attribute %zu has no name", i);
        NN_CHECK(error, takes_attribute(op, attributes[i].name), "%s has no \"%.60s\"", op->name,
                 attributes[i].name);
    }
    NN_CHECK(error, op->family != NN_FAMILY_LEAKY_RELU || attribute_named(&list, "alpha"),
             "it needs \"alpha\"");

    int activation = 0, resize = NN_RESIZE_HALF_PIXEL;
    *params = (nn_params){.axis = strcmp(op->name, "GATHER") == 0 ? 0 : -1, .alpha = 1, .beta = 1};
    NN_TRY(take_choice(&list, "activation", "none|relu|relu1|relu6", &activation));
    NN_TRY(take_choice(&list, "resize", "plain|align-corners|half-pixel", &resize));
    params->activation = (nn_activation)activation;
    params->spatial.resize_mode = (nn_resize_mode)resize;
    NN_TRY(take_ints(&list, "axis", -NN_MAX_RANK, (int *[]){&params->axis}, 1));
    NN_TRY(take_ints(&list, "block", 1, (int *[]){&params->move.block}, 1));
    NN_TRY(take_ints(&list, "groups", 1, (int *[]){&params->move.groups}, 1));
    NN_TRY(take_truth(&list, "keep_dims", &params->keep_dims));
    NN_TRY(take_truth(&list, "transpose_x", &params->linear.transpose_x));
    NN_TRY(take_truth(&list, "transpose_w", &params->linear.transpose_w));
    NN_TRY(take_float(&list, "alpha", &params->alpha));
    NN_TRY(take_float(&list, "beta", &params->beta));
    NN_TRY(take_float(&list, "epsilon", &params->epsilon));
    return take_window(&list, &params->window);
}
