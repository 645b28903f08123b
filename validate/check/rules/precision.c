/* Rules on what the samples do to float layers. */
#include "validate/check/rule.h"

static size_t count_nonfinite(const nn_tensor *t)
{
    size_t found = 0;
    for (size_t i = 0, count = t && t->data && nn_is_float(t) ? nn_count(t) : 0; i < count; i++)
        found += isfinite(nn_real_at(t, i).value) ? 0 : 1;
    return found;
}

static nn_status watch_nonfinite(nn_checker *c, const nn_layer_view *v, int id)
{
    size_t found = count_nonfinite(nn_sampled(c, id));
    for (size_t k = 0; found > 0 && k < v->layer->in.count; k++)
        if (v->layer->in.id[k] != NN_OMITTED && count_nonfinite(nn_sampled(c, v->layer->in.id[k])))
            return NN_OK;
    c->watches[id].nonfinite += (double)found;
    return NN_OK;
}

static nn_status nonfinite(nn_checker *c, const nn_layer_view *v, int id)
{
    const nn_watch *w = &c->watches[id];
    if (w->nonfinite == 0)
        return NN_OK;
    return nn_find(c, v, id, "from finite inputs, %.0f of %.0f results are NaN or infinite",
                   w->nonfinite, w->elements);
}

const nn_check_rule nn_check_nonfinite = {
    "nonfinite",
    NN_SEVERITY_ERROR,
    .condition = "A layer turns finite inputs into NaN or infinity in float32.",
    .harm = "Every later layer, and every comparison with it, is void.",
    .fix = "Guard the division, LOG or RSQRT.",
    .observe = watch_nonfinite,
    .conclude = nonfinite,
};

static nn_status measure_noise(nn_checker *c, const nn_layer_view *v, int id)
{
    const nn_tensor *wide = nn_sampled(c, id), *narrow;
    if (nn_checked_precision(c, v) == NN_FORMAT_F32 || wide->type != NN_F32 ||
        !nn_layer_computes(v))
        return NN_OK;
    nn_method method = nn_plan_method(c->sample_plan, v->position);
    method.precision = nn_checked_precision(c, v);
    NN_TRY(nn_rerun(c, v, &method, id, &narrow));
    for (size_t i = 0, count = narrow ? nn_count(wide) : 0; i < count; i++) {
        double value = nn_real_at(wide, i).value, error = nn_real_at(narrow, i).value - value;
        if (!isfinite(error))
            continue; /* other rules have overflow */
        c->watches[id].signal += value * value;
        c->watches[id].noise += error * error;
    }
    return NN_OK;
}

static nn_status precision_loss(nn_checker *c, const nn_layer_view *v, int id)
{
    const nn_watch *w = &c->watches[id];
    if (w->signal == 0 || w->signal >= 100 * w->noise)
        return NN_OK;
    const char *format = nn_format_name(nn_checked_precision(c, v));
    return nn_find(c, v, id, "in %s the result has %.1f dB of signal to noise",
                   format ? format : "that precision", 10 * log10(w->signal / w->noise));
}

const nn_check_rule nn_check_precision_loss = {
    "precision-loss",
    NN_SEVERITY_WARNING,
    .condition = "In --precision, or else in the target's float format, a layer's result has under "
                 "20 dB of signal to noise against float32 on the same inputs.",
    .harm = "This layer needs more bits.",
    .fix = "Keep the layer in float32.",
    .observe = measure_noise,
    .conclude = precision_loss,
};

static double magnitude_of(const nn_watch *w)
{
    return w->high >= w->low ? fmax(w->high, -w->low) : 0;
}

/* Over the axes from `first` up to but excluding `end`. */
static double largest_sum_of_squares(const nn_tensor *t, int first, int end)
{
    first += first < 0 ? t->shape.rank : 0;
    end += end <= 0 ? t->shape.rank : 0;
    if (first < 0 || first >= end || end > t->shape.rank || nn_count(t) == 0)
        return 0;
    size_t terms = nn_span(&t->shape, first, end), stride = nn_span(&t->shape, end, t->shape.rank);
    double largest = 0;
    for (size_t line = 0; line < nn_count(t) / terms; line++) {
        size_t start = line / stride * terms * stride + line % stride;
        double sum = 0;
        for (size_t k = 0; k < terms; k++) {
            double value = nn_real_at(t, start + k * stride).value;
            sum += value * value;
        }
        largest = fmax(largest, sum);
    }
    return largest;
}

