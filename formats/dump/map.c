#include "formats/dump/map.h"

#include "formats/dump/index_file.h"

static nn_status read_map_root(nn_index_file *m, const json_t *root)
{
    nn_dump_reading *r = m->reading;
    NN_TRY(nn_index_check_header(r, root, true));
    const json_t *outputs = json_object_get(root, "outputs");
    NN_REQUIRE(m, json_is_array(outputs), "it needs a list \"outputs\", as nnref expose writes it");
    for (size_t i = 0; i < json_array_size(outputs); i++) {
        const json_t *entry = json_array_get(outputs, i);
        const char *name, *file = json_string_value(json_object_get(entry, "file"));
        nn_dump_alias alias = {file ? nn_path_stem(r->arena, file)
                                    : nn_arena_format(r->arena, "out%zu", i)};
        if (!alias.stem)
            return nn_out_of_memory(m->error);
        if (nn_index_find_value(m, entry, &name, &alias.id) != NN_OK)
            return nn_error_within(m->error, "outputs[%zu]", i);
        NN_REQUIRE(m, alias.id >= 0, "the model has no tensor \"%.80s\"", name);
        NN_APPEND(r->arena, m->error, r->aliases, r->alias_count, alias);
    }
    return nn_index_check_names(m);
}

nn_status nn_dump_read_map(nn_dump_reading *r)
{
    if (!r->options->map)
        return NN_OK;
    NN_TRY(nn_read_index_file(r, r->options->map, read_map_root));
    return nn_dump_index_names(r);
}
