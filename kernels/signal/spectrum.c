/* Spectra. The last axis holds a real number, or a real and an imaginary part.
 *
 *   DFT (x, length?, axis?; axis, inverse, onesided)  cuts x to the length, or pads it with zeros
 *   STFT (x [N, samples, 1 or 2], step, window?, length?; onesided)  gives [N, frames, bins, 2]
 *   COMPLEX_ABS (x [..., 2])
 *
 * They compute in float64 under every profile, and round once, as LiteRT does. */
#include "kernels/lanes.h"
#include "kernels/move/operands.h"
#include "kernels/signal/fourier.h"

enum { SIGNAL, DFT_LENGTH, DFT_AXIS };
enum { FRAME_STEP = 1, FRAME_WINDOW, FRAME_LENGTH };

/* Rows of complex numbers. Those of a DFT lie `inner` apart, and a STFT's frames `step`. */
typedef struct {
    size_t length, given, bins, inner, frames, step;
    bool inverse, mirrors; /* the input is half of a real signal's spectrum */
    bool has_window;
} spectrum_plan;

static nn_status read_size(nn_setup *s, const nn_tensor *t, const char *what, size_t *size)
{
    int64_t value = (int64_t)*size;
    if (t)
        NN_TRY(nn_read_exactly(s, t, 1, what, &value));
    NN_REQUIRE(s, value > 0 && value <= NN_MAX_EXTENT, "%s is %lld", what, (long long)value);
    *size = (size_t)value;
    return NN_OK;
}

static nn_status start_spectrum(nn_setup *s, spectrum_plan **plan)
{
    const nn_tensor *x = s->in[SIGNAL];
    NN_REQUIRE(s, x->shape.rank >= 2 && (nn_last_dim(x) == 1 || nn_last_dim(x) == 2),
               "the input %s is no signal of real or complex numbers",
               nn_shape_text(&x->shape).text);
    NN_TRY(nn_require_type(s, s->out[0], NN_FLOATS | NN_QUANTIZED, "the output"));
    NN_NEW(s->arena, s->error, *plan, 1);
    s->state = *plan;
    return NN_OK;
}

static nn_status prepare_dft(nn_setup *s)
{
    const nn_signal_params *params = &s->params->signal;
    nn_shape y = s->in[SIGNAL]->shape;
    spectrum_plan *p = NULL;
    int axis;
    NN_TRY(start_spectrum(s, &p));
    NN_TRY(nn_read_one_axis(s, s->in[DFT_AXIS], y.rank, &axis));
    NN_REQUIRE(s, axis < y.rank - 1, "the last axis holds the parts of a number, not a signal");
    *p = (spectrum_plan){.given = y.dim[axis],
                         .inner = nn_span(&y, axis + 1, y.rank - 1),
                         .frames = 1,
                         .inverse = params->inverse,
                         .mirrors = params->inverse && params->onesided};
    p->length = p->mirrors && p->given > 0 ? 2 * (p->given - 1) : p->given;
    NN_TRY(read_size(s, s->in[DFT_LENGTH], "the length", &p->length));
    NN_TRY(nn_reserve_fourier(s, p->length));
    p->bins = params->onesided && !params->inverse ? p->length / 2 + 1 : p->length;
    s->units = nn_span(&y, 0, axis) * p->inner;
    y.dim[axis] = p->bins;
    y.dim[y.rank - 1] = p->mirrors ? 1 : 2;
    return nn_set_output(s, 0, y);
}

static nn_status prepare_stft(nn_setup *s)
{
    const nn_shape *x = &s->in[SIGNAL]->shape;
    const nn_tensor *window = s->in[FRAME_WINDOW];
    spectrum_plan *p = NULL;
    NN_TRY(start_spectrum(s, &p));
    NN_TRY(nn_require_rank(s, s->in[SIGNAL], 3, "the signal"));
    *p = (spectrum_plan){.length = window ? nn_count(window) : x->dim[1],
                         .given = x->dim[1],
                         .inner = 1,
                         .has_window = window != NULL};
    NN_TRY(read_size(s, s->in[FRAME_STEP], "the step", &p->step));
    NN_TRY(read_size(s, s->in[FRAME_LENGTH], "the length of a frame", &p->length));
    NN_TRY(nn_require_shape(s, window, NN_SHAPE(p->length), "the window"));
    NN_REQUIRE(s, p->length <= p->given, "a frame of %zu does not fit into %zu samples", p->length,
               p->given);
    NN_TRY(nn_reserve_fourier(s, p->length));
    p->frames = (p->given - p->length) / p->step + 1;
    p->bins = s->params->signal.onesided ? p->length / 2 + 1 : p->length;
    s->units = x->dim[0] * p->frames;
    return nn_set_output(s, 0, NN_SHAPE(x->dim[0], p->frames, p->bins, 2));
}

