/* A profile is everything in which the arithmetic of two sound back ends can differ.
 * It is data: no code tests a profile's name. */
#ifndef NN_QUANT_PROFILE_H
#define NN_QUANT_PROFILE_H

#include "base/tensor.h"
#include "quant/accuracy.h"
#include "quant/ap_fixed.h"
#include "quant/engine.h"
#include "quant/multiplier.h"

enum { NN_MAX_LANES = 64 };

typedef enum { NN_ADDER_IEEE, NN_ADDER_FPGA } nn_adder;

/* The order in which the products of one output are added. All zeros is one by one, bias last. */
typedef struct {
    int lanes;              /* products formed at once; 0 means 1 */
    bool tree;              /* lanes are joined pairwise, not from left to right */
    bool lane_accumulators; /* each lane keeps a sum and they are joined last, not at every step */
    bool bias_first;
    bool channels_outermost; /* a convolution goes channel, row, column; not row, column, channel */
} nn_sum_order;

typedef struct {
    nn_format precision; /* what float32 tensors hold, unless the user says otherwise */
    nn_format product;
    nn_format accumulator;                /* also the format of every value inside an operation */
    nn_rounding inputs, weights, results; /* when narrowing to `precision` */
    nn_rounding arithmetic;               /* of products and sums */
    nn_adder adder;
    int reciprocal_bits; /* if not 0, a division multiplies by a reciprocal of this many bits */
    int root_bits;       /* if not 0, a square root has this many */
    bool flush_subnormals;
} nn_real_rules;

/* Where one family differs from the real rules. A format that is unset does not. */
typedef struct {
    nn_format product, accumulator;
} nn_family_formats;

typedef enum {
    NN_FAMILY_CONV,
    NN_FAMILY_DEPTHWISE_CONV,
    NN_FAMILY_TRANSPOSE_CONV,
    NN_FAMILY_FULLY_CONNECTED,
    NN_FAMILY_BATCH_MATMUL,
    NN_FAMILY_ADD, /* and SUB */
    NN_FAMILY_MUL,
    NN_FAMILY_MEAN,
    NN_FAMILY_SUM,
    NN_FAMILY_AVERAGE_POOL,
    NN_FAMILY_QUANTIZE,   /* from float; by the output's type */
    NN_FAMILY_REQUANTIZE, /* QUANTIZE from an integer type */
    NN_FAMILY_DEQUANTIZE,
    NN_FAMILY_RELU,
    NN_FAMILY_LEAKY_RELU,
    NN_FAMILY_PRELU,
    NN_FAMILY_SIGMOID, /* LOGISTIC and TANH */
    NN_FAMILY_SOFTMAX,
    NN_FAMILY_RESIZE,
    NN_FAMILY_CONCATENATION,
    NN_FAMILY_RECURRENT,
    NN_FAMILY_NORMALIZATION,
    NN_FAMILY_ATTENTION,
    NN_FAMILY_OTHER,
    NN_FAMILY_COUNT
} nn_family;

/* Whose kernel, where kernels differ in more than rounding. An operation that has no kernel of
 * its own for an algorithm uses the reference one. */
typedef enum {
    NN_ALGORITHM_REFERENCE,
    NN_ALGORITHM_OPTIMIZED, /* LiteRT's optimized kernels */
    NN_ALGORITHM_XNNPACK,
    NN_ALGORITHM_LEGACY, /* TensorFlow 2.19's reference kernels */
    NN_ALGORITHM_MICRO,  /* TFLite Micro */
    NN_ALGORITHM_NNAPI,
    NN_ALGORITHM_REAL, /* dequantize, compute in float64, round once; the driver sees to it */
    NN_ALGORITHM_COUNT
} nn_algorithm;

typedef struct {
    nn_algorithm algorithm;
    nn_rule rule;
    nn_derivation derivation;
    int multiplier_bits; /* 0 means 32 */
    int group; /* if not 0, `rule` holds in whole groups of this many channels, and DR after them */
} nn_dialect;

typedef enum { NN_WIDTH_INT8, NN_WIDTH_UINT8, NN_WIDTH_INT16, NN_WIDTH_COUNT } nn_width;

typedef struct {
    int product_bits;     /* 0 means exact */
    int accumulator_bits; /* 0 means 32, or 64 for 16-bit activations */
    bool saturates;       /* at every step; otherwise both wrap */
    nn_rounding rounding; /* when a real result is stored in a quantized tensor */
    nn_format inside; /* if it is set, quantized layers compute in that, and no dialect applies */
    nn_dialect dialect[NN_FAMILY_COUNT][NN_WIDTH_COUNT];
} nn_integer_rules;

typedef struct {
    const char *name, *summary;
    nn_sum_order order;
    nn_real_rules real;
    nn_family_formats by_family[NN_FAMILY_COUNT];
    nn_matrix_rules matrix;
    nn_integer_rules integer;
    nn_fixed_rules fixed; /* if it is on, float layers compute in fixed point */
    nn_device device;     /* only diff reads it; its rows are borrowed */
} nn_profile;

/* The built-in profiles. Number 0 is "litert". */
size_t nn_profile_count(void);
nn_profile nn_profile_at(size_t index);
bool nn_profile_find(const char *name, nn_profile *profile);

/* The engine for tensors of the format `stored`. A profile with block sums and no operands takes
 * that format if it has a block sum for it, and else its first. It refuses operands that it lacks.
 */
nn_status nn_engine_for(const nn_profile *profile, nn_format stored, nn_engine *engine,
                        nn_error *error);

/* The dialect for activations of this type. */
const nn_dialect *nn_dialect_of(const nn_profile *profile, nn_family family, nn_type type);

/* The multiplier for a * b / c, derived and applied as the dialect says. */
nn_multiplier nn_dialect_multiplier(const nn_dialect *dialect, float a, float b, float c);

#endif
