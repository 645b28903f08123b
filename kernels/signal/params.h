/* Parameters that only this folder's operations take. */
#ifndef NN_KERNELS_SIGNAL_PARAMS_H
#define NN_KERNELS_SIGNAL_PARAMS_H

#include <stdbool.h>

typedef struct {
    bool inverse;           /* DFT */
    bool onesided;          /* DFT, STFT: the spectrum is the first half of a real signal's */
    bool periodic;          /* COSINE_WINDOW */
    double coefficients[3]; /* likewise */
} nn_signal_params;

#endif
