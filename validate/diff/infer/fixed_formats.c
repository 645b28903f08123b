/* Each right format takes its own share of noise out of the errors, so the formats can be found one
 * at a time, on a sample of rows. Only a guess that then gives every bit counts. */
#include "validate/diff/infer/fixed_formats.h"

#include "validate/diff/evidence/evidence.h"

#include <math.h>
#include <string.h>

enum {
    SAMPLED_VALUES = 384,
    FINER_BITS = 18,      /* than the result's, in any other format */
    LEAST_TABLE_BITS = 9, /* a table of fewer than 512 entries is no sound arithmetic */
    MOST_TABLE_BITS = 14,
    /* A search tries up to 2^12 guesses, and one format throughout 2^5. A wrong guess that is near
     * gives each value with a chance of about a half. */
    VALUES_FOR_A_SEARCH = 48,
    VALUES_FOR_ONE_FORMAT = 8,
};

/* Of operand values that are cast and multiplied: about a quarter of a minute. */
static const double most_work = 5e8;

typedef struct {
    const nn_layer_span *span;
    const nn_tensor *actual;
    nn_fixed_grid grid;
    nn_row_sample sample;
    nn_tensor rows;   /* of the dump, in the sample */
    unsigned matters; /* a bit for each role that can change the result */
    bool has_table, has_softmax;
    bool casts_once; /* to the result's format, and float32 has bits to spare before that */
    bool ignores_offsets;
    double guesses_left;
    nn_fixed_guess best;
    double cost; /* of the best; 0 if it gives every bit of the sample */
    nn_arena arena;
} format_search;

nn_fixed_layer nn_layer_of_guess(const nn_fixed_guess *guess)
{
    nn_fixed_layer formats = {.table = guess->table};
    for (int role = 0; role < NN_FIXED_ROLES; role++)
        formats.role[role] = guess->role[role];
    memcpy(formats.softmax, guess->softmax, sizeof formats.softmax);
    return formats;
}

static nn_status run_guess(const format_search *s, const nn_fixed_guess *guess,
                           const nn_row_sample *sample, nn_arena *arena, nn_tensor *result)
{
    nn_fixed_entry inputs = {"input", true};
    nn_fixed_format given = guess->role[NN_FIXED_INPUTS];
    inputs.formats.role[NN_FIXED_RESULT] =
        given.width > 0 ? given : (nn_fixed_format){NN_FIXED_EXACT};
    nn_fixed_rules rules = {true, guess->decimal_constants, nn_layer_of_guess(guess), &inputs, 1};
    NN_TRY(nn_run_in_fixed_point(s->span, &rules, sample, arena, result));
    NN_CHECK(s->span->replay->error, nn_count(result) == nn_count(sample ? &s->rows : s->actual),
             "the dump has another shape");
    return NN_OK;
}

/* How far the unrounded values are from those that `format` turns into the dump's. Square roots, so
 * that a few values that overflowed do not drown the rest. */
static double misfit(const format_search *s, const nn_tensor *unrounded,
                     const nn_fixed_format *format)
{
    double half = format->width > 0 ? ldexp(0.5, -nn_fixed_fraction_bits(format)) : 0, sum = 0;
    for (size_t i = 0, count = nn_count(unrounded); i < count; i++) {
        double value = nn_real_at(unrounded, i).value, actual = nn_real_at(&s->rows, i).value;
        double cast = nn_to_fixed(value, format);
        if (nn_is_same_fixed(cast, actual, s->grid.fraction_bits))
            continue;
        double centre = format->rounding == NN_STEPS_FLOOR         ? actual + half
                        : format->rounding == NN_STEPS_TOWARD_ZERO ? actual + copysign(half, value)
                                                                   : actual;
        sum += sqrt(fmin(fabs(fabs(value - centre) - half) + half / 1024, fabs(cast - actual)));
    }
    return sum;
}

/* What a sum or a result loses when it wraps; infinite if neither does. */
static double wrapped_range(const nn_fixed_guess *guess)
{
    const nn_fixed_format *formats[] = {&guess->role[NN_FIXED_ACCUMULATOR],
                                        &guess->role[NN_FIXED_RESULT]};
    double range = HUGE_VAL;
    for (size_t k = 0; k < NN_LENGTH(formats); k++)
        if (formats[k]->width > 0 && formats[k]->integer_bits < NN_SPARE_INTEGER_BITS &&
            formats[k]->overflow == NN_OVERFLOW_WRAPS)
            range = fmin(range, ldexp(1, formats[k]->integer_bits));
    return range;
}

