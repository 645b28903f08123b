/* Writes a draft's tensors, with their buffers, scales and sparsity. */
#include "interp/tflite/write/draft.h"

enum { CUSTOM_QUANTIZATION = 1 };

static nn_status copy_buffer(nn_draft *d, uint32_t index, int *number)
{
    nn_draft_list *buffers = &d->buffers;
    *number = 0;
    if (index == 0)
        return NN_OK;
    NN_REQUIRE(d, index < buffers->source.count, "there is no buffer %u", (unsigned)index);
    if (buffers->numbers[index] < 0) {
        nn_fb_table source = nn_fb_table_at(buffers->source, index);
        nn_fb_fields fields = {0};
        fields.slot[TFL_BUFFER_DATA] = nn_draft_vector(d, source, TFL_BUFFER_DATA, 1);
        NN_TRY(nn_draft_outside(d, source, TFL_BUFFER_OFFSET, &fields.slot[TFL_BUFFER_DATA]));
        NN_TRY(nn_draft_append(d, buffers, nn_fb_put_table(&d->writer, &fields),
                               &buffers->numbers[index]));
    }
    *number = buffers->numbers[index];
    return NN_OK;
}

static nn_status put_contents(nn_draft *d, const nn_tensor *t, nn_fb_fields *tensor)
{
    static const int types[NN_BOOL] = {
        [NN_F32] = TFL_FLOAT32, [NN_F16] = TFL_FLOAT16, [NN_BF16] = TFL_BFLOAT16,
        [NN_F64] = TFL_FLOAT64, [NN_I8] = TFL_INT8,     [NN_U8] = TFL_UINT8,
        [NN_I16] = TFL_INT16,   [NN_U16] = TFL_UINT16,  [NN_I32] = TFL_INT32,
        [NN_U32] = TFL_UINT32,  [NN_I64] = TFL_INT64,   [NN_U64] = TFL_UINT64,
    };
    NN_REQUIRE(d, nn_type_in(t->type, NN_NUMBERS), "a new constant cannot be %s",
               nn_types[t->type].name);
    tensor->slot[TFL_TENSOR_TYPE] = nn_fb_scalar(1, types[t->type]);
    if (!t->data)
        return NN_OK;
    nn_fb_fields buffer = {0};
    int number;
    tensor->slot[TFL_TENSOR_TYPE] = nn_fb_scalar(1, types[t->type]);
    if (!t->data)
        return NN_OK;
    buffer.slot[TFL_BUFFER_DATA] = nn_fb_link(
        nn_fb_put_numbers(&d->writer, t->data, nn_count(t), nn_types[t->type].size, true));
    NN_TRY(nn_draft_append(d, &d->buffers, nn_fb_put_table(&d->writer, &buffer), &number));
    tensor->slot[TFL_TENSOR_BUFFER] = nn_fb_scalar(4, number);
    tensor->slot[TFL_TENSOR_SPARSITY].size = tensor->slot[TFL_TENSOR_EXTERNAL_BUFFER].size = 0;
    return NN_OK;
}

static nn_status put_shape(nn_draft *d, const nn_shape *shape, nn_fb_fields *tensor)
{
    int32_t dims[NN_MAX_RANK];
    for (int k = 0; k < shape->rank; k++) {
        NN_REQUIRE(d, shape->dim[k] <= INT32_MAX, "a .tflite file cannot hold the shape %s",
                   nn_shape_text(shape).text);
        dims[k] = (int32_t)shape->dim[k];
    }
    tensor->slot[TFL_TENSOR_SHAPE] =
        nn_fb_link(nn_fb_put_numbers(&d->writer, dims, (size_t)shape->rank, 4, false));
    tensor->slot[TFL_TENSOR_SHAPE_SIGNATURE].size = 0;
    tensor->slot[TFL_TENSOR_HAS_RANK] = nn_fb_scalar(1, true);
    return NN_OK;
}

