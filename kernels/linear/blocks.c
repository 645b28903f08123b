/* Weights of a few bits, with a scale for each `block` values of a row.
 *
 * DEQUANTIZE_BLOCKS (codes [N, blocks, bytes], scales [N * blocks], zero points?; bits, block,
 * depth) gives [N, depth] of (code - zero point) * scale. Codes are packed, the lowest bits first.
 * So are uint8 zero points, each row of them starting at a byte. Float zero points are like the
 * scales, and without any it is half the range.
 *
 * ALLOW_ROUNDING (x; block, alpha, beta) copies x. Its shadow allows for a back end that rounds
 * each value by alpha times the largest in its block, or beta times its own size. */
#include "kernels/lanes.h"

enum { CODES, SCALES, ZERO_POINTS };

typedef struct {
    size_t block, blocks, bits, zero_point_bytes;
} packing;

static nn_status check_count(nn_setup *s, const nn_tensor *t, size_t rows, size_t each,
                             const char *what)
{
    NN_REQUIRE(s, !t || (nn_count(t) % each == 0 && nn_count(t) / each == rows),
               "%s are %s, not %zu for each of %zu rows", what, nn_shape_text(&t->shape).text, each,
               rows);
    return NN_OK;
}

static nn_status prepare_blocks(nn_setup *s)
{
    const nn_linear_params *p = &s->params->linear;
    const nn_tensor *codes = s->in[CODES], *zeros = s->in[ZERO_POINTS];
    NN_REQUIRE(s, p->bits == 2 || p->bits == 4 || p->bits == 8, "codes cannot have %d bits",
               p->bits);
    NN_REQUIRE(s, p->depth > 0 && p->block > 0 && p->block % (8 / p->bits) == 0,
               "rows of %d cannot be packed in blocks of %d", p->depth, p->block);
    NN_REQUIRE(s, codes->type == NN_U8 && codes->shape.rank >= 2,
               "the codes are not rows of uint8");
    NN_TRY(nn_require_type(s, zeros, NN_FLOATS | NN_BIT(NN_U8), "the zero points"));

    packing *k;
    NN_NEW(s->arena, s->error, k, 1);
    size_t rows = codes->shape.dim[0], block = (size_t)p->block, bits = (size_t)p->bits;
    size_t blocks = ((size_t)p->depth - 1) / block + 1;
    *k = (packing){block, blocks, bits, (blocks - 1) / (8 / bits) + 1};
    NN_TRY(check_count(s, codes, rows, blocks * (block / (8 / bits)), "the codes"));
    NN_TRY(check_count(s, s->in[SCALES], rows, blocks, "the scales"));
    NN_TRY(check_count(s, zeros, rows, zeros && zeros->type == NN_U8 ? k->zero_point_bytes : blocks,
                       "the zero points"));
    s->state = k;
    s->units = rows * blocks;
    return nn_set_output(s, 0, NN_SHAPE(rows, (size_t)p->depth));
}

static unsigned code_at(const uint8_t *bytes, size_t bits, size_t n)
{
    return (unsigned)bytes[n * bits / 8] >> (n * bits % 8) & (NN_BIT(bits) - 1);
}

static nn_real zero_point_of(const nn_call *c, size_t block)
{
    const packing *k = c->state;
    const nn_tensor *zeros = c->in[ZERO_POINTS];
    if (!zeros)
        return nn_exact(NN_BIT(k->bits - 1));
    if (zeros->type != NN_U8)
        return nn_real_at(zeros, block);
    const uint8_t *row = (const uint8_t *)zeros->data + block / k->blocks * k->zero_point_bytes;
    return nn_exact(code_at(row, k->bits, block % k->blocks));
}

static nn_status run_blocks(const nn_call *c, size_t begin, size_t end)
{
    const packing *k = c->state;
    size_t depth = nn_last_dim(c->out[0]);
    for (size_t b = begin; b < end; b++) {
        const uint8_t *bytes = (const uint8_t *)c->in[CODES]->data + b * (k->block / (8 / k->bits));
        nn_real scale = nn_real_at(c->in[SCALES], b), zero = zero_point_of(c, b);
        size_t column = b % k->blocks * k->block, first = b / k->blocks * depth + column;
        for (size_t n = 0; n < k->block && column + n < depth; n++) {
            nn_real centred = {code_at(bytes, k->bits, n) - zero.value, zero.error};
            nn_store_real(c->math, c->out[0], first + n, nn_mul(c->math, centred, scale));
        }
    }
    return NN_OK;
}

const nn_op nn_op_dequantize_blocks = {
    .name = "DEQUANTIZE_BLOCKS",
    .inputs = {2, 3},
    .types = NN_FLOATS,
    .typed_input = SCALES,
    .family = NN_FAMILY_OTHER,
    .prepare = prepare_blocks,
    .run = run_blocks,
};

static nn_status prepare_allowance(nn_setup *s)
{
    const nn_tensor *x = s->in[0];
    NN_REQUIRE(s, s->params->linear.block > 0, "a block has %d values", s->params->linear.block);
    NN_TRY(nn_require_same_type(s, x, s->out[0]));
    s->units = nn_span(&x->shape, 0, x->shape.rank - 1);
    return nn_set_output(s, 0, x->shape);
}

static void allow_in_block(const nn_call *c, size_t first, size_t end)
{
    double peak = 0;
    for (size_t i = first; i < end; i++)
        peak = fmax(peak, fabs(nn_real_at(c->in[0], i).value));
    for (size_t i = first; i < end; i++) {
        nn_real x = nn_real_at(c->in[0], i);
        if (c->math->mode == NN_MATH_SHADOW)
            x.error += c->params->alpha * peak + c->params->beta * fabs(x.value);
        nn_store_real(c->math, c->out[0], i, x);
    }
}

static nn_status run_allowance(const nn_call *c, size_t begin, size_t end)
{
    size_t depth = nn_last_dim(c->in[0]), block = (size_t)c->params->linear.block;
    for (size_t r = begin; r < end; r++)
        for (size_t n = 0; n < depth; n += block)
            allow_in_block(c, r * depth + n, r * depth + (block < depth - n ? n + block : depth));
    return NN_OK;
}

const nn_op nn_op_allow_rounding = {
    .name = "ALLOW_ROUNDING",
    .types = NN_FLOATS,
    .family = NN_FAMILY_OTHER,
    .prepare = prepare_allowance,
    .run = run_allowance,
};
