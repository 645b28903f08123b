/* Telling the user at once of every operator that keeps a model from running. */
#ifndef NN_INTERP_UNSUPPORTED_H
#define NN_INTERP_UNSUPPORTED_H

#include "interp/model.h"

/* Adds the operators that nnref lacks to the message, unless it is about the only such layer. */
void nn_list_unsupported(const nn_model *model, nn_error *error);

#endif
