#include "formats/tensor/npy.h"
#include "formats/tensor/tensor_file.h"
#include "tests/support.h"

#include <math.h>
#include <stb/stb_image_write.h>
#include <sys/stat.h>
#include <unistd.h>

#define DEFAULTS ((nn_read_options){0})
#define WITH(...) ((nn_read_options){__VA_ARGS__})
#define FOUR_FLOATS F32(SHAPE(1, 4), 1, -2, 0.5, 0)
#define FOUR_CODES I8(SHAPE(4), QUANT(0.5f, 1), 1, -2, 127, -128)

static nn_array expect_file(const char *path, nn_read_options options, nn_tensor expected)
{
    nn_array array;
    nn_error error;
    cr_assert(nn_read_tensor(path, &expected, &options, &array, test_arena(), &error) == NN_OK,
              "%s", error.message);
    expect_tensor(&array.tensor, expected, 0);
    return array;
}

static void expect_bad_file(const char *path, nn_read_options options, nn_tensor expected,
                            const char *message)
{
    nn_array array;
    nn_error error;
    cr_assert(nn_read_tensor(path, &expected, &options, &array, test_arena(), &error) != NN_OK,
              "%s was read, and \"%s\" was expected", path, message);
    expect_contains(error.message, message);
    expect_contains(error.message, path);
}

#define expect_text(name, text, ...) expect_file(scratch_text(name, text), __VA_ARGS__)
#define expect_bad_text(name, text, ...) expect_bad_file(scratch_text(name, text), __VA_ARGS__)

static const char *npy_with(const char *header, const void *data, size_t size)
{
    char bytes[256] = "\x93NUMPY\1\0";
    size_t length = strlen(header);
    bytes[8] = (char)length;
    memcpy(bytes + 10, header, length + 1);
    memcpy(bytes + 10 + length, data, size);
    return scratch_file("x.npy", bytes, 10 + length + size);
}

static const char *npy_of(nn_tensor tensor)
{
    FILE *stream = fopen(scratch_path("saved.npy"), "wb");
    nn_npy_write(stream, &tensor);
    fclose(stream);
    return scratch_path("saved.npy");
}

Test(npy, takes_any_order_and_byte_order)
{
    expect_file(npy_with("{'descr': '>i2', 'fortran_order': True, 'shape': (2, 3), }",
                         "\0\1\0\4\0\2\0\5\0\3\1\0", 12),
                DEFAULTS, I32(SHAPE(2, 3), 1, 2, 3, 4, 5, 256));
    expect_file(npy_with("{'descr': '<V2', 'fortran_order': False, 'shape': (4,), }",
                         "\x80\x3f\0\xc0\0\x3f\0\0", 8),
                DEFAULTS, FOUR_FLOATS);
}

Test(npy, is_written_as_numpy_writes_it)
{
    size_t size;
    const char *bytes = file_contents(npy_of(I16(SHAPE(2), PLAIN, 1, -2)), &size);
    cr_assert(size == 132);
    cr_expect(memcmp(bytes,
                     "\x93NUMPY\1\0v\0{'descr': '<i2', 'fortran_order': False, 'shape': (2,), } ",
                     68) == 0);
    cr_expect(memcmp(bytes + 127, "\n\1\0\xfe\xff", 5) == 0);
}

Test(npy, names_what_is_wrong)
{
    expect_bad_file(npy_with("{'descr': '<f4', 'shape': (4,)}", "abc", 3), DEFAULTS, FOUR_FLOATS,
                    "truncated");
    expect_bad_file(npy_with("{'descr': '|O', 'shape': (4,)}", "", 0), DEFAULTS, FOUR_FLOATS,
                    "pickled");
    expect_bad_file(npy_with("{'descr': '<c8', 'shape': (4,)}", "", 0), DEFAULTS, FOUR_FLOATS,
                    "<c8");
    expect_bad_file(npy_with("{'descr': '<f4', 'shape': (99999999999, 99999999999)}", "", 0),
                    DEFAULTS, FOUR_FLOATS, "too large");
    expect_bad_text("x.npy", "", DEFAULTS, FOUR_FLOATS, "empty");
    expect_bad_text("x.npy", "version https://git-lfs.github.com/spec/v1\n", DEFAULTS, FOUR_FLOATS,
                    "Git LFS");
    expect_bad_text("x.npz", "PK\3\4 and no more", DEFAULTS, FOUR_FLOATS, "truncated");
}

