/* A tile of outputs is A' [sum over channels of (G w G') * (B' x B)] A, with the matrices of Lavin
 * and Gray's "Fast Algorithms for Convolutional Neural Networks". Devices transform the weights
 * beforehand, so those are rounded once; every other step is the profile's. */
#include "kernels/linear/winograd.h"

enum { TAPS = 3, MOST_SIDE = 6 };

typedef struct {
    size_t tile, side;
    double input[MOST_SIDE][MOST_SIDE], output[MOST_SIDE][MOST_SIDE]; /* B' and A' */
    double filter[MOST_SIDE][TAPS];                                   /* G */
} transforms;

static const transforms by_two = {2,
                                  4,
                                  {{1, 0, -1, 0}, {0, 1, 1, 0}, {0, -1, 1, 0}, {0, 1, 0, -1}},
                                  {{1, 1, 1, 0}, {0, 1, -1, -1}},
                                  {{1, 0, 0}, {0.5, 0.5, 0.5}, {0.5, -0.5, 0.5}, {0, 0, 1}}};

static const transforms by_four = {
    4,
    6,
    {{4, 0, -5, 0, 1, 0},
     {0, -4, -4, 1, 1, 0},
     {0, 4, -4, -1, 1, 0},
     {0, -2, -1, 2, 1, 0},
     {0, 2, -1, -2, 1, 0},
     {0, 4, 0, -5, 0, 1}},
    {{1, 1, 1, 1, 1, 0}, {0, 1, -1, 2, -2, 0}, {0, 1, 1, 4, 4, 0}, {0, 1, -1, 8, -8, 1}},
    {{1.0 / 4, 0, 0},
     {-1.0 / 6, -1.0 / 6, -1.0 / 6},
     {-1.0 / 6, 1.0 / 6, -1.0 / 6},
     {1.0 / 24, 1.0 / 12, 1.0 / 6},
     {1.0 / 24, -1.0 / 12, 1.0 / 6},
     {0, 0, 1}}};

typedef struct {
    nn_real at[MOST_SIDE][MOST_SIDE];
} patch;

/* (matrix x)', so that twice over gives matrix x matrix'. */
static patch multiplied(const nn_math *math, const double matrix[][MOST_SIDE], size_t rows,
                        const patch *x, size_t side, size_t columns)
{
    patch y = {0};
    for (size_t i = 0; i < rows; i++)
        for (size_t j = 0; j < columns; j++)
            for (size_t k = 0; k < side; k++)
                if (matrix[i][k] != 0)
                    y.at[j][i] =
                        nn_add(math, y.at[j][i], nn_mul(math, nn_exact(matrix[i][k]), x->at[k][j]));
    return y;
}

static patch transformed(const nn_math *math, const double matrix[][MOST_SIDE], size_t rows,
                         const patch *x, size_t side)
{
    patch half = multiplied(math, matrix, rows, x, side, side);
    return multiplied(math, matrix, rows, &half, side, rows);
}

/* `at` is the tile's first output, with an input's channel. */
static patch input_patch(const nn_call *c, const transforms *t, nn_pixel at)
{
    const nn_geometry *g = &((const nn_linear_plan *)c->state)->geometry;
    const nn_tensor *x = c->in[NN_LINEAR_X];
    patch cells = {0};
    for (size_t i = 0; i < t->side; i++)
        for (size_t j = 0; j < t->side; j++) {
            nn_pixel cell = at;
            cell.row += i - (size_t)g->rows.before;
            cell.column += j - (size_t)g->columns.before;
            if (cell.row < g->rows.cells && cell.column < g->columns.cells)
                cells.at[i][j] = nn_real_at(x, nn_pixel_index(&x->shape, cell));
        }
    return transformed(c->math, t->input, t->side, &cells, t->side);
}

