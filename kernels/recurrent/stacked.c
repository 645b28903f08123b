/* STACKED_RNN, STACKED_GRU and STACKED_LSTM, whose gates and directions share their operands:
 *
 *   x [steps, batch, width], weights [directions, gates * units, width],
 *   recurrent weights [directions, gates * units, units], biases? [directions, 2 * gates * units],
 *   lengths? [batch], state? and cell? [directions, batch, units], peepholes? [directions, 3 *
 * units]
 *   -> y [steps, directions, batch, units], state?, cell?
 *
 * Without `time_major` the batch is the first axis of each. A GRU's gates are update, reset and
 * candidate; an LSTM's are input, output, forget and cell. `cell_clip` bounds what each gate's
 * function is given. Past a sequence's length y is 0, and so is the state of an empty sequence.
 *
 * With `vector_rounding`, a time-major LSTM rounds the whole input, and at each step the states of
 * the whole batch, to bytes.
 *
 * A last input may give a back end's y, from which each step then starts. */
#include "kernels/recurrent/stacked.h"

#include "kernels/lanes.h"
#include "kernels/recurrent/byte_range.h"
#include "kernels/scratch.h"

#include <inttypes.h>
#include <string.h>

enum { RESULT, LAST_STATE, LAST_CELL };

typedef struct {
    nn_stacked_place at;
    size_t length;
    nn_real *x, *state, *next, *cell;
    size_t input; /* the position of this step's first input */
} walker;

typedef struct {
    size_t gates;
    void (*step)(const walker *); /* writes `next` */
} cell_form;

static bool rounds_vectors(const nn_params *params)
{
    return params->recurrent.vector_rounding != NN_VECTORS_AS_GIVEN;
}

static nn_shape state_shape(const nn_params *params, const nn_stacked *g)
{
    return params->recurrent.time_major ? NN_SHAPE(g->directions, g->batch, g->units)
                                        : NN_SHAPE(g->batch, g->directions, g->units);
}

static nn_status check_operands(nn_setup *s, const nn_stacked *g)
{
    const nn_tensor *const *in = s->in;
    size_t directions = g->directions, rows = g->gates * g->units;
    NN_TRY(nn_require_shape(s, in[NN_STACKED_RECURRENT_WEIGHTS],
                            NN_SHAPE(directions, rows, g->units), "the recurrent weights"));
    NN_TRY(nn_require_shape(s, in[NN_STACKED_WEIGHTS], NN_SHAPE(directions, rows, g->width),
                            "the weights"));
    NN_TRY(
        nn_require_shape(s, in[NN_STACKED_BIASES], NN_SHAPE(directions, 2 * rows), "the biases"));
    NN_TRY(nn_require_type(s, in[NN_STACKED_LENGTHS], NN_INTEGERS, "the lengths"));
    NN_TRY(nn_require_shape(s, in[NN_STACKED_LENGTHS], NN_SHAPE(g->batch), "the lengths"));
    NN_TRY(nn_require_shape(s, in[NN_STACKED_STATE], state_shape(s->params, g), "the state"));
    if (s->op->outputs.max <= LAST_CELL)
        return NN_OK;
    NN_TRY(nn_require_shape(s, in[NN_STACKED_CELL], state_shape(s->params, g), "the cell"));
    return nn_require_shape(s, in[NN_STACKED_PEEPHOLES], NN_SHAPE(directions, 3 * g->units),
                            "the peepholes");
}

static nn_status prepare_stacked(nn_setup *s)
{
    const nn_recurrent_params *p = &s->params->recurrent;
    const size_t *x = s->in[NN_STACKED_INPUT]->shape.dim;
    nn_stacked *g;
    NN_TRY(nn_require_rank(s, s->in[NN_STACKED_INPUT], 3, "the input"));
    NN_NEW(s->arena, s->error, g, 1);
    *g = (nn_stacked){x[!p->time_major],
                      x[p->time_major],
                      x[2],
                      p->direction == NN_BOTH_DIRECTIONS ? 2 : 1,
                      nn_last_dim(s->in[NN_STACKED_RECURRENT_WEIGHTS]),
                      ((const cell_form *)s->op->detail)->gates};
    NN_REQUIRE(s, g->units > 0 && g->width > 0, "it has no units, or no inputs");
    NN_TRY(check_operands(s, g));
    s->state = g;
    g->together = rounds_vectors(s->params) && g->batch > 0 ? g->batch : 1;
    s->units = g->directions * g->batch / g->together;
    NN_TRY(nn_reserve(s, g->width + g->units * (1 + 2 * g->together), sizeof(nn_real)));
    for (size_t k = LAST_STATE; k < s->op->outputs.max; k++)
        NN_TRY(nn_set_output(s, k, state_shape(s->params, g)));
    nn_shape y = p->time_major ? NN_SHAPE(g->steps, g->directions, g->batch, g->units)
                               : NN_SHAPE(g->batch, g->steps, g->directions, g->units);
    NN_TRY(nn_require_shape(s, s->in[s->op->inputs.max - 1], y, "the observed output"));
    return nn_set_output(s, RESULT, y);
}

