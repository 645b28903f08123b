/* A layer that is fused with a faulty one reads values that nothing can recompute, and the dump
 * gives them only to half a step. Errors that this can cause may not be its own. The dump has
 * failed already, so this can never make it pass. */
#include "validate/diff/infer/steps.h"

static const nn_inferred_span *span_behind(const nn_inference *inference, int id)
{
    int position = id == NN_OMITTED ? -1 : inference->replay->graph->values[id].layer;
    return position < 0 ? NULL : inference->by_layer[position];
}

/* The span that made this quantized input, perhaps before a RESHAPE or the like, if it is faulty.
 */
static const nn_inferred_span *faulty_source(const nn_inference *inference, int id)
{
    const nn_inferred_span *source = span_behind(inference, id);
    while (source && source->fits && source->span.count == 1 &&
           !nn_layer_rounds(inference->replay, source->span.layers[0]) &&
           nn_span_last(&source->span)->in.count > 0)
        source = span_behind(inference, nn_span_last(&source->span)->in.id[0]);
    return source && !source->fits && !source->span.gap && nn_held(inference->replay, id) &&
                   nn_is_quantized(nn_held(inference->replay, id))
               ? source
               : NULL;
}

static nn_status find_doubt(const nn_inference *inference, const nn_inferred_span *s,
                            const char **doubt)
{
    const nn_layer *layer = nn_span_last(&s->span);
    const nn_inferred_span *source = NULL;
    nn_accuracy accuracy = s->widest;
    nn_candidate candidate = {&accuracy};
    for (size_t i = 0; i < layer->in.count && i < NN_EDITABLE_INPUTS; i++) {
        const nn_inferred_span *found = faulty_source(inference, layer->in.id[i]);
        source = found ? found : source;
        candidate.unknown_inputs |= found ? NN_BIT(i) : 0;
    }
    nn_fusion ways[NN_MOST_FUSIONS];
    for (size_t k = 0, count = source ? nn_list_fusions(inference->replay, layer, ways) : 0;
         k < count; k++) {
        nn_evidence evidence;
        candidate.fusion = &ways[k];
        nn_status status = nn_evidence_under(&s->span, candidate, &evidence);
        if (nn_is_fatal(status))
            return status;
        if (status != NN_OK || evidence.dump.outside > 0)
            continue;
        *doubt = nn_arena_format(inference->replay->arena,
                                 "its errors may be those of the faulty op %d, if it read that "
                                 "layer's result before rounding",
                                 nn_span_last(&source->span)->index);
        return *doubt ? NN_OK : nn_out_of_memory(inference->replay->error);
    }
    return NN_OK;
}

nn_status nn_doubt_inherited_errors(nn_inference *inference)
{
    bool fuses = false;
    for (size_t i = 0; i < inference->span_count; i++)
        fuses = fuses || inference->spans[i].is_fused;
    /* Backwards, so that a source is still as it was found. */
    for (size_t i = inference->span_count; fuses && i-- > 0;) {
        nn_inferred_span *s = &inference->spans[i];
        const char *doubt = NULL;
        if (!s->fits && s->look.comparison == NN_HAS_BOUNDS &&
            nn_layer_rounds(inference->replay, s->span.layers[s->span.count - 1]))
            NN_TRY(find_doubt(inference, s, &doubt));
        if (!doubt)
            continue;
        s->evidence.dump = (nn_residuals){0};
        s->evidence.doubt = doubt;
        s->may_inherit = true;
    }
    return NN_OK;
}
