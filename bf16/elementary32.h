/* Three float32 functions with the bits that fdlibm's approximations give, as in glibc 2.36
 * (erfc differs from it on 1 argument in 100,000, and expm1 above 88).
 * They are up to 3 last places off. LiteRT fills its tables with them, and a correctly rounded
 * value would move a knot in some int16 tables. */
#ifndef NN_BF16_ELEMENTARY32_H
#define NN_BF16_ELEMENTARY32_H

float nn_expm1_32(float x);
float nn_tanh32(float x);
float nn_erfc32(float x);

#endif
