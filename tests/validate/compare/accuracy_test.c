#include "tests/sketch.h"

#include <sys/stat.h>

/* The scores are the input, which the quantized model rounds to whole numbers. So the float model
 * says 0, 1, 2 and 1, and the quantized one takes the last for 0. */
static const char *const scores[] = {"5 1 1", "1 5 1", "1 1 5", "3.1 3.4 1"};

static void lay_out(const char *const *names)
{
    mkdir(scratch_path("in"), 0700);
    for (size_t i = 0; i < NN_LENGTH(scores); i++) {
        char path[64];
        snprintf(path, sizeof path, "in/%s", names[i]);
        char *slash = strrchr(path, '/');
        *slash = '\0';
        mkdir(scratch_path(path), 0700);
        *slash = '/';
        scratch_text(path, scores[i]);
    }
}

static nn_outcome compare_with(const char *labels, const char *flag)
{
    static const char *floating, *quantized;
    floating = floating ? floating : sketch("x float32 1,3; y float32 1,3; RELU x -> y;");
    quantized =
        quantized
            ? quantized
            : sketch(
                  "x float32 1,3; q int8 1,3 s=1; y int8 1,3 s=1; QUANTIZE x -> q; RELU q -> y;");
    return NNREF("compare", floating, quantized, "--inputs", scratch_path("in"), "--advice=0", flag,
                 labels ? "--labels" : NULL, labels ? scratch_text("labels", labels) : NULL);
}

static void expect_accuracy(const char *labels, double inputs, double floating, double quantized)
{
    nn_outcome outcome = compare_with(labels, "--json");
    cr_assert(outcome.status == 0, "%s: %s", labels, outcome.err);
    json_t *accuracy = member(parsed(outcome.out), "accuracy");
    cr_expect(number_at(accuracy, "inputs") == inputs && number_at(accuracy, "float") == floating &&
                  number_at(accuracy, "quantized") == quantized,
              "%s", labels);
}

static void expect_refusal(const char *labels, const char *reason)
{
    nn_outcome outcome = compare_with(labels, "--json");
    expect_status(outcome, 2);
    expect_contains(outcome.err, reason);
}

Test(accuracy, folders_are_classes_in_alphabetical_order_or_that_of_a_file)
{
    lay_out((const char *[]){"ant/0.txt", "bee/0.txt", "cat/0.txt", "bee/1.txt"});
    expect_accuracy(NULL, 4, 1, 0.75);
    expect_accuracy("Cat\nBee\nAnt\n", 4, 0.5, 0.25);
    expect_accuracy("0 cat\n1 bee\n2 ant\n", 4, 0.5, 0.25);
    expect_accuracy("bee/0.txt 1\nin\\cat\\0.txt 0\nant/0.txt 0\nbee/1.txt 0\n", 4, 0.5, 0.75);
    expect_refusal("cat\nbee\nowl\n", "\"ant\"");
    expect_refusal("0.txt 1\n0.txt 2\n", "two classes");
    expect_contains(compare_with(NULL, "--all").out,
                    "Top-1 accuracy: float 100.0%, quantized 75.0%");
}

Test(accuracy, numbered_folders_need_not_be_all_the_classes)
{
    lay_out((const char *[]){"2/a.txt", "1/b.txt", "2/c.txt", "1/d.txt"});
    expect_accuracy(NULL, 4, 0.75, 0.5);
}

Test(accuracy, other_folders_give_none)
{
    lay_out((const char *[]){"day/a.txt", "day/b.txt", "night/c.txt", "night/d.txt"});
    nn_outcome outcome = compare_with(NULL, "--json");
    cr_expect(json_is_null(member(parsed(outcome.out), "accuracy")));
    expect_contains(outcome.err, "2 class names and the model 3 classes");
}

Test(accuracy, a_list_names_the_inputs_or_follows_their_order)
{
    lay_out((const char *[]){"1.txt", "2.txt", "10.txt", "my cat.txt"});
    expect_accuracy("1.txt 0\n2.txt 1\n10.txt 2\nmy cat.txt 1\n", 4, 1, 0.75);
    expect_accuracy("\xef\xbb\xbf"
                    "file,label\r\n\"my cat.txt\",bee\r\n10,cat\r\n./2.txt,bee\r\n1.txt,ant\r\n",
                    4, 1, 0.75);
    expect_accuracy("2.txt\t1\nmy cat.txt\t0\nother.txt\t2\n", 2, 0.5, 1);
    expect_accuracy("label,file\n0,1.txt\n1,2.txt\n2,10.txt\n1,my cat.txt\n", 4, 1, 0.75);
    expect_refusal("1.txt 0\n2.txt 1\n10.txt NaN\n", "\"NaN\", where the others");
    expect_accuracy("0\n1\n2\n1\n", 4, 1, 0.75);
    expect_accuracy("label\n0.0\n1.0\n2.0\n0.0\n", 4, 0.75, 1);
    expect_refusal("0\n1\n2\n", "3 numbers for 4 inputs");
    expect_refusal("1\n2\n3\n2\n", "has class 3");
    expect_refusal("ant\nbee\ncat\n", "names none of the inputs");
}

Test(accuracy, shards_add_up)
{
    lay_out((const char *[]){"0/a.txt", "1/b.txt", "2/c.txt", "1/d.txt"});
    const char *first = scratch_text("first", compare_with(NULL, "--shard=1/2").out);
    const char *second = scratch_text("second", compare_with(NULL, "--shard=2/2").out);
    expect_contains(NNREF("merge", first, second).out,
                    "float 100.0%, quantized 75.0%, on 4 inputs");
}
