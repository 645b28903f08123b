/* Which profile, and which precision, a dump shows. */
#include "validate/diff/judge.h"

#include <math.h>
#include <string.h>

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
           sums_widely(real->product) && sums_widely(real->accumulator) &&
           rounds_to_nearest(real->inputs) && rounds_to_nearest(real->weights) &&
           rounds_to_nearest(real->results) && rounds_to_nearest(real->arithmetic) &&
           integer->product_bits == 0 && integer->accumulator_bits == 0 && !integer->saturates;
}

static nn_status compare_with_profile(const nn_trial *trial, const nn_profile *profile,
                                      const nn_screened *products, nn_arena *arena, bool *matches)
{
    if (products &&
        nn_products_match(products, profile, arena, trial->judge->error, matches) == NN_OK)
        return NN_OK;
    nn_pass pass;
    NN_TRY(nn_trial_run(trial, profile, arena, &pass));
    *matches = true;
    for (size_t i = 0; i < nn_trial_layer(trial, trial->count - 1)->out.count; i++) {
        const nn_tensor *actual = nn_trial_actual(trial, i);
        *matches =
            *matches && (!actual || nn_same_bits(&pass.outputs[trial->count - 1][i], actual));
    }
    return NN_OK;
}

nn_status nn_trial_matches(nn_trial *trial, size_t profile, const nn_screened *products,
                           bool *matches)
{
    if (!(trial->tested & NN_BIT(profile))) {
        nn_arena arena = {0};
        nn_status status = compare_with_profile(trial, &trial->judge->profiles[profile], products,
                                                &arena, matches);
        nn_arena_free(&arena);
        if (nn_is_fatal(status))
            return status;
        trial->tested |= NN_BIT(profile);
        trial->matched |= status == NN_OK && *matches ? NN_BIT(profile) : 0;
    }
    *matches = (trial->matched & NN_BIT(profile)) != 0;
    return NN_OK;
}

