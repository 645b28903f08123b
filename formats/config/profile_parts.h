/* The sections of a profile file that have files of their own, and what they share. */
#ifndef NN_FORMATS_CONFIG_PROFILE_PARTS_H
#define NN_FORMATS_CONFIG_PROFILE_PARTS_H

#include "formats/config/profile_names.h"
#include "formats/io/json_file.h"

/* 2 gave the name e4m3 to OCP's format, and took normalization and attention out of "other". */
enum { NN_PROFILE_FORMAT = 2 };

#define NN_GET_ENUM(object, key, names, field, error)                                              \
    do {                                                                                           \
        int choice = (int)(field);                                                                 \
        NN_TRY(nn_json_get_choice(object, key, names, &choice, error));                            \
        (field) = (unsigned)choice;                                                                \
    } while (0)

/* An absent member leaves the value as it is. */
nn_status nn_get_narrow_format(const json_t *object, const char *key, nn_format *format,
                               nn_error *error);
nn_status nn_json_get_format(const json_t *object, const char *key, nn_format *format,
                             nn_error *error);
/* null is 0. */
nn_status nn_json_get_bits(const json_t *object, const char *key, int min, int max, int *bits,
                           nn_error *error);
/* A name or a list of names, as a bit for each. */
nn_status nn_json_get_set(const json_t *object, const char *key, const char *names, unsigned *set,
                          nn_error *error);

/* null for an unset format, and for 0 bits. */
json_t *nn_format_json(nn_format format);
json_t *nn_bits_json(int bits);
json_t *nn_rounding_json(nn_rounding rounding);
json_t *nn_set_json(const char *names, unsigned set, int count);

nn_status nn_read_matrix_section(const json_t *json, nn_profile *profile, nn_error *error);
json_t *nn_matrix_section_json(const nn_profile *profile);
nn_status nn_read_operands(const json_t *json, nn_operands *operands, nn_error *error);
json_t *nn_operands_json(const nn_operands *operands);

nn_status nn_read_accuracy_section(const json_t *json, nn_device *device, nn_arena *arena,
                                   nn_error *error);
/* NULL unless the device is pinned. */
json_t *nn_accuracy_section_json(const nn_device *device);

nn_status nn_json_get_fixed(const json_t *object, const char *key, nn_fixed_format *format,
                            nn_error *error);
nn_status nn_read_fixed_section(const json_t *json, nn_fixed_rules *rules, nn_arena *arena,
                                nn_error *error);
/* NULL if the profile has no fixed point. */
json_t *nn_fixed_section_json(const nn_fixed_rules *rules);

#endif
