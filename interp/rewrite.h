/* Changed copies of a model's file. The changes are stated for the loaded graph, and the writer
 * for the file's format carries them out. */
#ifndef NN_INTERP_REWRITE_H
#define NN_INTERP_REWRITE_H

#include "interp/model.h"

/* In every file that is written here, so that nnref knows which files it may replace. */
#define NN_MODEL_MARK "This model was written by nnref."

/* The model that is to be changed. */
typedef struct {
    const nn_model *model;
    const char *path; /* locates an ONNX model's external data; may be NULL */
    bool is_beside;   /* the new file will lie beside that data, or a copy, and can share it */
} nn_original;

typedef struct {
    unsigned char *bytes;
    size_t size;
    const char *extension; /* with its dot */
    bool lost_fields;      /* the original had fields that are newer than the writer */
} nn_model_file;

/* A part of the main graph. */
typedef struct {
    bool *layers; /* by position: whether it stays */
    nn_ids inputs, outputs;
    /* Whether the file is to hold nothing of what was cut away. Otherwise the tensors keep their
     * numbers (in ONNX, their names), and the inputs must be the graph's. */
    bool standalone;
    const nn_shape *shapes; /* NULL, or by value: what to declare for the inputs and outputs */
} nn_cut;

typedef enum {
    NN_REPAIR_CONSTANT,  /* the layer reads `tensor` for `value`; without data, only its scales */
    NN_REPAIR_ADD_BIAS,  /* `tensor` is the bias */
    NN_REPAIR_RESCALE,   /* the layer keeps its input's scale, and a new one after it rescales */
    NN_REPAIR_PAD_VALUE, /* a PAD is told to pad with `tensor` */
} nn_repair_kind;

typedef struct {
    nn_repair_kind kind;
    size_t graph, layer;
    int value;
    nn_tensor tensor;
} nn_repair;

/* A new layer with inputs and an output of its own, in the layouts that nnref's kernels take. A
 * convolution has a stride of 1 and pads to keep the size. */
typedef struct {
    nn_family family; /* a convolution, depthwise or not; fully connected; ADD or MUL */
    nn_tensor x, w;   /* in ADD and MUL, `w` is the second input */
    nn_tensor bias, y;
} nn_lone_layer;

static inline bool nn_has_weights(nn_family family)
{
    return family <= NN_FAMILY_BATCH_MATMUL;
}

#endif
