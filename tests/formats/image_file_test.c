#include "tests/formats/reading.h"

#include <stb/stb_image_write.h>

static const char *red_and_blue(void)
{
    cr_assert(stbi_write_png(scratch_path("x.PNG"), 2, 1, 4, "\xff\0\0\x80\0\0\xff\xff", 0));
    return scratch_path("x.PNG");
}

Test(image, fills_the_range_of_its_tensor)
{
    const char *path = red_and_blue();
    expect_file(path, DEFAULTS,
                I8(SHAPE(1, 1, 2, 3), QUANT(0.1f, 5), 127, -128, -128, -128, -128, 127));
    expect_file(path, DEFAULTS, F32(SHAPE(1, 1, 2, 3), 1, 0, 0, 0, 0, 1));
    expect_file(path, WITH(.channels_first = true, .image.bgr = true),
                F32(SHAPE(1, 3, 1, 2), 0, 1, 0, 0, 1, 0));
    expect_file(path, DEFAULTS, U8(SHAPE(1, 1, 2, 1), PLAIN, 76, 29));
    expect_file(path, WITH(.image = {.has_range = true, .black = -1, .white = 1}),
                I8(SHAPE(1, 1, 2, 3), QUANT(0.1f, 5), 15, -5, -5, -5, -5, 15));
    expect_file(path, WITH(.image = {{127.5}, {127.5}, 1, 1}),
                F32(SHAPE(1, 1, 2, 3), 1, -1, -1, -1, -1, 1));
    expect_file(path, WITH(.image = {{0.5, 0.25, 0}, {0.5}, 3, 1}),
                F32(SHAPE(1, 1, 2, 3), 1, -0.5, 0, -1, -0.5, 2));
}

Test(image, is_resized_bilinearly)
{
    const char *path = red_and_blue();
    expect_file(path, DEFAULTS, U8(SHAPE(1, 1, 4, 1), PLAIN, 76, 64, 41, 29));
    expect_file(path, WITH(.image.letterbox = true),
                U8(SHAPE(1, 3, 2, 1), PLAIN, 0, 0, 76, 29, 0, 0));
    expect_bad_file(path, DEFAULTS, filled(NN_F32, SHAPE(1, 2, 2, 5), 0), "does not fit");
    expect_bad_file(scratch_file("cut.png", file_contents(path, NULL), 45), DEFAULTS,
                    filled(NN_F32, SHAPE(1, 1, 2, 3), 0), "damaged");
}

Test(image, is_refused_if_it_lacks_a_byte_of_its_pixels)
{
    static const char gif[] =
        "GIF89a\2\0\1\0\x80\0\0\xff\0\0\0\0\xff,\0\0\0\0\2\0\1\0\0\2\2\x44\x0a\0;";
    static const char ppm[] = "P6 # 7\n2 1 255\n\xff\0\0\0\0\xff", pixels[] = "\xff\0\0\0\0\xff";
    nn_tensor expected = U8(SHAPE(1, 1, 2, 3), PLAIN, 255, 0, 0, 0, 0, 255);
    cr_assert(stbi_write_bmp(scratch_path("x.bmp"), 2, 1, 3, pixels) &&
              stbi_write_tga(scratch_path("x.tga"), 2, 1, 3, pixels));
    static const char indexed[] = "\0\1\1\0\0\2\0\x18\0\0\0\0\2\0\1\0\x08\0\0\0\xff\xff\0\0\0\1";
    scratch_file("indexed.tga", indexed, sizeof indexed - 1);
    scratch_file("x.gif", gif, sizeof gif - 1);
    scratch_file("x.ppm", ppm, sizeof ppm - 1);
    const struct {
        const char *name;
        size_t after_pixels;
    } files[] = {{"x.bmp", 2}, {"x.tga", 0}, {"indexed.tga", 0}, {"x.gif", 2}, {"x.ppm", 0}};
    for (size_t k = 0; k < NN_LENGTH(files); k++) {
        size_t size;
        const char *bytes = file_contents(scratch_path(files[k].name), &size);
        expect_file(scratch_path(files[k].name), DEFAULTS, expected);
        expect_bad_file(scratch_file(files[k].name, bytes, size - files[k].after_pixels - 1),
                        DEFAULTS, expected, "truncated");
    }
    expect_bad_text("x.pgm", "P5 2 1 65535\nabcd", DEFAULTS, expected, "its white is 65535");
    expect_bad_text("x.pgm", "P5 2 1 15\n\1\2", DEFAULTS, expected, "its white is 15");
}

/* A file with `extra` put in at an offset. */
static const char *with_bytes(const char *name, size_t at, const void *extra, size_t length)
{
    size_t size;
    const char *bytes = file_contents(scratch_path(name), &size);
    char *joined = nn_arena_alloc(test_arena(), size + length, 1);
    memcpy(joined, bytes, at);
    memcpy(joined + at, extra, length);
    memcpy(joined + at + length, bytes + at, size - at);
    return scratch_file(name, joined, size + length);
}

