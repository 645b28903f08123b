#include "report/diff.h"
#include "report/diff_steps.h"

#include <math.h>
#include <stdarg.h>
#include <string.h>

static void append(char *text, size_t size, const char *format, ...) NN_PRINTF(3, 4);
static void append(char *text, size_t size, const char *format, ...)
{
    size_t used = strlen(text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text + used, size - used, format, arguments);
    va_end(arguments);
}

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

double nn_snr_db(double noise)
{
    return -10 * log10(noise);
}

const nn_fault *nn_fault_of(const nn_diff_result *result, size_t layer)
{
    size_t low = 0, high = result->fault_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        low = result->faults[middle].layer < layer ? middle + 1 : low;
        high = result->faults[middle].layer < layer ? high : middle;
    }
    return low < result->fault_count && result->faults[low].layer == layer ? &result->faults[low]
                                                                           : NULL;
}

nn_label nn_effect_label(const nn_diff_result *result, const nn_effect *effect)
{
    nn_label label = {""}, output = {"the output"};
    if (!effect->distance.is_known)
        return label;
    if (effect->changed == 0)
        return (nn_label){"does not reach the output on this input"};
    if (effect->choice.is_known)
        return nn_choice_label(&effect->choice);
    if (result->graph->outputs.count > 1)
        snprintf(output.text, sizeof output.text, "output %.300s",
                 nn_short_name(result->graph->values[effect->value].name, 40).text);
    snprintf(label.text, sizeof label.text, "moves %s of the %s values of %.300s, %s %.40s",
             nn_grouped(effect->changed).text, nn_grouped(effect->count).text, output.text,
             isfinite(effect->distance.max) ? "by up to" : "some to values that are",
             nn_distance_label(effect->distance).text);
    if (effect->changes_class)
        append(label.text, sizeof label.text, ", and turns the top class from %zu into %zu",
               effect->sound_class, effect->faulty_class);
    if (isfinite(nn_snr_db(effect->noise)))
        append(label.text, sizeof label.text, "; alone, it leaves %.1f dB of signal to noise",
               nn_snr_db(effect->noise));
    return label;
}

static int op_of(const nn_diff_result *result, size_t layer)
{
    return result->graph->layers[layer].index;
}

bool nn_leads_a_group(const nn_diff_result *result, const nn_fault *fault)
{
    for (size_t k = 0; k < result->group_count; k++)
        if (result->groups[k].worst == fault)
            return true;
    return false;
}

nn_label nn_group_label(const nn_diff_result *result, const nn_fault_group *group)
{
    enum { SHOWN = 12 };
    nn_label label = {"op"};
    for (size_t i = 0; i < group->layer_count && i < SHOWN; i++)
        append(label.text, sizeof label.text, "%s %d",
               i == 0                        ? ""
               : i + 1 == group->layer_count ? " and"
                                             : ",",
               op_of(result, group->layers[i]));
    if (group->layer_count > SHOWN)
        append(label.text, sizeof label.text, " and %zu more", group->layer_count - SHOWN);
    return label;
}

nn_label nn_device_label(const nn_diff_result *result)
{
    const nn_device *device = &result->device;
    nn_label label = {""};
    if (result->fixed.is_on)
        append(label.text, sizeof label.text, "fixed point");
    else if (result->precision != NN_FORMAT_F32)
        append(label.text, sizeof label.text, "%s tensors",
               nn_label_of_format(result->precision).text);
    for (size_t k = 0; k < device->row_count; k++) {
        size_t first = 0;
        while (strcmp(device->rows[first].name, device->rows[k].name) != 0)
            first++;
        if (first == k && !device->rows[k].is_undecided)
            append(label.text, sizeof label.text, "%s%.80s", label.text[0] ? "; " : "",
                   device->rows[k].name);
    }
    if (device->fuses & NN_FUSES_LAYERS)
        append(label.text, sizeof label.text, "%sfused layers", label.text[0] ? "; " : "");
    if (device->fuses & NN_FUSES_PAD)
        append(label.text, sizeof label.text, "%sfused PADs", label.text[0] ? "; " : "");
    return label;
}

nn_sentence nn_device_sentence(const nn_diff_result *result)
{
    nn_sentence s = {""};
    nn_label device = nn_device_label(result);
    bool has_cost = result->fault_count == 0 && isfinite(nn_snr_db(result->noise));
    if (!device.text[0] && !has_cost)
        return s;
    append(s.text, sizeof s.text, "%s%s",
           device.text[0] ? device.text : "exact arithmetic, rounded in its own way",
           result->device.is_pinned ? ", as the profile pins it" : "");
    if (has_cost)
        append(s.text, sizeof s.text,
               ". Against a whole run %s, that leaves the output at %.1f dB of signal to noise",
               result->precision == NN_FORMAT_F32 && !result->fixed.is_on ? "of the profile"
                                                                          : "in float32",
               nn_snr_db(result->noise));
    return s;
}

