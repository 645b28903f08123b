#include "kernels/spatial/interpolation.h"

#include "kernels/lanes.h"

/* Keys's cubic convolution with a = -0.75. */
static double cubic_weight(double d)
{
    if (d >= 2)
        return 0;
    return d <= 1 ? (1.25 * d - 2.25) * d * d + 1 : ((-0.75 * d + 3.75) * d - 6) * d + 3;
}

static nn_real weight_of(const nn_math *math, nn_sampling method, nn_real at, double cell)
{
    double distance = fabs(at.value - cell);
    if (method == NN_SAMPLE_NEAREST) {
        bool may_tip = at.error > 0 && fabs(distance - 0.5) <= at.error;
        return (nn_real){nn_round_even(at.value) == cell, may_tip};
    }
    if (method == NN_SAMPLE_LINEAR)
        return nn_widen(math, (nn_real){fmax(1 - distance, 0), at.error}, 2, 1);
    /* The cubic is at its steepest, 1.35, at 0.6. Horner's rule takes 6 steps on values up to 6. */
    return nn_widen(math, (nn_real){cubic_weight(distance), 1.35 * at.error}, 6, 6);
}

/* Which cell stands in for one outside the axis, or -1 for none. */
static int64_t cell_inside(const nn_grid_sample_params *how, int64_t cell, int64_t cells)
{
    if (cell >= 0 && cell < cells)
        return cell;
    if (how->outside == NN_OUTSIDE_ZEROS || cells == 0)
        return -1;
    if (how->outside == NN_OUTSIDE_BORDER || cells == 1)
        return nn_clamp_int(cell, 0, cells - 1);
    int64_t period = how->aligns_corners ? 2 * (cells - 1) : 2 * cells;
    int64_t phase = (cell % period + period) % period;
    return phase < cells ? phase : period - phase - !how->aligns_corners;
}

nn_neighbours nn_neighbours_of(const nn_math *math, const nn_grid_sample_params *how,
                               const nn_shape *shape, int axis, nn_real coordinate)
{
    int64_t cells = (int64_t)shape->dim[axis];
    if (isnan(coordinate.value))
        return (nn_neighbours){cells > 0, {0}, {coordinate}};
    /* Past its reach, a coordinate's size and bound no longer matter. */
    nn_real at = how->outside == NN_OUTSIDE_REFLECTION
                     ? nn_clamp(coordinate, -0x1p52, 0x1p52)
                     : nn_clamp(coordinate, -3, (double)cells + 2);
    if (isinf(coordinate.value))
        at.error = 0;
    double reach = how->method == NN_SAMPLE_CUBIC ? 2 : how->method == NN_SAMPLE_LINEAR ? 1 : 0.5;
    reach += fmin(at.error, 0.5);

    nn_neighbours found = {0};
    for (int64_t cell = (int64_t)ceil(at.value - reach);
         (double)cell <= at.value + reach && found.count < NN_MOST_NEIGHBOURS; cell++) {
        nn_real weight = weight_of(math, how->method, at, (double)cell);
        int64_t inside = cell_inside(how, cell, cells);
        if (inside < 0 || (weight.value == 0 && weight.error == 0))
            continue;
        found.offset[found.count] = (size_t)inside * nn_span(shape, axis + 1, shape->rank);
        found.weight[found.count++] = weight;
    }
    if (at.error > 0.5 && cells > 0) { /* any cell could be read */
        found.count += found.count == 0;
        found.weight[0].error = HUGE_VAL;
    }
    return found;
}

nn_real nn_interpolate(const nn_math *math, const nn_tensor *x, size_t first,
                       const nn_neighbours *along, int axes)
{
    if (axes == 0)
        return nn_real_at(x, first);
    nn_sum sum;
    nn_sum_start(&sum, math);
    bool is_unbounded = false;
    for (size_t n = 0; n < along->count; n++) {
        nn_real value = nn_interpolate(math, x, first + along->offset[n], along + 1, axes - 1);
        is_unbounded |= isinf(along->weight[n].error) || isinf(value.error);
        nn_sum_mac(&sum, along->weight[n], value);
    }
    nn_real total = nn_sum_total(&sum);
    return is_unbounded ? (nn_real){total.value, HUGE_VAL} : total;
}
