/* Parameters that only this folder's operations take. */
#ifndef NN_KERNELS_MOVE_PARAMS_H
#define NN_KERNELS_MOVE_PARAMS_H

#include "kernels/real.h"

/* What MIRROR_PAD puts in front of a b c. */
typedef enum {
    NN_BORDER_REFLECT,   /* c b */
    NN_BORDER_SYMMETRIC, /* b a */
    NN_BORDER_EDGE,      /* a a */
    NN_BORDER_WRAP,      /* b c */
} nn_border;

typedef enum { NN_COMBINE_ADD, NN_COMBINE_MUL, NN_COMBINE_MAX, NN_COMBINE_MIN } nn_combiner;

/* Bit k of a mask is about entry k of begin, end and strides. */
typedef struct {
    uint32_t open_begin, open_end, ellipsis, new_axis, shrink;
    bool end_is_offset; /* it counts from begin */
    bool strict_shrink; /* a dropped axis must be given as a rising slice of length 1 */
} nn_slice_params;

typedef struct {
    nn_slice_params slice;
    nn_border border;
    int block;               /* DEPTH_TO_SPACE and SPACE_TO_DEPTH */
    int groups;              /* CHANNEL_SHUFFLE */
    int batch_dims;          /* the gathers: leading axes that the data and the indices share */
    bool negative_indices;   /* the gathers: they count from the end */
    bool negative_pads;      /* PAD and MIRROR_PAD: they crop */
    bool zero_keeps_dim;     /* RESHAPE: 0 stands for the input's dimension at that position */
    bool channels_outermost; /* depth is ordered channel, row, column; not row, column, channel */
    bool ones_stretch;       /* BROADCAST_TO: a 1 in the shape yields to the input's dimension */
    bool upper;              /* TRILU */
    nn_combiner combiner;    /* the reducing scatters, and the users of fold.h */
    bool sorts;              /* UNIQUE */
    nn_type bits_as;         /* BITCAST */
    bool counts_in_float32;  /* RANGE works its length out so */
    uint32_t window_axes, flat_axes; /* GATHER_WINDOWS and its scatters: a bit for each */
    int radix, group;                /* PACK_CODES and UNPACK_CODES */
} nn_move_params;

#endif
