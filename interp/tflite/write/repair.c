/* Carries out repairs on a draft. */
#include "interp/tflite/write/draft.h"
#include "interp/tflite/write/write.h"

#include <string.h>

enum { BUILTIN_FULLY_CONNECTED = 9, BUILTIN_PADV2 = 60, BUILTIN_QUANTIZE = 114 };
enum { PADV2_OPTIONS = 43, QUANTIZE_OPTIONS = 89 };
enum { THIRD_INPUT = 2 };
enum { FULLY_CONNECTED_WITHOUT_BIAS = 6 }; /* a version */

/* One repair, and what it works on. */
typedef struct {
    nn_draft *draft;
    const nn_repair *repair;
    const nn_graph *graph;
    const nn_layer *layer;
    nn_draft_graph *g;
    nn_draft_op *op;
    nn_error *error;
} site;

static nn_status add_tensor(site *s, nn_draft_tensor tensor, const char *suffix, int *index)
{
    tensor.name =
        nn_arena_format(s->draft->arena, "%s/op%d_%s", s->layer->name, s->layer->index, suffix);
    if (!tensor.name)
        return nn_out_of_memory(s->error);
    *index = (int)s->g->tensor_count;
    NN_APPEND(s->draft->arena, s->error, s->g->tensors, s->g->tensor_count, tensor);
    return NN_OK;
}

static size_t count_in(nn_ids ids, int index)
{
    size_t count = 0;
    for (size_t k = 0; k < ids.count; k++)
        count += ids.id[k] == index;
    return count;
}

static bool is_shared(const nn_draft_graph *g, int index)
{
    size_t uses = count_in(g->outputs, index);
    for (size_t k = 0; k < g->op_count; k++)
        uses += count_in(g->ops[k].in, index);
    return uses > 1;
}

static nn_status replace_constant(site *s)
{
    const nn_tensor *constant = &s->repair->tensor;
    size_t k = 0;
    while (k < s->layer->in.count && s->layer->in.id[k] != s->repair->value)
        k++;
    NN_REQUIRE(s, k < s->layer->in.count && k < s->op->in.count,
               "the constant to repair is not in the file");
    int *operand = &s->op->in.id[k];
    nn_draft_tensor tensor = s->g->tensors[*operand];
    tensor.quant = &constant->quant;
    if (constant->data)
        tensor.contents = constant;
    /* Another layer may need it as it is. */
    if (is_shared(s->g, *operand))
        return add_tensor(s, tensor, constant->data ? "bias" : "weights", operand);
    s->g->tensors[*operand] = tensor;
    return NN_OK;
}

static nn_status set_third_input(site *s, const char *suffix)
{
    const nn_tensor *t = &s->repair->tensor;
    nn_draft_tensor tensor = {.shape = &t->shape, .quant = &t->quant, .contents = t};
    NN_REQUIRE(s, s->op->in.count >= THIRD_INPUT, "the layer has too few inputs to repair");
    if (s->op->in.count == THIRD_INPUT)
        NN_APPEND(s->draft->arena, s->error, s->op->in.id, s->op->in.count, NN_OMITTED);
    return add_tensor(s, tensor, suffix, &s->op->in.id[THIRD_INPUT]);
}

static nn_status add_bias(site *s)
{
    /* That version only announces the missing bias, and NNAPI's delegate refuses it. */
    if (strcmp(s->layer->source_op, "FULLY_CONNECTED") == 0 &&
        s->layer->version == FULLY_CONNECTED_WITHOUT_BIAS) {
        s->op->builtin = BUILTIN_FULLY_CONNECTED;
        s->op->version = FULLY_CONNECTED_WITHOUT_BIAS - 1;
    }
    return set_third_input(s, "bias");
}

static nn_status pad_with_value(site *s)
{
    s->op->builtin = BUILTIN_PADV2;
    s->op->version = s->layer->version > 0 ? s->layer->version : 1; /* the two count alike */
    s->op->options_type = PADV2_OPTIONS;
    return set_third_input(s, "value");
}

static nn_status rescale_after(site *s)
{
    NN_REQUIRE(s, s->op->out.count == 1 && s->op->out.id[0] != NN_OMITTED,
               "the layer must have one output to be repaired");
    int result = s->op->out.id[0], *ids;
    nn_draft_tensor unscaled = s->g->tensors[result];
    unscaled.quant = &s->repair->tensor.quant;
    NN_TRY(add_tensor(s, unscaled, "unscaled", &s->op->out.id[0]));

    NN_NEW(s->draft->arena, s->error, ids, 2);
    NN_NEW(s->draft->arena, s->error, s->op->next, 1);
    ids[0] = s->op->out.id[0];
    ids[1] = result;
    *s->op->next = (nn_draft_op){
        .in = {1, &ids[0]},
        .out = {1, &ids[1]},
        .is_changed = true,
        .builtin = BUILTIN_QUANTIZE,
        .version = s->repair->tensor.type == NN_I16 ? 2 : 1,
        .options_type = QUANTIZE_OPTIONS,
    };
    return NN_OK;
}

static nn_status apply(site *s)
{
    s->g->is_changed = s->op->is_changed = true;
    switch (s->repair->kind) {
    case NN_REPAIR_CONSTANT: return replace_constant(s);
    case NN_REPAIR_ADD_BIAS: return add_bias(s);
    case NN_REPAIR_RESCALE: return rescale_after(s);
    case NN_REPAIR_PAD_VALUE: return pad_with_value(s);
    }
    return nn_fail(s->error, NN_INVALID, "there is no such repair");
}

nn_status nn_tflite_write_repaired(const nn_model *model, const nn_repair *repairs, size_t count,
                                   nn_arena *arena, nn_model_file *file, nn_error *error)
{
    nn_draft d;
    NN_TRY(nn_draft_open(&d, model, arena, error));
    for (size_t r = 0; r < count; r++) {
        site s = {&d, &repairs[r], &model->graphs[repairs[r].graph], .error = error};
        s.layer = &s.graph->layers[repairs[r].layer];
        s.g = &d.graphs[repairs[r].graph];
        s.op = &s.g->ops[s.layer->index];
        if (apply(&s) != NN_OK)
            return nn_blame_layer(error, s.layer);
    }
    return nn_draft_write(&d, file);
}
