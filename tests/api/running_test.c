/* tests/models/two_adds.json adds (1, 2) twice: tensor 0 gives 2, which gives 3. */
#include "tests/api/hosting.h"

#include <fenv.h>
#include <pthread.h>

static const float ten_twenty[] = {10, 20};

Test(api, loads_from_memory_and_describes_the_model)
{
    size_t size;
    const char *bytes = file_contents(model_path("two_adds"), &size);
    hosted h = {0};
    assert_done(&h.error, nnref_model_load(bytes, size, NULL, &h.model, &h.error));
    assert_done(&h.error, start(&h, NULL));
    const nnref_tensor *input = nnref_plan_input(h.plan, 0);
    const nnref_layer *second = nnref_plan_layer(h.plan, 1);
    cr_expect(strcmp(input->name, "x") == 0 && input->shape.rank == 2 && input->bytes == 8 &&
              !input->data);
    cr_expect(strcmp(second->type, "ADD") == 0 && second->inputs[0] == 2 &&
              second->outputs[0] == 3);
    cr_expect(((const float *)nnref_plan_tensor(h.plan, 1)->data)[1] == 2);
    cr_expect(!nnref_plan_input(h.plan, 1) && !nnref_plan_layer(h.plan, 2) &&
              !nnref_plan_tensor(h.plan, 4));

    cr_expect(nnref_set(h.runner, 0, ten_twenty, 7, &h.error) == NNREF_INVALID);
    expect_contains(h.error.message, "takes 8 bytes, not 7");
    assert_done(&h.error, nnref_set(h.runner, 0, ten_twenty, 8, &h.error));
    assert_done(&h.error, nnref_run(h.runner, &h.error));
    expect_floats(&h, 3, VALUES(12, 24));
    finish(&h);
}

Test(api, runs_a_range_from_the_hosts_tensor)
{
    hosted h = host_of(model_path("two_adds"), NULL);
    assert_done(&h.error, nnref_set(h.runner, 2, ten_twenty, 8, &h.error));
    assert_done(&h.error, nnref_run_layers(h.runner, 1, 2, &h.error));
    expect_floats(&h, 3, VALUES(11, 22));
    cr_expect(nnref_run_layers(h.runner, 1, 3, NULL) == NNREF_INVALID);
    finish(&h);
}

Test(api, refuses_a_tensor_whose_memory_was_reused)
{
    static const int8_t image[28 * 28];
    hosted h = host_of("testdata/digits_int8.tflite", NULL);
    nnref_tensor t;
    assert_done(&h.error, nnref_set(h.runner, 0, image, sizeof image, &h.error));
    assert_done(&h.error, nnref_run(h.runner, &h.error));
    cr_expect(nnref_get(h.runner, nnref_plan_layer(h.plan, 0)->outputs[0], &t, &h.error) ==
              NNREF_INVALID);
    expect_contains(h.error.message, "keep_all");
    finish(&h);
}

Test(api, bound_memory_is_read_and_written_in_place)
{
    const char *const precisions[] = {"f32", "bf16"};
    for (size_t k = 0; k < 2; k++) {
        nnref_options options = NNREF_OPTIONS;
        options.precision = precisions[k];
        hosted h = host_of(model_path("two_adds"), &options);
        float x[2] = {0}, y[2];
        nnref_tensor result;
        assert_done(&h.error, nnref_bind(h.runner, 0, x, sizeof x, &h.error));
        assert_done(&h.error, nnref_bind(h.runner, 3, y, sizeof y, &h.error));
        x[0] = 257; /* bfloat16 reads it as 256, and stays there */
        assert_done(&h.error, nnref_run(h.runner, &h.error));
        assert_done(&h.error, nnref_get(h.runner, 3, &result, &h.error));
        cr_expect(y[0] == (k == 0 ? 259 : 256) && y[1] == 4 && result.data == y && x[0] == 257);

        assert_done(&h.error, nnref_bind(h.runner, 3, y, 4, &h.error));
        cr_expect(nnref_run(h.runner, &h.error) == NNREF_INVALID);
        expect_contains(h.error.message, "takes 8 bytes, and is bound to 4");
        finish(&h);
    }
}

