/* What profile files call the values of quant/profile.h, each list in the order of its enum. */
#ifndef NN_FORMATS_CONFIG_PROFILE_NAMES_H
#define NN_FORMATS_CONFIG_PROFILE_NAMES_H

#include "quant/profile.h"

#define NN_ROUNDING_NAMES "nearest-even|nearest-away|toward-zero|downward|to-odd"
#define NN_RANGE_NAMES "symmetric|full|raised"
#define NN_ADDER_NAMES "ieee|fpga"
#define NN_WIDTH_NAMES "int8|uint8|int16"
#define NN_ALGORITHM_NAMES "reference|optimized|xnnpack|legacy|micro|nnapi|real"
#define NN_DERIVATION_NAMES "float64|float32-product|float32|float32-product-per-tensor"
#define NN_RULE_NAMES                                                                              \
    "double|double-up|single|float32|float64|single-even|single-away|floor|truncate"
#define NN_FAMILY_NAMES                                                                            \
    "conv|depthwise-conv|transpose-conv|fully-connected|batch-matmul|add|mul|mean|sum|average-"    \
    "pool|"                                                                                        \
    "quantize|requantize|dequantize|relu|leaky-relu|prelu|sigmoid|softmax|resize|concatenation|"   \
    "recurrent|normalization|attention|other"

/* Pairs for a bool: false, then true. */
#define NN_JOIN_NAMES "chain|tree"
#define NN_BIAS_NAMES "last|first"
#define NN_CHANNEL_NAMES "innermost|outermost"
#define NN_OVERFLOW_NAMES "wrap|saturate"

_Static_assert(NN_FAMILY_COUNT == 24 && NN_ALGORITHM_COUNT == 7 && NN_RULE_COUNT == 9 &&
                   NN_DERIVE_COUNT == 4 && NN_WIDTH_COUNT == 3,
               "a new value needs a name here and in docs/profiles.md");

#endif
