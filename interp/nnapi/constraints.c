/* The ranks and scales that Android refuses, although nnref's kernels could run many of them. */
#include "interp/nnapi/signatures.h"

#include <math.h>

static bool has_8_bits(const nn_nnapi_operand *operand)
{
    return NN_BIT(operand->code) & NN_NNAPI_BYTES;
}

static nn_status require_scaling(const nn_nnapi_operand *operand, float scale, int zero_point,
                                 nn_error *error)
{
    const nn_quant *quant = &operand->quant;
    NN_CHECK(error, quant->scale == scale && quant->zero_point == zero_point,
             "its scale and zero point are %.9g and %d, not %.9g and %d", (double)quant->scale,
             (int)quant->zero_point, (double)scale, zero_point);
    return NN_OK;
}

static nn_status check_declared_rank(unsigned rules, const nn_nnapi_use *use, nn_error *error)
{
    int rank = use->operand->shape.rank;
    if (use->is_output || rank == 0)
        return NN_OK;
    bool is_image = use->letter == 'W' || (use->position == 0 && (rules & NN_NNAPI_IMAGE));
    NN_CHECK(error, !is_image || rank == 4, "its rank is %d, not 4", rank);
    int most = rules & NN_NNAPI_RANK_4 ? 4 : NN_MAX_RANK;
    if (rules & NN_NNAPI_RANK_8)
        most = 8;
    NN_CHECK(error, use->letter != 'T' || rank <= most, "its rank is %d, and NNAPI allows %d", rank,
             most);
    return NN_OK;
}

nn_status nn_nnapi_check_use(const nn_nnapi_signature *signature, const nn_nnapi_use *use,
                             const nn_nnapi_operand *data, nn_error *error)
{
    NN_TRY(check_declared_rank(signature->rules, use, error));
    if (use->letter == 'U')
        return require_scaling(use->operand, 1, 0, error);
    if (!has_8_bits(data))
        return NN_OK;
    if (use->letter == 'X' || use->letter == 'A')
        return require_scaling(use->operand, 0.125F, 0, error);
    if (use->letter != 'T')
        return NN_OK;

    int lowest = (int)nn_types[nn_nnapi_types[data->code].type].min;
    if (signature->rules & NN_NNAPI_KEEPS_SCALE)
        return require_scaling(use->operand, data->quant.scale, data->quant.zero_point, error);
    if (use->is_output && (signature->rules & NN_NNAPI_TO_UNIT))
        return require_scaling(use->operand, 1.0F / 256, lowest, error);
    if (use->is_output && (signature->rules & NN_NNAPI_TO_SIGNED_UNIT))
        return require_scaling(use->operand, 1.0F / 128, lowest + 128, error);
    return NN_OK;
}

static nn_status check_weight_scales(const nn_nnapi_graph *graph,
                                     const nn_nnapi_operation *operation, nn_error *error)
{
    const nn_nnapi_operand *weights = nn_nnapi_operand_at(graph, operation->in, 1);
    float input_scale = nn_nnapi_operand_at(graph, operation->in, 0)->quant.scale;
    double bias_scale = nn_nnapi_operand_at(graph, operation->in, 2)->quant.scale;

    if (weights->code == ANEURALNETWORKS_TENSOR_QUANT8_SYMM_PER_CHANNEL) {
        int axis = operation->code == ANEURALNETWORKS_DEPTHWISE_CONV_2D ? 3 : 0;
        NN_CHECK(error, weights->quant.channels == 0 || weights->quant.axis == axis,
                 "the filter's scales run along dimension %d, not %d", weights->quant.axis, axis);
        NN_CHECK(error, bias_scale == 0, "the bias of a per-channel filter has the scale %g, not 0",
                 bias_scale);
        return NN_OK;
    }
    double product = input_scale * weights->quant.scale;
    NN_CHECK(error, fabs(product - bias_scale) <= 1e-6 * fmin(product, bias_scale),
             "the bias has the scale %.9g, but the input's times the weights' is %.9g", bias_scale,
             product);
    return NN_OK;
}

nn_status nn_nnapi_check_ties(const nn_nnapi_graph *graph, const nn_nnapi_operation *operation,
                              nn_error *error)
{
    const nn_nnapi_operand *x = nn_nnapi_operand_at(graph, operation->in, 0);
    const nn_nnapi_operand *y = nn_nnapi_operand_at(graph, operation->out, 0);

    if (operation->code == ANEURALNETWORKS_CAST) {
        bool both_are_numbers = !((NN_BIT(x->code) | NN_BIT(y->code)) & ~NN_NNAPI_NUMBERS);
        NN_CHECK(error, both_are_numbers || x->code == y->code, "%s cannot be cast to %s",
                 nn_nnapi_types[x->code].name, nn_nnapi_types[y->code].name);
        nn_shape shape = x->shape;
        return nn_nnapi_merge_shapes(&shape, &y->shape, error);
    }
    if (!has_8_bits(x))
        return NN_OK;
    if (nn_nnapi_signatures[operation->code].rules & NN_NNAPI_WEIGHTED)
        return check_weight_scales(graph, operation, error);
    if (operation->code == ANEURALNETWORKS_GENERATE_PROPOSALS &&
        require_scaling(y, x->quant.scale, x->quant.zero_point, error) != NN_OK)
        return nn_error_within(error, "output 0");
    if (operation->code == ANEURALNETWORKS_MUL) {
        float product = x->quant.scale * nn_nnapi_operand_at(graph, operation->in, 1)->quant.scale;
        NN_CHECK(error, y->quant.scale > product,
                 "the output's scale %.9g is not above the product of the inputs', %.9g",
                 (double)y->quant.scale, (double)product);
    }
    return NN_OK;
}
