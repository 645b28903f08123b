/* MEAN and REDUCE_SUM (x, axes?; keep_dims). Values are summed in the order of storage, and a mean
 * is then divided by their count. The mean of plain integers is truncated. */
#include "kernels/reduce/mean.h"
#include "kernels/ops.h"
#include "quant/fixed_point.h"

static int64_t finish_plain(const nn_mean_kernel *k, int64_t sum, size_t i)
{
    (void)i;
    return nn_wrap_to(k->type, sum / k->divisor);
}

static int64_t finish_rescaled(const nn_mean_kernel *k, int64_t sum, size_t i)
{
    nn_multiplier multiplier = k->multiplier;
    if (i % k->depth >= k->grouped_depth)
        multiplier.rule = NN_RULE_DOUBLE;
    return nn_scale(sum - k->sum_zero, &multiplier) + k->y_zero;
}

static int64_t finish_optimized_sum(const nn_mean_kernel *k, int64_t sum, size_t i)
{
    (void)i;
    return nn_steps_away((float)sum * k->factor + k->offset) + k->y_zero;
}

static int64_t finish_xnnpack(const nn_mean_kernel *k, int64_t sum, size_t i)
{
    (void)i;
    return nn_steps_even((float)sum * k->factor + k->offset);
}

/* LiteRT divides the multiplier's mantissa by the count, and does not renormalize it. */
static nn_multiplier divided_multiplier(const nn_dialect *dialect, double ratio, int64_t divisor)
{
    nn_multiplier multiplier = nn_dialect_ratio(dialect, ratio);
    if (multiplier.bits != 32)
        return nn_dialect_ratio(dialect, ratio / (double)divisor);
    int shift = nn_bit_length((uint64_t)divisor) - 1;
    shift = (int)nn_clamp_int(shift, 0, multiplier.exponent < 1 ? 31 + multiplier.exponent : 32);
    multiplier.mantissa = (int32_t)(((int64_t)multiplier.mantissa << shift) / divisor);
    multiplier.exponent -= shift;
    multiplier.real /= (double)divisor;
    return multiplier;
}

/* The optimized mean over an image's pixels rounds the zero point's share apart. */
static void plan_optimized_mean(const nn_tensor *x, float sy, nn_mean_kernel *k)
{
    float sx = nn_scale_of(x, 0);
    k->multiplier = nn_multiplier_of(sx / ((float)k->divisor * sy), NN_RULE_DOUBLE_UP, 0);
    k->y_zero -= nn_steps_away((float)x->quant.zero_point * sx / sy);
    k->sum_zero = 0;
    k->grouped_depth = k->depth - k->depth % 16;
}

static void plan_quantized_mean(const nn_setup *s, nn_mean_kernel *k)
{
    const nn_tensor *x = s->in[0], *y = s->out[0];
    nn_dialect dialect = *nn_dialect_for(s);
    bool mean = s->op == &nn_op_mean, optimized = nn_is_optimized(&dialect);
    float sx = nn_scale_of(x, 0), sy = nn_scale_of(y, 0), count = (float)k->plan.count;
    k->sum_zero = (int64_t)k->plan.count * x->quant.zero_point;
    k->y_zero = y->quant.zero_point;
    k->depth = k->grouped_depth = nn_last_dim(y);
    k->factor = sx / sy;
    k->finish = finish_rescaled;

    if (nn_is_xnnpack(&dialect, x)) {
        k->factor *= mean ? 1 / count : 1;
        k->offset = (float)k->y_zero - (float)k->sum_zero * k->factor;
        k->finish = finish_xnnpack;
    } else if (optimized && !mean) {
        k->offset = -(float)x->quant.zero_point * k->factor * count;
        k->finish = finish_optimized_sum;
    } else if (optimized && nn_type_in(x->type, NN_BYTES) && x->shape.rank == 4 &&
               k->plan.mask == (NN_BIT(1) | NN_BIT(2)) && s->params->keep_dims) {
        plan_optimized_mean(x, sy, k);
    } else if (dialect.algorithm == NN_ALGORITHM_NNAPI && mean &&
               nn_same_quant(&x->quant, &y->quant)) {
        k->finish = finish_plain;
    } else {
        if (optimized)
            dialect = (nn_dialect){0};
        k->multiplier = divided_multiplier(&dialect, (double)sx / sy, k->divisor);
    }
}

static nn_status prepare_mean(nn_setup *s)
{
    const nn_tensor *x = s->in[0], *y = s->out[0];
    nn_mean_kernel *k;
    NN_NEW(s->arena, s->error, k, 1);
    NN_TRY(nn_plan_reduction(s, &k->plan));
    s->state = k;
    k->type = y->type;
    k->divisor = s->op == &nn_op_mean && k->plan.count > 0 ? (int64_t)k->plan.count : 1;

    bool countable = k->plan.count > 0 && k->plan.count <= UINT32_MAX;
    if (nn_is_plain(x) && nn_is_plain(y))
        k->finish = finish_plain;
    else if (s->lane == NN_INTEGER_LANE && countable && nn_suits_kernel(x, NN_LITERT_QUANTIZED) &&
             nn_suits_kernel(y, NN_LITERT_QUANTIZED))
        plan_quantized_mean(s, k);
    else
        s->lane = NN_REAL_LANE;
    return NN_OK;
}

static int64_t integer_mean_at(const nn_call *c, size_t i)
{
    const nn_mean_kernel *k = c->state;
    int64_t sum = 0;
    for (nn_visit v = nn_visit_start(&k->plan, i); v.left > 0; nn_visit_next(&v))
        sum = nn_wrapping_add(sum, nn_int_at(c->in[0], v.at));
    return k->finish(k, sum, i);
}

static nn_real real_sum_at(const nn_call *c, size_t i)
{
    const nn_mean_kernel *k = c->state;
    nn_sum sum;
    nn_sum_start(&sum, c->math);
    for (nn_visit v = nn_visit_start(&k->plan, i); v.left > 0; nn_visit_next(&v))
        nn_sum_add(&sum, nn_real_at(c->in[0], v.at));
    return nn_sum_total(&sum);
}

static nn_real real_mean_at(const nn_call *c, size_t i)
{
    const nn_mean_kernel *k = c->state;
    if (k->finish == finish_plain)
        return nn_exact((double)integer_mean_at(c, i));
    return nn_div(c->math, real_sum_at(c, i), nn_exact((double)k->plan.count));
}

const nn_op nn_op_mean = {
    .name = "MEAN",
    .inputs = {1, 2},
    .types = NN_NUMBERS,
    .family = NN_FAMILY_MEAN,
    .prepare = prepare_mean,
    .real_at = real_mean_at,
    .int_at = integer_mean_at,
};

const nn_op nn_op_reduce_sum = {
    .name = "REDUCE_SUM",
    .inputs = {1, 2},
    .types = NN_NUMBERS,
    .family = NN_FAMILY_SUM,
    .prepare = prepare_mean,
    .real_at = real_sum_at,
    .int_at = integer_mean_at,
};
