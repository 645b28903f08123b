/* Reading and writing single places. Negative indices count from the end, and one that is out of
 * range fails the run.
 *
 *   GATHER_ELEMENTS (x, indices)            y[i][j] = x[indices[i][j]][j], if `axis` is 0
 *   SCATTER_ELEMENTS (x, indices, updates)  x, but y[indices[i][j]][j] = updates[i][j]
 *   SCATTER_ND (x, indices, updates)        x, but each row of indices names a slice to replace
 *
 * Updates apply in their order. The REDUCING forms join each to what is there, by `combiner`. */
#include "kernels/move/fold.h"
#include "kernels/move/operands.h"

#include <inttypes.h>

enum { INPUT, INDICES, UPDATES };

/* How many places the indices name, and how many elements each has. */
typedef struct {
    nn_status (*locate)(const nn_call *, size_t place, size_t *position);
    size_t places, inner;
    int axis;
} addressing;

static nn_status read_index(const nn_call *c, size_t i, int axis, size_t *index)
{
    int64_t size = (int64_t)c->in[INPUT]->shape.dim[axis], given = nn_int_at(c->in[INDICES], i);
    NN_REQUIRE(c, given >= -size && given < size,
               "index %" PRId64 " is outside axis %d, of size %" PRId64, given, axis, size);
    *index = (size_t)(given < 0 ? given + size : given);
    return NN_OK;
}

static nn_status locate_element(const nn_call *c, size_t place, size_t *position)
{
    const addressing *a = c->state;
    const nn_shape *x = &c->in[INPUT]->shape, *indices = &c->in[INDICES]->shape;
    size_t rest = place, step = 1;
    *position = 0;
    for (int d = x->rank - 1; d >= 0; d--) {
        size_t index = rest % indices->dim[d];
        if (d == a->axis)
            NN_TRY(read_index(c, place, d, &index));
        *position += index * step;
        rest /= indices->dim[d];
        step *= x->dim[d];
    }
    return NN_OK;
}

static nn_status locate_slice(const nn_call *c, size_t place, size_t *position)
{
    const addressing *a = c->state;
    size_t length = nn_last_dim(c->in[INDICES]), slice = 0;
    for (size_t d = 0; d < length; d++) {
        size_t index;
        NN_TRY(read_index(c, place * length + d, (int)d, &index));
        slice = slice * c->in[INPUT]->shape.dim[d] + index;
    }
    *position = slice * a->inner;
    return NN_OK;
}

static nn_status plan(nn_setup *s, addressing given)
{
    addressing *a;
    NN_TRY(nn_require_type(s, s->in[INDICES], NN_INTEGERS, "the indices"));
    NN_TRY(nn_require_same_type(s, s->in[INPUT], s->out[0]));
    NN_NEW(s->arena, s->error, a, 1);
    *a = given;
    s->state = a;
    return NN_OK;
}

static nn_status plan_elements(nn_setup *s)
{
    const nn_shape *x = &s->in[INPUT]->shape, *indices = &s->in[INDICES]->shape;
    int axis;
    NN_TRY(nn_resolve_axis(s, s->params->axis, x->rank, &axis));
    NN_TRY(nn_require_rank(s, s->in[INDICES], x->rank, "the indices"));
    for (int d = 0; d < x->rank; d++)
        NN_REQUIRE(s, d == axis || indices->dim[d] <= x->dim[d], "the indices %s reach outside %s",
                   nn_shape_text(indices).text, nn_shape_text(x).text);
    return plan(s, (addressing){locate_element, nn_count(s->in[INDICES]), 1, axis});
}

static nn_status prepare_gather_elements(nn_setup *s)
{
    NN_TRY(plan_elements(s));
    s->units = nn_count(s->in[INDICES]);
    return nn_set_output(s, 0, s->in[INDICES]->shape);
}

static nn_status run_gather_elements(const nn_call *c, size_t begin, size_t end)
{
    for (size_t i = begin; i < end; i++) {
        size_t position;
        NN_TRY(locate_element(c, i, &position));
        nn_move(c->math, c->out[0], i, c->in[INPUT], position, 1);
    }
    return NN_OK;
}

static nn_status check_updates(nn_setup *s, nn_shape shape)
{
    NN_TRY(nn_require_same_type(s, s->in[INPUT], s->in[UPDATES]));
    NN_TRY(nn_require_shape(s, s->in[UPDATES], shape, "the updates"));
    return nn_set_output(s, 0, s->in[INPUT]->shape);
}

static nn_status prepare_scatter_elements(nn_setup *s)
{
    NN_TRY(plan_elements(s));
    return check_updates(s, s->in[INDICES]->shape);
}

static nn_status prepare_scatter_nd(nn_setup *s)
{
    const nn_shape *x = &s->in[INPUT]->shape;
    nn_shape updates = s->in[INDICES]->shape;
    size_t length = nn_last_dim(s->in[INDICES]);
    NN_REQUIRE(s, updates.rank > 0 && length <= (size_t)x->rank,
               "indices %s are not positions in %s", nn_shape_text(&updates).text,
               nn_shape_text(x).text);
    updates.rank--;
    NN_TRY(plan(s, (addressing){locate_slice, nn_span(&updates, 0, updates.rank),
                                nn_span(x, (int)length, x->rank)}));
    for (int d = (int)length; d < x->rank; d++)
        NN_TRY(nn_append_dim(s, &updates, x->dim[d]));
    return check_updates(s, updates);
}

static nn_status run_scatter(const nn_call *c, size_t begin, size_t end)
{
    (void)begin, (void)end;
    const addressing *a = c->state;
    nn_move(c->math, c->out[0], 0, c->in[INPUT], 0, nn_count(c->out[0]));
    for (size_t place = 0; place < a->places; place++) {
        size_t position;
        NN_TRY(a->locate(c, place, &position));
        nn_move(c->math, c->out[0], position, c->in[UPDATES], place * a->inner, a->inner);
    }
    return NN_OK;
}

static nn_status run_reducing_scatter(const nn_call *c, size_t begin, size_t end)
{
    (void)begin, (void)end;
    const addressing *a = c->state;
    nn_fold_copy_input(c);
    for (size_t place = 0; place < a->places; place++) {
        size_t to;
        NN_TRY(a->locate(c, place, &to));
        for (size_t k = 0; k < a->inner; k++)
            nn_fold_update(c, to + k, c->in[UPDATES], place * a->inner + k);
    }
    return NN_OK;
}

const nn_op nn_op_gather_elements = {
    .name = "GATHER_ELEMENTS",
    .inputs = {2, 2},
    .prepare = prepare_gather_elements,
    .run = run_gather_elements,
    NN_MOVES_CODES,
};

#define REPLACING .inputs = {3, 3}, .run = run_scatter, NN_MOVES_CODES
#define REDUCING                                                                                   \
    .inputs = {3, 3}, .run = run_reducing_scatter, .types = NN_ANY_TYPE,                           \
    .family = NN_FAMILY_OTHER, .quantized_note = "the real result, rounded after each update"

const nn_op nn_op_scatter_elements = {
    .name = "SCATTER_ELEMENTS", .prepare = prepare_scatter_elements, REPLACING};
const nn_op nn_op_scatter_nd = {.name = "SCATTER_ND", .prepare = prepare_scatter_nd, REPLACING};
const nn_op nn_op_scatter_elements_reducing = {
    .name = "SCATTER_ELEMENTS_REDUCING", .prepare = prepare_scatter_elements, REDUCING};
const nn_op nn_op_scatter_nd_reducing = {
    .name = "SCATTER_ND_REDUCING", .prepare = prepare_scatter_nd, REDUCING};
