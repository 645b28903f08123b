/* Windows of x whose corners come from data, as in StableHLO.
 *
 *   DYNAMIC_UPDATE_SLICE (x, update, corner)     the corner moves so that the update fits
 *   GATHER_WINDOWS (x, indices, map, sizes)      likewise
 *   SCATTER_WINDOWS (x, indices, map, updates)   drops what falls outside x
 *
 * A corner lies along axis `axis` of the indices, and its entry k is on axis map[k] of x. In the
 * gathered tensor or the updates, `window_axes` run through a window, along those of x that are not
 * `flat_axes`; the others follow the indices. The REDUCING form joins by `combiner`. */
#include "kernels/move/fold.h"
#include "kernels/move/operands.h"

enum { INPUT, INDICES, MAP, SIZES, UPDATES = SIZES };
enum { UPDATE = 1, CORNER };

static nn_status prepare_update_slice(nn_setup *s)
{
    const nn_shape *x = &s->in[INPUT]->shape, *update = &s->in[UPDATE]->shape;
    NN_TRY(nn_require_same_type(s, s->in[INPUT], s->in[UPDATE]));
    NN_TRY(nn_require_same_type(s, s->in[INPUT], s->out[0]));
    NN_TRY(nn_require_type(s, s->in[CORNER], NN_INTEGERS, "the corner"));
    NN_TRY(nn_require_shape(s, s->in[CORNER], NN_SHAPE((size_t)x->rank), "the corner"));
    NN_TRY(nn_require_rank(s, s->in[UPDATE], x->rank, "the update"));
    for (int d = 0; d < x->rank; d++)
        NN_REQUIRE(s, update->dim[d] <= x->dim[d], "an update of %s does not fit into %s",
                   nn_shape_text(update).text, nn_shape_text(x).text);
    return nn_set_output(s, 0, *x);
}

static nn_status run_update_slice(const nn_call *c, size_t begin, size_t end)
{
    (void)begin, (void)end;
    const nn_tensor *update = c->in[UPDATE];
    const nn_shape *x = &c->in[INPUT]->shape;
    nn_move(c->math, c->out[0], 0, c->in[INPUT], 0, nn_count(c->out[0]));
    for (size_t from = 0, count = nn_count(update); from < count; from += nn_last_dim(update)) {
        size_t to = 0, rest = from, step = 1;
        for (int d = x->rank - 1; d >= 0; d--) {
            size_t size = update->shape.dim[d];
            int64_t corner = nn_int_at(c->in[CORNER], (size_t)d);
            to +=
                ((size_t)nn_clamp_int(corner, 0, (int64_t)(x->dim[d] - size)) + rest % size) * step;
            rest /= size;
            step *= x->dim[d];
        }
        nn_move(c->math, c->out[0], to, update, from, nn_last_dim(update));
    }
    return NN_OK;
}

const nn_op nn_op_dynamic_update_slice = {
    .name = "DYNAMIC_UPDATE_SLICE",
    .inputs = {3, 3},
    .prepare = prepare_update_slice,
    .run = run_update_slice,
    NN_MOVES_CODES,
};

typedef struct {
    nn_shape shape; /* of the gathered tensor, or of the updates */
    /* For each of its axes: the axis of x that it runs along, or -1 and its step in the indices. */
    int along[NN_MAX_RANK];
    size_t index_step[NN_MAX_RANK];
    size_t entries, entry_step;
    int64_t map[NN_MAX_RANK];
    nn_shape window; /* of a gather, which moves its corners */
} window_plan;

static nn_status read_map(nn_setup *s, window_plan *p)
{
    const nn_shape *indices = &s->in[INDICES]->shape;
    int axis = s->params->axis, rank = s->in[INPUT]->shape.rank;
    NN_TRY(nn_require_type(s, s->in[INDICES], NN_INTEGERS, "the indices"));
    NN_REQUIRE(s, axis >= 0 && axis <= indices->rank, "the indices have no axis %d", axis);
    NN_TRY(nn_read_ints(s, s->in[MAP], p->map, NN_MAX_RANK, &p->entries));
    NN_REQUIRE(s, p->entries == (axis < indices->rank ? indices->dim[axis] : 1),
               "the indices %s do not give corners on %zu axes", nn_shape_text(indices).text,
               p->entries);
    for (size_t k = 0; k < p->entries; k++)
        NN_REQUIRE(s, p->map[k] >= 0 && p->map[k] < rank, "the input has no axis %lld",
                   (long long)p->map[k]);
    p->entry_step = nn_span(indices, axis + 1, indices->rank);
    return NN_OK;
}

/* Deals the axes of x and of the indices out to those of p->shape. */
static nn_status plan_windows(nn_setup *s, window_plan *p)
{
    const nn_shape *indices = &s->in[INDICES]->shape;
    const nn_move_params *move = &s->params->move;
    int rank = s->in[INPUT]->shape.rank, x_axis = 0, index_axis = 0;
    NN_TRY(nn_require_same_type(s, s->in[INPUT], s->out[0]));
    NN_TRY(read_map(s, p));
    int total = indices->rank - (s->params->axis < indices->rank);
    for (int d = 0; d < rank; d++)
        total += !(move->flat_axes >> d & 1);
    NN_REQUIRE(s,
               total <= NN_MAX_RANK && !(move->window_axes >> total) && !(move->flat_axes >> rank),
               "its lists name axes that are not there");

    for (int d = 0; d < total; d++) {
        bool is_window = move->window_axes >> d & 1;
        while (move->flat_axes >> x_axis & 1)
            x_axis++;
        index_axis += index_axis == s->params->axis;
        NN_REQUIRE(s, is_window ? x_axis < rank : index_axis < indices->rank,
                   "its lists of axes do not suit ranks %d and %d", rank, indices->rank);
        p->along[d] = is_window ? x_axis : -1;
        p->index_step[d] = is_window ? 0 : nn_span(indices, index_axis + 1, indices->rank);
        p->shape.dim[d] = is_window ? p->window.dim[x_axis++] : indices->dim[index_axis++];
    }
    p->shape.rank = total;
    s->state = p;
    return NN_OK;
}

