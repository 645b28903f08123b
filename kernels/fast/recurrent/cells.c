/* TFLite's and NNAPI's LSTMs and RNNs, in float32 and of dynamic range. All the gates' weights make
 * one matrix. An RNN is a cell with one gate. */
#include "kernels/fast/recurrent/floats.h"
#include "kernels/fast/recurrent/plans.h"
#include "kernels/recurrent/lstm_operands.h"
#include "kernels/recurrent/rnn.h"

typedef struct {
    size_t units, outputs, first_gate, gates;
    nn_vector_matrix input, aux, recurrent, projection;
    float *biases[NN_GATES], *peepholes[NN_GATES], *norms[NN_GATES], *projection_bias;
} float_cell;

typedef struct {
    nn_float_plan floats;
    float_cell cells[2];
    size_t steps_at_once, room; /* the floats of all the gates, or of the output if that is more */
} cells_plan;

typedef struct {
    const nn_call *c;
    const nn_float_plan *floats;
    const float_cell *cell;
    float *h, *state, *sums, *gates, *products, *of_inputs, *of_aux;
    void *spare;
} cell_run;

enum { STEP_ARRAYS = 5 };

static bool is_lstm(const nn_op *op)
{
    return ((const nn_recurrence *)op->detail)->cell->gates == NN_GATES;
}

static void normalize_gate(const cell_run *r, int gate, float *z)
{
    const nn_loops *loops = r->floats->loops;
    size_t units = r->cell->units;
    float mean, variance;
    loops->sum_rows(z, NULL, false, 1, units, &mean);
    mean /= (float)units;
    for (size_t i = 0; i < units; i++)
        z[i] -= mean;
    loops->sum_rows(z, z, r->c->math->mode == NN_MATH_FUSED, 1, units, &variance);
    float factor = 1 / sqrtf(variance / (float)units + 1e-8F);
    for (size_t i = 0; i < units; i++)
        z[i] = r->cell->norms[gate][i] * (z[i] * factor) + r->cell->biases[gate][i];
}

static const float *finish_gate(const cell_run *r, int gate)
{
    const float_cell *cell = r->cell;
    size_t first = ((size_t)gate - cell->first_gate) * cell->units;
    float *z = r->sums + first;
    for (size_t i = 0; cell->peepholes[gate] && i < cell->units; i++)
        z[i] += cell->peepholes[gate][i] * r->state[i];
    if (cell->norms[gate])
        normalize_gate(r, gate, z);
    nn_activate_floats(r->floats,
                       gate == NN_CELL_GATE ? r->c->params->activation : NN_ACTIVATION_SIGMOID, z,
                       r->gates + first, cell->units);
    return r->gates + first;
}

static void finish_lstm(const cell_run *r)
{
    const float_cell *cell = r->cell;
    const nn_params *params = r->c->params;
    const float *forget = finish_gate(r, NN_FORGET_GATE), *update = finish_gate(r, NN_CELL_GATE);
    const float *input = cell->first_gate == NN_INPUT_GATE ? finish_gate(r, NN_INPUT_GATE) : NULL;
    for (size_t i = 0; i < cell->units; i++)
        r->state[i] = forget[i] * r->state[i] + update[i] * (input ? input[i] : 1 - forget[i]);
    nn_clip_floats(r->state, params->recurrent.cell_clip, cell->units);

    const float *output = finish_gate(r, NN_OUTPUT_GATE);
    float *hidden = cell->projection.outputs ? r->sums : r->h;
    nn_activate_floats(r->floats, params->activation, r->state, hidden, cell->units);
    for (size_t i = 0; i < cell->units; i++)
        hidden[i] *= output[i];
    if (!cell->projection.outputs)
        return;
    nn_weigh_floats(r->c, &cell->projection, (nn_float_rows){hidden, 1}, NULL, r->spare, r->h);
    for (size_t i = 0; i < cell->outputs; i++)
        r->h[i] += cell->projection_bias ? cell->projection_bias[i] : 0;
    nn_clip_floats(r->h, params->recurrent.projection_clip, cell->outputs);
}

/* `row` counts among the steps whose inputs have been weighed. */
static void take_cell_step(const cell_run *r, size_t row)
{
    const float_cell *cell = r->cell;
    size_t count = cell->gates * cell->units, bytes = cell->units * sizeof(float);
    for (size_t k = 0, gate = cell->first_gate; k < cell->gates; k++, gate++) {
        if (cell->norms[gate])
            memset(r->sums + k * cell->units, 0, bytes);
        else
            memcpy(r->sums + k * cell->units, cell->biases[gate], bytes);
    }
    nn_add_floats(r->sums, r->of_inputs + row * count, count);
    if (cell->aux.outputs)
        nn_add_floats(r->sums, r->of_aux + row * count, count);
    nn_weigh_floats(r->c, &cell->recurrent, (nn_float_rows){r->h, 1}, NULL, r->spare, r->products);
    nn_add_floats(r->sums, r->products, count);
    if (cell->gates > 1)
        finish_lstm(r);
    else
        nn_activate_floats(r->floats, r->c->params->activation, r->sums, r->h, cell->units);
}

