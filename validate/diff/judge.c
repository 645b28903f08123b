/* The first tests of a trial: does a profile give its very bits? */
#include "validate/diff/judge.h"

#include <math.h>

static bool is_all_finite(const nn_tensor *t)
{
    for (size_t i = 0, count = t && t->type == NN_F32 ? nn_count(t) : 0; i < count; i++)
        if (!isfinite(((const float *)t->data)[i]))
            return false;
    return true;
}

/* Float16 arithmetic overflows in the same way, but the user's model is float32 and does not. */
static nn_status check_overflow(nn_trial *trial, const nn_site *site, nn_arena *arena)
{
    if (nn_precision_of(&site->method) != NN_FORMAT_F16 || trial->judge->options->exact)
        return NN_OK;
    for (size_t i = 0; i < site->layer->out.count && !trial->overflows; i++) {
        if (is_all_finite(nn_trial_actual(trial, i)))
            continue;
        nn_trial wide = *trial;
        nn_pass in_float32, in_float16;
        wide.precision = NN_FORMAT_F32;
        NN_TRY(nn_trial_run(&wide, site->method.profile, arena, &in_float32));
        NN_TRY(nn_trial_run(trial, site->method.profile, arena, &in_float16));
        trial->overflows = is_all_finite(&in_float32.outputs[trial->count - 1][i]) &&
                           !is_all_finite(&in_float16.outputs[trial->count - 1][i]);
        trial->output = i;
    }
    return NN_OK;
}

static bool has_unwritten_words(nn_trial *trial)
{
    const nn_ids *out = &nn_trial_layer(trial, trial->count - 1)->out;
    for (size_t i = 0; i < out->count; i++)
        if (out->id[i] != NN_OMITTED && trial->dump->tensors[out->id[i]].unwritten_count > 0) {
            trial->output = i;
            return true;
        }
    return false;
}

/* Runs the last layer under profile 0, and notes how it compares. */
static nn_status compare_results(nn_trial *trial, nn_pass *pass, nn_arena *arena)
{
    size_t last = trial->count - 1;
    NN_TRY(nn_pass_run(trial, pass, last, trial->count, &trial->judge->profiles[0], arena));
    trial->tested |= 1;
    trial->matched |= 1;
    for (size_t i = nn_trial_layer(trial, last)->out.count; i-- > 0;) {
        const nn_tensor *actual = nn_trial_actual(trial, i), *result = &pass->outputs[last][i];
        if (!actual)
            continue;
        nn_raise_distance(&trial->isolated, nn_distance_between(result, actual));
        if (!nn_same_bits(result, actual)) {
            trial->matched &= ~1U;
            trial->output = i;
        }
    }
    return NN_OK;
}

static nn_status judge_inexact(nn_trial *trial, const nn_site *site, const nn_pass *pass,
                               const nn_screened *products, nn_arena *arena)
{
    bool found;
    NN_TRY(nn_trial_find_profile(trial, trial->judge->refuted, products, &found));
    if (products && !found && !products->is_inside)
        NN_TRY(nn_trial_find_profile(trial, 0, products, &found));
    if (products && (found || products->is_inside)) {
        nn_trial_passes(trial, found ? NN_BY_PROFILE : NN_BY_BOUNDS);
        return NN_OK;
    }
    if (nn_hidden_roundings(trial) == 0)
        return nn_judge_layer(trial, site, pass->outputs[trial->count - 1], arena);
    if (!found)
        return nn_judge_spread(trial, pass, arena);
    nn_trial_passes(trial, NN_BY_PROFILE);
    return NN_OK;
}

