/* What form a file has. */
#ifndef NN_FORMATS_TENSOR_FILE_KIND_H
#define NN_FORMATS_TENSOR_FILE_KIND_H

#include "base/error.h"

#include <stdbool.h>
#include <stddef.h>

typedef enum {
    NN_FILE_UNKNOWN,
    NN_FILE_NPY,
    NN_FILE_NPZ,
    NN_FILE_SAFETENSORS,
    NN_FILE_PB,
    NN_FILE_RAW,
    NN_FILE_TEXT, /* .txt, .csv, .tsv, .json; an ILA capture is told by its header */
    NN_FILE_COE,
    NN_FILE_MEM,
    NN_FILE_MIF,
    NN_FILE_C,
    NN_FILE_IMAGE,
} nn_file_kind;

/* By the extension, in any case. A .json file counts only if it is a list of numbers. */
nn_file_kind nn_file_kind_of(const char *path);

/* Whether it holds arrays by name. */
bool nn_is_bundle(nn_file_kind kind);

/* For a file in a well-known form that nnref does not read: what it is, and what to do. Else NULL.
 */
const char *nn_foreign_form(const unsigned char *bytes, size_t size);

/* N for a file of an ONNX test_data_set folder, SIDE_N.pb, and else -1. `side` is "input" or
 * "output". */
int nn_test_data_position(const char *path, const char *side);

#endif
