/* Threads split the columns. Each tile of weights is unpacked once for a chunk of rows. */
#include "kernels/fast/packed/product.h"

#include "kernels/fast/packed/tiles.h"
#include "kernels/fast/unweighted/plans.h"
#include "kernels/linear/linear.h"
#include "kernels/packed.h"
#include "kernels/scratch.h"

#include <math.h>
#include <string.h>

enum { CHUNK_ROWS = 132, SHADOW_CHUNK_ROWS = 72, CACHE_LINE = 64 };
/* The shadow's products: of the values, of their magnitudes, and of the input's bounds. */
enum { VALUES, MAGNITUDES, ERRORS, MOST_PLANES };

typedef struct {
    nn_tile_kernels kernels;
    size_t terms, tiles; /* of a tile, which lies within one block; and tiles along a row */
    size_t rows, chunk_rows;
    size_t planes, element_size;
    const nn_loops *loops; /* NULL unless the input, the bias and the output are float32 */
    nn_float_store store;
} product_plan;

/* Some rows of the input, staged tile by tile, and their sums in one panel of columns. */
typedef struct {
    const nn_call *c;
    const product_plan *plan;
    const nn_packed *weights;
    nn_tile *tile;
    unsigned char *x[MOST_PLANES], *sums[MOST_PLANES];
    size_t first_row, rows, first_column, columns;
    bool has_errors, is_float32;
} chunk;

static void stage_value(chunk *k, size_t at, nn_real x)
{
    if (k->plan->planes == 1) {
        ((float *)(void *)k->x[VALUES])[at] = (float)x.value;
        return;
    }
    ((double *)(void *)k->x[VALUES])[at] = x.value;
    ((double *)(void *)k->x[MAGNITUDES])[at] = fabs(x.value);
    k->is_float32 = k->is_float32 && (double)(float)x.value == x.value;
    k->has_errors = k->has_errors || x.error > 0;
    if (k->plan->planes > ERRORS)
        ((double *)(void *)k->x[ERRORS])[at] = x.error > 0 ? x.error : 0;
}

static void stage_rows(chunk *k)
{
    size_t depth = k->weights->depth, terms = k->plan->terms;
    k->has_errors = false;
    k->is_float32 = true;
    for (size_t row = 0; row < k->rows; row++)
        for (size_t tile = 0, first = 0; first < depth; tile++, first += terms) {
            const nn_tensor *x = k->c->in[NN_LINEAR_X];
            size_t to = (tile * k->rows + row) * NN_TILE_TERMS,
                   from = (k->first_row + row) * depth + first;
            size_t count = nn_smaller(terms, depth - first);
            if (k->plan->loops)
                memcpy(k->x[VALUES] + to * sizeof(float), (const float *)x->data + from,
                       count * sizeof(float));
            else
                for (size_t n = 0; n < count; n++)
                    stage_value(k, to + n, nn_real_at(x, from + n));
        }
}

/* All but subnormal, infinite and NaN scales are moved bits. */
static float half_value(uint16_t word)
{
    uint32_t magnitude = word & 0x7fffU;
    uint32_t wide = (uint32_t)(word & 0x8000U) << 16 | (magnitude + ((127U - 15) << 10)) << 13;
    float value;
    memcpy(&value, &wide, sizeof value);
    return magnitude - 0x400 < 0x7800 ? value : (float)nn_f16_value(word);
}

static bool can_transpose(const chunk *k, size_t words)
{
    const nn_tile_kernels *kernels = &k->plan->kernels;
    return kernels->transpose && k->columns == kernels->width && words == NN_LINE_WORDS;
}

