/* An array that was copied from the console of MATLAB, Octave, NumPy or PyTorch. */
#ifndef NN_FORMATS_TENSOR_PRINTED_ARRAY_H
#define NN_FORMATS_TENSOR_PRINTED_ARRAY_H

#include "formats/io/table.h"
#include "formats/tensor/reading.h"

/* Blanks what Python prints around the numbers, as in `tensor([1., 2.], device='cuda:0')`. It
 * refuses an array that was printed with dots for its middle. */
nn_status nn_unwrap_printed(const nn_reading *r, char *text);

/* The shape of text that is one list of lists; else a rank of 0. Ragged lists are refused. */
nn_status nn_shape_of_lists(const nn_reading *r, const char *text, nn_shape *shape);

/* Multiplies MATLAB's common factor into the cells, and puts its blocks of columns side by side. */
nn_status nn_undo_matlab_layout(const nn_reading *r, nn_table *table);

#endif
