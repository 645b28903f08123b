/* Operations that act on subgraphs and variables. They have no kernels: see interp/control.c. */
#include "kernels/kernel.h"

/* (condition, arguments...) gives the chosen graph's outputs. */
const nn_op nn_op_if = {
    .name = "IF",
    .kind = NN_CONTROLS,
    .family = NN_FAMILY_OTHER,
    .inputs = {1, NN_VARIADIC},
    .outputs = {0, NN_VARIADIC},
    .types = NN_ANY_TYPE,
};

/* (values...) gives the first values, after the body has replaced them while the condition held. */
const nn_op nn_op_while = {
    .name = "WHILE",
    .kind = NN_CONTROLS,
    .family = NN_FAMILY_OTHER,
    .inputs = {1, NN_VARIADIC},
    .outputs = {0, NN_VARIADIC},
    .types = NN_ANY_TYPE,
};

/* Runs a graph the first time that it is reached. */
const nn_op nn_op_call_once = {
    .name = "CALL_ONCE",
    .kind = NN_CONTROLS,
    .family = NN_FAMILY_OTHER,
    .inputs = {0, NN_VARIADIC},
    .outputs = {0, NN_VARIADIC},
};

/* Gives a variable's handle. */
const nn_op nn_op_var_handle = {
    .name = "VAR_HANDLE",
    .kind = NN_CONTROLS,
    .family = NN_FAMILY_OTHER,
    .inputs = {0, NN_VARIADIC},
};

/* (handle) gives the variable's value. */
const nn_op nn_op_read_variable = {
    .name = "READ_VARIABLE",
    .kind = NN_CONTROLS,
    .family = NN_FAMILY_OTHER,
    .types = NN_ANY_TYPE,
};

/* (handle, value) */
const nn_op nn_op_assign_variable = {
    .name = "ASSIGN_VARIABLE",
    .kind = NN_CONTROLS,
    .family = NN_FAMILY_OTHER,
    .inputs = {2, 2},
    .outputs = {0, NN_VARIADIC},
    .types = NN_ANY_TYPE,
};
