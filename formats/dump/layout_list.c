#include "formats/dump/layout.h"

const nn_dump_layout *const nn_dump_layouts[] = {
#define NN_LAYOUT(name) &nn_##name##_layout,
#include "formats/dump/layouts.inc"
    NULL,
};
