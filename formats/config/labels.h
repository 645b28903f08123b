/* A classifier's label file: a name on each line. */
#ifndef NN_FORMATS_CONFIG_LABELS_H
#define NN_FORMATS_CONFIG_LABELS_H

#include "base/arena.h"

typedef struct {
    const char **names;
    size_t count;
} nn_labels;

/* Quotes, and numbers in front of the names as in "0 cat", are left out. */
nn_status nn_read_labels(const char *path, nn_labels *labels, nn_arena *arena, nn_error *error);

/* Whether they name this many classes. With ImageNet's thousand or more, either side may have an
 * extra first class, the background.
 */
bool nn_labels_fit(const nn_labels *labels, size_t classes);
const char *nn_label_of(const nn_labels *labels, size_t classes, size_t index);

#endif
