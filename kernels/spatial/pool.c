/* AVERAGE_POOL_2D, MAX_POOL_2D and L2_POOL_2D: (x [N,H,W,C]), with `window` and `activation`.
 * Each output is the mean, the maximum or the root mean square of its window's cells, taken row by
 * row. Padding is no cell, unless `counts_padding` puts it into a mean's divisor as real zeros.
 * The integer kernels work on stored values and never rescale, as LiteRT's do. */
#include "kernels/spatial/pool.h"

#include <math.h>

static nn_status plan_pool_clamp(nn_setup *s, const nn_dialect *dialect)
{
    nn_rescaler *clamp = NULL;
    NN_TRY(nn_new_rescaler(s, 1, &clamp));
    clamp->multipliers[0] = nn_multiplier_of(1, NN_RULE_FLOAT64, 0);
    nn_activation_range(dialect, s->params->activation, s->out[0], &clamp->low, &clamp->high);
    return NN_OK;
}

static nn_status prepare_pool(nn_setup *s)
{
    const nn_tensor *x = s->in[0];
    const nn_window *window = &s->params->window;
    NN_REQUIRE(s, window->rows.size > 0 && window->columns.size > 0,
               "the window of %d x %d is empty", window->rows.size, window->columns.size);

    nn_geometry *g = NULL;
    NN_NEW(s->arena, s->error, g, 1);
    NN_TRY(nn_geometry_of(window, &x->shape, (size_t)window->rows.size,
                          (size_t)window->columns.size, g, s->error));
    s->state = g;
    NN_TRY(nn_require_same_type(s, x, s->out[0]));
    NN_TRY(nn_set_output(
        s, 0, NN_SHAPE(x->shape.dim[0], g->rows.positions, g->columns.positions, x->shape.dim[3])));
    return s->lane == NN_INTEGER_LANE ? plan_pool_clamp(s, nn_dialect_for(s)) : NN_OK;
}

/* XNNPACK takes a max pool that skips no cells, and rounds its clamp as it does a convolution's. */
static nn_status prepare_max_pool(nn_setup *s)
{
    NN_TRY(prepare_pool(s));
    const nn_dialect *dialect = nn_dialect_of(s->profile, NN_FAMILY_CONV, s->in[0]->type);
    if (s->lane != NN_INTEGER_LANE || nn_leaves_gaps(s->state))
        return NN_OK;
    return plan_pool_clamp(s, dialect);
}

size_t nn_taps_with_padding(const nn_slide *slide, size_t position)
{
    int64_t room =
        (int64_t)slide->cells + slide->before + slide->after - (int64_t)(position * slide->stride);
    int64_t taps = (room + (int64_t)slide->dilation - 1) / (int64_t)slide->dilation;
    return (size_t)nn_clamp_int(taps, 0, (int64_t)slide->taps);
}

nn_pool_patch nn_pool_patch_at(const nn_call *c, size_t i)
{
    const nn_geometry *g = c->state;
    const nn_shape *image = &c->in[0]->shape;
    nn_pixel at = nn_pixel_at(&c->out[0]->shape, i);
    nn_taps rows = nn_taps_at(&g->rows, at.row), columns = nn_taps_at(&g->columns, at.column);

    size_t divisor = rows.count * columns.count;
    if (c->params->spatial.counts_padding)
        divisor =
            nn_taps_with_padding(&g->rows, at.row) * nn_taps_with_padding(&g->columns, at.column);
    return (nn_pool_patch){
        .first = nn_pixel_index(image, (nn_pixel){at.batch, rows.cell, columns.cell, at.channel}),
        .rows = rows.count,
        .columns = columns.count,
        .row_step = g->rows.dilation * image->dim[2] * image->dim[3],
        .column_step = g->columns.dilation * image->dim[3],
        .divisor = divisor > 0 ? divisor : 1};
}

static size_t patch_cell(const nn_pool_patch *p, size_t row, size_t column)
{
    return p->first + row * p->row_step + column * p->column_step;
}

