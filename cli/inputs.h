/* A model's inputs, from the flags that every command shares. */
#ifndef NN_CLI_INPUTS_H
#define NN_CLI_INPUTS_H

#include "cli/cli.h"
#include "formats/tensor/tensor_file.h"

extern const nn_flag nn_input_flags[];  /* -i/--input, --random */
extern const nn_flag nn_sample_flags[]; /* --inputs */
/* --values, --layout, --dtype, --radix, --word-bits, --element-bits, --order, --column, --valid,
 * and for images --mean, --std, --range, --bgr, --letterbox */
extern const nn_flag nn_file_flags[];

/* From nn_file_flags. `planning` tells the precision, and may be NULL. */
nn_status nn_cli_read_options(nn_cli *cli, const nn_plan_options *planning,
                              nn_read_options *options);

/* One inference's inputs, in the order of the entry graph's, and in the stored layout. */
typedef struct {
    size_t count, given_count;
    nn_tensor *tensors;     /* one that was not given has its declared shape and no data */
    const char **sources;   /* a path, "random" or NULL */
    const nn_shape *shapes; /* for nn_plan_options.input_shapes; NULL if all are as declared */
} nn_inputs;

/* From -i, with --random for the rest. Preprocessing is noted on stderr. */
nn_status nn_cli_inputs(nn_cli *cli, const nn_model *model, const nn_plan_options *planning,
                        nn_inputs *inputs);
/* The same, and a plan for their shapes. A fault of the model is reported before one of a file. */
nn_status nn_cli_inputs_and_plan(nn_cli *cli, const char *path, const nn_model *model,
                                 const nn_plan_options *planning, nn_inputs *inputs,
                                 const nn_plan **plan);
/* Refuses inputs of which one is missing. */
nn_status nn_require_inputs(const nn_graph *graph, const nn_inputs *inputs, nn_error *error);
/* Sets those that were given. */
nn_status nn_set_inputs(nn_runner *runner, const nn_inputs *inputs, nn_error *error);

/* The samples in the folder of --inputs, sorted; none without the flag. A sample is a tensor file,
 * or for a model of several inputs an .npz or a folder, matched by name or else in order. */
nn_status nn_cli_list_samples(nn_cli *cli, const char ***paths, size_t *count);
/* All of one sample's inputs, in `arena`. Preprocessing is noted for the first sample only. */
nn_status nn_cli_read_sample(nn_cli *cli, const nn_model *model, const nn_plan_options *planning,
                             const char *path, nn_arena *arena, nn_inputs *inputs);
/* The same for any thread, with the caller's options. */
nn_status nn_read_sample(const nn_model *model, size_t graph, const nn_read_options *options,
                         const char *path, bool shows_notes, nn_arena *arena, nn_inputs *inputs,
                         nn_error *error);

/* Seeded values for a tensor: floats in -1..1, any 8-bit code, wider codes around the zero point,
 * and 0 or 1 for other integers, which may be indices. */
nn_status nn_random_tensor(nn_tensor *tensor, uint64_t seed, nn_arena *arena, nn_error *error);

#endif
