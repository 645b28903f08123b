#include "validate/probe/experiments.h"

#include "validate/generate/random.h"

#include <math.h>

static int32_t middle_of(nn_type type)
{
    return (int32_t)((nn_types[type].min + nn_types[type].max + 1) / 2);
}

bool nn_specimen_of(const nn_plan *plan, size_t layer, nn_specimen *s)
{
    const nn_graph *graph = nn_plan_graph(plan);
    const nn_node *node = nn_main_node(graph, &graph->layers[layer]);
    if (!node || nn_plan_refusal(plan, layer) || node->in.count < 2 || node->in.id[1] == NN_OMITTED)
        return false;
    const nn_tensor *x = nn_plan_tensor(plan, node->in.id[0]),
                    *w = nn_plan_tensor(plan, node->in.id[1]),
                    *y = nn_plan_tensor(plan, node->out.id[0]);
    nn_family family = node->op->family;
    bool has_bias = node->in.count > 2 && node->in.id[2] != NN_OMITTED;
    if (family > NN_FAMILY_MUL || x->type != y->type || nn_is_float(x) != nn_is_float(w) ||
        !(nn_is_float(x) || (nn_type_in(x->type, NN_QUANTIZED) && nn_is_quantized(x) &&
                             nn_type_in(w->type, NN_QUANTIZED))))
        return false;
    /* Other products are made as their nearest kin, which show the same accumulator. */
    *s = (nn_specimen){family == NN_FAMILY_TRANSPOSE_CONV ? NN_FAMILY_CONV
                       : family == NN_FAMILY_BATCH_MATMUL ? NN_FAMILY_FULLY_CONNECTED
                                                          : family,
                       x->type, x->type, x->type};
    if (nn_is_float(x))
        return true;
    s->is_symmetric = nn_types[x->type].size > 1 || (x->quant.zero_point == middle_of(x->type) &&
                                                     y->quant.zero_point == middle_of(x->type));
    if (!nn_has_weights(family))
        return true;
    bool is_tflite = nn_plan_model(plan)->source == NN_SOURCE_TFLITE;
    s->weight_type = is_tflite && w->type == NN_I16 ? NN_I8 : w->type;
    s->is_by_channel = w->quant.channels > 1;
    s->bias_type = is_tflite && nn_types[x->type].size > 1 &&
                           (!has_bias || nn_plan_tensor(plan, node->in.id[2])->type == NN_I64)
                       ? NN_I64
                       : NN_I32;
    return true;
}

void nn_set_centred(nn_tensor *t, size_t i, double value)
{
    if (nn_is_float(t))
        nn_store_real(&(nn_math){.rules.precision = NN_FORMAT_F32}, t, i, nn_exact(value));
    else
        nn_store_int(t, i, nn_to_int(round(value)) + t->quant.zero_point);
}

double nn_centred_reach(const nn_tensor *t)
{
    return fmin((double)nn_types[t->type].max - t->quant.zero_point,
                t->quant.zero_point - (double)nn_types[t->type].min);
}

size_t nn_weight_count(const nn_lone_layer *layer)
{
    return nn_count(&layer->w) / nn_last_dim(&layer->y);
}

size_t nn_weight_place(const nn_lone_layer *layer, size_t channel, size_t k)
{
    return layer->family == NN_FAMILY_DEPTHWISE_CONV ? k * nn_last_dim(&layer->y) + channel
                                                     : channel * nn_weight_count(layer) + k;
}

void nn_set_multiplier(nn_lone_layer *layer, size_t channel, double multiplier)
{
    float scale = (float)(multiplier * layer->y.quant.scale / layer->x.quant.scale);
    if (layer->w.quant.channels > 0) {
        ((float *)layer->w.quant.scales)[channel] = scale;
        ((float *)layer->bias.quant.scales)[channel] = scale * layer->x.quant.scale;
    }
    if (channel == 0) {
        layer->w.quant.scale = scale;
        layer->bias.quant.scale = scale * layer->x.quant.scale;
    }
}

static nn_status start_tensor(nn_experiments *list, nn_tensor *t, size_t scales, bool is_symmetric)
{
    float *each;
    NN_TRY(nn_tensor_alloc(t, list->arena, list->error));
    if (nn_is_float(t))
        return NN_OK;
    NN_NEW(list->arena, list->error, each, scales);
    int32_t zero = nn_type_in(t->type, NN_QUANTIZED) ? middle_of(t->type) : 0;
    zero += is_symmetric ? 0 : (int32_t)nn_next_whole(&list->random, -12, 12);
    t->quant = (nn_quant){1, zero, scales, .scales = scales > 0 ? each : NULL};
    nn_store_zeros(t, 0, nn_count(t));
    return NN_OK;
}

