/* LiteRT's integer SOFTMAX and LOG_SOFTMAX. Sums and shifts are wider than there, so a long flat
 * row gets its answer. */
#include "bf16/elementary.h"
#include "kernels/reduce/softmax.h"
#include "quant/fixed_point.h"

/* ---- From 8 bits, in fixed point: exponents are Q5.26, and their sum has 19 fraction bits ---- */

/* Distances beyond this would overflow the exponent, and count as infinite. */
static int64_t exponent_radius(const nn_softmax_kernel *k)
{
    return nn_to_int(ldexp(31, 26 - k->to_exponent.exponent));
}

static void plan_fixed_exponentials(const nn_setup *s, nn_softmax_kernel *k)
{
    double ratio = ldexp((double)s->params->beta * nn_scale_of(s->in[0], 0), 26);
    k->to_exponent = nn_double_rounding(fmin(ratio, INT32_MAX));
    for (int64_t d = 0; d < 256 && d <= exponent_radius(k); d++)
        k->exponential[d] = nn_fixed_exp((int32_t)nn_scale(-d, &k->to_exponent), 26);
}

static int64_t fixed_total(const nn_call *c, size_t start, int64_t peak)
{
    const nn_softmax_kernel *k = c->state;
    int64_t total = 0;
    for (size_t n = 0, i = start; n < k->rows.length; n++, i += k->rows.stride)
        total += nn_shift_away(k->exponential[peak - nn_int_at(c->in[0], i)], 12);
    return total;
}

static void fixed_softmax_row(const nn_call *c, size_t start, int64_t peak)
{
    const nn_softmax_kernel *k = c->state;
    nn_tensor *y = c->out[0];
    int64_t total = fixed_total(c, start, peak);
    int32_t reciprocal = nn_fixed_reciprocal(total);
    int shift = nn_bit_length((uint64_t)total) + 11 - 8 * (int)nn_types[y->type].size;
    for (size_t n = 0, i = start; n < k->rows.length; n++, i += k->rows.stride) {
        int32_t share = nn_high_multiply(reciprocal, k->exponential[peak - nn_int_at(c->in[0], i)]);
        nn_store_int(y, i, nn_shift_away(share, shift) + y->quant.zero_point);
    }
}

static void fixed_log_softmax_row(const nn_call *c, size_t start, int64_t peak)
{
    const nn_softmax_kernel *k = c->state;
    nn_tensor *y = c->out[0];
    int64_t log_total = nn_fixed_log(fixed_total(c, start, peak)), radius = exponent_radius(k);
    for (size_t n = 0, i = start; n < k->rows.length; n++, i += k->rows.stride) {
        int64_t distance = peak - nn_int_at(c->in[0], i);
        int64_t steps = nn_shift_away(nn_scale(-distance, &k->to_exponent) - log_total, 22);
        nn_store_int(y, i, distance > radius ? INT32_MIN : steps + y->quant.zero_point);
    }
}

/* ---- From 8 bits, in float32: the optimized kernels ---- */

static float exp32(float x)
{
    return (float)nn_exp64(x);
}

static void plan_float_exponentials(const nn_setup *s, nn_softmax_kernel *k)
{
    float step = -nn_scale_of(s->in[0], 0) * s->params->beta;
    k->float_exponential[0] = 1;
    for (int d = 1; d < 256; d++)
        k->float_exponential[d] = exp32(step * (float)d);
}

static float float_total(const nn_call *c, size_t start, int64_t peak)
{
    const nn_softmax_kernel *k = c->state;
    float total = 0;
    for (size_t n = 0, i = start; n < k->rows.length; n++, i += k->rows.stride)
        total += k->float_exponential[peak - nn_int_at(c->in[0], i)];
    return total;
}

static void float_softmax_row(const nn_call *c, size_t start, int64_t peak)
{
    const nn_softmax_kernel *k = c->state;
    nn_tensor *y = c->out[0];
    float to_steps = 1 / (float_total(c, start, peak) * nn_scale_of(y, 0));
    for (size_t n = 0, i = start; n < k->rows.length; n++, i += k->rows.stride) {
        float steps = k->float_exponential[peak - nn_int_at(c->in[0], i)] * to_steps;
        nn_store_int(y, i, nn_steps_away(steps) + y->quant.zero_point);
    }
}