Test(fit, integers_are_codes_and_floats_are_real)
{
    expect_file(npy_of(I64(SHAPE(4), 1, -2, 127, -128)), DEFAULTS, FOUR_CODES);
    expect_file(npy_of(F32(SHAPE(4), 0, -1.25, 63, -64.5)), DEFAULTS, FOUR_CODES);
    nn_array clipped = expect_file(npy_of(F32(SHAPE(4), 0, -1.5, 900, -900)), DEFAULTS, FOUR_CODES);
    expect_contains(clipped.note, "2 of 4 values were clipped");
}

Test(fit, whole_floats_need_a_flag)
{
    const char *path = npy_of(F32(SHAPE(4), 1, -2, 127, -128));
    expect_bad_file(path, DEFAULTS, FOUR_CODES, "--values real or --values stored");
    expect_file(path, WITH(.values = NN_VALUES_STORED), FOUR_CODES);
    expect_file(path, WITH(.values = NN_VALUES_REAL),
                I8(SHAPE(4), QUANT(0.5f, 1), 3, -3, 127, -128));
}

Test(fit, loses_no_value)
{
    expect_bad_file(npy_of(U8(SHAPE(4), PLAIN, 0, 200, 0, 0)), DEFAULTS, FOUR_CODES,
                    "value 1, 200, does not fit int8");
    expect_bad_file(npy_of(F32(SHAPE(1), 1.5)), DEFAULTS, INTS(1), "does not fit int32");
    expect_bad_file(npy_of(F32(SHAPE(1), 1e5)), DEFAULTS, F16(SHAPE(1), 0),
                    "too large for float16");
    expect_bad_file(npy_of(F32(SHAPE(4), 0.5, NAN, 0, 0)), DEFAULTS, FOUR_CODES, "value 1 is nan");
}

Test(fit, transposes_nchw_and_never_reinterprets)
{
    nn_tensor nhwc = F32(SHAPE(1, 1, 3, 2), 1, 4, 2, 5, 3, 6);
    expect_contains(
        expect_file(npy_of(F32(SHAPE(1, 2, 1, 3), 1, 2, 3, 4, 5, 6)), DEFAULTS, nhwc).note, "NCHW");
    expect_text("x.txt", "1 2 3 4 5 6", WITH(.layout = NN_LAYOUT_NCHW), nhwc);
    expect_bad_file(npy_of(F32(SHAPE(2, 3), 1, 2, 3, 4, 5, 6)), DEFAULTS, nhwc,
                    "its shape is [2,3]");
    expect_bad_text("x.txt", "1 2 3\n4 5 6", DEFAULTS, nhwc, "2 rows of 3");
}

Test(raw, goes_by_size)
{
    expect_file(scratch_file("x.BIN", "\1\xfe\x7f\x80", 4), DEFAULTS, FOUR_CODES);
    const char *halves = scratch_file("x.raw", "\x80\x3f\0\xc0\0\x3f\0\0", 8);
    expect_bad_file(halves, DEFAULTS, FOUR_FLOATS,
                    "8 bytes, and float32 [1,4] takes 16; if they are 16-bit floats");
    expect_file(halves, WITH(.dtype = {true, NN_BF16}), FOUR_FLOATS);
    expect_file(halves, WITH(.precision = NN_FORMAT_BF16), FOUR_FLOATS);
}

