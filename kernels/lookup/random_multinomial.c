/* RANDOM_MULTINOMIAL (logits [batch, classes], count, seeds [2], position?) -> samples, position?
 *
 * Draws `count` classes for each row, with the probabilities softmax(logits). The generator is
 * Philox4x32-10, seeded as in TensorFlow. `position` is the state of a stream that goes on from run
 * to run. Without it every run starts afresh, and two zero seeds are replaced by the clock. */
#include "base/os.h"
#include "bf16/elementary.h"
#include "kernels/kernel.h"

#include <inttypes.h>
#include <math.h>

enum { LOGITS, COUNT, SEEDS, POSITION };
enum { SAMPLES, NEXT_POSITION };

typedef struct {
    uint64_t key, stream, position;
    uint32_t block[4];
    size_t drawn;
} generator;

static void next_block(generator *g)
{
    uint32_t key0 = (uint32_t)g->key, key1 = (uint32_t)(g->key >> 32), *c = g->block;
    c[0] = (uint32_t)g->position;
    c[1] = (uint32_t)(g->position >> 32);
    c[2] = (uint32_t)g->stream;
    c[3] = (uint32_t)(g->stream >> 32);
    for (int turn = 0; turn < 10; turn++) {
        uint64_t p = (uint64_t)0xD2511F53U * c[0], q = (uint64_t)0xCD9E8D57U * c[2];
        c[0] = (uint32_t)(q >> 32) ^ c[1] ^ key0;
        c[1] = (uint32_t)q;
        c[2] = (uint32_t)(p >> 32) ^ c[3] ^ key1;
        c[3] = (uint32_t)p;
        key0 += 0x9E3779B9U;
        key1 += 0xBB67AE85U;
    }
    g->position++;
}

/* 52 random bits in [0, 1). A block holds two such numbers. */
static double next_uniform(generator *g)
{
    size_t first = g->drawn++ % 2 * 2;
    if (first == 0)
        next_block(g);
    return (double)((uint64_t)(g->block[first] & 0xfffff) << 32 | g->block[first + 1]) * 0x1p-52;
}

static nn_status prepare(nn_setup *s)
{
    const nn_tensor *logits = s->in[LOGITS];
    NN_TRY(nn_require_rank(s, logits, 2, "the table of logits"));
    NN_REQUIRE(s, logits->shape.dim[1] > 0, "there are no classes to draw from");
    NN_TRY(nn_require_type(s, s->in[SEEDS], NN_INTEGERS, "the seeds"));
    NN_TRY(nn_require_shape(s, s->in[SEEDS], NN_SHAPE(2), "the list of seeds"));
    NN_TRY(nn_require_shape(s, s->in[POSITION], NN_SHAPE(1), "the stream's position"));
    NN_TRY(nn_require_type(s, s->out[SAMPLES], NN_INTEGERS, "the output"));

    int64_t count = -1;
    size_t given;
    NN_TRY(nn_read_ints(s, s->in[COUNT], &count, 1, &given));
    NN_REQUIRE(s, count >= 0 && count <= INT32_MAX, "%" PRId64 " samples cannot be drawn", count);
    s->scratch_bytes = logits->shape.dim[1] * sizeof(double);
    NN_TRY(nn_set_output(s, NEXT_POSITION, NN_SHAPE(1)));
    return nn_set_output(s, SAMPLES, NN_SHAPE(logits->shape.dim[0], (size_t)count));
}

/* The running sums of a row's weights. A logit that is not finite has none. */
static void accumulate(const nn_tensor *logits, size_t row, double *sums)
{
    size_t classes = logits->shape.dim[1];
    double largest = -INFINITY, total = 0;
    for (size_t k = 0; k < classes; k++) {
        sums[k] = nn_real_at(logits, row * classes + k).value;
        if (isfinite(sums[k]) && sums[k] > largest)
            largest = sums[k];
    }
    for (size_t k = 0; k < classes; k++) {
        total += isfinite(sums[k]) ? nn_exp64(sums[k] - largest) : 0;
        sums[k] = total;
    }
}

static size_t first_above(const double *sums, size_t classes, double level)
{
    size_t low = 0, high = classes - 1;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (sums[middle] > level)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static generator start_generator(const nn_call *c)
{
    generator g = {(uint64_t)nn_int_at(c->in[SEEDS], 0), (uint64_t)nn_int_at(c->in[SEEDS], 1)};
    if (c->in[POSITION])
        g.position = (uint64_t)nn_int_at(c->in[POSITION], 0);
    else if (g.key == 0 && g.stream == 0)
        g.key = nn_now_ns();
    return g;
}

static nn_status run(const nn_call *c, size_t begin, size_t end)
{
    (void)begin, (void)end;
    nn_tensor *samples = c->out[SAMPLES];
    size_t rows = samples->shape.dim[0], count = samples->shape.dim[1];
    size_t classes = c->in[LOGITS]->shape.dim[1];
    double *sums = c->scratch;
    generator g = start_generator(c);
    /* LiteRT sets aside 512 blocks for each sample, in rows rounded up to 4 samples. */
    uint64_t next = g.position + (uint64_t)rows * ((count + 3) / 4 * 4) * 512;
    if (c->out[NEXT_POSITION])
        nn_store_int(c->out[NEXT_POSITION], 0, (int64_t)(next & INT64_MAX));

    for (size_t row = 0; row < rows; row++) {
        accumulate(c->in[LOGITS], row, sums);
        double total = sums[classes - 1];
        NN_REQUIRE(c, total > 0, "row %zu has no finite logit", row);
        for (size_t k = 0; k < count; k++)
            nn_store_int(samples, row * count + k,
                         (int64_t)first_above(sums, classes, next_uniform(&g) * total));
    }
    return NN_OK;
}

const nn_op nn_op_random_multinomial = {
    .name = "RANDOM_MULTINOMIAL",
    .kind = NN_SAMPLES,
    .family = NN_FAMILY_OTHER,
    .inputs = {.min = 3, .max = 4},
    .outputs = {.min = 1, .max = 2},
    .types = NN_FLOATS | NN_QUANTIZED,
    .quantized_note = "samples from the logits' real values",
    .prepare = prepare,
    .run = run,
};
