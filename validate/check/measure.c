/* The numbers about a layer that a target can put a limit on. */
#include "validate/check/rule.h"

#include <string.h>

#define MEASURE(name) static double name(const nn_checker *c, const nn_layer_view *v)

static nn_window window_of(const nn_layer_view *v)
{
    nn_window window = v->node ? v->node->params.window : (nn_window){0};
    if (v->weights && v->weights->shape.rank == 4) {
        window.rows.size = (int)v->weights->shape.dim[1];
        window.columns.size = (int)v->weights->shape.dim[2];
    }
    return window;
}

static bool is_padded(const nn_window *w)
{
    return w->padding != NN_PADDING_EXPLICIT || w->rows.before || w->rows.after ||
           w->columns.before || w->columns.after;
}

/* The largest of `size` over the layer's activations. */
static double over_activations(const nn_checker *c, const nn_layer_view *v,
                               double (*size)(const nn_tensor *))
{
    double largest = 0;
    const nn_ids lists[] = {v->layer->in, v->layer->out};
    for (size_t n = 0; n < NN_LENGTH(lists); n++)
        for (size_t k = 0; k < lists[n].count; k++)
            if (lists[n].id[k] != NN_OMITTED && !c->g->constant[lists[n].id[k]])
                largest = fmax(largest, size(c->g->tensors[lists[n].id[k]]));
    return largest;
}

static double rank_of(const nn_tensor *t)
{
    return t->shape.rank;
}

static double zero_point_of(const nn_tensor *t)
{
    return fabs((double)t->quant.zero_point);
}

static double longest_axis(const nn_tensor *t)
{
    double longest = 0;
    for (int d = 0; d < t->shape.rank; d++)
        longest = fmax(longest, (double)t->shape.dim[d]);
    return longest;
}

/* How often an axis is doubled, or infinity if it is not scaled by a power of two. */
static double doublings(double from, double to, bool aligns_corners)
{
    if (from == 1 && to == 1)
        return 0;
    int exponent;
    double factor = aligns_corners ? (to - 1) / (from - 1) : to / from;
    return isfinite(factor) && factor >= 1 && frexp(factor, &exponent) == 0.5 ? exponent - 1.0
                                                                              : INFINITY;
}

static double measure_resize(const nn_layer_view *v)
{
    if (!v->node || !v->x || !v->y || v->x->shape.rank != 4 || v->y->shape.rank != 4)
        return 0;
    const size_t *from = v->x->shape.dim, *to = v->y->shape.dim;
    if (from[1] == 1 && from[2] == 1)
        return 0; /* a broadcast */
    bool aligns = v->node->params.spatial.resize_mode == NN_RESIZE_ALIGN_CORNERS;
    double rows = doublings((double)from[1], (double)to[1], aligns);
    double columns = doublings((double)from[2], (double)to[2], aligns);
    return rows == columns || to[1] == 1 || to[2] == 1 ? fmax(rows, columns) : INFINITY;
}

static double operand_at(const nn_checker *c, const nn_layer_view *v, size_t k, double fallback)
{
    const nn_tensor *t = nn_view_input(c, v, k);
    return t && t->data && nn_is_integer(t) && nn_count(t) > 0 ? (double)nn_int_at(t, 0) : fallback;
}

static double largest_magnitude(const nn_tensor *t)
{
    double largest = 0;
    for (size_t i = 0; t && t->data && nn_is_integer(t) && i < nn_count(t); i++)
        largest = fmax(largest, fabs((double)nn_int_at(t, i)));
    return largest;
}

MEASURE(rank)
{
    return over_activations(c, v, rank_of);
}

MEASURE(dimension)
{
    return over_activations(c, v, longest_axis);
}

MEASURE(zero_point)
{
    return over_activations(c, v, zero_point_of);
}

MEASURE(axes_after)
{
    if (!v->x || !v->node)
        return 0;
    double axis = operand_at(c, v, 1, v->node->params.axis);
    return axis < 0 ? -axis - 1 : v->x->shape.rank - 1 - axis;
}

MEASURE(crop)
{
    return largest_magnitude(nn_view_input(c, v, 2));
}

/* The rest need only the layer. */
#undef MEASURE
#define MEASURE(name, ...)                                                                         \
    static double name(const nn_checker *c, const nn_layer_view *v)                                \
    {                                                                                              \
        nn_window w = window_of(v);                                                                \
        (void)c, (void)w;                                                                          \
        return __VA_ARGS__;                                                                        \
    }

static double largest_multiplier(const nn_layer_view *v)
{
    double largest = 0;
    for (size_t k = 0; v->is_scaled && nn_has_one_scale(v->y) && k < v->channels; k++)
        largest =
            fmax(largest, v->x->quant.scale * nn_stated_scale(v->weights, k) / v->y->quant.scale);
    return largest;
}

static double largest_weight_sum(const nn_layer_view *v)
{
    double largest = 0;
    for (size_t k = 0; v->channel && k < v->channels; k++)
        largest = fmax(largest, v->channel[k].positive_sum - v->channel[k].negative_sum);
    return largest;
}

