/* The host's allocator, and each of its calls failing in turn. An arena serves many requests from
 * one block, but under AddressSanitizer each request is a call. */
#include "tests/api/hosting.h"
#include "tests/onnx_writer.h"

#include <stdlib.h>

typedef struct {
    size_t calls, failing_call, live, bytes;
    int verdict;
} rationing;

static void *rationed(void *context, size_t bytes)
{
    rationing *r = context;
    if (++r->calls == r->failing_call)
        return NULL;
    r->live++;
    r->bytes += bytes;
    return malloc(bytes);
}

static void returned(void *context, void *memory)
{
    ((rationing *)context)->live--;
    free(memory);
}

static nnref_options rationed_options(rationing *r)
{
    return (nnref_options){sizeof(nnref_options), r, rationed, returned};
}

typedef struct {
    const char *path;
    const nnref_graph *graph; /* in place of a file */
    nnref_options options;    /* but for their allocator */
} scenario;

enum { MOST_BYTES = 4096 };

/* Bytes of 1 are true, and a small number in any type. */
static nnref_status feed_and_run(hosted *h, unsigned char *result)
{
    static _Alignas(8) unsigned char ones[MOST_BYTES];
    const nnref_tensor *input;
    nnref_tensor output;
    nnref_status status = NNREF_OK;
    memset(ones, 1, sizeof ones);
    nnref_reset(h->runner);
    for (size_t k = 0; !status && (input = nnref_plan_input(h->plan, k)); k++)
        status = k % 2 ? nnref_bind(h->runner, input->index, ones, input->bytes, &h->error)
                       : nnref_set(h->runner, input->index, ones, input->bytes, &h->error);
    if (!status)
        status = nnref_run(h->runner, &h->error);
    if (!status)
        status = nnref_get(h->runner, nnref_plan_output(h->plan, 0)->index, &output, &h->error);
    if (!status)
        memcpy(result, output.data, output.bytes);
    return status;
}

/* A run that ran out of memory must leave its runner fit for the next. */
static nnref_status play(const scenario *s, rationing *r, unsigned char *result, nnref_error *error)
{
    nnref_options options = s->options;
    options.size = sizeof options;
    options.context = r;
    options.allocate = rationed;
    options.release = returned;
    hosted h = {0};
    nnref_status status = s->graph ? nnref_model_build(s->graph, &options, &h.model, &h.error)
                                   : nnref_model_open(s->path, &options, &h.model, &h.error);
    if (status == NNREF_OK)
        status = start(&h, &options);
    if (status == NNREF_OK && (status = feed_and_run(&h, result)) == NNREF_NO_MEMORY)
        status = feed_and_run(&h, result) == NNREF_OK ? NNREF_OK : NNREF_INVALID;
    *error = h.error;
    finish(&h);
    return status;
}

static void fail_each_allocation(scenario s)
{
    nnref_error error;
    rationing all = {0};
    unsigned char expected[MOST_BYTES] = {0};
    assert_done(&error, play(&s, &all, expected, &error));
    cr_assert(all.calls > 0 && all.live == 0);
    for (size_t call = 1; call <= all.calls; call++) {
        rationing r = {.failing_call = call};
        unsigned char result[MOST_BYTES] = {0};
        nnref_status status = play(&s, &r, result, &error);
        bool is_sound = status == NNREF_OK ? memcmp(result, expected, sizeof result) == 0 &&
                                                 r.verdict == all.verdict
                                           : status == NNREF_NO_MEMORY;
        if (!is_sound || r.live != 0)
            cr_assert_fail("allocation %zu of %zu: status %d, %zu blocks left: %s", call, all.calls,
                           status, r.live, error.message);
    }
}

Test(api_allocation, may_fail_in_a_tflite_model)
{
    fail_each_allocation((scenario){"testdata/digits_int8.tflite"});
    fail_each_allocation((scenario){"testdata/digits_f32.tflite", .options.precision = "bf16"});
}

Test(api_allocation, may_fail_in_onnx_images_and_groups)
{
    fail_each_allocation((scenario){onnx_model(
        "input x uint8 1,2,2,2; const s float32 - = 0.5; const z uint8 - = 3;"
        "const w int8 2,2,1,1 = 1,-2,3; const b float32 2,1,1 = 10,20; const f float32 4 = 1,1,2,1;"
        "DequantizeLinear x s z -> xf; DequantizeLinear w s -> wf; Conv xf wf -> c; Relu c -> r;"
        "QuantizeLinear r s z -> q; DequantizeLinear q s z -> d; Add d b -> a;"
        "Concat a d -> j axis=1; Resize j - f -> y; output y;")});
}

/* The reader needs the Relu's shape to lower the padding, and makes the GRU's outputs itself. */
Test(api_allocation, may_fail_while_onnx_shapes_are_inferred)
{
    fail_each_allocation((scenario){
        onnx_model("input x float32 1,1,2; const w float32 1,1,2 = 1,10;"
                   "Relu x -> r; ConvTranspose r w -> y strides=[2] output_shape=[4]; output y;")});
    fail_each_allocation((scenario){onnx_model("input x float32 1,1,1; const w float32 1,3,1 = 1; "
                                               "const r float32 1,3,1 = 2; const b float32 1,6 = 1;"
                                               "GRU x w r b -> - y; output y;")});
}

