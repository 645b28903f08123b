#include "kernels/reduce/reduction.h"

enum { INPUT, AXES };

static nn_status read_axes(nn_setup *s, unsigned *mask)
{
    const nn_tensor *axes = s->in[AXES];
    int rank = s->in[INPUT]->shape.rank;
    *mask = axes ? 0 : NN_BIT(rank) - 1;
    if (!axes || rank == 0)
        return NN_OK;
    NN_TRY(nn_require_type(s, axes, NN_INTEGERS, "the list of axes"));
    NN_TRY(nn_need_data(s, axes));
    for (size_t k = 0, count = nn_count(axes); k < count; k++) {
        int axis;
        NN_TRY(nn_resolve_axis(s, nn_int_at(axes, k), rank, &axis));
        *mask |= NN_BIT(axis);
    }
    return NN_OK;
}

static void add_outer_axis(nn_axes *axes, size_t dim, size_t stride)
{
    int last = axes->rank - 1;
    if (last >= 0 && axes->dim[last] * axes->stride[last] == stride) {
        axes->dim[last] *= dim;
    } else if (dim != 1) {
        axes->dim[axes->rank] = dim;
        axes->stride[axes->rank++] = stride;
    }
}

nn_status nn_plan_reduction(nn_setup *s, nn_reduction *plan)
{
    const nn_shape *x = &s->in[INPUT]->shape;
    *plan = (nn_reduction){.count = 1};
    NN_TRY(nn_require_same_type(s, s->in[INPUT], s->out[0]));
    NN_TRY(read_axes(s, &plan->mask));

    for (int d = x->rank - 1; d >= 0; d--) {
        bool reduced = plan->mask & NN_BIT(d);
        add_outer_axis(reduced ? &plan->reduced : &plan->kept, x->dim[d],
                       nn_span(x, d + 1, x->rank));
        plan->count *= reduced ? x->dim[d] : 1;
    }
    nn_shape y = {0};
    for (int d = 0; d < x->rank; d++) {
        if (!(plan->mask & NN_BIT(d)))
            y.dim[y.rank++] = x->dim[d];
        else if (s->params->keep_dims)
            y.dim[y.rank++] = 1;
    }
    return nn_set_output(s, 0, y);
}

nn_visit nn_visit_start(const nn_reduction *plan, size_t output)
{
    nn_visit visit = {.axes = &plan->reduced, .left = plan->count};
    for (int d = 0; d < plan->kept.rank; d++) {
        visit.at += output % plan->kept.dim[d] * plan->kept.stride[d];
        output /= plan->kept.dim[d];
    }
    return visit;
}

nn_rows nn_plan_rows_between(nn_setup *s, int first, int end)
{
    const nn_shape *x = &s->in[INPUT]->shape;
    nn_rows rows = {.length = nn_span(x, first, end), .stride = nn_span(x, end, x->rank)};
    rows.count = rows.length > 0 ? nn_span(x, 0, first) * rows.stride : 0;
    s->units = rows.count;
    return rows;
}

nn_status nn_plan_rows(nn_setup *s, nn_rows *rows)
{
    int axis;
    NN_TRY(nn_resolve_axis(s, s->params->axis, s->in[INPUT]->shape.rank, &axis));
    *rows = nn_plan_rows_between(s, axis, axis + 1);
    return nn_set_output(s, 0, s->in[INPUT]->shape);
}
