/* Reading a file as a tensor, for the tests of each kind of file. */
#ifndef NN_TESTS_FORMATS_READING_H
#define NN_TESTS_FORMATS_READING_H

#include "formats/tensor/tensor_file.h"
#include "tests/support.h"

#define DEFAULTS ((nn_read_options){0})
#define WITH(...) ((nn_read_options){__VA_ARGS__})
#define FOUR_FLOATS F32(SHAPE(1, 4), 1, -2, 0.5, 0)
#define FOUR_CODES I8(SHAPE(4), QUANT(0.5f, 1), 1, -2, 127, -128)

static inline nn_array expect_file(const char *path, nn_read_options options, nn_tensor expected)
{
    nn_array array;
    nn_error error;
    cr_assert(nn_read_tensor(path, &expected, &options, &array, test_arena(), &error) == NN_OK,
              "%s", error.message);
    expect_tensor(&array.tensor, expected, 0);
    return array;
}

static inline void expect_bad_file(const char *path, nn_read_options options, nn_tensor expected,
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

#endif
