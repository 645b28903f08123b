/* ARGMAX and ARGMIN (x, axis?; axis, keep_dims, ties_last), where the input overrides the
 * parameter, and TOPK_V2 (x, k; axis, smallest, ties_last) -> values, indices, best first.
 * NaN ranks behind every number. */
#include "kernels/ops.h"
#include "kernels/reduce/reduction.h"

#define INDEX_TYPES (NN_INTEGERS | NN_BIT(NN_I16))

typedef struct {
    nn_rows rows, picks; /* of the input, and of the outputs */
    bool smallest, ties_last;
    bool by_stored_value; /* exact for int64, and faster */
} ranking;

/* One row of the input. */
typedef struct {
    const ranking *rules;
    const nn_tensor *x;
    size_t start;
} contest;

/* Positive if position a has the better value, negative if b has. */
static int compare_values(const contest *row, size_t a, size_t b)
{
    size_t stride = row->rules->rows.stride;
    size_t i = row->start + a * stride, j = row->start + b * stride;
    int order;
    if (row->rules->by_stored_value) {
        int64_t p = nn_int_at(row->x, i), q = nn_int_at(row->x, j);
        order = (p > q) - (p < q);
    } else {
        double p = nn_real_at(row->x, i).value, q = nn_real_at(row->x, j).value;
        if (isnan(p) || isnan(q))
            return !isnan(p) - !isnan(q);
        order = (p > q) - (p < q);
    }
    return row->rules->smallest ? -order : order;
}

static bool ranks_ahead(const contest *row, size_t a, size_t b)
{
    int order = compare_values(row, a, b);
    return order != 0 ? order > 0 : (a > b) == row->rules->ties_last;
}

/* Restores a heap whose root ranks last, after heap[at] has changed. */
static void sift_down(const contest *row, size_t *heap, size_t count, size_t at)
{
    size_t moved = heap[at];
    for (size_t child = 2 * at + 1; child < count; at = child, child = 2 * at + 1) {
        if (child + 1 < count && ranks_ahead(row, heap[child], heap[child + 1]))
            child++;
        if (!ranks_ahead(row, moved, heap[child]))
            break;
        heap[at] = heap[child];
    }
    heap[at] = moved;
}

/* Fills `best` with the k best positions in order; 1 <= k <= the row's length. */
static void rank_row(const contest *row, size_t *best, size_t k)
{
    for (size_t n = 0; n < k; n++)
        best[n] = n;
    for (size_t n = k / 2; n > 0; n--)
        sift_down(row, best, k, n - 1);
    for (size_t n = k; n < row->rules->rows.length; n++) {
        if (ranks_ahead(row, n, best[0])) {
            best[0] = n;
            sift_down(row, best, k, 0);
        }
    }
    for (size_t count = k - 1; count > 0; count--) {
        size_t last = best[0];
        best[0] = best[count];
        best[count] = last;
        sift_down(row, best, count, 0);
    }
}

static nn_status plan_ranking(nn_setup *s, int axis, size_t k, const nn_tensor *indices)
{
    const nn_tensor *x = s->in[0];
    NN_TRY(nn_require_type(s, indices, INDEX_TYPES, "the output of indices"));
    size_t length = x->shape.dim[axis];
    NN_REQUIRE(s,
               !indices || !nn_is_integer(indices) || length == 0 ||
                   length - 1 <= (uint64_t)nn_types[indices->type].max,
               "%zu positions do not fit the type of the indices", length);

    ranking *rules;
    NN_NEW(s->arena, s->error, rules, 1);
    rules->rows = rules->picks = nn_plan_rows_between(s, axis, axis + 1);
    rules->picks.length = k;
    rules->smallest = s->op == &nn_op_argmin || s->params->reduce.smallest;
    rules->ties_last = s->params->reduce.ties_last;
    rules->by_stored_value = nn_is_integer(x) && x->quant.channels == 0 && x->type != NN_U64;
    s->state = rules;
    s->units = k > 0 ? s->units : 0;
    s->scratch_bytes = s->units > 0 ? k * sizeof(size_t) : 0;
    return NN_OK;
}

