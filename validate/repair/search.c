/* Remedies are taken greedily, the free ones first. The prices are nnref's own choice. */
#include "validate/repair/search.h"

#include "validate/repair/apply.h"
#include "validate/repair/equalize.h"

#include <math.h>
#include <string.h>

/* What a change must gain, in dB: any change; one that widens layers; and for doubling the file,
 * and for widening all of the layers or all of the multiply-adds. */
static const double least_gain = 0.1, price_of_widening = 0.5, price_of_doubling = 6,
                    price_of_all = 5;
/* Any change shuffles the rounding errors, so a gain must also stand out among the inputs. */
static const double least_certainty = 1.5;
/* "A few layers": this share of them, or of the multiply-adds, and in a small model this many. */
static const double most_wide_share = 1.0 / 3, most_wide_work = 0.5, few_layers = 4;

enum { SINGLE_LAYERS = 4 };

typedef struct {
    nn_recipe recipe;
    bool *changed;
    nn_trial trial;
} candidate;

typedef struct {
    const nn_study *s;
    const nn_test_bench *bench;
    candidate current, tried, best;
    nn_remedy best_remedy;
    double best_profit, most_bytes;
    nn_cure *cure;
} searcher;

static nn_status new_candidate(const nn_study *s, candidate *c)
{
    NN_NEW(s->arena, s->error, c->changed, s->graph->layer_count);
    return nn_new_recipe(s, &c->recipe, s->arena);
}

static void copy_candidate(const nn_study *s, const candidate *from, candidate *to)
{
    nn_copy_recipe(s, &from->recipe, &to->recipe);
    memcpy(to->changed, from->changed, s->graph->layer_count * sizeof *to->changed);
    to->trial = from->trial;
}

static nn_status start(searcher *h)
{
    NN_TRY(new_candidate(h->s, &h->current));
    NN_TRY(new_candidate(h->s, &h->tried));
    NN_TRY(new_candidate(h->s, &h->best));
    NN_TRY(h->bench->run(h->bench->context, &h->current.recipe, &h->current.trial));
    return h->current.trial.has_run ? NN_OK : h->s->error->status;
}

static size_t count_changed(const searcher *h)
{
    size_t count = 0;
    for (size_t l = 0; l < h->s->graph->layer_count; l++)
        count += h->tried.changed[l];
    return count;
}

/* Runs the model with this treatment on top of the current ones, if it changes anything. */
static nn_status try_treatment(searcher *h, nn_treatment treatment)
{
    copy_candidate(h->s, &h->current, &h->tried);
    h->tried.trial.has_run = false;
    NN_TRY(nn_apply_remedy(h->s, treatment, &h->tried.recipe, h->tried.changed));
    return count_changed(h) > 0
               ? h->bench->run(h->bench->context, &h->tried.recipe, &h->tried.trial)
               : NN_OK;
}

static nn_status advise(searcher *h, nn_treatment treatment, nn_advice *advice)
{
    bool is_allowed = false;
    NN_TRY(try_treatment(h, treatment));
    if (h->tried.trial.has_run)
        NN_TRY(h->bench->is_allowed(h->bench->context, &is_allowed));
    if (!is_allowed)
        return NN_OK;
    nn_tried_remedy tried = {
        treatment.remedy,
        treatment.position < 0 ? NN_EVERY_LAYER : h->s->graph->layers[treatment.position].index,
        nn_score_snr(&h->tried.trial.score) - nn_score_snr(&h->current.trial.score),
        h->tried.trial.cost};
    NN_APPEND(h->s->arena, h->s->error, advice->tried, advice->count, tried);
    return NN_OK;
}

