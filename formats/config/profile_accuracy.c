/* The "accuracy" section of a profile file. */
#include "formats/config/profile_parts.h"

#include "kernels/registry.h"

#include <stddef.h>
#include <string.h>

#define STORAGE_NAMES "int8|int16|f16|bf16|f32"
#define FUSES_NAMES "layers|pad"
#define NUMBER(key)                                                                                \
    {                                                                                              \
#key, offsetof(nn_accuracy, key)                                                           \
    }

static const struct {
    const char *key;
    size_t offset;
} numbers[] =
    {
        NUMBER(steps),    NUMBER(of_multiplier),  NUMBER(input_steps), NUMBER(of_terms),
        NUMBER(of_range), NUMBER(absolute),       NUMBER(exponential), NUMBER(quotient),
        NUMBER(spread),   NUMBER(channel_spread), NUMBER(bias),        NUMBER(channel_bias),
        NUMBER(gain),     NUMBER(channel_gain),
},
  formats[] = {NUMBER(stores), NUMBER(inputs), NUMBER(activations), NUMBER(constants),
               NUMBER(inside)};

#define ROW_KEYS                                                                                   \
    "name|source|families|operations|types|two_activations|stores|inputs|activations|constants|"   \
    "operands|rounding|flush_subnormals|inside|winograd|steps|of_multiplier|input_steps|of_terms|" \
    "of_range|absolute|exponential|quotient|spread|channel_spread|bias|channel_bias|gain|"         \
    "channel_gain|undecided|whole_multiplier|input_block|int8_blocks|int8_activations"

static nn_status read_limits(const json_t *json, nn_accuracy *row, nn_error *error)
{
    for (size_t k = 0; k < NN_LENGTH(numbers); k++) {
        const json_t *member = json_object_get(json, numbers[k].key);
        double value = json_number_value(member);
        NN_CHECK(error, !member || (json_is_number(member) && value >= 0),
                 "\"%s\" must be a number, 0 or more", numbers[k].key);
        memcpy((char *)row + numbers[k].offset, &value, sizeof value);
    }
    for (size_t k = 0; k < NN_LENGTH(formats); k++) {
        nn_format format = NN_FORMAT_UNSET;
        NN_TRY(nn_json_get_format(json, formats[k].key, &format, error));
        NN_CHECK(error, nn_fits_float32(format), "\"%s\" cannot be wider than float32",
                 formats[k].key);
        memcpy((char *)row + formats[k].offset, &format, sizeof format);
    }
    NN_CHECK(error, !row->stores || row->stores == NN_FORMAT_F16 || row->stores == NN_FORMAT_BF16,
             "\"stores\" takes f16 or bf16");
    NN_TRY(nn_json_get_int(json, "input_block", 2, 4096, &row->input_block, error));
    return nn_json_get_int(json, "winograd", 2, 6, &row->winograd, error);
}

static nn_status read_operations(const json_t *json, nn_accuracy *row, nn_arena *arena,
                                 nn_error *error)
{
    size_t count = json_is_array(json) ? json_array_size(json) : json != NULL;
    NN_CHECK(error, count <= nn_registry_size,
             "\"operations\" has more entries than there are operations");
    for (size_t i = 0; i < count; i++) {
        const char *name = json_string_value(json_is_array(json) ? json_array_get(json, i) : json);
        NN_CHECK(error, name && nn_find_op(name),
                 "\"operations\" has \"%.40s\", which nnref ops does not list", name ? name : "?");
        row->operations = nn_arena_format(arena, "%s%s%s", i > 0 ? row->operations : "",
                                          i > 0 ? "|" : "", nn_find_op(name)->name);
        if (!row->operations)
            return nn_out_of_memory(error);
    }
    return NN_OK;
}

static nn_status read_row(const json_t *json, nn_accuracy *row, nn_arena *arena, nn_error *error)
{
    const char *name = "the profile's accuracy", *source = "stated in the profile";
    const json_t *operands = json_object_get(json, "operands");
    NN_TRY(nn_json_only_keys(json, ROW_KEYS, error));
    NN_TRY(nn_json_get_text(json, "name", &name, error));
    NN_TRY(nn_json_get_text(json, "source", &source, error));
    row->name = nn_arena_format(arena, "%s", name);
    row->source = nn_arena_format(arena, "%s", source);
    if (!row->name || !row->source)
        return nn_out_of_memory(error);
    NN_TRY(nn_json_get_set(json, "families", NN_FAMILY_NAMES, &row->families, error));
    NN_TRY(read_operations(json_object_get(json, "operations"), row, arena, error));
    NN_TRY(nn_json_get_set(json, "types", STORAGE_NAMES, &row->types, error));
    NN_CHECK(error,
             (row->types || !json_object_get(json, "types")) &&
                 (row->families || row->operations ||
                  !(json_object_get(json, "families") || json_object_get(json, "operations"))),
             "it is about no layer; leave \"families\" or \"types\" out to mean all");
    NN_GET_ENUM(json, "rounding", NN_ROUNDING_NAMES, row->operands.rounding, error);
    if (operands && nn_read_operands(operands, &row->operands, error) != NN_OK)
        return nn_error_within(error, "\"operands\"");
    NN_TRY(nn_json_get_bool(json, "flush_subnormals", &row->flushes, error));
    NN_TRY(nn_json_get_bool(json, "int8_blocks", &row->int8_blocks, error));
    NN_TRY(nn_json_get_bool(json, "int8_activations", &row->int8_activations, error));
    NN_TRY(nn_json_get_bool(json, "whole_multiplier", &row->whole_multiplier, error));
    NN_TRY(nn_json_get_bool(json, "two_activations", &row->two_activations, error));
    NN_TRY(nn_json_get_bool(json, "undecided", &row->is_undecided, error));
    return read_limits(json, row, error);
}

