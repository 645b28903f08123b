#include "interp/onnx/subgraph.h"

#include <stdlib.h>
#include <string.h>

nn_status nn_onnx_append_id(nn_onnx_op *o, nn_ids *list, int id)
{
    NN_APPEND(o->reader->scratch, o->error, list->id, list->count, id);
    return o->status;
}

nn_status nn_onnx_capture(nn_onnx_op *o, nn_onnx_captured *c)
{
    nn_onnx_tensors names = o->node->captures;
    *c = (nn_onnx_captured){0};
    NN_NEW(o->reader->scratch, o->error, c->values, names.count);
    for (size_t k = 0; k < names.count; k++) {
        int id = nn_onnx_channels_first(o, names.at[k]->id);
        c->values[k] = nn_onnx_value(o, id);
        if (c->values[k].role != NN_CONSTANT)
            NN_TRY(nn_onnx_append_id(o, &c->arguments, id));
    }
    return o->status;
}

nn_status nn_onnx_open_subgraph(nn_onnx_op *o, nn_onnx_subgraph *s)
{
    *s = (nn_onnx_subgraph){.o = *o};
    NN_TRY(o->status);
    NN_TRY(nn_build_graph(o->builder, &s->index));
    o->builder->graph = s->index;
    return NN_OK;
}

nn_status nn_onnx_add_parameter(nn_onnx_subgraph *s, nn_value like, int *id)
{
    nn_value value = nn_new_value(like.tensor);
    value.claim = like.claim;
    value.open_dims = like.open_dims;
    value.stored_bits = like.stored_bits;
    value.small_float = like.small_float;
    value.tensor.data = NULL;
    NN_TRY(nn_build_value(s->o.builder, value, id));
    return nn_onnx_append_id(&s->o, &s->inputs, *id);
}

static int compare_names(const void *a, const void *b)
{
    return strcmp((*(nn_onnx_tensor *const *)a)->name, (*(nn_onnx_tensor *const *)b)->name);
}

nn_status nn_onnx_bind_captures(nn_onnx_subgraph *s, const nn_onnx_captured *c,
                                const nn_onnx_graph *graph)
{
    nn_onnx_tensors names = s->o.node->captures, inner = graph->tensors;
    inner.at = nn_arena_copy(s->o.reader->scratch, inner.at, inner.count, sizeof *inner.at);
    if (!inner.at)
        return nn_out_of_memory(s->o.error);
    qsort(inner.at, inner.count, sizeof *inner.at, compare_names);
    for (size_t k = 0; k < names.count; k++) {
        nn_onnx_tensor **t = bsearch(&names.at[k], inner.at, inner.count, sizeof *t, compare_names);
        bool is_read = t && (*t)->origin == NN_ONNX_OUTER;
        int id = NN_OMITTED;
        if (c->values[k].role != NN_CONSTANT)
            NN_TRY(nn_onnx_add_parameter(s, c->values[k], &id));
        else if (is_read)
            NN_TRY(nn_build_value(s->o.builder, c->values[k], &id));
        if (is_read)
            NN_TRY(nn_onnx_name_value(s->o.reader, *t, id));
    }
    return NN_OK;
}

nn_status nn_onnx_close_subgraph(nn_onnx_subgraph *s)
{
    NN_TRY(s->o.status);
    return nn_build_ports(s->o.builder, s->inputs, s->outputs);
}

nn_status nn_onnx_leave_subgraphs(nn_onnx_op *o, size_t outer, size_t first, nn_status status)
{
    nn_model *model = o->builder->model;
    for (size_t g = first; status != NN_OK && g < model->graph_count; g++)
        model->graphs[g] = (nn_graph){.name = ""};
    o->builder->graph = outer;
    return nn_onnx_note(o, status);
}

nn_onnx_graph *nn_onnx_graph_attribute(nn_onnx_op *o, const char *name)
{
    const nn_onnx_attribute *a = nn_onnx_attribute_of(o, name, ONNX_KIND_GRAPH);
    if (!a)
        nn_onnx_fail(o, NN_INVALID, "it has no %s", name);
    return a ? a->graph : NULL;
}

nn_value nn_onnx_output_value(const nn_onnx_op *o, size_t graph, size_t k)
{
    const nn_graph *g = &o->builder->model->graphs[graph];
    return g->values[g->outputs.id[k]];
}

int nn_onnx_rank_of(nn_value value)
{
    return value.claim == NN_SHAPE_FIXES_DIMS ? value.tensor.shape.rank : -1;
}

int nn_onnx_merged_output(nn_onnx_op *o, nn_value a, nn_value b)
{
    int id = nn_onnx_temporary(o, (nn_tensor){a.tensor.type});
    nn_onnx_set_rank(o, id, nn_onnx_rank_of(a) == nn_onnx_rank_of(b) ? nn_onnx_rank_of(a) : -1);
    if (id != NN_OMITTED)
        nn_built_value(o->builder, id)->small_float = a.small_float;
    return nn_onnx_set_bits(o, id, a.stored_bits);
}
