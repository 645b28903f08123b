/* LINEAR_ATTENTION (queries, keys, values, state?, decay?, rate?; heads, key_heads, value_heads,
 * scale) -> y, last state?, every state?
 *
 * The sequences are [batch, steps, heads * size], and the state S is [batch, value heads, key size,
 * value size], or zeros. Each step does:
 *
 *   S = exp(decay) S               by head or by row of S, if there is a decay
 *   S = S + k u'                   with u = rate (v - S'k) if there is a rate, and else u = v
 *   y = scale S'q
 *
 * Neighbouring heads share those of an operand that has fewer. */
#include "kernels/scratch.h"

#include <math.h>

enum { QUERIES, KEYS, VALUES, STATE, DECAY, RATE };
enum { RESULT, LAST_STATE, ALL_STATES };

typedef struct {
    size_t steps, key_size, value_size;
    size_t query_heads, key_heads, heads, result_heads; /* `heads` are the state's */
} geometry;

static nn_status measure(nn_setup *s, geometry *g)
{
    const nn_attention_params *p = &s->params->attention;
    const nn_shape *q = &s->in[QUERIES]->shape;
    NN_REQUIRE(s,
               p->heads > 0 && p->key_heads > 0 && p->value_heads > 0 &&
                   p->value_heads % p->key_heads == 0 &&
                   (p->heads % p->value_heads == 0 || p->value_heads % p->heads == 0),
               "%d query, %d key and %d value heads do not form groups", p->heads, p->key_heads,
               p->value_heads);
    NN_TRY(nn_require_rank(s, s->in[QUERIES], 3, "the queries"));
    *g = (geometry){q->dim[1],
                    q->dim[2] / (size_t)p->heads,
                    nn_last_dim(s->in[VALUES]) / (size_t)p->value_heads,
                    (size_t)p->heads,
                    (size_t)p->key_heads,
                    (size_t)p->value_heads};
    g->result_heads = g->heads > g->query_heads ? g->heads : g->query_heads;
    NN_REQUIRE(s, g->key_size > 0 && g->value_size > 0, "its heads are empty");
    NN_REQUIRE(s, nn_shape_fits(&NN_SHAPE(g->result_heads, g->key_size, g->value_size)),
               "its state is past any memory limit");
    return NN_OK;
}

static nn_status require_width(nn_setup *s, int k, size_t width, size_t other, const char *what)
{
    nn_shape shape = s->in[QUERIES]->shape;
    shape.dim[2] = s->in[k] && nn_last_dim(s->in[k]) == other ? other : width;
    return nn_require_shape(s, s->in[k], shape, what);
}

static nn_status prepare_linear_attention(nn_setup *s)
{
    geometry *g;
    NN_NEW(s->arena, s->error, g, 1);
    NN_TRY(measure(s, g));
    size_t batch = s->in[QUERIES]->shape.dim[0];
    size_t widths[] = {g->query_heads * g->key_size, g->key_heads * g->key_size,
                       g->heads * g->value_size};
    NN_TRY(require_width(s, QUERIES, widths[QUERIES], widths[QUERIES], "the queries"));
    NN_TRY(require_width(s, KEYS, widths[KEYS], widths[KEYS], "the keys"));
    NN_TRY(require_width(s, VALUES, widths[VALUES], widths[VALUES], "the values"));
    NN_TRY(require_width(s, DECAY, g->heads * g->key_size, g->heads, "the decay"));
    NN_TRY(require_width(s, RATE, g->heads, 1, "the rate"));
    nn_shape state = NN_SHAPE(batch, g->heads, g->key_size, g->value_size);
    NN_TRY(nn_require_shape(s, s->in[STATE], state, "the state"));
    NN_TRY(nn_set_output(s, LAST_STATE, state));
    NN_TRY(nn_set_output(s, ALL_STATES,
                         NN_SHAPE(batch, g->steps, g->heads, g->key_size, g->value_size)));
    s->state = g;
    s->units = g->steps > 0 || s->out[LAST_STATE] ? batch * g->heads * g->value_size : 0;
    NN_TRY(nn_reserve(s, s->units > 0 ? g->key_size : 0, sizeof(nn_real)));
    return nn_set_output(s, RESULT, NN_SHAPE(batch, g->steps, g->result_heads * g->value_size));
}

/* One column of one head's state; the columns do not meet.
 *
 * Bounds on single cells would grow exponentially under the delta rule, which does not make the
 * true error grow. So the cells carry no bound, and `error` bounds the column's Euclidean norm. */
typedef struct {
    size_t item, head, place;
    nn_real *cells;
    double error;
} column;

static void gather_errors(const geometry *g, column *s)
{
    double squares = 0;
    for (size_t i = 0; i < g->key_size; i++) {
        squares += s->cells[i].error * s->cells[i].error;
        s->cells[i].error = 0;
    }
    s->error += sqrt(squares);
}

