#include "formats/config/labels.h"
#include "tests/support.h"

static const char *joined(const char *text)
{
    nn_error error;
    nn_labels labels;
    assert_ok(&error, nn_read_labels(scratch_text("labels", text), &labels, test_arena(), &error));
    const char *all = "";
    for (size_t i = 0; i < labels.count; i++)
        all = nn_arena_format(test_arena(), "%s%s|", all, labels.names[i]);
    return all;
}

Test(labels, come_from_lists_spreadsheets_and_python)
{
    const char *const forms[] = {
        "ant\nbee, big\ncat\n\n",
        "ant\n\"bee, big\"\ncat",
        "0 ant\n\n1 bee, big\n2 cat",
        "id,name\n0,ant,\n1,\"bee, big\",\n,,\n2,cat,\n",
        "\"0\";\"ant\"\n\"1\";\"bee, big\"\n\"2\";\"cat\"\n",
        "{0: 'ant',\n 1: 'bee, big',\n 2: 'cat'}",
        "{\n  \"0\": \"ant\",\n  \"1\": \"bee, big\",\n  \"2\": \"cat\"\n}\n",
    };
    for (size_t i = 0; i < NN_LENGTH(forms); i++)
        cr_expect_str_eq(joined(forms[i]), "ant|bee, big|cat|", "form %zu", i);
}

Test(labels, keep_their_places_and_numbers_that_count_nothing)
{
    cr_expect_str_eq(joined("ant\n\ncat"), "ant||cat|");
    cr_expect_str_eq(joined("0\n1\n2"), "0|1|2|");
    cr_expect_str_eq(joined("stop\n0 km/h\n30 km/h"), "stop|0 km/h|30 km/h|");
    cr_expect_str_eq(joined("stop\n0 km/h"), "stop|0 km/h|");
}
