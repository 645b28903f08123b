#include "validate/generate/inputs.h"

#include "validate/generate/random.h"
#include "validate/generate/sums.h"

#include <math.h>

typedef struct {
    const nn_generator *g;
    const nn_plan *plan;
    size_t position;
    const nn_layer *layer;
    const nn_node *node;
    nn_pattern pattern;
    uint64_t seed, state;
    double shrinking; /* of floats, after a try that overflowed */
    bool is_positive; /* likewise, for logarithms and roots */
} filling;

static bool is_sums(nn_pattern pattern)
{
    return pattern >= NN_LARGE_SUMS && pattern < NN_TIES;
}

const char *nn_pattern_name(nn_pattern pattern)
{
    static const char *const names[] = {[NN_MANY_SIZES] = "values of many sizes",
                                        [NN_WHOLE_RANGE] = "both clamps",
                                        [NN_LARGE_SUMS] = "large sums",
                                        [NN_TIES] = "ties",
                                        [NN_BORDERS] = "the borders",
                                        [NN_LARGE_FLOATS] = "large floats",
                                        [NN_TINY_FLOATS] = "tiny floats"};
    return names[is_sums(pattern) ? NN_LARGE_SUMS : pattern];
}

static bool is_free(const nn_generator *g, int id)
{
    if (id == NN_OMITTED || !g->ordinary[id].data ||
        nn_plan_is_constant(nn_runner_plan(g->runner), id))
        return false;
    const nn_tensor *t = &g->ordinary[id];
    return nn_is_float(t) || nn_is_quantized(t) || nn_type_in(t->type, NN_QUANTIZED);
}

bool nn_pattern_applies(const nn_generator *g, size_t position, nn_pattern pattern)
{
    const nn_plan *plan = nn_runner_plan(g->runner);
    const nn_layer *layer = &nn_plan_graph(plan)->layers[position];
    const nn_node *node = nn_main_node(nn_plan_graph(plan), layer);
    if (!node || nn_plan_refusal(plan, position) || node->op->kind == NN_SAMPLES ||
        node->op->kind == NN_CONTROLS)
        return false;
    /* Its results would all be equal but for their rounding. */
    if (pattern == NN_TINY_FLOATS && node->op->family == NN_FAMILY_SOFTMAX)
        return false;
    for (size_t k = 0; k < layer->in.count; k++) {
        const nn_tensor *t = is_free(g, layer->in.id[k]) ? &g->ordinary[layer->in.id[k]] : NULL;
        if (t && (pattern >= NN_LARGE_FLOATS ? nn_is_float(t)
                  : pattern == NN_BORDERS    ? t->shape.rank >= 3
                  : is_sums(pattern)         ? node->op->kind == NN_COMPUTES
                                             : true))
            return true;
    }
    return false;
}

static double peak_of(const nn_tensor *t)
{
    double peak = 0;
    for (size_t i = 0, count = t->data ? nn_count(t) : 0; i < count; i++)
        peak =
            isfinite(nn_real_at(t, i).value) ? fmax(peak, fabs(nn_real_at(t, i).value)) : INFINITY;
    return peak;
}

/* The largest input that leaves a float16 sum of the layer's terms, or of their squares, finite. */
static double float16_reach(const filling *f, const nn_tensor *x)
{
    const nn_tensor *y = &f->g->ordinary[f->layer->out.id[0]];
    double terms = fmax((double)nn_count(x) / fmax((double)nn_count(y), 1), 2);
    if (f->node->op->family == NN_FAMILY_NORMALIZATION)
        return sqrt(0x1p13 / fmax((double)nn_last_dim(x), 1));
    return 0x1p14 / terms;
}

static double reach_of(const filling *f, const nn_tensor *ordinary)
{
    double peak = peak_of(ordinary);
    peak = peak > 0 && isfinite(peak) ? peak : 1;
    double reach = f->pattern == NN_LARGE_FLOATS  ? fmax(0x1p20, peak)
                   : f->pattern == NN_WHOLE_RANGE ? fmax(8 * peak, 32)
                                                  : 2 * peak;
    if (f->g->has_float16 || ordinary->type == NN_F16)
        reach = fmin(reach, fmax(float16_reach(f, ordinary), peak));
    return reach * f->shrinking;
}

static bool is_on_border(const nn_shape *shape, size_t i)
{
    for (int d = shape->rank - 1; d > 0; i /= shape->dim[d--]) {
        size_t place = i % shape->dim[d];
        if (d < shape->rank - 1 && shape->dim[d] > 1 && (place == 0 || place + 1 == shape->dim[d]))
            return true;
    }
    return false;
}

/* From -1 to 1, as a share of the way from zero to the limits. */
static double share_at(filling *f, const nn_tensor *t, size_t i)
{
    size_t row = i / nn_last_dim(t), channel = i % nn_last_dim(t);
    double random = 2 * nn_next_fraction(&f->state) - 1;
    /* All inputs of the layer share these, so that they add up. */
    uint64_t of_row = f->seed ^ row * 0x10001, of_channel = f->seed + channel;
    switch (is_sums(f->pattern) ? NN_LARGE_SUMS : f->pattern) {
    case NN_MANY_SIZES: return ldexp(random, -(int)nn_next_whole(&of_row, 0, 4));
    case NN_BORDERS: return is_on_border(&t->shape, i) ? random : 0;
    case NN_LARGE_SUMS:
        return f->pattern == NN_LARGE_SUMS       ? nn_next_sign(&of_channel)
               : f->pattern == NN_LARGE_SUMS + 1 ? nn_next_sign(&of_row)
               : f->pattern == NN_LARGE_SUMS + 2 ? copysign(1, random)
                                                 : 1 - fabs(random) / 8;
    default: return random;
    }
}

