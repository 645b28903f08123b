/* Parameters of the operations that the interpreter carries out itself. */
#ifndef NN_KERNELS_CONTROL_PARAMS_H
#define NN_KERNELS_CONTROL_PARAMS_H

typedef struct {
    int graphs[2]; /* IF: then, else. WHILE: condition, body. CALL_ONCE: the one to call */
    int variable;  /* VAR_HANDLE: below the model's variable_count */
} nn_control_params;

#endif
