#include "formats/tensor/tensor_file.h"

#include "formats/io/text_source.h"
#include "formats/io/unpack.h"
#include "formats/tensor/clocked_table.h"
#include "formats/tensor/npy.h"
#include "formats/tensor/picture_decoder.h"
#include "formats/tensor/proto.h"
#include "formats/tensor/words.h"

#include <string.h>

/* What a file may hold for each value of its tensor. The widest are a byte that is padded to 128,
 * and a float64 with a row number and an address. The spare words are for titles, comments and the
 * unused depth of a memory; a logic analyser's capture has more, and so do words of a few bits. */
enum {
    BYTES_PER_VALUE = 128,
    PACKED_BYTES_PER_VALUE = 16,
    CELLS_PER_VALUE = 4,
    WORDS_PER_VALUE = 8,
    SPARE_WORDS = 1 << 20,
    CAPTURE_FACTOR = 8,
};

/* Far from overflowing, whatever the shape. */
static size_t times(size_t count, size_t each)
{
    return count < SIZE_MAX / 2 / each ? count * each : SIZE_MAX / 2;
}

static nn_status check_bytes(const nn_reading *r, size_t size)
{
    size_t limit = NN_SPARE_BYTES + times(nn_most_values(r), BYTES_PER_VALUE);
    if (size <= limit)
        return NN_OK;
    return nn_fail(r->error, NN_LIMIT,
                   "it is too large: it has %zu MiB, and the limit for %zu values is %zu MiB",
                   size >> 20, nn_most_values(r), limit >> 20);
}

/* Each word, empty cell and empty line takes time and memory, so they are counted first. */
static nn_status check_words(const nn_reading *r, const char *text)
{
    const nn_read_options *o = r->options;
    bool is_capture = o->column || o->valid || strstr(text, NN_ILA_HEADING) ||
                      (o->words.word_bits > 0 && o->words.word_bits < 8);
    bool is_plain = r->array->kind == NN_FILE_TEXT && !is_capture && !o->words.word_bits;
    size_t limit =
        times(SPARE_WORDS + times(nn_most_values(r), is_plain ? CELLS_PER_VALUE : WORDS_PER_VALUE),
              is_capture ? CAPTURE_FACTOR : 1);
    for (size_t words = 0; *(text += strspn(text, " ")); text += *text != '\0') {
        if (++words > limit)
            return nn_fail(r->error, NN_LIMIT,
                           "it is too large: the limit for %zu values is %zu words of text",
                           nn_most_values(r), limit);
        text += strcspn(text, " \n\t,;|");
    }
    return NN_OK;
}

static nn_status decode_text(const nn_reading *r, const nn_mapping *file)
{
    char *text;
    NN_TRY(check_bytes(r, file->size));
    NN_TRY(nn_decode_text(file->bytes, file->size, &text, r->scratch, r->error));
    nn_plain_punctuation(text);
    NN_TRY(check_words(r, text));
    switch (r->array->kind) {
    case NN_FILE_COE: return nn_read_coe(r, text);
    case NN_FILE_MEM: return nn_read_mem(r, text);
    case NN_FILE_MIF: return nn_read_mif(r, text);
    case NN_FILE_C: return nn_read_c(r, text);
    default: return nn_read_table(r, text);
    }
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
    if (starts_with(file, "[") && nn_ends_with(r->array->path, ".json"))
        return NN_FILE_TEXT;
    if (file->size == nn_bytes(r->expected) || r->options->dtype.is_set)
        return NN_FILE_RAW;
    return nn_is_image(file->bytes, file->size) ? NN_FILE_IMAGE : NN_FILE_UNKNOWN;
}

static nn_status decode(const nn_reading *r, const nn_mapping *file)
{
    if (r->array->kind == NN_FILE_NPY) {
        r->array->has_shape = true;
        return nn_npy_decode(file->bytes, file->size, &r->array->tensor, r->arena, r->error);
    }
    NN_REQUIRE(r, nn_type_in(r->expected->type, NN_ANY_TYPE),
               "the tensor's type is not a number type");
    switch (r->array->kind) {
    case NN_FILE_RAW:
        if (nn_is_size_known(r))
            NN_TRY(check_bytes(r, file->size));
        return nn_read_raw(r, file->bytes, file->size);
    case NN_FILE_IMAGE: return nn_read_image(r, file->bytes, file->size);
    case NN_FILE_PB: return nn_read_proto(r, file->bytes, file->size);
    case NN_FILE_UNKNOWN:
        return nn_fail(r->error, NN_UNSUPPORTED,
                       "its form is unknown, and its %zu bytes are not the tensor's %zu; nnref "
                       "reads .npy, .npz, .safetensors, .pb, .bin, .raw, .txt, .csv, .coe, .mem, "
                       ".mif, .h and images",
                       file->size, nn_bytes(r->expected));
    default: return decode_text(r, file);
    }
}

