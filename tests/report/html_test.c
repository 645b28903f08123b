#include "report/html_errors.h"
#include "tests/support.h"

#include <math.h>
#include <stdlib.h>

static const char *plots_of(const nn_tensor *expected, const nn_tensor *actual)
{
    nn_arena arena = {0};
    nn_error error;
    FILE *stream = fopen(scratch_path("plots"), "w");
    cr_assert(nn_html_errors(stream, expected, actual, &arena, &error) == NN_OK);
    fclose(stream);
    nn_arena_free(&arena);
    return file_contents(scratch_path("plots"), NULL);
}

Test(html, escapes_every_text)
{
    char text[128] = "";
    FILE *stream = fmemopen(text, sizeof text, "w");
    nn_html(stream, "<p title=\"%s\">%zu %d %.1f%%", "\"><i>&%s", (size_t)3, -4, 0.25 + 0.25);
    fclose(stream);
    cr_expect_str_eq(text, "<p title=\"&#34;&#62;&#60;i&#62;&#38;%s\">3 -4 0.5%");
}

Test(html, heat_map_puts_an_error_where_it_is)
{
    int8_t sound[2 * 3 * 2] = {0}, faulty[2 * 3 * 2] = {[(1 * 3 + 2) * 2 + 1] = 9};
    nn_tensor a = {NN_I8, NN_SHAPE(1, 2, 3, 2), .data = sound}, b = a;
    b.data = faulty;
    expect_contains(plots_of(&a, &b), "#75122b\" d=\"M2 1h1v1H2\"");
}

Test(html, plots_of_a_large_tensor_stay_small_and_finite)
{
    nn_tensor a = {NN_F32, NN_SHAPE(300, 2000)}, b = a;
    float *wrong = b.data = malloc(nn_bytes(&b));
    a.data = calloc(1, nn_bytes(&a));
    for (size_t i = 0; i < nn_count(&b); i++)
        wrong[i] = i == 7 ? NAN : i == 9000 ? -INFINITY : powf(sinf((float)i), 9999) * 3e38F;
    const char *page = plots_of(&a, &b);
    cr_expect(strlen(page) < 80000 && !strstr(page, "nan") && !strstr(page, "inf"));
    free(a.data);
    free(b.data);
}

Test(html, diff_writes_the_verdict_first_and_keeps_other_files)
{
    const char *path = scratch_path("report.html"), *notes = scratch_text("notes.html", "mine");
    expect_status(
        NNREF("diff", "testdata/digits_int8.tflite", "testdata/dumps/planted", "--html", path), 1);
    const char *page = file_contents(path, NULL);
    expect_contains(page, "<body>\n<header class=\"bad\"><h1>FAIL</h1><p>op 2 pads with 0");
    expect_contains(page, "Histogram of errors");
    expect_status(
        NNREF("diff", "testdata/digits_int8.tflite", "testdata/dumps/xnnpack", "--html", path), 0);
    expect_contains(file_contents(path, NULL), "<h1>PASS</h1>");
    expect_status(
        NNREF("diff", "testdata/digits_int8.tflite", "testdata/dumps/xnnpack", "--html", notes), 2);
}
