/* Reads the texts and lists of a .tflite file, and reports damage. */
#include "interp/tflite/reader.h"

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
