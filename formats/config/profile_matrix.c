/* The "matrix" section of a profile file. */
#include "formats/config/profile_parts.h"

nn_status nn_get_narrow_format(const json_t *object, const char *key, nn_format *format,
                               nn_error *error)
{
    NN_TRY(nn_json_get_format(object, key, format, error));
    NN_CHECK(error, nn_fits_float32(*format), "\"%s\" cannot be wider than float32", key);
    return NN_OK;
}

static nn_status read_block_format(const json_t *json, nn_operands *operands, nn_error *error)
{
    NN_TRY(nn_json_only_keys(json, "block|element|integer_bits|range", error));
    NN_TRY(nn_json_get_int(json, "block", 1, NN_MAX_OPERAND_BLOCK, &operands->block, error));
    NN_TRY(nn_get_narrow_format(json, "element", &operands->format, error));
    NN_TRY(nn_json_get_int(json, "integer_bits", 2, 24, &operands->integer_bits, error));
    NN_GET_ENUM(json, "range", NN_RANGE_NAMES, operands->range, error);
    NN_CHECK(error, operands->range == NN_RANGE_SYMMETRIC || operands->integer_bits > 0,
             "\"range\" is for a block of integers");
    NN_CHECK(error, operands->block > 0, "\"block\" is missing");
    NN_CHECK(error, (operands->format != NN_FORMAT_UNSET) != (operands->integer_bits > 0),
             "it needs either \"element\" or \"integer_bits\"");
    return NN_OK;
}

nn_status nn_read_operands(const json_t *json, nn_operands *operands, nn_error *error)
{
    const char *name = json_string_value(json);
    *operands = (nn_operands){.rounding = operands->rounding, .saturates = operands->saturates};
    if (json_is_null(json))
        return NN_OK;
    if (!name)
        return read_block_format(json, operands, error);
    NN_CHECK(error, nn_parse_operands(name, operands),
             "it is \"%.40s\", and must be %s, or another format up to f32", name,
             NN_OPERAND_NAMES);
    return NN_OK;
}

static nn_status read_block_sum(const json_t *json, nn_block_sum *block, nn_error *error)
{
    *block = (nn_block_sum){.sum = NN_FORMAT_F32, .rounding = NN_TOWARD_ZERO};
    NN_TRY(nn_json_only_keys(json, "operands|terms|fraction_bits|sum|rounding|flush_subnormals",
                             error));
    NN_TRY(nn_get_narrow_format(json, "operands", &block->operands, error));
    NN_TRY(nn_json_get_int(json, "terms", 1, NN_MAX_BLOCK_TERMS, &block->terms, error));
    NN_TRY(nn_json_get_bits(json, "fraction_bits", 1, NN_MAX_ALIGNED_BITS, &block->fraction_bits,
                            error));
    NN_TRY(nn_get_narrow_format(json, "sum", &block->sum, error));
    NN_GET_ENUM(json, "rounding", NN_ROUNDING_NAMES, block->rounding, error);
    NN_TRY(nn_json_get_bool(json, "flush_subnormals", &block->flush_subnormals, error));
    NN_CHECK(error, block->operands != NN_FORMAT_UNSET, "\"operands\" is missing");
    NN_CHECK(error, block->terms > 0, "\"terms\" is missing");
    NN_CHECK(error, json_object_get(json, "fraction_bits"),
             "\"fraction_bits\" is missing; null means that nothing is aligned");
    NN_CHECK(error, nn_has_infinity(block->sum), "\"sum\" needs a format with infinities");
    return NN_OK;
}

static nn_status read_block_sums(const json_t *json, nn_matrix_rules *matrix, nn_error *error)
{
    size_t count = json_is_array(json) ? json_array_size(json) : !json_is_null(json);
    NN_CHECK(error, count <= NN_MAX_BLOCK_SUMS, "\"block_sums\" has more than %d entries",
             NN_MAX_BLOCK_SUMS);
    matrix->block_sum_count = (int)count;
    for (size_t i = 0; i < count; i++) {
        nn_block_sum *block = &matrix->block_sums[i];
        if (read_block_sum(json_is_array(json) ? json_array_get(json, i) : json, block, error) !=
            NN_OK)
            return nn_error_within(error, "entry %zu of \"block_sums\"", i + 1);
        for (size_t k = 0; k < i; k++)
            NN_CHECK(error, matrix->block_sums[k].operands != block->operands,
                     "\"block_sums\" has two entries for %s",
                     nn_label_of_format(block->operands).text);
    }
    return NN_OK;
}