nn_status nn_try_remedies(const nn_study *s, const nn_test_bench *bench, size_t layers,
                          nn_advice *advice)
{
    searcher h = {s, bench};
    int *positions;
    size_t count;
    NN_TRY(start(&h));
    advice->cost = h.current.trial.cost;
    for (nn_remedy remedy = 0; remedy < NN_REMEDY_16_BITS; remedy++)
        NN_TRY(advise(&h, (nn_treatment){remedy, NN_EVERY_LAYER}, advice));
    NN_TRY(nn_order_layers(s, &h.current.recipe, false, &positions, &count, s->arena));
    for (size_t i = 0; i < count && i < layers; i++)
        for (nn_remedy remedy = 0; remedy < NN_REMEDY_COUNT; remedy++)
            if (remedy != NN_REMEDY_RANGE_EXTREMES)
                NN_TRY(advise(&h, (nn_treatment){remedy, positions[i]}, advice));
    return NN_OK;
}

static bool are_few(const searcher *h, nn_cost cost)
{
    return cost.wide_layers <= fmax(few_layers, most_wide_share * (double)h->s->varying_layers) &&
           (cost.wide_multiply_adds <= most_wide_work * cost.multiply_adds ||
            cost.wide_layers <= 2);
}

static double price_of(const searcher *h, nn_cost after)
{
    nn_cost before = h->current.trial.cost;
    double layers =
        (after.wide_layers - before.wide_layers) / fmax(16, (double)h->s->varying_layers);
    double work =
        (after.wide_multiply_adds - before.wide_multiply_adds) / fmax(1, after.multiply_adds);
    return least_gain + price_of_doubling * fmax(0, log2(after.bytes / before.bytes)) +
           (layers > 0 ? price_of_widening + price_of_all * (layers + work) : 0);
}

/* Keeps the model that ran last, if it pays better than those before it. */
static nn_status consider(searcher *h, nn_remedy remedy)
{
    const nn_trial *before = &h->current.trial, *after = &h->tried.trial;
    if (!after->has_run || after->cost.bytes > h->most_bytes || !are_few(h, after->cost))
        return NN_OK;
    double profit = nn_merit(&after->score) - nn_merit(&before->score) - price_of(h, after->cost);
    bool is_allowed = false;
    if (profit > h->best_profit && nn_certainty(&before->score, &after->score) >= least_certainty)
        NN_TRY(h->bench->is_allowed(h->bench->context, &is_allowed));
    if (is_allowed) {
        copy_candidate(h->s, &h->tried, &h->best);
        h->best_profit = profit;
        h->best_remedy = remedy;
    }
    return NN_OK;
}

/* Makes the best candidate, if there is one, the current model. */
static nn_status take_best(searcher *h, bool *was_taken)
{
    const nn_study *s = h->s;
    nn_cure *cure = h->cure;
    *was_taken = h->best_profit > 0;
    h->best_profit = 0;
    if (!*was_taken)
        return NN_OK;
    if (cure->stage_count == 0 || cure->stages[cure->stage_count - 1].remedy != h->best_remedy) {
        candidate room;
        NN_TRY(new_candidate(s, &room));
        NN_APPEND(s->arena, s->error, cure->stages, cure->stage_count,
                  ((nn_stage){h->best_remedy, room.recipe, room.changed}));
    }
    nn_stage *stage = &cure->stages[cure->stage_count - 1];
    nn_copy_recipe(s, &h->best.recipe, &stage->recipe);
    nn_copy_recipe(s, &h->best.recipe, &h->current.recipe);
    h->current.trial = h->best.trial;
    for (size_t l = 0; l < s->graph->layer_count; l++)
        stage->changed[l] |= h->best.changed[l];
    return NN_OK;
}

/* The remedies from `first` to `last` are rivals. */
static nn_status choose(searcher *h, nn_remedy first, nn_remedy last, int position, bool *was_taken)
{
    for (nn_remedy remedy = first; remedy <= last; remedy++)
        for (int way = 0;
             way < (remedy == NN_REMEDY_EQUALIZE && position < 0 ? NN_EQUALIZATIONS : 1); way++) {
            NN_TRY(try_treatment(h, (nn_treatment){remedy, position, way}));
            NN_TRY(consider(h, remedy));
        }
    return take_best(h, was_taken);
}

