/* Weights of a few bits that are unpacked in another order or sign, or with other block scales. */
#include "kernels/packed.h"
#include "kernels/registry.h"
#include "validate/diff/explain/causes/candidate.h"

#include <string.h>

typedef enum { NIBBLES, HALVES, INTERLEAVED, EIGHTS, EIGHTS_BACK, BYTES, ORDER_COUNT } code_order;

static const char *const order_names[] = {
    "the highest bits of each byte first",
    "the low nibbles of a block as its first half, and the high ones as its second",
    "the two halves of a block interleaved",
    "each eight in the order 0, 2, 4, 6, 1, 3, 5, 7",
    "each eight in the order 0, 4, 1, 5, 2, 6, 3, 7",
    "the bytes of each 32-bit word in reverse",
};

/* Which code of its block the device takes for number k. */
static size_t source_of(code_order order, size_t k, size_t block, size_t bits)
{
    switch (order) {
    case NIBBLES: return k ^ (8 / bits - 1);
    case HALVES: return k < block / 2 ? 2 * k : 2 * (k - block / 2) + 1;
    case INTERLEAVED: return k / 2 + k % 2 * (block / 2);
    case EIGHTS: return k / 8 * 8 + k % 4 * 2 + k % 8 / 4;
    case EIGHTS_BACK: return k / 8 * 8 + k % 8 / 2 + k % 2 * 4;
    default: return k ^ (3 * (8 / bits));
    }
}

static void test_packing(nn_search *q, const nn_packed *other, const char *verb, const char *what)
{
    nn_variant variant = q->operands;
    variant.in[1] = (nn_tensor){NN_PACKED, variant.in[1].shape, .data = (void *)other};
    nn_test_variant(q, &variant, "%s %s", verb, what);
}

static void reorder_block(const nn_packed *own, const size_t *sources, const uint8_t *from,
                          uint8_t *to)
{
    memset(to, 0, own->block * own->bits / 8);
    for (size_t k = 0; k < own->block; k++)
        to[k * own->bits / 8] |=
            (uint8_t)(nn_code_at(from, own->bits, sources[k]) << k * own->bits % 8);
}

static void test_codes(nn_search *q, const nn_packed *own, size_t rows)
{
    size_t bytes = rows * own->row_bytes, each = own->block * own->bits / 8;
    nn_tensor codes = {NN_U8, NN_SHAPE(bytes)};
    size_t *sources = nn_arena_alloc(q->arena, own->block, sizeof *sources);
    nn_packed other = *own;
    if (own->block % 16 != 0 || !sources || !nn_search_alloc(q, &codes))
        return;
    uint8_t *to = codes.data;
    other.codes = to;
    for (code_order order = NIBBLES; order < ORDER_COUNT && !nn_search_is_over(q); order++) {
        for (size_t k = 0; k < own->block; k++)
            sources[k] = source_of(order, k, own->block, own->bits);
        for (size_t at = 0; at < bytes; at += each)
            reorder_block(own, sources, own->codes + at, to + at);
        test_packing(q, &other, "unpacks its weights with", order_names[order]);
    }
    for (size_t at = 0; at < bytes && !nn_search_is_over(q); at++)
        to[at] = (uint8_t)(own->codes[at] ^ 0xffU / (NN_BIT(own->bits) - 1) << (own->bits - 1));
    test_packing(q, &other, "unpacks its weights with their top bit flipped, as if they were",
                 own->is_signed ? "unsigned" : "signed");
    other = *own;
    other.zero_points = NULL;
    if (own->zero_points)
        test_packing(q, &other, "unpacks its weights", "without their zero points");
}

static void test_scales(nn_search *q, const nn_packed *own, size_t rows)
{
    static const char *const names[] = {
        "of the first block for all blocks of a row", "of the block before", "of the block after",
        "by block and then by row, instead of by row and then by block"};
    size_t blocks = own->blocks, count = rows * blocks;
    nn_tensor scales = {own->scale_type, NN_SHAPE(count), .data = (void *)own->scales},
              moved = scales;
    nn_packed other = *own;
    if (blocks < 2 || !nn_search_alloc(q, &moved))
        return;
    other.scales = moved.data;
    for (size_t way = 0; way < NN_LENGTH(names) && !nn_search_is_over(q); way++) {
        for (size_t k = 0; k < count; k++) {
            size_t row = k / blocks, b = k % blocks, first = row * blocks;
            const size_t sources[] = {first, first + (b + blocks - 1) % blocks,
                                      first + (b + 1) % blocks, b * rows + row};
            nn_move(NULL, &moved, k, &scales, sources[way], 1);
        }
        test_packing(q, &other, "takes the scales", names[way]);
    }
}

/* A .tflite's 4-bit weights are unpacked when it is loaded. */
static void test_loaded_nibbles(nn_search *q)
{
    const nn_tensor *w = &q->operands.in[1];
    nn_variant variant = q->operands;
    int id = q->call.node->in.count > 1 ? q->call.node->in.id[1] : NN_OMITTED;
    if (id == NN_OMITTED || q->call.replay->graph->values[id].stored_bits != 4 ||
        nn_count(w) % 2 != 0 || !nn_search_alloc(q, &variant.in[1]))
        return;
    for (size_t k = 0; k < nn_count(w); k++)
        nn_move(NULL, &variant.in[1], k, w, k ^ 1, 1);
    nn_test_variant(q, &variant, "unpacks its weights with %s", order_names[NIBBLES]);
}

void nn_propose_packing(nn_search *q)
{
    const nn_tensor *weights = nn_packed_weights(q->call.replay->graph, q->call.node);
    if (!weights) {
        test_loaded_nibbles(q);
    } else if (q->op == &nn_op_fully_connected) {
        test_codes(q, weights->data, weights->shape.dim[0]);
        test_scales(q, weights->data, weights->shape.dim[0]);
    }
}
