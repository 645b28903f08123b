/* Writes a draft's operators, with their codes and options. */
#include "interp/tflite/write/draft.h"

enum { OP_DEBUG_INDEX = TFL_OP_OPTIONS2 + 1, OP_SLOTS };
enum { LAST_OLD_BUILTIN = 127 };

enum {
    CONCAT_EMBEDDINGS_OPTIONS = 3,
    FULLY_CONNECTED_OPTIONS = 8,
    CALL_OPTIONS = 16,
    RESHAPE_OPTIONS = 17,
    SQUEEZE_OPTIONS = 30,
    IF_OPTIONS = 92,
    WHILE_OPTIONS = 93,
    CALL_ONCE_OPTIONS = 103,
    VAR_HANDLE_OPTIONS = 111,
    BUCKETIZE_OPTIONS = 115,
    LAST_OPTIONS = 126,
    SCATTER_OPTIONS = TFL_SECOND_UNION + 7,
    PAD_OPTIONS = TFL_SECOND_UNION + 10,
    PADDED_WINDOW_OPTIONS = TFL_SECOND_UNION + 13,
    GATHER_OPTIONS = TFL_SECOND_UNION + 16,
    DILATE_OPTIONS = TFL_SECOND_UNION + 18,
    REDUCE_WINDOW_OPTIONS = TFL_SECOND_UNION + 20,
    COMPOSITE_OPTIONS = TFL_SECOND_UNION + 21,
};

/* The fields of options that are more than a number to copy. */
enum { SUBGRAPH_INDEX = 0 };
static const struct {
    int options, slot;
    size_t element_size; /* of a vector, or SUBGRAPH_INDEX */
} references[] = {
    {CONCAT_EMBEDDINGS_OPTIONS, 1, 4},
    {CONCAT_EMBEDDINGS_OPTIONS, 2, 4},
    {FULLY_CONNECTED_OPTIONS, 5, 1},
    {CALL_OPTIONS, 0, SUBGRAPH_INDEX},
    {RESHAPE_OPTIONS, 0, 4},
    {SQUEEZE_OPTIONS, 0, 4},
    {IF_OPTIONS, 0, SUBGRAPH_INDEX},
    {IF_OPTIONS, 1, SUBGRAPH_INDEX},
    {WHILE_OPTIONS, 0, SUBGRAPH_INDEX},
    {WHILE_OPTIONS, 1, SUBGRAPH_INDEX},
    {CALL_ONCE_OPTIONS, 0, SUBGRAPH_INDEX},
    {VAR_HANDLE_OPTIONS, 0, 1},
    {VAR_HANDLE_OPTIONS, 1, 1},
    {BUCKETIZE_OPTIONS, 0, 4},
    {SCATTER_OPTIONS, 1, 8},
    {SCATTER_OPTIONS, 2, 8},
    {SCATTER_OPTIONS, 3, 8},
    {SCATTER_OPTIONS, 6, SUBGRAPH_INDEX},
    {PAD_OPTIONS, 0, 8},
    {PAD_OPTIONS, 1, 8},
    {PAD_OPTIONS, 2, 8},
    {PADDED_WINDOW_OPTIONS, 0, 8},
    {PADDED_WINDOW_OPTIONS, 1, 8},
    {PADDED_WINDOW_OPTIONS, 2, 8},
    {PADDED_WINDOW_OPTIONS, 3, 8},
    {PADDED_WINDOW_OPTIONS, 4, 8},
    {PADDED_WINDOW_OPTIONS, 5, SUBGRAPH_INDEX},
    {GATHER_OPTIONS, 0, 8},
    {GATHER_OPTIONS, 1, 8},
    {GATHER_OPTIONS, 2, 8},
    {GATHER_OPTIONS, 4, 8},
    {COMPOSITE_OPTIONS, 0, 1},
    {COMPOSITE_OPTIONS, 1, SUBGRAPH_INDEX},
    {COMPOSITE_OPTIONS, 2, 1},
};

static bool can_copy(int type)
{
    bool is_known = type <= LAST_OPTIONS || type == DILATE_OPTIONS || type == REDUCE_WINDOW_OPTIONS;
    for (size_t k = 0; k < NN_LENGTH(references); k++)
        is_known |= references[k].options == type;
    return is_known;
}