Test(text, reads_what_numpy_and_spreadsheets_write)
{
    const char *const forms[] = {
        "1 -2 .5 0",
        "1,-2,5e-1,0,\n",
        "\ufeff1;-2\r\n0,5;0\r\n",
        "1\t-2\r0.5\t0\r",
        "# note\nRun 3, layer 2\n\na,b\n\"1\",\"-2\"\n,\n0.5,0\n",
        "[[ 1.  -2. ]\n [ 0.5  0. ]]",
        "[1.0, -2.0, 0.5, 0.0]",
        ",0,1\n0,1,-2\n1,0.5,0\n",
        "0\n1.0\n-2.0\n0.5\n0.0\n",
        "sep=;\n1;\u22122;0.5;0",
        "1\n-2\n0,5000\n0\n",
    };
    for (size_t i = 0; i < NN_LENGTH(forms); i++)
        expect_text("x.csv", forms[i], DEFAULTS, FOUR_FLOATS);
    expect_file(scratch_file("x.txt",
                             "\xff\xfe"
                             "1\0 \0-\0"
                             "2\0 \0.\0"
                             "5\0 \0"
                             "0\0",
                             20),
                DEFAULTS, FOUR_FLOATS);
    expect_text("x.csv", "id,x\na,1\nb,-2\nc,.5\nd,0", WITH(.column = "x"), FOUR_FLOATS);
}

Test(text, refuses_what_it_would_have_to_guess)
{
    expect_bad_text("x.csv", "1\n2\n3o\n4", DEFAULTS, FOUR_FLOATS,
                    "line 3: \"3o\" is not a number");
    expect_bad_text("x.csv", "f1,f10,f2,f3\n1,2,3,4", DEFAULTS, FOUR_FLOATS,
                    "\"f2\" comes after \"f10\"");
    expect_bad_text("x.csv", "1,,3,4,5", DEFAULTS, FOUR_FLOATS, "value 2 is missing");
    expect_bad_text("x.csv", "1;1,234;3;4", DEFAULTS, FOUR_FLOATS, "thousands");
    expect_bad_text("x.csv", "7,5\n3,5\n2,5\n9,5", DEFAULTS, FOUR_FLOATS, "decimal");
    expect_bad_text("x.csv", "1\n#N/A\n3\n4\n5", DEFAULTS, FOUR_FLOATS, "line 2");
    expect_bad_text("x.csv", "0,1,2,3,4", DEFAULTS, FOUR_FLOATS, "5 values for 4");
    expect_bad_text("x.csv", "0\n1\n2\n3\n4", DEFAULTS, FOUR_FLOATS, "5 values for 4");
    expect_bad_text("x.csv", "1,(2),3,4", DEFAULTS, FOUR_FLOATS, "\"(2)\" is not a number");
    expect_bad_text("x.csv", "1 2 3", DEFAULTS, FOUR_FLOATS, "3 values for 4");
    expect_bad_text("x.txt", "3f80\nc000\n3f00\n0000", DEFAULTS, FOUR_FLOATS, "--radix 16");
}

Test(text, says_which_line_may_explain_a_wrong_count)
{
    expect_bad_text("x.csv", "n/a\n2\n3\n4", DEFAULTS, FOUR_FLOATS,
                    "line 1, \"n/a\", was taken for a heading");
    expect_bad_text("x.csv", "a,b\n1,2\n3,\n", DEFAULTS, FOUR_FLOATS,
                    "line 2 has 2, and line 3 has 1");
}

Test(text, reads_what_consoles_print)
{
    const char *const forms[] = {
        ">> x\n\nx =\n\n   1.0e+03 *\n\n  0.0010  -0.0020\n  0.0005   0\n\n>> ",
        "  1.0e-02 *\n Columns 1 through 3\n 100.0 -200.0 50.0\n Column 4\n 0",
        "x = 2\u00d72\n10^1 \u00d7\n0.1 -0.2\n0.05 0",
        "Common scale factor is 10\n0.1 -0.2 0.05 0",
        "x = [1 -2; 0.5 0];",
        "array([[ 1. , -2. ],\n       [ 0.5,  0. ]], dtype=float32)",
        "tensor([ 1.0, -2.0, 0.5, 0.0], device='cuda:0')",
        "name,a,b,remark\nfirst,1,-2,good\nsecond,0.5,0,checked",
    };
    for (size_t i = 0; i < NN_LENGTH(forms); i++)
        expect_text("x.txt", forms[i], DEFAULTS, FOUR_FLOATS);
    expect_text("x.json", "[[1, -2],\n [0.5, 0]]", DEFAULTS, FOUR_FLOATS);
    expect_text("x.txt", "1 2\n3 4", DEFAULTS, F32(SHAPE(2, 2), 1, 2, 3, 4));
    expect_text("x.txt", "Columns 1 through 2\n1 2\n4 5\nColumn 3\n3\n6", DEFAULTS,
                F32(SHAPE(2, 3), 1, 2, 3, 4, 5, 6));
    expect_bad_text("x.txt", "103 \u00d7\n1 2 3 4", DEFAULTS, FOUR_FLOATS, "common factor");
    expect_bad_text("x.txt", "[1 2 ... 3 4]", DEFAULTS, FOUR_FLOATS, "numpy.save");
    expect_bad_text("x.csv", "0,1,2\n1,2,n/a\n3,4,n/a", DEFAULTS, FOUR_FLOATS, "n/a");
}

