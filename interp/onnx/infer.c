/* What is known of a node's outputs while the model is read. Rows need ranks to place axes, and the
 * ranks follow from small tensors of shape arithmetic. The plan checks all that is claimed here. */
#include "interp/onnx/reader.h"
#include "kernels/driver.h"

enum { MOST_KNOWN_ELEMENTS = 4096 };

bool nn_onnx_is_fixed(const nn_value *value)
{
    return value->claim == NN_SHAPE_FIXES_DIMS && value->open_dims == 0;
}

static int operand(const nn_node *node, size_t k)
{
    return k < node->in.count ? node->in.id[k] : NN_OMITTED;
}

/* The length of a list of axes or sizes, or -1. */
static int list_length(const nn_onnx_op *o, int id)
{
    nn_value value = nn_onnx_value(o, id);
    bool is_known = nn_onnx_is_fixed(&value) && nn_count(&value.tensor) <= NN_MAX_RANK;
    return is_known ? (int)nn_count(&value.tensor) : -1;
}

static int highest_rank(const nn_onnx_op *o, const nn_node *node)
{
    int highest = 0;
    for (size_t k = 0; k < node->in.count; k++) {
        int rank = node->in.id[k] == NN_OMITTED ? 0 : nn_onnx_rank(o, node->in.id[k]);
        if (rank < 0)
            return -1;
        highest = rank > highest ? rank : highest;
    }
    return highest;
}

static int count_bits(uint32_t mask)
{
    int count = 0;
    for (; mask; mask &= mask - 1)
        count++;
    return count;
}

static bool is_reduction(const nn_op *op)
{
    return op == &nn_op_mean || op == &nn_op_reduce_sum || op == &nn_op_reduce_max ||
           op == &nn_op_reduce_min || op == &nn_op_reduce_prod || op == &nn_op_reduce_all ||
           op == &nn_op_reduce_any;
}

/* For operations that change the rank of input 0, which is known. */
static int changed_rank(const nn_onnx_op *o, const nn_node *node, int rank)
{
    const nn_op *op = node->op;
    const nn_params *params = &node->params;
    int second = operand(node, 1), listed = list_length(o, second);
    if (op == &nn_op_pad || op == &nn_op_mirror_pad)
        return rank;
    if (op == &nn_op_squeeze)
        return listed > 0 ? rank - listed : -1;
    if (op == &nn_op_expand_dims)
        return listed >= 0 ? rank + listed : -1;
    if (op == &nn_op_broadcast_to)
        return listed >= 0 && rank > listed ? rank : listed;
    if (is_reduction(op) && !params->keep_dims)
        return second == NN_OMITTED ? 0 : listed >= 0 ? rank - listed : -1;
    if (op == &nn_op_argmax || op == &nn_op_argmin)
        return params->keep_dims ? rank : rank - 1;
    if (op == &nn_op_pack || op == &nn_op_unpack)
        return op == &nn_op_pack ? rank + 1 : rank - 1;
    if (op == &nn_op_strided_slice)
        return rank + count_bits(params->move.slice.new_axis) -
               count_bits(params->move.slice.shrink);
    if (op == &nn_op_fully_connected)
        return params->keep_dims ? rank : 2;
    if (op != &nn_op_gather && op != &nn_op_gather_nd)
        return is_reduction(op) ? rank : highest_rank(o, node);

    int64_t indexed = op == &nn_op_gather ? 0 : nn_onnx_dim(o, second, -1);
    int batch_dims = params->move.batch_dims;
    if (nn_onnx_rank(o, second) < 0 || indexed < 0 || indexed > rank || batch_dims < 0)
        return -1;
    return rank + nn_onnx_rank(o, second) - 1 - (int)indexed - batch_dims;
}

static int inferred_rank(const nn_onnx_op *o, const nn_node *node)
{
    int rank = nn_onnx_rank(o, operand(node, 0));
    if (node->op == &nn_op_reshape || node->op == &nn_op_fill)
        return list_length(o, operand(node, 1));
    if (node->op == &nn_op_transpose && rank < 0)
        return list_length(o, operand(node, 1));
    if (node->op->reads_only_shapes)
        return node->op == &nn_op_shape ? 1 : node->op == &nn_op_rank ? 0 : -1;
    return rank < 0 || node->op->kind == NN_CONTROLS ? -1 : changed_rank(o, node, rank);
}

