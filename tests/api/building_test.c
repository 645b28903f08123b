/* Single operations, built graphs, custom operations and accelerators. */
#include "tests/api/hosting.h"

#define LIST(...)                                                                                  \
    (const int[])                                                                                  \
    {                                                                                              \
        __VA_ARGS__                                                                                \
    }
#define UNARY(type, x, y)                                                                          \
    {                                                                                              \
        type, LIST(x), LIST(y), 1, 1                                                               \
    }
#define BINARY(type, a, b, y)                                                                      \
    {                                                                                              \
        type, LIST(a, b), LIST(y), 2, 1                                                            \
    }

Test(api_compute, pools_the_callers_buffer)
{
    nnref_error error;
    float x[] = {1, 2, 3, 9, -5, -6}, y[2];
    nnref_tensor tensors[] = {{NNREF_FLOAT32, {4, {1, 1, 6, 1}}, x, sizeof x}, {NNREF_FLOAT32}};
    const nnref_attribute attributes[] = {{"size", NULL, 2, {1, 3}}, {"activation", "relu6"}};
    nnref_operation pool = {"MAX_POOL_2D", LIST(0), LIST(1), 1, 1, attributes, 2};

    assert_done(&error, nnref_supports(&pool, tensors, 2, NULL, &error));
    cr_expect(tensors[1].shape.dims[2] == 2 && tensors[1].bytes == sizeof y);
    cr_expect(nnref_compute(&pool, tensors, 2, NULL, &error) == NNREF_INVALID);
    expect_contains(error.message, "has room for 0");
    tensors[1].data = y;
    assert_done(&error, nnref_compute(&pool, tensors, 2, NULL, &error));
    cr_expect(y[0] == 3 && y[1] == 6);
}

Test(api_compute, says_what_it_cannot_do)
{
    nnref_error error;
    nnref_tensor tensors[] = {{NNREF_BOOL, {1, {2}}}, {NNREF_BOOL}};
    cr_expect(nnref_supports(&(nnref_operation)UNARY("RFFT2D", 0, 1), tensors, 2, NULL, &error) ==
              NNREF_UNSUPPORTED);
    cr_expect(nnref_supports(&(nnref_operation)UNARY("TANH", 0, 1), tensors, 2, NULL, &error) ==
              NNREF_UNSUPPORTED);
    cr_expect(nnref_supports(&(nnref_operation)UNARY("LOGICAL_NOT", 0, 2), tensors, 2, NULL,
                             &error) == NNREF_INVALID);
    nnref_operation strided = {
        "LOGICAL_NOT", LIST(0), LIST(1), 1, 1, &(nnref_attribute){"stride", NULL, 1, {2}}, 1};
    cr_expect(nnref_supports(&strided, tensors, 2, NULL, &error) == NNREF_INVALID);
    expect_contains(error.message, "LOGICAL_NOT has no \"stride\"");
}

/* y = |x| + -x + x * x, with the host's operators between nnref's in the file's order. */
static hosted diamond(const char *third, const nnref_options *options)
{
    const nnref_tensor tensors[6] = {{NNREF_FLOAT32, {1, {2}}}, [3] = {NNREF_FLOAT32, {1, {2}}}};
    const nnref_operation operations[] = {UNARY("ABS", 0, 1), UNARY("NEG", 0, 2),
                                          UNARY(third, 0, 3), BINARY("ADD", 1, 2, 4),
                                          BINARY("ADD", 4, 3, 5)};
    hosted h = {0};
    assert_done(&h.error,
                nnref_model_build(&(nnref_graph){tensors, operations, 6, 5, LIST(0), LIST(5), 1, 1},
                                  options, &h.model, &h.error));
    return h;
}

static nnref_status run_diamond(hosted *h, const nnref_options *options)
{
    assert_done(&h->error, start(h, options));
    assert_done(&h->error, nnref_set(h->runner, 0, (float[]){-3, 4}, 8, &h->error));
    return nnref_run(h->runner, &h->error);
}

Test(api_graph, runs_what_the_host_built)
{
    hosted h = diamond("SQUARE", NULL);
    assert_done(&h.error, run_diamond(&h, NULL));
    expect_floats(&h, 5, VALUES(15, 16));
    finish(&h);
}