static nn_status read_member(const nn_reading *r, const nn_bundle *bundle, size_t member)
{
    r->array->has_shape = true;
    NN_TRY(nn_read_member(bundle, member, times(nn_count(r->expected), PACKED_BYTES_PER_VALUE),
                          &r->array->tensor, r->arena, r->error));
    return nn_settle_float_words(r);
}

static nn_status pick_member(const nn_reading *r, const nn_bundle *bundle)
{
    const char *member = r->options->member;
    char names[200] = "";
    for (size_t i = 0; i < bundle->count; i++) {
        if (member ? strcmp(bundle->members[i].name, member) == 0 : bundle->count == 1)
            return read_member(r, bundle, i);
        snprintf(names + strlen(names), sizeof names - strlen(names), "%s%s", i ? ", " : "",
                 bundle->members[i].name);
    }
    NN_REQUIRE(r, !member, "it has no array \"%s\", only: %s", member, names);
    return nn_fail(r->error, NN_INVALID, "it holds %zu arrays (%s), and one is needed",
                   bundle->count, names);
}

static nn_status read_bundle(const nn_reading *r)
{
    nn_bundle bundle;
    nn_status status = nn_open_bundle(r->array->path, &bundle, r->scratch, r->error);
    if (status == NN_OK && pick_member(r, &bundle) != NN_OK)
        status = nn_error_within(r->error, "%s", r->array->path);
    nn_close_bundle(&bundle);
    return status;
}

static nn_status read_contents(const nn_reading *r, const nn_mapping *file)
{
    NN_REQUIRE(r, file->size > 0 || nn_count(r->expected) == 0, "it is empty");
    NN_REQUIRE(r, !starts_with(file, "version https://git-lfs"),
               "it is a Git LFS pointer; fetch the file itself with git lfs pull");
    nn_file_kind kind = r->array->kind;
    const char *foreign = kind == NN_FILE_RAW ? NULL : nn_foreign_form(file->bytes, file->size);
    nn_status status = decode(r, file);
    if (status != NN_OK && foreign)
        return nn_fail(r->error, NN_UNSUPPORTED, "it is %s", foreign);
    return status == NN_OK && (kind == NN_FILE_NPY || kind == NN_FILE_PB) ? nn_settle_float_words(r)
                                                                          : status;
}

static nn_status read_file(const nn_reading *r)
{
    nn_array *array = r->array;
    nn_mapping file;
    NN_TRY(
        nn_open_file(array->path, times(nn_count(r->expected), BYTES_PER_VALUE), &file, r->error));
    array->kind = kind_by_content(r, &file);
    nn_status status = NN_OK;
    if (nn_is_bundle(array->kind))
        status = read_bundle(r);
    else if (read_contents(r, &file) != NN_OK)
        status = nn_error_within(r->error, "%s", array->path);
    nn_unmap_file(&file);
    return status;
}

nn_status nn_read_array(const char *path, const nn_tensor *expected, const nn_read_options *options,
                        nn_array *array, nn_arena *arena, nn_error *error)
{
    *array = (nn_array){path, nn_file_kind_of(path)};
    NN_CHECK(error, !nn_is_folder(path), "%s: it is a folder, and a tensor file is needed", path);
    nn_arena scratch = {0};
    const nn_read_options defaults = {0};
    nn_status status = read_file(
        &(nn_reading){expected, options ? options : &defaults, array, arena, &scratch, error});
    nn_arena_free(&scratch);
    return status;
}

nn_status nn_array_of_member(const nn_bundle *bundle, size_t member, const char *shown,
                             const nn_tensor *expected, const nn_read_options *options,
                             nn_array *array, nn_arena *arena, nn_error *error)
{
    *array = (nn_array){shown, bundle->zip ? NN_FILE_NPZ : NN_FILE_SAFETENSORS};
    nn_reading r = {expected, options, array, arena, NULL, error};
    return read_member(&r, bundle, member) == NN_OK ? NN_OK : nn_error_within(error, "%s", shown);
}

nn_status nn_read_tensor(const char *path, const nn_tensor *expected,
                         const nn_read_options *options, nn_array *array, nn_arena *arena,
                         nn_error *error)
{
    NN_TRY(nn_read_array(path, expected, options, array, arena, error));
    return nn_fit_array(array, expected, options, arena, error);
}
