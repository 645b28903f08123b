#include "formats/dump/inner.h"

#include "interp/onnx/file.h"

#include <ctype.h>
#include <string.h>

static const char *skip_punctuation(const char *text)
{
    while (*text && (unsigned char)*text < 0x80 && !isalnum((unsigned char)*text))
        text++;
    return text;
}

/* File names change a name's punctuation, and add an extension. */
static bool names_tensor(const char *dumped, const char *end, const char *name)
{
    for (;; dumped++, name++) {
        dumped = skip_punctuation(dumped);
        name = skip_punctuation(name);
        if (dumped >= end || *dumped != *name)
            return dumped >= end && !*name;
    }
}

static const char *tensor_name(const void *file, size_t position)
{
    return ((const nn_onnx_graph *)file)->tensors.at[position]->name;
}

static bool is_inner(const nn_onnx_graph *file, const nn_name_index *names, const bool *has_value,
                     const char *dumped)
{
    const char *end =
        nn_file_kind_of(dumped) == NN_FILE_UNKNOWN ? strchr(dumped, 0) : strrchr(dumped, '.');
    for (int i = nn_first_alike(names, dumped, (size_t)(end - dumped)); i >= 0; i = names->next[i])
        if (!has_value[i] && names_tensor(dumped, end, file->tensors.at[i]->name))
            return true;
    return false;
}

static nn_status move_inner(nn_dump_reading *r, nn_arena *scratch)
{
    nn_onnx_file file;
    bool *has_value;
    NN_TRY(nn_onnx_parse((nn_pb_span){r->model->bytes, r->model->size}, &file, scratch, r->error));
    NN_NEW(scratch, r->error, has_value, file.graph->tensors.count);
    for (size_t id = 0; id < r->graph->value_count; id++)
        if (r->graph->values[id].index >= 0)
            has_value[r->graph->values[id].index] = true;

    nn_name_index names;
    NN_TRY(nn_index_names(&names, file.graph, file.graph->tensors.count, tensor_name, scratch,
                          r->error));
    nn_remarks all = r->dump->unmatched;
    r->dump->unmatched = (nn_remarks){0};
    for (size_t k = 0; k < all.count; k++) {
        bool is_ignored = is_inner(file.graph, &names, has_value, all.items[k]);
        NN_TRY(nn_dump_skip(r, is_ignored ? &r->dump->ignored : &r->dump->unmatched, all.items[k]));
    }
    return NN_OK;
}

nn_status nn_dump_ignore_inner(nn_dump_reading *r)
{
    if (r->model->source != NN_SOURCE_ONNX || r->graph != r->model->graphs ||
        r->dump->unmatched.count == 0 || r->file_count == 0)
        return NN_OK;
    nn_arena scratch = {0};
    nn_status status = move_inner(r, &scratch);
    nn_arena_free(&scratch);
    return status;
}
