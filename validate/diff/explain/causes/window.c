/* Bugs at an image's edges and in its sampling. */
#include "validate/diff/explain/causes/candidate.h"

#include "kernels/registry.h"
#include "kernels/spatial/window.h"

static bool is_convolution(const nn_op *op)
{
    return op->family == NN_FAMILY_CONV || op->family == NN_FAMILY_DEPTHWISE_CONV;
}

/* False unless the layer slides a window over a padded image. */
static bool find_padding(nn_search *q, nn_geometry *g)
{
    return nn_find_window(q, g) && g->rows.before >= 0 && g->rows.after >= 0 &&
           g->columns.before >= 0 && g->columns.after >= 0 &&
           g->rows.before + g->rows.after + g->columns.before + g->columns.after > 0;
}

static void set_padding(nn_window *window, const nn_geometry *g)
{
    window->padding = NN_PADDING_EXPLICIT;
    window->rows.before = (int)g->rows.before;
    window->rows.after = (int)g->rows.after;
    window->columns.before = (int)g->columns.before;
    window->columns.after = (int)g->columns.after;
}

static void test_window_of_zeros(nn_search *q, const nn_geometry *g)
{
    const nn_tensor *x = &q->operands.in[0];
    nn_variant variant = q->operands;
    nn_tensor *padded = &variant.in[0];
    padded->shape.dim[1] += (size_t)(g->rows.before + g->rows.after);
    padded->shape.dim[2] += (size_t)(g->columns.before + g->columns.after);
    if (!nn_shape_fits(&padded->shape) || nn_count(padded) > 64 * nn_count(x) ||
        !nn_search_alloc(q, padded))
        return;
    size_t line = x->shape.dim[2] * x->shape.dim[3];
    for (size_t first = 0; first < nn_count(x); first += line) {
        nn_pixel p = nn_pixel_at(&x->shape, first);
        p.row += (size_t)g->rows.before;
        p.column += (size_t)g->columns.before;
        nn_move(NULL, padded, nn_pixel_index(&padded->shape, p), x, first, line);
    }
    set_padding(&variant.params.window, &(nn_geometry){0});
    if (is_convolution(q->op))
        nn_test_variant(q, &variant, "pads with 0 instead of %d", (int)x->quant.zero_point);
    else
        nn_test_variant(q, &variant, "pads with stored 0 instead of leaving the padding out");
}

/* PAD's own cells are those that stay the same whatever the input. */
static void test_pad_of_zeros(nn_search *q)
{
    nn_variant variant = q->operands;
    nn_tensor *x = &variant.in[0];
    if (!nn_search_alloc(q, x))
        return;
    const nn_estimate *zeros = nn_recompute(q, &variant);
    for (size_t i = 0; i < nn_count(x); i++)
        nn_store_int(x, i, 1);
    const nn_estimate *ones = nn_recompute(q, &variant);
    nn_estimate *e = zeros && ones ? nn_draft_of(q, q->sound) : NULL;
    double fill = 0;
    for (size_t i = 0; e && i < e->count; i++)
        if (zeros->at[i].value == ones->at[i].value) {
            fill = e->at[i].value;
            e->at[i].value = 0;
        }
    if (fill != 0)
        nn_test_estimate(q, e, "pads with 0 instead of %g", fill);
}

void nn_propose_pad_value(nn_search *q)
{
    nn_geometry g;
    if (q->op == &nn_op_pad)
        test_pad_of_zeros(q);
    else if ((q->op == &nn_op_max_pool_2d || q->operands.in[0].quant.zero_point != 0) &&
             find_padding(q, &g))
        test_window_of_zeros(q, &g);
}

void nn_propose_pad_side(nn_search *q)
{
    nn_geometry g;
    if (!find_padding(q, &g) ||
        (g.rows.before == g.rows.after && g.columns.before == g.columns.after))
        return;
    nn_geometry swapped = {.rows = {.before = g.rows.after, .after = g.rows.before},
                           .columns = {.before = g.columns.after, .after = g.columns.before}};
    nn_variant variant = q->operands;
    set_padding(&variant.params.window, &swapped);
    bool is_after = g.rows.after > g.rows.before || g.columns.after > g.columns.before;
    nn_test_variant(q, &variant, "puts its extra padding at the %s instead of the %s",
                    is_after ? "top and left" : "bottom and right",
                    is_after ? "bottom and right" : "top and left");
}

void nn_propose_avgpool_count(nn_search *q)
{
    nn_geometry g;
    nn_variant variant;
    if (q->op != &nn_op_average_pool_2d || !nn_find_window(q, &g))
        return;
    if (q->operands.params.window.rounds_up && nn_slide_otherwise(q, &g, &variant)) {
        variant.params.spatial.counts_padding = true;
        nn_test_variant(q, &variant,
                        "divides by the whole window where ceil_mode lets it hang over the edge");
    }
    variant = q->operands;
    bool counts = variant.params.spatial.counts_padding;
    variant.params.spatial.counts_padding = !counts;
    nn_test_variant(q, &variant,
                    counts ? "divides by the cells inside the image, not by the whole window"
                           : "divides by the whole window, not by the cells inside the image");
}

void nn_propose_resize_mode(nn_search *q)
{
    static const char *const names[] = {"plain sampling", "align_corners", "half_pixel_centers"};
    nn_resize_mode own = q->operands.params.spatial.resize_mode;
    for (size_t mode = 0; q->op->family == NN_FAMILY_RESIZE && mode < NN_LENGTH(names); mode++) {
        nn_variant variant = q->operands;
        variant.params.spatial.resize_mode = (nn_resize_mode)mode;
        if (mode != own)
            nn_test_variant(q, &variant, "resizes with %s instead of %s", names[mode],
                            own < NN_LENGTH(names) ? names[own] : "its own mode");
    }
}
