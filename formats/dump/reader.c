#include "formats/dump/fit.h"
#include "formats/dump/inner.h"

#include "validate/diff/diff.h"

#include <string.h>

/* The first that recognises a dump reads it. */
static const nn_dump_layout *const layouts[] = {
    &nn_manifest_layout, &nn_rknn_layout,   &nn_qnn_layout,  &nn_litert_layout,
    &nn_npz_layout,      &nn_folder_layout, &nn_file_layout,
};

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

nn_status nn_dump_add(nn_dump_reading *r, nn_dump_file file)
{
    const nn_value *value = &r->graph->values[file.id];
    if (value->role == NN_CONSTANT || !nn_type_in(value->tensor.type, NN_ANY_TYPE))
        return nn_dump_skip(r, &r->dump->ignored, file.path);
    NN_REQUIRE(r, !file.holds_sums || value->layer >= 0,
               "%s: no layer computes tensor %d, so it has no accumulators", file.path,
               value->index);
    for (size_t i = 0; i < r->file_count; i++)
        NN_REQUIRE(r, r->files[i].id != file.id || r->files[i].holds_sums != file.holds_sums,
                   "%s and %s are both tensor %d; remove one", r->files[i].path, file.path,
                   value->index);
    NN_APPEND(r->arena, r->error, r->files, r->file_count, file);
    return NN_OK;
}

/* What the file should hold. `plan` is NULL for an input, whose open dimensions and batch of one
 * may grow. */
static nn_status expect(nn_dump_reading *r, const nn_plan *plan, nn_dump_entry *e)
{
    const nn_value *value = &r->graph->values[e->file.id];
    nn_tensor stored = plan ? *nn_plan_tensor(plan, e->file.id) : value->tensor;
    stored.data = NULL;
    if (e->file.holds_sums)
        stored = (nn_tensor){NN_I64, stored.shape};
    NN_TRY(nn_to_file_layout(value, &stored, &e->expected, r->arena, r->error));
    nn_read_options *options = &e->file.options;
    options->channels_first = value->channels_last;
    options->allows_unwritten = plan != NULL;
    options->precision = options->precision ? options->precision : r->dump->precision;
    if (e->file.holds_sums && !options->dtype.is_set && !options->words.element_bits)
        options->dtype = (nn_dtype){true, nn_types[value->tensor.type].size > 1 ? NN_I64 : NN_I32};
    if (!plan)
        options->open_dims = (value->channels_last ? 0 : value->open_dims) |
                             (e->expected.shape.rank > 1 && e->expected.shape.dim[0] == 1);
    e->is_free =
        plan ? !nn_plan_knows_shape(plan, e->file.id)
             : value->claim == NN_SHAPE_IS_FREE || (value->channels_last && value->open_dims > 1);
    return NN_OK;
}

/* Reads the graph's inputs, or with a plan all other files. */
static nn_status load_entries(nn_dump_reading *r, const nn_plan *plan, nn_dump_entries entries)
{
    for (size_t i = 0; i < entries.count; i++)
        NN_TRY(expect(r, plan, &entries.at[i]));
    NN_TRY(nn_dump_settle_sizes(r, entries));
    for (size_t i = 0; i < entries.count; i++)
        NN_TRY(nn_dump_load(r, &entries.at[i]));
    return NN_OK;
}

/* The inputs' shapes decide all others. */
static nn_status plan_for_dump(nn_dump_reading *r, nn_plan **plan)
{
    nn_plan_options planning = r->options->planning;
    nn_shape *shapes;
    NN_NEW(r->arena, r->error, shapes, r->graph->inputs.count);
    bool is_resized = false;
    for (size_t k = 0; k < r->graph->inputs.count; k++) {
        int id = r->graph->inputs.id[k];
        const nn_tensor *dumped = &r->dump->tensors[id].tensor,
                        *declared = &r->graph->values[id].tensor;
        shapes[k] = dumped->data            ? dumped->shape
                    : planning.input_shapes ? planning.input_shapes[k]
                                            : declared->shape;
        is_resized = is_resized || planning.input_shapes ||
                     (dumped->data && r->graph->values[id].open_dims) ||
                     !nn_same_shape(&shapes[k], &declared->shape);
    }
    planning.input_shapes = is_resized ? shapes : NULL;
    planning.isa = NN_ISA_PLAIN;
    planning.tolerant = true;
    return nn_plan_create(r->model, &planning, plan, r->error);
}

/* Inputs come first. */
static nn_status list_entries(nn_dump_reading *r, nn_dump_entries *all, size_t *input_count)
{
    NN_NEW(r->arena, r->error, all->at, r->file_count);
    for (int wants_inputs = 1; wants_inputs >= 0; wants_inputs--) {
        *input_count = all->count;
        for (size_t i = 0; i < r->file_count; i++) {
            const nn_value *value = &r->graph->values[r->files[i].id];
            bool is_input = value->layer < 0 && value->role == NN_ACTIVATION;
            if (is_input == wants_inputs)
                all->at[all->count++] = (nn_dump_entry){r->files[i], is_input};
        }
    }
    return NN_OK;
}

