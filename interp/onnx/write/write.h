/* The writer of .onnx files, behind interp/rewrite.h. */
#ifndef NN_INTERP_ONNX_WRITE_WRITE_H
#define NN_INTERP_ONNX_WRITE_WRITE_H

#include "interp/requantize.h"

nn_status nn_onnx_write_cut(const nn_original *original, const nn_cut *cut, nn_arena *arena,
                            nn_model_file *file, nn_error *error);
nn_status nn_onnx_write_repaired(const nn_original *original, const nn_repair *repairs,
                                 size_t count, nn_arena *arena, nn_model_file *file,
                                 nn_error *error);
nn_status nn_onnx_write_layers(const nn_lone_layer *layers, size_t count, nn_arena *arena,
                               nn_model_file *file, nn_error *error);
nn_status nn_onnx_write_requantized(const nn_original *original, const nn_requantization *changes,
                                    nn_arena *arena, nn_requantized *result, nn_error *error);

#endif
