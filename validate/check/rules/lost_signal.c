/* Rules on scales that leave a layer's result nothing of its input. */
#include "validate/check/rule.h"

enum { FEW_CODES = 16 };

static double range_of(const nn_tensor *t)
{
    return t->quant.scale * ((double)(nn_types[t->type].max - nn_types[t->type].min) + 1);
}

/* The most steps that a value can be from real 0. */
static double reach_of(const nn_tensor *t)
{
    const nn_type_info *type = &nn_types[t->type];
    return fmax((double)type->max - t->quant.zero_point, t->quant.zero_point - (double)type->min);
}

/* The real results of a layer are multiples of `unit` or larger, and reach `peak` at most. */
typedef struct {
    double unit, peak;
} results;

static results weighted_results(const nn_layer_view *v)
{
    results r = {INFINITY, 0};
    for (size_t k = 0; k < v->channels; k++) {
        double unit = v->x->quant.scale * nn_stated_scale(v->weights, k);
        double weights = v->channel[k].positive_sum - v->channel[k].negative_sum;
        r.unit = fmin(r.unit, unit);
        r.peak = fmax(r.peak, unit * weights * reach_of(v->x));
    }
    return r;
}

/* All zeros for a layer whose results are not bounded here. */
static results results_of(const nn_checker *c, const nn_layer_view *v)
{
    const nn_tensor *a = nn_view_input(c, v, 0), *b = nn_view_input(c, v, 1);
    if (v->is_scaled && v->channel)
        return weighted_results(v);
    if (!nn_has_one_scale(a))
        return (results){0};
    double sa = a->quant.scale, peak = sa * reach_of(a);
    if (nn_layer_is(v, "QUANTIZE RELU RELU6 LEAKY_RELU"))
        return (results){sa, peak};
    if (nn_layer_is(v, "MEAN") && nn_count(a) > 0)
        return (results){sa * (double)nn_count(v->y) / (double)nn_count(a), peak};
    if (!nn_has_one_scale(b))
        return (results){0};
    double sb = b->quant.scale;
    if (nn_layer_is(v, "ADD SUB"))
        return (results){fmin(sa, sb), peak + sb * reach_of(b)};
    if (nn_layer_is(v, "BATCH_MATMUL"))
        return (results){sa * sb, peak * sb * reach_of(b) * (double)nn_count(a)};
    return nn_layer_is(v, "MUL") ? (results){sa * sb, peak * sb * reach_of(b)} : (results){0};
}

static nn_status output_scale(nn_checker *c, const nn_layer_view *v)
{
    if (!nn_has_one_scale(v->y) || v->makes_constants)
        return NN_OK;
    results r = results_of(c, v);
    double step = v->y->quant.scale;
    if (nn_is_sound_scale(r.unit) && r.unit >= range_of(v->y))
        return nn_find(c, v, v->y_id,
                       "the multiplier is %.3g, so every result but 0 is clipped: the output's "
                       "scale is %g",
                       r.unit / step, step);
    /* A bias may bring the sum to the edge of a step, but can then only tip it over. */
    if (r.peak > 0 && r.peak < step / 2)
        return nn_find(c, v, v->y_id,
                       "no input moves the result by more than %.3g, which is under half of the "
                       "output's step of %g",
                       r.peak, step);
    return NN_OK;
}

const nn_check_rule nn_check_output_scale = {
    "output-scale",
    NN_SEVERITY_WARNING,
    .condition = "In a weighted or elementwise layer, the smallest result other than 0 is beyond "
                 "the output's whole range, or the largest is under half a step.",
    .harm = "The output is constant or nearly so, and a multiplier this far out of range overflows "
            "some back ends' shifts.",
    .fix = "Recalibrate: the tensor probably had no range when the model was quantized.",
    .layer = output_scale,
};

/* The value of largest magnitude. */
static double extreme_of(const nn_tensor *t)
{
    double extreme = 0;
    for (size_t i = 0, count = t->data ? nn_count(t) : 0; i < count; i++)
        if (fabs(nn_real_at(t, i).value) > fabs(extreme))
            extreme = nn_real_at(t, i).value;
    return extreme;
}

static nn_status fill_sets_scale(nn_checker *c, const nn_layer_view *v)
{
    /* Where the values' own range is not known: masks are filled with -10,000 or less. */
    const double huge_fill = 1000;
    if (!nn_names_operator("SELECT SELECT_V2 PADV2 PAD", v->layer->source_op) ||
        v->layer->out.count == 0 || v->layer->out.id[0] == NN_OMITTED || v->makes_constants)
        return NN_OK;
    const nn_tensor *y = c->g->tensors[v->layer->out.id[0]];
    double fill = 0, own_range = INFINITY;
    for (size_t k = 0; nn_has_one_scale(y) && k < v->layer->in.count; k++) {
        int id = v->layer->in.id[k];
        const nn_tensor *t = id == NN_OMITTED ? NULL : c->g->tensors[id];
        if (t && c->g->constant[id] && (nn_is_float(t) || nn_has_one_scale(t)))
            fill = extreme_of(t);
        else if (nn_has_one_scale(t))
            own_range = fmin(own_range, range_of(t));
    }
    if (fill == 0 || fabs(fill) < range_of(y) / 4)
        return NN_OK;
    double codes = own_range / y->quant.scale;
    if (codes <= FEW_CODES)
        return nn_find(c, v, v->layer->out.id[0],
                       "the fill value %g sets the output's scale to %g, and the other values keep "
                       "about %.0f of its codes",
                       fill, y->quant.scale, ceil(codes));
    if (fill <= -huge_fill && y->quant.scale >= 1)
        return nn_find(c, v, v->layer->out.id[0], "the fill value %g sets the output's scale to %g",
                       fill, y->quant.scale);
    return NN_OK;
}

const nn_check_rule nn_check_fill_sets_scale = {
    "fill-sets-scale",
    NN_SEVERITY_WARNING,
    .condition = "The constant that a SELECT or a PAD fills in sets its output's range, and leaves "
                 "the other values 16 codes or fewer; or it is -1,000 or less, and makes the "
                 "output's step 1 or more.",
    .harm = "The scores that a mask lets through all round to the same few values.",
    .fix = "Fill with a value just low enough for the softmax, such as -30, and calibrate again.",
    .layer = fill_sets_scale,
};
