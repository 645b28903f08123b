/* The pixels of a picture file: stb_image, and the checks that it lacks. */
#ifndef NN_FORMATS_TENSOR_PICTURE_DECODER_H
#define NN_FORMATS_TENSOR_PICTURE_DECODER_H

#include "base/arena.h"

typedef struct {
    const unsigned char *bytes;
    size_t size;
    size_t height, width; /* as a viewer shows it */
    int orientation;      /* EXIF's, from 1 to 8 */
    unsigned white;       /* 255 or 65535 */
    bool has_alpha;
    void *samples; /* as the file stores them */
} nn_picture_file;

bool nn_is_image(const unsigned char *bytes, size_t size);

/* Reads only the header. The result borrows the bytes. */
nn_status nn_open_picture(const unsigned char *bytes, size_t size, nn_picture_file *file,
                          nn_error *error);
/* Free the samples whether this fails or not. */
nn_status nn_decode_picture(nn_picture_file *file, nn_error *error);
void nn_free_samples(nn_picture_file *file);

/* Red, green and blue, where a viewer shows them. */
void nn_picture_pixel(const nn_picture_file *file, size_t y, size_t x, unsigned rgb[3]);

#endif
