/* How well a profile gives a device's results, for each family and type. */
#ifndef NN_VALIDATE_PROBE_AGREEMENT_H
#define NN_VALIDATE_PROBE_AGREEMENT_H

#include "validate/probe/observations.h"
#include "validate/remarks.h"

typedef struct {
    nn_family family;
    nn_type type;
    bool is_integer;
    size_t layers, values, misses; /* in layers that the profile was not fitted to */
    nn_distance distance;
    size_t earlier_misses; /* in those that it was */
} nn_agreement;

typedef struct {
    nn_profile profile;
    const char *built_in; /* a profile that gives every bit as well, or NULL */
    nn_agreement *families;
    size_t family_count;
    size_t runs, reused;
    bool is_deterministic;
    nn_remarks notes;
} nn_probe_result;

static inline bool nn_is_bit_for_bit(const nn_agreement *a)
{
    return a->values > 0 && a->misses == 0 && a->earlier_misses == 0;
}

/* Fills in `families` and `built_in` for the result's profile. */
nn_status nn_measure_agreement(nn_observations fitted, nn_observations fresh,
                               nn_probe_result *result, nn_arena *arena, nn_error *error);

#endif
