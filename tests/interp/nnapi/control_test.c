/* IF and WHILE. */
#include "tests/interp/nnapi/calls.h"

#define ONE(value) F32(SHAPE(1), value)
#define CONDITION(value) BOOLS(SHAPE(1), value)

/* (x, fuse) -> x + x, or x * x */
static ANeuralNetworksModel *with_itself(int code)
{
    draft d = new_draft();
    uint32_t x = add_input(&d, ONE(0)), fuse = add_input(&d, INT(0)), y = add_output(&d, ONE(0));
    assert_done(ANeuralNetworksModel_addOperation(d.model, code, LIST(x, x, fuse), LIST(y)));
    return finished(&d);
}

Test(nnapi_control, a_scalar_reaches_the_branch_that_is_taken)
{
    draft d = new_draft();
    uint32_t condition = add_input(&d, CONDITION(0)), x = add_input(&d, ONE(0));
    uint32_t fuse = add_input(&d, INT(0)), y = add_output(&d, ONE(0));
    uint32_t twice = add_callee(&d, with_itself(ANEURALNETWORKS_ADD));
    uint32_t square = add_callee(&d, with_itself(ANEURALNETWORKS_MUL));
    expect_code(ANeuralNetworksModel_addOperation(d.model, ANEURALNETWORKS_IF,
                                                  LIST(condition, twice, square, x), LIST(y)),
                BAD_DATA);
    expect_code(ANeuralNetworksModel_addOperation(d.model, ANEURALNETWORKS_IF,
                                                  LIST(condition, twice, square, x, x), LIST(y)),
                BAD_DATA);
    expect_code(ANeuralNetworksModel_addOperation(d.model, ANEURALNETWORKS_IF,
                                                  LIST(x, twice, square, x, fuse), LIST(y)),
                BAD_DATA);
    add_operation(&d, IF, LIST(condition, twice, square, x, fuse), LIST(y));
    ANeuralNetworksCompilation *compilation = compiled(finished(&d), NULL);
    expect_results(compilation, TENSORS(CONDITION(1), ONE(5), INT(0)), TENSORS(ONE(10)));
    expect_results(compilation, TENSORS(CONDITION(0), ONE(5), INT(0)), TENSORS(ONE(25)));
    expect_results(compilation, TENSORS(CONDITION(0), ONE(5), INT(3)), TENSORS(ONE(6)));
}

/* while (x < limit) x += x */
static ANeuralNetworksCompilation *doubling_loop(void)
{
    draft test = new_draft(), body = new_draft(), d = new_draft();
    assert_done(
        try_operation(&test, ANEURALNETWORKS_LESS, TENSORS(ONE(0), ONE(0)), TENSORS(CONDITION(0))));
    uint32_t before = add_input(&body, ONE(0)), after = add_output(&body, ONE(0));
    uint32_t fuse = add_constant(&body, INT(0));
    add_input(&body, ONE(0));
    add_operation(&body, ADD, LIST(before, before, fuse), LIST(after));

    uint32_t x = add_input(&d, ONE(0)), limit = add_input(&d, ONE(0)), y = add_output(&d, ONE(0));
    uint32_t tests = add_callee(&d, finished(&test)), doubles = add_callee(&d, finished(&body));
    expect_code(ANeuralNetworksModel_addOperation(d.model, ANEURALNETWORKS_WHILE,
                                                  LIST(doubles, tests, x, limit), LIST(y)),
                BAD_DATA);
    add_operation(&d, WHILE, LIST(tests, doubles, x, limit), LIST(y));
    return compiled(finished(&d), NULL);
}

Test(nnapi_control, a_loop_ends_by_its_condition_or_its_timeout)
{
    ANeuralNetworksCompilation *loop = doubling_loop();
    ANeuralNetworksExecution *endless = prepared(loop, TENSORS(ONE(0), ONE(1)), TENSORS(ONE(0)));
    assert_done(ANeuralNetworksExecution_setLoopTimeout(endless, 1000000));
    expect_code(ANeuralNetworksExecution_compute(endless), MISSED_DEADLINE_TRANSIENT);
    expect_results(loop, TENSORS(ONE(3), ONE(100)), TENSORS(ONE(192)));
    expect_results(loop, TENSORS(ONE(3), ONE(2)), TENSORS(ONE(3)));
}

Test(nnapi_control, models_nest_32_deep)
{
    draft d = new_draft();
    add_input(&d, CONDITION(0));
    assert_done(try_operation(&d, ANEURALNETWORKS_NEG, TENSORS(ONE(0)), TENSORS(ONE(0))));
    ANeuralNetworksModel *inner = NULL;
    for (int depth = 0; depth <= 32; depth++) {
        inner = finished(&d);
        d = new_draft();
        uint32_t condition = add_input(&d, CONDITION(0)), x = add_input(&d, ONE(0));
        uint32_t y = add_output(&d, ONE(0)), branch = add_callee(&d, inner);
        add_operation(&d, IF, LIST(condition, branch, branch, condition, x), LIST(y));
    }
    expect_code(try_finish(&d), RESOURCE_EXHAUSTED_PERSISTENT);
    expect_results(compiled(inner, NULL), TENSORS(CONDITION(1), ONE(4)), TENSORS(ONE(-4)));
}
