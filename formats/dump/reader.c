#include "formats/dump/reader.h"

#include "formats/dump/fit.h"
#include "formats/dump/inner.h"
#include "formats/dump/layout.h"
#include "formats/dump/map.h"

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
    nn_expect_axes(r->axes[e->file.id], options);
    options->allows_unwritten = options->is_computed = plan != NULL;
    options->precision = options->precision ? options->precision : r->dump->precision;
    if (e->file.holds_sums && !options->dtype.is_set && !options->words.element_bits)
        options->dtype = (nn_dtype){true, nn_types[value->tensor.type].size > 1 ? NN_I64 : NN_I32};
    if (!plan)
        options->open_dims = (value->channels_last ? 0 : value->open_dims) |
                             (e->expected.shape.rank > 1 && e->expected.shape.dim[0] == 1);
    e->is_free =
        plan ? !nn_plan_knows_shape(plan, e->file.id)
             : value->claim == NN_SHAPE_IS_FREE || (value->channels_last && value->open_dims > 1);
    options->is_size_open = e->is_free;
    return NN_OK;
}

/* Reads the graph's inputs, or with a plan all other files. */
static nn_status load_entries(nn_dump_reading *r, const nn_plan *plan, nn_dump_entries entries)
{
    for (size_t i = 0; i < entries.count; i++)
        NN_TRY(expect(r, plan, &entries.at[i]));
    NN_TRY(nn_dump_settle_sizes(r, entries));
    for (nn_dump_entry *e = entries.at; e < entries.at + entries.count; e++) {
        NN_TRY(nn_dump_load(r, e));
        /* It cannot fit, so it is refused before more such files fill the memory. */
        if (plan && !e->is_free && nn_count(&e->array.tensor) > nn_count(&e->expected))
            NN_TRY(nn_dump_fit(r, e, &(nn_conventions){0}));
    }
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

static nn_status start_reading(nn_dump_reading *r)
{
    NN_NEW(r->arena, r->error, r->dump->tensors, r->graph->value_count);
    NN_NEW(r->arena, r->error, r->file_of, 2 * r->graph->value_count);
    return nn_find_pictures(r->model, r->graph, &r->axes, r->arena, r->error);
}

static nn_status read_dump(nn_dump_reading *r)
{
    const char *path = r->path;
    NN_TRY(nn_enter_archive(&r->path, r->arena, r->error));
    NN_REQUIRE(r, nn_path_exists(r->path), "%s: there is no such file or folder", path);
    NN_TRY(start_reading(r));
    NN_TRY(nn_dump_index_names(r));
    NN_TRY(nn_dump_read_map(r));

    const nn_dump_layout *const *layout = nn_dump_layouts;
    while (!(*layout)->recognises(r))
        layout++;
    NN_REQUIRE(r, !r->options->tensor || *layout == &nn_file_layout,
               "%s: --tensor is for a dump that is a single tensor's file", path);
    NN_TRY((*layout)->find_files(r));
    NN_TRY(nn_dump_ignore_inner(r));
    NN_TRY(nn_dump_drop_requantized(r));
    return r->file_count > 0 ? read_files(r) : refuse_unmatched(r);
}

nn_status nn_read_dump(const char *path, const nn_model *model, const nn_dump_options *options,
                       nn_dump *dump, nn_arena *arena, nn_error *error)
{
    const nn_graph *graph = &model->graphs[options->planning.graph];
    nn_dump_reading r = {path, model, graph, options, dump, .arena = arena, .error = error};
    *dump = (nn_dump){.name = path, .fed = options->fed};
    nn_status status = read_dump(&r);
    nn_close_bundle(&r.bundle);
    return status;
}

nn_status nn_read_outputs(const char *folder, const nn_model *model, nn_ids outputs,
                          const nn_dump_options *options, nn_dump *dump, nn_arena *arena,
                          nn_error *error)
{
    const nn_graph *graph = &model->graphs[options->planning.graph];
    nn_dump_reading r = {folder,         model,         graph, options, dump, .is_manifest = true,
                         .arena = arena, .error = error};
    *dump = (nn_dump){.name = folder, .fed = options->fed};
    NN_TRY(start_reading(&r));
    for (size_t k = 0; k < outputs.count; k++) {
        int id = outputs.id[k];
        char npy[32], raw[32];
        snprintf(npy, sizeof npy, "out%zu.npy", k);
        snprintf(raw, sizeof raw, "out%zu.bin", k);
        const char *path = nn_path_within(arena, folder, npy);
        path = path ? path : nn_path_within(arena, folder, raw);
        if (graph->values[id].layer < 0 || nn_dump_file_of(&r, id, false) ||
            !nn_type_in(graph->values[id].tensor.type, NN_ANY_TYPE))
            continue;
        NN_CHECK(error, path, "it wrote neither %s nor %s", npy, raw);
        NN_TRY(nn_dump_add(&r, (nn_dump_file){id, false, path, .options = options->files}));
    }
    return read_files(&r);
}
