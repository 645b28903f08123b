/* Reads a tensor from any kind of file. The same tensor gives the same result however it was saved,
 * and where a file is ambiguous the message names the flag that settles it.
 *
 * nn_read_array decodes what the file holds, nn_fit_array makes that the expected tensor, and
 * nn_read_tensor does both. Shapes are in the model file's layout. Errors name the file. */
#ifndef NN_FORMATS_TENSOR_TENSOR_FILE_H
#define NN_FORMATS_TENSOR_TENSOR_FILE_H

#include "formats/io/folder.h"
#include "formats/tensor/bundle.h"
#include "formats/tensor/fit.h"

/* An .npy keeps its own type and shape. Files that have neither are decoded as `expected` and the
 * options suggest, and their count is not checked, except that the padding of a last packed word
 * is dropped. bfloat16 words give an NN_BF16 array. `options` may be NULL. */
nn_status nn_read_array(const char *path, const nn_tensor *expected, const nn_read_options *options,
                        nn_array *array, nn_arena *arena, nn_error *error);

nn_status nn_read_tensor(const char *path, const nn_tensor *expected,
                         const nn_read_options *options, nn_array *array, nn_arena *arena,
                         nn_error *error);

/* nn_read_array, for one array of a bundle. Errors call it `shown`. */
nn_status nn_array_of_member(const nn_bundle *bundle, size_t member, const char *shown,
                             const nn_tensor *expected, const nn_read_options *options,
                             nn_array *array, nn_arena *arena, nn_error *error);

#endif
