#include "report/info.h"

#include "formats/io/sha256.h"
#include "kernels/packed.h"
#include "report/text.h"

#include <string.h>

static const nn_graph *graph_of(const nn_model_view *view)
{
    return &view->model->graphs[view->graph];
}

/* With the planned shape where there is one, in the file's layout, and without data. */
static nn_tensor shown_tensor(const nn_model_view *view, int id)
{
    const nn_value *value = &graph_of(view)->values[id];
    nn_tensor stored = view->plan ? *nn_plan_tensor(view->plan, id) : value->tensor, shown;
    nn_arena arena = {0};
    nn_error error;
    stored.data = NULL;
    nn_status status = nn_to_file_layout(value, &stored, &shown, &arena, &error);
    nn_arena_free(&arena);
    return status == NN_OK ? shown : stored;
}

static const char *refusal_of(const nn_model_view *view, size_t layer)
{
    const char *refusal = graph_of(view)->layers[layer].refusal;
    return refusal || !view->plan ? refusal : nn_plan_refusal(view->plan, layer);
}

static const char *source_name(const nn_model *model)
{
    return model->source == NN_SOURCE_TFLITE ? "tflite"
           : model->source == NN_SOURCE_ONNX ? "onnx"
                                             : "graph";
}

static uint64_t weight_bytes(const nn_model *model)
{
    uint64_t bytes = 0;
    for (const nn_graph *g = model->graphs; g < model->graphs + model->graph_count; g++)
        for (size_t id = 0; id < g->value_count; id++) {
            const nn_value *v = &g->values[id];
            if (v->role != NN_CONSTANT || v->index < 0)
                continue;
            bytes += v->tensor.type == NN_PACKED
                         ? v->tensor.shape.dim[0] * ((const nn_packed *)v->tensor.data)->row_bytes
                         : nn_bytes(&v->tensor);
        }
    return bytes;
}

static nn_label quant_label(const nn_tensor *t)
{
    nn_label label = {""};
    if (nn_is_quantized(t) && t->quant.channels > 0)
        snprintf(label.text, sizeof label.text, "%zu scales", t->quant.channels);
    else if (nn_is_quantized(t))
        snprintf(label.text, sizeof label.text, "%.6g, %d", (double)t->quant.scale,
                 t->quant.zero_point);
    return label;
}

static void print_ports(FILE *stream, const nn_model_view *view, const char *title, nn_ids ids)
{
    for (size_t k = 0; k < ids.count; k++) {
        const nn_value *value = &graph_of(view)->values[ids.id[k]];
        nn_tensor t = shown_tensor(view, ids.id[k]);
        fprintf(stream, "%-7s ", title);
        nn_print_text(stream, value->name);
        fprintf(stream, ": tensor %d, %s", value->index, nn_tensor_label(&t).text);
        if (nn_is_quantized(&t))
            fprintf(stream, ", scale %.9g, zero point %d", (double)t.quant.scale,
                    t.quant.zero_point);
        fputs(value->open_dims ? ", with open dimensions\n" : "\n", stream);
    }
}

static void print_signature(FILE *stream, const nn_signature *signature)
{
    fputs("signature ", stream);
    nn_print_text(stream, signature->name);
    for (size_t k = 0; k < signature->input_count + signature->output_count; k++) {
        bool is_input = k < signature->input_count;
        fputs(k == signature->input_count ? " -> " : k == 0 ? ": " : ", ", stream);
        nn_print_text(stream, is_input ? signature->inputs[k].name
                                       : signature->outputs[k - signature->input_count].name);
    }
    fputc('\n', stream);
}

static void print_layer(FILE *stream, const nn_model_view *view, size_t position, int op_width)
{
    const nn_layer *layer = &graph_of(view)->layers[position];
    fprintf(stream, "%4d  %-*s", layer->index, op_width, nn_short_name(layer->source_op, 32).text);
    for (size_t k = 0, shown = 0; k < layer->out.count; k++) {
        if (layer->out.id[k] == NN_OMITTED)
            continue;
        const nn_value *value = &graph_of(view)->values[layer->out.id[k]];
        nn_tensor t = shown_tensor(view, layer->out.id[k]);
        if (shown++ > 0)
            fprintf(stream, "\n%*s", op_width + 6, "");
        fprintf(stream, "  %6d  %-24s  %-18s  %s", value->index, nn_tensor_label(&t).text,
                quant_label(&t).text, nn_short_name(value->name, 36).text);
    }
    fputc('\n', stream);
    if (refusal_of(view, position)) {
        fputs("      cannot run: ", stream);
        nn_print_text(stream, refusal_of(view, position));
        fputc('\n', stream);
    }
}

