/* Float arithmetics are too many to try all. The search makes whichever change misses the fewest
 * values until none helps, and then starts again from a profile that it has shaken. */
#include "validate/probe/fit.h"

#include "validate/generate/random.h"
#include "validate/probe/float_changes.h"

/* A device that no profile gives costs all the shakes, or else the budget. That counts products, of
 * which some 30 million take a second. Neither decides a verdict: they only end the search. */
enum { SHAKES = 12, SHAKES_FOR_A_FAMILY = 2 };
enum { FIRST_BUDGET = 900000000, FURTHER_BUDGET = 300000000, WORK_OF_A_CALL = 100 };

typedef struct {
    nn_profile profile;
    size_t misses;
} scored;

typedef struct {
    nn_observations used;
    nn_family family;
    unsigned kinds;
    uint64_t random;
    int64_t budget;
} float_search;

static bool consider(float_search *s, const nn_profile *candidate, scored *best)
{
    size_t misses = s->budget > 0 && nn_is_possible(candidate) ? 0 : SIZE_MAX;
    for (size_t k = 0; k < s->used.count && misses < best->misses; k++) {
        misses += nn_misses(s->used.items[k], candidate, NULL);
        s->budget -= (int64_t)s->used.items[k]->work + WORK_OF_A_CALL;
    }
    if (misses >= best->misses)
        return false;
    *best = (scored){*candidate, misses};
    return true;
}

static void descend(float_search *s, scored *best)
{
    for (size_t turn = 0, idle = 0; best->misses > 0 && idle < nn_float_change_count; turn++) {
        const nn_float_change *change = &nn_float_changes[turn % nn_float_change_count];
        const nn_profile start = best->profile;
        bool has_helped = false;
        for (size_t k = 0; change->kinds & s->kinds && k < change->count && best->misses > 0; k++) {
            nn_profile candidate = start;
            has_helped |= change->apply(&candidate, s->family, k) && consider(s, &candidate, best);
        }
        idle = has_helped ? 1 : idle + 1;
    }
}

/* Forgets about half of what was found, and guesses one thing. */
static void shake(float_search *s, nn_profile *profile)
{
    nn_profile simple = *profile;
    for (size_t k = 0; nn_simplify_float(&simple, k); k++) {
        *profile = nn_next_sign(&s->random) > 0 ? simple : *profile;
        simple = *profile;
    }
    const nn_float_change *change =
        &nn_float_changes[nn_next_whole(&s->random, 0, (int64_t)nn_float_change_count - 1)];
    size_t k = (size_t)nn_next_whole(&s->random, 0, (int64_t)change->count - 1);
    if (change->kinds & s->kinds & ~(unsigned)NN_OF_ONE_FAMILY &&
        change->apply(&simple, s->family, k))
        *profile = simple;
}

static size_t search(float_search *s, unsigned kinds, int shakes, nn_profile *profile)
{
    s->kinds = kinds;
    scored best = {*profile, nn_total_misses(s->used, profile, SIZE_MAX)};
    descend(s, &best);
    for (int k = 0; k < shakes && best.misses > 0; k++) {
        scored other = best;
        other.profile.real.adder = NN_ADDER_IEEE;
        shake(s, &other.profile);
        other.misses = nn_total_misses(s->used, &other.profile, SIZE_MAX);
        descend(s, &other);
        best = other.misses < best.misses ? other : best;
    }
    *profile = best.profile;
    return best.misses;
}

/* Of the profiles that fit alike, the plainest is likeliest to hold for other layers. Where none
 * fits, a tenth fewer misses is chance. */
static void simplify(nn_observations list, nn_profile *profile)
{
    size_t misses = nn_total_misses(list, profile, SIZE_MAX);
    nn_profile simple = *profile;
    misses += misses / 10;
    for (size_t k = 0; nn_simplify_float(&simple, k); k++) {
        if (nn_is_possible(&simple) && nn_total_misses(list, &simple, misses + 1) <= misses)
            *profile = simple;
        simple = *profile;
    }
}

static void start_from_a_known_profile(float_search *s, nn_profile *profile)
{
    scored best = {*profile, nn_total_misses(s->used, profile, SIZE_MAX)};
    for (size_t k = 0; k < nn_profile_count() && best.misses > 0; k++) {
        nn_profile known = nn_profile_at(k);
        known.integer = profile->integer;
        if (known.matrix.block_sum_count == 0 &&
            nn_total_misses(s->used, &known, best.misses / 8 + 1) <= best.misses / 8)
            consider(s, &known, &best);
    }
    *profile = best.profile;
}

/* The search takes no layer that is slow to run, unless the others match and it does not. */
static void use(float_search *s, nn_observations all, unsigned families, nn_subject last)
{
    enum { SLOW = 40000 };
    size_t misses = 0;
    bool has_family = false;
    s->used.count = 0;
    for (size_t k = 0; k < all.count; k++) {
        nn_observation *o = all.items[k];
        if (o->is_integer || !(families & NN_BIT(o->family)) || o->subject > last ||
            (o->work > SLOW && (o->misses == 0 || misses > 0) &&
             (has_family || o->family != s->family)))
            continue;
        s->used.items[s->used.count++] = o;
        misses += o->misses;
        has_family = has_family || o->family == s->family;
    }
}