static nn_status put_quant(nn_draft *d, const nn_quant *quant, nn_fb_field *link)
{
    *link = nn_fb_link(0);
    if (quant->scale == 0 && quant->channels == 0)
        return NN_OK;
    size_t count = quant->channels > 0 ? quant->channels : 1;
    const float *scales = quant->channels > 0 ? quant->scales : &quant->scale;
    int64_t *zeros;
    NN_NEW(d->arena, d->error, zeros, count);
    for (size_t k = 0; k < count; k++)
        zeros[k] = quant->zero_points ? quant->zero_points[k] : quant->zero_point;

    nn_fb_fields fields = {0};
    fields.slot[TFL_QUANT_SCALE] =
        nn_fb_link(nn_fb_put_numbers(&d->writer, scales, count, 4, false));
    fields.slot[TFL_QUANT_ZERO_POINT] =
        nn_fb_link(nn_fb_put_numbers(&d->writer, zeros, count, 8, false));
    fields.slot[TFL_QUANT_AXIS] = nn_fb_scalar(4, quant->channels > 0 ? quant->axis : 0);
    *link = nn_draft_put(d, &fields);
    return NN_OK;
}

static nn_status copy_quant(nn_draft *d, const nn_draft_tensor *t, nn_fb_field *link)
{
    nn_fb_table source = nn_fb_child(t->source, TFL_TENSOR_QUANTIZATION);
    *link = nn_fb_link((nn_fb_address)source.at);
    if (!source.at || !d->standalone)
        return NN_OK;
    nn_fb_fields fields = nn_draft_fields(d, source, TFL_QUANT_AXIS + 1), custom = {0};
    for (int slot = TFL_QUANT_MIN; slot <= TFL_QUANT_ZERO_POINT; slot++)
        fields.slot[slot] = nn_draft_vector(d, source, slot, slot == TFL_QUANT_ZERO_POINT ? 8 : 4);
    int details = nn_fb_u8(source, TFL_QUANT_DETAILS_TYPE, 0);
    if (details > TFL_BLOCKWISE)
        return nn_fail(d->error, NN_UNSUPPORTED, "nnref cannot copy scales along several axes");
    fields.slot[TFL_QUANT_DETAILS].size = 0;
    if (details == TFL_BLOCKWISE) {
        enum { BLOCK_SHAPE = 3 };
        nn_fb_table blocks = nn_fb_child(source, TFL_QUANT_DETAILS);
        custom.slot[0] = nn_fb_scalar(4, t->block_operands[0]);
        custom.slot[1] = nn_fb_scalar(4, t->block_operands[1]);
        custom.slot[2] = nn_fb_scalar(4, nn_fb_i32(blocks, 2, 0));
        custom.slot[BLOCK_SHAPE] = nn_draft_vector(d, blocks, BLOCK_SHAPE, 4);
        fields.slot[TFL_QUANT_DETAILS] = nn_draft_put(d, &custom);
    }
    if (details == CUSTOM_QUANTIZATION) {
        custom.slot[0] = nn_draft_vector(d, nn_fb_child(source, TFL_QUANT_DETAILS), 0, 1);
        fields.slot[TFL_QUANT_DETAILS] = nn_draft_put(d, &custom);
    }
    *link = nn_draft_put(d, &fields);
    return NN_OK;
}

/* A union of tables that each hold one vector: of int32, uint16 or uint8. */
static nn_fb_field copy_index_vector(nn_draft *d, nn_fb_table dimension, int type_slot)
{
    int type = nn_fb_u8(dimension, type_slot, 0);
    if (type < 1 || type > 3)
        return nn_fb_link(0);
    nn_fb_fields fields = {0};
    fields.slot[0] =
        nn_draft_vector(d, nn_fb_child(dimension, type_slot + 1), 0, (size_t)8 >> type);
    return nn_draft_put(d, &fields);
}

