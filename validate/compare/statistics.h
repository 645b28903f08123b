/* What a comparison of two models has measured. It refers to neither model, and its size does not
 * depend on the number of inputs. docs/compare.md defines the figures. */
#ifndef NN_VALIDATE_COMPARE_STATISTICS_H
#define NN_VALIDATE_COMPARE_STATISTICS_H

#include "base/arena.h"
#include "validate/compare/remedies.h"

/* Sums of squares. Counts are doubles too, so that all sums are stored alike. */
typedef struct {
    double signal, noise;
    double non_finite; /* values that are finite in the float model only */
} nn_energy;

typedef struct {
    nn_energy own, accumulated;
    double count, clipped;
    double low, high; /* of its real values, if `count` is not 0 */
    double harm;      /* the outputs' noise over their signal, from its own error alone */
} nn_layer_sums;

typedef enum { NN_UNPAIRED, NN_PAIRED_BY_NAME, NN_PAIRED_BY_STRUCTURE } nn_paired_by;
#define NN_PAIRED_BY_NAMES "nothing|name|structure"

/* A layer of the quantized model that depends on the inputs. */
typedef struct {
    int op, float_op; /* as numbered in the files; float_op is -1 if it pairs with no layer */
    const char *type, *name;
    nn_paired_by paired_by;
    double span; /* from the lowest to the highest value that it can store; 0 if not quantized */
    nn_energy weights;
    nn_energy *channels; /* of the weights */
    size_t channel_count;
    nn_layer_sums sums;
} nn_compared_layer;

typedef struct {
    nn_energy energy;
    double rows, agreeing;   /* in their top class */
    const char *worst_input; /* NULL until there is one */
    double worst_share;      /* its noise over its signal */
    double labelled, float_right,
        right; /* inputs whose class is known; only the first output has them */
} nn_output_sums;

typedef struct {
    const char *name;
    nn_output_sums sums;
} nn_compared_output;

typedef struct {
    const char *path, *reason;
} nn_skipped_input;

typedef struct {
    const char *float_model, *quant_model; /* what the reports call them */
    nn_compared_layer *layers;
    nn_compared_output *outputs;
    nn_skipped_input *skipped;
    size_t layer_count, output_count, skipped_count;
    size_t input_count, ranked_count; /* that were measured, and those of them that gave `harm` */
    nn_advice *advice;                /* NULL unless it was asked for */
    nn_fix *fix;                      /* likewise */
} nn_comparison;

void nn_add_energy(nn_energy *total, nn_energy more);
void nn_add_layer_sums(nn_layer_sums *total, const nn_layer_sums *more);
void nn_add_output_sums(nn_output_sums *total, const nn_output_sums *more);

/* Noise over signal. It is capped, so that sums of it stay finite. */
double nn_noise_share(nn_energy energy);
/* Infinite if there is no noise, and minus infinity with no signal or a non-finite value. */
double nn_decibels(nn_energy energy);

/* These are NaN where they do not apply. */
double nn_own_snr(const nn_compared_layer *layer);
double nn_accumulated_snr(const nn_compared_layer *layer);
double nn_weight_snr(const nn_compared_layer *layer);
double nn_clipped_share(const nn_compared_layer *layer);
double nn_range_used(const nn_compared_layer *layer);
/* The layer must have channels. */
size_t nn_worst_channel(const nn_compared_layer *layer);

size_t nn_paired_count(const nn_comparison *comparison);

typedef struct {
    const nn_compared_layer *layer;
    double share; /* of the noise that all layers put into the outputs */
    double gain;  /* in dB at the outputs, of the best remedy that was tried at it; or NaN */
} nn_rank;

/* The layers that add noise, the most harmful first. Without ranked inputs, their own noise stands
 * for their harm. */
nn_status nn_rank_layers(const nn_comparison *comparison, nn_rank **ranks, size_t *count,
                         nn_arena *arena, nn_error *error);

#endif
