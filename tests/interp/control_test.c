#include "tests/interp/running.h"

static const char *const tflite_types[NN_BOOL + 1] = {
    "FLOAT32", "FLOAT16", "BFLOAT16", "FLOAT64", "INT8",   "UINT8", "INT16",
    "UINT16",  "INT32",   "UINT32",   "INT64",   "UINT64", "BOOL"};

/* Each $ in the JSON becomes a tensor of the type and of shape [2]. */
static const nn_model *model_in(nn_type type, const char *json)
{
    const char *text = "";
    for (const char *mark; (mark = strchr(json, '$')) != NULL; json = mark + 1)
        text = nn_arena_format(test_arena(), "%s%.*s{shape:[2], type:%s}", text, (int)(mark - json),
                               json, tflite_types[type]);
    return load_model(
        model_from_json(tflite_types[type], nn_arena_format(test_arena(), "%s%s", text, json)));
}

static nn_tensor pair(nn_type type, double first, double second)
{
    return TENSOR(type, SHAPE(2), PLAIN, first, second);
}

static const char choose[] =
    "{version:3, operator_codes:[{builtin_code:IF}], subgraphs:["
    " {tensors:[{shape:[1], type:BOOL}, $, $, $], inputs:[0,1,2], outputs:[3], "
    "operators:[{inputs:[0,1,2], outputs:[3],"
    "  builtin_options_type:IfOptions, builtin_options:{then_subgraph_index:1, "
    "else_subgraph_index:2}}]},"
    " {tensors:[$, $], inputs:[0,1], outputs:[0]}, {tensors:[$, $], inputs:[0,1], outputs:[1]}]}";

Test(control, if_takes_the_chosen_branch)
{
    for (nn_type type = NN_F32; type <= NN_BOOL; type++) {
        nn_runner *runner = runner_for(model_in(type, choose), NULL);
        nn_tensor a = pair(type, 1, 0), b = pair(type, 0, 1);
        expect_tensor(result_of(runner, TENSORS(BOOLS(SHAPE(1), 1), a, b)), a, 0);
        expect_tensor(result_of(runner, TENSORS(BOOLS(SHAPE(1), 0), a, b)), b, 0);
        note_covered(&nn_op_if, type);
    }
}

/* while (n > 0) { swap a and b; n -= 1 } */
static const char swap_n_times[] =
    "{version:3, operator_codes:[{builtin_code:WHILE}, {builtin_code:GREATER}, {builtin_code:SUB}],"
    " buffers:[{}, {data:[0,0,0,0]}, {data:[1,0,0,0]}], subgraphs:["
    " {tensors:[$, $, {type:INT32}, $], inputs:[0,1,2], outputs:[3], operators:[{inputs:[0,1,2], "
    "outputs:[3],"
    "  builtin_options_type:WhileOptions, builtin_options:{cond_subgraph_index:1, "
    "body_subgraph_index:2}}]},"
    " {tensors:[$, $, {type:INT32}, {type:INT32, buffer:1}, {type:BOOL}], inputs:[0,1,2], "
    "outputs:[4],"
    "  operators:[{opcode_index:1, inputs:[2,3], outputs:[4]}]},"
    " {tensors:[$, $, {type:INT32}, {type:INT32, buffer:2}, {type:INT32}], inputs:[0,1,2], "
    "outputs:[1,0,4],"
    "  operators:[{opcode_index:2, inputs:[2,3], outputs:[4]}]}]}";

Test(control, a_loop_may_swap_its_values_and_allocates_nothing)
{
    for (nn_type type = NN_F32; type <= NN_BOOL; type++) {
        allocation_count count = {0};
        nn_runner *runner = runner_for(model_in(type, swap_n_times),
                                       &(nn_plan_options){.allocator = counting(&count)});
        nn_tensor a = pair(type, 1, 0), b = pair(type, 0, 1);
        size_t before = count.calls;
        expect_tensor(result_of(runner, TENSORS(a, b, I32(SCALAR, 0))), a, 0);
        expect_tensor(result_of(runner, TENSORS(a, b, I32(SCALAR, 3))), b, 0);
        expect_tensor(result_of(runner, TENSORS(a, b, I32(SCALAR, 4))), a, 0);
        cr_expect(count.calls == before);
        note_covered(&nn_op_while, type);
    }
}

