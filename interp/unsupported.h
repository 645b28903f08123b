/* Telling the user at once of every operator that keeps a model from running. */
#ifndef NN_INTERP_UNSUPPORTED_H
#define NN_INTERP_UNSUPPORTED_H

#include "interp/model.h"

/* If the model has several layers that nnref does not support, adds their operators to the message.
 */
void nn_list_unsupported(const nn_model *model, nn_error *error);

#endif
