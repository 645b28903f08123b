/* What a manifest and a map share: each is JSON that says which file is which tensor. */
#ifndef NN_FORMATS_DUMP_INDEX_FILE_H
#define NN_FORMATS_DUMP_INDEX_FILE_H

#include "formats/dump/names.h"
#include "formats/io/json_file.h"

typedef struct {
    nn_dump_reading *reading;
    const char *folder; /* with its final slash */
    size_t named, misnamed;
    const char *their_name, *our_name; /* of the first misnamed tensor */
    nn_error *error;
} nn_index_file;

/* Errors name the file. */
nn_status nn_read_index_file(nn_dump_reading *r, const char *path,
                             nn_status (*read_root)(nn_index_file *, const json_t *));
nn_status nn_index_check_header(nn_dump_reading *r, const json_t *root, bool checks_model);
/* By index if the entry has one, else by name. -1 for a name that the model lacks. */
nn_status nn_index_find_value(nn_index_file *m, const json_t *entry, const char **name, int *id);
/* Refuses a file most of whose names are not those of its indices. */
nn_status nn_index_check_names(const nn_index_file *m);

#endif
