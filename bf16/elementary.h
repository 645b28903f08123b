/* Elementary functions in float64, built from + - * / alone, so that no result depends on the C
 * library. Special values are treated as in <math.h>. */
#ifndef NN_BF16_ELEMENTARY_H
#define NN_BF16_ELEMENTARY_H

double nn_exp64(double x);
double nn_expm1_64(double x);
double nn_log64(double x);
double nn_log1p64(double x);
double nn_pow64(double base, double exponent);
double nn_tanh64(double x);
double nn_sin64(double x);
double nn_cos64(double x);
double nn_atan64(double x); /* with square roots too */
double nn_erf64(double x);
double nn_erfc64(double x);

#endif