Test(api_allocation, may_fail_in_branches_and_loops)
{
    fail_each_allocation((scenario){onnx_model(
        "input x float32 2; input c bool -; const n int64 - = 3;"
        "If c -> b then_branch={ Neg x -> t; output t; } else_branch={ output x; };"
        "Loop n - b -> grown all body={ input i; input go; input s; Concat s x -> u axis=0;"
        "    output go; output u; output x; }; ReduceSum all -> sum; Add grown sum -> y; output "
        "y;")});
    fail_each_allocation((scenario){model_from_json(
        "variable",
        "{version:3, operator_codes:[{builtin_code:VAR_HANDLE}, {builtin_code:ASSIGN_VARIABLE},"
        " {builtin_code:READ_VARIABLE}], subgraphs:[{inputs:[0], outputs:[2],"
        " tensors:[{shape:[2]}, {type:RESOURCE}, {shape:[2]}], operators:[{outputs:[1],"
        " builtin_options_type:VarHandleOptions, builtin_options:{shared_name:'v'}},"
        " {opcode_index:1, inputs:[1,0]}, {opcode_index:2, inputs:[1], outputs:[2]}]}]}")});
}

Test(api_allocation, may_fail_where_shapes_come_from_data)
{
    fail_each_allocation((scenario){
        onnx_model(
            "input x float32 N; input m bool N; const w float32 1,3 = 1,2,3;"
            "NonZero m -> at; Transpose at -> t; Gather x t -> g; MatMul g w -> y; output y;"),
        .options.input_shapes = (nnref_shape[]){{1, {5}}, {1, {5}}}});
}

static nnref_status copy_input(void *context, const nnref_layer *layer, const nnref_tensor *inputs,
                               const nnref_tensor *outputs, nnref_error *error)
{
    (void)context, (void)layer, (void)error;
    memcpy(outputs[0].data, inputs[0].data, outputs[0].bytes);
    return NNREF_OK;
}

static const nnref_tensor tensors[] = {{NNREF_FLOAT32, {2, {1, 2}}},
                                       {NNREF_FLOAT32, {2, {2, 2}}, (float[]){1, 2, 3, 4}, 16},
                                       {NNREF_FLOAT32},
                                       {NNREF_FLOAT32, {2, {1, 2}}},
                                       {NNREF_FLOAT32}};

/* FULLY_CONNECTED, then `middle`, then SOFTMAX. */
static scenario built_around(const char *middle, nnref_options options)
{
    static const int ids[] = {0, 1, 2, 3, 4};
    static nnref_operation operations[] = {{"FULLY_CONNECTED", ids, ids + 2, 2, 1},
                                           {NULL, ids + 2, ids + 3, 1, 1},
                                           {"SOFTMAX", ids + 3, ids + 4, 1, 1}};
    static const nnref_graph graph = {tensors, operations, 5, 3, ids, ids + 4, 1, 1};
    operations[1].type = middle;
    return (scenario){NULL, &graph, options};
}

Test(api_allocation, may_fail_in_a_built_graph_with_a_custom_operation)
{
    nnref_custom_op custom = {"Copy", NULL, copy_input};
    fail_each_allocation(
        built_around("Copy", (nnref_options){.custom_ops = &custom, .custom_op_count = 1}));
}

static bool takes_the_middle(void *context, const nnref_plan *plan, const nnref_layer *layer)
{
    (void)context, (void)plan;
    return layer->index == 1;
}

static nnref_status accelerate_by_copying(void *context, const nnref_partition *partition,
                                          nnref_error *error)
{
    return copy_input(context, NULL, partition->inputs, partition->outputs, error);
}

static nnref_status note_verdict(void *context, const nnref_partition *partition,
                                 const nnref_judgement *judgement)
{
    (void)partition;
    ((rationing *)context)->verdict = (int)judgement->verdict;
    return NNREF_OK;
}

/* A copy is the right RELU of these positive numbers, and the wrong NEG. */
Test(api_allocation, may_fail_while_an_accelerator_is_judged)
{
    nnref_options options = {
        .takes = takes_the_middle, .accelerate = accelerate_by_copying, .judged = note_verdict};
    fail_each_allocation(built_around("RELU", options));
    fail_each_allocation(built_around("NEG", options));
}

Test(api_allocation, may_fail_in_a_single_operation)
{
    nnref_status status = NNREF_NO_MEMORY;
    float x[] = {1, 10}, y[2];
    for (size_t call = 1; status == NNREF_NO_MEMORY; call++) {
        rationing r = {.failing_call = call};
        nnref_options options = rationed_options(&r);
        nnref_tensor operands[] = {
            {NNREF_FLOAT32, {2, {1, 2}}, x, 8}, tensors[1], {NNREF_FLOAT32, {0}, y, 8}};
        nnref_operation product = {"FULLY_CONNECTED", (int[]){0, 1}, (int[]){2}, 2, 1};
        status = nnref_compute(&product, operands, 3, &options, NULL);
        cr_assert(r.live == 0 && (status == NNREF_NO_MEMORY) == (r.calls >= call));
    }
    cr_expect(status == NNREF_OK && y[0] == 21 && y[1] == 43);
}

Test(api_allocation, tells_what_a_runner_will_allocate)
{
    rationing r = {0};
    nnref_options options = rationed_options(&r);
    hosted h = host_of("testdata/digits_f32.tflite", &options);
    nnref_runner_free(h.runner);
    size_t before = r.bytes, told = nnref_plan_memory(h.plan, 1);
    assert_done(&h.error, nnref_runner_create(h.plan, NULL, &h.runner, &h.error));
    cr_expect(r.bytes - before >= told && r.bytes - before < told + 24576, "%zu, not %zu",
              r.bytes - before, told);
    finish(&h);
}
