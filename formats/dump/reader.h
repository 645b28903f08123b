/* Reads what a back end dumped, in any layout that nnref knows. Errors name the file. */
#ifndef NN_FORMATS_DUMP_READER_H
#define NN_FORMATS_DUMP_READER_H

#include "formats/tensor/padding.h"
#include "formats/tensor/tensor_file.h"
#include "interp/plan.h"
#include "validate/diff/dump.h"

typedef struct {
    nn_plan_options planning; /* tells the entry graph, and the shapes if the dump has no inputs */
    nn_read_options files;
    const char *map;      /* NULL, or the map that `expose` wrote */
    const char *tensor;   /* NULL, or the index or name of the tensor that a single file holds */
    bool holds_sums;      /* that file has the tensor's accumulators */
    const char *net_json; /* NULL, or the QNN converter's description of its graph */
    nn_buffer_padding padding; /* of raw files */
    const nn_tensor *fed;      /* NULL, or by graph input: what the back end was given */
} nn_dump_options;

/* The inferences at `path`: itself, or the folders in it. */
nn_status nn_list_dumps(const char *path, const char ***paths, size_t *count, nn_arena *arena,
                        nn_error *error);

/* One inference. A dump of another model is refused. */
nn_status nn_read_dump(const char *path, const nn_model *model, const nn_dump_options *options,
                       nn_dump *dump, nn_arena *arena, nn_error *error);

#endif
