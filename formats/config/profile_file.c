#include "formats/config/profile_file.h"

#include "formats/config/hls4ml_file.h"
#include "formats/config/profile_parts.h"
#include "formats/io/folder.h"
#include "formats/io/utf8.h"

#include <string.h>

static nn_status read_order(const json_t *json, nn_profile *profile, nn_error *error)
{
    nn_sum_order *order = &profile->order;
    NN_TRY(nn_json_only_keys(json, "lanes|join|lane_accumulators|bias|channels", error));
    NN_TRY(nn_json_get_int(json, "lanes", 1, NN_MAX_LANES, &order->lanes, error));
    NN_GET_ENUM(json, "join", NN_JOIN_NAMES, order->tree, error);
    NN_GET_ENUM(json, "bias", NN_BIAS_NAMES, order->bias_first, error);
    NN_GET_ENUM(json, "channels", NN_CHANNEL_NAMES, order->channels_outermost, error);
    return nn_json_get_bool(json, "lane_accumulators", &order->lane_accumulators, error);
}

static nn_status read_roundings(const json_t *json, nn_real_rules *real, nn_error *error)
{
    NN_TRY(nn_json_only_keys(json, "inputs|weights|results|arithmetic", error));
    NN_GET_ENUM(json, "inputs", NN_ROUNDING_NAMES, real->inputs, error);
    NN_GET_ENUM(json, "weights", NN_ROUNDING_NAMES, real->weights, error);
    NN_GET_ENUM(json, "results", NN_ROUNDING_NAMES, real->results, error);
    NN_GET_ENUM(json, "arithmetic", NN_ROUNDING_NAMES, real->arithmetic, error);
    return NN_OK;
}

static nn_status read_family_formats(const json_t *json, nn_family_formats *formats,
                                     nn_error *error)
{
    NN_TRY(nn_json_only_keys(json, "product|accumulator", error));
    NN_TRY(nn_json_get_format(json, "product", &formats->product, error));
    return nn_json_get_format(json, "accumulator", &formats->accumulator, error);
}

static nn_status read_by_family(json_t *json, nn_profile *profile, nn_error *error)
{
    const char *name;
    json_t *entry;
    NN_TRY(nn_json_only_keys(json, NN_FAMILY_NAMES, error));
    json_object_foreach(json, name, entry)
    {
        int family = nn_choice_position(NN_FAMILY_NAMES, name);
        if (read_family_formats(entry, &profile->by_family[family], error) != NN_OK)
            return nn_error_within(error, "\"%s\"", name);
    }
    return NN_OK;
}

static nn_status read_real(const json_t *json, nn_profile *profile, nn_error *error)
{
    nn_real_rules *real = &profile->real;
    NN_TRY(nn_json_only_keys(json,
                             "precision|product|accumulator|rounding|adder|flush_subnormals|"
                             "reciprocal_bits|root_bits|by_family",
                             error));
    NN_TRY(nn_json_get_format(json, "precision", &real->precision, error));
    NN_TRY(nn_json_get_format(json, "product", &real->product, error));
    NN_TRY(nn_json_get_format(json, "accumulator", &real->accumulator, error));
    NN_TRY(nn_json_get_bool(json, "flush_subnormals", &real->flush_subnormals, error));
    NN_GET_ENUM(json, "adder", NN_ADDER_NAMES, real->adder, error);
    NN_TRY(nn_json_get_bits(json, "reciprocal_bits", 2, 24, &real->reciprocal_bits, error));
    NN_TRY(nn_json_get_bits(json, "root_bits", 2, 24, &real->root_bits, error));
    json_t *by_family = json_object_get(json, "by_family");
    if (by_family && read_by_family(by_family, profile, error) != NN_OK)
        return nn_error_within(error, "\"by_family\"");

    const json_t *rounding = json_object_get(json, "rounding");
    if (json_is_object(rounding)) {
        if (read_roundings(rounding, real, error) != NN_OK)
            return nn_error_within(error, "\"rounding\"");
    } else if (rounding) {
        NN_GET_ENUM(json, "rounding", NN_ROUNDING_NAMES, real->arithmetic, error);
        real->inputs = real->weights = real->results = real->arithmetic;
    }

    NN_CHECK(error, nn_fits_float32(real->precision), "\"precision\" cannot be wider than float32");
    NN_CHECK(
        error,
        real->adder != NN_ADDER_FPGA ||
            (real->precision == NN_FORMAT_BF16 && real->product == NN_FORMAT_BF16 &&
             real->accumulator == NN_FORMAT_BF16 && real->arithmetic == NN_TOWARD_ZERO &&
             real->reciprocal_bits == 0 && real->root_bits == 0 &&
             json_object_size(by_family) == 0),
        "the \"fpga\" adder is a fixed circuit with bf16 formats and toward-zero arithmetic; for "
        "anything else, set \"adder\" to \"ieee\"");
    return NN_OK;
}

