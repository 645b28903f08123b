/* A model's inputs, from files or from a seed. */
#ifndef NN_JOBS_INPUTS_H
#define NN_JOBS_INPUTS_H

#include "formats/tensor/tensor_file.h"
#include "interp/runner.h"
#include "jobs/listener.h"
#include "jobs/samples.h"

/* Where one inference's inputs come from. cli/inputs.c fills it from the flags. */
typedef struct {
    const char **files; /* each is FILE or NAME=FILE */
    size_t file_count;
    bool is_random; /* for the inputs that have no file */
    uint64_t seed;
    nn_read_options reading;
    const nn_listener *listener; /* hears of preprocessing */
} nn_input_request;

static inline bool nn_asks_for_inputs(const nn_input_request *request)
{
    return request->file_count > 0 || request->is_random;
}

/* One inference's inputs, in the order of the entry graph's, and in the stored layout. */
typedef struct {
    size_t count, given_count;
    nn_tensor *tensors;     /* one that was not given has its declared shape and no data */
    const char **sources;   /* a path, "random" or NULL */
    const nn_shape *shapes; /* for nn_plan_options.input_shapes; NULL if all are as declared */
} nn_inputs;

nn_status nn_gather_inputs(const nn_model *model, const nn_plan_options *planning,
                           const nn_input_request *request, nn_arena *arena, nn_inputs *inputs,
                           nn_error *error);
/* The same, and a plan for their shapes, which the caller frees. A fault of the model, whose file
 * is `path`, is reported before one of an input. */
nn_status nn_plan_for_inputs(const char *path, const nn_model *model,
                             const nn_plan_options *planning, const nn_input_request *request,
                             nn_arena *arena, nn_inputs *inputs, nn_plan **plan, nn_error *error);
/* Refuses inputs of which one is missing. */
nn_status nn_require_inputs(const nn_graph *graph, const nn_inputs *inputs, nn_error *error);
/* Sets those that were given. */
nn_status nn_set_inputs(nn_runner *runner, const nn_inputs *inputs, nn_error *error);

/* All of one sample's inputs, in `arena`. With no listener, any thread may call it. */
nn_status nn_read_sample(const nn_model *model, size_t graph, const nn_read_options *options,
                         const char *path, const nn_listener *listener, nn_arena *arena,
                         nn_inputs *inputs, nn_error *error);

/* Seeded values for a tensor: floats in -1..1, any 8-bit code, wider codes around the zero point,
 * and 0 or 1 for other integers, which may be indices. */
nn_status nn_random_tensor(nn_tensor *tensor, uint64_t seed, nn_arena *arena, nn_error *error);

#endif
