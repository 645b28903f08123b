/* What a diff says of a generation. */
#ifndef NN_REPORT_DIFF_STEPS_H
#define NN_REPORT_DIFF_STEPS_H

#include "report/json.h"
#include "report/text.h"
#include "validate/diff/result.h"

bool nn_is_generation(const nn_diff_result *result);
/* "turns the chosen token from 17 into 243, with a KL divergence of 0.31" */
nn_label nn_choice_label(const nn_token_choice *choice);
/* The device's tokens against the reference's, as a sentence without its full stop; or empty. */
nn_label nn_generation_label(const nn_diff_result *result);
/* Adds `token`, `right_token`, `changes_token` and `kl_divergence`, if they are known. */
void nn_set_choice_json(json_t *object, const nn_token_choice *choice);

#endif
