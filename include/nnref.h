/* nnref: a reference interpreter for neural networks. docs/api.md is the manual.
 *
 * Load or build a model, make a plan for it, and give each thread a runner. The library never
 * prints, exits or aborts. A call that can fail returns a status and, unless `error` is NULL,
 * describes the failure there. */
#ifndef NNREF_H
#define NNREF_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if defined(__GNUC__) && !defined(_WIN32)
#define NNREF_API __attribute__((visibility("default")))
#else
#define NNREF_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

#define NNREF_VERSION "0.2.0"

typedef enum {
    NNREF_OK,
    NNREF_INVALID,     /* the model, the data or the request is wrong */
    NNREF_UNSUPPORTED, /* it may be sound, but nnref cannot do it */
    NNREF_NO_MEMORY,
    NNREF_LIMIT,
    NNREF_IO,
    NNREF_CANCELLED,
    NNREF_TIMEOUT
} nnref_status;

typedef struct {
    nnref_status status;
    int layer, tensor; /* as numbered in the model's file, or -1 */
    char message[512];
} nnref_error;

typedef struct nnref_model nnref_model;   /* immutable */
typedef struct nnref_plan nnref_plan;     /* immutable; its model must outlive it */
typedef struct nnref_runner nnref_runner; /* for one thread at a time; its plan must outlive it */

/* ---- Tensors and layers ---- */

typedef enum {
    NNREF_FLOAT32,
    NNREF_FLOAT16,
    NNREF_BFLOAT16,
    NNREF_FLOAT64,
    NNREF_INT8,
    NNREF_UINT8,
    NNREF_INT16,
    NNREF_UINT16,
    NNREF_INT32,
    NNREF_UINT32,
    NNREF_INT64,
    NNREF_UINT64,
    NNREF_BOOL,
    NNREF_OTHER_TYPE
} nnref_type;

enum { NNREF_MAX_RANK = 16, NNREF_OMITTED = -1 };

typedef struct {
    int rank; /* -1 where only a run can tell */
    size_t dims[NNREF_MAX_RANK];
} nnref_shape;

/* Dense, row-major, and in the layout of the model's file. */
typedef struct {
    nnref_type type;
    nnref_shape shape;
    void *data; /* aligned for its type. Write only to outputs that you are asked to fill */
    size_t bytes;

    /* real = (stored - zero_point) * scale. A scale of 0 means that it is not quantized. */
    float scale;
    int32_t zero_point;
    /* Unless NULL, one for each position along `axis`, in their place. */
    const float *scales;
    const int32_t *zero_points;
    int axis;

    const char *name;
    int index; /* in the model's file; it names the tensor in every call */
} nnref_tensor;

/* An operator of the model's file. Only nnref makes these, so later versions may add members. */
typedef struct {
    size_t position; /* in running order, from 0; it names the layer in every call */
    int index;       /* in the model's file */
    const char *type, *name;
    const int *inputs, *outputs; /* tensor indices, or NNREF_OMITTED */
    size_t input_count, output_count;
    const void *options; /* a custom operator's bytes */
    size_t option_bytes;
    const char *refusal; /* why nnref cannot run it, or NULL */
} nnref_layer;

/* ---- What the host can supply. A callback that fails should write error->message. ---- */

/* An operator that nnref lacks. An omitted operand has the index NNREF_OMITTED. */
typedef struct {
    const char *type;
    /* Sets the outputs' shapes. If NULL, they have those that the file declares. */
    nnref_status (*prepare)(void *context, const nnref_layer *layer, const nnref_tensor *inputs,
                            nnref_tensor *outputs, nnref_error *error);
    nnref_status (*run)(void *context, const nnref_layer *layer, const nnref_tensor *inputs,
                        const nnref_tensor *outputs, nnref_error *error);
    void *context;
} nnref_custom_op;

/* Layers that the accelerator runs in one go. Later versions may add members. */
typedef struct {
    size_t number; /* in running order, from 0 */
    const nnref_layer *const *layers;
    size_t layer_count;
    const nnref_tensor *inputs, *outputs; /* without the constants: see nnref_plan_tensor */
    size_t input_count, output_count;
} nnref_partition;

