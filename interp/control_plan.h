/* Plans IF, WHILE and variables. */
#ifndef NN_INTERP_CONTROL_PLAN_H
#define NN_INTERP_CONTROL_PLAN_H

#include "interp/planned.h"

/* How many of params.control.graphs a node calls. */
size_t nn_callee_count(const nn_node *node);

/* Checks a control node against its subgraphs, plans those, and finds its outputs' shapes. */
nn_status nn_plan_control(nn_planner *p, nn_planned_graph *g, size_t n);

#endif
