/* What a cause builds its hypotheses with: recomputing, blending and fitting. */
#include "validate/diff/inquiry.h"

#include <math.h>
#include <string.h>

bool nn_inquiry_alloc(nn_inquiry *q, nn_tensor *tensor)
{
    return nn_inquiry_allows(q, nn_tensor_alloc(tensor, q->arena, q->error));
}

const nn_tensor *nn_unconverted_input(const nn_inquiry *q, size_t i)
{
    const nn_tensor *operand = &q->operands.in[i];
    const nn_tensor *given = i < q->site.layer->in.count ? q->site.inputs[i] : NULL;
    bool is_source = q->site.layer->node_count > 1 && given && given->data && operand->data &&
                     given->type == operand->type &&
                     nn_same_shape(&given->shape, &operand->shape) &&
                     !nn_same_quant(&given->quant, &operand->quant);
    return is_source ? given : operand;
}

nn_estimate *nn_estimate_of_results(nn_inquiry *q, const nn_variant *variant)
{
    nn_tensor *results;
    nn_estimate *e = nn_arena_alloc(q->arena, 1, sizeof *e);
    if (!e || !nn_inquiry_allows(q, nn_site_run(&q->site, variant, q->arena, &results)))
        return NULL;
    const nn_tensor *result = &results[q->output];
    return nn_inquiry_allows(
               q, nn_estimate_from(result, result, &q->site.method, q->arena, q->error, e))
               ? e
               : NULL;
}

nn_estimate *nn_recompute(nn_inquiry *q, const nn_variant *variant)
{
    nn_estimate *estimates = NULL, *e = NULL;
    if (nn_inquiry_is_over(q))
        return NULL;
    if (q->compares_bits)
        e = nn_estimate_of_results(q, variant);
    else if (nn_inquiry_allows(q, nn_site_estimate(&q->site, variant, q->arena, &estimates)))
        e = &estimates[q->output];
    for (size_t i = 0; e && q->printed && e->count == q->printed->count && i < e->count; i++) {
        e->at[i].error = fmax(e->at[i].error, q->printed->at[i].error);
        e->terms = 0;
    }
    return e && e->at && (!q->sound || e->count == q->sound->count) ? e : NULL;
}

nn_estimate *nn_copy_estimate(nn_inquiry *q, const nn_estimate *estimate)
{
    if (!estimate || nn_inquiry_is_over(q))
        return NULL;
    nn_estimate *copy = nn_arena_copy(q->arena, estimate, 1, sizeof *copy);
    if (copy)
        copy->at = nn_arena_copy(q->arena, estimate->at, estimate->count, sizeof *copy->at);
    if (copy && copy->at)
        return copy;
    q->status = nn_out_of_memory(q->error);
    return NULL;
}

nn_estimate *nn_blend_estimates(nn_inquiry *q, const nn_estimate *from, const nn_estimate *to,
                                double gain)
{
    nn_estimate *blend = to && isfinite(gain) ? nn_copy_estimate(q, from) : NULL;
    for (size_t i = 0; blend && i < blend->count; i++) {
        blend->at[i].value += gain * (to->at[i].value - from->at[i].value);
        if (blend->format)
            blend->at[i].error = fmax(from->at[i].error, to->at[i].error) * fmax(fabs(gain), 1);
    }
    return blend;
}

nn_status nn_carry_to_dump(nn_inquiry *q, const nn_estimate *e, nn_arena *arena, nn_tensor *dumped)
{
    const nn_trial *trial = q->trial;
    nn_pass pass;
    NN_TRY(nn_pass_start(trial, arena, &pass));
    memcpy((void *)pass.outputs, (const void *)q->pass.outputs, trial->count * sizeof(nn_tensor *));
    pass.outputs[q->suspect] = nn_arena_copy(arena, q->pass.outputs[q->suspect],
                                             q->site.layer->out.count, sizeof(nn_tensor));
    if (!pass.outputs[q->suspect])
        return nn_out_of_memory(q->error);
    nn_tensor *rounded = &pass.outputs[q->suspect][q->output];
    nn_shape shape = rounded->shape;
    NN_TRY(nn_estimate_round(e, arena, q->error, rounded));
    rounded->shape = shape;
    NN_TRY(nn_pass_run(trial, &pass, q->suspect + 1, trial->count, q->profile, arena));
    *dumped = pass.outputs[trial->count - 1][trial->output];
    NN_CHECK(q->error, nn_count(dumped) == nn_count(nn_trial_actual(trial, trial->output)),
             "the sizes differ");
    return NN_OK;
}

/* The gain that puts every value within its bounds, or else the one of least squares. */
static double fit_directly(const nn_estimate *from, const nn_estimate *to, const nn_tensor *actual)
{
    double low = -INFINITY, high = INFINITY, products = 0, squares = 0;
    for (size_t i = 0; i < from->count; i++) {
        double y = nn_stored_at(actual, i), slope = to->at[i].value - from->at[i].value;
        double gap = y - from->at[i].value;
        double slack = nn_last_rounding(from, fabs(y)) + fmax(from->at[i].error, to->at[i].error);
        double below = y - slack <= from->low ? -INFINITY : gap - slack;
        double above = y + slack >= from->high ? INFINITY : gap + slack;
        if (slope == 0 || !isfinite(gap) || !isfinite(slope))
            continue;
        low = fmax(low, (slope > 0 ? below : above) / slope);
        high = fmin(high, (slope > 0 ? above : below) / slope);
        if (isfinite(below) && isfinite(above)) {
            products += gap * slope;
            squares += slope * slope;
        }
    }
    double least = squares > 0 ? products / squares : NAN;
    if (low > high || (least >= low && least <= high))
        return least;
    return isfinite(low) && isfinite(high) ? (low + high) / 2 : NAN;
}

static double fit_through_span(nn_inquiry *q, const nn_estimate *from, const nn_estimate *to)
{
    const nn_tensor *actual = nn_trial_actual(q->trial, q->trial->output);
    nn_tensor start, end;
    double gains[2] = {0, 1};
    if (!nn_inquiry_allows(q, nn_carry_to_dump(q, from, q->arena, &start)))
        return NAN;
    /* Secants, since the layers after the suspect need not be linear. */
    for (int turn = 0; turn < 3 && isfinite(gains[1]); turn++) {
        nn_estimate *blend = nn_blend_estimates(q, from, to, gains[1]);
        if (!blend || !nn_inquiry_allows(q, nn_carry_to_dump(q, blend, q->arena, &end)))
            return NAN;
        double products = 0, squares = 0;
        for (size_t i = 0, count = nn_count(actual); i < count; i++) {
            double slope = nn_stored_at(&end, i) - nn_stored_at(&start, i);
            products += slope * (nn_stored_at(actual, i) - nn_stored_at(&start, i));
            squares += slope * slope;
        }
        if (!(squares > 0))
            return turn > 0 ? gains[1] : NAN;
        double next = gains[0] + (gains[1] - gains[0]) * products / squares;
        gains[0] = gains[1];
        gains[1] = next;
        start = end;
    }
    return gains[1];
}

double nn_fit_blend(nn_inquiry *q, const nn_estimate *from, const nn_estimate *to)
{
    if (!from || !to || nn_inquiry_is_over(q))
        return NAN;
    return q->actual ? fit_directly(from, to, q->actual) : fit_through_span(q, from, to);
}
