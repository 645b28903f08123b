/* What a repair knows of a quantized model: what each layer lets it change, the float model's
 * weights, and what the float model's tensors held on the inputs. */
#ifndef NN_VALIDATE_REPAIR_STUDY_H
#define NN_VALIDATE_REPAIR_STUDY_H

#include "kernels/access.h"
#include "validate/check/target.h"
#include "validate/compare/layer_index.h"
#include "validate/compare/pairs.h"

/* How a layer's scales hang together. */
typedef enum {
    NN_SCALES_PINNED,   /* nothing about its operands may change */
    NN_SCALES_FREE,     /* each operand has its own */
    NN_SCALES_TIED,     /* operands that have the same must go on having the same */
    NN_SCALES_FOLLOWED, /* it gives floats or a shape, and takes whatever comes */
} nn_scale_rule;

/* The weights are `outer` x `channels` x `inner`, as the layer's node takes them. */
typedef struct {
    size_t operand, bias_operand;    /* in the layer's list */
    int x;                           /* the value that they multiply */
    const nn_tensor *old, *old_bias; /* with their scales; the second may be NULL */
    const nn_tensor *old_values;     /* in the node's layout, which `old` may not have */
    const float *truth;              /* the float model's, if they are these weights; else NULL */
    double *bias;                    /* real values, or NULL */
    size_t outer, channels, inner;
    size_t depth, inputs;  /* the input channels of one output, and of all */
    size_t group_channels; /* the outputs that read the same inputs */
    int axis;
    bool is_depthwise, is_transposed, takes_channel_scales;
    /* In dynamic quantization the scale is a constant of this layer; else -1. */
    int scale_layer;
    size_t scale_operand, result_layer;
    int float_x; /* that was quantized to give x, or -1 */
} nn_weights;

typedef struct {
    nn_scale_rule rule;
    nn_weights *weights; /* NULL unless it has 8-bit weights that can be replaced */
    const nn_pair *pair; /* NULL if it has none */
    bool takes_16_bits, takes_float;
    bool keeps_channels; /* scaling a channel of its inputs scales that of its output alike */
    bool is_concatenation, is_addition;
    double multiply_adds;
    double harm, own_noise; /* from the comparison; the first may be 0 for all */
} nn_studied_layer;

/* Magnitudes in bins of 1/16 octave; negative values have the second half. */
enum { NN_HALF_BINS = 48 * 16, NN_BINS = 2 * NN_HALF_BINS };

/* Of a float tensor, without what a mask has filled in. Channels are the last axis. */
typedef struct {
    double count;
    size_t channels;
    float *lows, *highs;
    double *sums;
    double *bins; /* of the values times their channels' factors */
} nn_seen;

typedef struct {
    int floating;   /* its partner, or -1 */
    bool is_coded;  /* an activation of 8 or 16 bits with one scale */
    bool is_pinned; /* its scale must stay */
    bool has_fixed_range;
    bool may_be_masked, is_masked, feeds_softmax;
    nn_bounds clamp; /* that the float model applies to it */
    nn_seen seen;
} nn_studied_value;

typedef struct {
    nn_plan_pair plans;
    const nn_graph *graph; /* the quantized one */
    nn_layer_index index;
    nn_studied_layer *layers;
    nn_studied_value *values;
    bool is_onnx;
    /* The scheme of the quantizer or the target, which a repair keeps to. */
    bool is_symmetric, has_powers_of_two;
    int weight_limit;
    double multiply_adds;
    size_t varying_layers;
    nn_arena *arena;
    nn_error *error;
} nn_study;

/* Below this a value is a mask's: they are filled with -10,000 or less, and scores stay in the
 * hundreds. */
#define NN_MASK_EDGE (-5000.0)

/* The plans must keep all their tensors, and outlive the study. `target` may be NULL. */
nn_status nn_start_study(nn_plan_pair plans, const nn_pairing *pairing,
                         const nn_comparison *comparison, const nn_target *target, nn_study *study,
                         nn_arena *arena, nn_error *error);

static inline const nn_tensor *nn_old_steps(const nn_study *s, int id)
{
    return &s->graph->values[id].tensor;
}

static inline bool nn_is_coded(const nn_study *s, int id)
{
    return id != NN_OMITTED && s->values[id].is_coded;
}

/* The layer's first output, or NN_OMITTED. */
static inline int nn_result_of(const nn_study *s, size_t layer)
{
    nn_ids out = s->graph->layers[layer].out;
    return out.count > 0 ? out.id[0] : NN_OMITTED;
}

/* A quantized constant among the layer's operands, other than weights and bias; or NULL. */
const nn_tensor *nn_coded_constant(const nn_study *s, size_t layer, size_t operand);

#endif
