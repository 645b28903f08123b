/* From a trial that fails to the fewest of its layers that still do. */
#ifndef NN_JOBS_HUNT_SHRINK_H
#define NN_JOBS_HUNT_SHRINK_H

#include "jobs/hunt/hunter.h"

/* `first` is wrong, broken or doubtful, and is not dropped. A doubt gives way to any fault. */
nn_status nn_shrink(nn_hunter *h, nn_trial *first, nn_trial **smallest);

#endif
