/* Small .onnx models from a few lines of text. Each statement ends with a semicolon.
 *
 *     opset 13;                        17 unless given; other domains are imported at version 1
 *     input x float32 N,3,4;           name, type and shape: "-" for a scalar, "?" for none
 *     const w int8 2,4 = 1,-2;         an initializer, whose stored values repeat to fill it
 *     const e float32 4 in w.bin 16;   one with external data, at an offset
 *     Conv x w - -> y group=2 pads=[1,1] alpha=0.5 mode='edge' value=$w;
 *     com.microsoft:Gelu#name y -> z;  a domain, and a node's name
 *     If c -> r then_branch={ Neg x -> a; output a; } else_branch={ output x; };
 *     function F a -> b k=1.0 { Elu a -> b alpha=@k; }     called as local:F
 *     info y float32 2,2;              value_info
 *     output z;                        with a type and a shape, or without
 *
 * "-" omits an operand. A number with a point is a float. $w copies an earlier constant. */
#ifndef NN_TESTS_ONNX_WRITER_H
#define NN_TESTS_ONNX_WRITER_H

#include "tests/support.h"

/* Returns the file's path. */
const char *onnx_model(const char *format, ...) NN_PRINTF(1, 2);

/* A TensorProto file from "w int8 2,4 = 1,-2". Returns its path. */
const char *onnx_tensor_file(const char *file_name, const char *text);

/* Runs a model on inputs in the file's layout. Returns output k in the file's layout. */
nn_tensor onnx_result(const char *path, size_t k, const nn_tensor *inputs, size_t count);
/* expect_onnx(path, F32(...expected), 1e-6, F32(...input), ...) */
#define expect_onnx(path, expected, tolerance, ...)                                                \
    do {                                                                                           \
        nn_tensor onnx_output = onnx_result(path, 0, OUTPUTS(__VA_ARGS__));                        \
        expect_tensor(&onnx_output, expected, tolerance);                                          \
    } while (0)

/* Why the model cannot be loaded or planned. It must fail. */
const char *onnx_refusal(const char *path);

#endif
