/* A file beside or below a model that holds weights of it. */
#ifndef NN_INTERP_DATA_FILE_H
#define NN_INTERP_DATA_FILE_H

#include "base/os.h"

struct nn_data_file {
    const char *location; /* from the model's folder */
    nn_mapping mapping;
    struct nn_data_file *next;
};

#endif
