/* The discrete Fourier transform of any length, in float64 and in n log n steps. */
#ifndef NN_KERNELS_SIGNAL_FOURIER_H
#define NN_KERNELS_SIGNAL_FOURIER_H

#include "kernels/kernel.h"

typedef struct {
    double re, im;
} nn_complex;

/* exp(-2 pi i k / n), exact on the axes. */
nn_complex nn_root_of_unity(uint64_t k, uint64_t n);

typedef struct {
    size_t length, padded;
    nn_complex *values; /* the first `length` are the signal, and then its transform */
    nn_complex *roots, *chirp, *filter;
} nn_fourier;

/* Reserves the scratch memory from which nn_start_fourier makes its tables. */
nn_status nn_reserve_fourier(nn_setup *s, size_t length);
nn_fourier nn_start_fourier(void *scratch, size_t length);

/* values[k] becomes the sum of values[n] * exp(-2 pi i k n / length). */
void nn_transform(const nn_fourier *f);

#endif
