/* A profile as JSON: a base, and what differs from it. docs/profiles.md lists the keys. */
#ifndef NN_FORMATS_CONFIG_PROFILE_FILE_H
#define NN_FORMATS_CONFIG_PROFILE_FILE_H

#include "formats/io/json_file.h"
#include "quant/profile.h"

/* The name of a built-in profile, or else a file's path. The profile's texts go into `arena`. */
nn_status nn_open_profile(const char *name_or_path, nn_profile *profile, nn_arena *arena,
                          nn_error *error);

/* Every file that nn_profile_json makes contains it. */
#define NN_PROFILE_MARK "\"lane_accumulators\""

/* Every field, so that it needs no base. */
json_t *nn_profile_json(const nn_profile *profile);
json_t *nn_rule_json(nn_rule rule);

#endif