static nn_status copy_options(nn_draft *d, nn_fb_table op, int type_slot, nn_fb_field *link)
{
    nn_fb_table source = nn_fb_child(op, type_slot + 1);
    int type = nn_fb_u8(op, type_slot, 0);
    *link = nn_fb_link(type ? (nn_fb_address)source.at : 0);
    if (link->size == 0 || !d->standalone)
        return NN_OK;
    type += type_slot == TFL_OP_OPTIONS2_TYPE ? TFL_SECOND_UNION : 0;
    if (!can_copy(type))
        return nn_fail(d->error, NN_UNSUPPORTED,
                       "nnref cannot copy an operator's options of type %d",
                       type % TFL_SECOND_UNION);

    nn_fb_fields fields = nn_draft_fields(d, source, NN_FB_MAX_SLOTS);
    for (size_t k = 0; k < NN_LENGTH(references); k++) {
        int slot = references[k].slot, graph;
        if (references[k].options != type)
            continue;
        if (references[k].element_size != SUBGRAPH_INDEX) {
            fields.slot[slot] = nn_draft_vector(d, source, slot, references[k].element_size);
            continue;
        }
        NN_TRY(nn_draft_graph_number(d, nn_fb_i32(source, slot, 0), &graph));
        fields.slot[slot] = nn_fb_scalar(4, graph);
    }
    *link = nn_draft_put(d, &fields);
    return NN_OK;
}

static nn_status put_code(nn_draft *d, const nn_draft_op *op, int *number)
{
    nn_fb_fields fields = {0};
    fields.slot[TFL_CODE_OLD_BUILTIN] =
        nn_fb_scalar(1, op->builtin < LAST_OLD_BUILTIN ? op->builtin : LAST_OLD_BUILTIN);
    fields.slot[TFL_CODE_BUILTIN] = nn_fb_scalar(4, op->builtin);
    fields.slot[TFL_CODE_VERSION] = nn_fb_scalar(4, op->version);
    return nn_draft_append(d, &d->codes, nn_fb_put_table(&d->writer, &fields), number);
}

static nn_status copy_code(nn_draft *d, nn_fb_table op, int *number)
{
    uint32_t index = nn_fb_u32(op, TFL_OP_CODE_INDEX, 0);
    NN_REQUIRE(d, index < d->codes.source.count, "there is no operator code %u", (unsigned)index);
    if (d->codes.numbers[index] < 0) {
        nn_fb_table source = nn_fb_table_at(d->codes.source, index);
        nn_fb_fields fields = nn_draft_fields(d, source, TFL_CODE_BUILTIN + 1);
        fields.slot[TFL_CODE_CUSTOM] = nn_draft_vector(d, source, TFL_CODE_CUSTOM, 1);
        NN_TRY(nn_draft_append(d, &d->codes, nn_fb_put_table(&d->writer, &fields),
                               &d->codes.numbers[index]));
    }
    *number = d->codes.numbers[index];
    return NN_OK;
}

static nn_status copy_op_fields(nn_draft *d, nn_fb_table source, nn_fb_fields *fields)
{
    *fields = nn_draft_fields(d, source, OP_SLOTS);
    NN_TRY(copy_options(d, source, TFL_OP_OPTIONS_TYPE, &fields->slot[TFL_OP_OPTIONS]));
    NN_TRY(copy_options(d, source, TFL_OP_OPTIONS2_TYPE, &fields->slot[TFL_OP_OPTIONS2]));
    fields->slot[TFL_OP_MUTATING_INPUTS] = nn_draft_vector(d, source, TFL_OP_MUTATING_INPUTS, 1);
    fields->slot[TFL_OP_CUSTOM_OPTIONS] = nn_draft_vector(d, source, TFL_OP_CUSTOM_OPTIONS, 1);
    fields->slot[TFL_OP_LARGE_CUSTOM_OFFSET].size = fields->slot[TFL_OP_LARGE_CUSTOM_SIZE].size = 0;
    if (d->standalone)
        fields->slot[OP_DEBUG_INDEX].size = 0;
    return nn_draft_outside(d, source, TFL_OP_LARGE_CUSTOM_OFFSET,
                            &fields->slot[TFL_OP_CUSTOM_OPTIONS]);
}

nn_status nn_draft_put_op(nn_draft *d, const nn_draft_graph *g, const nn_draft_op *op,
                          nn_fb_address *table)
{
    *table = (nn_fb_address)op->source.at;
    if (!op->is_changed && !d->standalone)
        return NN_OK;
    nn_fb_fields fields = {0};
    int code;
    if (op->source.at)
        NN_TRY(copy_op_fields(d, op->source, &fields));
    NN_TRY(op->version ? put_code(d, op, &code) : copy_code(d, op->source, &code));
    fields.slot[TFL_OP_CODE_INDEX] = nn_fb_scalar(4, code);
    fields.slot[TFL_OP_INPUTS] = nn_draft_indices(d, g, op->in);
    fields.slot[TFL_OP_OUTPUTS] = nn_draft_indices(d, g, op->out);
    fields.slot[TFL_OP_INTERMEDIATES] =
        op->intermediates.count > 0 ? nn_draft_indices(d, g, op->intermediates) : nn_fb_link(0);
    if (op->options_type) {
        fields.slot[TFL_OP_OPTIONS_TYPE] = nn_fb_scalar(1, op->options_type);
        fields.slot[TFL_OP_OPTIONS] = nn_draft_put(d, &(nn_fb_fields){0});
    }
    *table = nn_fb_put_table(&d->writer, &fields);
    return NN_OK;
}
