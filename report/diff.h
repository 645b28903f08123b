/* The result of a diff, for people and for programs. */
#ifndef NN_REPORT_DIFF_H
#define NN_REPORT_DIFF_H

#include "report/json.h"
#include "report/text.h"
#include "validate/diff/diff.h"

typedef struct {
    const char *model; /* its path, for commands that the text suggests */
    bool shows_all;    /* otherwise the sound layers of a long model share rows */
    bool has_colour;
} nn_diff_style;

void nn_print_diff(FILE *stream, const nn_diff_result *result, const nn_diff_style *style);
json_t *nn_diff_json(const nn_diff_result *result);

/* Each of these files contains its mark. */
#define NN_DIFF_CSV_MARK "op,type,name,status,basis,isolated"
#define NN_DIFF_JUNIT_MARK "<testsuite name=\"nnref diff\""
void nn_print_diff_csv(FILE *stream, const nn_diff_result *result);
void nn_print_diff_junit(FILE *stream, const nn_diff_result *result);

/* ---- Phrases that the reports share. They may hold a user's text, unescaped. ---- */

/* The verdict in one sentence, without the word "pass", "fail" or "incomplete". */
typedef struct {
    char text[1024];
} nn_sentence;
nn_sentence nn_verdict_sentence(const nn_diff_result *result);
/* "moves 3 of the 10 output values, by up to 18 steps"; empty if the effect is not known. */
nn_label nn_effect_label(const nn_diff_result *result, const nn_effect *effect);
/* "0.52 steps", "3.1e-07 of peak" or "-" */
nn_label nn_distance_label(nn_distance distance);
const char *nn_distance_unit(nn_distance distance);
/* "an 8-bit NPU, with fused layers"; empty for exact arithmetic. */
nn_label nn_device_label(const nn_diff_result *result);
/* The device and what it costs at the output, as a sentence without its full stop; or empty. */
nn_sentence nn_device_sentence(const nn_diff_result *result);
/* "op 3, 5 and 9" */
nn_label nn_group_label(const nn_diff_result *result, const nn_fault_group *group);
bool nn_leads_a_group(const nn_diff_result *result, const nn_fault *fault);
/* Signal over noise; not finite if there is no noise or no signal. */
double nn_snr_db(double noise);
/* The first fault that is blamed on the layer, or NULL. */
const nn_fault *nn_fault_of(const nn_diff_result *result, size_t layer);

/* What the inputs left untested, one sentence each. Returns how many. */
enum { NN_MAX_UNEXERCISED = 4 };
size_t nn_unexercised(const nn_diff_result *result, nn_label sentences[NN_MAX_UNEXERCISED]);

#endif
