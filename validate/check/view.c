/* Sorts each layer's operands into their roles, trusting nothing about them. */
#include "interp/cut.h"
#include "validate/check/rule.h"
#include "validate/multiply_adds.h"

#include <string.h>

static int id_at(nn_ids ids, size_t k)
{
    return k < ids.count ? ids.id[k] : NN_OMITTED;
}

static const nn_tensor *tensor_of(const nn_graph_view *g, int id)
{
    return id == NN_OMITTED ? NULL : g->tensors[id];
}

const nn_tensor *nn_view_input(const nn_checker *c, const nn_layer_view *v, size_t k)
{
    return tensor_of(c->g, id_at(v->in, k));
}

const nn_layer_view *nn_writer_of(const nn_checker *c, int id)
{
    int layer = id == NN_OMITTED ? -1 : c->g->graph->values[id].layer;
    return layer < 0 ? NULL : &c->g->views[layer];
}

bool nn_layer_computes(const nn_layer_view *v)
{
    return v->node && v->node->op->kind == NN_COMPUTES;
}

bool nn_has_plain_bias(const nn_layer_view *v)
{
    const nn_tensor *bias = v->bias;
    return v->is_scaled && bias && bias->data && nn_type_in(bias->type, NN_INTEGERS) &&
           nn_count(bias) == v->channels &&
           (bias->quant.channels == 0 ||
            (bias->quant.channels == v->channels && nn_quant_fits(bias)));
}

double nn_layer_multiply_adds(const nn_checker *c, const nn_layer_view *v)
{
    if (!v->x || !v->y)
        return 0;
    const nn_tensor *w = nn_view_input(c, v, 1);
    bool recurrent = strstr(v->op, "LSTM") || strstr(v->op, "RNN") || nn_layer_is(v, "SVDF");
    if (!recurrent)
        return w ? nn_multiply_adds(v->node ? v->node->op->name : v->op, v->x, w, v->y) : 0;

    /* A recurrent layer applies each matrix once for each row of its input. */
    double weights = 0;
    for (size_t k = 1; k < v->in.count; k++) {
        const nn_tensor *t = nn_view_input(c, v, k);
        if (t && c->g->constant[v->in.id[k]] && t->shape.rank == 2)
            weights += (double)nn_count(t);
    }
    return weights * (double)nn_span(&v->x->shape, 0, v->x->shape.rank - 1);
}

static nn_status measure_weights(nn_checker *c, nn_layer_view *v)
{
    const nn_tensor *w = v->weights;
    nn_channel_weights *channel;
    NN_NEW(&c->arena, c->error, channel, v->channels);
    size_t count = nn_count(w), run = nn_span(&w->shape, v->channel_axis + 1, w->shape.rank);
    for (size_t first = 0; first < count; first += run) {
        nn_channel_weights *to = &channel[first / run % v->channels];
        for (size_t i = first; i < first + run; i++) {
            double weight = (double)nn_centred_at(w, i);
            to->low = weight < to->low ? weight : to->low;
            to->high = weight > to->high ? weight : to->high;
            *(weight > 0 ? &to->positive_sum : &to->negative_sum) += weight;
        }
    }
    v->channel = channel;
    return NN_OK;
}

static nn_status view_weights(nn_checker *c, const nn_graph_view *g, nn_layer_view *v)
{
    static const char *const weighted =
        "CONV_2D DEPTHWISE_CONV_2D TRANSPOSE_CONV_2D FULLY_CONNECTED CONV_2D_HYBRID "
        "DEPTHWISE_CONV_2D_HYBRID TRANSPOSE_CONV_2D_HYBRID FULLY_CONNECTED_HYBRID";
    if (!v->node || !nn_words_have(weighted, v->node->op->name))
        return NN_OK;
    const nn_tensor *w = tensor_of(g, id_at(v->in, 1));
    v->channel_axis = strstr(v->node->op->name, "DEPTHWISE") ? 3 : 0;
    if (!w || w->shape.rank <= v->channel_axis || nn_count(w) == 0)
        return NN_OK;

    v->weights = w;
    v->weights_id = id_at(v->in, 1);
    v->bias_id = id_at(v->in, 2);
    /* The node of an ONNX group reads a converted copy of the file's bias. */
    const nn_tensor *stated = tensor_of(g, id_at(v->layer->in, 2));
    if (c->model->source == NN_SOURCE_ONNX && v->bias_id != NN_OMITTED && stated &&
        stated->type == NN_I32 && nn_is_quantized(stated))
        v->bias_id = v->layer->in.id[2];
    v->bias = tensor_of(g, v->bias_id);
    v->channels = w->shape.dim[v->channel_axis];
    if (!nn_type_in(w->type, NN_QUANTIZED) || !nn_quant_fits(w))
        return NN_OK;
    v->is_scaled =
        nn_has_one_scale(v->x) && (w->quant.channels == 0 || w->quant.axis == v->channel_axis);
    return w->data ? measure_weights(c, v) : NN_OK;
}

