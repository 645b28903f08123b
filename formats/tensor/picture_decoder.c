#include "formats/tensor/picture_decoder.h"

#include <ctype.h>
#include <limits.h>
#include <stb/stb_image.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_PIXELS = 1 << 27, MAX_FILE_BYTES = 1 << 30 };

bool nn_is_image(const unsigned char *bytes, size_t size)
{
    int width, height, channels;
    return size <= INT_MAX && stbi_info_from_memory(bytes, (int)size, &width, &height, &channels);
}

/* The third number of a PNM header, which is the value of white. */
static unsigned long white_of(const nn_picture_file *file)
{
    const unsigned char *at = file->bytes + strlen("P5"), *end = file->bytes + file->size;
    unsigned long number = 0;
    for (int k = 0; k < 3; k++) {
        for (bool is_comment = false; at < end && (is_comment || !isdigit(*at)); at++)
            is_comment = *at == '#' || (is_comment && *at != '\n' && *at != '\r');
        for (number = 0; at < end && isdigit(*at); at++)
            number = 10 * number + (unsigned long)(*at - '0');
    }
    return number;
}

nn_status nn_open_picture(const unsigned char *bytes, size_t size, nn_picture_file *file,
                          nn_error *error)
{
    int width, height, channels;
    if (size > MAX_FILE_BYTES)
        return nn_fail(error, NN_LIMIT, "it is above the limit of 1 GiB for a picture");
    NN_CHECK(error,
             stbi_info_from_memory(bytes, (int)size, &width, &height, &channels) && width > 0 &&
                 height != 0,
             "it is not a PNG, JPEG, BMP, GIF, TGA or PNM picture, or it is damaged");
    *file = (nn_picture_file){bytes, size, (size_t)llabs(height), (size_t)width, channels % 2 == 0};
    if (file->height > MAX_PIXELS / file->width)
        return nn_fail(error, NN_LIMIT, "its %zux%zu pixels are above the limit of 2^27",
                       file->width, file->height);
    /* stb_image does not scale these, and reads beyond its buffer for 16-bit ones. */
    if (bytes[0] == 'P' && (bytes[1] == '5' || bytes[1] == '6') && white_of(file) != 255)
        return nn_fail(error, NN_UNSUPPORTED,
                       "its white is %lu, and nnref reads PNM pictures with 255; save it as a PNG",
                       white_of(file));
    return NN_OK;
}

static nn_status decode(const nn_picture_file *file, const unsigned char *bytes, size_t size,
                        unsigned char **rgb, nn_arena *arena, nn_error *error)
{
    int width, height, channels;
    unsigned char *pixels = stbi_load_from_memory(bytes, (int)size, &width, &height, &channels, 3);
    NN_CHECK(error, pixels, "the picture is damaged or truncated (%s)", stbi_failure_reason());
    bool is_as_announced = (size_t)height == file->height && (size_t)width == file->width;
    *rgb = is_as_announced ? nn_arena_copy(arena, pixels, file->height * file->width, 3) : NULL;
    stbi_image_free(pixels);
    NN_CHECK(error, is_as_announced, "the picture is damaged: it states two sizes");
    return *rgb ? NN_OK : nn_out_of_memory(error);
}

/* Except in PNG and JPEG, stb_image makes up the pixels that a truncated file lacks. Such a file
 * shows itself by looking different when other bytes follow it. */
nn_status nn_decode_picture(const nn_picture_file *file, unsigned char **rgb, nn_arena *arena,
                            nn_error *error)
{
    if (file->bytes[0] == 0x89 || file->bytes[0] == 0xff)
        return decode(file, file->bytes, file->size, rgb, arena, error);
    size_t pixels = file->height * file->width, tail = 4 * pixels + 2048;
    unsigned char *padded, *other;
    NN_NEW(arena, error, padded, file->size + tail);
    memcpy(padded, file->bytes, file->size);
    NN_TRY(decode(file, padded, file->size + tail, rgb, arena, error));
    /* Counting up, since a palette may be short, or start with many blacks. */
    for (size_t i = 0; i < tail; i++)
        padded[file->size + i] = (unsigned char)(i + 1);
    NN_TRY(decode(file, padded, file->size + tail, &other, arena, error));
    NN_CHECK(error, memcmp(*rgb, other, 3 * pixels) == 0, "the picture is truncated");
    return NN_OK;
}
