/* Puts a draft's graphs and tables in front of the old bytes. */
#include "interp/tflite/write/draft.h"

enum { MODEL_EXTERNAL_GROUPS = TFL_MODEL_SIGNATURES + 1, MODEL_EXTERNAL_BUFFERS, MODEL_SLOTS };
enum { GRAPH_DEBUG_INDEX = TFL_GRAPH_NAME + 1, GRAPH_SLOTS };

static nn_status unnumbered(nn_draft *d, size_t count, int **numbers)
{
    NN_NEW(d->arena, d->error, *numbers, count);
    for (size_t k = 0; k < count; k++)
        (*numbers)[k] = -1;
    return NN_OK;
}

static nn_status open_list(nn_draft *d, int slot, nn_draft_list *list)
{
    list->source = nn_fb_list(d->root, slot, 4);
    NN_TRY(unnumbered(d, list->source.count, &list->numbers));
    for (size_t k = 0; !d->standalone && k < list->source.count; k++)
        NN_TRY(nn_draft_append(d, list, (nn_fb_address)nn_fb_table_at(list->source, k).at,
                               &list->numbers[k]));
    return NN_OK;
}

static nn_status put_tensor(nn_draft *d, nn_draft_graph *g, int index, nn_draft_list *list);

/* No operator lists the scales and zero points of blocks, so they go with their weights. */
static nn_status put_block_operands(nn_draft *d, nn_draft_graph *g, nn_draft_tensor *t,
                                    nn_draft_list *list)
{
    nn_fb_table quant = nn_fb_child(t->source, TFL_TENSOR_QUANTIZATION);
    if (!d->standalone || nn_fb_u8(quant, TFL_QUANT_DETAILS_TYPE, 0) != TFL_BLOCKWISE)
        return NN_OK;
    for (int slot = 0; slot < 2; slot++) {
        int index = t->block_operands[slot] =
            nn_fb_i32(nn_fb_child(quant, TFL_QUANT_DETAILS), slot, 0);
        if (index < 0)
            continue;
        NN_REQUIRE(d,
                   (size_t)index < g->tensor_count &&
                       nn_fb_u8(nn_fb_child(g->tensors[index].source, TFL_TENSOR_QUANTIZATION),
                                TFL_QUANT_DETAILS_TYPE, 0) != TFL_BLOCKWISE,
                   "a tensor's blocks have no scales");
        NN_TRY(put_tensor(d, g, index, list));
        t->block_operands[slot] = g->numbers[index];
    }
    return NN_OK;
}

static nn_status put_tensor(nn_draft *d, nn_draft_graph *g, int index, nn_draft_list *list)
{
    nn_fb_address table;
    if (index == NN_OMITTED || g->numbers[index] >= 0)
        return NN_OK;
    nn_draft_tensor t = g->tensors[index];
    NN_TRY(put_block_operands(d, g, &t, list));
    NN_TRY(nn_draft_put_tensor(d, &t, &table));
    return nn_draft_append(d, list, table, &g->numbers[index]);
}

static nn_status put_tensors(nn_draft *d, nn_draft_graph *g, nn_ids indices, nn_draft_list *list)
{
    for (size_t k = 0; k < indices.count; k++)
        NN_TRY(put_tensor(d, g, indices.id[k], list));
    return NN_OK;
}

static nn_status put_ops(nn_draft *d, nn_draft_graph *g, nn_draft_list *tensors, nn_draft_list *ops)
{
    for (size_t k = 0; k < g->op_count; k++)
        for (const nn_draft_op *op = &g->ops[k]; op && !op->is_dropped; op = op->next) {
            nn_fb_address table;
            int number;
            NN_TRY(put_tensors(d, g, op->in, tensors));
            NN_TRY(put_tensors(d, g, op->intermediates, tensors));
            NN_TRY(put_tensors(d, g, op->out, tensors));
            NN_TRY(nn_draft_put_op(d, g, op, &table));
            NN_TRY(nn_draft_append(d, ops, table, &number));
        }
    return NN_OK;
}

static nn_fb_field put_list(nn_draft *d, const nn_draft_list *list)
{
    return nn_fb_link(nn_fb_put_links(&d->writer, list->tables, list->count));
}

static nn_status put_graph(nn_draft *d, nn_draft_graph *g, nn_fb_address *table)
{
    *table = (nn_fb_address)g->source.at;
    if (!g->is_changed && !d->standalone)
        return NN_OK;
    nn_draft_list tensors = {0}, ops = {0};
    NN_TRY(unnumbered(d, g->tensor_count, &g->numbers));
    for (size_t k = 0; !d->standalone && k < g->tensor_count; k++)
        NN_TRY(put_tensor(d, g, (int)k, &tensors));
    NN_TRY(put_tensors(d, g, g->inputs, &tensors));
    NN_TRY(put_ops(d, g, &tensors, &ops));
    NN_TRY(put_tensors(d, g, g->outputs, &tensors));

    nn_fb_fields fields = nn_draft_fields(d, g->source, GRAPH_SLOTS);
    fields.slot[TFL_GRAPH_TENSORS] = put_list(d, &tensors);
    fields.slot[TFL_GRAPH_INPUTS] = nn_draft_indices(d, g, g->inputs);
    fields.slot[TFL_GRAPH_OUTPUTS] = nn_draft_indices(d, g, g->outputs);
    fields.slot[TFL_GRAPH_OPERATORS] = put_list(d, &ops);
    fields.slot[TFL_GRAPH_NAME] = nn_draft_vector(d, g->source, TFL_GRAPH_NAME, 1);
    if (d->standalone)
        fields.slot[GRAPH_DEBUG_INDEX].size = 0;
    *table = nn_fb_put_table(&d->writer, &fields);
    return NN_OK;
}

