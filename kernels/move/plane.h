/* The two innermost loops of a box, where a move spends its time. */
#ifndef NN_KERNELS_MOVE_PLANE_H
#define NN_KERNELS_MOVE_PLANE_H

#include "kernels/move/boxes.h"

/* Here steps are in bytes. */
typedef struct {
    unsigned char *to;
    const unsigned char *from;
    nn_loop rows, columns;
} nn_plane;

/* Copies a block of `bytes` for each row and column, in any order. */
void nn_copy_plane(nn_plane p, size_t bytes);

#endif
