#include "formats/model/pictures.h"

#include "base/choices.h"

/* What the layers around a tensor show of it. "Usual" is NCHW in ONNX, and NHWC elsewhere. */
enum { USUAL = 1, TRANSPOSED_TO_USUAL = 2, GAINS_BATCH = 4 };

typedef struct {
    const nn_graph *graph;
    bool is_onnx, has_changed;
    unsigned char *marks;
} search;

static bool is_one_of(const nn_layer *layer, const char *names)
{
    return layer->source_op && nn_choice_in_any_case(names, layer->source_op) >= 0;
}

static int rank_of(const search *s, int id)
{
    return id == NN_OMITTED || s->graph->values[id].role != NN_ACTIVATION
               ? 0
               : s->graph->values[id].tensor.shape.rank;
}

/* Along an axis of the model's file; -1 is the last. */
static size_t size_of(const search *s, int id, int axis)
{
    const nn_value *value = &s->graph->values[id];
    int last = value->tensor.shape.rank - 1;
    axis = axis < 0 ? last : axis;
    if (value->channels_last && axis > 0)
        axis = axis == 1 ? last : axis - 1;
    return value->tensor.shape.dim[axis];
}

static void mark(search *s, int id, unsigned marks)
{
    s->has_changed |= (marks & ~(unsigned)s->marks[id]) != 0;
    s->marks[id] |= (unsigned char)marks;
}

static void follow(search *s, const nn_layer *layer, int in, int out)
{
    int rank = rank_of(s, in), usual = s->is_onnx ? 1 : -1, other = -usual;
    bool makes_picture = s->marks[out] & USUAL;
    if (rank < 3)
        return;
    if (rank == 3 && rank_of(s, out) == 4 && is_one_of(layer, "unsqueeze|expand_dims|reshape")) {
        bool only_adds = size_of(s, out, 0) == 1;
        for (int d = 0; d < rank; d++)
            only_adds &= size_of(s, in, d) == size_of(s, out, d + 1);
        /* With a first axis of one, the new axis may as well be the channels. */
        if (only_adds && size_of(s, in, 0) > 1 && s->marks[out])
            mark(s, in, s->marks[out] | GAINS_BATCH);
    }
    if (rank != rank_of(s, out) || is_one_of(layer, "reshape|einsum|if|loop|scan|while"))
        return;
    if (is_one_of(layer, "transpose")) {
        if (makes_picture && size_of(s, in, other) == size_of(s, out, usual))
            mark(s, in, TRANSPOSED_TO_USUAL);
        return;
    }
    mark(s, in, s->marks[out]);
    mark(s, out, s->marks[in] & (s->marks[in] & GAINS_BATCH ? 0U : USUAL));
}

/* Each sweep crosses the whole graph, so more are needed only where a path turns around. */
static void spread(search *s)
{
    enum { MOST_SWEEPS = 16 };
    size_t count = s->graph->layer_count;
    s->has_changed = true;
    for (int sweep = 0; sweep < MOST_SWEEPS && s->has_changed; sweep++) {
        s->has_changed = false;
        for (size_t i = 0; i < count; i++) {
            const nn_layer *layer = &s->graph->layers[sweep % 2 ? i : count - 1 - i];
            for (size_t k = 0; k < layer->in.count; k++)
                for (size_t n = 0; n < layer->out.count; n++)
                    if (layer->out.id[n] != NN_OMITTED)
                        follow(s, layer, layer->in.id[k], layer->out.id[n]);
        }
    }
}

/* Returns whether there are any. */
static bool mark_known(search *s)
{
    s->has_changed = false;
    for (int id = 0; (size_t)id < s->graph->value_count; id++)
        if (s->graph->values[id].channels_last && rank_of(s, id) >= 3)
            mark(s, id, USUAL);
    for (const nn_layer *l = s->graph->layers; l < s->graph->layers + s->graph->layer_count; l++)
        if (is_one_of(l, "conv_2d|depthwise_conv_2d|max_pool_2d|average_pool_2d") &&
            l->in.count > 0 && rank_of(s, l->in.id[0]) == 4)
            mark(s, l->in.id[0], USUAL);
    return s->has_changed;
}

