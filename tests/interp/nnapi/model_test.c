/* What a model may say, and when an unsound one is refused. */
#include "tests/interp/nnapi/calls.h"

#define FLOATS(...) DECLARED(NN_F32, __VA_ARGS__)
#define CODES(scale, zero_point, ...)                                                              \
    ((nn_tensor){NN_I8, SHAPE(__VA_ARGS__), QUANT(scale, zero_point)})
#define BIAS(scale) ((nn_tensor){NN_I32, SHAPE(2), QUANT(scale, 0)})

#define expect_added(name, in, out, code)                                                          \
    expect_code(try_operation((draft[]){new_draft()}, ANEURALNETWORKS_##name, in, out), code)

Test(nnapi_model, describes_the_runtime)
{
    uint32_t count = 0, alignment = 0;
    int32_t type = 0;
    int64_t level = 0;
    const char *version = NULL;
    const ANeuralNetworksDevice *device = device_named("nnapi-reference");
    assert_done(ANeuralNetworks_getDeviceCount(&count));
    assert_done(ANeuralNetworksDevice_getType(device, &type));
    assert_done(ANeuralNetworksDevice_getFeatureLevel(device, &level));
    assert_done(ANeuralNetworksDevice_getVersion(device, &version));
    assert_done(ANeuralNetworksDevice_wait(device));
    cr_expect(count == 3 && type == 2 && level == 1000008);
    expect_contains(version, "nnref");
    cr_expect_eq(ANeuralNetworks_getDefaultLoopTimeout(), 2000000000);
    cr_expect_eq(ANeuralNetworks_getMaximumLoopTimeout(), 15000000000);
    assert_done(ANeuralNetworksCompilation_getPreferredMemoryAlignmentForOutput(
        compiled(sum_model(SHAPE(2)), NULL), 0, &alignment));
    cr_expect(alignment > 0 && (alignment & (alignment - 1)) == 0);
}

Test(nnapi_model, every_operation_refuses_operands_of_no_use)
{
    draft d = new_draft();
    uint32_t operands[70] = {add_temporary(&d, (nn_tensor){NN_OPAQUE})};
    for (int code = 0; code <= ANEURALNETWORKS_REVERSE; code++) {
        int accepted = 0;
        for (uint32_t in = 0; in < NN_LENGTH(operands); in++)
            for (uint32_t out = 0; out < 8; out++)
                accepted += ANeuralNetworksModel_addOperation(d.model, code, in, operands, out,
                                                              operands) != ANEURALNETWORKS_BAD_DATA;
        cr_expect_eq(accepted, 0, "operation %d", code);
    }
}

Test(nnapi_model, counts_and_types_are_checked_when_an_operation_is_added)
{
    nn_tensor x = FLOATS(2), half = DECLARED(NN_F16, 2), image = FLOATS(1, 2, 2, 1), one = INT(1);
    expect_added(ADD, TENSORS(x, x), TENSORS(x), BAD_DATA);
    expect_added(ADD, TENSORS(x, x, one), TENSORS(x, x), BAD_DATA);
    expect_added(ADD, TENSORS(x, half, one), TENSORS(x), BAD_DATA);
    expect_added(ADD, TENSORS(x, x, FLOAT(0)), TENSORS(x), BAD_DATA);
    expect_added(LESS, TENSORS(x, x), TENSORS(x), BAD_DATA);
    expect_added(SOFTMAX, TENSORS(half, FLOAT(1)), TENSORS(half), BAD_DATA);
    expect_added(SOFTMAX, TENSORS(half, F16(SCALAR, 1)), TENSORS(half), NO_ERROR);
    expect_added(CAST, TENSORS(x), TENSORS(DECLARED(NN_BOOL, 2)), BAD_DATA);
    expect_added(CONCATENATION, TENSORS(x, x, half, one), TENSORS(x), BAD_DATA);
    expect_added(CONV_2D, TENSORS(image, image, x, one, one, one, one, FLAG(0), one),
                 TENSORS(image), BAD_DATA);
}

Test(nnapi_model, ranks_and_scales_are_those_that_android_allows)
{
    nn_tensor x = CODES(0.5F, 0, 1, 2), w = CODES(0.25F, 0, 2, 2), five = FLOATS(1, 1, 1, 1, 1);
    expect_added(RELU, TENSORS(five), TENSORS(five), BAD_DATA);
    expect_added(ABS, TENSORS(five), TENSORS(five), NO_ERROR);
    expect_added(RELU, TENSORS(x), TENSORS(CODES(0.5F, 1, 1, 2)), BAD_DATA);
    expect_added(LOGISTIC, TENSORS(x), TENSORS(CODES(1.0F / 256, 0, 1, 2)), BAD_DATA);
    expect_added(LOGISTIC, TENSORS(x), TENSORS(CODES(1.0F / 256, -128, 1, 2)), NO_ERROR);
    expect_added(TANH, TENSORS(x), TENSORS(CODES(1.0F / 256, 0, 1, 2)), BAD_DATA);
    expect_added(MUL, TENSORS(x, x, INT(0)), TENSORS(CODES(0.25F, 0, 1, 2)), BAD_DATA);
    expect_added(FULLY_CONNECTED, TENSORS(x, w, BIAS(0.125F), INT(0)), TENSORS(x), NO_ERROR);
    expect_added(FULLY_CONNECTED, TENSORS(x, w, BIAS(0.12501F), INT(0)), TENSORS(x), BAD_DATA);

    nn_tensor image = CODES(0.5F, 0, 1, 1, 1, 2), one = INT(1);
    nn_tensor by_output = {NN_I8, SHAPE(2, 1, 1, 2), PER_CHANNEL(0, 1, 2)}, by_input = by_output;
    by_input.quant.axis = 3;
    expect_added(CONV_2D, TENSORS(image, by_output, BIAS(0), one, one, one, one), TENSORS(image),
                 NO_ERROR);
    expect_added(CONV_2D, TENSORS(image, by_output, BIAS(1), one, one, one, one), TENSORS(image),
                 BAD_DATA);
    expect_added(CONV_2D, TENSORS(image, by_input, BIAS(0), one, one, one, one), TENSORS(image),
                 BAD_DATA);
}

Test(nnapi_model, compilation_refuses_what_no_execution_could_mend)
{
    draft d = new_draft();
    uint32_t open = add_input(&d, FLOATS(0)), two = add_input(&d, FLOATS(2));
    uint32_t three = add_input(&d, FLOATS(3)), fuse = add_constant(&d, INT(0));
    uint32_t sound = add_output(&d, FLOATS(3)), unsound = add_output(&d, FLOATS(3));
    add_operation(&d, ADD, LIST(two, three, fuse), LIST(unsound));
    add_operation(&d, NEG, LIST(open), LIST(sound));
    ANeuralNetworksModel *model = finished(&d);

    const ANeuralNetworksDevice *device = device_named("nnapi-reference");
    bool supported[2] = {true, false};
    assert_done(
        ANeuralNetworksModel_getSupportedOperationsForDevices(model, &device, 1, supported));
    cr_expect(!supported[0] && supported[1]);
    ANeuralNetworksCompilation *compilation = new_compilation(model, NULL);
    expect_code(ANeuralNetworksCompilation_finish(compilation), BAD_DATA);
    expect_code(ANeuralNetworksExecution_create(compilation, &(ANeuralNetworksExecution *){0}),
                BAD_STATE);

    ANeuralNetworksModel *misdeclared =
        model_of(ANEURALNETWORKS_NEG, TENSORS(FLOATS(2)), TENSORS(FLOATS(1, 2)));
    expect_code(ANeuralNetworksCompilation_finish(new_compilation(misdeclared, NULL)), BAD_DATA);
}

Test(nnapi_model, a_long_value_is_read_when_the_model_is_finished)
{
    nn_tensor x = filled(NN_F32, SHAPE(33), 1), value = filled(NN_F32, SHAPE(33), 0);
    draft d = new_draft();
    uint32_t a = add_input(&d, x), b = add_constant(&d, value), y = add_output(&d, x);
    add_operation(&d, MAXIMUM, LIST(a, b), LIST(y));
    memcpy(value.data, filled(NN_F32, SHAPE(33), 5).data, nn_bytes(&value));
    ANeuralNetworksModel *model = finished(&d);
    memset(value.data, 0, nn_bytes(&value));
    expect_results(compiled(model, NULL), TENSORS(x), TENSORS(filled(NN_F32, SHAPE(33), 5)));
}

Test(nnapi_model, a_result_keeps_one_axis_whatever_the_rank_turns_out_to_be)
{
    draft d = new_draft();
    ANeuralNetworksOperandType floats = {ANEURALNETWORKS_TENSOR_FLOAT32};
    for (; d.operand_count < 2; d.operand_count++)
        assert_done(ANeuralNetworksModel_addOperand(d.model, &floats));
    uint32_t axes = add_constant(&d, INTS(0)), keep = add_constant(&d, FLAG(0));
    add_operation(&d, REDUCE_SUM, LIST(0, axes, keep), LIST(1));
    assert_done(ANeuralNetworksModel_identifyInputsAndOutputs(d.model, LIST(0), LIST(1)));
    assert_done(ANeuralNetworksModel_finish(d.model));
    ANeuralNetworksCompilation *compilation = compiled(d.model, NULL);
    expect_results(compilation, TENSORS(F32(SHAPE(2), 1, 2)), TENSORS(F32(SHAPE(1), 3)));
    expect_results(compilation, TENSORS(F32(SHAPE(2, 1, 2), 1, 2, 3, 4)),
                   TENSORS(F32(SHAPE(1, 2), 4, 6)));
    nn_tensor five = F32(SHAPE(1, 1, 1, 1, 1), 1);
    expect_code(
        ANeuralNetworksExecution_compute(prepared(compilation, TENSORS(five), TENSORS(five))),
        BAD_DATA);
}
