/* A target of `nnref check` as JSON. */
#ifndef NN_FORMATS_CONFIG_TARGET_FILE_H
#define NN_FORMATS_CONFIG_TARGET_FILE_H

#include "validate/check/target.h"

#include <jansson.h>

/* The target lives in `arena`. Errors name the file. */
nn_status nn_read_target(const char *path, nn_arena *arena, const nn_target **target,
                         nn_error *error);

/* What nn_read_target reads. The caller releases it. */
json_t *nn_target_json(const nn_target *target);

#endif
