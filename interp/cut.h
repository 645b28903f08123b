/* Choosing the part of a graph that `expose` and `extract` write. */
#ifndef NN_INTERP_CUT_H
#define NN_INTERP_CUT_H

#include "interp/rewrite.h"

/* By value: whether it is the same whatever the inputs are, as weights behind a DEQUANTIZE are.
 * This needs no plan, so it serves models that cannot run. */
nn_status nn_find_constants(const nn_graph *graph, nn_arena *arena, bool **constant,
                            nn_error *error);

/* The graph's outputs, then those of the `chosen` layers; NULL chooses all. With `until`, a layer's
 * position and otherwise -1, the graph ends there: that layer's outputs replace the graph's, and
 * NULL chooses no more. */
nn_status nn_cut_to_expose(const nn_graph *graph, const bool *chosen, int until, nn_arena *arena,
                           nn_cut *cut, nn_error *error);

/* The `chosen` layers on their own, with the layers that make their weights. */
nn_status nn_cut_to_extract(const nn_graph *graph, const bool *chosen, nn_arena *arena, nn_cut *cut,
                            nn_error *error);

#endif
