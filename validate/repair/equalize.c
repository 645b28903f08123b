/* Rounding a tensor costs least when its channels are equally wide, and rounding weights when
 * theirs are. Each factor is a weighted geometric mean of what the three would ask for, which does
 * not depend on how the model happened to be scaled. */
#include "validate/repair/equalize.h"

#include "validate/repair/ranges.h"
#include "validate/repair/weights.h"

#include <math.h>

static const struct {
    double readers, activations, writers;
} exponents[NN_EQUALIZATIONS] = {{0.5, 0.25, 0.25}, {0.5, 0.5, 0}, {0.25, 0.75, 0}};

/* Of a channel's share of its tensor, and of a factor. */
static const double least_share = 1.0 / 1024, most_factor = 256;

/* A group is the tensors that layers without weights connect, and so must be scaled alike. */
typedef struct {
    const nn_study *s;
    nn_recipe *recipe;
    nn_ties groups, ties;
    bool *changed;
    size_t channels;
    double *readers, *activations, *writers; /* by channel, each against its tensor's largest */
    double *peaks;                           /* the activations as they are */
    double cap;                              /* of a ReLU6 */
    double values_seen;                      /* in one channel */
    nn_arena *scratch;
    nn_error *error;
} equalizer;

static nn_status find_groups(equalizer *e)
{
    const nn_study *s = e->s;
    int *sets;
    NN_TRY(nn_new_sets(s, &sets, e->scratch));
    for (size_t l = 0; l < s->graph->layer_count; l++) {
        nn_ids in = s->graph->layers[l].in;
        for (size_t k = 0; s->layers[l].keeps_channels && !s->layers[l].weights && k < in.count;
             k++)
            if (nn_varies(s->plans.quantized, in.id[k]) &&
                nn_holds_reals(nn_old_steps(s, in.id[k])))
                nn_join_sets(sets, in.id[k], nn_result_of(s, l));
    }
    return nn_list_sets(s, sets, &e->groups, e->scratch);
}

static bool may_scale(const equalizer *e, int id)
{
    const nn_study *s = e->s;
    const nn_studied_value *v = &s->values[id];
    int writer = s->graph->values[id].layer;
    if (writer < 0 || !s->layers[writer].keeps_channels || v->is_pinned || v->may_be_masked ||
        (v->clamp.low != 0 && isfinite(v->clamp.low)) ||
        (v->is_coded && (v->seen.channels != e->channels || nn_is_tied_to_pinned(s, &e->ties, id))))
        return false;
    nn_layer_list readers = nn_readers_of(&s->index, id);
    for (size_t i = 0; i < readers.count; i++) {
        const nn_studied_layer *reader = &s->layers[readers.at[i]];
        if (reader->weights ? !reader->keeps_channels || reader->weights->inputs != e->channels
                            : !reader->keeps_channels &&
                                  nn_varies(s->plans.quantized, nn_result_of(s, readers.at[i])))
            return false;
    }
    return true;
}

static void add_shares(const equalizer *e, const double *sizes, double *shares)
{
    double largest = 0;
    for (size_t c = 0; c < e->channels; c++)
        largest = fmax(largest, sizes[c]);
    for (size_t c = 0; largest > 0 && c < e->channels; c++)
        shares[c] = fmax(shares[c], sizes[c] / largest);
}

/* The weights are taken with the factors of their other side, which may have been chosen already.
 * What a reader makes of a channel's noise goes by its weights' squares. */
static nn_status measure_weights(const equalizer *e, size_t layer, bool is_reader, nn_arena *arena)
{
    const nn_weights *w = e->s->layers[layer].weights;
    const nn_value_choice *values = e->recipe->values;
    float *reals;
    double *sizes;
    NN_NEW(arena, e->error, sizes, e->channels);
    NN_TRY(nn_real_weights(w, is_reader ? NULL : values[w->x].factors,
                           is_reader ? values[nn_result_of(e->s, layer)].factors : NULL, &reals,
                           arena, e->error));
    for (size_t o = 0, at = 0; o < w->outer; o++)
        for (size_t c = 0; c < w->channels; c++)
            for (size_t i = 0; i < w->inner; i++, at++) {
                double square = (double)reals[at] * reals[at];
                if (is_reader)
                    sizes[nn_input_channel(w, o, c, i)] += square;
                else
                    sizes[c] = square > sizes[c] ? square : sizes[c];
            }
    for (size_t c = 0; c < e->channels; c++)
        sizes[c] = sqrt(sizes[c]);
    add_shares(e, sizes, is_reader ? e->readers : e->writers);
    return NN_OK;
}

static nn_status measure_layer(const equalizer *e, size_t layer, bool is_reader)
{
    nn_arena arena = {e->scratch->allocator};
    e->changed[layer] |= e->s->layers[layer].weights != NULL;
    nn_status status =
        e->s->layers[layer].weights ? measure_weights(e, layer, is_reader, &arena) : NN_OK;
    nn_arena_free(&arena);
    return status;
}

