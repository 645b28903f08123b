#include "validate/compare/layer_index.h"

#include <stdlib.h>
#include <string.h>

static bool is_first_reading(nn_ids in, size_t k)
{
    return in.id[k] != NN_OMITTED && !nn_ids_have((nn_ids){k, in.id}, in.id[k]);
}

static nn_status index_readers(const nn_graph *graph, nn_layer_index *index, nn_arena *arena,
                               nn_error *error)
{
    size_t *first;
    NN_NEW(arena, error, first, graph->value_count + 1);
    for (size_t i = 0; i < graph->layer_count; i++)
        for (size_t k = 0; k < graph->layers[i].in.count; k++)
            if (is_first_reading(graph->layers[i].in, k))
                first[graph->layers[i].in.id[k]]++;
    for (size_t id = 0; id < graph->value_count; id++)
        first[id + 1] += first[id];
    NN_NEW(arena, error, index->readers, first[graph->value_count]);
    for (size_t i = graph->layer_count; i-- > 0;)
        for (size_t k = 0; k < graph->layers[i].in.count; k++)
            if (is_first_reading(graph->layers[i].in, k))
                index->readers[--first[graph->layers[i].in.id[k]]] = i;
    index->first_reader = first;
    return NN_OK;
}

static int by_name(const void *a, const void *b)
{
    return strcmp(((const nn_layer_name *)a)->name, ((const nn_layer_name *)b)->name);
}

nn_status nn_index_layers(const nn_graph *graph, nn_layer_index *index, nn_arena *arena,
                          nn_error *error)
{
    *index = (nn_layer_index){0};
    for (size_t i = 0; i < graph->layer_count; i++) {
        const nn_layer *layer = &graph->layers[i];
        NN_APPEND(arena, error, index->names, index->name_count, ((nn_layer_name){layer->name, i}));
        for (size_t k = 0; k < layer->out.count; k++)
            if (layer->out.id[k] != NN_OMITTED)
                NN_APPEND(arena, error, index->names, index->name_count,
                          ((nn_layer_name){graph->values[layer->out.id[k]].name, i}));
    }
    if (index->name_count > 0)
        qsort(index->names, index->name_count, sizeof *index->names, by_name);
    return index_readers(graph, index, arena, error);
}

nn_layer_list nn_readers_of(const nn_layer_index *index, int id)
{
    if (id < 0)
        return (nn_layer_list){0};
    size_t first = index->first_reader[id];
    return (nn_layer_list){index->readers + first, index->first_reader[id + 1] - first};
}

size_t nn_first_named(const nn_layer_index *index, const char *name)
{
    size_t low = 0, high = index->name_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (strcmp(index->names[middle].name, name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