/* The column times a query or a key, and a bound on that one's norm. */
static nn_real project(const nn_call *c, const column *s, int k, size_t first, double *norm)
{
    const geometry *g = c->state;
    nn_sum sum;
    nn_sum_start(&sum, c->math);
    *norm = 0;
    for (size_t i = 0; i < g->key_size; i++) {
        nn_real x = nn_real_at(c->in[k], first + i);
        nn_sum_mac(&sum, s->cells[i], x);
        *norm += (fabs(x.value) + x.error) * (fabs(x.value) + x.error);
    }
    *norm = sqrt(*norm);
    return nn_sum_total(&sum);
}

static void decay(const nn_call *c, column *s, size_t row)
{
    const geometry *g = c->state;
    size_t each = nn_last_dim(c->in[DECAY]) / g->heads;
    nn_real factor = nn_exact(1);
    double largest = 0;
    for (size_t i = 0; i < g->key_size; i++) {
        if (i < each)
            factor =
                nn_exp(c->math, nn_real_at(c->in[DECAY], (row * g->heads + s->head) * each + i));
        s->cells[i] = nn_mul(c->math, s->cells[i], factor);
        largest = fmax(largest, factor.value + factor.error);
    }
    s->error *= largest;
    gather_errors(g, s);
}

/* The delta rule multiplies an error by I - rate k k', whose norm is max(1, |1 - rate k'k|). */
static void update(const nn_call *c, column *s, size_t row)
{
    const geometry *g = c->state;
    size_t key = (row * g->key_heads + s->head / (g->heads / g->key_heads)) * g->key_size;
    nn_real u = nn_real_at(c->in[VALUES], (row * g->heads + s->head) * g->value_size + s->place);
    if (c->in[RATE]) {
        size_t rates = nn_last_dim(c->in[RATE]);
        nn_real rate = nn_real_at(c->in[RATE], row * rates + s->head % rates);
        double norm;
        u = nn_mul(c->math, rate, nn_sub(c->math, u, project(c, s, KEYS, key, &norm)));
        s->error *= fmax(1, fabs(1 - rate.value * norm * norm) + rate.error * norm * norm);
    }
    for (size_t i = 0; i < g->key_size; i++)
        s->cells[i] =
            nn_add(c->math, s->cells[i], nn_mul(c->math, nn_real_at(c->in[KEYS], key + i), u));
    gather_errors(g, s);
}

static void answer_queries(const nn_call *c, const column *s, size_t row)
{
    const geometry *g = c->state;
    const nn_math *math = c->math;
    float given = c->params->attention.scale;
    nn_real scale = given != 0
                        ? nn_exact(given)
                        : nn_div(math, nn_exact(1), nn_sqrt(math, nn_exact((double)g->key_size)));
    size_t served = g->result_heads / g->heads;
    for (size_t head = s->head * served; head < (s->head + 1) * served; head++) {
        size_t query = row * g->query_heads + head / (g->result_heads / g->query_heads);
        double norm;
        nn_real y = project(c, s, QUERIES, query * g->key_size, &norm);
        y.error += s->error > 0 ? s->error * norm : 0;
        nn_store_real(math, c->out[RESULT],
                      (row * g->result_heads + head) * g->value_size + s->place,
                      nn_mul(math, y, scale));
    }
}

static size_t cell_index(const geometry *g, const column *s, size_t matrices, size_t i)
{
    return ((matrices * g->heads + s->head) * g->key_size + i) * g->value_size + s->place;
}

static void store_column(const nn_call *c, const column *s, nn_tensor *to, size_t matrices)
{
    const geometry *g = c->state;
    double error = c->math->mode == NN_MATH_SHADOW ? s->error : 0;
    for (size_t i = 0; to && i < g->key_size; i++)
        nn_store_real(c->math, to, cell_index(g, s, matrices, i),
                      (nn_real){s->cells[i].value, error});
}

static nn_status run_linear_attention(const nn_call *c, size_t begin, size_t end)
{
    const geometry *g = c->state;
    for (size_t unit = begin; unit < end; unit++) {
        size_t matrix = unit / g->value_size;
        column s = {matrix / g->heads, matrix % g->heads, unit % g->value_size, c->scratch};
        for (size_t i = 0; i < g->key_size; i++)
            s.cells[i] =
                c->in[STATE] ? nn_real_at(c->in[STATE], cell_index(g, &s, s.item, i)) : nn_exact(0);
        gather_errors(g, &s);
        for (size_t row = s.item * g->steps; row < (s.item + 1) * g->steps; row++) {
            if (c->in[DECAY])
                decay(c, &s, row);
            update(c, &s, row);
            answer_queries(c, &s, row);
            store_column(c, &s, c->out[ALL_STATES], row);
        }
        store_column(c, &s, c->out[LAST_STATE], s.item);
    }
    return NN_OK;
}

const nn_op nn_op_linear_attention = {
    .name = "LINEAR_ATTENTION",
    .inputs = {3, 6},
    .outputs = {1, 3},
    .types = NN_FLOATS,
    .family = NN_FAMILY_OTHER,
    .prepare = prepare_linear_attention,
    .run = run_linear_attention,
};
