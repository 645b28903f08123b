#include "formats/dump_reader_layout.h"

#include "kernels/access.h"
#include "validate/diff/diff.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The first that recognises a dump reads it. */
static const nn_dump_layout *const layouts[] = {
    &nn_manifest_layout,
    &nn_npz_layout,
    &nn_folder_layout,
    &nn_file_layout,
};

static const char *const wrong_model = "is this a dump of another model, or a damaged file?";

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

static bool is_graph_input(const nn_graph *graph, int id)
{
    return graph->values[id].layer < 0 && graph->values[id].role == NN_ACTIVATION;
}

/* SDKs that have only one signedness move the codes and the zero point by 128. */
static nn_status undo_sign_shift(nn_dump_reading *r, nn_array *array, const nn_tensor *expected,
                                 const nn_read_options *options)
{
    nn_tensor *t = &array->tensor;
    unsigned both = NN_BIT(t->type) | NN_BIT(expected->type);
    if (both != (NN_BIT(NN_I8) | NN_BIT(NN_U8)) || !nn_is_quantized(expected) || options->values)
        return NN_OK;
    uint8_t *bytes = nn_arena_copy(r->arena, t->data, nn_count(t), 1);
    if (!bytes)
        return nn_out_of_memory(r->error);
    for (size_t i = 0, count = nn_count(t); i < count; i++)
        bytes[i] ^= 0x80;
    *t = (nn_tensor){expected->type, t->shape, .data = bytes};
    return nn_dump_assume(r,
                          expected->type == NN_I8
                              ? "uint8 files hold int8 codes plus 128 (--values stored overrides)"
                              : "int8 files hold uint8 codes less 128 (--values stored overrides)");
}

/* Dequantized values lie on the tensor's steps. Those of a float model do not. */
static nn_status check_dequantized(nn_dump_reading *r, const char *path, const nn_tensor *reals,
                                   const nn_tensor *codes)
{
    size_t count = nn_count(reals), between = 0;
    if (codes->quant.channels > 0 || nn_types[codes->type].size > 1)
        count = 0;
    for (size_t i = 0; i < count; i++) {
        double steps = nn_real_at(reals, i).value / codes->quant.scale;
        between += fabs(steps - round(steps)) > 0.25;
    }
    NN_REQUIRE(r, between <= 2 + count / 8,
               "%s: its floats are not multiples of the tensor's scale, %g, so they come from a "
               "model that is not quantized in this way",
               path, (double)codes->quant.scale);
    return nn_dump_assume(r, "floats in place of quantized tensors are dequantized values");
}

static nn_status fit_file(nn_dump_reading *r, nn_array *array, nn_tensor expected,
                          const nn_read_options *options, bool is_input)
{
    nn_tensor held = array->tensor;
    NN_REQUIRE(r, is_input || !array->has_shape || !nn_is_float(&expected) || nn_is_float(&held),
               "%s: it holds %s, and the tensor is %s; %s", array->path, nn_types[held.type].name,
               nn_types[expected.type].name, wrong_model);
    if (!is_input)
        NN_TRY(undo_sign_shift(r, array, &expected, options));
    if (nn_fit_array(array, &expected, options, r->arena, r->error) != NN_OK) {
        nn_error cause = *r->error;
        bool is_size = nn_count(&held) != nn_count(&expected) && cause.status == NN_INVALID;
        return is_size ? nn_fail(r->error, NN_INVALID, "%s; %s", cause.message, wrong_model)
                       : cause.status;
    }
    nn_values values = array->values ? array->values : options->values;
    if (!is_input && nn_is_float(&held) && nn_is_quantized(&expected) && values != NN_VALUES_STORED)
        NN_TRY(check_dequantized(r, array->path, &held, &expected));
    return array->note ? nn_dump_assume(r, array->note) : NN_OK;
}

/* Whether printing every value in this way and reading it back changes none. */
static bool survives_printing(const nn_tensor *t, bool as_decimals, int digits)
{
    for (size_t i = 0, count = nn_count(t); i < count; i++) {
        char text[64];
        float value = ((const float *)t->data)[i];
        snprintf(text, sizeof text, as_decimals ? "%.*f" : "%.*g", digits, (double)value);
        if (isfinite(value) && (float)strtod(text, NULL) != value)
            return false;
    }
    return true;
}

/* Text like that of printf's %f or %g has lost digits. Still shorter numbers are taken as exact. */
static nn_status note_lost_digits(nn_dump_reading *r, nn_dumped *dumped)
{
    enum { FEWEST = 4, MOST_DECIMALS = 8, MOST_SIGNIFICANT = 7 };
    const nn_tensor *t = &dumped->tensor;
    if (t->type != NN_F32 || survives_printing(t, true, FEWEST - 1))
        return NN_OK;
    for (int digits = FEWEST; digits <= MOST_DECIMALS && dumped->absolute_error == 0; digits++)
        dumped->absolute_error = survives_printing(t, true, digits) ? 0.5 * pow(10, -digits) : 0;
    for (int digits = FEWEST + 1; digits <= MOST_SIGNIFICANT && dumped->relative_error == 0;
         digits++)
        dumped->relative_error = survives_printing(t, false, digits) ? 5 * pow(10, -digits) : 0;
    if (dumped->absolute_error == 0 && dumped->relative_error == 0)
        return NN_OK;
    return nn_dump_assume(r, "floats in text files are right only to their last digit");
}

