/* Which models a hunt gives the device, until one fails or none is left. */
#ifndef NN_JOBS_HUNT_SEARCH_H
#define NN_JOBS_HUNT_SEARCH_H

#include "jobs/hunt/hunter.h"

/* On the model's own inputs. It stops early, with `varies` set, if it is the first to see two runs
 * of one model differ. */
nn_status nn_search_model(nn_hunter *h, bool *varies);
/* On inputs that are made for each layer. */
nn_status nn_search_generated(nn_hunter *h);

#endif
