#include "quant/table.h"

#include <math.h>

static int16_t to_knot(double value)
{
    return (int16_t)nn_clamp_int(nn_to_int(value), INT16_MIN, INT16_MAX);
}

static double kept(const nn_table_source *s, double value)
{
    return s->in_float32 ? (float)value : value;
}

/* The function's value in output steps. */
static double sample(const nn_table_source *s, double x)
{
    double scale = s->output_scale;
    double range = kept(s, kept(s, scale * INT16_MAX) - kept(s, scale * INT16_MIN));
    return kept(s, s->function(s->context, kept(s, x)) * kept(s, 65536 / range));
}

void nn_table_fill(nn_table *table, const nn_table_source *s)
{
    double first = kept(s, (double)s->input_scale * (INT16_MIN - s->input_zero_point));
    double last = kept(s, (double)s->input_scale * (INT16_MAX - s->input_zero_point));
    double step = kept(s, last - first) / NN_TABLE_SEGMENTS;
    for (int i = 0; i < NN_TABLE_SEGMENTS; i++) {
        double x = kept(s, first + kept(s, i * step));
        double here = round(sample(s, x)), middle = round(sample(s, x + step / 2));
        double next = sample(s, first + kept(s, (i + 1) * step));
        double correction = round((round(kept(s, next + here) / 2) - middle) / 2);
        table->knot[i] = to_knot(isfinite(correction) ? here - correction : here);
    }
    table->knot[NN_TABLE_SEGMENTS] = to_knot(round(sample(s, last)));
}

int64_t nn_table_at(const nn_table *table, int64_t x)
{
    int64_t position = nn_clamp_int(x, INT16_MIN, INT16_MAX) - INT16_MIN;
    const int16_t *knot = &table->knot[position / 128];
    return knot[0] + nn_shift_floor((knot[1] - knot[0]) * (position % 128) + 64, 7);
}

/* Within 1.2 of 65536 / (1 + exp(-i / 24)), but not that value rounded. These are the only values
 * that explain what LiteRT 2.4.1's int16 LOGISTIC and TANH return for all inputs >= 0 at a scale of
 * 4 / 12288, from which they were worked back. */
static const uint16_t sigmoid_knots[256] = {
    32768, 33451, 34133, 34813, 35493, 36169, 36843, 37513, 38180, 38841, 39498, 40149, 40794,
    41432, 42064, 42688, 43304, 43912, 44511, 45102, 45683, 46255, 46817, 47369, 47911, 48443,
    48964, 49475, 49975, 50464, 50942, 51409, 51865, 52311, 52745, 53169, 53581, 53983, 54374,
    54755, 55125, 55485, 55834, 56174, 56503, 56823, 57133, 57433, 57724, 58007, 58280, 58544,
    58800, 59048, 59288, 59519, 59743, 59959, 60168, 60370, 60565, 60753, 60935, 61110, 61279,
    61441, 61599, 61750, 61896, 62036, 62172, 62302, 62428, 62549, 62666, 62778, 62886, 62990,
    63090, 63186, 63279, 63368, 63454, 63536, 63615, 63691, 63765, 63835, 63903, 63968, 64030,
    64090, 64148, 64204, 64257, 64308, 64357, 64405, 64450, 64494, 64536, 64576, 64614, 64652,
    64687, 64721, 64754, 64786, 64816, 64845, 64873, 64900, 64926, 64950, 64974, 64997, 65019,
    65039, 65060, 65079, 65097, 65115, 65132, 65149, 65164, 65179, 65194, 65208, 65221, 65234,
    65246, 65258, 65269, 65280, 65291, 65301, 65310, 65319, 65328, 65337, 65345, 65352, 65360,
    65367, 65374, 65381, 65387, 65393, 65399, 65404, 65410, 65415, 65420, 65425, 65429, 65433,
    65438, 65442, 65445, 65449, 65453, 65456, 65459, 65462, 65465, 65468, 65471, 65474, 65476,
    65479, 65481, 65483, 65485, 65488, 65489, 65491, 65493, 65495, 65497, 65498, 65500, 65501,
    65503, 65504, 65505, 65507, 65508, 65509, 65510, 65511, 65512, 65513, 65514, 65515, 65516,
    65517, 65517, 65518, 65519, 65520, 65520, 65521, 65522, 65522, 65523, 65523, 65524, 65524,
    65525, 65525, 65526, 65526, 65526, 65527, 65527, 65528, 65528, 65528, 65529, 65529, 65529,
    65529, 65530, 65530, 65530, 65530, 65531, 65531, 65531, 65531, 65531, 65532, 65532, 65532,
    65532, 65532, 65532, 65533, 65533, 65533, 65533, 65533, 65533, 65533, 65533, 65534, 65534,
    65534, 65534, 65534, 65534, 65534, 65534, 65534, 65534, 65535};

/* The sigmoid of |a| / (24 * 2^bits), with 16 + bits fraction bits. */
static int64_t sigmoid_of_magnitude(int64_t a, int bits, int64_t saturated)
{
    int64_t magnitude = a < 0 ? -a : a, i = magnitude >> bits;
    if (i >= 255)
        return saturated;
    int64_t rise = sigmoid_knots[i + 1] - sigmoid_knots[i];
    return ((int64_t)sigmoid_knots[i] << bits) + (magnitude - (i << bits)) * rise;
}

int64_t nn_table_logistic(int64_t a)
{
    int64_t p = sigmoid_of_magnitude(a, 9, 32767 << 10);
    return (a >= 0 ? p + 512 : (1 << 25) - p + 511) >> 10;
}

int64_t nn_table_tanh(int64_t a)
{
    int64_t p = sigmoid_of_magnitude(a, 8, 65535 << 8) - (1 << 23);
    return nn_shift_floor(a >= 0 ? p + 128 : 127 - p, 8);
}
