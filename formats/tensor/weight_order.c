#include "formats/tensor/weight_order.h"

#include "kernels/registry.h"

#include <ctype.h>
#include <string.h>

const char *nn_weight_axes(const nn_op *op, const nn_params *params)
{
    if (op == &nn_op_conv_2d || op == &nn_op_conv_2d_hybrid || op == &nn_op_transpose_conv_2d ||
        op == &nn_op_transpose_conv_2d_hybrid)
        return "ohwi";
    if (op == &nn_op_depthwise_conv_2d || op == &nn_op_depthwise_conv_2d_hybrid)
        return "ihwo";
    if (op == &nn_op_fully_connected || op == &nn_op_fully_connected_hybrid)
        return "oi";
    if (op == &nn_op_batch_matmul || op == &nn_op_batch_matmul_hybrid)
        return params->linear.transpose_w ? "oi" : "io";
    return NULL;
}

static nn_axes in_lower_case(const char *order)
{
    nn_axes lower = {""};
    for (size_t i = 0; order[i] && i + 1 < sizeof lower.letters; i++)
        lower.letters[i] = (char)tolower((unsigned char)order[i]);
    return lower;
}

nn_status nn_check_weight_order(const char *order, nn_error *error)
{
    const char *letters = strlen(order) == 2 ? "oi" : "oihw";
    NN_CHECK(
        error,
        strlen(order) == strlen(letters) &&
            strspn(letters, in_lower_case(order).letters) == strlen(letters),
        "the weight order \"%.20s\" must have the letters of oihw or of oi, such as hwio or io",
        order);
    return NN_OK;
}

nn_axes nn_axes_in_order(const char *axes, const char *order)
{
    nn_axes lower = in_lower_case(order);
    order = lower.letters;
    if (strlen(order) < strlen(axes))
        order = order[0] == 'o' ? "ohwi" : "hwio";
    nn_axes result = {""};
    for (char *to = result.letters; *order; order++)
        if (strchr(axes, *order))
            *to++ = *order;
    return result;
}

nn_status nn_reorder_weights(const nn_tensor *from, const char *from_axes, const char *to_axes,
                             nn_tensor *to, nn_arena *arena, nn_error *error)
{
    int first = from->shape.rank - (int)strlen(from_axes), order[NN_MAX_RANK];
    NN_CHECK(error, first >= 0, "the weights are %s, and need a \"shape\" with the axes %s",
             nn_shape_text(&from->shape).text, from_axes);
    for (int d = 0; d < from->shape.rank; d++)
        order[d] = d < first ? d : first + (int)(strchr(from_axes, to_axes[d - first]) - from_axes);
    nn_tensor source = *from;
    return nn_tensor_permute(&source, order, to, arena, error);
}
