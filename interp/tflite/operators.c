/* A .tflite operator becomes a layer, and its row makes the nodes. */
#include "interp/tflite/reader.h"
#include "interp/tflite/rows.h"
#include "interp/tflite/schema.h"

#include <string.h>

static const nn_tflite_row *const row_tables[] = {
    nn_tflite_linear_rows,    nn_tflite_elementwise_rows, nn_tflite_move_rows,
    nn_tflite_spatial_rows,   nn_tflite_reduce_rows,      nn_tflite_recurrent_rows,
    nn_tflite_detection_rows, nn_tflite_lookup_rows,      nn_tflite_control_rows,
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

static nn_status read_code(const nn_tflite_reader *r, nn_fb_table table, nn_layer *layer,
                           bool *is_custom)
{
    uint32_t index = nn_fb_u32(table, TFL_OP_CODE_INDEX, 0);
    NN_TRY(nn_tflite_check(r));
    NN_REQUIRE(r, index < r->codes.count, "it names operator code %lu, and the model has %zu",
               (unsigned long)index, r->codes.count);
    nn_fb_table entry = nn_fb_table_at(r->codes, index);
    int32_t old = nn_fb_i8(entry, TFL_CODE_OLD_BUILTIN, 0),
            code = nn_fb_i32(entry, TFL_CODE_BUILTIN, 0);
    code = code > old ? code : old;
    layer->version = nn_fb_i32(entry, TFL_CODE_VERSION, 1);
    *is_custom = code == TFL_BUILTIN_CUSTOM;
    if (*is_custom)
        return nn_tflite_text(r, nn_fb_list(entry, TFL_CODE_CUSTOM, 1), &layer->source_op);
    layer->source_op = nn_tflite_builtin_name(code);
    if (!layer->source_op)
        layer->source_op = nn_arena_format(r->builder->arena, "BUILTIN_%ld", (long)code);
    return layer->source_op ? NN_OK : nn_out_of_memory(r->error);
}

static nn_status read_tensor_list(const nn_tflite_reader *r, nn_fb_table table, int slot,
                                  nn_ids *ids)
{
    NN_TRY(nn_tflite_ids(r, table, slot, ids));
    int lowest = slot == TFL_OP_INPUTS ? NN_OMITTED : 0;
    for (size_t k = 0; k < ids->count; k++)
        NN_REQUIRE(r, ids->id[k] >= lowest && ids->id[k] < (int64_t)r->tensor_count,
                   "it names tensor %d, and the graph has %zu", ids->id[k], r->tensor_count);
    return NN_OK;
}

static nn_status lower(nn_tflite_op *t, const nn_layer *layer, bool is_custom)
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
    t->op = row->op;
    if (row->decode)
        NN_TRY(row->decode(t));
    return t->op ? nn_build_node(t->builder, t->op, &t->params, t->in, t->out) : NN_OK;
}

static nn_status read_operands(const nn_tflite_reader *r, nn_fb_table table, nn_tflite_op *t)
{
    NN_TRY(read_tensor_list(r, table, TFL_OP_INPUTS, &t->in));
    NN_TRY(read_tensor_list(r, table, TFL_OP_OUTPUTS, &t->out));
    NN_TRY(read_tensor_list(r, table, TFL_OP_INTERMEDIATES, &t->intermediates));
    t->custom = nn_fb_list(table, TFL_OP_CUSTOM_OPTIONS, 1);
    t->options = nn_fb_child(table, nn_fb_u8(table, TFL_OP_OPTIONS2_TYPE, 0) ? TFL_OP_OPTIONS2
                                                                             : TFL_OP_OPTIONS);
    return nn_tflite_check(r);
}

nn_status nn_tflite_read_operator(nn_tflite_reader *r, nn_fb_table table, int index)
{
    nn_layer layer = {.index = index};
    nn_tflite_op t = {.builder = r->builder, .reader = r, .error = r->error};
    bool is_custom;
    if (read_code(r, table, &layer, &is_custom) != NN_OK)
        return nn_error_within(r->error, "op %d", index);
    if (read_operands(r, table, &t) != NN_OK)
        return nn_blame_layer(r->error, &layer);
    layer.in = t.in;
    layer.out = t.out;
    layer.precompiled = is_custom && is_precompiled(layer.source_op);
    layer.options = r->file->bytes + t.custom.at;
    layer.option_bytes = t.custom.count;
    t.version = layer.version;
    NN_TRY(nn_build_layer(r->builder, layer));

    nn_status status = lower(&t, &layer, is_custom);
    if (status == NN_NO_MEMORY || nn_tflite_check(r) != NN_OK)
        return nn_blame_layer(r->error, &layer);
    return status == NN_OK ? NN_OK : nn_build_refusal(r->builder);
}
