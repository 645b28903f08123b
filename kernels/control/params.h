/* Parameters of the operations that the interpreter carries out itself. */
#ifndef NN_KERNELS_CONTROL_PARAMS_H
#define NN_KERNELS_CONTROL_PARAMS_H

#include <stddef.h>

enum { NN_MAX_BRANCHES = 16 };

typedef struct {
    int graphs[NN_MAX_BRANCHES]; /* IF: then, else. WHILE: condition, body. CALL_ONCE: the one to
                                    call */
    int variable;                /* VAR_HANDLE: below the model's variable_count */
    size_t branches; /* IF: unless 0, an int32 picks one of so many, and out of range the last */
} nn_control_params;

#endif
