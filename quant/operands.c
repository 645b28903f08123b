#include "quant/operands.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* A shared power of two is an 8-bit exponent, E8M0 in OCP's Microscaling Formats 1.0. */
enum { SHARED_EXPONENT_LIMIT = 127, MX_BLOCK = 32 };

static const struct {
    const char *name;
    nn_operands operands;
} block_formats[] = {
    {"bfp16", {.integer_bits = 8, .block = 8}},
    {"bfp16-full", {.integer_bits = 8, .block = 8, .range = NN_RANGE_FULL}},
    {"bfp16-raised", {.integer_bits = 8, .block = 8, .range = NN_RANGE_RAISED}},
    {"mxint8", {.integer_bits = 8, .block = MX_BLOCK, .range = NN_RANGE_FULL}},
    {"mxfp8-e4m3", {NN_FORMAT_E4M3, .block = MX_BLOCK}},
    {"mxfp8-e5m2", {NN_FORMAT_E5M2, .block = MX_BLOCK}},
    {"mxfp6-e3m2", {NN_FORMAT_E3M2_FINITE, .block = MX_BLOCK}},
    {"mxfp6-e2m3", {NN_FORMAT_E2M3_FINITE, .block = MX_BLOCK}},
    {"mxfp4", {NN_FORMAT_E2M1_FINITE, .block = MX_BLOCK}},
};
enum { BLOCK_FORMAT_COUNT = sizeof block_formats / sizeof *block_formats };

bool nn_parse_operands(const char *name, nn_operands *operands)
{
    nn_operands found = {nn_parse_format(name)};
    for (size_t i = 0; i < BLOCK_FORMAT_COUNT; i++)
        if (strcmp(block_formats[i].name, name) == 0)
            found = block_formats[i].operands;
    if (!nn_rounds_operands(&found) || !nn_fits_float32(found.format))
        return false;
    found.rounding = operands->rounding;
    found.saturates = operands->saturates;
    *operands = found;
    return true;
}

nn_format_label nn_label_of_operands(const nn_operands *operands)
{
    nn_format_label label = {""};
    if (operands->block == 0 && operands->format != NN_FORMAT_UNSET)
        return nn_label_of_format(operands->format);
    for (size_t i = 0; i < BLOCK_FORMAT_COUNT; i++) {
        const nn_operands *known = &block_formats[i].operands;
        if (known->format == operands->format && known->block == operands->block &&
            known->integer_bits == operands->integer_bits && known->range == operands->range)
            snprintf(label.text, sizeof label.text, "%s", block_formats[i].name);
    }
    return label;
}

/* An integer element has one bit before its binary point, beside the sign. */
static double largest_element(const nn_operands *operands)
{
    return operands->integer_bits > 0 ? 2 - ldexp(1, 2 - operands->integer_bits)
                                      : nn_largest_finite(operands->format);
}

static double integer_element(const nn_operands *operands, double element)
{
    int places = operands->integer_bits - 2;
    return ldexp(nn_round_to_whole(ldexp(element, places), operands->rounding), -places);
}

int nn_shared_exponent(const nn_operands *operands, double positive, double negative)
{
    double peak = fmax(positive, negative);
    if (peak == 0 || isinf(peak))
        return peak == 0 ? -SHARED_EXPONENT_LIMIT : SHARED_EXPONENT_LIMIT;
    int shared = ilogb(peak) - ilogb(largest_element(operands));
    if (operands->range == NN_RANGE_RAISED)
        shared += integer_element(operands, ldexp(positive, -shared)) >= 2;
    return shared < -SHARED_EXPONENT_LIMIT  ? -SHARED_EXPONENT_LIMIT
           : shared > SHARED_EXPONENT_LIMIT ? SHARED_EXPONENT_LIMIT
                                            : shared;
}

double nn_round_operand(const nn_operands *operands, double value, int shared)
{
    if (operands->block == 0 && !operands->saturates)
        return nn_round(value, operands->format, operands->rounding);
    if (isnan(value) || (isinf(value) && operands->block > 0))
        return value;
    double largest = largest_element(operands);
    double least = operands->range == NN_RANGE_SYMMETRIC ? -largest : -2;
    double element = fmax(least, fmin(ldexp(value, -shared), largest));
    return ldexp(operands->integer_bits > 0
                     ? integer_element(operands, element)
                     : nn_round(element, operands->format, operands->rounding),
                 shared);
}
