#include "kernels/move/boxes.h"

#include "kernels/move/plane.h"

#include <string.h>

enum {
    PARTS = 16,                 /* into which threads divide each box */
    THREADED_BYTES = 256 << 10, /* less than this is not worth waking them */
};

/* At least two loops around a block of elements that is contiguous on both sides. */
typedef struct nn_merged_box {
    nn_box_source source;
    size_t input, output;
    ptrdiff_t from, to;
    size_t block;
    int depth;
    const nn_loop *loop;
} merged_box;

nn_box nn_box_of(const nn_shape *size, const nn_shape *from, const nn_shape *to)
{
    nn_box box = {0};
    for (int d = 0; d < size->rank; d++)
        nn_add_loop(&box, size->dim[d], nn_step_along(from, d), nn_step_along(to, d));
    return box;
}

void nn_write_in_order(nn_box *box)
{
    size_t step = 1;
    for (int d = box->depth - 1; d >= 0; d--) {
        box->loop[d].to = (ptrdiff_t)step;
        step *= box->loop[d].count;
    }
}

void nn_invert_box(nn_box *box)
{
    nn_box old = *box;
    box->input = old.output;
    box->output = old.input;
    box->from = old.to;
    box->to = old.from;
    for (int d = 0; d < box->depth; d++)
        box->loop[d] = (nn_loop){old.loop[d].count, old.loop[d].to, old.loop[d].from};
}

nn_status nn_start_boxes(nn_setup *s, nn_box_plan **plan)
{
    NN_NEW(s->arena, s->error, *plan, 1);
    s->state = *plan;
    return NN_OK;
}

static bool is_fill(nn_box_source source)
{
    return source == NN_FROM_VALUE || source == NN_FROM_ZERO;
}

/* Drops loops of one turn, and joins each loop that continues the next. Returns the depth. */
static int merge_loops(const nn_box *box, nn_loop *merged)
{
    int depth = 0;
    for (int d = 0; d < box->depth; d++) {
        nn_loop loop = box->loop[d];
        ptrdiff_t count = (ptrdiff_t)loop.count;
        if (count == 1)
            continue;
        if (is_fill(box->source))
            loop.from = 0;
        if (depth > 0 && merged[depth - 1].from == loop.from * count &&
            merged[depth - 1].to == loop.to * count)
            loop.count *= merged[--depth].count;
        merged[depth++] = loop;
    }
    return depth;
}

/* Moves the loop that reads neighbours next to the innermost one, which writes neighbours. The two
 * then form a plane that can be transposed in tiles. */
static void pair_contiguous_loops(nn_loop *loop, int depth, size_t block)
{
    for (int d = 0; d + 2 < depth; d++)
        if (loop[d].from == (ptrdiff_t)block) {
            nn_loop reader = loop[d];
            loop[d] = loop[d + 1];
            loop[d + 1] = reader;
        }
}

static nn_status append(nn_setup *s, nn_box_plan *plan, const nn_box *box)
{
    nn_loop padded[NN_MAX_LOOPS + 2] = {{.count = 1}, {.count = 1}}, *loop = padded + 2;
    int depth = merge_loops(box, loop);
    size_t block = 1;
    if (depth > 0 && loop[depth - 1].to == 1 && (loop[depth - 1].from == 1 || is_fill(box->source)))
        block = loop[--depth].count;
    pair_contiguous_loops(loop, depth, block);
    for (; depth < 2; depth++)
        loop--;

    merged_box merged = {box->source, box->input, box->output, box->from, box->to, block, depth};
    merged.loop = nn_arena_copy(s->arena, loop, (size_t)depth, sizeof *loop);
    if (!merged.loop)
        return nn_out_of_memory(s->error);
    NN_APPEND(s->arena, s->error, plan->boxes, plan->count, merged);
    return NN_OK;
}

