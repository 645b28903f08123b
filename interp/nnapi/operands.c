/* NNAPI's operand types, and what a declaration of each may say. */
#include "interp/nnapi/graph.h"

#include <math.h>

#define SCALAR(name, type) [ANEURALNETWORKS_##name] = {#name, type, false, NN_NNAPI_UNSCALED}
#define TENSOR(name, type, scaling)                                                                \
    [ANEURALNETWORKS_TENSOR_##name] = {"TENSOR_" #name, type, true, NN_NNAPI_##scaling}

const nn_nnapi_type nn_nnapi_types[NN_NNAPI_TYPE_COUNT] = {
    SCALAR(FLOAT32, NN_F32),
    SCALAR(FLOAT16, NN_F16),
    SCALAR(INT32, NN_I32),
    SCALAR(UINT32, NN_U32),
    SCALAR(BOOL, NN_BOOL),
    SCALAR(MODEL, NN_OPAQUE),
    TENSOR(FLOAT32, NN_F32, UNSCALED),
    TENSOR(FLOAT16, NN_F16, UNSCALED),
    TENSOR(BOOL8, NN_BOOL, UNSCALED),
    TENSOR(INT32, NN_I32, MAYBE_SCALED),
    TENSOR(QUANT8_ASYMM, NN_U8, ASYMMETRIC),
    TENSOR(QUANT8_ASYMM_SIGNED, NN_I8, ASYMMETRIC),
    TENSOR(QUANT8_SYMM, NN_I8, SYMMETRIC),
    TENSOR(QUANT8_SYMM_PER_CHANNEL, NN_I8, UNSCALED),
    TENSOR(QUANT16_ASYMM, NN_U16, ASYMMETRIC),
    TENSOR(QUANT16_SYMM, NN_I16, SYMMETRIC),
};

#undef SCALAR
#undef TENSOR

static bool is_sound_scale(float scale)
{
    return scale > 0 && isfinite(scale);
}

static nn_status check_scaling(const nn_nnapi_type *type, float scale, int32_t zero_point,
                               nn_error *error)
{
    bool may_be_0 = type->scaling == NN_NNAPI_UNSCALED || type->scaling == NN_NNAPI_MAYBE_SCALED;
    bool may_be_scaled = type->scaling != NN_NNAPI_UNSCALED;
    NN_CHECK(error, scale == 0 ? may_be_0 : may_be_scaled && is_sound_scale(scale),
             "%s cannot have the scale %g", type->name, (double)scale);

    const nn_type_info *stored = &nn_types[type->type];
    bool fits = zero_point >= stored->min && zero_point <= stored->max;
    NN_CHECK(error, zero_point == 0 || (type->scaling == NN_NNAPI_ASYMMETRIC && fits),
             "%s cannot have the zero point %d", type->name, (int)zero_point);
    return NN_OK;
}

/* NNAPI counts an operand's bytes in 32 bits. */
static nn_status check_size(const nn_shape *shape, size_t element_bytes, nn_error *error)
{
    uint64_t bytes = element_bytes;
    for (int d = 0; d < shape->rank; d++) {
        bytes *= shape->dim[d] > 0 ? shape->dim[d] : 1;
        NN_CHECK(error, bytes <= UINT32_MAX, "an operand of shape %s has 4 GiB or more",
                 nn_shape_text(shape).text);
    }
    return NN_OK;
}

nn_status nn_nnapi_read_shape(uint32_t rank, const uint32_t *dimensions, nn_shape *shape,
                              nn_error *error)
{
    NN_CHECK(error, rank <= NN_MAX_RANK, "rank %u is past the limit of %d", (unsigned)rank,
             NN_MAX_RANK);
    NN_CHECK(error, rank == 0 || dimensions, "rank %u is given without dimensions", (unsigned)rank);
    *shape = (nn_shape){.rank = (int)rank};
    for (uint32_t d = 0; d < rank; d++)
        shape->dim[d] = dimensions[d];
    return check_size(shape, 1, error);
}

nn_status nn_nnapi_declare(const ANeuralNetworksOperandType *type, nn_nnapi_operand *operand,
                           nn_error *error)
{
    NN_CHECK(error, type->type >= 0 && type->type < NN_NNAPI_TYPE_COUNT,
             "there is no operand type %d", (int)type->type);
    const nn_nnapi_type *info = &nn_nnapi_types[type->type];
    NN_CHECK(error, info->is_tensor || type->dimensionCount == 0, "%s cannot have dimensions",
             info->name);
    NN_TRY(check_scaling(info, type->scale, type->zeroPoint, error));

    *operand = (nn_nnapi_operand){type->type, .quant = {type->scale, type->zeroPoint}};
    NN_TRY(nn_nnapi_read_shape(type->dimensionCount, type->dimensions, &operand->shape, error));
    return check_size(&operand->shape, nn_types[info->type].size, error);
}

nn_status nn_nnapi_set_channels(nn_nnapi_operand *operand,
                                const ANeuralNetworksSymmPerChannelQuantParams *params,
                                nn_arena *arena, nn_error *error)
{
    NN_CHECK(error, operand->code == ANEURALNETWORKS_TENSOR_QUANT8_SYMM_PER_CHANNEL,
             "%s cannot have a scale for each channel", nn_nnapi_types[operand->code].name);
    size_t count = params->scaleCount;
    NN_CHECK(error,
             params->channelDim < (uint32_t)operand->shape.rank && count > 0 &&
                 count == operand->shape.dim[params->channelDim],
             "%zu scales do not fit dimension %u of the shape %s", count,
             (unsigned)params->channelDim, nn_shape_text(&operand->shape).text);
    NN_CHECK(error, params->scales, "the scales are NULL");
    for (size_t c = 0; c < count; c++)
        NN_CHECK(error, is_sound_scale(params->scales[c]), "channel %zu has the scale %g", c,
                 (double)params->scales[c]);

    const float *scales = nn_arena_copy(arena, params->scales, count, sizeof *scales);
    if (!scales)
        return nn_out_of_memory(error);
    operand->quant = (nn_quant){scales[0], 0, count, (int)params->channelDim, scales};
    return NN_OK;
}

nn_tensor nn_nnapi_tensor(const nn_nnapi_operand *operand)
{
    return (nn_tensor){nn_nnapi_types[operand->code].type, operand->shape, operand->quant};
}

size_t nn_nnapi_bytes(const nn_nnapi_operand *operand)
{
    nn_tensor tensor = nn_nnapi_tensor(operand);
    return nn_nnapi_is_tensor(operand) && operand->shape.rank == 0 ? 0 : nn_bytes(&tensor);
}

bool nn_nnapi_same_type(const nn_nnapi_operand *a, const nn_nnapi_operand *b)
{
    return a->code == b->code && nn_same_quant(&a->quant, &b->quant);
}

nn_status nn_nnapi_merge_shapes(nn_shape *shape, const nn_shape *other, nn_error *error)
{
    nn_shape merged = shape->rank > 0 ? *shape : *other;
    bool agree = other->rank == 0 || other->rank == merged.rank;
    for (int d = 0; agree && d < other->rank; d++) {
        if (merged.dim[d] == 0)
            merged.dim[d] = other->dim[d];
        agree = other->dim[d] == 0 || other->dim[d] == merged.dim[d];
    }
    NN_CHECK(error, agree, "the shapes %s and %s disagree", nn_shape_text(shape).text,
             nn_shape_text(other).text);
    NN_TRY(check_size(&merged, 1, error));
    *shape = merged;
    return NN_OK;
}
