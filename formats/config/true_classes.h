/* The right class of each input: from the folder that it lies in, or from a list. */
#ifndef NN_FORMATS_CONFIG_TRUE_CLASSES_H
#define NN_FORMATS_CONFIG_TRUE_CLASSES_H

#include "base/arena.h"

typedef struct {
    const char *folder; /* that holds the inputs */
    const char *const *paths;
    size_t count;
    size_t classes;   /* of the model; 0 if it gives only a class's number */
    const char *file; /* may be NULL */
} nn_class_question;

typedef struct {
    int *classes;       /* by input, -1 for one without; NULL if none has one */
    const char *remark; /* how they were found, or why folders gave none; may be NULL */
} nn_true_classes;

/* The file lists inputs and their classes; or a class for each input, in order; or the names of the
 * classes, which folders have. */
nn_status nn_find_true_classes(const nn_class_question *question, nn_true_classes *answer,
                               nn_arena *arena, nn_error *error);

#endif
