/* Depthwise convolutions of bytes. For each output line, the input lines under the window are
 * interleaved into padded bands of words, so that one instruction takes a column of taps.
 *
 * A weight less its zero point can need more than int8. It is then the sum of several layers. */
#include "kernels/fast/weighted/depthwise.h"
#include "kernels/fast/weighted/plans.h"

#include <string.h>

typedef struct {
    nn_depthwise depthwise;
    size_t bands, layers, steps;
    size_t before, cells, after, band_bytes; /* in words, of a band: padding, inputs, padding */
    size_t fold;   /* this many pixels make one row, to fill the vectors */
    size_t stride; /* columns of such a row, with their padding */
    nn_tap *taps;
    uint8_t *blank_line;
    size_t packed_bytes;
    uint32_t *packed; /* each column's bias, then each step's weights; NULL if it is late */
} word_depthwise;

static int32_t weight_zero_point(const nn_tensor *w, size_t channel)
{
    return nn_zero_point_of(w, w->quant.channels > 1 ? channel : 0);
}

static size_t count_layers(const nn_tensor *w, size_t channels)
{
    int64_t layers = 1;
    for (size_t channel = 0; channel < channels; channel++) {
        int64_t zero = weight_zero_point(w, channel);
        while (nn_types[w->type].max - zero > layers * INT8_MAX ||
               nn_types[w->type].min - zero < layers * INT8_MIN)
            layers++;
    }
    return (size_t)layers;
}

static void pack_depthwise(const nn_call *c, const word_depthwise *plan, uint32_t *packed)
{
    const nn_weighted *weighted = &plan->depthwise.weighted;
    const nn_tensor *w = c->in[NN_LINEAR_WEIGHTS], *bias = c->in[NN_LINEAR_BIAS];
    size_t channels = plan->depthwise.channels, group = weighted->kernels.group;
    size_t down = plan->depthwise.window.rows.taps, across = plan->depthwise.window.columns.taps;
    int64_t padding =
        weighted->kernels.has_signed_words ? (int8_t)weighted->padding : weighted->padding;
    memset(packed, 0, plan->packed_bytes);
    int8_t *weights = (int8_t *)(packed + plan->stride);
    for (size_t column = 0; column < plan->fold * channels; column++) {
        size_t channel = column % channels;
        uint64_t start = bias ? (uint64_t)nn_int_at(bias, channel) : 0;
        for (size_t r = 0; r < down; r++) {
            size_t band = r / group, place = column * group + r % group;
            for (size_t k = 0; k < across; k++) {
                int64_t rest = nn_int_at(w, (r * across + k) * channels + channel) -
                               weight_zero_point(w, channel);
                start -= (uint64_t)(rest * padding);
                for (size_t step = band * across + k; rest != 0; step += plan->bands * across) {
                    int8_t part = (int8_t)nn_clamp_int(rest, INT8_MIN, INT8_MAX);
                    weights[step * plan->stride * group + place] = part;
                    rest -= part;
                }
            }
        }
        packed[column] = (uint32_t)start;
    }
}

static void stage_bands(const nn_call *c, size_t line, unsigned char *bands)
{
    const word_depthwise *plan = c->fast_state;
    const nn_weighted *weighted = &plan->depthwise.weighted;
    const nn_geometry *g = &plan->depthwise.window;
    const uint8_t *x = c->in[NN_LINEAR_X]->data, *lines[NN_WORD_BYTES];
    size_t group = weighted->kernels.group, length = g->columns.cells * plan->depthwise.channels;
    nn_taps rows = nn_line_taps(&plan->depthwise, line);
    for (size_t band = 0; band < plan->bands; band++) {
        for (size_t k = 0; k < group; k++) {
            size_t r = band * group + k - rows.first; /* it wraps above the image */
            lines[k] =
                r < rows.count ? x + (rows.cell + r * g->rows.dilation) * length : plan->blank_line;
        }
        uint32_t *words = (uint32_t *)(void *)(bands + band * plan->band_bytes) + plan->before;
        weighted->kernels.interleave(words, lines, plan->cells, weighted->recoding);
        memset(words + plan->cells, weighted->padding, plan->after * NN_WORD_BYTES);
    }
}

static void convolve_bands(const nn_call *c, size_t line, const unsigned char *bands,
                           const uint32_t *packed)
{
    const word_depthwise *plan = c->fast_state;
    const nn_microkernels *kernels = &plan->depthwise.weighted.kernels;
    const nn_slide *across = &plan->depthwise.window.columns;
    size_t columns = plan->fold * plan->depthwise.channels, rows = across->positions / plan->fold;
    size_t width = kernels->lanes * kernels->vectors;
    nn_panel panel = {.steps = plan->steps,
                      .x_stride = across->stride * columns * NN_WORD_BYTES,
                      .taps = plan->taps};
    nn_panel_sums where = {.rows = rows, .y_stride = columns};
    for (size_t column = 0; column < columns; column += width) {
        panel.x = bands + column * NN_WORD_BYTES;
        panel.bias = packed + column;
        panel.weights = (const int8_t *)(packed + plan->stride) + column * kernels->group;
        where.columns = nn_smaller(width, columns - column);
        where.channel = column;
        where.y_first = line * rows * columns + column;
        nn_finish_words(c, kernels->depthwise_words, &panel, &where);
    }
}

