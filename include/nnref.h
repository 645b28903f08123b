/* nnref: a reference interpreter for neural networks.
 *
 * Load a model, make a plan for it, and give each thread a runner. The library never prints, exits
 * or aborts. A call that can fail returns a status and, unless `error` is NULL, describes it there. */
#ifndef NNREF_H
#define NNREF_H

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

#define NNREF_VERSION "0.1.0"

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

typedef enum {
    NNREF_FLOAT32, NNREF_FLOAT16, NNREF_BFLOAT16, NNREF_FLOAT64, NNREF_INT8, NNREF_UINT8, NNREF_INT16,
    NNREF_UINT16, NNREF_INT32, NNREF_UINT32, NNREF_INT64, NNREF_UINT64, NNREF_BOOL, NNREF_OTHER_TYPE
} nnref_type;

enum { NNREF_MAX_RANK = 16 };

/* Dense and row-major. real = (stored - zero_point) * scale; the scale is 0 if it is not quantized. */
typedef struct {
    const char *name;
    nnref_type type;
    int rank;
    size_t dims[NNREF_MAX_RANK];
    float scale;
    int32_t zero_point;
    const void *data;
    size_t bytes;
} nnref_tensor;

typedef struct nnref_model nnref_model;   /* immutable */
typedef struct nnref_plan nnref_plan;     /* immutable; needs its model */
typedef struct nnref_runner nnref_runner; /* for one thread at a time; needs its plan */

/* The library's own version, which may be newer than NNREF_VERSION. */
NNREF_API const char *nnref_version(void);

/* The file is mapped, and must not change while the model is in use. */
NNREF_API nnref_status nnref_model_open(const char *path, nnref_model **model, nnref_error *error);
NNREF_API void nnref_model_free(nnref_model *model);
NNREF_API size_t nnref_input_count(const nnref_model *model);
NNREF_API size_t nnref_output_count(const nnref_model *model);

/* `profile` names a built-in arithmetic; NULL means the model's default. */
NNREF_API nnref_status nnref_plan_create(const nnref_model *model, const char *profile, nnref_plan **plan, nnref_error *error);
NNREF_API void nnref_plan_free(nnref_plan *plan);

NNREF_API nnref_status nnref_runner_create(const nnref_plan *plan, nnref_runner **runner, nnref_error *error);
NNREF_API void nnref_runner_free(nnref_runner *runner);

/* Describe an input or an output as it is now. The data lasts until the next run. */
NNREF_API nnref_status nnref_get_input(nnref_runner *runner, size_t index, nnref_tensor *tensor, nnref_error *error);
NNREF_API nnref_status nnref_get_output(nnref_runner *runner, size_t index, nnref_tensor *tensor, nnref_error *error);

/* Copies an input's data, which must have exactly its size. */
NNREF_API nnref_status nnref_set_input(nnref_runner *runner, size_t index, const void *data, size_t bytes, nnref_error *error);
NNREF_API nnref_status nnref_run(nnref_runner *runner, nnref_error *error);
/* Returns recurrent state and variables to their first values. */
NNREF_API void nnref_reset(nnref_runner *runner);

#ifdef __cplusplus
}
#endif

#endif