Test(text, needs_a_mark_to_be_utf16)
{
    expect_bad_file(scratch_file("x.txt",
                                 "1\0 \0"
                                 "2\0",
                                 6),
                    DEFAULTS, FOUR_FLOATS, "byte-order mark");
}

Test(text, is_refused_if_it_is_far_larger_than_its_tensor)
{
    enum { SIZE = 3 << 20 };
    char *text = nn_arena_alloc(test_arena(), SIZE + 1, 1);
    for (size_t i = 0; i < SIZE; i++)
        text[i] = i % 2 ? '\n' : '0';
    expect_bad_text("x.txt", text, DEFAULTS, FOUR_FLOATS, "the limit for 4 values");
    expect_bad_text("x.mem", text, DEFAULTS, FOUR_FLOATS, "the limit for 4 values");
    cr_assert(truncate(scratch_path("x.txt"), 1 << 30) == 0);
    expect_bad_file(scratch_path("x.txt"), DEFAULTS, FOUR_FLOATS, "it has 1024 MiB");
    expect_bad_text("x.mif",
                    "WIDTH=8; CONTENT BEGIN [0..FFFFF]:0; [0..FFFFF]:0; [0..FFFFF]:0;"
                    "[0..FFFFF]:0; [0..FFFFF]:0; END;",
                    DEFAULTS, FOUR_CODES, "over and over");
}

Test(fit, the_bits_of_floats_are_never_taken_for_numbers)
{
    const char *path = npy_of(
        tensor_of(NN_U16, SHAPE(4), (nn_quant){0}, (double[]){0x3f80, 0xc000, 0x3f00, 0}, 4));
    expect_bad_file(path, DEFAULTS, FOUR_FLOATS, "the bits of bfloat16");
    expect_file(path, WITH(.precision = NN_FORMAT_BF16), FOUR_FLOATS);
    expect_file(path, WITH(.dtype = {true, NN_BF16}), FOUR_FLOATS);
    expect_file(path, WITH(.values = NN_VALUES_REAL), F32(SHAPE(4), 16256, 49152, 16128, 0));
    expect_file(npy_of(I16(SHAPE(4), PLAIN, 0x3c00, -0x4000, 0x3800, 0)), DEFAULTS,
                F16(SHAPE(4), 1, -2, 0.5, 0));
    expect_bad_file(npy_of(I32(SHAPE(4), 0x3f800000, 0x40000000, 0, 0)), DEFAULTS, FOUR_FLOATS,
                    "the bits of float32");
    expect_file(npy_of(I16(SHAPE(4), PLAIN, 12, -900, 16000, 0)), DEFAULTS,
                F32(SHAPE(4), 12, -900, 16000, 0));
}

static const char *safetensors_with(const char *header, const void *data, size_t size)
{
    char bytes[256] = {(char)strlen(header)};
    for (size_t i = 0; header[i]; i++)
        bytes[8 + i] = (char)(header[i] == '\'' ? '"' : header[i]);
    memcpy(bytes + 8 + strlen(header), data, size);
    return scratch_file("x.safetensors", bytes, 8 + strlen(header) + size);
}

Test(safetensors, gives_an_array_by_its_name)
{
    const char *path = safetensors_with(
        "{'__metadata__':{},'b':{'dtype':'BF16','shape':[4],'data_offsets':[2,10]},"
        "'a':{'dtype':'F8_E4M3','shape':[2],'data_offsets':[0,2]}}  ",
        "\x7e\xb8\x80\x3f\0\xc0\0\x3f\0\0", 10);
    expect_file(path, WITH(.member = "b"), FOUR_FLOATS);
    expect_file(path, WITH(.member = "a"), F32(SHAPE(2), 448, -1));
    expect_bad_file(path, DEFAULTS, FOUR_FLOATS, "2 arrays (b, a)");
}

