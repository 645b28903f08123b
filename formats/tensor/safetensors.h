/* Hugging Face's .safetensors: the length of a JSON header, the header, and the arrays' bytes.
 * Errors do not name the file. */
#ifndef NN_FORMATS_TENSOR_SAFETENSORS_H
#define NN_FORMATS_TENSOR_SAFETENSORS_H

#include "formats/tensor/bundle.h"

nn_status nn_list_safetensors(const nn_mapping *file, nn_member **members, size_t *count,
                              nn_arena *arena, nn_error *error);
nn_status nn_read_safetensor(const nn_mapping *file, const nn_member *member, nn_tensor *tensor,
                             nn_arena *arena, nn_error *error);

#endif
