/* The .tflite side of interp/rewrite.h. */
#ifndef NN_INTERP_TFLITE_WRITE_WRITE_H
#define NN_INTERP_TFLITE_WRITE_WRITE_H

#include "interp/requantize.h"

nn_status nn_tflite_write_cut(const nn_model *model, const nn_cut *cut, nn_arena *arena,
                              nn_model_file *file, nn_error *error);
nn_status nn_tflite_write_repaired(const nn_model *model, const nn_repair *repairs, size_t count,
                                   nn_arena *arena, nn_model_file *file, nn_error *error);
nn_status nn_tflite_write_layers(const nn_lone_layer *layers, size_t count, nn_arena *arena,
                                 nn_model_file *file, nn_error *error);
nn_status nn_tflite_write_requantized(const nn_model *model, const nn_requantization *changes,
                                      nn_arena *arena, nn_requantized *result, nn_error *error);
/* Whether the writer can give an operator 16-bit activations. */
bool nn_tflite_takes_16_bits(const char *name);

#endif
