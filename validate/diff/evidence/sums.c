/* The error of a layer that is one sum of K terms. B is the sum of their magnitudes, v the result
 * and u the accumulator's unit roundoff. In any order the error is within (K + 2) u B, which for a
 * long or narrow sum is no test, so its root mean square is limited too. */
#include "validate/diff/evidence/allowance.h"

#include "kernels/registry.h"

bool nn_weights_of_channel(const nn_op *op, const nn_tensor *weights, size_t channel,
                           nn_strip *strip, size_t *count)
{
    if (op->kind != NN_COMPUTES || !weights->data || weights->shape.rank < 2 ||
        nn_count(weights) == 0)
        return false;
    switch (op->family) {
    case NN_FAMILY_CONV:
    case NN_FAMILY_TRANSPOSE_CONV:
    case NN_FAMILY_FULLY_CONNECTED:
        *count = nn_count(weights) / weights->shape.dim[0];
        *strip = (nn_strip){weights, channel * *count, 1};
        return channel < weights->shape.dim[0];
    case NN_FAMILY_DEPTHWISE_CONV:
        *count = nn_count(weights) / nn_last_dim(weights);
        *strip = (nn_strip){weights, channel, nn_last_dim(weights)};
        return channel < nn_last_dim(weights);
    default: return false;
    }
}

size_t nn_count_terms(const nn_op *op, const nn_variant *operands, size_t count)
{
    const nn_tensor *x = &operands->in[0];
    nn_strip strip;
    size_t terms = 0;
    if (nn_weights_of_channel(op, &operands->in[1], 0, &strip, &terms))
        return terms;
    if (count == 0 || x->shape.rank < 1)
        return 0;
    if (op->family == NN_FAMILY_MEAN || op->family == NN_FAMILY_SUM)
        return nn_count(x) / count;
    if (op->family == NN_FAMILY_BATCH_MATMUL && x->shape.rank >= 2)
        return x->shape.dim[x->shape.rank - (operands->params.linear.transpose_x ? 2 : 1)];
    return 0;
}

double nn_magnitude_at(const nn_estimate *e, size_t i)
{
    return e->at[i].error * 0x1p24 / (double)(e->terms + 1);
}

/* TOSA allows a variance of 1.6 K (u B)^2. Terms of one sign may also all round one way, as equal
 * ones do, and those that a tensor core cuts: up to u v each, and a third of that on average. */
static void expect_float32(nn_estimate *e, bool quantizes_input)
{
    double terms = (double)e->terms;
    /* A dynamic-range layer's bound is K half steps of its input, which are uniform. */
    e->typical.of_bound = (quantizes_input ? 2 : 1) * sqrt(1.6 * (terms + 1)) / (terms + 2);
    e->typical.of_result = terms * 0x1p-24 / 3;
}

/* Each addition errs by at most u times its partial sum, and these wander from 0 to v: the squares
 * add up to about B^2 + K v^2 / 3. The root of that is over twice the true deviation for terms of
 * random signs, which leaves room for the runs of one sign in trained weights. */
static void bound_narrow_sum(nn_estimate *e, nn_format inside, double least)
{
    enum { DEVIATIONS = 8 };
    double unit = nn_unit_roundoff(inside, NN_NEAREST_EVEN), terms = (double)e->terms;
    for (size_t i = 0; i < e->count; i++) {
        double magnitude = nn_magnitude_at(e, i), v = e->at[i].value - e->zero;
        double typical = unit * sqrt(magnitude * magnitude + terms * v * v / 3);
        e->at[i].error = fmin(DEVIATIONS * typical, (terms + 2) * unit * magnitude) +
                         sqrt(terms) * least + e->at[i].error;
    }
    e->typical = (nn_typical_error){.of_bound = 1 / fmin(DEVIATIONS, terms / 2 + 1)};
}

/* Each term is off by its own share, independently of all but its neighbours. */
static void bound_terms(nn_estimate *e, double share)
{
    for (size_t i = 0; i < e->count; i++)
        e->at[i].error += share * nn_magnitude_at(e, i);
    e->typical = (nn_typical_error){1 / sqrt((double)e->terms), .of_result = share / 2};
}

/* A trained model has a few huge activations, whose blocks make most of the bound. Its K terms then
 * average out only as (sum of e)^2 / (sum of e^2) would, e being each input's own bound. The same
 * holds for the few ties of a known rounding. */