nn_status nn_add_experiment(const nn_specimen *s, nn_layer_size n, nn_subject subject,
                            nn_experiments *list, nn_lone_layer **layer)
{
    bool has_weights = nn_has_weights(s->family);
    nn_shape y = NN_SHAPE(1, n.rows, n.columns, n.channels), x = y, w = y;
    if (s->family == NN_FAMILY_CONV) {
        x.dim[3] = n.depth;
        w = NN_SHAPE(n.channels, n.taps, n.taps, n.depth);
    } else if (s->family == NN_FAMILY_DEPTHWISE_CONV) {
        w = NN_SHAPE(1, n.taps, n.taps, n.channels);
    } else if (has_weights) {
        x = NN_SHAPE(n.rows * n.columns, n.depth * n.taps * n.taps);
        w = NN_SHAPE(n.channels, x.dim[1]);
        y = NN_SHAPE(x.dim[0], n.channels);
    }
    nn_lone_layer made = {s->family,
                          {s->type, x},
                          {s->weight_type, w},
                          {s->bias_type, NN_SHAPE(n.channels)},
                          {s->type, y}};
    size_t scales = s->is_by_channel ? n.channels : 0;
    NN_TRY(start_tensor(list, &made.x, 0, s->is_symmetric));
    NN_TRY(start_tensor(list, &made.w, scales, has_weights || s->is_symmetric));
    NN_TRY(start_tensor(list, &made.bias, scales, true));
    NN_TRY(start_tensor(list, &made.y, 0, s->is_symmetric));
    made.w.quant.axis = scales > 0 && s->family == NN_FAMILY_DEPTHWISE_CONV ? 3 : 0;
    NN_APPEND(list->arena, list->error, list->items, list->count, ((nn_experiment){made, subject}));
    *layer = &list->items[list->count - 1].layer;
    return NN_OK;
}

/* Bell-shaped, from -1 to 1. */
static double bell(uint64_t *random)
{
    double first = nn_next_fraction(random);
    return first - nn_next_fraction(random);
}

static void fill_randomly(nn_tensor *t, double reach, uint64_t *random)
{
    for (size_t i = 0; i < nn_count(t); i++)
        nn_set_centred(t, i, bell(random) * reach);
}

static float random_scale(uint64_t *random)
{
    return (float)((1 + 3 * nn_next_fraction(random)) / 64);
}

static void fill_random_layer(nn_lone_layer *l, uint64_t *random)
{
    bool is_float = nn_is_float(&l->x);
    double x = is_float ? 4 : nn_centred_reach(&l->x), w = is_float ? 1 : nn_centred_reach(&l->w);
    double spread = x * w / 6 * sqrt((double)nn_weight_count(l)); /* of a sum */
    fill_randomly(&l->x, x, random);
    fill_randomly(&l->w, w, random);
    fill_randomly(&l->bias, fmin(spread, 0x1p30), random);
    if (is_float)
        return;
    l->x.quant.scale = random_scale(random);
    l->y.quant.scale = random_scale(random);
    if (!nn_has_weights(l->family))
        l->w.quant.scale = random_scale(random);
    if (l->family == NN_FAMILY_MUL)
        l->y.quant.scale *= (float)(x / 80);
    for (size_t c = 0; nn_has_weights(l->family) && c < nn_last_dim(&l->y); c++)
        nn_set_multiplier(l, c, x / spread / (2 + 2 * nn_next_fraction(random)));
}

nn_status nn_design_random(const nn_specimen *s, nn_experiments *list)
{
    enum { LAYERS = 4 };
    for (int k = 0; k < LAYERS; k++) {
        uint64_t *random = &list->random;
        nn_layer_size size = {.taps = k % 2 || s->family == NN_FAMILY_DEPTHWISE_CONV ? 3 : 1};
        nn_lone_layer *layer;
        size.rows = (size_t)nn_next_whole(random, 5, 12);
        size.columns = (size_t)nn_next_whole(random, 5, 12);
        size.depth = (size_t)nn_next_whole(random, 3, k % 2 ? 24 : 96);
        size.channels = (size_t)nn_next_whole(random, 9, 48);
        NN_TRY(nn_add_experiment(s, size, NN_SHOWS_ALL, list, &layer));
        fill_random_layer(layer, random);
    }
    return NN_OK;
}
