/* Plans one graph: shapes flow from its inputs, and each node is folded, prepared or deferred. */
#include "base/choices.h"
#include "base/os.h"
#include "interp/control_plan.h"
#include "interp/fixed_layers.h"
#include "kernels/registry.h"

#include <math.h>
#include <string.h>

static nn_status check_scales(const nn_graph *graph, nn_ids ids, bool are_outputs, nn_error *error)
{
    for (size_t k = 0; k < ids.count; k++) {
        const nn_value *value = ids.id[k] == NN_OMITTED ? NULL : &graph->values[ids.id[k]];
        if (!value || !nn_is_quantized(&value->tensor))
            continue;
        for (size_t c = 0; c == 0 || c < value->tensor.quant.channels; c++) {
            float scale = nn_scale_of(&value->tensor, c);
            if (!isfinite(scale) || (are_outputs && scale == 0)) {
                nn_error_set(error, NN_INVALID,
                             "%s tensor %d has a scale of %g; quantize the model again",
                             are_outputs ? "output" : "input", value->index, (double)scale);
                error->tensor = value->index;
                return NN_INVALID;
            }
        }
    }
    return NN_OK;
}

/* In a .tflite file, 8 and 16 bits are codes wherever they meet real values. Without a scale they
 * mean nothing, and LiteRT would multiply them by 0. */
static nn_status check_missing_scales(const nn_graph *graph, const nn_node *node, nn_error *error)
{
    static const char ops[] =
        "FULLY_CONNECTED|BATCH_MATMUL|ADD|SUB|MUL|DIV|DEQUANTIZE|QUANTIZE|PRELU";
    const nn_value *bare = NULL;
    bool has_reals = false;
    for (size_t k = 0; k < node->in.count + node->out.count; k++) {
        int id = k < node->in.count ? node->in.id[k] : node->out.id[k - node->in.count];
        const nn_value *value = id == NN_OMITTED ? NULL : &graph->values[id];
        if (!value || value->index < 0)
            continue;
        if (nn_is_quantized(&value->tensor) || nn_is_float(&value->tensor))
            has_reals = true;
        else if (!bare && nn_type_in(value->tensor.type, NN_QUANTIZED))
            bare = value;
    }
    if (!bare || !has_reals)
        return NN_OK;
    const char *op = node->op->name;
    bool is_recurrent = strstr(op, "LSTM") || strstr(op, "RNN") || strstr(op, "SVDF");
    if (is_recurrent
            ? bare->role != NN_CONSTANT || nn_types[bare->tensor.type].size > 1
            : !strstr(op, "CONV_") && !strstr(op, "_HYBRID") && nn_choice_position(ops, op) < 0)
        return NN_OK;
    nn_error_set(error, NN_INVALID, "tensor %d is %s and has no scale; quantize the model again",
                 bare->index, nn_types[bare->tensor.type].name);
    error->tensor = bare->index;
    return NN_INVALID;
}

static nn_status check_scale_operands(const nn_planned_graph *g, nn_ids ids, nn_error *error)
{
    for (size_t k = 0; k < ids.count; k++) {
        const nn_value *value = ids.id[k] == NN_OMITTED ? NULL : &g->graph->values[ids.id[k]];
        if (!value || !value->is_scale || !g->values[ids.id[k]].is_constant)
            continue;
        const nn_tensor *scales = &g->values[ids.id[k]].tensor;
        for (size_t i = 0; nn_is_float(scales) && i < nn_count(scales); i++) {
            double scale = nn_real_at(scales, i).value;
            NN_CHECK(error, isfinite(scale) && (scale != 0 || !value->is_output_scale),
                     "the scale \"%.80s\" is %g; quantize the model again", value->name, scale);
        }
    }
    return NN_OK;
}

/* Finds the constants among a node's inputs, narrowed to its precision. */
static nn_status bind_constants(nn_planner *p, nn_planned_graph *g, size_t n,
                                const nn_method *method)
{
    const nn_node *node = &g->graph->nodes[n];
    NN_NEW(&p->plan->arena, p->error, g->nodes[n].constants, node->in.count);
    for (size_t k = 0; k < node->in.count; k++) {
        nn_planned_value *value = node->in.id[k] == NN_OMITTED ? NULL : &g->values[node->in.id[k]];
        if (!value || !value->is_constant)
            continue;
        g->nodes[n].constants[k] = &value->tensor;
        if (!nn_needs_narrowing(g, node->in.id[k], method->precision))
            continue;
        if (value->narrowed_to != method->precision)
            NN_TRY(nn_narrowed_copy(&value->tensor, NN_AS_WEIGHTS, method, &value->narrowed,
                                    &p->plan->arena, p->error));
        value->narrowed_to = method->precision;
        g->nodes[n].constants[k] = value->narrowed;
    }
    return NN_OK;
}

