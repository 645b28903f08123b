/* The inside of a runner, for the files of interp/ alone. */
#ifndef NN_INTERP_FRAME_H
#define NN_INTERP_FRAME_H

#include "interp/planned.h"
#include "interp/runner.h"

/* Memory that grows on demand, for what the plan could not size. */
typedef struct {
    void *allocation;
    unsigned char *bytes; /* aligned */
    size_t room;
} nn_buffer;

typedef struct {
    nn_tensor tensor; /* without data until it is written */
    nn_buffer overflow;
    void *bound; /* the caller's memory, which takes the place of both */
    size_t bound_room;
} nn_slot;

/* One graph's tensors. No graph calls itself, so each needs only one frame. */
typedef struct {
    const nn_planned_graph *planned;
    size_t index;
    nn_slot *slots;
    unsigned char *arena;
    const nn_tensor **in; /* of the node being run */
    nn_tensor **out;
    nn_tensor *narrowed_in;
    nn_buffer narrowed;
    bool has_overflowed; /* some tensor has outgrown its planned place */
    bool was_called;     /* by CALL_ONCE */
} nn_frame;

struct nn_runner {
    nn_arena arena;
    nn_arena node_arena; /* for a node that is prepared when it is reached */
    const nn_plan *plan;
    nn_run_options options;
    nn_frame *frames;
    nn_slot *variables;
    nn_buffer scratch;
    uint64_t buffer_bytes, loop_turns, started_ns;
    bool is_isolated; /* inside nn_run_layer: nobody observes, and no state advances */
};

/* What it held is lost if it has to grow. */
nn_status nn_grow_buffer(nn_runner *runner, nn_buffer *buffer, size_t bytes, nn_error *error);
void nn_drop_buffer(nn_runner *runner, nn_buffer *buffer);

/* Gives a value this shape, and memory for it. */
nn_status nn_place_value(nn_runner *runner, nn_frame *frame, int id, const nn_shape *shape,
                         nn_error *error);
/* The same, and copies the tensor's data there. */
nn_status nn_assign_value(nn_runner *runner, nn_frame *frame, int id, const nn_tensor *from,
                          nn_error *error);
nn_status nn_assign_variable(nn_runner *runner, nn_slot *variable, const nn_tensor *from,
                             nn_error *error);

/* Starts the count of loop turns and the clock. */
void nn_start_run(nn_runner *runner);
/* Fails if the run was cancelled or is out of time. */
nn_status nn_check_progress(const nn_runner *runner, nn_error *error);
nn_status nn_run_frame(nn_runner *runner, nn_frame *frame, size_t first, size_t end,
                       nn_error *error);

#endif
