/* Seeded random numbers that are the same on every machine: SplitMix64. */
#ifndef NN_VALIDATE_GENERATE_RANDOM_H
#define NN_VALIDATE_GENERATE_RANDOM_H

#include <stdint.h>

/* In [0, 1). */
static inline double nn_next_fraction(uint64_t *state)
{
    uint64_t z = *state += 0x9e3779b97f4a7c15U;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9U;
    z = (z ^ z >> 27) * 0x94d049bb133111ebU;
    return (double)((z ^ z >> 31) >> 11) * 0x1p-53;
}

/* From `low` to `high`, with both. */
static inline int64_t nn_next_whole(uint64_t *state, int64_t low, int64_t high)
{
    return low + (int64_t)(nn_next_fraction(state) * (double)(high - low + 1));
}

static inline double nn_next_sign(uint64_t *state)
{
    return nn_next_fraction(state) < 0.5 ? -1 : 1;
}

#endif
