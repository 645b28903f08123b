#include "report/probe.h"

#include "formats/config/profile_names.h"
#include "report/diff.h"

#include <stdarg.h>
#include <string.h>

static void say(nn_label *label, const char *format, ...) NN_PRINTF(2, 3);
static void say(nn_label *label, const char *format, ...)
{
    size_t used = strlen(label->text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(label->text + used, sizeof label->text - used, format, arguments);
    va_end(arguments);
}

static nn_label choice(const char *choices, int position)
{
    nn_label label = {""};
    size_t length = 0;
    const char *word = nn_choice_at(choices, position, &length);
    say(&label, "%.*s", (int)length, word ? word : "");
    return label;
}

nn_label nn_family_label(nn_family family)
{
    return choice(NN_FAMILY_NAMES, (int)family);
}

static nn_label integer_label(const nn_profile *p, const nn_agreement *a)
{
    const nn_dialect *d = nn_dialect_of(p, a->family, a->type);
    bool has_weights = nn_has_weights(a->family), is_real = d->algorithm == NN_ALGORITHM_REAL;
    nn_label label = {""};
    if (has_weights && a->distance.is_known && !a->distance.in_steps) {
        say(&label, "dynamic range, the %s kernel",
            choice(NN_ALGORITHM_NAMES, (int)d->algorithm).text);
        return label;
    }
    if (is_real)
        say(&label, "the real result, %s",
            choice(NN_ROUNDING_NAMES, (int)p->integer.rounding).text);
    else if (!has_weights)
        say(&label, "the %s kernel", choice(NN_ALGORITHM_NAMES, (int)d->algorithm).text);
    if (is_real ||
        !(has_weights || (a->family <= NN_FAMILY_MUL && d->algorithm != NN_ALGORITHM_XNNPACK)))
        return label;
    say(&label, "%srule %s", has_weights ? "" : ", ", choice(NN_RULE_NAMES, (int)d->rule).text);
    if (d->rule != NN_RULE_FLOAT32 && d->rule != NN_RULE_FLOAT64 &&
        (has_weights || d->multiplier_bits))
        say(&label, ", %d-bit multiplier", d->multiplier_bits ? d->multiplier_bits : 32);
    if (d->group)
        say(&label, ", in groups of %d", d->group);
    if (has_weights && p->integer.accumulator_bits)
        say(&label, ", sums %s at %d bits", p->integer.saturates ? "saturate" : "wrap",
            p->integer.accumulator_bits);
    if (has_weights && p->integer.product_bits)
        say(&label, ", %d-bit products", p->integer.product_bits);
    return label;
}

static void say_engine(nn_label *label, const nn_matrix_rules *matrix)
{
    const nn_block_sum *block = matrix->block_sums;
    nn_format_label operands = nn_label_of_operands(&matrix->operands);
    if (nn_rounds_operands(&matrix->operands))
        say(label, ", %s operands", operands.text[0] ? operands.text : "block");
    if (matrix->block_sum_count > 0)
        say(label, ", blocks of %d", block->terms);
    if (matrix->block_sum_count > 0 && block->fraction_bits > 0)
        say(label, " cut to %d bits", block->fraction_bits);
    if (matrix->split.terms > 0)
        say(label, ", parts of %d in %s", matrix->split.terms,
            nn_label_of_format(matrix->split.partial).text);
}

static nn_label float_label(const nn_profile *p, const nn_agreement *a)
{
    nn_real_rules rules = nn_family_math(p, a->family, NN_FORMAT_UNSET, NN_F32, false).rules;
    bool has_weights = nn_has_weights(a->family);
    bool has_engine = has_weights && !(p->matrix.except & NN_BIT(a->family));
    nn_label label = {""};
    say(&label, "%s", nn_label_of_format(rules.precision).text);
    if (has_engine)
        say_engine(&label, &p->matrix);
    if (!has_engine || p->matrix.block_sum_count == 0) {
        if (rules.accumulator != rules.precision)
            say(&label, ", computed in %s", nn_label_of_format(rules.accumulator).text);
        if (has_weights && rules.product == NN_FORMAT_F64)
            say(&label, ", fused multiply-adds");
        if (has_weights && p->order.lanes > 1)
            say(&label, ", %d lanes", p->order.lanes);
    }
    if (has_weights && p->order.bias_first)
        say(&label, ", bias first");
    if (rules.flush_subnormals)
        say(&label, ", flushes to zero");
    return label;
}

static nn_label arithmetic_label(const nn_probe_result *r, const nn_agreement *a)
{
    return (a->is_integer ? integer_label : float_label)(&r->profile, a);
}

static nn_label accuracy_label(const nn_agreement *a)
{
    nn_label label = {""};
    if (nn_is_bit_for_bit(a))
        say(&label, "bit for bit");
    else if (a->values == 0)
        say(&label, "not checked");
    else if (a->misses == 0)
        say(&label, "equal, but not in the experiments");
    else
        say(&label, "%s differ, by up to %s", nn_grouped(a->misses).text,
            nn_distance_label(a->distance).text);
    return label;
}

static size_t count_exact(const nn_probe_result *r)
{
    size_t count = 0;
    for (size_t k = 0; k < r->family_count; k++)
        count += nn_is_bit_for_bit(&r->families[k]);
    return count;
}

void nn_print_probe(FILE *stream, const nn_probe_result *r, const char *folder)
{
    int width = 12;
    for (size_t k = 0; k < r->family_count; k++)
        if ((int)strlen(accuracy_label(&r->families[k]).text) > width)
            width = (int)strlen(accuracy_label(&r->families[k]).text);
    fprintf(stream, "%-16s %-8s %12s  %-*s  %s\n", "family", "type", "fresh values", width,
            "result", "arithmetic");
    for (const nn_agreement *a = r->families; a < r->families + r->family_count; a++)
        fprintf(stream, "%-16s %-8s %12s  %-*s  %s%s\n", nn_family_label(a->family).text,
                nn_types[a->type].name, nn_grouped(a->values).text, width, accuracy_label(a).text,
                nn_is_bit_for_bit(a) ? "" : "nearest: ", arithmetic_label(r, a).text);
    fputc('\n', stream);
    for (size_t i = 0; i < r->notes.count; i++) {
        fputs("Note: ", stream);
        nn_print_text(stream, r->notes.items[i]);
        fputs(".\n", stream);
    }
    if (r->built_in)
        fprintf(stream, "The built-in profile %s gives the same bits.\n", r->built_in);
    nn_print_text(stream, folder);
    fprintf(stream,
            "/profile.json gives the device's bits in %zu of %zu families, after %zu runs.\n",
            count_exact(r), r->family_count, r->runs + r->reused);
}

static json_t *agreement_json(const nn_probe_result *r, const nn_agreement *a)
{
    json_t *distance = a->distance.is_known
                           ? json_pack("{s:o,s:s}", "max", nn_json_number(a->distance.max), "unit",
                                       nn_distance_unit(a->distance))
                           : json_null();
    return json_pack("{s:s,s:s,s:b,s:s,s:s,s:o,s:o,s:o,s:o}", "family",
                     nn_family_label(a->family).text, "type", nn_types[a->type].name, "bit_for_bit",
                     nn_is_bit_for_bit(a), "result", accuracy_label(a).text, "arithmetic",
                     arithmetic_label(r, a).text, "layers", nn_json_count(a->layers), "values",
                     nn_json_count(a->values), "differing", nn_json_count(a->misses), "distance",
                     distance);
}

json_t *nn_probe_json(const nn_probe_result *r)
{
    json_t *json = nn_json_report(), *families = json_array(), *notes = json_array();
    for (size_t k = 0; k < r->family_count; k++)
        nn_json_add(families, agreement_json(r, &r->families[k]));
    for (size_t i = 0; i < r->notes.count; i++)
        nn_json_add(notes, nn_json_text(r->notes.items[i]));
    nn_json_set(json, "bit_for_bit", json_boolean(count_exact(r) == r->family_count));
    nn_json_set(json, "built_in", nn_json_text(r->built_in));
    nn_json_set(json, "families", families);
    nn_json_set(json, "runs", nn_json_count(r->runs));
    nn_json_set(json, "reused", nn_json_count(r->reused));
    nn_json_set(json, "deterministic", json_boolean(r->is_deterministic));
    nn_json_set(json, "notes", notes);
    return json;
}
