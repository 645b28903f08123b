/* Running a model whose inputs are given in order. */
#ifndef NN_TESTS_INTERP_RUNNING_H
#define NN_TESTS_INTERP_RUNNING_H

#include "tests/support.h"

#include <stdlib.h>

#define TENSORS OUTPUTS

static inline nn_status run_on(nn_runner *runner, const nn_tensor *inputs, size_t count,
                               nn_error *error)
{
    const nn_graph *graph = nn_plan_graph(nn_runner_plan(runner));
    for (size_t k = 0; k < count; k++)
        NN_TRY(nn_runner_set(runner, graph->inputs.id[k], &inputs[k], error));
    return nn_runner_run(runner, error);
}

/* The first output. */
static inline const nn_tensor *result_of(nn_runner *runner, const nn_tensor *inputs, size_t count)
{
    nn_error error;
    assert_ok(&error, run_on(runner, inputs, count, &error));
    return nn_runner_tensor(runner, nn_plan_graph(nn_runner_plan(runner))->outputs.id[0]);
}

typedef struct {
    size_t calls, live;
} allocation_count;

static inline void *counted_allocate(void *context, size_t bytes)
{
    allocation_count *count = context;
    count->calls++;
    count->live++;
    return malloc(bytes);
}

static inline void counted_release(void *context, void *memory)
{
    ((allocation_count *)context)->live--;
    free(memory);
}

static inline nn_allocator counting(allocation_count *count)
{
    return (nn_allocator){counted_allocate, counted_release, count};
}

#endif
