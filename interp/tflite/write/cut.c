/* Carries out a cut on a draft. */
#include "interp/tflite/write/draft.h"
#include "interp/tflite/write/write.h"

#include <string.h>

static nn_status set_ports(nn_draft *d, const nn_graph *graph, const nn_cut *cut, nn_ids values,
                           nn_ids *ports)
{
    *ports = (nn_ids){0};
    for (size_t k = 0; k < values.count; k++) {
        const nn_value *value = &graph->values[values.id[k]];
        NN_REQUIRE(d, value->index >= 0, "a cut can run only through the file's own tensors");
        NN_APPEND(d->arena, d->error, ports->id, ports->count, value->index);
        if (cut->shapes) {
            nn_shape *shape;
            NN_NEW(d->arena, d->error, shape, 1);
            *shape = cut->shapes[values.id[k]];
            shape->rank -= value->is_complex && shape->rank > 0;
            d->graphs[0].tensors[value->index].shape = shape;
        }
        /* Without a signature, ports go by their tensors' names. */
        d->needs_signature |= !*value->name;
        for (size_t other = 0; !d->needs_signature && other < k; other++)
            d->needs_signature = strcmp(graph->values[values.id[other]].name, value->name) == 0;
    }
    return NN_OK;
}

nn_status nn_tflite_write_cut(const nn_model *model, const nn_cut *cut, nn_arena *arena,
                              nn_model_file *file, nn_error *error)
{
    const nn_graph *graph = &model->graphs[0];
    nn_draft d;
    NN_TRY(nn_draft_open(&d, model, arena, error));
    nn_draft_graph *g = &d.graphs[0];
    d.standalone = d.needs_signature = cut->standalone;
    d.has_new_ports = g->is_changed = true;
    NN_TRY(set_ports(&d, graph, cut, cut->inputs, &g->inputs));
    NN_TRY(set_ports(&d, graph, cut, cut->outputs, &g->outputs));
    for (size_t l = 0; l < graph->layer_count; l++)
        g->ops[graph->layers[l].index].is_dropped = !cut->layers[l];
    return nn_draft_write(&d, file);
}
