/* Any weighted operation as matrix products: one for each group of a convolution, each matrix of a
 * batch, and each phase of a transposed convolution's stride. */
#ifndef NN_KERNELS_FAST_WEIGHTED_MATRICES_H
#define NN_KERNELS_FAST_WEIGHTED_MATRICES_H

#include "kernels/fast/weighted/microkernels.h"
#include "kernels/linear/linear.h"

/* A row is a position of a sliding window. Its terms go by tap row, tap column and depth, which is
 * the order of the plain kernel. Strides are in elements, and wrap where they go backwards. */
typedef struct {
    nn_geometry window;
    size_t images, depth;
    size_t channel;    /* of its first column */
    size_t weight_set; /* equal for products with the same weights */
    struct {
        size_t first, image, line, pixel;
    } x, y;
    struct {
        size_t first, column, tap_row, tap_column, depth;
    } w;
} nn_matrix;

typedef struct {
    size_t count, weight_sets;
    size_t columns, most_rows, most_terms;
    bool has_padding;
} nn_matrices;

/* False if the operation is empty, or has more phases than are worth it. */
bool nn_matrices_of(const nn_call *c, nn_matrices *all);
nn_matrix nn_matrix_at(const nn_call *c, size_t index);

/* The weights of a weight set. Its other members are those of some product that uses them. */
nn_matrix nn_matrix_of_weights(const nn_call *c, size_t weight_set);

static inline size_t nn_rows_of(const nn_matrix *m)
{
    return m->images * m->window.rows.positions * m->window.columns.positions;
}

static inline size_t nn_terms_of(const nn_matrix *m)
{
    return m->window.rows.taps * m->window.columns.taps * m->depth;
}

/* Whether row r is simply the `depth` inputs from x.first + r * x.pixel. */
bool nn_is_pointwise(const nn_matrix *m);

/* How many positions from `position` up to `end` have the same taps on the image, and those. */
size_t nn_stretch_at(const nn_slide *slide, size_t position, size_t end, nn_taps *taps);

/* How inputs become the elements of a staged row. */
typedef struct {
    size_t size;
    uint8_t padding; /* every byte of an element that stands for 0 */
    void (*copy)(const nn_call *, const nn_runs *);
} nn_staging;

/* Lays the terms' inputs of `count` rows out one after another. */
void nn_stage_rows(const nn_call *c, const nn_matrix *m, const nn_staging *how, size_t first,
                   size_t count, void *to);

#endif
