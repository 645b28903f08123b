#include "validate/diff/evidence/bits.h"

#include "validate/diff/evidence/distance.h"

static bool sums_widely(nn_format format)
{
    return format == NN_FORMAT_UNSET || nn_fraction_bits(format) >= 23;
}

static bool rounds_to_nearest(nn_rounding rounding)
{
    return rounding == NN_NEAREST_EVEN || rounding == NN_NEAREST_AWAY;
}

bool nn_profile_is_sound(const nn_profile *profile)
{
    const nn_real_rules *real = &profile->real;
    const nn_integer_rules *integer = &profile->integer;
    for (int family = 0; family < NN_FAMILY_COUNT; family++)
        for (int width = 0; width < NN_WIDTH_COUNT; width++) {
            const nn_dialect *dialect = &integer->dialect[family][width];
            if (family <= NN_FAMILY_BATCH_MATMUL &&
                (dialect->rule == NN_RULE_FLOOR || dialect->rule == NN_RULE_TRUNCATE ||
                 (dialect->multiplier_bits > 0 && dialect->multiplier_bits < 16)))
                return false;
        }
    return real->adder == NN_ADDER_IEEE && profile->matrix.block_sum_count == 0 &&
           !nn_rounds_operands(&profile->matrix.operands) && sums_widely(real->product) &&
           sums_widely(real->accumulator) && rounds_to_nearest(real->inputs) &&
           rounds_to_nearest(real->weights) && rounds_to_nearest(real->results) &&
           rounds_to_nearest(real->arithmetic) && integer->product_bits == 0 &&
           integer->accumulator_bits == 0 && !integer->saturates && !integer->inside &&
           profile->matrix.winograd == 0;
}

static nn_status compare_with_profile(const nn_layer_span *span, const nn_profile *profile,
                                      const nn_screened *products, nn_arena *arena, bool *matches)
{
    if (products && nn_profile_is_sound(profile) &&
        nn_products_match(products, profile, arena, span->replay->error, matches) == NN_OK)
        return NN_OK;
    nn_pass pass;
    NN_TRY(nn_span_run(span, profile, arena, &pass));
    *matches = true;
    for (size_t i = 0; i < nn_span_last(span)->out.count; i++) {
        const nn_tensor *actual = nn_span_actual(span, i);
        *matches = *matches && (!actual || nn_same_bits(&pass.outputs[span->count - 1][i], actual));
    }
    return NN_OK;
}

nn_status nn_span_matches(nn_layer_span *span, size_t profile, const nn_screened *products,
                          bool *matches)
{
    if (!(span->tested & NN_BIT(profile))) {
        nn_arena arena = {0};
        nn_status status =
            compare_with_profile(span, &span->replay->profiles[profile], products, &arena, matches);
        nn_arena_free(&arena);
        if (nn_is_fatal(status))
            return status;
        span->tested |= NN_BIT(profile);
        span->matched |= status == NN_OK && *matches ? NN_BIT(profile) : 0;
    }
    *matches = (span->matched & NN_BIT(profile)) != 0;
    return NN_OK;
}

/* After a long span, one profile among many could hit a few values by luck. */
static bool could_match_by_luck(const nn_layer_span *span)
{
    enum { ENOUGH = 5 };
    const nn_tensor *actual = nn_span_actual(span, span->output);
    double seen[ENOUGH];
    size_t distinct = 0;
    if (span->hidden_roundings <= NN_LONGEST_SPAN)
        return false;
    for (size_t i = 0, count = nn_count(actual); i < count && distinct < ENOUGH; i++) {
        size_t k = 0;
        seen[distinct] = nn_stored_at(actual, i);
        while (k < distinct && seen[k] != seen[distinct])
            k++;
        distinct += k == distinct;
    }
    return distinct < ENOUGH;
}

nn_status nn_span_find_profile(nn_layer_span *span, uint32_t skipped, const nn_screened *products,
                               bool *found)
{
    nn_replay *replay = span->replay;
    *found = false;
    if (could_match_by_luck(span))
        skipped |= ~(uint32_t)NN_BIT(replay->leader);
    for (size_t turn = 0; turn <= replay->profile_count && !*found; turn++) {
        size_t profile = turn == 0 ? replay->leader : turn - 1;
        if (skipped & NN_BIT(profile) ||
            (profile > 0 && !nn_profile_is_sound(&replay->profiles[profile])))
            continue;
        NN_TRY(nn_span_matches(span, profile, products, found));
        if (*found && !(replay->refuted & NN_BIT(profile)))
            replay->leader = profile;
    }
    return NN_OK;
}
