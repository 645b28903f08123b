/* The operands of ONNX's recurrent cells, which stacked.c describes, and where their rows lie. */
#ifndef NN_KERNELS_RECURRENT_STACKED_H
#define NN_KERNELS_RECURRENT_STACKED_H

#include "kernels/kernel.h"

enum {
    NN_STACKED_INPUT,
    NN_STACKED_WEIGHTS,
    NN_STACKED_RECURRENT_WEIGHTS,
    NN_STACKED_BIASES,
    NN_STACKED_LENGTHS,
    NN_STACKED_STATE,
    NN_STACKED_CELL,
    NN_STACKED_PEEPHOLES
};

typedef struct {
    size_t steps, batch, width, directions, units, gates;
    size_t together; /* how many sequences take their steps side by side */
} nn_stacked;

/* One sequence in one direction. */
typedef struct {
    const nn_call *call;
    const nn_stacked *g;
    size_t direction, item;
} nn_stacked_place;

nn_status nn_check_stacked_lengths(const nn_call *c);
nn_real nn_apply_gate_function(const nn_math *math, const nn_gate_function *f, nn_real x);

static inline size_t nn_stacked_length(const nn_call *c, size_t item)
{
    return c->in[NN_STACKED_LENGTHS] ? (size_t)nn_int_at(c->in[NN_STACKED_LENGTHS], item)
                                     : ((const nn_stacked *)c->state)->steps;
}

/* The rows of the operands that belong to a step. */
static inline size_t nn_stacked_input_row(const nn_stacked_place *at, size_t t)
{
    return at->call->params->recurrent.time_major ? t * at->g->batch + at->item
                                                  : at->item * at->g->steps + t;
}

static inline size_t nn_stacked_state_row(const nn_stacked_place *at)
{
    return at->call->params->recurrent.time_major ? at->direction * at->g->batch + at->item
                                                  : at->item * at->g->directions + at->direction;
}

static inline size_t nn_stacked_result_row(const nn_stacked_place *at, size_t t)
{
    return at->call->params->recurrent.time_major
               ? t * at->g->directions * at->g->batch + nn_stacked_state_row(at)
               : nn_stacked_input_row(at, t) * at->g->directions + at->direction;
}

#endif
