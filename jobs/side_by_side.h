/* Groups of layers that share no tensor, so that one model can give each its own inputs. */
#ifndef NN_JOBS_SIDE_BY_SIDE_H
#define NN_JOBS_SIDE_BY_SIDE_H

#include "jobs/job.h"

typedef struct {
    size_t layer;
    int reader; /* a layer that stays behind it, or -1 */
} nn_unit;

typedef struct {
    nn_unit *units;
    size_t count;
    bool *is_touched; /* by value */
} nn_unit_group;

typedef struct {
    nn_unit_group *groups;
    size_t count;
} nn_unit_groups;

/* Into the first group that has room for it. `values` has data for the tensors that count. */
nn_status nn_place_unit(nn_job *job, const nn_graph *graph, const nn_tensor *values, nn_unit unit,
                        nn_unit_groups *all);
/* A flag for each layer of the graph. */
nn_status nn_layers_of_units(nn_job *job, const nn_graph *graph, const nn_unit *units, size_t count,
                             bool **layers);

#endif
