/* DEFORM_CONV: (x [N, cells..., C], filter [O, taps..., C/groups], bias [O]?, offsets, mask?), with
 * `window`, on one to three spatial axes. It is a convolution in which each tap of each position
 * reads x at an offset of its own, linearly interpolated and 0 outside, and times its mask.
 *
 * The offsets are [N, positions..., sets * taps * axes] and the mask [N, positions..., sets *
 * taps]. The j-th C/sets input channels take the j-th set. */
#include "kernels/scratch.h"
#include "kernels/spatial/interpolation.h"
#include "kernels/spatial/volume.h"

enum { X, FILTER, BIAS, OFFSETS, MASK };

typedef struct {
    nn_volume volume;
    int axes;
    size_t inputs, outputs, groups, sets;
} deformation;

static nn_status plan_channels(nn_setup *s, deformation *p)
{
    const nn_tensor *w = s->in[FILTER];
    int groups = s->params->linear.groups, sets = s->params->spatial.offset_sets;
    p->inputs = nn_last_dim(s->in[X]);
    p->outputs = w->shape.dim[0];
    p->groups = groups > 0 ? (size_t)groups : 1;
    p->sets = sets > 0 ? (size_t)sets : 1;
    NN_REQUIRE(
        s, p->inputs > 0 && p->inputs % p->groups == 0 && p->inputs / p->groups == nn_last_dim(w),
        "the input has %zu channels, but the filter takes %zu x %zu", p->inputs, p->groups,
        nn_last_dim(w));
    NN_REQUIRE(s, p->outputs > 0 && p->outputs % p->groups == 0,
               "%zu output channels do not form %zu groups", p->outputs, p->groups);
    NN_REQUIRE(s, p->inputs % p->sets == 0, "%zu channels do not form %zu groups of offsets",
               p->inputs, p->sets);
    return nn_require_shape(s, s->in[BIAS], NN_SHAPE(p->outputs), "the bias");
}

static nn_status prepare_deform_conv(nn_setup *s)
{
    nn_shape y = s->in[X]->shape;
    deformation *p;
    NN_NEW(s->arena, s->error, p, 1);
    s->state = p;
    p->axes = y.rank - 2;
    NN_TRY(nn_require_same_type(s, s->in[X], s->out[0]));
    NN_TRY(nn_require_rank(s, s->in[FILTER], y.rank, "the filter"));
    NN_TRY(nn_volume_of(&s->params->window, p->axes, &y.dim[1], &s->in[FILTER]->shape.dim[1],
                        &p->volume, s->error));
    NN_TRY(plan_channels(s, p));

    for (int d = 0; d < p->axes; d++)
        y.dim[1 + d] = p->volume.axis[NN_VOLUME_AXES - p->axes + d].positions;
    size_t *channels = &y.dim[y.rank - 1];
    *channels = p->sets * p->volume.taps;
    NN_TRY(nn_require_shape(s, s->in[MASK], y, "the mask, channels last,"));
    *channels *= (size_t)p->axes;
    NN_TRY(nn_require_shape(s, s->in[OFFSETS], y, "the offset tensor, channels last,"));
    *channels = p->outputs;
    s->units = nn_span(&y, 0, y.rank - 1);
    NN_TRY(nn_reserve(s, p->volume.taps * p->inputs, sizeof(nn_real)));
    return nn_set_output(s, 0, y);
}

/* What one tap of an output voxel reads in the channels of one set. */
static void sample_tap(const nn_call *c, size_t voxel, size_t set, size_t tap, nn_real *samples)
{
    static const nn_grid_sample_params linearly = {.method = NN_SAMPLE_LINEAR};
    const deformation *p = c->state;
    const nn_volume *v = &p->volume;
    const nn_tensor *x = c->in[X];
    nn_voxel position = NN_VOXEL(v, positions, voxel), within = NN_VOXEL(v, taps, tap);
    size_t entry = (voxel * p->sets + set) * v->taps + tap, share = p->inputs / p->sets;

    nn_neighbours along[NN_VOLUME_AXES];
    for (int d = 0; d < p->axes; d++) {
        int k = NN_VOLUME_AXES - p->axes + d;
        const nn_slide *a = &v->axis[k];
        double cell = (double)position.at[k] * (double)a->stride +
                      (double)within.at[k] * (double)a->dilation - (double)a->before;
        nn_real offset = nn_real_at(c->in[OFFSETS], entry * (size_t)p->axes + (size_t)d);
        along[d] = nn_neighbours_of(c->math, &linearly, &x->shape, 1 + d,
                                    nn_add(c->math, nn_exact(cell), offset));
    }
    size_t item = voxel / v->positions * v->cells * p->inputs;
    for (size_t k = set * share; k < (set + 1) * share; k++) {
        samples[k] = nn_interpolate(c->math, x, item + k, along, p->axes);
        if (c->in[MASK])
            samples[k] = nn_mul(c->math, samples[k], nn_real_at(c->in[MASK], entry));
    }
}

static nn_real convolve_samples(const nn_call *c, const nn_real *samples, size_t channel)
{
    const deformation *p = c->state;
    size_t depth = p->inputs / p->groups, weight = channel * p->volume.taps * depth;
    samples += channel / (p->outputs / p->groups) * depth;
    nn_sum sum;
    nn_sum_start(&sum, c->math);
    if (c->in[BIAS])
        nn_sum_bias(&sum, nn_real_at(c->in[BIAS], channel));
    for (size_t tap = 0; tap < p->volume.taps; tap++)
        for (size_t k = 0; k < depth; k++)
            nn_sum_mac(&sum, samples[tap * p->inputs + k], nn_real_at(c->in[FILTER], weight++));
    return nn_sum_total(&sum);
}

static nn_status run_deform_conv(const nn_call *c, size_t begin, size_t end)
{
    const deformation *p = c->state;
    nn_real *samples = c->scratch;
    for (size_t voxel = begin; voxel < end; voxel++) {
        for (size_t tap = 0; tap < p->volume.taps; tap++)
            for (size_t set = 0; set < p->sets; set++)
                sample_tap(c, voxel, set, tap, samples + tap * p->inputs);
        for (size_t channel = 0; channel < p->outputs; channel++)
            nn_store_real(c->math, c->out[0], voxel * p->outputs + channel,
                          convolve_samples(c, samples, channel));
    }
    return NN_OK;
}

const nn_op nn_op_deform_conv = {
    .name = "DEFORM_CONV",
    .inputs = {.min = 4, .max = 5, .optional = NN_BIT(BIAS)},
    .types = NN_FLOATS | NN_QUANTIZED,
    .family = NN_FAMILY_OTHER,
    .prepare = prepare_deform_conv,
    .run = run_deform_conv,
};
