/* ONNX's RNN, GRU and LSTM in float32. */
#include "kernels/recurrent/stacked.h"
#include "kernels/fast/recurrent/floats.h"
#include "kernels/fast/recurrent/plans.h"

enum { GRU_GATES = 3, STACKED_ARRAYS = 5 };

typedef struct {
    nn_float_plan floats;
    /* A GRU that resets first weighs another vector for its last gate. */
    nn_vector_matrix input[2], recurrent[2], after_reset[2];
    size_t steps_at_once;
} stacked_plan;

typedef struct {
    const nn_call *c;
    const stacked_plan *plan;
    size_t direction, units;
    const float *recurrent_bias;
    float *h, *cell, *of_state, *gates, *spare, *of_inputs;
} stacked_run;

static void apply_function(const stacked_run *r, int which, const float *x, float *y, size_t count)
{
    const nn_gate_function *f = &r->c->params->recurrent.functions[r->direction][which];
    nn_activation activation = f->curve == NN_GATE_SIGMOID ? NN_ACTIVATION_SIGMOID
                               : f->curve == NN_GATE_TANH  ? NN_ACTIVATION_TANH
                                                           : NN_ACTIVATION_RELU;
    if (f->curve <= NN_GATE_RELU) {
        nn_activate_floats(&r->plan->floats, activation, x, y, count);
        return;
    }
    for (size_t i = 0; i < count; i++)
        y[i] = (float)nn_apply_gate_function(r->c->math, f, nn_exact(x[i])).value;
}

/* Of `count` gates from `gate` on, whose sums are in `z`. */
static const float *open_gates(const stacked_run *r, int which, float *z, size_t gate, size_t count)
{
    size_t first = gate * r->units;
    nn_clip_floats(z + first, r->c->params->recurrent.cell_clip, count * r->units);
    apply_function(r, which, z + first, r->gates + first, count * r->units);
    return r->gates + first;
}

static void finish_gru(const stacked_run *r, float *z)
{
    enum { UPDATE, RESET, CANDIDATE };
    const nn_vector_matrix *after_reset = &r->plan->after_reset[r->direction];
    size_t units = r->units, last = CANDIDATE * units;
    nn_add_floats(z, r->of_state, last);
    const float *update = open_gates(r, 0, z, UPDATE, 2), *reset = update + RESET * units;
    float *memory = r->of_state + last, *kept = after_reset->outputs ? r->spare : memory;
    for (size_t u = 0; u < units; u++)
        kept[u] = reset[u] * (after_reset->outputs ? r->h[u] : memory[u]);
    if (after_reset->outputs)
        nn_weigh_floats(r->c, after_reset, (nn_float_rows){kept, 1},
                        r->recurrent_bias ? r->recurrent_bias + last : NULL, NULL, memory);
    nn_add_floats(z + last, memory, units);
    const float *candidate = open_gates(r, 1, z, CANDIDATE, 1);
    for (size_t u = 0; u < units; u++)
        r->h[u] = (1 - update[u]) * candidate[u] + update[u] * r->h[u];
}

static const float *open_peeping_gate(const stacked_run *r, float *z, size_t gate)
{
    const nn_tensor *peepholes = r->c->in[NN_STACKED_PEEPHOLES];
    for (size_t u = 0, first = (r->direction * 3 + gate) * r->units; peepholes && u < r->units; u++)
        z[gate * r->units + u] += ((const float *)peepholes->data)[first + u] * r->cell[u];
    return open_gates(r, 0, z, gate, 1);
}

static void finish_stacked_lstm(const stacked_run *r, float *z)
{
    enum { ADMIT, EMIT, FORGET, CANDIDATE };
    nn_add_floats(z, r->of_state, NN_GATES * r->units);
    const float *admitted = open_peeping_gate(r, z, ADMIT);
    const float *kept =
        r->c->params->recurrent.couples_gates ? NULL : open_peeping_gate(r, z, FORGET);
    const float *candidate = open_gates(r, 1, z, CANDIDATE, 1);
    for (size_t u = 0; u < r->units; u++)
        r->cell[u] = (kept ? kept[u] : 1 - admitted[u]) * r->cell[u] + admitted[u] * candidate[u];
    const float *emitted = open_peeping_gate(r, z, EMIT);
    apply_function(r, 2, r->cell, r->h, r->units);
    for (size_t u = 0; u < r->units; u++)
        r->h[u] *= emitted[u];
}

static void take_stacked_step(const stacked_run *r, size_t gates, float *z)
{
    nn_weigh_floats(r->c, &r->plan->recurrent[r->direction], (nn_float_rows){r->h, 1},
                    r->recurrent_bias, NULL, r->of_state);
    if (gates == NN_GATES) {
        finish_stacked_lstm(r, z);
    } else if (gates == GRU_GATES) {
        finish_gru(r, z);
    } else {
        nn_add_floats(z, r->of_state, r->units);
        memcpy(r->h, open_gates(r, 0, z, 0, 1), r->units * sizeof *z);
    }
}

