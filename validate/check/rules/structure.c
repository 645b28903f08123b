/* Rules on models that cannot be run as they are, and on their shapes. */
#include "validate/check/rule.h"

static nn_status precompiled(nn_checker *c, const nn_layer_view *v)
{
    if (!v->layer->precompiled)
        return NN_OK;
    return nn_find(c, v, NN_OMITTED, "vendor code stands in for the layers");
}

const nn_check_rule nn_check_precompiled = {
    "precompiled",
    NN_SEVERITY_ERROR,
    .condition = "An operator is DISPATCH_OP, edgetpu-custom-op, ethos-u or EPContext.",
    .harm = "The layers are no longer in the file, so there is nothing to check or to run.",
    .fix = "Pass the model from before compilation.",
    .layer = precompiled,
};

static nn_status invalid_model(nn_checker *c)
{
    const nn_error *refusal = &c->plan_error;
    if (refusal->status != NN_INVALID || c->g->index != c->options.plan.graph ||
        nn_count_findings(&c->report, NN_SEVERITY_ERROR) > 0)
        return NN_OK;
    int layer = refusal->layer < 0 ? -1 : nn_find_layer(c->g->graph, refusal->layer);
    return nn_find(c, layer < 0 ? NULL : &c->g->views[layer], NN_OMITTED, "%s", refusal->message);
}

const nn_check_rule nn_check_invalid_model = {
    "invalid-model",
    NN_SEVERITY_ERROR,
    .condition = "`nnref run` refuses the model as invalid, and no other rule has found an error.",
    .harm = "A runtime refuses it too, or reads the wrong memory.",
    .fix = "Export the model again.",
    .graph = invalid_model,
};

static uint32_t open_dims(const nn_checker *c, int id)
{
    return id == NN_OMITTED ? 0 : c->g->graph->values[id].open_dims;
}

static int axis_in_file(const nn_value *value, int axis)
{
    if (!value->channels_last)
        return axis;
    return axis == value->tensor.shape.rank - 1 ? 1 : axis + 1;
}

static nn_status find_open_input(nn_checker *c, int id, bool *is_dynamic)
{
    uint32_t open = open_dims(c, id);
    const nn_layer_view *v = c->g->owner[id] < 0 ? NULL : &c->g->views[c->g->owner[id]];
    if (open == 1)
        return nn_find_as(c, NN_SEVERITY_NOTE, v, id, "an input's batch is left open");
    for (int d = 1; d < NN_MAX_RANK; d++)
        if (open >> d & 1) {
            *is_dynamic = true;
            return nn_find(c, v, id, "axis %d of an input is left open",
                           axis_in_file(&c->g->graph->values[id], d));
        }
    return NN_OK;
}

static nn_status find_computed_shape(nn_checker *c, const nn_layer_view *v)
{
    if (!nn_layer_is(v, "RESHAPE TRANSPOSE PAD PADV2 MIRROR_PAD RESIZE_BILINEAR "
                        "RESIZE_NEAREST_NEIGHBOR SLICE STRIDED_SLICE TILE EXPAND_DIMS BROADCAST_TO "
                        "SPLIT SPLIT_V TOPK_V2 MEAN SUM REDUCE_SUM REDUCE_MAX REDUCE_MIN "
                        "REDUCE_PROD ARG_MAX ARG_MIN TRANSPOSE_CONV SPACE_TO_BATCH_ND "
                        "BATCH_TO_SPACE_ND"))
        return NN_OK;
    for (size_t k = 0; k < v->layer->in.count; k++) {
        int id = v->layer->in.id[k];
        if (id != NN_OMITTED && id != v->x_id && !c->g->constant[id] &&
            nn_type_in(c->g->tensors[id]->type, NN_INTEGERS) && !nn_is_quantized(c->g->tensors[id]))
            return nn_refuse(c, v, id, "operand %zu sets the output's shape, and is not constant",
                             k);
    }
    return NN_OK;
}

static nn_status dynamic_shape(nn_checker *c)
{
    const nn_graph *graph = c->g->graph;
    bool is_dynamic = false;
    for (size_t k = 0; k < graph->inputs.count; k++)
        NN_TRY(find_open_input(c, graph->inputs.id[k], &is_dynamic));
    for (size_t l = 0; l < graph->layer_count; l++) {
        const nn_layer_view *v = &c->g->views[l];
        if (!nn_needs_placing(v))
            continue;
        NN_TRY(find_computed_shape(c, v));
        if (is_dynamic && open_dims(c, v->x_id) > 1)
            nn_fall_back(c, v, "its input's shape is not fixed");
    }
    return NN_OK;
}

const nn_check_rule nn_check_dynamic_shape = {
    "dynamic-shape",
    NN_SEVERITY_WARNING,
    NN_FOR_SOME_TARGETS,
    .condition = "An input's axis other than the batch is unknown, or a shape, size or permutation "
                 "operand is not constant. An unknown batch is a note.",
    .harm = "NPU compilers need fixed shapes.",
    .fix = "Export with fixed shapes.",
    .graph = dynamic_shape,
};

static nn_status batch_size(nn_checker *c, const nn_layer_view *v, int id)
{
    const nn_shape *shape = &c->g->tensors[id]->shape;
    if (c->g->index != c->options.plan.graph || !nn_ids_have(c->g->graph->inputs, id) ||
        shape->rank != 4 || shape->dim[0] <= 1)
        return NN_OK;
    return nn_find(c, v, id, "an image input has a batch of %zu", shape->dim[0]);
}

const nn_check_rule nn_check_batch_size = {
    "batch-size",
    NN_SEVERITY_WARNING,
    NN_FOR_SOME_TARGETS,
    .condition = "An input of rank 4 has a batch above 1.",
    .harm = "Layers fall back to the CPU, or the batch's later slots are left unwritten.",
    .fix = "Export with a batch of 1.",
    .tensor = batch_size,
};

static nn_status pad_channels(nn_checker *c, const nn_layer_view *v)
{
    const nn_tensor *pads = nn_view_input(c, v, 1);
    if (!nn_layer_is(v, "PAD") || !v->x || v->x->shape.rank != 4 || nn_view_input(c, v, 2) ||
        !pads || !pads->data || !nn_is_integer(pads) || nn_count(pads) != 8)
        return NN_OK;
    long long before = nn_int_at(pads, 6), after = nn_int_at(pads, 7);
    if (before == 0 && after == 0)
        return NN_OK;
    return nn_find(c, v, NN_OMITTED, "it pads %zu channels with %lld before and %lld after",
                   v->x->shape.dim[3], before, after);
}

static nn_status pad_with_value(nn_checker *c, const nn_layer_view *v)
{
    if (!v->y || !nn_type_in(v->y->type, NN_NUMBERS) || v->y->quant.channels > 0)
        return NN_OK;
    nn_tensor zero = {v->y->type, .quant = v->y->quant};
    NN_TRY(nn_tensor_alloc(&zero, &c->arena, c->error));
    nn_store_zeros(&zero, 0, 1);
    return nn_add_repair(c, v, NN_REPAIR_PAD_VALUE, NN_OMITTED, zero);
}

const nn_check_rule nn_check_pad_channels = {
    "pad-channels",
    NN_SEVERITY_WARNING,
    NN_FOR_SOME_TARGETS,
    .condition = "A PAD of rank 4 pads the last axis.",
    .harm = "It is reported to give wrong results through NNAPI on Snapdragon 8+, where PAD_V2 is "
            "right but slower. That report is unverified.",
    .fix = "Use PADV2, or concatenate zeros.",
    .layer = pad_channels,
    .repair = pad_with_value,
};
