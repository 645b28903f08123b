/* An attribute of the file with another value. The front end says which the layer has, and lowers
 * it anew for each candidate, so this covers every operator. Discrete ones are enumerated and
 * continuous ones fitted. */
#include "base/choices.h"
#include "validate/diff/evidence/relowered.h"
#include "validate/diff/explain/causes/candidate.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_TIED = 3, MOST_FITTED_VALUES = 16384 };

typedef struct {
    nn_search *q;
    nn_settings own;
    const nn_estimate *first; /* of the candidates that fit */
    char text[300];
    size_t tied;
    const nn_setting *last_tied;
} attribute_search;

/* `sample` is NULL for all values. */
static nn_estimate *estimate_with(nn_search *q, nn_settings settings, const nn_row_sample *sample,
                                  nn_arena *arena)
{
    nn_relowered relowered;
    nn_search other = *q;
    nn_estimate *e = NULL;
    other.arena = arena;
    other.sound = NULL;
    if (nn_search_allows(&other, nn_relower(&q->call, &settings, arena, &relowered))) {
        other.call = relowered.call;
        other.call.sample = sample;
        e = nn_recompute(&other, NULL);
    }
    nn_relowered_close(&relowered);
    q->status = other.status;
    if (!e || e->count != (sample ? nn_count(q->sampled_actual) : q->whole->count) ||
        (!sample && !nn_same_shape(&e->like.shape, &q->whole->like.shape)))
        return NULL;
    e->like.quant = q->whole->like.quant; /* the other model's scales are gone */
    return e;
}

static bool is_entry_of(const nn_setting *s, const nn_setting *first)
{
    return strcmp(s->name, first->name) == 0;
}

static void print_value(const nn_settings *all, const nn_setting *first, char *text, size_t size)
{
    size_t used = (size_t)snprintf(text, size, "%s", first->entry < 0 ? "" : "(");
    for (const nn_setting *s = all->items, *begun = NULL;
         s < all->items + all->count && used < size; s++) {
        size_t length = 0;
        const char *word = s->choices && (s->kind == NN_SETTING_CHOICE || s->value == 0)
                               ? nn_choice_at(s->choices, (int)s->value, &length)
                               : NULL;
        if (!is_entry_of(s, first))
            continue;
        used += (size_t)(word ? snprintf(text + used, size - used, "%s%.*s", begun ? ", " : "",
                                         (int)length, word)
                              : snprintf(text + used, size - used, "%s%.7g", begun ? ", " : "",
                                         s->value));
        begun = s;
    }
    if (first->entry >= 0 && used < size)
        snprintf(text + used, size - used, ")");
}

static void note_fit(attribute_search *a, const nn_settings *other, const nn_setting *s)
{
    char theirs[64], ours[64];
    size_t used = strlen(a->text);
    print_value(other, s, theirs, sizeof theirs);
    print_value(&a->own, s, ours, sizeof ours);
    snprintf(a->text + used, sizeof a->text - used, "%s its %s as %s instead of %s",
             used ? ", or else" : "takes", s->name, theirs, ours);
    a->tied++;
    a->last_tied = s;
}

static bool is_done_with(const attribute_search *a, const nn_setting *s)
{
    return a->tied == MOST_TIED || (a->last_tied && is_entry_of(s, a->last_tied)) ||
           nn_search_is_over(a->q);
}

static void try_settings(attribute_search *a, const nn_settings *other, const nn_setting *s)
{
    nn_search *q = a->q;
    bool differs = false;
    for (size_t k = 0; k < other->count; k++)
        differs = differs || other->items[k].value != a->own.items[k].value;
    if (!differs || is_done_with(a, s))
        return;
    nn_arena scratch = {0};
    const nn_estimate *e = q->sample ? estimate_with(q, *other, q->sample, &scratch) : NULL;
    if (!q->sample || (e && nn_excess_squares(e, q->sampled_actual) == 0))
        e = estimate_with(q, *other, NULL, &scratch);
    else
        e = NULL;
    if (e && nn_fits_dump(q, e)) {
        nn_estimate *kept = a->first ? NULL : nn_keep(q, e);
        if (kept)
            kept->multipliers = NULL;
        a->first = kept ? kept : a->first;
        note_fit(a, other, s);
    }
    nn_arena_free(&scratch);
}

/* In entry k alone, and from a list's first entry in all of them. */
static void try_value(attribute_search *a, size_t k, double value)
{
    const nn_setting *s = &a->own.items[k];
    nn_settings other = a->own;
    other.items[k].value = value;
    try_settings(a, &other, s);
    for (size_t n = 0; s->entry == 0 && n < other.count; n++)
        other.items[n].value = is_entry_of(&other.items[n], s) ? value : other.items[n].value;
    if (s->entry == 0)
        try_settings(a, &other, s);
}

/* Lists hold rows before columns, and the pads before each axis ahead of those behind it. */
static void try_exchanges(attribute_search *a, size_t first)
{
    size_t half = 0;
    while (first + 2 * half + 1 < a->own.count &&
           is_entry_of(&a->own.items[first + 2 * half + 1], &a->own.items[first]))
        half++;
    for (size_t only = 0; only <= half; only++) {
        nn_settings other = a->own;
        for (size_t k = 0; k < half; k++)
            if (only == half || only == k) {
                other.items[first + k].value = a->own.items[first + half + k].value;
                other.items[first + half + k].value = a->own.items[first + k].value;
            }
        try_settings(a, &other, &a->own.items[first]);
    }
}

