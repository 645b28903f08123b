#include "kernels/fast/fast.h"

const nn_fast nn_weighted_twins[] = {
    {0},
};
