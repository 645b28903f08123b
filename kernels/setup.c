/* What operations share for checking their operands and setting up a rescale. */
#include "kernels/kernel.h"

#include <math.h>

nn_status nn_set_output(nn_setup *s, size_t index, nn_shape shape)
{
    if (index >= s->out_count || !s->out[index])
        return NN_OK;
    if (shape.rank > NN_MAX_RANK)
        return nn_fail(s->error, NN_LIMIT, "a result of rank %d is past the limit of %d",
                       shape.rank, NN_MAX_RANK);
    if (!nn_shape_fits(&shape))
        return nn_fail(s->error, NN_LIMIT, "a result of shape %s is past any memory limit",
                       nn_shape_text(&shape).text);
    s->out[index]->shape = shape;
    return NN_OK;
}

nn_status nn_need_data(nn_setup *s, const nn_tensor *input)
{
    if (!input || input->data || nn_count(input) == 0)
        return NN_OK;
    return nn_fail(s->error, NN_DEFERRED, "an operand has no data yet");
}

nn_status nn_read_ints(nn_setup *s, const nn_tensor *input, int64_t *values, size_t capacity,
                       size_t *count)
{
    *count = 0;
    if (!input)
        return NN_OK;
    NN_REQUIRE(s, nn_is_integer(input), "a list of integers has type %s",
               nn_types[input->type].name);
    NN_REQUIRE(s, nn_count(input) <= capacity, "a list has %zu integers, where at most %zu fit",
               nn_count(input), capacity);
    NN_TRY(nn_need_data(s, input));
    *count = nn_count(input);
    for (size_t i = 0; i < *count; i++)
        values[i] = nn_int_at(input, i);
    return NN_OK;
}

nn_status nn_resolve_axis(nn_setup *s, int64_t axis, int rank, int *resolved)
{
    NN_REQUIRE(s, axis >= -rank && axis < rank, "axis %lld is out of range for rank %d",
               (long long)axis, rank);
    *resolved = (int)(axis < 0 ? axis + rank : axis);
    return NN_OK;
}

nn_status nn_broadcast(nn_setup *s, const nn_shape *a, const nn_shape *b, nn_shape *result)
{
    nn_shape shape = {.rank = a->rank > b->rank ? a->rank : b->rank};
    for (int back = 1; back <= shape.rank; back++) {
        size_t x = back <= a->rank ? a->dim[a->rank - back] : 1;
        size_t y = back <= b->rank ? b->dim[b->rank - back] : 1;
        NN_REQUIRE(s, x == y || x == 1 || y == 1, "shapes %s and %s do not broadcast",
                   nn_shape_text(a).text, nn_shape_text(b).text);
        shape.dim[shape.rank - back] = x == 1 ? y : x;
    }
    *result = shape;
    return NN_OK;
}

size_t nn_broadcast_index(const nn_shape *from, const nn_shape *to, size_t i)
{
    size_t index = 0, stride = 1;
    for (int back = 1; back <= from->rank; back++) {
        size_t size = to->dim[to->rank - back];
        if (from->dim[from->rank - back] != 1) {
            index += i % size * stride;
            stride *= size;
        }
        i /= size;
    }
    return index;
}

nn_status nn_require_rank(nn_setup *s, const nn_tensor *t, int rank, const char *what)
{
    NN_REQUIRE(s, !t || t->shape.rank == rank, "%s has rank %d, not %d", what, t->shape.rank, rank);
    return NN_OK;
}

nn_status nn_require_shape(nn_setup *s, const nn_tensor *t, nn_shape shape, const char *what)
{
    NN_REQUIRE(s, !t || nn_same_shape(&t->shape, &shape), "%s has shape %s, not %s", what,
               nn_shape_text(&t->shape).text, nn_shape_text(&shape).text);
    return NN_OK;
}

nn_status nn_require_type(nn_setup *s, const nn_tensor *t, unsigned types, const char *what)
{
    NN_REQUIRE(s, !t || nn_type_in(t->type, types | NN_BIT(NN_SHADOW)), "%s cannot have type %s",
               what, nn_types[t->type].name);
    return NN_OK;
}

nn_status nn_require_same_type(nn_setup *s, const nn_tensor *a, const nn_tensor *b)
{
    if (!a || !b || a->type == NN_SHADOW || b->type == NN_SHADOW)
        return NN_OK;
    NN_REQUIRE(s, a->type == b->type, "operands of types %s and %s do not go together",
               nn_types[a->type].name, nn_types[b->type].name);
    return NN_OK;
}

nn_status nn_require_quantized(nn_setup *s, const nn_tensor *t, const char *what)
{
    if (!t || t->type == NN_SHADOW)
        return NN_OK;
    NN_TRY(nn_require_type(s, t, NN_QUANTIZED, what));
    NN_REQUIRE(s, t->quant.channels == 0, "%s has %zu scales, not one", what, t->quant.channels);
    const nn_type_info *type = &nn_types[t->type];
    NN_REQUIRE(s, t->quant.zero_point >= type->min && t->quant.zero_point <= type->max,
               "%s has the zero point %ld, which is no %s", what, (long)t->quant.zero_point,
               type->name);
    return NN_OK;
}

const nn_dialect *nn_dialect_for(const nn_setup *s)
{
    return nn_dialect_of(s->profile, s->op->family, s->in[s->op->typed_input]->type);
}

static int64_t stored_bound(const nn_dialect *dialect, double bound, const nn_tensor *t)
{
    float steps = (float)bound / nn_scale_of(t, 0);
    double stored = (double)roundf(steps) + t->quant.zero_point;
    if (dialect->algorithm == NN_ALGORITHM_XNNPACK) {
        double shifted = (double)(steps + (float)t->quant.zero_point);
        stored = fabs(round(shifted) - shifted) == 0.5 ? 2 * round(shifted / 2) : round(shifted);
    }
    return nn_clamp_int(nn_to_int(stored), nn_types[t->type].min, nn_types[t->type].max);
}

void nn_activation_range(const nn_dialect *dialect, nn_activation activation, const nn_tensor *t,
                         int64_t *low, int64_t *high)
{
    nn_bounds bounds = nn_activation_bounds(activation);
    *low = isinf(bounds.low) ? nn_types[t->type].min : stored_bound(dialect, bounds.low, t);
    *high = isinf(bounds.high) ? nn_types[t->type].max : stored_bound(dialect, bounds.high, t);
}

nn_status nn_new_rescaler(nn_setup *s, size_t channels, nn_rescaler **rescaler)
{
    const nn_tensor *y = s->out[0];
    nn_activation activation = s->params->activation;
    NN_REQUIRE(s, nn_is_integer(y), "an integer kernel cannot give %s", nn_types[y->type].name);
    if (activation == NN_ACTIVATION_TANH || activation == NN_ACTIVATION_SIGMOID)
        return nn_fail(s->error, NN_UNSUPPORTED, "only clamps can be fused into an integer kernel");

    nn_rescaler *r;
    NN_NEW(s->arena, s->error, r, 1);
    NN_NEW(s->arena, s->error, r->multipliers, channels);
    r->channels = channels;
    r->zero_point = y->quant.zero_point;
    nn_activation_range(nn_dialect_for(s), activation, y, &r->low, &r->high);
    s->rescale = *rescaler = r;
    return NN_OK;
}
