/* What a rule may use. A new rule is a record in rules/ and a line in rules.inc. */
#ifndef NN_VALIDATE_CHECK_RULE_H
#define NN_VALIDATE_CHECK_RULE_H

#include "validate/check/check.h"

#include <math.h>

#define NN_CHECK_RULE(name) extern const nn_check_rule nn_check_##name;
#include "validate/check/rules.inc"
#undef NN_CHECK_RULE

/* One output channel's weights, less their zero point. */
typedef struct {
    double low, high;
    double positive_sum, negative_sum;
} nn_channel_weights;

/* A layer's operands by their roles. The model may be broken, so any pointer may be NULL. */
struct nn_layer_view {
    const nn_layer *layer;
    size_t position;
    const nn_node *node; /* the one that does the work */
    const char *op;      /* a .tflite file's own name for it; in other files, the node's */
    nn_ids in, out;      /* the node's, or else the layer's */
    int x_id, y_id;
    const nn_tensor *x, *y; /* the data that it works on, and its first result */
    bool makes_constants;
    bool is_edge; /* it converts between float and integers at the graph's inputs or outputs */

    /* What follows is for convolutions and FULLY_CONNECTED. */
    int weights_id, bias_id;
    const nn_tensor *weights, *bias;
    int channel_axis;
    size_t channels;
    const nn_channel_weights *channel; /* if the weights are quantized and constant */
    bool is_scaled; /* x has one sound scale, and the weights one, or one for each channel */
};

/* What the samples have shown of one value. */
typedef struct {
    double elements, clipped;
    double low, high; /* stored values, the finite ones */
    uint64_t first_hash;
    bool varies;
    size_t channels;
    double *channel_values; /* NaN once a channel has shown a second value */
    double nonfinite;
    double signal, noise;
    double largest_sum;
    double saturated_pairs, worst_pair;
} nn_watch;

/* One graph under the rules. */
typedef struct {
    const nn_graph *graph;
    size_t index;
    const nn_tensor **tensors; /* by value; from a plan if one can be made, else as declared */
    bool *constant;            /* by value */
    bool *marked;              /* by value; cleared before each rule, for it to use */
    int *owner;                /* by value: the layer that writes it, or else first reads it */
    nn_layer_view *views;
    nn_fallback *fallbacks; /* by layer; `layer` is NULL for those that stay on the NPU */
} nn_graph_view;

struct nn_checker {
    const nn_model *model;
    nn_check_options options;
    const nn_target *target;
    nn_arena arena;
    nn_error *error;
    nn_check_report report;

    const nn_check_rule *const *rules; /* all of them */
    size_t rule_count;
    const nn_check_rule *rule; /* the one at work, */
    nn_graph_view *g;          /* and where */
    nn_graph_view *graphs;
    nn_plan *plan;
    nn_error plan_error; /* why the model cannot run; its status is NN_OK if it can */

    nn_plan *sample_plan;
    nn_runner *runner;
    nn_watch *watches; /* by value of the entry graph */
    size_t real_samples;
    bool sample_is_noise;
    nn_arena scratch; /* freed after each layer of each sample */
};

nn_status nn_view_graph(nn_checker *c, size_t index, nn_graph_view *g);

/* The least magnitude that rounds to infinity in float16. */
enum { NN_FLOAT16_OVERFLOW = 65520 };

typedef enum { NN_STAYS, NN_FALLS_BACK } nn_placement;

/* `v` may be NULL, and `id` NN_OMITTED. */
nn_status nn_add_finding(nn_checker *c, nn_severity severity, nn_placement placement,
                         const nn_layer_view *v, int id, const char *format, ...) NN_PRINTF(6, 7);
#define nn_find(c, v, id, ...) nn_add_finding(c, (c)->rule->severity, NN_STAYS, v, id, __VA_ARGS__)
#define nn_find_as(c, severity, v, id, ...)                                                        \
    nn_add_finding(c, severity, NN_STAYS, v, id, __VA_ARGS__)
/* A finding that also takes the layer off the NPU. */
#define nn_refuse(c, v, id, ...)                                                                   \
    nn_add_finding(c, (c)->rule->severity, NN_FALLS_BACK, v, id, __VA_ARGS__)
/* The same without a finding. `reason` is borrowed. */
void nn_fall_back(nn_checker *c, const nn_layer_view *v, const char *reason);

/* The format in which a float layer of the graph at work is to run. */
nn_format nn_checked_precision(const nn_checker *c, const nn_layer_view *v);
bool nn_rule_applies(const nn_checker *c, const nn_check_rule *rule, const nn_layer_view *v);
bool nn_rule_is_ignored(const nn_checker *c, const nn_check_rule *rule);
nn_status nn_add_repair(nn_checker *c, const nn_layer_view *v, nn_repair_kind kind, int id,
                        nn_tensor tensor);

/* `names` are separated by spaces. */
static inline bool nn_layer_is(const nn_layer_view *v, const char *names)
{
    return nn_words_have(names, v->op);
}

static inline bool nn_is_tflite(const nn_checker *c)
{
    return c->model->source == NN_SOURCE_TFLITE;
}

static inline bool nn_is_sound_scale(double scale)
{
    return scale > 0 && isfinite(scale);
}

/* 8 or 16 bits with one sound scale. It takes NULL. */
static inline bool nn_has_one_scale(const nn_tensor *t)
{
    return t && nn_type_in(t->type, NN_QUANTIZED) && t->quant.channels == 0 &&
           nn_is_sound_scale(t->quant.scale);
}

/* As the file has it, even if it is 0. */
static inline double nn_stated_scale(const nn_tensor *t, size_t channel)
{
    return t->quant.channels > 0 ? t->quant.scales[channel] : t->quant.scale;
}

/* An operand of the view's node, or NULL. */
const nn_tensor *nn_view_input(const nn_checker *c, const nn_layer_view *v, size_t k);
/* The layer that writes a value, or NULL. */
const nn_layer_view *nn_writer_of(const nn_checker *c, int id);
/* Whether the layer rounds, as opposed to moving values or choosing among them. */
bool nn_layer_computes(const nn_layer_view *v);
/* Whether the layer's result lies in a range of its own, as SOFTMAX's does. */
bool nn_has_fixed_range(const nn_layer_view *v);
/* Whether the bias has one constant integer, and a scale, for each channel of a scaled layer. */
bool nn_has_plain_bias(const nn_layer_view *v);
double nn_layer_multiply_adds(const nn_checker *c, const nn_layer_view *v);

/* The layer's measure if the limit is for it and is passed, else 0. */
double nn_past_limit(const nn_checker *c, const nn_target_limit *limit, const nn_layer_view *v);
/* Whether the layer has to be placed on one side or the other. */
static inline bool nn_needs_placing(const nn_layer_view *v)
{
    return !v->makes_constants && !v->is_edge;
}

/* Fills in the report's partition of the graph at work. */
nn_status nn_make_partition(nn_checker *c);

/* For rules on samples: a value as the last run left it, and one layer run again in `scratch`. */
const nn_tensor *nn_sampled(const nn_checker *c, int id);
nn_status nn_rerun(nn_checker *c, const nn_layer_view *v, const nn_method *method, int id,
                   const nn_tensor **result);

nn_status nn_repair_zero_scale(nn_checker *c, const nn_layer_view *v);
nn_status nn_repair_bias_scale(nn_checker *c, const nn_layer_view *v);
nn_status nn_repair_missing_bias(nn_checker *c, const nn_layer_view *v);

#endif
