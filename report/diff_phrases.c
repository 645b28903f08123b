#include "report/diff.h"

#include <math.h>
#include <string.h>

const char *nn_distance_unit(nn_distance distance)
{
    return distance.in_steps ? "steps" : "peak";
}

nn_label nn_distance_label(nn_distance d)
{
    nn_label label = {"-"};
    if (!d.is_known)
        return label;
    if (d.max == 0 || !isfinite(d.max))
        snprintf(label.text, sizeof label.text, "%s", d.max == 0 ? "0" : "not finite");
    else if (!d.in_steps)
        snprintf(label.text, sizeof label.text, d.max < 0.01 ? "%.1e of peak" : "%.2g of peak",
                 d.max);
    else
        snprintf(label.text, sizeof label.text, "%.*f step%s",
                 d.max < 10 && d.max != floor(d.max) ? 2 : 0, d.max, d.max == 1 ? "" : "s");
    return label;
}

const nn_fault *nn_fault_of(const nn_diff_result *result, size_t layer)
{
    for (size_t i = 0; i < result->fault_count; i++)
        if (result->faults[i].layer == layer)
            return &result->faults[i];
    return NULL;
}

nn_label nn_effect_label(const nn_diff_result *result, const nn_effect *effect)
{
    nn_label label = {""}, output = {"the output"};
    if (!effect->distance.is_known)
        return label;
    if (effect->changed == 0)
        return (nn_label){"does not reach the output on this input"};
    if (result->graph->outputs.count > 1)
        snprintf(output.text, sizeof output.text, "output %.300s",
                 nn_short_name(result->graph->values[effect->value].name, 40).text);
    int used =
        snprintf(label.text, sizeof label.text, "moves %s of the %s values of %.300s, %s %.40s",
                 nn_grouped(effect->changed).text, nn_grouped(effect->count).text, output.text,
                 isfinite(effect->distance.max) ? "by up to" : "some to values that are",
                 nn_distance_label(effect->distance).text);
    if (effect->changes_class && used > 0 && (size_t)used < sizeof label.text)
        snprintf(label.text + used, sizeof label.text - (size_t)used,
                 ", and turns the top class from %zu into %zu", effect->sound_class,
                 effect->faulty_class);
    return label;
}

static int op_of(const nn_diff_result *result, size_t layer)
{
    return result->graph->layers[layer].index;
}

static nn_sentence failure_sentence(const nn_diff_result *result)
{
    nn_sentence s;
    const nn_fault *first = &result->faults[0];
    size_t others = 0;
    for (size_t i = 1; i < result->fault_count; i++)
        others += result->faults[i].layer != result->faults[i - 1].layer;
    char more[64] = "";
    if (others > 0)
        snprintf(more, sizeof more, " %zu later layer%s faulty too.", others,
                 others == 1 ? " is" : "s are");
    snprintf(s.text, sizeof s.text, "%.800s (%s).%s", first->evidence, first->cause, more);
    return s;
}

static nn_sentence incomplete_sentence(const nn_diff_result *result)
{
    nn_sentence s = {"the dump holds no layer's output."};
    size_t checked = result->checked_count, count = result->layer_count;
    for (size_t i = 0; i < count; i++) {
        const nn_layer_report *layer = &result->layers[i];
        if (layer->status != NN_LAYER_UNCHECKED)
            continue;
        snprintf(s.text, sizeof s.text,
                 "no fault found, but %zu of %zu layers could not be judged. The first is op %d: "
                 "%.600s.",
                 count - checked, count, op_of(result, layer->layer),
                 layer->note ? layer->note : "it is not dumped");
        return s;
    }
    for (size_t d = 0; d < result->dump_count; d++) {
        const nn_remarks *unmatched = &result->dumps[d].unmatched;
        if (unmatched->count == 0)
            continue;
        snprintf(s.text, sizeof s.text,
                 "no fault found, but %zu dumped tensor%s no place in the model, such as \"%s\".",
                 unmatched->count, unmatched->count == 1 ? " has" : "s have",
                 nn_short_name(unmatched->items[0], 60).text);
        return s;
    }
    return result->notes.count > 0 ? (nn_sentence){"no fault found, but part of the dump could not "
                                                   "be judged; see the notes."}
                                   : s;
}

static nn_sentence pass_sentence(const nn_diff_result *result)
{
    nn_sentence s;
    char layers[96];
    if (result->layer_count == 1)
        snprintf(layers, sizeof layers, "the layer is");
    else
        snprintf(layers, sizeof layers, "all %zu layers are", result->layer_count);
    char dumps[48] = "";
    if (result->dump_count > 1)
        snprintf(dumps, sizeof dumps, " in all %zu dumps", result->dump_count);
    if (!result->arithmetic)
        snprintf(s.text, sizeof s.text, "%s sound%s; what differs from %.100s is legal rounding.",
                 layers, dumps, result->profile);
    else if (strcmp(result->arithmetic, "coarse") == 0)
        snprintf(s.text, sizeof s.text, "%s sound%s, some only by an NPU's coarse arithmetic.",
                 layers, dumps);
    else
        snprintf(s.text, sizeof s.text, "%s sound%s, and the profile %.100s reproduces every bit.",
                 layers, dumps, result->arithmetic);
    return s;
}

nn_sentence nn_verdict_sentence(const nn_diff_result *result)
{
    if (result->verdict == NN_VERDICT_FAIL)
        return failure_sentence(result);
    return result->verdict == NN_VERDICT_PASS ? pass_sentence(result) : incomplete_sentence(result);
}

/* "op 3, 5 and 9 others" */
static nn_label idle_layers(const nn_diff_result *result, bool high)
{
    enum { SHOWN = 4 };
    nn_label label = {""};
    size_t count = 0, used = 0;
    for (size_t i = 0; i < result->layer_count; i++) {
        const nn_layer_report *layer = &result->layers[i];
        if ((high ? layer->idle_high : layer->idle_low) && count++ < SHOWN)
            used += (size_t)snprintf(label.text + used, sizeof label.text - used, "%sop %d",
                                     count > 1 ? ", " : "", op_of(result, layer->layer));
    }
    if (count > SHOWN)
        snprintf(label.text + used, sizeof label.text - used, " and %zu more", count - SHOWN);
    return label;
}

size_t nn_unexercised(const nn_diff_result *result, nn_label sentences[NN_MAX_UNEXERCISED])
{
    size_t count = 0;
    for (int high = 0; high < 2; high++) {
        nn_label layers = idle_layers(result, high);
        if (layers.text[0])
            snprintf(sentences[count++].text, sizeof sentences->text,
                     "the fused activation never clamped from %s in %.200s",
                     high ? "above" : "below", layers.text);
    }
    int bits = 0;
    for (size_t i = 0; i < result->layer_count; i++)
        bits =
            result->layers[i].accumulator_bits > bits ? result->layers[i].accumulator_bits : bits;
    if (bits > 0 && bits < 32)
        snprintf(sentences[count++].text, sizeof sentences->text,
                 "no accumulator took more than %d bits, so a register that narrow would pass too",
                 bits);
    return count;
}
