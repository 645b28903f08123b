#include "validate/generate/sums.h"

#include "kernels/ops.h"
#include "kernels/spatial/window.h"

#include <math.h>
#include <stdlib.h>

/* The largest sums leave the output's range, where a register that wraps shows and one that
 * saturates does not. That takes a swing: far out in the first terms, and back with the others.
 * Lower swings tell the register's width. */
typedef enum { LARGEST, SWING, SWING_BY_CHANNEL, HALF_SWING, QUARTER_SWING, COURSE_COUNT } course;

typedef struct {
    size_t place;  /* in x */
    double weight; /* less its zero point */
} term;

typedef struct {
    double weight;
    size_t number;
} ranked_channel;

typedef struct {
    const nn_node *node;
    nn_tensor *x;
    const nn_tensor *w, *bias, *y;
    nn_geometry geometry;
    size_t channels, depth, places; /* of the output; of one tap; of one channel's outputs */
    double low, high;               /* of x, less its zero point */
    term *terms;
    size_t count;
    bool *is_taken; /* by place in x */
} driver;

static double centred(const nn_tensor *t, size_t i)
{
    return nn_is_integer(t) ? (double)nn_centred_at(t, i) : nn_real_at(t, i).value;
}

static bool is_convolution(const driver *d)
{
    return d->node->op->family <= NN_FAMILY_DEPTHWISE_CONV;
}

/* Which weight an output channel has for an input channel of its group, at a tap. */
static size_t weight_index(const driver *d, size_t channel, size_t tap, size_t k)
{
    nn_family family = d->node->op->family;
    if (family == NN_FAMILY_DEPTHWISE_CONV)
        return tap * d->channels + channel;
    if (family == NN_FAMILY_BATCH_MATMUL && !d->node->params.linear.transpose_w)
        return k * d->channels + channel;
    return channel * (nn_count(d->w) / d->channels) + tap * d->depth + k;
}

static void list_terms(driver *d, size_t place, size_t channel, bool by_channel)
{
    d->count = 0;
    if (!is_convolution(d)) {
        for (size_t k = 0; k < d->depth; k++)
            d->terms[d->count++] =
                (term){place * d->depth + k, centred(d->w, weight_index(d, channel, 0, k))};
        return;
    }
    const nn_slide *down = &d->geometry.rows, *across = &d->geometry.columns;
    size_t line = place / across->positions, groups = nn_last_dim(d->x) / d->depth;
    nn_taps rows = nn_taps_at(down, line % down->positions);
    nn_taps columns = nn_taps_at(across, place % across->positions);
    size_t taps = rows.count * columns.count, first = channel / (d->channels / groups) * d->depth;
    for (; d->count < taps * d->depth; d->count++) {
        size_t tap = by_channel ? d->count % taps : d->count / d->depth;
        size_t k = by_channel ? d->count / taps : d->count % d->depth;
        size_t r = tap / columns.count, c = tap % columns.count;
        nn_pixel cell = {line / down->positions, rows.cell + r * down->dilation,
                         columns.cell + c * across->dilation, first + k};
        tap = (rows.first + r) * across->taps + columns.first + c;
        d->terms[d->count] = (term){nn_pixel_index(&d->x->shape, cell),
                                    centred(d->w, weight_index(d, channel, tap, k))};
    }
}

/* The input with which a term goes furthest up, or with `sign` -1 down. */
static double extreme(const driver *d, const term *t, double sign)
{
    return t->weight * sign > 0 ? d->high : t->weight == 0 ? fmax(d->low, 0) : d->low;
}

static void set_input(driver *d, const term *t, double value)
{
    nn_math math = {.rules.precision = NN_FORMAT_F32};
    if (nn_is_integer(d->x))
        nn_store_int(d->x, t->place, nn_to_int(round(value)) + d->x->quant.zero_point);
    else
        nn_store_real(&math, d->x, t->place, nn_exact(value));
    d->is_taken[t->place] = true;
}

/* The sum of products that puts the result in the middle of what the layer can give. */
static double middle_sum(const driver *d, size_t channel)
{
    double bias = d->bias && d->bias->data ? centred(d->bias, channel % nn_count(d->bias)) : 0;
    nn_bounds bounds = nn_activation_bounds(d->node->params.activation);
    if (!nn_is_quantized(d->x) || !nn_is_quantized(d->y))
        return nn_is_float(d->x) ? fmin(d->high, 0.5) - bias : 0;
    const nn_type_info *type = &nn_types[d->y->type];
    double unit =
        (double)d->x->quant.scale * nn_scale_of(d->w, d->w->quant.channels > 1 ? channel : 0);
    double step = d->y->quant.scale, zero = d->y->quant.zero_point;
    double middle = (fmax(bounds.low, ((double)type->min - zero) * step) +
                     fmin(bounds.high, ((double)type->max - zero) * step)) /
                    2;
    return middle / unit - (d->bias && nn_is_float(d->bias) ? bias / unit : bias);
}

static void swing(driver *d, double sign, double height, double target)
{
    double end = 0; /* of the sum, if all the terms that are left go back */
    for (const term *t = d->terms; t < d->terms + d->count; t++)
        end += t->weight * extreme(d, t, -sign) * height;
    for (const term *t = d->terms; t < d->terms + d->count; t++) {
        double back = extreme(d, t, -sign) * height, way = extreme(d, t, sign) * height - back;
        double share = way * t->weight != 0 ? (target - end) / (way * t->weight) : 0;
        set_input(d, t, back + way * fmin(fmax(share, 0), 1));
        end += t->weight * (centred(d->x, t->place) - back);
    }
}

