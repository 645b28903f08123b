#include "validate/repair/realize.h"

#include "validate/repair/ranges.h"
#include "validate/repair/rounding.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    const nn_study *s;
    const nn_recipe *recipe;
    nn_ties ties;
    nn_tensor *stored;
    nn_requantization *changes;
    nn_arena *arena;
    nn_error *error;
} realizer;

static bool is_tied_to_fixed_range(const realizer *r, int id)
{
    for (int v = r->ties.first[id]; v >= 0; v = r->ties.next[v])
        if (r->s->values[v].has_fixed_range)
            return true;
    return false;
}

/* Where ONNX leaves the choice it is uint16, in which Qualcomm's HTP has far more operators. */
static nn_tensor wide_steps_for(const nn_study *s, nn_type narrow, nn_bounds range)
{
    return nn_steps_for(s, narrow == NN_U8 || (s->is_onnx && !s->is_symmetric) ? NN_U16 : NN_I16,
                        range, s->is_symmetric || !s->is_onnx);
}

/* Sixteen bits can spare one for inputs that go further than those seen. */
static nn_tensor steps_in(const realizer *r, int id, nn_layer_width width)
{
    const nn_study *s = r->s;
    nn_tensor narrow = nn_chosen_steps(s, r->recipe, id);
    if (width != NN_WIDTH_16_BITS || !nn_type_in(narrow.type, NN_8_BITS))
        return width == NN_WIDTH_FLOAT ? (nn_tensor){NN_F32} : narrow;
    bool is_fixed = is_tied_to_fixed_range(r, id);
    if (is_fixed && !s->is_onnx)
        return (nn_tensor){NN_I16, .quant = {0x1p-15F}};
    nn_bounds range = nn_extremes(s, r->recipe, &r->ties, id, 2);
    if (!nn_has_width(range) || is_fixed || nn_is_tied_to_mask(s, &r->ties, id))
        range = nn_span_of(&narrow);
    return wide_steps_for(s, narrow.type, range);
}

static nn_status add_operand(realizer *r, size_t layer, size_t operand, nn_tensor tensor)
{
    nn_new_operand added = {layer, operand, tensor};
    NN_APPEND(r->arena, r->error, r->changes->operands, r->changes->operand_count, added);
    return NN_OK;
}

/* The type and scale in which a layer gets an activation. */
static nn_tensor steps_read(const realizer *r, size_t layer, int id)
{
    const nn_studied_layer *l = &r->s->layers[layer];
    int y = nn_result_of(r->s, layer);
    if (!nn_is_coded(r->s, id) || l->rule == NN_SCALES_FOLLOWED)
        return r->stored[id];
    /* LiteRT converts nothing between int16 and uint8. */
    if (!r->s->is_onnx && nn_is_coded(r->s, y) &&
        nn_words_have("QUANTIZE", r->s->graph->layers[layer].source_op) &&
        !(r->stored[id].type == NN_I16 && r->stored[y].type == NN_U8))
        return r->stored[id];
    return steps_in(r, id, r->recipe->layers[layer].width);
}

/* The constant's real values as the recipe wants them. Returns whether any has changed. */
static bool adjust_constant(const realizer *r, size_t layer, const nn_tensor *old, double *values,
                            nn_bounds *range)
{
    int y = nn_result_of(r->s, layer);
    const float *factors = r->s->layers[layer].is_addition ? r->recipe->values[y].factors : NULL;
    double depth = r->s->values[y].may_be_masked ? r->recipe->mask_depth : 0;
    bool has_changed = factors != NULL;
    *range = (nn_bounds){0, 0};
    for (size_t i = 0, count = nn_count(old); i < count; i++) {
        values[i] = nn_real_at(old, i).value * (factors ? factors[i % nn_last_dim(old)] : 1);
        if (depth > 0 && fabs(values[i]) > -NN_MASK_EDGE) {
            values[i] = copysign(depth, values[i]);
            has_changed = true;
        }
        *range = (nn_bounds){fmin(range->low, values[i]), fmax(range->high, values[i])};
    }
    return has_changed;
}

/* The float model's constant, where the quantized one is that, rounded. */
static const nn_tensor *best_source(const realizer *r, size_t layer, size_t operand,
                                    const nn_tensor *old)
{
    const nn_pair *pair = r->s->layers[layer].pair;
    const nn_plan *plan = r->s->plans.floating;
    nn_ids in = pair && pair->float_layer >= 0 ? nn_plan_graph(plan)->layers[pair->float_layer].in
                                               : (nn_ids){0};
    if (operand >= in.count || in.id[operand] == NN_OMITTED ||
        !nn_plan_is_constant(plan, in.id[operand]))
        return old;
    const nn_tensor *truth = nn_plan_tensor(plan, in.id[operand]);
    if (!truth->data || !nn_is_float(truth) || !nn_same_shape(&truth->shape, &old->shape))
        return old;
    for (size_t i = 0, count = nn_count(old); i < count; i++)
        if (!(fabs(nn_real_at(truth, i).value - nn_real_at(old, i).value) <= old->quant.scale))
            return old;
    return truth;
}

