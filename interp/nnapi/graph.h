/* A model in NNAPI's own terms, as the C API builds it and a graph file stores it. */
#ifndef NN_INTERP_NNAPI_GRAPH_H
#define NN_INTERP_NNAPI_GRAPH_H

#include "include/NeuralNetworks.h"
#include "interp/builder.h"

enum {
    NN_NNAPI_TYPE_COUNT = ANEURALNETWORKS_MODEL + 1,
    NN_NNAPI_OPERATION_COUNT = ANEURALNETWORKS_REVERSE + 1,
};

typedef struct {
    const char *name;
    nn_type type;
    bool is_tensor;
    enum {
        NN_NNAPI_UNSCALED,
        NN_NNAPI_MAYBE_SCALED,
        NN_NNAPI_SYMMETRIC,
        NN_NNAPI_ASYMMETRIC,
    } scaling;
} nn_nnapi_type;

/* By OperandCode. */
extern const nn_nnapi_type nn_nnapi_types[NN_NNAPI_TYPE_COUNT];

/* Graph files store these numbers. */
typedef enum {
    NN_NNAPI_TEMPORARY,
    NN_NNAPI_INPUT,
    NN_NNAPI_OUTPUT,
    NN_NNAPI_CONSTANT,
    NN_NNAPI_OMITTED,
    NN_NNAPI_CALLEE,
    NN_NNAPI_LIFETIME_COUNT
} nn_nnapi_lifetime;

typedef struct nn_nnapi_graph nn_nnapi_graph;

typedef struct {
    int code;       /* an OperandCode */
    nn_shape shape; /* a dimension of 0 is unknown, and so is a tensor's rank of 0 */
    nn_quant quant;
    nn_nnapi_lifetime lifetime;
    const void *data;             /* of a constant; aligned once the graph is finished */
    bool is_borrowed;             /* the data has to be copied by then */
    const nn_nnapi_graph *callee; /* a finished graph */
} nn_nnapi_operand;

typedef struct {
    int code;       /* an OperationCode */
    nn_ids in, out; /* operands */

    /* Found when it is checked. */
    uint64_t optional, biases; /* a bit for each such input */
    bool explicit_padding;
    bool may_lose_all_axes;
    bool is_open; /* whether it is sound depends on the arguments of an execution */
} nn_nnapi_operation;

struct nn_nnapi_graph {
    nn_nnapi_operand *operands;
    nn_nnapi_operation *operations; /* in the order in which they were added */
    size_t operand_count, operation_count;
    nn_ids inputs, outputs;

    /* Found when it is finished. */
    int nesting;  /* 0 if it calls no graph */
    bool is_open; /* one of its operations is */
};

/* ---- Operands ---- */

static inline bool nn_nnapi_is_tensor(const nn_nnapi_operand *operand)
{
    return nn_nnapi_types[operand->code].is_tensor;
}

static inline bool nn_nnapi_is_aligned(const nn_nnapi_operand *operand, const void *data)
{
    return ((uintptr_t)data & (nn_types[nn_nnapi_types[operand->code].type].size - 1)) == 0;
}

static inline const nn_nnapi_operand *nn_nnapi_operand_at(const nn_nnapi_graph *graph, nn_ids list,
                                                          size_t k)
{
    return &graph->operands[list.id[k]];
}

/* A temporary of this type, if the type is sound. */
nn_status nn_nnapi_declare(const ANeuralNetworksOperandType *type, nn_nnapi_operand *operand,
                           nn_error *error);
nn_status nn_nnapi_read_shape(uint32_t rank, const uint32_t *dimensions, nn_shape *shape,
                              nn_error *error);
/* Checks the scales and gives the operand a copy of them. */
nn_status nn_nnapi_set_channels(nn_nnapi_operand *operand,
                                const ANeuralNetworksSymmPerChannelQuantParams *params,
                                nn_arena *arena, nn_error *error);

/* The operand's size in bytes, or 0 if its shape is not wholly known. */
size_t nn_nnapi_bytes(const nn_nnapi_operand *operand);
/* Its type, scales and declared shape, without data. */
nn_tensor nn_nnapi_tensor(const nn_nnapi_operand *operand);
/* In code, scales and zero point. */
bool nn_nnapi_same_type(const nn_nnapi_operand *a, const nn_nnapi_operand *b);
/* Fills in what `shape` leaves unknown from `other`, unless the two disagree. */
nn_status nn_nnapi_merge_shapes(nn_shape *shape, const nn_shape *other, nn_error *error);

/* ---- Operations and graphs ---- */

const char *nn_nnapi_operation_name(int code);

/* Checks the operation's code, and the number, types, ranks and scales of its operands. */
nn_status nn_nnapi_check_operation(const nn_nnapi_graph *graph, nn_nnapi_operation *operation,
                                   nn_error *error);
/* The part of that for IF and WHILE, whose operands follow from the graphs that they call. */
nn_status nn_nnapi_check_call(const nn_nnapi_graph *graph, const nn_nnapi_operation *operation,
                              nn_error *error);
/* Checks that each entry names an operand. */
nn_status nn_nnapi_check_list(const nn_nnapi_graph *graph, nn_ids list, nn_error *error);

/* Checks the whole graph: its operations, who writes each operand, and that there is no cycle. */
nn_status nn_nnapi_finish_graph(nn_nnapi_graph *graph, const nn_allocator *allocator,
                                nn_error *error);

/* A copy of a finished graph whose inputs are replaced by `arguments`. Those that are now omitted
 * or constant leave the list of inputs. */
nn_status nn_nnapi_bind(const nn_nnapi_graph *graph, const nn_nnapi_operand *arguments,
                        nn_nnapi_graph *bound, nn_arena *arena, nn_error *error);

/* Fills a model that has just been started. It borrows the constants and scales of a finished
 * graph. Layers and values have the numbers of operations and operands. An operation that cannot be
 * lowered becomes a layer that cannot run. */
nn_status nn_nnapi_lower(nn_builder *b, const nn_nnapi_graph *graph);

#endif
