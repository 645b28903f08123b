/* From the spans of one dump to a status for each layer. */
#ifndef NN_VALIDATE_DIFF_LAYERS_H
#define NN_VALIDATE_DIFF_LAYERS_H

#include "validate/diff/judge/judge.h"
#include "validate/diff/result.h"

/* `findings` follows the spans, and `courses` the layers. */
nn_status nn_report_layers(const nn_inference *inference, const nn_finding *findings,
                           const nn_layer_course *courses, nn_diff_result *result);

#endif