typedef struct {
    nn_operation operation;
    bool has_shapes, has_data; /* for all of its inputs */
} planned_operands;

static nn_status gather_operands(nn_planner *p, nn_planned_graph *g, size_t n,
                                 planned_operands *found)
{
    const nn_node *node = &g->graph->nodes[n];
    const nn_tensor **in;
    nn_tensor **out;
    NN_NEW(p->scratch, p->error, in, node->in.count);
    NN_NEW(p->scratch, p->error, out, node->out.count);
    *found = (planned_operands){
        {node->op, &node->params, in, out, node->in.count, node->out.count}, true, true};
    for (size_t k = 0; k < node->in.count; k++) {
        if (node->in.id[k] == NN_OMITTED)
            continue;
        const nn_planned_value *value = &g->values[node->in.id[k]];
        in[k] = value->is_constant ? g->nodes[n].constants[k] : &value->tensor;
        found->has_shapes &= value->has_shape;
        found->has_data &= value->is_constant;
    }
    for (size_t k = 0; k < node->out.count; k++)
        out[k] = node->out.id[k] == NN_OMITTED ? NULL : &g->values[node->out.id[k]].tensor;
    return NN_OK;
}

static nn_status fold(nn_planner *p, const nn_operation *o, nn_method method)
{
    nn_input_role *roles;
    NN_NEW(p->scratch, p->error, roles, o->in_count);
    for (size_t k = 0; k < o->in_count; k++)
        roles[k] = NN_AS_GIVEN;
    method.makes_weights = true;
    /* A tied embedding is the last layer's codes in another shape, and too large to copy. */
    if (o->op == &nn_op_reshape && o->in_count > 0 && o->out_count == 1 && o->in[0] && o->out[0] &&
        o->in[0]->type == NN_U8 && o->out[0]->type == NN_U8) {
        NN_TRY(nn_prepare(o, &method, &(nn_step){0}, p->scratch, p->error));
        o->out[0]->data = o->in[0]->data;
        return NN_OK;
    }
    NN_TRY(nn_evaluate(o, roles, &method, NULL, NULL, &p->plan->arena, p->error));
    for (size_t k = 0; k < o->out_count; k++)
        p->folded_bytes += o->out[k] ? nn_bytes(o->out[k]) : 0;
    return nn_check_memory(p->folded_bytes, p->plan->memory_limit, p->error);
}

static void forget_shapes(nn_planned_graph *g, nn_ids ids)
{
    for (size_t k = 0; k < ids.count; k++) {
        if (ids.id[k] == NN_OMITTED)
            continue;
        g->values[ids.id[k]] = (nn_planned_value){.tensor = g->graph->values[ids.id[k]].tensor,
                                                  .holds = g->values[ids.id[k]].holds};
    }
}

/* A fast kernel has packed its weights, and a folded node has no more use for its inputs. */
static void evict_constants(const nn_model *model, const nn_graph *graph, nn_ids ids)
{
    for (size_t k = 0; model->is_mapped && k < ids.count; k++) {
        const nn_tensor *t = ids.id[k] == NN_OMITTED ? NULL : &graph->values[ids.id[k]].tensor;
        if (!t || !t->data)
            continue;
        uintptr_t offset = (uintptr_t)t->data - (uintptr_t)model->bytes;
        if (offset < model->size && nn_bytes(t) <= model->size - offset)
            nn_evict_mapped(t->data, nn_bytes(t));
    }
}

static nn_status cast_constants(nn_planner *p, nn_planned_graph *g, size_t n,
                                const nn_method *method)
{
    const nn_node *node = &g->graph->nodes[n];
    const nn_tensor **constants = g->nodes[n].constants;
    bool folds = nn_may_fold(node->op);
    for (size_t k = 0; k < node->in.count; k++)
        folds &= constants[k] || node->in.id[k] == NN_OMITTED;
    for (size_t k = 0; !folds && k < node->in.count; k++)
        if (constants[k])
            NN_TRY(nn_cast_fixed_constant(g->graph, node, k, method, &constants[k], &p->plan->arena,
                                          p->error));
    return NN_OK;
}