/* The misfit where each channel may have any offset, or with few rows the whole tensor. */
static double scatter(const format_search *s, const nn_tensor *unrounded, double range,
                      bool toward_zero)
{
    enum { ENOUGH_ROWS = 8 };
    size_t count = nn_count(unrounded), channels = nn_last_dim(unrounded);
    double step = ldexp(1, -s->grid.fraction_bits), sum = 0;
    channels = count / channels >= ENOUGH_ROWS ? channels : 1;
    for (size_t c = 0; c < channels; c++) {
        double low = HUGE_VAL, high = -HUGE_VAL;
        for (size_t turn = 0; turn < 2; turn++)
            for (size_t i = c; i < count; i += channels) {
                double value = nn_real_at(unrounded, i).value;
                double error = value - nn_real_at(&s->rows, i).value;
                error = isinf(range) ? error : remainder(error, range);
                error += toward_zero && value < 0 ? step : 0;
                low = fmin(low, error), high = fmax(high, error);
                sum += turn > 0 ? fmax(fabs(error - (low + high) / 2) - step / 2, 0) : 0;
            }
    }
    return sum;
}

/* The result's rounding can make up for another format's bias, and so hide the right one. Where it
 * is cast only once, each guess therefore gets the rounding that suits it best. */
static nn_status cost_of(format_search *s, nn_fixed_guess *guess, double *cost)
{
    nn_arena arena = {0};
    nn_tensor result;
    nn_fixed_guess run = *guess;
    nn_fixed_format last = {0};
    if (s->casts_once)
        last = guess->role[NN_FIXED_RESULT], run.role[NN_FIXED_RESULT].width = 0;
    nn_status status = run_guess(s, &run, &s->sample, &arena, &result);
    double range = wrapped_range(guess);
    *cost = status != NN_OK ? HUGE_VAL
            : s->ignores_offsets
                ? fmin(scatter(s, &result, range, false), scatter(s, &result, range, true))
                : misfit(s, &result, &last);
    for (int rounding = 0;
         status == NN_OK && !s->ignores_offsets && last.width > 0 && rounding <= NN_STEPS_TIES_EVEN;
         rounding++) {
        last.rounding = (nn_step_rounding)rounding;
        double other = misfit(s, &result, &last);
        if (other < *cost)
            *cost = other, guess->role[NN_FIXED_RESULT] = last;
    }
    nn_arena_free(&arena);
    s->guesses_left--;
    return status;
}

static nn_status try_guess(format_search *s, nn_fixed_guess guess)
{
    double cost = HUGE_VAL;
    if (s->cost > 0 && s->guesses_left > 0)
        NN_TRY(cost_of(s, &guess, &cost));
    if (cost < s->cost)
        s->best = guess, s->cost = cost;
    return NN_OK;
}

static nn_fixed_format on_grid(nn_fixed_format like, int fraction_bits, nn_step_rounding rounding)
{
    if (like.width == 0)
        like.integer_bits = NN_SPARE_INTEGER_BITS;
    like.width = like.integer_bits + fraction_bits > 0 ? like.integer_bits + fraction_bits : 1;
    like.rounding = rounding;
    return like;
}

static nn_status try_format(format_search *s, int role, nn_fixed_format format)
{
    nn_fixed_guess guess = s->best;
    guess.role[role] = format;
    return try_guess(s, guess);
}

/* ---- Guesses that need no search ---- */

static nn_status try_one_format(format_search *s, bool decimal_constants)
{
    for (int rounding = 0; rounding <= NN_STEPS_TIES_EVEN; rounding++) {
        nn_fixed_guess guess = {.decimal_constants = decimal_constants};
        for (int role = 0; role <= NN_FIXED_INPUTS; role++)
            guess.role[role] =
                on_grid((nn_fixed_format){0}, s->grid.fraction_bits, (nn_step_rounding)rounding);
        if (s->has_table) /* hls4ml's own */
            NN_TRY(
                try_guess(s, (nn_fixed_guess){{[NN_FIXED_RESULT] = guess.role[0]}, {10, {18, 8}}}));
        NN_TRY(try_guess(s, guess));
        guess.role[NN_FIXED_ACCUMULATOR] = (nn_fixed_format){0};
        NN_TRY(try_guess(s, guess));
    }
    return NN_OK;
}