static void run_stacked_item(stacked_run *r, size_t item)
{
    const nn_call *c = r->c;
    const nn_stacked *g = c->state;
    const nn_float_plan *floats = &r->plan->floats;
    const nn_stacked_place at = {c, g, r->direction, item};
    const nn_tensor *biases = c->in[NN_STACKED_BIASES];
    size_t units = g->units, count = g->gates * units, length = nn_stacked_length(c, item);
    size_t state = nn_stacked_state_row(&at) * units;
    bool backwards = r->direction == 1 || c->params->recurrent.direction == NN_BACKWARDS;
    bool has_cell = g->gates == NN_GATES;
    const float *bias = biases ? (const float *)biases->data + 2 * r->direction * count : NULL;
    r->recurrent_bias = bias ? bias + count : NULL;
    nn_load_floats(r->h, length > 0 ? c->in[NN_STACKED_STATE] : NULL, state, units);
    nn_load_floats(r->cell, has_cell && length > 0 ? c->in[NN_STACKED_CELL] : NULL, state, units);

    nn_float_rows x = {.stride = c->params->recurrent.time_major ? g->batch * g->width : g->width};
    for (size_t done = 0; done < length; done += x.count) {
        x.count = nn_smaller(r->plan->steps_at_once, length - done);
        size_t first = backwards ? length - done - x.count : done;
        x.first = (const float *)c->in[0]->data + nn_stacked_input_row(&at, first) * g->width;
        nn_weigh_floats(c, &r->plan->input[r->direction], x, bias, NULL, r->of_inputs);
        for (size_t n = 0; n < x.count; n++) {
            size_t row = backwards ? x.count - 1 - n : n;
            take_stacked_step(r, g->gates, r->of_inputs + row * count);
            nn_store_floats(floats, r->h, c->out[0],
                            nn_stacked_result_row(&at, first + row) * units, units);
        }
    }
    for (size_t step = length; step < g->steps; step++)
        nn_store_zeros(c->out[0], nn_stacked_result_row(&at, step) * units, units);
    nn_store_floats(floats, r->h, c->out[1], state, units);
    nn_store_floats(floats, r->cell, has_cell ? c->out[2] : NULL, state, units);
}

static nn_status run_stacked_cells(const nn_call *c, size_t begin, size_t end)
{
    const nn_stacked *g = c->state;
    NN_TRY(nn_check_stacked_lengths(c));
    float *f = c->scratch;
    size_t n = g->gates * g->units;
    stacked_run r = {c,         c->fast_state, .units = g->units,     .h = f, f + n, f + 2 * n,
                     f + 3 * n, f + 4 * n,     f + STACKED_ARRAYS * n};
    for (size_t unit = begin; unit < end; unit++) {
        r.direction = unit / g->batch;
        run_stacked_item(&r, unit % g->batch);
    }
    return NN_OK;
}

nn_status nn_plan_stacked_cells(const nn_setup *s, nn_fast_plan *offer)
{
    const nn_stacked *g = s->state;
    stacked_plan plan = {0};
    if ((s->op != &nn_op_stacked_rnn && s->op != &nn_op_stacked_gru &&
         s->op != &nn_op_stacked_lstm) ||
        s->params->recurrent.vector_rounding != NN_VECTORS_AS_GIVEN ||
        s->in[s->op->inputs.max - 1] || !nn_start_float_plan(s, offer->isa, &plan.floats) ||
        !nn_can_pack((nn_weight_rows){s->in + NN_STACKED_WEIGHTS, 2}, false))
        return NN_OK;
    for (size_t k = 0; k < s->in_count; k++)
        if (s->in[k] && k != NN_STACKED_LENGTHS && s->in[k]->type != NN_F32)
            return NN_OK;
    size_t count = g->gates * g->units;
    size_t later = g->gates == GRU_GATES && !s->params->recurrent.resets_last ? g->units : 0;
    const nn_tensor *const *recurrent = s->in + NN_STACKED_RECURRENT_WEIGHTS;
    for (size_t n = 0, first = 0; n < g->directions; n++, first += count) {
        NN_TRY(nn_pack_matrix(s, offer->isa,
                              (nn_weight_rows){s->in + NN_STACKED_WEIGHTS, 1, first, count},
                              &plan.input[n]));
        NN_TRY(nn_pack_matrix(s, offer->isa, (nn_weight_rows){recurrent, 1, first, count - later},
                              &plan.recurrent[n]));
        if (later > 0)
            NN_TRY(nn_pack_matrix(s, offer->isa,
                                  (nn_weight_rows){recurrent, 1, first + count - later, later},
                                  &plan.after_reset[n]));
    }
    plan.steps_at_once = nn_smaller(NN_STEPS_AT_ONCE, g->steps);
    offer->run = run_stacked_cells;
    offer->units = s->units;
    offer->scratch_bytes = (STACKED_ARRAYS + plan.steps_at_once) * count * sizeof(float);
    return nn_keep_state(s, &plan, sizeof plan, offer);
}
