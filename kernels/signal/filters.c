/* What weighs a signal or its spectrum.
 *
 * COSINE_WINDOW (size; coefficients, periodic) is c0 - c1 cos(t) + c2 cos(2 t), with t from 0 to
 * 2 pi. A periodic window leaves out that end.
 *
 * MEL_WEIGHT_MATRIX (bands, DFT length, sample rate, lowest Hz, highest Hz) gives [bins, bands]: a
 * triangle for each band, with its corners on whole bins, as ONNX places them. */
#include "bf16/elementary.h"
#include "kernels/lanes.h"
#include "kernels/move/operands.h"
#include "kernels/signal/fourier.h"

enum { BANDS, DFT_POINTS, SAMPLE_RATE, LOWEST_HERTZ, HIGHEST_HERTZ };

static nn_status read_count(nn_setup *s, size_t k, const char *what, size_t *count)
{
    int64_t value;
    NN_TRY(nn_read_exactly(s, s->in[k], 1, what, &value));
    NN_REQUIRE(s, value >= 0 && value <= INT32_MAX, "%s is %lld", what, (long long)value);
    *count = (size_t)value;
    return NN_OK;
}

static nn_status prepare_cosine_window(nn_setup *s)
{
    size_t size;
    NN_TRY(nn_require_type(s, s->out[0], NN_FLOATS, "the output"));
    NN_TRY(read_count(s, 0, "the size", &size));
    return nn_set_output(s, 0, NN_SHAPE(size));
}

static nn_real cosine_window_at(const nn_call *c, size_t i)
{
    const double *weight = c->params->signal.coefficients;
    size_t period = nn_count(c->out[0]) - !c->params->signal.periodic;
    if (period == 0)
        return nn_exact(NAN); /* 0 / 0 in the definition */
    double value = weight[0] - weight[1] * nn_root_of_unity(i, period).re +
                   weight[2] * nn_root_of_unity(2 * (uint64_t)i, period).re;
    /* An angle of up to 2 pi, rounded three times, costs as much again as the cosine does. */
    return nn_widen(c->math, nn_exact(value), 2 * NN_FUNCTION_ROUNDINGS,
                    fabs(weight[0]) + fabs(weight[1]) + 2 * fabs(weight[2]));
}

const nn_op nn_op_cosine_window = {
    .name = "COSINE_WINDOW",
    .types = NN_BIT(NN_I32) | NN_BIT(NN_I64),
    .family = NN_FAMILY_OTHER,
    .prepare = prepare_cosine_window,
    .real_at = cosine_window_at,
};

static nn_status prepare_mel_matrix(nn_setup *s)
{
    size_t bands, points, rate;
    NN_TRY(nn_require_type(s, s->out[0], NN_FLOATS, "the output"));
    NN_TRY(read_count(s, BANDS, "the number of bands", &bands));
    NN_TRY(read_count(s, DFT_POINTS, "the DFT's length", &points));
    NN_TRY(read_count(s, SAMPLE_RATE, "the sample rate", &rate));
    NN_REQUIRE(s, rate > 0, "the sample rate is 0");
    NN_REQUIRE(s, nn_count(s->in[LOWEST_HERTZ]) == 1 && nn_count(s->in[HIGHEST_HERTZ]) == 1,
               "its edges are not single values");
    return nn_set_output(s, 0, NN_SHAPE(points / 2 + 1, bands));
}

/* The corners are evenly spaced in log(1 + hertz / 700), and stop a step short of the top. */
static double corner_bin(const nn_call *c, size_t corner)
{
    double low = nn_log1p64(nn_real_at(c->in[LOWEST_HERTZ], 0).value / 700);
    double high = nn_log1p64(nn_real_at(c->in[HIGHEST_HERTZ], 0).value / 700);
    double step = (high - low) / ((double)nn_last_dim(c->out[0]) + 2);
    double hertz = 700 * nn_expm1_64(low + (double)corner * step);
    return floor(((double)nn_int_at(c->in[DFT_POINTS], 0) + 1) * hertz /
                 (double)nn_int_at(c->in[SAMPLE_RATE], 0));
}

static nn_real mel_weight_at(const nn_call *c, size_t i)
{
    size_t bands = nn_last_dim(c->out[0]), band = i % bands, row = i / bands;
    double bin = (double)row, peak = corner_bin(c, band + 1);
    if (bin == peak)
        return nn_exact(1);
    double foot = corner_bin(c, bin < peak ? band : band + 2);
    if (bin < peak ? bin <= foot : bin >= foot)
        return nn_exact(0);
    return nn_div(c->math, nn_exact(bin - foot), nn_exact(peak - foot));
}

const nn_op nn_op_mel_weight_matrix = {
    .name = "MEL_WEIGHT_MATRIX",
    .inputs = {5, 5},
    .types = NN_FLOATS,
    .typed_input = LOWEST_HERTZ,
    .family = NN_FAMILY_OTHER,
    .prepare = prepare_mel_matrix,
    .real_at = mel_weight_at,
};
