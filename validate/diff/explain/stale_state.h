/* In a generation, each step has to read the caches that the step before it wrote. */
#ifndef NN_VALIDATE_DIFF_EXPLAIN_STALE_STATE_H
#define NN_VALIDATE_DIFF_EXPLAIN_STALE_STATE_H

#include "validate/diff/explain/fault.h"

typedef struct {
    const char *name;   /* as in nn_cache */
    nn_tensor tensor;   /* no data if the dump lacked it */
    nn_tensor lengths;  /* as in nn_cache_use */
    bool has_only_news; /* it is smaller than the input, into which the host puts it */
} nn_written_cache;

/* What a step wrote. It starts as all zeros; free its arena at the end. */
typedef struct {
    bool has_step;
    size_t step;
    nn_written_cache *caches;
    size_t count;
    nn_arena arena;
} nn_written;

/* Takes copies of a step's caches in place of those that it had. */
nn_status nn_keep_written(const nn_model *model, size_t graph, const nn_dump *dump,
                          nn_written *written, nn_error *error);

typedef struct {
    nn_faults *faults;
    nn_remarks *notes;
    bool has_gaps;
} nn_cache_findings;

/* The replay's dump is a step. `chosen` is NULL, or a flag for each layer. */
nn_status nn_check_caches(nn_replay *replay, const nn_written *before, const bool *chosen,
                          nn_cache_findings *findings);

#endif
