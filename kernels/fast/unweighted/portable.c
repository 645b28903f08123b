/* The loops in plain C: vectors of one lane. */
#include "bf16/format.h"
#include "kernels/fast/unweighted/loops.h"

#define V(name) in_portable_##name
#define TARGET
#define LANES 1
#define PARTS_OF_FLOATS 1
#define LOOPS nn_portable_loops

typedef float in_portable_floats;
typedef double in_portable_doubles;
typedef uint32_t in_portable_words;
typedef uint64_t in_portable_longs;
typedef uint8_t in_portable_bytes;
typedef struct {
    const uint8_t *entries;
} in_portable_table;

/* These two give b if either is NaN, or if they are equal. */
NN_INLINE float in_portable_larger(float a, float b)
{
    return a > b ? a : b;
}

NN_INLINE float in_portable_smaller(float a, float b)
{
    return a < b ? a : b;
}

NN_INLINE float in_portable_if_less(float a, float b, float yes, float no)
{
    return a < b ? yes : no;
}

NN_INLINE float in_portable_if_nan(float x, float yes, float no)
{
    return isnan(x) ? yes : no;
}

/* A bit for each lane that is above its limit, or NaN. */
NN_INLINE unsigned in_portable_lanes_not_within(float x, float limit)
{
    return !(x <= limit);
}

/* To int32, of a value that fits. */
NN_INLINE uint32_t in_portable_truncate(float x)
{
    return (uint32_t)(int32_t)x;
}

/* A byte to each lane, and the lowest byte of each lane back. */
NN_INLINE uint32_t in_portable_load_bytes(const uint8_t *from)
{
    return *from;
}

NN_INLINE void in_portable_store_bytes(uint8_t *to, uint32_t x)
{
    *to = (uint8_t)x;
}

NN_INLINE uint32_t in_portable_load_shorts(const uint16_t *from)
{
    return *from;
}

NN_INLINE void in_portable_store_shorts(uint16_t *to, uint32_t x)
{
    *to = (uint16_t)x;
}

/* Of values that are float16 already. */
NN_INLINE void in_portable_store_halves(uint16_t *to, float x)
{
    *to = nn_f16_word(x);
}

NN_INLINE float in_portable_load_halves(const uint16_t *from)
{
    return (float)nn_f16_value(*from);
}

/* Rounds to float16, ties to even. */
NN_INLINE float in_portable_through_half(float x)
{
    return (float)nn_round(x, NN_FORMAT_F16, NN_NEAREST_EVEN);
}

/* Between floats and the PARTS_OF_FLOATS vectors of doubles that they fill. */
NN_INLINE void in_portable_widen(float x, double *parts)
{
    parts[0] = x;
}

NN_INLINE float in_portable_narrow(const double *parts)
{
    return (float)parts[0];
}

/* Only estimates use it, so it may round once or twice. */
NN_INLINE double in_portable_fused(double a, double b, double c)
{
    return a * b + c;
}

NN_INLINE float in_portable_root(float x)
{
    return sqrtf(x);
}

/* These two round once. */
NN_INLINE float in_portable_fused_floats(float a, float b, float c)
{
    return nn_fused_float(a, b, c);
}

NN_INLINE float in_portable_fused_float(float a, float b, float c)
{
    return in_portable_fused_floats(a, b, c);
}

NN_INLINE uint8_t in_portable_larger_bytes(uint8_t a, uint8_t b)
{
    return a > b ? a : b;
}

NN_INLINE uint8_t in_portable_smaller_bytes(uint8_t a, uint8_t b)
{
    return a < b ? a : b;
}

/* Of 256 entries. */
NN_INLINE in_portable_table in_portable_load_table(const uint8_t *entries)
{
    return (in_portable_table){entries};
}

NN_INLINE uint8_t in_portable_look_up(const in_portable_table *table, uint8_t x)
{
    return table->entries[x];
}

#include "kernels/fast/unweighted/loops.inc"
