/* What the readers of label files find: names, each with the number that the file gives it. */
#ifndef NN_FORMATS_CONFIG_LABEL_LIST_H
#define NN_FORMATS_CONFIG_LABEL_LIST_H

#include "base/arena.h"

typedef struct {
    size_t number;
    const char *name;
} nn_label;

typedef struct {
    nn_label *at;
    size_t count;
} nn_label_list;

/* Larger numbers are no classes: they are identifiers, or part of a name. */
enum { NN_MOST_CLASSES = 1 << 20 };

/* What JSON and spreadsheets call a label's name and its number, the likeliest first. */
#define NN_LABEL_NAMES "display_name|name|label|class_name|class name|classname|class|category"
#define NN_LABEL_NUMBERS "index|id|class_id|class id|classid|idx|number"

/* Each leaves the list empty if the text is not of its form. Errors do not name the file. */
nn_status nn_read_json_labels(const char *text, bool must_be_json, nn_label_list *list,
                              nn_arena *arena, nn_error *error);
/* A table whose header names its columns. */
nn_status nn_read_table_labels(const char *text, nn_label_list *list, nn_arena *arena,
                               nn_error *error);

#endif