static bool is_edge(const nn_graph *graph, const nn_layer_view *v)
{
    if (!v->x || !v->y)
        return false;
    if (nn_words_have("ExtendedQuantizeLinear", v->layer->source_op) ||
        (nn_words_have("Cast", v->layer->source_op) && v->y->type == NN_BF16))
        return nn_ids_have(graph->inputs, id_at(v->layer->in, 0));
    if (nn_words_have("ExtendedDequantizeLinear", v->layer->source_op) ||
        (nn_words_have("Cast", v->layer->source_op) && v->x->type == NN_BF16))
        return nn_ids_have(graph->outputs, id_at(v->layer->out, 0));
    if (nn_layer_is(v, "QUANTIZE"))
        return nn_is_float(v->x) && nn_ids_have(graph->inputs, id_at(v->layer->in, 0));
    return nn_layer_is(v, "DEQUANTIZE") && nn_ids_have(graph->outputs, id_at(v->layer->out, 0));
}

static bool is_float_for(const nn_graph_view *g, int inner, int outer)
{
    return inner != NN_OMITTED && outer != NN_OMITTED && nn_is_float(g->tensors[inner]) &&
           nn_is_quantized(g->tensors[outer]);
}

/* AMD's quantizer follows these with a float Mul, which corrects the NPU's approximation. */
static bool may_be_corrected(const nn_layer *layer)
{
    return nn_words_have("AveragePool GlobalAveragePool ReduceMean HardSigmoid", layer->source_op);
}

/* An ONNX group that nnref computes in float is a quantized layer to a back end all the same. */
static void view_group(const nn_graph_view *g, nn_layer_view *v)
{
    int x = id_at(v->layer->in, 0), y = id_at(v->layer->out, 0);
    if (x != NN_OMITTED && g->constant[x] && v->layer->in.count > 1)
        x = v->layer->in.id[1];
    int writer = x == NN_OMITTED ? -1 : g->graph->values[x].layer;
    bool corrects = writer >= 0 && nn_words_have("Mul", v->layer->source_op) &&
                    may_be_corrected(&g->graph->layers[writer]);
    if (corrects && is_float_for(g, x, g->views[writer].x_id))
        x = g->views[writer].x_id;
    v->y_id = is_float_for(g, v->y_id, y) ? y : v->y_id;
    if (is_float_for(g, v->x_id, x) &&
        (corrects || may_be_corrected(v->layer) || nn_layer_is(v, "ARGMAX ARGMIN") ||
         is_float_for(g, v->x_id, y)))
        v->x_id = x;
}

static nn_status view_layer(nn_checker *c, nn_graph_view *g, size_t position)
{
    const nn_layer *layer = &g->graph->layers[position];
    const nn_node *node = nn_main_node(g->graph, layer);
    nn_layer_view *v = &g->views[position];
    *v = (nn_layer_view){
        .layer = layer,
        .position = position,
        .node = node,
        .op = node && !nn_is_tflite(c) ? node->op->name : layer->source_op,
        .in = node ? node->in : layer->in,
        .out = node ? node->out : layer->out,
        .weights_id = NN_OMITTED,
        .bias_id = NN_OMITTED,
    };
    v->x_id = id_at(v->in, node ? node->op->typed_input : 0);
    v->y_id = id_at(v->out, 0);
    if (c->model->source == NN_SOURCE_ONNX)
        view_group(g, v);
    v->x = tensor_of(g, v->x_id);
    v->y = tensor_of(g, v->y_id);
    v->makes_constants = id_at(layer->out, 0) != NN_OMITTED && g->constant[layer->out.id[0]];
    v->is_edge = is_edge(g->graph, v);
    return view_weights(c, g, v);
}

static void claim(nn_graph_view *g, nn_ids ids, size_t layer)
{
    for (size_t k = 0; k < ids.count; k++)
        if (ids.id[k] != NN_OMITTED && g->owner[ids.id[k]] < 0)
            g->owner[ids.id[k]] = (int)layer;
}

nn_status nn_view_graph(nn_checker *c, size_t index, nn_graph_view *g)
{
    const nn_graph *graph = &c->model->graphs[index];
    *g = (nn_graph_view){graph, index};
    NN_NEW(&c->arena, c->error, g->tensors, graph->value_count);
    NN_NEW(&c->arena, c->error, g->marked, graph->value_count);
    NN_NEW(&c->arena, c->error, g->owner, graph->value_count);
    NN_NEW(&c->arena, c->error, g->views, graph->layer_count);
    NN_NEW(&c->arena, c->error, g->fallbacks, graph->layer_count);
    NN_TRY(nn_find_constants(graph, &c->arena, &g->constant, c->error));

    bool planned = c->plan && index == c->options.plan.graph;
    for (int id = 0; (size_t)id < graph->value_count; id++) {
        g->tensors[id] = planned ? nn_plan_tensor(c->plan, id) : &graph->values[id].tensor;
        g->owner[id] = -1;
        /* ONNX compilers fold what follows from static shapes; TFLite's delegates do not. */
        g->constant[id] |= planned && !nn_is_tflite(c) && nn_plan_is_constant(c->plan, id);
    }
    for (size_t l = 0; l < graph->layer_count; l++) {
        NN_TRY(view_layer(c, g, l));
        claim(g, graph->layers[l].in, l);
        claim(g, graph->layers[l].out, l);
        if (!nn_is_tflite(c))
            claim(g, g->views[l].in, l);
    }
    return NN_OK;
}
