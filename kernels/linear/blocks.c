/* Weights of a few bits, with a scale for each `block` values of a row.
 *
 * DEQUANTIZE_BLOCKS (codes [N, blocks, bytes], scales [N * blocks], zero points?; bits, block,
 * depth) gives [N, depth] of (code - zero point) * scale. Codes are packed, the lowest bits first.
 * So are uint8 zero points, each row of them starting at a byte. Float zero points are like the
 * scales, and without any it is half the range.
 *
 * ALLOW_ROUNDING (x; block) copies x, and marks where the model lets a back end round each block to
 * int8. For a device that does, its shadow has that rounding, or else its bound. With `beta`, the
 * model itself rounds there, and every shadow allows for that share of each value. */
#include "kernels/lanes.h"
#include "kernels/packed.h"

enum { CODES, SCALES, ZERO_POINTS };

static nn_status describe(const nn_params *params, const nn_tensor *const *in, nn_packed *packed,
                          nn_error *error)
{
    const nn_linear_params *p = &params->linear;
    NN_CHECK(error, in[CODES]->shape.rank >= 2, "the codes are not rows of uint8");
    NN_CHECK(error, p->bits > 0 && p->depth > 0 && p->block > 0,
             "rows of %d cannot be packed in blocks of %d codes of %d bits", p->depth, p->block,
             p->bits);
    *packed =
        (nn_packed){.bits = (size_t)p->bits, .depth = (size_t)p->depth, .block = (size_t)p->block};
    return nn_describe_packing(packed, in[CODES]->shape.dim[0], in[CODES], in[SCALES],
                               in[ZERO_POINTS], error);
}

static nn_status prepare_blocks(nn_setup *s)
{
    nn_packed packed;
    NN_TRY(nn_require_type(s, s->in[ZERO_POINTS], NN_FLOATS | NN_BIT(NN_U8), "the zero points"));
    NN_TRY(describe(s->params, s->in, &packed, s->error));
    size_t rows = s->in[CODES]->shape.dim[0];
    s->units = rows * packed.blocks;
    return nn_set_output(s, 0, NN_SHAPE(rows, packed.depth));
}

static nn_status run_blocks(const nn_call *c, size_t begin, size_t end)
{
    const nn_tensor *zeros = c->in[ZERO_POINTS];
    nn_packed p;
    NN_TRY(describe(c->params, c->in, &p, c->error));
    for (size_t b = begin; b < end; b++) {
        size_t row = b / p.blocks, column = b % p.blocks * p.block;
        nn_real scale = nn_real_at(c->in[SCALES], b);
        nn_real zero = zeros && zeros->type != NN_U8
                           ? nn_real_at(zeros, b)
                           : nn_exact(nn_packed_zero_point(&p, row, b % p.blocks));
        for (size_t n = column; n < column + p.block && n < p.depth; n++) {
            nn_real centred = {nn_code_at(p.codes + row * p.row_bytes, p.bits, n) - zero.value,
                               zero.error};
            nn_store_real(c->math, c->out[0], row * p.depth + n, nn_mul(c->math, centred, scale));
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

/* Half of peak / 127, and a little for the scale's own rounding. Asymmetric steps are finer. */
#define HALF_STEP (1.0 / 253)

/* The step, its inverse and their product with x are each rounded to float32, which decides ties.
 */
static nn_real in_steps_of(double step, nn_real x)
{
    if (!(step > 0x1p-126 && step < HUGE_VAL))
        return x;
    double steps = x.value / step;
    nn_real code =
        nn_stepwise(nn_round_even, (nn_real){steps, x.error / step + fabs(steps) * 0x1p-22});
    return (nn_real){code.value * (double)(float)step, code.error * step};
}

static void allow_in_block(const nn_call *c, size_t first, size_t end)
{
    double peak = 0;
    for (size_t i = first; i < end; i++)
        peak = fmax(peak, fabs(nn_real_at(c->in[0], i).value));
    for (size_t i = first; i < end; i++) {
        nn_real x = nn_real_at(c->in[0], i);
        if (c->params->beta > 0 || c->math->losses.int8_activations)
            x.error += peak * (c->params->beta > 0 ? c->params->beta : HALF_STEP);
        else
            x = in_steps_of(peak / 127, x);
        nn_store_real(c->math, c->out[0], i, x);
    }
}

static nn_status run_allowance(const nn_call *c, size_t begin, size_t end)
{
    size_t depth = nn_last_dim(c->in[0]), block = (size_t)c->params->linear.block;
    if (!c->math->losses.int8_activations && !c->math->losses.int8_blocks &&
        !(c->params->beta > 0 && c->out[0]->type == NN_SHADOW)) {
        nn_move(c->math, c->out[0], begin * depth, c->in[0], begin * depth, (end - begin) * depth);
        return NN_OK;
    }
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
