#include "formats/dump/reading.h"

#include "validate/remarks.h"

#include <string.h>

nn_status nn_dump_skip(nn_dump_reading *r, nn_remarks *list, const char *name)
{
    return nn_remark(list, r->arena, r->error, "%s", name);
}

nn_status nn_dump_assume(nn_dump_reading *r, const char *text)
{
    nn_remarks *assumptions = &r->dump->assumptions;
    for (size_t i = 0; i < assumptions->count; i++)
        if (strcmp(assumptions->items[i], text) == 0)
            return NN_OK;
    return nn_remark(assumptions, r->arena, r->error, "%s", text);
}

const nn_dump_file *nn_dump_file_of(const nn_dump_reading *r, int id, bool holds_sums)
{
    size_t number = r->file_of[2 * id + holds_sums];
    return number > 0 ? &r->files[number - 1] : NULL;
}

nn_status nn_dump_add(nn_dump_reading *r, nn_dump_file file)
{
    const nn_value *value = &r->graph->values[file.id];
    if (value->role == NN_CONSTANT || !nn_type_in(value->tensor.type, NN_ANY_TYPE))
        return nn_dump_skip(r, &r->dump->ignored, file.path);
    NN_REQUIRE(r, !file.holds_sums || value->layer >= 0,
               "%s: no layer computes tensor %d, so it has no accumulators", file.path,
               value->index);
    const nn_dump_file *other = nn_dump_file_of(r, file.id, file.holds_sums);
    NN_REQUIRE(r, !other, "%s and %s are both tensor %d; remove one", other->path, file.path,
               value->index);
    NN_APPEND(r->arena, r->error, r->files, r->file_count, file);
    r->file_of[2 * file.id + file.holds_sums] = r->file_count;
    return NN_OK;
}

bool nn_is_quantized_graph(const nn_graph *graph)
{
    for (size_t id = 0; id < graph->value_count; id++)
        if (graph->values[id].role == NN_ACTIVATION && nn_is_quantized(&graph->values[id].tensor))
            return true;
    return false;
}
