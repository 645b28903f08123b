#include "formats/tensor/picture_decoder.h"

#include "formats/tensor/stb_build.h"

#include <ctype.h>
#include <libexif/exif-data.h>
#include <limits.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* A photograph takes a byte for every 2 to 20 pixels, so only a blank picture is both large and
 * packed more tightly than this. */
enum {
    MAX_PIXELS = 1 << 27,
    MAX_FILE_BYTES = 1 << 30,
    FREE_PIXELS = 1 << 25,
    PIXELS_PER_BYTE = 32
};

/* Each table is a byte, the number of codes of each length, and the codes. */
static bool are_tables_sound(const unsigned char *at, const unsigned char *end, size_t length)
{
    enum { LENGTHS = 16, MOST_CODES = 256 };
    for (size_t done = 0, codes; done < length; done += 1 + LENGTHS + codes) {
        codes = 0;
        for (size_t i = done + 1; i <= done + LENGTHS && i < (size_t)(end - at); i++)
            codes += at[i];
        if (codes > MOST_CODES)
            return false;
    }
    return true;
}

/* stb_image 2.27 writes past a JPEG's Huffman table if that claims too many codes. */
static bool is_safe_to_read(const unsigned char *at, size_t size)
{
    enum { HUFFMAN_TABLES = 0xc4, FIRST_RESTART = 0xd0, END = 0xd9 };
    const unsigned char *end = at + size;
    if (size == 0 || *at != 0xff)
        return true;
    while ((at = memchr(at, 0xff, (size_t)(end - at))) && end - at >= 4 && at[1] != END) {
        bool has_length = at[1] > 1 && at[1] < 0xff && (at[1] < FIRST_RESTART || at[1] > END);
        size_t length = has_length ? (size_t)at[2] << 8 | at[3] : 0;
        if (at[1] == HUFFMAN_TABLES && length > 2 && !are_tables_sound(at + 4, end, length - 2))
            return false;
        if (length + 2 > (size_t)(end - at))
            break;
        at += has_length ? length + 2 : 1;
    }
    return true;
}

