/* The tensors inside an ONNX layer, such as a DequantizeLinear's result, which have no value. */
#ifndef NN_FORMATS_DUMP_INNER_H
#define NN_FORMATS_DUMP_INNER_H

#include "formats/dump/reading.h"

/* Moves those from the dump's `unmatched` to its `ignored`. */
nn_status nn_dump_ignore_inner(nn_dump_reading *r);

#endif
