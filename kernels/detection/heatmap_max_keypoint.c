/* HEATMAP_MAX_KEYPOINT: maps [boxes, side, side, keypoints], boxes [boxes, 4]
 * -> scores [boxes, keypoints], points [boxes, keypoints, 2] as (x, y).
 *
 * A quadratic through a map's first maximum and its eight neighbours, mirrored at the edges, gives
 * the peak's place and height. The map covers its box. */
#include "kernels/detection/corners.h"

#include <math.h>

enum { MAPS, BOXES };
enum { SCORES, POINTS };

typedef struct {
    nn_real value, gradient[2];
    nn_real curvature[2], twist; /* the Hessian's diagonal, and its other entry */
} quadratic;

static nn_status prepare(nn_setup *s)
{
    const nn_shape *maps = &s->in[MAPS]->shape;
    NN_REQUIRE(s, maps->rank == 4 && maps->dim[1] == maps->dim[2] && maps->dim[1] >= 2,
               "the maps have shape %s, but must be square with a side of 2 or more",
               nn_shape_text(maps).text);
    s->units = maps->dim[0];
    NN_TRY(nn_require_numbers(s, s->in[BOXES], NN_SHAPE(s->units, 4), "the boxes"));
    NN_TRY(nn_set_output(s, SCORES, NN_SHAPE(s->units, maps->dim[3])));
    return nn_set_output(s, POINTS, NN_SHAPE(s->units, maps->dim[3], 2));
}

static nn_real map_at(nn_strip map, size_t cell)
{
    return nn_real_at(map.tensor, map.first + cell * map.stride);
}

static size_t first_maximum(nn_strip map, size_t cells)
{
    size_t best = 0;
    for (size_t cell = 1; cell < cells; cell++)
        if (map_at(map, cell).value > map_at(map, best).value)
            best = cell;
    return best;
}

/* The cell before, at or after `at`, for a `k` of 0, 1 or 2. */
static size_t mirrored(size_t at, size_t k, size_t side)
{
    return at + k == 0 ? 1 : at + k > side ? side - 2 : at + k - 1;
}

static nn_real times(const nn_math *math, nn_real x, double factor)
{
    return nn_mul(math, x, nn_exact(factor));
}

static quadratic fit(const nn_math *math, nn_strip map, size_t side, const size_t *peak)
{
    nn_real v[3][3];
    for (size_t row = 0; row < 3; row++)
        for (size_t column = 0; column < 3; column++)
            v[row][column] = map_at(map, mirrored(peak[NN_Y], row, side) * side +
                                             mirrored(peak[NN_X], column, side));

    quadratic q = {v[1][1]};
    nn_real before[2] = {v[1][0], v[0][1]}, after[2] = {v[1][2], v[2][1]};
    for (int axis = 0; axis < 2; axis++) {
        q.gradient[axis] = times(math, nn_sub(math, after[axis], before[axis]), 0.5);
        q.curvature[axis] =
            nn_add(math, nn_sub(math, before[axis], times(math, q.value, 2)), after[axis]);
    }
    q.twist = times(
        math, nn_sub(math, nn_sub(math, v[2][2], v[2][0]), nn_sub(math, v[0][2], v[0][0])), 0.25);
    return q;
}

/* Newton's step to the quadratic's peak, shortened to 1.5 cells; none if it is too flat. */
static void step_to_peak(const nn_math *math, const quadratic *q, double flatness, nn_real *step)
{
    nn_real diagonal = nn_mul(math, q->curvature[NN_X], q->curvature[NN_Y]);
    nn_real determinant = nn_sub(math, diagonal, nn_mul(math, q->twist, q->twist));
    step[NN_X] = step[NN_Y] = nn_exact(0);
    if (determinant.value == 0 || fabs(determinant.value) < flatness * (1 + diagonal.value))
        return;

    for (int axis = 0; axis < 2; axis++) {
        nn_real along = nn_mul(math, q->curvature[1 - axis], q->gradient[axis]);
        nn_real across = nn_mul(math, q->twist, q->gradient[1 - axis]);
        step[axis] = nn_div(math, nn_sub(math, across, along), determinant);
    }
    nn_real longest = nn_max(nn_abs(step[NN_X]), nn_abs(step[NN_Y]));
    for (int axis = 0; longest.value > 1.5 && axis < 2; axis++)
        step[axis] = nn_mul(math, step[axis], nn_div(math, nn_exact(1.5), longest));
}

static nn_real height_at(const nn_math *math, const quadratic *q, const nn_real *step)
{
    nn_real height = q->value;
    for (int axis = 0; axis < 2; axis++) {
        nn_real bend = nn_add(math, nn_mul(math, q->curvature[axis], step[axis]),
                              nn_mul(math, q->twist, step[1 - axis]));
        nn_real slope = nn_add(math, q->gradient[axis], times(math, bend, 0.5));
        height = nn_add(math, height, nn_mul(math, slope, step[axis]));
    }
    return height;
}

static void find_keypoint(const nn_call *c, const nn_corners *box, size_t index, size_t keypoint)
{
    const nn_math *math = c->math;
    const nn_tensor *maps = c->in[MAPS];
    size_t side = maps->shape.dim[1], keypoints = maps->shape.dim[3];
    nn_strip map = {maps, index * side * side * keypoints + keypoint, keypoints};
    size_t best = first_maximum(map, side * side), peak[2] = {best % side, best / side};

    quadratic q = fit(math, map, side, peak);
    nn_real step[2];
    step_to_peak(math, &q, maps->type == NN_F16 ? 1e-3 : 1e-5, step);

    size_t i = index * keypoints + keypoint;
    nn_store_real(math, c->out[SCORES], i, height_at(math, &q, step));
    for (int axis = 0; axis < 2; axis++) {
        nn_real cells = nn_add(math, nn_exact((double)peak[axis] + 0.5), step[axis]);
        nn_real share = nn_div(math, cells, nn_exact((double)side));
        nn_store_real(
            math, c->out[POINTS], 2 * i + (size_t)axis,
            nn_add(math, nn_mul(math, share, nn_box_extent(math, box, axis)), box->low[axis]));
    }
}

static nn_status run(const nn_call *c, size_t begin, size_t end)
{
    for (size_t index = begin; index < end; index++) {
        nn_corners box;
        NN_TRY(nn_read_corners(c, c->in[BOXES], index, &box));
        for (size_t keypoint = 0; keypoint < nn_last_dim(c->in[MAPS]); keypoint++)
            find_keypoint(c, &box, index, keypoint);
    }
    return NN_OK;
}

const nn_op nn_op_heatmap_max_keypoint = {
    .name = "HEATMAP_MAX_KEYPOINT",
    .kind = NN_DECIDES,
    .inputs = {2, 2},
    .outputs = {2, 2},
    .types = NN_FLOATS | NN_QUANTIZED,
    .family = NN_FAMILY_OTHER,
    .prepare = prepare,
    .run = run,
};
