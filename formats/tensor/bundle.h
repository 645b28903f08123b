/* A file of named arrays: NumPy's .npz, or .safetensors. An array is unpacked only if it is asked
 * for. */
#ifndef NN_FORMATS_TENSOR_BUNDLE_H
#define NN_FORMATS_TENSOR_BUNDLE_H

#include "base/os.h"
#include "base/tensor.h"

typedef struct {
    const char *name;
    size_t place; /* its number in the archive, or where its bytes start */
    /* Of .safetensors alone: */
    size_t size;
    const char *type;
    nn_shape shape;
} nn_member;

typedef struct {
    nn_member *members;
    size_t count;
    nn_mapping file;
    struct zip *zip; /* NULL for .safetensors */
} nn_bundle;

/* The members are in the arena, and outlast the bundle. Errors name the file. Close the bundle
 * whether this fails or not. */
nn_status nn_open_bundle(const char *path, nn_bundle *bundle, nn_arena *arena, nn_error *error);
void nn_close_bundle(nn_bundle *bundle);
/* The members alone. */
nn_status nn_list_members(const char *path, nn_member **members, size_t *count, nn_arena *arena,
                          nn_error *error);

/* `useful` is as for nn_unpack_file. Errors do not name the file. */
nn_status nn_read_member(const nn_bundle *bundle, size_t member, size_t useful, nn_tensor *tensor,
                         nn_arena *arena, nn_error *error);

#endif
