/* How fallible calls report: a status, and a message in the caller's record. */
#ifndef NN_BASE_ERROR_H
#define NN_BASE_ERROR_H

#include "base/newlib.h"

#if defined(__GNUC__) && !defined(_WIN32)
#define NN_PRINTF(string, first) __attribute__((format(printf, string, first)))
#else
#define NN_PRINTF(string, first)
#endif

#define NN_LENGTH(array) (sizeof(array) / sizeof((array)[0]))

typedef enum {
    NN_OK,
    NN_INVALID,     /* the model, the data or the request is wrong */
    NN_UNSUPPORTED, /* it may be sound, but nnref cannot do it */
    NN_NO_MEMORY,
    NN_LIMIT, /* past a documented limit */
    NN_IO,
    NN_CANCELLED,
    NN_TIMEOUT,
    NN_DEFERRED, /* from prepare only: ask again when the inputs hold data */
} nn_status;

typedef struct {
    nn_status status;
    int layer, tensor; /* as numbered in the user's file, or -1 */
    char message[512];
} nn_error;

void nn_error_set(nn_error *error, nn_status status, const char *format, ...) NN_PRINTF(3, 4);

/* Puts "context: " in front of the message, and returns the error's status. */
nn_status nn_error_within(nn_error *error, const char *format, ...) NN_PRINTF(2, 3);

/* A macro, so that compilers and analysers see which status comes back. */
#define nn_fail(error, status, ...) (nn_error_set(error, status, __VA_ARGS__), (nn_status)(status))
#define nn_out_of_memory(error) nn_fail(error, NN_NO_MEMORY, "out of memory")

#define NN_CHECK(error, condition, ...)                                                            \
    do {                                                                                           \
        if (!(condition))                                                                          \
            return nn_fail(error, NN_INVALID, __VA_ARGS__);                                        \
    } while (0)

/* The same, for any context that has an `error` member. */
#define NN_REQUIRE(context, condition, ...) NN_CHECK((context)->error, condition, __VA_ARGS__)

#define NN_TRY(call)                                                                               \
    do {                                                                                           \
        nn_status nn_tried = (call);                                                               \
        if (nn_tried != NN_OK)                                                                     \
            return nn_tried;                                                                       \
    } while (0)

#endif
