/* The LSTM cell's block of operands, in the order that TFLite and NNAPI have it. */
#ifndef NN_KERNELS_RECURRENT_LSTM_OPERANDS_H
#define NN_KERNELS_RECURRENT_LSTM_OPERANDS_H

#include "kernels/recurrent/sequence.h"

/* A group has one operand for each gate. Without the input gate's, that gate is 1 - forget. */
enum {
    NN_LSTM_WEIGHTS = 0,           /* [units, width] */
    NN_LSTM_RECURRENT_WEIGHTS = 4, /* [units, outputs], or only the diagonal [units] */
    NN_LSTM_PEEPHOLES = 8,         /* [units], optional; the cell gate has no place here */
    NN_LSTM_BIASES = 11,           /* [units] */
    NN_LSTM_PROJECTION = 15,       /* [outputs, units], optional */
    NN_LSTM_PROJECTION_BIAS,       /* [outputs], optional */
    NN_LSTM_OUTPUT_STATE,          /* [batch, outputs] */
    NN_LSTM_CELL_STATE,            /* [batch, units] */
    NN_LSTM_NORM_WEIGHTS,          /* [units], optional */
    NN_LSTM_BLOCK_SIZE = NN_LSTM_NORM_WEIGHTS + NN_GATES,
};

/* NNAPI's LSTM has a further output, a scratch buffer whose contents are free. */
enum { NN_LSTM_SCRATCH_OUTPUT = 3 };

/* One gate's operands. Those that it lacks are NULL. */
typedef struct {
    const nn_tensor *weights, *recurrent_weights, *peephole, *bias, *norm_weights;
} nn_lstm_gate;

/* Converters write an empty tensor for an omitted one too. */
static inline const nn_tensor *nn_unless_empty(const nn_tensor *t)
{
    return t && nn_count(t) > 0 ? t : NULL;
}

static inline nn_lstm_gate nn_lstm_gate_of(const nn_tensor *const *block, int gate)
{
    int peephole = NN_LSTM_PEEPHOLES + (gate == NN_OUTPUT_GATE ? gate - 1 : gate);
    return (nn_lstm_gate){
        .weights = nn_unless_empty(block[NN_LSTM_WEIGHTS + gate]),
        .recurrent_weights = nn_unless_empty(block[NN_LSTM_RECURRENT_WEIGHTS + gate]),
        .peephole = gate == NN_CELL_GATE ? NULL : nn_unless_empty(block[peephole]),
        .bias = nn_unless_empty(block[NN_LSTM_BIASES + gate]),
        .norm_weights = nn_unless_empty(block[NN_LSTM_NORM_WEIGHTS + gate]),
    };
}

/* TFLite and NNAPI list a bidirectional LSTM's operands in another order than sequence.h: x, both
 * cells' weights, their states, aux and its weights, and in NNAPI the layer norm weights. */
enum {
    NN_LISTED_LSTM_PAIR_INPUTS = 2 + 2 * NN_LSTM_BLOCK_SIZE, /* without layer norm */
    NN_LSTM_PAIR_INPUTS = NN_LISTED_LSTM_PAIR_INPUTS + 2 * NN_GATES,
};
/* Reorders operand numbers. Without `norm_weights`, their places get `omitted`. */
void nn_arrange_lstm_pair(const int *listed, const int *norm_weights, int omitted, int *arranged);

#endif
