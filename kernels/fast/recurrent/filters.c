/* SVDF in float32, of dynamic range, and in int8. */
#include "kernels/fast/recurrent/floats.h"
#include "kernels/fast/recurrent/plans.h"
#include "kernels/fast/weighted/dynamic_range.h"
#include "kernels/recurrent/svdf.h"

typedef struct {
    nn_float_plan floats;
    nn_vector_matrix features;
    float *time_weights;
    int32_t *time_steps; /* centred */
    nn_scaling to_state, to_result;
    size_t spare_at;
} filters_plan;

/* Puts each filter's window where its state would be, all but the newest feature. The state less
 * its oldest element lies one place on, where the features overwrite what does not belong. */
static void shift_windows(const nn_call *c, size_t item, size_t size, void *windows)
{
    const nn_svdf *svdf = c->state;
    size_t count = svdf->filters * svdf->memory, skipped = !c->params->recurrent.shifts_last;
    memcpy(windows, (const char *)c->in[NN_SVDF_STATE]->data + (item * count + skipped) * size,
           (count - 1) * size);
}

static void zero_newest(const nn_call *c, size_t item)
{
    const nn_svdf *svdf = c->state;
    for (size_t filter = 1;
         c->out[1] && c->params->recurrent.shifts_last && filter <= svdf->filters; filter++)
        nn_store_zeros(c->out[1], (item * svdf->filters + filter) * svdf->memory - 1, 1);
}

static nn_status run_float_filters(const nn_call *c, size_t begin, size_t end)
{
    const filters_plan *plan = c->fast_state;
    const nn_svdf *svdf = c->state;
    const nn_tensor *x = c->in[NN_SVDF_INPUT], *bias = c->in[NN_SVDF_BIAS];
    size_t count = svdf->filters * svdf->memory, dropped = c->params->recurrent.shifts_last;
    float *windows = c->scratch, *sums = windows + count, *units = sums + svdf->filters;
    for (size_t item = begin; item < end; item++) {
        nn_weigh_floats(c, &plan->features,
                        (nn_float_rows){(const float *)x->data + item * nn_last_dim(x), 1}, NULL,
                        (char *)c->scratch + plan->spare_at, sums);
        shift_windows(c, item, sizeof *windows, windows);
        for (size_t filter = 0; filter < svdf->filters; filter++)
            windows[(filter + 1) * svdf->memory - 1] = 0 + sums[filter];
        nn_store_floats(&plan->floats, windows + dropped, c->out[1], item * count, count - dropped);
        zero_newest(c, item);

        const nn_loops *loops = plan->floats.loops;
        loops->sum_rows(windows, plan->time_weights, c->math->mode == NN_MATH_FUSED, svdf->filters,
                        svdf->memory, sums);
        loops->sum_rows(sums, NULL, false, svdf->units, svdf->rank, units);
        if (bias)
            nn_add_floats(units, bias->data, svdf->units);
        nn_activate_floats(&plan->floats, c->params->activation, units, sums, svdf->units);
        nn_store_floats(&plan->floats, sums, c->out[0], item * svdf->units, svdf->units);
    }
    return NN_OK;
}

static nn_status accept_filters(const nn_setup *s, filters_plan *plan, size_t bytes,
                                nn_fast_plan *offer)
{
    const nn_svdf *svdf = s->state;
    NN_TRY(nn_pack_matrix(s, offer->isa,
                          (nn_weight_rows){s->in + NN_SVDF_FEATURE_WEIGHTS, 1, 0, svdf->filters},
                          &plan->features));
    plan->spare_at = nn_round_up(bytes, NN_ALIGNMENT);
    offer->units = s->units;
    offer->scratch_bytes = plan->spare_at + nn_spare_bytes_for(&plan->features);
    return nn_keep_state(s, plan, sizeof *plan, offer);
}

nn_status nn_plan_float_filters(const nn_setup *s, nn_fast_plan *offer)
{
    const nn_svdf *svdf = s->state;
    const nn_tensor *const *weights = s->in + NN_SVDF_FEATURE_WEIGHTS, *bias = s->in[NN_SVDF_BIAS];
    filters_plan plan = {0};
    if (!nn_start_float_plan(s, offer->isa, &plan.floats) || nn_count(*weights) == 0 ||
        !nn_can_pack((nn_weight_rows){weights, 1}, nn_takes_bytes(s, *weights)) ||
        !nn_is_float_constant(s, s->in[NN_SVDF_TIME_WEIGHTS]) || (bias && bias->type != NN_F32) ||
        s->in[NN_SVDF_STATE]->type != NN_F32)
        return NN_OK;
    NN_TRY(nn_copy_floats(s, s->in[NN_SVDF_TIME_WEIGHTS], &plan.time_weights));
    offer->run = run_float_filters;
    return accept_filters(s, &plan, svdf->filters * (svdf->memory + 2) * sizeof(float), offer);
}

