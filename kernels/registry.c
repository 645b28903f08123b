#include "kernels/registry.h"

#include <string.h>

const nn_op *const nn_registry[] = {
#define NN_OP(name) &nn_op_##name,
#include "kernels/ops.inc"
#undef NN_OP
};

const size_t nn_registry_size = NN_LENGTH(nn_registry);

const nn_op *nn_find_op(const char *name)
{
    for (size_t i = 0; i < nn_registry_size; i++)
        if (strcmp(nn_registry[i]->name, name) == 0)
            return nn_registry[i];
    return NULL;
}
