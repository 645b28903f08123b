#include "report/diff.h"
#include "report/diff_steps.h"

#include <inttypes.h>

static json_t *distance_json(nn_distance distance)
{
    if (!distance.is_known)
        return json_null();
    return json_pack("{s:o,s:s}", "max", nn_json_number(distance.max), "unit",
                     nn_distance_unit(distance));
}

static json_t *op_json(const nn_diff_result *result, size_t layer)
{
    return json_integer(result->graph->layers[layer].index);
}

static json_t *hex_json(uint64_t word, int bits)
{
    char text[24];
    snprintf(text, sizeof text, "%0*" PRIx64, (bits + 3) / 4, word);
    return json_string(text);
}

static json_t *words_json(const nn_fault *f)
{
    json_t *list = json_array();
    for (size_t i = 0; i < f->word_count; i++) {
        const nn_wrong_word *w = &f->words[i];
        json_int_t distance = (json_int_t)(w->distance > INT64_MAX ? INT64_MAX : w->distance);
        nn_json_add(
            list, json_pack("{s:o,s:o,s:o,s:o}", "index", nn_json_count(w->index), "expected",
                            hex_json(w->expected, f->word_bits), "actual",
                            w->is_unwritten ? json_null() : hex_json(w->actual, f->word_bits),
                            "last_places", w->is_unwritten ? json_null() : json_integer(distance)));
    }
    return list;
}

static json_t *decibels_json(double noise)
{
    return isfinite(nn_snr_db(noise)) ? json_real(nn_snr_db(noise)) : json_null();
}

static json_t *effect_json(const nn_diff_result *result, const nn_effect *effect)
{
    json_t *json = distance_json(effect->distance);
    if (!effect->distance.is_known)
        return json;
    nn_json_set(json, "output", nn_json_text(result->graph->values[effect->value].name));
    nn_json_set(json, "changed", nn_json_count(effect->changed));
    nn_json_set(json, "snr_db", decibels_json(effect->noise));
    nn_json_set(json, "changes_class", json_boolean(effect->changes_class));
    nn_set_choice_json(json, &effect->choice);
    return json;
}

static json_t *fault_json(const nn_diff_result *result, const nn_fault *f)
{
    json_t *json = json_object(), *ops = json_array(), *rivals = json_array();
    for (size_t k = 0; k < f->rival_count; k++)
        nn_json_add(rivals, nn_json_text(f->rivals[k]));
    for (size_t k = 0; k < f->layer_count; k++)
        nn_json_add(ops, op_json(result, f->layers[k]));
    nn_json_set(json, "op", op_json(result, f->layer));
    nn_json_set(json, "ops", ops);
    nn_json_set(json, "cause", json_string(f->cause));
    nn_json_set(json, "rivals", rivals);
    nn_json_set(json, "evidence", nn_json_text(f->evidence));
    nn_json_set(json, "dump", nn_json_text(result->dumps[f->dump].name));
    if (result->dumps[f->dump].step.is_numbered)
        nn_json_set(json, "step", nn_json_count(f->first_step));
    nn_json_set(json, "tensor", json_integer(result->graph->values[f->value].index));
    nn_json_set(json, "differing", nn_json_count(f->differing));
    nn_json_set(json, "words", words_json(f));
    nn_json_set(json, "effect", effect_json(result, &f->effect));
    return json;
}

static json_t *layer_json(const nn_diff_result *result, const nn_layer_report *report)
{
    const nn_layer *layer = &result->graph->layers[report->layer];
    json_t *json = json_object();
    nn_json_set(json, "op", json_integer(layer->index));
    nn_json_set(json, "type", nn_json_text(layer->source_op));
    nn_json_set(json, "name", nn_json_text(layer->name));
    nn_json_set(json, "status", json_string(nn_layer_status_name(report->status)));
    nn_json_set(json, "basis", nn_json_text(nn_basis_name(report->basis)));
    nn_json_set(json, "isolated", distance_json(report->isolated));
    nn_json_set(json, "accumulated", distance_json(report->accumulated));
    nn_json_set(json, "resolution", distance_json(report->resolution));
    if (report->note)
        nn_json_set(json, "note", nn_json_text(report->note));
    return json;
}

