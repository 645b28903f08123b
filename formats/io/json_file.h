/* The JSON files that users write or edit, and users' text in those that nnref writes. */
#ifndef NN_FORMATS_IO_JSON_FILE_H
#define NN_FORMATS_IO_JSON_FILE_H

#include "base/arena.h"
#include "base/choices.h"
#include "formats/io/utf8.h"

#include <jansson.h>

/* Takes a byte-order mark and UTF-16, and refuses a repeated key. Errors name the file and the
 * line. The caller releases `root`. */
nn_status nn_json_load(const char *path, json_t **root, nn_error *error);
nn_status nn_json_parse(const void *bytes, size_t size, json_t **root, nn_error *error);

/* 3 and 3.0 alike. */
bool nn_json_is_whole(const json_t *value, double min, double max);

/* The choice at a position, as a JSON string. */
json_t *nn_json_choice(const char *choices, int position);

/* ---- An object's members. An absent one leaves `value` as it is. Errors name the key. ---- */

/* Refuses anything but an object whose keys are all in `keys`, which is like "name|shape". */
nn_status nn_json_only_keys(const json_t *object, const char *keys, nn_error *error);
nn_status nn_json_get_text(const json_t *object, const char *key, const char **value,
                           nn_error *error);
nn_status nn_json_get_bool(const json_t *object, const char *key, bool *value, nn_error *error);
nn_status nn_json_get_int(const json_t *object, const char *key, int min, int max, int *value,
                          nn_error *error);
nn_status nn_json_get_float(const json_t *object, const char *key, float *value, nn_error *error);
/* `choices` is like "real|stored"; the value is the position in it. */
nn_status nn_json_get_choice(const json_t *object, const char *key, const char *choices, int *value,
                             nn_error *error);

#endif
