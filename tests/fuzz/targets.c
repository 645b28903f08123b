/* libFuzzer targets for the project's parsers. NNREF_FUZZ names the one to run, and NNREF_FUZZ_DIR
 * a folder that holds a copy of the demo's dump, where the readers that take a path find their
 * file. */
#include "formats/config/diff_shard_file.h"
#include "formats/config/labels.h"
#include "formats/config/profile_file.h"
#include "formats/config/statistics_file.h"
#include "formats/config/true_classes.h"
#include "formats/dump/reader.h"
#include "formats/model/model_file.h"
#include "formats/tensor/picture_decoder.h"
#include "report/compare.h"
#include "report/html_diff.h"
#include "validate/diff/diff.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zip.h>

/* Small, so that a model which is merely large does not look like a hang. */
enum { MEMORY_LIMIT = 1 << 17, LOOP_LIMIT = 20 };

static const char *folder;

static const char *saved_as(const char *name, const uint8_t *bytes, size_t size, nn_arena *arena)
{
    const char *path = nn_arena_format(arena, "%s/%s", folder, name);
    FILE *file = fopen(path, "wb");
    if (!file || fwrite(bytes, 1, size, file) != size || fclose(file) != 0)
        abort();
    return path;
}

static nn_status run_on_pattern(nn_runner *runner, nn_arena *arena, nn_error *error)
{
    const nn_plan *plan = nn_runner_plan(runner);
    nn_ids inputs = nn_plan_graph(plan)->inputs;
    for (size_t k = 0; k < inputs.count; k++) {
        nn_tensor input = *nn_plan_tensor(plan, inputs.id[k]);
        NN_TRY(nn_check_memory(nn_bytes(&input), MEMORY_LIMIT, error));
        NN_TRY(nn_tensor_alloc(&input, arena, error));
        for (size_t i = 0; i < nn_count(&input) && input.type != NN_OPAQUE; i++)
            nn_store_int(&input, i, (int64_t)((i + 1) % 3));
        NN_TRY(nn_runner_set(runner, inputs.id[k], &input, error));
    }
    return nn_runner_run(runner, error);
}

static void run_model(const nn_model *model, const nn_profile *profile, nn_arena *arena)
{
    nn_error error;
    nn_plan *plan;
    nn_runner *runner;
    if (nn_plan_create(model, &(nn_plan_options){profile, .memory_limit = MEMORY_LIMIT}, &plan,
                       &error) != NN_OK)
        return;
    if (nn_runner_create(plan, &(nn_run_options){.loop_limit = LOOP_LIMIT}, &runner, &error) ==
        NN_OK)
        run_on_pattern(runner, arena, &error);
    nn_runner_free(runner);
    nn_plan_free(plan);
}

/* From memory and not a mapping, so that a read past the end is seen. */
static void fuzz_model(const uint8_t *bytes, size_t size, nn_arena *arena)
{
    nn_error error;
    nn_model *model;
    if (nn_model_load(bytes, size, NULL, &model, &error) == NN_OK)
        run_model(model, NULL, arena);
    nn_model_free(model);
}

static void fuzz_graph(const uint8_t *bytes, size_t size, nn_arena *arena)
{
    nn_error error;
    nn_opened_model opened;
    if (nn_open_model(saved_as("graph.json", bytes, size, arena), &opened, &error) == NN_OK)
        run_model(opened.model, NULL, arena);
    nn_close_model(&opened);
}

/* The file's size picks what is expected of it. */
static void read_tensor_as(const char *name, const uint8_t *bytes, size_t size, nn_arena *arena)
{
    const nn_tensor expected[] = {{NN_I8, NN_SHAPE(1, 10), {0.25f, 3}},
                                  {NN_F32, NN_SHAPE(1, 10)},
                                  {NN_I32, NN_SHAPE(1, 2, 1, 5)}};
    const nn_read_options options[] = {
        {0},
        {.allows_unwritten = true,
         .open_dims = 1,
         .words = {.word_bits = 32, .order = NN_MSB_FIRST}},
        {.values = NN_VALUES_STORED,
         .layout = NN_LAYOUT_NCHW,
         .words = {.radix = 10, .element_bits = 5}},
        {.precision = NN_FORMAT_F16, .column = "data", .valid = "valid"},
    };
    nn_error error;
    nn_array array;
    nn_read_tensor(saved_as(name, bytes, size, arena), &expected[size % NN_LENGTH(expected)],
                   &options[size % NN_LENGTH(options)], &array, arena, &error);
}

