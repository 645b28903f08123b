#include "kernels/move/operands.h"

#include <inttypes.h>

nn_status nn_read_exactly(nn_setup *s, const nn_tensor *t, size_t count, const char *what,
                          int64_t *values)
{
    NN_REQUIRE(s, nn_count(t) == count, "%s has %zu values, not %zu", what, nn_count(t), count);
    return nn_read_ints(s, t, values, count, &count);
}

nn_status nn_read_shape(nn_setup *s, const nn_tensor *t, nn_shape *shape)
{
    int64_t dims[NN_MAX_RANK];
    size_t rank;
    NN_TRY(nn_read_ints(s, t, dims, NN_MAX_RANK, &rank));
    *shape = (nn_shape){.rank = (int)rank};
    for (size_t d = 0; d < rank; d++) {
        NN_REQUIRE(s, dims[d] >= 0 && dims[d] <= NN_MAX_EXTENT, "%" PRId64 " cannot be a size",
                   dims[d]);
        shape->dim[d] = (size_t)dims[d];
    }
    return NN_OK;
}

nn_status nn_read_axis_set(nn_setup *s, const nn_tensor *t, int rank, uint32_t *axes)
{
    int64_t listed[NN_MAX_RANK];
    size_t count = 0;
    if (t)
        NN_TRY(nn_read_ints(s, t, listed, NN_MAX_RANK, &count));
    *axes = 0;
    for (size_t k = 0; k < count; k++) {
        int axis;
        NN_TRY(nn_resolve_axis(s, listed[k], rank, &axis));
        *axes |= NN_BIT(axis);
    }
    return NN_OK;
}

nn_status nn_read_one_axis(nn_setup *s, const nn_tensor *t, int rank, int *axis)
{
    int64_t given = s->params->axis;
    if (t)
        NN_TRY(nn_read_exactly(s, t, 1, "the axis", &given));
    return nn_resolve_axis(s, given, rank, axis);
}

nn_status nn_append_dim(nn_setup *s, nn_shape *shape, size_t dim)
{
    if (shape->rank == NN_MAX_RANK)
        return nn_fail(s->error, NN_LIMIT, "the result's rank is above the limit of %d",
                       NN_MAX_RANK);
    shape->dim[shape->rank++] = dim;
    return NN_OK;
}

nn_status nn_multiply_dims(nn_setup *s, size_t a, size_t b, size_t *product)
{
    NN_REQUIRE(s, b == 0 || a <= NN_MAX_EXTENT / b, "a dimension of %zu x %zu is too large", a, b);
    *product = a * b;
    return NN_OK;
}
