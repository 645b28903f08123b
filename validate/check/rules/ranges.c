/* Rules on how the samples fill each activation's range. */
#include "validate/check/rule.h"

enum { CHANNEL_SAMPLES = 32, RANGE_ELEMENTS = 256, RANGE_CODES = 16 };

/* The codes at which the type clips, rather than an activation. A converter drops a fused ReLU or
 * ReLU6 that the range enforces, so a range that starts at 0, or ends at 6, counts as one. */
typedef struct {
    bool low, high;
} clipping_ends;

static nn_bounds span_of(const nn_tensor *t)
{
    const nn_type_info *type = &nn_types[t->type];
    return (nn_bounds){(double)(type->min - t->quant.zero_point) * t->quant.scale,
                       (double)(type->max - t->quant.zero_point) * t->quant.scale};
}

static clipping_ends ends_of(const nn_layer_view *v, const nn_tensor *t)
{
    double step = t->quant.scale;
    nn_bounds range = span_of(t);
    nn_bounds own = nn_activation_bounds(
        nn_layer_is(v, "RELU_N1_TO_1 RELU1") ? NN_ACTIVATION_RELU1 : v->node->params.activation);
    if (range.low == 0)
        own = (nn_bounds){0, fabs(range.high - 6) <= step ? 6 : own.high};
    return (clipping_ends){own.low<range.low - step, own.high> range.high + step};
}

static size_t count_beyond(const nn_tensor *t, const nn_tensor *truth, clipping_ends ends)
{
    const nn_type_info *type = &nn_types[t->type];
    double low = span_of(t).low - t->quant.scale / 2, high = span_of(t).high + t->quant.scale / 2;
    size_t beyond = 0;
    for (size_t i = 0, count = nn_count(t); i < count; i++) {
        int64_t code = nn_int_at(t, i);
        if (ends.low && code == type->min)
            beyond += !truth || nn_real_at(truth, i).value < low;
        else if (ends.high && code == type->max)
            beyond += !truth || nn_real_at(truth, i).value > high;
    }
    return beyond;
}

static bool rounds_to_own_range(const nn_layer_view *v, const nn_tensor *t)
{
    return nn_has_one_scale(t) && nn_layer_computes(v) && !nn_has_fixed_range(v);
}

static nn_status count_clipped(nn_checker *c, const nn_layer_view *v, int id)
{
    const nn_tensor *t = nn_sampled(c, id), *truth = NULL;
    if (!rounds_to_own_range(v, t))
        return NN_OK;
    /* A value at the range's end need not have been clipped. Only the unrounded result tells, and
     * that is slow, so it is asked for only where the answer can matter. */
    size_t at_ends = count_beyond(t, NULL, ends_of(v, t));
    if (at_ends * 1000 > nn_count(t)) {
        nn_method method = nn_plan_method(c->sample_plan, v->position);
        method.goal = NN_SHADOWS;
        NN_TRY(nn_rerun(c, v, &method, id, &truth));
    }
    c->watches[id].clipped += (double)(truth ? count_beyond(t, truth, ends_of(v, t)) : at_ends);
    return NN_OK;
}

static nn_status saturation(nn_checker *c, const nn_layer_view *v, int id)
{
    const nn_watch *w = &c->watches[id];
    if (w->clipped <= 0.01 * w->elements)
        return NN_OK;
    nn_bounds range = span_of(c->g->tensors[id]);
    return nn_find(c, v, id, "%.3g%% of the values are clipped to the range %.4g to %.4g",
                   100 * w->clipped / w->elements, range.low, range.high);
}

const nn_check_rule nn_check_saturation = {
    "saturation",
    NN_SEVERITY_WARNING,
    .condition =
        "Over 1% of a tensor's values are clipped by its type's range. An activation's own "
        "clamp does not count, nor does a range from 0 or from 0 to 6, which stands for "
        "one, nor a fixed range such as SOFTMAX's.",
    .harm = "Calibration missed the real range, or the input is scaled wrongly.",
    .fix = "Check the preprocessing, then recalibrate.",
    .observe = count_clipped,
    .conclude = saturation,
};

static nn_status watch_channels(nn_checker *c, const nn_layer_view *v, int id)
{
    const nn_tensor *t = nn_sampled(c, id);
    nn_watch *w = &c->watches[id];
    size_t channels = nn_last_dim(t);
    if (!nn_layer_computes(v) || nn_has_fixed_range(v) || t->shape.rank < 2)
        return NN_OK;
    if (!w->channel_values) {
        NN_NEW(&c->arena, c->error, w->channel_values, channels);
        w->channels = channels;
        for (size_t k = 0; k < channels; k++)
            w->channel_values[k] = nn_real_at(t, k).value;
    }
    for (size_t k = 0, count = nn_count(t); k < w->channels; k++) {
        double *only = &w->channel_values[k];
        for (size_t i = k; i < count && !isnan(*only); i += channels)
            if (channels != w->channels || nn_real_at(t, i).value != *only)
                *only = NAN;
    }
    return NN_OK;
}