static nn_status hold_trial(nn_trial *trial, nn_arena *arena)
{
    nn_judge *judge = trial->judge;
    size_t last = trial->count - 1;
    nn_pass pass;
    nn_site site;
    NN_TRY(nn_pass_start(trial, arena, &pass));
    NN_TRY(nn_pass_run(trial, &pass, 0, last, &judge->profiles[0], arena));
    NN_TRY(nn_pass_site(trial, &pass, last, arena, &site));
    trial->status = NN_LAYER_FAULT;
    NN_TRY(check_overflow(trial, &site, arena));
    if (trial->overflows)
        return NN_OK;

    nn_screened screened, *products = NULL;
    if (nn_hidden_roundings(trial) == 0 && nn_trial_actual(trial, 0) &&
        nn_screen_products(&site, nn_trial_actual(trial, 0), arena, &screened) == NN_OK) {
        products = &screened;
        trial->accumulator_bits = screened.bits;
        trial->isolated = (nn_distance){true, true, screened.distance};
    } else {
        NN_TRY(compare_results(trial, &pass, arena));
    }
    bool matches;
    NN_TRY(nn_trial_matches(trial, 0, products, &matches));
    if (!matches)
        return judge_inexact(trial, &site, &pass, products, arena);
    trial->status = NN_LAYER_EXACT;
    trial->basis = NN_BY_PROFILE;
    trial->isolated.max = 0;
    /* Asked now, while it is cheap. */
    return products ? nn_trial_matches(trial, judge->leader, products, &matches) : NN_OK;
}

/* The bits in values that are free to move. Those at a limit or at zero stay put under most faults.
 */
static size_t telling_bits(const nn_tensor *t, nn_format precision)
{
    const nn_type_info *type = &nn_types[t->type];
    size_t bits = nn_is_integer(t) && !nn_is_quantized(t) ? 8 : 8 * type->size, free_values = 0;
    for (size_t i = 0; i < nn_count(t); i++) {
        double value = nn_real_at(t, i).value;
        if (nn_is_integer(t))
            free_values += value != 0 && nn_int_at(t, i) > type->min && nn_int_at(t, i) < type->max;
        else
            free_values += value != 0 && fabs(value) != 1;
    }
    bool is_narrowed =
        t->type == NN_F32 && precision != NN_FORMAT_F32 && precision != NN_FORMAT_UNSET;
    return free_values * (is_narrowed ? 16 : bits);
}

/* Whether a long span's end could match although a layer inside it is faulty. */
static bool shows_too_little(const nn_trial *trial)
{
    enum { FEWEST_TELLING_BITS = 64 };
    const nn_layer *last = nn_trial_layer(trial, trial->count - 1);
    const nn_node *node = nn_main_node(trial->judge->graph, last);
    size_t bits = 0;
    for (size_t i = 0; i < last->out.count; i++) {
        const nn_tensor *actual = nn_trial_actual(trial, i);
        bool is_squashed =
            node && node->op->family == NN_FAMILY_SOFTMAX && actual && nn_is_integer(actual);
        bits += actual && !is_squashed ? telling_bits(actual, trial->precision) : 0;
    }
    return bits < FEWEST_TELLING_BITS;
}

nn_status nn_judge_trial(nn_trial *trial)
{
    nn_judge *judge = trial->judge;
    if (has_unwritten_words(trial)) {
        trial->status = NN_LAYER_FAULT;
        return NN_OK;
    }
    if (trial->note)
        return NN_OK;
    nn_arena arena = {0};
    nn_status status = hold_trial(trial, &arena);
    nn_arena_free(&arena);
    if (nn_is_fatal(status))
        return status;
    if (status != NN_OK)
        return nn_trial_unchecked(trial, "it cannot be run on the dump's tensors: %s",
                                  judge->error->message);
    if (judge->options->exact && trial->status != NN_LAYER_EXACT) {
        trial->is_legal = trial->status == NN_LAYER_ROUNDING && trial->basis < NN_BY_SPREAD;
        trial->status = NN_LAYER_FAULT;
        trial->basis = NN_BY_NOTHING;
        trial->note = NULL;
    }
    if (trial->status > NN_LAYER_ROUNDING)
        return NN_OK;
    judge->refuted |= trial->tested & ~trial->matched;
    if (nn_hidden_roundings(trial) <= NN_LONGEST_SPAN)
        return NN_OK;
    if (!judge->options->exact && shows_too_little(trial))
        return nn_trial_unchecked(trial,
                                  "op %d's result matches, but shows too little to vouch for the "
                                  "%zu layers that lead to it",
                                  nn_trial_layer(trial, trial->count - 1)->index, trial->count);
    trial->note = "it ends a long span, in which only a fault that reaches it would show";
    return NN_OK;
}
