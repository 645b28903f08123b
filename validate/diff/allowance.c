/* How much further than one rounding the kernels of sound back ends are from the real result.
 * Kernels that are further still, such as LiteRT's int8 resize, pass only if a profile reproduces
 * them: an allowance that wide would hide faults. */
#include "validate/diff/estimate.h"

#include "kernels/registry.h"

#include <math.h>

double nn_second_rounding(double multiplier)
{
    int exponent = 0;
    /* A multiplier derived in float32 may fall on the other side of a power of two. */
    double raised = fabs(multiplier) * (1 + 0x1p-22);
    if (raised == 0 || !isfinite(raised))
        return 0;
    frexp(raised, &exponent);
    return exponent < 0 ? ldexp(1, exponent - 1) : 0;
}

double nn_multiplier_error(double steps, double zero)
{
    /* Beyond this, every type has long been clamped. */
    double size = fabs(steps) < 0x1p17 ? fabs(steps) : 0x1p17;
    return (4 * size + fabs(zero)) * 0x1p-24 + size * 0x1p-15;
}

typedef struct {
    const nn_op *op;
    const nn_variant *operands;
    const nn_estimate *estimate;
    double ratio[2], scale[2]; /* of the first two inputs: to the output's scale, and their own */
    bool is_wide;              /* 16 bits */
} kernel_case;

static double allow_addition(const kernel_case *k)
{
    double ratio = fmax(k->ratio[0], k->ratio[1]);
    return k->is_wide ? 6 * ratio * 0x1p-15 : ratio * (2 * 255 + 6) * 0x1p-20;
}

static double allow_slope(const kernel_case *k)
{
    double slope = k->op == &nn_op_prelu ? k->scale[1] : k->operands->params.alpha;
    return fmax(nn_second_rounding(k->ratio[0]), nn_second_rounding(k->ratio[0] * slope));
}

static double allow_resize(const kernel_case *k)
{
    const nn_shape *shape = &k->operands->in[0].shape;
    double range = k->estimate->high - k->estimate->low;
    double sides = shape->rank == 4 ? (double)(shape->dim[1] + shape->dim[2]) : 0;
    return 0.0001 + range * (sides * 0x1p-22 + 1.0 / 2048);
}

static double allowance_in_steps(const kernel_case *k)
{
    double reduced = (double)nn_count(&k->operands->in[0]) / fmax((double)k->estimate->count, 1);
    if (k->op == &nn_op_hard_swish)
        return k->ratio[0] / 64;
    if (k->op == &nn_op_resize_bilinear)
        return allow_resize(k);
    switch (k->op->family) {
    case NN_FAMILY_ADD: return allow_addition(k);
    case NN_FAMILY_MUL: return nn_second_rounding(k->ratio[0] * k->scale[1]);
    case NN_FAMILY_MEAN: return 0.75; /* optimized kernels round their offset on its own */
    case NN_FAMILY_SUM: return nn_second_rounding(k->ratio[0]) + k->ratio[0] * reduced * 0x1p-13;
    case NN_FAMILY_REQUANTIZE:
    case NN_FAMILY_RELU: return nn_second_rounding(k->ratio[0]);
    case NN_FAMILY_LEAKY_RELU:
    case NN_FAMILY_PRELU: return allow_slope(k);
    case NN_FAMILY_SIGMOID: return !k->is_wide ? 0.001 : k->op == &nn_op_tanh ? 2.7 : 1.1;
    case NN_FAMILY_CONCATENATION: return k->ratio[0] * 0x1p-13;
    default: return 0.001;
    }
}

void nn_allow_for_kernels(const nn_site *site, const nn_variant *operands, nn_estimate *e)
{
    kernel_case k = {site->node->op, operands, e, .is_wide = nn_types[e->like.type].size > 1};
    for (size_t i = 0; i < 2 && i < site->node->in.count; i++) {
        if (site->node->in.id[i] == NN_OMITTED)
            continue;
        /* An unrounded operand has no scale of its own. */
        const nn_tensor *x = nn_plan_tensor(nn_runner_plan(site->runner), site->node->in.id[i]);
        k.scale[i] = nn_is_integer(x) ? nn_scale_of(x, 0) : 0;
        k.ratio[i] = k.scale[i] / nn_scale_of(&e->like, 0);
    }
    bool is_softmax = k.op == &nn_op_softmax;
    double fixed = allowance_in_steps(&k),
           relative = is_softmax ? (double)e->channels * 0x1p-20 : 0;
    /* Two multipliers of 16 bits share one shift, which can cost either of them a bit. */
    if (k.is_wide && k.op->family == NN_FAMILY_ADD)
        relative = 0x1p-15;
    for (size_t i = 0; i < e->count; i++) {
        e->at[i].error += fixed + relative * fabs(nn_clamped_at(e, i) - e->zero);
        if (k.op->kind == NN_MOVES && e->at[i].error > 0.25)
            e->at[i].error = 0.25;
    }
    if (k.op == &nn_op_resize_bilinear)
        e->coarse_limit = 1;
    if (is_softmax) {
        e->coarse_limit = 2;
        e->may_be_biased = true;
    }
}

