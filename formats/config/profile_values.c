/* The kinds of value that several sections of a profile file have. */
#include "formats/config/profile_parts.h"

#include <string.h>

nn_status nn_json_get_format(const json_t *object, const char *key, nn_format *format,
                             nn_error *error)
{
    const char *name = NULL;
    NN_TRY(nn_json_get_text(object, key, &name, error));
    if (!name)
        return NN_OK;
    *format = strcmp(name, "exact") == 0 ? NN_FORMAT_F64 : nn_parse_format(name);
    NN_CHECK(error, *format != NN_FORMAT_UNSET,
             "\"%s\" is \"%.40s\", and must be f32, f16, bf16, tf32, f64, exact, e4m3-ieee, or "
             "eXmY with 2 to %d exponent bits and 1 to %d fraction bits",
             key, name, NN_MAX_EXPONENT_BITS, NN_MAX_FRACTION_BITS);
    return NN_OK;
}

nn_status nn_json_get_bits(const json_t *object, const char *key, int min, int max, int *bits,
                           nn_error *error)
{
    if (!json_is_null(json_object_get(object, key)))
        return nn_json_get_int(object, key, min, max, bits, error);
    *bits = 0;
    return NN_OK;
}

nn_status nn_json_get_set(const json_t *object, const char *key, const char *names, unsigned *set,
                          nn_error *error)
{
    const json_t *member = json_object_get(object, key);
    size_t count = json_is_array(member) ? json_array_size(member) : 1;
    *set = member ? 0 : *set;
    for (size_t i = 0; member && i < count; i++) {
        const char *name =
            json_string_value(json_is_array(member) ? json_array_get(member, i) : member);
        int position = name ? nn_choice_position(names, name) : -1;
        NN_CHECK(error, position >= 0, "\"%s\" has \"%.40s\", and takes %s", key, name ? name : "?",
                 names);
        *set |= NN_BIT(position);
    }
    return NN_OK;
}

json_t *nn_format_json(nn_format format)
{
    return format != NN_FORMAT_UNSET ? json_string(nn_label_of_format(format).text) : json_null();
}

json_t *nn_bits_json(int bits)
{
    return bits > 0 ? json_integer(bits) : json_null();
}

json_t *nn_rounding_json(nn_rounding rounding)
{
    return nn_json_choice(NN_ROUNDING_NAMES, (int)rounding);
}

json_t *nn_set_json(const char *names, unsigned set, int count)
{
    json_t *list = json_array();
    for (int i = 0; i < count; i++)
        if (set & NN_BIT(i))
            json_array_append_new(list, nn_json_choice(names, i));
    return list;
}
