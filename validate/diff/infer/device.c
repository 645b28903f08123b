#include "validate/diff/infer/device.h"

#include "base/choices.h"
#include "validate/diff/infer/steps.h"

#include <string.h>

static bool is_same_text(const char *a, const char *b)
{
    return a == b || (a && b && strcmp(a, b) == 0);
}

static bool has_same_limits(const nn_accuracy *a, const nn_accuracy *b)
{
    return is_same_text(a->name, b->name) && is_same_text(a->source, b->source) &&
           a->types == b->types && a->two_activations == b->two_activations &&
           a->is_undecided == b->is_undecided && a->steps == b->steps &&
           a->input_steps == b->input_steps && a->of_multiplier == b->of_multiplier &&
           a->bias == b->bias && a->channel_bias == b->channel_bias && a->spread == b->spread;
}

static nn_status copy_text(const char **text, nn_arena *arena, nn_error *error)
{
    if (*text && !(*text = nn_arena_format(arena, "%s", *text)))
        return nn_out_of_memory(error);
    return NN_OK;
}

nn_status nn_add_accuracy(nn_device *device, const nn_accuracy *row, nn_arena *arena,
                          nn_error *error)
{
    nn_accuracy *rows = (nn_accuracy *)device->rows, copy = *row;
    for (nn_accuracy *known = rows; known && known < rows + device->row_count; known++) {
        if (!has_same_limits(known, row))
            continue;
        known->families |= row->families;
        if (!row->operations || is_same_text(known->operations, row->operations) ||
            (known->operations && nn_choice_position(known->operations, row->operations) >= 0))
            return NN_OK;
        known->operations =
            nn_arena_format(arena, "%s%s%s", known->operations ? known->operations : "",
                            known->operations ? "|" : "", row->operations);
        return known->operations ? NN_OK : nn_out_of_memory(error);
    }
    NN_TRY(copy_text(&copy.name, arena, error));
    NN_TRY(copy_text(&copy.operations, arena, error));
    NN_TRY(copy_text(&copy.source, arena, error));
    NN_APPEND(arena, error, rows, device->row_count, copy);
    device->rows = rows;
    return NN_OK;
}

/* A row of the whole device stands as it is. Any other is kept to the kind of layer that needed it.
 */
static nn_status add_needed_row(nn_inference *inference, size_t first, const nn_layer_span *span,
                                size_t k)
{
    const nn_accuracy *found = nn_row_for(inference, first, span, k);
    if (!found)
        return NN_OK;
    nn_accuracy row = *found;
    const nn_op *op = nn_main_node(span->replay->graph, nn_span_layer(span, k))->op;
    bool is_by_family = row.families & NN_BIT(op->family) || (row.families == 0 && !row.operations);
    if (is_by_family || nn_choice_position(row.operations, op->name) >= 0) {
        row.families = is_by_family && op->family != NN_FAMILY_OTHER ? NN_BIT(op->family) : 0;
        row.operations = row.families ? NULL : op->name;
    }
    return nn_add_accuracy(&inference->device, &row, span->replay->arena, span->replay->error);
}

static nn_status add_all_rows(nn_inference *inference, size_t first, bool is_undecided)
{
    for (size_t k = first, end = nn_rows_end(inference, first); k < end; k++) {
        nn_accuracy row = inference->rows[k].accuracy;
        row.is_undecided = is_undecided;
        NN_TRY(nn_add_accuracy(&inference->device, &row, inference->replay->arena,
                               inference->replay->error));
    }
    return NN_OK;
}

static nn_status add_arithmetic(nn_inference *inference, size_t first)
{
    for (const nn_inferred_span *s = inference->spans; s < inference->spans + inference->span_count;
         s++) {
        if (!(s->needs & nn_row_bit(first)) || !s->fits)
            continue;
        /* A layer that took another storage no longer has the type that the row asks for. */
        if (inference->rows[first].witnesses || inference->rows[first].accuracy.stores)
            return add_all_rows(inference, first, false);
        for (size_t k = s->span.hidden_roundings > 0 ? 0 : s->span.count - 1; k < s->span.count;
             k++)
            NN_TRY(add_needed_row(inference, first, &s->span, k));
    }
    return NN_OK;
}

nn_status nn_describe_device(nn_inference *inference)
{
    const nn_device *pinned = &inference->replay->profiles[0].device;
    if (pinned->is_pinned) {
        inference->device = *pinned;
        return NN_OK;
    }
    for (size_t i = 0; i < inference->span_count; i++)
        inference->device.fuses |= inference->spans[i].is_fused ? NN_FUSES_LAYERS : 0;
    for (size_t first = 0; first < inference->row_count; first = nn_rows_end(inference, first)) {
        NN_TRY(add_arithmetic(inference, first));
        if (inference->undecided & nn_row_bit(first))
            NN_TRY(add_all_rows(inference, first, true));
    }
    return NN_OK;
}