static nn_status prepare_gather_windows(nn_setup *s)
{
    const nn_shape *x = &s->in[INPUT]->shape;
    window_plan *p;
    NN_NEW(s->arena, s->error, p, 1);
    NN_TRY(nn_read_shape(s, s->in[SIZES], &p->window));
    bool fits = p->window.rank == x->rank;
    for (int d = 0; fits && d < x->rank; d++)
        fits = p->window.dim[d] <= x->dim[d] &&
               (p->window.dim[d] == 1 || !(s->params->move.flat_axes >> d & 1));
    NN_REQUIRE(s, fits, "windows of %s do not suit %s", nn_shape_text(&p->window).text,
               nn_shape_text(x).text);
    NN_TRY(plan_windows(s, p));
    NN_TRY(nn_set_output(s, 0, p->shape));
    s->units = nn_count(s->out[0]);
    return NN_OK;
}

static nn_status prepare_scatter_windows(nn_setup *s)
{
    const nn_shape *updates = &s->in[UPDATES]->shape;
    window_plan *p;
    NN_NEW(s->arena, s->error, p, 1);
    NN_TRY(nn_require_same_type(s, s->in[INPUT], s->in[UPDATES]));
    NN_TRY(plan_windows(s, p));
    for (int d = 0; d < p->shape.rank && d < updates->rank; d++)
        if (p->along[d] >= 0)
            p->shape.dim[d] = updates->dim[d];
    NN_TRY(nn_require_shape(s, s->in[UPDATES], p->shape, "the updates"));
    return nn_set_output(s, 0, s->in[INPUT]->shape);
}

/* Whether element i of the gathered tensor or of the updates lies in x, and where. */
static bool locate(const nn_call *c, size_t i, size_t *position)
{
    const window_plan *p = c->state;
    const nn_shape *x = &c->in[INPUT]->shape;
    int64_t within[NN_MAX_RANK] = {0}, corner[NN_MAX_RANK] = {0};
    size_t index = 0;
    for (int d = p->shape.rank - 1; d >= 0; i /= p->shape.dim[d--]) {
        index += i % p->shape.dim[d] * p->index_step[d];
        if (p->along[d] >= 0)
            within[p->along[d]] = (int64_t)(i % p->shape.dim[d]);
    }
    for (size_t k = 0; k < p->entries; k++)
        corner[p->map[k]] = nn_int_at(c->in[INDICES], index + k * p->entry_step);

    *position = 0;
    for (int d = 0; d < x->rank; d++) {
        int64_t size = (int64_t)x->dim[d];
        if (p->window.rank > 0)
            corner[d] = nn_clamp_int(corner[d], 0, size - (int64_t)p->window.dim[d]);
        if (corner[d] < -within[d] || corner[d] >= size - within[d])
            return false;
        *position = *position * x->dim[d] + (size_t)(corner[d] + within[d]);
    }
    return true;
}

static nn_status run_gather_windows(const nn_call *c, size_t begin, size_t end)
{
    for (size_t i = begin, position; i < end; i++)
        if (locate(c, i, &position))
            nn_move(c->math, c->out[0], i, c->in[INPUT], position, 1);
    return NN_OK;
}

static nn_status run_scatter_windows(const nn_call *c, size_t begin, size_t end)
{
    (void)begin, (void)end;
    nn_move(c->math, c->out[0], 0, c->in[INPUT], 0, nn_count(c->out[0]));
    for (size_t i = 0, count = nn_count(c->in[UPDATES]), position; i < count; i++)
        if (locate(c, i, &position))
            nn_move(c->math, c->out[0], position, c->in[UPDATES], i, 1);
    return NN_OK;
}

static nn_status run_reducing_windows(const nn_call *c, size_t begin, size_t end)
{
    (void)begin, (void)end;
    nn_fold_copy_input(c);
    for (size_t i = 0, count = nn_count(c->in[UPDATES]), position; i < count; i++)
        if (locate(c, i, &position))
            nn_fold_update(c, position, c->in[UPDATES], i);
    return NN_OK;
}

const nn_op nn_op_gather_windows = {
    .name = "GATHER_WINDOWS",
    .inputs = {4, 4},
    .prepare = prepare_gather_windows,
    .run = run_gather_windows,
    NN_MOVES_CODES,
};

const nn_op nn_op_scatter_windows = {
    .name = "SCATTER_WINDOWS",
    .inputs = {4, 4},
    .prepare = prepare_scatter_windows,
    .run = run_scatter_windows,
    NN_MOVES_CODES,
};

const nn_op nn_op_scatter_windows_reducing = {
    .name = "SCATTER_WINDOWS_REDUCING",
    .inputs = {4, 4},
    .types = NN_ANY_TYPE,
    .family = NN_FAMILY_OTHER,
    .quantized_note = "the real result, rounded after each update",
    .prepare = prepare_scatter_windows,
    .run = run_reducing_windows,
};
