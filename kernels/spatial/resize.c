#include "kernels/spatial/resize.h"

static nn_status resized_size(nn_setup *s, int64_t size[2])
{
    const nn_spatial_params *p = &s->params->spatial;
    const nn_shape *x = &s->in[0]->shape;
    if (p->has_factors) {
        size[0] = nn_to_int((float)x->dim[1] * p->row_factor);
        size[1] = nn_to_int((float)x->dim[2] * p->column_factor);
        return NN_OK;
    }
    NN_REQUIRE(s, s->in[1], "the new size is missing");
    NN_REQUIRE(s, nn_count(s->in[1]) == 2, "the new size has %zu values, not 2",
               nn_count(s->in[1]));
    size_t count = 0;
    return nn_read_ints(s, s->in[1], size, 2, &count);
}

nn_status nn_prepare_resize(nn_setup *s)
{
    const nn_tensor *x = s->in[0];
    NN_TRY(nn_require_same_type(s, x, s->out[0]));
    NN_REQUIRE(s, x->shape.rank == 4, "the input has rank %d, not 4", x->shape.rank);
    int64_t size[2] = {0, 0};
    NN_TRY(resized_size(s, size));
    for (int d = 0; d < 2; d++) {
        size_t cells = x->shape.dim[d + 1];
        NN_REQUIRE(s, cells > 0 && cells <= INT32_MAX && size[d] > 0 && size[d] <= INT32_MAX,
                   "%zu x %zu pixels cannot be resized to %lld x %lld", x->shape.dim[1],
                   x->shape.dim[2], (long long)size[0], (long long)size[1]);
    }
    return nn_set_output(
        s, 0, NN_SHAPE(x->shape.dim[0], (size_t)size[0], (size_t)size[1], x->shape.dim[3]));
}

nn_resize_axis nn_stretch_of(nn_resize_mode mode, const nn_shape *in, const nn_shape *out, int axis)
{
    bool corners = mode == NN_RESIZE_ALIGN_CORNERS || mode == NN_RESIZE_BOTH;
    size_t lost = corners && out->dim[axis] > 1 ? 1 : 0;
    return (nn_resize_axis){in->dim[axis], in->dim[axis] - lost, out->dim[axis] - lost,
                            mode == NN_RESIZE_HALF_PIXEL || mode == NN_RESIZE_BOTH};
}
