#include "interp/planned.h"

nn_method nn_method_in(const nn_plan *plan, const nn_planned_graph *g, size_t layer)
{
    return (nn_method){.profile = &plan->profile,
                       .precision = g->layers[layer].precision,
                       .isa = plan->isa,
                       .memory_limit = plan->memory_limit,
                       .fixed = g->layers[layer].fixed};
}

bool nn_needs_narrowing(const nn_planned_graph *g, int id, nn_format precision)
{
    const nn_planned_value *value = &g->values[id];
    return precision != NN_FORMAT_F32 && nn_is_narrowable(&value->tensor) &&
           value->holds != precision && !g->graph->values[id].keeps_precision;
}

nn_status nn_check_claim(const nn_value *value, const nn_shape *shape, bool counts_hold,
                         nn_error *error)
{
    const nn_shape *declared = &value->tensor.shape;
    bool agrees = true;
    if (value->claim == NN_SHAPE_FIXES_COUNT && counts_hold) {
        agrees = nn_span(shape, 0, shape->rank) == nn_count(&value->tensor);
    } else if (value->claim == NN_SHAPE_FIXES_DIMS) {
        agrees = shape->rank == declared->rank;
        for (int d = 0; agrees && d < shape->rank; d++)
            agrees = shape->dim[d] == declared->dim[d] || (value->open_dims >> d & 1);
    }
    NN_CHECK(error, agrees, "tensor %d is declared as %s, but comes out as %s", value->index,
             nn_shape_text(declared).text, nn_shape_text(shape).text);
    return NN_OK;
}