static void read_scales(const chunk *k, size_t block)
{
    const nn_packed *p = k->weights;
    const size_t width = k->plan->kernels.width,
                 count = nn_smaller(NN_LINE_WORDS, p->blocks - block);
    size_t first = k->first_column * p->blocks + block;
    float *to = k->tile->scales;
    if (p->scale_type == NN_F32 && can_transpose(k, count)) {
        k->plan->kernels.transpose((const float *)p->scales + first, p->blocks * sizeof(float), to);
        return;
    }
    for (size_t column = 0; column < k->columns; column++, first += p->blocks)
        for (size_t n = 0; n < count; n++)
            to[n * width + column] = p->scale_type == NN_F32 ? ((const float *)p->scales)[first + n]
                                     : p->scale_type == NN_F16
                                         ? half_value(((const uint16_t *)p->scales)[first + n])
                                         : nn_packed_scale(p, k->first_column + column, block + n);
}

static void read_block(const chunk *k, size_t block)
{
    if (block % NN_LINE_WORDS == 0)
        read_scales(k, block);
    if (k->weights->zero_points || block == 0)
        nn_packed_zero_points(k->weights, k->first_column, k->columns, block, k->tile->zeros);
}

static void read_words(const chunk *k, const uint8_t *bytes, size_t words)
{
    const size_t width = k->plan->kernels.width, stride = k->weights->row_bytes;
    uint32_t *to = k->tile->words;
    if (can_transpose(k, words)) {
        k->plan->kernels.transpose(bytes, stride, to);
        return;
    }
    for (const uint32_t *end = to + k->columns; to < end; to++, bytes += stride)
        for (size_t n = 0; n < words; n++) {
            const uint8_t *b = bytes + 4 * n;
            to[n * width] =
                b[0] | (uint32_t)b[1] << 8 | (uint32_t)b[2] << 16 | (uint32_t)b[3] << 24;
        }
}

/* A panel reads more rows at once than a processor's own prefetcher follows. So each tile asks for
 * its share of the next panel's bytes, which lie in one run. */
static void fetch_ahead(const void *panel, size_t panel_bytes, size_t tile, size_t tiles)
{
#ifdef __GNUC__
    size_t share = panel_bytes / tiles;
    for (size_t at = 0; at < share; at += CACHE_LINE)
        /* NOLINTNEXTLINE(performance-no-int-to-ptr): the last panel has no next one. */
        __builtin_prefetch((const void *)((uintptr_t)panel + panel_bytes + tile * share + at), 0,
                           2);
#else
    (void)panel, (void)panel_bytes, (void)tile, (void)tiles;
#endif
}

static void unpack_tile(const chunk *k, size_t tile)
{
    const nn_packed *p = k->weights;
    const nn_tile_kernels *kernels = &k->plan->kernels;
    size_t terms = k->plan->terms, first = tile * terms;
    size_t scale_bytes = p->blocks * nn_types[p->scale_type].size;
    const uint8_t *panel = p->codes + k->first_column * p->row_bytes;
    size_t word = first * p->bits / 32;
    fetch_ahead(panel, kernels->width * p->row_bytes, tile, k->plan->tiles);
    fetch_ahead((const char *)p->scales + k->first_column * scale_bytes,
                kernels->width * scale_bytes, tile, k->plan->tiles);
    if (first % p->block == 0)
        read_block(k, first / p->block);
    if (word % NN_LINE_WORDS == 0)
        read_words(k, panel + 4 * word, nn_smaller(NN_LINE_WORDS, p->row_bytes / 4 - word));
    uint32_t top_bits = UINT32_MAX / (NN_BIT(p->bits) - 1) << (p->bits - 1);
    kernels->unpack(k->tile,
                    &(nn_tile_codes){word % NN_LINE_WORDS, first / p->block % NN_LINE_WORDS,
                                     p->bits, terms, p->is_signed ? top_bits : 0});
    nn_round_unpacked(p, k->tile->floats, terms * kernels->width);
    nn_round_to_bfp16(p, k->tile->floats, terms, kernels->width);
    if (k->plan->planes > 1)
        kernels->widen(k->tile, terms);
}

