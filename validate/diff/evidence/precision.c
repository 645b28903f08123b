/* The format that a dump's float32 values have. */
#include "validate/diff/evidence/bits.h"

#include <math.h>

bool nn_holds_format(const nn_tensor *tensor, nn_format format)
{
    if (tensor->type != NN_F32)
        return false;
    for (size_t i = 0, count = nn_count(tensor); i < count; i++) {
        double value = ((const float *)tensor->data)[i];
        /* Some back ends widen with the lowest bit set. A subnormal gets the bit that it would have
         * before it is normalized. */
        double slack = 0x1p-23 * fmax(fabs(value), nn_smallest_normal(format));
        if (isfinite(value) && fabs(nn_round(value, format, NN_NEAREST_EVEN) - value) > slack)
            return false;
    }
    return true;
}

enum { TELLING_FRACTIONS = 4 };

/* Small whole numbers fit every format, so they show none. */
static size_t count_fractions(const nn_tensor *tensor, size_t enough)
{
    size_t found = 0;
    for (size_t i = 0, count = nn_count(tensor); i < count && found < enough; i++) {
        double value = nn_real_at(tensor, i).value;
        found += isfinite(value) && value != floor(value);
    }
    return found;
}

nn_format nn_shown_format(const nn_tensor *tensor)
{
    nn_format format = nn_holds_format(tensor, NN_FORMAT_BF16)  ? NN_FORMAT_BF16
                       : nn_holds_format(tensor, NN_FORMAT_F16) ? NN_FORMAT_F16
                                                                : NN_FORMAT_UNSET;
    bool tells = format && count_fractions(tensor, TELLING_FRACTIONS) == TELLING_FRACTIONS;
    return tells ? format : NN_FORMAT_UNSET;
}

/* Dequantized or moved values fit a short format by their origin, and show nothing. */
static bool comes_of_float_arithmetic(const nn_graph *graph, const nn_value *value)
{
    const nn_node *node = nn_main_node(graph, &graph->layers[value->layer]);
    return node && node->op->kind == NN_COMPUTES && node->in.count > 0 &&
           node->in.id[0] != NN_OMITTED && graph->values[node->in.id[0]].tensor.type == NN_F32;
}

static bool dump_holds(const nn_graph *graph, const nn_dump *dump, nn_format format)
{
    size_t fractions = 0;
    for (size_t id = 0; id < graph->value_count; id++) {
        const nn_tensor *tensor = &dump->tensors[id].tensor;
        if (!tensor->data || tensor->type != NN_F32 || graph->values[id].layer < 0)
            continue;
        if (!nn_holds_format(tensor, format))
            return false;
        if (comes_of_float_arithmetic(graph, &graph->values[id]))
            fractions += count_fractions(tensor, TELLING_FRACTIONS);
    }
    return fractions >= TELLING_FRACTIONS;
}

nn_format nn_shown_precision(const nn_graph *graph, const nn_dump *dump)
{
    if (dump_holds(graph, dump, NN_FORMAT_BF16))
        return NN_FORMAT_BF16;
    return dump_holds(graph, dump, NN_FORMAT_F16) ? NN_FORMAT_F16 : NN_FORMAT_UNSET;
}