static nn_status realize_constant(realizer *r, size_t layer, size_t operand, const nn_tensor *old)
{
    const nn_study *s = r->s;
    int y = nn_result_of(s, layer);
    nn_layer_width width = r->recipe->layers[layer].width;
    bool is_tied = s->layers[layer].rule == NN_SCALES_TIED && nn_is_coded(s, y) &&
                   nn_same_steps(old, nn_old_steps(s, y));
    bool must_change = width != NN_WIDTH_KEPT || (is_tied && !nn_same_steps(&r->stored[y], old));
    if (!nn_is_quantized(old) || old->quant.channels > 0 ||
        (!must_change && !r->recipe->values[y].factors &&
         !(s->values[y].may_be_masked && r->recipe->mask_depth > 0)))
        return NN_OK;
    double *values;
    nn_bounds range;
    NN_NEW(r->arena, r->error, values, nn_count(old));
    if (!adjust_constant(r, layer, best_source(r, layer, operand, old), values, &range) &&
        !must_change)
        return NN_OK;
    nn_tensor t = is_tied || width == NN_WIDTH_FLOAT ? r->stored[y]
                  : width == NN_WIDTH_16_BITS
                      ? wide_steps_for(s, old->type, range)
                      : nn_steps_for(s, old->type, range, s->is_symmetric || old->type == NN_I16);
    t.shape = old->shape;
    NN_TRY(nn_round_into(&t, values, r->arena, r->error));
    return add_operand(r, layer, operand, t);
}

/* MatMulInteger takes bare integers and their zero points, and a later Mul the scales. */
static nn_status spread_dynamic(realizer *r, size_t layer, nn_tensor weights)
{
    enum { WEIGHTS_ZERO_POINT = 3 };
    const nn_weights *w = r->s->layers[layer].weights;
    nn_tensor scales = {NN_F32, NN_SHAPE(w->channels), .data = (void *)weights.quant.scales};
    nn_tensor zeros = {weights.type, scales.shape};
    NN_TRY(nn_tensor_alloc(&zeros, r->arena, r->error));
    for (size_t c = 0; c < w->channels; c++)
        nn_store_int(&zeros, c, weights.quant.zero_point);
    if (r->recipe->layers[layer].width == NN_WIDTH_FLOAT) {
        nn_float_product product = {w->result_layer, w->float_x, weights};
        NN_APPEND(r->arena, r->error, r->changes->products, r->changes->product_count, product);
        return NN_OK;
    }
    weights.quant = (nn_quant){0};
    NN_TRY(add_operand(r, layer, w->operand, weights));
    NN_TRY(add_operand(r, layer, WEIGHTS_ZERO_POINT, zeros));
    return add_operand(r, (size_t)w->scale_layer, w->scale_operand, scales);
}

static nn_status realize_weights(realizer *r, size_t layer)
{
    const nn_weights *w = r->s->layers[layer].weights;
    nn_tensor x = steps_read(r, layer, w->x);
    nn_new_weights rounded;
    NN_TRY(nn_round_weights(r->s, r->recipe, layer, &x, &rounded, r->arena));
    if (rounded.weights.data && w->scale_layer >= 0)
        return spread_dynamic(r, layer, rounded.weights);
    if (rounded.weights.data)
        NN_TRY(add_operand(r, layer, w->operand, rounded.weights));
    return rounded.bias.data ? add_operand(r, layer, w->bias_operand, rounded.bias) : NN_OK;
}

static nn_status realize_layer(realizer *r, size_t position)
{
    const nn_study *s = r->s;
    const nn_layer *layer = &s->graph->layers[position];
    for (size_t k = 0; k < layer->out.count; k++)
        if (nn_is_coded(s, layer->out.id[k]))
            r->stored[layer->out.id[k]] =
                steps_in(r, layer->out.id[k], r->recipe->layers[position].width);
    for (size_t k = 0; k < layer->in.count; k++) {
        int id = layer->in.id[k];
        const nn_tensor *constant =
            s->layers[position].rule == NN_SCALES_PINNED ? NULL : nn_coded_constant(s, position, k);
        if (constant)
            NN_TRY(realize_constant(r, position, k, constant));
        if (!nn_is_coded(s, id))
            continue;
        nn_tensor wanted = steps_read(r, position, id);
        if (!nn_same_steps(&wanted, &r->stored[id]))
            NN_TRY(add_operand(r, position, k, wanted));
    }
    return s->layers[position].weights ? realize_weights(r, position) : NN_OK;
}

static int by_place(const void *left, const void *right)
{
    const nn_new_operand *a = left, *b = right;
    if (a->layer != b->layer)
        return a->layer < b->layer ? -1 : 1;
    return (a->operand > b->operand) - (a->operand < b->operand);
}

nn_status nn_realize(const nn_study *s, const nn_recipe *recipe, nn_requantization *changes,
                     nn_arena *arena)
{
    realizer r = {s, recipe, .changes = changes, .arena = arena, .error = s->error};
    NN_NEW(arena, s->error, r.stored, s->graph->value_count);
    NN_TRY(nn_find_ties(s, recipe, &r.ties, arena));
    *changes = (nn_requantization){(size_t)(s->graph - nn_plan_model(s->plans.quantized)->graphs),
                                   r.stored};
    for (size_t id = 0; id < s->graph->value_count; id++)
        r.stored[id] =
            (nn_tensor){nn_old_steps(s, (int)id)->type, .quant = nn_old_steps(s, (int)id)->quant};
    for (size_t l = 0; l < s->graph->layer_count; l++)
        NN_TRY(realize_layer(&r, l));
    if (changes->operand_count > 1)
        qsort(changes->operands, changes->operand_count, sizeof *changes->operands, by_place);
    return NN_OK;
}
