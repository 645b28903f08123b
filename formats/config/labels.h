/* A classifier's label file: a name on each line, perhaps with its number, or JSON. */
#ifndef NN_FORMATS_CONFIG_LABELS_H
#define NN_FORMATS_CONFIG_LABELS_H

#include "base/arena.h"

typedef struct {
    const char **names; /* by number; "" for a number that the file skips */
    size_t count;
    bool starts_at_one; /* so class 0, if there is one more, is the background */
    /* The whole lines, where the numbers have gaps and so may be part of the names: "30 km/h". */
    const char **lines;
    size_t line_count;
} nn_labels;

nn_status nn_read_labels(const char *path, nn_labels *labels, nn_arena *arena, nn_error *error);

/* Whether they name this many classes. With ImageNet's thousand or more, either side may have an
 * extra first class, the background. */
bool nn_labels_fit(const nn_labels *labels, size_t classes);
const char *nn_label_of(const nn_labels *labels, size_t classes, size_t index);

#endif
