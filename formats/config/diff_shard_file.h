/* The JSON file in which a shard of `nnref diff` leaves what it found. */
#ifndef NN_FORMATS_CONFIG_DIFF_SHARD_FILE_H
#define NN_FORMATS_CONFIG_DIFF_SHARD_FILE_H

#include "formats/config/shard_file.h"
#include "validate/diff/result.h"

/* What the shards of a diff are about. The file holds none of the model, so merging needs it. */
typedef struct {
    const char *model, *full_path; /* as it was given, and from the root */
    size_t graph;
    const bool *chosen; /* NULL, or a flag for each layer */
} nn_diff_subject;

/* `result` is unfinished, and may be of no dump. Its faults lose the tensors that do not fit. */
nn_status nn_write_diff_shard(FILE *stream, const nn_shard *shard, const nn_graph *graph,
                              nn_diff_subject subject, nn_diff_result *result, nn_error *error);

/* Only `model` and `full_path`. */
nn_status nn_read_diff_subject(const nn_shard_set *set, nn_diff_subject *subject, nn_arena *arena,
                               nn_error *error);

/* Fills in the rest of `subject`. `total` is unfinished. */
nn_status nn_merge_diff_shards(const nn_shard_set *set, const nn_model *model,
                               nn_diff_subject *subject, nn_diff_result *total, nn_arena *arena,
                               nn_error *error);

#endif
