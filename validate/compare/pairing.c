/* Walks the quantized graph, and gives each layer the float layer that fits it best. */
#include "validate/compare/pairing.h"

#include "kernels/registry.h"
#include "validate/compare/layer_index.h"

#include <math.h>
#include <string.h>

/* Constants that are less alike than this come from another training. */
static const double least_likeness = 0.25;

typedef struct {
    nn_plan_pair plans;
    const nn_graph *floating, *quantized;
    int *float_of; /* by quantized value */
    bool *taken;   /* by float layer */
    nn_layer_index float_index, quant_index;
    size_t computing, matched, weighted, unlike;
} matcher;

static int first_output(const nn_layer *layer)
{
    for (size_t k = 0; k < layer->out.count; k++)
        if (layer->out.id[k] != NN_OMITTED)
            return layer->out.id[k];
    return NN_OMITTED;
}

static const nn_op *op_of(const nn_graph *graph, const nn_layer *layer)
{
    const nn_node *node = nn_working_node(graph, layer);
    return node ? node->op : NULL;
}

/* CONV_2D_HYBRID is a CONV_2D, and CONCATENATION_RESCALED a CONCATENATION. */
static bool is_same_kind(const nn_op *a, const nn_op *b)
{
    if (!a || !b)
        return false;
    size_t common = 0;
    while (a->name[common] && a->name[common] == b->name[common])
        common++;
    const char *rest = a->name[common] ? a->name + common : b->name + common;
    return !(a->name[common] && b->name[common]) &&
           (!*rest || strcmp(rest, "_HYBRID") == 0 || strcmp(rest, "_RESCALED") == 0);
}

static bool converts(const nn_graph *graph, const nn_layer *layer)
{
    return layer && nn_converts(graph, nn_working_node(graph, layer));
}

static bool clamps(const nn_op *op)
{
    return op == &nn_op_relu || op == &nn_op_relu1 || op == &nn_op_relu6 ||
           op == &nn_op_relu_0_to_1 || op == &nn_op_maximum || op == &nn_op_minimum;
}

/* The one input that is not constant, or -1. */
static int sole_input(const nn_plan *plan, const nn_layer *layer)
{
    int found = -1;
    for (size_t k = 0; k < layer->in.count; k++) {
        if (!nn_varies(plan, layer->in.id[k]))
            continue;
        if (found >= 0)
            return -1;
        found = layer->in.id[k];
    }
    return found;
}

static const nn_layer *sole_reader(const nn_graph *graph, const nn_layer_index *index, int id)
{
    nn_layer_list readers = nn_readers_of(index, id);
    return readers.count != 1 || nn_ids_have(graph->outputs, id) ? NULL
                                                                 : &graph->layers[readers.at[0]];
}

/* Of a quantized value: directly, or through conversions. */
static bool is_read_by(const matcher *m, int id, const nn_op *op, int depth)
{
    nn_layer_list readers = nn_readers_of(&m->quant_index, id);
    for (size_t i = 0; depth < 4 && i < readers.count; i++) {
        const nn_layer *layer = &m->quantized->layers[readers.at[i]];
        if (is_same_kind(op_of(m->quantized, layer), op) ||
            (converts(m->quantized, layer) && is_read_by(m, first_output(layer), op, depth + 1)))
            return true;
    }
    return false;
}

static bool fits(const matcher *m, int f, int q)
{
    if (f == NN_OMITTED || q == NN_OMITTED)
        return false;
    if (!nn_plan_knows_shape(m->plans.floating, f) || !nn_plan_knows_shape(m->plans.quantized, q))
        return true;
    const nn_tensor *a = nn_plan_tensor(m->plans.floating, f),
                    *b = nn_plan_tensor(m->plans.quantized, q);
    if (m->floating->values[f].channels_last != m->quantized->values[q].channels_last)
        return nn_count(a) == nn_count(b);
    return nn_alike_shapes(&a->shape, &b->shape);
}

static bool is_same_name(const char *a, const char *b)
{
    return a[0] && strcmp(a, b) == 0;
}

static bool share_a_name(const matcher *m, const nn_layer *f, const nn_layer *q)
{
    return is_same_name(f->name, q->name) ||
           is_same_name(m->floating->values[first_output(f)].name,
                        m->quantized->values[first_output(q)].name);
}

/* Whether some inputs are paired, and none has its partner elsewhere. */
static bool share_inputs(const matcher *m, const nn_layer *f, const nn_layer *q)
{
    size_t shared = 0;
    for (size_t k = 0; k < q->in.count; k++) {
        int partner = nn_varies(m->plans.quantized, q->in.id[k]) ? m->float_of[q->in.id[k]] : -1;
        if (partner >= 0 && !nn_ids_have(f->in, partner))
            return false;
        shared += partner >= 0;
    }
    return shared > 0;
}