Test(safetensors, names_what_is_wrong)
{
    static const char *const cases[][2] = {
        {"{'x':{'dtype':'I8','shape':[5],'data_offsets':[0,5]}}", "truncated"},
        {"{'x':{'dtype':'I8','shape':[4],'data_offsets':[3,1]}}", "damaged"},
        {"{'x':{'dtype':'I16','shape':[4],'data_offsets':[0,4]}}", "takes 8 bytes"},
        {"{'x':{'dtype':'C64','shape':[4],'data_offsets':[0,4]}}", "C64"},
        {"{'x':{'dtype':'I8','shape':[-4],'data_offsets':[0,4]}}", "its shape is broken"},
        {"{'x':", "safetensors header"},
    };
    for (size_t i = 0; i < NN_LENGTH(cases); i++)
        expect_bad_file(safetensors_with(cases[i][0], "abcd", 4), DEFAULTS, FOUR_CODES,
                        cases[i][1]);
    expect_bad_text("x.mat", "MATLAB 5.0 MAT-file", DEFAULTS, FOUR_CODES, "a MATLAB .mat file");
    expect_bad_text("x.jpg", "RIFF....WEBPVP8 ", DEFAULTS, FOUR_CODES, "a WebP picture");
}

Test(text, holds_words_when_told)
{
    expect_text("x.txt", "3f80\nc000\n3f00\n0000", WITH(.words.radix = 16), FOUR_FLOATS);
    expect_text("x.txt", "16256\n49152\n16128\n0", WITH(.values = NN_VALUES_STORED), FOUR_FLOATS);
    expect_text("x.txt", "1 254 127 128", WITH(.values = NN_VALUES_STORED), FOUR_CODES);
    expect_text("x.txt", "1 -2 127 -128", WITH(.values = NN_VALUES_STORED), FOUR_CODES);
    expect_bad_text("x.txt", "1 254 127 128", DEFAULTS, FOUR_CODES, "254, does not fit int8");
    expect_bad_text("x.txt", "1 300 127 128", WITH(.values = NN_VALUES_STORED), FOUR_CODES,
                    "\"300\" does not fit 8 bits");
    expect_bad_text("x.txt", "1 -200 127 128", WITH(.values = NN_VALUES_STORED), FOUR_CODES,
                    "\"-200\" does not fit 8 bits");
}

Test(memory, reads_each_syntax)
{
    expect_text("x.mem", "// 0x00000000\n3F80 /* a\nb */ c0_00\n@3 0\n@2 3f00", DEFAULTS,
                FOUR_FLOATS);
    expect_text("x.mem", "3f800000 c0000000 3f000000 00000000", DEFAULTS, FOUR_FLOATS);
    expect_text("x.mem", "0x3c00, 0xc000, 0x3800, 0x0000", WITH(.precision = NN_FORMAT_F16),
                FOUR_FLOATS);
    expect_text("x.mem", "00000001\n11111110\n01111111\n10000000\n", DEFAULTS, FOUR_CODES);
    expect_text("x.coe",
                "; radix=2\nMEMORY_INITIALIZATION_RADIX = 16; hex\nmemory_initialization_vector "
                "=\n3f80, c000\n; note\n3f00,0000;\n; end",
                DEFAULTS, FOUR_FLOATS);
    expect_text("x.coe", "memory_initialization_radix=10;memory_initialization_vector=1,-2,127,128",
                DEFAULTS, FOUR_CODES);
    expect_text("x.mif",
                "-- a\nDEPTH = 16; WIDTH = 8; % b\nc % ADDRESS_RADIX = BIN; DATA_RADIX = "
                "DEC;\nCONTENT BEGIN\n[0..1111] : 0;\n0 : 1 -2;\n10:127;\n11 : -128;\nEND;",
                DEFAULTS, FOUR_CODES);
    expect_text("x.mif", "00000001\n11111110\n01111111\n10000000\n", DEFAULTS, FOUR_CODES);
    expect_text("x.h", "#pragma once\nconst int8_t x[2][2] = {{1, -2}, /* c */ {0x7f, -128}};",
                DEFAULTS, FOUR_CODES);
    expect_text("x.h", "static const float x[] = {1.0f, -2.f,\n 5e-1F, 0};", DEFAULTS, FOUR_FLOATS);
}

