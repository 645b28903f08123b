#include "validate/diff/explain/causes/candidate.h"

#include <string.h>

bool nn_search_alloc(nn_search *q, nn_tensor *tensor)
{
    return nn_search_allows(q, nn_tensor_alloc(tensor, q->arena, q->error));
}

const nn_tensor *nn_unconverted_input(const nn_search *q, size_t i)
{
    const nn_tensor *operand = &q->operands.in[i];
    const nn_tensor *given = i < q->call.layer->in.count ? q->call.inputs[i] : NULL;
    bool is_source = q->call.layer->node_count > 1 && given && given->data && operand->data &&
                     given->type == operand->type &&
                     nn_same_shape(&given->shape, &operand->shape) &&
                     !nn_same_quant(&given->quant, &operand->quant);
    return is_source ? given : operand;
}

double nn_operand_at(const nn_search *q, const nn_tensor *operand, size_t i)
{
    nn_format precision =
        q->accuracy->inputs ? q->accuracy->inputs : nn_precision_of(&q->call.method);
    double value = nn_real_at(operand, i).value;
    return operand->type == NN_F32 && precision != NN_FORMAT_F32
               ? nn_round(value, precision, NN_NEAREST_EVEN)
               : value;
}

/* A layer's own nodes may convert an input on its way to the main one. */
static int source_value(const nn_search *q, size_t i)
{
    const nn_layer *layer = q->call.layer;
    int id = i < q->call.node->in.count ? q->call.node->in.id[i] : NN_OMITTED;
    for (size_t n = layer->node_count; n-- > 0 && id != NN_OMITTED;) {
        const nn_node *node = &q->call.replay->graph->nodes[layer->first_node + n];
        id = nn_ids_have(node->out, id) && node->in.count > 0 ? node->in.id[0] : id;
    }
    return id;
}

const char *nn_operand_name(const nn_search *q, size_t i)
{
    int id = source_value(q, i);
    return id == NN_OMITTED ? "" : q->call.replay->graph->values[id].name;
}

bool nn_is_constant_operand(const nn_search *q, size_t i)
{
    int id = source_value(q, i);
    return id != NN_OMITTED && q->operands.in[i].data &&
           nn_plan_is_constant(q->call.replay->plan, id);
}

bool nn_is_unclamped(const nn_estimate *e, double actual)
{
    double margin = e->format ? 0 : 0.5;
    return actual > e->low + margin && actual < e->high - margin;
}

nn_bounds nn_room_at(const nn_estimate *e, size_t i, double actual)
{
    double slack = nn_last_rounding(e, fabs(actual)) + e->at[i].error,
           gap = actual - e->at[i].value;
    return (nn_bounds){actual - slack <= e->low ? -INFINITY : gap - slack,
                       actual + slack >= e->high ? INFINITY : gap + slack};
}

nn_estimate *nn_estimate_of_results(nn_search *q, const nn_variant *variant)
{
    nn_tensor *results;
    nn_estimate *e = nn_arena_alloc(q->arena, 1, sizeof *e);
    if (!e || !nn_search_allows(q, nn_call_run(&q->call, variant, q->arena, &results)))
        return NULL;
    const nn_tensor *result = &results[q->output];
    return nn_search_allows(
               q, nn_estimate_from(result, result, &q->call.method, q->arena, q->error, e))
               ? e
               : NULL;
}

size_t nn_whole_index(const nn_search *q, size_t i)
{
    const nn_row_sample *sample = q->call.sample;
    size_t length = q->whole->channels;
    return sample ? sample->rows[i / length] * length + i % length : i;
}

nn_estimate *nn_recompute(nn_search *q, const nn_variant *variant)
{
    nn_estimate *estimates = NULL, *e = NULL;
    if (nn_search_is_over(q))
        return NULL;
    if (q->compares_bits)
        e = nn_estimate_of_results(q, variant);
    else if (nn_search_allows(
                 q, nn_estimate_call(&q->call, variant, q->accuracy, q->arena, &estimates)))
        e = &estimates[q->output];
    return e && e->at && (!q->sound || e->count == q->sound->count) ? e : NULL;
}

nn_estimate *nn_draft_of(nn_search *q, const nn_estimate *estimate)
{
    if (!estimate || nn_search_is_over(q))
        return NULL;
    nn_real *room =
        q->draft.at ? q->draft.at : nn_arena_alloc_raw(q->arena, q->sound->count, sizeof *room);
    if (!room) {
        q->status = nn_out_of_memory(q->error);
        return NULL;
    }
    memmove(room, estimate->at, estimate->count * sizeof *room);
    q->draft = *estimate;
    q->draft.at = room;
    /* Under a bug it may have any value. */
    q->draft.is_whole = false;
    q->draft.near_jump = 0;
    return &q->draft;
}

nn_estimate *nn_keep(nn_search *q, const nn_estimate *estimate)
{
    nn_estimate *draft = nn_draft_of(q, estimate);
    nn_estimate *kept = draft ? nn_arena_copy(q->arena, draft, 1, sizeof *draft) : NULL;
    q->draft.at = NULL;
    return kept;
}

