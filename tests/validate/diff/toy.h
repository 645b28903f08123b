/* A back end that shares no code with nnref, and has bugs on request. It runs a chain of 3x3
 * convolutions with SAME padding on 12x12 images of 10 channels, in int8 or in float. */
#ifndef NN_TESTS_VALIDATE_DIFF_TOY_H
#define NN_TESTS_VALIDATE_DIFF_TOY_H

#include "tests/sketch.h"
#include "validate/diff/diff.h"

#include <math.h>

enum { SIDE = 12, DEPTH = 10, TAPS = 9 * DEPTH, VALUES_IN_IMAGE = SIDE * SIDE * DEPTH };
enum { MOST_LAYERS = 12, ZERO = -20 };

typedef enum {
    SOUND,
    COARSE,
    UNROUNDED, /* hands its unrounded result to the next layer */
    CLIPPED,   /* the same, but within int8's range */
    NO_ACTIVATION,
    NO_BIAS,
    TRIPLE_BIAS,
    FIRST_SCALE,
    INPUT_ZERO_OFF,
    OUTPUT_ZERO_OFF,
    PADS_WITH_0,
    FLOORS,
    LEANS, /* by 0.3 steps */
    SATURATES,
    WRAPS,
    SATURATES_PAIRS,
    ZERO_TAIL,
    GARBAGE_TAIL,
    SWAPS_KERNEL,
    READS_UNSIGNED,
    WRITES_NCHW,
    GAINS,
    STOPS_EARLY,
    TRUNCATES,
    SUMS_IN_F16,
    SKIPS_A_TAP,
    SHIFTS_BIASES,
    HAS_A_WRONG_WEIGHT,
    DILATES,
    ROLLS_ROWS,
    NO_BIAS_AND_SWAPS_KERNEL,
    ROUNDS_OPERANDS, /* to bfloat16 */
    /* nnref knows none of these. */
    REPEATS_EDGE,
    NEGATES_CHANNELS,
} bug;

typedef struct {
    bool is_float;
    nn_format precision;
    size_t layer_count;
    const nn_model *model;
    double weights[MOST_LAYERS][DEPTH][TAPS], bias[MOST_LAYERS][DEPTH];
    double images[MOST_LAYERS + 1][VALUES_IN_IMAGE]; /* stored values; number 0 is the input */
    uint64_t seed;
} toy;

static inline double uniform(toy *t)
{
    t->seed = t->seed * 6364136223846793005U + 1442695040888963407U;
    return (double)(t->seed >> 11) * 0x1p-52 - 1;
}

static const float image_scale = 0.05F;

static inline float weight_scale(size_t channel)
{
    return (float)(0.001 + 0.00013 * (double)channel);
}

static inline const char *listed(const double *values, size_t count)
{
    char *text = nn_arena_alloc(test_arena(), count + 1, 20), *end = text;
    for (size_t i = 0; i < count; i++)
        end += snprintf(end, 20, "%s%.9g", i > 0 ? "," : "", values[i]);
    return text;
}

/* Image k is tensor 3k. Every layer has a fused RELU. */
static inline const char *toy_text(toy *t)
{
    const char *type = t->is_float ? "float32" : "int8", *quant = t->is_float ? "" : "s=0.05 z=-20";
    double scales[DEPTH], bias_scales[DEPTH];
    for (size_t c = 0; c < DEPTH; c++) {
        scales[c] = weight_scale(c);
        bias_scales[c] = weight_scale(c) * image_scale;
    }
    nn_arena *a = test_arena();
    const char *w = t->is_float ? "" : nn_arena_format(a, "s=%s axis=0", listed(scales, DEPTH));
    const char *b =
        t->is_float ? "" : nn_arena_format(a, "s=%s axis=0", listed(bias_scales, DEPTH));
    const char *text = nn_arena_format(a, "x0 %s 1,12,12,10 %s;", type, quant);
    for (size_t k = 0; k < t->layer_count; k++)
        text = nn_arena_format(
            a,
            "%s w%zu %s 10,3,3,10 %s = %s; b%zu %s 10 %s = %s; x%zu %s 1,12,12,10 %s;"
            "CONV_2D x%zu w%zu b%zu -> x%zu "
            "Conv2D{stride_w:1,stride_h:1,fused_activation_function:RELU};",
            text, k, type, w, listed((const double *)t->weights[k], (size_t)DEPTH * TAPS), k,
            t->is_float ? type : "int32", b, listed(t->bias[k], DEPTH), k + 1, type, quant, k, k, k,
            k + 1);
    return text;
}