/* All of them if the key is absent. */
static nn_status get_set(const json_t *object, const char *key, const char *names, unsigned *set,
                         nn_error *error)
{
    *set = ~0U;
    NN_TRY(nn_json_get_set(object, key, names, set, error));
    NN_CHECK(error, *set != 0, "\"%s\" is empty; leave it out to mean all", key);
    return NN_OK;
}

static nn_status read_dialect(const json_t *json, nn_dialect *dialect, nn_error *error)
{
    NN_GET_ENUM(json, "algorithm", NN_ALGORITHM_NAMES, dialect->algorithm, error);
    NN_GET_ENUM(json, "rule", NN_RULE_NAMES, dialect->rule, error);
    NN_GET_ENUM(json, "derivation", NN_DERIVATION_NAMES, dialect->derivation, error);
    NN_TRY(nn_json_get_int(json, "multiplier_bits", 2, 32, &dialect->multiplier_bits, error));
    NN_TRY(nn_json_get_int(json, "group", 0, 1 << 16, &dialect->group, error));
    if (dialect->multiplier_bits == 32)
        dialect->multiplier_bits = 0;
    bool is_float = dialect->rule == NN_RULE_FLOAT32 || dialect->rule == NN_RULE_FLOAT64;
    NN_CHECK(
        error, !is_float || !dialect->multiplier_bits || !json_object_get(json, "multiplier_bits"),
        "\"multiplier_bits\" would have no effect where the rule is float32 or float64; give a "
        "\"rule\" too, such as \"single\"");
    if (is_float)
        dialect->multiplier_bits = 0;
    return NN_OK;
}

static nn_status read_rescale(const json_t *json, nn_integer_rules *integer, nn_error *error)
{
    unsigned families, widths;
    NN_TRY(nn_json_only_keys(json, "families|types|rule|multiplier_bits|derivation|algorithm|group",
                             error));
    NN_TRY(get_set(json, "families", NN_FAMILY_NAMES, &families, error));
    NN_TRY(get_set(json, "types", NN_WIDTH_NAMES, &widths, error));
    for (int family = 0; family < NN_FAMILY_COUNT; family++)
        for (int width = 0; width < NN_WIDTH_COUNT; width++)
            if (families & NN_BIT(family) && widths & NN_BIT(width))
                NN_TRY(read_dialect(json, &integer->dialect[family][width], error));
    return NN_OK;
}

static nn_status read_integer(const json_t *json, nn_profile *profile, nn_error *error)
{
    nn_integer_rules *integer = &profile->integer;
    NN_TRY(nn_json_only_keys(json, "product_bits|accumulator_bits|overflow|rounding|inside|rescale",
                             error));
    NN_TRY(nn_json_get_bits(json, "product_bits", 2, 64, &integer->product_bits, error));
    NN_TRY(nn_json_get_bits(json, "accumulator_bits", 2, 64, &integer->accumulator_bits, error));
    NN_GET_ENUM(json, "overflow", NN_OVERFLOW_NAMES, integer->saturates, error);
    NN_GET_ENUM(json, "rounding", NN_ROUNDING_NAMES, integer->rounding, error);

    if (json_is_null(json_object_get(json, "inside")))
        integer->inside = NN_FORMAT_UNSET;
    else
        NN_TRY(nn_get_narrow_format(json, "inside", &integer->inside, error));

    const json_t *rescale = json_object_get(json, "rescale");
    size_t count = json_is_array(rescale) ? json_array_size(rescale) : rescale != NULL;
    for (size_t i = 0; i < count; i++)
        if (read_rescale(json_is_array(rescale) ? json_array_get(rescale, i) : rescale, integer,
                         error) != NN_OK)
            return nn_error_within(error, "entry %zu of \"rescale\"", i + 1);
    return NN_OK;
}

/* "other" had these two families in it. */
static void spell_out_other(json_t *change)
{
    json_t *families = json_object_get(change, "families");
    unsigned set = 0;
    nn_error ignored; /* the reader reports it */
    if (!families ||
        nn_json_get_set(change, "families", NN_FAMILY_NAMES, &set, &ignored) != NN_OK ||
        !(set & NN_BIT(NN_FAMILY_OTHER)))
        return;
    set |= NN_BIT(NN_FAMILY_NORMALIZATION) | NN_BIT(NN_FAMILY_ATTENTION);
    json_object_set_new(change, "families", nn_set_json(NN_FAMILY_NAMES, set, NN_FAMILY_COUNT));
}

static void migrate_from_format_1(json_t *root)
{
    static const char *const format_keys[] = {"precision", "product", "accumulator"};
    json_t *real = json_object_get(root, "real");
    for (size_t i = 0; i < NN_LENGTH(format_keys); i++) {
        const char *name = json_string_value(json_object_get(real, format_keys[i]));
        if (name && strcmp(name, "e4m3") == 0)
            json_object_set_new(real, format_keys[i], nn_format_json(NN_FORMAT_E4M3_IEEE));
    }
    json_t *rescale = json_object_get(json_object_get(root, "integer"), "rescale");
    spell_out_other(rescale);
    for (size_t i = 0; i < json_array_size(rescale); i++)
        spell_out_other(json_array_get(rescale, i));
}

