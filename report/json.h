/* jansson, guarded against the two things that it refuses: NaN and invalid UTF-8. */
#ifndef NN_REPORT_JSON_H
#define NN_REPORT_JSON_H

#include "base/tensor.h"
#include "formats/io/json_file.h"

#include <jansson.h>
#include <stdio.h>

/* {"format": 1} */
json_t *nn_json_report(void);

/* null for NaN and the infinities. */
json_t *nn_json_number(double value);
json_t *nn_json_count(size_t count);
json_t *nn_json_shape(const nn_shape *shape);

/* Both take over `value`. */
void nn_json_set(json_t *object, const char *key, json_t *value);
void nn_json_add(json_t *array, json_t *value);

/* Writes the report with a final newline, and releases it. */
nn_status nn_json_print(json_t *report, FILE *stream, nn_error *error);

#endif
