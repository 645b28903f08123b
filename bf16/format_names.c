/* What users call the formats. */
#include "bf16/format.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *name;
    nn_format format;
    bool is_stored; /* a tensor's type can be this */
} named[] = {
    {"f32", NN_FORMAT_F32, true},
    {"f16", NN_FORMAT_F16, true},
    {"bf16", NN_FORMAT_BF16, true},
    {"f64", NN_FORMAT_F64, true},
    {"tf32", NN_FORMAT_TF32},
    {"e4m3", NN_FORMAT_E4M3},
    {"e4m3-ieee", NN_FORMAT_E4M3_IEEE},
    {"e3m2-finite", NN_FORMAT_E3M2_FINITE},
    {"e2m3-finite", NN_FORMAT_E2M3_FINITE},
    {"e2m1-finite", NN_FORMAT_E2M1_FINITE},
};
enum { NAMED_COUNT = sizeof named / sizeof *named };

const char *nn_format_name(nn_format format)
{
    for (size_t i = 0; i < NAMED_COUNT; i++)
        if (named[i].format == format && named[i].is_stored)
            return named[i].name;
    return NULL;
}

nn_format_label nn_label_of_format(nn_format format)
{
    nn_format_label label;
    snprintf(label.text, sizeof label.text, "e%dm%d", nn_exponent_bits(format),
             nn_fraction_bits(format));
    for (size_t i = 0; i < NAMED_COUNT; i++)
        if (named[i].format == format)
            snprintf(label.text, sizeof label.text, "%s", named[i].name);
    return label;
}

nn_format nn_parse_format(const char *name)
{
    for (size_t i = 0; i < NAMED_COUNT; i++)
        if (strcmp(named[i].name, name) == 0)
            return named[i].format;
    char *end = NULL;
    long exponent = name[0] == 'e' ? strtol(name + 1, &end, 10) : 0;
    long fraction = end && *end == 'm' ? strtol(end + 1, &end, 10) : 0;
    bool holds = exponent >= 2 && exponent <= NN_MAX_EXPONENT_BITS && fraction >= 1 &&
                 fraction <= NN_MAX_FRACTION_BITS && !*end;
    return holds ? (nn_format)NN_FORMAT(exponent, fraction) : NN_FORMAT_UNSET;
}
