/* What an operation is, and what it may use. An operation's file includes only this.
 *
 * prepare checks the operands and gives the outputs their shapes. Types and scales are the front
 * end's. After a successful prepare, only data can make a run fail, and no input can make it read
 * or write out of bounds. Operations never change an input: state goes in and comes out. */
#ifndef NN_KERNELS_KERNEL_H
#define NN_KERNELS_KERNEL_H

#include "kernels/params.h"
#include "kernels/sum.h"

typedef struct nn_op nn_op;
typedef struct nn_call nn_call;

typedef enum {
    NN_REAL_LANE,    /* floats; the shadow of any type; quantized data without an integer kernel */
    NN_INTEGER_LANE, /* the typed input holds integers, and the operation has an integer kernel */
} nn_lane;

/* From an accumulator to a stored value: scale, add the zero point, clamp. */
typedef struct {
    size_t channels; /* 1, or the size of the output's last axis */
    nn_multiplier *multipliers;
    int32_t zero_point;
    int64_t low, high;
} nn_rescaler;

/* `in` and `out` can be indexed up to the operation's maximum; omitted operands are NULL. */
typedef struct {
    const nn_op *op;
    const nn_params *params;
    const nn_profile *profile;
    const nn_math *math;
    const nn_tensor *const *in; /* only constants have data, unless prepare was deferred */
    nn_tensor *const *out;
    size_t in_count, out_count;
    nn_arena *arena; /* lives as long as the prepared node */
    nn_error *error;

    /* prepare may change what follows */
    nn_lane lane;               /* only from integer to real, to decline these operands */
    const void *state;          /* handed to every call; it must not point at `in` or `out` */
    const nn_rescaler *rescale; /* likewise */
    size_t units;               /* what `run` divides among threads; 1 unless set */
    size_t scratch_bytes;       /* for each thread */
    nn_status (*run)(const nn_call *, size_t begin,
                     size_t end); /* in place of the real lane's; no fast kernel has its bits */
} nn_setup;

struct nn_call {
    const nn_op *op;
    const nn_params *params;
    const nn_profile *profile;
    const nn_math *math;
    const nn_tensor *const *in;
    nn_tensor *const *out;
    size_t in_count, out_count;
    const void *state;
    const void *fast_state; /* the state of a fast kernel */
    const nn_rescaler *rescale;
    void *scratch; /* aligned, not zeroed */
    void *shared;  /* the same, but one for all threads; only fast kernels have it */
    nn_error *error;
};

/* How a back end's result may differ from nnref's. */
typedef enum {
    NN_COMPUTES, /* by rounding */
    NN_MOVES,    /* not at all: it copies or selects values, or counts */
    NN_DECIDES,  /* by a jump, where rounding tips a comparison or a tie is broken otherwise */
    NN_SAMPLES,  /* freely: it is random */
    NN_CONTROLS, /* as its subgraphs do; the interpreter runs it */
} nn_op_kind;

enum { NN_VARIADIC = 1 << 16 };

/* Operands below `min` are required unless their bit is in `optional`. A variadic list has no
 * gaps but those. All zeros means exactly one. */
typedef struct {
    size_t min, max;
    uint64_t optional;
} nn_arity;

enum { NN_MAX_FACTORS = 3, NN_MAX_PRODUCT_INPUTS = 8 };

/* An input that is a side of a matrix product, and the axis along which it is summed. */
typedef struct {
    size_t input, length, stride;
} nn_factor;

struct nn_op {
    const char *name;
    nn_op_kind kind;
    nn_arity inputs, outputs;
    unsigned types;         /* that the typed input may have */
    size_t typed_input;     /* the input whose type picks the lane */
    unsigned packed_inputs; /* a bit for each that may be NN_PACKED */
    /* Whose dialect and formats apply. */
    nn_family family;
    /* For the manual: what it computes on quantized data, unless that is LiteRT's kernel, or, with
     * no integer kernel, the real result rounded once. */
    const char *quantized_note;
    bool reads_only_shapes; /* so it is constant wherever the shapes are */
    bool shrinks_outputs;   /* prepare gives upper bounds, and `run` lowers the dimensions */
    const void *detail;     /* for a driver that several operations share */

