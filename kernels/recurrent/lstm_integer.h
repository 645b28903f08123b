/* The integer LSTM: int8 inputs, weights and outputs, with gates and a cell state of 16 bits.
 * A gate's sum has 12 fraction bits, and its value 15.
 *
 * TFLite Micro has a kernel of its own for a cell without options, which takes int16 inputs and
 * outputs too. It looks up the logistic function and tanh, and rounds the cell's products twice. */
#ifndef NN_KERNELS_RECURRENT_LSTM_INTEGER_H
#define NN_KERNELS_RECURRENT_LSTM_INTEGER_H

#include "kernels/recurrent/lstm_operands.h"
#include "quant/fixed_point16.h"

enum { NN_NORM_FRACTION_BITS = 10, NN_MOST_NORMALIZED_UNITS = 1 << 2 * NN_NORM_FRACTION_BITS };

typedef struct {
    nn_multiplier input, recurrent, peephole, norm;
    int32_t least_variance; /* stands in for a variance of 0 */
} nn_gate_scaling;

typedef struct {
    nn_sequence sequence;
    bool is_micro;
    nn_gate_scaling gates[NN_GATES];
    nn_multiplier kept, added; /* the two products that make the cell state */
    nn_multiplier hidden, projection;
    int32_t hidden_zero_point;
    int cell_fraction_bits;
    int64_t cell_limit, projection_limit; /* 0 means none */
} nn_integer_lstm;

/* After nn_prepare_sequence. It leaves operands that no integer kernel takes to the real lane. */
nn_status nn_prepare_integer_lstm(nn_setup *s);
nn_status nn_run_integer_lstm(const nn_call *c, size_t begin, size_t end);

/* The scaled sums of the weights at a place in the cell's block, with a vector and a bias or NULL.
 */
typedef struct {
    size_t weights;
    nn_strip vector;
    const nn_tensor *bias;
    const nn_multiplier *scaling;
} nn_lstm_product;

/* The steps that a fast kernel does its own way. Arrays of int64 have NN_LSTM_SLACK to spare. */
enum { NN_LSTM_SLACK = 16 };
typedef struct {
    void (*weigh)(const nn_call *, const nn_lstm_product *, int64_t *results);
    void (*activate)(const nn_call *, int16_t *values, size_t count, bool is_tanh,
                     int fraction_bits);
    void (*scale)(const nn_call *, const nn_multiplier *, int64_t *values, size_t count);
} nn_lstm_steps;

extern const nn_lstm_steps nn_plain_lstm_steps;
nn_status nn_run_integer_lstm_with(const nn_call *c, size_t begin, size_t end,
                                   const nn_lstm_steps *);

#endif