static inline toy *new_toy(size_t layer_count, nn_format precision)
{
    toy *t = nn_arena_alloc(test_arena(), 1, sizeof *t);
    t->is_float = precision != NN_FORMAT_UNSET;
    t->precision = precision;
    t->layer_count = layer_count;
    for (size_t k = 0; k < layer_count; k++)
        for (size_t c = 0; c < DEPTH; c++) {
            t->bias[k][c] =
                t->is_float ? round(uniform(t) * 4096) / 4096 : round(uniform(t) * 9000);
            for (size_t i = 0; i < TAPS; i++)
                t->weights[k][c][i] =
                    t->is_float ? round(uniform(t) * 4096) / 16384 : round(uniform(t) * 127);
        }
    for (size_t i = 0; i < VALUES_IN_IMAGE; i++)
        t->images[0][i] = t->is_float ? nn_round(uniform(t) * 3, precision, NN_NEAREST_EVEN)
                                      : round(uniform(t) * 127);
    t->model = load_model(sketch("%s", toy_text(t)));
    return t;
}

static inline double narrowed(const toy *t, double value)
{
    return t->is_float ? nn_round(value, t->precision, NN_NEAREST_EVEN) : value;
}

/* The stored value under a tap. */
static inline double cell_under(const toy *t, const double *x, size_t i, size_t tap, bug b)
{
    int reach = b == DILATES ? 2 : 1;
    int row = (int)(i / DEPTH / SIDE) + reach * ((int)(tap / DEPTH / 3) - 1);
    int column = (int)(i / DEPTH % SIDE) + reach * ((int)(tap / DEPTH % 3) - 1);
    bool is_inside = row >= 0 && row < SIDE && column >= 0 && column < SIDE;
    if (!is_inside && b != REPEATS_EDGE)
        return t->is_float || b == PADS_WITH_0 ? 0 : NAN;
    row = row < 0 ? 0 : row < SIDE ? row : SIDE - 1;
    column = column < 0 ? 0 : column < SIDE ? column : SIDE - 1;
    double value = x[(size_t)(row * SIDE + column) * DEPTH + tap % DEPTH];
    return b == READS_UNSIGNED && value < 0 ? value + 256 : value;
}

static inline double toy_sum(const toy *t, size_t k, const double *x, size_t i, bug b)
{
    double sum = 0, pair = 0, zero = t->is_float ? 0 : ZERO + (b == INPUT_ZERO_OFF ? 7 : 0);
    for (size_t tap = 0; tap < TAPS; tap++) {
        size_t swapped = (tap / DEPTH % 3 * 3 + tap / DEPTH / 3) * DEPTH + tap % DEPTH;
        bool swaps = b == SWAPS_KERNEL || b == NO_BIAS_AND_SWAPS_KERNEL;
        double w = narrowed(t, t->weights[k][i % DEPTH][swaps ? swapped : tap]);
        double cell = cell_under(t, x, i, tap, b);
        if (b == HAS_A_WRONG_WEIGHT && i % DEPTH == 6 && tap == 31)
            w = t->is_float ? 0.5 : 100;
        if (b == ROUNDS_OPERANDS) {
            w = nn_round(w, NN_FORMAT_BF16, NN_NEAREST_EVEN);
            cell = nn_round(cell, NN_FORMAT_BF16, NN_NEAREST_EVEN);
        }
        if (isnan(cell) || (b == SKIPS_A_TAP && tap == 44))
            continue;
        sum += (cell - zero) * w;
        pair = (tap % 2 ? pair : 0) + (cell + 128) * w;
        if (b == SATURATES_PAIRS && tap % 2)
            sum += fmax(fmin(pair, 32767), -32768) - pair;
        if (t->is_float)
            sum = nn_round(sum, b == SUMS_IN_F16 ? NN_FORMAT_F16 : NN_FORMAT_F32, NN_NEAREST_EVEN);
    }
    double bias = narrowed(t, t->bias[k][(i + (b == SHIFTS_BIASES)) % DEPTH]);
    sum += bias * (b == NO_BIAS || b == NO_BIAS_AND_SWAPS_KERNEL ? 0 : b == TRIPLE_BIAS ? 3 : 1);
    if (b == WRAPS)
        return sum - 65536 * floor((sum + 32768) / 65536);
    return b == SATURATES ? fmax(fmin(sum, 32767), -32768) : sum;
}

