/* The ways in which the search may change a profile's float arithmetic. */
#ifndef NN_VALIDATE_PROBE_FLOAT_CHANGES_H
#define NN_VALIDATE_PROBE_FLOAT_CHANGES_H

#include "quant/profile.h"

typedef enum {
    NN_OF_FORMATS = 1, /* three terms show it */
    NN_OF_LONG_SUMS = 2,
    NN_OF_ONE_FAMILY = 4,
} nn_change_kind;

/* Properties that only make sense together, and all their values. */
typedef struct {
    unsigned kinds;
    size_t count;
    /* Sets choice `k`, which is below `count`. False if it does not apply to this profile. */
    bool (*apply)(nn_profile *profile, nn_family family, size_t k);
} nn_float_change;

extern const nn_float_change nn_float_changes[];
extern const size_t nn_float_change_count;

/* Whether a profile's file could say this. */
bool nn_is_possible(const nn_profile *profile);

/* Gives one property its usual value. False if `k` is past the last. */
bool nn_simplify_float(nn_profile *profile, size_t k);

#endif