static size_t misses_of(nn_observations all, nn_family family, nn_subject last)
{
    size_t misses = 0;
    for (size_t k = 0; k < all.count; k++)
        if (all.items[k]->family == family && all.items[k]->subject <= last)
            misses += all.items[k]->misses;
    return misses;
}

static void fit_first_family(float_search *s, nn_observations all, nn_profile *profile)
{
    if (misses_of(all, s->family, NN_SHOWS_ALL) == 0)
        return;
    use(s, all, NN_BIT(s->family), NN_SHOWS_ROUNDING);
    start_from_a_known_profile(s, profile);
    search(s, NN_OF_FORMATS, SHAKES, profile);
    simplify(s->used, profile);
    nn_note_misses(all, profile);
    use(s, all, NN_BIT(s->family), NN_SHOWS_ALL);
    if (search(s, NN_OF_LONG_SUMS, 0, profile) > 0)
        search(s, NN_OF_LONG_SUMS | NN_OF_FORMATS, SHAKES / 4, profile);
    simplify(s->used, profile);
    nn_note_misses(all, profile);
}

/* It may have formats of its own, or show what the others could not. Those that match must go on
 * matching, since one family that gives every bit is worth more than two that nearly do. */
static void fit_further_family(float_search *s, nn_observations all, unsigned matching,
                               nn_profile *profile)
{
    nn_profile before = *profile;
    size_t at_first = misses_of(all, s->family, NN_SHOWS_ALL);
    for (int round = 0; round < 2 && misses_of(all, s->family, NN_SHOWS_ALL) > 0; round++) {
        use(s, all, NN_BIT(s->family), NN_SHOWS_ALL);
        bool is_done = search(s, NN_OF_ONE_FAMILY, 0, profile) == 0;
        use(s, all, matching | NN_BIT(s->family), NN_SHOWS_ALL);
        if (!is_done || nn_total_misses(s->used, profile, 1) > 0) {
            nn_profile shared = before;
            if (search(s, NN_OF_LONG_SUMS | NN_OF_FORMATS, 0, &shared) == 0)
                *profile = shared;
            else
                is_done = search(s, ~0U, SHAKES_FOR_A_FAMILY, profile) == 0;
        }
        nn_note_misses(all, profile);
        if (!is_done)
            break;
    }
    /* An odd format that only comes a little nearer has been fitted to noise. */
    bool is_kept = misses_of(all, s->family, NN_SHOWS_ALL) <= at_first / 4;
    for (nn_family family = 0; family < NN_FAMILY_COUNT; family++)
        is_kept =
            is_kept && !(matching & NN_BIT(family) && misses_of(all, family, NN_SHOWS_ALL) > 0);
    if (!is_kept) {
        *profile = before;
        nn_note_misses(all, profile);
    }
}

/* A family may have got formats of its own before a later one put the common ones right. */
static void drop_needless_formats(nn_observations all, nn_profile *profile)
{
    for (nn_family family = 0; family < NN_FAMILY_COUNT; family++) {
        nn_profile plain = *profile;
        nn_family_formats *own = &plain.by_family[family];
        bool is_needless = own->product || own->accumulator;
        *own = (nn_family_formats){0};
        for (size_t k = 0; k < all.count && is_needless; k++)
            is_needless =
                all.items[k]->family != family || nn_misses(all.items[k], &plain, NULL) == 0;
        *profile = is_needless ? plain : *profile;
    }
}

nn_status nn_fit_float(nn_observations all, nn_profile *profile, nn_arena *arena, nn_error *error)
{
    /* The first sets the profile's own formats, so it is one with experiments on them. */
    static const nn_family first[] = {NN_FAMILY_CONV, NN_FAMILY_FULLY_CONNECTED};
    nn_observations floats = {0};
    unsigned left = 0, matching = 0;
    nn_family leader = NN_FAMILY_COUNT;
    float_search s = {0};
    for (size_t k = 0; k < all.count; k++)
        if (!all.items[k]->is_integer) {
            NN_APPEND(arena, error, floats.items, floats.count, all.items[k]);
            left |= NN_BIT(all.items[k]->family);
        }
    NN_NEW(arena, error, s.used.items, floats.count);
    nn_note_misses(floats, profile);
    for (size_t k = 0, done = 0; k < NN_LENGTH(first) + NN_FAMILY_COUNT; k++) {
        s.family = k < NN_LENGTH(first) ? first[k] : (nn_family)(k - NN_LENGTH(first));
        if (!(left & NN_BIT(s.family)))
            continue;
        left &= ~NN_BIT(s.family);
        leader = done++ == 0 ? s.family : leader;
        s.budget = s.family == leader ? FIRST_BUDGET : FURTHER_BUDGET;
        if (s.family == leader)
            fit_first_family(&s, floats, profile);
        else
            fit_further_family(&s, floats, matching, profile);
        matching |= misses_of(floats, s.family, NN_SHOWS_ALL) == 0 ? NN_BIT(s.family) : 0;
    }
    /* The others may have shown what it lacked. */
    if (matching && !(matching & NN_BIT(leader))) {
        s.family = leader;
        s.budget = FURTHER_BUDGET;
        fit_further_family(&s, floats, matching, profile);
    }
    drop_needless_formats(floats, profile);
    return NN_OK;
}