static nn_status read_files(nn_dump_reading *r)
{
    nn_dump_entries all = {0};
    size_t inputs;
    NN_TRY(list_entries(r, &all, &inputs));
    NN_TRY(load_entries(r, NULL, (nn_dump_entries){all.at, inputs}));
    /* Only their shapes matter yet; the values follow the conventions of the whole dump. */
    nn_remarks assumed = r->dump->assumptions;
    r->dump->assumptions = (nn_remarks){0};
    for (size_t i = 0; i < inputs; i++)
        NN_TRY(nn_dump_fit(r, &all.at[i], &(nn_conventions){r->usual_layout, .is_real = true}));
    r->dump->assumptions = assumed;

    nn_plan *plan = NULL;
    nn_conventions conventions;
    NN_TRY(plan_for_dump(r, &plan));
    nn_status status =
        load_entries(r, plan, (nn_dump_entries){all.at + inputs, all.count - inputs});
    if (status == NN_OK)
        status = nn_dump_find_conventions(r, plan, all, &conventions);
    nn_plan_free(plan);
    for (size_t i = 0; i < all.count && status == NN_OK; i++)
        status = nn_dump_fit(r, &all.at[i], &conventions);
    return status == NN_OK ? nn_dump_unmark_float16(r) : status;
}

static nn_status refuse_unmatched(nn_dump_reading *r)
{
    const nn_remarks *theirs = &r->dump->unmatched;
    NN_REQUIRE(r, theirs->count > 0, "%s: it holds no tensors", r->path);
    const char *ours[2] = {"", ""};
    for (size_t id = 0, found = 0; id < r->graph->value_count && found < 2; id++)
        if (r->graph->values[id].role == NN_ACTIVATION && r->graph->values[id].index >= 0)
            ours[found++] = r->graph->values[id].name;
    return nn_fail(
        r->error, NN_INVALID,
        "%s: none of its %zu tensors is one of the model's. It has names like \"%.70s\", "
        "and the model like \"%.70s\" and \"%.70s\". For an exposed model's outputs give --map",
        r->path, theirs->count, theirs->items[0], ours[0], ours[1]);
}

nn_status nn_read_dump(const char *path, const nn_model *model, const nn_dump_options *options,
                       nn_dump *dump, nn_arena *arena, nn_error *error)
{
    const nn_graph *graph = &model->graphs[options->planning.graph];
    nn_dump_reading r = {path, model, graph, options, dump, .arena = arena, .error = error};
    *dump = (nn_dump){.name = path, .fed = options->fed};
    NN_CHECK(error, nn_path_exists(path), "%s: there is no such file or folder", path);
    NN_NEW(arena, error, dump->tensors, graph->value_count);
    NN_TRY(nn_dump_read_map(&r));

    size_t layout = 0;
    while (layout + 1 < NN_LENGTH(layouts) && !layouts[layout]->recognises(&r))
        layout++;
    NN_CHECK(error, !options->tensor || layouts[layout] == &nn_file_layout,
             "%s: --tensor is for a dump that is a single tensor's file", path);
    NN_TRY(layouts[layout]->find_files(&r));
    NN_TRY(nn_dump_ignore_inner(&r));
    NN_TRY(nn_dump_drop_requantized(&r));
    return r.file_count > 0 ? read_files(&r) : refuse_unmatched(&r);
}

static bool is_whole_inference(const char *path, nn_arena *arena)
{
    return nn_is_qnn_result(path) || nn_is_rknn_snapshot(path, arena) ||
           nn_path_within(arena, path, "dumped_tensors");
}

/* An SDK's output folder also has logs and profiles in it, and for several graphs a level more. */
static nn_status list_results(const char *path, int depth, const char ***paths, size_t *count,
                              nn_arena *arena, nn_error *error)
{
    const char **entries;
    size_t total;
    NN_TRY(nn_list_folder(path, &entries, &total, arena, error));
    for (size_t i = 0; i < total; i++)
        if (nn_is_qnn_result(entries[i]))
            NN_APPEND(arena, error, *paths, *count, entries[i]);
        else if (depth > 0 && nn_is_folder(entries[i]))
            NN_TRY(list_results(entries[i], depth - 1, paths, count, arena, error));
    return NN_OK;
}

nn_status nn_list_dumps(const char *path, const char ***paths, size_t *count, nn_arena *arena,
                        nn_error *error)
{
    const char **entries = NULL;
    size_t total = 0;
    bool is_one = false;
    *paths = NULL;
    *count = 0;
    if (nn_is_folder(path) && !is_whole_inference(path, arena)) {
        int depth = nn_path_within(arena, path, "execution_metadata.yaml") != NULL;
        NN_TRY(list_results(path, depth, paths, count, arena, error));
        if (*count > 0)
            return NN_OK;
        NN_TRY(nn_list_folder(path, &entries, &total, arena, error));
    }
    for (size_t i = 0; i < total && !is_one; i++) {
        nn_file_kind kind = nn_file_kind_of(entries[i]);
        if (nn_is_folder(entries[i]))
            NN_APPEND(arena, error, *paths, *count, entries[i]);
        else
            is_one = strcmp(strrchr(entries[i], '/'), "/manifest.json") == 0 ||
                     (kind != NN_FILE_UNKNOWN && kind != NN_FILE_TEXT && kind != NN_FILE_IMAGE);
    }
    if (!is_one && *count > 0)
        return NN_OK;
    *paths = NULL;
    *count = 0;
    NN_APPEND(arena, error, *paths, *count, path);
    return NN_OK;
}
