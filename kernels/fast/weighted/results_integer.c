/* When sums of words serve, and their results. */
#include "kernels/fast/weighted/results.h"

#include <math.h>

enum { LARGEST_PRODUCT = 255 * 255 };

/* No partial or whole sum of this channel is larger, whatever the inputs. */
static double largest_sum(const nn_setup *s, size_t terms, size_t channel)
{
    const nn_tensor *bias = s->in[NN_LINEAR_BIAS];
    if (bias && !bias->data)
        return HUGE_VAL;
    return (double)terms * LARGEST_PRODUCT + (bias ? fabs((double)nn_int_at(bias, channel)) : 0);
}

bool nn_suits_words(const nn_setup *s, size_t terms)
{
    const nn_linear_plan *linear = s->state;
    if (s->lane != NN_INTEGER_LANE || !nn_is_centred_within_bytes(s->in[NN_LINEAR_X]) ||
        !nn_is_centred_within_bytes(s->in[NN_LINEAR_WEIGHTS]))
        return false;
    nn_int_sum sum = nn_int_sum_start(s->profile, linear->sum_type, 0);
    if (sum.product_bits > 0 && sum.product_bits <= 16)
        return false;
    if (sum.bits == 32 && !sum.saturates)
        return true;
    /* Any other accumulator agrees as long as neither overflows. */
    double limit = ldexp(1, (sum.bits < 32 ? sum.bits : 32) - 1);
    for (size_t channel = 0; channel < linear->channels; channel++)
        if (largest_sum(s, terms, channel) >= limit)
            return false;
    return true;
}

/* Both roundings of a rule are additions below the binary point, so they merge into one nudge. */
static bool set_fixed_point(nn_vector_rescaler *q, size_t at, const nn_multiplier *m,
                            double largest)
{
    if (m->mantissa < 0 || m->exponent > 0)
        return false;
    int shift = -m->exponent;
    uint32_t factor = (uint32_t)m->mantissa << (33 - m->bits);
    uint64_t half = UINT64_C(1) << (31 + shift), nudge = 0;
    if (m->rule == NN_RULE_DOUBLE || m->rule == NN_RULE_DOUBLE_UP)
        nudge = (UINT64_C(1) << 31) + (shift > 0 ? half : 0);
    else if (m->rule == NN_RULE_SINGLE)
        nudge = half;
    else if (m->rule != NN_RULE_FLOOR)
        return false;

    q->factors[at] = factor;
    q->nudges[at % 2][at / 2] = nudge;
    /* Read as unsigned, a negative sum is 2^32 too large. And its ties may round the other way. */
    q->if_negative[at] = factor + (m->rule == NN_RULE_DOUBLE && shift > 0);
    q->shifts[at] = (uint32_t)shift;
    return ((largest < 0x1p31 ? largest : 0x1p31) * factor + (double)nudge) * 0x1p-32 <
           INT32_MAX - 1;
}

/* With a shift r, sum * upper is a multiple of 2^-(23 + r). Wherever the result is not clamped, the
 * sum is below 2^(9 + r), so it is a float32 and the rest is below 2^(1 - r), whose last place is
 * no coarser than that. Rounding the rest down, and then the whole, thus passes no whole number. */
static bool set_split_form(nn_vector_rescaler *q, size_t at, const nn_multiplier *m)
{
    enum { LONGEST_SHIFT = 14, LOWER_BITS = 0xff };
    int shift = -m->exponent;
    if (m->mantissa == 0)
        return true;
    if (shift < 1 || shift > LONGEST_SHIFT || m->rule == NN_RULE_FLOOR ||
        (m->rule != NN_RULE_SINGLE && (m->rule == NN_RULE_DOUBLE) != (q->sign_mask != 0)))
        return false;
    float unit = 1 / (float)(1 << shift);
    q->uppers[at] = (float)(q->factors[at] & ~(uint32_t)LOWER_BITS) * 0x1p-31F * unit;
    q->lowers[at] = (float)(q->factors[at] & LOWER_BITS) * 0x1p-31F * unit;
    q->split_nudges[at] = m->rule == NN_RULE_SINGLE ? 0 : unit;
    return true;
}