/* Prepares the node on copies of its operands, and runs it if it is small and its inputs are known.
 * Why the model makes it fail does not matter here: the plan will say. */
static nn_status try_node(nn_onnx_op *o, const nn_node *node, nn_tensor *results, nn_arena *arena)
{
    const nn_tensor **in;
    nn_tensor **out;
    nn_error error;
    NN_NEW(arena, &error, in, node->in.count);
    NN_NEW(arena, &error, out, node->out.count);
    bool has_data = true;
    for (size_t k = 0; k < node->in.count; k++) {
        const nn_value *value =
            node->in.id[k] == NN_OMITTED ? NULL : nn_built_value(o->builder, node->in.id[k]);
        if (value && !nn_onnx_is_fixed(value))
            return NN_DEFERRED;
        in[k] = value ? &value->tensor : NULL;
        has_data &= !value || value->tensor.data;
    }
    for (size_t k = 0; k < node->out.count; k++) {
        results[k] = nn_onnx_value(o, node->out.id[k]).tensor;
        out[k] = node->out.id[k] == NN_OMITTED ? NULL : &results[k];
    }

    nn_operation operation = {node->op, &node->params, in, out, node->in.count, node->out.count};
    nn_method method = {.profile = &o->reader->profile, .isa = NN_ISA_PLAIN};
    nn_step step;
    NN_TRY(nn_prepare(&operation, &method, &step, arena, &error));
    bool runs = has_data && !node->op->accumulator_at && node->op->family != NN_FAMILY_RECURRENT;
    for (size_t k = 0; k < node->out.count; k++)
        runs &= nn_count(&results[k]) <= MOST_KNOWN_ELEMENTS;
    for (size_t k = 0; k < node->in.count; k++)
        runs &= !in[k] || nn_count(in[k]) <= MOST_KNOWN_ELEMENTS;
    if (runs || node->op->reads_only_shapes)
        return nn_evaluate(&operation, NULL, &method, NULL, NULL, o->reader->scratch, &error);
    return node->op->shrinks_outputs ? NN_DEFERRED : NN_OK;
}

static void fix_shape(nn_value *value, nn_shape shape)
{
    value->tensor.shape = shape;
    value->claim = NN_SHAPE_FIXES_DIMS;
    value->open_dims = 0;
}

nn_status nn_onnx_infer(nn_onnx_op *o)
{
    const nn_graph *graph = &o->builder->model->graphs[o->builder->graph];
    const nn_node *node = &graph->nodes[graph->node_count - 1];
    nn_arena arena = {.allocator = o->builder->arena->allocator};
    nn_tensor *results;
    NN_NEW(&arena, o->error, results, node->out.count);
    nn_status status = try_node(o, node, results, &arena);
    int rank = inferred_rank(o, node), input_rank = nn_onnx_rank(o, operand(node, 0));
    nn_value first = nn_onnx_value(o, operand(node, 0));

    for (size_t k = 0; k < node->out.count; k++) {
        if (node->out.id[k] == NN_OMITTED)
            continue;
        nn_value *value = nn_built_value(o->builder, node->out.id[k]);
        if (node->op->kind == NN_MOVES && value->tensor.type == first.tensor.type) {
            value->stored_bits = first.stored_bits;
            value->small_float = first.small_float;
        }
        if (status == NN_OK) {
            fix_shape(value, results[k].shape);
            value->tensor.data = results[k].data;
        } else if (node->op == &nn_op_shape && input_rank >= 0) {
            fix_shape(value, NN_SHAPE((size_t)input_rank));
        } else {
            nn_onnx_set_rank(o, node->out.id[k], rank);
        }
    }
    nn_arena_free(&arena);
    return status == NN_NO_MEMORY ? nn_out_of_memory(o->error) : NN_OK;
}
