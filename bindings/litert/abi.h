/* The few fields of LiteRT's C structs that a delegate needs, so that it builds with no LiteRT
 * header. The layout is that of 64-bit targets. */
#ifndef NN_BINDINGS_LITERT_ABI_H
#define NN_BINDINGS_LITERT_ABI_H

#include <stddef.h>
#include <stdint.h>

enum { LITERT_OK, LITERT_ERROR };
enum { LITERT_MAPPED = 1 };         /* a tensor's allocation: its data is in the model's file */
enum { LITERT_DELEGATE_CODE = 51 }; /* a node's builtin code */

typedef struct {
    int count;
    int items[];
} litert_list;

typedef struct {
    int type;
    void *data;
    litert_list *dims;
    float scale;
    int32_t zero_point;
    int allocation;
    size_t bytes;
    unsigned char unused[64];
} litert_tensor;

typedef struct {
    litert_list *inputs, *outputs;
    void *unused[2];
    void *kernel; /* what `init` returned */
} litert_node;

typedef struct litert_context litert_context;

typedef struct {
    void *(*init)(litert_context *, const char *partition, size_t);
    void (*free)(litert_context *, void *kernel);
    int (*prepare)(litert_context *, litert_node *);
    int (*invoke)(litert_context *, litert_node *);
    void *unused;
    int32_t builtin_code;
    const char *name;
    int version;
    void *more[3];
} litert_registration;

typedef struct litert_delegate {
    void *data;
    int (*prepare)(litert_context *, struct litert_delegate *);
    void *unused[5];
} litert_delegate;

typedef struct {
    litert_delegate *delegate;
    litert_list *nodes, *inputs, *outputs;
} litert_partition;

struct litert_context {
    size_t tensor_count;
    int (*get_execution_plan)(litert_context *, litert_list **);
    litert_tensor *tensors;
    void *unused;
    int (*resize_tensor)(litert_context *, litert_tensor *, litert_list *dims); /* frees `dims` */
    void (*report_error)(litert_context *, const char *format, ...);
    void *more;
    int (*get_node)(litert_context *, int index, litert_node **, litert_registration **);
    int (*replace_nodes)(litert_context *, litert_registration, const litert_list *,
                         litert_delegate *);
};

_Static_assert(sizeof(litert_tensor) == 112 && sizeof(litert_registration) == 88 &&
                   sizeof(litert_delegate) == 56 && offsetof(litert_context, replace_nodes) == 64,
               "LiteRT's layout on 64-bit targets");

#endif