static nn_status plan_split_form(const nn_setup *s, size_t channels, nn_vector_rescaler *q)
{
    const nn_rescaler *r = s->rescale;
    NN_NEW(s->arena, s->error, q->uppers, channels + NN_WIDEST_PANEL);
    NN_NEW(s->arena, s->error, q->lowers, channels + NN_WIDEST_PANEL);
    NN_NEW(s->arena, s->error, q->split_nudges, channels + NN_WIDEST_PANEL);
    NN_NEW(s->arena, s->error, q->unsplit_before, channels + 1);
    q->sign_mask = r->multipliers[0].rule == NN_RULE_DOUBLE ? UINT32_C(1) << 31 : 0;
    for (size_t at = 0; at < channels; at++)
        q->unsplit_before[at + 1] =
            q->unsplit_before[at] + !set_split_form(q, at, &r->multipliers[at % r->channels]);
    return NN_OK;
}

static nn_rescale_form form_of(const nn_multiplier *m)
{
    if (m->rule != NN_RULE_FLOAT32 && m->rule != NN_RULE_FLOAT64)
        return NN_BY_FIXED_POINT;
    if (fabs(m->real) > 0.999) /* or the product might not fit 32 bits */
        return NN_BY_COUNT;
    return m->rule == NN_RULE_FLOAT32 ? NN_BY_FLOAT32 : NN_BY_FLOAT64;
}

static nn_status allocate_rescaler(const nn_setup *s, nn_rescale_form form, size_t channels,
                                   nn_vector_rescaler *q)
{
    size_t room = channels + NN_WIDEST_PANEL;
    if (form == NN_BY_FLOAT32) {
        NN_NEW(s->arena, s->error, q->floats, room);
    } else if (form == NN_BY_FLOAT64) {
        NN_NEW(s->arena, s->error, q->doubles, room);
    } else if (form == NN_BY_FIXED_POINT) {
        NN_NEW(s->arena, s->error, q->factors, room);
        NN_NEW(s->arena, s->error, q->if_negative, room);
        NN_NEW(s->arena, s->error, q->shifts, room);
        NN_NEW(s->arena, s->error, q->nudges[0], room / 2);
        NN_NEW(s->arena, s->error, q->nudges[1], room / 2);
    }
    return NN_OK;
}

static nn_status plan_vector_rescaler(const nn_setup *s, size_t terms, size_t channels,
                                      nn_weighted *plan)
{
    const nn_linear_plan *linear = s->state;
    const nn_rescaler *r = s->rescale;
    const nn_type_info *type = &nn_types[s->out[0]->type];
    if (!nn_is_centred_within_bytes(s->out[0]) || r->low > r->high || r->low < type->min ||
        r->high > type->max)
        return NN_OK;
    nn_vector_rescaler *q = &plan->rescaler;
    int shift = s->out[0]->type == NN_U8 ? 128 : 0;
    *q = (nn_vector_rescaler){.zero_point = r->zero_point - shift,
                              .low = (int)r->low - shift,
                              .high = (int)r->high - shift,
                              .flip = (uint8_t)shift};

    nn_rescale_form form = form_of(&r->multipliers[0]);
    NN_TRY(allocate_rescaler(s, form, channels, q));
    for (size_t at = 0; at < channels; at++) {
        size_t channel = at % linear->channels;
        const nn_multiplier *m = &r->multipliers[r->channels > 1 ? channel : 0];
        if (form == NN_BY_COUNT || form_of(m) != form)
            return NN_OK;
        if (form == NN_BY_FLOAT32)
            q->floats[at] = (float)m->real;
        else if (form == NN_BY_FLOAT64)
            q->doubles[at] = m->real;
        else if (!set_fixed_point(q, at, m, largest_sum(s, terms, channel)))
            return NN_OK;
    }
    plan->form = form;
    bool splits = form == NN_BY_FIXED_POINT && plan->kernels.has_split_form;
    return splits ? plan_split_form(s, channels, q) : NN_OK;
}