    nn_status (*prepare)(nn_setup *);
    /* After prepare: lists what a matrix engine would take, and returns the number. May be NULL. */
    size_t (*factors)(const nn_setup *, nn_factor *list);

    /* The real lane has one of these. Without an integer kernel it serves every type. */
    nn_real (*real_at)(const nn_call *, size_t i); /* element i of the only output */
    nn_status (*run)(const nn_call *, size_t begin, size_t end);

    /* The integer lane has at most one of these. */
    int64_t (*int_at)(const nn_call *, size_t i);         /* the value to store */
    int64_t (*accumulator_at)(const nn_call *, size_t i); /* goes through `rescale` */
    nn_status (*int_run)(const nn_call *, size_t begin, size_t end);
};

/* ---- For prepare ---- */

/* Sets an output's shape, unless that output is omitted. It refuses shapes that overflow. */
nn_status nn_set_output(nn_setup *s, size_t index, nn_shape shape);

/* Defers prepare until the input has data. An omitted or empty input needs none. */
nn_status nn_need_data(nn_setup *s, const nn_tensor *input);

/* Reads a small integer operand, such as a shape or a list of axes, deferring if need be. */
nn_status nn_read_ints(nn_setup *s, const nn_tensor *input, int64_t *values, size_t capacity,
                       size_t *count);

/* Turns an axis in [-rank, rank) into one in [0, rank). */
nn_status nn_resolve_axis(nn_setup *s, int64_t axis, int rank, int *resolved);

/* Aligns two shapes at their last axes; a 1 stretches. */
nn_status nn_broadcast(nn_setup *s, const nn_shape *a, const nn_shape *b, nn_shape *result);

/* `what` names the operand in the message. An omitted operand passes, and so does the shadow. */
nn_status nn_require_rank(nn_setup *s, const nn_tensor *t, int rank, const char *what);
nn_status nn_require_shape(nn_setup *s, const nn_tensor *t, nn_shape shape, const char *what);
nn_status nn_require_type(nn_setup *s, const nn_tensor *t, unsigned types, const char *what);
nn_status nn_require_same_type(nn_setup *s, const nn_tensor *a, const nn_tensor *b);
/* For the integer lane: 8 or 16 bits, with one scale. */
nn_status nn_require_quantized(nn_setup *s, const nn_tensor *t, const char *what);

/* The dialect of the operation's family for the typed input. */
const nn_dialect *nn_dialect_for(const nn_setup *s);

/* A rescaler into output 0 with the fused activation's clamp, and `channels` multipliers for the
 * caller to fill in. It also becomes s->rescale. */
nn_status nn_new_rescaler(nn_setup *s, size_t channels, nn_rescaler **rescaler);

/* The stored values that an activation leaves in `t`. */
void nn_activation_range(const nn_dialect *dialect, nn_activation activation, const nn_tensor *t,
                         int64_t *low, int64_t *high);

/* ---- For a run ---- */

static inline int64_t nn_rescale(const nn_rescaler *r, size_t channel, int64_t accumulator)
{
    int64_t scaled = nn_scale(accumulator, &r->multipliers[r->channels > 1 ? channel : 0]);
    return nn_clamp_int(scaled + r->zero_point, r->low, r->high);
}

/* The element of a tensor of shape `from` that element i of the broadcast shape `to` reads. */
size_t nn_broadcast_index(const nn_shape *from, const nn_shape *to, size_t i);

/* What a step is to compute. */
typedef enum {
    NN_RESULTS,      /* what the profile computes */
    NN_SHADOWS,      /* float and quantized outputs become NN_SHADOW; inputs may be that too */
    NN_ACCUMULATORS, /* output 0 becomes int64 sums before rescaling; needs accumulator_at */
} nn_goal;

#endif
