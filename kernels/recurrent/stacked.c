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
 * A last input may give a back end's y, from which each step then starts. */
#include "kernels/lanes.h"
#include "kernels/scratch.h"

#include <inttypes.h>

enum { INPUT, WEIGHTS, RECURRENT_WEIGHTS, BIASES, LENGTHS, STATE, CELL, PEEPHOLES };
enum { RESULT, LAST_STATE, LAST_CELL };

typedef struct {
    size_t steps, batch, width, directions, units, gates;
} geometry;

/* One sequence in one direction. */
typedef struct {
    const nn_call *call;
    const geometry *g;
    size_t direction, input; /* the position of this step's first input */
    nn_real *state, *next, *cell;
} walker;

typedef struct {
    size_t gates;
    void (*step)(const walker *); /* writes `next` */
} cell_form;

static nn_shape state_shape(const nn_params *params, const geometry *g)
{
    return params->recurrent.time_major ? NN_SHAPE(g->directions, g->batch, g->units)
                                        : NN_SHAPE(g->batch, g->directions, g->units);
}

static nn_status check_operands(nn_setup *s, const geometry *g)
{
    const nn_tensor *const *in = s->in;
    size_t directions = g->directions, rows = g->gates * g->units;
    NN_TRY(nn_require_shape(s, in[RECURRENT_WEIGHTS], NN_SHAPE(directions, rows, g->units),
                            "the recurrent weights"));
    NN_TRY(nn_require_shape(s, in[WEIGHTS], NN_SHAPE(directions, rows, g->width), "the weights"));
    NN_TRY(nn_require_shape(s, in[BIASES], NN_SHAPE(directions, 2 * rows), "the biases"));
    NN_TRY(nn_require_type(s, in[LENGTHS], NN_INTEGERS, "the lengths"));
    NN_TRY(nn_require_shape(s, in[LENGTHS], NN_SHAPE(g->batch), "the lengths"));
    NN_TRY(nn_require_shape(s, in[STATE], state_shape(s->params, g), "the state"));
    if (s->op->outputs.max <= LAST_CELL)
        return NN_OK;
    NN_TRY(nn_require_shape(s, in[CELL], state_shape(s->params, g), "the cell"));
    return nn_require_shape(s, in[PEEPHOLES], NN_SHAPE(directions, 3 * g->units), "the peepholes");
}

static nn_status prepare_stacked(nn_setup *s)
{
    const nn_recurrent_params *p = &s->params->recurrent;
    const size_t *x = s->in[INPUT]->shape.dim;
    geometry *g;
    NN_TRY(nn_require_rank(s, s->in[INPUT], 3, "the input"));
    NN_NEW(s->arena, s->error, g, 1);
    *g = (geometry){x[!p->time_major],
                    x[p->time_major],
                    x[2],
                    p->direction == NN_BOTH_DIRECTIONS ? 2 : 1,
                    nn_last_dim(s->in[RECURRENT_WEIGHTS]),
                    ((const cell_form *)s->op->detail)->gates};
    NN_REQUIRE(s, g->units > 0 && g->width > 0, "it has no units, or no inputs");
    NN_TRY(check_operands(s, g));
    s->state = g;
    s->units = g->directions * g->batch;
    NN_TRY(nn_reserve(s, 3 * g->units, sizeof(nn_real)));
    for (size_t k = LAST_STATE; k < s->op->outputs.max; k++)
        NN_TRY(nn_set_output(s, k, state_shape(s->params, g)));
    nn_shape y = p->time_major ? NN_SHAPE(g->steps, g->directions, g->batch, g->units)
                               : NN_SHAPE(g->batch, g->steps, g->directions, g->units);
    NN_TRY(nn_require_shape(s, s->in[s->op->inputs.max - 1], y, "the observed output"));
    return nn_set_output(s, RESULT, y);
}

