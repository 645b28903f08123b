/* AVERAGE_POOL_3D and MAX_POOL_3D: (x [N,D,H,W,C]), with `window`, as their 2-D namesakes.
 *
 * MAX_POOL_INDICES (x [N,H,W,C] or [N,D,H,W,C]) gives the place of each window's first maximum in x
 * laid out channels-first: row-major, or with `column_major` in reverse order of the spatial axes.
 */
#include "kernels/spatial/pool.h"
#include "kernels/spatial/volume.h"

#include <math.h>

static nn_status plan_pool(nn_setup *s)
{
    const nn_window *window = &s->params->window;
    const int size[] = {window->planes.size, window->rows.size, window->columns.size};
    nn_shape y = s->in[0]->shape;
    NN_REQUIRE(s, y.rank == 4 || y.rank == 5, "the input has rank %d, not 4 or 5", y.rank);
    int axes = y.rank - 2, lacking = NN_VOLUME_AXES - axes;
    size_t taps[NN_VOLUME_AXES] = {0};
    for (int d = 0; d < axes; d++)
        taps[d] = size[lacking + d] > 0 ? (size_t)size[lacking + d] : 0;

    nn_volume *v;
    NN_NEW(s->arena, s->error, v, 1);
    NN_TRY(nn_volume_of(window, axes, &y.dim[1], taps, v, s->error));
    s->state = v;
    for (int d = 0; d < axes; d++)
        y.dim[1 + d] = v->axis[lacking + d].positions;
    return nn_set_output(s, 0, y);
}

static nn_status prepare_pool_3d(nn_setup *s)
{
    NN_TRY(nn_require_rank(s, s->in[0], 5, "the input"));
    NN_TRY(nn_require_same_type(s, s->in[0], s->out[0]));
    return plan_pool(s);
}

static nn_status prepare_pool_indices(nn_setup *s)
{
    NN_TRY(nn_require_type(s, s->out[0], NN_BIT(NN_I64), "the output"));
    return plan_pool(s);
}

/* The cells of one output's window that lie on the volume. */
typedef struct {
    const nn_volume *volume;
    size_t item, channel, channels, count;
    nn_voxel position;
    nn_taps taps[NN_VOLUME_AXES];
} block;

static block block_at(const nn_call *c, size_t i)
{
    const nn_volume *v = c->state;
    size_t channels = nn_last_dim(c->in[0]), voxel = i / channels;
    block b = {v, voxel / v->positions, i % channels, channels, 1, NN_VOXEL(v, positions, voxel)};
    for (int d = 0; d < NN_VOLUME_AXES; d++) {
        b.taps[d] = nn_taps_at(&v->axis[d], b.position.at[d]);
        b.count *= b.taps[d].count;
    }
    return b;
}

static size_t nth_cell(const block *b, size_t n, bool column_major)
{
    nn_voxel tap = nn_voxel_of(n, b->taps[0].count, b->taps[1].count, b->taps[2].count);
    size_t cell = 0;
    for (int k = 0; k < NN_VOLUME_AXES; k++) {
        int d = column_major ? NN_VOLUME_AXES - 1 - k : k;
        const nn_slide *axis = &b->volume->axis[d];
        cell = cell * axis->cells + b->taps[d].cell + tap.at[d] * axis->dilation;
    }
    return cell;
}

static nn_real nth_value(const nn_call *c, const block *b, size_t n)
{
    size_t cell = b->item * b->volume->cells + nth_cell(b, n, false);
    return nn_real_at(c->in[0], cell * b->channels + b->channel);
}

static nn_real average_at(const nn_call *c, size_t i)
{
    block b = block_at(c, i);
    nn_sum sum;
    nn_sum_start(&sum, c->math);
    for (size_t n = 0; n < b.count; n++)
        nn_sum_add(&sum, nth_value(c, &b, n));
    size_t padded = 1;
    for (int d = 0; d < NN_VOLUME_AXES; d++)
        padded *= nn_taps_with_padding(&b.volume->axis[d], b.position.at[d]);
    size_t divisor = c->params->spatial.counts_padding ? padded : b.count;
    return nn_div(c->math, nn_sum_total(&sum), nn_exact(divisor > 0 ? (double)divisor : 1));
}

static nn_real maximum_at(const nn_call *c, size_t i)
{
    block b = block_at(c, i);
    nn_real largest = nn_exact(-INFINITY);
    for (size_t n = 0; n < b.count; n++)
        largest = nn_max(largest, nth_value(c, &b, n));
    return largest;
}

/* A window of padding alone gives -1. */
static nn_real index_at(const nn_call *c, size_t i)
{
    block b = block_at(c, i);
    if (b.count == 0)
        return nn_exact(-1);
    size_t best = 0;
    double largest = nth_value(c, &b, 0).value;
    for (size_t n = 1; n < b.count && !isnan(largest); n++) {
        double value = nth_value(c, &b, n).value;
        if (value > largest || isnan(value)) {
            largest = value;
            best = n;
        }
    }
    size_t first = (b.item * b.channels + b.channel) * b.volume->cells;
    return nn_exact((double)(first + nth_cell(&b, best, c->params->spatial.column_major)));
}

const nn_op nn_op_average_pool_3d = {
    .name = "AVERAGE_POOL_3D",
    .types = NN_FLOATS | NN_QUANTIZED,
    .family = NN_FAMILY_OTHER,
    .prepare = prepare_pool_3d,
    .real_at = average_at,
};

const nn_op nn_op_max_pool_3d = {
    .name = "MAX_POOL_3D",
    .kind = NN_MOVES,
    .types = NN_FLOATS | NN_QUANTIZED,
    .family = NN_FAMILY_OTHER,
    .prepare = prepare_pool_3d,
    .real_at = maximum_at,
};

const nn_op nn_op_max_pool_indices = {
    .name = "MAX_POOL_INDICES",
    .kind = NN_DECIDES,
    .types = NN_FLOATS | NN_QUANTIZED,
    .family = NN_FAMILY_OTHER,
    .quantized_note = "compares the real values",
    .prepare = prepare_pool_indices,
    .real_at = index_at,
};
