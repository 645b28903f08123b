#include "formats/tensor/fit.h"

#include "formats/tensor/words.h"
#include "kernels/access.h"

#include <math.h>
#include <string.h>

/* Whether each axis of `coarse` is a run of whole axes of `fine`. */
static bool merges_axes(const nn_shape *coarse, const nn_shape *fine)
{
    int end = 0;
    for (int d = 1; d <= coarse->rank; d++) {
        while (end < fine->rank && nn_span(fine, 0, end) < nn_span(coarse, 0, d))
            end++;
        if (nn_span(fine, 0, end) != nn_span(coarse, 0, d))
            return false;
    }
    return nn_span(coarse, 0, coarse->rank) == nn_span(fine, 0, fine->rank);
}

/* Equal but for the open dimensions and a missing batch axis. */
static bool matches(const nn_shape *file, const nn_shape *wanted, uint32_t open_dims,
                    nn_shape *result)
{
    int missing = wanted->rank - file->rank;
    if (missing < 0 || missing > 1)
        return false;
    nn_shape shape = *wanted;
    for (int d = 0; d < wanted->rank; d++) {
        shape.dim[d] = d < missing ? 1 : file->dim[d - missing];
        if (shape.dim[d] != wanted->dim[d] && !(open_dims >> d & 1))
            return false;
    }
    *result = shape;
    return true;
}

/* The tensor with its channel axis moved, as a file may hold it. */
typedef struct {
    nn_shape shape;
    uint32_t open_dims;
    int back[NN_MAX_RANK]; /* the permutation that undoes it */
    bool is_nchw;
} other_layout;

static other_layout with_channels(const nn_reading *r, bool first)
{
    const nn_shape *shape = &r->expected->shape;
    other_layout other = {*shape, .is_nchw = first};
    int front = !r->options->lacks_batch, last = shape->rank - 1;
    for (int d = 0; d <= last; d++) {
        int from = d < front ? d
                   : first   ? (d == front ? last : d - 1)
                             : (d == last ? front : d + 1);
        other.shape.dim[d] = shape->dim[from];
        other.open_dims |= (r->options->open_dims >> from & 1) << d;
        other.back[from] = d;
    }
    return other;
}

static nn_status transpose(const nn_reading *r, const other_layout *other)
{
    nn_array *array = r->array;
    nn_tensor from = array->tensor;
    from.shape = other->shape;
    NN_TRY(nn_tensor_permute(&from, other->back, &array->tensor, r->arena, r->error));
    if (array->unwritten_count > 0) {
        nn_tensor marks = {NN_BOOL, other->shape}, moved;
        NN_TRY(nn_tensor_alloc(&marks, r->arena, r->error));
        for (size_t k = 0; k < array->unwritten_count; k++)
            nn_store_int(&marks, array->unwritten[k], 1);
        NN_TRY(nn_tensor_permute(&marks, other->back, &moved, r->arena, r->error));
        for (size_t i = 0, k = 0; i < nn_count(&moved); i++)
            if (nn_int_at(&moved, i))
                array->unwritten[k++] = i;
    }
    return nn_reading_note(r, "transposed from %s", other->is_nchw ? "NCHW" : "NHWC");
}

static nn_status refuse_count(const nn_reading *r)
{
    const nn_tensor *t = &r->array->tensor, *e = r->expected;
    const char *type = nn_types[e->type].name;
    nn_shape_label shape = nn_shape_text(&e->shape);
    NN_REQUIRE(r, !r->array->has_shape, "its shape is %s, and the tensor is %s %s",
               nn_shape_text(&t->shape).text, type, shape.text);
    if (r->array->kind != NN_FILE_RAW) {
        bool has_words = r->array->kind != NN_FILE_TEXT && !r->options->words.word_bits;
        const char *doubt = r->array->doubt;
        return nn_fail(r->error, NN_INVALID, "it has %zu %s for %zu (the tensor is %s %s)%s%s",
                       nn_count(t), has_words ? "words" : "values", nn_count(e), type, shape.text,
                       doubt ? "; " : "", doubt ? doubt : "");
    }
    const char *hint =
        nn_bytes(t) == 4 * nn_count(e)   ? "; if they are floats, give --dtype float32"
        : nn_bytes(t) == 8 * nn_count(e) ? "; if they are doubles, give --dtype float64"
        : nn_bytes(t) == 2 * nn_count(e) ? "; if they are 16-bit floats, give --dtype bf16 or f16"
                                         : "";
    return nn_fail(r->error, NN_INVALID, "it has %zu bytes, and %s %s takes %zu%s", nn_bytes(t),
                   nn_types[t->type].name, shape.text, nn_count(e) * nn_types[t->type].size, hint);
}

