/* The driver that moves data. An operation's prepare describes its result as a few boxes, each a
 * nest of loops with a step through the source and a step through an output; nn_move_boxes runs
 * them. Loops that continue one another are merged, so contiguous data goes in blocks. */
#ifndef NN_KERNELS_MOVE_BOXES_H
#define NN_KERNELS_MOVE_BOXES_H

#include "kernels/kernel.h"

/* Steps are in elements. */
typedef struct {
    size_t count;
    ptrdiff_t from, to;
} nn_loop;

typedef enum {
    NN_FROM_INPUT,
    NN_FROM_VALUE,  /* the input's first element everywhere */
    NN_FROM_ZERO,   /* real 0 everywhere */
    NN_FROM_OUTPUT, /* what earlier boxes wrote; the plan must be `ordered` */
} nn_box_source;

enum { NN_MAX_LOOPS = 2 * NN_MAX_RANK };

typedef struct {
    nn_box_source source;
    size_t input, output;
    ptrdiff_t from, to; /* the first elements */
    int depth;
    nn_loop loop[NN_MAX_LOOPS]; /* outermost first */
} nn_box;

typedef struct {
    struct nn_merged_box *boxes;
    size_t count;
    bool ordered;    /* later boxes read or overwrite earlier ones, so one thread does them all */
    bool is_divided; /* among threads; nn_add_box decides */
} nn_box_plan;

/* Dimensions from data stay below this, so that a sum of a few cannot overflow. */
#define NN_MAX_EXTENT (PTRDIFF_MAX / 8)

/* The distance between neighbours along an axis. */
static inline ptrdiff_t nn_step_along(const nn_shape *shape, int axis)
{
    return (ptrdiff_t)nn_span(shape, axis + 1, shape->rank);
}

static inline void nn_add_loop(nn_box *box, size_t count, ptrdiff_t from, ptrdiff_t to)
{
    box->loop[box->depth++] = (nn_loop){count, from, to};
}

/* A box of `size` at the origin of a source and an output of these shapes, all of one rank. */
nn_box nn_box_of(const nn_shape *size, const nn_shape *from, const nn_shape *to);

/* Sets the steps through the output so that the box writes it in order. */
void nn_write_in_order(nn_box *box);

/* Exchanges the roles of source and output. */
void nn_invert_box(nn_box *box);

/* Starts an empty plan, which becomes the state. */
nn_status nn_start_boxes(nn_setup *s, nn_box_plan **plan);
/* Checks the types and adds the box, unless it is empty or its output is omitted. */
nn_status nn_add_box(nn_setup *s, nn_box_plan *plan, const nn_box *box);
/* A plan of one box. */
nn_status nn_plan_box(nn_setup *s, const nn_box *box);

nn_status nn_move_boxes(const nn_call *c, size_t begin, size_t end);

/* The fields of an operation that only copies, and of one that does so with this driver. */
#define NN_MOVES_CODES                                                                             \
    .kind = NN_MOVES, .family = NN_FAMILY_OTHER, .types = NN_ANY_TYPE,                             \
    .quantized_note = "copies the codes, whatever the output's scale; padding is the zero point"
#define NN_MOVES_BOXES NN_MOVES_CODES, .run = nn_move_boxes

#endif
