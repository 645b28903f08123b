#include "interp/fixed_layers.h"

#include "base/choices.h"

#include <stdio.h>
#include <string.h>

static const nn_fixed_format exact = {NN_FIXED_EXACT};

static int lower_case(char letter)
{
    return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
}

/* hls4ml ignores case. */
static bool same_name(const char *a, const char *b)
{
    for (; *a && lower_case(*a) == lower_case(*b); a++)
        b++;
    return !*a && !*b;
}

static bool names_layer(const nn_fixed_entry *entry, const nn_graph *graph, const nn_layer *layer)
{
    if (entry->is_operator)
        return nn_choice_position(entry->name, layer->source_op) >= 0;
    char number[16];
    snprintf(number, sizeof number, "#%d", layer->index);
    int output = layer->out.count > 0 ? layer->out.id[0] : NN_OMITTED;
    return same_name(entry->name, layer->name) || strcmp(entry->name, number) == 0 ||
           (output != NN_OMITTED && strcmp(entry->name, graph->values[output].name) == 0);
}

static bool names_input(const nn_fixed_entry *entry, const nn_graph *graph, const nn_value *input)
{
    if (entry->is_operator)
        return nn_choice_position(entry->name, "input") >= 0;
    size_t k = 0;
    while (&graph->values[graph->inputs.id[k]] != input)
        k++;
    char number[32];
    snprintf(number, sizeof number, "input#%zu", k);
    return same_name(entry->name, input->name) || strcmp(entry->name, number) == 0;
}

/* hls4ml lists every constant and every layer that it adds, each as "auto". */
static bool states_a_format(const nn_fixed_entry *entry)
{
    for (int role = 0; role < NN_FIXED_ROLES; role++)
        if (entry->formats.role[role].width > 0)
            return true;
    return false;
}

nn_status nn_check_fixed_names(const nn_fixed_rules *rules, const nn_graph *graph, nn_error *error)
{
    for (size_t e = 0; e < rules->entry_count; e++) {
        const nn_fixed_entry *entry = &rules->entries[e];
        bool is_used = entry->is_operator || !states_a_format(entry);
        for (size_t i = 0; !is_used && i < graph->layer_count; i++)
            is_used = names_layer(entry, graph, &graph->layers[i]);
        for (size_t k = 0; !is_used && k < graph->inputs.count; k++)
            is_used = names_input(entry, graph, &graph->values[graph->inputs.id[k]]);
        NN_CHECK(
            error, is_used,
            "the profile has fixed-point formats for \"%.80s\", and no layer or input has that "
            "name; `nnref info` lists the names, and \"#3\" stands for op 3",
            entry->name);
    }
    return NN_OK;
}

/* Of a layer, or else of an input. */
static nn_fixed_format stated_format(const nn_fixed_rules *rules, const nn_graph *graph,
                                     const nn_layer *layer, const nn_value *input,
                                     nn_fixed_role role)
{
    nn_fixed_format format = rules->usual.role[role];
    for (size_t e = 0; e < rules->entry_count; e++) {
        const nn_fixed_entry *entry = &rules->entries[e];
        if (entry->formats.role[role].width == 0 ||
            !(input ? names_input(entry, graph, input) : names_layer(entry, graph, layer)))
            continue;
        format = entry->formats.role[role];
        if (!entry->is_operator)
            break;
    }
    return format;
}

static nn_fixed_table stated_table(const nn_fixed_rules *rules, const nn_graph *graph,
                                   const nn_layer *layer)
{
    nn_fixed_table table = rules->usual.table;
    for (size_t e = 0; e < rules->entry_count; e++) {
        const nn_fixed_entry *entry = &rules->entries[e];
        if (entry->formats.table.bits == 0 || !names_layer(entry, graph, layer))
            continue;
        table = entry->formats.table;
        if (!entry->is_operator)
            break;
    }
    return table;
}

/* QONNX states its formats itself. */
static bool is_quantizer(const nn_graph *graph, int layer)
{
    return nn_choice_position("Quant|IntQuant|BipolarQuant|Trunc",
                              graph->layers[layer].source_op) >= 0;
}

