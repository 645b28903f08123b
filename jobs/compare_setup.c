#include "jobs/compare_setup.h"

#include "formats/config/true_classes.h"
#include "kernels/registry.h"

#include <string.h>

static bool has_quantized_activations(const nn_graph *graph)
{
    for (size_t id = 0; id < graph->value_count; id++)
        if (graph->values[id].role == NN_ACTIVATION && graph->values[id].layer >= 0 &&
            nn_is_quantized(&graph->values[id].tensor))
            return true;
    return false;
}

nn_status nn_set_up_float_model(const nn_model_setup *quantized, const char *signature,
                                nn_model_setup *floating, nn_error *error)
{
    const nn_model *model = floating->model;
    floating->planning = (nn_plan_options){.isa = quantized->planning.isa,
                                           .memory_limit = quantized->planning.memory_limit};
    for (size_t i = 0; signature && i < model->signature_count; i++)
        if (strcmp(model->signatures[i].name, signature) == 0)
            floating->planning.graph = model->signatures[i].graph;
    NN_CHECK(error, !has_quantized_activations(nn_entry_graph(floating)),
             "%s: it is quantized; give the float model first, then the quantized one",
             floating->path);
    return NN_OK;
}

/* The quantized tensor that the model has for its first input, or makes of it; or NULL. */
static const nn_tensor *quantized_input(const nn_graph *graph)
{
    if (graph->inputs.count == 0)
        return NULL;
    int id = graph->inputs.id[0];
    for (size_t n = 0; n < graph->node_count && nn_is_float(&graph->values[id].tensor); n++) {
        const nn_node *node = &graph->nodes[n];
        bool passes_it_on = node->op == &nn_op_quantize || node->op == &nn_op_transpose;
        if (passes_it_on && node->in.id[0] == id && node->out.id[0] != NN_OMITTED)
            id = node->out.id[0];
    }
    const nn_tensor *t = &graph->values[id].tensor;
    return nn_is_quantized(t) && t->quant.channels == 0 ? t : NULL;
}

/* A QUANTIZE may hide the range behind a float input. A 16-bit range is symmetric whatever the data
 * was, so black stays at 0. */
void nn_choose_pixel_range(const nn_graph *graph, nn_image_options *image)
{
    const nn_tensor *t = quantized_input(graph);
    if (!t || image->has_range || image->mean_count || image->std_count ||
        nn_types[graph->values[graph->inputs.id[0]].tensor.type].size == 1)
        return;
    const nn_type_info *type = &nn_types[t->type];
    bool is_symmetric = type->size > 1 && type->min < 0 && t->quant.zero_point == 0;
    image->has_range = true;
    image->black = is_symmetric ? 0 : ((double)type->min - t->quant.zero_point) * t->quant.scale;
    image->white = ((double)type->max - t->quant.zero_point) * t->quant.scale;
}

nn_status nn_label_samples(nn_job *job, const char *folder, const char *labels,
                           nn_compare_request *request)
{
    const nn_graph *graph = nn_entry_graph(&request->quantized);
    const nn_tensor *output =
        graph->outputs.count > 0 ? &graph->values[graph->outputs.id[0]].tensor : &(nn_tensor){0};
    size_t classes = 1;
    for (int d = 0; d < output->shape.rank; d++)
        classes = output->shape.dim[d] > classes ? output->shape.dim[d] : classes;
    bool gives_number = classes == 1 && nn_is_integer(output) && !nn_is_quantized(output);
    bool classifies = gives_number || (classes > 1 && classes == nn_count(output));
    NN_REQUIRE(
        job, classifies || !labels,
        "--labels is for a classifier, and the first output of %s is %s, not one row of scores",
        request->quantized.path, nn_shape_text(&output->shape).text);
    if (!classifies)
        return NN_OK;
    nn_class_question question = {folder, request->samples, request->sample_count,
                                  gives_number ? 0 : classes, labels};
    nn_true_classes answer;
    NN_TRY(nn_find_true_classes(&question, &answer, job->arena, job->error));
    if (answer.remark)
        nn_note(job->listener, "%s: %s", labels ? labels : folder, answer.remark);
    request->classes = answer.classes;
    return NN_OK;
}
