/* ROTARY_EMBEDDING (x, cos, sin, positions?; heads, rotated, interleaved) turns pairs (a, b) of
 * each head's first values into (a cos - b sin, b cos + a sin).
 *
 * x is [batch, steps, heads * size] or [batch, heads, steps, size]. Without `heads`, a head is
 * twice as wide as the tables. The tables have a row for each position, and `positions` is [batch,
 * steps] or a list of first positions, of which one may serve the whole batch. Without it the
 * tables are [batch, steps, pairs]. With `takes_wide_tables`, tables with more than `rotated` / 2
 * columns are read as if they had that many, as ONNX Runtime reads them. */
#include "kernels/kernel.h"

#include <inttypes.h>

enum { INPUT, COSINES, SINES, POSITIONS };

typedef struct {
    size_t steps, heads, size, pairs;
} geometry;

static nn_status measure_heads(nn_setup *s, geometry *g)
{
    const nn_attention_params *p = &s->params->attention;
    const nn_shape *x = &s->in[INPUT]->shape;
    NN_REQUIRE(s, x->rank == 3 || x->rank == 4, "the input has rank %d, not 3 or 4", x->rank);
    size_t pairs = nn_last_dim(s->in[COSINES]), width = x->dim[x->rank - 1];
    size_t size = x->rank == 4 ? width : p->heads > 0 ? width / (size_t)p->heads : 2 * pairs;
    NN_REQUIRE(s, size > 0 && width % size == 0, "a width of %zu does not form heads", width);
    *g = (geometry){x->dim[x->rank - 2], x->rank == 4 ? x->dim[1] : width / size, size, pairs};
    NN_REQUIRE(s, x->rank == 4 || p->heads <= 0 || g->heads == (size_t)p->heads,
               "a width of %zu does not form %d heads", width, p->heads);
    size_t rotated = p->rotated > 0 ? (size_t)p->rotated : p->rotated == 0 ? size : 2 * pairs;
    bool is_narrower = p->takes_wide_tables && rotated % 2 == 0 && rotated < 2 * pairs;
    NN_REQUIRE(s, (rotated == 2 * pairs || is_narrower) && rotated <= size,
               "tables of %zu pairs cannot turn %zu values of heads of %zu", pairs, rotated, size);
    g->pairs = rotated / 2;
    return NN_OK;
}

static nn_status prepare_rotary(nn_setup *s)
{
    const nn_tensor *x = s->in[INPUT], *cosines = s->in[COSINES], *positions = s->in[POSITIONS];
    geometry *g;
    NN_NEW(s->arena, s->error, g, 1);
    NN_TRY(measure_heads(s, g));
    NN_TRY(nn_require_same_type(s, x, s->out[0]));
    NN_TRY(nn_require_shape(s, s->in[SINES], cosines->shape, "the sines"));
    NN_TRY(nn_require_type(s, positions, NN_INTEGERS, "the positions"));
    size_t batch = x->shape.dim[0];
    if (!positions) {
        NN_TRY(nn_require_shape(s, cosines, NN_SHAPE(batch, g->steps, g->pairs), "the cosines"));
    } else {
        NN_TRY(nn_require_rank(s, cosines, 2, "the cosines"));
        if (positions->shape.rank > 1 || nn_count(positions) != 1)
            NN_TRY(nn_require_shape(s, positions,
                                    positions->shape.rank > 1 ? NN_SHAPE(batch, g->steps)
                                                              : NN_SHAPE(batch),
                                    "the positions"));
    }
    s->state = g;
    s->units = nn_count(x) / g->size;
    return nn_set_output(s, 0, x->shape);
}

static nn_status find_table_row(const nn_call *c, size_t head, size_t *row)
{
    const geometry *g = c->state;
    const nn_tensor *positions = c->in[POSITIONS];
    size_t item = head / g->heads / g->steps;
    size_t step = (c->in[INPUT]->shape.rank == 4 ? head : head / g->heads) % g->steps;
    *row = item * g->steps + step;
    if (!positions)
        return NN_OK;
    bool lists_all = positions->shape.rank > 1;
    int64_t given = nn_int_at(positions, lists_all ? *row : item % nn_count(positions));
    int64_t later = lists_all ? 0 : (int64_t)step, rows = (int64_t)c->in[COSINES]->shape.dim[0];
    NN_REQUIRE(c, given >= 0 && given < rows - later,
               "position %" PRId64 " + %" PRId64 " is outside tables of %" PRId64 " rows", given,
               later, rows);
    *row = (size_t)(given + later);
    return NN_OK;
}

static void turn_pair(const nn_call *c, size_t first, size_t second, size_t angle)
{
    const nn_math *m = c->math;
    nn_real a = nn_real_at(c->in[INPUT], first), b = nn_real_at(c->in[INPUT], second);
    nn_real cosine = nn_real_at(c->in[COSINES], angle), sine = nn_real_at(c->in[SINES], angle);
    nn_store_real(m, c->out[0], first, nn_sub(m, nn_mul(m, a, cosine), nn_mul(m, b, sine)));
    nn_store_real(m, c->out[0], second, nn_add(m, nn_mul(m, b, cosine), nn_mul(m, a, sine)));
}

static nn_status run_rotary(const nn_call *c, size_t begin, size_t end)
{
    const geometry *g = c->state;
    bool interleaved = c->params->attention.interleaved;
    for (size_t head = begin; head < end; head++) {
        size_t row, start = head * g->size;
        NN_TRY(find_table_row(c, head, &row));
        for (size_t n = 0; n < g->pairs; n++) {
            size_t first = start + (interleaved ? 2 * n : n);
            turn_pair(c, first, first + (interleaved ? 1 : g->pairs), row * g->pairs + n);
        }
        for (size_t i = start + 2 * g->pairs; i < start + g->size; i++)
            nn_store_real(c->math, c->out[0], i, nn_real_at(c->in[INPUT], i));
    }
    return NN_OK;
}

const nn_op nn_op_rotary_embedding = {
    .name = "ROTARY_EMBEDDING",
    .inputs = {3, 4},
    .types = NN_FLOATS | NN_QUANTIZED,
    .family = NN_FAMILY_OTHER,
    .prepare = prepare_rotary,
    .run = run_rotary,
};