static double value_or_zero(const nn_estimate *from, const nn_estimate *to, size_t i)
{
    return from ? from->at[i].value : to->zero;
}

nn_estimate *nn_draft_blend(nn_search *q, const nn_estimate *from, const nn_estimate *to,
                            double gain)
{
    nn_estimate *blend = to && isfinite(gain) ? nn_draft_of(q, from ? from : to) : NULL;
    for (size_t i = 0; blend && i < blend->count; i++) {
        double start = value_or_zero(from, to, i);
        blend->at[i].value = start + gain * (to->at[i].value - start);
        if (blend->format)
            blend->at[i].error = fmax(blend->at[i].error, to->at[i].error) * fmax(fabs(gain), 1);
    }
    return blend;
}

nn_status nn_carry_to_dump(nn_search *q, const nn_estimate *e, nn_arena *arena, nn_pass *pass,
                           nn_tensor *dumped)
{
    const nn_layer_span *span = q->span;
    NN_TRY(nn_pass_start(span, arena, pass));
    memcpy((void *)pass->outputs, (const void *)q->pass.outputs, span->count * sizeof(nn_tensor *));
    pass->outputs[q->suspect] = nn_arena_copy(arena, q->pass.outputs[q->suspect],
                                              q->call.layer->out.count, sizeof(nn_tensor));
    if (!pass->outputs[q->suspect])
        return nn_out_of_memory(q->error);
    nn_tensor *rounded = &pass->outputs[q->suspect][q->output];
    nn_shape shape = rounded->shape;
    NN_TRY(nn_estimate_round(e, arena, q->error, rounded));
    rounded->shape = shape;
    NN_TRY(nn_pass_run(span, pass, q->suspect + 1, span->count, q->profile, arena));
    *dumped = pass->outputs[span->count - 1][span->output];
    NN_CHECK(q->error, nn_count(dumped) == nn_count(nn_span_actual(span, span->output)),
             "the sizes differ");
    return NN_OK;
}

double nn_roundest(double best, double low, double high)
{
    double size = best != 0 ? pow(10, floor(log10(fabs(best)))) : 1;
    for (int digits = 0; digits < 8; digits++) {
        double unit = size / pow(10, digits), rounded = round(best / unit) * unit;
        if (rounded >= low && rounded <= high)
            return rounded;
    }
    return best;
}

/* The gain that puts every value within its bounds, or else the one of least squares. */
static double fit_directly(const nn_estimate *from, const nn_estimate *to, const nn_tensor *actual,
                           bool is_exact)
{
    double low = -INFINITY, high = INFINITY, products = 0, squares = 0;
    const nn_estimate *like = from ? from : to;
    for (size_t i = 0; i < to->count; i++) {
        double y = nn_stored_at(actual, i), slope = to->at[i].value - value_or_zero(from, to, i);
        double gap = y - value_or_zero(from, to, i);
        double slack = nn_last_rounding(like, fabs(y)) + fmax(like->at[i].error, to->at[i].error);
        double below = y - slack <= like->low ? -INFINITY : gap - slack;
        double above = y + slack >= like->high ? INFINITY : gap + slack;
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
    if (low > high)
        return least;
    double best = least >= low && least <= high     ? least
                  : isfinite(low) && isfinite(high) ? (low + high) / 2
                                                    : NAN;
    return is_exact && isfinite(best) ? nn_roundest(best, low, high) : best;
}

static double fit_through_span(nn_search *q, const nn_estimate *from, const nn_estimate *to)
{
    const nn_tensor *actual = nn_span_actual(q->span, q->span->output);
    nn_tensor start, end;
    nn_pass pass;
    double gains[2] = {0, 1};
    const nn_estimate *first = nn_draft_blend(q, from, to, 0);
    if (!first || !nn_search_allows(q, nn_carry_to_dump(q, first, q->arena, &pass, &start)))
        return NAN;
    /* Secants, since the layers after the suspect need not be linear. */
    double left = INFINITY;
    for (int turn = 0; turn < 10 && isfinite(gains[1]); turn++) {
        nn_estimate *blend = nn_draft_blend(q, from, to, gains[1]);
        if (!blend || !nn_search_allows(q, nn_carry_to_dump(q, blend, q->arena, &pass, &end)))
            return NAN;
        size_t equal;
        double products = 0, squares = 0, residual = nn_span_residual(&end, actual, NULL, &equal);
        /* Only the true cause goes on closing in. */
        if (turn >= 3 && !(residual < left / 4))
            return residual < left ? gains[1] : gains[0];
        left = residual;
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

double nn_fit_blend(nn_search *q, const nn_estimate *from, const nn_estimate *to)
{
    if (!to || nn_search_is_over(q))
        return NAN;
    return q->actual ? fit_directly(from, to, q->actual, nn_is_exact(q->accuracy))
                     : fit_through_span(q, from, to);
}
