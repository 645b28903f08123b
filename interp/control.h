/* IF, WHILE and variables: the operations that the interpreter carries out itself. */
#ifndef NN_INTERP_CONTROL_H
#define NN_INTERP_CONTROL_H

#include "interp/frame.h"

/* How many of params.control.graphs a node calls. */
size_t nn_callee_count(const nn_node *node);

/* Checks a control node against its subgraphs, plans those, and finds its outputs' shapes. */
nn_status nn_plan_control(nn_planner *p, nn_planned_graph *g, size_t n);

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

#endif
