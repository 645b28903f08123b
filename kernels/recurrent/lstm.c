/* LSTM, QUANTIZED_LSTM, UNIDIRECTIONAL_SEQUENCE_LSTM and BIDIRECTIONAL_SEQUENCE_LSTM. sequence.h
 * lists the operands, and lstm.h the cell's block. With g the activation, each gate sums
 *
 *     z = bias + W.x + aux W.aux + R.h + peephole * c
 *
 * where layer norm, if any, comes before the bias, and the output gate sees the new c:
 *
 *     c = clip(logistic(z_forget) * c + logistic(z_input) * g(z_cell))
 *     h = logistic(z_output) * g(c), then perhaps clip(projection bias + projection.h) */
#include "kernels/recurrent/lstm_integer.h"

static nn_status check_gate(nn_setup *s, const nn_direction *d, int index, size_t units,
                            size_t outputs)
{
    nn_lstm_gate gate = nn_lstm_gate_of(d->block, index);
    nn_lstm_gate model = nn_lstm_gate_of(d->block, NN_OUTPUT_GATE);
    if (index == NN_INPUT_GATE && !gate.weights && !gate.recurrent_weights)
        return NN_OK;

    bool diagonal =
        gate.recurrent_weights && gate.recurrent_weights->shape.rank == 1 && units == outputs;
    NN_TRY(nn_require_weights(s, gate.weights, NN_SHAPE(units, nn_last_dim(d->x)), "the weights"));
    NN_TRY(nn_require_weights(s, gate.recurrent_weights,
                              diagonal ? NN_SHAPE(units) : NN_SHAPE(units, outputs),
                              "the recurrent weights"));
    if (d->aux)
        NN_TRY(nn_require_weights(s, d->aux_weights[index], NN_SHAPE(units, nn_last_dim(d->aux)),
                                  "the auxiliary weights"));
    NN_REQUIRE(s, index == NN_CELL_GATE || !gate.peephole == !model.peephole,
               "only some gates have peepholes");
    if (gate.peephole)
        NN_TRY(nn_require_weights(s, gate.peephole, NN_SHAPE(units), "the peephole weights"));
    NN_REQUIRE(s, !gate.norm_weights == !model.norm_weights, "only some gates have layer norm");
    if (gate.norm_weights)
        NN_TRY(nn_require_weights(s, gate.norm_weights, NN_SHAPE(units), "the layer norm weights"));
    return nn_require_weights(s, gate.bias, NN_SHAPE(units), "the biases");
}

static size_t row_count(const nn_tensor *matrix)
{
    return matrix->shape.rank > 0 ? matrix->shape.dim[0] : 1;
}

static nn_status check(nn_setup *s, const nn_direction *d, size_t *state_sizes)
{
    static const char *const gate_names[NN_GATES] = {"input", "forget", "cell", "output"};
    const nn_recurrent_params *params = &s->params->recurrent;
    NN_REQUIRE(s, params->cell_clip >= 0 && params->projection_clip >= 0,
               "the clipping limits %g and %g must not be negative", params->cell_clip,
               params->projection_clip);

    const nn_tensor *weights = d->block[NN_LSTM_WEIGHTS + NN_OUTPUT_GATE];
    NN_REQUIRE(s, weights, "output gate: the weights are missing");
    const nn_tensor *projection = nn_unless_empty(d->block[NN_LSTM_PROJECTION]);
    const nn_tensor *bias = nn_unless_empty(d->block[NN_LSTM_PROJECTION_BIAS]);
    size_t units = row_count(weights), outputs = projection ? row_count(projection) : units;
    state_sizes[0] = outputs;
    state_sizes[1] = units;

    for (int gate = 0; gate < NN_GATES; gate++)
        if (check_gate(s, d, gate, units, outputs) != NN_OK)
            return nn_error_within(s->error, "%s gate", gate_names[gate]);
    if (projection || bias)
        NN_TRY(
            nn_require_weights(s, projection, NN_SHAPE(outputs, units), "the projection weights"));
    return bias ? nn_require_weights(s, bias, NN_SHAPE(outputs), "the projection biases") : NN_OK;
}

