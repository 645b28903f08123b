/* One dump while it is read: which file is which value, and what was left out. */
#ifndef NN_FORMATS_DUMP_READING_H
#define NN_FORMATS_DUMP_READING_H

#include "formats/dump/name_index.h"
#include "formats/dump/options.h"
#include "formats/model/pictures.h"
#include "validate/dump.h"

typedef struct {
    int id; /* position in the graph's values */
    bool holds_sums;
    const char *path;        /* also names an array that is no file of its own */
    const nn_member *member; /* of the reading's bundle; NULL to have `path` read */
    nn_read_options options; /* start from the reading's `files` */

    /* What the layout says of a file that cannot say it itself. */
    bool has_shape;
    nn_shape shape;
    const int *to_source; /* NULL, or the permutation of `shape` that gives the model file's */
    bool has_own_layout;  /* the SDK chooses each tensor's layout and type, and records them */
    nn_quant quant;       /* of the back end's tensor, even if the file holds floats */
} nn_dump_file;

/* A name that stands for a value, from the map. */
typedef struct {
    const char *stem;
    int id;
} nn_dump_alias;

typedef struct {
    const char *path;
    const nn_model *model;
    const nn_graph *graph;
    const nn_dump_options *options;
    nn_dump *dump;
    nn_dump_file *files;
    nn_dump_alias *aliases;
    size_t file_count, alias_count;
    nn_name_index value_names, alias_names;
    size_t *file_of; /* at twice a value's position, and then for its sums: 1 + its file's, or 0 */
    nn_picture_axes *axes;
    nn_bundle bundle;       /* closed when the dump has been read */
    bool is_manifest;       /* so nothing is inferred from sizes or values */
    bool mangles_names;     /* so a name that is spelled like a tensor's may still be another's */
    nn_layout usual_layout; /* the SDK's, for files without a shape */
    nn_arena *arena;
    nn_error *error;
} nn_dump_reading;

/* The file that a value has already, or NULL. */
const nn_dump_file *nn_dump_file_of(const nn_dump_reading *r, int id, bool holds_sums);
/* Refuses a second file for one value. The model's own constants are listed as ignored. */
nn_status nn_dump_add(nn_dump_reading *r, nn_dump_file file);
/* Notes a convention, once. */
nn_status nn_dump_assume(nn_dump_reading *r, const char *text);
/* Puts `name` into the dump's `ignored` or `unmatched`. */
nn_status nn_dump_skip(nn_dump_reading *r, nn_remarks *list, const char *name);

bool nn_is_quantized_graph(const nn_graph *graph);

#endif
