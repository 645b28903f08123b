/* A .tflite operator becomes a layer, and its row makes the nodes. */
#include "interp/settings.h"
#include "interp/tflite/reader.h"
#include "interp/tflite/rows.h"
#include "interp/tflite/schema.h"

#include <string.h>

static const nn_tflite_row *const row_tables[] = {
    nn_tflite_linear_rows,    nn_tflite_elementwise_rows, nn_tflite_move_rows,
    nn_tflite_spatial_rows,   nn_tflite_reduce_rows,      nn_tflite_recurrent_rows,
    nn_tflite_detection_rows, nn_tflite_lookup_rows,      nn_tflite_control_rows,
    nn_tflite_index_rows,     nn_tflite_complex_rows,     nn_tflite_stablehlo_rows,
    nn_tflite_composite_rows,
};

static const nn_tflite_row *find_row(const char *name)
{
    for (size_t i = 0; i < NN_LENGTH(row_tables); i++)
        for (const nn_tflite_row *row = row_tables[i]; row->name; row++)
            if (strcmp(row->name, name) == 0)
                return row;
    return NULL;
}

static bool is_precompiled(const char *name)
{
    return strcmp(name, "DISPATCH_OP") == 0 || strcmp(name, "edgetpu-custom-op") == 0 ||
           strcmp(name, "ethos-u") == 0;
}

static bool is_builtin_name(const char *name)
{
    for (int32_t code = 0; nn_tflite_builtin_name(code); code++)
        if (strcmp(nn_tflite_builtin_name(code), name) == 0)
            return true;
    return false;
}

static nn_status read_tensor_list(const nn_tflite_reader *r, nn_fb_table table, int slot,
                                  size_t tensors, nn_ids *ids)
{
    NN_TRY(nn_tflite_ids(r, table, slot, ids));
    int lowest = slot == TFL_OP_INPUTS ? NN_OMITTED : 0;
    for (size_t k = 0; k < ids->count; k++)
        NN_REQUIRE(r, ids->id[k] >= lowest && ids->id[k] < (int64_t)tensors,
                   "it names tensor %d, and the graph has %zu", ids->id[k], tensors);
    return NN_OK;
}

static nn_status lower(nn_tflite_op *t, nn_fb_table table, const nn_layer *layer, bool is_custom)
{
    if (layer->precompiled)
        return nn_fail(t->error, NN_UNSUPPORTED,
                       "the model was compiled for an NPU, and vendor code has replaced its "
                       "layers; bring the .tflite file from before compilation");
    const nn_tflite_row *row =
        is_custom && is_builtin_name(layer->source_op) ? NULL : find_row(layer->source_op);
    if (!row)
        return nn_fail(t->error, NN_UNSUPPORTED, "nnref does not have this %soperator",
                       is_custom ? "custom " : "");
    t->version = layer->version;
    NN_TRY(nn_tflite_options(table, layer->source_op, &t->options, t->error));
    nn_tflite_watch_options(t->builder, &t->options);
    return nn_tflite_apply_to_any(t, row);
}

static nn_status read_operands(const nn_tflite_reader *r, nn_fb_table table, size_t tensors,
                               nn_tflite_op *t)
{
    NN_TRY(read_tensor_list(r, table, TFL_OP_INPUTS, tensors, &t->in));
    NN_TRY(read_tensor_list(r, table, TFL_OP_OUTPUTS, tensors, &t->out));
    NN_TRY(read_tensor_list(r, table, TFL_OP_INTERMEDIATES, tensors, &t->intermediates));
    t->custom = nn_fb_list(table, TFL_OP_CUSTOM_OPTIONS, 1);
    return nn_tflite_check(r);
}

static void renumber(nn_ids ids, nn_ids values)
{
    for (size_t k = 0; k < ids.count; k++)
        ids.id[k] = ids.id[k] == NN_OMITTED ? NN_OMITTED : values.id[ids.id[k]];
}

nn_status nn_tflite_inline_operator(nn_tflite_reader *r, nn_fb_table table, int index,
                                    nn_ids values)
{
    nn_layer layer = {0};
    nn_tflite_op t = {.builder = r->builder, .reader = r, .error = r->error};
    bool is_custom;
    NN_TRY(nn_tflite_read_code(r, table, &layer, &is_custom));
    NN_TRY(read_operands(r, table, values.count, &t));
    renumber(t.in, values);
    renumber(t.out, values);
    renumber(t.intermediates, values);
    nn_status status = lower(&t, table, &layer, is_custom);
    if (status == NN_OK || status == NN_LIMIT)
        return status;
    return nn_error_within(r->error, "op %d (%.60s) of its decomposition", index, layer.source_op);
}

nn_status nn_tflite_read_operator(nn_tflite_reader *r, nn_fb_table table, int index)
{
    nn_layer layer = {.index = index};
    nn_tflite_op t = {.builder = r->builder, .reader = r, .error = r->error};
    bool is_custom;
    if (nn_tflite_read_code(r, table, &layer, &is_custom) != NN_OK)
        return nn_error_within(r->error, "op %d", index);
    if (read_operands(r, table, r->tensor_count, &t) != NN_OK)
        return nn_blame_layer(r->error, &layer);
    NN_TRY(nn_open_settings(r->builder, index, layer.source_op, t.in));
    layer.in = t.in;
    layer.out = t.out;
    layer.precompiled = is_custom && is_precompiled(layer.source_op);
    layer.options = r->file->bytes + t.custom.at;
    layer.option_bytes = t.custom.count;
    NN_TRY(nn_build_layer(r->builder, layer));

    nn_status status = lower(&t, table, &layer, is_custom);
    if (status == NN_NO_MEMORY || nn_tflite_check(r) != NN_OK)
        return nn_blame_layer(r->error, &layer);
    return status == NN_OK ? NN_OK : nn_build_refusal(r->builder);
}
