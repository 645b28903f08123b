/* Seeded numbers for property tests. Each test is a process, so each starts from the same seed. */
#ifndef NN_TESTS_SEEDED_H
#define NN_TESTS_SEEDED_H

#include <math.h>
#include <stdint.h>

/* SplitMix64 */
static inline uint64_t random_bits(void)
{
    static uint64_t state = 1;
    uint64_t z = state += 0x9e3779b97f4a7c15U;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9U;
    z = (z ^ z >> 27) * 0x94d049bb133111ebU;
    return z ^ z >> 31;
}

/* Between 2^low and 2^high, with each power of two as likely. */
static inline double random_magnitude(int low, int high)
{
    return ldexp(1 + (double)(random_bits() >> 12) * 0x1p-52,
                 low + (int)(random_bits() % (uint64_t)(high - low)));
}

#endif
