#include "interp/unsupported.h"

#include <stdio.h>
#include <string.h>

enum { MOST_LISTED = 32, ROOM_FOR_THE_REST = 32 };

typedef struct {
    const char *names[MOST_LISTED];
    size_t counts[MOST_LISTED], kinds, layers;
} operator_tally;

static void tally_operator(operator_tally *t, const char *name)
{
    size_t k = 0;
    while (k < t->kinds && strcmp(t->names[k], name) != 0)
        k++;
    t->layers++;
    if (k == MOST_LISTED)
        return;
    t->names[k] = name;
    t->counts[k]++;
    t->kinds += k == t->kinds;
}

/* Unless it would leave less than `spare` bytes. */
static bool extend_message(nn_error *error, const char *text, size_t spare)
{
    size_t used = strlen(error->message), length = strlen(text);
    if (used + length + spare >= sizeof error->message)
        return false;
    memcpy(error->message + used, text, length + 1);
    return true;
}

void nn_list_unsupported(const nn_model *model, nn_error *error)
{
    operator_tally t = {0};
    for (const nn_graph *g = model->graphs; g < model->graphs + model->graph_count; g++)
        for (size_t i = 0; i < g->layer_count; i++)
            if (g->layers[i].refusal && g->layers[i].refusal_status == NN_UNSUPPORTED)
                tally_operator(&t, g->layers[i].source_op);

    char text[96];
    snprintf(text, sizeof text, "; in all, %zu layers are unsupported:", t.layers);
    if (t.layers < 2 || !extend_message(error, text, ROOM_FOR_THE_REST))
        return;
    for (size_t k = 0; k < t.kinds; t.layers -= t.counts[k++]) {
        int length = snprintf(text, sizeof text, "%s %.60s", k > 0 ? "," : "", t.names[k]);
        if (t.counts[k] > 1)
            snprintf(text + length, sizeof text - (size_t)length, " (%zu)", t.counts[k]);
        if (!extend_message(error, text, ROOM_FOR_THE_REST))
            break;
    }
    snprintf(text, sizeof text, " and %zu more", t.layers);
    if (t.layers > 0)
        extend_message(error, text, 0);
}