static nn_status expect_rounded_blocks(nn_estimate *e, const nn_tensor *x, nn_arena *arena,
                                       nn_error *error)
{
    size_t rows = e->count / e->channels;
    double *by_row;
    if (x->type != NN_SHADOW || nn_count(x) != rows * e->terms)
        return NN_OK;
    NN_NEW(arena, error, by_row, rows);
    for (size_t row = 0; row < rows; row++) {
        double sum = 0, squares = 0;
        for (size_t k = row * e->terms; k < (row + 1) * e->terms; k++) {
            double bound = ((const nn_real *)x->data)[k].error;
            sum += bound;
            squares += bound * bound;
        }
        by_row[row] = fmax(sqrt(1.6 * squares) / sum, e->typical.of_bound);
    }
    e->typical.by_row = by_row;
    return NN_OK;
}

/* Twice the weights' root sum of squares covers any four inputs, or one input in nine at six
 * standard deviations. */
void nn_bound_input_steps(const nn_op *op, const nn_variant *operands, double doubt, nn_estimate *e)
{
    nn_strip strip;
    size_t count;
    double unit = e->format ? 1 : nn_scale_of(&e->like, 0);
    for (size_t c = 0;
         c < e->channels && nn_weights_of_channel(op, &operands->in[1], c, &strip, &count); c++) {
        double squares = 0;
        for (size_t k = 0; k < count; k++) {
            double weight = nn_real_at(&operands->in[1], strip.first + k * strip.stride).value;
            squares += weight * weight;
        }
        for (size_t i = c; i < e->count; i += e->channels)
            e->at[i].error += 2 * sqrt(squares) * doubt / unit;
    }
}

bool nn_suits_winograd(const nn_replay *replay, const nn_node *node)
{
    const nn_window *window = &node->params.window;
    if (node->op != &nn_op_conv_2d && node->op != &nn_op_depthwise_conv_2d)
        return false;
    const nn_shape *filter = &nn_plan_tensor(replay->plan, node->in.id[1])->shape;
    return filter->rank == 4 && (filter->dim[1] > 1 || filter->dim[2] > 1) &&
           window->rows.stride <= 1 && window->columns.stride <= 1 && window->rows.dilation <= 1 &&
           window->columns.dilation <= 1;
}

/* A tile's large inputs spill into all its outputs, so B is a channel's largest, or its root mean
 * square. Simulated in float32, in roundings of B, at 27, 576 and 4,608 terms:
 *
 *   F(4x4, 3x3)   root mean square 4.9, 1.4, 1.1    largest 53, 11, 9.2
 *   F(6x6, 3x3)                    13, 3.0, 2.2             135, 21, 15
 *
 * The curves below lie over those of F(6x6); F(4x4) gets half. */
static nn_status bound_winograd(nn_estimate *e, int tile, nn_format inside, nn_arena *arena,
                                nn_error *error)
{
    double *largest, *typical, root = sqrt((double)e->terms);
    double unit = nn_unit_roundoff(inside, NN_NEAREST_EVEN) * (tile > 4 ? 1 : 0.5);
    NN_NEW(arena, error, largest, e->channels);
    NN_NEW(arena, error, typical, e->channels);
    for (size_t i = 0; i < e->count; i++) {
        double magnitude = nn_magnitude_at(e, i);
        largest[i % e->channels] = fmax(largest[i % e->channels], magnitude);
        typical[i % e->channels] += magnitude * magnitude;
    }
    for (size_t c = 0; c < e->channels; c++)
        typical[c] =
            (3 + 75 / root) * unit * sqrt(typical[c] * (double)e->channels / (double)e->count);
    for (size_t i = 0; i < e->count; i++)
        e->at[i].error = (16 + 700 / root) * unit * largest[i % e->channels];
    e->typical = (nn_typical_error){.by_channel = typical};
    return NN_OK;
}

nn_status nn_bound_sums(const nn_op *op, const nn_variant *operands, const nn_accuracy *accuracy,
                        nn_arena *arena, nn_error *error, nn_estimate *e)
{
    nn_format inside = accuracy->inside ? accuracy->inside : NN_FORMAT_F32;
    bool quantizes_input =
        e->format && nn_is_integer(&operands->in[1]) && op->family <= NN_FAMILY_BATCH_MATMUL;
    expect_float32(e, quantizes_input);
    if (quantizes_input)
        return NN_OK;
    if ((accuracy->int8_activations || accuracy->int8_blocks) && inside == NN_FORMAT_F32 &&
        accuracy->of_terms == 0)
        return expect_rounded_blocks(e, &operands->in[0], arena, error);
    if (accuracy->winograd > 0)
        return bound_winograd(e, accuracy->winograd, inside, arena, error);
    if (inside != NN_FORMAT_F32) {
        double least = nn_smallest_normal(inside) / (e->format ? 1 : nn_scale_of(&e->like, 0));
        bound_narrow_sum(
            e, inside, least * (accuracy->flushes ? 1 : nn_unit_roundoff(inside, NN_NEAREST_EVEN)));
    } else if (accuracy->of_terms > 0) {
        bound_terms(e, accuracy->of_terms);
    }
    return NN_OK;
}
