#include "kernels/elementwise/broadcast.h"

static size_t dim_from_end(const nn_shape *shape, int d)
{
    return d < shape->rank ? shape->dim[shape->rank - 1 - d] : 1;
}

nn_status nn_plan_broadcast(nn_setup *s, const nn_shape *const *shapes, int count,
                            nn_broadcaster *plan)
{
    nn_shape result = *shapes[0];
    for (int k = 1; k < count; k++) {
        nn_shape so_far = result;
        NN_TRY(nn_broadcast(s, &so_far, shapes[k], &result));
    }
    NN_TRY(nn_set_output(s, 0, result));
    s->units = nn_span(&result, 0, result.rank);

    *plan = (nn_broadcaster){.dim = {1}};
    size_t inner[NN_BROADCAST_OPERANDS] = {1, 1, 1};
    unsigned previous = 0;
    for (int d = 0; d < result.rank; d++) {
        size_t size = dim_from_end(&result, d);
        if (size == 1)
            continue;
        unsigned moving = 0;
        for (int k = 0; k < count; k++)
            moving |= dim_from_end(shapes[k], d) != 1 ? NN_BIT(k) : 0;
        if (moving != previous) {
            for (int k = 0; k < count; k++)
                plan->stride[k][plan->rank] = moving & NN_BIT(k) ? inner[k] : 0;
            plan->dim[plan->rank++] = 1;
        }
        plan->dim[plan->rank - 1] *= size;
        for (int k = 0; k < count; k++)
            inner[k] *= dim_from_end(shapes[k], d);
        previous = moving;
    }
    return NN_OK;
}

nn_stretch nn_stretch_from(const nn_broadcaster *plan, size_t begin, size_t end)
{
    nn_stretch stretch = {.count = plan->dim[0] - begin % plan->dim[0]};
    if (stretch.count > end - begin)
        stretch.count = end - begin;
    for (int k = 0; k < NN_BROADCAST_OPERANDS; k++)
        stretch.step[k] = plan->stride[k][0];
    for (int d = 0; d < plan->rank; d++) {
        size_t position = begin % plan->dim[d];
        begin /= plan->dim[d];
        for (int k = 0; k < NN_BROADCAST_OPERANDS; k++)
            stretch.first[k] += position * plan->stride[k][d];
    }
    return stretch;
}
