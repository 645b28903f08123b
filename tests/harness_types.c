/* Plays a case that is written in float32 in other types. */
#include "tests/harness.h"

#include <math.h>
#include <stdio.h>

/* Not 0, so that a kernel that forgets its zero point fails. */
static int32_t usual_zero_point(nn_type type)
{
    return type == NN_I8 ? -3 : type == NN_U8 ? 125 : type == NN_U16 ? 32000 : 0;
}

static int32_t middle_of(nn_type type)
{
    return type == NN_U8 ? 128 : type == NN_U16 ? 32768 : 0;
}

static float step_of(const nn_case *c)
{
    return c->step != 0 ? c->step : 0.25f;
}

static nn_tensor input_form(const nn_case *c, size_t k, nn_type type)
{
    float step = step_of(c);
    bool is_wide = nn_types[type].size == 2;
    if (!nn_type_in(type, NN_QUANTIZED))
        return (nn_tensor){type};
    if (c->bias >> k & 1)
        return (nn_tensor){is_wide ? NN_I64 : NN_I32, .quant = QUANT(step * step, 0)};
    if (c->weights >> k & 1)
        return (nn_tensor){is_wide ? NN_I8 : type,
                           .quant = QUANT(step, is_wide ? 0 : middle_of(type))};
    return (nn_tensor){type, .quant = QUANT(step, usual_zero_point(type))};
}

static nn_tensor output_form(const nn_case *c, nn_type type)
{
    bool is_wide = nn_types[type].size == 2;
    float step = is_wide && c->out_step16 != 0 ? c->out_step16 : c->out_step;
    if (!nn_type_in(type, NN_QUANTIZED))
        return (nn_tensor){type};
    if (step == 0)
        return (nn_tensor){type, .quant = QUANT(step_of(c), usual_zero_point(type))};
    return (nn_tensor){type, .quant = QUANT(step, middle_of(type) + (is_wide ? 0 : c->out_zero))};
}

static nn_tensor converted(const nn_tensor *from, nn_tensor to)
{
    nn_error error;
    nn_math math = {.rules.precision = NN_FORMAT_F32};
    to.shape = from->shape;
    assert_ok(&error, nn_tensor_alloc(&to, test_arena(), &error));
    for (size_t i = 0; i < nn_count(from); i++) {
        nn_real value = nn_real_at(from, i);
        nn_store_real(&math, &to, i, value);
        if (!is_within(nn_real_at(&to, i).value, value.value, 0))
            cr_assert_fail("the input %g is no %s value at this step", value.value,
                           nn_types[to.type].name);
    }
    return to;
}

/* Expected values are written to about six digits. */
static double written_error(double value)
{
    return 4e-6 * fabs(value) + 1e-6;
}

static void expect_reals(const nn_case *c, const char *what, const nn_tensor *actual,
                         const nn_tensor *expected)
{
    cr_assert(nn_same_shape(&actual->shape, &expected->shape),
              "%s in %s gives the shape %s, not %s", c->op->name, what,
              nn_shape_text(&actual->shape).text, nn_shape_text(&expected->shape).text);
    double unit = actual->type == NN_F16 ? 0x1p-11 : actual->type == NN_BF16 ? 0x1p-8 : 0;
    for (size_t i = 0; i < nn_count(expected); i++) {
        double want = nn_real_at(expected, i).value,
               allowed = written_error(want) + unit * (1 + 2 * c->slack) * fabs(want);
        if (nn_is_quantized(actual) || (nn_is_integer(actual) && nn_is_float(expected))) {
            double scale = (double)nn_scale_of(actual, 0), zero = actual->quant.zero_point;
            const nn_type_info *type = &nn_types[actual->type];
            want = fmin(fmax(want, ((double)type->min - zero) * scale),
                        ((double)type->max - zero) * scale);
            allowed += nn_is_quantized(actual) ? (0.5 + c->slack) * scale : 0;
        }
        if (!is_within(nn_real_at(actual, i).value, want, allowed))
            cr_assert_fail("%s in %s: element %zu is %.9g, not %.9g", c->op->name, what, i,
                           nn_real_at(actual, i).value, want);
    }
}

static void play_in_type(nn_case c, nn_type type, nn_goal goal, const nn_tensor *expected,
                         size_t count)
{
    for (size_t k = 0; k < MAX_CASE_INPUTS; k++)
        if (c.in[k].data && c.in[k].type == NN_F32 && !(c.keep >> k & 1))
            c.in[k] = converted(&c.in[k], input_form(&c, k, type));
    nn_tensor outputs[MAX_CASE_OUTPUTS];
    for (size_t k = 0; k < count; k++) {
        outputs[k] = expected[k].type == NN_F32 && !(c.keep_out >> k & 1) ? output_form(&c, type)
                                                                          : expected[k];
        outputs[k].data = expected[k].data;
    }

    nn_error error;
    char what[64];
    snprintf(what, sizeof what, "%s%s", nn_types[type].name, goal == NN_SHADOWS ? "'s shadow" : "");
    nn_status status = play_case(&c, &(nn_method){test_profile("litert"), c.precision, goal},
                                 outputs, count, &error);
    cr_assert(status == NN_OK, "%s in %s: %s", c.op->name, what, error.message);
    for (size_t k = 0; k < count; k++)
        if (expected[k].data)
            expect_reals(&c, what, &outputs[k], &expected[k]);
    note_covered(c.op, c.in[c.op->typed_input].type);
}

/* A boolean case is the same case with every value taken as "not zero". */
static nn_tensor as_truths(const nn_tensor *t)
{
    nn_tensor truths = filled(NN_F32, t->shape, 0);
    for (size_t i = 0; i < nn_count(t); i++)
        ((float *)truths.data)[i] = nn_real_at(t, i).value != 0 ? 1 : 0;
    return truths;
}

static void play_in_bool(nn_case c, const nn_tensor *expected, size_t count)
{
    nn_tensor truths[MAX_CASE_OUTPUTS];
    for (size_t k = 0; k < MAX_CASE_INPUTS; k++)
        if (c.in[k].data && c.in[k].type == NN_F32 && !(c.keep >> k & 1))
            c.in[k] = as_truths(&c.in[k]);
    for (size_t k = 0; k < count; k++)
        truths[k] = expected[k].data && expected[k].type == NN_F32 && !(c.keep_out >> k & 1)
                        ? as_truths(&expected[k])
                        : expected[k];
    play_in_type(c, NN_BOOL, NN_RESULTS, truths, count);
}

void expect_converted(nn_case c, unsigned types, const nn_tensor *expected, size_t count)
{
    cr_assert(types != 0 && count <= MAX_CASE_OUTPUTS);
    for (nn_type type = NN_F32; type < NN_BOOL; type++) {
        if (!nn_type_in(type, types))
            continue;
        play_in_type(c, type, NN_RESULTS, expected, count);
        if (type == NN_F32 || type == NN_I8)
            play_in_type(c, type, NN_SHADOWS, expected, count);
    }
    if (nn_type_in(NN_BOOL, types))
        play_in_bool(c, expected, count);
}
