/* Opens a draft, and reads its tables. */
#include "interp/tflite/write/draft.h"

static nn_status read_indices(nn_draft *d, const nn_draft_graph *g, nn_fb_table table, int slot,
                              nn_ids *ids)
{
    nn_fb_vector list = nn_fb_list(table, slot, 4);
    *ids = (nn_ids){0};
    for (size_t k = 0; k < list.count; k++) {
        int64_t index = nn_fb_int_at(list, k);
        NN_REQUIRE(d, index >= NN_OMITTED && index < (int64_t)g->tensor_count,
                   "there is no tensor %lld", (long long)index);
        NN_APPEND(d->arena, d->error, ids->id, ids->count, (int)index);
    }
    return NN_OK;
}

static nn_status open_graph(nn_draft *d, nn_draft_graph *g)
{
    nn_fb_vector tensors = nn_fb_list(g->source, TFL_GRAPH_TENSORS, 4);
    nn_fb_vector ops = nn_fb_list(g->source, TFL_GRAPH_OPERATORS, 4);
    for (size_t k = 0; k < tensors.count; k++) {
        nn_draft_tensor tensor = {nn_fb_table_at(tensors, k)};
        NN_APPEND(d->arena, d->error, g->tensors, g->tensor_count, tensor);
    }
    g->op_count = ops.count;
    NN_NEW(d->arena, d->error, g->ops, ops.count);
    for (size_t k = 0; k < ops.count; k++) {
        nn_draft_op *op = &g->ops[k];
        op->source = nn_fb_table_at(ops, k);
        NN_TRY(read_indices(d, g, op->source, TFL_OP_INPUTS, &op->in));
        NN_TRY(read_indices(d, g, op->source, TFL_OP_OUTPUTS, &op->out));
        NN_TRY(read_indices(d, g, op->source, TFL_OP_INTERMEDIATES, &op->intermediates));
    }
    NN_TRY(read_indices(d, g, g->source, TFL_GRAPH_INPUTS, &g->inputs));
    return read_indices(d, g, g->source, TFL_GRAPH_OUTPUTS, &g->outputs);
}

nn_status nn_draft_open(nn_draft *d, const nn_model *model, nn_arena *arena, nn_error *error)
{
    *d = (nn_draft){{model->bytes, model->size}, .arena = arena, .error = error, .writer = {arena}};
    d->root = nn_fb_root(&d->file);
    nn_fb_vector graphs = nn_fb_list(d->root, TFL_MODEL_SUBGRAPHS, 4);
    NN_REQUIRE(d, graphs.count == model->graph_count, "the file is not the loaded model's");
    d->graph_count = graphs.count;
    NN_NEW(arena, error, d->graphs, graphs.count);
    for (size_t k = 0; k < graphs.count; k++) {
        d->graphs[k].source = nn_fb_table_at(graphs, k);
        NN_TRY(open_graph(d, &d->graphs[k]));
    }
    return NN_OK;
}

nn_fb_fields nn_draft_fields(nn_draft *d, nn_fb_table table, int count)
{
    d->lost_fields |= nn_fb_has_fields_from(table, count);
    return nn_fb_fields_of(table, count);
}

nn_fb_field nn_draft_vector(nn_draft *d, nn_fb_table table, int slot, size_t element_size)
{
    nn_fb_vector vector = nn_fb_list(table, slot, element_size);
    if (vector.at == 0 || !d->standalone)
        return nn_fb_link(vector.at ? (nn_fb_address)vector.at - 4 : 0);
    return nn_fb_link(
        nn_fb_put_bytes(&d->writer, d->file.bytes + vector.at, vector.count, element_size, 16));
}

nn_fb_field nn_draft_put(nn_draft *d, const nn_fb_fields *fields)
{
    return nn_fb_link(nn_fb_put_table(&d->writer, fields));
}

nn_status nn_draft_append(nn_draft *d, nn_draft_list *list, nn_fb_address table, int *number)
{
    *number = (int)list->count;
    NN_APPEND(d->arena, d->error, list->tables, list->count, table);
    return NN_OK;
}

/* An offset of 0 or 1 means that nothing is outside. The size is in the next slot. */
nn_status nn_draft_outside(nn_draft *d, nn_fb_table table, int offset_slot, nn_fb_field *link)
{
    uint64_t offset = (uint64_t)nn_fb_i64(table, offset_slot, 0);
    uint64_t size = (uint64_t)nn_fb_i64(table, offset_slot + 1, 0);
    if (offset <= 1)
        return NN_OK;
    NN_REQUIRE(d, offset <= d->file.size && size <= d->file.size - offset,
               "a buffer lies outside the file");
    *link = nn_fb_link(nn_fb_put_bytes(&d->writer, d->file.bytes + offset, (size_t)size, 1, 16));
    return NN_OK;
}

nn_fb_field nn_draft_indices(nn_draft *d, const nn_draft_graph *g, nn_ids tensors)
{
    int32_t *numbers = nn_arena_alloc(d->arena, tensors.count, sizeof *numbers);
    if (!numbers) {
        d->writer.status = NN_NO_MEMORY;
        return nn_fb_link(0);
    }
    for (size_t k = 0; k < tensors.count; k++)
        numbers[k] = tensors.id[k] == NN_OMITTED ? NN_OMITTED : g->numbers[tensors.id[k]];
    return nn_fb_link(nn_fb_put_numbers(&d->writer, numbers, tensors.count, 4, false));
}

nn_status nn_draft_graph_number(nn_draft *d, int64_t graph, int *number)
{
    NN_REQUIRE(d, graph >= 0 && graph < (int64_t)d->graph_count, "there is no subgraph %lld",
               (long long)graph);
    if (d->graph_numbers[graph] < 0) {
        d->graph_numbers[graph] = (int)d->queued;
        d->graph_queue[d->queued++] = (size_t)graph;
    }
    *number = d->graph_numbers[graph];
    return NN_OK;
}
