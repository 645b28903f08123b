/* Which tensors of a quantized model stand for which of the float model. */
#ifndef NN_VALIDATE_COMPARE_PAIRS_H
#define NN_VALIDATE_COMPARE_PAIRS_H

#include "interp/plan.h"
#include "validate/compare/statistics.h"

typedef struct {
    const nn_plan *floating, *quantized;
} nn_plan_pair;

/* A value of each model. */
typedef struct {
    int floating, quantized;
} nn_value_pair;

typedef struct {
    size_t layer; /* in the quantized graph */
    nn_paired_by paired_by;
    int float_layer; /* that does the same work, or -1 */
    nn_value_pair output;
    /* The float layers that compute the output from `feeds`, in running order. */
    size_t *steps, step_count;
    nn_value_pair *feeds;
    size_t feed_count;
} nn_pair;

/* It holds for any plans of the same two models. */
typedef struct {
    nn_pair *pairs; /* for each quantized layer that depends on the inputs */
    nn_value_pair *inputs, *outputs;
    size_t pair_count, input_count, output_count;
    nn_ids probes; /* the float model's last real values, where a layer's harm is measured */
} nn_pairing;

/* The float graph's input for input `k` of the quantized one, or -1. */
int nn_float_input_for(const nn_graph *floating, const nn_graph *quantized, size_t k);

/* `tensor`, which belongs to `from`, in the stored layout of its partner `to`. */
nn_status nn_in_layout_of(const nn_value *from, const nn_value *to, const nn_tensor *tensor,
                          nn_tensor *result, nn_arena *arena, nn_error *error);

/* ---- For this folder ---- */

/* Whether the node only changes how real values are stored. */
bool nn_converts(const nn_graph *graph, const nn_node *node);
/* The node that does a layer's work, among the conversions and transposes around it; or NULL. */
const nn_node *nn_working_node(const nn_graph *graph, const nn_layer *layer);

static inline bool nn_holds_reals(const nn_tensor *t)
{
    return nn_is_float(t) || nn_is_quantized(t);
}

/* From 1 for the same constants down to -1; NaN if the layers have none to compare. */
double nn_constants_likeness(nn_plan_pair plans, size_t float_layer, size_t quant_layer);

/* Finds the steps, the feeds and the probes. `float_of` has the float value of each quantized one.
 */
nn_status nn_trace_pairs(nn_plan_pair plans, const int *float_of, nn_pairing *pairing,
                         nn_arena *arena, nn_error *error);

static inline bool nn_varies(const nn_plan *plan, int id)
{
    return id != NN_OMITTED && !nn_plan_is_constant(plan, id) &&
           nn_plan_graph(plan)->values[id].role == NN_ACTIVATION;
}

/* Equal but for dimensions of 1. */
bool nn_alike_shapes(const nn_shape *a, const nn_shape *b);

#endif