/* 0 if they cannot pair. Converters reuse names, so inputs and weights together outvote one. */
static double score(const matcher *m, size_t float_layer, size_t quant_layer)
{
    const nn_layer *f = &m->floating->layers[float_layer], *q = &m->quantized->layers[quant_layer];
    int f_out = first_output(f), q_out = first_output(q);
    if (m->taken[float_layer] || !nn_varies(m->plans.floating, f_out) || !fits(m, f_out, q_out) ||
        nn_holds_reals(&m->floating->values[f_out].tensor) !=
            nn_holds_reals(&m->quantized->values[q_out].tensor))
        return 0;
    bool is_named = share_a_name(m, f, q);
    bool are_last =
        nn_ids_have(m->floating->outputs, f_out) && nn_ids_have(m->quantized->outputs, q_out);
    bool are_tables =
        strcmp(q->source_op, "GatherBlockQuantized") == 0 && strcmp(f->source_op, "Gather") == 0;
    if (!is_same_kind(op_of(m->floating, f), op_of(m->quantized, q)))
        return 2 * is_named + are_last + 5 * (are_tables && share_inputs(m, f, q));
    bool is_fed_alike = share_inputs(m, f, q);
    double likeness = nn_constants_likeness(m->plans, float_layer, quant_layer);
    bool has_weights = op_of(m->quantized, q)->accumulator_at != NULL;
    if (!is_named && !is_fed_alike && !are_last && !(has_weights && likeness > 0.9))
        return 0;
    return 1 + 4 * is_fed_alike + 2 * is_named + are_last +
           (isnan(likeness) ? 0 : 3 * fmax(0, likeness));
}

typedef struct {
    size_t quant_layer, float_layer;
    double score;
} candidate;

static void consider(const matcher *m, size_t float_layer, candidate *best)
{
    double found = score(m, float_layer, best->quant_layer);
    if (found > best->score || (found == best->score && float_layer < best->float_layer))
        *best = (candidate){best->quant_layer, float_layer, found};
}

static void consider_named(const matcher *m, const char *name, candidate *best)
{
    const nn_layer_index *index = &m->float_index;
    for (size_t i = nn_first_named(index, name);
         i < index->name_count && is_same_name(name, index->names[i].name); i++)
        consider(m, index->names[i].layer, best);
}

/* A layer that shares no input and no name scores at most 5, and that only as an output. So the
 * others are tried first, and all only if none of those does better than weights alone can. */
static candidate best_float_layer(const matcher *m, size_t quant_layer)
{
    const double by_weights_alone = 4;
    const nn_layer *q = &m->quantized->layers[quant_layer];
    candidate best = {quant_layer};
    for (size_t k = 0; k < q->in.count; k++) {
        nn_layer_list readers = nn_readers_of(
            &m->float_index, q->in.id[k] == NN_OMITTED ? -1 : m->float_of[q->in.id[k]]);
        for (size_t i = 0; i < readers.count; i++)
            consider(m, readers.at[i], &best);
    }
    consider_named(m, q->name, &best);
    consider_named(m, m->quantized->values[first_output(q)].name, &best);
    if (best.score <= by_weights_alone + nn_ids_have(m->quantized->outputs, first_output(q)))
        for (size_t f = 0; f < m->floating->layer_count; f++)
            consider(m, f, &best);
    return best;
}

/* Quantizers fold activations, biases and batch norms into the layer before them. Returns the last
 * float layer that `q` stands for. */
static const nn_layer *last_folded(matcher *m, const nn_layer *f, const nn_layer *q)
{
    const nn_op *own = op_of(m->quantized, q);
    for (;;) {
        int out = first_output(f);
        const nn_layer *next = sole_reader(m->floating, &m->float_index, out);
        const nn_op *op = next ? op_of(m->floating, next) : NULL;
        bool is_affine = op == &nn_op_add || op == &nn_op_sub || op == &nn_op_mul;
        if (!(clamps(op) || converts(m->floating, next) ||
              (is_affine && own && own->accumulator_at)) ||
            sole_input(m->plans.floating, next) != out ||
            !fits(m, first_output(next), first_output(q)) ||
            (!converts(m->floating, next) && is_read_by(m, first_output(q), op, 0)))
            return f;
        m->taken[next - m->floating->layers] = true;
        f = next;
    }
}

/* The other way round: the clamp after `q`, if the float layer has it fused and `q` has not. */
static const nn_layer *unfused_clamp(const matcher *m, const nn_layer *f, const nn_layer *q)
{
    const nn_node *a = nn_working_node(m->floating, f), *b = nn_working_node(m->quantized, q);
    if (!a || !b || !a->params.activation || b->params.activation)
        return NULL;
    const nn_layer *next = sole_reader(m->quantized, &m->quant_index, first_output(q));
    return next && clamps(op_of(m->quantized, next)) ? next : NULL;
}

