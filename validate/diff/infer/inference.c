#include "validate/diff/infer/inference.h"

#include "validate/diff/judge/judge.h"

#include <string.h>

const nn_node *nn_dumped_node(const nn_inferred_span *s)
{
    return nn_main_node(s->span.replay->graph, nn_span_last(&s->span));
}

size_t nn_rows_end(const nn_inference *inference, size_t first)
{
    const nn_arithmetic *rows = inference->rows;
    size_t end = first + 1;
    while (end < inference->row_count &&
           strcmp(rows[end].accuracy.name, rows[first].accuracy.name) == 0 &&
           rows[end].accuracy.is_undecided == rows[first].accuracy.is_undecided)
        end++;
    return end;
}

const nn_accuracy *nn_row_for(const nn_inference *inference, size_t first,
                              const nn_layer_span *span, size_t k)
{
    for (size_t row = first, end = nn_rows_end(inference, first); row < end; row++)
        if (nn_row_applies(&inference->rows[row].accuracy, span, k))
            return &inference->rows[row].accuracy;
    return NULL;
}

bool nn_take_if_fitting(nn_inferred_span *s, const nn_evidence *evidence,
                        const nn_accuracy *accuracy, nn_basis basis)
{
    if (nn_judge(evidence, accuracy).outcome == NN_FAULTY)
        return false;
    s->evidence = *evidence;
    s->accuracy = *accuracy;
    s->basis = basis;
    s->fits = true;
    if (2 * s->look.evidence.undefined > s->look.evidence.count)
        s->evidence.undefined = s->evidence.count;
    return true;
}
