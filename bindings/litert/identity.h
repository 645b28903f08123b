/* Whether LiteRT is running the model that the delegate was given. */
#ifndef NN_BINDINGS_LITERT_IDENTITY_H
#define NN_BINDINGS_LITERT_IDENTITY_H

#include "bindings/litert/abi.h"
#include "interp/model.h"

/* Finds the subgraph that `context` is, or says how the two models differ. */
nn_status nn_litert_identify(litert_context *context, const nn_model *model, size_t *graph,
                             nn_error *error);

#endif
