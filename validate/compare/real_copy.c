#include "validate/compare/compare.h"

#include "kernels/access.h"

static void look_up_bytes(const nn_tensor *from, float *to)
{
    float table[256];
    uint8_t code;
    nn_tensor one = {from->type, .quant = from->quant, .data = &code};
    for (size_t i = 0; i < 256; i++) {
        code = (uint8_t)i;
        table[i] = (float)nn_real_at(&one, 0).value;
    }
    for (size_t i = 0, count = nn_count(from); i < count; i++)
        to[i] = table[((const uint8_t *)from->data)[i]];
}

static void copy_element(const nn_tensor *from, nn_tensor *to, size_t i)
{
    double value = nn_real_at(from, i).value;
    uint16_t *halves = to->data;
    switch (to->type) {
    case NN_F32:
        ((float *)to->data)[i] = (float)nn_round(value, NN_FORMAT_F32, NN_NEAREST_EVEN);
        break;
    case NN_F64: ((double *)to->data)[i] = value; break;
    case NN_F16: halves[i] = nn_f16_word(nn_round(value, NN_FORMAT_F16, NN_NEAREST_EVEN)); break;
    case NN_BF16: halves[i] = nn_bf16_word(nn_round(value, NN_FORMAT_BF16, NN_NEAREST_EVEN)); break;
    default: nn_store_int(to, i, nn_is_quantized(from) ? llround(value) : nn_int_at(from, i));
    }
}

nn_status nn_real_copy(const nn_tensor *from, nn_type type, nn_tensor *to, nn_arena *arena,
                       nn_error *error)
{
    *to = *from;
    if (from->type == type && !nn_is_quantized(from))
        return NN_OK;
    NN_CHECK(error, nn_type_in(from->type, NN_ANY_TYPE) && nn_type_in(type, NN_ANY_TYPE),
             "a tensor of %s cannot stand for one of %s", nn_types[from->type].name,
             nn_types[type].name);
    *to = (nn_tensor){type, from->shape};
    NN_TRY(nn_tensor_alloc(to, arena, error));
    if (type == NN_F32 && nn_types[from->type].size == 1 && from->quant.channels == 0)
        look_up_bytes(from, to->data);
    else
        for (size_t i = 0, count = nn_count(from); i < count; i++)
            copy_element(from, to, i);
    return NN_OK;
}
