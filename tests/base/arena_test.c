#include "tests/harness.h"

#include <stdlib.h>
#include <string.h>

Test(arena, aligns_and_zeroes)
{
    nn_arena arena = {0};
    for (size_t bytes = 0; bytes < 5000; bytes += 37) {
        unsigned char *memory = nn_arena_alloc(&arena, bytes, 1);
        cr_assert(memory && (uintptr_t)memory % (bytes >= NN_ALIGNMENT ? NN_ALIGNMENT : 16) == 0);
        for (size_t i = 0; i < bytes; i++)
            if (memory[i] != 0)
                cr_assert_fail("byte %zu of %zu is not zero", i, bytes);
        memset(memory, 0xff, bytes);
    }
    nn_arena_free(&arena);
}

Test(arena, refuses_a_size_that_overflows)
{
    cr_expect(nn_arena_alloc(test_arena(), SIZE_MAX / 2 + 2, 2) == NULL);
}

static nn_status count_to(size_t end, int **items, size_t *count, nn_error *error)
{
    for (size_t i = 0; i < end; i++)
        NN_APPEND(test_arena(), error, *items, *count, (int)i);
    return NN_OK;
}

Test(arena, a_grown_array_keeps_its_items)
{
    nn_error error;
    int *items = NULL;
    size_t count = 0;
    assert_ok(&error, count_to(1000, &items, &count, &error));
    cr_assert(count == 1000);
    for (size_t i = 0; i < count; i++)
        cr_assert(items[i] == (int)i);
}

Test(error, a_long_context_leaves_the_cause_whole)
{
    char path[490];
    memset(path, 'p', sizeof path - 1);
    path[sizeof path - 1] = '\0';
    nn_error error;
    nn_error_set(&error, NN_INVALID, "the cause, which is longer than what is left");
    nn_error_within(&error, "%s/m.tflite", path);
    cr_expect(strstr(error.message, "p/m.tflite: the cause, which is longer than what is left") !=
              NULL);
}

Test(tensor, permuting_moves_values_and_the_channel_axis)
{
    nn_error error;
    nn_tensor from = I8(SHAPE(2, 3), PER_CHANNEL(0, 1, 2), 1, 2, 3, 4, 5, 6), to;
    assert_ok(&error, nn_tensor_permute(&from, (int[]){1, 0}, &to, test_arena(), &error));
    expect_tensor(&to, I8(SHAPE(3, 2), PLAIN, 1, 4, 2, 5, 3, 6), 0);
    cr_expect(to.quant.axis == 1);
}

Test(tensor, an_empty_shape_can_still_overflow)
{
    cr_expect(nn_shape_fits(&SHAPE(0, 1 << 20)));
    cr_expect(!nn_shape_fits(&SHAPE(0, 1 << 30, 1 << 30, 1 << 30)));
}
