/* What can be compared without an input. */
#include "validate/compare/compare.h"

#include "kernels/access.h"
#include "kernels/registry.h"

enum { MOST_SAMPLED = 512 };

typedef struct {
    const nn_node *floating, *quantized;
} node_pair;

static node_pair main_nodes(nn_plan_pair plans, size_t float_layer, size_t quant_layer)
{
    const nn_graph *f = nn_plan_graph(plans.floating), *q = nn_plan_graph(plans.quantized);
    return (node_pair){nn_working_node(f, &f->layers[float_layer]),
                       nn_working_node(q, &q->layers[quant_layer])};
}

static const nn_tensor *constant_at(const nn_plan *plan, const nn_node *node, size_t k)
{
    if (!node || k >= node->in.count || node->in.id[k] == NN_OMITTED ||
        !nn_plan_is_constant(plan, node->in.id[k]))
        return NULL;
    const nn_tensor *t = nn_plan_tensor(plan, node->in.id[k]);
    return t->data && nn_type_in(t->type, NN_NUMBERS | NN_BIT(NN_PACKED)) && nn_count(t) > 0 ? t
                                                                                             : NULL;
}

/* Packed weights have a row for each output, and the MatMul that they came from has a column. */
static bool is_transposed(node_pair nodes, const nn_tensor *truth, const nn_tensor *weights)
{
    return weights->type == NN_PACKED && nodes.floating->op == &nn_op_batch_matmul &&
           !nodes.floating->params.linear.transpose_w && nn_count(truth) == nn_count(weights) &&
           nn_last_dim(truth) == weights->shape.dim[0];
}

static double truth_at(const nn_tensor *truth, const nn_tensor *weights, bool transposed, size_t i)
{
    size_t depth = nn_last_dim(weights);
    return nn_real_at(truth, transposed ? i % depth * weights->shape.dim[0] + i / depth : i).value;
}

/* A bias does not count: it may have been corrected or folded. */
double nn_constants_likeness(nn_plan_pair plans, size_t float_layer, size_t quant_layer)
{
    node_pair nodes = main_nodes(plans, float_layer, quant_layer);
    double total = 0, weight = 0;
    for (size_t k = 0; nodes.quantized && k < nodes.quantized->in.count; k++) {
        const nn_tensor *a = constant_at(plans.floating, nodes.floating, k),
                        *b = constant_at(plans.quantized, nodes.quantized, k);
        if (!a || !b || (nodes.quantized->op->accumulator_at && k > 1))
            continue;
        size_t count = nn_count(b), stride = (count / MOST_SAMPLED) | 1;
        double product = 0, squares = 0;
        for (size_t i = 0; nn_count(a) == count && i < count; i += stride) {
            double x = truth_at(a, b, is_transposed(nodes, a, b), i), y = nn_real_at(b, i).value;
            product += isfinite(x * y) ? 2 * x * y : 0;
            squares += isfinite(x * y) ? x * x + y * y : 0;
        }
        total += (double)count * (squares > 0 ? product / squares : nn_count(a) == count);
        weight += (double)count;
    }
    return weight > 0 ? total / weight : NAN;
}

/* The axis of the output channels. */
static int channel_axis(const nn_node *node, const nn_tensor *weights)
{
    int last = weights->shape.rank - 1;
    if (weights->quant.channels > 0 && nn_quant_fits(weights))
        return weights->quant.axis;
    if (node->op == &nn_op_batch_matmul || node->op == &nn_op_batch_matmul_hybrid)
        return last - node->params.linear.transpose_w;
    bool has_rows = node->op != &nn_op_depthwise_conv_2d && weights->shape.dim[0] > 1;
    return has_rows ? 0 : last;
}