static void multiply_panel(const chunk *k)
{
    const product_plan *plan = k->plan;
    size_t planes = plan->planes == 1 ? 1 : k->has_errors ? MOST_PLANES : ERRORS;
    for (size_t plane = 0; plane < planes; plane++)
        memset(k->sums[plane], 0, k->rows * plan->kernels.width * plan->element_size);
    for (size_t tile = 0; tile < plan->tiles; tile++) {
        unpack_tile(k, tile);
        for (size_t plane = 0; plane < planes; plane++) {
            nn_tile_product product = {
                k->x[plane] + tile * k->rows * NN_TILE_TERMS * plan->element_size,
                k->sums[plane],
                k->rows,
                nn_smaller(plan->terms, k->weights->depth - tile * plan->terms),
                .takes_magnitudes = plane != VALUES,
                .fuses = plan->planes == 1 ? k->c->math->mode == NN_MATH_FUSED
                                           : k->is_float32 && plane != ERRORS};
            (plan->planes == 1 ? plan->kernels.add_floats : plan->kernels.add_doubles)(k->tile,
                                                                                       &product);
        }
    }
}

static nn_real total_at(const chunk *k, size_t at, size_t channel)
{
    const nn_call *c = k->c;
    bool has_bias = c->in[NN_LINEAR_BIAS] != NULL;
    if (k->plan->planes == 1) {
        nn_real total =
            nn_exact(((const float *)(void *)k->sums[VALUES])[at] + 0.0F); /* never -0 */
        return has_bias ? nn_add(c->math, total, nn_linear_real_bias(c, channel)) : total;
    }
    nn_sum sum;
    nn_sum_start_products(&sum, c->math);
    if (has_bias)
        nn_sum_bias(&sum, nn_linear_real_bias(c, channel));
    sum.total = ((const double *)(void *)k->sums[VALUES])[at];
    sum.magnitude = ((const double *)(void *)k->sums[MAGNITUDES])[at];
    sum.inherited_error = k->has_errors ? ((const double *)(void *)k->sums[ERRORS])[at] : 0;
    sum.terms = k->weights->depth;
    nn_sum_settle(&sum);
    return nn_sum_total(&sum);
}

static void store_floats(const chunk *k)
{
    const nn_tensor *bias = k->c->in[NN_LINEAR_BIAS], *y = k->c->out[0];
    const nn_map sum = {NN_MAP_ADD, {.store = k->plan->store}};
    float biases[NN_WIDEST_TILE] = {0}; /* never -0, so that no sum is */
    for (size_t n = 0; bias && n < k->columns; n++)
        biases[n] += ((const float *)bias->data)[k->first_column + n];
    for (size_t row = 0; row < k->rows; row++)
        nn_map_floats(k->plan->loops, &sum,
                      (const float *)(void *)k->sums[VALUES] + row * k->plan->kernels.width, biases,
                      (float *)y->data + (k->first_row + row) * nn_last_dim(y) + k->first_column,
                      k->columns);
}

static void store_panel(const chunk *k)
{
    const nn_call *c = k->c;
    size_t channels = nn_last_dim(c->out[0]);
    for (size_t row = 0; row < k->rows; row++)
        for (size_t n = 0; n < k->columns; n++) {
            nn_real y = total_at(k, row * k->plan->kernels.width + n, k->first_column + n);
            if (c->params->activation != NN_ACTIVATION_NONE)
                y = nn_activate(c->math, y, c->params->activation);
            nn_store_real(c->math, c->out[0], (k->first_row + row) * channels + k->first_column + n,
                          y);
        }
}

/* Both are multiples of a cache line. */
static size_t staged_bytes(const product_plan *plan)
{
    return plan->tiles * plan->chunk_rows * NN_TILE_TERMS * plan->element_size;
}

static size_t sum_bytes(const product_plan *plan)
{
    return plan->chunk_rows * NN_WIDEST_TILE * plan->element_size;
}