static nn_status read_one_int(nn_setup *s, const nn_tensor *input, const char *what, int64_t *value)
{
    size_t count;
    NN_REQUIRE(s, nn_count(input) == 1, "%s has %zu values, not 1", what, nn_count(input));
    return nn_read_ints(s, input, value, 1, &count);
}

static nn_status prepare_arg(nn_setup *s)
{
    const nn_shape *x = &s->in[0]->shape;
    int64_t given = s->params->axis;
    int axis;
    if (s->in[1])
        NN_TRY(read_one_int(s, s->in[1], "the axis", &given));
    NN_TRY(nn_resolve_axis(s, given, x->rank, &axis));

    nn_shape y = {0};
    for (int d = 0; d < x->rank; d++)
        if (d != axis || s->params->keep_dims)
            y.dim[y.rank++] = d == axis ? 1 : x->dim[d];
    NN_REQUIRE(s, x->dim[axis] > 0 || nn_span(&y, 0, y.rank) == 0, "axis %d is empty", axis);
    NN_TRY(nn_set_output(s, 0, y));
    return plan_ranking(s, axis, 1, s->out[0]);
}

static nn_status run_arg(const nn_call *c, size_t begin, size_t end)
{
    const ranking *rules = c->state;
    for (size_t r = begin; r < end; r++) {
        size_t best;
        rank_row(&(contest){rules, c->in[0], nn_row_start(&rules->rows, r)}, &best, 1);
        nn_store_int(c->out[0], r, (int64_t)best);
    }
    return NN_OK;
}

const nn_op nn_op_argmax = {
    .name = "ARGMAX",
    .kind = NN_DECIDES,
    .inputs = {1, 2},
    .types = NN_ANY_TYPE,
    .family = NN_FAMILY_OTHER,
    .prepare = prepare_arg,
    .run = run_arg,
};

const nn_op nn_op_argmin = {
    .name = "ARGMIN",
    .kind = NN_DECIDES,
    .inputs = {1, 2},
    .types = NN_ANY_TYPE,
    .family = NN_FAMILY_OTHER,
    .prepare = prepare_arg,
    .run = run_arg,
};

static nn_status prepare_top_k(nn_setup *s)
{
    nn_shape y = s->in[0]->shape;
    int64_t k;
    int axis;
    NN_TRY(nn_require_same_type(s, s->in[0], s->out[0]));
    NN_TRY(nn_resolve_axis(s, s->params->axis, y.rank, &axis));
    NN_TRY(read_one_int(s, s->in[1], "k", &k));
    NN_REQUIRE(s, k >= 0 && (uint64_t)k <= y.dim[axis], "k is %lld, but there are %zu values",
               (long long)k, y.dim[axis]);
    y.dim[axis] = (size_t)k;
    NN_TRY(nn_set_output(s, 0, y));
    NN_TRY(nn_set_output(s, 1, y));
    return plan_ranking(s, axis, (size_t)k, s->out[1]);
}

static nn_status run_top_k(const nn_call *c, size_t begin, size_t end)
{
    const ranking *rules = c->state;
    const nn_tensor *x = c->in[0];
    nn_tensor *values = c->out[0];
    bool copies = x->quant.channels == 0 && nn_same_quant(&x->quant, &values->quant);
    size_t *best = c->scratch, stride = rules->rows.stride;
    for (size_t r = begin; r < end; r++) {
        contest row = {rules, x, nn_row_start(&rules->rows, r)};
        rank_row(&row, best, rules->picks.length);
        for (size_t n = 0, to = nn_row_start(&rules->picks, r); n < rules->picks.length;
             n++, to += stride) {
            size_t from = row.start + best[n] * stride;
            if (copies)
                nn_move(c->math, values, to, x, from, 1);
            else
                nn_store_real(c->math, values, to, nn_real_at(x, from));
            nn_store_int(c->out[1], to, (int64_t)best[n]);
        }
    }
    return NN_OK;
}

const nn_op nn_op_topk_v2 = {
    .name = "TOPK_V2",
    .kind = NN_DECIDES,
    .inputs = {2, 2},
    .outputs = {2, 2},
    .types = NN_NUMBERS,
    .family = NN_FAMILY_OTHER,
    .prepare = prepare_top_k,
    .run = run_top_k,
};
