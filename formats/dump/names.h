/* The value that a file stands for, by its name or its number. */
#ifndef NN_FORMATS_DUMP_NAMES_H
#define NN_FORMATS_DUMP_NAMES_H

#include "formats/dump/reading.h"

/* Call it once the map has been read, and before, for the map's own names. */
nn_status nn_dump_index_names(nn_dump_reading *r);
/* The value with exactly this name, and the one that the map gives this stem; or -1. */
int nn_dump_value_named(const nn_dump_reading *r, const char *name);
int nn_dump_alias_of(const nn_dump_reading *r, const char *stem);

/* The value that a file or an array is named after, or -1. It refuses a name that fits several. */
nn_status nn_dump_match_name(nn_dump_reading *r, const char *name, int *id);
/* Whether `name` is a tensor's followed by one of `suffixes`, a list that ends with NULL. */
bool nn_dump_is_derived(nn_dump_reading *r, const char *name, const char *const *suffixes);
/* The same by number too: t12 and acc12 for tensor 12, in0 and out0 for the first input and output.
 * Sets the file's `id` and `holds_sums`. */
nn_status nn_dump_match_stem(nn_dump_reading *r, const char *stem, nn_dump_file *file);
/* By the name inside a .pb file. */
nn_status nn_dump_match_proto(nn_dump_reading *r, nn_dump_file *file);
/* For a file in a folder. Its `id` is -1 if it is no tensor of the model. */
nn_status nn_dump_match_path(nn_dump_reading *r, const char *path, nn_dump_file *file);
/* Adds such a file, or lists it as left out. */
nn_status nn_dump_add_named(nn_dump_reading *r, const char *path);
/* Once all files are added: a file in an unknown form that bears the name of a tensor which the
 * dump lacks is unmatched, so that its layer does not pass unseen. */
nn_status nn_dump_note_unread(nn_dump_reading *r, const char *path);
/* For a dump that is one tensor: --tensor's, the map's, or the model's only output. */
nn_status nn_dump_match_only(nn_dump_reading *r, nn_dump_file *file);

#endif