nn_status nn_plan_words(const nn_setup *s, size_t terms, size_t channels, nn_weighted *plan)
{
    const nn_tensor *x = s->in[NN_LINEAR_X];
    uint8_t flip = (x->type == NN_I8) == plan->kernels.has_signed_words ? 0 : 128;
    uint8_t zero = (uint8_t)x->quant.zero_point ^ flip;
    plan->recoding = (nn_recoding){flip, zero};
    plan->padding = plan->kernels.group == NN_WORD_BYTES ? zero : 0;
    plan->form = NN_BY_COUNT;
    return plan->goal == NN_ACCUMULATORS ? NN_OK : plan_vector_rescaler(s, terms, channels, plan);
}

bool nn_keeps_sums(const nn_call *c)
{
    const nn_rescaler *r = c->rescale;
    return c->out[0]->type == NN_I32 && r->channels == 1 &&
           r->multipliers->rule == NN_RULE_FLOAT64 && r->multipliers->real == 1 &&
           r->zero_point == 0 && r->low <= INT32_MIN && r->high >= INT32_MAX;
}

void nn_copy_sums(const nn_call *c, const nn_panel_sums *p)
{
    int32_t *y = (int32_t *)c->out[0]->data + p->y_first;
    for (size_t row = 0; row < p->rows; row++)
        memcpy(y + row * p->y_stride, p->sums + row * NN_WIDEST_PANEL, p->columns * sizeof *y);
}

static void store_word_sums(const nn_call *c, const nn_panel_sums *sums)
{
    const nn_weighted *plan = c->fast_state;
    const nn_panel_sums p = *sums;
    if (plan->form != NN_BY_COUNT) {
        plan->kernels.rescale[plan->form](&plan->rescaler, sums, c->out[0]->data);
    } else if (plan->goal == NN_ACCUMULATORS) {
        int64_t *y = (int64_t *)c->out[0]->data + p.y_first;
        for (size_t row = 0; row < p.rows; row++)
            for (size_t column = 0; column < p.columns; column++)
                y[row * p.y_stride + column] = p.sums[row * NN_WIDEST_PANEL + column];
    } else if (nn_keeps_sums(c)) {
        nn_copy_sums(c, sums);
    } else {
        int64_t wide[NN_CHUNK_ROWS];
        for (size_t column = 0; column < p.columns; column++) {
            for (size_t row = 0; row < p.rows; row++)
                wide[row] = p.sums[row * NN_WIDEST_PANEL + column];
            nn_store_sums(c, wide, sums, column);
        }
    }
}

void nn_finish_words(const nn_call *c, void (*microkernel)(const nn_panel *), nn_panel *panel,
                     const nn_panel_sums *where)
{
    const nn_weighted *plan = c->fast_state;
    const size_t *unsplit = plan->rescaler.unsplit_before;
    panel->rows = where->rows;
    panel->columns = where->columns;
    if (unsplit && unsplit[where->channel] == unsplit[where->channel + where->columns]) {
        panel->rescaler = &plan->rescaler;
        panel->channel = where->channel;
        panel->y = (uint8_t *)c->out[0]->data + where->y_first;
        panel->y_stride = where->y_stride;
        microkernel(panel);
        return;
    }
    nn_panel chunk = *panel;
    nn_panel_sums sums = *where;
    chunk.rescaler = NULL;
    sums.sums = chunk.y = c->scratch;
    for (size_t row = 0; row < where->rows; row += NN_CHUNK_ROWS) {
        chunk.rows = sums.rows = nn_smaller(NN_CHUNK_ROWS, where->rows - row);
        chunk.x = (const char *)panel->x + row * panel->x_stride;
        chunk.row_terms = panel->row_terms ? panel->row_terms + row : NULL;
        sums.y_first = where->y_first + row * where->y_stride;
        microkernel(&chunk);
        store_word_sums(c, &sums);
    }
}