static void normalize(const nn_math *math, const nn_lstm_gate *gate, nn_vector z)
{
    nn_real count = nn_exact((double)z.size);
    nn_sum sum;
    nn_sum_start(&sum, math);
    for (size_t i = 0; i < z.size; i++)
        nn_sum_add(&sum, z.at[i]);
    nn_real mean = nn_div(math, nn_sum_total(&sum), count);

    nn_sum_start(&sum, math);
    for (size_t i = 0; i < z.size; i++) {
        z.at[i] = nn_sub(math, z.at[i], mean);
        nn_sum_mac(&sum, z.at[i], z.at[i]);
    }
    nn_real variance = nn_add(math, nn_div(math, nn_sum_total(&sum), count), nn_exact(1e-8F));
    /* In float16 the 1e-8 is lost, and a constant row would give 0 / 0. */
    nn_real factor =
        variance.value == 0 ? nn_exact(0) : nn_div(math, nn_exact(1), nn_sqrt(math, variance));
    for (size_t i = 0; i < z.size; i++) {
        nn_real weighted =
            nn_mul(math, nn_real_at(gate->norm_weights, i), nn_mul(math, z.at[i], factor));
        z.at[i] = nn_add(math, weighted, nn_real_at(gate->bias, i));
    }
}

static nn_vector compute_gate(const nn_call *c, const nn_direction *d, const nn_cell_memory *m,
                              int index)
{
    nn_lstm_gate gate = nn_lstm_gate_of(d->block, index);
    nn_vector h = m->state[0], cell = m->state[1];
    nn_vector z = {m->sums + (size_t)index * cell.size, cell.size};

    nn_load_vector(z, gate.norm_weights ? NULL : gate.bias, 0);
    nn_add_product(c, gate.weights, m->x, m->steps, z);
    if (d->aux)
        nn_add_product(c, d->aux_weights[index], m->aux, m->steps, z);
    if (d->block[NN_LSTM_RECURRENT_WEIGHTS + index]->shape.rank == 1)
        nn_add_diagonal_product(c, gate.recurrent_weights, h, z);
    else
        nn_add_product(c, gate.recurrent_weights, h, m->steps, z);
    if (gate.peephole)
        nn_add_diagonal_product(c, gate.peephole, cell, z);
    if (gate.norm_weights)
        normalize(c->math, &gate, z);
    nn_activate_vector(c->math, z,
                       index == NN_CELL_GATE ? c->params->activation : NN_ACTIVATION_SIGMOID);
    return z;
}

static void clip(nn_vector v, float limit)
{
    for (size_t i = 0; limit > 0 && i < v.size; i++)
        v.at[i] = nn_clamp(v.at[i], -limit, limit);
}

static void update_cell_state(const nn_call *c, const nn_direction *d, const nn_cell_memory *m)
{
    const nn_math *math = c->math;
    bool coupled = !nn_lstm_gate_of(d->block, NN_INPUT_GATE).weights;
    nn_vector forget = compute_gate(c, d, m, NN_FORGET_GATE);
    nn_vector input = coupled ? forget : compute_gate(c, d, m, NN_INPUT_GATE);
    nn_vector update = compute_gate(c, d, m, NN_CELL_GATE), cell = m->state[1];
    for (size_t i = 0; i < cell.size; i++) {
        nn_real share = coupled ? nn_sub(math, nn_exact(1), forget.at[i]) : input.at[i];
        cell.at[i] =
            nn_add(math, nn_mul(math, forget.at[i], cell.at[i]), nn_mul(math, update.at[i], share));
    }
    clip(cell, c->params->recurrent.cell_clip);
}

static void step(const nn_call *c, const nn_direction *d, const nn_cell_memory *m)
{
    update_cell_state(c, d, m);

    const nn_tensor *projection = nn_unless_empty(d->block[NN_LSTM_PROJECTION]);
    nn_vector h = m->state[0], cell = m->state[1], output = compute_gate(c, d, m, NN_OUTPUT_GATE);
    nn_vector hidden = projection ? output : h;
    for (size_t i = 0; i < cell.size; i++)
        hidden.at[i] = nn_mul(c->math, output.at[i],
                              nn_activate_gate(c->math, cell.at[i], c->params->activation));
    if (!projection)
        return;
    nn_load_vector(h, nn_unless_empty(d->block[NN_LSTM_PROJECTION_BIAS]), 0);
    nn_add_product(c, projection, hidden, m->steps, h);
    clip(h, c->params->recurrent.projection_clip);
}

