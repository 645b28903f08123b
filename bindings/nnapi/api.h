/* The objects behind the C API's handles. Each keeps alive those that it was made from, so the
 * caller may free them in any order. */
#ifndef NN_BINDINGS_NNAPI_API_H
#define NN_BINDINGS_NNAPI_API_H

#include "interp/nnapi/graph.h"
#include "interp/runner.h"

#include <pthread.h>
#include <stdatomic.h>

/* ---- Results ---- */

/* Logs the reason if NNREF_LOG is set. */
void nn_api_log(const char *function, int code, const char *format, ...) NN_PRINTF(3, 4);
/* The ResultCode for a status, which is logged unless it is NN_OK. */
int nn_api_result(const char *function, nn_status status, const nn_error *error);

#define NN_REFUSE(code, ...)                                                                       \
    (nn_api_log(__func__, ANEURALNETWORKS_##code, __VA_ARGS__), ANEURALNETWORKS_##code)
#define NN_REFUSE_UNLESS(condition, code, ...)                                                     \
    do {                                                                                           \
        if (!(condition))                                                                          \
            return NN_REFUSE(code, __VA_ARGS__);                                                   \
    } while (0)
#define NN_NOT_NULL(condition)                                                                     \
    NN_REFUSE_UNLESS(condition, UNEXPECTED_NULL, "a required pointer is NULL")
#define NN_ALLOCATED(pointer) NN_REFUSE_UNLESS(pointer, OUT_OF_MEMORY, "out of memory")
#define NN_RESULT(call, error) nn_api_result(__func__, call, error)
#define NN_PASS_ON(call)                                                                           \
    do {                                                                                           \
        int nn_code = (call);                                                                      \
        if (nn_code != ANEURALNETWORKS_NO_ERROR)                                                   \
            return nn_code;                                                                        \
    } while (0)

/* ---- Counted references ---- */

/* The first member of each object. */
typedef struct {
    atomic_size_t holders;
    void (*destroy)(void *object); /* frees what the object owns */
} nn_counted;

/* A zeroed object with one holder, or NULL. */
void *nn_api_create(size_t size, void (*destroy)(void *object));
void *nn_api_hold(const void *object);
void nn_api_drop(const void *object); /* takes NULL */

typedef struct {
    const void **objects;
    size_t count;
} nn_holdings;

nn_status nn_api_hold_in(nn_holdings *holdings, const void *object, nn_arena *arena,
                         nn_error *error);
void nn_api_drop_all(const nn_holdings *holdings);

/* ---- Devices, models and compilations ---- */

struct ANeuralNetworksDevice {
    const char *name;
    nn_format precision;
    bool fuses; /* its floats are those of the profile fma */
};

extern const ANeuralNetworksDevice nn_api_devices[3];

int nn_api_check_devices(const ANeuralNetworksDevice *const *devices, uint32_t count);

struct ANeuralNetworksModel {
    nn_counted counted;
    nn_arena arena;
    nn_nnapi_graph graph;
    nn_holdings holdings; /* memories and models */
    enum { NN_MODEL_OPEN, NN_MODEL_FINISHED, NN_MODEL_INVALID } state;
};

/* The model lowered and planned for one combination of input shapes, scalars and omissions. */
typedef struct {
    nn_counted counted;
    nn_arena arena;
    nn_nnapi_graph graph;
    nn_model *model;
    nn_plan *plan;
    nn_runner *idle_runners[8]; /* under the compilation's lock */
    size_t idle_count;
} nn_variant;

enum { NN_MAX_VARIANTS = 16 };

struct ANeuralNetworksCompilation {
    nn_counted counted;
    const ANeuralNetworksModel *model;
    const ANeuralNetworksDevice *device;
    bool names_one_device;
    uint64_t timeout_ns;
    enum { NN_COMPILATION_OPEN, NN_COMPILATION_FINISHED, NN_COMPILATION_FAILED } state;
    atomic_ulong next_dump;

    pthread_mutex_t lock;
    nn_variant *variants[NN_MAX_VARIANTS]; /* the last one used comes first */
};

#define NN_REQUIRE_COMPILED(compilation)                                                           \
    NN_REFUSE_UNLESS((compilation)->state == NN_COMPILATION_FINISHED, BAD_STATE,                   \
                     "the compilation is not finished")
#define NN_NEEDS_ONE_DEVICE "this needs a compilation that was created for exactly one device"

/* Finds the operations that no execution could run. `supported`, unless NULL, gets an entry for
 * each operation; otherwise the first such operation is an error. */
nn_status nn_api_probe(const nn_nnapi_graph *graph, const ANeuralNetworksDevice *device,
                       bool *supported, nn_error *error);

/* The variant for these inputs, which the caller must drop. */
nn_status nn_api_find_variant(ANeuralNetworksCompilation *compilation,
                              const nn_nnapi_operand *arguments, nn_variant **variant,
                              nn_error *error);
nn_status nn_api_borrow_runner(ANeuralNetworksCompilation *compilation, nn_variant *variant,
                               nn_runner **runner, nn_error *error);
void nn_api_return_runner(ANeuralNetworksCompilation *compilation, nn_variant *variant,
                          nn_runner *runner);

/* ---- Memories ---- */

typedef struct {
    const ANeuralNetworksCompilation *compilation;
    bool is_output;
    uint32_t index;
} nn_memory_role;

/* The input or output of the model that a role names. */
nn_status nn_api_find_port(const nn_memory_role *role, const nn_nnapi_operand **operand,
                           nn_error *error);

struct ANeuralNetworksMemoryDesc {
    nn_counted counted;
    nn_arena arena;
    nn_memory_role *roles; /* it holds their compilations */
    size_t role_count;
    nn_nnapi_operand operand; /* the shape that is known, and with any role the type */
    bool is_finished;
};

struct ANeuralNetworksMemory {
    nn_counted counted;
    unsigned char *bytes;
    size_t size;
    bool has_contents, is_writable; /* a mapping has contents if it can be read */

    void *mapping; /* of a file; it starts at a page */
    size_t mapping_size;

    const ANeuralNetworksMemoryDesc *desc; /* otherwise */
    nn_shape shape;                        /* of its contents */
};

/* Checks that the memory may be used so. `role` is NULL for a model's constant. */
nn_status nn_api_check_region(const ANeuralNetworksMemory *memory, const nn_memory_role *role,
                              size_t offset, size_t length, nn_error *error);
/* Replaces the contents of a memory that came from a descriptor. */
nn_status nn_api_fill_memory(ANeuralNetworksMemory *memory, const nn_shape *shape, const void *data,
                             nn_error *error);

/* ---- Executions ---- */

/* An input or output of an execution. */
typedef struct {
    bool is_set, is_omitted;
    nn_nnapi_operand operand; /* with the dimensions that the caller added */
    void *buffer;
    size_t length;
    ANeuralNetworksMemory *memory; /* held; one from a descriptor has no `buffer` */

    nn_shape result_shape;
    bool is_too_small;
} nn_argument;

enum { NN_PREPARING, NN_COMPUTING, NN_COMPLETED };

struct ANeuralNetworksExecution {
    nn_counted counted;
    ANeuralNetworksCompilation *compilation;
    nn_argument *inputs, *outputs; /* one array */
    size_t input_count, output_count;
    bool allows_padding, is_reusable, measures_time;
    uint64_t timeout_ns, loop_timeout_ns;

    atomic_int state;
    int result;
    uint64_t started_ns;
    uint64_t durations[ANEURALNETWORKS_FENCED_DURATION_IN_DRIVER + 1];
};

/* Makes the execution one that is computing. After success, nn_api_complete must follow. */
int nn_api_begin(ANeuralNetworksExecution *execution);
/* Runs it, within `timeout_ns` from now unless that is 0. */
int nn_api_compute(ANeuralNetworksExecution *execution, uint64_t timeout_ns);
int nn_api_complete(ANeuralNetworksExecution *execution, int result);

/* Runs a runner whose inputs are set, and dumps the run into a new folder in `folder`. */
nn_status nn_api_run_and_dump(ANeuralNetworksCompilation *compilation, const nn_variant *variant,
                              nn_runner *runner, nn_run_options options, const char *folder,
                              nn_error *error);

#endif
