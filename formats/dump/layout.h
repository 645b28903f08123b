/* A way in which a back end saves its tensors. A layout only says which file is which value;
 * reader.c then gives each its type and shape. A new one is a file and a row in layouts.inc. */
#ifndef NN_FORMATS_DUMP_LAYOUT_H
#define NN_FORMATS_DUMP_LAYOUT_H

#include "formats/dump/names.h"

typedef struct {
    bool (*recognises)(const nn_dump_reading *);
    nn_status (*find_files)(nn_dump_reading *);
    /* These may be NULL. Whether a folder is one inference, whatever folders it has in it. */
    bool (*is_inference)(const char *folder, nn_arena *arena);
    /* Appends the inferences in a folder that the SDK wrote for several. */
    nn_status (*list_inferences)(const char *folder, nn_remarks *paths, nn_arena *arena,
                                 nn_error *error);
} nn_dump_layout;

#define NN_LAYOUT(name) extern const nn_dump_layout nn_##name##_layout;
#include "formats/dump/layouts.inc"
#undef NN_LAYOUT

/* It ends with NULL. */
extern const nn_dump_layout *const nn_dump_layouts[];

#endif