nn_real nn_apply_gate_function(const nn_math *math, const nn_gate_function *f, nn_real x)
{
    nn_real alpha = nn_exact(f->alpha), beta = nn_exact(f->beta);
    switch (f->curve) {
    /* Back ends use rational approximations, whose error is absolute. */
    case NN_GATE_SIGMOID: return nn_widen(math, nn_logistic(math, x), NN_FUNCTION_ROUNDINGS, 1);
    case NN_GATE_TANH: return nn_widen(math, nn_tanh(math, x), NN_FUNCTION_ROUNDINGS, 1);
    case NN_GATE_RELU: return nn_clamp(x, 0, HUGE_VAL);
    case NN_GATE_LEAKY_RELU: return nn_leak(math, x, alpha);
    case NN_GATE_SCALED_TANH: return nn_mul(math, alpha, nn_tanh(math, nn_mul(math, beta, x)));
    case NN_GATE_AFFINE: return nn_add(math, nn_mul(math, alpha, x), beta);
    default: return nn_clamp(nn_add(math, nn_mul(math, alpha, x), beta), 0, 1);
    }
}

static nn_real apply(const walker *w, int which, nn_real x)
{
    const nn_call *c = w->at.call;
    return nn_apply_gate_function(c->math, &c->params->recurrent.functions[w->at.direction][which],
                                  x);
}

static nn_real gate_from(const walker *w, int which, nn_real x)
{
    double clip = w->at.call->params->recurrent.cell_clip;
    return apply(w, which, clip > 0 ? nn_clamp(x, -clip, clip) : x);
}

/* A row of the weights times the input, or of the recurrent weights times `state`, with its bias.
 */
static nn_real weighted(const walker *w, size_t gate, size_t unit, const nn_real *state)
{
    const nn_call *c = w->at.call;
    size_t rows = w->at.g->gates * w->at.g->units, row = gate * w->at.g->units + unit;
    size_t length = state ? w->at.g->units : w->at.g->width,
           first = (w->at.direction * rows + row) * length;
    nn_sum sum;
    nn_sum_start(&sum, c->math);
    if (c->in[NN_STACKED_BIASES])
        nn_sum_bias(&sum, nn_real_at(c->in[NN_STACKED_BIASES],
                                     (2 * w->at.direction + (state != NULL)) * rows + row));
    if (!state && !rounds_vectors(c->params)) {
        nn_sum_dot(&sum, (nn_strip){c->in[NN_STACKED_INPUT], w->input, 1},
                   (nn_strip){c->in[NN_STACKED_WEIGHTS], first, 1}, length);
        return nn_sum_total(&sum);
    }
    for (size_t n = 0; n < length; n++)
        nn_sum_mac(&sum, state ? state[n] : w->x[n],
                   nn_real_at(c->in[state ? NN_STACKED_RECURRENT_WEIGHTS : NN_STACKED_WEIGHTS],
                              first + n));
    return nn_sum_total(&sum);
}

static nn_real drive(const walker *w, size_t gate, size_t unit, const nn_real *state)
{
    return nn_add(w->at.call->math, weighted(w, gate, unit, NULL), weighted(w, gate, unit, state));
}

static void step_rnn(const walker *w)
{
    for (size_t u = 0; u < w->at.g->units; u++)
        w->next[u] = gate_from(w, 0, drive(w, 0, u, w->state));
}

