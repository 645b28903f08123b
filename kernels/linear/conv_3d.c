/* CONV_3D: (x [N,D,H,W,C], filter [O,kd,kh,kw,C/groups], bias [O]?), with `window` and
 * `activation`. TRANSPOSE_CONV_3D takes the output's shape [5] as a fourth input, if any.
 * Each is its 2-D namesake with planes before the rows, also in the order of its sums. */
#include "kernels/linear/convolution.h"

enum { OUTPUT_SHAPE = 3, VOLUME_RANK = 5 };

static nn_status plan_volume(nn_setup *s, nn_linear_plan *plan)
{
    const nn_shape *x = &s->in[NN_LINEAR_X]->shape, *w = &s->in[NN_LINEAR_WEIGHTS]->shape;
    const nn_slide *a = plan->volume.axis;
    NN_TRY(nn_plan_filter(s, VOLUME_RANK, plan));
    NN_TRY(nn_volume_of(&s->params->window, NN_VOLUME_AXES, &x->dim[1], &w->dim[1], &plan->volume,
                        s->error));
    return nn_set_output(
        s, 0, NN_SHAPE(x->dim[0], a[0].positions, a[1].positions, a[2].positions, plan->channels));
}

static nn_status plan_transposed_volume(nn_setup *s, nn_linear_plan *plan)
{
    const nn_shape *x = &s->in[NN_LINEAR_X]->shape, *w = &s->in[NN_LINEAR_WEIGHTS]->shape;
    const nn_tensor *shape = s->in[OUTPUT_SHAPE];
    const nn_slide *a = plan->volume.axis;
    int64_t dims[VOLUME_RANK] = {0};
    size_t count;
    NN_TRY(nn_plan_filter(s, VOLUME_RANK, plan));
    NN_TRY(nn_read_ints(s, shape, dims, VOLUME_RANK, &count));
    NN_REQUIRE(s, !shape || count == VOLUME_RANK, "the output shape has %zu values, not 5", count);
    NN_TRY(nn_transposed_volume_of(&s->params->window, &x->dim[1], &w->dim[1],
                                   shape ? &dims[1] : NULL, &plan->volume, s->error));
    return nn_set_output(s, 0,
                         NN_SHAPE(x->dim[0], a[0].cells, a[1].cells, a[2].cells, plan->channels));
}

/* The products of `count` adjacent channels. x and w are where those start in a volume's first cell
 * and in a filter's first tap. */
typedef void (*volume_walk)(const nn_products *p, const nn_linear_plan *plan, size_t voxel,
                            size_t x, size_t w, size_t count);

static void walk_window(const nn_products *p, const nn_linear_plan *plan, size_t voxel, size_t x,
                        size_t w, size_t count)
{
    const nn_slide *a = plan->volume.axis;
    nn_voxel position = NN_VOXEL(&plan->volume, positions, voxel);
    nn_taps planes = nn_taps_at(&a[0], position.at[0]), rows = nn_taps_at(&a[1], position.at[1]);
    nn_taps columns = nn_taps_at(&a[2], position.at[2]);
    size_t inputs = plan->depth * plan->groups, done = 0;
    size_t adjacent = count == inputs && a[2].dilation == 1 ? columns.count : 1;

    for (size_t line = 0; line < planes.count * rows.count; line++) {
        size_t d = line / rows.count, r = line % rows.count;
        size_t taps = ((planes.first + d) * a[1].taps + rows.first + r) * a[2].taps + columns.first;
        size_t row = (planes.cell + d * a[0].dilation) * a[1].cells + rows.cell + r * a[1].dilation;
        for (size_t k = 0; k < columns.count; k += adjacent) {
            size_t cell = row * a[2].cells + columns.cell + k * a[2].dilation;
            nn_products_skip(p, (taps + k - done) * count);
            nn_products_dot(p, x + cell * inputs, 1, w + (taps + k) * plan->depth, 1,
                            adjacent * count);
            done = taps + k + adjacent;
        }
    }
    nn_products_skip(p, (plan->volume.taps - done) * count);
}

static void walk_sources(const nn_products *p, const nn_linear_plan *plan, size_t voxel, size_t x,
                         size_t w, size_t count)
{
    const nn_volume *v = &plan->volume;
    nn_voxel cell = NN_VOXEL(v, cells, voxel);
    for (size_t tap = v->taps, position; tap-- > 0;)
        if (nn_position_covering(v, cell, NN_VOXEL(v, taps, tap), &position))
            nn_products_dot(p, x + position * plan->depth * plan->groups, 1, w + tap * plan->depth,
                            1, count);
}

static void volume_products(const nn_call *c, size_t i, const nn_products *p, volume_walk walk)
{
    const nn_linear_plan *plan = c->state;
    size_t channel = i % plan->channels, item = i / nn_span(&c->out[0]->shape, 1, VOLUME_RANK);
    size_t x = item * plan->item_size + nn_group_start(plan, channel);
    size_t w = channel * plan->volume.taps * plan->depth;
    size_t together = c->profile->order.channels_outermost ? 1 : plan->depth;
    for (size_t first = 0; first < plan->depth; first += together)
        walk(p, plan, i / plan->channels, x + first, w + first, together);
}

static void conv_3d_products(const nn_call *c, size_t i, const nn_products *p)
{
    volume_products(c, i, p, walk_window);
}

static void transposed_3d_products(const nn_call *c, size_t i, const nn_products *p)
{
    volume_products(c, i, p, walk_sources);
}

const nn_op nn_op_conv_3d = {
    .name = "CONV_3D",
    .inputs = {.min = 2, .max = 3},
    .types = NN_FLOATS | NN_QUANTIZED,
    .family = NN_FAMILY_CONV,
    .quantized_note = "as its 2-D namesake; LiteRT has only float32",
    .detail = &(const nn_linear_form){plan_volume, conv_3d_products},
    NN_LINEAR_KERNELS,
};

const nn_op nn_op_transpose_conv_3d = {
    .name = "TRANSPOSE_CONV_3D",
    .inputs = {.min = 2, .max = 4},
    .types = NN_FLOATS | NN_QUANTIZED,
    .family = NN_FAMILY_TRANSPOSE_CONV,
    .quantized_note = "as its 2-D namesake; LiteRT has only float32",
    .detail = &(const nn_linear_form){plan_transposed_volume, transposed_3d_products},
    NN_LINEAR_KERNELS,
};