static nn_sentence failure_sentence(const nn_diff_result *result)
{
    nn_sentence s = {""};
    size_t alike = result->groups[0].layer_count - 1, faulty = 0;
    for (size_t i = 0; i < result->layer_count; i++)
        faulty += result->layers[i].status == NN_LAYER_FAULT;
    size_t others = faulty - alike - 1;
    const nn_fault *worst = result->worst_fault, *first = result->first_fault;
    bool is_step = result->dumps[worst->dump].step.is_numbered;
    size_t worst_step = result->dumps[worst->dump].step.number;
    if (is_step)
        append(s.text, sizeof s.text, "from step %zu, ", worst->first_step);
    if (is_step && worst_step != worst->first_step)
        append(s.text, sizeof s.text, "and worst in step %zu, where ", worst_step);
    append(s.text, sizeof s.text, "%.800s (%s).", result->worst_fault->evidence,
           result->worst_fault->cause);
    if (alike > 0)
        append(s.text, sizeof s.text, " %zu more layer%s that cause.", alike,
               alike == 1 ? " has" : "s have");
    if (others > 0)
        append(s.text, sizeof s.text, " %zu other layer%s faulty too.", others,
               others == 1 ? " is" : "s are");
    if (is_step && first->first_step < worst->first_step)
        append(s.text, sizeof s.text, " The first bad step is %zu, at op %d.", first->first_step,
               op_of(result, first->layer));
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
    for (size_t i = 0; i < result->notes.count; i++)
        if (strstr(result->notes.items[i], "not checked")) {
            snprintf(s.text, sizeof s.text, "no fault found, but %.600s.", result->notes.items[i]);
            return s;
        }
    return result->notes.count > 0 ? (nn_sentence){"no fault found, but part of the dump could not "
                                                   "be judged; see the notes."}
                                   : s;
}

static bool is_all_exact(const nn_diff_result *result)
{
    for (size_t i = 0; i < result->layer_count; i++)
        if (result->layers[i].status != NN_LAYER_EXACT)
            return false;
    return true;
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
        snprintf(dumps, sizeof dumps, " in all %zu %s", result->dump_count,
                 nn_is_generation(result) ? "steps" : "dumps");
    nn_label device = nn_device_label(result);
    bool is_reproduced = result->arithmetic && strcmp(result->arithmetic, "coarse") != 0;
    snprintf(s.text, sizeof s.text, "%s sound%s", layers, dumps);
    if (is_reproduced)
        append(s.text, sizeof s.text, ", and the profile %.100s reproduces every bit.",
               result->arithmetic);
    else if (device.text[0])
        append(s.text, sizeof s.text, " on this device: %s.", device.text);
    else if (is_all_exact(result))
        append(s.text, sizeof s.text, "; every dumped value has the bits of %.100s.",
               result->profile);
    else
        append(s.text, sizeof s.text, "; what differs from %.100s is legal rounding.",
               result->profile);
    if (!is_reproduced && result->weakest)
        append(s.text, sizeof s.text, " The weakest test, of op %d, catches any error over %s.",
               op_of(result, result->weakest->layer),
               nn_distance_label(result->weakest->resolution).text);
    return s;
}

nn_sentence nn_verdict_sentence(const nn_diff_result *result)
{
    if (result->verdict == NN_VERDICT_FAIL)
        return failure_sentence(result);
    nn_sentence s =
        result->verdict == NN_VERDICT_PASS ? pass_sentence(result) : incomplete_sentence(result);
    for (size_t d = 0; d < result->dump_count; d++)
        if (result->dumps[d].warnings.count > 0) {
            append(s.text, sizeof s.text, " But the capture warned: %.300s",
                   result->dumps[d].warnings.items[0]);
            break;
        }
    return s;
}

typedef enum { NEVER_LOW, NEVER_HIGH, CONSTANT } idleness;

static nn_label idle_layers(const nn_diff_result *result, idleness how)
{
    enum { SHOWN = 4 };
    nn_label label = {""};
    size_t count = 0, used = 0;
    for (size_t i = 0; i < result->layer_count; i++) {
        const nn_layer_report *layer = &result->layers[i];
        if ((how == CONSTANT     ? layer->is_constant
             : how == NEVER_HIGH ? layer->idle_high
                                 : layer->idle_low) &&
            count++ < SHOWN)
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
        nn_label layers = idle_layers(result, high ? NEVER_HIGH : NEVER_LOW);
        if (layers.text[0])
            snprintf(sentences[count++].text, sizeof sentences->text,
                     "the fused activation never clamped from %s in %.200s",
                     high ? "above" : "below", layers.text);
    }
    nn_label constant = idle_layers(result, CONSTANT);
    if (constant.text[0])
        snprintf(sentences[count++].text, sizeof sentences->text,
                 "the right result is one value throughout in %.200s", constant.text);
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
