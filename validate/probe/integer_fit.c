/* The integer rules are few enough to be tried one by one, the simplest first. */
#include "validate/probe/fit.h"

typedef struct {
    nn_observations all, targets, held; /* `held` match already, and must go on matching */
    nn_profile *profile;
    unsigned fitted; /* a bit for each family that has had its turn */
    bool is_found;
} integer_search;

static nn_dialect *dialect_in(nn_profile *profile, const nn_observation *kind)
{
    return (nn_dialect *)nn_dialect_of(profile, kind->family, kind->type);
}

/* `kind` is NULL for all layers with weights. False if they match already. */
static bool aim_at(integer_search *s, const nn_observation *kind, nn_subject last)
{
    size_t misses = 0;
    s->targets.count = s->held.count = 0;
    for (size_t k = 0; k < s->all.count; k++) {
        nn_observation *o = s->all.items[k];
        if ((kind ? nn_is_same_kind(o, kind) : nn_has_weights(o->family)) && o->subject <= last) {
            s->targets.items[s->targets.count++] = o;
            misses += o->misses;
        } else if (o->misses == 0 && s->fitted & NN_BIT(o->family) && kind &&
                   o->family != kind->family) {
            s->held.items[s->held.count++] = o;
        }
    }
    s->is_found = misses == 0;
    return !s->is_found;
}

static void try_profile(integer_search *s, const nn_profile *candidate)
{
    if (s->is_found || nn_total_misses(s->targets, candidate, 1) > 0 ||
        nn_total_misses(s->held, candidate, 1) > 0)
        return;
    *s->profile = *candidate;
    s->is_found = true;
}

static void try_dialect(integer_search *s, const nn_observation *kind, nn_dialect dialect)
{
    nn_profile candidate = *s->profile;
    *dialect_in(&candidate, kind) = dialect;
    try_profile(s, &candidate);
}

static void try_roundings(integer_search *s, const nn_observation *kind, nn_dialect dialect)
{
    nn_profile candidate = *s->profile;
    *dialect_in(&candidate, kind) = dialect;
    try_profile(s, &candidate);
    for (nn_rounding rounding = NN_NEAREST_EVEN; rounding <= NN_TO_ODD; rounding++) {
        candidate.integer.rounding = rounding;
        try_profile(s, &candidate);
    }
}

static void try_rules(integer_search *s, const nn_observation *kind, nn_dialect dialect,
                      int narrowest)
{
    for (int bits = 32; bits >= narrowest && !s->is_found; bits--)
        for (dialect.rule = 0; dialect.rule < NN_RULE_COUNT; dialect.rule++) {
            dialect.multiplier_bits = bits == 32 ? 0 : bits;
            if (bits == 32 || (dialect.rule != NN_RULE_FLOAT32 && dialect.rule != NN_RULE_FLOAT64))
                try_dialect(s, kind, dialect);
        }
}

static bool has_multiplier(const integer_search *s, const nn_observation *kind, nn_dialect dialect)
{
    nn_profile fine = *s->profile, coarse = fine;
    dialect.rule = NN_RULE_SINGLE;
    dialect.multiplier_bits = 0;
    *dialect_in(&fine, kind) = dialect;
    dialect.rule = NN_RULE_FLOOR;
    dialect.multiplier_bits = 2;
    *dialect_in(&coarse, kind) = dialect;
    return nn_total_misses(s->targets, &fine, SIZE_MAX) !=
           nn_total_misses(s->targets, &coarse, SIZE_MAX);
}

static bool has_derivation(nn_family family)
{
    return family != NN_FAMILY_ADD && family != NN_FAMILY_MEAN && family != NN_FAMILY_SUM &&
           family != NN_FAMILY_AVERAGE_POOL && family != NN_FAMILY_SOFTMAX;
}

static void try_algorithm(integer_search *s, const nn_observation *kind, nn_dialect dialect)
{
    static const int groups[] = {0, 4, 8, 16, 32};
    bool has_groups = nn_has_weights(kind->family) || kind->family == NN_FAMILY_REQUANTIZE;
    int own_group = dialect.group;
    try_dialect(s, kind, dialect);
    if (s->is_found || !has_multiplier(s, kind, dialect))
        return;
    for (int k = 0; k < (has_derivation(kind->family) ? NN_DERIVE_COUNT : 1); k++) {
        for (size_t g = 0; g < (has_groups ? NN_LENGTH(groups) : 1); g++) {
            dialect.group = groups[g];
            try_rules(s, kind, dialect, g == 0 || groups[g] == own_group ? 2 : 32);
        }
        dialect.derivation = (nn_derivation)((dialect.derivation + 1) % NN_DERIVE_COUNT);
    }
}

/* Where nothing gives every bit, the usual dialect that misses the fewest values. */
static void take_nearest(integer_search *s, const nn_observation *kind)
{
    size_t fewest = nn_total_misses(s->targets, s->profile, SIZE_MAX);
    for (size_t k = 0; k < nn_profile_count() + NN_RULE_COUNT; k++) {
        nn_profile candidate = *s->profile, known = nn_profile_at(k < nn_profile_count() ? k : 0);
        *dialect_in(&candidate, kind) =
            k < nn_profile_count() ? *dialect_in(&known, kind)
                                   : (nn_dialect){.rule = (nn_rule)(k - nn_profile_count())};
        size_t misses = nn_total_misses(s->targets, &candidate, fewest);
        *s->profile = misses < fewest ? candidate : *s->profile;
        fewest = misses < fewest ? misses : fewest;
    }
}