/* `plan` is NULL for an input, whose open dimensions and batch of one may grow. */
static nn_status read_file(nn_dump_reading *r, const nn_dump_file *file, const nn_plan *plan)
{
    const nn_value *value = &r->graph->values[file->id];
    nn_tensor stored = plan ? *nn_plan_tensor(plan, file->id) : value->tensor, expected;
    stored.data = NULL;
    if (file->holds_sums)
        stored = (nn_tensor){NN_I64, stored.shape};
    NN_TRY(nn_to_file_layout(value, &stored, &expected, r->arena, r->error));
    nn_read_options options = file->options;
    options.channels_first = value->channels_last;
    options.allows_unwritten = plan != NULL;
    options.precision = options.precision ? options.precision : r->dump->precision;
    if (file->holds_sums && !options.dtype.is_set && !options.words.element_bits)
        options.dtype = (nn_dtype){true, nn_types[value->tensor.type].size > 1 ? NN_I64 : NN_I32};
    if (!plan)
        options.open_dims = (value->channels_last ? 0 : value->open_dims) |
                            (expected.shape.rank > 1 && expected.shape.dim[0] == 1);

    nn_array array = {file->path, NN_FILE_NPY, .has_shape = true};
    if (file->array)
        array.tensor = *file->array;
    else
        NN_TRY(nn_read_array(file->path, &expected, &options, &array, r->arena, r->error));
    bool is_free =
        plan ? !nn_plan_knows_shape(plan, file->id)
             : value->claim == NN_SHAPE_IS_FREE || (value->channels_last && value->open_dims > 1);
    if (is_free && (array.has_shape || nn_count(&array.tensor) != nn_count(&expected)))
        expected.shape = array.tensor.shape;
    NN_TRY(fit_file(r, &array, expected, &options, !plan));

    if (file->holds_sums && !r->dump->accumulators)
        NN_NEW(r->arena, r->error, r->dump->accumulators, r->graph->value_count);
    nn_dumped *dumped = &(file->holds_sums ? r->dump->accumulators : r->dump->tensors)[file->id];
    dumped->unwritten = array.unwritten;
    dumped->unwritten_count = array.unwritten_count;
    NN_TRY(nn_from_file_layout(value, &array.tensor, &dumped->tensor, r->arena, r->error));
    return array.kind == NN_FILE_TEXT && array.values != NN_VALUES_STORED
               ? note_lost_digits(r, dumped)
               : NN_OK;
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
        is_resized = is_resized || !nn_same_shape(&shapes[k], &declared->shape);
    }
    planning.input_shapes = is_resized ? shapes : NULL;
    planning.isa = NN_ISA_PLAIN;
    planning.tolerant = true;
    return nn_plan_create(r->model, &planning, plan, r->error);
}

static nn_status read_files(nn_dump_reading *r)
{
    for (size_t i = 0; i < r->file_count; i++)
        if (is_graph_input(r->graph, r->files[i].id))
            NN_TRY(read_file(r, &r->files[i], NULL));
    nn_plan *plan = NULL;
    nn_status status = plan_for_dump(r, &plan);
    for (size_t i = 0; i < r->file_count && status == NN_OK; i++)
        if (!is_graph_input(r->graph, r->files[i].id))
            status = read_file(r, &r->files[i], plan);
    nn_plan_free(plan);
    return status;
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
    *dump = (nn_dump){.name = path};
    NN_CHECK(error, nn_path_exists(path), "%s: there is no such file or folder", path);
    NN_NEW(arena, error, dump->tensors, graph->value_count);
    NN_TRY(nn_dump_read_map(&r));

    size_t layout = 0;
    while (layout + 1 < NN_LENGTH(layouts) && !layouts[layout]->recognises(&r))
        layout++;
    NN_CHECK(error, !options->tensor || layouts[layout] == &nn_file_layout,
             "%s: --tensor is for a dump that is a single tensor's file", path);
    NN_TRY(layouts[layout]->find_files(&r));
    return r.file_count > 0 ? read_files(&r) : refuse_unmatched(&r);
}

nn_status nn_list_dumps(const char *path, const char ***paths, size_t *count, nn_arena *arena,
                        nn_error *error)
{
    const char **entries = NULL;
    size_t total = 0;
    bool is_one = false;
    *paths = NULL;
    *count = 0;
    if (nn_is_folder(path))
        NN_TRY(nn_list_folder(path, &entries, &total, arena, error));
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
