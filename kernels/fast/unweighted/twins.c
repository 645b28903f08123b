#include "kernels/fast/fast.h"

const nn_fast nn_unweighted_twins[] = {
    {0},
};
