/* Without VNNI, x86 back ends multiply uint8 inputs by int8 weights two channels at a time, and
 * clamp each pair's sum to int16. */
#include "kernels/spatial/window.h"
#include "validate/check/rule.h"

/* FULLY_CONNECTED is a 1x1 convolution of an image with one column. */
typedef struct {
    const nn_tensor *x;
    nn_geometry geometry;
    size_t batches, x_depth, depth;
    int64_t to_unsigned;
} convolution;

static bool lay_out(const nn_checker *c, const nn_layer_view *v, convolution *conv)
{
    const nn_tensor *x = nn_sampled(c, v->x_id), *w = v->weights;
    if (!x || !x->data)
        return false;
    *conv = (convolution){x, .depth = nn_last_dim(w), .to_unsigned = x->type == NN_I8 ? 128 : 0};
    if (nn_layer_is(v, "FULLY_CONNECTED")) {
        nn_slide single = {1, 1, 1, 1, 1};
        conv->geometry = (nn_geometry){single, single};
        conv->x_depth = conv->depth;
        conv->batches = nn_count(x) / conv->depth;
        return w->shape.rank == 2;
    }
    if (x->shape.rank != 4 || w->shape.rank != 4)
        return false;
    nn_error ignored;
    conv->batches = x->shape.dim[0];
    conv->x_depth = x->shape.dim[3];
    return conv->x_depth >= conv->depth && v->channels % (conv->x_depth / conv->depth) == 0 &&
           nn_geometry_of(&v->node->params.window, &x->shape, w->shape.dim[1], w->shape.dim[2],
                          &conv->geometry, &ignored) == NN_OK;
}

static bool cell_at(const nn_slide *slide, size_t position, size_t tap, size_t *cell)
{
    int64_t at = (int64_t)(position * slide->stride + tap * slide->dilation) - slide->before;
    *cell = (size_t)at;
    return at >= 0 && *cell < slide->cells;
}

static int64_t excess_of(int64_t sum)
{
    return sum > INT16_MAX ? sum - INT16_MAX : sum < INT16_MIN ? INT16_MIN - sum : 0;
}

/* Applies one pair of weights at every position. Returns the most that the clamp takes away. */
static int64_t slide_pair(const convolution *conv, size_t tap, size_t channel, const int64_t *w,
                          double *saturated)
{
    const nn_slide *rows = &conv->geometry.rows, *columns = &conv->geometry.columns;
    int64_t worst = 0;
    size_t row, column;
    for (size_t line = 0; line < conv->batches * rows->positions; line++) {
        if (!cell_at(rows, line % rows->positions, tap / columns->taps, &row))
            continue;
        size_t first = (line / rows->positions * rows->cells + row) * columns->cells;
        for (size_t p = 0; p < columns->positions; p++) {
            if (!cell_at(columns, p, tap % columns->taps, &column))
                continue;
            size_t i = (first + column) * conv->x_depth + channel;
            int64_t excess = excess_of((nn_int_at(conv->x, i) + conv->to_unsigned) * w[0] +
                                       (nn_int_at(conv->x, i + 1) + conv->to_unsigned) * w[1]);
            *saturated += excess > 0;
            worst = excess > worst ? excess : worst;
        }
    }
    return worst;
}

static nn_status watch_pairs(nn_checker *c, const nn_layer_view *v, int id)
{
    convolution conv;
    if (!nn_layer_is(v, "CONV_2D FULLY_CONNECTED") || !v->channel || !v->is_scaled ||
        v->weights->type != NN_I8 || !nn_type_in(v->x->type, NN_8_BITS) || !lay_out(c, v, &conv))
        return NN_OK;
    nn_watch *watch = &c->watches[id];
    size_t taps = conv.geometry.rows.taps * conv.geometry.columns.taps;
    size_t per_group = v->channels / (conv.x_depth / conv.depth);
    for (size_t row = 0; row < v->channels * taps; row++) {
        size_t unit = row / taps;
        double step = nn_has_one_scale(v->y) ? v->y->quant.scale : 1;
        double gain = v->x->quant.scale * nn_stated_scale(v->weights, unit) / step;
        for (size_t k = 0; k + 1 < conv.depth; k += 2) {
            size_t i = row * conv.depth + k;
            const int64_t w[] = {nn_int_at(v->weights, i), nn_int_at(v->weights, i + 1)};
            if (excess_of(UINT8_MAX * (w[0] + w[1])) == 0)
                continue; /* no input can saturate these */
            int64_t excess = slide_pair(&conv, row % taps, unit / per_group * conv.depth + k, w,
                                        &watch->saturated_pairs);
            watch->worst_pair = fmax(watch->worst_pair, (double)excess * gain);
        }
    }
    return NN_OK;
}

static nn_status pair_saturation(nn_checker *c, const nn_layer_view *v, int id)
{
    const nn_watch *w = &c->watches[id];
    if (w->saturated_pairs == 0)
        return NN_OK;
    return nn_find(
        c, v, v->weights_id, "%.0f pairs of products leave int16; the worst is off by %.3g%s",
        w->saturated_pairs, w->worst_pair, nn_has_one_scale(v->y) ? " of the output's steps" : "");
}

const nn_check_rule nn_check_pair_saturation = {
    "pair-saturation",
    NN_SEVERITY_WARNING,
    NN_FOR_SOME_TARGETS,
    .condition = "In CONV_2D or FULLY_CONNECTED, with the input as uint8 and int8 weights, the "
                 "products of two adjacent channels add up to a value outside int16.",
    .harm = "OpenVINO and ONNX Runtime clamp that sum on x86 without VNNI, and can be off by tens "
            "of steps.",
    .fix = "Use 7-bit or uint8 weights.",
    .observe = watch_pairs,
    .conclude = pair_saturation,
};
