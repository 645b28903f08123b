/* The folder that a hunt leaves. */
#ifndef NN_JOBS_HUNT_TICKET_H
#define NN_JOBS_HUNT_TICKET_H

#include "jobs/hunt/hunter.h"

/* The smallest model that fails, as `extract` writes it, and what the device made of it. */
nn_status nn_put_ticket(nn_hunter *h, nn_output *folder, const char **model_name);

#endif
