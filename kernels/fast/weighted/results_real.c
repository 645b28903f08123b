/* When float32 and float64 sums serve, and their results. */
#include "kernels/fast/weighted/results.h"

#include <math.h>

static bool adds_one_by_one(const nn_setup *s)
{
    const nn_sum_order *order = &s->profile->order;
    return !order->bias_first && !order->channels_outermost &&
           (order->lanes <= 1 || s->math->mode == NN_MATH_SHADOW);
}

bool nn_suits_floats(const nn_setup *s)
{
    const nn_tensor *bias = s->in[NN_LINEAR_BIAS];
    return nn_is_float32(s->math) && !nn_engine_adds(s->math) && adds_one_by_one(s) &&
           s->params->activation <= NN_ACTIVATION_RELU6 && s->in[NN_LINEAR_X]->type == NN_F32 &&
           s->in[NN_LINEAR_WEIGHTS]->type == NN_F32 && (!bias || bias->type == NN_F32) &&
           s->out[0]->type == NN_F32;
}

void nn_finish_floats(const nn_call *c, void (*microkernel)(const nn_panel *), nn_panel *panel,
                      size_t channel)
{
    const nn_tensor *bias = c->in[NN_LINEAR_BIAS];
    nn_bounds bounds = nn_activation_bounds(c->params->activation);
    panel->bias = bias ? (const float *)bias->data + channel : NULL;
    panel->fuses = c->math->mode == NN_MATH_FUSED;
    panel->low = (float)bounds.low;
    panel->high = (float)bounds.high;
    const nn_real_rules *rules = &c->math->rules;
    panel->truncates = rules->precision == NN_FORMAT_BF16 && rules->results == NN_TOWARD_ZERO;
    bool is_usual = rules->precision == NN_FORMAT_F16 || rules->precision == NN_FORMAT_BF16;
    bool in_tile = panel->truncates || (is_usual && rules->results == NN_NEAREST_EVEN);
    panel->precision = in_tile ? rules->precision : NN_FORMAT_F32;
    microkernel(panel);
    for (size_t row = 0; panel->precision != rules->precision && row < panel->rows; row++) {
        float *y = (float *)panel->y + row * panel->y_stride;
        nn_narrow(rules, rules->precision, rules->results, y, y, panel->columns);
    }
}

static bool is_short_integer(const nn_tensor *t)
{
    for (size_t c = 0; c == 0 || c < t->quant.channels; c++)
        if (nn_zero_point_of(t, c) < INT16_MIN || nn_zero_point_of(t, c) > UINT16_MAX)
            return false;
    return nn_type_in(t->type, NN_QUANTIZED);
}

bool nn_suits_doubles(const nn_setup *s, size_t terms)
{
    enum { MOST_EXACT_TERMS = 1 << (52 - 2 * 17) }; /* with a bit to spare for the bias */
    const nn_tensor *x = s->in[NN_LINEAR_X], *w = s->in[NN_LINEAR_WEIGHTS];
    const nn_integer_rules *rules = &s->profile->integer;
    if (s->lane == NN_INTEGER_LANE)
        return !rules->saturates && rules->product_bits == 0 && terms <= MOST_EXACT_TERMS &&
               is_short_integer(x) && is_short_integer(w);
    return s->math->mode == NN_MATH_SHADOW && adds_one_by_one(s) && s->out[0]->type == NN_SHADOW &&
           s->op->run != nn_run_hybrid && w->type != NN_SHADOW && w->type != NN_PACKED;
}

static double wide_element(const nn_call *c, const nn_tensor *t, size_t i)
{
    return c->out[0]->type == NN_SHADOW ? nn_real_at(t, i).value : (double)nn_centred_at(t, i);
}

double nn_wide_weight(const nn_call *c, size_t i)
{
    return wide_element(c, c->in[NN_LINEAR_WEIGHTS], i);
}

static void widen_int16(double *to, const int16_t *from, size_t count, int32_t zero)
{
    enum { BLOCK = 8 }; /* a fixed length, which compilers vectorize */
    for (; count >= BLOCK; count -= BLOCK, to += BLOCK, from += BLOCK)
        for (size_t i = 0; i < BLOCK; i++)
            to[i] = from[i] - zero;
    for (size_t i = 0; i < count; i++)
        to[i] = from[i] - zero;
}

void nn_widen_values(const nn_call *c, const nn_runs *runs)
{
    const nn_tensor *x = c->in[NN_LINEAR_X];
    size_t first = (size_t)((const char *)runs->from - (char *)x->data) / nn_types[x->type].size;
    bool is_plain_int16 = x->type == NN_I16 && c->out[0]->type != NN_SHADOW;
    double *to = runs->to;
    for (size_t n = 0; n < runs->count; n++, to += runs->to_stride, first += runs->from_stride) {
        if (x->type == NN_F32)
            for (size_t i = 0; i < runs->length; i++)
                to[i] = ((const float *)x->data)[first + i];
        else if (x->type == NN_U16 && c->out[0]->type != NN_SHADOW)
            for (size_t i = 0; i < runs->length; i++)
                to[i] = ((const uint16_t *)x->data)[first + i] - x->quant.zero_point;
        else if (is_plain_int16)
            widen_int16(to, (const int16_t *)x->data + first, runs->length, x->quant.zero_point);
        else
            for (size_t i = 0; i < runs->length; i++)
                to[i] = wide_element(c, x, first + i);
    }
}

void nn_widen_errors(const nn_call *c, const nn_runs *runs)
{
    (void)c;
    for (size_t n = 0; n < runs->count; n++)
        for (size_t i = 0; i < runs->length; i++)
            ((double *)runs->to)[n * runs->to_stride + i] =
                ((const nn_real *)runs->from)[n * runs->from_stride + i].error;
}

/* The plain kernel makes whatever is not finite, since NaN's bits depend on how it came about, and
 * since it leaves padding out where a fast kernel multiplies by 0. */
static void finish_shadows(const nn_call *c, const nn_double_sums *sums, const nn_panel_sums *p,
                           const size_t *terms)
{
    bool has_bias = c->in[NN_LINEAR_BIAS] != NULL;
    nn_real bias[NN_WIDEST_PANEL];
    for (size_t column = 0; column < p->columns; column++)
        bias[column] = has_bias ? nn_linear_real_bias(c, p->channel + column) : nn_exact(0);

    for (size_t row = 0; row < p->rows; row++)
        for (size_t column = 0; column < p->columns; column++) {
            size_t at = row * NN_WIDEST_PANEL + column, i = p->y_first + row * p->y_stride + column;
            double inherited = (sums->errors ? sums->errors[at] : 0) + bias[column].error;
            double magnitude = sums->magnitudes[at] + fabs(bias[column].value) + inherited;
            nn_real sum = {sums->totals[at] + bias[column].value,
                           nn_sum_bound(c->math, terms[row] + has_bias, magnitude) + inherited};
            ((nn_real *)c->out[0]->data)[i] = magnitude < HUGE_VAL
                                                  ? nn_activate(c->math, sum, c->params->activation)
                                                  : nn_linear_real_at(c, i);
        }
}

void nn_finish_doubles(const nn_call *c, const nn_double_sums *sums, const nn_panel_sums *where,
                       const size_t *terms)
{
    if (c->out[0]->type == NN_SHADOW)
        finish_shadows(c, sums, where, terms);
    else
        nn_finish_wide_integers(c, sums->totals, where);
}
