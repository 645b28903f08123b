#include "base/choices.h"

#include <stdbool.h>
#include <string.h>

/* Not tolower, which follows the host's locale. */
static bool is_same_letter(char listed, char given, bool in_any_case)
{
    return listed == given ||
           (in_any_case && given >= 'A' && given <= 'Z' && listed == given - 'A' + 'a');
}

static int find(const char *choices, const char *word, bool in_any_case)
{
    for (int position = 0; *choices; position++) {
        size_t length = strcspn(choices, "|"), same = 0;
        while (same < length && is_same_letter(choices[same], word[same], in_any_case))
            same++;
        if (same == length && word[same] == '\0')
            return position;
        choices += length + (choices[length] == '|');
    }
    return -1;
}

int nn_choice_position(const char *choices, const char *word)
{
    return find(choices, word, false);
}

int nn_choice_in_any_case(const char *choices, const char *word)
{
    return find(choices, word, true);
}

const char *nn_choice_at(const char *choices, int position, size_t *length)
{
    for (; choices && position > 0; position--)
        choices = strchr(choices, '|') ? strchr(choices, '|') + 1 : NULL;
    *length = choices ? strcspn(choices, "|") : 0;
    return position == 0 ? choices : NULL;
}
