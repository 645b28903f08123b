/* Which NNAPI operation a TFLite operator is, and where its inputs come from. */
#ifndef NN_BINDINGS_PHONE_OPERATIONS_H
#define NN_BINDINGS_PHONE_OPERATIONS_H

/* `inputs` has a letter for each input, or for a few that come together:
 *
 *   0-9  that input of the layer      #N  its one value as a scalar     *  all inputs
 *   bN   that input as a bias, or zeros if it is omitted                o  the output's shape
 *   a    activation     p  padding     s  strides     f  a pool's size    m  depth multiplier
 *   d    the layout and dilations, if it has any      z  a resize's size, layout and mode
 *   x    axis           k  keep_dims as a number      K  the same as a boolean
 *   B    beta           A  alpha       L  alpha as a tensor               l  block size
 *   M    a strided slice's masks       n  the number of outputs           F  false
 *   T    the transpositions of a matrix product       R  a mirror's mode */
typedef struct {
    const char *name;
    int code;
    const char *inputs;
} nn_phone_operation;

/* NULL if NNAPI has none. */
const nn_phone_operation *nn_find_phone_operation(const char *tflite_name);

#endif