static nn_float_rows steps_of(const nn_sequence *sequence, const nn_tensor *x, size_t item,
                              size_t first, size_t count)
{
    size_t width = nn_last_dim(x);
    return (nn_float_rows){(const float *)x->data + nn_sequence_row(sequence, item, first) * width,
                           count, sequence->time_major ? sequence->batch * width : width};
}

static void run_cell(const cell_run *r, const nn_direction *d, size_t item)
{
    const cells_plan *plan = r->c->fast_state;
    const nn_sequence *sequence = r->c->state;
    const nn_cell *form = ((const nn_recurrence *)r->c->op->detail)->cell;
    const size_t *sizes = sequence->state_sizes[d->backward];
    float *const states[NN_MAX_CELL_STATES] = {r->h, r->state};
    size_t width = nn_last_dim(d->y), column = d->backward ? width - sizes[0] : 0;
    for (size_t k = 0; k < form->states && k < NN_MAX_CELL_STATES; k++)
        nn_load_floats(states[k], d->block[form->first_state + k], item * sizes[k], sizes[k]);
    for (size_t done = 0, count; done < sequence->steps; done += count) {
        count = nn_smaller(plan->steps_at_once, sequence->steps - done);
        size_t first = d->backward ? sequence->steps - done - count : done;
        nn_weigh_floats(r->c, &r->cell->input, steps_of(sequence, d->x, item, first, count), NULL,
                        r->spare, r->of_inputs);
        if (d->aux)
            nn_weigh_floats(r->c, &r->cell->aux, steps_of(sequence, d->aux, item, first, count),
                            NULL, r->spare, r->of_aux);
        for (size_t n = 0; n < count; n++) {
            size_t row = d->backward ? count - 1 - n : n;
            take_cell_step(r, row);
            nn_store_floats(r->floats, r->h, d->y,
                            nn_sequence_row(sequence, item, first + row) * width + column,
                            sizes[0]);
        }
    }
    for (size_t k = 0; k < form->states && k < NN_MAX_CELL_STATES; k++)
        nn_store_floats(r->floats, states[k], d->next_states[k], item * sizes[k], sizes[k]);
}

static nn_status run_float_cells(const nn_call *c, size_t begin, size_t end)
{
    const cells_plan *plan = c->fast_state;
    const nn_sequence *sequence = c->state;
    float *f = c->scratch;
    size_t n = plan->room, inputs = plan->steps_at_once * n;
    cell_run r = {c, &plan->floats, NULL, f, f + n, f + 2 * n, f + 3 * n, f + 4 * n};
    r.of_inputs = f + STEP_ARRAYS * n;
    r.of_aux = r.of_inputs + inputs;
    r.spare = r.of_aux + inputs;
    nn_tensor *unused = c->op == &nn_op_lstm ? c->out[NN_LSTM_SCRATCH_OUTPUT] : NULL;
    if (unused)
        nn_store_zeros(unused, begin * nn_last_dim(unused), (end - begin) * nn_last_dim(unused));
    for (size_t unit = begin; unit < end; unit++) {
        nn_direction d = nn_direction_of(c->op, c->params, c->in, c->out, unit / sequence->batch);
        r.cell = &plan->cells[d.backward];
        run_cell(&r, &d, unit % sequence->batch);
    }
    return NN_OK;
}

/* ---- Planning ---- */

/* A cell's constants, by kind. */
typedef struct {
    nn_weight_rows matrices[4];
    const nn_tensor *biases[NN_GATES], *peepholes[NN_GATES], *norms[NN_GATES], *projection_bias;
} cell_constants;

enum { OF_INPUT, OF_AUX, OF_STATE, OF_PROJECTION };

static cell_constants constants_of(const nn_setup *s, const nn_direction *d, float_cell *cell)
{
    const size_t *sizes = ((const nn_sequence *)s->state)->state_sizes[d->backward];
    const nn_tensor *const *block = d->block;
    if (!is_lstm(s->op)) {
        *cell = (float_cell){sizes[0], sizes[0], 0, 1};
        return (cell_constants){{{block + NN_RNN_WEIGHTS, 1, 0, sizes[0]},
                                 {d->aux_weights, d->aux != NULL, 0, sizes[0]},
                                 {block + NN_RNN_RECURRENT_WEIGHTS, 1, 0, sizes[0]}},
                                {block[NN_RNN_BIAS]}};
    }
    size_t first = !nn_lstm_gate_of(block, NN_INPUT_GATE).weights, gates = NN_GATES - first;
    *cell = (float_cell){sizes[1], sizes[0], first, gates};
    cell_constants k = {{{block + NN_LSTM_WEIGHTS + first, gates, 0, sizes[1]},
                         {d->aux ? d->aux_weights + first : NULL, d->aux ? gates : 0, 0, sizes[1]},
                         {block + NN_LSTM_RECURRENT_WEIGHTS + first, gates, 0, sizes[1]},
                         {block + NN_LSTM_PROJECTION,
                          nn_unless_empty(block[NN_LSTM_PROJECTION]) != NULL, 0, sizes[0]}},
                        .projection_bias = nn_unless_empty(block[NN_LSTM_PROJECTION_BIAS])};
    for (size_t index = first; index < NN_GATES; index++) {
        nn_lstm_gate gate = nn_lstm_gate_of(block, (int)index);
        k.biases[index] = gate.bias;
        k.peepholes[index] = gate.peephole;
        k.norms[index] = gate.norm_weights;
    }
    return k;
}

