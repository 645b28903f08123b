#include "interp/range.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static bool read_op_number(const char **text, long *number)
{
    char *end;
    *text += strspn(*text, " ");
    if (!isdigit((unsigned char)**text))
        return false;
    *number = strtol(*text, &end, 10);
    *text = end + strspn(end, " ");
    return true;
}

static nn_status choose_span(const nn_graph *graph, const char *option, long first, long last,
                             bool *chosen, nn_error *error)
{
    int highest = -1;
    bool any = false;
    for (size_t i = 0; i < graph->layer_count; i++) {
        int index = graph->layers[i].index;
        highest = index > highest ? index : highest;
        if (index >= first && index <= last)
            chosen[i] = any = true;
    }
    NN_CHECK(error, last <= highest, "%s names op %ld, and the model's last is op %d", option, last,
             highest);
    NN_CHECK(error, any, "%s: no layer is op %ld; `nnref info` lists them", option, first);
    return NN_OK;
}

nn_status nn_choose_layers(const nn_graph *graph, const char *option, const char *range,
                           bool *chosen, nn_error *error)
{
    for (const char *at = range;; at++) {
        long first = 0, last;
        bool is_sound = read_op_number(&at, &first);
        last = first;
        if (is_sound && *at == '-') {
            at++;
            is_sound = read_op_number(&at, &last);
        }
        NN_CHECK(error, is_sound && first <= last && (*at == ',' || !*at),
                 "%s takes a range like 3,7-12, not \"%s\"", option, range);
        NN_TRY(choose_span(graph, option, first, last, chosen, error));
        if (!*at)
            return NN_OK;
    }
}
