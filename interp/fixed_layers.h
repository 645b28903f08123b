/* A profile's fixed point, laid over a graph: which format each layer and each operand gets. */
#ifndef NN_INTERP_FIXED_LAYERS_H
#define NN_INTERP_FIXED_LAYERS_H

#include "interp/model.h"
#include "kernels/driver.h"

/* Refuses an entry that names nothing in the graph, since it is most likely misspelt. */
nn_status nn_check_fixed_names(const nn_fixed_rules *rules, const nn_graph *graph, nn_error *error);

/* A layer's formats, none of them "auto". */
nn_status nn_fixed_layer_of(const nn_fixed_rules *rules, const nn_graph *graph,
                            const nn_layer *layer, nn_fixed_layer *formats, nn_error *error);

/* Casts, in place, what is given for one of the graph's inputs. */
void nn_cast_fixed_input(const nn_fixed_rules *rules, const nn_graph *graph, int id,
                         nn_tensor *tensor);

/* Makes a layer's method that of one of its nodes. */
void nn_place_fixed_node(const nn_graph *graph, const nn_node *node, nn_method *method);

/* Replaces constant input k of a node by a copy in the format of weights or of a bias, if the node
 * takes it as one. */
nn_status nn_cast_fixed_constant(const nn_graph *graph, const nn_node *node, size_t k,
                                 const nn_method *method, const nn_tensor **constant,
                                 nn_arena *arena, nn_error *error);

#endif
