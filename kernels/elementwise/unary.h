/* The driver of operations on one input. An operation is a record of scalar functions. */
#ifndef NN_KERNELS_ELEMENTWISE_UNARY_H
#define NN_KERNELS_ELEMENTWISE_UNARY_H

#include "kernels/lanes.h"
#include "quant/table.h"

typedef struct nn_unary_kernel nn_unary_kernel;
typedef nn_real (*nn_real_function)(const nn_math *, const nn_params *, nn_real x);

/* An integer kernel. */
struct nn_unary_kernel {
    /* From the input less its zero point to the output less its own, before the clamp. */
    int64_t (*map)(const nn_unary_kernel *, int64_t x);
    nn_multiplier main, other; /* each kernel's own use */
    size_t group;              /* if not 0, `main` turns to DR after the last whole group */
    const nn_table *table;
    /* For tables, which are filled during prepare. `sample` starts as `real` in float32. */
    float (*sample)(const nn_unary_kernel *, float x);
    nn_real_function real;
    const nn_params *params;

    nn_type type; /* of the output */
    float x_scale, y_scale;
    int64_t x_zero, y_zero, low, high;
};

/* A prepared operation, and its s->state. */
typedef struct {
    nn_unary_kernel kernel, tail;
    size_t tail_start;
    const unsigned char *bytes; /* from 8 bits to 8: the stored output for each stored input */
} nn_unary_state;

typedef struct {
    nn_real_function real;
    int64_t (*plain)(const nn_unary_kernel *, int64_t x); /* for integers without a scale */
    unsigned quantized;                                   /* the types that `plan` is called for */
    /* Sets k->map, or leaves it NULL to have the real lane compute. */
    nn_status (*plan)(nn_setup *, nn_unary_kernel *k);
    bool changes_type;
} nn_unary;

nn_status nn_unary_prepare(nn_setup *s);
nn_status nn_unary_run(const nn_call *c, size_t begin, size_t end);

/* LiteRT's tables of k->sample: every 8-bit value, or 512 segments in int16. */
nn_status nn_unary_plan_table(nn_setup *s, nn_unary_kernel *k);

/* Scales by k->main. */
int64_t nn_unary_rescale(const nn_unary_kernel *k, int64_t x);

/* XNNPACK's 16-bit multiplier with 8 fraction bits. False if the delegate declines this ratio. */
bool nn_xnnpack_short_multiplier(float ratio, nn_multiplier *multiplier);

/* The members that every record on this driver has. The arguments initialize its nn_unary. */
#define NN_UNARY(...)                                                                              \
    .prepare = nn_unary_prepare, .run = nn_unary_run, .int_run = nn_unary_run,                     \
    .detail = &(const nn_unary)                                                                    \
    {                                                                                              \
        __VA_ARGS__                                                                                \
    }

/* The same for an operation that has no integer kernel. */
#define NN_REAL_UNARY(function)                                                                    \
    .prepare = nn_unary_prepare, .run = nn_unary_run, .detail = &(const nn_unary)                  \
    {                                                                                              \
        function                                                                                   \
    }

#endif
