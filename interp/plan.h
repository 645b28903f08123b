/* A model made ready to run: shapes worked out, constant layers folded, nodes prepared and memory
 * laid out. A plan is immutable, and threads may share it. */
#ifndef NN_INTERP_PLAN_H
#define NN_INTERP_PLAN_H

#include "interp/model.h"
#include "kernels/driver.h"

/* All zeros gives the defaults. Nothing here has to outlive the call. */
typedef struct {
    const nn_profile *profile;         /* NULL for the model's default */
    nn_format precision;               /* unset for the profile's */
    const nn_format *layer_precisions; /* NULL, or by position in the entry graph; unset inherits */
    nn_isa isa;
    size_t graph;                 /* the entry graph */
    const nn_shape *input_shapes; /* NULL for the declared ones; in the stored layout */
    bool keeps_all;               /* every tensor keeps its own memory, to be read after the run */
    bool tolerant;                /* a layer that cannot run fails only when it is run */
    uint64_t memory_limit;        /* on activations, in bytes; 0 means 8 GiB */
    nn_allocator allocator;
} nn_plan_options;

typedef struct nn_plan nn_plan;

/* The model must outlive the plan. */
nn_status nn_plan_create(const nn_model *model, const nn_plan_options *options, nn_plan **plan,
                         nn_error *error);
void nn_plan_free(nn_plan *plan);

const nn_model *nn_plan_model(const nn_plan *plan);
const nn_profile *nn_plan_profile(const nn_plan *plan);

/* The rest is about the entry graph. */
const nn_graph *nn_plan_graph(const nn_plan *plan);
/* How a layer is computed: the plan's profile and kernels, and the layer's precision. */
nn_method nn_plan_method(const nn_plan *plan, size_t layer);
/* A value's type, scale and shape. Constants have data, folded ones too; the file's own are not
 * narrowed. If the shape is not known before a run, it is the declared one. */
const nn_tensor *nn_plan_tensor(const nn_plan *plan, int id);
bool nn_plan_knows_shape(const nn_plan *plan, int id);
bool nn_plan_is_constant(const nn_plan *plan, int id);
/* Whether a value's memory is its own when the layers before position `end` have run. */
bool nn_plan_keeps(const nn_plan *plan, int id, size_t end);
/* Why a layer of a tolerant plan cannot run, or NULL. */
const char *nn_plan_refusal(const nn_plan *plan, size_t layer);
/* What computes a layer's main node: a fast kernel's name, "plain", "folded" or "deferred". */
const char *nn_plan_kernel(const nn_plan *plan, size_t layer);
/* The activation memory of one runner, for all graphs, while shapes stay as planned. */
size_t nn_plan_arena_bytes(const nn_plan *plan);

#endif
