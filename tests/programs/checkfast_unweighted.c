/* Trials of the operations without weights. */
#include "tests/programs/checkfast.h"

const trial_maker unweighted_makers[] = {
    {0},
};
