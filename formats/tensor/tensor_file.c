#include "formats/tensor/tensor_file.h"

#include "base/os.h"
#include "formats/io/text_source.h"
#include "formats/tensor/npy.h"
#include "formats/tensor/picture_decoder.h"
#include "formats/tensor/words.h"
#include "interp/onnx/schema.h"
#include "interp/onnx/tensor_proto.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

nn_file_kind nn_file_kind_of(const char *path)
{
    static const struct {
        const char *extension;
        nn_file_kind kind;
    } kinds[] = {
        {"npy", NN_FILE_NPY},   {"npz", NN_FILE_NPZ},    {"pb", NN_FILE_PB},
        {"bin", NN_FILE_RAW},   {"raw", NN_FILE_RAW},    {"txt", NN_FILE_TEXT},
        {"csv", NN_FILE_TEXT},  {"tsv", NN_FILE_TEXT},   {"coe", NN_FILE_COE},
        {"mem", NN_FILE_MEM},   {"hex", NN_FILE_MEM},    {"vmem", NN_FILE_MEM},
        {"mif", NN_FILE_MIF},   {"h", NN_FILE_C},        {"png", NN_FILE_IMAGE},
        {"jpg", NN_FILE_IMAGE}, {"jpeg", NN_FILE_IMAGE}, {"bmp", NN_FILE_IMAGE},
        {"gif", NN_FILE_IMAGE}, {"tga", NN_FILE_IMAGE},  {"ppm", NN_FILE_IMAGE},
        {"pgm", NN_FILE_IMAGE}, {"pnm", NN_FILE_IMAGE},
    };
    const char *dot = strrchr(path, '.');
    for (size_t i = 0; dot && i < NN_LENGTH(kinds); i++)
        if (strcasecmp(dot + 1, kinds[i].extension) == 0)
            return kinds[i].kind;
    return NN_FILE_UNKNOWN;
}

nn_status nn_reading_note(const nn_reading *r, const char *format, ...)
{
    char text[400];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    const char *before = r->array->note;
    r->array->note =
        nn_arena_format(r->arena, "%s%s%s", before ? before : "", before ? "; " : "", text);
    return r->array->note ? NN_OK : nn_out_of_memory(r->error);
}

nn_status nn_reading_allocate(const nn_reading *r, nn_type type, size_t count)
{
    r->array->tensor = (nn_tensor){type, NN_SHAPE(count)};
    return nn_tensor_alloc(&r->array->tensor, r->arena, r->error);
}

static nn_status require_numbers(const nn_tensor *member, nn_error *error)
{
    NN_CHECK(error, member->type != NN_OPAQUE,
             "the array holds text, objects or another type that nnref does not read");
    return NN_OK;
}

static nn_status pick_member(const nn_reading *r, const nn_named_tensor *arrays, size_t count)
{
    const char *member = r->options->member;
    char names[200] = "";
    for (size_t i = 0; i < count; i++) {
        if (member ? strcmp(arrays[i].name, member) == 0 : count == 1) {
            r->array->tensor = arrays[i].tensor;
            return require_numbers(&arrays[i].tensor, r->error);
        }
        snprintf(names + strlen(names), sizeof names - strlen(names), "%s%s", i ? ", " : "",
                 arrays[i].name);
    }
    NN_REQUIRE(r, !member, "it has no array \"%s\", only: %s", member, names);
    return nn_fail(r->error, NN_INVALID, "it holds %zu arrays (%s), and one is needed", count,
                   names);
}

/* NumPy has no bfloat16, so its words often travel as integers. */
static void reinterpret_words(const nn_reading *r)
{
    const nn_read_options *o = r->options;
    nn_tensor *t = &r->array->tensor;
    if (!nn_is_float(r->expected) || nn_is_float(t) ||
        (!o->dtype.is_set && o->values != NN_VALUES_STORED))
        return;
    nn_type half = o->precision == NN_FORMAT_F16 || r->expected->type == NN_F16 ? NN_F16 : NN_BF16;
    nn_type type = o->dtype.is_set ? o->dtype.type : nn_types[t->type].size == 2 ? half : NN_F32;
    if (nn_types[type].size == nn_types[t->type].size && nn_type_in(type, NN_FLOATS))
        t->type = type;
}

static bool starts_with(const nn_mapping *file, const char *magic)
{
    return file->size >= strlen(magic) && memcmp(file->bytes, magic, strlen(magic)) == 0;
}

static nn_file_kind kind_by_content(const nn_reading *r, const nn_mapping *file)
{
    nn_file_kind kind = r->array->kind;
    if (nn_is_npy(file->bytes, file->size))
        return NN_FILE_NPY;
    if (kind == NN_FILE_NPY && starts_with(file, "PK\3\4"))
        return NN_FILE_NPZ;
    if (kind != NN_FILE_UNKNOWN)
        return kind;
    if (file->size == nn_bytes(r->expected) || r->options->dtype.is_set)
        return NN_FILE_RAW;
    return nn_is_image(file->bytes, file->size) ? NN_FILE_IMAGE : NN_FILE_UNKNOWN;
}

static nn_status decode_text(const nn_reading *r, const nn_mapping *file)
{
    char *text;
    NN_TRY(nn_decode_text(file->bytes, file->size, &text, r->scratch, r->error));
    nn_plain_punctuation(text);
    switch (r->array->kind) {
    case NN_FILE_COE: return nn_read_coe(r, text);
    case NN_FILE_MEM: return nn_read_mem(r, text);
    case NN_FILE_MIF: return nn_read_mif(r, text);
    case NN_FILE_C: return nn_read_c(r, text);
    default: return nn_read_table(r, text);
    }
}

