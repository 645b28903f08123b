/* For the readers of dump layouts. A layout only says which file is which value; dump_reader.c then
 * gives each its type and shape. A new layout is one file and a row in that file's table. */
#ifndef NN_FORMATS_DUMP_READER_LAYOUT_H
#define NN_FORMATS_DUMP_READER_LAYOUT_H

#include "formats/dump_reader.h"
#include "formats/json_file.h"

typedef struct {
    int id; /* position in the graph's values */
    bool holds_sums;
    const char *path;        /* also names an array that is no file of its own */
    const nn_tensor *array;  /* NULL to have `path` read */
    nn_read_options options; /* start from the reading's `files` */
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
    nn_arena *arena;
    nn_error *error;
} nn_dump_reading;

typedef struct {
    bool (*recognises)(const nn_dump_reading *);
    nn_status (*find_files)(nn_dump_reading *);
} nn_dump_layout;

extern const nn_dump_layout nn_manifest_layout, nn_npz_layout, nn_folder_layout, nn_file_layout;

/* Refuses a second file for one value. The model's own constants are listed as ignored. */
nn_status nn_dump_add(nn_dump_reading *r, nn_dump_file file);
/* Notes a convention, once. */
nn_status nn_dump_assume(nn_dump_reading *r, const char *text);
/* Puts `name` into the dump's `ignored` or `unmatched`. */
nn_status nn_dump_skip(nn_dump_reading *r, nn_remarks *list, const char *name);

/* The value that a file or an array is named after, or -1. It refuses a name that fits several. */
nn_status nn_dump_match_name(nn_dump_reading *r, const char *name, int *id);
/* Reads the options' map, if there is one, into `aliases`. */
nn_status nn_dump_read_map(nn_dump_reading *r);
/* A path's last part without its extension; NULL if there is no memory. */
const char *nn_path_stem(nn_arena *arena, const char *path);

#endif
