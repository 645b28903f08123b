/* Layers as users name them: "3,7-12", with both ends included. */
#ifndef NN_INTERP_RANGE_H
#define NN_INTERP_RANGE_H

#include "interp/model.h"

/* Sets a flag for each such layer's position. `option` says in messages where the text came from.
 */
nn_status nn_choose_layers(const nn_graph *graph, const char *option, const char *range,
                           bool *chosen, nn_error *error);

#endif