static nn_resize_mode resize_mode_of(const nn_layer_view *v)
{
    return v->node ? v->node->params.spatial.resize_mode : NN_RESIZE_PLAIN;
}

MEASURE(version, nn_is_tflite(c) ? v->layer->version : 0)
MEASURE(batch, v->x && v->x->shape.rank == 4 ? (double)v->x->shape.dim[0] : 0)
MEASURE(depth, v->x ? (double)nn_last_dim(v->x) : 0)
MEASURE(is_signed, v->x && v->x->type == NN_I8)
MEASURE(output_bits, v->y ? 8.0 * (double)nn_types[v->y->type].size : 0)
MEASURE(stride, fmax(w.rows.stride, w.columns.stride))
MEASURE(dilation, fmax(w.rows.dilation, w.columns.dilation))
MEASURE(padded_stride, is_padded(&w) || dilation(c, v) > 1 ? stride(c, v) : 0)
MEASURE(kernel_height, w.rows.size)
MEASURE(kernel_size, fmax(w.rows.size, w.columns.size))
MEASURE(padded_kernel_size, is_padded(&w) ? kernel_size(c, v) : 0)
MEASURE(kernel_area, (double)w.rows.size *(double)w.columns.size)
MEASURE(fused_activation, v->node && v->node->params.activation != NN_ACTIVATION_NONE)
MEASURE(variable_weights, v->weights && !c->g->constant[v->weights_id])
MEASURE(weight_scales, v->weights ? (double)v->weights->quant.channels : 0)
MEASURE(weight_sum, largest_weight_sum(v))
MEASURE(bias, largest_magnitude(v->bias))
MEASURE(multiplier, largest_multiplier(v))
MEASURE(resize_mode, resize_mode_of(v))
MEASURE(resize_doublings, measure_resize(v))
MEASURE(half_pixel_doublings, resize_mode_of(v) == NN_RESIZE_HALF_PIXEL ? measure_resize(v) : 0)
MEASURE(reduced_elements,
        v->x && v->y && nn_count(v->y) ? (double)nn_count(v->x) / (double)nn_count(v->y) : 0)

/* A GELU that is written out takes the Erf of its input over a constant. */
static double outside_gelu(const nn_checker *c, const nn_layer_view *v)
{
    const nn_layer_view *writer =
        v->layer->in.count > 0 ? nn_writer_of(c, v->layer->in.id[0]) : NULL;
    if (writer && nn_words_have("QuantizeLinear", writer->layer->source_op))
        writer = nn_writer_of(c, writer->layer->in.id[0]);
    return !writer || !nn_names_operator("DIV MUL", writer->layer->source_op);
}

const nn_measure nn_measures[] = {
    {"version", "the operator's version", version},
    {"rank", "the rank", rank},
    {"dimension", "the longest axis", dimension},
    {"batch", "the batch", batch},
    {"depth", "the input's last axis", depth},
    {"axes-after", "the number of axes after the chosen one", axes_after},
    {"signed", "the use of signed int8", is_signed},
    {"zero-point", "the largest magnitude of a zero point", zero_point},
    {"output-bits", "the output's width in bits", output_bits},
    {"stride", "the stride", stride},
    {"padded-stride", "the stride of a padded or dilated window", padded_stride},
    {"dilation", "the dilation", dilation},
    {"kernel-height", "the kernel's height", kernel_height},
    {"kernel-size", "the kernel's longer side", kernel_size},
    {"padded-kernel-size", "the longer side of a padded window", padded_kernel_size},
    {"kernel-area", "the kernel's area", kernel_area},
    {"fused-activation", "the number of fused activations", fused_activation},
    {"variable-weights", "the number of weight tensors that are not constant", variable_weights},
    {"weight-scales", "the number of weight scales", weight_scales},
    {"weight-sum", "a channel's sum of absolute weights", weight_sum},
    {"bias", "the largest stored bias", bias},
    {"multiplier", "the multiplier sx*sw/sy", multiplier},
    {"outside-gelu", "the number of uses outside a GELU", outside_gelu},
    {"crop", "the largest crop", crop},
    {"resize-mode", "the resize mode (1 for aligned corners, 2 for half pixel)", resize_mode},
    {"resize-doublings", "the number of doublings (inf for any other factor)", resize_doublings},
    {"half-pixel-doublings", "the number of doublings with half-pixel centres",
     half_pixel_doublings},
    {"reduced-elements", "the number of elements in one result", reduced_elements},
    {0},
};

const nn_measure *nn_find_measure(const char *name)
{
    for (const nn_measure *measure = nn_measures; measure->name; measure++)
        if (strcmp(measure->name, name) == 0)
            return measure;
    return NULL;
}

double nn_past_limit(const nn_checker *c, const nn_target_limit *limit, const nn_layer_view *v)
{
    const nn_measure *measure = nn_find_measure(limit->measure);
    if (!measure || !nn_needs_placing(v) ||
        (limit->types && !(v->x && nn_type_in(v->x->type, limit->types))) ||
        (limit->names && !nn_names_operator(limit->names, v->layer->source_op)))
        return 0;
    double value = measure->of(c, v);
    return value > limit->max ? value : 0;
}
