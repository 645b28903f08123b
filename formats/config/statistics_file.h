/* The JSON file in which a shard of `nnref compare` leaves its sums. */
#ifndef NN_FORMATS_CONFIG_STATISTICS_FILE_H
#define NN_FORMATS_CONFIG_STATISTICS_FILE_H

#include "formats/config/shard_file.h"
#include "validate/compare/statistics.h"

nn_status nn_write_statistics(FILE *stream, const nn_shard *shard, const nn_comparison *comparison,
                              nn_error *error);

nn_status nn_merge_statistics(const nn_shard_set *set, nn_comparison *total, nn_arena *arena,
                              nn_error *error);

#endif
