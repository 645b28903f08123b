#include "interp/nnapi/graph_file.h"

#include <string.h>

typedef struct {
    const nn_nnapi_graph **graphs; /* each after those that it calls */
    size_t graph_count;
    unsigned char *bytes; /* zeroed; NULL while the size is being measured */
    size_t size;
} graph_writer;

static size_t position_of_graph(const graph_writer *w, const nn_nnapi_graph *graph)
{
    size_t position = 0;
    while (position < w->graph_count && w->graphs[position] != graph)
        position++;
    return position;
}

static nn_status list_graphs(graph_writer *w, const nn_nnapi_graph *graph, nn_arena *arena,
                             nn_error *error)
{
    if (position_of_graph(w, graph) < w->graph_count)
        return NN_OK;
    for (size_t i = 0; i < graph->operand_count; i++)
        if (graph->operands[i].lifetime == NN_NNAPI_CALLEE)
            NN_TRY(list_graphs(w, graph->operands[i].callee, arena, error));
    NN_APPEND(arena, error, w->graphs, w->graph_count, graph);
    return NN_OK;
}

static void put_raw(graph_writer *w, const void *bytes, size_t size)
{
    if (w->bytes)
        memcpy(w->bytes + w->size, bytes, size);
    w->size += size;
}

static void put_word(graph_writer *w, size_t word)
{
    unsigned char bytes[4];
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (unsigned char)(word >> 8 * i);
    put_raw(w, bytes, sizeof bytes);
}

static void put_scale(graph_writer *w, float scale)
{
    uint32_t bits = 0;
    memcpy(&bits, &scale, sizeof bits);
    put_word(w, bits);
}

static void put_operand_list(graph_writer *w, nn_ids list)
{
    put_word(w, list.count);
    for (size_t k = 0; k < list.count; k++)
        put_word(w, (size_t)list.id[k]);
}

static void put_operand(graph_writer *w, const nn_nnapi_operand *operand)
{
    const nn_quant *quant = &operand->quant;
    put_word(w, (size_t)operand->code);
    put_word(w, (size_t)operand->shape.rank);
    for (int d = 0; d < operand->shape.rank; d++)
        put_word(w, operand->shape.dim[d]);
    put_scale(w, quant->channels > 0 ? 0 : quant->scale);
    put_word(w, (uint32_t)quant->zero_point);
    if (quant->channels > 0) {
        put_word(w, (size_t)quant->axis);
        put_word(w, quant->channels);
        for (size_t c = 0; c < quant->channels; c++)
            put_scale(w, quant->scales[c]);
    }

    put_word(w, operand->lifetime);
    if (operand->lifetime == NN_NNAPI_CALLEE)
        put_word(w, position_of_graph(w, operand->callee));
    if (operand->lifetime == NN_NNAPI_CONSTANT) {
        w->size += -w->size % NN_NNAPI_DATA_ALIGNMENT;
        put_raw(w, operand->data, nn_nnapi_bytes(operand));
    }
}

static void put_graph(graph_writer *w, const nn_nnapi_graph *graph)
{
    put_word(w, graph->operand_count);
    for (size_t i = 0; i < graph->operand_count; i++)
        put_operand(w, &graph->operands[i]);
    put_word(w, graph->operation_count);
    for (size_t i = 0; i < graph->operation_count; i++) {
        put_word(w, (size_t)graph->operations[i].code);
        put_operand_list(w, graph->operations[i].in);
        put_operand_list(w, graph->operations[i].out);
    }
    put_operand_list(w, graph->inputs);
    put_operand_list(w, graph->outputs);
}

static void put_graph_file(graph_writer *w)
{
    w->size = 0;
    put_raw(w, NN_NNAPI_MAGIC, NN_NNAPI_MAGIC_BYTES);
    put_word(w, NN_NNAPI_FILE_VERSION);
    put_word(w, w->graph_count);
    for (size_t i = 0; i < w->graph_count; i++)
        put_graph(w, w->graphs[i]);
}

nn_status nn_nnapi_save(const nn_nnapi_graph *graph, nn_arena *arena, unsigned char **bytes,
                        size_t *size, nn_error *error)
{
    graph_writer w = {0};
    NN_TRY(list_graphs(&w, graph, arena, error));
    put_graph_file(&w);
    NN_NEW(arena, error, w.bytes, w.size);
    put_graph_file(&w);
    *bytes = w.bytes;
    *size = w.size;
    return NN_OK;
}
