/* Small codes in a stream of bits, along `axis`. Each `group` codes are the digits of one number in
 * base `radix`, the lowest first. The numbers follow one another, each in the fewest bits that hold
 * any of them, from the low end of words of uint8 or uint32.
 *
 *   PACK_CODES (codes)           the last group and the last word are filled with zeros
 *   UNPACK_CODES (words, count)  gives that many codes */
#include "kernels/move/operands.h"

#include <inttypes.h>

enum { WORD_TYPES = NN_BIT(NN_U8) | NN_BIT(NN_U32) };

typedef struct {
    uint64_t radix, numbers; /* `numbers` is radix ^ group */
    size_t group, width, word_bits;
    size_t codes, words, stride;
} packing;

static nn_status plan_packing(nn_setup *s, const nn_tensor *words, size_t codes, packing **plan)
{
    const nn_move_params *p = &s->params->move;
    NN_TRY(nn_require_type(s, words, WORD_TYPES, "the words"));
    NN_REQUIRE(s, p->radix >= 2 && p->radix <= 256 && p->group > 0,
               "groups of %d codes in base %d cannot be packed", p->group, p->radix);
    NN_REQUIRE(s, codes < SIZE_MAX / 256, "%zu codes are past any memory limit", codes);
    NN_NEW(s->arena, s->error, *plan, 1);
    packing *k = *plan;
    *k = (packing){
        (uint64_t)p->radix, 1, (size_t)p->group, 0, 8 * nn_types[words->type].size, codes};
    for (size_t n = 0; n < k->group; n++, k->numbers *= k->radix)
        NN_REQUIRE(s, k->numbers <= INT64_MAX / k->radix, "%d codes in base %d are past 63 bits",
                   p->group, p->radix);
    while ((k->numbers - 1) >> k->width)
        k->width++;
    k->words = ((codes + k->group - 1) / k->group * k->width + k->word_bits - 1) / k->word_bits;
    s->state = k;
    return NN_OK;
}

static nn_status set_rows(nn_setup *s, packing *k, int axis, size_t length)
{
    nn_shape shape = s->in[0]->shape;
    k->stride = nn_span(&shape, axis + 1, shape.rank);
    s->units = length > 0 ? nn_span(&shape, 0, axis) * k->stride : 0;
    shape.dim[axis] = length;
    return nn_set_output(s, 0, shape);
}

static nn_status prepare_pack(nn_setup *s)
{
    int axis;
    packing *k;
    NN_TRY(nn_resolve_axis(s, s->params->axis, s->in[0]->shape.rank, &axis));
    NN_TRY(plan_packing(s, s->out[0], s->in[0]->shape.dim[axis], &k));
    return set_rows(s, k, axis, k->words);
}

static nn_status prepare_unpack(nn_setup *s)
{
    int axis;
    nn_shape count;
    packing *k;
    NN_TRY(nn_resolve_axis(s, s->params->axis, s->in[0]->shape.rank, &axis));
    NN_TRY(nn_require_type(s, s->out[0], NN_BIT(NN_U8), "the output"));
    NN_TRY(nn_read_shape(s, s->in[1], &count));
    NN_REQUIRE(s, count.rank == 1, "it has %d counts, not 1", count.rank);
    NN_TRY(plan_packing(s, s->in[0], count.dim[0], &k));
    NN_REQUIRE(s, k->words == s->in[0]->shape.dim[axis], "%zu codes take %zu words, not %zu",
               k->codes, k->words, s->in[0]->shape.dim[axis]);
    return set_rows(s, k, axis, k->codes);
}

static size_t place_in_row(const packing *k, size_t row, size_t length, size_t n)
{
    return (row / k->stride * length + n) * k->stride + row % k->stride;
}

static nn_status number_at(const nn_call *c, size_t row, size_t first, uint64_t *number)
{
    const packing *k = c->state;
    *number = 0;
    for (size_t n = first + k->group < k->codes ? first + k->group : k->codes; n-- > first;) {
        int64_t code = nn_int_at(c->in[0], place_in_row(k, row, k->codes, n));
        NN_REQUIRE(c, (uint64_t)code < k->radix, "the code %" PRId64 " is not below %" PRIu64, code,
                   k->radix);
        *number = *number * k->radix + (uint64_t)code;
    }
    return NN_OK;
}

static nn_status run_pack(const nn_call *c, size_t begin, size_t end)
{
    const packing *k = c->state;
    for (size_t row = begin; row < end; row++) {
        uint64_t word = 0, number;
        for (size_t first = 0, bit = 0; first < k->codes; first += k->group) {
            NN_TRY(number_at(c, row, first, &number));
            for (size_t n = 0; n < k->width; n++, bit++) {
                word = (bit % k->word_bits ? word : 0) | (number >> n & 1) << bit % k->word_bits;
                nn_store_int(c->out[0], place_in_row(k, row, k->words, bit / k->word_bits),
                             (int64_t)word);
            }
        }
    }
    return NN_OK;
}

static nn_status run_unpack(const nn_call *c, size_t begin, size_t end)
{
    const packing *k = c->state;
    for (size_t row = begin; row < end; row++)
        for (size_t first = 0, bit = 0; first < k->codes; first += k->group) {
            uint64_t number = 0;
            for (size_t n = 0; n < k->width; n++, bit++) {
                size_t word = place_in_row(k, row, k->words, bit / k->word_bits);
                number |= ((uint64_t)nn_int_at(c->in[0], word) >> bit % k->word_bits & 1) << n;
            }
            NN_REQUIRE(c, number < k->numbers, "a group's bits are no number of its codes");
            for (size_t n = first; n < first + k->group && n < k->codes; n++, number /= k->radix)
                nn_store_int(c->out[0], place_in_row(k, row, k->codes, n),
                             (int64_t)(number % k->radix));
        }
    return NN_OK;
}

#define ON_CODES                                                                                   \
    .kind = NN_MOVES, .family = NN_FAMILY_OTHER,                                                   \
    .quantized_note = "the stored value, whatever the scales"

const nn_op nn_op_pack_codes = {
    .name = "PACK_CODES",
    .types = NN_BIT(NN_U8),
    .prepare = prepare_pack,
    .int_run = run_pack,
    ON_CODES,
};

const nn_op nn_op_unpack_codes = {
    .name = "UNPACK_CODES",
    .inputs = {2, 2},
    .types = WORD_TYPES,
    .prepare = prepare_unpack,
    .int_run = run_unpack,
    ON_CODES,
};
