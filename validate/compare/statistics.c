#include "validate/compare/statistics.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const double most_noise = 1e6;

void nn_add_energy(nn_energy *total, nn_energy more)
{
    total->signal += more.signal;
    total->noise += more.noise;
    total->non_finite += more.non_finite;
}

void nn_add_layer_sums(nn_layer_sums *total, const nn_layer_sums *more)
{
    if (more->count > 0) {
        total->low = total->count > 0 ? fmin(total->low, more->low) : more->low;
        total->high = total->count > 0 ? fmax(total->high, more->high) : more->high;
    }
    nn_add_energy(&total->own, more->own);
    nn_add_energy(&total->accumulated, more->accumulated);
    total->count += more->count;
    total->clipped += more->clipped;
    total->harm += more->harm;
}

void nn_add_output_sums(nn_output_sums *total, const nn_output_sums *more)
{
    nn_add_energy(&total->energy, more->energy);
    total->rows += more->rows;
    total->agreeing += more->agreeing;
    total->labelled += more->labelled;
    total->float_right += more->float_right;
    total->right += more->right;
    /* The name settles a tie, so that the order of the shards does not. */
    if (more->worst_input && (!total->worst_input || more->worst_share > total->worst_share ||
                              (more->worst_share == total->worst_share &&
                               strcmp(more->worst_input, total->worst_input) < 0))) {
        total->worst_input = more->worst_input;
        total->worst_share = more->worst_share;
    }
}

double nn_noise_share(nn_energy e)
{
    if (e.non_finite > 0 || e.noise > most_noise * e.signal)
        return most_noise;
    return e.noise > 0 ? e.noise / e.signal : 0;
}

double nn_decibels(nn_energy e)
{
    return e.non_finite > 0 ? -INFINITY : e.noise == 0 ? INFINITY : 10 * log10(e.signal / e.noise);
}

double nn_own_snr(const nn_compared_layer *layer)
{
    return layer->sums.count > 0 ? nn_decibels(layer->sums.own) : NAN;
}

double nn_accumulated_snr(const nn_compared_layer *layer)
{
    return layer->sums.count > 0 ? nn_decibels(layer->sums.accumulated) : NAN;
}

double nn_weight_snr(const nn_compared_layer *layer)
{
    return layer->channel_count > 0 ? nn_decibels(layer->weights) : NAN;
}

double nn_clipped_share(const nn_compared_layer *layer)
{
    return layer->sums.count > 0 ? layer->sums.clipped / layer->sums.count : NAN;
}

double nn_range_used(const nn_compared_layer *layer)
{
    const nn_layer_sums *s = &layer->sums;
    return s->count > 0 && layer->span > 0 ? fmin(1, (s->high - s->low) / layer->span) : NAN;
}

size_t nn_worst_channel(const nn_compared_layer *layer)
{
    size_t worst = 0;
    for (size_t c = 1; c < layer->channel_count; c++)
        if (nn_noise_share(layer->channels[c]) > nn_noise_share(layer->channels[worst]))
            worst = c;
    return worst;
}

size_t nn_paired_count(const nn_comparison *comparison)
{
    size_t count = 0;
    for (size_t i = 0; i < comparison->layer_count; i++)
        count += comparison->layers[i].paired_by != NN_UNPAIRED;
    return count;
}

static int by_falling_share(const void *left, const void *right)
{
    const nn_rank *a = left, *b = right;
    if (a->share != b->share)
        return a->share > b->share ? -1 : 1;
    return a->layer < b->layer ? -1 : a->layer > b->layer;
}

nn_status nn_rank_layers(const nn_comparison *comparison, nn_rank **ranks, size_t *count,
                         nn_arena *arena, nn_error *error)
{
    bool is_measured = comparison->ranked_count > 0;
    double total = 0;
    *count = 0;
    NN_NEW(arena, error, *ranks, comparison->layer_count);
    for (size_t i = 0; i < comparison->layer_count; i++) {
        const nn_compared_layer *layer = &comparison->layers[i];
        double harm = is_measured ? layer->sums.harm : nn_noise_share(layer->sums.own);
        if (harm > 0)
            (*ranks)[(*count)++] = (nn_rank){layer, harm};
        total += harm;
    }
    qsort(*ranks, *count, sizeof **ranks, by_falling_share);

    const nn_advice *advice = comparison->advice;
    for (nn_rank *rank = *ranks; rank < *ranks + *count; rank++) {
        rank->share /= total;
        rank->gain = NAN;
        for (size_t k = 0; advice && k < advice->count; k++)
            if (advice->tried[k].op == rank->layer->op)
                rank->gain = fmax(rank->gain, advice->tried[k].gain);
    }
    return NN_OK;
}
