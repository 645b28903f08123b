#include "formats/dump/index_file.h"

#include "formats/io/sha256.h"
#include "formats/io/utf8.h"

#include <limits.h>
#include <string.h>
#include <strings.h>

nn_status nn_index_check_header(nn_dump_reading *r, const json_t *root, bool checks_model)
{
    int format = 0;
    const char *digest = NULL;
    NN_REQUIRE(r, json_is_object(root), "it is not a JSON object");
    NN_TRY(nn_json_get_int(root, "format", 1, INT_MAX, &format, r->error));
    NN_REQUIRE(r, format > 0, "it lacks \"format\": 1");
    NN_REQUIRE(r, format == 1, "its format is %d, and this nnref reads format 1", format);
    NN_TRY(nn_json_get_text(root, "model_sha256", &digest, r->error));
    if (!digest || !checks_model || !r->model->bytes)
        return NN_OK;
    nn_digest own = nn_sha256(r->model->bytes, r->model->size);
    NN_REQUIRE(r, strcasecmp(digest, own.text) == 0,
               "it comes from another model: its model_sha256 starts with %.12s, and this model's "
               "with %.12s",
               digest, own.text);
    return NN_OK;
}

nn_status nn_index_find_value(nn_index_file *m, const json_t *entry, const char **name, int *id)
{
    nn_dump_reading *r = m->reading;
    int index = -1;
    *name = NULL;
    NN_REQUIRE(m, json_is_object(entry), "it is not an object");
    NN_TRY(nn_json_get_int(entry, "index", 0, INT_MAX, &index, m->error));
    NN_TRY(nn_json_get_text(entry, "name", name, m->error));
    NN_REQUIRE(m, index >= 0 || *name, "it has neither \"index\" nor \"name\"");
    *id = nn_find_value(r->graph, index);
    /* ONNX tensors go by name, unless JSON cannot spell it. */
    bool can_spell = *id < 0 || nn_utf8_is_valid(r->graph->values[*id].name);
    if (index < 0 || (*name && can_spell && r->model->source == NN_SOURCE_ONNX))
        return nn_dump_match_name(r, *name, id);

    NN_REQUIRE(m, *id >= 0, "the model has no tensor %d, so this comes from another model", index);
    const char *own = r->graph->values[*id].name;
    if (!*name || !**name || !*own || !can_spell)
        return NN_OK;
    m->named++;
    if (strcmp(*name, own) != 0 && m->misnamed++ == 0) {
        m->their_name = *name;
        m->our_name = own;
    }
    return NN_OK;
}

nn_status nn_index_check_names(const nn_index_file *m)
{
    NN_REQUIRE(m, m->misnamed < 2 || 2 * m->misnamed <= m->named,
               "it comes from another model: %zu of its %zu names are not this model's, such as "
               "\"%.80s\" for \"%.80s\"",
               m->misnamed, m->named, m->their_name, m->our_name);
    return NN_OK;
}

nn_status nn_read_index_file(nn_dump_reading *r, const char *path,
                             nn_status (*read_root)(nn_index_file *, const json_t *))
{
    const char *slash = strrchr(path, '/');
    nn_index_file m = {r, nn_arena_text(r->arena, path, slash ? (size_t)(slash + 1 - path) : 0),
                       .error = r->error};
    json_t *root;
    if (!m.folder)
        return nn_out_of_memory(r->error);
    NN_TRY(nn_json_load(path, &root, r->error));
    nn_status status = read_root(&m, root);
    json_decref(root);
    return status == NN_OK ? NN_OK : nn_error_within(r->error, "%s", path);
}
