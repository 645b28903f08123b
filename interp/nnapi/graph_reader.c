/* Reads a graph file. Its graphs pass the same checks as those that the C API builds. */
#include "interp/nnapi/graph_file.h"

#include <string.h>

typedef struct {
    const unsigned char *bytes;
    size_t size, offset;
    nn_nnapi_graph *graphs;
    size_t graph_count; /* that are finished */
    nn_arena *arena;
    nn_error *error;
} graph_reader;

bool nn_is_nnapi(const void *bytes, size_t size)
{
    return size >= NN_NNAPI_MAGIC_BYTES && memcmp(bytes, NN_NNAPI_MAGIC, NN_NNAPI_MAGIC_BYTES) == 0;
}

static nn_status take_raw(graph_reader *r, size_t size, const unsigned char **bytes)
{
    NN_REQUIRE(r, size <= r->size - r->offset, "the file is cut short");
    *bytes = r->bytes + r->offset;
    r->offset += size;
    return NN_OK;
}

/* `word` is any object of four bytes. */
static nn_status take_word(graph_reader *r, void *word)
{
    const unsigned char *bytes = NULL;
    NN_TRY(take_raw(r, 4, &bytes));
    uint32_t value = 0;
    for (size_t i = 0; i < 4; i++)
        value |= (uint32_t)bytes[i] << 8 * i;
    memcpy(word, &value, sizeof value);
    return NN_OK;
}

/* A number of items that take at least `words` words each. */
static nn_status take_count(graph_reader *r, size_t words, uint32_t *count)
{
    NN_TRY(take_word(r, count));
    NN_REQUIRE(r, *count <= (r->size - r->offset) / 4 / words, "the file is cut short");
    return NN_OK;
}

static nn_status take_array(graph_reader *r, uint32_t *count, void **words)
{
    NN_TRY(take_count(r, 1, count));
    unsigned char *array = nn_arena_alloc(r->arena, *count, 4);
    if (!array)
        return nn_out_of_memory(r->error);
    for (size_t i = 0; i < *count; i++)
        NN_TRY(take_word(r, array + 4 * i));
    *words = array;
    return NN_OK;
}

static nn_status take_operand_list(graph_reader *r, nn_ids *list)
{
    _Static_assert(sizeof *list->id == 4, "an operand's number is a word");
    uint32_t count = 0;
    void *words = NULL;
    NN_TRY(take_array(r, &count, &words));
    *list = (nn_ids){count, words};
    return NN_OK;
}

static nn_status take_declaration(graph_reader *r, nn_nnapi_operand *operand)
{
    ANeuralNetworksOperandType type = {0};
    void *words = NULL;
    NN_TRY(take_word(r, &type.type));
    NN_TRY(take_array(r, &type.dimensionCount, &words));
    type.dimensions = words;
    NN_TRY(take_word(r, &type.scale));
    NN_TRY(take_word(r, &type.zeroPoint));
    NN_TRY(nn_nnapi_declare(&type, operand, r->error));
    if (type.type != ANEURALNETWORKS_TENSOR_QUANT8_SYMM_PER_CHANNEL)
        return NN_OK;

    ANeuralNetworksSymmPerChannelQuantParams channels = {0};
    NN_TRY(take_word(r, &channels.channelDim));
    NN_TRY(take_array(r, &channels.scaleCount, &words));
    channels.scales = words;
    return nn_nnapi_set_channels(operand, &channels, r->arena, r->error);
}

static nn_status take_constant(graph_reader *r, nn_nnapi_operand *operand)
{
    size_t size = nn_nnapi_bytes(operand);
    const unsigned char *data = NULL;
    NN_REQUIRE(r, size > 0, "it has data but no known size");
    NN_TRY(take_raw(r, -r->offset % NN_NNAPI_DATA_ALIGNMENT, &data));
    NN_TRY(take_raw(r, size, &data));
    operand->data =
        nn_nnapi_is_aligned(operand, data) ? data : nn_arena_copy(r->arena, data, size, 1);
    return operand->data ? NN_OK : nn_out_of_memory(r->error);
}

static nn_status take_operand(graph_reader *r, nn_nnapi_operand *operand)
{
    uint32_t lifetime = 0, callee = 0;
    NN_TRY(take_declaration(r, operand));
    NN_TRY(take_word(r, &lifetime));
    NN_REQUIRE(r, lifetime < NN_NNAPI_LIFETIME_COUNT, "there is no lifetime %u",
               (unsigned)lifetime);
    operand->lifetime = (nn_nnapi_lifetime)lifetime;
    if (lifetime == NN_NNAPI_CONSTANT)
        return take_constant(r, operand);
    if (lifetime == NN_NNAPI_CALLEE) {
        NN_TRY(take_word(r, &callee));
        NN_REQUIRE(r, operand->code == ANEURALNETWORKS_MODEL && callee < r->graph_count,
                   "it cannot hold graph %u", (unsigned)callee);
        operand->callee = &r->graphs[callee];
    }
    return NN_OK;
}

static nn_status take_graph(graph_reader *r, nn_nnapi_graph *graph)
{
    uint32_t count = 0;
    NN_TRY(take_count(r, 5, &count));
    NN_NEW(r->arena, r->error, graph->operands, count);
    for (; graph->operand_count < count; graph->operand_count++)
        if (take_operand(r, &graph->operands[graph->operand_count]) != NN_OK)
            return nn_error_within(r->error, "operand %zu", graph->operand_count);

    NN_TRY(take_count(r, 3, &count));
    NN_NEW(r->arena, r->error, graph->operations, count);
    for (; graph->operation_count < count; graph->operation_count++) {
        nn_nnapi_operation *operation = &graph->operations[graph->operation_count];
        NN_TRY(take_word(r, &operation->code));
        NN_TRY(take_operand_list(r, &operation->in));
        NN_TRY(take_operand_list(r, &operation->out));
    }
    NN_TRY(take_operand_list(r, &graph->inputs));
    NN_TRY(take_operand_list(r, &graph->outputs));
    return nn_nnapi_finish_graph(graph, &r->arena->allocator, r->error);
}

static nn_status take_graph_file(graph_reader *r)
{
    uint32_t version = 0, count = 0;
    NN_REQUIRE(r, nn_is_nnapi(r->bytes, r->size), "it is not an NNAPI graph file");
    r->offset = NN_NNAPI_MAGIC_BYTES;
    NN_TRY(take_word(r, &version));
    if (version != NN_NNAPI_FILE_VERSION)
        return nn_fail(r->error, NN_UNSUPPORTED,
                       "the NNAPI graph file has version %u, and this nnref reads version %d",
                       (unsigned)version, NN_NNAPI_FILE_VERSION);
    NN_TRY(take_count(r, 4, &count));
    NN_REQUIRE(r, count > 0, "the file has no graph");
    NN_NEW(r->arena, r->error, r->graphs, count);
    for (; r->graph_count < count; r->graph_count++)
        if (take_graph(r, &r->graphs[r->graph_count]) != NN_OK)
            return nn_error_within(r->error, "NNAPI graph %zu", r->graph_count);
    NN_REQUIRE(r, r->offset == r->size, "%zu bytes follow the last graph", r->size - r->offset);
    return NN_OK;
}

nn_status nn_read_nnapi(nn_builder *b, const void *bytes, size_t size)
{
    graph_reader r = {bytes, size, .arena = b->arena, .error = b->error};
    NN_TRY(take_graph_file(&r));
    return nn_nnapi_lower(b, &r.graphs[r.graph_count - 1]);
}