nn_status nn_add_box(nn_setup *s, nn_box_plan *plan, const nn_box *box)
{
    const nn_tensor *y = s->out[box->output];
    if (!y)
        return NN_OK;
    NN_TRY(nn_require_same_type(s, s->in[box->input], y));
    NN_REQUIRE(s, box->source != NN_FROM_ZERO || !y->quant.zero_points,
               "an output with a zero point for each channel cannot be padded");
    for (int d = 0; d < box->depth; d++)
        if (box->loop[d].count == 0)
            return NN_OK;
    if (!plan->ordered && nn_bytes(y) >= THREADED_BYTES) {
        plan->is_divided = true;
        s->units = PARTS;
    }
    return append(s, plan, box);
}

nn_status nn_plan_box(nn_setup *s, const nn_box *box)
{
    nn_box_plan *plan;
    NN_TRY(nn_start_boxes(s, &plan));
    return nn_add_box(s, plan, box);
}

/* ---- Running ---- */

static nn_loop in_bytes(nn_loop loop, ptrdiff_t size)
{
    return (nn_loop){loop.count, loop.from * size, loop.to * size};
}

/* A box, or a thread's part of one, with its operands. */
typedef struct {
    const nn_math *math;
    const nn_tensor *x;
    nn_tensor *y;
    size_t block;
} transfer;

static void move_plane(const transfer *t, const nn_loop *loop, ptrdiff_t from, ptrdiff_t to)
{
    ptrdiff_t size = (ptrdiff_t)nn_types[t->y->type].size;
    nn_plane p = {(unsigned char *)t->y->data + to * size,
                  (const unsigned char *)t->x->data + from * size, in_bytes(loop[0], size),
                  in_bytes(loop[1], size)};
    nn_copy_plane(p, t->block * (size_t)size);
}

static void move_nest(const transfer *t, const nn_loop *loop, int depth, ptrdiff_t from,
                      ptrdiff_t to)
{
    if (depth == 0)
        nn_move(t->math, t->y, (size_t)to, t->x, (size_t)from, t->block);
    else if (depth == 2 && t->x->type == t->y->type)
        move_plane(t, loop, from, to);
    else
        for (ptrdiff_t k = 0; k < (ptrdiff_t)loop->count; k++)
            move_nest(t, loop + 1, depth - 1, from + k * loop->from, to + k * loop->to);
}

/* Writes the first block of a box of one value. The other blocks are copies of it. */
static void fill_block(const transfer *t, nn_box_source source, size_t first)
{
    if (source == NN_FROM_ZERO) {
        nn_store_zeros(t->y, first, t->block);
        return;
    }
    nn_move(t->math, t->y, first, t->x, 0, 1);
    for (size_t done = 1; done < t->block; done *= 2)
        nn_move(t->math, t->y, first + done, t->y, first,
                done < t->block - done ? done : t->block - done);
}

static size_t part_start(size_t count, size_t part)
{
    return count / PARTS * part + (part < count % PARTS ? part : count % PARTS);
}

static void move_parts(const nn_call *c, const merged_box *box, size_t begin, size_t end)
{
    /* The block counts as a last loop, so that threads can divide a box that is nothing else. */
    nn_loop loop[NN_MAX_LOOPS + 1], *divided = loop;
    memcpy(loop, box->loop, (size_t)box->depth * sizeof *loop);
    loop[box->depth] = (nn_loop){box->block, 1, 1};
    while (divided->count == 1 && divided < &loop[box->depth])
        divided++;
    size_t first = part_start(divided->count, begin);
    divided->count = part_start(divided->count, end) - first;
    if (divided->count == 0)
        return;

    ptrdiff_t from = box->from + (ptrdiff_t)first * divided->from;
    ptrdiff_t to = box->to + (ptrdiff_t)first * divided->to;
    transfer t = {c->math, c->in[box->input], c->out[box->output], loop[box->depth].count};
    if (is_fill(box->source)) {
        fill_block(&t, box->source, (size_t)to);
        from = to;
    }
    if (box->source != NN_FROM_INPUT)
        t.x = t.y;
    move_nest(&t, loop, box->depth, from, to);
}

nn_status nn_move_boxes(const nn_call *c, size_t begin, size_t end)
{
    const nn_box_plan *plan = c->state;
    for (size_t k = 0; k < plan->count; k++)
        move_parts(c, &plan->boxes[k], begin, plan->is_divided ? end : PARTS);
    return NN_OK;
}