static nn_status decode_proto(const nn_reading *r, const nn_mapping *file)
{
    nn_onnx_data data;
    nn_pb_span message = {file->bytes, file->size};
    if (nn_onnx_decode_tensor(message, r->array->path, &data, r->scratch, r->error) != NN_OK)
        return nn_error_within(r->error, "read as an ONNX TensorProto");
    NN_REQUIRE(r, data.tensor.type != NN_OPAQUE, "it holds ONNX's type %lld, which nnref lacks",
               (long long)data.code);
    /* ONNX's own test data gives bfloat16 the tag of uint16. */
    if (data.tensor.type == NN_U16 && r->expected->type == NN_BF16)
        data.tensor.type = NN_BF16;
    r->array->has_shape = true;
    return nn_tensor_copy(&data.tensor, &r->array->tensor, r->arena, r->error);
}

nn_status nn_read_tensor_name(const char *path, const char **name, nn_arena *arena, nn_error *error)
{
    nn_mapping file;
    *name = "";
    if (nn_file_kind_of(path) != NN_FILE_PB || nn_is_folder(path))
        return NN_OK;
    NN_TRY(nn_map_file(path, &file, error));
    for (nn_pb c = {{file.bytes, file.size}}; *name && nn_pb_next(&c);)
        if (c.number == ONNX_TENSOR_NAME)
            *name = nn_arena_text(arena, (const char *)c.payload.bytes, c.payload.size);
    nn_unmap_file(&file);
    return *name ? NN_OK : nn_out_of_memory(error);
}

int nn_test_data_position(const char *path, const char *side)
{
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    size_t length = strlen(side);
    if (strncmp(name, side, length) != 0 || name[length] != '_')
        return -1;
    const char *number = name + length + 1;
    size_t digits = strspn(number, "0123456789");
    bool fits = digits > 0 && digits < 9 && strcasecmp(number + digits, ".pb") == 0;
    return fits ? (int)strtol(number, NULL, 10) : -1;
}

static nn_status decode(const nn_reading *r, const nn_mapping *file)
{
    NN_REQUIRE(r, file->size > 0 || nn_count(r->expected) == 0, "it is empty");
    NN_REQUIRE(r, !starts_with(file, "version https://git-lfs"),
               "it is a Git LFS pointer; fetch the file itself with git lfs pull");
    if (r->array->kind == NN_FILE_NPY) {
        r->array->has_shape = true;
        return nn_npy_decode(file->bytes, file->size, &r->array->tensor, r->arena, r->error);
    }
    NN_REQUIRE(r, nn_type_in(r->expected->type, NN_ANY_TYPE),
               "the tensor's type is not a number type");
    switch (r->array->kind) {
    case NN_FILE_RAW: return nn_read_raw(r, file->bytes, file->size);
    case NN_FILE_IMAGE: return nn_read_image(r, file->bytes, file->size);
    case NN_FILE_PB: return decode_proto(r, file);
    case NN_FILE_UNKNOWN:
        return nn_fail(
            r->error, NN_UNSUPPORTED,
            "its form is unknown, and its %zu bytes are not the tensor's %zu; nnref reads "
            ".npy, .npz, .pb, .bin, .raw, .txt, .csv, .coe, .mem, .mif, .h and images",
            file->size, nn_bytes(r->expected));
    default: return decode_text(r, file);
    }
}

static nn_status read_file(const nn_reading *r, const nn_mapping *file)
{
    nn_array *array = r->array;
    array->kind = kind_by_content(r, file);
    nn_status status;
    if (array->kind == NN_FILE_NPZ) {
        nn_named_tensor *arrays;
        size_t count;
        NN_TRY(nn_read_npz(array->path, &arrays, &count, r->arena, r->error));
        array->has_shape = true;
        status = pick_member(r, arrays, count);
    } else {
        status = decode(r, file);
    }
    if (status != NN_OK)
        return nn_error_within(r->error, "%s", array->path);
    if (array->kind == NN_FILE_NPY || array->kind == NN_FILE_NPZ)
        reinterpret_words(r);
    return NN_OK;
}

nn_status nn_read_array(const char *path, const nn_tensor *expected, const nn_read_options *options,
                        nn_array *array, nn_arena *arena, nn_error *error)
{
    *array = (nn_array){path, nn_file_kind_of(path)};
    NN_CHECK(error, !nn_is_folder(path), "%s: it is a folder, and a tensor file is needed", path);
    nn_mapping file;
    NN_TRY(nn_map_file(path, &file, error));
    nn_arena scratch = {0};
    const nn_read_options defaults = {0};
    nn_reading r = {expected, options ? options : &defaults, array, arena, &scratch, error};
    nn_status status = read_file(&r, &file);
    nn_arena_free(&scratch);
    nn_unmap_file(&file);
    return status;
}

nn_status nn_array_of_member(const char *path, const nn_tensor *member, const nn_tensor *expected,
                             const nn_read_options *options, nn_array *array, nn_error *error)
{
    *array = (nn_array){path, NN_FILE_NPZ, *member, .has_shape = true};
    if (require_numbers(member, error) != NN_OK)
        return nn_error_within(error, "%s", path);
    reinterpret_words(&(nn_reading){expected, options, array});
    return NN_OK;
}

nn_status nn_read_tensor(const char *path, const nn_tensor *expected,
                         const nn_read_options *options, nn_array *array, nn_arena *arena,
                         nn_error *error)
{
    NN_TRY(nn_read_array(path, expected, options, array, arena, error));
    return nn_fit_array(array, expected, options, arena, error);
}
