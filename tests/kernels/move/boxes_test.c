/* Tensors large enough for the driver to tile them and divide them among threads. */
#include "tests/kernels/move/cases.h"

enum { HEIGHT = 67, WIDTH = 45, DEPTH = 37 };

static void last_first(void *context, void (*task)(void *, size_t), void *argument, size_t count)
{
    *(size_t *)context += count;
    while (count > 0)
        task(argument, --count);
}

static const float *run_divided(const nn_op *op, nn_tensor operand)
{
    nn_tensor x = counting(SHAPE(HEIGHT, WIDTH, DEPTH)), y = {NN_F32};
    nn_operation operation = {
        op, &(nn_params){0}, (const nn_tensor *[]){&x, &operand}, (nn_tensor *[]){&y}, 2, 1};
    size_t tasks = 0;
    nn_error error;
    assert_ok(&error,
              nn_evaluate(&operation, NULL, &(nn_method){test_profile("litert")},
                          &(nn_workers){last_first, &tasks, 5}, NULL, test_arena(), &error));
    cr_expect(tasks > 1);
    return y.data;
}

static float element(int h, int w, int d)
{
    bool is_inside = h >= 0 && h < HEIGHT && w >= 0 && w < WIDTH && d >= 0 && d < DEPTH;
    return is_inside ? (float)((h * WIDTH + w) * DEPTH + d) : 0;
}

Test(boxes, a_transposition_goes_in_tiles)
{
    const float *y = run_divided(&nn_op_transpose, INTS(2, 1, 0));
    size_t wrong = 0;
    for (int d = 0; d < DEPTH; d++)
        for (int w = 0; w < WIDTH; w++)
            for (int h = 0; h < HEIGHT; h++)
                wrong += *y++ != element(h, w, d);
    cr_expect(wrong == 0);
}

Test(boxes, each_thread_fills_its_own_part_of_a_border)
{
    const float *y = run_divided(&nn_op_pad, I32(SHAPE(3, 2), 1, 0, 0, 2, 3, 1));
    size_t wrong = 0;
    for (int h = -1; h < HEIGHT; h++)
        for (int w = 0; w < WIDTH + 2; w++)
            for (int d = -3; d < DEPTH + 1; d++)
                wrong += *y++ != element(h, w, d);
    cr_expect(wrong == 0);
}

Test(boxes, a_single_block_is_divided_too)
{
    const float *y = run_divided(&nn_op_reshape, INTS(-1));
    size_t wrong = 0;
    for (int i = 0; i < HEIGHT * WIDTH * DEPTH; i++)
        wrong += y[i] != (float)i;
    cr_expect(wrong == 0);
}

Test(boxes, squares_and_their_edges_are_transposed_in_every_width)
{
    enum { ROWS = 83, COLUMNS = 21 };
    const nn_type types[] = {NN_U8, NN_I16, NN_I32, NN_I64};
    for (size_t k = 0; k < NN_LENGTH(types); k++) {
        nn_tensor x = filled(types[k], SHAPE(ROWS, COLUMNS), 0);
        nn_tensor y = filled(types[k], SHAPE(COLUMNS, ROWS), 0);
        for (size_t i = 0; i < nn_count(&x); i++) {
            nn_store_int(&x, i, (int64_t)(i % 251));
            nn_store_int(&y, i % COLUMNS * ROWS + i / COLUMNS, (int64_t)(i % 251));
        }
        expect_output(((nn_case){&nn_op_transpose, .in = {x}}), "litert", y);
    }
}
