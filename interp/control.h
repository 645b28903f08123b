/* IF, WHILE and variables: the operations that the interpreter carries out itself. */
#ifndef NN_INTERP_CONTROL_H
#define NN_INTERP_CONTROL_H

#include "interp/frame.h"

typedef struct {
    nn_runner *runner;
    const nn_node *node;
    const nn_tensor *const *in;
    /* Takes a copy of output k. */
    nn_status (*deliver)(void *context, size_t k, const nn_tensor *result);
    void *context;
    nn_error *error;
} nn_control_call;

nn_status nn_run_control(const nn_control_call *c);
nn_status nn_read_condition(const nn_control_call *c, const nn_tensor *condition, bool *holds);
nn_status nn_choose_branch(const nn_control_call *c, nn_frame **branch);
/* Fails past the limit on turns, or if the run is cancelled. */
nn_status nn_count_turn(const nn_control_call *c);

#endif
