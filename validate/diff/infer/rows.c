/* Which layers a row of an accuracy is about, and how rows combine. */
#include "validate/diff/infer/arithmetics.h"

#include "base/choices.h"
#include "kernels/registry.h"
#include "validate/diff/evidence/allowance.h"
#include "validate/diff/evidence/bits.h"

static bool has_operation(const nn_graph *graph, const nn_layer *layer, const char *names)
{
    for (size_t n = 0; names && n < layer->node_count; n++) {
        const nn_node *node = &graph->nodes[layer->first_node + n];
        /* Packed weights are dequantized by the node that reads them. */
        bool unpacks = nn_packed_weights(graph, node) != NULL;
        if (node->op == &nn_op_allow_rounding && node->params.beta > 0)
            continue; /* that allowance is every device's */
        if (nn_choice_position(names, node->op->name) >= 0 ||
            (unpacks && nn_choice_position(names, "DEQUANTIZE_BLOCKS") >= 0))
            return true;
    }
    return false;
}

/* A layer is not taken to store less than was declared, or than its values show. A few values show
 * no format, but need not where the row's bounds are the test. */
static bool may_store(const nn_layer_span *span, size_t k, const nn_accuracy *row)
{
    const nn_replay *replay = span->replay;
    const nn_tensor *actual = nn_span_actual(span, span->output);
    if (k + 1 < span->count ||
        (replay->precision_is_declared && !replay->profiles[0].device.is_pinned))
        return false;
    return nn_is_exact(row) ? nn_shown_format(actual) == row->stores
                            : nn_holds_format(actual, row->stores);
}

static bool reads_two_activations(const nn_replay *replay, const nn_node *node)
{
    return node->in.count > 1 && node->in.id[1] != NN_OMITTED &&
           !nn_plan_is_constant(replay->plan, node->in.id[0]) &&
           !nn_plan_is_constant(replay->plan, node->in.id[1]);
}

bool nn_row_applies(const nn_accuracy *row, const nn_layer_span *span, size_t k)
{
    const nn_replay *replay = span->replay;
    const nn_layer *layer = nn_span_layer(span, k);
    const nn_node *node = nn_main_node(replay->graph, layer);
    nn_method method = nn_span_method(span, k, &replay->profiles[0]);
    nn_storage storage = nn_storage_of(replay, span->layers[k], nn_precision_of(&method));
    bool is_for_all = row->families == 0 && !row->operations;
    if (!node || (row->types && !(row->types & NN_BIT(storage))) ||
        !(is_for_all || row->families & NN_BIT(node->op->family) ||
          has_operation(replay->graph, layer, row->operations)))
        return false;
    if (row->two_activations && !reads_two_activations(replay, node))
        return false;
    if (row->stores)
        return may_store(span, k, row);
    if (row->input_block > 0)
        return node->op->accumulator_at && nn_plan_is_constant(replay->plan, node->in.id[1]);
    if (row->winograd > 0)
        return nn_suits_winograd(replay, node);
    /* Moving data is exact, unless the very codes that it reads are in doubt. */
    return nn_is_exact(row) || row->input_steps >= 1 || nn_layer_rounds(replay, span->layers[k]);
}

nn_accuracy nn_with_row(nn_accuracy base, const nn_accuracy *row)
{
    nn_accuracy a = nn_is_exact(row) ? base : *row;
    a.name = row->name;
    a.stores = row->stores ? row->stores : base.stores;
    a.inputs = row->inputs ? row->inputs : base.inputs;
    a.activations = row->activations ? row->activations : base.activations;
    a.constants = row->constants ? row->constants : base.constants;
    a.operands = nn_rounds_operands(&row->operands) ? row->operands : base.operands;
    a.flushes = row->flushes || base.flushes;
    a.whole_multiplier = row->whole_multiplier || base.whole_multiplier;
    a.input_block = row->input_block > 0 ? row->input_block : base.input_block;
    a.inside = row->inside ? row->inside : base.inside;
    a.winograd = row->winograd > 0 ? row->winograd : base.winograd;
    a.steps = fmax(row->steps, base.steps);
    a.of_multiplier = fmax(row->of_multiplier, base.of_multiplier);
    a.input_steps = fmax(row->input_steps, base.input_steps);
    a.of_terms = fmax(row->of_terms, base.of_terms);
    a.of_range = fmax(row->of_range, base.of_range);
    a.absolute = fmax(row->absolute, base.absolute);
    a.exponential = fmax(row->exponential, base.exponential);
    a.quotient = fmax(row->quotient, base.quotient);
    a.int8_blocks = row->int8_blocks || base.int8_blocks;
    a.int8_activations = row->int8_activations || base.int8_activations;
    return a;
}

bool nn_are_of_a_kind(const nn_node *a, const nn_node *b)
{
    return a->op->family == b->op->family && (a->op->family != NN_FAMILY_OTHER || a->op == b->op);
}
