/* One computation of an execution: arguments in, the run, results out. */
#include "bindings/nnapi/api.h"

#include "base/os.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    ANeuralNetworksExecution *execution;
    uint64_t started_ns, timeout_ns;
    nn_nnapi_operand *arguments; /* the inputs, with their data */
    nn_variant *variant;
    nn_runner *runner;
    nn_arena arena;
    nn_error *error;
} computation;

static const ANeuralNetworksMemory *described_memory(const nn_argument *argument)
{
    return argument->memory && argument->memory->desc ? argument->memory : NULL;
}

static nn_status gather_input(computation *c, size_t k)
{
    const nn_argument *input = &c->execution->inputs[k];
    const ANeuralNetworksMemory *memory = described_memory(input);
    nn_nnapi_operand *argument = &c->arguments[k];
    *argument = input->operand;
    if (input->is_omitted) {
        argument->lifetime = NN_NNAPI_OMITTED;
        return NN_OK;
    }
    if (memory) {
        NN_REQUIRE(c, memory->has_contents, "the memory of input %zu has no contents", k);
        NN_REQUIRE(c, nn_same_shape(&memory->shape, &argument->shape),
                   "input %zu has the shape %s, but its memory holds %s", k,
                   nn_shape_text(&argument->shape).text, nn_shape_text(&memory->shape).text);
    }
    if (!nn_nnapi_is_tensor(argument))
        argument->lifetime = NN_NNAPI_CONSTANT;
    argument->data = memory ? memory->bytes : input->buffer;
    if (!nn_nnapi_is_aligned(argument, argument->data))
        argument->data = nn_arena_copy(&c->arena, argument->data, nn_nnapi_bytes(argument), 1);
    return argument->data ? NN_OK : nn_out_of_memory(c->error);
}

static nn_status load_inputs(computation *c)
{
    ANeuralNetworksExecution *execution = c->execution;
    NN_NEW(&c->arena, c->error, c->arguments, execution->input_count);
    for (size_t k = 0; k < execution->input_count; k++)
        NN_TRY(gather_input(c, k));
    NN_TRY(nn_api_find_variant(execution->compilation, c->arguments, &c->variant, c->error));
    NN_TRY(nn_api_borrow_runner(execution->compilation, c->variant, &c->runner, c->error));

    const int *id = nn_plan_graph(c->variant->plan)->inputs.id;
    for (size_t k = 0; k < execution->input_count; k++) {
        if (c->arguments[k].lifetime != NN_NNAPI_INPUT)
            continue;
        nn_tensor tensor = *nn_plan_tensor(c->variant->plan, *id);
        tensor.data = (void *)c->arguments[k].data;
        NN_TRY(nn_runner_set(c->runner, *id++, &tensor, c->error));
    }
    return NN_OK;
}

/* What is left of a timeout that began at `since`, and at least 1. Without one, UINT64_MAX. */
static uint64_t time_left(uint64_t timeout_ns, uint64_t since)
{
    uint64_t spent = nn_now_ns() - since;
    if (timeout_ns == 0)
        return UINT64_MAX;
    return spent < timeout_ns ? timeout_ns - spent : 1;
}

static uint64_t least_time_left(const computation *c)
{
    uint64_t overall = time_left(c->execution->timeout_ns, c->execution->started_ns);
    uint64_t own = time_left(c->timeout_ns, c->started_ns);
    return own < overall ? own : overall;
}

static nn_status run_model(computation *c)
{
    ANeuralNetworksExecution *execution = c->execution;
    uint64_t left = least_time_left(c), loop_ns = execution->loop_timeout_ns, start = nn_now_ns();
    nn_run_options options = {.loop_limit = UINT64_MAX,
                              .loop_timeout_ns = loop_ns > 0 ? loop_ns : 1,
                              .timeout_ns = left < UINT64_MAX ? left : 0};
    const char *folder = getenv("NNREF_DUMP");
    if (folder && *folder) {
        NN_TRY(nn_api_run_and_dump(execution->compilation, c->variant, c->runner, options, folder,
                                   c->error));
    } else {
        nn_runner_configure(c->runner, &options);
        NN_TRY(nn_runner_run(c->runner, c->error));
    }
    execution->durations[ANEURALNETWORKS_DURATION_ON_HARDWARE] =
        execution->durations[ANEURALNETWORKS_FENCED_DURATION_ON_HARDWARE] = nn_now_ns() - start;
    if (least_time_left(c) == 1)
        return nn_fail(c->error, NN_TIMEOUT, "the execution outlasted its timeout");
    return NN_OK;
}

