#include "kernels/detection/corners.h"

nn_status nn_require_numbers(nn_setup *s, const nn_tensor *t, nn_shape shape, const char *what)
{
    NN_REQUIRE(s, nn_same_shape(&t->shape, &shape), "%s have shape %s, not %s", what,
               nn_shape_text(&t->shape).text, nn_shape_text(&shape).text);
    return nn_require_type(s, t, NN_NUMBERS, what);
}

nn_status nn_require_image_numbers(nn_setup *s, const nn_tensor *t, size_t count)
{
    NN_TRY(nn_require_numbers(s, t, NN_SHAPE(count), "the image numbers"));
    return nn_require_type(s, t, NN_INTEGERS, "the list of image numbers");
}

size_t nn_first_dim(const nn_tensor *t)
{
    return t->shape.rank > 0 ? t->shape.dim[0] : 1;
}

nn_corners nn_corners_at(const nn_tensor *t, size_t index)
{
    size_t first = 4 * index;
    return (nn_corners){{nn_real_at(t, first), nn_real_at(t, first + 1)},
                        {nn_real_at(t, first + 2), nn_real_at(t, first + 3)}};
}

void nn_store_corners(const nn_math *math, nn_tensor *t, size_t index, const nn_corners *box)
{
    for (size_t axis = 0; axis < 2; axis++) {
        nn_store_real(math, t, 4 * index + axis, box->low[axis]);
        nn_store_real(math, t, 4 * index + 2 + axis, box->high[axis]);
    }
}

nn_status nn_read_corners(const nn_call *c, const nn_tensor *t, size_t index, nn_corners *box)
{
    *box = nn_corners_at(t, index);
    for (int axis = 0; axis < 2; axis++)
        NN_REQUIRE(c, box->low[axis].value <= box->high[axis].value,
                   "box %zu runs backward in %c, from %g to %g", index, "xy"[axis],
                   box -> low[axis].value, box->high[axis].value);
    return NN_OK;
}

nn_status nn_read_image_number(const nn_call *c, const nn_tensor *t, size_t index, size_t images,
                               size_t *image)
{
    int64_t number = nn_int_at(t, index);
    NN_REQUIRE(c, number >= 0 && (uint64_t)number < images,
               "box %zu is in image %lld, but there are %zu images", index, (long long)number,
               images);
    *image = (size_t)number;
    return NN_OK;
}

nn_real nn_box_extent(const nn_math *math, const nn_corners *box, int axis)
{
    return nn_sub(math, box->high[axis], box->low[axis]);
}

static nn_real half(const nn_math *math, nn_real x)
{
    return nn_mul(math, x, nn_exact(0.5));
}

nn_real nn_centre(const nn_math *math, const nn_corners *box, int axis)
{
    return half(math, nn_add(math, box->low[axis], box->high[axis]));
}

static nn_real area(const nn_math *math, const nn_corners *box)
{
    return nn_mul(math, nn_box_extent(math, box, NN_X), nn_box_extent(math, box, NN_Y));
}

nn_real nn_iou(const nn_math *math, const nn_corners *a, const nn_corners *b)
{
    nn_corners both;
    for (int axis = 0; axis < 2; axis++) {
        both.low[axis] = nn_max(a->low[axis], b->low[axis]);
        both.high[axis] = nn_min(a->high[axis], b->high[axis]);
        if (!(both.low[axis].value < both.high[axis].value))
            return nn_exact(0);
    }
    nn_real shared = area(math, &both);
    return nn_div(math, shared, nn_sub(math, nn_add(math, area(math, a), area(math, b)), shared));
}

nn_corners nn_apply_deltas(const nn_math *math, const nn_corners *box, const nn_tensor *deltas,
                           size_t index, const nn_tensor *sizes, size_t image)
{
    nn_corners result;
    for (int axis = 0; axis < 2; axis++) {
        size_t first = 4 * index + (size_t)axis;
        nn_real extent = nn_box_extent(math, box, axis);
        nn_real shift = nn_mul(math, nn_real_at(deltas, first), extent);
        nn_real centre = nn_add(math, nn_centre(math, box, axis), shift);
        nn_real reach =
            half(math, nn_mul(math, nn_exp(math, nn_real_at(deltas, first + 2)), extent));
        nn_real limit = nn_real_at(sizes, 2 * image + (axis == NN_X));
        result.low[axis] = nn_min(nn_max(nn_sub(math, centre, reach), nn_exact(0)), limit);
        result.high[axis] = nn_min(nn_max(nn_add(math, centre, reach), nn_exact(0)), limit);
    }
    return result;
}