static void join(matcher *m, size_t float_layer, nn_pair *pair)
{
    const nn_layer *f = &m->floating->layers[float_layer], *q = &m->quantized->layers[pair->layer];
    double likeness = nn_constants_likeness(m->plans, float_layer, pair->layer);
    const nn_op *op = op_of(m->quantized, q);
    if (op && op->accumulator_at && !isnan(likeness)) {
        m->weighted++;
        m->unlike += likeness < least_likeness;
    }
    m->matched++;
    m->taken[float_layer] = true;
    pair->float_layer = (int)float_layer;

    const nn_layer *clamp = unfused_clamp(m, f, q);
    if (clamp) {
        m->float_of[first_output(clamp)] = first_output(f);
        return;
    }
    for (size_t k = 0; k < q->out.count && k < f->out.count; k++)
        if (fits(m, f->out.id[k], q->out.id[k]))
            m->float_of[q->out.id[k]] = f->out.id[k];
    const nn_layer *last = last_folded(m, f, q);
    m->float_of[first_output(q)] = first_output(last);
    if (share_a_name(m, f, q) || share_a_name(m, last, q))
        pair->paired_by = NN_PAIRED_BY_NAME;
}

static void match_layer(matcher *m, nn_pair *pair)
{
    const nn_layer *q = &m->quantized->layers[pair->layer];
    int out = first_output(q), in = sole_input(m->plans.quantized, q);
    if (converts(m->quantized, q) && in >= 0) {
        m->float_of[out] = fits(m, m->float_of[in], out) ? m->float_of[in] : -1;
    } else if (m->float_of[out] < 0) {
        candidate best = best_float_layer(m, pair->layer);
        m->computing++;
        if (best.score > 0)
            join(m, best.float_layer, pair);
    }
    pair->output = (nn_value_pair){m->float_of[out], out};
    if (m->float_of[out] >= 0 && pair->paired_by == NN_UNPAIRED)
        pair->paired_by = NN_PAIRED_BY_STRUCTURE;
}

static nn_status match_inputs(matcher *m, nn_pairing *p, nn_arena *arena, nn_error *error)
{
    for (size_t k = 0; k < m->quantized->inputs.count; k++) {
        nn_value_pair values = {nn_float_input_for(m->floating, m->quantized, k),
                                m->quantized->inputs.id[k]};
        if (!fits(m, values.floating, values.quantized))
            continue;
        m->float_of[values.quantized] = values.floating;
        NN_APPEND(arena, error, p->inputs, p->input_count, values);
    }
    return NN_OK;
}

/* Dynamic quantization makes several layers of one, so it is enough for the float ones to pair. */
static bool covers_float_model(const matcher *m)
{
    size_t taken = 0, count = 0;
    for (size_t i = 0; i < m->floating->layer_count; i++) {
        taken += m->taken[i];
        count += nn_varies(m->plans.floating, first_output(&m->floating->layers[i]));
    }
    return 4 * taken >= 3 * count && 4 * m->matched >= m->computing;
}

static nn_status check_relation(const matcher *m, const nn_pairing *p, nn_error *error)
{
    size_t paired = 2 * m->unlike > m->weighted ? m->matched - m->unlike : m->matched;
    size_t percent = m->computing > 0 ? 100 * paired / m->computing : 100;
    NN_CHECK(error, 2 * m->unlike <= m->weighted,
             "these are not the same network: only %zu of %zu layers pair (%zu%%), as the weights "
             "of %zu "
             "others are unrelated; give the float model that the second was made from",
             paired, m->computing, percent, m->unlike);
    bool has_inputs =
        p->input_count == m->quantized->inputs.count && p->input_count == m->floating->inputs.count;
    NN_CHECK(error, (2 * paired >= m->computing || covers_float_model(m)) && has_inputs,
             "these are not the same network: %zu of %zu layers pair (%zu%%)%s; give the float "
             "model that the "
             "second was made from",
             paired, m->computing, percent,
             has_inputs ? "" : ", and their inputs differ in number or shape");
    return NN_OK;
}

nn_status nn_pair_models(nn_plan_pair plans, nn_pairing *p, nn_arena *arena, nn_error *error)
{
    matcher m = {plans, nn_plan_graph(plans.floating), nn_plan_graph(plans.quantized)};
    *p = (nn_pairing){0};
    NN_NEW(arena, error, m.float_of, m.quantized->value_count);
    NN_NEW(arena, error, m.taken, m.floating->layer_count);
    for (size_t id = 0; id < m.quantized->value_count; id++)
        m.float_of[id] = -1;
    NN_TRY(nn_index_layers(m.floating, &m.float_index, arena, error));
    NN_TRY(nn_index_layers(m.quantized, &m.quant_index, arena, error));
    NN_TRY(match_inputs(&m, p, arena, error));
    for (size_t i = 0; i < m.quantized->layer_count; i++) {
        if (!nn_varies(plans.quantized, first_output(&m.quantized->layers[i])))
            continue;
        nn_pair pair = {i, .float_layer = -1};
        match_layer(&m, &pair);
        NN_APPEND(arena, error, p->pairs, p->pair_count, pair);
    }
    NN_TRY(check_relation(&m, p, error));
    for (size_t k = 0; k < m.quantized->outputs.count; k++) {
        int id = m.quantized->outputs.id[k];
        if (m.float_of[id] >= 0)
            NN_APPEND(arena, error, p->outputs, p->output_count,
                      ((nn_value_pair){m.float_of[id], id}));
    }
    return nn_trace_pairs(plans, m.float_of, p, arena, error);
}
