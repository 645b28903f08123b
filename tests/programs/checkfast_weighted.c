/* Trials of the weighted operations. */
#include "tests/programs/checkfast.h"

const trial_maker weighted_makers[] = {
    {0},
};
