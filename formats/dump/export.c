#include "formats/dump/export.h"

#include "formats/config/profile_file.h"
#include "formats/dump/writer.h"
#include "formats/io/sha256.h"
#include "formats/io/utf8.h"
#include "formats/model/pictures.h"
#include "formats/tensor/weight_order.h"
#include "kernels/packed.h"

#include <math.h>
#include <string.h>

typedef struct {
    nn_output *output;
    const nn_plan *plan;
    const nn_graph *graph;
    nn_runner *runner;
    const nn_export_options *options;
    json_t *manifest;
    bool *is_written;      /* by value */
    nn_picture_axes *axes; /* by value, once it is needed */
    const char **files;
    size_t file_count;
    nn_arena *arena; /* emptied after each layer */
    nn_error *error;
} exporter;

static json_t *new_entry(exporter *e, const char *list, json_t *entry)
{
    json_array_append_new(json_object_get(e->manifest, list), entry);
    return entry;
}

static json_t *number_json(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

static void describe_quant(const nn_tensor *t, json_t *entry)
{
    if (!nn_is_quantized(t))
        return;
    if (t->quant.channels == 0) {
        json_object_update_new(entry, json_pack("{s:o,s:i}", "scale", number_json(t->quant.scale),
                                                "zero_point", t->quant.zero_point));
        return;
    }
    json_t *scales = json_array(), *zero_points = json_array();
    for (size_t c = 0; c < t->quant.channels; c++) {
        json_array_append_new(scales, number_json(nn_scale_of(t, c)));
        json_array_append_new(zero_points, json_integer(nn_zero_point_of(t, c)));
    }
    json_object_update_new(entry,
                           json_pack("{s:o,s:o}", "scales", scales, "zero_points", zero_points));
}

static nn_status write_as(exporter *e, const char *stem, const nn_tensor *t,
                          const nn_write_options *writing, json_t *entry)
{
    if (!stem || !entry)
        return nn_out_of_memory(e->error);
    NN_TRY(nn_write_tensor(e->output, stem, t, writing, entry, e->error));
    describe_quant(t, entry);
    const char *file = json_string_value(json_object_get(entry, "file"));
    NN_APPEND(nn_output_arena(e->output), e->error, e->files, e->file_count, file);
    return NN_OK;
}

/* A float32 tensor is written in the format that it holds. */
static nn_status write_tensor(exporter *e, const char *stem, const nn_tensor *t,
                              nn_format precision, json_t *entry)
{
    nn_write_options writing = e->options->writing;
    nn_dtype asked = writing.dtype, held = nn_dtype_of_format(precision);
    writing.dtype = (nn_dtype){0};
    if (nn_is_float(t) && asked.is_set) {
        NN_REQUIRE(e, nn_dtype_holds(asked, t),
                   "%s has values that %s lacks; --precision rounds them, and --dtype only widens",
                   stem, nn_dtype_name(asked).text);
        writing.dtype = asked;
    } else if (t->type == NN_F32 && nn_dtype_holds(held, t)) {
        writing.dtype = held;
    }
    return write_as(e, stem, t, &writing, entry);
}

/* Sums, multipliers and shifts are as wide as their registers. */
static nn_status write_register(exporter *e, const char *stem, const nn_tensor *values, int bits,
                                json_t *entry)
{
    nn_write_options writing = e->options->writing;
    writing.dtype = (nn_dtype){true, bits <= 8    ? NN_I8
                                     : bits <= 16 ? NN_I16
                                     : bits <= 32 ? NN_I32
                                                  : NN_I64};
    if (!writing.words.element_bits || writing.words.element_bits > bits)
        writing.words.element_bits = bits;
    return write_as(e, stem, values, &writing, entry);
}

static nn_status lay_out(exporter *e, const nn_value *value, nn_tensor *t, json_t *entry)
{
    nn_tensor stored = *t;
    nn_layout layout = e->options->layout;
    NN_TRY(nn_to_file_layout(value, &stored, t, e->arena, e->error));
    if (layout == NN_LAYOUT_AUTO)
        return NN_OK;
    if (!e->axes)
        NN_TRY(nn_find_pictures(nn_plan_model(e->plan), e->graph, &e->axes,
                                nn_output_arena(e->output), e->error));
    nn_picture_axes axes = e->axes[value - e->graph->values];
    if (!nn_layout_applies(axes, t->shape.rank))
        return NN_OK;
    json_object_set_new(entry, "layout", json_string(layout == NN_LAYOUT_NCHW ? "nchw" : "nhwc"));
    return nn_move_channels(axes, layout, t, e->arena, e->error);
}

static nn_status dequantize(exporter *e, nn_tensor *t, json_t *entry)
{
    nn_tensor real = {NN_F32, t->shape};
    NN_TRY(nn_tensor_alloc(&real, e->arena, e->error));
    for (size_t i = 0; i < nn_count(t); i++)
        ((float *)real.data)[i] = (float)nn_real_at(t, i).value;
    *t = real;
    json_object_set_new(entry, "values", json_string("real"));
    return NN_OK;
}

static json_t *value_entry(exporter *e, const nn_value *value)
{
    json_t *entry = json_object();
    size_t subgraph = (size_t)(e->graph - nn_plan_model(e->plan)->graphs);
    if (subgraph > 0)
        json_object_set_new(entry, "subgraph", json_integer((json_int_t)subgraph));
    if (nn_plan_model(e->plan)->source != NN_SOURCE_ONNX || !nn_utf8_is_valid(value->name))
        json_object_set_new(entry, "index", json_integer(value->index));
    json_object_set_new(entry, "name", nn_json_text(value->name));
    return entry;
}

static nn_status export_activations(exporter *e, nn_ids ids, size_t layer)
{
    for (size_t k = 0; k < ids.count; k++) {
        int id = ids.id[k];
        if (id == NN_OMITTED || e->is_written[id] ||
            (nn_plan_is_constant(e->plan, id) && !nn_ids_have(e->graph->outputs, id)))
            continue;
        const nn_value *value = &e->graph->values[id];
        nn_tensor t = *nn_runner_tensor(e->runner, id);
        if (value->index < 0 || value->role != NN_ACTIVATION || !nn_type_in(t.type, NN_ANY_TYPE) ||
            nn_count(&t) == 0)
            continue;
        e->is_written[id] = true;
        json_t *entry = new_entry(e, "tensors", value_entry(e, value));
        if (e->options->writing.dtype.is_set && nn_is_quantized(&t))
            NN_TRY(dequantize(e, &t, entry));
        NN_TRY(lay_out(e, value, &t, entry));
        nn_method method =
            nn_plan_method(e->plan, value->layer >= 0 ? (size_t)value->layer : layer);
        NN_TRY(write_tensor(e, nn_arena_format(e->arena, "t%d", value->index), &t,
                            nn_precision_of(&method), entry));
    }
    return NN_OK;
}

static nn_status export_constant(exporter *e, size_t position, const nn_node *node, size_t k,
                                 size_t *others)
{
    int id = node->in.id[k], op = e->graph->layers[position].index;
    if (id == NN_OMITTED || !nn_plan_is_constant(e->plan, id))
        return NN_OK;
    const nn_value *value = &e->graph->values[id];
    const nn_tensor *given = nn_plan_tensor(e->plan, id);
    const char *axes = nn_weight_axes(node->op, &node->params);
    const char *role = axes && k == 1 ? "weights" : axes && k == 2 ? "bias" : "constant";
    bool is_other = !axes || k == 0 || k > 2;
    /* Plain integers are shapes and axes, which are part of a circuit and not of its memory. */
    if (nn_count(given) == 0 ||
        (is_other && given->type != NN_PACKED && !nn_is_float(given) && !nn_is_quantized(given)))
        return NN_OK;

    nn_method method = nn_plan_method(e->plan, position);
    NN_TRY(nn_narrowed_copy(given, value->keeps_precision ? NN_AS_GIVEN : NN_AS_WEIGHTS, &method,
                            &given, e->arena, e->error));
    nn_tensor unpacked;
    if (given->type == NN_PACKED) {
        NN_TRY(nn_unpacked_copy(given, &unpacked, e->arena, e->error));
        given = &unpacked;
    }
    nn_tensor t = *given;
    json_t *entry = new_entry(
        e, "constants",
        json_pack("{s:i,s:s,s:o}", "op", op, "role", role, "name", nn_json_text(value->name)));
    if (axes && k == 1) {
        nn_axes wanted =
            nn_axes_in_order(axes, e->options->weight_order ? e->options->weight_order : axes);
        NN_TRY(nn_reorder_weights(given, axes, wanted.letters, &t, e->arena, e->error));
        json_object_set_new(entry, "weight_order", json_string(wanted.letters));
    }
    const char *stem = is_other ? nn_arena_format(e->arena, "op%d_constant%zu", op, (*others)++)
                                : nn_arena_format(e->arena, "op%d_%s", op, role);
    return write_tensor(e, stem, &t, nn_precision_of(&method), entry);
}

/* NULL unless the node sums integers and rescales them. */
static nn_status find_rescaler(exporter *e, size_t position, const nn_node *node,
                               const nn_rescaler **rescaler)
{
    *rescaler = NULL;
    if (!node || !node->op->accumulator_at || node->out.count != 1)
        return NN_OK;
    const nn_tensor **in;
    NN_NEW(e->arena, e->error, in, node->in.count);
    for (size_t k = 0; k < node->in.count; k++) {
        int id = node->in.id[k];
        if (id != NN_OMITTED && !e->runner && !nn_plan_knows_shape(e->plan, id))
            return NN_OK;
        if (id != NN_OMITTED)
            in[k] = e->runner && !nn_plan_is_constant(e->plan, id) ? nn_runner_tensor(e->runner, id)
                                                                   : nn_plan_tensor(e->plan, id);
    }
    nn_tensor out = e->graph->values[node->out.id[0]].tensor;
    nn_operation operation = {node->op, &node->params, in, (nn_tensor *[]){&out}, node->in.count,
                              1};
    nn_method method = nn_plan_method(e->plan, position);
    method.isa = NN_ISA_PLAIN;
    nn_step step;
    nn_status status = nn_prepare(&operation, &method, &step, e->arena, e->error);
    if (status == NN_OK && step.lane == NN_INTEGER_LANE)
        *rescaler = step.rescale;
    return status == NN_DEFERRED ? NN_OK : status;
}

static nn_status export_rescaler(exporter *e, const nn_layer *layer, const nn_rescaler *r)
{
    const nn_multiplier *first = &r->multipliers[0];
    nn_tensor mantissas = {NN_I64, NN_SHAPE(r->channels)}, shifts = mantissas;
    nn_tensor factors = {first->rule == NN_RULE_FLOAT32 ? NN_F32 : NN_F64, mantissas.shape};
    NN_TRY(nn_tensor_alloc(&mantissas, e->arena, e->error));
    NN_TRY(nn_tensor_alloc(&shifts, e->arena, e->error));
    NN_TRY(nn_tensor_alloc(&factors, e->arena, e->error));
    for (size_t c = 0; c < r->channels; c++) {
        const nn_multiplier *m = &r->multipliers[c];
        nn_store_int(&mantissas, c, m->mantissa);
        nn_store_int(&shifts, c, m->bits - 1 - m->exponent);
        if (factors.type == NN_F32)
            ((float *)factors.data)[c] = (float)m->real;
        else
            ((double *)factors.data)[c] = m->real;
    }
    json_t *entry =
        new_entry(e, "rescale",
                  json_pack("{s:i,s:o,s:i,s:i,s:I,s:I,s:{},s:{}}", "op", layer->index, "rule",
                            nn_rule_json(first->rule), "multiplier_bits", first->bits, "zero_point",
                            r->zero_point, "min", (json_int_t)r->low, "max", (json_int_t)r->high,
                            "multipliers", "shifts"));
    NN_TRY(write_register(e, nn_arena_format(e->arena, "op%d_multipliers", layer->index),
                          &mantissas, first->bits, json_object_get(entry, "multipliers")));
    NN_TRY(write_register(e, nn_arena_format(e->arena, "op%d_shifts", layer->index), &shifts, 8,
                          json_object_get(entry, "shifts")));
    if (first->rule != NN_RULE_FLOAT32 && first->rule != NN_RULE_FLOAT64)
        return NN_OK;
    nn_write_options writing = {e->options->writing.form, .words = e->options->writing.words};
    json_object_set_new(entry, "factors", json_object());
    return write_as(e, nn_arena_format(e->arena, "op%d_factors", layer->index), &factors, &writing,
                    json_object_get(entry, "factors"));
}

static nn_status export_accumulators(exporter *e, size_t position, const nn_node *node)
{
    const nn_layer *layer = &e->graph->layers[position];
    const nn_tensor **in;
    NN_NEW(e->arena, e->error, in, layer->in.count);
    for (size_t k = 0; k < layer->in.count; k++)
        if (layer->in.id[k] != NN_OMITTED && !nn_plan_is_constant(e->plan, layer->in.id[k]))
            in[k] = nn_runner_tensor(e->runner, layer->in.id[k]);
    nn_method method = nn_plan_method(e->plan, position);
    method.goal = NN_ACCUMULATORS;
    nn_tensor sums;
    NN_TRY(nn_run_layer(e->runner, position, in, &sums, &method, e->arena, e->error));
    if (nn_count(&sums) == 0)
        return NN_OK;

    const nn_value *value = &e->graph->values[layer->out.id[0]];
    json_t *entry = new_entry(e, "accumulators", value_entry(e, value));
    json_object_set_new(entry, "op", json_integer(layer->index));
    sums.quant = (nn_quant){0};
    NN_TRY(lay_out(e, value, &sums, entry));
    int bits =
        nn_int_sum_start(method.profile, e->graph->values[node->in.id[0]].tensor.type, 0).bits;
    for (size_t i = 0; i < nn_count(&sums); i++)
        bits = nn_wrap(nn_int_at(&sums, i), bits) == nn_int_at(&sums, i) ? bits : 64;
    return write_register(e, nn_arena_format(e->arena, "acc%d", value->index), &sums, bits, entry);
}

static bool only_moves_follow(const nn_graph *graph, const nn_layer *layer, const nn_node *node)
{
    while (++node < graph->nodes + layer->first_node + layer->node_count)
        if (node->op->kind != NN_MOVES)
            return false;
    return layer->out.count == 1;
}

static nn_status export_layer(exporter *e, size_t position)
{
    const nn_layer *layer = &e->graph->layers[position];
    /* A folded layer's result is written as the weights of the layers that read it. */
    if (layer->out.count > 0 && layer->out.id[0] != NN_OMITTED &&
        nn_plan_is_constant(e->plan, layer->out.id[0]))
        return e->runner ? export_activations(e, layer->out, position) : NN_OK;
    size_t others = 0;
    for (size_t n = 0; n < layer->node_count; n++) {
        const nn_node *node = &e->graph->nodes[layer->first_node + n];
        for (size_t k = 0; k < node->in.count; k++)
            NN_TRY(export_constant(e, position, node, k, &others));
    }
    const nn_node *node = nn_main_node(e->graph, layer);
    const nn_rescaler *rescaler;
    NN_TRY(find_rescaler(e, position, node, &rescaler));
    if (rescaler)
        NN_TRY(export_rescaler(e, layer, rescaler));
    if (!e->runner)
        return NN_OK;
    NN_TRY(export_activations(e, layer->in, position));
    NN_TRY(export_activations(e, layer->out, position));
    return rescaler && only_moves_follow(e->graph, layer, node)
               ? export_accumulators(e, position, node)
               : NN_OK;
}

static nn_status finish(exporter *e)
{
    FILE *stream;
    if (e->options->writing.form == NN_FORM_C) {
        NN_TRY(nn_output_add(e->output, "model.h", &stream, e->error));
        fputs("/* Every array of this folder. manifest.json describes them. */\n#pragma once\n",
              stream);
        for (size_t i = 0; i < e->file_count; i++)
            fprintf(stream, "#include \"%s\"\n", e->files[i]);
    }
    NN_TRY(nn_output_add(e->output, "manifest.json", &stream, e->error));
    if (json_dumpf(e->manifest, stream, JSON_INDENT(1)) != 0 && !ferror(stream))
        return nn_out_of_memory(e->error);
    fputc('\n', stream);
    return NN_OK;
}

static json_t *new_manifest(const nn_plan *plan)
{
    const nn_model *model = nn_plan_model(plan);
    return json_pack("{s:i,s:s*,s:s*,s:s*,s:[],s:[],s:[],s:[]}", "format", 1, "model_sha256",
                     model->bytes ? nn_sha256(model->bytes, model->size).text : NULL, "profile",
                     nn_plan_profile(plan)->name, "precision", nn_common_precision(plan), "tensors",
                     "accumulators", "constants", "rescale");
}

nn_status nn_export(nn_output *output, const nn_plan *plan, nn_runner *runner,
                    const nn_export_options *options, json_t **manifest, nn_error *error)
{
    nn_arena scratch = {0};
    exporter e = {output,        plan, nn_plan_graph(plan), runner, options, .arena = &scratch,
                  .error = error};
    *manifest = e.manifest = new_manifest(plan);
    if (!e.manifest)
        return nn_out_of_memory(error);
    NN_NEW(nn_output_arena(output), error, e.is_written, e.graph->value_count);
    for (size_t position = 0; position < e.graph->layer_count; position++) {
        if (options->layers && !options->layers[position])
            continue;
        nn_status status = runner && !options->layers && position == 0
                               ? export_activations(&e, e.graph->inputs, 0)
                               : NN_OK;
        status = status == NN_OK ? export_layer(&e, position) : status;
        nn_arena_free(&scratch);
        if (status != NN_OK)
            return nn_blame_layer(error, &e.graph->layers[position]);
    }
    return finish(&e);
}
