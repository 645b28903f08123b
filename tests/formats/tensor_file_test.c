#include "formats/tensor/npy.h"
#include "tests/formats/reading.h"

#include <math.h>
#include <sys/stat.h>
#include <unistd.h>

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