/* What `nnref diff` says of a partition's results. Later versions may add members. */
typedef struct {
    enum { NNREF_PASS, NNREF_INCOMPLETE, NNREF_FAIL } verdict;
    const nnref_layer *layer;     /* the likeliest to be at fault, or NULL */
    const char *cause, *evidence; /* NULL without a fault */
} nnref_judgement;

/* Start from NNREF_OPTIONS. Each call reads the members of its stage, and takes NULL for all the
 * defaults. Only callbacks and their contexts have to outlive the call. */
typedef struct {
    size_t size;
    void *context; /* for every callback below */

    /* Every stage: in place of malloc and free. A plan's serve its runners too. */
    void *(*allocate)(void *context, size_t bytes);
    void (*release)(void *context, void *memory);

    /* Loading */
    const nnref_custom_op *custom_ops;
    size_t custom_op_count;

    /* Planning */
    const char *profile;             /* a built-in arithmetic; NULL for the model's default */
    const char *precision;           /* "f32", "f16" or "bf16"; NULL for the profile's */
    const char *signature;           /* NULL for the main graph */
    const nnref_shape *input_shapes; /* one for each input; NULL for the declared ones */
    uint64_t memory_limit;           /* on activations, in bytes; 0 means 8 GiB */
    bool keep_all;                   /* every tensor can be read after a run */
    bool tolerant;                   /* a layer that nnref cannot run fails only if it is run */

    /* Planning with an accelerator, which runs the layers that it takes */
    bool (*takes)(void *context, const nnref_plan *plan, const nnref_layer *layer);
    nnref_status (*accelerate)(void *context, const nnref_partition *partition, nnref_error *error);
    /* If set, each result is judged as it arrives. A status other than NNREF_OK ends the run. */
    nnref_status (*judged)(void *context, const nnref_partition *partition,
                           const nnref_judgement *judgement);
    size_t partition_limit; /* on the layers in a partition; 0 means none */

    /* Running */
    /* Calls task(argument, i) for each i below count, on any threads, and waits for them all. */
    void (*parallel_for)(void *context, void (*task)(void *argument, size_t i), void *argument,
                         size_t count);
    size_t threads;
    uint64_t loop_limit;                 /* on loop turns in one run; 0 means a million */
    bool (*is_cancelled)(void *context); /* asked before each operation */
    /* Called after each layer that nnref runs, whose operands it may read with nnref_get. A status
     * other than NNREF_OK ends the run. */
    nnref_status (*observe)(void *context, nnref_runner *runner, const nnref_layer *layer);

    /* Loading, again */
    bool copy_file; /* nnref_model_open keeps a copy of the file, which may then change */
} nnref_options;

#ifdef __cplusplus
#define NNREF_OPTIONS                                                                              \
    [] {                                                                                           \
        nnref_options o{};                                                                         \
        o.size = sizeof o;                                                                         \
        return o;                                                                                  \
    }()
#else
#define NNREF_OPTIONS                                                                              \
    {                                                                                              \
        .size = sizeof(nnref_options)                                                              \
    }
#endif

/* ---- The library ---- */

NNREF_API const char *nnref_version(void);

/* Fails if this build, or the calling thread's floating-point modes, would change results. */
NNREF_API nnref_status nnref_selftest(nnref_error *error);

/* ---- Single operations, and graphs made of them ---- */

/* {"activation", "relu"} or {"stride", NULL, 2, {1, 2}} */
typedef struct {
    const char *name, *text;
    size_t count;
    double numbers[4];
} nnref_attribute;

typedef struct {
    const char *type;            /* as `nnref ops` lists it */
    const int *inputs, *outputs; /* positions in an array of tensors, or NNREF_OMITTED */
    size_t input_count, output_count;
    const nnref_attribute *attributes;
    size_t attribute_count;
} nnref_operation;

/* Whether nnref can run the operation on such tensors; only inputs that set a shape need data. If
 * so, each output gets its shape and its size in bytes. */
