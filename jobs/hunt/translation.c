#include "jobs/hunt/translation.h"

#include "jobs/piece.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

nn_status nn_empty_result(const nn_hunter *h, nn_arena *arena, nn_diff_result *result)
{
    const nn_plan_options *planning = &h->setup.planning;
    *result = (nn_diff_result){h->graph,
                               .dump_count = 1,
                               .layer_count = h->graph->layer_count,
                               .profile = planning->profile->name,
                               .precision = planning->precision ? planning->precision
                                                                : planning->profile->real.precision,
                               .noise = NAN};
    NN_NEW(arena, h->job->error, result->dumps, 1);
    NN_NEW(arena, h->job->error, result->layers, result->layer_count);
    result->dumps->name = "the device";
    for (size_t l = 0; l < result->layer_count; l++)
        result->layers[l] =
            h->is_cuttable[l]
                ? (nn_layer_report){l, NN_LAYER_UNCHECKED,
                                    .note = "it was in no run that could vouch for it"}
                : (nn_layer_report){l};
    return NN_OK;
}

nn_status nn_finish_again(nn_job *job, nn_diff_result *result)
{
    result->checked_count = result->group_count = 0;
    result->groups = NULL;
    result->worst_fault = NULL;
    result->weakest = NULL;
    NN_TRY(nn_diff_finish(result, NULL, job->arena, job->error));
    result->next_cut = -1;
    return NN_OK;
}

/* The causes read a layer from its file again by its number, so the cut cannot be judged under the
 * original's numbers. Each "op N" is changed afterwards. */
static nn_status renumber(const nn_hunter *h, nn_trial *t, const char **text)
{
    const char *done = "", *rest = *text, *at = rest;
    while (rest && done && (at = strstr(at, "op ")) != NULL) {
        bool is_word = at == *text || !isalnum((unsigned char)at[-1]);
        char *end;
        at += strlen("op ");
        int layer = nn_find_layer(&t->order.model->graphs[0], (int)strtol(at, &end, 10));
        if (!is_word || !isdigit((unsigned char)*at) || layer < 0)
            continue;
        done = nn_arena_format(&t->arena, "%s%.*s%d", done, (int)(at - rest), rest,
                               h->graph->layers[t->origins[layer]].index);
        rest = end;
    }
    if (rest && (!done || !(*text = nn_arena_format(&t->arena, "%s%s", done, rest))))
        return nn_out_of_memory(t->job.error);
    return NN_OK;
}

static nn_status translate_fault(const nn_hunter *h, nn_trial *t, nn_fault *f)
{
    const nn_value *own = &t->order.model->graphs[0].values[f->value];
    size_t kept = 0, output = 0;
    for (size_t k = 0; k < f->layer_count; k++)
        if (kept == 0 || f->layers[kept - 1] != t->origins[f->layers[k]])
            f->layers[kept++] = t->origins[f->layers[k]];
    f->layer_count = kept;
    f->layer = t->origins[f->layer];
    while (output + 1 < t->order.outputs.count && t->order.outputs.id[output] != f->value)
        output++;
    f->value = t->cut.outputs.id[output];
    f->effect = (nn_effect){0}; /* it was that on the cut's outputs */
    NN_TRY(nn_restate(&t->job, own, &f->expected, &h->graph->values[f->value], &f->expected));
    NN_TRY(nn_restate(&t->job, own, &f->actual, &h->graph->values[f->value], &f->actual));
    return renumber(h, t, &f->evidence);
}

nn_status nn_translate_result(const nn_hunter *h, nn_trial *t, nn_diff_result *result)
{
    nn_diff_result empty;
    nn_verdict verdict = result->verdict;
    NN_TRY(nn_empty_result(h, &t->arena, &empty));
    for (size_t l = 0; l < result->layer_count; l++) {
        nn_layer_report *report = &empty.layers[t->origins[l]];
        *report = result->layers[l];
        report->layer = t->origins[l];
        report->accumulated = (nn_distance){0};
        NN_TRY(renumber(h, t, &report->note));
    }
    for (size_t i = 0; i < result->fault_count; i++)
        NN_TRY(translate_fault(h, t, &result->faults[i]));
    for (size_t i = 0; i < result->notes.count; i++)
        NN_TRY(renumber(h, t, &result->notes.items[i]));
    result->graph = empty.graph;
    result->layers = empty.layers;
    result->layer_count = empty.layer_count;
    result->noise = NAN;
    NN_TRY(nn_finish_again(&t->job, result));
    result->verdict = verdict;
    return NN_OK;
}