/* Loads a row, conjugated for an inverse transform. Returns the bound on each sum. */
static double load_row(const nn_call *c, size_t row, nn_complex *values)
{
    const spectrum_plan *p = c->state;
    const nn_tensor *x = c->in[SIGNAL];
    size_t parts = nn_last_dim(x), start = row % p->frames * p->step, item = row / p->frames;
    size_t first = (item / p->inner * p->given + start) * p->inner + item % p->inner;
    double magnitude = 0, inherited = 0;
    for (size_t n = 0; n < p->length; n++) {
        size_t source = p->mirrors && 2 * n > p->length ? p->length - n : n;
        nn_real part[2] = {{0}};
        for (size_t k = 0; k < parts && source < p->given; k++) {
            part[k] = nn_real_at(x, (first + source * p->inner) * parts + k);
            if (p->has_window)
                part[k] = nn_mul(c->math, part[k], nn_real_at(c->in[FRAME_WINDOW], n));
            magnitude += fabs(part[k].value);
            inherited += part[k].error;
        }
        bool conjugates = p->inverse && source == n;
        values[n] = (nn_complex){part[0].value, conjugates ? -part[1].value : part[1].value};
    }
    if (c->math->mode != NN_MATH_SHADOW)
        return 0;
    /* That of the plain sum, in which each root of unity is a function's result. Where the
     * length is no power of two, Bluestein's three chirps each round an angle of up to pi * length.
     */
    size_t terms = parts * p->length + NN_FUNCTION_ROUNDINGS;
    terms += p->length & (p->length - 1) ? 10 * p->length : 0;
    return inherited + nn_sum_bound(c->math, terms, magnitude + inherited);
}

static nn_status run_spectrum(const nn_call *c, size_t begin, size_t end)
{
    const spectrum_plan *p = c->state;
    nn_fourier f = nn_start_fourier(c->scratch, p->length);
    size_t parts = nn_last_dim(c->out[0]);
    double divisor = p->inverse ? (double)p->length : 1;
    for (size_t row = begin; row < end; row++) {
        double bound = load_row(c, row, f.values) / divisor;
        nn_transform(&f);
        for (size_t k = 0; k < p->bins; k++) {
            size_t at = ((row / p->inner * p->bins + k) * p->inner + row % p->inner) * parts;
            nn_complex y = f.values[k];
            /* A trace of rounding here would decide between the phases pi and -pi. */
            bool is_real = nn_last_dim(c->in[SIGNAL]) == 1 && 2 * k % p->length == 0;
            double imaginary = is_real ? 0 : p->inverse ? -y.im : y.im;
            nn_store_real(c->math, c->out[0], at, (nn_real){y.re / divisor, bound});
            if (parts == 2)
                nn_store_real(c->math, c->out[0], at + 1, (nn_real){imaginary / divisor, bound});
        }
    }
    return NN_OK;
}

const nn_op nn_op_dft = {
    .name = "DFT",
    .inputs = {1, 3},
    .types = NN_FLOATS | NN_QUANTIZED,
    .family = NN_FAMILY_OTHER,
    .prepare = prepare_dft,
    .run = run_spectrum,
};

const nn_op nn_op_stft = {
    .name = "STFT",
    .inputs = {2, 4},
    .types = NN_FLOATS | NN_QUANTIZED,
    .family = NN_FAMILY_OTHER,
    .prepare = prepare_stft,
    .run = run_spectrum,
};

static nn_status prepare_complex_abs(nn_setup *s)
{
    nn_shape y = s->in[0]->shape;
    NN_REQUIRE(s, nn_last_dim(s->in[0]) == 2, "the input %s has no complex numbers",
               nn_shape_text(&y).text);
    NN_TRY(nn_require_same_type(s, s->in[0], s->out[0]));
    y.rank--;
    return nn_set_output(s, 0, y);
}

/* Scaled by a power of two, so that no square overflows. */
static double length_of(double a, double b)
{
    if (isinf(a) || isinf(b))
        return HUGE_VAL;
    int exponent = 0;
    if (!isnan(a) && !isnan(b))
        frexp(fmax(fabs(a), fabs(b)), &exponent);
    a = ldexp(a, -exponent);
    b = ldexp(b, -exponent);
    return ldexp(sqrt(a * a + b * b), exponent);
}

static nn_real complex_abs_at(const nn_call *c, size_t i)
{
    nn_real re = nn_real_at(c->in[0], 2 * i), im = nn_real_at(c->in[0], 2 * i + 1);
    nn_real y = {length_of(re.value, im.value), length_of(re.error, im.error)};
    return nn_function(c->math, y, y.value, 1);
}

const nn_op nn_op_complex_abs = {
    .name = "COMPLEX_ABS",
    .types = NN_FLOATS | NN_QUANTIZED,
    .family = NN_FAMILY_OTHER,
    .prepare = prepare_complex_abs,
    .real_at = complex_abs_at,
};
