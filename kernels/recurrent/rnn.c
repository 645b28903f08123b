/* RNN, UNIDIRECTIONAL_SEQUENCE_RNN and BIDIRECTIONAL_SEQUENCE_RNN; sequence.h lists the operands.
 * The cell's block is W [units, width], R [units, units], bias [units] and h [batch, units]:
 *
 *     h = activation(bias + W.x + aux W.aux + R.h) */
#include "kernels/recurrent/rnn.h"

static nn_status check(nn_setup *s, const nn_direction *d, size_t *state_sizes)
{
    const nn_tensor *weights = d->block[NN_RNN_WEIGHTS];
    size_t units = weights->shape.rank > 0 ? weights->shape.dim[0] : 1;
    state_sizes[0] = units;
    NN_TRY(nn_require_weights(s, weights, NN_SHAPE(units, nn_last_dim(d->x)), "the input weights"));
    if (d->aux)
        NN_TRY(nn_require_weights(s, d->aux_weights[0], NN_SHAPE(units, nn_last_dim(d->aux)),
                                  "the auxiliary weights"));
    NN_TRY(nn_require_weights(s, d->block[NN_RNN_RECURRENT_WEIGHTS], NN_SHAPE(units, units),
                              "the recurrent weights"));
    return nn_require_weights(s, d->block[NN_RNN_BIAS], NN_SHAPE(units), "the biases");
}

static void step(const nn_call *c, const nn_direction *d, const nn_cell_memory *m)
{
    nn_vector h = m->state[0], sum = {m->sums, h.size};
    nn_load_vector(sum, d->block[NN_RNN_BIAS], 0);
    nn_add_product(c, d->block[NN_RNN_WEIGHTS], m->x, m->steps, sum);
    if (d->aux)
        nn_add_product(c, d->aux_weights[0], m->aux, m->steps, sum);
    nn_add_product(c, d->block[NN_RNN_RECURRENT_WEIGHTS], h, m->steps, sum);
    for (size_t i = 0; i < h.size; i++)
        h.at[i] = nn_activate_gate(c->math, sum.at[i], c->params->activation);
}

static const nn_cell cell = {NN_RNN_BLOCK_SIZE, NN_RNN_STATE, .states = 1, .gates = 1, check, step};

const nn_op nn_op_rnn = {
    .name = "RNN",
    .inputs = {1 + NN_RNN_BLOCK_SIZE, 1 + NN_RNN_BLOCK_SIZE},
    .outputs = {1, 2},
    .types = NN_FLOATS | NN_QUANTIZED,
    .family = NN_FAMILY_RECURRENT,
    .detail = &(const nn_recurrence){&cell, NN_ONE_STEP},
    .prepare = nn_prepare_sequence,
    .run = nn_run_sequence,
};

const nn_op nn_op_unidirectional_sequence_rnn = {
    .name = "UNIDIRECTIONAL_SEQUENCE_RNN",
    .inputs = {1 + NN_RNN_BLOCK_SIZE, 2 + NN_RNN_BLOCK_SIZE},
    .outputs = {1, 2},
    .types = NN_FLOATS | NN_QUANTIZED,
    .family = NN_FAMILY_RECURRENT,
    .detail = &(const nn_recurrence){&cell, NN_ONE_DIRECTION},
    .prepare = nn_prepare_sequence,
    .run = nn_run_sequence,
};

const nn_op nn_op_bidirectional_sequence_rnn = {
    .name = "BIDIRECTIONAL_SEQUENCE_RNN",
    .inputs = {1 + 2 * NN_RNN_BLOCK_SIZE, 2 + 2 * (NN_RNN_BLOCK_SIZE + 2)},
    .outputs = {1, 4},
    .types = NN_FLOATS | NN_QUANTIZED,
    .family = NN_FAMILY_RECURRENT,
    .detail = &(const nn_recurrence){&cell, NN_TWO_DIRECTIONS},
    .prepare = nn_prepare_sequence,
    .run = nn_run_sequence,
};
