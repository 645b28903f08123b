/* Runs a float model beside its quantized or narrowed model, one input at a time. */
#ifndef NN_VALIDATE_COMPARE_COMPARE_H
#define NN_VALIDATE_COMPARE_COMPARE_H

#include "interp/runner.h"
#include "validate/compare/pairs.h"

#include <math.h>

/* Describes the layers and the outputs, and measures the weights. All other sums start at 0. */
nn_status nn_start_comparison(nn_plan_pair plans, const nn_pairing *pairing,
                              nn_comparison *comparison, nn_arena *arena, nn_error *error);

/* One thread's runners. Both plans must keep all their tensors. */
typedef struct {
    nn_runner *quantized, *floating, *trial;
} nn_comparer;

nn_status nn_comparer_create(nn_plan_pair plans, const nn_run_options *options,
                             nn_comparer *comparer, nn_error *error);
void nn_comparer_free(nn_comparer *comparer);

typedef struct {
    nn_layer_sums *layers;
    nn_output_sums *outputs;
    bool is_ranked;
} nn_sample_sums;

typedef struct {
    const char *name;
    const nn_tensor *inputs; /* of the quantized model; the float one gets their real values */
    bool is_ranked;          /* it costs a part of a float run for each layer */
    const int *label;        /* its right class; NULL or -1 if that is not known */
} nn_sample;

/* The sums, and much scratch memory, come from `arena`. */
nn_status nn_compare_sample(nn_comparer *comparer, const nn_pairing *pairing,
                            const nn_sample *sample, nn_sample_sums *sums, nn_arena *arena,
                            nn_error *error);
void nn_add_sample(nn_comparison *comparison, const nn_sample_sums *sums);

/* Of float32 scores, or of a class's number as a float. */
int nn_top_class(const nn_tensor *values, bool holds_class);

/* ---- For this folder and repair/ ---- */

/* The real values of `from` as `type`, unquantized. It copies only if that changes them. */
nn_status nn_real_copy(const nn_tensor *from, nn_type type, nn_tensor *to, nn_arena *arena,
                       nn_error *error);

static inline void nn_add_difference(nn_energy *energy, double truth, double value)
{
    double noise = (value - truth) * (value - truth);
    if (isfinite(noise)) {
        energy->signal += truth * truth;
        energy->noise += noise;
    } else {
        energy->non_finite += isfinite(truth) != 0;
    }
}

#endif
