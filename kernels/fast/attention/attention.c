/* A head's keys and values are staged once for all the queries that share them. Both products are
 * then a vector by a matrix. */
#include "kernels/fast/attention/attention.h"

#include "kernels/attention/causal_attention.h"
#include "kernels/fast/unweighted/loops.h"
#include "kernels/scratch.h"

#include <math.h>
#include <string.h>

/* The columns of the widest vector of floats, and those that a shadow takes together. */
enum { RUN = NN_WIDEST_VECTOR / sizeof(float), SHADOW_RUN = 8 };

/* [terms][stride], with room for a run to start at any column. `floats` serves results. */
typedef struct {
    size_t stride;
    float *floats;
    double *values, *errors;
    double
        dropped; /* a term below this share of the sum so far counts as error, as in nn_sum_add */
} matrix;

typedef struct {
    const nn_call *c;
    bool is_shadow;
    size_t first; /* element of the head in the caches */
    size_t staged;
    matrix keys, values;
    nn_real *query, *weights, *results;
    float *factors, *sums;
} head;

static size_t padded(size_t columns)
{
    return (columns + 2 * (size_t)RUN - 1) / RUN * RUN;
}

static void put(const head *h, const matrix *m, size_t term, size_t column, nn_real x)
{
    size_t at = term * m->stride + column;
    if (h->is_shadow) {
        m->values[at] = x.value;
        m->errors[at] = x.error;
    } else {
        m->floats[at] = (float)x.value;
    }
}

/* A run reads past the last column that is wanted, so zeros follow it. */
static void stage_up_to(head *h, size_t end, size_t size)
{
    const nn_tensor *keys = h->c->in[NN_ATTENTION_KEYS], *values = h->c->in[NN_ATTENTION_VALUES];
    if (end <= h->staged)
        return;
    for (size_t key = h->staged; key < end; key++) {
        for (size_t n = 0; n < size; n++) {
            put(h, &h->keys, n, key, nn_real_at(keys, h->first + key * size + n));
            put(h, &h->values, key, n, nn_real_at(values, h->first + key * size + n));
        }
        for (size_t n = size; n % RUN != 0; n++)
            put(h, &h->values, key, n, nn_exact(0));
    }
    for (size_t n = 0; n < size; n++)
        for (size_t key = end; key < end + RUN; key++)
            put(h, &h->keys, n, key, nn_exact(0));
    h->staged = end;
}

static void multiply_floats(const head *h, const nn_real *x, size_t terms, const matrix *m,
                            size_t first, size_t columns, nn_real *y)
{
    const nn_loops *loops = h->c->fast_state;
    for (size_t term = 0; term < terms; term++)
        h->factors[term] = (float)x[term].value;
    loops->multiply_row(h->factors, terms, m->floats + first, m->stride,
                        h->c->math->mode == NN_MATH_FUSED, columns, h->sums);
    for (size_t column = 0; column < columns; column++)
        y[column] = nn_exact(h->sums[column] + 0.0F); /* never -0 */
}

/* False if anything is not finite, since those bits depend on the order of the operands. */
static bool multiply_shadows(const nn_math *math, const nn_real *x, size_t terms, const matrix *m,
                             size_t first, size_t columns, nn_real *y)
{
    for (size_t column = 0; column < columns; column += SHADOW_RUN) {
        double totals[SHADOW_RUN] = {0}, magnitudes[SHADOW_RUN] = {0}, inherited[SHADOW_RUN] = {0};
        for (size_t term = 0; term < terms; term++) {
            const double *values = m->values + first + term * m->stride + column;
            const double *errors = m->errors + first + term * m->stride + column;
            double value = x[term].value, size = fabs(value), error = x[term].error;
            for (size_t n = 0; n < SHADOW_RUN; n++) {
                double magnitude = fabs(value * values[n]);
                inherited[n] += magnitude < m->dropped * fabs(totals[n]) ? magnitude : 0;
                totals[n] += value * values[n];
                magnitudes[n] += magnitude;
                inherited[n] += size * errors[n] + fabs(values[n]) * error + error * errors[n];
            }
        }
        for (size_t n = 0; n < SHADOW_RUN && column + n < columns; n++) {
            double most = magnitudes[n] + inherited[n];
            if (!(most < HUGE_VAL))
                return false;
            y[column + n] = (nn_real){totals[n], nn_sum_bound(math, terms, most) + inherited[n]};
        }
    }
    return true;
}

