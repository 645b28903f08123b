/* The loops in NEON. portable.c says what each primitive does. */
#include "kernels/fast/unweighted/loops.h"

#if NN_ARM64
#include <arm_neon.h>

#define V(name) in_neon_##name
#define TARGET
#define LANES 4
#define PARTS_OF_FLOATS 2
#define LOOPS nn_neon_loops

typedef float32x4_t in_neon_floats;
typedef float64x2_t in_neon_doubles;
typedef uint32x4_t in_neon_words;
typedef uint64x2_t in_neon_longs;
typedef uint8x16_t in_neon_bytes;
typedef struct {
    uint8x16x4_t quarters[4];
} in_neon_table;

NN_INLINE float32x4_t in_neon_larger(float32x4_t a, float32x4_t b)
{
    return vbslq_f32(vcgtq_f32(a, b), a, b);
}

NN_INLINE float32x4_t in_neon_smaller(float32x4_t a, float32x4_t b)
{
    return vbslq_f32(vcltq_f32(a, b), a, b);
}

NN_INLINE float32x4_t in_neon_if_less(float32x4_t a, float32x4_t b, float32x4_t yes, float32x4_t no)
{
    return vbslq_f32(vcltq_f32(a, b), yes, no);
}

NN_INLINE float32x4_t in_neon_if_nan(float32x4_t x, float32x4_t yes, float32x4_t no)
{
    return vbslq_f32(vceqq_f32(x, x), no, yes);
}

NN_INLINE unsigned in_neon_lanes_not_within(float32x4_t x, float32x4_t limit)
{
    return vaddvq_u32(vbicq_u32((uint32x4_t){1, 2, 4, 8}, vcleq_f32(x, limit)));
}

NN_INLINE uint32x4_t in_neon_truncate(float32x4_t x)
{
    return vreinterpretq_u32_s32(vcvtq_s32_f32(x));
}

NN_INLINE uint32x4_t in_neon_load_bytes(const uint8_t *from)
{
    uint32_t four;
    memcpy(&four, from, sizeof four);
    return vmovl_u16(vget_low_u16(vmovl_u8(vreinterpret_u8_u32(vdup_n_u32(four)))));
}

NN_INLINE void in_neon_store_bytes(uint8_t *to, uint32x4_t x)
{
    uint16x4_t halves = vmovn_u32(x);
    uint32_t four = vget_lane_u32(vreinterpret_u32_u8(vmovn_u16(vcombine_u16(halves, halves))), 0);
    memcpy(to, &four, sizeof four);
}

NN_INLINE uint32x4_t in_neon_load_shorts(const uint16_t *from)
{
    return vmovl_u16(vld1_u16(from));
}

NN_INLINE void in_neon_store_shorts(uint16_t *to, uint32x4_t x)
{
    vst1_u16(to, vmovn_u32(x));
}

NN_INLINE void in_neon_store_halves(uint16_t *to, float32x4_t x)
{
    vst1_u16(to, vreinterpret_u16_f16(vcvt_f16_f32(x)));
}

NN_INLINE float32x4_t in_neon_load_halves(const uint16_t *from)
{
    return vcvt_f32_f16(vreinterpret_f16_u16(vld1_u16(from)));
}

NN_INLINE float32x4_t in_neon_through_half(float32x4_t x)
{
    return vcvt_f32_f16(vcvt_f16_f32(x));
}

NN_INLINE void in_neon_widen(float32x4_t x, float64x2_t *parts)
{
    parts[0] = vcvt_f64_f32(vget_low_f32(x));
    parts[1] = vcvt_high_f64_f32(x);
}

NN_INLINE float32x4_t in_neon_narrow(const float64x2_t *parts)
{
    return vcvt_high_f32_f64(vcvt_f32_f64(parts[0]), parts[1]);
}

NN_INLINE float64x2_t in_neon_fused(float64x2_t a, float64x2_t b, float64x2_t c)
{
    return vfmaq_f64(c, a, b);
}

NN_INLINE float32x4_t in_neon_root(float32x4_t x)
{
    return vsqrtq_f32(x);
}

NN_INLINE float32x4_t in_neon_fused_floats(float32x4_t a, float32x4_t b, float32x4_t c)
{
    return vfmaq_f32(c, a, b);
}

NN_INLINE float in_neon_fused_float(float a, float b, float c)
{
    return __builtin_fmaf(a, b, c);
}

NN_INLINE uint8x16_t in_neon_larger_bytes(uint8x16_t a, uint8x16_t b)
{
    return vmaxq_u8(a, b);
}

NN_INLINE uint8x16_t in_neon_smaller_bytes(uint8x16_t a, uint8x16_t b)
{
    return vminq_u8(a, b);
}

NN_INLINE in_neon_table in_neon_load_table(const uint8_t *entries)
{
    in_neon_table table;
    for (size_t k = 0; k < 16; k++)
        table.quarters[k / 4].val[k % 4] = vld1q_u8(entries + 16 * k);
    return table;
}

NN_INLINE uint8x16_t in_neon_look_up(const in_neon_table *table, uint8x16_t x)
{
    uint8x16_t y = vqtbl4q_u8(table->quarters[0], x);
    y = vqtbx4q_u8(y, table->quarters[1], x ^ 0x40);
    y = vqtbx4q_u8(y, table->quarters[2], x ^ 0x80);
    return vqtbx4q_u8(y, table->quarters[3], x ^ 0xc0);
}

#include "kernels/fast/unweighted/loops.inc"
#endif
