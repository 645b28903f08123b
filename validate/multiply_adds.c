#include "validate/multiply_adds.h"

#include <string.h>

static double positions_in(const nn_tensor *t)
{
    return nn_last_dim(t) > 0 ? (double)nn_count(t) / (double)nn_last_dim(t) : 0;
}

double nn_multiply_adds(const char *op, const nn_tensor *x, const nn_tensor *w, const nn_tensor *y)
{
    if (strstr(op, "BATCH_MATMUL") && w->shape.rank >= 2)
        return positions_in(y) * (double)nn_span(&w->shape, w->shape.rank - 2, w->shape.rank);
    if (!strstr(op, "CONV_2D") && !strstr(op, "FULLY_CONNECTED"))
        return 0;
    /* A transposed convolution applies its filter once for each pixel of the input. */
    return positions_in(strstr(op, "TRANSPOSE") ? x : y) * (double)nn_count(w);
}