/* In every layer; and unless that pays, in each of the worst. */
static nn_status treat(searcher *h, nn_remedy first, nn_remedy last)
{
    bool is_range = first == NN_REMEDY_RANGE_EXTREMES, was_taken, any_taken;
    int *positions;
    size_t count;
    NN_TRY(choose(h, first, last, NN_EVERY_LAYER, &any_taken));
    if (!any_taken || is_range) {
        NN_TRY(
            nn_order_layers(h->s, &h->current.recipe, is_range, &positions, &count, h->s->arena));
        for (size_t i = 0; i < count && i < SINGLE_LAYERS; i++) {
            NN_TRY(choose(h, first, is_range ? NN_REMEDY_RANGE_LEAST_ERROR : last, positions[i],
                          &was_taken));
            any_taken |= was_taken;
        }
    }
    if (any_taken && first == NN_REMEDY_EQUALIZE)
        return h->bench->observe(h->bench->context, &h->current.recipe);
    return NN_OK;
}

/* One wide tensor may gain nothing while another is as noisy, so it tries the worst 1, 2, 4... */
static nn_status widen(searcher *h, nn_remedy remedy, bool by_rounding, bool *was_taken)
{
    int *positions;
    size_t count, widened = 0, next_trial = 1;
    candidate *c = &h->tried;
    NN_TRY(nn_order_layers(h->s, &h->current.recipe, by_rounding, &positions, &count, h->s->arena));
    copy_candidate(h->s, &h->current, c);
    for (size_t i = 0; i < count; i++) {
        size_t before = count_changed(h);
        NN_TRY(nn_apply_remedy(h->s, (nn_treatment){remedy, positions[i]}, &c->recipe, c->changed));
        if (!are_few(h, nn_cost_of(h->s, &c->recipe)))
            break;
        widened += count_changed(h) > before;
        if (widened < next_trial)
            continue;
        next_trial += next_trial < 8 ? next_trial : next_trial / 2;
        NN_TRY(h->bench->run(h->bench->context, &c->recipe, &c->trial));
        NN_TRY(consider(h, remedy));
        if (c->trial.has_run && c->trial.cost.bytes > h->most_bytes)
            break;
    }
    return take_best(h, was_taken);
}

nn_status nn_find_cure(const nn_study *s, const nn_test_bench *bench, double most_growth,
                       nn_cure *cure)
{
    searcher h = {s, bench, .cure = cure};
    bool was_taken, has_widened = false;
    *cure = (nn_cure){0};
    NN_TRY(start(&h));
    h.most_bytes = h.current.trial.cost.bytes * (1 + most_growth);
    for (nn_remedy remedy = 0; remedy <= NN_REMEDY_CONCAT_APART; remedy++)
        NN_TRY(treat(&h, remedy, remedy));
    NN_TRY(treat(&h, NN_REMEDY_RANGE_EXTREMES, NN_REMEDY_RANGE_PERCENTILE));
    NN_TRY(treat(&h, NN_REMEDY_CORRECT_BIAS, NN_REMEDY_CORRECT_BIAS));
    NN_TRY(widen(&h, NN_REMEDY_16_BITS, true, &has_widened));
    if (!has_widened)
        NN_TRY(widen(&h, NN_REMEDY_FLOAT, true, &has_widened));
    NN_TRY(widen(&h, NN_REMEDY_FLOAT, false, &was_taken));
    if (!has_widened && !was_taken)
        return NN_OK;

    /* The noise that has gone may have hidden what these gain. */
    NN_TRY(choose(&h, NN_REMEDY_BY_CHANNEL, NN_REMEDY_BY_CHANNEL, NN_EVERY_LAYER, &was_taken));
    NN_TRY(choose(&h, NN_REMEDY_RANGE_EXTREMES, NN_REMEDY_RANGE_PERCENTILE, NN_EVERY_LAYER,
                  &was_taken));
    NN_TRY(choose(&h, NN_REMEDY_CORRECT_BIAS, NN_REMEDY_CORRECT_BIAS, NN_EVERY_LAYER, &was_taken));
    return widen(&h, NN_REMEDY_16_BITS, true, &was_taken);
}
