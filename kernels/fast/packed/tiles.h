/* The inner loops for packed weights. A tile is a few terms of a few neighbouring columns, unpacked
 * into the first-level cache with the columns side by side. */
#ifndef NN_KERNELS_FAST_PACKED_TILES_H
#define NN_KERNELS_FAST_PACKED_TILES_H

#include "kernels/fast/targets.h"
#include "kernels/isa.h"

#include <stddef.h>
#include <stdint.h>

enum { NN_TILE_TERMS = 32, NN_WIDEST_TILE = 64, NN_LINE_WORDS = 16 };

/* Each array has a kernel's `width` of values in each of its rows. */
typedef struct {
    /* A cache line of each column's codes, and as many of its scales: several tiles' worth. */
    uint32_t words[NN_LINE_WORDS * NN_WIDEST_TILE];
    float scales[NN_LINE_WORDS * NN_WIDEST_TILE];
    float zeros[NN_WIDEST_TILE];
    float floats[NN_TILE_TERMS * NN_WIDEST_TILE];
    double doubles[NN_TILE_TERMS * NN_WIDEST_TILE];
} nn_tile;

/* sums[row][column] += x[row][term] * weight[term][column], term by term. */
typedef struct {
    const void *x; /* rows of NN_TILE_TERMS */
    void *sums;
    size_t rows, terms;
    bool takes_magnitudes; /* of the weights */
    bool fuses; /* each product with its addition; for doubles, only where the products are exact */
} nn_tile_product;

typedef struct {
    size_t word, scale; /* the first rows of those arrays */
    size_t bits, terms; /* which fill whole words */
    uint32_t flip;      /* each word is first xor-ed with it */
} nn_tile_codes;

typedef struct {
    size_t width;
    /* NULL, or it turns NN_LINE_WORDS words of `width` runs, `stride` bytes apart, into rows. */
    void (*transpose)(const void *from, size_t stride, void *to);
    void (*unpack)(nn_tile *, const nn_tile_codes *); /* into `floats` */
    void (*widen)(nn_tile *, size_t terms);
    void (*add_floats)(const nn_tile *, const nn_tile_product *);
    void (*add_doubles)(const nn_tile *, const nn_tile_product *);
} nn_tile_kernels;

nn_tile_kernels nn_tile_kernels_for(nn_isa isa);

#endif
