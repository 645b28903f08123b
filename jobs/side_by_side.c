#include "jobs/side_by_side.h"

/* Few enough inputs and outputs for most SDKs. */
enum { MOST_UNITS = 32 };

/* Whether none of the layer's tensors was touched; with `marks`, they are now. */
static bool touch(const nn_graph *graph, const nn_tensor *values, int position, bool marks,
                  nn_unit_group *group)
{
    bool is_free = true;
    for (int side = 0; position >= 0 && side < 2; side++) {
        nn_ids ids = side ? graph->layers[position].out : graph->layers[position].in;
        for (size_t k = 0; k < ids.count; k++) {
            if (ids.id[k] == NN_OMITTED || !values[ids.id[k]].data)
                continue;
            is_free = is_free && !group->is_touched[ids.id[k]];
            group->is_touched[ids.id[k]] |= marks;
        }
    }
    return is_free;
}

nn_status nn_place_unit(nn_job *job, const nn_graph *graph, const nn_tensor *values, nn_unit unit,
                        nn_unit_groups *all)
{
    size_t k = 0;
    while (k < all->count && !(all->groups[k].count < MOST_UNITS &&
                               touch(graph, values, (int)unit.layer, false, &all->groups[k]) &&
                               touch(graph, values, unit.reader, false, &all->groups[k])))
        k++;
    if (k == all->count) {
        nn_unit_group group = {0};
        NN_NEW(job->arena, job->error, group.is_touched, graph->value_count);
        NN_APPEND(job->arena, job->error, all->groups, all->count, group);
    }
    nn_unit_group *group = &all->groups[k];
    touch(graph, values, (int)unit.layer, true, group);
    touch(graph, values, unit.reader, true, group);
    NN_APPEND(job->arena, job->error, group->units, group->count, unit);
    return NN_OK;
}

nn_status nn_layers_of_units(nn_job *job, const nn_graph *graph, const nn_unit *units, size_t count,
                             bool **layers)
{
    NN_NEW(job->arena, job->error, *layers, graph->layer_count);
    for (const nn_unit *unit = units; unit < units + count; unit++) {
        (*layers)[unit->layer] = true;
        if (unit->reader >= 0)
            (*layers)[unit->reader] = true;
    }
    return NN_OK;
}