static nn_real apply(const walker *w, int which, nn_real x)
{
    const nn_math *math = w->call->math;
    const nn_gate_function *f = &w->call->params->recurrent.functions[w->direction][which];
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

static nn_real gate_from(const walker *w, int which, nn_real x)
{
    double clip = w->call->params->recurrent.cell_clip;
    return apply(w, which, clip > 0 ? nn_clamp(x, -clip, clip) : x);
}

/* A row of the weights times the input, or of the recurrent weights times `state`, with its bias.
 */
static nn_real weighted(const walker *w, size_t gate, size_t unit, const nn_real *state)
{
    const nn_call *c = w->call;
    size_t rows = w->g->gates * w->g->units, row = gate * w->g->units + unit;
    size_t length = state ? w->g->units : w->g->width, first = (w->direction * rows + row) * length;
    nn_sum sum;
    nn_sum_start(&sum, c->math);
    if (c->in[BIASES])
        nn_sum_bias(&sum,
                    nn_real_at(c->in[BIASES], (2 * w->direction + (state != NULL)) * rows + row));
    if (!state)
        nn_sum_dot(&sum, (nn_strip){c->in[INPUT], w->input, 1},
                   (nn_strip){c->in[WEIGHTS], first, 1}, length);
    for (size_t n = 0; state && n < length; n++)
        nn_sum_mac(&sum, state[n], nn_real_at(c->in[RECURRENT_WEIGHTS], first + n));
    return nn_sum_total(&sum);
}

static nn_real drive(const walker *w, size_t gate, size_t unit, const nn_real *state)
{
    return nn_add(w->call->math, weighted(w, gate, unit, NULL), weighted(w, gate, unit, state));
}

static void step_rnn(const walker *w)
{
    for (size_t u = 0; u < w->g->units; u++)
        w->next[u] = gate_from(w, 0, drive(w, 0, u, w->state));
}

static void step_gru(const walker *w)
{
    enum { UPDATE, RESET, CANDIDATE };
    const nn_math *m = w->call->math;
    bool resets_last = w->call->params->recurrent.resets_last;
    nn_real *reset = w->cell;
    for (size_t u = 0; u < w->g->units; u++) {
        reset[u] = gate_from(w, 0, drive(w, RESET, u, w->state));
        if (!resets_last)
            reset[u] = nn_mul(m, reset[u], w->state[u]);
    }
    for (size_t u = 0; u < w->g->units; u++) {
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
    const nn_call *c = w->call;
    nn_real x = drive(w, gate, unit, w->state);
    if (c->in[PEEPHOLES]) {
        nn_real weight =
            nn_real_at(c->in[PEEPHOLES], (w->direction * 3 + gate) * w->g->units + unit);
        x = nn_add(c->math, x, nn_mul(c->math, weight, w->cell[unit]));
    }
    return gate_from(w, 0, x);
}

static void step_lstm(const walker *w)
{
    enum { ADMIT, EMIT, FORGET, CANDIDATE };
    const nn_math *m = w->call->math;
    for (size_t u = 0; u < w->g->units; u++) {
        nn_real admitted = peeping_gate(w, ADMIT, u);
        nn_real kept = w->call->params->recurrent.couples_gates ? nn_sub(m, nn_exact(1), admitted)
                                                                : peeping_gate(w, FORGET, u);
        nn_real candidate = gate_from(w, 1, drive(w, CANDIDATE, u, w->state));
        w->cell[u] = nn_add(m, nn_mul(m, kept, w->cell[u]), nn_mul(m, admitted, candidate));
        w->next[u] = nn_mul(m, peeping_gate(w, EMIT, u), apply(w, 2, w->cell[u]));
    }
}

static void load_row(const walker *w, const nn_tensor *from, size_t row, nn_real *to)
{
    for (size_t u = 0; u < w->g->units; u++)
        to[u] = from ? nn_real_at(from, row * w->g->units + u) : nn_exact(0);
}

static void store_row(const walker *w, nn_tensor *to, size_t row, const nn_real *from)
{
    for (size_t u = 0; to && u < w->g->units; u++)
        nn_store_real(w->call->math, to, row * w->g->units + u, from ? from[u] : nn_exact(0));
}

static void walk_sequence(walker *w, size_t item, size_t length)
{
    const nn_call *c = w->call;
    const geometry *g = w->g;
    const nn_tensor *observed = c->in[c->op->inputs.max - 1];
    bool time_major = c->params->recurrent.time_major, has_cell = c->op->outputs.max > LAST_CELL;
    bool backwards = w->direction == 1 || c->params->recurrent.direction == NN_BACKWARDS;
    size_t slot = time_major ? w->direction * g->batch + item : item * g->directions + w->direction;
    load_row(w, c->in[STATE], slot, w->state);
    load_row(w, has_cell ? c->in[CELL] : NULL, slot, w->cell);
    for (size_t n = 0; n < g->steps; n++) {
        size_t t = backwards && n < length ? length - 1 - n : n;
        size_t line = time_major ? t * g->batch + item : item * g->steps + t;
        if (n < length) {
            w->input = line * g->width;
            ((const cell_form *)c->op->detail)->step(w);
            nn_real *spent = w->state;
            w->state = w->next;
            w->next = spent;
        }
        size_t row =
            time_major ? t * g->directions * g->batch + slot : line * g->directions + w->direction;
        store_row(w, c->out[RESULT], row, n < length ? w->state : NULL);
        if (observed && n + 1 < length)
            load_row(w, observed, row, w->state);
    }
    store_row(w, c->out[LAST_STATE], slot, length > 0 ? w->state : NULL);
    store_row(w, has_cell ? c->out[LAST_CELL] : NULL, slot, length > 0 ? w->cell : NULL);
}

static nn_status run_stacked(const nn_call *c, size_t begin, size_t end)
{
    const geometry *g = c->state;
    nn_real *room = c->scratch;
    for (size_t i = begin; i < end; i++) {
        size_t item = i % g->batch;
        int64_t length = c->in[LENGTHS] ? nn_int_at(c->in[LENGTHS], item) : (int64_t)g->steps;
        NN_REQUIRE(c, length >= 0 && length <= (int64_t)g->steps,
                   "a length is %" PRId64 ", and there are %zu steps", length, g->steps);
        walker w = {c, g, i / g->batch, 0, room, room + g->units, room + 2 * g->units};
        walk_sequence(&w, item, (size_t)length);
    }
    return NN_OK;
}

#define STACKED(label, last_input, last_output, ...)                                               \
    {                                                                                              \
        .name = (label), .inputs = {3, (last_input) + 2}, .outputs = {1, (last_output) + 1},       \
        .types = NN_FLOATS | NN_QUANTIZED, .family = NN_FAMILY_RECURRENT,                          \
        .detail = &(const cell_form){__VA_ARGS__}, .prepare = prepare_stacked, .run = run_stacked  \
    }

const nn_op nn_op_stacked_rnn = STACKED("STACKED_RNN", STATE, LAST_STATE, 1, step_rnn);
const nn_op nn_op_stacked_gru = STACKED("STACKED_GRU", STATE, LAST_STATE, 3, step_gru);
const nn_op nn_op_stacked_lstm = STACKED("STACKED_LSTM", PEEPHOLES, LAST_CELL, 4, step_lstm);