static nn_status fold_or_prepare(nn_planner *p, nn_planned_graph *g, size_t n,
                                 const nn_method *method)
{
    const nn_node *node = &g->graph->nodes[n];
    bool is_entry = g == &p->plan->graphs[p->plan->entry];
    planned_operands found;
    NN_TRY(gather_operands(p, g, n, &found));
    if (!found.has_shapes)
        return NN_DEFERRED;

    /* In a subgraph, shapes can change from call to call. */
    bool folds =
        (found.has_data && nn_may_fold(node->op)) || (node->op->reads_only_shapes && is_entry);
    if (folds)
        NN_TRY(fold(p, &found.operation, *method));
    else
        NN_TRY(nn_prepare(&found.operation, method, &g->nodes[n].step, &p->plan->arena, p->error));
    if (folds || g->nodes[n].step.fast)
        evict_constants(p->plan->model, g->graph, node->in);
    if (node->op->shrinks_outputs && !folds)
        return NN_DEFERRED;

    for (size_t k = 0; k < node->out.count; k++) {
        int id = node->out.id[k];
        if (id == NN_OMITTED)
            continue;
        NN_TRY(nn_check_claim(&g->graph->values[id], &g->values[id].tensor.shape,
                              is_entry && !p->inputs_are_resized, p->error));
        g->values[id].has_shape = true;
        g->values[id].is_constant = folds;
    }
    g->nodes[n].mode = folds ? NN_NODE_FOLDED : NN_NODE_PREPARED;
    return NN_OK;
}

static nn_status plan_node(nn_planner *p, nn_planned_graph *g, size_t n)
{
    const nn_node *node = &g->graph->nodes[n];
    nn_method method = nn_method_in(p->plan, g, (size_t)node->layer);
    size_t operands = node->in.count > node->out.count ? node->in.count : node->out.count;
    g->most_operands = operands > g->most_operands ? operands : g->most_operands;
    NN_TRY(check_scales(g->graph, node->in, false, p->error));
    NN_TRY(check_scales(g->graph, node->out, true, p->error));
    if (p->plan->model->source == NN_SOURCE_TFLITE)
        NN_TRY(check_missing_scales(g->graph, node, p->error));
    NN_TRY(check_scale_operands(g, node->in, p->error));
    NN_TRY(bind_constants(p, g, n, &method));
    nn_place_fixed_node(g->graph, node, &method);
    NN_TRY(cast_constants(p, g, n, &method));
    if (node->op->kind == NN_CONTROLS)
        return nn_plan_control(p, g, n);

    for (size_t k = 0; k < node->out.count; k++)
        if (node->out.id[k] != NN_OMITTED)
            g->values[node->out.id[k]].holds = method.precision;
    nn_status status = fold_or_prepare(p, g, n, &method);

    /* A branch may suit only the shapes that it is really taken with. */
    bool is_entry = g == &p->plan->graphs[p->plan->entry];
    if (status == NN_DEFERRED || (status == NN_INVALID && !is_entry)) {
        forget_shapes(g, node->out);
        return NN_OK;
    }
    return status;
}

static bool declares_shape(const nn_value *value)
{
    return value->claim != NN_SHAPE_IS_FREE &&
           (value->claim != NN_SHAPE_FIXES_DIMS || value->open_dims == 0);
}

/* Lets planning go on behind a layer that cannot run, from its declared shapes. */
static nn_status tolerate(nn_planner *p, nn_planned_graph *g, size_t position)
{
    const nn_layer *layer = &g->graph->layers[position];
    g->layers[position].refusal_status = p->error->status;
    g->layers[position].refusal =
        nn_arena_text(&p->plan->arena, p->error->message, strlen(p->error->message));
    for (size_t list = 0; list <= layer->node_count; list++)
        forget_shapes(g, nn_layer_operands(g->graph, layer, list, true));
    for (size_t k = 0; k < layer->out.count; k++) {
        int id = layer->out.id[k];
        if (id != NN_OMITTED)
            g->values[id].has_shape =
                declares_shape(&g->graph->values[id]) && !p->inputs_are_resized;
    }
    return g->layers[position].refusal ? NN_OK : nn_out_of_memory(p->error);
}