/* A flat array settles one open dimension, but not the batch: a file of twice the size is more
 * likely to have the wrong type. */
static nn_shape shape_for_count(const nn_shape *shape, uint32_t open_dims, size_t count)
{
    nn_shape result = *shape;
    for (int d = 1; d < shape->rank; d++) {
        size_t rest = nn_span(shape, 0, d) * nn_span(shape, d + 1, shape->rank);
        if ((open_dims & ~1U) == 1U << d && rest > 0 && count % rest == 0)
            result.dim[d] = count / rest;
    }
    return result;
}

static bool reshapes(const nn_array *array, const nn_shape *wanted, uint32_t open_dims,
                     nn_shape *result)
{
    const nn_shape *file = &array->tensor.shape;
    if (array->has_shape && matches(file, wanted, open_dims, result))
        return true;
    nn_shape shape = file->rank == 1 ? shape_for_count(wanted, open_dims, file->dim[0]) : *wanted;
    if (!merges_axes(file, &shape) && !merges_axes(&shape, file))
        return false;
    *result = shape;
    return true;
}

static nn_status fit_shape(const nn_reading *r)
{
    const nn_read_options *o = r->options;
    nn_array *array = r->array;
    nn_shape file = array->tensor.shape, *shape = &array->tensor.shape;
    const nn_shape *wanted = &r->expected->shape;
    if (wanted->rank >= 3 && array->kind != NN_FILE_IMAGE) {
        other_layout usual = with_channels(r, !o->channels_first),
                     rare = with_channels(r, o->channels_first);
        nn_shape as_is;
        bool is_as_wanted = array->has_shape && matches(&file, wanted, o->open_dims, &as_is);
        bool is_told = o->layout == (o->channels_first ? NN_LAYOUT_NHWC : NN_LAYOUT_NCHW);
        if (is_told && reshapes(array, &usual.shape, usual.open_dims, &usual.shape))
            return transpose(r, &usual);
        if (!is_as_wanted && array->has_shape && wanted->rank + o->lacks_batch >= 4) {
            bool is_usual = matches(&file, &usual.shape, usual.open_dims, &usual.shape);
            bool is_rare = matches(&file, &rare.shape, rare.open_dims, &rare.shape);
            NN_REQUIRE(r, !is_usual || !is_rare,
                       "its shape, %s, gives %s by two different "
                       "transpositions; save it in that shape",
                       nn_shape_text(&file).text, nn_shape_text(wanted).text);
            if (is_usual || is_rare)
                return transpose(r, is_usual ? &usual : &rare);
        }
    }
    return reshapes(array, wanted, o->open_dims, shape) ? NN_OK : refuse_count(r);
}

static double value_at(const nn_tensor *t, size_t i)
{
    return t->type == NN_U64 ? (double)((const uint64_t *)t->data)[i] : nn_real_at(t, i).value;
}

static nn_status to_floats(const nn_reading *r, const nn_tensor *from, nn_tensor *to)
{
    nn_format format = to->type == NN_F32   ? NN_FORMAT_F32
                       : to->type == NN_F16 ? NN_FORMAT_F16
                                            : NN_FORMAT_BF16;
    for (size_t i = 0; i < nn_count(to); i++) {
        double value = value_at(from, i), rounded = nn_round(value, format, NN_NEAREST_EVEN);
        if (to->type == NN_F64) {
            ((double *)to->data)[i] = value;
            continue;
        }
        NN_REQUIRE(r, !isinf(rounded) || isinf(value), "value %zu, %g, is too large for %s", i,
                   value, nn_types[to->type].name);
        nn_store_word(to, i, (nn_dtype){0},
                      to->type == NN_F32   ? nn_f32_word(rounded)
                      : to->type == NN_F16 ? nn_f16_word(rounded)
                                           : nn_bf16_word(rounded));
    }
    return NN_OK;
}

static bool is_code(const nn_tensor *from, size_t i, nn_type type)
{
    double value = value_at(from, i), low = (double)nn_types[type].min;
    double end = type == NN_U64 ? 0x1p64 : (double)nn_types[type].max + 1;
    return (from->type == NN_I64 && type == NN_U64 && value >= 0) ||
           (value >= low && value < end && value == floor(value));
}

