/* What the user says of a dump. */
#ifndef NN_FORMATS_DUMP_OPTIONS_H
#define NN_FORMATS_DUMP_OPTIONS_H

#include "formats/tensor/padding.h"
#include "formats/tensor/tensor_file.h"
#include "interp/plan.h"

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

#endif
