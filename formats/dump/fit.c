/* Makes one file of a dump the model's tensor, under the dump's conventions. */
#include "formats/dump/fit.h"

#include "kernels/access.h"
#include "validate/remarks.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char *const wrong_model = "is this a dump of another model, or a damaged file?";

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
    const nn_type_info *type = &nn_types[codes->type];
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
    /* Clipping would do the work of a fused activation that the back end left out. */
    for (size_t i = 0; i < nn_count(reals) && codes->quant.channels == 0; i++) {
        double real = nn_real_at(reals, i).value;
        double code = real / codes->quant.scale + codes->quant.zero_point;
        NN_REQUIRE(r, code > (double)type->min - 1 && code < (double)type->max + 1,
                   "%s: value %zu, %g, is outside the tensor's range, so it comes from a model "
                   "that is not quantized in this way",
                   path, i, real);
    }
    return nn_dump_assume(
        r,
        "floats in place of quantized tensors are dequantized values (--values stored overrides)");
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

/* The codes in the model's zero point, or the real values if the model's tensor is a float. */
static nn_status apply_stated_quant(nn_dump_reading *r, nn_dump_entry *e)
{
    nn_tensor from = e->array.tensor,
              to = {nn_is_float(&e->expected) ? NN_F32 : NN_I64, from.shape};
    const nn_quant *theirs = &e->file.quant;
    int64_t shift = (int64_t)e->expected.quant.zero_point - theirs->zero_point;
    if (theirs->scale == 0 || !nn_type_in(from.type, NN_QUANTIZED) ||
        (shift == 0 && from.type == e->expected.type))
        return NN_OK;
    NN_TRY(nn_tensor_alloc(&to, r->arena, r->error));
    for (size_t i = 0, count = nn_count(&to); i < count; i++)
        if (to.type == NN_F32)
            ((float *)to.data)[i] =
                (float)(nn_int_at(&from, i) - theirs->zero_point) * theirs->scale;
        else
            nn_store_int(&to, i, nn_int_at(&from, i) + shift);
    e->array.tensor = to;
    return nn_dump_assume(r, "native files have the zero points that the SDK records for them");
}

static nn_status apply_stated_shape(nn_dump_reading *r, nn_dump_entry *e)
{
    nn_tensor shaped = e->array.tensor;
    shaped.shape = e->file.shape;
    NN_REQUIRE(r, nn_count(&shaped) == nn_count(&e->array.tensor),
               "%s: it has %zu %s values, and the SDK records the shape %s; if its type is "
               "another, give --dtype",
               e->file.path, nn_count(&e->array.tensor), nn_types[shaped.type].name,
               nn_shape_text(&shaped.shape).text);
    e->array.tensor = shaped;
    e->array.has_shape = true;
    return e->file.to_source
               ? nn_tensor_permute(&shaped, e->file.to_source, &e->array.tensor, r->arena, r->error)
               : NN_OK;
}

nn_status nn_dump_load(nn_dump_reading *r, nn_dump_entry *e)
{
    nn_array *array = &e->array;
    if (e->file.member)
        NN_TRY(nn_array_of_member(&r->bundle, (size_t)(e->file.member - r->bundle.members),
                                  e->file.path, &e->expected, &e->file.options, array, r->arena,
                                  r->error));
    else
        NN_TRY(
            nn_read_array(e->file.path, &e->expected, &e->file.options, array, r->arena, r->error));
    if (e->rows.stride > e->rows.length)
        nn_drop_padding(&array->tensor, e->rows);
    if (e->file.has_shape)
        NN_TRY(apply_stated_shape(r, e));
    return apply_stated_quant(r, e);
}

bool nn_dump_has_bare_codes(const nn_dump_entry *e)
{
    const nn_tensor *t = &e->expected;
    return e->array.kind == NN_FILE_RAW && e->array.tensor.type == t->type && nn_is_quantized(t) &&
           nn_types[t->type].size == 1 && e->file.quant.scale == 0 && !e->file.has_own_layout &&
           !e->has_given_type && !e->file.options.values;
}

/* Where the shape is not known before a run, the file's is taken, with its channels where the model
 * has them. Channels cannot be moved in a flat file, which would then look like a `layout` fault.
 */
static nn_status adopt_shape(nn_dump_reading *r, const nn_dump_entry *e,
                             const nn_read_options *options, nn_shape *shape)
{
    const nn_shape *file = &e->array.tensor.shape;
    bool is_first = options->channels_first;
    bool is_other =
        nn_dump_is_picture(r, e) && options->layout == (is_first ? NN_LAYOUT_NHWC : NN_LAYOUT_NCHW);
    if (!e->array.has_shape) {
        if (nn_count(&e->array.tensor) == nn_count(&e->expected))
            return NN_OK;
        NN_REQUIRE(r, e->is_input || !(is_first || is_other),
                   "%s: the tensor's shape is not known before a run, and this file has none; save "
                   "it as .npy",
                   e->file.path);
    }
    *shape = *file;
    for (int d = 1, last = file->rank - 1; is_other && last >= 2 && d <= last; d++) {
        int next = d < last ? d + 1 : 1;
        shape->dim[is_first ? next : d] = file->dim[is_first ? d : next];
    }
    return NN_OK;
}

