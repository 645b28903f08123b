/* What ONNX Runtime's optimizer writes in place of a product and its neighbours. */
#include "interp/onnx/general/general.h"
#include "interp/onnx/scales.h"

#include <string.h>

/* The attributes of a fused activation, under the names that its own operator has for them. */
typedef struct {
    nn_onnx_attribute at[3];
    size_t count;
} own_attributes;

static void add_attribute(own_attributes *list, const char *name, float *value)
{
    list->at[list->count++] = (nn_onnx_attribute){name, ONNX_KIND_FLOAT, 1, .floats = value};
}

/* Lowers the activation as if it were a node of its own. */
static int activate(nn_onnx_op *o, const char *name, own_attributes attributes, int x)
{
    const nn_onnx_row *row = nn_onnx_activation_rows;
    while (row->name && strcmp(row->name, name) != 0)
        row++;
    if (!row->name)
        nn_onnx_fail(o, NN_UNSUPPORTED, "nnref does not have its activation \"%.60s\"", name);
    if (o->status != NN_OK || !nn_onnx_wants(o, 0))
        return x;

    nn_onnx_node node = *o->node;
    node.attributes = attributes.at;
    node.attribute_count = attributes.count;
    nn_onnx_op own = *o;
    own.node = &node;
    own.op = row->op;
    own.params = (nn_params){0};
    nn_onnx_set_inputs(&own, NN_IDS(x));
    if (row->lower)
        nn_onnx_note(&own, row->lower(&own));
    int y = own.op ? nn_onnx_emit(&own, own.op, &own.params, own.in) : own.out.id[0];
    nn_onnx_note(o, own.status);
    return y;
}

static int result_of(nn_onnx_op *o, nn_status (*lower)(nn_onnx_op *))
{
    nn_onnx_note(o, lower(o));
    return o->status == NN_OK && nn_onnx_wants(o, 0) ? o->out.id[0] : NN_OMITTED;
}

/* Whether the product's own kernel can apply the activation, which it then will. */
static bool fuses(nn_onnx_op *o, const char *name, const own_attributes *attributes)
{
    bool is_relu6 = strcmp(name, "Clip") == 0 && attributes->count == 2 &&
                    attributes->at[0].floats[0] == 0 && attributes->at[1].floats[0] == 6;
    o->params.activation = is_relu6                       ? NN_ACTIVATION_RELU6
                           : strcmp(name, "Relu") == 0    ? NN_ACTIVATION_RELU
                           : strcmp(name, "Tanh") == 0    ? NN_ACTIVATION_TANH
                           : strcmp(name, "Sigmoid") == 0 ? NN_ACTIVATION_SIGMOID
                                                          : NN_ACTIVATION_NONE;
    return o->params.activation != NN_ACTIVATION_NONE;
}

/* activation(conv(x, w, bias) + z). A clamp of the layer's group comes after all that. */
static nn_status lower_fused_conv(nn_onnx_op *o)
{
    const char *name = nn_setting_word(o->builder, "activation", -1, "Identity|Relu|Tanh|Sigmoid",
                                       nn_onnx_text(o, "activation", "Identity"));
    const nn_onnx_attribute *given = nn_onnx_attribute_of(o, "activation_params", ONNX_KIND_FLOATS);
    bool is_clip = strcmp(name, "Clip") == 0;
    own_attributes attributes = {0};
    for (size_t k = 0; given && k < given->count && k < 2; k++)
        add_attribute(&attributes, is_clip ? (k ? "max" : "min") : (k ? "beta" : "alpha"),
                      &given->floats[k]);

    int z = nn_onnx_input(o, 3);
    nn_activation later = o->activation;
    bool is_done =
        strcmp(name, "Identity") == 0 || (z == NN_OMITTED && fuses(o, name, &attributes));
    o->activation = NN_ACTIVATION_NONE;
    o->in.count -= o->in.count == 4;
    int y = result_of(o, nn_onnx_lower_conv);
    o->activation = later;
    if (z != NN_OMITTED)
        y = NN_ONNX_EMIT(o, add, y, nn_onnx_channels_last(o, z, nn_onnx_known_rank(o, y)));
    return nn_onnx_return(o, 0, is_done ? y : activate(o, name, attributes, y));
}

static nn_status lower_fused_gemm(nn_onnx_op *o)
{
    static const char *const names[] = {"activation_alpha", "activation_beta", "activation_gamma"};
    own_attributes attributes = {0};
    for (size_t k = 0; k < NN_LENGTH(names); k++) {
        const nn_onnx_attribute *given = nn_onnx_attribute_of(o, names[k], ONNX_KIND_FLOAT);
        if (given)
            add_attribute(&attributes, names[k] + strlen("activation_"), given->floats);
    }
    nn_activation later = o->activation;
    o->activation = NN_ACTIVATION_NONE;
    int y = result_of(o, nn_onnx_lower_gemm);
    o->activation = later;
    const char *name = nn_onnx_text(o, "activation", "");
    return nn_onnx_return(o, 0, name[0] ? activate(o, name, attributes, y) : y);
}

/* Moves the first axis behind the batch axes that follow it. */
static int batches_first(nn_onnx_op *o, size_t k, const char *attribute)
{
    int id = nn_onnx_required(o, k), order[NN_MAX_RANK];
    if (!nn_onnx_int(o, attribute, 0))
        return id;
    int rank = nn_onnx_known_rank(o, id);
    for (int d = 0; d < rank; d++)
        order[d] = d < rank - 2 ? d + 1 : d == rank - 2 ? 0 : d;
    return nn_onnx_permute(o, id, order, rank);
}

static nn_status lower_fused_matmul(nn_onnx_op *o)
{
    int x = batches_first(o, 0, "transBatchA"), w = batches_first(o, 1, "transBatchB");
    float alpha = nn_onnx_float(o, "alpha", 1);
    o->params.linear.transpose_x = nn_onnx_int(o, "transA", 0) && nn_onnx_rank(o, x) != 1;
    o->params.linear.transpose_w = nn_onnx_int(o, "transB", 0) && nn_onnx_rank(o, w) != 1;
    nn_onnx_set_inputs(o, NN_IDS(x, w));
    nn_activation later = o->activation;
    o->activation = NN_ACTIVATION_NONE;
    int y = result_of(o, nn_onnx_lower_matmul);
    o->activation = later;
    return nn_onnx_return(o, 0,
                          alpha == 1 ? y : NN_ONNX_EMIT(o, mul, y, nn_onnx_number(o, y, alpha)));
}

const nn_onnx_row nn_onnx_fused_rows[] = {
    {"com.microsoft:FusedConv", NULL, lower_fused_conv, NN_ONNX_IMAGES},
    {"com.microsoft:FusedGemm", NULL, lower_fused_gemm},
    {"com.microsoft:FusedMatMul", NULL, lower_fused_matmul},
    {"com.microsoft:TransposeMatMul", NULL, lower_fused_matmul},
    {0},
};