nn_status nn_read_accuracy_section(const json_t *json, nn_device *device, nn_arena *arena,
                                   nn_error *error)
{
    const json_t *list = json_object_get(json, "rows");
    nn_accuracy *rows;
    *device = (nn_device){.is_pinned = true, .row_count = json_array_size(list)};
    NN_TRY(nn_json_only_keys(json, "rows|fuses", error));
    NN_TRY(nn_json_get_set(json, "fuses", FUSES_NAMES, &device->fuses, error));
    NN_CHECK(error, !list || (json_is_array(list) && device->row_count <= NN_MAX_ACCURACY_ROWS),
             "\"rows\" must be a list of at most %d", NN_MAX_ACCURACY_ROWS);
    NN_NEW(arena, error, rows, device->row_count);
    device->rows = rows;
    for (size_t i = 0; i < device->row_count; i++)
        if (read_row(json_array_get(list, i), &rows[i], arena, error) != NN_OK)
            return nn_error_within(error, "entry %zu of \"rows\"", i + 1);
    return NN_OK;
}

static json_t *operations_json(const char *names)
{
    json_t *list = names ? json_array() : NULL;
    for (const char *name = names; name; name = strchr(name, '|') ? strchr(name, '|') + 1 : NULL)
        json_array_append_new(list, json_stringn(name, strcspn(name, "|")));
    return list;
}

static json_t *row_json(const nn_accuracy *row)
{
    bool has_operands = nn_rounds_operands(&row->operands);
    json_t *json = json_pack(
        "{s:o,s:o*,s:o*,s:o*,s:o*,s:o*,s:o*,s:o*,s:o*,s:o*,s:o*}", "name", nn_json_text(row->name),
        "families",
        row->families ? nn_set_json(NN_FAMILY_NAMES, row->families, NN_FAMILY_COUNT) : NULL,
        "operations", operations_json(row->operations), "types",
        row->types ? nn_set_json(STORAGE_NAMES, row->types, NN_STORAGE_COUNT) : NULL, "operands",
        has_operands ? nn_operands_json(&row->operands) : NULL, "rounding",
        has_operands ? nn_rounding_json(row->operands.rounding) : NULL, "flush_subnormals",
        row->flushes ? json_true() : NULL, "whole_multiplier",
        row->whole_multiplier ? json_true() : NULL, "input_block",
        row->input_block > 0 ? json_integer(row->input_block) : NULL, "winograd",
        row->winograd > 0 ? json_integer(row->winograd) : NULL, "undecided",
        row->is_undecided ? json_true() : NULL);
    if (row->int8_blocks)
        json_object_set_new(json, "int8_blocks", json_true());
    if (row->int8_activations)
        json_object_set_new(json, "int8_activations", json_true());
    if (row->two_activations)
        json_object_set_new(json, "two_activations", json_true());
    for (size_t k = 0; k < NN_LENGTH(formats); k++) {
        nn_format format;
        memcpy(&format, (const char *)row + formats[k].offset, sizeof format);
        if (format)
            json_object_set_new(json, formats[k].key, nn_format_json(format));
    }
    for (size_t k = 0; k < NN_LENGTH(numbers); k++) {
        double value;
        memcpy(&value, (const char *)row + numbers[k].offset, sizeof value);
        if (value > 0)
            json_object_set_new(json, numbers[k].key, json_real(value));
    }
    json_object_set_new(json, "source", nn_json_text(row->source));
    return json;
}

json_t *nn_accuracy_section_json(const nn_device *device)
{
    if (!device->is_pinned)
        return NULL;
    json_t *rows = json_array();
    for (size_t i = 0; i < device->row_count; i++)
        json_array_append_new(rows, row_json(&device->rows[i]));
    return json_pack("{s:o,s:o}", "fuses", nn_set_json(FUSES_NAMES, device->fuses, 2), "rows",
                     rows);
}
