/* The JSON file in which a shard of `nnref compare` leaves its sums. */
#ifndef NN_FORMATS_CONFIG_STATISTICS_FILE_H
#define NN_FORMATS_CONFIG_STATISTICS_FILE_H

#include "validate/compare/statistics.h"

#include <stdio.h>

#define NN_STATISTICS_MARK "nnref compare statistics"

enum { NN_MAX_SHARDS = 1000000 };

/* Shards of one job agree in all but `number`. */
typedef struct {
    const char *version, *models, *inputs, *flags; /* `models` and `inputs` are digests */
    int number, count;                             /* from 1 */
} nn_shard;

nn_status nn_write_statistics(FILE *stream, const nn_shard *shard, const nn_comparison *comparison,
                              nn_error *error);

/* Adds up the files, which must be every shard of one job, once each, in any order. */
nn_status nn_merge_statistics(const char *const *paths, size_t count, nn_comparison *total,
                              nn_arena *arena, nn_error *error);

#endif
