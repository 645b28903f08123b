/* A host of the public API. */
#ifndef NN_TESTS_API_HOSTING_H
#define NN_TESTS_API_HOSTING_H

#include "nnref.h"
#include "tests/support.h"

#define assert_done(error, call) cr_assert((call) == NNREF_OK, "%s", (error)->message)

typedef struct {
    nnref_model *model;
    nnref_plan *plan;
    nnref_runner *runner;
    nnref_error error;
} hosted;

/* For a host that has its model. */
static inline nnref_status start(hosted *h, const nnref_options *options)
{
    nnref_status status = nnref_plan_create(h->model, options, &h->plan, &h->error);
    return status == NNREF_OK ? nnref_runner_create(h->plan, options, &h->runner, &h->error)
                              : status;
}

static inline hosted host_of(const char *path, const nnref_options *options)
{
    hosted h = {0};
    assert_done(&h.error, nnref_model_open(path, options, &h.model, &h.error));
    assert_done(&h.error, start(&h, options));
    return h;
}

static inline void finish(hosted *h)
{
    nnref_runner_free(h->runner);
    nnref_plan_free(h->plan);
    nnref_model_free(h->model);
}

static inline void expect_floats(hosted *h, int index, const double *values, size_t count)
{
    nnref_tensor t;
    assert_done(&h->error, nnref_get(h->runner, index, &t, &h->error));
    cr_assert(t.type == NNREF_FLOAT32 && t.bytes == count * sizeof(float));
    for (size_t i = 0; i < count; i++)
        cr_expect(((const float *)t.data)[i] == values[i], "element %zu is %g", i,
                  ((const float *)t.data)[i]);
}

#endif