static nn_status copy_sparsity(nn_draft *d, nn_fb_table source, nn_fb_field *link)
{
    *link = nn_fb_link((nn_fb_address)source.at);
    if (!source.at || !d->standalone)
        return NN_OK;
    nn_fb_vector dimensions = nn_fb_list(source, TFL_SPARSITY_DIMENSIONS, 4);
    nn_fb_address *tables;
    NN_NEW(d->arena, d->error, tables, dimensions.count);
    for (size_t k = 0; k < dimensions.count; k++) {
        nn_fb_table dimension = nn_fb_table_at(dimensions, k);
        nn_fb_fields fields = nn_draft_fields(d, dimension, TFL_DIMENSION_INDICES + 1);
        fields.slot[TFL_DIMENSION_SEGMENTS] =
            copy_index_vector(d, dimension, TFL_DIMENSION_SEGMENTS_TYPE);
        fields.slot[TFL_DIMENSION_INDICES] =
            copy_index_vector(d, dimension, TFL_DIMENSION_INDICES_TYPE);
        tables[k] = nn_fb_put_table(&d->writer, &fields);
    }
    nn_fb_fields fields = {0};
    fields.slot[TFL_SPARSITY_ORDER] = nn_draft_vector(d, source, TFL_SPARSITY_ORDER, 4);
    fields.slot[TFL_SPARSITY_BLOCK_MAP] = nn_draft_vector(d, source, TFL_SPARSITY_BLOCK_MAP, 4);
    fields.slot[TFL_SPARSITY_DIMENSIONS] =
        nn_fb_link(nn_fb_put_links(&d->writer, tables, dimensions.count));
    *link = nn_draft_put(d, &fields);
    return NN_OK;
}

static nn_status copy_tensor_fields(nn_draft *d, const nn_draft_tensor *t, nn_fb_fields *fields)
{
    nn_fb_table source = t->source;
    if (d->standalone && (nn_fb_list(source, TFL_TENSOR_VARIANTS, 4).count > 0 ||
                          nn_fb_u32(source, TFL_TENSOR_EXTERNAL_BUFFER, 0) != 0))
        return nn_fail(d->error, NN_UNSUPPORTED,
                       "nnref cannot copy a variant tensor, or one whose data is in another file");
    int buffer;
    *fields = nn_draft_fields(d, source, TFL_TENSOR_EXTERNAL_BUFFER + 1);
    NN_TRY(copy_buffer(d, nn_fb_u32(source, TFL_TENSOR_BUFFER, 0), &buffer));
    fields->slot[TFL_TENSOR_BUFFER] = nn_fb_scalar(4, buffer);
    fields->slot[TFL_TENSOR_NAME] = nn_draft_vector(d, source, TFL_TENSOR_NAME, 1);
    fields->slot[TFL_TENSOR_SHAPE] = nn_draft_vector(d, source, TFL_TENSOR_SHAPE, 4);
    fields->slot[TFL_TENSOR_SHAPE_SIGNATURE] =
        nn_draft_vector(d, source, TFL_TENSOR_SHAPE_SIGNATURE, 4);
    fields->slot[TFL_TENSOR_VARIANTS] = nn_draft_vector(d, source, TFL_TENSOR_VARIANTS, 4);
    NN_TRY(copy_quant(d, t, &fields->slot[TFL_TENSOR_QUANTIZATION]));
    return copy_sparsity(d, nn_fb_child(source, TFL_TENSOR_SPARSITY),
                         &fields->slot[TFL_TENSOR_SPARSITY]);
}

nn_status nn_draft_put_tensor(nn_draft *d, const nn_draft_tensor *t, nn_fb_address *table)
{
    *table = (nn_fb_address)t->source.at;
    if (!d->standalone && !t->name && !t->shape && !t->quant && !t->contents)
        return NN_OK;
    nn_fb_fields fields = {0};
    if (t->source.at)
        NN_TRY(copy_tensor_fields(d, t, &fields));
    if (t->name)
        fields.slot[TFL_TENSOR_NAME] = nn_fb_link(nn_fb_put_text(&d->writer, t->name));
    if (t->shape)
        NN_TRY(put_shape(d, t->shape, &fields));
    if (t->quant)
        NN_TRY(put_quant(d, t->quant, &fields.slot[TFL_TENSOR_QUANTIZATION]));
    if (t->contents)
        NN_TRY(put_contents(d, t->contents, &fields));
    *table = nn_fb_put_table(&d->writer, &fields);
    return NN_OK;
}