static nn_status dead_channel(nn_checker *c, const nn_layer_view *v, int id)
{
    const nn_watch *w = &c->watches[id];
    size_t dead = 0, first = 0;
    for (size_t k = w->channels; k-- > 0;)
        if (!isnan(w->channel_values[k])) {
            dead++;
            first = k;
        }
    if (dead == 0 || c->report.samples < CHANNEL_SAMPLES)
        return NN_OK;
    return nn_find(
        c, v, id, "%zu of %zu channels hold one value in all %zu samples: channel %zu is always %g",
        dead, w->channels, c->report.samples, first, w->channel_values[first]);
}

const nn_check_rule nn_check_dead_channel = {
    "dead-channel",
    NN_SEVERITY_NOTE,
    .condition = "A channel holds one value at every position of 32 samples or more.",
    .harm = "The work on it is wasted, or its signal is below one step.",
    .fix = "Prune the channel, or equalize the channels' ranges.",
    .observe = watch_channels,
    .conclude = dead_channel,
};

static nn_status range_underuse(nn_checker *c, const nn_layer_view *v, int id)
{
    const nn_watch *w = &c->watches[id];
    const nn_tensor *t = c->g->tensors[id];
    double codes = w->high - w->low + 1;
    if (!rounds_to_own_range(v, t) || w->elements < (double)c->report.samples * RANGE_ELEMENTS ||
        codes >= RANGE_CODES)
        return NN_OK;
    return nn_find(c, v, id, "the values span %.0f of %s's codes, from %.0f to %.0f", codes,
                   nn_types[t->type].name, w->low, w->high);
}

const nn_check_rule nn_check_range_underuse = {
    "range-underuse",
    NN_SEVERITY_WARNING,
    .condition =
        "Over all samples, an activation of 256 elements or more spans fewer than 16 codes.",
    .harm = "An outlier set the scale, and left under 4 bits for the rest.",
    .fix = "Calibrate by percentile.",
    .conclude = range_underuse,
};

static bool is_live(const nn_checker *c, int id)
{
    return id != NN_OMITTED && c->watches[id].elements > 0 && c->watches[id].varies;
}

/* Follows a constant value back to the earliest layer that turns a varying input into it. */
static const nn_layer_view *where_signal_dies(nn_checker *c, int output)
{
    const nn_layer_view *earliest = NULL;
    bool *leads_there = c->g->marked;
    for (size_t id = 0; id < c->g->graph->value_count; id++)
        leads_there[id] = (int)id == output;
    for (size_t l = c->g->graph->layer_count; l-- > 0;) {
        const nn_layer *layer = &c->g->graph->layers[l];
        bool on_path = false;
        for (size_t k = 0; k < layer->out.count; k++)
            on_path |= layer->out.id[k] != NN_OMITTED && leads_there[layer->out.id[k]];
        for (size_t k = 0; on_path && k < layer->in.count; k++) {
            if (is_live(c, layer->in.id[k]))
                earliest = &c->g->views[l];
            else if (layer->in.id[k] != NN_OMITTED)
                leads_there[layer->in.id[k]] = true;
        }
    }
    return earliest;
}

static nn_status constant_output(nn_checker *c, const nn_layer_view *v, int id)
{
    if (c->real_samples < 2 || c->watches[id].varies || !nn_ids_have(c->g->graph->outputs, id))
        return NN_OK;
    const nn_layer_view *end = where_signal_dies(c, id);
    /* Two cats have the same class, and a shape does not depend on the values. */
    if (!end ||
        (end->node && (end->node->op->kind == NN_DECIDES || end->node->op->reads_only_shapes)))
        return NN_OK;
    /* Likewise, a sure classifier's rounded SOFTMAX is the same for them. */
    const nn_watch *result = &c->watches[end->y_id == NN_OMITTED ? id : end->y_id];
    bool may_be_sure = nn_has_fixed_range(end) && result->low != result->high;
    return nn_find_as(
        c, may_be_sure ? NN_SEVERITY_WARNING : NN_SEVERITY_ERROR, end, end->y_id,
        "the output of op %d is the same for all %zu samples; this is the first layer "
        "whose input varies and whose result does not",
        v->layer->index, c->real_samples);
}

const nn_check_rule nn_check_constant_output = {
    "constant-output",
    NN_SEVERITY_ERROR,
    .condition =
        "An output is the same for two or more different samples. It is silent where a "
        "choice such as ARG_MAX makes it so, and a warning where a saturated SOFTMAX does.",
    .harm = "The signal dies on the way.",
    .fix = "Recalibrate from that layer on.",
    .conclude = constant_output,
};
