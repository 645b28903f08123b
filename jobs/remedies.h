/* What follows a comparison: advice that was tried, or a repaired model. */
#ifndef NN_JOBS_REMEDIES_H
#define NN_JOBS_REMEDIES_H

#include "jobs/compare.h"

enum { NN_LEAST_INPUTS_TO_FIX = 8 };

typedef struct {
    size_t layers;     /* the most harmful so many */
    bool is_asked_for; /* and so worth its time on a very large model too */
} nn_advice_request;

/* Tries each remedy at the worst layers, and fills in the comparison's advice. Of
 * several shards only the first does, and finds what one run would. */
nn_status nn_advice_job(nn_job *job, const nn_compare_request *request, nn_advice_request wanted,
                        nn_comparison *comparison);

typedef struct {
    const char *path;
    nn_job_output file; /* open; it is committed only if the model is better */
    double most_growth; /* of the file, as a share of its size */
} nn_repair_request;

/* For a look before the comparison's work. It also keeps the ranked inputs among those that are
 * fitted to. */
nn_status nn_prepare_repair(nn_job *job, nn_compare_request *request);
nn_status nn_repair_job(nn_job *job, const nn_compare_request *request,
                        const nn_repair_request *repair, nn_comparison *comparison);

#endif
