#include "bf16/elementary.h"

#include <math.h>

#define HALF_PI 1.57079632679489661923

/* For x in [0, 1]. One halving of the angle leaves a tangent below 0.42, for the series. */
static double first_octant(double x)
{
    double factor = x > 0.4 ? 2 : 1, t = x > 0.4 ? x / (1 + sqrt(1 + x * x)) : x, tail = 0;
    for (int n = 45; n >= 3; n -= 2)
        tail = t * t * (1.0 / n - tail);
    return factor * (t - t * tail);
}

double nn_atan64(double x)
{
    return copysign(fabs(x) > 1 ? HALF_PI - first_octant(1 / fabs(x)) : first_octant(fabs(x)), x);
}