nn_status nn_dump_fit(nn_dump_reading *r, const nn_dump_entry *e, const nn_conventions *conventions)
{
    const nn_value *value = &r->graph->values[e->file.id];
    nn_array array = e->array;
    nn_tensor expected = e->expected;
    nn_read_options options = e->file.options;
    if (e->file.to_source)
        options.layout = NN_LAYOUT_AUTO;
    else if (!options.layout && nn_dump_is_picture(r, e))
        options.layout = conventions->layout;
    if (conventions->is_real && !options.values && nn_is_float(&array.tensor))
        options.values = NN_VALUES_REAL;
    if (conventions->bytes.is_set && nn_dump_has_bare_codes(e)) {
        array.tensor.type = conventions->bytes.type;
        NN_TRY(undo_sign_shift(r, &array, &expected, &options));
    }
    if (e->is_input && conventions->states_other_sign)
        NN_TRY(undo_sign_shift(r, &array, &expected, &options));
    if (e->is_free)
        NN_TRY(adopt_shape(r, e, &options, &expected.shape));
    NN_TRY(fit_file(r, &array, expected, &options, e->is_input));

    if (e->file.holds_sums && !r->dump->accumulators)
        NN_NEW(r->arena, r->error, r->dump->accumulators, r->graph->value_count);
    nn_dumped *dumped =
        &(e->file.holds_sums ? r->dump->accumulators : r->dump->tensors)[e->file.id];
    *dumped = (nn_dumped){.unwritten = array.unwritten, .unwritten_count = array.unwritten_count};
    NN_TRY(nn_from_file_layout(value, &array.tensor, &dumped->tensor, r->arena, r->error));
    dumped->absolute_error = array.rounding;
    return array.kind == NN_FILE_TEXT && array.values != NN_VALUES_STORED
               ? note_lost_digits(r, dumped)
               : NN_OK;
}

/* How many values have the lowest bit set, if all are float16 without it; else 0. */
static size_t count_marked(const nn_tensor *t, size_t *nonzero)
{
    size_t marked = 0;
    bool is_half = true;
    for (size_t i = 0, count = nn_count(t); i < count; i++) {
        uint32_t word;
        memcpy(&word, (const float *)t->data + i, sizeof word);
        *nonzero += (word << 1) != 0;
        marked += word & 1;
        if (is_half) {
            double value = nn_f32_value(word & ~UINT32_C(1));
            is_half = isnan(value) || nn_round(value, NN_FORMAT_F16, NN_NEAREST_EVEN) == value;
        }
    }
    return is_half ? marked : 0;
}

nn_status nn_dump_unmark_float16(nn_dump_reading *r)
{
    size_t marked = 0, nonzero = 0, *counts;
    if (r->options->planning.precision == NN_FORMAT_F32)
        return NN_OK;
    NN_NEW(r->arena, r->error, counts, r->graph->value_count);
    for (size_t id = 0; id < r->graph->value_count; id++) {
        const nn_tensor *t = &r->dump->tensors[id].tensor;
        if (t->data && t->type == NN_F32 && r->graph->values[id].layer >= 0)
            counts[id] = count_marked(t, &nonzero);
        marked += counts[id];
    }
    /* A few such values are what rounding in float32 leaves of whole numbers. */
    if (marked < 8 || 2 * marked <= nonzero)
        return NN_OK;
    for (size_t id = 0; id < r->graph->value_count; id++) {
        nn_tensor *t = &r->dump->tensors[id].tensor;
        if (counts[id] == 0)
            continue;
        uint32_t *words = nn_arena_copy(r->arena, t->data, nn_count(t), sizeof *words);
        if (!words)
            return nn_out_of_memory(r->error);
        for (size_t i = 0, count = nn_count(t); i < count; i++)
            words[i] &= ~UINT32_C(1);
        t->data = words;
    }
    return nn_dump_assume(r, "floats are float16, widened with the lowest bit set (--precision f32 "
                             "overrides)");
}

nn_status nn_dump_drop_requantized(nn_dump_reading *r)
{
    size_t kept = 0, stated = 0, total = r->file_count;
    bool is_quantized = nn_is_quantized_graph(r->graph);
    const char *example = NULL;
    for (size_t i = 0; i < total; i++) {
        const nn_tensor *ours = &r->graph->values[r->files[i].id].tensor;
        double scale = r->files[i].quant.scale, own = ours->quant.scale;
        stated += scale != 0;
        /* Some SDKs print six digits. */
        if (scale == 0 || (nn_is_float(ours) ? is_quantized : fabs(scale - own) <= 1e-5 * own)) {
            r->files[kept++] = r->files[i];
            continue;
        }
        NN_TRY(nn_remark(&r->dump->unmatched, r->arena, r->error,
                         own != 0 ? "%.80s (its scale is %g, and the model's %g)"
                                  : "%.80s (its scale is %g, and the model has none)",
                         nn_path_name(r->files[i].path), scale, own));
        example = r->dump->unmatched.items[r->dump->unmatched.count - 1];
    }
    r->file_count = kept;
    NN_REQUIRE(r, 2 * (total - kept) <= stated,
               "%s: the SDK quantized this model anew, so it is another model: %zu of %zu tensors "
               "have scales of their own, such as %s. Convert a model that is already quantized, "
               "and keep its scales",
               r->path, total - kept, stated, example);
    return NN_OK;
}
