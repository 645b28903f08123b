/* How much further than one rounding the kernels of sound back ends are from the real result.
 * Kernels that are further still, such as LiteRT's int8 resize, pass only if a profile reproduces
 * them: an allowance that wide would hide faults. docs/numerics.md has each kernel's formula,
 * from which these follow. */
#include "validate/diff/evidence/allowance.h"

#include "kernels/registry.h"

#include <math.h>

static double second_rounding(double multiplier)
{
    int exponent = 0;
    /* A multiplier derived in float32 may fall on the other side of a power of two. */
    double raised = fabs(multiplier) * (1 + 0x1p-22);
    if (raised == 0 || !isfinite(raised))
        return 0;
    frexp(raised, &exponent);
    return exponent < 0 ? ldexp(1, exponent - 1) : 0;
}

/* In steps from the zero point. */
static double size_at(const nn_tensor *t, size_t i)
{
    return fabs(nn_stored_at(t, i) - nn_zero_point_of(t, nn_channel_of(t, i)));
}

static double mean_size(nn_strip strip, size_t count)
{
    double total = 0;
    for (size_t k = 0; k < count; k++)
        total += size_at(strip.tensor, strip.first + k * strip.stride);
    return count > 0 ? total / (double)count : 0;
}

/* A runtime without a 16-bit kernel sums in float32. For terms of random signs whose magnitudes add
 * up to B, that has a deviation of u B / 3, so this is six of them with every input at the largest.
 * Sums of one sign are large, and nn_multiplier_error covers them. Rounding twice covers 8 bits. */
nn_status nn_sum_allowances(const nn_sums *s, nn_arena *arena, nn_error *error, double **steps)
{
    const nn_tensor *x = &s->operands.in[0], *w = &s->operands.in[1];
    NN_NEW(arena, error, *steps, s->channels);
    for (size_t c = 0; c < s->channels; c++)
        (*steps)[c] = second_rounding(s->multipliers[c]);
    if (nn_types[x->type].size == 1 || !x->data || !w->data)
        return NN_OK;
    double largest = 0, weight = NAN;
    for (size_t i = 0, count = nn_count(x); i < count; i++)
        largest = fmax(largest, size_at(x, i));
    size_t terms = nn_count_terms(s->op, &s->operands, nn_count(&s->sums)), count;
    for (size_t c = 0; c < s->channels; c++) {
        nn_strip strip;
        if (nn_weights_of_channel(s->op, w, c, &strip, &count))
            weight = mean_size(strip, count);
        else if (c == 0)
            weight = mean_size((nn_strip){w, 0, 1}, nn_count(w));
        (*steps)[c] += 0x1p-23 * (double)terms * weight * largest * fabs(s->multipliers[c]);
    }
    return NN_OK;
}

typedef struct {
    const nn_op *op;
    const nn_variant *operands;
    const nn_tensor *output;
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
    return fmax(second_rounding(k->ratio[0]), second_rounding(k->ratio[0] * slope));
}

static double allow_resize(const kernel_case *k)
{
    const nn_shape *shape = &k->operands->in[0].shape;
    double range = (double)(nn_types[k->output->type].max - nn_types[k->output->type].min);
    double sides = shape->rank == 4 ? (double)(shape->dim[1] + shape->dim[2]) : 0;
    return 0.0001 + range * (sides * 0x1p-22 + 1.0 / 2048);
}

static double allowance_in_steps(const kernel_case *k)
{
    double reduced = (double)nn_count(&k->operands->in[0]) / fmax((double)nn_count(k->output), 1);
    if (k->op == &nn_op_hard_swish)
        return k->ratio[0] / 64;
    if (k->op == &nn_op_resize_bilinear)
        return allow_resize(k);
    switch (k->op->family) {
    case NN_FAMILY_ADD: return allow_addition(k);
    case NN_FAMILY_MUL: return second_rounding(k->ratio[0] * k->scale[1]);
    case NN_FAMILY_MEAN: return 0.75; /* optimized kernels round their offset on its own */
    case NN_FAMILY_SUM: return second_rounding(k->ratio[0]) + k->ratio[0] * reduced * 0x1p-13;
    case NN_FAMILY_REQUANTIZE:
    case NN_FAMILY_RELU: return second_rounding(k->ratio[0]);
    case NN_FAMILY_LEAKY_RELU:
    case NN_FAMILY_PRELU: return allow_slope(k);
    case NN_FAMILY_SIGMOID: return !k->is_wide ? 0.001 : k->op == &nn_op_tanh ? 2.7 : 1.1;
    case NN_FAMILY_CONCATENATION: return k->ratio[0] * 0x1p-13;
    default: return 0.001;
    }
}

nn_allowance nn_kernel_allowance(const nn_layer_call *call, const nn_variant *operands,
                                 const nn_tensor *output)
{
    kernel_case k = {call->node->op, operands, output, .is_wide = nn_types[output->type].size > 1};
    for (size_t i = 0; i < 2 && i < call->node->in.count; i++) {
        if (call->node->in.id[i] == NN_OMITTED)
            continue;
        /* An unrounded operand has no scale of its own. */
        const nn_tensor *x = nn_call_planned(call, call->node->in.id[i]);
        k.scale[i] = nn_is_integer(x) ? nn_scale_of(x, 0) : 0;
        k.ratio[i] = k.scale[i] / nn_scale_of(output, 0);
    }
    nn_allowance allowance = {allowance_in_steps(&k)};
    if (k.op == &nn_op_softmax)
        allowance.of_result = (double)nn_last_dim(output) * 0x1p-20;
    /* Two multipliers of 16 bits share one shift, which can cost either of them a bit. */
    if (k.is_wide && k.op->family == NN_FAMILY_ADD)
        allowance.of_result = 0x1p-15;
    return allowance;
}
