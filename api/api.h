/* What the files behind nnref.h share. */
#ifndef NN_API_API_H
#define NN_API_API_H

#include "base/os.h"
#include "interp/runner.h"
#include "nnref.h"

struct nnref_model {
    nn_mapping file;
    nn_model *model;
};

struct nnref_plan {
    nn_arena arena;
    nnref_options options; /* only its callbacks and numbers are still valid */
    nn_plan_options planning;
    nn_profile profile;
    nn_plan *whole;        /* of the model as it is; the host's view */
    nn_plan *running;      /* the same plan, or one in which each partition is a layer */
    nnref_tensor *tensors; /* by value id */
    nnref_layer *layers;
};

/* Passes a status on, with its error, to the host. */
nnref_status nn_public_result(nn_status status, const nn_error *cause, nnref_error *error);
/* The other way, for a callback's status. `theirs` may be NULL; `who` stands in for a message. */
nn_status nn_public_callback_result(nnref_status status, nnref_error *theirs, const char *who,
                                    nn_error *error);

/* The host's options in this version's size. */
nn_status nn_public_options(const nnref_options *given, nnref_options *options, nn_error *error);
nn_allocator nn_public_allocator(const nnref_options *options);
nn_workers nn_public_workers(const nnref_options *options);
nn_status nn_public_arithmetic(const nnref_options *options, const char *default_profile,
                               nn_profile *profile, nn_format *precision, nn_error *error);

/* `value` gives the name and the index, and may be NULL. */
nnref_tensor nn_public_show_tensor(const nn_tensor *t, const nn_value *value);
nn_status nn_public_take_shape(const nnref_shape *given, nn_shape *shape, nn_error *error);
/* Without `has_shape`, only the type and the scales. */
nn_status nn_public_take_tensor(const nnref_tensor *given, bool has_shape, nn_tensor *t,
                                nn_error *error);
nn_status nn_public_show_layer(const nn_graph *graph, size_t position, nnref_layer *layer,
                               nn_arena *arena, nn_error *error);
nn_status nn_public_take_operation(const nnref_operation *given, const nn_op **op,
                                   nn_params *params, nn_arena *arena, nn_error *error);

/* An operation that the host runs. It is the `detail` of an nn_op from nn_public_host_op. */
typedef struct nn_host_op nn_host_op;
struct nn_host_op {
    const nn_graph *graph;
    nn_ids in, out;
    /* Both see the inputs and then the outputs, in the file's layout. */
    nn_status (*prepare)(const nn_host_op *, nnref_tensor *operands, nn_error *error);
    nn_status (*run)(const nn_host_op *, const nn_call *c, const nnref_tensor *operands);
};
nn_op nn_public_host_op(const char *name, const nn_host_op *host);

/* Gives the model's unknown operators to the custom operations of their names. */
nn_status nn_public_add_custom_ops(nn_model *model, const nnref_options *options, nn_error *error);
/* Makes plan->running from plan->whole and the accelerator's choices. */
nn_status nn_public_partition(nnref_plan *plan, nn_error *error);

#endif
