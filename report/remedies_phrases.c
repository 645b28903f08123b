#include "report/remedies.h"

#include <stdlib.h>
#include <string.h>

static int by_falling_gain(const void *left, const void *right)
{
    const nn_tried_remedy *a = left, *b = right;
    if (a->gain != b->gain)
        return a->gain > b->gain ? -1 : 1;
    return a->remedy != b->remedy ? (int)a->remedy - (int)b->remedy
                                  : (a->op > b->op) - (a->op < b->op);
}

void nn_sort_advice(nn_advice *advice)
{
    if (advice && advice->count > 1)
        qsort(advice->tried, advice->count, sizeof *advice->tried, by_falling_gain);
}

const char *nn_remedy_words(nn_remedy remedy)
{
    static const char *const words[NN_REMEDY_COUNT] = {
        [NN_REMEDY_CLAMP_MASK] = "clamp the mask",
        [NN_REMEDY_BY_CHANNEL] = "a scale for each channel",
        [NN_REMEDY_EQUALIZE] = "equalize the channels",
        [NN_REMEDY_CONCAT_APART] = "concatenate in float",
        [NN_REMEDY_RANGE_EXTREMES] = "range by the extremes",
        [NN_REMEDY_RANGE_LEAST_ERROR] = "range by least error",
        [NN_REMEDY_RANGE_PERCENTILE] = "range by percentile",
        [NN_REMEDY_CORRECT_BIAS] = "correct the bias",
        [NN_REMEDY_16_BITS] = "16-bit activations",
        [NN_REMEDY_FLOAT] = "float",
    };
    return words[remedy];
}

nn_label nn_growth_label(nn_cost before, nn_cost after)
{
    nn_label label;
    snprintf(label.text, sizeof label.text, "%+.1f%%", 100 * (after.bytes / before.bytes - 1));
    return label;
}

nn_label nn_wide_work_label(nn_cost cost)
{
    nn_label label = {"-"};
    if (cost.wide_layers > 0)
        snprintf(label.text, sizeof label.text, "%.1f%%",
                 cost.multiply_adds > 0 ? 100 * cost.wide_multiply_adds / cost.multiply_adds : 0);
    return label;
}

nn_label nn_place_label(const nn_tried_remedy *tried)
{
    nn_label label = {"every layer"};
    if (tried->op != NN_EVERY_LAYER)
        snprintf(label.text, sizeof label.text, "op %d", tried->op);
    return label;
}

nn_label nn_ops_label(const nn_change *change, size_t most)
{
    enum { ROOM_FOR_END = 48 };
    nn_label label;
    size_t shown = 0, length = (size_t)snprintf(label.text, sizeof label.text, "op%s",
                                                change->op_count == 1 ? "" : "s");
    for (; shown < change->op_count && shown < most && length + ROOM_FOR_END < sizeof label.text;
         shown++)
        length += (size_t)snprintf(label.text + length, sizeof label.text - length, "%s %d",
                                   shown ? "," : "", change->ops[shown]);
    if (shown < change->op_count)
        snprintf(label.text + length, sizeof label.text - length, " and %zu more",
                 change->op_count - shown);
    return label;
}

nn_label nn_advice_title(const nn_advice *advice)
{
    nn_label label;
    if (advice->not_tried)
        snprintf(label.text, sizeof label.text, "No remedy was tried: %.480s", advice->not_tried);
    else
        snprintf(label.text, sizeof label.text,
                 "Remedies, each tried alone: fitted on %zu inputs and measured on %zu others",
                 advice->fitted_inputs, advice->measured_inputs);
    return label;
}

nn_label nn_fix_sentence(const nn_fix *fix)
{
    nn_label label;
    if (fix->not_written)
        snprintf(label.text, sizeof label.text,
                 "Nothing helps, so no file was written: in %zu trials, %s", fix->trials,
                 fix->not_written);
    else
        snprintf(label.text, sizeof label.text,
                 "%.1f dB, up from %.1f dB, at %.2f times the size. That is measured on %zu inputs "
                 "that it was not fitted to, and the gain has a margin of %.1f dB",
                 fix->snr.after, fix->snr.before,
                 fix->changes[fix->change_count - 1].cost.bytes / fix->cost.bytes,
                 fix->measured_inputs, fix->margin);
    return label;
}

nn_label nn_fix_accuracy_label(const nn_fix *fix)
{
    nn_label label;
    double percent = 100 / (double)fix->labelled;
    snprintf(label.text, sizeof label.text,
             "float %.1f%%, quantized %.1f%%, repaired %.1f%%, on %zu held-back inputs",
             percent * (double)fix->float_right, percent * fix->right.before,
             percent * fix->right.after, fix->labelled);
    return label;
}