Test(control, a_loop_stops_at_the_limit)
{
    nn_error error;
    nn_runner *runner = runner_for(model_in(NN_F32, swap_n_times), NULL);
    nn_tensor a = pair(NN_F32, 1, 0);
    nn_runner_configure(runner, &(nn_run_options){.loop_limit = 10});
    cr_expect(run_on(runner, TENSORS(a, a, I32(SCALAR, 10)), &error) == NN_OK);
    cr_assert(run_on(runner, TENSORS(a, a, I32(SCALAR, 11)), &error) == NN_LIMIT);
    expect_contains(error.message, "op 0 (WHILE): the run is past the limit of 10 loop turns");
}

/* Gives its previous input. A subgraph that is called once sets the first answer to zeros. */
static const char delay[] =
    "{version:3, operator_codes:[{builtin_code:CALL_ONCE}, {builtin_code:VAR_HANDLE}, "
    "{builtin_code:READ_VARIABLE},"
    "  {builtin_code:ASSIGN_VARIABLE}, {builtin_code:CAST}], buffers:[{}, {data:[0,0]}], "
    "subgraphs:["
    " {tensors:[$, {type:RESOURCE}, $], inputs:[0], outputs:[2], operators:["
    "  {builtin_options_type:CallOnceOptions, builtin_options:{init_subgraph_index:1}},"
    "  {opcode_index:1, outputs:[1], builtin_options_type:VarHandleOptions, "
    "builtin_options:{shared_name:'last'}},"
    "  {opcode_index:2, inputs:[1], outputs:[2]}, {opcode_index:3, inputs:[1,0]}]},"
    " {tensors:[{shape:[2], type:UINT8, buffer:1}, $, {type:RESOURCE}], "
    "operators:[{opcode_index:4, inputs:[0], outputs:[1]},"
    "  {opcode_index:1, outputs:[2], builtin_options_type:VarHandleOptions, "
    "builtin_options:{shared_name:'last'}},"
    "  {opcode_index:3, inputs:[2,1]}]}]}";

Test(control, a_variable_lasts_from_run_to_run_until_a_reset)
{
    for (nn_type type = NN_F32; type <= NN_BOOL; type++) {
        nn_runner *runner = runner_for(model_in(type, delay), NULL);
        nn_tensor a = pair(type, 1, 0), b = pair(type, 0, 1), zeros = pair(type, 0, 0);
        expect_tensor(result_of(runner, TENSORS(a)), zeros, 0);
        expect_tensor(result_of(runner, TENSORS(b)), a, 0);
        nn_runner_reset(runner);
        expect_tensor(result_of(runner, TENSORS(a)), zeros, 0);
        note_covered(&nn_op_read_variable, type);
        note_covered(&nn_op_assign_variable, type);
    }
    note_covered(&nn_op_call_once, NN_RESOURCE);
    note_covered(&nn_op_var_handle, NN_RESOURCE);
}

Test(control, a_layer_run_alone_leaves_variables_as_they_are)
{
    nn_error error;
    nn_runner *runner = runner_for(model_in(NN_F32, delay), NULL);
    nn_tensor a = pair(NN_F32, 1, 2), other = pair(NN_F32, 8, 9);
    result_of(runner, TENSORS(a));
    assert_ok(&error, nn_run_layer(runner, 3, (const nn_tensor *[]){NULL, &other}, NULL, NULL,
                                   test_arena(), &error));
    expect_tensor(result_of(runner, TENSORS(other)), a, 0);
}