static nn_status measure_value(equalizer *e, int id)
{
    const nn_studied_value *v = &e->s->values[id];
    nn_layer_list readers = nn_readers_of(&e->s->index, id);
    double *sizes;
    NN_NEW(e->scratch, e->error, sizes, e->channels);
    for (size_t c = 0; v->seen.channels == e->channels && c < e->channels; c++) {
        sizes[c] = fmaxf(-v->seen.lows[c], v->seen.highs[c]);
        e->peaks[c] = isfinite(v->clamp.high) ? fmax(e->peaks[c], v->seen.highs[c]) : e->peaks[c];
    }
    add_shares(e, sizes, e->activations);
    e->values_seen = fmax(e->values_seen, v->seen.count / (double)e->channels);
    e->cap = fmin(e->cap, v->clamp.high);
    for (size_t i = 0; i < readers.count; i++)
        NN_TRY(measure_layer(e, readers.at[i], true));
    return measure_layer(e, (size_t)e->s->graph->values[id].layer, false);
}

/* A channel that these inputs hardly woke may wake on others, as far as its weights let it: to
 * the usual height for them if it showed few values, and to half of that after many. */
static void raise_quiet_channels(const equalizer *e)
{
    const double many_values = 1000;
    double sum = 0, count = 0, share = 0.5 + 0.5 * many_values / (many_values + e->values_seen);
    for (size_t c = 0; c < e->channels; c++)
        if (e->activations[c] > 0 && e->writers[c] > least_share) {
            sum += log(e->activations[c] / e->writers[c]);
            count++;
        }
    for (size_t c = 0; count > 0 && c < e->channels; c++)
        e->activations[c] =
            fmax(e->activations[c], fmin(1, exp(sum / count) * e->writers[c] * share));
}

/* A ReLU6 clamps at 6 whatever the factor. So channels that come near it stay as they are, and the
 * others stay clear of it. */
static bool is_near_cap(const equalizer *e, size_t c)
{
    return 1.5 * e->peaks[c] > e->cap;
}

static void choose_factors(const equalizer *e, int way, float *factors)
{
    double sums[2] = {0}, counts[2] = {0};
    raise_quiet_channels(e);
    for (size_t c = 0; c < e->channels; c++) {
        double wanted = exponents[way].readers * log(fmax(e->readers[c], least_share)) -
                        exponents[way].activations * log(fmax(e->activations[c], least_share)) -
                        exponents[way].writers * log(fmax(e->writers[c], least_share));
        factors[c] = (float)wanted;
        sums[is_near_cap(e, c)] += wanted;
        counts[is_near_cap(e, c)]++;
    }
    double middle = counts[1] > 0 ? sums[1] / counts[1] : sums[0] / counts[0];
    double largest = 0;
    for (size_t c = 0; c < e->channels; c++)
        largest = fmax(largest, e->peaks[c]);
    for (size_t c = 0; c < e->channels; c++) {
        double reach = 1.5 * fmax(e->peaks[c], e->activations[c] * largest);
        double factor = fmin(exp(factors[c] - middle),
                             fmin(most_factor, reach > 0 ? fmax(1, e->cap / reach) : INFINITY));
        factors[c] = is_near_cap(e, c) ? 1 : (float)fmax(factor, 1 / most_factor);
    }
}

static nn_status equalize_group(equalizer *e, int first, int way)
{
    const nn_study *s = e->s;
    bool is_coded = false;
    e->channels = nn_last_dim(nn_plan_tensor(s->plans.quantized, first));
    for (int id = first; id >= 0; id = e->groups.next[id]) {
        if (e->channels < 2 || !may_scale(e, id))
            return NN_OK;
        is_coded |= nn_is_coded(s, id);
    }
    if (!is_coded)
        return NN_OK;
    float *factors;
    NN_NEW(s->arena, e->error, factors, e->channels);
    NN_NEW(e->scratch, e->error, e->readers, 4 * e->channels);
    e->activations = e->readers + e->channels;
    e->writers = e->activations + e->channels;
    e->peaks = e->writers + e->channels;
    e->cap = INFINITY;
    e->values_seen = 0;
    for (int id = first; id >= 0; id = e->groups.next[id])
        NN_TRY(measure_value(e, id));
    choose_factors(e, way, factors);
    for (int id = first; id >= 0; id = e->groups.next[id])
        e->recipe->values[id].factors = factors;
    for (int id = first; id >= 0; id = e->groups.next[id])
        nn_set_range(s, e->recipe, &e->ties, id, nn_extremes(s, e->recipe, &e->ties, id, 1));
    return NN_OK;
}

nn_status nn_equalize(const nn_study *s, nn_recipe *recipe, int position, int way, bool *changed,
                      nn_arena *scratch)
{
    enum { PASSES = 2 }; /* each group's factors depend on those of its neighbours */
    equalizer e = {s, recipe, .changed = changed, .scratch = scratch, .error = s->error};
    NN_TRY(find_groups(&e));
    NN_TRY(nn_find_ties(s, recipe, &e.ties, scratch));
    const nn_weights *w = position < 0 ? NULL : s->layers[position].weights;
    int after = position < 0 ? -1 : e.groups.first[nn_result_of(s, (size_t)position)];
    int before = w ? e.groups.first[w->x] : after;
    for (int pass = 0; pass < PASSES; pass++)
        for (size_t l = s->graph->layer_count; l-- > 0;) {
            int y = nn_result_of(s, l);
            if (y != NN_OMITTED && e.groups.first[y] == y &&
                (position < 0 || y == before || y == after))
                NN_TRY(equalize_group(&e, y, way));
        }
    return NN_OK;
}