static void step_gru(const walker *w)
{
    enum { UPDATE, RESET, CANDIDATE };
    const nn_math *m = w->at.call->math;
    bool resets_last = w->at.call->params->recurrent.resets_last;
    nn_real *reset = w->cell;
    for (size_t u = 0; u < w->at.g->units; u++) {
        reset[u] = gate_from(w, 0, drive(w, RESET, u, w->state));
        if (!resets_last)
            reset[u] = nn_mul(m, reset[u], w->state[u]);
    }
    for (size_t u = 0; u < w->at.g->units; u++) {
        nn_real memory = resets_last ? nn_mul(m, reset[u], weighted(w, CANDIDATE, u, w->state))
                                     : weighted(w, CANDIDATE, u, reset);
        nn_real candidate = gate_from(w, 1, nn_add(m, weighted(w, CANDIDATE, u, NULL), memory));
        nn_real update = gate_from(w, 0, drive(w, UPDATE, u, w->state));
        w->next[u] = nn_add(m, nn_mul(m, nn_sub(m, nn_exact(1), update), candidate),
                            nn_mul(m, update, w->state[u]));
    }
}

static nn_real peeping_gate(const walker *w, size_t gate, size_t unit)
{
    const nn_call *c = w->at.call;
    nn_real x = drive(w, gate, unit, w->state);
    if (c->in[NN_STACKED_PEEPHOLES]) {
        nn_real weight = nn_real_at(c->in[NN_STACKED_PEEPHOLES],
                                    (w->at.direction * 3 + gate) * w->at.g->units + unit);
        x = nn_add(c->math, x, nn_mul(c->math, weight, w->cell[unit]));
    }
    return gate_from(w, 0, x);
}

static void step_lstm(const walker *w)
{
    enum { ADMIT, EMIT, FORGET, CANDIDATE };
    const nn_math *m = w->at.call->math;
    for (size_t u = 0; u < w->at.g->units; u++) {
        nn_real admitted = peeping_gate(w, ADMIT, u);
        nn_real kept = w->at.call->params->recurrent.couples_gates
                           ? nn_sub(m, nn_exact(1), admitted)
                           : peeping_gate(w, FORGET, u);
        nn_real candidate = gate_from(w, 1, drive(w, CANDIDATE, u, w->state));
        w->cell[u] = nn_add(m, nn_mul(m, kept, w->cell[u]), nn_mul(m, admitted, candidate));
        w->next[u] = nn_mul(m, peeping_gate(w, EMIT, u), apply(w, 2, w->cell[u]));
    }
}

static void load_row(const walker *w, const nn_tensor *from, size_t row, nn_real *to)
{
    for (size_t u = 0; u < w->at.g->units; u++)
        to[u] = from ? nn_real_at(from, row * w->at.g->units + u) : nn_exact(0);
}

static void store_row(const walker *w, nn_tensor *to, size_t row, const nn_real *from)
{
    for (size_t u = 0; to && u < w->at.g->units; u++)
        nn_store_real(w->at.call->math, to, row * w->at.g->units + u, from ? from[u] : nn_exact(0));
}

/* The ranges of the input and of the state, where these are rounded to bytes. */
typedef struct {
    nn_byte_range input, state;
} byte_ranges;

/* ONNX Runtime's threads share out a batch, and each takes the range of its own states. */
static nn_real as_weighed(const walker *w, const nn_byte_range *range, nn_real x, bool is_state)
{
    if (!rounds_vectors(w->at.call->params))
        return x;
    return w->at.call->out[RESULT]->type == NN_SHADOW
               ? nn_bounded_in(range, x, is_state && w->at.g->batch > 1)
               : nn_rounded_in(range, x);
}

static void take_step(walker *w, size_t n, const byte_ranges *ranges)
{
    const nn_call *c = w->at.call;
    const nn_tensor *observed = c->in[c->op->inputs.max - 1];
    bool backwards = w->at.direction == 1 || c->params->recurrent.direction == NN_BACKWARDS;
    size_t t = backwards && n < w->length ? w->length - 1 - n : n;
    if (n < w->length) {
        w->input = nn_stacked_input_row(&w->at, t) * w->at.g->width;
        for (size_t k = 0; k < w->at.g->width; k++)
            w->x[k] = as_weighed(w, &ranges->input,
                                 nn_real_at(c->in[NN_STACKED_INPUT], w->input + k), false);
        for (size_t u = 0; u < w->at.g->units; u++)
            w->state[u] = as_weighed(w, &ranges->state, w->state[u], true);
        ((const cell_form *)c->op->detail)->step(w);
        memcpy(w->state, w->next, w->at.g->units * sizeof *w->state);
    }
    store_row(w, c->out[RESULT], nn_stacked_result_row(&w->at, t), n < w->length ? w->state : NULL);
    if (observed && n + 1 < w->length)
        load_row(w, observed, nn_stacked_result_row(&w->at, t), w->state);
}

