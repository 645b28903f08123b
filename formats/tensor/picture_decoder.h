/* The pixels of a picture file: stb_image, and the checks that it lacks. */
#ifndef NN_FORMATS_TENSOR_PICTURE_DECODER_H
#define NN_FORMATS_TENSOR_PICTURE_DECODER_H

#include "base/arena.h"

typedef struct {
    const unsigned char *bytes;
    size_t size;
    size_t height, width;
    bool has_alpha;
} nn_picture_file;

bool nn_is_image(const unsigned char *bytes, size_t size);

/* Reads only the header. The result borrows the bytes. */
nn_status nn_open_picture(const unsigned char *bytes, size_t size, nn_picture_file *file,
                          nn_error *error);
/* Three bytes for each pixel. */
nn_status nn_decode_picture(const nn_picture_file *file, unsigned char **rgb, nn_arena *arena,
                            nn_error *error);

#endif