/* An operator such as ReduceL2 is several nodes, of which one adds up. */
static double largest_inner_sum(const nn_checker *c, const nn_layer_view *v)
{
    double largest = 0;
    for (size_t n = 0; n < v->layer->node_count; n++) {
        const nn_node *node = &c->g->graph->nodes[v->layer->first_node + n];
        if (!nn_words_have("REDUCE_SUM", node->op->name) || node->out.id[0] == NN_OMITTED)
            continue;
        const nn_tensor *sums = nn_sampled(c, node->out.id[0]);
        for (size_t i = 0; sums->data && nn_is_float(sums) && i < nn_count(sums); i++)
            largest = fmax(largest, fabs(nn_real_at(sums, i).value));
    }
    return largest;
}

/* The sums that a layer forms and then divides, so that no stored tensor shows them. */
static nn_status watch_sums(nn_checker *c, const nn_layer_view *v, int id)
{
    const nn_tensor *y = nn_sampled(c, id), *x = v->x ? nn_sampled(c, v->x_id) : NULL;
    if (!v->node || !x || !x->data || !nn_is_float(x) || !nn_is_float(y))
        return NN_OK;
    nn_watch *w = &c->watches[id];
    const nn_window *window = &v->node->params.window;
    int axis = v->node->params.axis;
    double area = (double)window->rows.size * window->columns.size, sum = 0;
    if (nn_layer_is(v, "MEAN"))
        sum = magnitude_of(w) * (double)nn_count(x) / (double)nn_count(y);
    else if (nn_layer_is(v, "AVERAGE_POOL_2D"))
        sum = magnitude_of(w) * area;
    else if (nn_layer_is(v, "L2_POOL_2D"))
        sum = magnitude_of(w) * magnitude_of(w) * area;
    else if (nn_layer_is(v, "L2_NORMALIZATION"))
        sum = largest_sum_of_squares(x, axis, axis + 1);
    else if (nn_layer_is(v, "LAYER_NORMALIZATION RMS_NORMALIZATION"))
        sum = largest_sum_of_squares(x, axis, 0);
    w->largest_sum = fmax(w->largest_sum, fmax(sum, largest_inner_sum(c, v)));
    return NN_OK;
}

static bool overflows(const nn_checker *c, int id)
{
    return id != NN_OMITTED && nn_is_float(c->g->tensors[id]) &&
           magnitude_of(&c->watches[id]) >= NN_FLOAT16_OVERFLOW;
}

static nn_status fp16_overflow(nn_checker *c, const nn_layer_view *v, int id)
{
    for (size_t k = 0; k < v->layer->in.count; k++) {
        int input = v->layer->in.id[k];
        if (!overflows(c, input))
            continue;
        const nn_layer_view *writer = nn_writer_of(c, input);
        if (writer && nn_rule_applies(c, c->rule, writer))
            return NN_OK; /* it is reported where it starts */
        return nn_find(c, v, input, "an input reaches %g, and float16 ends at 65504",
                       magnitude_of(&c->watches[input]));
    }
    if (overflows(c, id))
        return nn_find(c, v, id, "the result reaches %g, and float16 ends at 65504",
                       magnitude_of(&c->watches[id]));
    if (c->watches[id].largest_sum >= NN_FLOAT16_OVERFLOW)
        return nn_find_as(c, NN_SEVERITY_WARNING, v, id,
                          "a sum inside the layer reaches %g, and float16 ends at 65504",
                          c->watches[id].largest_sum);
    return NN_OK;
}

const nn_check_rule nn_check_fp16_overflow = {
    "fp16-overflow",
    NN_SEVERITY_ERROR,
    NN_FOR_FLOAT16,
    .condition = "A float32 activation has a magnitude of 65,520 or more. A warning when only the "
                 "sum inside a mean, a pool or a norm has.",
    .harm = "It becomes infinity, then NaN or silent zeros.",
    .fix = "Scale down before squaring, or accumulate in float32.",
    .observe = watch_sums,
    .conclude = fp16_overflow,
};
