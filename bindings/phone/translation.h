/* A .tflite model as a model of the system's NNAPI, one operation for each layer. */
#ifndef NN_BINDINGS_PHONE_TRANSLATION_H
#define NN_BINDINGS_PHONE_TRANSLATION_H

#include "NeuralNetworks.h"
#include "interp/plan.h"

typedef struct {
    const nn_plan *plan;
    ANeuralNetworksModel *model;
    nn_arena *arena; /* must outlive the model, as the plan must */
    nn_error *error;
    int *operands; /* by value: 1 + its operand's index, or 0 */
    uint32_t operand_count;
    uint32_t *listed; /* the inputs of the operation at hand */
    size_t listed_count;
    const nn_layer **layers; /* by operation */
    size_t operation_count;
} nn_translation;

/* Fills `model`, and leaves it to be finished. */
nn_status nn_translate_to_nnapi(nn_translation *t);

/* Makes an error of a result code. */
nn_status nn_nnapi_call(int code, const char *what, nn_error *error);

#endif
