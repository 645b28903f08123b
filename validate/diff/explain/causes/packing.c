/* Weights of a few bits that are unpacked in another order or sign, or with other block scales. */
#include "kernels/registry.h"
#include "validate/diff/explain/causes/candidate.h"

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

/* Tests the layer with another tensor in place of the one that its node reads as `id`. */
static void test_replaced(nn_search *q, int id, const nn_tensor *other, const char *verb,
                          const char *what)
{
    const nn_ids in = q->call.layer->in;
    const nn_tensor **own = q->call.inputs;
    const nn_tensor **inputs = (const nn_tensor **)nn_arena_copy(q->arena, (const void *)own,
                                                                 in.count, sizeof(nn_tensor *));
    if (!inputs || !nn_ids_have(in, id))
        return;
    for (size_t i = 0; i < in.count; i++)
        inputs[i] = in.id[i] == id ? other : inputs[i];
    nn_arena scratch = {0}, *arena = q->arena;
    q->call.inputs = inputs;
    q->arena = &scratch;
    nn_test_estimate(q, nn_recompute(q, NULL), "%s %s", verb, what);
    q->arena = arena;
    q->call.inputs = own;
    nn_arena_free(&scratch);
}

static void test_codes(nn_search *q, const nn_node *node)
{
    const nn_tensor *codes = nn_call_planned(&q->call, node->in.id[0]);
    size_t bits = (size_t)node->params.linear.bits, block = nn_last_dim(codes) * 8 / bits,
           mask = (1U << bits) - 1;
    nn_tensor other = *codes;
    if (!codes->data || 8 % bits != 0 || block % 16 != 0 || !nn_search_alloc(q, &other))
        return;
    const uint8_t *from = codes->data;
    uint8_t *to = other.data;
    for (code_order order = NIBBLES; order <= ORDER_COUNT && !nn_search_is_over(q); order++) {
        for (size_t k = 0, count = nn_count(codes) * 8 / bits; k < count; k++) {
            size_t source = order < ORDER_COUNT
                                ? k / block * block + source_of(order, k % block, block, bits)
                                : k;
            size_t code = (size_t)(from[source * bits / 8] >> source * bits % 8) & mask;
            code ^= order == ORDER_COUNT ? mask / 2 + 1 : 0;
            to[k * bits / 8] =
                (uint8_t)((k * bits % 8 > 0 ? to[k * bits / 8] : 0U) | code << k * bits % 8);
        }
        test_replaced(q, node->in.id[0], &other, "unpacks its weights with",
                      order < ORDER_COUNT ? order_names[order]
                                          : "their top bit flipped, as if they were signed");
    }
}

static void test_scales(nn_search *q, const nn_node *node)
{
    static const char *const names[] = {
        "of the first block for all blocks of a row", "of the block before", "of the block after",
        "by block and then by row, instead of by row and then by block"};
    const nn_tensor *codes = nn_call_planned(&q->call, node->in.id[0]),
                    *scales = nn_call_planned(&q->call, node->in.id[1]);
    nn_tensor other = *scales;
    size_t count = nn_count(scales), rows = codes->shape.rank > 0 ? codes->shape.dim[0] : 0,
           blocks = rows > 0 ? count / rows : 0;
    if (!scales->data || blocks < 2 || !nn_search_alloc(q, &other))
        return;
    for (size_t way = 0; way < NN_LENGTH(names) && !nn_search_is_over(q); way++) {
        for (size_t k = 0; k < count; k++) {
            size_t row = k / blocks, b = k % blocks, first = row * blocks;
            const size_t sources[] = {first, first + (b + blocks - 1) % blocks,
                                      first + (b + 1) % blocks, b * rows + row};
            nn_move(NULL, &other, k, scales, sources[way], 1);
        }
        test_replaced(q, node->in.id[1], &other, "takes the scales", names[way]);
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
    const nn_layer *layer = q->call.layer;
    for (size_t n = 0; n < layer->node_count; n++) {
        const nn_node *node = &q->call.replay->graph->nodes[layer->first_node + n];
        if (node->op == &nn_op_dequantize_blocks) {
            test_codes(q, node);
            test_scales(q, node);
        }
    }
    test_loaded_nibbles(q);
}