static bool has_spare_bits(const nn_fixed_guess *guess)
{
    for (int role = 0; role <= NN_FIXED_INPUTS; role++)
        if (guess->role[role].width > 0 && guess->role[role].integer_bits < NN_SPARE_INTEGER_BITS)
            return false;
    return true;
}

static nn_status try_known(format_search *s, const nn_fixed_fit *known, size_t count)
{
    enum { LATEST = 8 };
    for (size_t k = count, tried = 0; k-- > 0 && tried < LATEST;)
        if (known[k].outcome == NN_FIXED_EXPLAINED && has_spare_bits(&known[k].guess)) {
            NN_TRY(try_guess(s, known[k].guess));
            tried++;
        }
    return NN_OK;
}

/* ---- The search ---- */

/* Ties are rare among constants, and common among products. */
static nn_status vary_grid(format_search *s, int role)
{
    static const nn_step_rounding kinds[] = {NN_STEPS_FLOOR, NN_STEPS_TOWARD_ZERO, NN_STEPS_TIES_UP,
                                             NN_STEPS_TIES_EVEN, NN_STEPS_TIES_AWAY};
    size_t kind_count = role == NN_FIXED_ACCUMULATOR ? NN_LENGTH(kinds) : 3;
    /* The results lie on the accumulator's grid, and a finer one than this changes too little to
     * show in a sample. */
    int least = role == NN_FIXED_RESULT || role == NN_FIXED_ACCUMULATOR ? s->grid.fraction_bits : 0;
    int most = role == NN_FIXED_RESULT ? least : s->grid.fraction_bits + FINER_BITS;
    NN_TRY(try_format(s, role, (nn_fixed_format){0}));
    for (int bits = least; bits <= most; bits++)
        for (size_t k = 0; k < kind_count; k++)
            NN_TRY(try_format(s, role, on_grid(s->best.role[role], bits, kinds[k])));
    nn_fixed_format format = s->best.role[role];
    for (int rounding = NN_STEPS_TIES_UP; format.width > 0 && rounding <= NN_STEPS_TIES_EVEN;
         rounding++) {
        format.rounding = (nn_step_rounding)rounding;
        NN_TRY(try_format(s, role, format));
    }
    return NN_OK;
}

static nn_status vary_range(format_search *s, int role)
{
    enum { LEAST_INTEGER_BITS = -3, MOST_INTEGER_BITS = 16 };
    nn_fixed_format format = s->best.role[role];
    if (format.width == 0)
        format = on_grid(format, s->grid.fraction_bits + 2 * FINER_BITS, NN_STEPS_FLOOR);
    int fraction_bits = nn_fixed_fraction_bits(&format);
    for (int bits = LEAST_INTEGER_BITS; bits <= MOST_INTEGER_BITS; bits++)
        for (int kind = 0; bits + fraction_bits > 1 && kind < 2; kind++)
            NN_TRY(try_format(s, role,
                              (nn_fixed_format){bits + fraction_bits, bits, false, format.rounding,
                                                kind ? NN_OVERFLOW_SATURATES : NN_OVERFLOW_WRAPS}));
    format = s->best.role[role];
    if (format.width <= 1 || format.integer_bits == NN_SPARE_INTEGER_BITS)
        return NN_OK;
    NN_TRY(try_format(s, role,
                      (nn_fixed_format){format.width - 1, format.integer_bits - 1, true,
                                        format.rounding, format.overflow}));
    format.overflow = NN_OVERFLOW_SYMMETRIC;
    return try_format(s, role, format);
}

static nn_status vary_table(format_search *s)
{
    for (int bits = LEAST_TABLE_BITS; bits <= MOST_TABLE_BITS; bits++) {
        nn_fixed_guess guess = s->best;
        guess.table.bits = bits;
        NN_TRY(try_guess(s, guess));
    }
    for (int bits = LEAST_TABLE_BITS - 1;
         s->best.table.bits > 0 && bits <= s->grid.fraction_bits + FINER_BITS; bits++)
        for (int kind = 0; kind < 2; kind++) {
            nn_fixed_guess guess = s->best;
            guess.table.entries =
                on_grid((nn_fixed_format){0}, bits, kind ? NN_STEPS_TIES_UP : NN_STEPS_FLOOR);
            NN_TRY(try_guess(s, guess));
        }
    return NN_OK;
}