static bool is_reshape(const nn_layer *layer)
{
    return layer->in.count > 0 && layer->in.id[0] != NN_OMITTED &&
           nn_choice_in_any_case("reshape|flatten|squeeze|unsqueeze|expand_dims|identity|dropout",
                                 layer->source_op) >= 0;
}

static bool is_product(const nn_node *node)
{
    return node && node->op->family <= NN_FAMILY_BATCH_MATMUL && node->op->factors;
}

static bool has_auto_product_before(const nn_fixed_rules *rules, const nn_graph *graph,
                                    const nn_layer *layer)
{
    int input = layer->in.count > 0 ? layer->in.id[0] : NN_OMITTED;
    int writer = input != NN_OMITTED ? graph->values[input].layer : -1;
    return writer >= 0 && is_product(nn_main_node(graph, &graph->layers[writer])) &&
           stated_format(rules, graph, &graph->layers[writer], NULL, NN_FIXED_RESULT).width ==
               NN_FIXED_AUTO;
}

/* The format of a layer's first input, which a reshape leaves as it is. */
static nn_fixed_format format_of_input(const nn_fixed_rules *rules, const nn_graph *graph,
                                       const nn_layer *layer)
{
    const nn_value *input = &graph->values[layer->in.id[0]];
    while (input->layer >= 0 && is_reshape(&graph->layers[input->layer]))
        input = &graph->values[graph->layers[input->layer].in.id[0]];
    if (input->layer >= 0)
        return stated_format(rules, graph, &graph->layers[input->layer], NULL, NN_FIXED_RESULT);
    return nn_ids_have(graph->inputs, (int)(input - graph->values))
               ? stated_format(rules, graph, NULL, input, NN_FIXED_RESULT)
               : exact;
}

/* A table's address is the leading bits of a value. */
static nn_fixed_format leading_bits(nn_fixed_format of, int bits)
{
    return (nn_fixed_format){bits > 0 && bits < of.width ? bits : of.width, of.integer_bits,
                             of.is_unsigned};
}

static void state_softmax(const nn_fixed_rules *rules, const nn_graph *graph, const nn_layer *layer,
                          nn_fixed_layer *formats)
{
    nn_fixed_format *cast = formats->softmax;
    memcpy(cast, rules->usual.softmax, sizeof formats->softmax);
    for (int is_operator = 1; is_operator >= 0; is_operator--)
        for (size_t e = 0; e < rules->entry_count; e++) {
            const nn_fixed_entry *entry = &rules->entries[e];
            if (entry->is_operator != is_operator || !names_layer(entry, graph, layer))
                continue;
            for (int k = 0; k < NN_SOFTMAX_CASTS; k++)
                cast[k] = entry->formats.softmax[k].width ? entry->formats.softmax[k] : cast[k];
        }
    if (cast[NN_SOFTMAX_DIVISOR].width == NN_FIXED_AUTO)
        cast[NN_SOFTMAX_DIVISOR] = leading_bits(cast[NN_SOFTMAX_SUM], formats->table.bits);
    if (cast[NN_SOFTMAX_DISTANCE].width != NN_FIXED_AUTO)
        return;
    nn_fixed_format x = format_of_input(rules, graph, layer);
    int sign = !x.is_unsigned;
    cast[NN_SOFTMAX_DISTANCE] = leading_bits(
        (nn_fixed_format){x.width - sign, x.integer_bits - sign, true}, formats->table.bits);
    if (x.width <= 0) /* its width is hls4ml's to infer */
        cast[NN_SOFTMAX_EXP].width = 0;
}

/* For "auto", hls4ml makes sums, products and copies wide enough to lose nothing, and gives the
 * default to everything else. */
