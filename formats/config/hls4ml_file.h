/* An hls4ml configuration, read as a profile. */
#ifndef NN_FORMATS_CONFIG_HLS4ML_FILE_H
#define NN_FORMATS_CONFIG_HLS4ML_FILE_H

#include "formats/io/json_file.h"

/* Whether it is a project's configuration, or the HLSConfig part of one. */
bool nn_is_hls4ml_config(const json_t *root);

/* The same arithmetic in the form of a profile file. The caller releases `profile`. */
nn_status nn_profile_of_hls4ml(const json_t *root, json_t **profile, nn_error *error);

/* The mappings and scalars of a YAML file, with each scalar as a string. The caller releases
 * `root`. Errors name the file. */
nn_status nn_load_hls4ml_yaml(const char *path, json_t **root, nn_error *error);

#endif
