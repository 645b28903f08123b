#include "tests/harness.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

nn_arena *test_arena(void)
{
    static nn_arena arena;
    return &arena;
}

nn_profile *test_profile(const char *name)
{
    nn_profile *profile = nn_arena_alloc(test_arena(), 1, sizeof *profile);
    cr_assert(profile && nn_profile_find(name, profile), "no profile %s", name);
    return profile;
}

static void store_given(nn_tensor *t, size_t i, double value)
{
    if (nn_is_integer(t)) {
        nn_store_int(t, i, nn_to_int(value));
    } else {
        nn_math math = {.rules.precision = NN_FORMAT_F32};
        nn_store_real(&math, t, i, nn_exact(value));
    }
}

nn_tensor filled(nn_type type, nn_shape shape, double value)
{
    nn_error error;
    nn_tensor t = {type, shape};
    assert_ok(&error, nn_tensor_alloc(&t, test_arena(), &error));
    for (size_t i = 0; i < nn_count(&t); i++)
        store_given(&t, i, value);
    return t;
}

nn_tensor tensor_of(nn_type type, nn_shape shape, nn_quant quant, const double *values,
                    size_t count)
{
    nn_tensor t = filled(type, shape, 0);
    t.quant = quant;
    cr_assert(count == nn_count(&t) || nn_count(&t) == 0, "%zu values for the shape %s", count,
              nn_shape_text(&shape).text);
    for (size_t i = 0; i < nn_count(&t); i++)
        store_given(&t, i, values[i]);
    return t;
}

nn_quant per_channel(int axis, const double *scales, size_t count)
{
    const float *narrow = tensor_of(NN_F32, SHAPE(count), PLAIN, scales, count).data;
    return (nn_quant){.scale = narrow[0], .channels = count, .axis = axis, .scales = narrow};
}

void note_covered(const nn_op *op, nn_type type)
{
    const char *path = getenv("NNREF_CASE_LOG");
    FILE *log = path ? fopen(path, "a") : NULL;
    if (log) {
        fprintf(log, "%s %s\n", op->name, nn_types[type].name);
        fclose(log);
    }
}

double stored_value(const nn_tensor *t, size_t i)
{
    return nn_is_integer(t) ? (double)nn_int_at(t, i) : nn_real_at(t, i).value;
}

bool is_within(double actual, double expected, double tolerance)
{
    return actual == expected || (isnan(actual) && isnan(expected)) ||
           fabs(actual - expected) <= tolerance;
}

void expect_tensor(const nn_tensor *actual, nn_tensor expected, double tolerance)
{
    cr_assert(actual->type == expected.type && nn_same_shape(&actual->shape, &expected.shape),
              "got %s%s, expected %s%s", nn_types[actual->type].name,
              nn_shape_text(&actual->shape).text, nn_types[expected.type].name,
              nn_shape_text(&expected.shape).text);
    for (size_t i = 0; i < nn_count(&expected); i++) {
        double got = stored_value(actual, i), want = stored_value(&expected, i);
        if (!is_within(got, want, tolerance))
            cr_assert_fail("%s element %zu is %.10g, not %.10g", nn_types[actual->type].name, i,
                           got, want);
    }
}

nn_status play_case(const nn_case *c, const nn_method *method, nn_tensor *outputs, size_t count,
                    nn_error *error)
{
    const nn_tensor *in[MAX_CASE_INPUTS];
    nn_tensor *out[MAX_CASE_OUTPUTS];
    size_t in_count = 0;
    cr_assert(count <= MAX_CASE_OUTPUTS);
    for (size_t k = 0; k < MAX_CASE_INPUTS; k++) {
        in[k] = c->in[k].data ? &c->in[k] : NULL;
        in_count = in[k] || (k < c->op->inputs.min && (c->op->inputs.optional >> k & 1)) ? k + 1
                                                                                         : in_count;
    }
    for (size_t k = 0; k < count; k++) {
        out[k] = outputs[k].data ? &outputs[k] : NULL;
        outputs[k] = (nn_tensor){.type = outputs[k].type, .quant = outputs[k].quant};
    }
    nn_operation operation = {c->op, &c->params, in, out, in_count, count};
    return nn_evaluate(&operation, NULL, method, NULL, NULL, test_arena(), error);
}

void expect_under(nn_case c, const nn_profile *profile, double tolerance, const nn_tensor *expected,
                  size_t count)
{
    nn_error error;
    nn_tensor outputs[MAX_CASE_OUTPUTS];
    for (nn_isa isa = NN_ISA_AUTO; isa <= NN_ISA_PLAIN; isa++) {
        memcpy(outputs, expected, count * sizeof *expected);
        assert_ok(&error, play_case(&c, &(nn_method){profile, c.precision, .isa = isa}, outputs,
                                    count, &error));
        for (size_t k = 0; k < count; k++)
            if (expected[k].data)
                expect_tensor(&outputs[k], expected[k], tolerance);
    }
    note_covered(c.op, c.in[c.op->typed_input].type);
}

void expect_failure(nn_case c, const char *text, const nn_tensor *outputs, size_t count)
{
    nn_error error;
    nn_tensor results[MAX_CASE_OUTPUTS];
    for (size_t k = 0; k < count; k++) {
        results[k] = outputs[k];
        results[k].data = results;
    }
    nn_status status =
        play_case(&c, &(nn_method){test_profile("litert"), c.precision}, results, count, &error);
    cr_assert(status != NN_OK, "%s did not fail with \"%s\"", c.op->name, text);
    cr_expect(strstr(error.message, text) != NULL, "\"%s\" is not in \"%s\"", text, error.message);
}

/* The fewest outputs that the operation takes, each like its typed input. */
static size_t default_outputs(const nn_case *c, nn_tensor *outputs)
{
    const nn_tensor *typed = &c->in[c->op->typed_input];
    size_t count = c->op->outputs.min > 0 ? c->op->outputs.min : 1;
    for (size_t k = 0; k < count; k++)
        outputs[k] =
            (nn_tensor){typed->type, .quant = c->out_quant.scale != 0 ? c->out_quant : typed->quant,
                        .data = outputs};
    return count;
}

void expect_error(nn_case c, const char *text)
{
    nn_tensor outputs[MAX_CASE_OUTPUTS];
    expect_failure(c, text, outputs, default_outputs(&c, outputs));
}

nn_real shadow_at(nn_case c, const char *profile, size_t i)
{
    nn_error error;
    nn_tensor outputs[MAX_CASE_OUTPUTS];
    nn_method method = {test_profile(profile), c.precision, NN_SHADOWS};
    assert_ok(&error, play_case(&c, &method, outputs, default_outputs(&c, outputs), &error));
    cr_assert(i < nn_count(&outputs[0]));
    return nn_real_at(&outputs[0], i);
}
