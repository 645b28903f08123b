/* Writes a profile in the form that profile_file.c reads. */
#include "formats/config/profile_file.h"

#include "formats/config/profile_parts.h"

json_t *nn_rule_json(nn_rule rule)
{
    return nn_json_choice(NN_RULE_NAMES, (int)rule);
}

/* NULL for all of them. */
static json_t *set_json(const char *names, unsigned set, int count)
{
    return set == NN_BIT(count) - 1 ? NULL : nn_set_json(names, set, count);
}

static json_t *entry_json(unsigned families, unsigned widths, const nn_dialect *d)
{
    bool is_float = d->rule == NN_RULE_FLOAT32 || d->rule == NN_RULE_FLOAT64;
    return json_pack("{s:o*,s:o*,s:o,s:i,s:o,s:o,s:i}", "families",
                     set_json(NN_FAMILY_NAMES, families, NN_FAMILY_COUNT), "types",
                     set_json(NN_WIDTH_NAMES, widths, NN_WIDTH_COUNT), "rule",
                     nn_rule_json(d->rule), "multiplier_bits",
                     d->multiplier_bits && !is_float ? d->multiplier_bits : 32, "derivation",
                     nn_json_choice(NN_DERIVATION_NAMES, (int)d->derivation), "algorithm",
                     nn_json_choice(NN_ALGORITHM_NAMES, (int)d->algorithm), "group", d->group);
}

/* The types for which a family has this dialect. */
static unsigned widths_with(const nn_integer_rules *rules, int family, const nn_dialect *wanted)
{
    unsigned widths = 0;
    for (int width = 0; width < NN_WIDTH_COUNT; width++) {
        const nn_dialect *d = &rules->dialect[family][width];
        if (d->algorithm == wanted->algorithm && d->rule == wanted->rule &&
            d->derivation == wanted->derivation && d->multiplier_bits == wanted->multiplier_bits &&
            d->group == wanted->group)
            widths |= NN_BIT(width);
    }
    return widths;
}

/* One entry for everything, then the exceptions. */
static json_t *rescale_json(const nn_integer_rules *rules)
{
    const nn_dialect *usual = &rules->dialect[NN_FAMILY_OTHER][NN_WIDTH_INT8];
    json_t *list = json_pack(
        "[o]", entry_json(NN_BIT(NN_FAMILY_COUNT) - 1, NN_BIT(NN_WIDTH_COUNT) - 1, usual));
    unsigned covered[NN_FAMILY_COUNT];
    for (int family = 0; family < NN_FAMILY_COUNT; family++)
        covered[family] = widths_with(rules, family, usual);
    for (int family = 0; family < NN_FAMILY_COUNT; family++)
        for (int width = 0; width < NN_WIDTH_COUNT; width++) {
            if (covered[family] & NN_BIT(width))
                continue;
            const nn_dialect *dialect = &rules->dialect[family][width];
            unsigned widths = widths_with(rules, family, dialect), families = 0;
            for (int other = family; other < NN_FAMILY_COUNT; other++)
                if (widths_with(rules, other, dialect) == widths) {
                    families |= NN_BIT(other);
                    covered[other] |= widths;
                }
            json_array_append_new(list, entry_json(families, widths, dialect));
        }
    return list;
}

static json_t *by_family_json(const nn_profile *profile)
{
    json_t *all = json_object();
    for (int family = 0; family < NN_FAMILY_COUNT; family++) {
        nn_family_formats own = profile->by_family[family];
        if (!own.product && !own.accumulator)
            continue;
        json_t *name = nn_json_choice(NN_FAMILY_NAMES, family);
        json_object_set_new(
            all, json_string_value(name),
            json_pack("{s:o*,s:o*}", "product", own.product ? nn_format_json(own.product) : NULL,
                      "accumulator", own.accumulator ? nn_format_json(own.accumulator) : NULL));
        json_decref(name);
    }
    return all;
}

json_t *nn_profile_json(const nn_profile *profile)
{
    const nn_sum_order *o = &profile->order;
    const nn_real_rules *r = &profile->real;
    const nn_integer_rules *n = &profile->integer;
    json_t *order =
        json_pack("{s:i,s:o,s:b,s:o,s:o}", "lanes", o->lanes > 0 ? o->lanes : 1, "join",
                  nn_json_choice(NN_JOIN_NAMES, o->tree), "lane_accumulators", o->lane_accumulators,
                  "bias", nn_json_choice(NN_BIAS_NAMES, o->bias_first), "channels",
                  nn_json_choice(NN_CHANNEL_NAMES, o->channels_outermost));
    json_t *rounding =
        json_pack("{s:o,s:o,s:o,s:o}", "inputs", nn_rounding_json(r->inputs), "weights",
                  nn_rounding_json(r->weights), "results", nn_rounding_json(r->results),
                  "arithmetic", nn_rounding_json(r->arithmetic));
    json_t *real =
        json_pack("{s:o,s:o,s:o,s:o,s:o,s:b,s:o,s:o,s:o}", "precision",
                  nn_format_json(r->precision), "product", nn_format_json(r->product),
                  "accumulator", nn_format_json(r->accumulator), "rounding", rounding, "adder",
                  nn_json_choice(NN_ADDER_NAMES, (int)r->adder), "flush_subnormals",
                  r->flush_subnormals, "reciprocal_bits", nn_bits_json(r->reciprocal_bits),
                  "root_bits", nn_bits_json(r->root_bits), "by_family", by_family_json(profile));
    json_t *integer = json_pack(
        "{s:o,s:o,s:o,s:o,s:o,s:o}", "product_bits", nn_bits_json(n->product_bits),
        "accumulator_bits", nn_bits_json(n->accumulator_bits), "overflow",
        nn_json_choice(NN_OVERFLOW_NAMES, n->saturates), "rounding", nn_rounding_json(n->rounding),
        "inside", nn_format_json(n->inside), "rescale", rescale_json(n));
    return json_pack("{s:i,s:s,s:s,s:o,s:o,s:o,s:o,s:o*,s:o*}", "format", NN_PROFILE_FORMAT, "name",
                     profile->name, "summary", profile->summary, "order", order, "real", real,
                     "matrix", nn_matrix_section_json(profile), "integer", integer, "fixed",
                     nn_fixed_section_json(&profile->fixed), "accuracy",
                     nn_accuracy_section_json(&profile->device));
}
