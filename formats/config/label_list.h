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

/* Leaves the list empty if the text is not JSON. Errors do not name the file. */
nn_status nn_read_json_labels(const char *text, nn_label_list *list, nn_arena *arena,
                              nn_error *error);

#endif