static nn_status prepare(nn_setup *s)
{
    NN_TRY(nn_prepare_sequence(s));
    return s->lane == NN_INTEGER_LANE ? nn_prepare_integer_lstm(s) : NN_OK;
}

static nn_status prepare_with_scratch(nn_setup *s)
{
    NN_TRY(nn_prepare_sequence(s));
    const nn_sequence *sequence = s->state;
    size_t gates = nn_lstm_gate_of(s->in + 1, NN_INPUT_GATE).weights ? NN_GATES : NN_GATES - 1;
    NN_TRY(nn_set_output(s, NN_LSTM_SCRATCH_OUTPUT,
                         NN_SHAPE(sequence->batch, gates * sequence->state_sizes[0][1])));
    if (s->out[NN_LSTM_SCRATCH_OUTPUT])
        s->lane = NN_REAL_LANE;
    return s->lane == NN_INTEGER_LANE ? nn_prepare_integer_lstm(s) : NN_OK;
}

static nn_status run_with_scratch(const nn_call *c, size_t begin, size_t end)
{
    nn_tensor *scratch = c->out[NN_LSTM_SCRATCH_OUTPUT];
    if (scratch)
        nn_store_zeros(scratch, begin * nn_last_dim(scratch), (end - begin) * nn_last_dim(scratch));
    return nn_run_sequence(c, begin, end);
}

static const nn_cell cell = {
    NN_LSTM_BLOCK_SIZE, NN_LSTM_OUTPUT_STATE, .states = 2, .gates = NN_GATES, check, step,
};

#define INTEGER_NOTE                                                                               \
    "LiteRT's kernel for int8 with symmetric int8 weights and an int16 cell state whose scale is " \
    "a power of two; under tflite-micro its kernel, for int16 too; otherwise the real result, "    \
    "rounded once"

const nn_op nn_op_lstm = {
    .name = "LSTM",
    .inputs = {1, 1 + NN_LSTM_BLOCK_SIZE},
    .outputs = {1, 4},
    .types = NN_FLOATS | NN_QUANTIZED,
    .family = NN_FAMILY_RECURRENT,
    .quantized_note = INTEGER_NOTE,
    .detail = &(const nn_recurrence){&cell, NN_ONE_STEP},
    .prepare = prepare_with_scratch,
    .run = run_with_scratch,
    .int_run = nn_run_integer_lstm,
};

const nn_op nn_op_quantized_lstm = {
    .name = "QUANTIZED_LSTM",
    .inputs = {1, 1 + NN_LSTM_BLOCK_SIZE},
    .outputs = {1, 3},
    .types = NN_FLOATS | NN_QUANTIZED,
    .family = NN_FAMILY_RECURRENT,
    .quantized_note = INTEGER_NOTE,
    .detail = &(const nn_recurrence){&cell, NN_ONE_STEP},
    .prepare = prepare,
    .run = nn_run_sequence,
    .int_run = nn_run_integer_lstm,
};

const nn_op nn_op_unidirectional_sequence_lstm = {
    .name = "UNIDIRECTIONAL_SEQUENCE_LSTM",
    .inputs = {1, 2 + NN_LSTM_BLOCK_SIZE},
    .outputs = {1, 3},
    .types = NN_FLOATS | NN_QUANTIZED,
    .family = NN_FAMILY_RECURRENT,
    .quantized_note = INTEGER_NOTE,
    .detail = &(const nn_recurrence){&cell, NN_ONE_DIRECTION},
    .prepare = prepare,
    .run = nn_run_sequence,
    .int_run = nn_run_integer_lstm,
};

const nn_op nn_op_bidirectional_sequence_lstm = {
    .name = "BIDIRECTIONAL_SEQUENCE_LSTM",
    .inputs = {1, NN_LSTM_PAIR_INPUTS + 2},
    .outputs = {1, 6},
    .types = NN_FLOATS | NN_QUANTIZED,
    .family = NN_FAMILY_RECURRENT,
    .detail = &(const nn_recurrence){&cell, NN_TWO_DIRECTIONS},
    .prepare = nn_prepare_sequence,
    .run = nn_run_sequence,
};
