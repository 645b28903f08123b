/* Tensors: dense, row-major and in the host's byte order. */
#ifndef NN_BASE_TENSOR_H
#define NN_BASE_TENSOR_H

#include "base/arena.h"

#include <stdint.h>

typedef enum {
    NN_F32,
    NN_F16,
    NN_BF16,
    NN_F64,
    NN_I8,
    NN_U8,
    NN_I16,
    NN_U16,
    NN_I32,
    NN_U32,
    NN_I64,
    NN_U64,
    NN_BOOL,
    NN_RESOURCE, /* names a variable; an int32 */
    NN_OPAQUE,   /* a type that nnref lacks, such as strings; it has no bytes */
    NN_SHADOW,   /* nn_real: an unrounded value with its error bound */
    NN_PACKED,   /* constant weights in blocks of a few bits; its data is an nn_packed */
    NN_TYPE_COUNT
} nn_type;

/* Sets of types. */
#define NN_BIT(n) (1U << (n))
#define NN_FLOATS (NN_BIT(NN_F32) | NN_BIT(NN_F16) | NN_BIT(NN_BF16) | NN_BIT(NN_F64))
#define NN_QUANTIZED (NN_BIT(NN_I8) | NN_BIT(NN_U8) | NN_BIT(NN_I16) | NN_BIT(NN_U16))
#define NN_INTEGERS (NN_BIT(NN_I32) | NN_BIT(NN_U32) | NN_BIT(NN_I64) | NN_BIT(NN_U64))
#define NN_NUMBERS (NN_FLOATS | NN_QUANTIZED | NN_INTEGERS)
#define NN_ANY_TYPE (NN_NUMBERS | NN_BIT(NN_BOOL))

typedef struct {
    const char *name; /* as NumPy spells it */
    size_t size;
    int64_t min, max; /* of an integer type; uint64's max is cut to int64's */
} nn_type_info;

extern const nn_type_info nn_types[NN_TYPE_COUNT];

enum { NN_MAX_RANK = 16 };

typedef struct {
    int rank;
    size_t dim[NN_MAX_RANK];
} nn_shape;

/* real = (stored - zero_point) * scale. All zeros means that the tensor is not quantized. */
typedef struct {
    float scale; /* with several channels, those of the first */
    int32_t zero_point;
    size_t channels; /* 0 if one scale serves the whole tensor */
    int axis;
    const float *scales;
    const int32_t *zero_points; /* NULL if every channel has `zero_point` */
    bool has_zero_scale;        /* the file gives one scale, and it is 0 */
} nn_quant;

typedef struct {
    nn_type type;
    nn_shape shape;
    nn_quant quant;
    void *data; /* aligned for its type; NULL while the values are not known */
} nn_tensor;

typedef struct {
    double value, error; /* error is 0 outside the shadow */
} nn_real;

static inline bool nn_type_in(nn_type type, unsigned set)
{
    return (NN_BIT(type) & set) != 0;
}

static inline bool nn_is_float(const nn_tensor *t)
{
    return nn_type_in(t->type, NN_FLOATS);
}

/* Its values are float32, which a layer's precision may narrow. */
static inline bool nn_is_narrowable(const nn_tensor *t)
{
    return t->type == NN_F32 || t->type == NN_PACKED;
}

/* Stored as whole numbers: quantized, plain or boolean. */
static inline bool nn_is_integer(const nn_tensor *t)
{
    return nn_type_in(t->type, NN_ANY_TYPE & ~NN_FLOATS);
}

static inline bool nn_is_quantized(const nn_tensor *t)
{
    return nn_is_integer(t) &&
           (t->quant.scale != 0 || t->quant.channels > 0 || t->quant.has_zero_scale);
}

/* The product of dimensions `first` up to but excluding `end`. */
static inline size_t nn_span(const nn_shape *shape, int first, int end)
{
    size_t count = 1;
    for (int d = first; d < end; d++)
        count *= shape->dim[d];
    return count;
}

static inline size_t nn_count(const nn_tensor *t)
{
    return nn_span(&t->shape, 0, t->shape.rank);
}

static inline size_t nn_bytes(const nn_tensor *t)
{
    return nn_count(t) * nn_types[t->type].size;
}

/* 1 for a scalar. */
static inline size_t nn_last_dim(const nn_tensor *t)
{
    return t->shape.rank > 0 ? t->shape.dim[t->shape.rank - 1] : 1;
}

/* A channel's scale. A plain integer has a scale of 1. */
static inline float nn_scale_of(const nn_tensor *t, size_t channel)
{
    if (t->quant.channels > 0)
        return t->quant.scales[channel];
    return t->quant.scale != 0 || t->quant.has_zero_scale ? t->quant.scale : 1;
}

static inline int32_t nn_zero_point_of(const nn_tensor *t, size_t channel)
{
    return t->quant.zero_points ? t->quant.zero_points[channel] : t->quant.zero_point;
}

/* Which of the tensor's scales element `i` has. */
static inline size_t nn_channel_of(const nn_tensor *t, size_t i)
{
    if (t->quant.channels == 0)
        return 0;
    return i / nn_span(&t->shape, t->quant.axis + 1, t->shape.rank) % t->quant.channels;
}

/* NN_SHAPE(2, 3) */
#define NN_SHAPE(...) ((nn_shape){(int)NN_LENGTH(((size_t[]){__VA_ARGS__})), {__VA_ARGS__}})

bool nn_same_shape(const nn_shape *a, const nn_shape *b);
bool nn_same_quant(const nn_quant *a, const nn_quant *b);

/* Whether every product of the dimensions, times any element's size, fits a size_t. */
bool nn_shape_fits(const nn_shape *shape);

/* Whether per-channel parameters have one entry for each position along their axis. */
bool nn_quant_fits(const nn_tensor *t);

/* "[1,28,28]", for messages: nn_shape_text(&t->shape).text */
typedef struct {
    char text[96];
} nn_shape_label;
nn_shape_label nn_shape_text(const nn_shape *shape);

/* Gives `t` zeroed data. */
nn_status nn_tensor_alloc(nn_tensor *t, nn_arena *arena, nn_error *error);
nn_status nn_tensor_copy(const nn_tensor *from, nn_tensor *to, nn_arena *arena, nn_error *error);

/* A copy whose axis d is axis order[d] of `from`. Without data, only the shape is permuted. */
nn_status nn_tensor_permute(const nn_tensor *from, const int *order, nn_tensor *to, nn_arena *arena,
                            nn_error *error);

#endif
