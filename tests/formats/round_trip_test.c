/* Seeded properties of the tensor files: what is written comes back, and a file that was cut short
 * is read whole or refused. */
#include "formats/tensor/json_options.h"
#include "formats/tensor/tensor_writer.h"
#include "tests/seeded.h"
#include "tests/support.h"

#include <unistd.h>

#define ONE_OF(...) ((const int[]){__VA_ARGS__})[random_bits() % NN_LENGTH(((int[]){__VA_ARGS__}))]

/* Any bits, NaN patterns among them; or zeros and ones, which look like numbers of any radix. */
static nn_tensor random_tensor(void)
{
    nn_tensor t = {(nn_type)(random_bits() % (NN_BOOL + 1)),
                   SHAPE(1 + random_bits() % 4, 1 + random_bits() % 5)};
    unsigned char *bytes = t.data = nn_arena_alloc(test_arena(), nn_bytes(&t), 1);
    bool is_small = t.type == NN_BOOL || random_bits() % 4 == 0;
    for (size_t i = 0; i < nn_bytes(&t); i += is_small ? nn_types[t.type].size : 1)
        bytes[i] = (unsigned char)(random_bits() & (is_small ? 1 : 0xff));
    if (nn_type_in(t.type, NN_QUANTIZED) && random_bits() % 2)
        t.quant = QUANT(0.5f, 3);
    return t;
}

static nn_write_options random_options(nn_form form)
{
    for (nn_error error;;) {
        nn_write_options options = {form,
                                    .words = {ONE_OF(0, 0, 2, 8, 10, 16),
                                              ONE_OF(0, 0, 0, 1, 4, 8, 9, 16, 24, 32, 64, 72, 512),
                                              0, (nn_word_order)(random_bits() % 3)}};
        if (nn_check_write_options(&options, &error) == NN_OK)
            return options;
    }
}

typedef struct {
    nn_tensor tensor;
    const char *path, *described;
    nn_read_options options; /* as its manifest gives them */
} saved;

static saved save(nn_output *folder, size_t number, nn_form form)
{
    nn_error error;
    saved s = {random_tensor()};
    nn_write_options options = random_options(form);
    json_t *entry = json_object();
    char described[300] = "";
    assert_ok(&error, nn_write_tensor(folder, nn_arena_format(test_arena(), "t%zu", number),
                                      &s.tensor, &options, entry, &error));
    assert_ok(&error, nn_json_read_options(entry, &s.options, &error));
    json_dumpb(entry, described, sizeof described - 1, 0);
    s.described = nn_arena_format(test_arena(), "%s", described);
    s.path = scratch_path(
        nn_arena_format(test_arena(), "d/%s", json_string_value(json_object_get(entry, "file"))));
    json_decref(entry);
    return s;
}

static saved *save_many(size_t count)
{
    nn_error error;
    nn_output *folder;
    saved *files = nn_arena_alloc(test_arena(), count, sizeof *files);
    assert_ok(&error, nn_output_folder(scratch_path("d"), "export", NULL, &folder, &error));
    for (size_t i = 0; i < count; i++)
        files[i] = save(folder, i, (nn_form)(i % (NN_FORM_ILA + 1)));
    assert_ok(&error, nn_output_commit(folder, &error));
    nn_output_free(folder);
    return files;
}

/* The number of leading elements that came back with their bits, or -1 after a refusal. */
static long read_back(const saved *s, nn_error *error)
{
    nn_arena arena = {0};
    nn_array array;
    long same = -1;
    size_t size = nn_types[s->tensor.type].size;
    if (nn_read_tensor(s->path, &s->tensor, &s->options, &array, &arena, error) == NN_OK)
        for (same = 0; (size_t)same < nn_count(&s->tensor); same++)
            if (memcmp((char *)array.tensor.data + same * size,
                       (char *)s->tensor.data + same * size, size) != 0)
                break;
    nn_arena_free(&arena);
    return same;
}

Test(round_trip, every_form_radix_width_and_order_keeps_the_bits)
{
    enum { FILES = 1800 };
    const saved *files = save_many(FILES);
    for (const saved *s = files; s < files + FILES; s++) {
        nn_error error;
        long same = read_back(s, &error);
        if (same != (long)nn_count(&s->tensor))
            cr_expect_fail("%s: %s", s->described, same < 0 ? error.message : "other bits");
    }
}

/* Only a last word that lost digits cannot be noticed, and only in a form without an end mark. */
Test(round_trip, every_prefix_is_refused_or_loses_at_most_its_last_word)
{
    enum { FILES = 45 };
    const saved *files = save_many(FILES);
    for (const saved *s = files; s < files + FILES; s++) {
        size_t size;
        const char *bytes = file_contents(s->path, &size);
        nn_file_kind kind = nn_file_kind_of(s->path);
        bool is_open_ended = kind == NN_FILE_TEXT || kind == NN_FILE_MEM || kind == NN_FILE_COE;
        for (size_t kept = size; kept-- > 0;) {
            nn_error error;
            if (truncate(s->path, (off_t)kept) != 0)
                cr_assert_fail("cannot cut %s", s->path);
            long same = read_back(s, &error);
            bool is_last_word = is_open_ended && kept + strcspn(bytes + kept, ",\n") + 1 >= size;
            if (same < 0 ? !strstr(error.message, strrchr(s->path, '/'))
                         : same != (long)nn_count(&s->tensor) && !is_last_word)
                cr_assert_fail("%s, cut to %zu bytes: %s", s->described, kept,
                               same < 0 ? error.message : "other bits");
        }
    }
}

Test(round_trip, the_real_value_of_a_code_is_read_as_that_code)
{
    for (int trial = 0; trial < 400; trial++) {
        nn_type type = (nn_type)ONE_OF(NN_I8, NN_U8, NN_I16, NN_U16);
        int32_t low = (int32_t)nn_types[type].min, high = (int32_t)nn_types[type].max;
        int32_t zero_point = low + (int32_t)(random_bits() % (high - low + 1));
        nn_quant quant = QUANT((float)random_magnitude(-30, 30), zero_point);
        double codes[] = {low, high, zero_point, low + (int32_t)(random_bits() % (high - low + 1))};
        float reals[NN_LENGTH(codes)];
        for (size_t i = 0; i < NN_LENGTH(codes); i++)
            reals[i] = (float)((codes[i] - quant.zero_point) * quant.scale);
        nn_error error;
        nn_tensor expected = tensor_of(type, SHAPE(4), quant, codes, 4);
        nn_array array = {
            "reals", NN_FILE_NPY, {NN_F32, SHAPE(4), .data = reals}, true, NN_VALUES_REAL};
        if (nn_fit_array(&array, &expected, NULL, test_arena(), &error) != NN_OK ||
            memcmp(array.tensor.data, expected.data, nn_bytes(&expected)) != 0)
            cr_assert_fail("%s at a scale of %a", nn_types[type].name, quant.scale);
    }
}