/* Halfway between two results of a quantizer, a rounding or a shift, and often equal. */
static double tie_at(filling *f, const nn_tensor *t)
{
    const nn_tensor *y = &f->g->ordinary[f->layer->out.id[0]];
    if (nn_is_integer(t))
        return (double)nn_next_whole(&f->state, -2, 4);
    if (!nn_is_quantized(y))
        return (double)nn_next_whole(&f->state, -8, 8) / 2;
    return ((double)nn_next_whole(&f->state, -128, 127) + 0.5) * y->quant.scale;
}

/* Subnormals go only where flushing them changes the result by no more than they are worth. */
static double tiny_at(filling *f, const nn_tensor *t)
{
    bool is_short = f->g->has_float16 || t->type == NN_F16;
    bool is_linear = f->node->op->family <= NN_FAMILY_MUL;
    int least = is_short ? (is_linear ? -24 : -7) : is_linear ? -140 : -60;
    double sign = nn_next_sign(&f->state), mantissa = 1 + nn_next_fraction(&f->state);
    return ldexp(sign * mantissa, (int)nn_next_whole(&f->state, least, is_short ? -5 : -15));
}

static void fill(filling *f, double reach, nn_tensor *t)
{
    const nn_math math = {.rules.precision = NN_FORMAT_F32};
    const nn_type_info *type = &nn_types[t->type];
    for (size_t i = 0, count = nn_count(t); i < count; i++) {
        int64_t zero = nn_is_integer(t) ? nn_zero_point_of(t, nn_channel_of(t, i)) : 0;
        double value;
        if (f->pattern == NN_TIES)
            value = tie_at(f, t);
        else if (nn_is_float(t))
            value = f->pattern == NN_TINY_FLOATS ? tiny_at(f, t) : share_at(f, t, i) * reach;
        else if (f->pattern == NN_WHOLE_RANGE && nn_type_in(t->type, NN_QUANTIZED))
            value = (double)(nn_next_whole(&f->state, type->min, type->max) - zero);
        else
            value = share_at(f, t, i);
        if (nn_is_integer(t) && f->pattern != NN_TIES && f->pattern != NN_WHOLE_RANGE)
            value *= fmin((double)(value > 0 ? type->max - zero : zero - type->min), 0x1p16);
        if (nn_is_integer(t))
            nn_store_int(t, i, zero + nn_to_int(round(value)));
        else
            nn_store_real(&math, t, i,
                          nn_exact(!f->is_positive ? value
                                   : value == 0    ? reach
                                                   : fabs(value)));
    }
}

static nn_status fill_inputs(filling *f, const nn_tensor *values, const nn_tensor **in)
{
    const nn_generator *g = f->g;
    for (size_t k = 0; k < f->layer->in.count; k++) {
        int id = f->layer->in.id[k];
        size_t first = 0;
        while (f->layer->in.id[first] != id)
            first++;
        in[k] = first < k ? in[first]
                : id == NN_OMITTED || !values[id].data || nn_plan_is_constant(f->plan, id)
                    ? NULL
                    : &values[id];
        if (first < k || !is_free(g, id))
            continue;
        nn_tensor *t = nn_arena_copy(g->arena, &values[id], 1, sizeof *t);
        if (!t)
            return nn_out_of_memory(g->error);
        NN_TRY(nn_tensor_alloc(t, g->arena, g->error));
        double reach = nn_is_float(t) ? reach_of(f, &g->ordinary[id]) : 0;
        fill(f, reach, t);
        if (k == 0 && is_sums(f->pattern))
            NN_TRY(nn_drive_sums(f->plan, f->node, (int)f->pattern - NN_LARGE_SUMS, reach, t,
                                 g->arena, g->error));
        in[k] = t;
    }
    return NN_OK;
}

static bool is_fair(const filling *f, const nn_tensor *out)
{
    for (size_t k = 0; k < f->layer->out.count; k++) {
        bool is_short = f->g->has_float16 || out[k].type == NN_F16;
        if (f->layer->out.id[k] != NN_OMITTED && nn_is_float(&out[k]) &&
            peak_of(&out[k]) > (is_short ? 0x1p13 : 0x1p100))
            return false;
    }
    return true;
}

nn_status nn_generate(const nn_generator *g, size_t position, nn_pattern pattern, uint64_t seed,
                      nn_tensor *values)
{
    enum { TRIES = 16 };
    const nn_plan *plan = nn_runner_plan(g->runner);
    const nn_layer *layer = &nn_plan_graph(plan)->layers[position];
    filling f = {g, plan, position, layer, nn_main_node(nn_plan_graph(plan), layer), pattern, seed};
    const nn_tensor **in;
    nn_tensor *out;
    NN_NEW(g->arena, g->error, in, layer->in.count);
    NN_NEW(g->arena, g->error, out, layer->out.count);
    for (int attempt = 0; attempt < TRIES; attempt++) {
        f.state = seed;
        f.is_positive = attempt >= TRIES / 2;
        f.shrinking = ldexp(1, -3 * (attempt % (TRIES / 2)));
        NN_TRY(fill_inputs(&f, values, in));
        nn_status status = nn_run_layer(g->runner, position, in, out, NULL, g->arena, g->error);
        if (status != NN_OK)
            return status == NN_NO_MEMORY ? status : NN_OK;
        if (!is_fair(&f, out))
            continue;
        for (size_t k = 0; k < layer->in.count; k++)
            if (in[k])
                values[layer->in.id[k]] = *in[k];
        for (size_t k = 0; k < layer->out.count; k++)
            if (layer->out.id[k] != NN_OMITTED)
                values[layer->out.id[k]] = out[k];
        break;
    }
    return NN_OK;
}