nn_status nn_fixed_layer_of(const nn_fixed_rules *rules, const nn_graph *graph,
                            const nn_layer *layer, nn_fixed_layer *formats, nn_error *error)
{
    const nn_node *node = nn_main_node(graph, layer);
    nn_family family = node ? node->op->family : NN_FAMILY_OTHER;
    bool normalizes = strcmp(layer->source_op, "BatchNormalization") == 0;
    bool widens = !node || is_product(node) || normalizes || node->op->kind == NN_MOVES ||
                  family == NN_FAMILY_ADD || family == NN_FAMILY_MUL;
    NN_CHECK(
        error, !normalizes || !has_auto_product_before(rules, graph, layer),
        "hls4ml folds it into the layer before, whose result is \"auto\"; fold it in the model, "
        "or give that result a type");
    for (int role = 0; role < NN_FIXED_ROLES; role++) {
        nn_fixed_format format = stated_format(rules, graph, layer, NULL, (nn_fixed_role)role);
        bool is_auto = format.width == NN_FIXED_AUTO, is_sum = role >= NN_FIXED_ACCUMULATOR;
        NN_CHECK(
            error, !(is_auto && is_sum && family == NN_FAMILY_AVERAGE_POOL),
            "nnref does not infer an average's \"auto\" types; give its accumulator and result");
        if (is_auto)
            format = is_sum && widens ? exact : rules->usual.role[role];
        formats->role[role] = format.width > 0 ? format : exact;
    }
    formats->table = stated_table(rules, graph, layer);
    memset(formats->softmax, 0, sizeof formats->softmax);
    if (family == NN_FAMILY_SOFTMAX)
        state_softmax(rules, graph, layer, formats);
    /* A reshape is no circuit. */
    if (is_quantizer(graph, (int)(layer - graph->layers)) || is_reshape(layer))
        formats->role[NN_FIXED_RESULT] = exact;
    return NN_OK;
}

void nn_cast_fixed_input(const nn_fixed_rules *rules, const nn_graph *graph, int id,
                         nn_tensor *tensor)
{
    if (!rules->is_on || !nn_ids_have(graph->inputs, id) || graph->values[id].keeps_precision)
        return;
    nn_fixed_format format = stated_format(rules, graph, NULL, &graph->values[id], NN_FIXED_RESULT);
    nn_cast_to_fixed(tensor,
                     format.width == NN_FIXED_AUTO ? &rules->usual.role[NN_FIXED_RESULT] : &format,
                     false);
}

void nn_place_fixed_node(const nn_graph *graph, const nn_node *node, nn_method *method)
{
    const nn_layer *layer = &graph->layers[node->layer];
    const nn_node *end = &graph->nodes[layer->first_node + layer->node_count];
    method->is_midway = false;
    for (const nn_node *later = node + 1; method->fixed && later < end; later++)
        method->is_midway |= later->op->kind != NN_MOVES;
}

/* NN_FIXED_ROLES for a constant that is neither, such as a bound or a shape. */
static nn_fixed_role role_of_constant(const nn_node *node, size_t k)
{
    if (is_product(node))
        return k < 2 ? NN_FIXED_WEIGHTS : k == 2 ? NN_FIXED_BIAS : NN_FIXED_ROLES;
    switch (node->op->family) {
    case NN_FAMILY_ADD: return NN_FIXED_BIAS;
    case NN_FAMILY_MUL:
    case NN_FAMILY_PRELU: return NN_FIXED_WEIGHTS;
    default: return NN_FIXED_ROLES;
    }
}

static bool comes_from_quantizer(const nn_graph *graph, int id)
{
    for (size_t n = graph->node_count; graph->values[id].role != NN_CONSTANT && n-- > 0;) {
        const nn_node *node = &graph->nodes[n];
        if (!nn_ids_have(node->out, id))
            continue;
        if (is_quantizer(graph, node->layer))
            return true;
        if (node->op->kind != NN_MOVES || node->in.count == 0 || node->in.id[0] == NN_OMITTED)
            return false;
        id = node->in.id[0];
    }
    return false;
}

nn_status nn_cast_fixed_constant(const nn_graph *graph, const nn_node *node, size_t k,
                                 const nn_method *method, const nn_tensor **constant,
                                 nn_arena *arena, nn_error *error)
{
    nn_fixed_role role = role_of_constant(node, k);
    if (!method->fixed || method->goal != NN_RESULTS || role == NN_FIXED_ROLES ||
        !nn_is_float(*constant) || comes_from_quantizer(graph, node->in.id[k]))
        return NN_OK;
    nn_tensor *copy;
    NN_NEW(arena, error, copy, 1);
    NN_TRY(nn_tensor_copy(*constant, copy, arena, error));
    nn_cast_to_fixed(copy, &method->fixed->role[role], method->profile->fixed.decimal_constants);
    *constant = copy;
    return NN_OK;
}
