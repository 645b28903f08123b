/* What a device made of single layers, and how far a profile is from that. */
#ifndef NN_VALIDATE_PROBE_OBSERVATIONS_H
#define NN_VALIDATE_PROBE_OBSERVATIONS_H

#include "interp/runner.h"
#include "validate/diff/evidence/distance.h"
#include "validate/probe/experiments.h"

typedef struct {
    nn_runner *runner;
    size_t layer;
    const nn_tensor **inputs;
    const nn_tensor *actual; /* its first output */
    nn_subject subject;

    nn_family family;
    nn_type type;    /* that picks its dialect, or its float type */
    bool is_integer; /* the profile's integer rules apply to it */
    uint64_t work;
    size_t misses; /* the values that the profile so far gets wrong */
} nn_observation;

typedef struct {
    nn_observation **items; /* the cheapest first */
    size_t count;
} nn_observations;

/* `tensors` is by value, and has the layer's inputs and its output. */
nn_status nn_observe(nn_runner *runner, size_t position, const nn_tensor *const *tensors,
                     nn_subject subject, nn_observations *all, nn_arena *arena, nn_error *error);
nn_status nn_add_observation(nn_observations *all, nn_observation *one, nn_arena *arena,
                             nn_error *error);

static inline bool nn_is_same_kind(const nn_observation *a, const nn_observation *b)
{
    return a->family == b->family && a->type == b->type && a->is_integer == b->is_integer;
}

/* `distance` may be NULL, and is raised. Under a profile that cannot run it, all values are missed.
 */
size_t nn_misses(const nn_observation *o, const nn_profile *profile, nn_distance *distance);
/* It stops counting at `enough`. */
size_t nn_total_misses(nn_observations list, const nn_profile *profile, size_t enough);
/* Sets each one's `misses`, and returns their sum. */
size_t nn_note_misses(nn_observations list, const nn_profile *profile);

#endif
