#include "interp/default_shapes.h"

nn_status nn_assume_batch_of_one(const nn_model *model, nn_plan_options *options, nn_arena *arena,
                                 nn_error *error)
{
    const nn_graph *graph = &model->graphs[options->graph];
    nn_shape *shapes;
    if (model->source != NN_SOURCE_ONNX || options->input_shapes)
        return NN_OK;
    NN_NEW(arena, error, shapes, graph->inputs.count);
    for (size_t k = 0; k < graph->inputs.count; k++) {
        const nn_value *input = &graph->values[graph->inputs.id[k]];
        if (input->open_dims > 1 || input->claim == NN_SHAPE_IS_FREE)
            return NN_OK;
        shapes[k] = input->tensor.shape;
    }
    options->input_shapes = shapes;
    return NN_OK;
}