void nn_print_info(FILE *stream, const nn_model_view *view)
{
    const nn_model *model = view->model;
    const nn_graph *graph = graph_of(view);
    fprintf(stream, "%s model: %zu layer%s, %s of weights", source_name(model), graph->layer_count,
            graph->layer_count == 1 ? "" : "s", nn_size_label(weight_bytes(model)).text);
    if (view->plan)
        fprintf(stream, ", %s of activations", nn_size_label(nn_plan_arena_bytes(view->plan)).text);
    if (model->graph_count > 1)
        fprintf(stream, "; this is subgraph %zu of %zu", view->graph, model->graph_count);
    fputc('\n', stream);
    if (view->problem) {
        fputs("It cannot run: ", stream);
        nn_print_text(stream, view->problem);
        fputc('\n', stream);
    }
    for (size_t s = 0; s < model->signature_count; s++)
        print_signature(stream, &model->signatures[s]);
    print_ports(stream, view, "input", graph->inputs);
    print_ports(stream, view, "output", graph->outputs);

    int op_width = 8;
    for (size_t i = 0; i < graph->layer_count; i++) {
        int width = (int)strlen(nn_short_name(graph->layers[i].source_op, 32).text);
        op_width = width > op_width ? width : op_width;
    }
    fprintf(stream, "\n%4s  %-*s  %6s  %-24s  %-18s  %s\n", "op", op_width, "operator", "tensor",
            "type and shape", "scale, zero point", "name");
    for (size_t i = 0; i < graph->layer_count; i++)
        print_layer(stream, view, i, op_width);
}

json_t *nn_tensor_json(const nn_value *value, const nn_tensor *t)
{
    json_t *json =
        json_pack("{s:i,s:o,s:s,s:o}", "index", value->index, "name", nn_json_text(value->name),
                  "type", nn_types[t->type].name, "shape", nn_json_shape(&t->shape));
    if (nn_is_quantized(t) && t->quant.channels == 0) {
        nn_json_set(json, "scale", nn_json_number(t->quant.scale));
        nn_json_set(json, "zero_point", json_integer(t->quant.zero_point));
    } else if (nn_is_quantized(t)) {
        json_t *scales = json_array(), *zero_points = json_array();
        for (size_t c = 0; c < t->quant.channels; c++) {
            nn_json_add(scales, nn_json_number(nn_scale_of(t, c)));
            nn_json_add(zero_points, json_integer(nn_zero_point_of(t, c)));
        }
        nn_json_set(json, "axis", json_integer(t->quant.axis));
        nn_json_set(json, "scales", scales);
        nn_json_set(json, "zero_points", zero_points);
    }
    return json;
}

static json_t *tensors_json(const nn_model_view *view, nn_ids ids)
{
    json_t *list = json_array();
    for (size_t k = 0; k < ids.count; k++) {
        if (ids.id[k] == NN_OMITTED) {
            nn_json_add(list, json_null());
            continue;
        }
        const nn_value *value = &graph_of(view)->values[ids.id[k]];
        nn_tensor t = shown_tensor(view, ids.id[k]);
        json_t *json = nn_tensor_json(value, &t);
        if (value->role == NN_CONSTANT)
            nn_json_set(json, "constant", json_true());
        nn_json_add(list, json);
    }
    return list;
}

static json_t *ports_json(const nn_graph *graph, const nn_port *ports, size_t count)
{
    json_t *list = json_array();
    for (size_t k = 0; k < count; k++)
        nn_json_add(list, json_pack("{s:o,s:i}", "name", nn_json_text(ports[k].name), "index",
                                    graph->values[ports[k].id].index));
    return list;
}

json_t *nn_info_json(const nn_model_view *view)
{
    const nn_model *model = view->model;
    const nn_graph *graph = graph_of(view);
    json_t *report = nn_json_report(), *signatures = json_array(), *layers = json_array();
    for (const nn_signature *s = model->signatures;
         s && s < model->signatures + model->signature_count; s++)
        nn_json_add(signatures,
                    json_pack("{s:o,s:o,s:o,s:o}", "name", nn_json_text(s->name), "subgraph",
                              nn_json_count(s->graph), "inputs",
                              ports_json(&model->graphs[s->graph], s->inputs, s->input_count),
                              "outputs",
                              ports_json(&model->graphs[s->graph], s->outputs, s->output_count)));
    for (size_t i = 0; i < graph->layer_count; i++) {
        const nn_layer *layer = &graph->layers[i];
        nn_json_add(layers,
                    json_pack("{s:i,s:o,s:o,s:o,s:o,s:o}", "op", layer->index, "type",
                              nn_json_text(layer->source_op), "name", nn_json_text(layer->name),
                              "inputs", tensors_json(view, layer->in), "outputs",
                              tensors_json(view, layer->out), "problem",
                              nn_json_text(refusal_of(view, i))));
    }
    nn_json_set(report, "source", json_string(source_name(model)));
    if (model->bytes)
        nn_json_set(report, "model_sha256", json_string(nn_sha256(model->bytes, model->size).text));
    nn_json_set(report, "problem", nn_json_text(view->problem));
    nn_json_set(report, "subgraphs", nn_json_count(model->graph_count));
    nn_json_set(report, "weight_bytes", json_integer((json_int_t)weight_bytes(model)));
    nn_json_set(report, "activation_bytes",
                view->plan ? nn_json_count(nn_plan_arena_bytes(view->plan)) : json_null());
    nn_json_set(report, "signatures", signatures);
    nn_json_set(report, "inputs", tensors_json(view, graph->inputs));
    nn_json_set(report, "outputs", tensors_json(view, graph->outputs));
    nn_json_set(report, "layers", layers);
    return report;
}
