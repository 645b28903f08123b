/* The driver of operations on two broadcast inputs. An operation is a record of scalar functions.
 */
#ifndef NN_KERNELS_ELEMENTWISE_BINARY_H
#define NN_KERNELS_ELEMENTWISE_BINARY_H

#include "kernels/elementwise/broadcast.h"
#include "kernels/lanes.h"

typedef struct nn_binary_kernel nn_binary_kernel;

/* The outcomes of a comparison. */
enum { NN_BELOW = 1, NN_SAME = 2, NN_ABOVE = 4, NN_UNORDERED = 8 };

/* From two inputs less their zero points to the output less its own, before the clamp. */
typedef int64_t (*nn_combine)(const nn_binary_kernel *, int64_t a, int64_t b);

/* A prepared operation, and its s->state. */
struct nn_binary_kernel {
    nn_broadcaster walk;
    nn_combine combine;
    nn_combine vector_combine; /* takes its place in the first `vector_count` of each inner run */
    size_t vector_count;
    nn_multiplier a, b, y; /* each kernel's own use */
    int64_t a_factor, b_factor;
    int shift;
    unsigned outcomes; /* of a comparison */
    bool wraps;        /* plain integers overflow as in two's complement */
    bool divides;      /* a second input of 0 is an error */
    bool floors;
    int64_t a_zero, b_zero, y_zero, low, high;
};

typedef struct {
    nn_real (*real)(const nn_call *, nn_real a, nn_real b);
    nn_combine plain; /* for integers without a scale */
    bool divides;
    unsigned quantized; /* the types for which `plan` has a kernel */
    /* Sets k->combine, or leaves it NULL to have the real lane compute. */
    void (*plan)(const nn_setup *, nn_binary_kernel *k);
    bool mixes_types;  /* the second input may be of another type than the first */
    unsigned outcomes; /* if not 0 it is a comparison, with a boolean output */
} nn_binary;

nn_status nn_binary_prepare(nn_setup *s);
nn_status nn_binary_run(const nn_call *c, size_t begin, size_t end);

/* The members that every record on this driver has. The arguments initialize its nn_binary. */
#define NN_BINARY(...)                                                                             \
    .inputs = {2, 2}, .prepare = nn_binary_prepare, .run = nn_binary_run,                          \
    .int_run = nn_binary_run, .detail = &(const nn_binary)                                         \
    {                                                                                              \
        __VA_ARGS__                                                                                \
    }

#endif
