#include "formats/config/labels.h"
#include "tests/seeded.h"
#include "tests/support.h"

/* The names for a model of so many classes, or the message. */
static const char *joined(const char *text, size_t classes)
{
    nn_error error;
    nn_labels labels;
    if (nn_read_labels(scratch_text("labels", text), &labels, test_arena(), &error) != NN_OK)
        return nn_arena_format(test_arena(), "%s", error.message);
    if (!nn_labels_fit(&labels, classes))
        return "no fit";
    const char *all = "";
    for (size_t i = 0; i < classes; i++)
        all = nn_arena_format(test_arena(), "%s%s|", all, nn_label_of(&labels, classes, i));
    return all;
}

Test(labels, come_from_lists_spreadsheets_python_and_json)
{
    const char *const forms[] = {
        "ant\nbee, big\ncat\n\n",
        "ant\n\"bee, big\"\ncat",
        "0 ant\n\n1 bee, big\n2 cat",
        "2 cat\n0 ant\n1 bee, big",
        "# classes\n3. cat\n1. ant\n2. bee, big",
        "cat 2\nant 0\nbee, big 1",
        "name,id\ncat,2\nant,0\n\"bee, big\",1",
        "id,name\n0,ant,\n1,\"bee, big\",\n,,\n2,cat,\n",
        "\"0\";\"ant\"\n\"1\";\"bee, big\"\n\"2\";\"cat\"\n",
        "index,mid,display_name\n0,/m/09x0r,ant\n1,/m/0ytgt,\"bee, big\"\n2,/m/01h8n0,cat",
        "names:\n  0: ant\n  1: bee, big\n  2: cat\n",
        "{0: 'ant',\n 1: 'bee, big',\n 2: 'cat'}",
        "{'cat': 2, 'ant': 0, 'bee, big': 1}",
        "['ant', 'bee, big', 'cat']",
        "{\n  \"0\": \"ant\",\n  \"1\": \"bee, big\",\n  \"2\": \"cat\"\n}\n",
        "[\"ant\", \"bee, big\", \"c\\u0061t\"]",
        "{\"cat\": 2, \"ant\": 0, \"bee, big\": 1}",
        "{\"2\": [\"n3\", \"cat\"], \"0\": [\"n1\", \"ant\"], \"1\": [\"n2\", \"bee, big\"]}",
        "{\"size\": 7, \"id2label\": {\"0\": \"ant\", \"2\": \"cat\", \"1\": \"bee, big\"}}",
        "[{\"id\": 3, \"name\": \"cat\"}, {\"id\": 1, \"name\": \"ant\"}, [2, \"bee, big\"]]",
    };
    for (size_t i = 0; i < NN_LENGTH(forms); i++)
        cr_expect_str_eq(joined(forms[i], 3), "ant|bee, big|cat|", "form %zu: %s", i,
                         joined(forms[i], 3));
}

Test(labels, keep_their_places_and_numbers_that_count_nothing)
{
    cr_expect_str_eq(joined("ant\n\ncat", 3), "ant||cat|");
    cr_expect_str_eq(joined("0\n1\n2", 3), "0|1|2|");
    cr_expect_str_eq(joined("stop\n0 km/h\n30 km/h", 3), "stop|0 km/h|30 km/h|");
    cr_expect_str_eq(joined("stop\n0 km/h", 2), "stop|0 km/h|");
    cr_expect_str_eq(joined("5 cents\n2 euros", 2), "5 cents|2 euros|");
    cr_expect_str_eq(joined("class 1\nclass 0\nclass 2", 3), "class 1|class 0|class 2|");
    cr_expect_str_eq(joined("[PAD]\n[UNK]", 2), "[PAD]|[UNK]|");
}

Test(labels, numbered_ones_may_come_in_any_order)
{
    for (int trial = 0; trial < 20; trial++) {
        int order[26], count = 3 + (int)(random_bits() % 24), first = trial % 2;
        const char *text = "", *wanted = "";
        for (int i = 0; i < count; i++) {
            int k = (int)(random_bits() % (i + 1));
            order[i] = k < i ? order[k] : i;
            order[k] = i;
            wanted = nn_arena_format(test_arena(), "%s%c|", wanted, 'a' + i);
        }
        for (int i = 0; i < count; i++)
            text = trial % 4 < 2 ? nn_arena_format(test_arena(), "%s%d %c\n", text,
                                                   order[i] + first, 'a' + order[i])
                                 : nn_arena_format(test_arena(), "%s%c,%d\n", text, 'a' + order[i],
                                                   order[i] + first);
        cr_expect_str_eq(joined(text, count), wanted, "%s", text);
    }
}

Test(labels, may_skip_numbers_and_the_background)
{
    cr_expect_str_eq(joined("3 cat\n0 ant", 4), "ant|||cat|");
    cr_expect_str_eq(joined("1 ant\n2 cat", 3), "background|ant|cat|");
    cr_expect_str_eq(joined("0 ant\n1 cat", 3), "no fit");
}

Test(labels, refuse_a_number_used_twice_and_broken_json)
{
    expect_contains(joined("0 ant\n2 bee\n2 cat\n1 dog", 4), "\"cat\" has the number of another");
    expect_contains(joined("{\"ant\": 0, \"bee\": 0}", 2), "has the number of another");
    expect_contains(joined("[\"ant\",\n\"bee\"", 2), "not valid JSON");
    expect_contains(joined("{\"ant\": \"insect\", \"b\": \"c\"}", 2), "pairs no class number");
}