NNREF_API nnref_status nnref_supports(const nnref_operation *operation, nnref_tensor *tensors,
                                      size_t tensor_count, const nnref_options *options,
                                      nnref_error *error);
/* Runs it on the caller's buffers. Each output must have room, and gets its shape and size. */
NNREF_API nnref_status nnref_compute(const nnref_operation *operation, nnref_tensor *tensors,
                                     size_t tensor_count, const nnref_options *options,
                                     nnref_error *error);

/* Tensors with data are constants, whose data and scales the model borrows. Of the others, only
 * the inputs need shapes. Operations may come in any order. */
typedef struct {
    const nnref_tensor *tensors;
    const nnref_operation *operations;
    size_t tensor_count, operation_count;
    const int *inputs, *outputs;
    size_t input_count, output_count;
} nnref_graph;

/* ---- Models. The format is told by content. ---- */

/* The file is mapped, and must not change while the model is in use, unless `copy_file` is set. */
NNREF_API nnref_status nnref_model_open(const char *path, const nnref_options *options,
                                        nnref_model **model, nnref_error *error);
/* The model borrows the bytes. */
NNREF_API nnref_status nnref_model_load(const void *bytes, size_t size,
                                        const nnref_options *options, nnref_model **model,
                                        nnref_error *error);
NNREF_API nnref_status nnref_model_build(const nnref_graph *graph, const nnref_options *options,
                                         nnref_model **model, nnref_error *error);
NNREF_API void nnref_model_free(nnref_model *model);

/* ---- Plans. What these return lasts as long as the plan. ---- */

NNREF_API nnref_status nnref_plan_create(const nnref_model *model, const nnref_options *options,
                                         nnref_plan **plan, nnref_error *error);
NNREF_API void nnref_plan_free(nnref_plan *plan);

/* Each is NULL past the last. Only constants have data. */
NNREF_API const nnref_tensor *nnref_plan_input(const nnref_plan *plan, size_t position);
NNREF_API const nnref_tensor *nnref_plan_output(const nnref_plan *plan, size_t position);
NNREF_API const nnref_layer *nnref_plan_layer(const nnref_plan *plan, size_t position);
/* NULL if there is none of that index. */
NNREF_API const nnref_tensor *nnref_plan_tensor(const nnref_plan *plan, int index);

/* The bytes that a runner with this many threads allocates, to within a few kilobytes. A run
 * allocates more only for tensors whose shapes depend on data. */
NNREF_API size_t nnref_plan_memory(const nnref_plan *plan, size_t threads);

/* ---- Runners ---- */

NNREF_API nnref_status nnref_runner_create(const nnref_plan *plan, const nnref_options *options,
                                           nnref_runner **runner, nnref_error *error);
NNREF_API void nnref_runner_free(nnref_runner *runner);

/* Copies data of exactly the planned size into an input, a state, or a tensor that the next range
 * of layers reads. */
NNREF_API nnref_status nnref_set(nnref_runner *runner, int index, const void *data, size_t bytes,
                                 nnref_error *error);
/* Makes runs read an input from this memory, or write an output to it. NULL undoes that. Bound
 * outputs must not overlap other bound memory. */
NNREF_API nnref_status nnref_bind(nnref_runner *runner, int index, void *data, size_t bytes,
                                  nnref_error *error);
/* A tensor that is still alive: an input, an output, an operand of the last layer run, one that a
 * later layer reads, or any under keep_all. Its data lasts until more layers run. */
NNREF_API nnref_status nnref_get(nnref_runner *runner, int index, nnref_tensor *tensor,
                                 nnref_error *error);

NNREF_API nnref_status nnref_run(nnref_runner *runner, nnref_error *error);
/* Runs the layers at positions `first` up to but excluding `end`, in a plan without accelerator. */
NNREF_API nnref_status nnref_run_layers(nnref_runner *runner, size_t first, size_t end,
                                        nnref_error *error);
/* Returns recurrent state and variables to their first values. */
NNREF_API void nnref_reset(nnref_runner *runner);

#ifdef __cplusplus
}
#endif

#endif