static nn_status choose_fixed_point(nn_planner *p, nn_planned_graph *g, size_t position)
{
    nn_fixed_layer *formats;
    NN_REQUIRE(p, g->layers[position].precision == NN_FORMAT_F32,
               "fixed point needs float32 tensors, and its precision is narrower");
    NN_NEW(&p->plan->arena, p->error, formats, 1);
    g->layers[position].fixed = formats;
    return nn_fixed_layer_of(&p->plan->profile.fixed, g->graph, &g->graph->layers[position],
                             formats, p->error);
}

static nn_status plan_layer(nn_planner *p, nn_planned_graph *g, size_t position)
{
    const nn_layer *layer = &g->graph->layers[position];
    nn_status status = NN_OK;
    if (layer->refusal)
        status = nn_fail(p->error, layer->refusal_status, "%s", layer->refusal);
    else if (p->plan->profile.fixed.is_on)
        status = choose_fixed_point(p, g, position);
    for (size_t n = 0; n < layer->node_count && status == NN_OK; n++)
        status = plan_node(p, g, layer->first_node + n);
    if (status == NN_OK)
        return NN_OK;
    if (p->options->tolerant && status != NN_NO_MEMORY && status != NN_LIMIT)
        return tolerate(p, g, position);
    return nn_blame_layer(p->error, layer);
}

/* A graph input is narrowed in place, unless one of its readers has another precision. */
static void choose_input_formats(const nn_plan *plan, nn_planned_graph *g)
{
    const nn_graph *graph = g->graph;
    for (size_t k = 0; k < graph->inputs.count; k++)
        if (!graph->values[graph->inputs.id[k]].keeps_precision)
            g->values[graph->inputs.id[k]].holds = plan->precision;
    for (size_t n = 0; n < graph->node_count; n++) {
        const nn_node *node = &graph->nodes[n];
        if (g->layers[node->layer].precision == plan->precision)
            continue;
        for (size_t k = 0; k < node->in.count; k++)
            if (node->in.id[k] != NN_OMITTED)
                g->values[node->in.id[k]].holds = NN_FORMAT_F32;
    }
}

static nn_status start_graph(nn_planner *p, size_t index, const nn_shape *const *arguments)
{
    nn_plan *plan = p->plan;
    nn_planned_graph *g = &plan->graphs[index];
    const nn_graph *graph = &plan->model->graphs[index];
    NN_NEW(&plan->arena, p->error, g->values, graph->value_count);
    NN_NEW(&plan->arena, p->error, g->nodes, graph->node_count);
    NN_NEW(&plan->arena, p->error, g->layers, graph->layer_count);
    g->graph = graph;

    for (size_t id = 0; id < graph->value_count; id++) {
        const nn_value *value = &graph->values[id];
        g->values[id] = (nn_planned_value){.tensor = value->tensor,
                                           .has_shape = value->role != NN_ACTIVATION,
                                           .is_constant = value->role == NN_CONSTANT,
                                           .holds = NN_FORMAT_F32};
        if (value->role != NN_CONSTANT)
            g->values[id].tensor.data = NULL;
        if (value->role == NN_STATE)
            NN_APPEND(&plan->arena, p->error, g->states.id, g->states.count, (int)id);
    }
    for (size_t k = 0; k < graph->inputs.count; k++) {
        nn_planned_value *input = &g->values[graph->inputs.id[k]];
        const nn_shape *given = arguments ? arguments[k] : NULL;
        input->has_shape = given || declares_shape(&graph->values[graph->inputs.id[k]]);
        if (given)
            input->tensor.shape = *given;
    }
    const nn_format *chosen = index == plan->entry ? p->options->layer_precisions : NULL;
    for (size_t i = 0; i < graph->layer_count; i++)
        g->layers[i].precision =
            chosen && chosen[i] != NN_FORMAT_UNSET ? chosen[i] : plan->precision;
    if (index == plan->entry)
        choose_input_formats(plan, g);
    return NN_OK;
}

nn_status nn_plan_callee(nn_planner *p, size_t graph, const nn_shape *const *arguments)
{
    nn_planned_graph *g = &p->plan->graphs[graph];
    if (g->graph)
        return NN_OK;
    nn_status status = start_graph(p, graph, arguments);
    for (size_t i = 0; status == NN_OK && i < g->graph->layer_count; i++)
        status = plan_layer(p, g, i);
    if (status == NN_OK)
        status = nn_lay_out_memory(p, g);
    if (status != NN_OK && graph != p->plan->entry)
        nn_error_within(p->error, "subgraph %zu", graph);
    return status;
}