static bool may_be_colours(size_t size)
{
    return size == 3 || size == 4;
}

/* An ONNX input that reaches no convolution with its axes intact goes by its shape and its company.
 * A decoder's masks and caches have four axes too, and SDKs leave those alone. */
static void mark_unreached_inputs(search *s, bool has_pictures)
{
    const nn_ids *inputs = &s->graph->inputs;
    size_t candidates = 0;
    for (size_t k = 0; k < inputs->count; k++)
        candidates += rank_of(s, inputs->id[k]) == 4;
    for (size_t k = 0; k < inputs->count; k++) {
        int id = inputs->id[k];
        if (rank_of(s, id) != 4 || s->marks[id])
            continue;
        bool has_colours = size_of(s, id, 1) == 3, is_alone = candidates == 1;
        if (size_of(s, id, -1) == 3 && !may_be_colours(size_of(s, id, 1)))
            mark(s, id, TRANSPOSED_TO_USUAL);
        else if (has_colours + is_alone + has_pictures >= 2)
            mark(s, id, USUAL);
    }
}

static nn_picture_axes axes_of(const search *s, int id, bool is_input)
{
    unsigned marks = s->marks[id];
    bool lacks_batch = marks & GAINS_BATCH, is_usual = (marks & USUAL) || !marks;
    if (is_input && marks && (!is_usual || lacks_batch))
        return (nn_picture_axes){NN_PICTURE_ON_DEMAND, is_usual == s->is_onnx, lacks_batch};
    if (!s->is_onnx)
        return (nn_picture_axes){NN_PICTURE_BY_RANK};
    if (((marks & USUAL) && !lacks_batch) || s->graph->values[id].channels_last)
        return (nn_picture_axes){NN_PICTURE, true};
    return is_input && rank_of(s, id) >= 4 ? (nn_picture_axes){NN_PICTURE_ON_DEMAND, true}
                                           : (nn_picture_axes){NN_NO_PICTURE};
}

nn_status nn_find_pictures(const nn_model *model, const nn_graph *graph, nn_picture_axes **axes,
                           nn_arena *arena, nn_error *error)
{
    search s = {graph, model->source == NN_SOURCE_ONNX};
    NN_NEW(arena, error, s.marks, graph->value_count);
    NN_NEW(arena, error, *axes, graph->value_count);
    bool has_pictures = mark_known(&s);
    spread(&s);
    if (s.is_onnx) {
        mark_unreached_inputs(&s, has_pictures);
        spread(&s);
    }
    for (int id = 0; (size_t)id < graph->value_count; id++)
        (*axes)[id] = axes_of(&s, id, graph->values[id].layer < 0);
    return NN_OK;
}

bool nn_sdks_move(nn_picture_axes axes, int rank)
{
    return axes.kind == NN_PICTURE || (axes.kind == NN_PICTURE_BY_RANK && rank == 4);
}

bool nn_layout_applies(nn_picture_axes axes, int rank)
{
    return rank >= 3 && (nn_sdks_move(axes, rank) || axes.kind == NN_PICTURE_ON_DEMAND);
}

void nn_expect_axes(nn_picture_axes axes, nn_read_options *options)
{
    options->channels_first = axes.channels_first;
    options->lacks_batch = axes.lacks_batch;
    /* Whichever layout was named, the file has this tensor as the model does. */
    if (axes.kind == NN_NO_PICTURE && options->layout != NN_LAYOUT_AUTO)
        options->layout = NN_LAYOUT_NHWC;
}

nn_status nn_move_channels(nn_picture_axes axes, nn_layout layout, nn_tensor *tensor,
                           nn_arena *arena, nn_error *error)
{
    if (axes.channels_first == (layout == NN_LAYOUT_NCHW))
        return NN_OK;
    nn_tensor from = *tensor;
    int front = !axes.lacks_batch, last = from.shape.rank - 1, order[NN_MAX_RANK] = {0};
    for (int d = front; d <= last; d++)
        order[d] = axes.channels_first ? (d == last ? front : d + 1) : (d == front ? last : d - 1);
    return nn_tensor_permute(&from, order, tensor, arena, error);
}
