/* Plans the vector forms of nn_scale. */
#include "kernels/fast/unweighted/plans.h"

/* The products must fit 62 bits, and doubles must hold the values and round the results. */
static nn_scaling_form form_of(const nn_multiplier *m, double largest)
{
    if (m->rule == NN_RULE_FLOAT32 || m->rule == NN_RULE_FLOAT64) {
        if (!(largest * fmax(fabs(m->real), 1) < 0x1p49))
            return NN_SCALE_ONE_BY_ONE;
        return m->rule == NN_RULE_FLOAT32 ? NN_SCALE_FLOAT32 : NN_SCALE_FLOAT64;
    }
    bool is_known = m->rule == NN_RULE_DOUBLE || m->rule == NN_RULE_DOUBLE_UP ||
                    m->rule == NN_RULE_SINGLE || m->rule == NN_RULE_SINGLE_AWAY ||
                    m->rule == NN_RULE_FLOOR;
    return is_known && m->exponent < m->bits - 1 && m->exponent >= -31 &&
                   largest * fabs((double)m->mantissa) <= 0x1p62
               ? NN_SCALE_FIXED
               : NN_SCALE_ONE_BY_ONE;
}

static bool rounds_twice(const nn_multiplier *m)
{
    return m->rule == NN_RULE_DOUBLE || m->rule == NN_RULE_DOUBLE_UP;
}

static void set_fixed_point(const nn_scaling *k, size_t at, const nn_multiplier *m)
{
    int last = rounds_twice(m) && m->exponent < 0 ? -m->exponent : 0;
    if (m->rule ==
        NN_RULE_SINGLE_AWAY) /* the last shift can round ties away, so it is the only one */
        last = m->bits - 1 - m->exponent;
    k->factors[at] = m->mantissa;
    k->shifts[at] = m->bits - 1 - m->exponent - last;
    k->halves[at] = m->rule == NN_RULE_FLOOR ? 0 : INT64_C(1) << k->shifts[at] >> 1;
    k->last_shifts[at] = last;
    k->nudges[at] = INT64_C(1) << last >> 1;
    k->ties[at] = m->rule != NN_RULE_DOUBLE_UP && last > 0;
}

nn_status nn_plan_scaling(const nn_setup *s, const nn_multiplier *multipliers, size_t channels,
                          double largest, nn_scaling *k)
{
    nn_scaling_form form = form_of(multipliers, largest);
    for (size_t channel = 1; channel < channels; channel++)
        if (form_of(multipliers + channel, largest) != form ||
            multipliers[channel].rule != multipliers->rule)
            form = NN_SCALE_ONE_BY_ONE;
    *k = (nn_scaling){form, channels > 1, multipliers};
    k->most_high = rounds_twice(multipliers) ? INT32_MAX : INT64_MAX;
    size_t filled = channels > 1 ? channels : NN_LONG_RUN, room = channels + NN_LONG_RUN;
    if (form == NN_SCALE_FIXED) {
        int64_t **arrays[] = {&k->factors, &k->halves, &k->shifts,
                              &k->nudges,  &k->ties,   &k->last_shifts};
        for (size_t n = 0; n < NN_LENGTH(arrays); n++)
            NN_NEW(s->arena, s->error, *arrays[n], room);
        for (size_t at = 0; at < filled; at++)
            set_fixed_point(k, at, multipliers + at * k->step);
    } else if (form != NN_SCALE_ONE_BY_ONE) {
        NN_NEW(s->arena, s->error, k->reals, room);
        for (size_t at = 0; at < filled; at++)
            k->reals[at] = multipliers[at * k->step].real;
    }
    return NN_OK;
}

nn_long_store nn_saturating_store(nn_type type, int64_t zero_point, int64_t low, int64_t high)
{
    const nn_type_info *info = &nn_types[type];
    return (nn_long_store){type, zero_point, nn_clamp_int(low, info->min, info->max) - zero_point,
                           nn_clamp_int(high, info->min, info->max) - zero_point};
}
