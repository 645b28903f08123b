/* Reads the texts and lists of a .tflite file, and reports damage. */
#include "interp/tflite/reader.h"
#include "interp/tflite/schema.h"

#include <string.h>

nn_status nn_tflite_check(const nn_tflite_reader *r)
{
    NN_REQUIRE(r, !r->file->damaged,
               "the file is truncated or damaged: an offset points outside its %zu bytes",
               r->file->size);
    /* A sound file stays far below this: each of its tables takes bytes of its own. */
    uint64_t allowed = (UINT64_C(16) << 20) + UINT64_C(200) * r->file->size + r->expanded_bytes;
    NN_REQUIRE(r, r->builder->arena->held_bytes <= allowed,
               "the file is damaged: its tables overlap");
    return NN_OK;
}

nn_status nn_tflite_text(const nn_tflite_reader *r, nn_fb_vector string, const char **text)
{
    const char *start = (const char *)r->file->bytes + string.at;
    bool is_terminated = string.at + string.count < r->file->size && start[string.count] == '\0';
    *text = string.count == 0 ? ""
            : is_terminated   ? start
                              : nn_arena_text(r->builder->arena, start, string.count);
    return *text ? NN_OK : nn_out_of_memory(r->error);
}

nn_status nn_tflite_ids(const nn_tflite_reader *r, nn_fb_table table, int slot, nn_ids *ids)
{
    nn_fb_vector list = nn_fb_list(table, slot, 4);
    ids->count = list.count;
    NN_NEW(r->builder->arena, r->error, ids->id, list.count);
    for (size_t k = 0; k < list.count; k++)
        ids->id[k] = (int)nn_fb_int_at(list, k);
    return NN_OK;
}

nn_status nn_tflite_subgraph(const nn_tflite_reader *r, int32_t index, nn_fb_table *graph)
{
    NN_REQUIRE(r, index >= 0 && (size_t)index < r->graphs.count,
               "it calls subgraph %ld, and the model has %zu", (long)index, r->graphs.count);
    *graph = nn_fb_table_at(r->graphs, (size_t)index);
    return NN_OK;
}

nn_status nn_tflite_read_code(const nn_tflite_reader *r, nn_fb_table table, nn_layer *layer,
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