static void fit_dialect(integer_search *s, const nn_observation *kind, nn_subject last)
{
    if (!aim_at(s, kind, last))
        return;
    nn_dialect own = *dialect_in(s->profile, kind);
    for (size_t k = 0; k < nn_profile_count(); k++) {
        nn_profile known = nn_profile_at(k);
        try_dialect(s, kind, *dialect_in(&known, kind));
    }
    try_roundings(s, kind, own);
    if (own.algorithm != NN_ALGORITHM_REAL)
        try_algorithm(s, kind, own);
    try_roundings(s, kind, (nn_dialect){NN_ALGORITHM_REAL});
    for (nn_algorithm algorithm = 0; algorithm < NN_ALGORITHM_REAL; algorithm++)
        if (algorithm != own.algorithm)
            try_algorithm(s, kind, (nn_dialect){algorithm, .group = own.group});
    if (!s->is_found)
        take_nearest(s, kind);
    nn_note_misses(s->all, s->profile);
}

typedef enum { NOT_SHOWN, MATCHED, MISSED } rescaling;

/* What the experiments on small sums say of the profile's dialect for this kind. */
static rescaling rescaling_of(const integer_search *s, const nn_observation *kind)
{
    rescaling found = NOT_SHOWN;
    for (size_t k = 0; k < s->all.count && found != MISSED; k++) {
        const nn_observation *o = s->all.items[k];
        if (nn_is_same_kind(o, kind) && o->subject == NN_SHOWS_ROUNDING)
            found = o->misses > 0 ? MISSED : MATCHED;
    }
    return found;
}

/* For one kind, the others may stop matching: they may not sum in integers at all. */
static bool fit_accumulator(integer_search *s, const nn_observation *kind)
{
    enum { NARROWEST = 12, NARROWEST_PRODUCT = 8, WIDEST_PRODUCT = 24 };
    size_t kept = 0, misses = 0;
    aim_at(s, kind, NN_SHOWS_ALL);
    s->held.count = 0;
    for (size_t k = 0; k < s->targets.count; k++) {
        nn_observation *o = s->targets.items[k];
        if (o->subject != NN_SHOWS_ROUNDING && rescaling_of(s, o) == MATCHED) {
            s->targets.items[kept++] = o;
            misses += o->misses;
        }
    }
    s->targets.count = kept;
    s->is_found = misses == 0;
    nn_profile c = *s->profile;
    for (int product = WIDEST_PRODUCT + 1; product >= NARROWEST_PRODUCT && !s->is_found; product--)
        for (int bits = 49; bits >= NARROWEST; bits--)
            for (int way = 0; way < 5; way++) {
                c.integer.product_bits = product > WIDEST_PRODUCT ? 0 : product;
                c.integer.accumulator_bits = bits > 48 ? 0 : bits;
                c.integer.saturates = way > 0;
                c.order.bias_first = s->profile->order.bias_first != (way == 2 || way == 4);
                c.order.channels_outermost = s->profile->order.channels_outermost != (way > 2);
                try_profile(s, &c);
            }
    if (misses > 0)
        nn_note_misses(s->all, s->profile);
    return s->is_found && (misses > 0 || !kind);
}

static bool is_first_of_its_kind(const integer_search *s, size_t k)
{
    size_t first = 0;
    while (!nn_is_same_kind(s->all.items[first], s->all.items[k]))
        first++;
    return first == k;
}

static void fit_dialects(integer_search *s, bool of_weighted, nn_subject last)
{
    for (size_t k = 0; k < s->all.count; k++) {
        const nn_observation *kind = s->all.items[k];
        bool was_in_vain = last == NN_SHOWS_ALL && of_weighted && rescaling_of(s, kind) == MISSED;
        if (is_first_of_its_kind(s, k) && nn_has_weights(kind->family) == of_weighted &&
            !was_in_vain) {
            fit_dialect(s, kind, last);
            s->fitted |= NN_BIT(kind->family);
        }
    }
}

nn_status nn_fit_integer(nn_observations all, nn_profile *profile, nn_arena *arena, nn_error *error)
{
    integer_search s = {.profile = profile};
    NN_NEW(arena, error, s.targets.items, all.count);
    NN_NEW(arena, error, s.held.items, all.count);
    for (size_t k = 0; k < all.count; k++)
        if (all.items[k]->is_integer)
            NN_APPEND(arena, error, s.all.items, s.all.count, all.items[k]);
    size_t fewest = nn_total_misses(s.all, profile, SIZE_MAX);
    for (size_t k = 0; k < nn_profile_count() && fewest > 0; k++) {
        nn_profile candidate = *profile;
        candidate.integer = nn_profile_at(k).integer;
        size_t misses = nn_total_misses(s.all, &candidate, fewest);
        *profile = misses < fewest ? candidate : *profile;
        fewest = misses < fewest ? misses : fewest;
    }
    nn_note_misses(s.all, profile);
    fit_dialects(&s, true, NN_SHOWS_ROUNDING);
    bool has_accumulator = fit_accumulator(&s, NULL);
    for (size_t k = 0; k < s.all.count && !has_accumulator; k++)
        if (nn_has_weights(s.all.items[k]->family) && is_first_of_its_kind(&s, k))
            has_accumulator = fit_accumulator(&s, s.all.items[k]);
    fit_dialects(&s, true, NN_SHOWS_ALL);
    fit_dialects(&s, false, NN_SHOWS_ALL);
    return NN_OK;
}
