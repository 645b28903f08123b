#include "interp/unsupported.h"

#include <stdio.h>
#include <string.h>

/* A message holds fewer names than that. */
enum { MOST_LISTED = 128, ROOM_FOR_THE_REST = 48 };

typedef struct {
    const char *names[MOST_LISTED];
    size_t counts[MOST_LISTED], kinds, layers;
    const nn_layer *last;
} operator_tally;

static void tally_layer(operator_tally *t, const nn_layer *layer)
{
    size_t k = 0;
    while (k < t->kinds && strcmp(t->names[k], layer->source_op) != 0)
        k++;
    t->layers++;
    t->last = layer;
    if (k == MOST_LISTED)
        return;
    t->names[k] = layer->source_op;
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

/* Returns whether they all fit. */
static bool list_operators(const operator_tally *t, const char *lead, bool with_counts,
                           nn_error *error)
{
    char text[96];
    size_t left = t->layers;
    snprintf(text, sizeof text, "%s%zu %s unsupported:", lead, left,
             left > 1 ? "layers are" : "layer is");
    if (!extend_message(error, text, ROOM_FOR_THE_REST))
        return false;
    for (size_t k = 0; k < t->kinds; left -= t->counts[k++]) {
        int length = snprintf(text, sizeof text, "%s %.60s", k > 0 ? "," : "", t->names[k]);
        if (with_counts && t->counts[k] > 1)
            snprintf(text + length, sizeof text - (size_t)length, " (%zu)", t->counts[k]);
        if (!extend_message(error, text, ROOM_FOR_THE_REST))
            break;
    }
    snprintf(text, sizeof text, " and %zu more, which `nnref info` shows", left);
    if (left > 0)
        extend_message(error, text, 0);
    return left == 0;
}

void nn_list_unsupported(const nn_model *model, nn_error *error)
{
    operator_tally t = {0};
    for (const nn_graph *g = model->graphs; g < model->graphs + model->graph_count; g++)
        for (size_t i = 0; i < g->layer_count; i++)
            if (g->layers[i].refusal && g->layers[i].refusal_status == NN_UNSUPPORTED)
                tally_layer(&t, &g->layers[i]);
    if (t.layers == 0 || (t.layers == 1 && strstr(error->message, t.last->refusal)))
        return;
    /* The names matter more than what is said of the first. */
    if (!list_operators(&t, "; in all, ", true, error) && error->status == NN_UNSUPPORTED) {
        error->message[0] = 0;
        list_operators(&t, "", false, error);
    }
}