/* hls4ml's own types, behind each type of input and with each size of table. */
static nn_status try_usual_softmax(format_search *s)
{
    enum { MOST_DISTANCE_BITS = 9 };
    const nn_fixed_format usual = {18, 8, false, NN_STEPS_TIES_UP, NN_OVERFLOW_SATURATES};
    for (int bits = LEAST_TABLE_BITS; bits <= MOST_TABLE_BITS; bits++)
        for (int range = MOST_DISTANCE_BITS; range > 0; range--) {
            nn_fixed_guess guess = s->best;
            guess.role[NN_FIXED_ACCUMULATOR] = (nn_fixed_format){0};
            guess.softmax[NN_SOFTMAX_EXP] = guess.softmax[NN_SOFTMAX_INVERSE] = usual;
            guess.softmax[NN_SOFTMAX_DISTANCE] = (nn_fixed_format){bits, range, true};
            guess.softmax[NN_SOFTMAX_DIVISOR] = (nn_fixed_format){bits, usual.integer_bits};
            NN_TRY(try_guess(s, guess));
            for (int rounds = 0; rounds < 2; rounds++) { /* one type for sums and results */
                guess.role[NN_FIXED_ACCUMULATOR] = guess.role[NN_FIXED_RESULT] =
                    on_grid((nn_fixed_format){0}, s->grid.fraction_bits,
                            rounds ? NN_STEPS_TIES_UP : NN_STEPS_FLOOR);
                NN_TRY(try_guess(s, guess));
            }
        }
    return NN_OK;
}

static nn_status vary_softmax(format_search *s)
{
    /* No coarser than 512 entries over the usual types' ranges. */
    static const int casts[][2] = {{NN_SOFTMAX_DIVISOR, 1},
                                   {NN_SOFTMAX_DISTANCE, 1},
                                   {NN_SOFTMAX_EXP, 4},
                                   {NN_SOFTMAX_INVERSE, 4}};
    for (size_t k = 0; k < NN_LENGTH(casts) && s->best.softmax[NN_SOFTMAX_EXP].width > 0; k++) {
        bool is_entry = casts[k][0] == NN_SOFTMAX_EXP || casts[k][0] == NN_SOFTMAX_INVERSE;
        for (int bits = casts[k][1]; bits <= s->grid.fraction_bits + FINER_BITS; bits++)
            for (int rounds = 0; rounds <= is_entry; rounds++) {
                nn_fixed_guess guess = s->best;
                guess.softmax[casts[k][0]] = on_grid(guess.softmax[casts[k][0]], bits,
                                                     rounds ? NN_STEPS_TIES_UP : NN_STEPS_FLOOR);
                NN_TRY(try_guess(s, guess));
            }
    }
    return NN_OK;
}

static nn_status descend(format_search *s)
{
    static const int roles[] = {NN_FIXED_WEIGHTS, NN_FIXED_INPUTS, NN_FIXED_BIAS,
                                NN_FIXED_ACCUMULATOR, NN_FIXED_RESULT};
    for (double before = HUGE_VAL; s->cost > 0 && s->cost < 0.98 * before;) {
        before = s->cost;
        if (s->has_table)
            NN_TRY(vary_table(s));
        if (s->has_softmax) {
            NN_TRY(try_usual_softmax(s));
            NN_TRY(vary_softmax(s));
        }
        for (size_t k = 0; k < NN_LENGTH(roles); k++)
            if (s->matters & NN_BIT(roles[k]))
                NN_TRY(vary_grid(s, roles[k]));
        nn_fixed_guess guess = s->best;
        guess.decimal_constants = !guess.decimal_constants;
        NN_TRY(try_guess(s, guess));
    }
    return NN_OK;
}

/* Narrows the one format that helps most. A sum that wraps cannot be told from a result that does,
 * so the accumulator comes first. */