static nn_status run_product(const nn_call *c, size_t begin, size_t end)
{
    const product_plan *plan = c->fast_state;
    size_t width = plan->kernels.width, channels = nn_last_dim(c->out[0]);
    void *spare = c->scratch;
    chunk k = {c, plan, c->in[NN_LINEAR_WEIGHTS]->data, nn_carve(&spare, 1, sizeof(nn_tile))};
    /* The last panel leaves some columns as they were. */
    memset(k.tile, 0, offsetof(nn_tile, floats));
    for (size_t plane = 0; plane < MOST_PLANES; plane++) {
        k.sums[plane] = nn_carve(&spare, plane < plan->planes ? sum_bytes(plan) : 0, 1);
        k.x[plane] = nn_carve(&spare, plane < plan->planes ? staged_bytes(plan) : 0, 1);
    }
    for (; k.first_row < plan->rows; k.first_row += k.rows) {
        k.rows = nn_smaller(plan->chunk_rows, plan->rows - k.first_row);
        stage_rows(&k);
        for (size_t panel = begin; panel < end; panel++) {
            k.first_column = panel * width;
            k.columns = nn_smaller(width, channels - k.first_column);
            multiply_panel(&k);
            (plan->loops ? store_floats : store_panel)(&k);
        }
    }
    return NN_OK;
}

static bool adds_one_by_one(const nn_setup *s)
{
    const nn_math *math = s->math;
    const nn_tensor *x = s->in[NN_LINEAR_X];
    if (math->order.bias_first && s->in[NN_LINEAR_BIAS])
        return false;
    if (math->mode == NN_MATH_SHADOW)
        return s->out[0]->type == NN_SHADOW;
    return nn_is_float32(math) && !nn_engine_adds(math) && math->order.lanes <= 1 &&
           nn_type_in(x->type, NN_FLOATS & ~NN_BIT(NN_F64));
}

nn_status nn_plan_packed_product(const nn_setup *s, nn_fast_plan *offer)
{
    const nn_tensor *x = s->in[NN_LINEAR_X], *w = s->in[NN_LINEAR_WEIGHTS];
    const nn_packed *packed = w->data;
    if (w->type != NN_PACKED || !packed || packed->block % (NN_TILE_TERMS / 2) != 0 ||
        packed->depth > SIZE_MAX >> 16 || !adds_one_by_one(s))
        return NN_OK;
    bool is_shadow = s->math->mode == NN_MATH_SHADOW;
    product_plan *plan;
    NN_NEW(s->arena, s->error, plan, 1);
    *plan = (product_plan){nn_tile_kernels_for(offer->isa),
                           .terms = packed->block % NN_TILE_TERMS == 0 ? NN_TILE_TERMS
                                                                       : NN_TILE_TERMS / 2,
                           .rows = nn_count(x) / packed->depth,
                           .planes = !is_shadow             ? 1
                                     : x->type == NN_SHADOW ? MOST_PLANES
                                                            : ERRORS,
                           .element_size = is_shadow ? sizeof(double) : sizeof(float)};
    plan->tiles = (packed->depth - 1) / plan->terms + 1;
    plan->chunk_rows = nn_smaller(plan->rows, is_shadow ? SHADOW_CHUNK_ROWS : CHUNK_ROWS);
    const nn_tensor *bias = s->in[NN_LINEAR_BIAS];
    if ((!bias || bias->type == NN_F32) &&
        nn_computes_floats(s, s->params->activation, &plan->store))
        plan->loops = nn_loops_for(offer->isa);
    offer->run = run_product;
    offer->state = plan;
    offer->units = (w->shape.dim[0] + plan->kernels.width - 1) / plan->kernels.width;
    offer->scratch_bytes = sizeof(nn_tile) + plan->planes * (staged_bytes(plan) + sum_bytes(plan));
    return NN_OK;
}
