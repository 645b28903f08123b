/* Kernel tests as a few lines of data. Expected values never come from nnref's own output.
 *
 * Each passing expect_* call notes its operation and type, and `make test` fails if a registered
 * pair was never noted. */
#ifndef NN_TESTS_HARNESS_H
#define NN_TESTS_HARNESS_H

#include "kernels/driver.h"
#include "kernels/registry.h"

#include <criterion/criterion.h>

enum { MAX_CASE_INPUTS = 64, MAX_CASE_OUTPUTS = 8 };

typedef struct {
    const nn_op *op;
    nn_params params;
    nn_tensor in[MAX_CASE_INPUTS]; /* entries without data are omitted */
    nn_quant out_quant;            /* for expect_error and shadow_at */
    nn_format precision;

    /* What follows is for expect_in_types. */
    uint64_t keep;     /* float32 inputs that stay float32, as bits */
    unsigned keep_out; /* likewise for outputs */
    uint64_t bias;     /* inputs that become int32, or int64, at a scale of step * step */
    uint64_t weights;  /* inputs with a zero point of 0, and int8 beside 16-bit activations */
    float step;       /* the scale of quantized inputs, 0.25 unless set; values must be multiples */
    float out_step;   /* and of outputs; the inputs' scale and zero point unless set */
    int32_t out_zero; /* with out_step: the zero point in int8, 128 more in uint8 */
    float out_step16; /* the scale of 16-bit outputs, out_step unless set */
    double slack;     /* steps allowed beyond the half step of rounding */
} nn_case;

#define SHAPE NN_SHAPE
#define SCALAR ((nn_shape){0})
#define QUANT(s, z) ((nn_quant){.scale = (s), .zero_point = (z)})
#define PLAIN ((nn_quant){0})
#define PER_CHANNEL(axis, ...) per_channel(axis, VALUES(__VA_ARGS__))
#define VALUES(...) (const double[]){__VA_ARGS__}, NN_LENGTH(((const double[]){__VA_ARGS__}))

/* Integer tensors are given by their stored values. */
#define TENSOR(type, shape, quant, ...) tensor_of(type, shape, quant, VALUES(__VA_ARGS__))
#define F32(shape, ...) TENSOR(NN_F32, shape, PLAIN, __VA_ARGS__)
#define F16(shape, ...) TENSOR(NN_F16, shape, PLAIN, __VA_ARGS__)
#define BF16(shape, ...) TENSOR(NN_BF16, shape, PLAIN, __VA_ARGS__)
#define I8(shape, quant, ...) TENSOR(NN_I8, shape, quant, __VA_ARGS__)
#define U8(shape, quant, ...) TENSOR(NN_U8, shape, quant, __VA_ARGS__)
#define I16(shape, quant, ...) TENSOR(NN_I16, shape, quant, __VA_ARGS__)
#define I32(shape, ...) TENSOR(NN_I32, shape, PLAIN, __VA_ARGS__)
#define I64(shape, ...) TENSOR(NN_I64, shape, PLAIN, __VA_ARGS__)
#define BOOLS(shape, ...) TENSOR(NN_BOOL, shape, PLAIN, __VA_ARGS__)
#define INTS(...) I32(SHAPE(NN_LENGTH(((const double[]){__VA_ARGS__}))), __VA_ARGS__)
#define OMITTED ((nn_tensor){0})

/* Memory that lasts until the test ends. */
nn_arena *test_arena(void);
nn_profile *test_profile(const char *name);

nn_tensor tensor_of(nn_type type, nn_shape shape, nn_quant quant, const double *values,
                    size_t count);
nn_tensor filled(nn_type type, nn_shape shape, double value);
nn_quant per_channel(int axis, const double *scales, size_t count);

#define OUTPUTS(...) (const nn_tensor[]){__VA_ARGS__}, NN_LENGTH(((const nn_tensor[]){__VA_ARGS__}))

/* The outputs take their types and scales from the expected ones, and must equal them. */
#define expect_output(c, profile, ...)                                                             \
    expect_under(c, test_profile(profile), 0, OUTPUTS(__VA_ARGS__))
/* The same within an absolute tolerance, in steps for integers. */
#define expect_near(c, profile, tolerance, ...)                                                    \
    expect_under(c, test_profile(profile), tolerance, OUTPUTS(__VA_ARGS__))
void expect_under(nn_case c, const nn_profile *profile, double tolerance, const nn_tensor *expected,
                  size_t count);

/* Takes a case written in float32 and plays it in each of `types`, converting its float32 inputs
 * and outputs. Results must be the expected reals to within the type's rounding. It also checks
 * that the shadow gives those reals. */
#define expect_in_types(c, types, ...) expect_converted(c, types, OUTPUTS(__VA_ARGS__))
#define expect_in_every_type(c, ...) expect_in_types(c, (c).op->types, __VA_ARGS__)
void expect_converted(nn_case c, unsigned types, const nn_tensor *expected, size_t count);

/* The case fails with this in its message. Outputs have the typed input's type. */
void expect_error(nn_case c, const char *text);
/* The same with outputs of other types, taken from these. */
#define expect_error_with(c, text, ...) expect_failure(c, text, OUTPUTS(__VA_ARGS__))
void expect_failure(nn_case c, const char *text, const nn_tensor *outputs, size_t count);

nn_real shadow_at(nn_case c, const char *profile, size_t i);

/* For tests that check an operation by other means. */
void note_covered(const nn_op *op, nn_type type);

/* Compares type, shape and values. */
void expect_tensor(const nn_tensor *actual, nn_tensor expected, double tolerance);

/* Runs a case. `outputs` come in with their types and scales; one without data is omitted. */
nn_status play_case(const nn_case *c, const nn_method *method, nn_tensor *outputs, size_t count,
                    nn_error *error);
/* An integer tensor's stored value, or a float's value. */
double stored_value(const nn_tensor *t, size_t i);
bool is_within(double actual, double expected, double tolerance);

/* Stops the test with the error's message unless the call gives NN_OK. */
#define assert_ok(error, call) cr_assert((call) == NN_OK, "%s", (error)->message)

#endif