static bool fits_declaration(const nn_shape *shape, const nn_shape *declared)
{
    for (int d = 0; d < declared->rank && d < shape->rank; d++)
        if (declared->dim[d] != 0 && declared->dim[d] != shape->dim[d])
            return false;
    return declared->rank == 0 || declared->rank == shape->rank;
}

static nn_status store_output(computation *c, size_t k)
{
    nn_argument *output = &c->execution->outputs[k];
    const nn_tensor *result =
        nn_runner_tensor(c->runner, nn_plan_graph(c->variant->plan)->outputs.id[k]);
    NN_REQUIRE(c, fits_declaration(&result->shape, &output->operand.shape),
               "output %zu has the shape %s, not %s", k, nn_shape_text(&result->shape).text,
               nn_shape_text(&output->operand.shape).text);
    output->result_shape = result->shape;
    if (described_memory(output))
        return nn_api_fill_memory(output->memory, &result->shape, result->data, c->error);
    size_t bytes = output->is_omitted ? 0 : nn_bytes(result);
    output->is_too_small = bytes > output->length;
    if (bytes > 0 && !output->is_too_small)
        memcpy(output->buffer, result->data, bytes);
    return NN_OK;
}

static int run_and_store(computation *c)
{
    nn_status status = run_model(c);
    for (size_t k = 0; status == NN_OK && k < c->execution->output_count; k++)
        status = store_output(c, k);
    if (status == NN_INVALID || status == NN_UNSUPPORTED) /* the request was sound; its data not */
        return NN_REFUSE(OP_FAILED, "%s", c->error->message);
    NN_PASS_ON(NN_RESULT(status, c->error));

    for (size_t k = 0; k < c->execution->output_count; k++) {
        const nn_argument *output = &c->execution->outputs[k];
        NN_REFUSE_UNLESS(!output->is_too_small, OUTPUT_INSUFFICIENT_SIZE,
                         "output %zu has the shape %s, which does not fit %zu bytes", k,
                         nn_shape_text(&output->result_shape).text, output->length);
    }
    return ANEURALNETWORKS_NO_ERROR;
}

int nn_api_compute(ANeuralNetworksExecution *execution, uint64_t timeout_ns)
{
    nn_error error;
    computation c = {execution, nn_now_ns(), timeout_ns, .error = &error};
    int result = NN_RESULT(load_inputs(&c), &error);
    if (result == ANEURALNETWORKS_NO_ERROR)
        result = run_and_store(&c);
    if (c.runner)
        nn_api_return_runner(execution->compilation, c.variant, c.runner);
    nn_api_drop(c.variant);
    nn_arena_free(&c.arena);

    uint64_t now = nn_now_ns();
    execution->durations[ANEURALNETWORKS_DURATION_IN_DRIVER] = now - execution->started_ns;
    execution->durations[ANEURALNETWORKS_FENCED_DURATION_IN_DRIVER] = now - c.started_ns;
    return result;
}

int nn_api_complete(ANeuralNetworksExecution *execution, int result)
{
    for (size_t k = 0; result != ANEURALNETWORKS_NO_ERROR && k < execution->output_count; k++)
        if (described_memory(&execution->outputs[k]))
            execution->outputs[k].memory->has_contents = false;
    execution->result = result;
    execution->state = NN_COMPLETED;
    return result;
}

static int check_all_set(const nn_argument *arguments, size_t count, const char *side)
{
    for (size_t k = 0; k < count; k++)
        NN_REFUSE_UNLESS(arguments[k].is_set, BAD_DATA, "%s %zu has not been set", side, k);
    return ANEURALNETWORKS_NO_ERROR;
}

int nn_api_begin(ANeuralNetworksExecution *execution)
{
    int state = execution->state;
    NN_REFUSE_UNLESS(state != NN_COMPLETED || execution->is_reusable, BAD_STATE,
                     "the execution has completed, and is not reusable");
    NN_REFUSE_UNLESS(state != NN_COMPUTING &&
                         atomic_compare_exchange_strong(&execution->state, &state, NN_COMPUTING),
                     BAD_STATE, "the execution is still computing");
    execution->started_ns = nn_now_ns();
    int result = check_all_set(execution->inputs, execution->input_count, "input");
    if (result == ANEURALNETWORKS_NO_ERROR)
        result = check_all_set(execution->outputs, execution->output_count, "output");
    return result == ANEURALNETWORKS_NO_ERROR ? result : nn_api_complete(execution, result);
}

int ANeuralNetworksExecution_compute(ANeuralNetworksExecution *execution)
{
    NN_NOT_NULL(execution);
    NN_PASS_ON(nn_api_begin(execution));
    return nn_api_complete(execution, nn_api_compute(execution, 0));
}