static void fuzz_npy(const uint8_t *bytes, size_t size, nn_arena *arena)
{
    read_tensor_as("tensor.npy", bytes, size, arena);
}

static void fuzz_text(const uint8_t *bytes, size_t size, nn_arena *arena)
{
    read_tensor_as("tensor.csv", bytes, size, arena);
}

static void fuzz_memory(const uint8_t *bytes, size_t size, nn_arena *arena)
{
    const char *const names[] = {"tensor.coe", "tensor.mem", "tensor.mif", "tensor.h"};
    for (size_t k = 0; k < NN_LENGTH(names); k++)
        read_tensor_as(names[k], bytes, size, arena);
}

static void fuzz_bundle(const uint8_t *bytes, size_t size, nn_arena *arena)
{
    read_tensor_as("tensor.safetensors", bytes, size, arena);
    read_tensor_as("tensor.npz", bytes, size, arena);
}

static void fuzz_labels(const uint8_t *bytes, size_t size, nn_arena *arena)
{
    nn_error error;
    nn_labels labels;
    if (nn_read_labels(saved_as("labels", bytes, size, arena), &labels, arena, &error) != NN_OK)
        return;
    const size_t counts[] = {labels.count - 1, labels.count, labels.count + 1, labels.line_count};
    for (size_t k = 0; k < NN_LENGTH(counts); k++)
        if (nn_labels_fit(&labels, counts[k]) && (!nn_label_of(&labels, counts[k], 0) ||
                                                  !nn_label_of(&labels, counts[k], counts[k] - 1)))
            abort();
}

static void fuzz_classes(const uint8_t *bytes, size_t size, nn_arena *arena)
{
    static const char *const paths[] = {"in/a.png", "in/2.png", "in/ant/a.png", "in/bee/b c.png"};
    const char *file = saved_as("classes", bytes, size, arena);
    for (size_t first = 0; first < NN_LENGTH(paths); first += 2) {
        nn_error error;
        nn_true_classes found;
        if (nn_find_true_classes(&(nn_class_question){"in", paths + first, 2, 2, file}, &found,
                                 arena, &error) == NN_OK &&
            (found.classes[0] < -1 || found.classes[0] > 1 || found.classes[1] < -1 ||
             found.classes[1] > 1))
            abort();
    }
}

/* The header and the orientation. The pixels are stb_image's. */
static void fuzz_picture(const uint8_t *bytes, size_t size, nn_arena *arena)
{
    nn_error error;
    nn_picture_file file;
    (void)arena;
    nn_open_picture(bytes, size, &file, &error);
}

static const nn_model *demo_model(void)
{
    static nn_opened_model demo;
    nn_error error;
    if (!demo.model && nn_open_model("testdata/digits_int8.tflite", &demo, &error) != NN_OK)
        abort();
    return demo.model;
}

/* Each line is the name of a file in an archive, which libzip then writes soundly. */
static void fuzz_archive(const uint8_t *bytes, size_t size, nn_arena *arena)
{
    static const char logits[10];
    static unsigned turn;
    /* A new name each time, since a file's time has only seconds. */
    const char *path = nn_arena_format(arena, "%s/%u.zip", folder, turn++), **paths;
    char *names = nn_arena_text(arena, (const char *)bytes, size), *rest;
    zip_t *zip = zip_open(path, ZIP_CREATE | ZIP_TRUNCATE, NULL);
    for (char *name = strtok_r(names, "\n", &rest); name; name = strtok_r(NULL, "\n", &rest)) {
        zip_source_t *source = zip_source_buffer(zip, logits, sizeof logits, 0);
        if (zip_file_add(zip, name, source, 0) < 0)
            zip_source_free(source);
    }
    if (zip_close(zip) != 0)
        zip_discard(zip);
    nn_error error;
    nn_dump dump;
    size_t count;
    if (nn_list_dumps(path, &paths, &count, arena, &error) == NN_OK)
        for (size_t i = 0; i < count; i++)
            nn_read_dump(paths[i], demo_model(), &(nn_dump_options){0}, &dump, arena, &error);
    remove(path);
}