static nn_status narrow(format_search *s)
{
    static const int roles[] = {NN_FIXED_ACCUMULATOR, NN_FIXED_RESULT, NN_FIXED_WEIGHTS,
                                NN_FIXED_BIAS, NN_FIXED_INPUTS};
    const format_search start = *s;
    for (size_t k = 0; k < NN_LENGTH(roles); k++) {
        format_search one = start;
        one.guesses_left = s->guesses_left;
        if (s->matters & NN_BIT(roles[k]))
            NN_TRY(vary_range(&one, roles[k]));
        s->guesses_left = one.guesses_left;
        if (one.cost < s->cost)
            s->best = one.best, s->cost = one.cost;
    }
    return NN_OK;
}

static nn_status descend_from(format_search *s, nn_fixed_guess start, bool must_overflow)
{
    nn_fixed_guess best = s->best;
    double cost = s->cost;
    if (cost == 0)
        return NN_OK;
    s->best = start;
    NN_TRY(cost_of(s, &s->best, &s->cost));
    if (must_overflow)
        NN_TRY(narrow(s));
    if (!must_overflow || !has_spare_bits(&s->best))
        NN_TRY(descend(s));
    if (!(s->cost < cost))
        s->best = best, s->cost = cost;
    return NN_OK;
}

/* A bias, and a sum that is truncated, only add offsets, and one can make up for the other. */
static nn_status descend_without_offsets(format_search *s, nn_fixed_guess start)
{
    format_search loose = *s;
    if (s->cost == 0 || !s->casts_once || !(s->matters & NN_BIT(NN_FIXED_ACCUMULATOR)))
        return NN_OK;
    loose.ignores_offsets = true;
    loose.matters &= ~(NN_BIT(NN_FIXED_BIAS) | NN_BIT(NN_FIXED_RESULT));
    loose.cost = HUGE_VAL;
    NN_TRY(descend_from(&loose, start, false));
    loose.ignores_offsets = false;
    NN_TRY(cost_of(&loose, &loose.best, &loose.cost));
    NN_TRY(vary_grid(&loose, NN_FIXED_BIAS));
    s->guesses_left = loose.guesses_left;
    return descend_from(s, loose.best, false);
}

/* Formats that do not overflow are preferred wherever they serve. Two wrong formats can hold each
 * other in place, so the accumulator is also made exact again with each of the others. */
static nn_status search(format_search *s)
{
    nn_fixed_guess near = s->best, exact = {.decimal_constants = near.decimal_constants};
    exact.role[NN_FIXED_RESULT] =
        on_grid((nn_fixed_format){0}, s->grid.fraction_bits, NN_STEPS_FLOOR);
    NN_TRY(descend_from(s, exact, false));
    NN_TRY(descend_without_offsets(s, s->best));
    NN_TRY(descend_without_offsets(s, near));
    NN_TRY(descend_from(s, near, false));
    NN_TRY(descend_from(s, near, true));
    NN_TRY(descend_from(s, s->best, true));
    NN_TRY(descend_from(s, exact, true));
    if (isfinite(wrapped_range(&s->best)))
        NN_TRY(descend_without_offsets(s, s->best));
    for (int role = 0; role <= NN_FIXED_INPUTS && (s->matters & NN_BIT(NN_FIXED_ACCUMULATOR));
         role++) {
        nn_fixed_guess start = s->best;
        if (role == NN_FIXED_ACCUMULATOR || role == NN_FIXED_RESULT || !(s->matters & NN_BIT(role)))
            continue;
        start.role[role] = start.role[NN_FIXED_ACCUMULATOR] = (nn_fixed_format){0};
        NN_TRY(descend_from(s, start, false));
    }
    return NN_OK;
}

/* ---- The whole tensor ---- */

/* Counts the values that the guess does not give, and has the sample include some of them. */
static nn_status check_all(format_search *s, const nn_fixed_guess *guess, size_t *wrong,
                           double *error)
{
    size_t wanted[NN_MOST_SAMPLED_ROWS];
    double largest = 0, peak = 0;
    nn_tensor result;
    NN_TRY(run_guess(s, guess, NULL, &s->arena, &result));
    *wrong = 0;
    for (size_t i = 0, count = nn_count(&result); i < count; i++) {
        double expected = nn_real_at(&result, i).value, actual = nn_real_at(s->actual, i).value;
        peak = fmax(peak, fabs(expected));
        largest = fmax(largest, fabs(expected - actual));
        if (!nn_is_same_fixed(expected, actual, s->grid.fraction_bits) &&
            ++*wrong <= NN_LENGTH(wanted))
            wanted[*wrong - 1] = i;
    }
    *error = largest > 0 ? largest / peak : 0;
    if (*wrong == 0)
        return NN_OK;
    s->sample = nn_sample_rows(s->actual, SAMPLED_VALUES, wanted,
                               *wrong < NN_LENGTH(wanted) ? *wrong : NN_LENGTH(wanted));
    return nn_take_rows(s->actual, &s->sample, &s->arena, s->span->replay->error, &s->rows);
}