static bool is_plain_float(const nn_tensor *t)
{
    return !t || (t->data && t->type == NN_F32);
}

static bool suits_cell(const nn_setup *s, const nn_direction *d, const cell_constants *k)
{
    const nn_cell *form = ((const nn_recurrence *)s->op->detail)->cell;
    bool suits = !d->observed && d->x->type == NN_F32 && (!d->aux || d->aux->type == NN_F32) &&
                 is_plain_float(k->projection_bias);
    for (size_t n = 0; n < form->states; n++)
        suits &= d->block[form->first_state + n]->type == NN_F32;
    for (size_t n = 0; n < NN_LENGTH(k->matrices); n++) {
        nn_weight_rows w = k->matrices[n];
        suits &= w.count == 0 || nn_can_pack(w, nn_takes_bytes(s, w.tensors[0]));
    }
    for (size_t gate = 0; gate < NN_GATES; gate++)
        suits &= is_plain_float(k->biases[gate]) && is_plain_float(k->norms[gate]) &&
                 nn_is_float_constant(s, k->peepholes[gate]);
    return suits;
}

static nn_status pack_cell(const nn_setup *s, nn_isa isa, const cell_constants *k, float_cell *cell,
                           size_t *spare_bytes)
{
    nn_vector_matrix *matrices[] = {[OF_INPUT] = &cell->input,
                                    [OF_AUX] = &cell->aux,
                                    [OF_STATE] = &cell->recurrent,
                                    [OF_PROJECTION] = &cell->projection};
    for (size_t n = 0; n < NN_LENGTH(matrices); n++) {
        if (k->matrices[n].count > 0)
            NN_TRY(nn_pack_matrix(s, isa, k->matrices[n], matrices[n]));
        *spare_bytes = nn_larger(*spare_bytes, nn_spare_bytes_for(matrices[n]));
    }
    for (size_t gate = 0; gate < NN_GATES; gate++) {
        NN_TRY(nn_copy_floats(s, k->biases[gate], &cell->biases[gate]));
        NN_TRY(nn_copy_floats(s, k->peepholes[gate], &cell->peepholes[gate]));
        NN_TRY(nn_copy_floats(s, k->norms[gate], &cell->norms[gate]));
    }
    return nn_copy_floats(s, k->projection_bias, &cell->projection_bias);
}

nn_status nn_plan_float_cells(const nn_setup *s, nn_fast_plan *offer)
{
    cells_plan plan = {0};
    if ((s->op->run != nn_run_sequence && s->op != &nn_op_lstm) ||
        !nn_start_float_plan(s, offer->isa, &plan.floats))
        return NN_OK;
    size_t directions = ((const nn_recurrence *)s->op->detail)->span == NN_TWO_DIRECTIONS ? 2 : 1;
    cell_constants constants[2];
    for (size_t n = 0; n < directions; n++) {
        nn_direction d = nn_direction_of(s->op, s->params, s->in, s->out, n);
        constants[n] = constants_of(s, &d, &plan.cells[n]);
        if (!suits_cell(s, &d, &constants[n]))
            return NN_OK;
    }
    size_t spare_bytes = 0;
    for (size_t n = 0; n < directions; n++) {
        float_cell *cell = &plan.cells[n];
        NN_TRY(pack_cell(s, offer->isa, &constants[n], cell, &spare_bytes));
        plan.room = nn_larger(plan.room, nn_larger(cell->gates * cell->units, cell->outputs));
    }
    plan.room = nn_round_up(plan.room, NN_ALIGNMENT / sizeof(float));
    plan.steps_at_once = nn_smaller(NN_STEPS_AT_ONCE, ((const nn_sequence *)s->state)->steps);
    offer->run = run_float_cells;
    offer->units = s->units;
    offer->scratch_bytes =
        (STEP_ARRAYS + 2 * plan.steps_at_once) * plan.room * sizeof(float) + spare_bytes;
    return nn_keep_state(s, &plan, sizeof plan, offer);
}