static nn_real filter_at(const nn_call *c, const transforms *t, size_t first, size_t i, size_t j)
{
    const nn_tensor *w = c->in[NN_LINEAR_WEIGHTS];
    double total = 0;
    for (size_t tap = 0; tap < (size_t)TAPS * TAPS; tap++)
        total += t->filter[i][tap / TAPS] * t->filter[j][tap % TAPS] *
                 nn_real_at(w, first + tap * nn_last_dim(w)).value;
    return nn_exact(nn_round(total, c->math->rules.accumulator, c->math->rules.weights));
}

static patch sum_channels(const nn_call *c, const transforms *t, const patch *inputs,
                          size_t channel)
{
    size_t depth = nn_last_dim(c->in[NN_LINEAR_WEIGHTS]);
    patch sums = {0};
    for (size_t i = 0; i < t->side; i++)
        for (size_t j = 0; j < t->side; j++) {
            nn_sum sum;
            nn_sum_start(&sum, c->math);
            for (size_t k = 0; k < depth; k++)
                nn_sum_mac(&sum, inputs[k].at[i][j],
                           filter_at(c, t, channel * TAPS * TAPS * depth + k, i, j));
            sums.at[i][j] = nn_sum_total(&sum);
        }
    return sums;
}

static void store_tile(const nn_call *c, const transforms *t, const patch *results, nn_pixel at)
{
    const nn_shape *shape = &c->out[0]->shape;
    for (size_t i = 0; i < t->tile && at.row + i < shape->dim[1]; i++)
        for (size_t j = 0; j < t->tile && at.column + j < shape->dim[2]; j++) {
            nn_pixel place = at;
            nn_real y = results->at[i][j];
            place.row += i;
            place.column += j;
            if (c->in[NN_LINEAR_BIAS])
                y = nn_add(c->math, y, nn_linear_real_bias(c, at.channel));
            nn_store_real(c->math, c->out[0], nn_pixel_index(shape, place),
                          nn_activate(c->math, y, c->params->activation));
        }
}

static nn_shape tiles_of(const nn_shape *output, size_t tile)
{
    return NN_SHAPE(output->dim[0], (output->dim[1] + tile - 1) / tile,
                    (output->dim[2] + tile - 1) / tile, 1);
}

static nn_status run_tiles(const nn_call *c, size_t begin, size_t end)
{
    const transforms *t = c->profile->matrix.winograd == 2 ? &by_two : &by_four;
    nn_shape tiles = tiles_of(&c->out[0]->shape, t->tile);
    patch *inputs = c->scratch;
    for (size_t unit = begin; unit < end; unit++) {
        nn_pixel at = nn_pixel_at(&tiles, unit);
        at.row *= t->tile;
        at.column *= t->tile;
        for (at.channel = 0; at.channel < nn_last_dim(c->in[NN_LINEAR_X]); at.channel++)
            inputs[at.channel] = input_patch(c, t, at);
        for (at.channel = 0; at.channel < nn_last_dim(c->out[0]); at.channel++) {
            patch sums = sum_channels(c, t, inputs, at.channel);
            patch results = transformed(c->math, t->output, t->tile, &sums, t->side);
            store_tile(c, t, &results, at);
        }
    }
    return NN_OK;
}

static bool is_plain_window(const nn_slide *slide)
{
    return slide->taps == TAPS && slide->stride == 1 && slide->dilation == 1;
}

void nn_offer_winograd(nn_setup *s)
{
    const nn_linear_plan *plan = s->state;
    size_t tile = (size_t)s->profile->matrix.winograd;
    if (tile == 0 || s->math->mode == NN_MATH_SHADOW || s->math->is_fixed ||
        !nn_is_float(s->in[NN_LINEAR_X]) || !nn_is_float(s->in[NN_LINEAR_WEIGHTS]) ||
        plan->groups != 1 || !is_plain_window(&plan->geometry.rows) ||
        !is_plain_window(&plan->geometry.columns) || plan->depth > SIZE_MAX / 4 / sizeof(patch))
        return;
    nn_shape tiles = tiles_of(&s->out[0]->shape, tile);
    s->run = run_tiles;
    s->units = nn_count(s->out[0]) > 0 ? nn_span(&tiles, 0, tiles.rank) : 0;
    s->scratch_bytes = plan->depth * sizeof(patch);
}
