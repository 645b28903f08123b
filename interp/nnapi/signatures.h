/* The operands that each NNAPI operation takes.
 *
 * A form is the inputs, '>' and the outputs, a letter for each; '|' separates forms. A number in
 * front repeats a letter. After a letter, '?' means that it may be omitted and '+' that there are
 * one or more. The list may end at a ','. Spaces mean nothing.
 *
 *   T  the data: one of the operation's types, the same for every T
 *   I  int32 tensor     B  boolean tensor     U  uint8 tensor     N  any tensor
 *   F  float tensor     Q  int8 or uint8      Y  symmetric int8   S  symmetric int16
 *   H  a tensor that can be hashed
 *   i  INT32            p  INT32 padding      b  BOOL             f  float as wide as the data
 *
 * These are like T, or f, unless the data is made of integers. Then they are:
 *
 *   W  a filter: T, or per-channel     C  a bias: int32     X  boxes: uint16     A  anchors: int16
 *   K  weights: T, or symmetric int8   L  a cell's state: T, or int16
 *   R  a result: T, or float32         v  a value to store: INT32 */
#ifndef NN_INTERP_NNAPI_SIGNATURES_H
#define NN_INTERP_NNAPI_SIGNATURES_H

#include "interp/nnapi/graph.h"

enum {
    NN_NNAPI_RANK_4 = 1 << 0, /* the data has rank 4 at most */
    NN_NNAPI_RANK_8 = 1 << 1,
    NN_NNAPI_IMAGE = 1 << 2,          /* input 0 has rank 4 exactly */
    NN_NNAPI_KEEPS_SCALE = 1 << 3,    /* all the data has one scale and zero point */
    NN_NNAPI_TO_UNIT = 1 << 4,        /* a quantized result spans [0, 1) */
    NN_NNAPI_TO_SIGNED_UNIT = 1 << 5, /* it spans [-1, 1) */
    NN_NNAPI_WEIGHTED = 1 << 6,       /* the bias has the scale of the input times the weights */
    NN_NNAPI_DROPS_AXES = 1 << 7,
};

typedef struct {
    const char *name;
    unsigned types;    /* a bit for each OperandCode that T may have */
    const char *forms; /* NULL for IF and WHILE */
    unsigned rules;
} nn_nnapi_signature;

/* By OperationCode. */
extern const nn_nnapi_signature nn_nnapi_signatures[NN_NNAPI_OPERATION_COUNT];

#define NN_NNAPI_TENSOR(name) NN_BIT(ANEURALNETWORKS_TENSOR_##name)
#define NN_NNAPI_FLOATS (NN_NNAPI_TENSOR(FLOAT32) | NN_NNAPI_TENSOR(FLOAT16))
#define NN_NNAPI_BYTES (NN_NNAPI_TENSOR(QUANT8_ASYMM) | NN_NNAPI_TENSOR(QUANT8_ASYMM_SIGNED))
#define NN_NNAPI_REALS (NN_NNAPI_FLOATS | NN_NNAPI_BYTES)
#define NN_NNAPI_NUMBERS (NN_NNAPI_REALS | NN_NNAPI_TENSOR(INT32))
#define NN_NNAPI_TENSORS                                                                           \
    (NN_NNAPI_NUMBERS | NN_NNAPI_TENSOR(BOOL8) | NN_NNAPI_TENSOR(QUANT8_SYMM) |                    \
     NN_NNAPI_TENSOR(QUANT8_SYMM_PER_CHANNEL) | NN_NNAPI_TENSOR(QUANT16_SYMM) |                    \
     NN_NNAPI_TENSOR(QUANT16_ASYMM))

/* An operand of an operation, and the letter that it has in the form. */
typedef struct {
    const nn_nnapi_operand *operand;
    char letter;
    bool is_output;
    size_t position;
} nn_nnapi_use;

/* Checks the rank and scale of one operand of the right type. `data` is the first T. */
nn_status nn_nnapi_check_use(const nn_nnapi_signature *signature, const nn_nnapi_use *use,
                             const nn_nnapi_operand *data, nn_error *error);
/* Checks what ties the operands of certain operations to each other. */
nn_status nn_nnapi_check_ties(const nn_nnapi_graph *graph, const nn_nnapi_operation *operation,
                              nn_error *error);

#endif
