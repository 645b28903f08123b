/* What a manifest or a graph file says of one tensor's file. */
#ifndef NN_FORMATS_TENSOR_JSON_OPTIONS_H
#define NN_FORMATS_TENSOR_JSON_OPTIONS_H

#include "formats/io/json_file.h"
#include "formats/tensor/tensor_file.h"

/* Lays over `options` what a manifest's entry says of its file: the keys dtype, values, layout,
 * radix, word_bits, element_bits, order, column, valid and member. Other keys are ignored.
 * The options borrow the entry's strings. */
nn_status nn_json_read_options(const json_t *entry, nn_read_options *options, nn_error *error);

#endif
