/* Without VNNI, x86 back ends multiply uint8 inputs by int8 weights two channels at a time, and
 * clamp each pair's sum to int16. */
#include "kernels/spatial/window.h"
#include "validate/check/rule.h"

/* A matrix product is a 1x1 convolution of an image with one column. */
typedef struct {
    const nn_tensor *x, *w;
    nn_geometry geometry;
    size_t batches, x_depth, depth, units;
    bool has_units_last; /* in the weights */
    int64_t to_unsigned;
} convolution;

/* The bytes that an operand was made of. A zero point that is computed, as in dynamic quantization,
 * is subtracted by nodes of the layer. */
static const nn_tensor *stored_bytes(const nn_checker *c, const nn_layer_view *v, int id)
{
    const nn_node *nodes = &c->g->graph->nodes[v->layer->first_node];
    for (size_t n = v->layer->node_count; id != NN_OMITTED && n-- > 0;)
        if (!nn_type_in(c->g->tensors[id]->type, NN_8_BITS) && nn_ids_have(nodes[n].out, id) &&
            nn_words_have("CAST SUB", nodes[n].op->name))
            id = nodes[n].in.id[0];
    const nn_tensor *t = id == NN_OMITTED ? NULL : nn_sampled(c, id);
    return t && t->data && nn_type_in(t->type, NN_8_BITS) && nn_count(t) > 0 ? t : NULL;
}

static bool lay_out(const nn_checker *c, const nn_layer_view *v, convolution *conv)
{
    if (!v->node || !nn_layer_is(v, "CONV_2D FULLY_CONNECTED BATCH_MATMUL") || v->in.count < 2)
        return false;
    const nn_tensor *x = stored_bytes(c, v, v->in.id[0]), *w = stored_bytes(c, v, v->in.id[1]);
    if (!x || !w || w->type != NN_I8 || w->shape.rank < 2)
        return false;
    const nn_linear_params *linear = &v->node->params.linear;
    *conv = (convolution){x,
                          w,
                          .depth = nn_last_dim(w),
                          .units = w->shape.dim[0],
                          .has_units_last = nn_layer_is(v, "BATCH_MATMUL") && !linear->transpose_w,
                          .to_unsigned = x->type == NN_I8 ? 128 : 0};
    if (conv->has_units_last) {
        conv->depth = w->shape.dim[0];
        conv->units = nn_last_dim(w);
    }
    if (!nn_layer_is(v, "CONV_2D")) {
        nn_slide single = {1, 1, 1, 1, 1};
        conv->geometry = (nn_geometry){single, single};
        conv->x_depth = conv->depth;
        conv->batches = nn_count(x) / conv->depth;
        return w->shape.rank == 2 && !linear->transpose_x;
    }
    if (x->shape.rank != 4 || w->shape.rank != 4)
        return false;
    nn_error ignored;
    conv->batches = x->shape.dim[0];
    conv->x_depth = x->shape.dim[3];
    return conv->x_depth >= conv->depth && conv->units % (conv->x_depth / conv->depth) == 0 &&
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

static bool has_steps(const nn_layer_view *v)
{
    return v->is_scaled && nn_has_one_scale(v->y);
}

static nn_status watch_pairs(nn_checker *c, const nn_layer_view *v, int id)
{
    convolution conv;
    if (!lay_out(c, v, &conv))
        return NN_OK;
    nn_watch *watch = &c->watches[id];
    size_t taps = conv.geometry.rows.taps * conv.geometry.columns.taps;
    size_t per_group = conv.units / (conv.x_depth / conv.depth);
    size_t next = conv.has_units_last ? conv.units : 1;
    for (size_t row = 0; row < conv.units * taps; row++) {
        size_t unit = row / taps;
        double gain =
            has_steps(v) ? v->x->quant.scale * nn_stated_scale(v->weights, unit) / v->y->quant.scale
                         : 1;
        for (size_t k = 0; k + 1 < conv.depth; k += 2) {
            size_t i = conv.has_units_last ? k * next + row : row * conv.depth + k;
            const int64_t w[] = {nn_int_at(conv.w, i), nn_int_at(conv.w, i + next)};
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
    return nn_find(c, v, v->weights_id,
                   "%.0f pairs of products leave int16; the worst is off by %.3g%s",
                   w->saturated_pairs, w->worst_pair,
                   has_steps(v) ? " of the output's steps" : " in the integer sum");
}

const nn_check_rule nn_check_pair_saturation = {
    "pair-saturation",
    NN_SEVERITY_WARNING,
    NN_FOR_SOME_TARGETS,
    .condition = "In a convolution or a matrix product, also a dynamically quantized one, with the "
                 "input as uint8 and int8 weights, the "
                 "products of two adjacent channels add up to a value outside int16.",
    .harm = "OpenVINO and ONNX Runtime clamp that sum on x86 without VNNI, and can be off by tens "
            "of steps.",
    .fix = "Use 7-bit or uint8 weights.",
    .observe = watch_pairs,
    .conclude = pair_saturation,
};
