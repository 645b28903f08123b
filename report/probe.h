/* The result of a probe, for people and for programs. */
#ifndef NN_REPORT_PROBE_H
#define NN_REPORT_PROBE_H

#include "report/json.h"
#include "report/text.h"
#include "validate/probe/agreement.h"

/* `folder` is where the profile was written. */
void nn_print_probe(FILE *stream, const nn_probe_result *result, const char *folder);
json_t *nn_probe_json(const nn_probe_result *result);

/* As in a profile's file. */
nn_label nn_family_label(nn_family family);

#endif