/* Whether the dump is as far from exact arithmetic as a plainly wrong tensor. */
static nn_status is_plainly_off(format_search *s, bool *is_off)
{
    nn_tensor exact;
    NN_TRY(run_guess(s, &(nn_fixed_guess){0}, NULL, &s->arena, &exact));
    *is_off = sqrt(nn_noise_ratio(&exact, s->actual)) >= NN_DECOY_GAIN;
    return NN_OK;
}

/* Every value of this format is 0. */
static const nn_fixed_format nothing = {1, -NN_MAX_FIXED_WIDTH, true,
                                        .overflow = NN_OVERFLOW_TO_ZERO};

static nn_status find_what_matters(format_search *s)
{
    double usual, without;
    NN_TRY(cost_of(s, &(nn_fixed_guess){0}, &usual));
    for (int role = 0; role <= NN_FIXED_INPUTS; role++) {
        nn_fixed_guess guess = {0};
        guess.role[role] = nothing;
        NN_TRY(cost_of(s, &guess, &without));
        s->matters |= without != usual ? NN_BIT(role) : 0;
    }
    NN_TRY(cost_of(s, &(nn_fixed_guess){.table = {1, nothing}}, &without));
    s->has_table = without != usual;
    NN_TRY(cost_of(s, &(nn_fixed_guess){.softmax[NN_SOFTMAX_EXP] = nothing}, &without));
    s->has_softmax = without != usual;
    s->matters |= s->has_softmax ? NN_BIT(NN_FIXED_ACCUMULATOR) : 0;
    double peak = 0;
    for (size_t i = 0, count = nn_count(s->actual); i < count; i++)
        peak = fmax(peak, fabs(nn_real_at(s->actual, i).value));
    s->casts_once = s->span->count == 1 && (s->matters & NN_BIT(NN_FIXED_RESULT)) &&
                    ldexp(peak, s->grid.fraction_bits) < 0x1p18;
    return NN_OK;
}

/* A format so coarse that nothing is left of a bias, say, would excuse a dropped one. */
static nn_status drops_an_operand(format_search *s, bool *drops)
{
    *drops = false;
    for (int role = 0; role <= NN_FIXED_INPUTS && !*drops; role++) {
        nn_fixed_guess guess = s->best;
        size_t wrong_without, wrong_with;
        double error;
        if (!(s->matters & NN_BIT(role)) || guess.role[role].width == 0)
            continue;
        guess.role[role] = nothing;
        NN_TRY(check_all(s, &guess, &wrong_without, &error));
        guess.role[role] = (nn_fixed_format){0};
        if (wrong_without == 0)
            NN_TRY(check_all(s, &guess, &wrong_with, &error));
        *drops = wrong_without == 0 && wrong_with > 0;
        s->best = *drops ? guess : s->best;
    }
    return NN_OK;
}

/* A sum that wraps cannot be told from a result that does, and is the likelier. */
static nn_status prefer_wrapped_sums(format_search *s)
{
    nn_fixed_guess guess = s->best;
    nn_fixed_format *sums = &guess.role[NN_FIXED_ACCUMULATOR], result = guess.role[NN_FIXED_RESULT];
    size_t wrong;
    double error;
    if (!(s->matters & NN_BIT(NN_FIXED_ACCUMULATOR)) || sums->width == 0 || result.width == 0 ||
        result.overflow != NN_OVERFLOW_WRAPS || result.integer_bits >= sums->integer_bits)
        return NN_OK;
    *sums = on_grid(result, nn_fixed_fraction_bits(sums), sums->rounding);
    NN_TRY(check_all(s, &guess, &wrong, &error));
    s->best = wrong == 0 ? guess : s->best;
    return NN_OK;
}

