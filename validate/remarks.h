/* Sentences for a report. */
#ifndef NN_VALIDATE_REMARKS_H
#define NN_VALIDATE_REMARKS_H

#include "base/arena.h"

typedef struct {
    const char **items;
    size_t count;
} nn_remarks;

nn_status nn_remark(nn_remarks *remarks, nn_arena *arena, nn_error *error, const char *format, ...)
    NN_PRINTF(4, 5);
/* Adds copies of those that `remarks` lacks. */
nn_status nn_merge_remarks(nn_remarks *remarks, const nn_remarks *more, nn_arena *arena,
                           nn_error *error);

/* "16,384", for sentences: nn_grouped(count).text */
typedef struct {
    char text[32];
} nn_grouped_label;
nn_grouped_label nn_grouped(size_t count);

#endif
