/* Fast kernels of the normalizations in float32. */
#include "kernels/fast/unweighted/rows.h"

enum { INPUT, GAMMA, BETA };
enum { RESULT, MEAN, INVERSE };

/* Leaves the means in of_row[0], and returns each value less its row's, which is in work[0]. */
static const float *centre(const nn_row_group *g)
{
    float *means = g->of_row[0];
    g->loops->sum_rows(g->x, NULL, false, g->rows, g->length, means);
    for (size_t row = 0; row < g->rows; row++)
        means[row] /= (float)g->length;
    nn_combine_by_row(g, NN_MAP_SUB, g->x, means, g->work[2], g->work[0]);
    return g->work[0];
}

static float *sum_squares(const nn_row_group *g, const float *values)
{
    g->loops->sum_rows(values, values, g->call->math->mode == NN_MATH_FUSED, g->rows, g->length,
                       g->of_row[1]);
    return g->of_row[1];
}

static float *find_deviations(const nn_row_group *g, const float *centred)
{
    float *sums = sum_squares(g, centred);
    for (size_t row = 0; row < g->rows; row++)
        sums[row] = sqrtf(sums[row] / (float)g->length + g->call->params->epsilon);
    return sums;
}

static void combine_by_column(const nn_row_group *g, nn_map_kind kind, const float *a,
                              const nn_tensor *b, float *y)
{
    size_t bytes = g->length * sizeof *a, total = g->rows * bytes;
    char *repeated = memcpy(g->work[2], b->data, bytes);
    for (size_t done = bytes; done < total; done *= 2)
        memcpy(repeated + done, repeated, nn_smaller(done, total - done));
    nn_combine_rows(g, kind, a, g->work[2], y);
}

static void normalize_layer(const nn_row_group *g)
{
    const nn_call *c = g->call;
    bool has_mean = c->op == &nn_op_layer_normalization;
    const float *centred = has_mean ? centre(g) : g->x;
    float *inverses = find_deviations(g, centred);
    for (size_t row = 0; row < g->rows; row++) {
        inverses[row] = 1 / inverses[row];
        if (c->out[MEAN])
            nn_store_real(c->math, c->out[MEAN], g->first + row,
                          nn_exact(has_mean ? g->of_row[0][row] : 0));
        if (c->out[INVERSE])
            nn_store_real(c->math, c->out[INVERSE], g->first + row, nn_exact(inverses[row]));
    }
    float *y = c->in[GAMMA] || c->in[BETA] ? g->work[1] : g->y;
    nn_combine_by_row(g, NN_MAP_MUL, centred, inverses, g->work[2], y);
    if (c->in[GAMMA]) {
        y = c->in[BETA] ? g->work[0] : g->y;
        combine_by_column(g, NN_MAP_MUL, g->work[1], c->in[GAMMA], y);
    }
    if (c->in[BETA])
        combine_by_column(g, NN_MAP_ADD, y, c->in[BETA], g->y);
}

static const float *of_channels(const nn_row_group *g, const nn_tensor *t)
{
    for (size_t row = 0; row < g->rows; row++)
        g->of_row[0][row] = ((const float *)t->data)[(g->first + row) % nn_count(t)];
    return g->of_row[0];
}

static void normalize_instance(const nn_row_group *g)
{
    float *const *work = g->work;
    const float *sigmas = find_deviations(g, centre(g));
    nn_combine_by_row(g, NN_MAP_MUL, work[0], of_channels(g, g->call->in[GAMMA]), work[2], work[1]);
    nn_combine_by_row(g, NN_MAP_DIV, work[1], sigmas, work[2], work[0]);
    nn_combine_by_row(g, NN_MAP_ADD, work[0], of_channels(g, g->call->in[BETA]), work[2], g->y);
}

static void normalize_length(const nn_row_group *g)
{
    float *norms = sum_squares(g, g->x);
    for (size_t row = 0; row < g->rows; row++) {
        double norm = nn_max(nn_exact(sqrtf(norms[row])), nn_exact(g->call->params->epsilon)).value;
        norms[row] = norm == 0 ? 1 : (float)norm;
    }
    nn_combine_by_row(g, NN_MAP_DIV, g->x, norms, g->work[2], g->y);
}

static nn_status plan_layer(const nn_setup *s, nn_fast_plan *offer)
{
    const nn_shape *x = &s->in[INPUT]->shape;
    int axis = s->params->axis + (s->params->axis < 0 ? x->rank : 0);
    size_t length = nn_span(x, axis, x->rank);
    for (size_t k = GAMMA; k <= BETA; k++) {
        const nn_shape *shape = s->in[k] ? &s->in[k]->shape : NULL;
        int outer = shape && shape->rank > x->rank - axis ? shape->rank - (x->rank - axis) : 0;
        if (shape && (nn_span(shape, 0, outer) != 1 || nn_count(s->in[k]) != length))
            return NN_OK;
    }
    return nn_accept_rows(s, (nn_rows){s->units, length, 1}, normalize_layer, offer);
}

nn_status nn_plan_float_normalization(const nn_setup *s, nn_fast_plan *offer)
{
    if (s->op->family != NN_FAMILY_NORMALIZATION)
        return NN_OK;
    for (size_t k = 1; k < s->in_count; k++)
        if (s->in[k] && s->in[k]->type != NN_F32)
            return NN_OK;
    if (s->op == &nn_op_layer_normalization || s->op == &nn_op_rms_normalization)
        return plan_layer(s, offer);
    if (s->op != &nn_op_instance_normalization && s->op != &nn_op_l2_normalization)
        return NN_OK;
    return nn_accept_rows(s, *(const nn_rows *)s->state,
                          s->op == &nn_op_l2_normalization ? normalize_length : normalize_instance,
                          offer);
}