static void float_log_softmax_row(const nn_call *c, size_t start, int64_t peak)
{
    const nn_softmax_kernel *k = c->state;
    nn_tensor *y = c->out[0];
    float sx = nn_scale_of(c->in[0], 0) * c->params->beta, sy = nn_scale_of(y, 0);
    float offset = (sx * (float)peak + (float)nn_log64(float_total(c, start, peak))) / sy;
    for (size_t n = 0, i = start; n < k->rows.length; n++, i += k->rows.stride) {
        float steps = sx / sy * (float)nn_int_at(c->in[0], i) - offset;
        nn_store_int(y, i, nn_steps_even(steps) + y->quant.zero_point);
    }
}

/* ---- int16, by tables of exp over [-10, 0] and of 1 / (1 + x) over [0, 1] ---- */

static double sample_exp(const void *context, double x)
{
    (void)context;
    return nn_exp64(x);
}

static double sample_reciprocal(const void *context, double x)
{
    (void)context;
    return 1 / (1 + x);
}

static int64_t tabled_exponential(const nn_call *c, size_t i, int64_t peak)
{
    const nn_softmax_kernel *k = c->state;
    return nn_table_at(&k->exp,
                       nn_scale(nn_int_at(c->in[0], i) - peak, &k->to_exponent) + INT16_MAX);
}

static void tabled_softmax_row(const nn_call *c, size_t start, int64_t peak)
{
    const nn_softmax_kernel *k = c->state;
    int64_t total = 0;
    for (size_t n = 0, i = start; n < k->rows.length; n++, i += k->rows.stride)
        total += tabled_exponential(c, i, peak);
    int bits = nn_bit_length((uint64_t)total);
    int64_t leading = nn_shift_away(total * 4, bits - 15); /* from 2^16 to 2^17 */
    int64_t reciprocal = nn_table_at(&k->reciprocal, leading - 65536 + INT16_MIN);
    for (size_t n = 0, i = start; n < k->rows.length; n++, i += k->rows.stride)
        nn_store_int(c->out[0], i,
                     nn_shift_away(tabled_exponential(c, i, peak) * reciprocal, bits - 1));
}

static void plan_tabled_softmax(const nn_setup *s, nn_softmax_kernel *k)
{
    double step = (double)nn_scale_of(s->in[0], 0) * s->params->beta;
    k->to_exponent = nn_double_rounding(fmin(step / (10.0 / 65535), INT32_MAX));
    nn_table_fill(&k->exp,
                  &(nn_table_source){sample_exp, NULL, 10.0F / 65535, 2.0F / 65535, INT16_MAX});
    nn_table_fill(&k->reciprocal, &(nn_table_source){sample_reciprocal, NULL, 1.0F / 65535,
                                                     2.0F / 65535, INT16_MIN});
    k->integer_row = tabled_softmax_row;
}

/* ---- The choice ---- */

/* Returns whether they are the float32 ones. */
static bool plan_exponentials(const nn_setup *s, nn_softmax_kernel *k)
{
    bool optimized = nn_is_optimized(nn_dialect_for(s));
    (optimized ? plan_float_exponentials : plan_fixed_exponentials)(s, k);
    return optimized;
}

void nn_plan_integer_softmax(const nn_setup *s, nn_softmax_kernel *k)
{
    const nn_tensor *y = s->out[0];
    const nn_type_info *type = &nn_types[y->type];
    if (s->in[0]->type == NN_I16) {
        if (y->type == NN_I16 && nn_has_steps(y, 0x1p-15, 0))
            plan_tabled_softmax(s, k);
    } else if (nn_has_steps(y, ldexp(1, -8 * (int)type->size), type->min)) {
        k->integer_row = plan_exponentials(s, k) ? float_softmax_row : fixed_softmax_row;
    }
}

void nn_plan_integer_log_softmax(const nn_setup *s, nn_softmax_kernel *k)
{
    const nn_tensor *y = s->out[0];
    if (nn_type_in(y->type, NN_BYTES) && s->in[0]->type == y->type &&
        nn_has_steps(y, 1.0 / 16, nn_types[y->type].max))
        k->integer_row = plan_exponentials(s, k) ? float_log_softmax_row : fixed_log_softmax_row;
}
