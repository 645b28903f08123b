/* Layers that are made to show a device's arithmetic. */
#ifndef NN_VALIDATE_PROBE_EXPERIMENTS_H
#define NN_VALIDATE_PROBE_EXPERIMENTS_H

#include "interp/plan.h"
#include "interp/rewrite.h"

/* A kind of layer that the user's model has, and that can be made anew. */
typedef struct {
    nn_family family;
    nn_type type, weight_type, bias_type;
    bool is_by_channel; /* the weights' scales */
    bool is_symmetric;  /* the activations' zero points are in the middle of their type */
} nn_specimen;

/* What an experiment depends on, so that a search can take one thing at a time. */
typedef enum {
    NN_SHOWS_ROUNDING, /* the rescaling of small sums; the formats, in sums of up to three floats */
    NN_SHOWS_SUMS,     /* the accumulator, and the order of the terms */
    NN_SHOWS_ALL,
} nn_subject;

typedef struct {
    nn_lone_layer layer; /* with data for its inputs */
    nn_subject subject;
} nn_experiment;

typedef struct {
    nn_experiment *items;
    size_t count;
    uint64_t random;
    nn_arena *arena;
    nn_error *error;
} nn_experiments;

/* False if no layer like this one can be made. */
bool nn_specimen_of(const nn_plan *plan, size_t layer, nn_specimen *specimen);

/* These append to the list. */
nn_status nn_design_integer(const nn_specimen *specimen, nn_experiments *list);
nn_status nn_design_float(const nn_specimen *specimen, nn_experiments *list);
/* Behind a short multiplier its derivation shows in one scale of hundreds. These layers have such
 * scales for the width that the profile has by now. */
nn_status nn_design_derivations(const nn_specimen *specimen, const nn_profile *profile,
                                nn_experiments *list);
/* Layers as a model might have them, of random sizes, scales and values. */
nn_status nn_design_random(const nn_specimen *specimen, nn_experiments *list);

/* ---- For the designs ---- */

typedef struct {
    size_t rows, columns; /* of positions; a fully connected layer has their product as rows */
    size_t depth;         /* of the input; a depthwise layer and ADD have `channels` instead */
    size_t channels, taps;
} nn_layer_size;

/* Appends a layer of zeros, with scales of 1 and zero points near the middle of their types. */
nn_status nn_add_experiment(const nn_specimen *s, nn_layer_size n, nn_subject subject,
                            nn_experiments *list, nn_lone_layer **layer);
/* A float's value, or a code less its zero point, which is rounded and saturated. */
void nn_set_centred(nn_tensor *t, size_t i, double value);
/* The largest magnitude that nn_set_centred can give an integer tensor on both sides. */
double nn_centred_reach(const nn_tensor *t);
/* Gives a channel, or with one scale all, the weight scale that comes nearest to this multiplier.
 */
void nn_set_multiplier(nn_lone_layer *layer, size_t channel, double multiplier);
/* Of an output channel's weights, and where the k-th of them is. */
size_t nn_weight_count(const nn_lone_layer *layer);
size_t nn_weight_place(const nn_lone_layer *layer, size_t channel, size_t k);

#endif
