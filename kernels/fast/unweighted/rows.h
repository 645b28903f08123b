/* Fast kernels that take float32 tensors row by row. Several rows go through the loops together,
 * and those that do not lie along the last axis are first transposed. */
#ifndef NN_KERNELS_FAST_UNWEIGHTED_ROWS_H
#define NN_KERNELS_FAST_UNWEIGHTED_ROWS_H

#include "kernels/fast/unweighted/plans.h"
#include "kernels/reduce/reduction.h"

enum { NN_ROW_ARRAYS = 3 };

/* Some rows, from number `first` on, and the memory to work in. */
typedef struct {
    const nn_call *call;
    const nn_loops *loops;
    size_t first, rows, length;
    const float *x;
    float *y;
    nn_float_store store;
    float *work[NN_ROW_ARRAYS]; /* as large as the rows */
    float *of_row[2];           /* a value for each row */
} nn_row_group;

/* It declines unless input 0 and output 0 are float32, and sums go in order. */
nn_status nn_accept_rows(const nn_setup *s, nn_rows rows, void (*compute)(const nn_row_group *),
                         nn_fast_plan *offer);

/* y = a combined with b, or with b's value for the row, which takes `spare`. The group's own `y`
 * gets results as they are stored. */
void nn_combine_rows(const nn_row_group *g, nn_map_kind kind, const float *a, const float *b,
                     float *y);
void nn_combine_by_row(const nn_row_group *g, nn_map_kind kind, const float *a, const float *b,
                       float *spare, float *y);

/* Leaves exp((x - the row's peak) * beta) in work[1], its argument in work[0], the peaks in
 * of_row[0] and the sums in of_row[1]. */
void nn_sum_exponentials(const nn_row_group *g, float beta);

#endif