Test(memory, keeps_nan_patterns)
{
    nn_tensor expected = F32(SHAPE(2), 0, 0);
    nn_array array;
    nn_error error;
    cr_assert(nn_read_tensor(scratch_text("x.mem", "7fad ff81"), &expected, NULL, &array,
                             test_arena(), &error) == NN_OK);
    cr_expect(memcmp(array.tensor.data, (uint32_t[]){0x7fad0000, 0xff810000}, 8) == 0);
}

Test(memory, packs_and_splits_words)
{
    expect_bad_text("x.mem", "fe01 807f", DEFAULTS, FOUR_CODES,
                    "--order lsb-first or --order msb-first");
    expect_text("x.mem", "fe01 807f", WITH(.words.order = NN_LSB_FIRST), FOUR_CODES);
    expect_text("x.mem", "01fe7f 800000", WITH(.words = {.word_bits = 24, .order = NN_MSB_FIRST}),
                FOUR_CODES);
    expect_text("x.mem", "00003f00c0003f80", WITH(.words.word_bits = 64), FOUR_FLOATS);
    expect_text("x.mem", "fe ff 01 02", WITH(.words.word_bits = 8),
                I16(SHAPE(2), PLAIN, -2, 0x201));
    expect_text("x.mem", "87f1", WITH(.words = {.word_bits = 16, .element_bits = 4}),
                I8(SHAPE(4), PLAIN, 1, -1, 7, -8));
    expect_text("x.mem", "0001 fffe 007f 0080", DEFAULTS, FOUR_CODES);
    expect_text("x.mem", "38 c0 30 00", WITH(.precision = NN_FORMAT(4, 3)), FOUR_FLOATS);
}

Test(memory, a_plain_input_ignores_the_packing_of_a_dump)
{
    expect_text("x.mem", "3f80 c000 3f00 0000", WITH(.words.word_bits = 64), FOUR_FLOATS);
    expect_text("x.mif", "WIDTH=8; CONTENT BEGIN 0 : 01 fe 7f 80; END;",
                WITH(.words.word_bits = 32), FOUR_CODES);
    expect_bad_text("x.mem", "3f80 c000 3f00 0", WITH(.words.word_bits = 64), FOUR_FLOATS,
                    "--dtype");
}

Test(memory, short_words_need_their_width)
{
    expect_bad_text("x.mem", "fffffe 000001", DEFAULTS, INTS(-2, 1), "--element-bits 24");
    expect_text("x.mem", "fffffe 000001", WITH(.words.element_bits = 24), INTS(-2, 1));
    expect_text("x.mem", "fffffe 000001", WITH(.words.word_bits = 24), INTS(-2, 1));
    expect_text("x.mem", "fffffe 000001", WITH(.words.element_bits = 32), INTS(0xfffffe, 1));
}

Test(memory, names_the_line_of_a_bad_word)
{
    expect_bad_text("x.mem", "3f80\n\nc0g0\n0 0", DEFAULTS, FOUR_FLOATS, "line 3: \"c0g0\"");
    expect_bad_text("x.mem", "3f80\n3f800\n3f80\n3f80", DEFAULTS, FOUR_FLOATS, "line 2: \"3f800\"");
    expect_bad_text("x.mem", "01\n102\n03\n04", DEFAULTS, FOUR_CODES,
                    "line 2: \"102\" does not fit 8 bits");
    expect_bad_text("x.mem", "3f80 3f80 3f80", DEFAULTS, FOUR_FLOATS, "3 words for 4");
    expect_bad_text("x.mem", "@ffffffffff 0", DEFAULTS, FOUR_FLOATS, "far beyond");
    expect_bad_text("x.coe",
                    "memory_initialization_radix=2;\nmemory_initialization_vector=\n1,\n2,0,0;",
                    DEFAULTS, FOUR_CODES, "line 4");
    expect_bad_text("x.coe", "memory_initialization_vector=1,2,3,4;", DEFAULTS, FOUR_CODES,
                    "--radix");
    expect_bad_text("x.mif", "WIDTH=8; CONTENT BEGIN 0 : 1 2 3 4;", DEFAULTS, FOUR_CODES,
                    "END is missing");
}

