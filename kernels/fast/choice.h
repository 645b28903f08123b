/* Offers an operation to the fast kernels. */
#ifndef NN_KERNELS_FAST_CHOICE_H
#define NN_KERNELS_FAST_CHOICE_H

#include "kernels/driver.h"
#include "kernels/fast/fast.h"

/* Makes a prepared step run a fast kernel, if one accepts. */
nn_status nn_choose_fast_kernel(const nn_setup *s, nn_isa isa, nn_step *step);

/* The lists of fast kernels, in the order in which they are asked, and then NULL. */
extern const nn_fast *const nn_fast_kernels[];

#endif