/* ---- int8 ---- */

NN_INLINE void filter_steps(const nn_call *c, const int64_t *features, void *windows, size_t size,
                            int64_t *units)
{
    const nn_svdf svdf = *(const nn_svdf *)c->state;
    const int32_t *weights = ((const filters_plan *)c->fast_state)->time_steps;
    const int32_t *bias = c->in[NN_SVDF_BIAS] ? c->in[NN_SVDF_BIAS]->data : NULL;
    const nn_type_info *type = &nn_types[c->in[NN_SVDF_STATE]->type];
    const int32_t zero = c->in[NN_SVDF_STATE]->quant.zero_point;
    int8_t *bytes = windows;
    int16_t *shorts = windows;
    for (size_t unit = 0, at = 0; unit < svdf.units; unit++) {
        uint32_t sum = bias ? (uint32_t)bias[unit] : 0;
        for (size_t n = 0; n < svdf.rank; n++, at++) {
            for (size_t newest = at + svdf.memory - 1; at < newest; at++)
                sum +=
                    (uint32_t)((size == 1 ? bytes[at] : shorts[at]) - zero) * (uint32_t)weights[at];
            int64_t feature = nn_clamp_int(*features++, type->min - zero, type->max - zero);
            sum += (uint32_t)feature * (uint32_t)weights[at];
            if (size == 1)
                bytes[at] = (int8_t)(feature + zero);
            else
                shorts[at] = (int16_t)(feature + zero);
        }
        units[unit] = nn_wrap(sum, 32);
    }
}

static nn_status run_integer_filters(const nn_call *c, size_t begin, size_t end)
{
    const filters_plan *plan = c->fast_state;
    const nn_svdf *svdf = c->state;
    const nn_loops *loops = plan->features.loops;
    const nn_tensor *x = c->in[NN_SVDF_INPUT];
    const nn_rescaler *r = c->rescale;
    const nn_long_store store = nn_saturating_store(NN_I8, r->zero_point, r->low, r->high);
    size_t count = svdf->filters * svdf->memory, dropped = c->params->recurrent.shifts_last;
    size_t size = nn_types[c->in[NN_SVDF_STATE]->type].size, room = svdf->filters + NN_LONG_RUN;
    int64_t *features = c->scratch, *units = features + room;
    char *windows = (char *)(units + room);
    for (size_t item = begin; item < end; item++) {
        const int32_t *sums =
            nn_weigh_bytes(&plan->features, (const int8_t *)x->data + item * nn_last_dim(x),
                           x->quant.zero_point, (char *)c->scratch + plan->spare_at);
        loops->load_longs(&(nn_long_load){NN_I32}, sums, features, svdf->filters);
        loops->scale_longs(&plan->to_state, 0, features, svdf->filters);
        shift_windows(c, item, size, windows);
        if (size == 1)
            filter_steps(c, features, windows, 1, units);
        else
            filter_steps(c, features, windows, 2, units);
        if (c->out[1])
            memcpy((char *)c->out[1]->data + item * count * size, windows + dropped * size,
                   (count - dropped) * size);
        zero_newest(c, item);
        loops->scale_longs(&plan->to_result, 0, units, svdf->units);
        loops->store_longs(&store, units, (int8_t *)c->out[0]->data + item * svdf->units,
                           svdf->units);
    }
    return NN_OK;
}

nn_status nn_plan_integer_filters(const nn_setup *s, nn_fast_plan *offer)
{
    const nn_svdf *svdf = s->state;
    const nn_tensor *weights = s->in[NN_SVDF_FEATURE_WEIGHTS], *time = s->in[NN_SVDF_TIME_WEIGHTS];
    filters_plan plan = {0};
    if (s->lane != NN_INTEGER_LANE || !nn_sums_wrap(s->profile) || !weights->data || !time->data ||
        nn_count(weights) == 0 || weights->quant.zero_point != 0 ||
        s->rescale->low > s->rescale->high)
        return NN_OK;
    size_t count = nn_count(time);
    NN_NEW(s->arena, s->error, plan.time_steps, count);
    for (size_t i = 0; i < count; i++)
        plan.time_steps[i] = (int32_t)nn_centred_at(time, i);
    NN_TRY(nn_plan_scaling(s, &svdf->to_state, 1, 0x1p31, &plan.to_state));
    NN_TRY(nn_plan_scaling(s, s->rescale->multipliers, 1, 0x1p31, &plan.to_result));
    offer->run = run_integer_filters;
    return accept_filters(
        s, &plan, 2 * (svdf->filters + NN_LONG_RUN) * sizeof(int64_t) + count * sizeof(int16_t),
        offer);
}