static inline double toy_unrounded(toy *t, size_t k, const double *x, size_t i, bug b)
{
    size_t c = i % DEPTH;
    double v = toy_sum(t, k, x, i, b) * (b == GAINS                                  ? 1.25
                                         : b == NEGATES_CHANNELS && c >= 3 && c <= 5 ? -1
                                                                                     : 1);
    if (!t->is_float)
        v = v * weight_scale(b == FIRST_SCALE ? 0 : c) + (b == OUTPUT_ZERO_OFF ? 1
                                                          : b == LEANS         ? -0.3
                                                          : b == COARSE        ? 0.3 * uniform(t)
                                                                               : 0);
    return (b == NO_ACTIVATION ? v : fmax(v, 0)) + (t->is_float ? 0 : ZERO);
}

static inline double toy_stored(toy *t, double v, size_t i, bug b)
{
    if ((b == ZERO_TAIL && i % DEPTH >= 8) || (b == STOPS_EARLY && i >= 1000))
        return 0;
    if (b == GARBAGE_TAIL && i % DEPTH >= 8)
        return round(uniform(t) * 127);
    if (t->is_float)
        return nn_round(v, t->precision, b == TRUNCATES ? NN_TOWARD_ZERO : NN_NEAREST_EVEN);
    return fmax(fmin(b == FLOORS ? floor(v) : round(v), 127), -128);
}

/* `bugs` has one for each layer. */
static inline void run_toy(toy *t, const bug *bugs)
{
    double *x = t->images[0];
    for (size_t k = 0; k < t->layer_count; k++) {
        double *exact = nn_arena_alloc(test_arena(), VALUES_IN_IMAGE, sizeof *exact);
        for (size_t i = 0; i < VALUES_IN_IMAGE; i++) {
            size_t place = bugs[k] == WRITES_NCHW ? i % DEPTH * SIDE * SIDE + i / DEPTH : i;
            place =
                bugs[k] == ROLLS_ROWS ? (i + (size_t)2 * SIDE * DEPTH) % VALUES_IN_IMAGE : place;
            exact[i] = toy_unrounded(t, k, x, i, bugs[k]);
            t->images[k + 1][place] = toy_stored(t, exact[i], i, bugs[k]);
            exact[i] = bugs[k] == CLIPPED ? fmin(exact[i], 127) : exact[i];
        }
        x = bugs[k] == UNROUNDED || bugs[k] == CLIPPED ? exact : t->images[k + 1];
    }
}

/* `shown` has a bit for each image. */
static inline nn_dump toy_dump(const toy *t, unsigned shown)
{
    const nn_graph *graph = t->model->graphs;
    nn_dump dump = {"toy", nn_arena_alloc(test_arena(), graph->value_count, sizeof(nn_dumped))};
    for (size_t k = 0; k <= t->layer_count; k++) {
        int id = nn_find_value(graph, 3 * (int)k);
        const nn_tensor *like = &graph->values[id].tensor;
        if (shown >> k & 1)
            dump.tensors[id].tensor =
                tensor_of(like->type, like->shape, like->quant, t->images[k], VALUES_IN_IMAGE);
    }
    return dump;
}

static inline nn_diff_result judged(const nn_model *model, const nn_dump *dumps, size_t count,
                                    nn_diff_options options)
{
    nn_diff_result result;
    nn_error error;
    assert_ok(&error, nn_diff(model, dumps, count, &options, &result, test_arena(), &error));
    return result;
}

#define EVERY_IMAGE (~0U)
#define TOY_DIFF(t, shown, ...) toy_diff(t, shown, (const bug[MOST_LAYERS]){__VA_ARGS__})
static inline nn_diff_result toy_diff(toy *t, unsigned shown, const bug *bugs)
{
    run_toy(t, bugs);
    nn_dump dump = toy_dump(t, shown);
    return judged(t->model, &dump, 1, (nn_diff_options){0});
}

static inline void expect_verdict(nn_diff_result r, nn_verdict verdict)
{
    cr_expect(r.verdict == verdict, "%s: %s", nn_verdict_name(r.verdict),
              r.fault_count ? r.faults->evidence : "no fault");
}

static inline void expect_only_fault(nn_diff_result r, size_t layer, const char *cause,
                                     const char *evidence)
{
    cr_assert(r.verdict == NN_VERDICT_FAIL && r.fault_count == 1, "%s: %zu faults", cause,
              r.fault_count);
    cr_expect(r.faults->layer == layer && strcmp(r.faults->cause, cause) == 0, "not %s at %zu: %s",
              cause, layer, r.faults->evidence);
    expect_contains(r.faults->evidence, evidence);
}

#endif