Test(api, takes_a_signature_and_other_shapes)
{
    nnref_options options = NNREF_OPTIONS;
    options.signature = "double";
    options.input_shapes = &(nnref_shape){1, {3}};
    hosted h = host_of(model_path("two_adds"), &options);
    assert_done(&h.error, nnref_set(h.runner, 0, (float[]){1, 2, 3}, 12, &h.error));
    assert_done(&h.error, nnref_run(h.runner, &h.error));
    expect_floats(&h, 1, VALUES(2, 4, 6));
    finish(&h);
}

static nnref_status note_first_result(void *context, nnref_runner *runner, const nnref_layer *layer)
{
    nnref_tensor t;
    nnref_status status = nnref_get(runner, layer->outputs[0], &t, NULL);
    ((float *)context)[layer->position] = *(const float *)t.data;
    return status;
}

static bool has_seen_a_layer(void *context)
{
    return *(const float *)context != 0;
}

Test(api, an_observer_sees_each_layer_and_a_run_can_be_cancelled)
{
    for (int cancels = 0; cancels < 2; cancels++) {
        float seen[2] = {0};
        nnref_options options = NNREF_OPTIONS;
        options.context = seen;
        options.observe = note_first_result;
        options.is_cancelled = cancels ? has_seen_a_layer : NULL;
        hosted h = host_of(model_path("two_adds"), &options);
        assert_done(&h.error, nnref_set(h.runner, 0, ten_twenty, 8, &h.error));
        cr_expect(nnref_run(h.runner, NULL) == (cancels ? NNREF_CANCELLED : NNREF_OK));
        cr_expect(seen[0] == 11 && seen[1] == (cancels ? 0 : 12));
        finish(&h);
    }
}

typedef struct {
    const nnref_plan *plan;
    float x;
    int wrong;
} worker;

static void *add_many_times(void *argument)
{
    worker *w = argument;
    float x[2] = {w->x}, y[2];
    nnref_runner *runner;
    w->wrong = nnref_runner_create(w->plan, NULL, &runner, NULL) ||
               nnref_bind(runner, 0, x, 8, NULL) || nnref_bind(runner, 3, y, 8, NULL);
    for (int i = 0; i < 2000 && !w->wrong; i++)
        w->wrong = nnref_run(runner, NULL) != NNREF_OK || y[0] != w->x + 2;
    nnref_runner_free(runner);
    return NULL;
}

Test(api, one_plan_serves_many_threads)
{
    hosted h = host_of(model_path("two_adds"), NULL);
    pthread_t threads[4];
    worker workers[4];
    for (int i = 0; i < 4; i++) {
        workers[i] = (worker){h.plan, (float)(100 * i)};
        cr_assert(pthread_create(&threads[i], NULL, add_many_times, &workers[i]) == 0);
    }
    for (int i = 0; i < 4; i++)
        cr_expect(pthread_join(threads[i], NULL) == 0 && !workers[i].wrong);
    finish(&h);
}

Test(api, options_must_state_their_size)
{
    hosted h = {0};
    cr_expect(nnref_model_open("m", &(nnref_options){0}, &h.model, &h.error) == NNREF_INVALID);
    expect_contains(h.error.message, "NNREF_OPTIONS");
    struct {
        nnref_options known;
        int newer;
    } later = {{sizeof later}, 1};
    cr_expect(nnref_model_open("m", &later.known, &h.model, &h.error) == NNREF_UNSUPPORTED);
}

Test(api, the_selftest_notices_a_rounding_mode)
{
    nnref_error error;
    assert_done(&error, nnref_selftest(&error));
    fesetround(FE_TOWARDZERO);
    nnref_status status = nnref_selftest(&error);
    fesetround(FE_TONEAREST);
    cr_assert(status == NNREF_UNSUPPORTED);
    expect_contains(error.message, "round to nearest");
}

#ifdef __x86_64__
Test(api, the_selftest_notices_flush_to_zero)
{
    enum { FLUSH_TO_ZERO = 0x8000, DENORMALS_ARE_ZERO = 0x40 };
    const unsigned usual = __builtin_ia32_stmxcsr(), modes[] = {FLUSH_TO_ZERO, DENORMALS_ARE_ZERO};
    for (size_t k = 0; k < 2; k++) {
        nnref_error error;
        __builtin_ia32_ldmxcsr(usual | modes[k]);
        nnref_status status = nnref_selftest(&error);
        __builtin_ia32_ldmxcsr(usual);
        cr_assert(status == NNREF_UNSUPPORTED);
        expect_contains(error.message, "flushes subnormal");
    }
}
#endif
