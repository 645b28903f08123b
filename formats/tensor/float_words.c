/* Arrays of integers that hold the bits of floats. */
#include "formats/tensor/reading.h"

#include "kernels/access.h"

/* Magnitudes from 2^-11 to 512 in float16, and from 2^-95 to 2^65 in bfloat16 and float32, lie in
 * this range of the top 16 bits. It has 5/8 of all words and no small number, so that neither noise
 * nor sound samples nor counts fill 3/4 of an array with it. */
static bool looks_like_floats(const nn_tensor *t)
{
    size_t filled = 0, likely = 0;
    int shift = nn_types[t->type].size == 4 ? 16 : 0;
    for (size_t i = 0, count = nn_count(t); i < count; i++) {
        uint64_t word = (uint64_t)nn_int_at(t, i), magnitude = word >> shift & 0x7fff;
        filled += (word & ((UINT64_C(0x8000) << shift) - 1)) != 0;
        likely += magnitude >= 0x1000 && magnitude < 0x6000;
    }
    return 4 * likely > 3 * filled;
}

/* The 16-bit float that the tensor is said to hold, or else float32. */
static nn_type stated_type(const nn_reading *r)
{
    nn_type own = r->expected->type;
    if (own == NN_F16 || own == NN_BF16)
        return own;
    return r->options->precision == NN_FORMAT_F16    ? NN_F16
           : r->options->precision == NN_FORMAT_BF16 ? NN_BF16
                                                     : NN_F32;
}

nn_status nn_settle_float_words(const nn_reading *r)
{
    const nn_read_options *o = r->options;
    nn_tensor *t = &r->array->tensor;
    size_t size = nn_types[t->type].size;
    if (!nn_is_float(r->expected) || nn_is_float(t))
        return NN_OK;
    if (o->dtype.is_set) {
        if (nn_types[o->dtype.type].size == size && nn_type_in(o->dtype.type, NN_FLOATS))
            t->type = o->dtype.type;
        return NN_OK;
    }
    if ((size != 2 && size != 4) || o->values == NN_VALUES_REAL)
        return NN_OK;
    bool is_told = o->values == NN_VALUES_STORED, is_half = size == 2 && stated_type(r) != NN_F32;
    if (!is_told && !(is_half && o->is_computed) && !looks_like_floats(t))
        return NN_OK;
    const char *held = nn_types[t->type].name;
    NN_REQUIRE(r, is_told || is_half,
               "its %s values may be numbers or the bits of %s; give --values real for numbers, or "
               "%s for bits",
               held, size == 2 ? "bfloat16 or float16" : "float32",
               size == 2 ? "--dtype bf16 or --dtype f16" : "--dtype float32");
    t->type = size == 4 ? NN_F32 : is_half ? stated_type(r) : NN_BF16;
    return is_told ? NN_OK
                   : nn_reading_note(r, "%s values are the bits of %s (--values real overrides)",
                                     held, nn_types[t->type].name);
}
