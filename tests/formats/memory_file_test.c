/* The files of FPGA tools: memory images and captures. */
#include "tests/formats/reading.h"

#include <math.h>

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