static nn_status run_depthwise_words(const nn_call *c, size_t begin, size_t end)
{
    const word_depthwise *plan = c->fast_state;
    unsigned char *bands = (unsigned char *)c->scratch + NN_WORD_SUMS_BYTES;
    uint32_t *packed = plan->packed;
    if (!packed) {
        packed = (uint32_t *)(void *)(bands + plan->bands * plan->band_bytes);
        pack_depthwise(c, plan, packed);
    }
    for (size_t band = 0; band < plan->bands; band++)
        memset(bands + band * plan->band_bytes, plan->depthwise.weighted.padding,
               plan->before * NN_WORD_BYTES);
    size_t lines = plan->depthwise.lines_per_unit;
    for (size_t line = begin * lines; line < end * lines; line++) {
        stage_bands(c, line, bands);
        convolve_bands(c, line, bands, packed);
    }
    return NN_OK;
}

/* False if a band would be mostly padding. */
static bool lay_out_bands(word_depthwise *plan)
{
    const nn_slide *across = &plan->depthwise.window.columns;
    size_t channels = plan->depthwise.channels, group = plan->depthwise.weighted.kernels.group;
    uint64_t before = (uint64_t)across->before;
    uint64_t cells = (uint64_t)(across->positions - 1) * across->stride +
                     (uint64_t)(across->taps - 1) * across->dilation + 1;
    plan->bands = (plan->depthwise.window.rows.taps + group - 1) / group;
    if (before >= cells || cells > 4 * (uint64_t)across->cells + 64 ||
        cells > SIZE_MAX / 64 / channels / plan->bands)
        return false;
    plan->before = (size_t)before * channels;
    plan->cells = nn_smaller((size_t)(cells - before), across->cells) * channels;
    plan->after = (size_t)cells * channels - plan->before - plan->cells;
    plan->band_bytes =
        nn_round_up((size_t)cells * channels * NN_WORD_BYTES + NN_SLACK_BYTES, NN_ALIGNMENT);
    return true;
}

static size_t choose_fold(const nn_depthwise *plan)
{
    const nn_slide *across = &plan->window.columns;
    size_t width = plan->weighted.kernels.lanes * plan->weighted.kernels.vectors, fold = 1;
    while (across->stride == 1 && fold < 8 && fold * plan->channels % width != 0 &&
           across->positions % (2 * fold) == 0 && across->positions >= 2 * fold * NN_TILE_ROWS)
        fold *= 2;
    return fold;
}

static nn_status list_steps(const nn_setup *s, word_depthwise *plan)
{
    const nn_slide *across = &plan->depthwise.window.columns;
    size_t step_bytes = plan->stride * plan->depthwise.weighted.kernels.group;
    plan->steps = plan->layers * plan->bands * across->taps;
    plan->packed_bytes = plan->stride * sizeof(uint32_t) + plan->steps * step_bytes;
    NN_NEW(s->arena, s->error, plan->taps, plan->steps);
    for (size_t step = 0; step < plan->steps; step++) {
        size_t band = step / across->taps % plan->bands;
        size_t word = step % across->taps * across->dilation * plan->depthwise.channels;
        plan->taps[step] =
            (nn_tap){band * plan->band_bytes + word * NN_WORD_BYTES, step * step_bytes};
    }
    return NN_OK;
}

nn_status nn_plan_depthwise_words(const nn_setup *s, nn_fast_plan *offer)
{
    word_depthwise plan = {0};
    nn_depthwise *shared = &plan.depthwise;
    nn_call c;
    if (!nn_start_depthwise(s, offer, &c, shared) || !nn_suits_words(s, shared->taps) ||
        !lay_out_bands(&plan) || shared->channels > SIZE_MAX / 1024 / shared->taps)
        return NN_OK;
    plan.layers = count_layers(s->in[NN_LINEAR_WEIGHTS], shared->channels);
    plan.fold = choose_fold(shared);
    plan.stride = nn_round_up(plan.fold * shared->channels, shared->weighted.kernels.lanes);
    NN_TRY(nn_plan_words(s, shared->taps, plan.fold * shared->channels, &shared->weighted));
    NN_TRY(list_steps(s, &plan));
    NN_NEW(s->arena, s->error, plan.blank_line, plan.cells);
    memset(plan.blank_line, (uint8_t)s->in[NN_LINEAR_X]->quant.zero_point, plan.cells);
    if (!shared->weighted.packs_late) {
        NN_NEW(s->arena, s->error, plan.packed, (plan.packed_bytes + 3) / sizeof(uint32_t));
        pack_depthwise(&c, &plan, plan.packed);
    }
    offer->run = run_depthwise_words;
    offer->scratch_bytes =
        NN_WORD_SUMS_BYTES + plan.bands * plan.band_bytes + (plan.packed ? 0 : plan.packed_bytes);
    offer->state = nn_arena_copy(s->arena, &plan, 1, sizeof plan);
    return offer->state ? NN_OK : nn_out_of_memory(s->error);
}
