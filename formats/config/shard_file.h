/* What the files of all shards share: which job they are a part of, and which part. */
#ifndef NN_FORMATS_CONFIG_SHARD_FILE_H
#define NN_FORMATS_CONFIG_SHARD_FILE_H

#include "formats/io/json_file.h"

#include <stdio.h>

/* The kinds. A file contains its own as text. */
#define NN_STATISTICS_MARK "nnref compare statistics"
#define NN_DIFF_SHARD_MARK "nnref diff shard"

enum { NN_MAX_SHARDS = 1000000 };

/* Shards of one job agree in all but `number`. */
typedef struct {
    const char *kind, *version, *models, *inputs, *flags; /* `models` and `inputs` are digests */
    int number, count;                                    /* from 1 */
} nn_shard;

/* `body` is an object with the keys of the shard's kind, or NULL if memory ran out. It is released.
 */
nn_status nn_write_shard(FILE *stream, const nn_shard *shard, json_t *body, nn_error *error);

typedef struct {
    nn_shard job;
    const char **paths; /* by number, from 0 */
} nn_shard_set;

/* The files must be every shard of one job, once each, in any order. */
nn_status nn_gather_shards(const char *const *paths, size_t count, nn_shard_set *set,
                           nn_arena *arena, nn_error *error);

/* Gives each file in turn to `add`, with an arena that lasts as long as its JSON. Errors name the
 * file. */
nn_status nn_for_each_shard(const nn_shard_set *set,
                            nn_status (*add)(void *context, json_t *root, nn_arena *scratch),
                            void *context, nn_error *error);

#endif
