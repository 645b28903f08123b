/* The values of --random. */
#include "jobs/inputs.h"

#include "validate/generate/random.h"

#include <math.h>

nn_status nn_random_tensor(nn_tensor *tensor, uint64_t seed, nn_arena *arena, nn_error *error)
{
    NN_TRY(nn_tensor_alloc(tensor, arena, error));
    if (!nn_type_in(tensor->type, NN_ANY_TYPE))
        return NN_OK;
    nn_profile profile = nn_profile_at(0);
    nn_math math = nn_math_for(&profile, NN_FORMAT_UNSET, tensor->type, false);
    double low = 0, high = 1;
    if (nn_is_quantized(tensor) || tensor->type == NN_U8 || tensor->type == NN_I8) {
        double reach = nn_types[tensor->type].size == 1 ? 255 : 16384;
        low = fmax((double)nn_types[tensor->type].min, tensor->quant.zero_point - reach);
        high = fmin((double)nn_types[tensor->type].max, tensor->quant.zero_point + reach);
    }
    for (size_t i = 0; i < nn_count(tensor); i++) {
        double fraction = nn_next_fraction(&seed);
        if (nn_is_float(tensor))
            nn_store_real(&math, tensor, i, nn_exact(2 * fraction - 1));
        else
            nn_store_int(tensor, i, (int64_t)floor(low + fraction * (high - low + 1)));
    }
    return NN_OK;
}
