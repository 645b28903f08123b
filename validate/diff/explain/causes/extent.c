#include "validate/diff/explain/causes/extent.h"

#include <stdio.h>
#include <string.h>

bool nn_find_extent(const nn_shape *shape, int axis, const bool *is_wrong, nn_arena *arena,
                    nn_extent *e)
{
    if (axis < 0)
        return false;
    *e = (nn_extent){shape->dim[axis], nn_span(shape, axis + 1, shape->rank)};
    e->is_hit = nn_arena_alloc(arena, e->length, sizeof *e->is_hit);
    if (!e->is_hit)
        return false;
    for (size_t i = 0, count = nn_span(shape, 0, shape->rank); i < count;)
        for (size_t at = 0; at < e->length; at++, i += e->inner)
            e->is_hit[at] =
                e->is_hit[at] ||
                (e->inner == 1 ? is_wrong[i] : memchr(is_wrong + i, true, e->inner) != NULL);
    for (size_t at = 0; at < e->length; at++) {
        e->first = e->hit == 0 ? at : e->first;
        e->last = e->is_hit[at] ? at : e->last;
        e->hit += e->is_hit[at];
    }
    return true;
}

/* The gap between the positions if it is always the same and they run to the end; else 0. */
static size_t period_of(const nn_extent *e)
{
    size_t period = e->hit > 2 ? (e->last - e->first) / (e->hit - 1) : 0;
    for (size_t k = 0; period > 0 && k < e->hit; k++)
        period = e->is_hit[e->first + k * period] ? period : 0;
    return e->last + period >= e->length ? period : 0;
}

static const char *ordinal_suffix(size_t n)
{
    static const char *const suffixes[] = {"th", "st", "nd", "rd"};
    return n % 100 / 10 == 1 || n % 10 > 3 ? "th" : suffixes[n % 10];
}

void nn_describe_extent(const nn_extent *e, const char *noun, char *text, size_t size)
{
    enum { FEW = 6 };
    size_t period = period_of(e);
    if (period == 1) {
        snprintf(text, size, "%ss %zu and later", noun, e->first);
    } else if (period > 1) {
        snprintf(text, size, "every %zu%s %s from %zu", period, ordinal_suffix(period), noun,
                 e->first);
    } else if (e->hit > 2 && e->last - e->first + 1 == e->hit) {
        snprintf(text, size, "%ss %zu to %zu", noun, e->first, e->last);
    } else if (e->hit > FEW) {
        snprintf(text, size, "%zu of %zu %ss", e->hit, e->length, noun);
    } else {
        snprintf(text, size, "%s%s", noun, e->hit > 1 ? "s" : "");
        for (size_t at = e->first; at <= e->last; at++)
            if (e->is_hit[at])
                snprintf(text + strlen(text), size - strlen(text), "%s %zu",
                         at == e->first  ? ""
                         : at == e->last ? " and"
                                         : ",",
                         at);
    }
}

void nn_name_axes(const nn_layer_call *call, size_t output, int rank, const char **names)
{
    static const char *const image[] = {"batch item", "row", "column", "channel"};
    static const char *const heads[] = {"batch item", "head", "token", "channel"};
    static const char *const sequence[] = {"batch item", "token", "channel"}, *const matrix[] = {
                                                                                  "row", "channel"};
    static const char *const plain[] = {"axis-0 position", "axis-1 position", "axis-2 position",
                                        "axis-3 position", "axis-4 position"};
    nn_family family = call && call->node ? call->node->op->family : NN_FAMILY_OTHER;
    bool is_nhwc = !call || nn_plan_model(call->replay->plan)->source != NN_SOURCE_ONNX ||
                   call->replay->graph->values[call->layer->out.id[output]].channels_last;
    bool has_heads = family == NN_FAMILY_ATTENTION || family == NN_FAMILY_BATCH_MATMUL;
    const char *const *known = rank == 2   ? matrix
                               : rank == 3 ? sequence
                               : rank != 4 ? NULL
                               : has_heads ? heads
                               : is_nhwc   ? image
                                           : NULL;
    for (int axis = 0; axis < rank; axis++)
        names[axis] = known                          ? known[axis]
                      : rank == 1                    ? "channel"
                      : axis == 0                    ? image[0]
                      : axis < (int)NN_LENGTH(plain) ? plain[axis]
                                                     : "inner position";
}