static nn_status to_codes(const nn_reading *r, const nn_tensor *from, nn_tensor *to)
{
    for (size_t i = 0; i < nn_count(to); i++) {
        NN_REQUIRE(r, is_code(from, i, to->type), "value %zu, %.10g, does not fit %s%s", i,
                   value_at(from, i), nn_types[to->type].name,
                   nn_is_quantized(to)
                       ? "; if these are real values and not stored codes, give --values real"
                       : "");
        nn_store_int(to, i, nn_int_at(from, i));
    }
    return NN_OK;
}

/* As QUANTIZE does: a float32 quotient, ties away from zero. A bias needs more digits. */
static double quantized(const nn_tensor *to, size_t i, double value)
{
    size_t channel = nn_channel_of(to, i);
    double steps = value / nn_scale_of(to, channel);
    if (nn_type_in(to->type, NN_QUANTIZED))
        steps = nn_round(nn_round(value, NN_FORMAT_F32, NN_NEAREST_EVEN) / nn_scale_of(to, channel),
                         NN_FORMAT_F32, NN_NEAREST_EVEN);
    return round(steps) + nn_zero_point_of(to, channel);
}

static nn_status quantize(const nn_reading *r, const nn_tensor *from, nn_tensor *to)
{
    size_t clipped = 0;
    const nn_type_info *type = &nn_types[to->type];
    for (size_t i = 0; i < nn_count(to); i++) {
        double code = quantized(to, i, value_at(from, i));
        NN_REQUIRE(r, isfinite(code), "value %zu is %g, which %s cannot hold", i, value_at(from, i),
                   type->name);
        clipped += code < (double)type->min - 1 || code > (double)type->max + 1;
        nn_store_int(to, i, nn_to_int(code));
    }
    if (clipped == 0)
        return NN_OK;
    return nn_reading_note(r, "%zu of %zu values were clipped to the tensor's range, %g to %g",
                           clipped, nn_count(to),
                           ((double)type->min - to->quant.zero_point) * to->quant.scale,
                           ((double)type->max - to->quant.zero_point) * to->quant.scale);
}

static bool could_be_either(const nn_tensor *from, const nn_tensor *to)
{
    bool differs = false;
    for (size_t i = 0; i < nn_count(from); i++) {
        if (!is_code(from, i, to->type))
            return false;
        differs |= quantized(to, i, value_at(from, i)) != value_at(from, i);
    }
    return differs;
}

static nn_status convert(const nn_reading *r, const nn_tensor *from, nn_tensor *to)
{
    nn_values values = r->array->values ? r->array->values : r->options->values;
    if (from->type == to->type && !(values == NN_VALUES_REAL && nn_is_quantized(to))) {
        to->data = from->data;
        return NN_OK;
    }
    NN_TRY(nn_tensor_alloc(to, r->arena, r->error));
    if (nn_is_float(to))
        return to_floats(r, from, to);
    if (!nn_is_quantized(to) || values == NN_VALUES_STORED || (!values && !nn_is_float(from)))
        return to_codes(r, from, to);
    NN_REQUIRE(
        r, values || !could_be_either(from, to),
        "its floats are all whole numbers, so they may be real values or stored %s codes; give "
        "--values real or --values stored",
        nn_types[to->type].name);
    return quantize(r, from, to);
}

static nn_status fit(const nn_reading *r)
{
    NN_REQUIRE(r, nn_type_in(r->expected->type, NN_ANY_TYPE),
               "the tensor's type is not a number type");
    NN_TRY(fit_shape(r));
    nn_tensor from = r->array->tensor, to = {r->expected->type, from.shape, r->expected->quant};
    NN_REQUIRE(r, nn_quant_fits(&to), "its shape does not agree with the tensor's scales");
    NN_TRY(convert(r, &from, &to));
    r->array->tensor = to;
    r->array->has_shape = true;
    return NN_OK;
}

nn_status nn_fit_array(nn_array *array, const nn_tensor *expected, const nn_read_options *options,
                       nn_arena *arena, nn_error *error)
{
    const nn_read_options defaults = {0};
    nn_reading r = {expected, options ? options : &defaults, array, arena, NULL, error};
    return fit(&r) == NN_OK ? NN_OK : nn_error_within(error, "%s", array->path);
}