static void enumerate(attribute_search *a, size_t k)
{
    const nn_setting *s = &a->own.items[k];
    double own = s->value;
    const double wholes[] = {0, 1,  own + 1, own - 1,        own + 2, own - 2,
                             2, -1, 2 * own, floor(own / 2), own + 3, 3};
    size_t length;
    if (s->kind == NN_SETTING_FLAG)
        try_value(a, k, own == 0);
    for (int other = 0; s->kind == NN_SETTING_CHOICE && nn_choice_at(s->choices, other, &length);
         other++)
        try_value(a, k, other);
    for (size_t n = 0; s->kind == NN_SETTING_WHOLE && fabs(own) < 1e6 && n < NN_LENGTH(wholes);
         n++) {
        size_t before = 0;
        while (wholes[before] != wholes[n])
            before++;
        if (before == n)
            try_value(a, k, wholes[n]);
    }
    if (s->kind == NN_SETTING_WHOLE && s->entry == 0)
        try_exchanges(a, k);
    /* The values that it has when it is not read. */
    for (int other = 0; s->kind == NN_SETTING_REAL && other < 2; other++)
        try_value(a, k, other);
}

/* The squares of the errors with setting k at this value. */
static double squares_at(attribute_search *a, size_t k, double value)
{
    nn_search *q = a->q;
    const nn_row_sample *sample = q->whole->count > MOST_FITTED_VALUES ? q->sample : NULL;
    nn_settings other = a->own;
    nn_arena scratch = {0};
    other.items[k].value = (float)value;
    const nn_estimate *e = estimate_with(q, other, sample, &scratch);
    double squares = e ? 0 : INFINITY;
    for (size_t i = 0; e && i < e->count; i++) {
        double y = nn_stored_at(sample ? q->sampled_actual : q->actual, i), v = nn_clamped_at(e, i);
        squares += y == v || (isnan(y) && isnan(v)) ? 0
                   : isfinite(y - v)                ? (y - v) * (y - v)
                                                    : 1e100;
    }
    nn_arena_free(&scratch);
    return squares;
}

/* A threshold moves results in jumps, so this uses no slopes. */
static double golden_section(attribute_search *a, size_t k, double low, double high)
{
    const double share = 0.3819660112501051;
    double left = low + share * (high - low), right = high - share * (high - low);
    double at_left = squares_at(a, k, left), at_right = squares_at(a, k, right);
    for (int turn = 0; turn < 36; turn++)
        if (at_left <= at_right) {
            high = right;
            right = left;
            at_right = at_left;
            at_left = squares_at(a, k, left = low + share * (high - low));
        } else {
            low = left;
            left = right;
            at_left = at_right;
            at_right = squares_at(a, k, right = high - share * (high - low));
        }
    return at_left <= at_right ? left : right;
}

static void try_rounded(attribute_search *a, size_t k, double fitted)
{
    double before = NAN;
    for (int digits = 1; digits <= 8; digits++) {
        char text[32];
        snprintf(text, sizeof text, "%.*g", digits, fitted);
        float rounded = strtof(text, NULL);
        if (rounded != before)
            try_value(a, k, rounded);
        before = rounded;
    }
    if (fabs(fitted) > 1e-3 && fabs(fitted) < 1)
        try_value(a, k, (float)(1 / round(1 / fitted)));
}

/* Near the model's value the scan is fine, and far from it coarse. */
static void fit(attribute_search *a, size_t k)
{
    static const double factors[] = {-4,    -1,   -0.25, 0,   1e-4, 1e-3, 1e-2, 0.05,
                                     0.125, 0.25, 0.35,  0.5, 0.7,  1,    1.4,  2,
                                     2.8,   4,    8,     20,  100,  1e3,  1e4};
    double own = a->own.items[k].value,
           unit = own != 0 && fabs(own) < 1e30 ? own : copysign(1, own);
    double as_is = squares_at(a, k, own), least = INFINITY, most = 0;
    size_t best = 0;
    for (size_t n = 0; n < NN_LENGTH(factors) && !is_done_with(a, &a->own.items[k]); n++) {
        double squares = squares_at(a, k, unit * factors[n]);
        best = squares < least ? n : best;
        least = fmin(least, squares);
        most = fmax(most, squares);
    }
    if (!(least < most) || !(least <= as_is))
        return;
    try_rounded(a, k, unit * factors[best]);
    if (!is_done_with(a, &a->own.items[k]))
        try_rounded(
            a, k,
            golden_section(a, k, unit * factors[best > 0 ? best - 1 : 0],
                           unit * factors[best + 1 < NN_LENGTH(factors) ? best + 1 : best]));
}

static void search_attributes(nn_search *q, bool fits)
{
    attribute_search a = {q, {q->call.layer->index}};
    nn_relowered as_it_is;
    if (!q->is_direct || q->first_bug)
        return;
    bool is_read = nn_search_allows(q, nn_relower(&q->call, &a.own, q->arena, &as_it_is));
    nn_relowered_close(&as_it_is);
    for (size_t k = 0; is_read && k < a.own.count; k++)
        if (!fits)
            enumerate(&a, k);
        else if (a.own.items[k].kind == NN_SETTING_REAL)
            fit(&a, k);

    nn_test_estimate(q, a.first, "%s", a.text);
}

void nn_propose_attribute(nn_search *q)
{
    search_attributes(q, false);
}

void nn_propose_fitted_attribute(nn_search *q)
{
    /* One value is fitted, and the others have to confirm it. */
    if (q->wrong_count >= 4)
        search_attributes(q, true);
}
