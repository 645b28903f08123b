/* For the readers of dump layouts. A layout only says which file is which value; reader.c then
 * gives each its type and shape. A new layout is one file and a row in that file's table. */
#ifndef NN_FORMATS_DUMP_LAYOUT_H
#define NN_FORMATS_DUMP_LAYOUT_H

#include "formats/dump/reader.h"
#include "formats/io/json_file.h"

typedef struct {
    int id; /* position in the graph's values */
    bool holds_sums;
    const char *path;        /* also names an array that is no file of its own */
    const nn_tensor *array;  /* NULL to have `path` read */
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
    bool is_manifest;       /* so nothing is inferred from sizes or values */
    bool mangles_names;     /* so a name that is spelled like a tensor's may still be another's */
    nn_layout usual_layout; /* the SDK's, for files without a shape */
    nn_arena *arena;
    nn_error *error;
} nn_dump_reading;

typedef struct {
    bool (*recognises)(const nn_dump_reading *);
    nn_status (*find_files)(nn_dump_reading *);
} nn_dump_layout;

extern const nn_dump_layout nn_manifest_layout, nn_npz_layout, nn_folder_layout, nn_file_layout;
extern const nn_dump_layout nn_qnn_layout, nn_litert_layout, nn_rknn_layout;

/* For nn_list_dumps: folders that are one inference, whatever folders they have in them. */
bool nn_is_qnn_result(const char *path);
bool nn_is_rknn_snapshot(const char *path, nn_arena *arena);

/* Refuses a second file for one value. The model's own constants are listed as ignored. */
nn_status nn_dump_add(nn_dump_reading *r, nn_dump_file file);
/* Notes a convention, once. */
nn_status nn_dump_assume(nn_dump_reading *r, const char *text);
/* Puts `name` into the dump's `ignored` or `unmatched`. */
nn_status nn_dump_skip(nn_dump_reading *r, nn_remarks *list, const char *name);

/* The value that a file or an array is named after, or -1. It refuses a name that fits several. */
nn_status nn_dump_match_name(nn_dump_reading *r, const char *name, int *id);
/* Whether `name` is a tensor's followed by one of `suffixes`, a list that ends with NULL. */
bool nn_dump_is_derived(nn_dump_reading *r, const char *name, const char *const *suffixes);
/* Adds a file of a bare folder by its name or number, or lists it as left out. */
nn_status nn_dump_add_named(nn_dump_reading *r, const char *path);
/* Reads the options' map, if there is one, into `aliases`. */
nn_status nn_dump_read_map(nn_dump_reading *r);
/* A path's last part without its extension; NULL if there is no memory. */
const char *nn_path_stem(nn_arena *arena, const char *path);
/* `name` in `folder` if that exists, else NULL. */
const char *nn_path_within(nn_arena *arena, const char *folder, const char *name);
const char *nn_path_name(const char *path);
bool nn_is_quantized_graph(const nn_graph *graph);
bool nn_ends_with(const char *text, const char *end);

#endif