bool nn_weights_of_channel(const nn_op *op, const nn_tensor *weights, size_t channel,
                           nn_strip *strip, size_t *count)
{
    if (!weights->data || weights->shape.rank < 2 || nn_count(weights) == 0)
        return false;
    switch (op->family) {
    case NN_FAMILY_CONV:
    case NN_FAMILY_TRANSPOSE_CONV:
    case NN_FAMILY_FULLY_CONNECTED:
        *count = nn_count(weights) / weights->shape.dim[0];
        *strip = (nn_strip){weights, channel * *count, 1};
        return channel < weights->shape.dim[0];
    case NN_FAMILY_DEPTHWISE_CONV:
        *count = nn_count(weights) / nn_last_dim(weights);
        *strip = (nn_strip){weights, channel, nn_last_dim(weights)};
        return channel < nn_last_dim(weights);
    default: return false;
    }
}

static bool suits_winograd(const nn_op *op, const nn_variant *operands)
{
    const nn_window *window = &operands->params.window;
    const nn_shape *filter = &operands->in[1].shape;
    return (op == &nn_op_conv_2d || op == &nn_op_depthwise_conv_2d) && filter->rank == 4 &&
           (filter->dim[1] > 1 || filter->dim[2] > 1) && window->rows.stride <= 1 &&
           window->columns.stride <= 1;
}

/* Winograd moves error between outputs, but over a whole tensor it stays small: F(6x6, 3x3) in
 * float32 has a root mean square of 13 roundings at 27 terms, 3 at 576 and 2.2 at 4,608. */
static bool has_winograd_noise(const nn_estimate *e, const nn_tensor *actual)
{
    double errors = 0, roundings = 0, terms = (double)e->terms;
    for (size_t i = 0; i < e->count; i++) {
        double expected = nn_clamped_at(e, i), rounding = e->at[i].error / (terms + 2);
        double error =
            fabs(nn_stored_at(actual, i) - expected) - nn_last_rounding(e, fabs(expected));
        errors += error > 0 ? error * error : 0;
        roundings += rounding * rounding;
    }
    return sqrt(errors) <= (6 + 150 / sqrt(terms)) * sqrt(roundings);
}

bool nn_allow_for_winograd(const nn_op *op, const nn_variant *operands, const nn_tensor *actual,
                           nn_estimate *e)
{
    if (!e->format || e->terms == 0 || !suits_winograd(op, operands) ||
        nn_count(actual) != e->count || !has_winograd_noise(e, actual))
        return false;
    /* A tile's large inputs spill into all its outputs, so every input counts as the largest. */
    double peak = 0;
    for (size_t i = 0, count = nn_count(&operands->in[0]); i < count; i++)
        peak = fmax(peak, fabs(nn_real_at(&operands->in[0], i).value));
    /* Above what F(6x6, 3x3) reaches in float32: 135 roundings at 27 terms, and 15 at 4,608. */
    double roundings = 16 + 700 / sqrt((double)e->terms);
    for (size_t c = 0; c < e->channels; c++) {
        nn_strip strip;
        size_t count;
        if (!nn_weights_of_channel(op, &operands->in[1], c, &strip, &count))
            return false;
        double magnitude = 0;
        for (size_t k = 0; k < count; k++)
            magnitude += fabs(nn_real_at(strip.tensor, strip.first + k * strip.stride).value);
        for (size_t i = c; i < e->count; i += e->channels)
            e->at[i].error = roundings * 0x1p-24 * (peak * magnitude + fabs(e->at[i].value));
    }
    e->terms = 0;
    return isfinite(peak);
}