#define EXIF_RECORD "MM\0*\0\0\0\x08\0\1\1\x12\0\3\0\0\0\1\0?\0\0\0\0\0\0"
enum { ORIENTATION_AT = 19 };

Test(image, is_turned_as_a_viewer_turns_it)
{
    /* From the standard's table of where the file's first row and column go. */
    static const double shown[8][6] = {{1, 2, 3, 4, 5, 6}, {3, 2, 1, 6, 5, 4}, {6, 5, 4, 3, 2, 1},
                                       {4, 5, 6, 1, 2, 3}, {1, 4, 2, 5, 3, 6}, {4, 1, 5, 2, 6, 3},
                                       {6, 3, 5, 2, 4, 1}, {3, 6, 2, 5, 1, 4}};
    for (int k = 0; k < 8; k++) {
        char chunk[] = "\0\0\0\x1a"
                       "eXIf" EXIF_RECORD "crc!";
        chunk[8 + ORIENTATION_AT] = (char)(k + 1);
        cr_assert(stbi_write_png(scratch_path("x.png"), 3, 2, 1, "\1\2\3\4\5\6", 0));
        expect_file(with_bytes("x.png", 33, chunk, sizeof chunk - 1), DEFAULTS,
                    tensor_of(NN_U8, k < 4 ? SHAPE(1, 2, 3, 1) : SHAPE(1, 3, 2, 1), (nn_quant){0},
                              shown[k], 6));
    }

    /* Two flat blocks, which JPEG keeps exactly: black on the left, and so at the top. */
    unsigned char pixels[8][16] = {{0}};
    for (int y = 0; y < 8; y++)
        memset(pixels[y] + 8, 255, 8);
    char segment[] = "\xff\xe1\0\x22"
                     "Exif\0\0" EXIF_RECORD;
    segment[10 + ORIENTATION_AT] = 6;
    cr_assert(stbi_write_jpg(scratch_path("x.jpg"), 16, 8, 1, pixels, 100));
    expect_file(with_bytes("x.jpg", 2, segment, sizeof segment - 1), DEFAULTS,
                U8(SHAPE(1, 2, 1, 1), PLAIN, 0, 255));
}

Test(image, is_refused_if_a_huffman_table_is_too_long)
{
    char bytes[64] = "\xff\xd8\xff\xc4\x20\0\0";
    memset(bytes + 7, 0xfe, 16);
    expect_bad_file(scratch_file("x.jpg", bytes, sizeof bytes), DEFAULTS,
                    filled(NN_U8, SHAPE(1, 2, 2, 1), 0), "damaged");
}

/* Changes the size and the bits that a grey PNG's header states. stb_image checks no checksum. */
static const char *with_header(const char *name, unsigned width, unsigned height, char bits)
{
    size_t size;
    char *bytes = file_contents(scratch_path(name), &size);
    memcpy(bytes + 16, (unsigned char[]){0, 0, width >> 8, width, 0, 0, height >> 8, height, bits},
           9);
    return scratch_file(name, bytes, size);
}

static const char *two_deep_pixels(const char *bytes)
{
    stbi_write_force_png_filter = 0;
    cr_assert(stbi_write_png(scratch_path("x.png"), 4, 1, 1, bytes, 0));
    return with_header("x.png", 2, 1, 16);
}

Test(image, keeps_16_bits)
{
    const char *path = two_deep_pixels("\x12\xff\xff\xff");
    expect_file(path, DEFAULTS, I32(SHAPE(1, 1, 2, 1), 0x12ff, 0xffff));
    expect_file(path, DEFAULTS, F32(SHAPE(1, 1, 2, 1), 0x12ff / 65535.0, 1));
    expect_file(path, DEFAULTS, U8(SHAPE(1, 1, 2, 1), PLAIN, 19, 255));
    expect_bad_file(two_deep_pixels("\0\7\0\xff"), DEFAULTS, U8(SHAPE(1, 1, 2, 1), PLAIN, 0, 0),
                    "16-bit pixels are all below 256");
}

Test(image, is_refused_if_it_expands_without_bound)
{
    nn_tensor expected = filled(NN_U8, SHAPE(1, 2, 2, 1), 0);
    stbi_write_force_png_filter = 0;
    cr_assert(stbi_write_png(scratch_path("x.png"), 2000, 1000, 1,
                             nn_arena_alloc(test_arena(), 2000, 1000), 0));
    expect_bad_file(with_header("x.png", 2, 2, 8), DEFAULTS, expected, "more than its pixels");
    expect_bad_file(with_header("x.png", 9000, 9000, 8), DEFAULTS, expected, "the limit of 2^25");
}
