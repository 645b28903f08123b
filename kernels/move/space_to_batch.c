/* Moving blocks of space to the batch axis and back. `block` has a size for each spatial axis, from
 * axis 1 on, and `margins` is [spatial axes, 2].
 *
 *   SPACE_TO_BATCH_ND (x, block, margins?)  pads with real 0; then, for two spatial axes,
 *                                           y[(i, j, n), h, w] = padded[n, (h, i), (w, j)]
 *   BATCH_TO_SPACE_ND (x, block, margins?)  its inverse: the margins are cropped */
#include "kernels/move/operands.h"

#include <inttypes.h>

enum { INPUT, BLOCK, MARGINS };
enum { MAX_SPATIAL_AXES = 6 }; /* each can triple the number of boxes */

/* Arrays are indexed by the tensors' axes. */
typedef struct {
    int last_axis; /* the last spatial one */
    size_t block[1 + MAX_SPATIAL_AXES], before[1 + MAX_SPATIAL_AXES], after[1 + MAX_SPATIAL_AXES];
    size_t phases; /* cells in a block */
    nn_shape space, batched;
    bool to_space;
} folding;

static nn_status read_folding(nn_setup *s, folding *f)
{
    nn_shape block;
    int64_t margins[2 * MAX_SPATIAL_AXES] = {0};
    NN_TRY(nn_read_shape(s, s->in[BLOCK], &block));
    NN_REQUIRE(s, block.rank < s->in[INPUT]->shape.rank, "%d block sizes for an input of rank %d",
               block.rank, s->in[INPUT]->shape.rank);
    if (block.rank > MAX_SPATIAL_AXES)
        return nn_fail(s->error, NN_LIMIT, "more than %d spatial axes", MAX_SPATIAL_AXES);
    if (s->in[MARGINS])
        NN_TRY(nn_read_exactly(s, s->in[MARGINS], 2 * (size_t)block.rank,
                               f->to_space ? "the crop" : "the padding", margins));

    f->last_axis = block.rank;
    f->space = f->batched = s->in[INPUT]->shape;
    f->phases = 1;
    for (int d = 1; d <= f->last_axis; d++) {
        int64_t before = margins[2 * d - 2], after = margins[2 * d - 1];
        NN_REQUIRE(s, block.dim[d - 1] > 0, "a block size is 0");
        NN_REQUIRE(s,
                   before >= 0 && after >= 0 && before <= NN_MAX_EXTENT && after <= NN_MAX_EXTENT,
                   "axis %d cannot have margins of %" PRId64 " and %" PRId64, d, before, after);
        f->block[d] = block.dim[d - 1];
        f->before[d] = (size_t)before;
        f->after[d] = (size_t)after;
        NN_TRY(nn_multiply_dims(s, f->phases, f->block[d], &f->phases));
    }
    return NN_OK;
}

/* Extends a box from the space to the batched tensor over this axis and the later ones. Along an
 * axis there can be a partial block, then whole ones, then another partial one.
 * `phases` is the number of cells in a block along these axes. */
static nn_status add_pieces(nn_setup *s, nn_box_plan *plan, const folding *f, const nn_box *outer,
                            int axis, size_t phases)
{
    if (axis > f->last_axis) {
        nn_box box = *outer;
        nn_add_loop(&box, nn_span(&f->space, axis, f->space.rank), 1, 1);
        if (f->to_space)
            nn_invert_box(&box);
        return nn_add_box(s, plan, &box);
    }
    size_t block = f->block[axis], size = f->space.dim[axis];
    ptrdiff_t cell_step = nn_step_along(&f->space, axis);
    ptrdiff_t block_step = nn_step_along(&f->batched, axis);
    ptrdiff_t phase_step =
        (ptrdiff_t)(phases / block * f->space.dim[0]) * nn_step_along(&f->batched, 0);

    for (size_t done = 0; done < size;) {
        size_t padded = f->before[axis] + done, phase = padded % block, left = size - done;
        size_t cells = block - phase < left ? block - phase : left;
        size_t blocks = cells == block ? left / block : 1;
        nn_box box = *outer;
        box.from += (ptrdiff_t)done * cell_step;
        box.to += (ptrdiff_t)(padded / block) * block_step + (ptrdiff_t)phase * phase_step;
        nn_add_loop(&box, cells, cell_step, phase_step);
        nn_add_loop(&box, blocks, (ptrdiff_t)cells * cell_step, block_step);
        NN_TRY(add_pieces(s, plan, f, &box, axis + 1, phases / block));
        done += cells * blocks;
    }
    return NN_OK;
}

static nn_status plan_folding(nn_setup *s, const folding *f)
{
    const nn_tensor *y = s->out[0];
    nn_box_plan *plan;
    NN_TRY(nn_set_output(s, 0, f->to_space ? f->space : f->batched));
    NN_TRY(nn_start_boxes(s, &plan));
    if (nn_count(y) > nn_count(s->in[INPUT])) {
        nn_box zeros = nn_box_of(&y->shape, &y->shape, &y->shape);
        zeros.source = NN_FROM_ZERO;
        plan->ordered = true;
        NN_TRY(nn_add_box(s, plan, &zeros));
    }
    if (nn_span(&f->space, 0, f->space.rank) == 0)
        return NN_OK;
    nn_box batch = {0};
    nn_add_loop(&batch, f->space.dim[0], nn_step_along(&f->space, 0),
                nn_step_along(&f->batched, 0));
    return add_pieces(s, plan, f, &batch, 1, f->phases);
}

static nn_status prepare_space_to_batch(nn_setup *s)
{
    folding f = {0};
    NN_TRY(read_folding(s, &f));
    NN_TRY(nn_multiply_dims(s, f.space.dim[0], f.phases, &f.batched.dim[0]));
    for (int d = 1; d <= f.last_axis; d++) {
        size_t padded = f.before[d] + f.space.dim[d] + f.after[d];
        NN_REQUIRE(s, padded % f.block[d] == 0, "a padded size of %zu does not form blocks of %zu",
                   padded, f.block[d]);
        f.batched.dim[d] = padded / f.block[d];
    }
    return plan_folding(s, &f);
}

static nn_status prepare_batch_to_space(nn_setup *s)
{
    folding f = {.to_space = true};
    NN_TRY(read_folding(s, &f));
    NN_REQUIRE(s, f.batched.dim[0] % f.phases == 0, "a batch of %zu does not form blocks of %zu",
               f.batched.dim[0], f.phases);
    f.space.dim[0] /= f.phases;
    for (int d = 1; d <= f.last_axis; d++) {
        size_t padded, crop = f.before[d] + f.after[d];
        NN_TRY(nn_multiply_dims(s, f.batched.dim[d], f.block[d], &padded));
        NN_REQUIRE(s, crop <= padded, "%zu cannot be cropped from a size of %zu", crop, padded);
        f.space.dim[d] = padded - crop;
    }
    return plan_folding(s, &f);
}

const nn_op nn_op_space_to_batch_nd = {
    .name = "SPACE_TO_BATCH_ND",
    .inputs = {.min = 2, .max = 3},
    .prepare = prepare_space_to_batch,
    NN_MOVES_BOXES,
};

const nn_op nn_op_batch_to_space_nd = {
    .name = "BATCH_TO_SPACE_ND",
    .inputs = {.min = 2, .max = 3},
    .prepare = prepare_batch_to_space,
    NN_MOVES_BOXES,
};