Test(memory, lists_unwritten_words_only_for_a_dump)
{
    const char *path = scratch_text("x.mem", "3f80\nxxxx\n3f00\n0x00\nxxxx\nxxxx");
    expect_bad_file(path, DEFAULTS, FOUR_FLOATS, "line 2: word 1 was never written");
    nn_array array = expect_file(path, WITH(.allows_unwritten = true), F32(SHAPE(4), 1, 0, 0.5, 0));
    cr_assert(array.unwritten_count == 2);
    cr_expect(array.unwritten[0] == 1 && array.unwritten[1] == 3);
    expect_bad_text("x.mem", "01 @2 03 04", DEFAULTS, FOUR_CODES, "word 1 was never written");
}

Test(capture, takes_the_valid_rows)
{
    const char *rows =
        "Sample in Buffer,Sample in Window,TRIGGER,top/dut/tdata[15:0],top/dut/tvalid,stall\n"
        "Radix - UNSIGNED,UNSIGNED,UNSIGNED,HEX,HEX,HEX\n"
        "0,0,1,dead,0,0\n1,1,0,3f80,1,0\n2,2,0,c000,1,1\n3,3,0,c000,1,0\n4,4,0,3f00,1,0\n5,5,0,"
        "0000,1,0\n";
    expect_text("x.csv", rows, WITH(.valid = "tvalid,!stall"), FOUR_FLOATS);
    expect_bad_text("x.csv", rows, DEFAULTS, FOUR_FLOATS, "--valid");
    expect_bad_text("x.csv", rows, WITH(.valid = "ready"), FOUR_FLOATS,
                    "no column is called \"ready\"");
    expect_text("x.csv",
                "Sample in Buffer,Sample in Window,TRIGGER,y[7:0],y_valid\nRadix - "
                "UNSIGNED,UNSIGNED,UNSIGNED,SIGNED,HEX\n"
                "0,0,1,1,1\n1,1,0,9,0\n2,2,0,-2,1\n3,3,0,127,1\n4,4,0,-128,1\n",
                DEFAULTS, FOUR_CODES);
}

Test(capture, may_have_its_columns_moved)
{
    expect_text("x.csv",
                "y[7:0],Sample in Buffer\nSIGNED,Radix - UNSIGNED\n1,0\n-2,1\n127,2\n-128,3\n",
                DEFAULTS, FOUR_CODES);
}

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

Test(folder, sorts_numbers_by_value)
{
    cr_assert(mkdir(scratch_path("d"), 0777) == 0);
    const char *ten = scratch_text("d/r10", ""), *two = scratch_text("d/r2", ""), **paths;
    scratch_text("d/.hidden", "");
    size_t count;
    nn_error error;
    cr_assert(nn_list_folder(scratch_path("d"), &paths, &count, test_arena(), &error) == NN_OK &&
              count == 2);
    cr_expect(strcmp(paths[0], two) == 0 && strcmp(paths[1], ten) == 0);
}

Test(text, nested_lists_have_a_shape)
{
    nn_tensor matrix = F32(SHAPE(2, 3), 1, 2, 3, 4, 5, 6);
    expect_text("a.json", "[[1,2,3],[4,5,6]]", DEFAULTS, matrix);
    expect_text("b.json", "\xef\xbb\xbf [\n [\n  1,\n  2,\n  3\n ],\n [4, 5, 6]\n]\n", DEFAULTS,
                matrix);
    expect_bad_text("c.json", "[[1,4],[2,5],[3,6]]", DEFAULTS, matrix, "[3,2]");
    expect_bad_text("d.json", "[[1,2],[3,4,5,6]]", DEFAULTS, matrix, "differ in length");
    expect_bad_text("e.json", "[1,2,[3,4,5,6]]", DEFAULTS, matrix, "differ in length");
    expect_text("nchw.json", "[[[[1,2]],[[3,4]],[[5,6]]]]", DEFAULTS,
                F32(SHAPE(1, 1, 2, 3), 1, 3, 5, 2, 4, 6));
}