static nn_status read_split(const json_t *json, nn_split_sum *split, nn_error *error)
{
    *split = (nn_split_sum){0};
    if (json_is_null(json))
        return NN_OK;
    NN_TRY(nn_json_only_keys(json, "terms|partial", error));
    NN_TRY(nn_json_get_int(json, "terms", 1, INT32_MAX, &split->terms, error));
    NN_TRY(nn_json_get_format(json, "partial", &split->partial, error));
    NN_CHECK(error, split->terms > 0 && split->partial != NN_FORMAT_UNSET,
             "it needs \"terms\" and \"partial\"");
    return NN_OK;
}

nn_status nn_read_matrix_section(const json_t *json, nn_profile *profile, nn_error *error)
{
    nn_matrix_rules *matrix = &profile->matrix;
    NN_TRY(nn_json_only_keys(
        json, "operands|rounding|saturates|probabilities|block_sums|split|winograd|except", error));
    const json_t *operands = json_object_get(json, "operands");
    const json_t *block_sums = json_object_get(json, "block_sums");
    const json_t *split = json_object_get(json, "split");
    if (operands && nn_read_operands(operands, &matrix->operands, error) != NN_OK)
        return nn_error_within(error, "\"operands\"");
    NN_GET_ENUM(json, "rounding", NN_ROUNDING_NAMES, matrix->operands.rounding, error);
    NN_TRY(nn_json_get_bool(json, "saturates", &matrix->operands.saturates, error));
    if (json_is_null(json_object_get(json, "probabilities")))
        matrix->probabilities = NN_FORMAT_UNSET;
    else
        NN_TRY(nn_get_narrow_format(json, "probabilities", &matrix->probabilities, error));
    if (block_sums)
        NN_TRY(read_block_sums(block_sums, matrix, error));
    if (split && read_split(split, &matrix->split, error) != NN_OK)
        return nn_error_within(error, "\"split\"");
    NN_TRY(nn_json_get_bits(json, "winograd", 2, 4, &matrix->winograd, error));
    NN_CHECK(error, matrix->winograd != 3, "\"winograd\" must be null, 2 or 4");
    NN_TRY(nn_json_get_set(json, "except", NN_FAMILY_NAMES, &matrix->except, error));

    nn_engine engine;
    if (nn_engine_for(profile, profile->real.precision, &engine, error) != NN_OK)
        return nn_error_within(error, "\"operands\"");
    return NN_OK;
}

json_t *nn_operands_json(const nn_operands *operands)
{
    nn_format_label label = nn_label_of_operands(operands);
    if (label.text[0] || !nn_rounds_operands(operands))
        return label.text[0] ? json_string(label.text) : json_null();
    if (operands->integer_bits > 0)
        return json_pack("{s:i,s:i,s:o}", "block", operands->block, "integer_bits",
                         operands->integer_bits, "range",
                         nn_json_choice(NN_RANGE_NAMES, (int)operands->range));
    return json_pack("{s:i,s:o}", "block", operands->block, "element",
                     nn_format_json(operands->format));
}

static json_t *block_sum_json(const nn_block_sum *block)
{
    return json_pack("{s:o,s:i,s:o,s:o,s:o,s:b}", "operands", nn_format_json(block->operands),
                     "terms", block->terms, "fraction_bits", nn_bits_json(block->fraction_bits),
                     "sum", nn_format_json(block->sum), "rounding",
                     nn_rounding_json(block->rounding), "flush_subnormals",
                     block->flush_subnormals);
}

json_t *nn_matrix_section_json(const nn_profile *profile)
{
    const nn_matrix_rules *matrix = &profile->matrix;
    json_t *block_sums = json_array();
    for (int i = 0; i < matrix->block_sum_count; i++)
        json_array_append_new(block_sums, block_sum_json(&matrix->block_sums[i]));
    json_t *split = matrix->split.terms > 0
                        ? json_pack("{s:i,s:o}", "terms", matrix->split.terms, "partial",
                                    nn_format_json(matrix->split.partial))
                        : json_null();
    return json_pack(
        "{s:o,s:o,s:b,s:o,s:o,s:o,s:o,s:o}", "operands", nn_operands_json(&matrix->operands),
        "rounding", nn_rounding_json(matrix->operands.rounding), "saturates",
        matrix->operands.saturates, "probabilities", nn_format_json(matrix->probabilities),
        "block_sums", block_sums, "split", split, "winograd", nn_bits_json(matrix->winograd),
        "except", nn_set_json(NN_FAMILY_NAMES, matrix->except, NN_FAMILY_COUNT));
}
