/* Stands before MinGW's math.h, whose tests of a number go through the x87 unit and are many times
 * slower than the compiler's own. */
#include_next <math.h>

#undef isfinite
#undef isinf
#undef isnan
#undef isnormal
#undef signbit
#define isfinite __builtin_isfinite
#define isinf __builtin_isinf_sign
#define isnan __builtin_isnan
#define isnormal __builtin_isnormal
#define signbit __builtin_signbit
