/* Makes the array of a file the expected tensor: its shape first, then its type. */
#ifndef NN_FORMATS_TENSOR_FIT_H
#define NN_FORMATS_TENSOR_FIT_H

#include "formats/tensor/array.h"

/* Gives the array's tensor the expected type, scale and shape, or says why it does not fit. A
 * narrower float widens bit for bit, NaN patterns included. */
nn_status nn_fit_array(nn_array *array, const nn_tensor *expected, const nn_read_options *options,
                       nn_arena *arena, nn_error *error);

#endif