bool nn_is_image(const unsigned char *bytes, size_t size)
{
    int width, height, channels;
    return size <= INT_MAX && is_safe_to_read(bytes, size) &&
           stbi_info_from_memory(bytes, (int)size, &width, &height, &channels);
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

static int orientation_in(const unsigned char *bytes, size_t size)
{
    ExifData *data = exif_data_new_from_data(bytes, (unsigned)size);
    if (!data)
        return 1;
    ExifEntry *entry = exif_content_get_entry(data->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION);
    int value = entry && entry->format == EXIF_FORMAT_SHORT && entry->size >= 2
                    ? exif_get_short(entry->data, exif_data_get_byte_order(data))
                    : 1;
    exif_data_unref(data);
    return value >= 1 && value <= 8 ? value : 1;
}

/* libexif finds a JPEG's record by itself. A PNG has it in a chunk, without its heading. */
static int orientation_of(const unsigned char *bytes, size_t size)
{
    enum { SIGNATURE = 8, FRAME = 12, HEADING = 6, LONGEST = 1 << 16 };
    if (bytes[0] == 0xff)
        return orientation_in(bytes, size);
    for (size_t at = SIGNATURE, length; bytes[0] == 0x89 && at + FRAME <= size;
         at += FRAME + length) {
        length = exif_get_long(bytes + at, EXIF_BYTE_ORDER_MOTOROLA);
        if (length > size - at - FRAME)
            break;
        if (memcmp(bytes + at + 4, "eXIf", 4) != 0)
            continue;
        unsigned char record[LONGEST] = "Exif";
        length = length < LONGEST - HEADING ? length : LONGEST - HEADING;
        memcpy(record + HEADING, bytes + at + 8, length);
        return orientation_in(record, HEADING + length);
    }
    return 1;
}

static bool is_on_its_side(const nn_picture_file *file)
{
    return file->orientation >= 5;
}

nn_status nn_open_picture(const unsigned char *bytes, size_t size, nn_picture_file *file,
                          nn_error *error)
{
    int width, height, channels;
    if (size > MAX_FILE_BYTES)
        return nn_fail(error, NN_LIMIT, "it is above the limit of 1 GiB for a picture");
    NN_CHECK(error,
             is_safe_to_read(bytes, size) &&
                 stbi_info_from_memory(bytes, (int)size, &width, &height, &channels) && width > 0 &&
                 height != 0,
             "it is not a PNG, JPEG, BMP, GIF, TGA or PNM picture, or it is damaged");
    *file = (nn_picture_file){bytes, size, .orientation = orientation_of(bytes, size),
                              .white = stbi_is_16_bit_from_memory(bytes, (int)size) ? 65535 : 255,
                              .has_alpha = channels % 2 == 0};
    file->height = (size_t)llabs(is_on_its_side(file) ? width : height);
    file->width = (size_t)llabs(is_on_its_side(file) ? height : width);
    if (file->height > MAX_PIXELS / file->width)
        return nn_fail(error, NN_LIMIT, "its %zux%zu pixels are above the limit of 2^27",
                       file->width, file->height);
    size_t pixels = file->height * file->width;
    if (pixels > FREE_PIXELS && pixels / PIXELS_PER_BYTE > size)
        return nn_fail(error, NN_LIMIT,
                       "its %zux%zu pixels are above the limit of 2^25 for a file of %zu bytes",
                       file->width, file->height, size);
    /* stb_image does not scale these, and reads beyond its buffer for 16-bit ones. */
    if (bytes[0] == 'P' && (bytes[1] == '5' || bytes[1] == '6') && white_of(file) != 255)
        return nn_fail(error, NN_UNSUPPORTED,
                       "its white is %lu, and nnref reads PNM pictures with 255; save it as a PNG",
                       white_of(file));
    return NN_OK;
}

/* stb_image makes up the pixels that a truncated file lacks, so it reads from a stream that notes
 * when it is asked for more than there is. */
typedef struct {
    const unsigned char *at, *end;
    const char *read_ahead; /* stb_image's own buffer, which need not be filled */
    bool is_overrun;
} stream;

static int read_stream(void *context, char *to, int wanted)
{
    stream *s = context;
    int count = s->end - s->at < wanted ? (int)(s->end - s->at) : wanted;
    s->read_ahead = s->read_ahead ? s->read_ahead : to;
    s->is_overrun |= to == s->read_ahead ? count == 0 : count < wanted;
    if (count <= 0)
        return 0;
    memcpy(to, s->at, (size_t)count);
    s->at += count;
    return count;
}

static void skip_stream(void *context, int count)
{
    stream *s = context;
    s->at = count < 0 || s->end - s->at < count ? s->end : s->at + count;
}

static int is_stream_over(void *context)
{
    const stream *s = context;
    return s->at == s->end;
}

nn_status nn_decode_picture(nn_picture_file *file, nn_error *error)
{
    static const stbi_io_callbacks calls = {read_stream, skip_stream, is_stream_over};
    stream s = {file->bytes, file->bytes + file->size};
    int width, height, channels;
    /* Buffers double, and hold either the file or up to 8 bytes and a filter's for each pixel. */
    nn_limit_picture_buffers(2 * (file->size + 9 * file->height * file->width) + (1 << 20));
    file->samples =
        file->white > 255
            ? (void *)stbi_load_16_from_callbacks(&calls, &s, &width, &height, &channels, 3)
            : stbi_load_from_callbacks(&calls, &s, &width, &height, &channels, 3);
    NN_CHECK(error, file->samples || strcmp(stbi_failure_reason(), "outofmem") != 0,
             "the picture unpacks to more than its pixels, or than the memory's limit");
    NN_CHECK(error, file->samples, "the picture is damaged or truncated (%s)",
             stbi_failure_reason());
    /* A PNG's last chunk holds no pixels. */
    NN_CHECK(error, !s.is_overrun || file->bytes[0] == 0x89, "the picture is truncated");
    NN_CHECK(error,
             (size_t)(is_on_its_side(file) ? width : height) == file->height &&
                 (size_t)(is_on_its_side(file) ? height : width) == file->width,
             "the picture is damaged: it states two sizes");
    return NN_OK;
}

void nn_free_samples(nn_picture_file *file)
{
    stbi_image_free(file->samples);
    file->samples = NULL;
}

void nn_picture_pixel(const nn_picture_file *file, size_t y, size_t x, unsigned rgb[3])
{
    /* By orientation: whether the file's first pixel is at the viewer's right, and bottom. */
    static const bool starts_right[] = {0, 0, 1, 1, 0, 0, 1, 1, 0};
    static const bool starts_low[] = {0, 0, 0, 1, 1, 0, 0, 1, 1};
    x = starts_right[file->orientation] ? file->width - 1 - x : x;
    y = starts_low[file->orientation] ? file->height - 1 - y : y;
    size_t at = 3 * (is_on_its_side(file) ? x * file->height + y : y * file->width + x);
    for (size_t c = 0; c < 3; c++)
        rgb[c] = file->white > 255 ? ((const uint16_t *)file->samples)[at + c]
                                   : ((const uint8_t *)file->samples)[at + c];
}