static nnref_status cube(void *context, const nnref_layer *layer, const nnref_tensor *inputs,
                         const nnref_tensor *outputs, nnref_error *error)
{
    if (context) {
        snprintf(error->message, sizeof error->message, "%s is out of order", layer->type);
        return NNREF_IO;
    }
    const float *x = inputs[0].data;
    for (size_t i = 0; i < outputs[0].shape.dims[0]; i++)
        ((float *)outputs[0].data)[i] = x[i] * x[i] * x[i];
    return NNREF_OK;
}

Test(api_graph, a_custom_operation_fills_a_gap)
{
    hosted h = diamond("Cube", NULL);
    cr_expect(start(&h, NULL) == NNREF_UNSUPPORTED && h.error.layer == 2);
    finish(&h);

    nnref_custom_op custom = {"Cube", NULL, cube};
    nnref_options options = NNREF_OPTIONS;
    options.custom_ops = &custom;
    options.custom_op_count = 1;
    h = diamond("Cube", &options);
    assert_done(&h.error, run_diamond(&h, NULL));
    expect_floats(&h, 5, VALUES(-21, 64));
    finish(&h);

    custom.context = &custom;
    h = diamond("Cube", &options);
    cr_expect(run_diamond(&h, NULL) == NNREF_IO);
    expect_contains(h.error.message, "op 2 (Cube): Cube is out of order");
    finish(&h);
}

typedef struct {
    float offset; /* a bug in its SQUARE */
    size_t calls, layers;
    int verdict, blamed;
} device;

static bool takes_abs_and_square(void *context, const nnref_plan *plan, const nnref_layer *layer)
{
    (void)context;
    (void)plan;
    return layer->index == 0 || layer->index == 2;
}

static nnref_status run_on_device(void *context, const nnref_partition *partition,
                                  nnref_error *error)
{
    (void)error;
    device *d = context;
    const float *x = partition->inputs[0].data;
    for (size_t k = 0; k < partition->output_count; k++)
        for (size_t i = 0; i < 2; i++)
            ((float *)partition->outputs[k].data)[i] = partition->outputs[k].index == 3
                                                           ? x[i] * x[i] + d->offset
                                                       : x[i] < 0 ? -x[i]
                                                                  : x[i];
    d->calls++;
    d->layers += partition->layer_count;
    return partition->input_count == 1 ? NNREF_OK : NNREF_INVALID;
}

static nnref_status note_judgement(void *context, const nnref_partition *partition,
                                   const nnref_judgement *judgement)
{
    (void)partition;
    device *d = context;
    d->verdict = judgement->verdict;
    d->blamed = judgement->layer ? judgement->layer->index : -1;
    return judgement->verdict == NNREF_FAIL ? NNREF_INVALID : NNREF_OK;
}

static nnref_options accelerated_by(device *d)
{
    return (nnref_options){sizeof(nnref_options), d, .takes = takes_abs_and_square,
                           .accelerate = run_on_device};
}

Test(api_accelerator, layers_that_do_not_wait_for_nnref_form_one_partition)
{
    for (size_t limit = 0; limit < 2; limit++) {
        device d = {0};
        nnref_options options = accelerated_by(&d);
        options.partition_limit = limit;
        hosted h = diamond("OnlyTheDeviceHasIt", NULL);
        assert_done(&h.error, run_diamond(&h, &options));
        expect_floats(&h, 5, VALUES(15, 16));
        cr_expect(d.calls == 1 + limit && d.layers == 2);
        finish(&h);
    }
}

Test(api_accelerator, results_are_judged_as_they_arrive)
{
    for (int offset = 0; offset < 2; offset++) {
        device d = {(float)offset, .verdict = -1};
        nnref_options options = accelerated_by(&d);
        options.judged = note_judgement;
        hosted h = diamond("SQUARE", NULL);
        cr_expect(run_diamond(&h, &options) == (offset ? NNREF_INVALID : NNREF_OK), "%s",
                  h.error.message);
        cr_expect(d.verdict == (offset ? NNREF_FAIL : NNREF_PASS) && d.blamed == (offset ? 2 : -1));
        finish(&h);
    }
}
