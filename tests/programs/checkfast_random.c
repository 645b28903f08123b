/* Random operands for checkfast. */
#include "tests/programs/checkfast.h"

#include <float.h>
#include <math.h>

int random_in(int low, int high)
{
    return (int)(low + (int64_t)(random_bits() % (uint64_t)((int64_t)high - low + 1)));
}

bool one_in(int n)
{
    return random_in(1, n) == 1;
}

double random_real(double low, double high)
{
    return low + (high - low) * (double)(random_bits() >> 11) * 0x1p-53;
}

typedef enum { TAME, FINITE_EXTREMES, ALL_EXTREMES, ONE_EXTREME } temper;

static double extreme_float(bool is_finite)
{
    static const double values[] = {0,       0x1p-149, 0x1.8p-127, FLT_MIN,  0x1p-75,   0x1p-24,
                                    0x1p-14, 1,        6,          0x1.01p0, 0x1.002p0, 65504,
                                    65520,   0x1p64,   FLT_MAX,    INFINITY, NAN};
    double value = values[random_in(0, (int)NN_LENGTH(values) - (is_finite ? 3 : 1))];
    return one_in(2) ? value : -value;
}

static void fill_floats(nn_tensor *t, temper kind)
{
    nn_profile profile = nn_profile_at(0);
    nn_math math = nn_math_for(&profile, NN_FORMAT_F32, NN_F32, false);
    int rarity = ONE_OF(2, 20, 400);
    bool has_errors = t->type == NN_SHADOW && !one_in(3);
    bool is_tiny = kind == ONE_EXTREME && one_in(2);
    double reach = ONE_OF(1, 1, 8);
    for (size_t i = 0; i < nn_count(t); i++) {
        bool is_extreme = kind != TAME && one_in(rarity);
        nn_real x = {is_extreme ? extreme_float(kind != ALL_EXTREMES) : random_real(-reach, reach)};
        x.error = has_errors && !one_in(4) ? random_real(0, 1e-6) : 0;
        x.value *= is_tiny ? 0x1p-74 : 1; /* whose products underflow */
        if (t->type == NN_F32 && isnan(x.value))
            ((uint32_t *)t->data)[i] = (uint32_t)random_bits() | 0x7f800001U;
        else
            nn_store_real(&math, t, i, x);
    }
}

static void fill_integers(nn_tensor *t, temper kind)
{
    const nn_type_info *type = &nn_types[t->type];
    int64_t low = type->min, high = type->max, fixed = one_in(2) ? low : high;
    for (size_t i = 0; i < nn_count(t); i++) {
        int64_t value = type->size <= 2 ? random_in((int)low, (int)high) : random_in(-9999, 9999);
        if (kind == ONE_EXTREME)
            value = fixed;
        else if (kind != TAME && one_in(2))
            value = one_in(2) ? low + random_in(0, 1) : high - random_in(0, 1);
        nn_store_int(t, i, value);
    }
}

static nn_tensor tensor_of_temper(nn_type type, nn_shape shape, temper kind)
{
    nn_tensor t = {.type = type, .shape = shape};
    t.data = trial_memory(nn_bytes(&t));
    if (nn_is_integer(&t))
        fill_integers(&t, kind);
    else
        fill_floats(&t, kind);
    return t;
}

nn_tensor tame_tensor(nn_type type, nn_shape shape)
{
    return tensor_of_temper(type, shape, TAME);
}

nn_tensor random_tensor(nn_type type, nn_shape shape)
{
    return tensor_of_temper(type, shape,
                            one_in(3) ? (temper)random_in(FINITE_EXTREMES, ONE_EXTREME) : TAME);
}

nn_quant random_quant(nn_type type, double scale)
{
    int low = (int)nn_types[type].min, high = (int)nn_types[type].max;
    scale = one_in(4) ? exp2(round(log2(scale))) : scale * random_real(0.5, 2);
    int zero_point = ONE_OF(low, high, (low + high + 1) / 2, random_in(low, high));
    return (nn_quant){.scale = (float)scale, .zero_point = type == NN_I16 ? 0 : zero_point};
}

nn_profile random_profile(void)
{
    nn_profile profile = nn_profile_at(one_in(3) ? 0 : random_bits() % nn_profile_count());
    if (one_in(5))
        nn_profile_find("fma", &profile);
    if (one_in(8)) {
        nn_rule rule = (nn_rule)random_in(0, NN_RULE_COUNT - 1);
        int bits = ONE_OF(0, 0, 16, random_in(2, 32));
        for (int family = 0; family < NN_FAMILY_COUNT; family++)
            for (int width = 0; width < NN_WIDTH_COUNT; width++) {
                profile.integer.dialect[family][width].rule = rule;
                profile.integer.dialect[family][width].multiplier_bits = bits;
            }
    }
    if (one_in(16))
        profile.real.results = (nn_rounding)random_in(NN_NEAREST_EVEN, NN_TO_ODD);
    if (one_in(16))
        profile.integer.rounding = (nn_rounding)random_in(NN_NEAREST_EVEN, NN_TO_ODD);
    profile.real.flush_subnormals = one_in(32);
    return profile;
}
