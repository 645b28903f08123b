/* Judges a back end's tensors layer by layer, each on the back end's own inputs to it.
 * docs/diff.md describes the tests. */
#ifndef NN_VALIDATE_DIFF_DIFF_H
#define NN_VALIDATE_DIFF_DIFF_H

#include "validate/diff/explain/stale_state.h"
#include "validate/diff/result.h"

typedef struct {
    nn_plan_options planning; /* a profile or precision in it overrides what the dumps say */
    nn_run_options running;
    const bool *chosen; /* NULL, or a flag for each layer */
    bool exact;         /* any bit that differs from the profile's is a fault */
    nn_progress progress;
    const nn_written *before; /* for a dump that is a step: what the one before it wrote */
} nn_diff_options;

/* Judges one dump, and adds that to `total` as nn_diff_merge does. The dump can then be freed. */
nn_status nn_diff_add(const nn_model *model, const nn_dump *dump, const nn_diff_options *options,
                      nn_diff_result *total, nn_arena *arena, nn_error *error);

/* All of the dumps, finished. The result lives in `arena`, and borrows from the model. */
nn_status nn_diff(const nn_model *model, const nn_dump *dumps, size_t dump_count,
                  const nn_diff_options *options, nn_diff_result *result, nn_arena *arena,
                  nn_error *error);

/* The profile that pins the device of a result. `given` is that of the options, or NULL. */
nn_profile nn_profile_of_device(const nn_diff_result *result, const nn_profile *given);

#endif
