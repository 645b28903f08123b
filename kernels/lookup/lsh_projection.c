/* LSH_PROJECTION (x, seeds [hashes, bits], weights?) -> int32.
 *
 * Each seed gives a bit: 1 if the sum over the rows of x of weight * hash is positive. The hash is
 * the signed fingerprint of the seed as a float32 and then the row's bytes, both little-endian. */
#include "kernels/kernel.h"
#include "kernels/lookup/fingerprint.h"

#include <string.h>

enum { INPUT, SEEDS, WEIGHTS };
enum { SEED_BYTES = 4, MAX_BITS = 32 };

static size_t row_bytes(const nn_tensor *x)
{
    return nn_span(&x->shape, 1, x->shape.rank) * nn_types[x->type].size;
}

static nn_status prepare(nn_setup *s)
{
    const nn_tensor *x = s->in[INPUT], *seeds = s->in[SEEDS];
    if (x->type == NN_SHADOW)
        return nn_fail(s->error, NN_UNSUPPORTED, "an unrounded input has no bytes to hash");
    NN_REQUIRE(s, x->shape.rank > 0 && nn_count(x) > 0, "an input of shape %s has no rows to hash",
               nn_shape_text(&x->shape).text);
    NN_TRY(nn_require_type(s, seeds, NN_FLOATS, "the seeds"));
    NN_TRY(nn_require_rank(s, seeds, 2, "the table of seeds"));
    NN_TRY(nn_require_shape(s, s->in[WEIGHTS], NN_SHAPE(x->shape.dim[0]), "the list of weights"));
    NN_TRY(nn_require_type(s, s->out[0], NN_BIT(NN_I32), "the output"));
    NN_REQUIRE(s, seeds->shape.dim[1] <= MAX_BITS, "a hash has %zu bits, and at most %d fit",
               seeds->shape.dim[1], MAX_BITS);

    bool is_dense = s->params->lookup.projection == NN_PROJECTION_DENSE;
    s->scratch_bytes = SEED_BYTES + row_bytes(x);
    return nn_set_output(s, 0, NN_SHAPE(is_dense ? nn_count(seeds) : seeds->shape.dim[0]));
}

static void copy_little_endian(unsigned char *to, const void *from, size_t bytes, size_t word_size)
{
    const union {
        uint16_t word;
        unsigned char first_byte;
    } probe = {1};
    size_t flip = probe.first_byte ? 0 : word_size - 1;
    for (size_t i = 0; i < bytes; i++)
        to[i] = ((const unsigned char *)from)[i ^ flip];
}

static bool bit_of(const nn_call *c, size_t seed_index)
{
    const nn_tensor *x = c->in[INPUT], *weights = c->in[WEIGHTS];
    unsigned char *message = c->scratch;
    size_t bytes = row_bytes(x);
    float seed = (float)nn_real_at(c->in[SEEDS], seed_index).value;
    copy_little_endian(message, &seed, SEED_BYTES, SEED_BYTES);

    double sum = 0;
    for (size_t row = 0; row < x->shape.dim[0]; row++) {
        copy_little_endian(message + SEED_BYTES, (const char *)x->data + row * bytes, bytes,
                           nn_types[x->type].size);
        uint64_t bits = nn_fingerprint64(message, SEED_BYTES + bytes);
        int64_t hash;
        memcpy(&hash, &bits, sizeof hash);
        sum += (weights ? nn_real_at(weights, row).value : 1) * (double)hash;
    }
    return sum > 0;
}

static int64_t projection_at(const nn_call *c, size_t i)
{
    nn_projection projection = c->params->lookup.projection;
    if (projection == NN_PROJECTION_DENSE)
        return bit_of(c, i);
    size_t bits = c->in[SEEDS]->shape.dim[1];
    uint32_t number = projection == NN_PROJECTION_SPARSE ? (uint32_t)i : 0;
    for (size_t k = 0; k < bits; k++)
        number = number << 1 | bit_of(c, i * bits + k);
    return nn_wrap(number, 32);
}

const nn_op nn_op_lsh_projection = {
    .name = "LSH_PROJECTION",
    .kind = NN_DECIDES,
    .family = NN_FAMILY_OTHER,
    .inputs = {.min = 2, .max = 3},
    .types = NN_NUMBERS,
    .quantized_note = "hashes the stored bytes",
    .prepare = prepare,
    .int_at = projection_at,
};