static nn_real patch_mean(const nn_call *c, size_t i, bool of_squares)
{
    nn_pool_patch p = nn_pool_patch_at(c, i);
    nn_sum sum;
    nn_sum_start(&sum, c->math);
    for (size_t row = 0; row < p.rows; row++)
        for (size_t column = 0; column < p.columns; column++) {
            nn_real x = nn_real_at(c->in[0], patch_cell(&p, row, column));
            if (of_squares)
                nn_sum_mac(&sum, x, x);
            else
                nn_sum_add(&sum, x);
        }
    return nn_div(c->math, nn_sum_total(&sum), nn_exact((double)p.divisor));
}

static nn_real average_pool_real(const nn_call *c, size_t i)
{
    return nn_activate(c->math, patch_mean(c, i, false), c->params->activation);
}

static nn_real l2_pool_real(const nn_call *c, size_t i)
{
    return nn_activate(c->math, nn_sqrt(c->math, patch_mean(c, i, true)), c->params->activation);
}

static nn_real max_pool_real(const nn_call *c, size_t i)
{
    nn_pool_patch p = nn_pool_patch_at(c, i);
    nn_real largest = nn_exact(-INFINITY);
    for (size_t row = 0; row < p.rows; row++)
        for (size_t column = 0; column < p.columns; column++)
            largest = nn_max(largest, nn_real_at(c->in[0], patch_cell(&p, row, column)));
    return nn_activate(c->math, largest, c->params->activation);
}

/* The zero point stays in the sum, so ties go away from stored 0, not from real 0. */
int64_t nn_pool_average(const nn_call *c, int64_t sum, size_t count)
{
    /* The whole part of the mean is split off, since divisor * zero point could overflow. */
    int64_t divisor = (int64_t)count, mean = sum / divisor + c->in[0]->quant.zero_point;
    int64_t rest = sum % divisor;
    if (rest < 0) {
        rest += divisor;
        mean--;
    }
    if (2 * rest > divisor || (2 * rest == divisor && mean >= 0))
        mean++;
    return nn_clamp_int(mean, c->rescale->low, c->rescale->high);
}

static int64_t average_pool_int(const nn_call *c, size_t i)
{
    const nn_tensor *x = c->in[0];
    nn_pool_patch p = nn_pool_patch_at(c, i);
    int64_t sum = 0;
    for (size_t row = 0; row < p.rows; row++)
        for (size_t column = 0; column < p.columns; column++)
            sum += nn_int_at(x, patch_cell(&p, row, column)) - x->quant.zero_point;
    return nn_pool_average(c, sum, p.divisor);
}

static int64_t max_pool_int(const nn_call *c, size_t i)
{
    nn_pool_patch p = nn_pool_patch_at(c, i);
    int64_t largest = c->rescale->low;
    for (size_t row = 0; row < p.rows; row++)
        for (size_t column = 0; column < p.columns; column++) {
            int64_t x = nn_int_at(c->in[0], patch_cell(&p, row, column));
            largest = x > largest ? x : largest;
        }
    return largest < c->rescale->high ? largest : c->rescale->high;
}

const nn_op nn_op_average_pool_2d = {
    .name = "AVERAGE_POOL_2D",
    .types = NN_FLOATS | NN_QUANTIZED,
    .family = NN_FAMILY_AVERAGE_POOL,
    .prepare = prepare_pool,
    .real_at = average_pool_real,
    .int_at = average_pool_int,
};

const nn_op nn_op_max_pool_2d = {
    .name = "MAX_POOL_2D",
    .kind = NN_MOVES,
    .types = NN_FLOATS | NN_QUANTIZED,
    .family = NN_FAMILY_OTHER,
    .prepare = prepare_max_pool,
    .real_at = max_pool_real,
    .int_at = max_pool_int,
};

const nn_op nn_op_l2_pool_2d = {
    .name = "L2_POOL_2D",
    .types = NN_FLOATS | NN_QUANTIZED,
    .family = NN_FAMILY_OTHER,
    .prepare = prepare_pool,
    .real_at = l2_pool_real,
};
