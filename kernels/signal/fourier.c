/* A power of two takes radix-2 butterflies. Any other length is a convolution with a chirp, done
 * with those (Bluestein). */
#include "kernels/signal/fourier.h"

#include "bf16/elementary.h"
#include "kernels/scratch.h"

#define TWO_PI 6.28318530717958647693

nn_complex nn_root_of_unity(uint64_t k, uint64_t n)
{
    static const nn_complex on_axes[] = {{1, 0}, {0, -1}, {-1, 0}, {0, 1}};
    k %= n;
    if (4 * k % n == 0)
        return on_axes[4 * k / n];
    double angle = TWO_PI * (double)k / (double)n;
    return (nn_complex){nn_cos64(angle), -nn_sin64(angle)};
}

static nn_complex times(nn_complex a, nn_complex b)
{
    return (nn_complex){a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

static nn_complex conjugate(nn_complex a)
{
    return (nn_complex){a.re, -a.im};
}

static size_t padded_length(size_t length)
{
    size_t least = (length & (length - 1)) == 0 ? length : 2 * length, padded = 1;
    while (padded < least)
        padded *= 2;
    return padded;
}

static void butterflies(const nn_fourier *f, nn_complex *v)
{
    size_t n = f->padded;
    for (size_t i = 1, reversed = 0; i < n; i++) {
        size_t bit = n / 2;
        for (; reversed & bit; bit /= 2)
            reversed ^= bit;
        reversed |= bit;
        if (i < reversed) {
            nn_complex kept = v[i];
            v[i] = v[reversed];
            v[reversed] = kept;
        }
    }
    for (size_t half = 1; half < n; half *= 2)
        for (size_t first = 0, step = n / 2 / half; first < n; first += 2 * half)
            for (size_t k = 0; k < half; k++) {
                nn_complex a = v[first + k], b = times(v[first + half + k], f->roots[k * step]);
                v[first + k] = (nn_complex){a.re + b.re, a.im + b.im};
                v[first + half + k] = (nn_complex){a.re - b.re, a.im - b.im};
            }
}

nn_status nn_reserve_fourier(nn_setup *s, size_t length)
{
    if (length > (size_t)1 << 28)
        return nn_fail(s->error, NN_LIMIT, "a transform of %zu points is past the limit of 2^28",
                       length);
    size_t padded = padded_length(length);
    return nn_reserve(s, 2 * padded + padded / 2 + length, sizeof(nn_complex));
}

nn_fourier nn_start_fourier(void *scratch, size_t length)
{
    nn_fourier f = {length, padded_length(length), scratch};
    f.filter = f.values + f.padded;
    f.roots = f.filter + f.padded;
    f.chirp = f.roots + f.padded / 2;
    for (size_t k = 0; k < f.padded / 2; k++)
        f.roots[k] = nn_root_of_unity(k, f.padded);
    if (f.padded == length)
        return f;
    for (size_t k = 0; k < f.padded; k++)
        f.filter[k] = (nn_complex){0};
    for (size_t k = 0; k < length; k++) {
        f.chirp[k] = nn_root_of_unity((uint64_t)k * k, 2 * (uint64_t)length);
        f.filter[k] = f.filter[k > 0 ? f.padded - k : 0] = conjugate(f.chirp[k]);
    }
    butterflies(&f, f.filter);
    return f;
}

void nn_transform(const nn_fourier *f)
{
    nn_complex *v = f->values;
    if (f->padded == f->length) {
        butterflies(f, v);
        return;
    }
    for (size_t k = 0; k < f->padded; k++)
        v[k] = k < f->length ? times(v[k], f->chirp[k]) : (nn_complex){0};
    butterflies(f, v);
    for (size_t k = 0; k < f->padded; k++)
        v[k] = conjugate(times(v[k], f->filter[k]));
    butterflies(f, v);
    double share = 1 / (double)f->padded;
    for (size_t k = 0; k < f->length; k++)
        v[k] = times((nn_complex){v[k].re * share, -v[k].im * share}, f->chirp[k]);
}
