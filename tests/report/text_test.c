#include "formats/io/utf8.h"
#include "report/json.h"
#include "report/text.h"
#include "tests/support.h"

#include <math.h>

static const char *printed(void (*print)(FILE *, const char *), const char *text)
{
    FILE *stream = fopen(scratch_path("printed"), "w");
    print(stream, text);
    fclose(stream);
    return file_contents(scratch_path("printed"), NULL);
}

Test(names, stay_text_in_a_terminal)
{
    nn_label cut = nn_short_name("abcdefghijklmnopq\xc3\xa9", 12),
             whole = nn_short_name("abcdefghijkl", 12);
    cr_expect_str_eq(cut.text, "abc...mnopq\xc3\xa9");
    cr_expect_str_eq(whole.text, "abcdefghijkl");
    cr_expect_str_eq(printed(nn_print_text, "a\033[2J\xc2\x9b\xff\n"), "a?[2J???");
}

Test(names, stay_text_in_csv_and_html)
{
    cr_expect_str_eq(printed(nn_print_csv_field, "conv/Relu"), "conv/Relu");
    cr_expect_str_eq(printed(nn_print_csv_field, "a,\"b\""), "\"a,\"\"b\"\"\"");
    cr_expect_str_eq(printed(nn_print_csv_field, "=1+1"), "\"'=1+1\"");
    cr_expect_str_eq(printed(nn_print_html, "<a b='&'>"), "&#60;a b=&#39;&#38;&#39;&#62;");
}

Test(names, become_strict_utf8_in_json)
{
    /* An overlong form, a surrogate and a cut character, around a valid one. */
    json_t *mixed = nn_json_text("a\xc0\xaf\xf0\x9f\x98\x80\xe2");
    cr_expect_str_eq(json_string_value(mixed),
                     "a\xef\xbf\xbd\xef\xbf\xbd\xf0\x9f\x98\x80\xef\xbf\xbd");
    json_decref(mixed);
    json_t *text = nn_json_text("\xed\xa0\x80");
    cr_expect(json_string_length(text) == 9);
    json_decref(text);
    cr_expect(json_is_null(nn_json_number(NAN)) && json_is_null(nn_json_number(-INFINITY)));
}

Test(text, paths_in_commands_are_quoted_only_if_need_be)
{
    cr_expect_str_eq(printed(nn_print_path_argument, "a/b-1.tflite"), "a/b-1.tflite");
    cr_expect_str_eq(printed(nn_print_path_argument, "-a b's"), "./'-a b'\\''s'");
    cr_expect_str_eq(printed(nn_print_path_argument, ""), "''");
}