static nn_status profile_from_json(json_t *root, nn_profile *profile, nn_arena *arena,
                                   nn_error *error)
{
    static const struct {
        const char *key;
        nn_status (*read)(const json_t *, nn_profile *, nn_error *);
    } sections[] = {{"order", read_order},
                    {"real", read_real},
                    {"matrix", nn_read_matrix_section},
                    {"integer", read_integer}};
    const char *base = "litert", *name = "custom", *summary = "";
    int format = 1;
    NN_TRY(nn_json_only_keys(
        root, "format|name|summary|base|order|real|matrix|integer|fixed|accuracy", error));
    NN_TRY(nn_json_get_int(root, "format", 1, NN_PROFILE_FORMAT, &format, error));
    if (format == 1)
        migrate_from_format_1(root);
    NN_TRY(nn_json_get_text(root, "base", &base, error));
    NN_TRY(nn_json_get_text(root, "name", &name, error));
    NN_TRY(nn_json_get_text(root, "summary", &summary, error));
    NN_CHECK(error, nn_profile_find(base, profile),
             "the base \"%.60s\" is not a built-in profile; nnref profiles lists them", base);
    profile->name = nn_arena_text(arena, name, strlen(name));
    profile->summary = nn_arena_text(arena, summary, strlen(summary));
    if (!profile->name || !profile->summary)
        return nn_out_of_memory(error);
    for (size_t i = 0; i < NN_LENGTH(sections); i++) {
        const json_t *section = json_object_get(root, sections[i].key);
        if (section && sections[i].read(section, profile, error) != NN_OK)
            return nn_error_within(error, "\"%s\"", sections[i].key);
    }
    const json_t *fixed = json_object_get(root, "fixed");
    if (fixed && nn_read_fixed_section(fixed, &profile->fixed, arena, error) != NN_OK)
        return nn_error_within(error, "\"fixed\"");
    NN_CHECK(error, !fixed || profile->real.precision == NN_FORMAT_F32,
             "\"fixed\" needs float32 tensors, and \"precision\" is narrower");
    const json_t *accuracy = json_object_get(root, "accuracy");
    if (accuracy && nn_read_accuracy_section(accuracy, &profile->device, arena, error) != NN_OK)
        return nn_error_within(error, "\"accuracy\"");
    return NN_OK;
}

static nn_status refuse_name(const char *name, nn_error *error)
{
    char names[384] = "";
    for (size_t i = 0; i < nn_profile_count(); i++)
        snprintf(names + strlen(names), sizeof names - strlen(names), "%s%s", i ? ", " : "",
                 nn_profile_at(i).name);
    return nn_fail(error, NN_INVALID,
                   "%s: there is no such profile or file; the built-in profiles are %s", name,
                   names);
}

/* An edited copy of a built-in profile must not pass for it in a report. */
static bool needs_own_name(const json_t *root, const nn_profile *profile)
{
    nn_profile namesake;
    if (!nn_profile_find(profile->name, &namesake))
        return !json_object_get(root, "name");
    namesake.summary = profile->summary;
    json_t *ours = nn_profile_json(profile), *theirs = nn_profile_json(&namesake);
    bool differs = !json_equal(ours, theirs);
    json_decref(ours);
    json_decref(theirs);
    return differs;
}

static nn_status load_profile_json(const char *path, json_t **root, nn_error *error)
{
    const char *dot = strrchr(path, '.');
    bool is_yaml = dot && nn_choice_in_any_case(".yml|.yaml", dot) >= 0;
    NN_TRY((is_yaml ? nn_load_hls4ml_yaml : nn_json_load)(path, root, error));
    if (!nn_is_hls4ml_config(*root))
        return NN_OK;
    json_t *config = *root;
    nn_status status = nn_profile_of_hls4ml(config, root, error);
    json_decref(config);
    if (status == NN_OK)
        return NN_OK;
    json_decref(*root);
    return nn_error_within(error, "%s", path);
}

nn_status nn_open_profile(const char *name_or_path, nn_profile *profile, nn_arena *arena,
                          nn_error *error)
{
    if (nn_profile_find(name_or_path, profile))
        return NN_OK;
    if (!nn_path_exists(name_or_path))
        return refuse_name(name_or_path, error);
    json_t *root;
    NN_TRY(load_profile_json(name_or_path, &root, error));
    nn_status status = profile_from_json(root, profile, arena, error);
    if (status == NN_OK && needs_own_name(root, profile)) {
        const char *slash = strrchr(name_or_path, '/');
        profile->name = nn_utf8_clean(arena, slash ? slash + 1 : name_or_path);
        status = profile->name ? NN_OK : nn_out_of_memory(error);
    }
    json_decref(root);
    return status == NN_OK ? NN_OK : nn_error_within(error, "%s", name_or_path);
}