static bool drive(driver *d, size_t place, size_t channel, size_t turn)
{
    course how = (course)(turn / 2 % COURSE_COUNT);
    double sign = turn % 2 ? -1 : 1;
    list_terms(d, place, channel, how == SWING_BY_CHANNEL);
    for (size_t k = 0; k < d->count; k++)
        if (d->is_taken[d->terms[k].place])
            return false;
    for (size_t k = 0; how == LARGEST && k < d->count; k++)
        set_input(d, &d->terms[k], extreme(d, &d->terms[k], sign));
    if (how != LARGEST)
        swing(d, sign,
              how == QUARTER_SWING ? 0.25
              : how == HALF_SWING  ? 0.5
                                   : 1,
              middle_sum(d, channel));
    return true;
}

static int by_weight(const void *a, const void *b)
{
    const ranked_channel *x = a, *y = b;
    return x->weight != y->weight ? (x->weight < y->weight ? 1 : -1)
                                  : (x->number > y->number ? 1 : -1);
}

static void rank_channels(const driver *d, ranked_channel *ranks)
{
    size_t taps = nn_count(d->w) / d->channels / d->depth;
    for (size_t c = 0; c < d->channels; c++) {
        ranks[c] = (ranked_channel){0, c};
        for (size_t k = 0; k < taps * d->depth; k++) {
            double weight = fabs(centred(d->w, weight_index(d, c, k / d->depth, k % d->depth)));
            ranks[c].weight += isfinite(weight) ? weight : 0;
        }
    }
    qsort(ranks, d->channels, sizeof *ranks, by_weight);
}

static bool measure(driver *d)
{
    const nn_shape *w = &d->w->shape, *x = &d->x->shape;
    const nn_params *params = &d->node->params;
    nn_family family = d->node->op->family;
    nn_error ignored;
    if (!d->w->data || nn_count(d->w) == 0 || nn_count(d->x) == 0 || d->x->quant.channels > 0)
        return false;
    if (!is_convolution(d)) {
        bool is_by_rows = family == NN_FAMILY_FULLY_CONNECTED || params->linear.transpose_w;
        if (w->rank != 2 || params->linear.transpose_x)
            return false;
        d->channels = w->dim[!is_by_rows];
        d->depth = w->dim[is_by_rows];
        d->places = nn_count(d->x) / d->depth;
        return true;
    }
    if (w->rank != 4 || x->rank != 4 ||
        nn_geometry_of(&params->window, x, w->dim[1], w->dim[2], &d->geometry, &ignored) != NN_OK)
        return false;
    d->channels = w->dim[family == NN_FAMILY_CONV ? 0 : 3];
    d->depth = family == NN_FAMILY_CONV ? w->dim[3] : 1;
    d->places = x->dim[0] * d->geometry.rows.positions * d->geometry.columns.positions;
    return x->dim[3] % d->depth == 0 && d->channels % (x->dim[3] / d->depth) == 0;
}

nn_status nn_drive_sums(const nn_plan *plan, const nn_node *node, int round, double reach,
                        nn_tensor *x, nn_arena *arena, nn_error *error)
{
    nn_family family = node->op->family;
    if (family > NN_FAMILY_BATCH_MATMUL || family == NN_FAMILY_TRANSPOSE_CONV || node->in.count < 2)
        return NN_OK;
    /* An ONNX layer gives the integers of its input their scale itself. */
    const nn_tensor *read = nn_plan_tensor(plan, node->in.id[0]);
    nn_tensor scaled = {x->type, x->shape, read->type == x->type ? read->quant : x->quant, x->data};
    bool has_bias = node->in.count > 2 && node->in.id[2] != NN_OMITTED;
    driver d = {node, &scaled, nn_plan_tensor(plan, node->in.id[1]),
                has_bias ? nn_plan_tensor(plan, node->in.id[2]) : NULL,
                nn_plan_tensor(plan, node->out.id[0])};
    if (!measure(&d))
        return NN_OK;
    d.low = nn_is_float(x) ? -reach : (double)(nn_types[x->type].min - scaled.quant.zero_point);
    d.high = nn_is_float(x) ? reach : (double)(nn_types[x->type].max - scaled.quant.zero_point);
    ranked_channel *ranks;
    NN_NEW(arena, error, ranks, d.channels);
    NN_NEW(arena, error, d.terms, nn_count(d.w) / d.channels);
    NN_NEW(arena, error, d.is_taken, nn_count(x));
    rank_channels(&d, ranks);

    /* From the middle, where no tap falls on padding. Each group of channels has inputs of its own.
     */
    size_t groups = is_convolution(&d) ? nn_last_dim(x) / d.depth : 1, driven = 0;
    size_t start = is_convolution(&d) ? d.places / 2 + d.geometry.columns.positions / 2 : 0;
    for (size_t k = 0; k < d.places * groups; k++) {
        size_t channel = groups > 1 ? k % groups * (d.channels / groups)
                                    : ranks[driven / (2 * COURSE_COUNT) % d.channels].number;
        driven += drive(&d, (start + k / groups) % d.places, channel, driven + (size_t)round);
    }
    return NN_OK;
}