/* Every operand is cast, and each row of an output meets every constant. */
static double work_of_a_guess(const format_search *s)
{
    const nn_plan *plan = s->span->replay->plan;
    double work = 1;
    for (size_t k = 0; k < s->span->count; k++) {
        const nn_layer *layer = nn_span_layer(s->span, k);
        const nn_tensor *y = k + 1 < s->span->count && layer->out.id[0] != NN_OMITTED
                                 ? nn_plan_tensor(plan, layer->out.id[0])
                                 : &s->rows;
        double rows = (double)nn_span(&y->shape, 0, y->shape.rank - 1);
        for (const int *id = layer->in.id; id < layer->in.id + layer->in.count; id++)
            if (*id != NN_OMITTED)
                work += (double)nn_count(nn_plan_tensor(plan, *id)) *
                        (nn_plan_is_constant(plan, *id) ? 1 + rows : 1);
    }
    return work;
}

static nn_status fit_formats(format_search *s, const nn_fixed_fit *known, size_t known_count,
                             bool searches, nn_fixed_fit *fit)
{
    /* A sample can miss the rare ties that tell two roundings apart. */
    enum { ROUNDS = 4, LEAST_GUESSES = 64 };
    size_t wrong, needed = 0;
    double error;
    NN_TRY(check_all(s, &s->best, &wrong, &fit->float_error));
    fit->outcome = wrong == 0 ? NN_FIXED_LOSES_NOTHING : NN_FIXED_UNEXPLAINED;
    if (wrong == 0 || (!s->grid.is_fixed && s->grid.nonzero > 0))
        return NN_OK;
    NN_TRY(find_what_matters(s));
    s->guesses_left = fmax(most_work / work_of_a_guess(s), LEAST_GUESSES);

    for (int round = 0; round < ROUNDS && wrong > 0; round++) {
        NN_TRY(cost_of(s, &s->best, &s->cost));
        NN_TRY(try_known(s, known, known_count));
        needed = s->cost > 0 && needed == 0 ? VALUES_FOR_ONE_FORMAT : needed;
        for (int decimal = 1; decimal >= 0 && s->grid.is_fixed; decimal--)
            NN_TRY(try_one_format(s, decimal));
        needed = s->cost > 0 ? VALUES_FOR_A_SEARCH : needed;
        if (searches && s->grid.is_fixed)
            NN_TRY(search(s));
        if (s->cost > 0)
            break;
        NN_TRY(check_all(s, &s->best, &wrong, &error));
    }
    bool drops = false, is_coarse = false;
    if (wrong == 0)
        NN_TRY(prefer_wrapped_sums(s));
    if (wrong == 0)
        NN_TRY(drops_an_operand(s, &drops));
    /* An overflow is far off too, and is a fault of its own. */
    if (wrong == 0 && has_spare_bits(&s->best))
        NN_TRY(is_plainly_off(s, &is_coarse));
    if (wrong == 0 && !drops)
        fit->outcome = nn_free_values(s->actual, needed) < needed ? NN_FIXED_BY_LUCK
                       : is_coarse                                ? NN_FIXED_TOO_COARSE
                                                                  : NN_FIXED_EXPLAINED;
    fit->guess = s->best;
    return NN_OK;
}

nn_status nn_fit_fixed_formats(const nn_layer_span *span, const nn_fixed_fit *known,
                               size_t known_count, bool searches, nn_fixed_fit *fit)
{
    format_search s = {span, nn_span_actual(span, 0)};
    *fit = (nn_fixed_fit){.float_error = HUGE_VAL};
    s.grid = nn_fixed_grid_of(s.actual);
    nn_status status = fit_formats(&s, known, known_count, searches, fit);
    nn_arena_free(&s.arena);
    return nn_is_fatal(status) ? status : NN_OK;
}

nn_status nn_needs_decimal_constants(const nn_layer_span *span, const nn_fixed_guess *guess,
                                     bool *needs)
{
    format_search s = {span, nn_span_actual(span, 0), .best = *guess};
    nn_tensor result;
    s.best.decimal_constants = false;
    nn_status status = run_guess(&s, &s.best, NULL, &s.arena, &result);
    *needs = status == NN_OK && !nn_are_same_fixed(&result, s.actual);
    nn_arena_free(&s.arena);
    return status;
}
