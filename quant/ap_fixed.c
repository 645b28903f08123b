#include "quant/ap_fixed.h"

#include "base/choices.h"

#include <ctype.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

double nn_whole_steps(double value, nn_step_rounding rounding)
{
    double below = floor(value), above = below + 1, rest = value - below;
    if (rest == 0 || rounding == NN_STEPS_FLOOR || !isfinite(value))
        return below;
    double inner = value < 0 ? above : below, outer = value < 0 ? below : above;
    /* Just above -0.5, `rest` is rounded to a half. */
    double nearest = value == below + 0.5 ? (double)NAN : round(value);
    bool is_tie = isnan(nearest);
    switch (rounding) {
    case NN_STEPS_CEILING: return above;
    case NN_STEPS_TOWARD_ZERO: return inner;
    case NN_STEPS_AWAY: return outer;
    case NN_STEPS_TIES_UP: return is_tie ? above : nearest;
    case NN_STEPS_TIES_DOWN: return is_tie ? below : nearest;
    case NN_STEPS_TIES_TO_ZERO: return is_tie ? inner : nearest;
    case NN_STEPS_TIES_AWAY: return is_tie ? outer : nearest;
    default: return is_tie ? 2 * round(value / 2) : nearest;
    }
}

static double two_to_the(int power)
{
    uint64_t bits = (uint64_t)(1023 + power) << 52;
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static double overflowed(double steps, double words, double least, nn_overflow overflow)
{
    if (overflow == NN_OVERFLOW_TO_ZERO)
        return 0;
    if (overflow != NN_OVERFLOW_WRAPS)
        return steps < 0 ? least : least + words - 1;
    double rest = fmod(steps, words);
    return rest < least ? rest + words : rest - least >= words ? rest - words : rest;
}

double nn_to_fixed(double value, const nn_fixed_format *format)
{
    if (format->width <= 0)
        return value;
    int places = nn_fixed_fraction_bits(format);
    double step = two_to_the(-places), words = two_to_the(format->width);
    double steps = nn_whole_steps(value * two_to_the(places), format->rounding);
    double least = format->is_unsigned ? 0 : -words / 2;
    if (steps < least || steps >= least + words)
        steps = overflowed(steps, words, least, format->overflow);
    if (format->overflow == NN_OVERFLOW_SYMMETRIC && steps == least && least < 0 && words > 2)
        steps++;
    return steps * step + 0.0; /* there is no negative zero */
}

double nn_constant_to_fixed(double value, const nn_fixed_format *format, bool is_decimal)
{
    enum { MOST_EXACT_DECIMALS = 22 }; /* of a power of ten in float64 */
    int decimals = nn_fixed_fraction_bits(format);
    if (is_decimal && format->width > 0 && decimals <= MOST_EXACT_DECIMALS) {
        double power = 1;
        for (int k = 0; k < decimals; k++)
            power *= 10;
        if (fabs(value * power) < 0x1p53)
            value = nn_whole_steps(value * power, NN_STEPS_TIES_EVEN) / power;
    }
    return nn_to_fixed(value, format);
}

double nn_table_argument(const nn_fixed_table *table, int range_bits, double x)
{
    return nn_to_fixed(x, &(nn_fixed_format){table->bits, range_bits + 1, false,
                                             NN_STEPS_TOWARD_ZERO, NN_OVERFLOW_SATURATES});
}

nn_status nn_copy_fixed_entries(nn_fixed_rules *rules, nn_arena *arena, nn_error *error)
{
    nn_fixed_entry *entries;
    if (rules->entry_count == 0)
        return NN_OK;
    NN_NEW(arena, error, entries, rules->entry_count);
    for (size_t e = 0; e < rules->entry_count; e++) {
        entries[e] = rules->entries[e];
        if (!(entries[e].name = nn_arena_format(arena, "%s", entries[e].name)))
            return nn_out_of_memory(error);
    }
    rules->entries = entries;
    return NN_OK;
}

/* ---- Names ---- */

#define ROUNDING_NAMES "trn|trn_zero|rnd|rnd_zero|rnd_min_inf|rnd_inf|rnd_conv"
#define OVERFLOW_NAMES "wrap|sat|sat_zero|sat_sym"

enum { MOST_FIELDS = 6 };

typedef struct {
    char text[96];
    const char *field[MOST_FIELDS + 1]; /* the type's name, its arguments, and then "" */
    int count;
} type_words;

/* In lower case, without spaces, and without the ap_ and ac_ of the arguments. */
static bool split_type(const char *text, type_words *words)
{
    size_t length = 0;
    for (; *text && length + 1 < sizeof words->text; text++)
        if (!isspace((unsigned char)*text))
            words->text[length++] = (char)tolower((unsigned char)*text);
    words->text[length] = '\0';
    char *at = strchr(words->text, '<');
    if (*text || (at && length > 0 && words->text[length - 1] != '>'))
        return false;
    if (at && length > 0)
        words->text[length - 1] = '\0';
    words->field[0] = words->text;
    for (words->count = 1; at && words->count < MOST_FIELDS; at = strchr(at, ',')) {
        *at++ = '\0';
        bool has_prefix = strncmp(at, "ap_", 3) == 0 || strncmp(at, "ac_", 3) == 0;
        words->field[words->count++] = at + (has_prefix ? 3 : 0);
    }
    for (int k = words->count; k <= MOST_FIELDS; k++)
        words->field[k] = "";
    return !at;
}

static bool read_bits(const char *text, long least, int *bits)
{
    char *end;
    long number = strtol(text, &end, 10);
    bool holds = end != text && !*end && number >= least && number <= NN_MAX_FIXED_WIDTH;
    *bits = holds ? (int)number : 0;
    return holds;
}

static const char *read_modes(const char *const *field, nn_fixed_format *format)
{
    int rounding = field[0][0] ? nn_choice_position(ROUNDING_NAMES, field[0]) : 0;
    int overflow = field[1][0] ? nn_choice_position(OVERFLOW_NAMES, field[1]) : 0;
    if (rounding < 0)
        return "its rounding must be AP_TRN, AP_TRN_ZERO, AP_RND, AP_RND_ZERO, AP_RND_MIN_INF, "
               "AP_RND_INF or AP_RND_CONV";
    if (overflow < 0)
        return "its overflow must be AP_WRAP, AP_SAT, AP_SAT_ZERO or AP_SAT_SYM";
    if (field[2][0] && strcmp(field[2], "0") != 0)
        return "nnref has no saturation bits";
    format->rounding = (nn_step_rounding)rounding;
    format->overflow = (nn_overflow)overflow;
    return NULL;
}

const char *nn_parse_fixed(const char *text, nn_fixed_format *format)
{
    type_words words;
    const char *unknown =
        "it must be a type such as ap_fixed<16,6> or ap_ufixed<8,0,AP_RND,AP_SAT>";
    if (!split_type(text, &words))
        return unknown;
    const char *name = words.field[0], *const *field = words.field + 1;
    int special = words.count == 1 ? nn_choice_position("exact|auto", name) : -1;
    *format = (nn_fixed_format){.width = special == 0 ? NN_FIXED_EXACT : NN_FIXED_AUTO};
    if (special >= 0)
        return NULL;

    bool has_sign_field = strncmp(name, "ac_", 3) == 0;
    name += has_sign_field || strncmp(name, "ap_", 3) == 0 ? 3 : 0;
    int kind = nn_choice_position("fixed|ufixed|int|uint", name);
    if (kind < 0)
        return unknown;
    if (!read_bits(*field++, 1, &format->width))
        return "its width must be from 1 to 128";
    format->integer_bits = format->width;
    if (kind < 2 && !read_bits(*field++, -NN_MAX_FIXED_WIDTH, &format->integer_bits))
        return "its integer bits must be from -128 to 128";
    int sign = has_sign_field && **field ? nn_choice_position("false|0|true|1", *field++) : 2;
    if (sign < 0)
        return "its sign must be true or false";
    format->is_unsigned = kind % 2 == 1 || sign < 2;
    return read_modes(field, format);
}

nn_fixed_label nn_label_of_fixed(const nn_fixed_format *format)
{
    static const char *const roundings[] = {"TRN",         "TRN_ZERO", "RND",     "RND_ZERO",
                                            "RND_MIN_INF", "RND_INF",  "RND_CONV"};
    static const char *const overflows[] = {"WRAP", "SAT", "SAT_ZERO", "SAT_SYM"};
    nn_fixed_label label;
    char modes[32] = "";
    if (format->overflow != NN_OVERFLOW_WRAPS)
        snprintf(modes, sizeof modes, ",AP_%s,AP_%s", roundings[format->rounding],
                 overflows[format->overflow]);
    else if (format->rounding != NN_STEPS_FLOOR)
        snprintf(modes, sizeof modes, ",AP_%s", roundings[format->rounding]);
    if (format->width > 0)
        snprintf(label.text, sizeof label.text, "ap_%sfixed<%d,%d%s>",
                 format->is_unsigned ? "u" : "", format->width, format->integer_bits, modes);
    else
        snprintf(label.text, sizeof label.text, "%s",
                 format->width == NN_FIXED_AUTO ? "auto" : "exact");
    return label;
}
