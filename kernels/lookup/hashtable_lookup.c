/* HASHTABLE_LOOKUP (table, ids, keys) -> rows, hits. Row k is the table's row whose key is ids[k],
 * and hits[k] is 1. If no key matches, the row's bytes and the hit are 0. Keys are ascending. */
#include "kernels/kernel.h"

#include <inttypes.h>

enum { TABLE, IDS, KEYS };
enum { ROWS, HITS };

static nn_status prepare(nn_setup *s)
{
    nn_shape shape = s->in[TABLE]->shape;
    NN_REQUIRE(s, shape.rank > 0, "the table is a scalar");
    NN_TRY(nn_require_same_type(s, s->in[TABLE], s->out[ROWS]));
    NN_TRY(nn_require_type(s, s->in[IDS], NN_INTEGERS, "the ids"));
    NN_TRY(nn_require_type(s, s->in[KEYS], NN_INTEGERS, "the keys"));
    NN_TRY(nn_require_rank(s, s->in[IDS], 1, "the list of ids"));
    NN_TRY(nn_require_shape(s, s->in[KEYS], NN_SHAPE(shape.dim[0]), "the list of keys"));
    shape.dim[0] = nn_count(s->in[IDS]);
    NN_TRY(nn_set_output(s, ROWS, shape));
    return nn_set_output(s, HITS, s->in[IDS]->shape);
}

static bool find(const nn_tensor *keys, int64_t id, size_t *row)
{
    for (size_t low = 0, high = nn_count(keys); low < high;) {
        *row = low + (high - low) / 2;
        int64_t key = nn_int_at(keys, *row);
        if (key == id)
            return true;
        if (key < id)
            low = *row + 1;
        else
            high = *row;
    }
    return false;
}

static void store_miss(const nn_call *c, size_t first, size_t count)
{
    nn_tensor *y = c->out[ROWS];
    /* Zero bytes are not real 0 where there is a zero point. */
    nn_real zero = nn_exact((double)-(int64_t)y->quant.zero_point * (double)y->quant.scale);
    for (size_t i = first; i < first + count; i++)
        if (y->type == NN_SHADOW)
            nn_store_real(c->math, y, i, zero);
        else
            nn_store_int(y, i, 0);
}

static nn_status run(const nn_call *c, size_t begin, size_t end)
{
    (void)begin, (void)end;
    const nn_tensor *table = c->in[TABLE], *keys = c->in[KEYS];
    for (size_t k = 1; k < nn_count(keys); k++)
        NN_REQUIRE(c, nn_int_at(keys, k - 1) <= nn_int_at(keys, k),
                   "the keys are not ascending: %" PRId64 " comes before %" PRId64,
                   nn_int_at(keys, k - 1), nn_int_at(keys, k));

    size_t width = nn_span(&table->shape, 1, table->shape.rank);
    for (size_t k = 0; k < nn_count(c->in[IDS]); k++) {
        size_t row = 0;
        bool is_hit = find(keys, nn_int_at(c->in[IDS], k), &row);
        if (is_hit)
            nn_move(c->math, c->out[ROWS], k * width, table, row * width, width);
        else
            store_miss(c, k * width, width);
        nn_store_int(c->out[HITS], k, is_hit);
    }
    return NN_OK;
}

const nn_op nn_op_hashtable_lookup = {
    .name = "HASHTABLE_LOOKUP",
    .kind = NN_MOVES,
    .family = NN_FAMILY_OTHER,
    .inputs = {.min = 3, .max = 3},
    .outputs = {.min = 2, .max = 2},
    .types = NN_ANY_TYPE,
    .quantized_note = "copies the codes; a miss is stored 0, not the zero point",
    .prepare = prepare,
    .run = run,
};