/* After a long span, one profile among many could hit a few values by luck. */
static bool could_match_by_luck(const nn_trial *trial)
{
    enum { ENOUGH = 5 };
    const nn_tensor *actual = nn_trial_actual(trial, trial->output);
    double seen[ENOUGH];
    size_t distinct = 0;
    if (nn_hidden_roundings(trial) <= NN_LONGEST_SPAN)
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

nn_status nn_trial_find_profile(nn_trial *trial, uint32_t skipped, const nn_screened *products,
                                bool *found)
{
    nn_judge *judge = trial->judge;
    *found = false;
    if (could_match_by_luck(trial))
        skipped |= ~(uint32_t)NN_BIT(judge->leader);
    for (size_t turn = 0; turn <= judge->profile_count && !*found; turn++) {
        size_t profile = turn == 0 ? judge->leader : turn - 1;
        if (skipped & NN_BIT(profile) ||
            (profile > 0 && !nn_profile_is_sound(&judge->profiles[profile])))
            continue;
        NN_TRY(nn_trial_matches(trial, profile, products, found));
        if (*found && !(judge->refuted & NN_BIT(profile)))
            judge->leader = profile;
    }
    return NN_OK;
}

/* An inexact layer that is quick to run in any arithmetic, or NULL. */
static nn_trial *cheap_witness(nn_judge *judge)
{
    for (nn_trial *trial = judge->trials; trial < judge->trials + judge->trial_count; trial++) {
        const nn_node *node = nn_main_node(judge->graph, nn_trial_layer(trial, 0));
        if (trial->status == NN_LAYER_ROUNDING && trial->count == 1 && node &&
            !node->op->accumulator_at)
            return trial;
    }
    return NULL;
}

static nn_status reproduces_trials(nn_judge *judge, size_t profile, bool faults_too, bool *all)
{
    size_t counted = 0;
    *all = !(judge->refuted & NN_BIT(profile));
    nn_trial *witness = *all && judge->trial_count > 0 ? cheap_witness(judge) : NULL;
    if (witness)
        NN_TRY(nn_trial_matches(witness, profile, NULL, all));
    /* Faults and inexact layers come first, since they are the likeliest to refute it. */
    for (int status = NN_LAYER_FAULT; status >= NN_LAYER_EXACT; status--) {
        if (status == NN_LAYER_UNCHECKED || (status == NN_LAYER_FAULT && !faults_too))
            continue;
        for (size_t t = 0; t < judge->trial_count && *all; t++) {
            if ((int)judge->trials[t].status != status)
                continue;
            NN_TRY(nn_trial_matches(&judge->trials[t], profile, NULL, all));
            counted++;
        }
    }
    *all = *all && counted > 0;
    return NN_OK;
}

nn_status nn_reproducing_profile(nn_judge *judge, const char *preferred, bool faults_too,
                                 int *profile)
{
    *profile = -1;
    for (int round = preferred ? 0 : 1; round < 2; round++)
        for (size_t p = 0; p < judge->profile_count; p++) {
            bool all;
            if ((round == 0 && strcmp(judge->profiles[p].name, preferred) != 0) ||
                (p > 0 && !faults_too && !nn_profile_is_sound(&judge->profiles[p])))
                continue;
            NN_TRY(reproduces_trials(judge, p, faults_too, &all));
            if (all) {
                *profile = (int)p;
                return NN_OK;
            }
        }
    return NN_OK;
}

static bool holds_format(const nn_tensor *tensor, nn_format format)
{
    if (tensor->type != NN_F32)
        return false;
    for (size_t i = 0, count = nn_count(tensor); i < count; i++) {
        double value = ((const float *)tensor->data)[i];
        /* Some back ends widen with the lowest bit set. A subnormal gets the bit that it would have
         * before it is normalized. */
        double slack = 0x1p-23 * fmax(fabs(value), nn_smallest_normal(format));
        if (isfinite(value) && fabs(nn_round(value, format, NN_NEAREST_EVEN) - value) > slack)
            return false;
    }
    return true;
}

enum { TELLING_FRACTIONS = 4 };

/* Small whole numbers fit every format, so they show none. */
static size_t count_fractions(const nn_tensor *tensor, size_t enough)
{
    size_t found = 0;
    for (size_t i = 0, count = nn_count(tensor); i < count && found < enough; i++) {
        double value = nn_real_at(tensor, i).value;
        found += isfinite(value) && value != floor(value);
    }
    return found;
}

nn_format nn_shown_format(const nn_tensor *tensor)
{
    nn_format format = holds_format(tensor, NN_FORMAT_BF16)  ? NN_FORMAT_BF16
                       : holds_format(tensor, NN_FORMAT_F16) ? NN_FORMAT_F16
                                                             : NN_FORMAT_UNSET;
    bool tells = format && count_fractions(tensor, TELLING_FRACTIONS) == TELLING_FRACTIONS;
    return tells ? format : NN_FORMAT_UNSET;
}

/* Dequantized or moved values fit a short format by their origin, and show nothing. */
static bool comes_of_float_arithmetic(const nn_graph *graph, const nn_value *value)
{
    const nn_node *node = nn_main_node(graph, &graph->layers[value->layer]);
    return node && node->op->kind == NN_COMPUTES && node->in.count > 0 &&
           node->in.id[0] != NN_OMITTED && graph->values[node->in.id[0]].tensor.type == NN_F32;
}

static bool dumps_hold(const nn_graph *graph, const nn_dump *dumps, size_t dump_count,
                       nn_format format)
{
    size_t fractions = 0;
    for (size_t d = 0; d < dump_count; d++)
        for (size_t id = 0; id < graph->value_count; id++) {
            const nn_tensor *tensor = &dumps[d].tensors[id].tensor;
            if (!tensor->data || tensor->type != NN_F32 || graph->values[id].layer < 0)
                continue;
            if (!holds_format(tensor, format))
                return false;
            if (comes_of_float_arithmetic(graph, &graph->values[id]))
                fractions += count_fractions(tensor, TELLING_FRACTIONS);
        }
    return fractions >= TELLING_FRACTIONS;
}

nn_format nn_shown_precision(const nn_graph *graph, const nn_dump *dumps, size_t dump_count)
{
    if (dumps_hold(graph, dumps, dump_count, NN_FORMAT_BF16))
        return NN_FORMAT_BF16;
    return dumps_hold(graph, dumps, dump_count, NN_FORMAT_F16) ? NN_FORMAT_F16 : NN_FORMAT_UNSET;
}
