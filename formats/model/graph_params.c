/* A JSON layer's parameters. */
#include "formats/model/graph_parts.h"

#include <math.h>

/* Whatever is no number reads as NaN, which every attribute refuses. */
static double number_of(const json_t *json)
{
    if (json_is_boolean(json))
        return json_is_true(json) ? 1 : 0;
    return json_is_number(json) ? json_number_value(json) : (double)NAN;
}

static nn_attribute attribute_of(const char *key, const json_t *json)
{
    nn_attribute attribute = {key, json_string_value(json), 1, {number_of(json)}};
    if (json_is_array(json))
        attribute.count = json_array_size(json);
    for (size_t i = 0; i < json_array_size(json) && i < NN_LENGTH(attribute.numbers); i++)
        attribute.numbers[i] = number_of(json_array_get(json, i));
    return attribute;
}

nn_status nn_graph_params(const json_t *layer, const nn_op *op, nn_params *params, nn_error *error)
{
    nn_attribute attributes[32];
    size_t count = 0;
    const char *key;
    const json_t *member;
    json_object_foreach((json_t *)layer, key, member)
    {
        if (nn_choice_position(NN_ATTRIBUTE_NAMES, key) >= 0 && count < NN_LENGTH(attributes))
            attributes[count++] = attribute_of(key, member);
    }
    return nn_params_from(op, attributes, count, params, error);
}
