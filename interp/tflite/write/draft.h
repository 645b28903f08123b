/* A .tflite file with changes noted beside its tables, and how it is written out.
 *
 * Usually the new tables go in front of the old bytes and point into them, so whatever is not
 * changed stays exactly as it was. A standalone file gets copies of only what its layers use. */
#ifndef NN_INTERP_TFLITE_WRITE_DRAFT_H
#define NN_INTERP_TFLITE_WRITE_DRAFT_H

#include "interp/rewrite.h"
#include "interp/tflite/schema.h"
#include "interp/tflite/write/flatbuffer_writer.h"

/* Whatever is not NULL overrides `source`, which is absent for a new tensor. */
typedef struct {
    nn_fb_table source;
    const char *name;
    const nn_shape *shape;
    const nn_quant *quant;
    const nn_tensor *contents; /* its type, and its data if it has any */
    int block_operands[2]; /* while it is written: the new numbers of its scales and zero points */
} nn_draft_tensor;

typedef struct nn_draft_op nn_draft_op;
struct nn_draft_op {
    nn_fb_table source;
    nn_ids in, out, intermediates; /* tensor indices */
    bool is_dropped, is_changed;
    int version; /* if not 0, the operator becomes `builtin` at this version */
    int builtin;
    int options_type;  /* if not 0, it gets empty options of this type */
    nn_draft_op *next; /* a new one to follow it */
};

typedef struct {
    nn_fb_table source;
    nn_draft_tensor *tensors;
    nn_draft_op *ops;
    size_t tensor_count, op_count;
    nn_ids inputs, outputs;
    bool is_changed;
    int *numbers; /* each tensor's index in the new file, once the graph is written */
} nn_draft_graph;

/* One of the model's lists of tables, as the new file will have it. */
typedef struct {
    nn_fb_vector source;
    int *numbers; /* by old index: the new one, or -1 */
    nn_fb_address *tables;
    size_t count;
} nn_draft_list;

typedef struct {
    nn_fb file;
    nn_fb_table root;
    nn_draft_graph *graphs;
    size_t graph_count;
    bool standalone;
    bool has_new_ports;   /* the main graph's; signatures and metadata must follow */
    bool needs_signature; /* even if the original has none */
    bool lost_fields;
    nn_arena *arena;
    nn_error *error;

    nn_fb_writer writer;
    nn_draft_list buffers, codes;
    int *graph_numbers; /* likewise */
    size_t *graph_queue, queued;
} nn_draft;

nn_status nn_draft_open(nn_draft *d, const nn_model *model, nn_arena *arena, nn_error *error);
nn_status nn_draft_write(nn_draft *d, nn_model_file *file);

/* ---- Among the files that write it ---- */

/* A table's fields below `count`, noting if it has more. */
nn_fb_fields nn_draft_fields(nn_draft *d, nn_fb_table table, int count);
/* A link to one of a table's vectors: to the old one, or in a standalone file to a copy. */
nn_fb_field nn_draft_vector(nn_draft *d, nn_fb_table table, int slot, size_t element_size);
nn_fb_field nn_draft_put(nn_draft *d, const nn_fb_fields *fields);
nn_status nn_draft_append(nn_draft *d, nn_draft_list *list, nn_fb_address table, int *number);
/* A vector with the bytes that a table keeps outside the FlatBuffer, if it does. */
nn_status nn_draft_outside(nn_draft *d, nn_fb_table table, int offset_slot, nn_fb_field *link);
nn_fb_field nn_draft_indices(nn_draft *d, const nn_draft_graph *g, nn_ids tensors);
/* A subgraph's index in the new file. Asking for it has it written. */
nn_status nn_draft_graph_number(nn_draft *d, int64_t graph, int *number);

nn_status nn_draft_put_tensor(nn_draft *d, const nn_draft_tensor *t, nn_fb_address *table);
nn_status nn_draft_put_op(nn_draft *d, const nn_draft_graph *g, const nn_draft_op *op,
                          nn_fb_address *table);
nn_status nn_draft_put_signatures(nn_draft *d, nn_fb_field *link);
nn_status nn_draft_put_metadata(nn_draft *d, nn_fb_field *link);

#endif