static nn_status add_weights(const nn_tensor *truth, const nn_tensor *weights, int axis,
                             bool transposed, nn_compared_layer *layer, nn_arena *arena,
                             nn_error *error)
{
    size_t first = layer->channel_count, channels = weights->shape.dim[axis];
    size_t inner = nn_span(&weights->shape, axis + 1, weights->shape.rank);
    for (size_t c = 0; c < channels; c++)
        NN_APPEND(arena, error, layer->channels, layer->channel_count, (nn_energy){0});
    for (size_t i = 0, outer = nn_span(&weights->shape, 0, axis); outer > 0; outer--)
        for (size_t c = 0; c < channels; c++)
            for (size_t end = i + inner; i < end; i++)
                nn_add_difference(&layer->channels[first + c],
                                  truth_at(truth, weights, transposed, i),
                                  nn_real_at(weights, i).value);
    for (size_t c = 0; c < channels; c++)
        nn_add_energy(&layer->weights, layer->channels[first + c]);
    return NN_OK;
}

/* Weights are the real constants of two or more dimensions. An LSTM has several. */
static nn_status measure_weights(nn_plan_pair plans, const nn_pair *pair, nn_compared_layer *layer,
                                 nn_arena *arena, nn_error *error)
{
    node_pair nodes = main_nodes(plans, (size_t)pair->float_layer, pair->layer);
    nn_method method = nn_plan_method(plans.quantized, pair->layer);
    for (size_t k = 0; nodes.quantized && k < nodes.quantized->in.count; k++) {
        const nn_tensor *truth = constant_at(plans.floating, nodes.floating, k),
                        *weights = constant_at(plans.quantized, nodes.quantized, k);
        if (!truth || !weights || !nn_is_float(truth) || weights->shape.rank < 2)
            continue;
        bool transposed = is_transposed(nodes, truth, weights);
        if (!transposed && !nn_alike_shapes(&truth->shape, &weights->shape))
            continue;
        nn_arena scratch = {arena->allocator};
        int axis = channel_axis(nodes.quantized, weights);
        nn_status status =
            nn_narrowed_copy(weights, NN_AS_WEIGHTS, &method, &weights, &scratch, error);
        if (status == NN_OK)
            status = add_weights(truth, weights, axis, transposed, layer, arena, error);
        nn_arena_free(&scratch);
        NN_TRY(status);
    }
    return NN_OK;
}

static nn_status describe_layer(nn_plan_pair plans, const nn_pair *pair, nn_compared_layer *layer,
                                nn_arena *arena, nn_error *error)
{
    const nn_graph *q = nn_plan_graph(plans.quantized);
    const nn_layer *source = &q->layers[pair->layer];
    const nn_tensor *out = &q->values[pair->output.quantized].tensor;
    *layer =
        (nn_compared_layer){source->index, -1, source->source_op, source->name, pair->paired_by};
    if (nn_is_quantized(out) && out->quant.channels == 0)
        layer->span =
            ((double)nn_types[out->type].max - (double)nn_types[out->type].min) * out->quant.scale;
    if (pair->float_layer < 0)
        return NN_OK;
    layer->float_op = nn_plan_graph(plans.floating)->layers[pair->float_layer].index;
    return measure_weights(plans, pair, layer, arena, error);
}

nn_status nn_start_comparison(nn_plan_pair plans, const nn_pairing *pairing, nn_comparison *c,
                              nn_arena *arena, nn_error *error)
{
    *c = (nn_comparison){.layer_count = pairing->pair_count, .output_count = pairing->output_count};
    NN_NEW(arena, error, c->layers, c->layer_count);
    NN_NEW(arena, error, c->outputs, c->output_count);
    for (size_t i = 0; i < c->layer_count; i++)
        NN_TRY(describe_layer(plans, &pairing->pairs[i], &c->layers[i], arena, error));
    for (size_t k = 0; k < c->output_count; k++)
        c->outputs[k].name =
            nn_plan_graph(plans.quantized)->values[pairing->outputs[k].quantized].name;
    return NN_OK;
}
