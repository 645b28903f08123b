/* The map that `expose` writes, or a user does. */
#ifndef NN_FORMATS_DUMP_MAP_H
#define NN_FORMATS_DUMP_MAP_H

#include "formats/dump/reading.h"

/* Reads the options' map, if there is one, into `aliases`. */
nn_status nn_dump_read_map(nn_dump_reading *r);

#endif