static void fuzz_manifest(const uint8_t *bytes, size_t size, nn_arena *arena)
{
    nn_error error;
    nn_dump dump;
    nn_diff_result result;
    saved_as("manifest.json", bytes, size, arena);
    if (nn_read_dump(folder, demo_model(), &(nn_dump_options){0}, &dump, arena, &error) == NN_OK)
        nn_diff(demo_model(), &dump, 1, &(nn_diff_options){.exact = true}, &result, arena, &error);
}

/* As a profile file or an hls4ml configuration. One that opens also computes a small model. */
static void fuzz_profile(const uint8_t *bytes, size_t size, nn_arena *arena)
{
    static nn_opened_model demo;
    const char *const names[] = {"profile.json", "profile.yml"};
    nn_error error;
    nn_profile profile;
    if (!demo.model && nn_open_model("testdata/seeds/products.onnx", &demo, &error) != NN_OK)
        abort();
    for (size_t k = 0; k < NN_LENGTH(names); k++)
        if (nn_open_profile(saved_as(names[k], bytes, size, arena), &profile, arena, &error) ==
            NN_OK) {
            json_decref(nn_profile_json(&profile));
            run_model(demo.model, &profile, arena);
        }
}

static void report_diff(const nn_shard_set *set, FILE *sink, nn_arena *arena)
{
    static nn_opened_model demo;
    nn_error error;
    nn_diff_subject subject;
    nn_diff_result result;
    if (!demo.model && nn_open_model("testdata/digits_int8.tflite", &demo, &error) != NN_OK)
        abort();
    if (nn_read_diff_subject(set, &subject, arena, &error) != NN_OK ||
        nn_merge_diff_shards(set, demo.model, &subject, &result, arena, &error) != NN_OK ||
        nn_diff_finish(&result, subject.chosen, arena, &error) != NN_OK)
        return;
    nn_print_diff(sink, &result, &(nn_diff_style){subject.model, true});
    nn_json_print(nn_diff_json(&result), sink, &error);
    nn_print_diff_csv(sink, &result);
    nn_print_diff_junit(sink, &result);
    nn_print_diff_html(sink, &result, demo.model, subject.model, arena, &error);
}

static void report_comparison(const nn_shard_set *set, FILE *sink, nn_arena *arena)
{
    nn_error error;
    nn_comparison comparison;
    nn_compare_report report;
    if (nn_merge_statistics(set, &comparison, arena, &error) != NN_OK ||
        comparison.input_count == 0 ||
        nn_make_compare_report(&comparison, &report, arena, &error) != NN_OK)
        return;
    nn_print_compare(sink, &report, true);
    nn_print_compare_html(sink, &report, arena, &error);
}

/* What is read goes on into the reports, which trust it. */
static void fuzz_shard(const uint8_t *bytes, size_t size, nn_arena *arena)
{
    nn_error error;
    nn_shard_set set;
    const char *path = saved_as("shard.json", bytes, size, arena);
    if (nn_gather_shards(&path, 1, &set, arena, &error) != NN_OK)
        return;
    FILE *sink = fopen("/dev/null", "w");
    (strcmp(set.job.kind, NN_DIFF_SHARD_MARK) == 0 ? report_diff : report_comparison)(&set, sink,
                                                                                      arena);
    fclose(sink);
}

static const struct {
    const char *name;
    void (*run)(const uint8_t *, size_t, nn_arena *);
} targets[] = {
    {"tflite", fuzz_model},      {"onnx", fuzz_model},      {"graph", fuzz_graph},
    {"npy", fuzz_npy},           {"text", fuzz_text},       {"memory", fuzz_memory},
    {"manifest", fuzz_manifest}, {"shard", fuzz_shard},     {"bundle", fuzz_bundle},
    {"labels", fuzz_labels},     {"picture", fuzz_picture}, {"archive", fuzz_archive},
    {"profile", fuzz_profile},   {"classes", fuzz_classes},
};

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    const char *name = getenv("NNREF_FUZZ");
    folder = getenv("NNREF_FUZZ_DIR");
    for (size_t i = 0; name && folder && i < NN_LENGTH(targets); i++) {
        if (strcmp(targets[i].name, name) == 0) {
            nn_arena arena = {0};
            targets[i].run(bytes, size, &arena);
            nn_arena_free(&arena);
            return 0;
        }
    }
    abort();
}