static nn_status put_graphs(nn_draft *d, nn_draft_list *graphs)
{
    int number;
    NN_TRY(unnumbered(d, d->graph_count, &d->graph_numbers));
    NN_NEW(d->arena, d->error, d->graph_queue, d->graph_count);
    for (size_t k = 0; k < (d->standalone ? 1 : d->graph_count); k++)
        NN_TRY(nn_draft_graph_number(d, (int64_t)k, &number));
    for (size_t k = 0; k < d->queued; k++) {
        nn_fb_address table;
        NN_TRY(put_graph(d, &d->graphs[d->graph_queue[k]], &table));
        NN_TRY(nn_draft_append(d, graphs, table, &number));
    }
    return NN_OK;
}

static nn_status put_model(nn_draft *d, nn_fb_address *table)
{
    static const struct {
        int slot;
        size_t element_size;
    } kept[] = {{TFL_MODEL_DESCRIPTION, 1},
                {TFL_MODEL_METADATA_BUFFER, 4},
                {MODEL_EXTERNAL_GROUPS, 4},
                {MODEL_EXTERNAL_BUFFERS, 4}};
    nn_draft_list graphs = {0};
    int empty;
    NN_TRY(open_list(d, TFL_MODEL_BUFFERS, &d->buffers));
    NN_TRY(open_list(d, TFL_MODEL_OPERATOR_CODES, &d->codes));
    if (d->buffers.count == 0) /* buffer 0 stands for "no data" */
        NN_TRY(nn_draft_append(d, &d->buffers, nn_fb_put_table(&d->writer, &(nn_fb_fields){0}),
                               &empty));
    NN_TRY(put_graphs(d, &graphs));

    nn_fb_fields fields = nn_draft_fields(d, d->root, MODEL_SLOTS);
    for (size_t k = 0; k < NN_LENGTH(kept); k++)
        fields.slot[kept[k].slot] =
            d->standalone ? nn_fb_link(0)
                          : nn_draft_vector(d, d->root, kept[k].slot, kept[k].element_size);
    NN_TRY(nn_draft_put_signatures(d, &fields.slot[TFL_MODEL_SIGNATURES]));
    NN_TRY(nn_draft_put_metadata(d, &fields.slot[TFL_MODEL_METADATA]));
    fields.slot[TFL_MODEL_SUBGRAPHS] = put_list(d, &graphs);
    fields.slot[TFL_MODEL_OPERATOR_CODES] = put_list(d, &d->codes);
    fields.slot[TFL_MODEL_BUFFERS] = put_list(d, &d->buffers);
    *table = nn_fb_put_table(&d->writer, &fields);
    return NN_OK;
}

static void shift_offset(nn_fb_table table, int slot, unsigned char *old_bytes, size_t shift)
{
    uint64_t offset = (uint64_t)nn_fb_i64(table, slot, 0);
    if (offset > 1)
        nn_fb_store(old_bytes + nn_fb_field_position(table, slot, 8), offset + shift, 8);
}

/* Data outside the FlatBuffer is found by its distance from the file's start, which has moved. */
static void shift_offsets(nn_draft *d, const nn_model_file *file)
{
    size_t shift = file->size - d->file.size;
    for (size_t k = 0; k < d->buffers.source.count; k++)
        shift_offset(nn_fb_table_at(d->buffers.source, k), TFL_BUFFER_OFFSET, file->bytes + shift,
                     shift);
    for (size_t g = 0; g < d->graph_count; g++)
        for (size_t k = 0; k < d->graphs[g].op_count; k++)
            shift_offset(d->graphs[g].ops[k].source, TFL_OP_LARGE_CUSTOM_OFFSET,
                         file->bytes + shift, shift);
}

nn_status nn_draft_write(nn_draft *d, nn_model_file *file)
{
    nn_fb_address root;
    NN_TRY(put_model(d, &root));
    /* Nothing points at the mark, so a tool that rewrites the file does not pass it on. */
    nn_fb_put_text(&d->writer, NN_MODEL_MARK);
    *file = (nn_model_file){.extension = ".tflite", .lost_fields = d->lost_fields};
    NN_TRY(nn_fb_finish(&d->writer, root, "TFL3", d->standalone ? NULL : &d->file, &file->bytes,
                        &file->size, d->error));
    if (!d->standalone)
        shift_offsets(d, file);
    NN_REQUIRE(d, !d->file.damaged, "the file is damaged: an offset in it points outside it");
    return NN_OK;
}
