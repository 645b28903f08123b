/* Advice as a shard keeps it. */
#ifndef NN_FORMATS_CONFIG_ADVICE_JSON_H
#define NN_FORMATS_CONFIG_ADVICE_JSON_H

#include "formats/io/json_file.h"
#include "validate/compare/remedies.h"

/* It takes NULL, and gives null. */
json_t *nn_stored_advice(const nn_advice *advice);
/* Leaves *advice as it is if `json` is NULL or null. The result borrows nothing. */
nn_status nn_read_stored_advice(json_t *json, nn_advice **advice, nn_arena *arena, nn_error *error);

#endif
