/* Which loops serve, and their maps over arrays of any length. */
#include "kernels/fast/unweighted/plans.h"

const nn_loops *nn_loops_for(nn_isa isa)
{
    switch (isa) {
#if NN_X86
    case NN_ISA_AVX2: return &nn_avx2_loops;
    case NN_ISA_AVX512: return &nn_avx512_loops;
#elif NN_ARM64
    case NN_ISA_NEON:
    case NN_ISA_NEON_DOT: return &nn_neon_loops;
#endif
    default: return &nn_portable_loops;
    }
}

/* What whole vectors leave over goes in one more vector, which ends where the array does. */
void nn_apply_map(const nn_loops *loops, const nn_map *map, const void *a, const void *b,
                  size_t x_size, void *y, size_t y_size, size_t count, nn_doubts *doubts)
{
    size_t lanes = map->kind == NN_MAP_LOOK_UP ? loops->byte_lanes : loops->lanes;
    size_t whole = count & ~(lanes - 1);
    doubts->count = 0;
    if (map->apply) {
        map->apply(loops, map, a, b, y, count, doubts);
        return;
    }
    if (whole == 0) {
        nn_portable_loops.map[map->kind](&map->constants, a, b, y, count, doubts);
        return;
    }
    loops->map[map->kind](&map->constants, a, b, y, whole, doubts);
    if (whole == count)
        return;
    size_t earlier = doubts->count, last = count - lanes;
    loops->map[map->kind](&map->constants, (const char *)a + last * x_size,
                          (const char *)b + last * x_size, (char *)y + last * y_size, lanes,
                          doubts);
    for (size_t k = earlier; k < doubts->count; k++)
        doubts->at[k] = (uint16_t)(doubts->at[k] + last);
}

void nn_map_all(const nn_loops *loops, const nn_map *map, const void *a, size_t x_size, void *y,
                size_t y_size, size_t count)
{
    nn_doubts none;
    for (size_t i = 0; i < count; i += NN_MAP_CHUNK) {
        const char *from = (const char *)a + i * x_size;
        nn_apply_map(loops, map, from, from, x_size, (char *)y + i * y_size, y_size,
                     nn_smaller(NN_MAP_CHUNK, count - i), &none);
    }
}

static float exactly(nn_curve curve, float x)
{
    static const nn_math float32 = {NN_MATH_FLOAT32};
    nn_real (*function)(const nn_math *, nn_real) = curve == NN_CURVE_EXP    ? nn_exp
                                                    : curve == NN_CURVE_TANH ? nn_tanh
                                                                             : nn_logistic;
    return (float)function(&float32, nn_exact(x)).value;
}

void nn_map_floats(const nn_loops *loops, const nn_map *map, const float *a, const float *b,
                   float *y, size_t count)
{
    nn_doubts doubts;
    for (size_t i = 0; i < count; i += NN_MAP_CHUNK) {
        nn_apply_map(loops, map, a + i, b + i, sizeof *a, y + i, sizeof *y,
                     nn_smaller(NN_MAP_CHUNK, count - i), &doubts);
        for (size_t k = 0; k < doubts.count; k++)
            y[i + doubts.at[k]] =
                exactly(map->constants.curve, a[i + doubts.at[k]] - map->constants.offset);
    }
}

void nn_widen_floats(const nn_loops *loops, nn_type type, const void *from, float *to, size_t count)
{
    static const nn_map maps[] = {{NN_MAP_FROM_BF16, {.store = NN_AS_THEY_ARE}},
                                  {NN_MAP_FROM_F16, {.store = NN_AS_THEY_ARE}}};
    nn_map_all(loops, &maps[type == NN_F16], from, sizeof(uint16_t), to, sizeof *to, count);
}

void nn_pack_floats(const nn_loops *loops, nn_type type, const float *from, void *to, size_t count)
{
    static const nn_map maps[] = {{NN_MAP_TO_BF16}, {NN_MAP_TO_F16}};
    nn_map_all(loops, &maps[type == NN_F16], from, sizeof *from, to, sizeof(uint16_t), count);
}
