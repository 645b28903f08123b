/* Has the writer for a model's format carry out the changes of rewrite.h. */
#ifndef NN_INTERP_WRITE_H
#define NN_INTERP_WRITE_H

#include "interp/requantize.h"

/* The file's bytes come from `arena`. */
nn_status nn_write_cut(const nn_original *original, const nn_cut *cut, nn_arena *arena,
                       nn_model_file *file, nn_error *error);
nn_status nn_write_repaired(const nn_original *original, const nn_repair *repairs, size_t count,
                            nn_arena *arena, nn_model_file *file, nn_error *error);
nn_status nn_write_requantized(const nn_original *original, const nn_requantization *changes,
                               nn_arena *arena, nn_requantized *result, nn_error *error);
/* Whether the model's format has this 8-bit layer for 16-bit activations too. */
bool nn_can_widen(const nn_model *model, const nn_layer *layer);

/* A new model of these layers, side by side. Its inputs and outputs come in their order. */
nn_status nn_write_layers(nn_source format, const nn_lone_layer *layers, size_t count,
                          nn_arena *arena, nn_model_file *file, nn_error *error);

#endif
