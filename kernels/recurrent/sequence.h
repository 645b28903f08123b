/* Runs a cell for one step, along a sequence, or along it in both directions.
 *
 * A cell has a block of operands: its weights and its states, the first of which is its last
 * output. `aux` is a second sequence. With aux weights both directions add it to their sums;
 * without them the backward cell reads it instead of x.
 *
 *   one step        x [batch, width], block                     -> y, states...
 *   one direction   x, block, observed y?                       -> y, states...
 *   two directions  x, block, block, aux?, aux weights? twice,
 *                   observed y? twice                           -> y, y, states... twice
 *
 * An error bound that is carried through many steps soon allows anything. So a sequence may be
 * given the outputs that a back end produced: each step then starts from the observed previous
 * output. */
#ifndef NN_KERNELS_RECURRENT_SEQUENCE_H
#define NN_KERNELS_RECURRENT_SEQUENCE_H

#include "kernels/recurrent/vector.h"

/* The input through which `op` takes a back end's version of its output number `output`, or -1. */
int nn_observed_input(const nn_op *op, size_t output);

enum { NN_MAX_CELL_STATES = 2 };

/* One direction's share of an operation's operands. */
typedef struct {
    const nn_tensor *const *block;
    const nn_tensor *const *aux_weights;
    const nn_tensor *x, *aux, *observed; /* `aux` only where it is added to the sums */
    nn_tensor *y;
    nn_tensor *const *next_states;
    bool backward;
} nn_direction;

nn_direction nn_direction_of(const nn_op *op, const nn_params *params, const nn_tensor *const *in,
                             nn_tensor *const *out, size_t index);

/* What a cell works on for one batch item. */
typedef struct {
    nn_vector x, aux;
    nn_vector state[NN_MAX_CELL_STATES];
    nn_real *sums;  /* room for `gates` vectors as long as the last state */
    int16_t *steps; /* for nn_add_product */
} nn_cell_memory;

typedef struct {
    size_t block_size, first_state, states, gates;
    /* Checks the weights, and gives each state's size for one batch item. */
    nn_status (*check)(nn_setup *, const nn_direction *, size_t *state_sizes);
    void (*step)(const nn_call *, const nn_direction *, const nn_cell_memory *);
} nn_cell;

/* An operation's `detail`. */
typedef struct {
    const nn_cell *cell;
    enum { NN_ONE_STEP, NN_ONE_DIRECTION, NN_TWO_DIRECTIONS } span;
} nn_recurrence;

/* The state that nn_prepare_sequence leaves. A unit is one batch item in one direction. */
typedef struct {
    size_t batch, steps;
    bool time_major;
    size_t state_sizes[2][NN_MAX_CELL_STATES];
} nn_sequence;

/* Which row of a sequence holds this step of this batch item. */
static inline size_t nn_sequence_row(const nn_sequence *sequence, size_t item, size_t step)
{
    return sequence->time_major ? step * sequence->batch + item : item * sequence->steps + step;
}

nn_status nn_prepare_sequence(nn_setup *s);
nn_status nn_run_sequence(const nn_call *c, size_t begin, size_t end);

#endif