static json_t *remarks_json(const nn_remarks *remarks)
{
    json_t *list = json_array();
    for (size_t i = 0; i < remarks->count; i++)
        nn_json_add(list, nn_json_text(remarks->items[i]));
    return list;
}

static json_t *dumps_json(const nn_diff_result *result)
{
    json_t *list = json_array();
    for (size_t d = 0; d < result->dump_count; d++) {
        const nn_dump *dump = &result->dumps[d];
        json_t *json = json_pack(
            "{s:o,s:o,s:o,s:o,s:o}", "path", nn_json_text(dump->name), "warnings",
            remarks_json(&dump->warnings), "assumed", remarks_json(&dump->assumptions), "ignored",
            remarks_json(&dump->ignored), "unmatched", remarks_json(&dump->unmatched));
        if (dump->step.is_numbered)
            nn_json_set(json, "step", nn_json_count(dump->step.number));
        nn_set_choice_json(json, &dump->step.choice);
        nn_json_add(list, json);
    }
    return list;
}

static json_t *groups_json(const nn_diff_result *result)
{
    json_t *list = json_array();
    for (size_t k = 0; k < result->group_count; k++) {
        const nn_fault_group *group = &result->groups[k];
        json_t *ops = json_array();
        for (size_t i = 0; i < group->layer_count; i++)
            nn_json_add(ops, op_json(result, group->layers[i]));
        nn_json_add(list, json_pack("{s:o,s:o}", "cause", nn_json_text(group->cause), "ops", ops));
    }
    return list;
}

static json_t *device_json(const nn_diff_result *result)
{
    nn_label label = nn_device_label(result);
    return json_pack("{s:o,s:b,s:o}", "description",
                     nn_json_text(label.text[0] ? label.text : "exact arithmetic"), "pinned",
                     result->device.is_pinned, "snr_db",
                     result->fault_count > 0 ? json_null() : decibels_json(result->noise));
}

static json_t *weakest_json(const nn_diff_result *result)
{
    if (!result->weakest)
        return json_null();
    json_t *json = distance_json(result->weakest->resolution);
    nn_json_set(json, "op", op_json(result, result->weakest->layer));
    return json;
}

json_t *nn_diff_json(const nn_diff_result *result)
{
    json_t *json = nn_json_report(), *faults = json_array(), *layers = json_array(),
           *unexercised = json_array();
    for (size_t i = 0; i < result->fault_count; i++)
        nn_json_add(faults, fault_json(result, &result->faults[i]));
    for (size_t i = 0; i < result->layer_count; i++)
        nn_json_add(layers, layer_json(result, &result->layers[i]));
    nn_label sentences[NN_MAX_UNEXERCISED];
    for (size_t i = 0, count = nn_unexercised(result, sentences); i < count; i++)
        nn_json_add(unexercised, nn_json_text(sentences[i].text));

    nn_json_set(json, "verdict", json_string(nn_verdict_name(result->verdict)));
    nn_json_set(json, "summary", nn_json_text(nn_verdict_sentence(result).text));
    nn_json_set(json, "worst_fault",
                result->worst_fault ? fault_json(result, result->worst_fault) : json_null());
    nn_json_set(json, "first_fault",
                result->first_fault ? fault_json(result, result->first_fault) : json_null());
    nn_json_set(json, "groups", groups_json(result));
    nn_json_set(json, "faults", faults);
    nn_json_set(json, "device", device_json(result));
    nn_json_set(json, "resolution", weakest_json(result));
    nn_json_set(json, "arithmetic", nn_json_text(result->arithmetic));
    nn_json_set(json, "profile", nn_json_text(result->profile));
    nn_json_set(json, "precision", nn_json_text(nn_format_name(result->precision)));
    nn_json_set(json, "coverage",
                json_pack("{s:o,s:o}", "checked", nn_json_count(result->checked_count), "layers",
                          nn_json_count(result->layer_count)));
    nn_json_set(json, "next_cut",
                result->next_cut < 0 ? json_null() : op_json(result, (size_t)result->next_cut));
    nn_json_set(json, "unexercised", unexercised);
    nn_json_set(json, "notes", remarks_json(&result->notes));
    nn_json_set(json, "dumps", dumps_json(result));
    nn_json_set(json, "layers", layers);
    return json;
}