static bool multiply(const head *h, const nn_real *x, size_t terms, const matrix *m, size_t first,
                     size_t columns, nn_real *y)
{
    if (h->is_shadow)
        return multiply_shadows(h->c->math, x, terms, m, first, columns, y);
    multiply_floats(h, x, terms, m, first, columns, y);
    return true;
}

static bool attend(head *h, const nn_query *q)
{
    const nn_call *c = h->c;
    size_t first = (q->first_key - h->first) / q->size;
    stage_up_to(h, first + q->keys, q->size);
    for (size_t n = 0; n < q->size; n++)
        h->query[n] = nn_real_at(c->in[NN_ATTENTION_QUERIES], q->at + n);
    if (!multiply(h, h->query, q->size, &h->keys, first, q->keys, h->weights))
        return false;
    nn_weigh_products(c, q, h->weights);
    if (!multiply(h, h->weights, q->keys, &h->values, first * h->values.stride, q->size,
                  h->results))
        return false;
    for (size_t n = 0; n < q->size; n++)
        nn_store_real(c->math, c->out[0], q->at + n, h->results[n]);
    return true;
}

static size_t element_bytes(const nn_math *math)
{
    return math->mode == NN_MATH_SHADOW ? 2 * sizeof(double) : sizeof(float);
}

static matrix carve_matrix(void **spare, const nn_math *math, size_t terms, size_t columns)
{
    size_t count = terms * padded(columns);
    void *memory = nn_carve(spare, count, element_bytes(math));
    return math->mode == NN_MATH_SHADOW
               ? (matrix){padded(columns), NULL, memory, (double *)memory + count}
               : (matrix){padded(columns), memory};
}

/* A unit is one head of the caches. */
static nn_status run_heads(const nn_call *c, size_t begin, size_t end)
{
    const size_t *cache = c->in[NN_ATTENTION_KEYS]->shape.dim, room = cache[2], size = cache[3];
    size_t heads = (size_t)c->params->attention.heads, sharing = heads / cache[1];
    size_t steps = c->in[NN_ATTENTION_QUERIES]->shape.dim[1];
    void *spare = c->scratch;
    head h = {c, c->math->mode == NN_MATH_SHADOW};
    h.keys = carve_matrix(&spare, c->math, size, room);
    h.values = carve_matrix(&spare, c->math, room, size);
    h.values.dropped = nn_has_likely_bounds(c->math) ? c->math->unit : 0;
    h.factors = nn_carve(&spare, 2 * padded(size + room), sizeof(float));
    h.sums = h.factors + padded(size + room);
    h.query = nn_carve(&spare, 2 * size + room, sizeof(nn_real));
    h.results = h.query + size;
    h.weights = h.results + size;
    for (size_t unit = begin; unit < end; unit++) {
        h.first = unit * room * size;
        h.staged = 0;
        for (size_t step = 0; step < steps; step++)
            for (size_t n = 0; n < sharing; n++) {
                nn_query q;
                size_t row = unit / cache[1] * steps + step;
                NN_TRY(nn_find_query(c, row * heads + unit % cache[1] * sharing + n, &q));
                if (!attend(&h, &q))
                    nn_attend(c, &q, h.weights);
            }
    }
    return NN_OK;
}

static bool suits(const nn_setup *s)
{
    const nn_math *math = s->math;
    if (math->mode == NN_MATH_SHADOW)
        return true;
    const unsigned types = NN_FLOATS & ~NN_BIT(NN_F64);
    return nn_is_float32(math) && !nn_engine_adds(math) && math->order.lanes <= 1 &&
           nn_type_in(s->in[NN_ATTENTION_KEYS]->type, types) &&
           nn_type_in(s->in[NN_ATTENTION_VALUES]->type, types);
}

nn_status nn_plan_causal_attention(const nn_setup *s, nn_fast_plan *offer)
{
    const size_t *cache = s->in[NN_ATTENTION_KEYS]->shape.dim, room = cache[2], size = cache[3];
    if (!suits(s) || s->units == 0 || padded(room) > (SIZE_MAX >> 8) / padded(size))
        return NN_OK;
    offer->run = run_heads;
    offer->units = cache[0] * cache[1];
    offer->scratch_bytes = nn_carved_bytes(size * padded(room), element_bytes(s->math)) +
                           nn_carved_bytes(room * padded(size), element_bytes(s->math)) +
                           nn_carved_bytes(2 * padded(size + room), sizeof(float)) +
                           nn_carved_bytes(2 * size + room, sizeof(nn_real));
    offer->state = nn_loops_for(offer->isa);
    return NN_OK;
}
