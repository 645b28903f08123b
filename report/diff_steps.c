#include "report/diff_steps.h"

#include <math.h>
#include <string.h>

bool nn_is_generation(const nn_diff_result *result)
{
    for (size_t d = 0; d < result->dump_count; d++)
        if (!result->dumps[d].step.is_numbered)
            return false;
    return result->dump_count > 0;
}

nn_label nn_choice_label(const nn_token_choice *c)
{
    nn_label label;
    if (!isfinite(c->divergence))
        return (nn_label){"leaves logits that are not finite, so any token may be chosen"};
    if (c->right == c->chosen)
        snprintf(label.text, sizeof label.text,
                 "leaves the chosen token, %zu, as it is; the logits' KL divergence is %.2g",
                 c->right, c->divergence);
    else
        snprintf(label.text, sizeof label.text,
                 "turns the chosen token from %zu into %zu; the logits' KL divergence is %.2g",
                 c->right, c->chosen, c->divergence);
    return label;
}

nn_label nn_generation_label(const nn_diff_result *result)
{
    const nn_step_info *first = NULL, *widest = NULL;
    size_t known = 0, changed = 0;
    for (size_t d = 0; d < result->dump_count; d++) {
        const nn_step_info *step = &result->dumps[d].step;
        if (!step->choice.is_known || !step->is_numbered)
            continue;
        known++;
        changed += nn_changes_token(&step->choice);
        first = !first && changed > 0 ? step : first;
        widest = !widest || step->choice.divergence > widest->choice.divergence ? step : widest;
    }
    nn_label label = {""};
    if (!widest)
        return label;
    if (first)
        snprintf(label.text, sizeof label.text,
                 "given the same inputs and caches, the device chooses another token than the "
                 "reference in %zu of %zu steps, first in step %zu: %zu for %zu",
                 changed, known, first->number, first->choice.chosen, first->choice.right);
    else
        snprintf(label.text, sizeof label.text,
                 "given the same inputs and caches, the device chooses the reference's token in "
                 "%zu of %zu steps",
                 known, known);
    size_t used = strlen(label.text);
    snprintf(label.text + used, sizeof label.text - used,
             ". The logits' KL divergence is at most %.2g, in step %zu", widest->choice.divergence,
             widest->number);
    return label;
}

void nn_set_choice_json(json_t *object, const nn_token_choice *choice)
{
    if (!choice->is_known)
        return;
    nn_json_set(object, "token", nn_json_count(choice->chosen));
    nn_json_set(object, "right_token", nn_json_count(choice->right));
    nn_json_set(object, "changes_token", json_boolean(nn_changes_token(choice)));
    nn_json_set(object, "kl_divergence", nn_json_number(choice->divergence));
}
