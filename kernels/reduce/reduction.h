/* The geometry of reductions over any set of axes. Their inputs are (x, axes?): axes may be
 * negative or repeated, an empty list reduces nothing, and no list reduces everything. */
#ifndef NN_KERNELS_REDUCE_REDUCTION_H
#define NN_KERNELS_REDUCE_REDUCTION_H

#include "kernels/lanes.h"

/* Innermost axis first, with neighbours merged. */
typedef struct {
    int rank;
    size_t dim[NN_MAX_RANK], stride[NN_MAX_RANK];
} nn_axes;

typedef struct {
    nn_axes kept, reduced;
    unsigned mask; /* a bit for each reduced axis of the input */
    size_t count;  /* of the values that make one output */
} nn_reduction;

/* Reads the axes, checks the output's type and gives it its shape. */
nn_status nn_plan_reduction(nn_setup *s, nn_reduction *plan);

/* Visits the inputs of one output in the order of storage:
 *     for (nn_visit v = nn_visit_start(plan, i); v.left > 0; nn_visit_next(&v)) ... v.at ... */
typedef struct {
    const nn_axes *axes;
    size_t at, left;
    size_t position[NN_MAX_RANK];
} nn_visit;

nn_visit nn_visit_start(const nn_reduction *plan, size_t output);

static inline void nn_visit_next(nn_visit *v)
{
    v->left--;
    for (int d = 0; d < v->axes->rank; d++) {
        v->at += v->axes->stride[d];
        if (++v->position[d] < v->axes->dim[d])
            return;
        v->at -= v->axes->stride[d] * v->position[d];
        v->position[d] = 0;
    }
}

/* A tensor as rows along one axis. Element n of a row is at nn_row_start(...) + n * stride. */
typedef struct {
    size_t count, length, stride;
} nn_rows;

/* Rows along the axes `first` up to but excluding `end`. Each becomes a unit of work. */
nn_rows nn_plan_rows_between(nn_setup *s, int first, int end);
/* Rows of input 0 along params->axis, for an output of the input's shape. */
nn_status nn_plan_rows(nn_setup *s, nn_rows *rows);

static inline size_t nn_row_start(const nn_rows *rows, size_t row)
{
    return row / rows->stride * rows->length * rows->stride + row % rows->stride;
}

#endif
