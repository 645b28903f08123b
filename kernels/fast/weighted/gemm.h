/* Matrix products in blocks: rows are staged, and then meet each panel of the packed weights. */
#ifndef NN_KERNELS_FAST_WEIGHTED_GEMM_H
#define NN_KERNELS_FAST_WEIGHTED_GEMM_H

#include "kernels/fast/weighted/matrices.h"
#include "kernels/fast/weighted/results.h"

/* Some rows and columns of a product, and the memory to work in. */
typedef struct {
    const nn_matrix *matrix;
    size_t first_row, first_column;
    nn_panel_sums where; /* its size, and its place in the output */

    unsigned char *staged, *sums;
    unsigned char *weights; /* of the whole matrix */
    unsigned char *panel;   /* of the first column */
} nn_piece;

typedef struct {
    /* Packs a piece's panel, which is `width` wide with its padding. */
    void (*pack)(const nn_call *, const nn_piece *, size_t width);
    void (*stage)(const nn_call *, const nn_piece *);    /* a block of rows */
    void (*multiply)(const nn_call *, const nn_piece *); /* that block, by a panel */
} nn_gemm_steps;

typedef struct {
    nn_weighted weighted;
    nn_matrices all;

    /* The arithmetic sets these. */
    const nn_gemm_steps *steps;
    size_t lanes;
    size_t column_bytes;          /* of packed weights */
    size_t extra_columns;         /* after the last vector of each matrix */
    size_t row_bytes, sums_bytes; /* for each staged row, and for the sums of a chunk */

    size_t block_rows, matrix_bytes, staged_bytes;
    size_t parts; /* of each matrix, for threads */
    bool parts_are_columns;
    unsigned char *packed; /* NULL if it is late */
} nn_gemm;

/* False if the operation is no matrix product. */
bool nn_start_gemm(const nn_setup *s, const nn_fast_plan *offer, nn_call *c, nn_gemm *gemm);
/* Chooses the blocks, packs the weights and accepts, unless they would be mostly padding. */
nn_status nn_accept_gemm(const nn_setup *s, nn_call *c, const nn_gemm *given, nn_fast_plan *offer);

/* The index among the weights of a term of the piece's first column. */
size_t nn_weight_index(const nn_piece *piece, size_t term);

/* Packs weights of `size` bytes each, `group` terms to a word, flipping the bits of `flip`. */
void nn_pack_words(const nn_call *c, const nn_piece *piece, size_t width, size_t group, size_t size,
                   uint8_t flip, unsigned char *to);

/* The microkernel's part that every arithmetic shares. */
nn_panel nn_panel_of(const nn_gemm *gemm, const nn_piece *piece, size_t element_size);

/* ---- What the arithmetics on words share ---- */

static inline size_t nn_word_input_size(const nn_gemm *gemm)
{
    return NN_WORD_BYTES / gemm->weighted.kernels.group;
}

nn_panel nn_word_panel_of(const nn_gemm *gemm, const nn_piece *piece);
/* Whether every zero point is 0 once the weights are int8. */
bool nn_are_symmetric_bytes(const nn_tensor *w);
void nn_pack_bytes(const nn_call *c, const nn_piece *piece, size_t width, unsigned char *to);
/* The same after each column's sum. That is 0 where inputs are staged less their zero point. */
void nn_pack_with_sums(const nn_call *c, const nn_piece *piece, size_t width);
/* Each column's sum for a row of `padding` bytes. It uses the piece's staged rows and sums. */
const uint32_t *nn_sums_of_padding(const nn_gemm *gemm, const nn_piece *piece, const void *weights,
                                   uint8_t padding);

#endif
