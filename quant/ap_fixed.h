/* The fixed-point numbers of FPGA designs, as the ap_fixed types of high-level synthesis have them.
 * Values are held in float64, which is exact while they need no more than 53 bits. */
#ifndef NN_QUANT_AP_FIXED_H
#define NN_QUANT_AP_FIXED_H

#include "base/arena.h"

/* How a value becomes a whole number of steps. ap_fixed has the first seven, and QONNX the rest. */
typedef enum {
    NN_STEPS_FLOOR,
    NN_STEPS_TOWARD_ZERO,
    NN_STEPS_TIES_UP,
    NN_STEPS_TIES_TO_ZERO,
    NN_STEPS_TIES_DOWN,
    NN_STEPS_TIES_AWAY,
    NN_STEPS_TIES_EVEN,
    NN_STEPS_CEILING,
    NN_STEPS_AWAY,
} nn_step_rounding;

double nn_whole_steps(double value, nn_step_rounding rounding);

typedef enum {
    NN_OVERFLOW_WRAPS,
    NN_OVERFLOW_SATURATES,
    NN_OVERFLOW_TO_ZERO,
    NN_OVERFLOW_SYMMETRIC, /* saturates, and never uses the most negative word */
} nn_overflow;

/* As widths: a format that loses nothing, and one that is left to hls4ml's inference. */
enum { NN_FIXED_EXACT = -1, NN_FIXED_AUTO = -2, NN_MAX_FIXED_WIDTH = 128 };

typedef struct {
    int width;        /* 0 if the format is not set */
    int integer_bits; /* with the sign; it may be negative, or more than the width */
    bool is_unsigned;
    nn_step_rounding rounding;
    nn_overflow overflow;
} nn_fixed_format;

static inline int nn_fixed_fraction_bits(const nn_fixed_format *format)
{
    return format->width - format->integer_bits;
}

/* What a variable of the format holds once `value` is assigned to it. NaN passes through, and so
 * does everything if the format has no width. */
double nn_to_fixed(double value, const nn_fixed_format *format);

/* "ap_fixed<16,6,AP_RND,AP_SAT>", "ufixed<8,0>", "ap_int<4>", "ac_fixed<16,6,true>", "exact" or
 * "auto". It returns what is wrong with any other text, and else NULL. */
const char *nn_parse_fixed(const char *text, nn_fixed_format *format);
typedef struct {
    char text[64];
} nn_fixed_label;
nn_fixed_label nn_label_of_fixed(const nn_fixed_format *format);

typedef enum {
    NN_FIXED_WEIGHTS,
    NN_FIXED_BIAS,
    NN_FIXED_ACCUMULATOR, /* each product is cast to it, and then each sum */
    NN_FIXED_RESULT,
    NN_FIXED_ROLES
} nn_fixed_role;

/* hls4ml's sigmoid and tanh: 2^bits entries from -8 to 8, or from -4 to 4. */
typedef struct {
    int bits; /* 0 for the function itself */
    nn_fixed_format entries;
} nn_fixed_table;

/* The argument whose entry is read for x, in a table that ends at 2^range_bits. */
double nn_table_argument(const nn_fixed_table *table, int range_bits, double x);

/* hls4ml's stable softmax, as the casts that a value passes through. Each table is a cast of its
 * argument and one of its entries. Without NN_SOFTMAX_EXP, softmax is the function itself. */
typedef enum {
    NN_SOFTMAX_DISTANCE, /* from the row's largest value */
    NN_SOFTMAX_EXP,
    NN_SOFTMAX_SUM,
    NN_SOFTMAX_DIVISOR,
    NN_SOFTMAX_INVERSE,
    NN_SOFTMAX_CASTS
} nn_softmax_cast;

typedef struct {
    nn_fixed_format role[NN_FIXED_ROLES];
    nn_fixed_table table;
    nn_fixed_format softmax[NN_SOFTMAX_CASTS];
} nn_fixed_layer;

/* The formats of the layers that have this name, or of the operators in this "list|of|names". */
typedef struct {
    const char *name;
    bool is_operator;
    nn_fixed_layer formats;
} nn_fixed_entry;

/* What a profile says. A role takes its format from the layer's entry, the operator's, or `usual`.
 */
typedef struct {
    bool is_on;
    /* hls4ml writes constants into its sources with as many decimals as they have fraction bits,
     * so they are rounded twice. */
    bool decimal_constants;
    nn_fixed_layer usual;
    const nn_fixed_entry *entries;
    size_t entry_count;
} nn_fixed_rules;

/* Gives the rules a copy of their entries in `arena`. */
nn_status nn_copy_fixed_entries(nn_fixed_rules *rules, nn_arena *arena, nn_error *error);

/* nn_to_fixed for a weight or a bias. */
double nn_constant_to_fixed(double value, const nn_fixed_format *format, bool is_decimal);

#endif