/* Sequence i counts through the items of each direction. Its length must have been checked. */
static walker walker_of(const nn_call *c, size_t i)
{
    const nn_stacked *g = c->state;
    size_t item = i % g->batch;
    nn_real *x = c->scratch, *next = x + g->width,
            *state = next + g->units * (1 + i % g->together * 2);
    return (walker){
        {c, g, i / g->batch, item}, nn_stacked_length(c, item), x, state, next, state + g->units};
}

/* Over the steps of the longest sequence, which for the others takes in their padding. */
static nn_byte_range input_range(const nn_call *c)
{
    const nn_stacked *g = c->state;
    nn_byte_range range = {0};
    size_t longest = 0;
    for (size_t i = 0; i < g->batch; i++)
        longest = walker_of(c, i).length > longest ? walker_of(c, i).length : longest;
    for (size_t i = 0; i < longest * g->batch * g->width; i++)
        nn_take_in(&range, nn_real_at(c->in[NN_STACKED_INPUT], i));
    return range;
}

static nn_byte_range state_range(const nn_call *c, size_t first, size_t n)
{
    const nn_stacked *g = c->state;
    nn_byte_range range = {0};
    for (size_t i = first; i < first + g->together; i++) {
        walker w = walker_of(c, i);
        for (size_t u = 0; n <= w.length && u < g->units; u++)
            nn_take_in(&range, w.state[u]);
    }
    return range;
}

static void walk_together(const nn_call *c, size_t first)
{
    const nn_stacked *g = c->state;
    bool has_cell = c->op->outputs.max > LAST_CELL, rounds = rounds_vectors(c->params);
    byte_ranges ranges = {rounds ? input_range(c) : (nn_byte_range){0}};
    for (size_t i = first; i < first + g->together; i++) {
        walker w = walker_of(c, i);
        load_row(&w, c->in[NN_STACKED_STATE], nn_stacked_state_row(&w.at), w.state);
        load_row(&w, has_cell ? c->in[NN_STACKED_CELL] : NULL, nn_stacked_state_row(&w.at), w.cell);
    }
    for (size_t n = 0; n < g->steps; n++) {
        if (rounds)
            ranges.state = state_range(c, first, n);
        for (size_t i = first; i < first + g->together; i++) {
            walker w = walker_of(c, i);
            take_step(&w, n, &ranges);
        }
    }
    for (size_t i = first; i < first + g->together; i++) {
        walker w = walker_of(c, i);
        store_row(&w, c->out[LAST_STATE], nn_stacked_state_row(&w.at),
                  w.length > 0 ? w.state : NULL);
        store_row(&w, has_cell ? c->out[LAST_CELL] : NULL, nn_stacked_state_row(&w.at),
                  w.length > 0 ? w.cell : NULL);
    }
}

nn_status nn_check_stacked_lengths(const nn_call *c)
{
    const nn_stacked *g = c->state;
    for (size_t item = 0; c->in[NN_STACKED_LENGTHS] && item < g->batch; item++) {
        int64_t length = nn_int_at(c->in[NN_STACKED_LENGTHS], item);
        NN_REQUIRE(c, length >= 0 && length <= (int64_t)g->steps,
                   "a length is %" PRId64 ", and there are %zu steps", length, g->steps);
    }
    return NN_OK;
}

static nn_status run_stacked(const nn_call *c, size_t begin, size_t end)
{
    const nn_stacked *g = c->state;
    NN_TRY(nn_check_stacked_lengths(c));
    for (size_t unit = begin; unit < end; unit++)
        walk_together(c, unit * g->together);
    return NN_OK;
}

#define STACKED(label, last_input, last_output, ...)                                               \
    {                                                                                              \
        .name = (label), .inputs = {3, (last_input) + 2}, .outputs = {1, (last_output) + 1},       \
        .types = NN_FLOATS | NN_QUANTIZED, .family = NN_FAMILY_RECURRENT,                          \
        .detail = &(const cell_form){__VA_ARGS__}, .prepare = prepare_stacked, .run = run_stacked  \
    }

const nn_op nn_op_stacked_rnn = STACKED("STACKED_RNN", NN_STACKED_STATE, LAST_STATE, 1, step_rnn);
const nn_op nn_op_stacked_gru = STACKED("STACKED_GRU", NN_STACKED_STATE, LAST_STATE, 3, step_gru);
const nn_op nn_op_stacked_lstm =
    STACKED("STACKED_LSTM", NN_STACKED_PEEPHOLES, LAST_CELL, 4, step_lstm);
