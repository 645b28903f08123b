/* A 3x3 convolution by Winograd's minimal filtering, for profiles that ask for it. */
#ifndef NN_KERNELS_LINEAR_WINOGRAD_H
#define NN_KERNELS_LINEAR_WINOGRAD_H

#include "kernels/linear/linear.h"

/* After CONV_2D is prepared: takes over its run, if the profile and the layer suit. */
void nn_offer_winograd(nn_setup *s);

#endif
