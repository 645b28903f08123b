#include "jobs/hunt/shrink.h"

#include "jobs/hunt/trial.h"

#include <string.h>

typedef struct {
    nn_hunter *h;
    nn_trial *first, *best;
    size_t *order, count; /* the best one's layers */
    bool *choice;
    const bool **tried;
    size_t tried_count;
} shrinker;

static void list_layers(shrinker *s)
{
    s->count = 0;
    for (size_t l = 0; l < s->h->graph->layer_count; l++)
        if (s->best->layers[l])
            s->order[s->count++] = l;
}

/* A subtle fault may take the whole model to prove, and still come out of a cut bit for bit. */
static bool repeats_the_fault(const shrinker *s, const nn_trial *t)
{
    const nn_fault *f = s->first->fault;
    return f && t->seen && t->seen[f->value].data &&
           nn_same_bits(&t->seen[f->value], &s->first->seen[f->value]);
}

static bool has_fault_in(nn_trial *t, int value)
{
    for (size_t i = 0; i < t->result.fault_count; i++)
        if (t->result.faults[i].value == value) {
            t->fault = &t->result.faults[i];
            return true;
        }
    return false;
}

/* A device may have another fault, which only the cut's new inputs bring on. */
static bool has_another_fault(const shrinker *s, const nn_trial *t)
{
    if (!t->fault || t->pattern || t->exposes_all)
        return false;
    int id = t->fault->value;
    const nn_trial *larger = s->best->seen[id].data ? s->best : s->first;
    return larger->seen[id].data &&
           nn_is_far_noisier(nn_noise_in(s->h, t, id), nn_noise_in(s->h, larger, id));
}

static bool still_fails(const shrinker *s, nn_trial *t)
{
    if (s->best->outcome == NN_TRIAL_BROKEN || t->outcome == NN_TRIAL_BROKEN)
        return t->answer.end == s->best->answer.end;
    if (has_another_fault(s, t))
        return false;
    if (s->best->outcome == NN_TRIAL_DOUBTFUL)
        return t->outcome >= NN_TRIAL_DOUBTFUL;
    const nn_fault *kept = s->first->exposes_all ? s->first->fault : NULL;
    if (kept ? has_fault_in(t, kept->value) : t->outcome == NN_TRIAL_WRONG)
        return true;
    if (!repeats_the_fault(s, t))
        return false;
    t->outcome = NN_TRIAL_WRONG;
    t->fault = NULL;
    return true;
}

static nn_status try_choice(shrinker *s, bool *fails)
{
    nn_hunter *h = s->h;
    size_t size = h->graph->layer_count * sizeof *s->choice;
    const nn_fault *kept = s->first->exposes_all ? s->first->fault : NULL;
    *fails = false;
    for (size_t i = 0; i < s->tried_count; i++)
        if (memcmp(s->tried[i], s->choice, size) == 0)
            return NN_OK;
    if (nn_count_layers(h, s->choice) == 0 || (kept && !s->choice[kept->layer]))
        return NN_OK;
    const bool *copy = nn_arena_copy(h->job->arena, s->choice, size, 1);
    if (!copy)
        return nn_out_of_memory(h->job->error);
    NN_APPEND(h->job->arena, h->job->error, s->tried, s->tried_count, copy);
    nn_trial *t;
    NN_TRY(nn_cut_trial(h, s->choice, s->first, &t));
    NN_TRY(nn_conduct(h, t));
    *fails = still_fails(s, t);
    nn_trial *loser = *fails ? s->best : t;
    s->best = *fails ? t : s->best;
    if (loser != s->first)
        nn_drop_trial(loser);
    return NN_OK;
}

/* The listed layers, less those from `first` up to but excluding `end`. */
static nn_status try_without(shrinker *s, size_t first, size_t end, bool *fails)
{
    memset(s->choice, 0, s->h->graph->layer_count * sizeof *s->choice);
    for (size_t k = 0; k < s->count; k++)
        s->choice[s->order[k]] = k < first || k >= end;
    return try_choice(s, fails);
}

static nn_status try_blamed_span(shrinker *s)
{
    const nn_fault *f = s->best->fault;
    bool fails;
    memset(s->choice, 0, s->h->graph->layer_count * sizeof *s->choice);
    for (size_t k = 0; f && k < f->layer_count; k++)
        s->choice[f->layers[k]] = s->h->is_cuttable[f->layers[k]];
    if (!s->best->is_whole && nn_count_layers(s->h, s->choice) == s->count)
        return NN_OK;
    NN_TRY(try_choice(s, &fails));
    list_layers(s);
    return NN_OK;
}

static nn_status bisect(shrinker *s, bool cuts_the_end)
{
    size_t spared = 0, needed = s->count; /* so many can go, and so many cannot */
    while (needed - spared > 1) {
        size_t cut = (spared + needed) / 2;
        bool fails;
        NN_TRY(cuts_the_end ? try_without(s, s->count - cut, s->count, &fails)
                            : try_without(s, 0, cut, &fails));
        *(fails ? &spared : &needed) = cut;
    }
    list_layers(s);
    return NN_OK;
}

/* Layers between the ends may be on another branch. Ever smaller shares are left out in turn. */
static nn_status thin_out(shrinker *s)
{
    enum { MOST_SHARES = 16 };
    for (size_t size = s->count / 2; size > 0 && s->count <= size * MOST_SHARES; size /= 2) {
        for (size_t first = 0; first < s->count;) {
            bool fails;
            NN_TRY(try_without(s, first, first + size, &fails));
            list_layers(s);
            first = !fails ? first + size : size == 1 ? 0 : first;
        }
    }
    return NN_OK;
}

nn_status nn_shrink(nn_hunter *h, nn_trial *first, nn_trial **smallest)
{
    shrinker s = {h, first, first};
    bool fails;
    NN_NEW(h->job->arena, h->job->error, s.order, h->graph->layer_count);
    NN_NEW(h->job->arena, h->job->error, s.choice, h->graph->layer_count);
    list_layers(&s);
    NN_TRY(try_blamed_span(&s));
    NN_TRY(bisect(&s, true));
    if (s.best != first)
        NN_TRY(try_blamed_span(&s));
    NN_TRY(bisect(&s, false));
    if (s.best->outcome != NN_TRIAL_DOUBTFUL)
        NN_TRY(thin_out(&s));
    if (s.best->is_whole) /* the file that holds nothing else */
        NN_TRY(try_without(&s, 0, 0, &fails));
    *smallest = s.best;
    return NN_OK;
}
