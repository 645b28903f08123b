#include "kernels/lookup/fingerprint.h"
#include "tests/harness.h"

#include <string.h>

/* FarmHash's own results for the bytes 0, 1, 2..., one for each of its branches. */
static const struct {
    size_t length;
    uint64_t hash;
} known[] = {{5, 0xb4bfa9e87732c149},
             {12, 0x9fd5df33aefc3d7d},
             {24, 0x3f3b313dcbd16ec7},
             {48, 0xf39d81eacd9b8a63},
             {200, 0x074c7fcc26d66fb3}};

static unsigned char *counting_bytes(void)
{
    unsigned char *bytes = nn_arena_alloc(test_arena(), 200, 1);
    for (int i = 0; i < 200; i++)
        bytes[i] = (unsigned char)i;
    return bytes;
}

Test(fingerprint, matches_farmhash)
{
    for (size_t k = 0; k < NN_LENGTH(known); k++)
        cr_expect(nn_fingerprint64(counting_bytes(), known[k].length) == known[k].hash,
                  "length %zu", known[k].length);
}

/* Every seed is the bytes 0 to 3 and the only row goes on from 4, so the hash is a known one. */
static nn_case hashing(nn_type type, size_t length, nn_projection projection, nn_shape seeds)
{
    nn_tensor x = filled(type, SHAPE(1, (length - 4) / nn_types[type].size), 0);
    memcpy(x.data, counting_bytes() + 4, length - 4);
    return (nn_case){&nn_op_lsh_projection,
                     {.lookup.projection = projection},
                     .in = {x, filled(NN_F32, seeds, nn_f32_value(0x03020100))}};
}

Test(lsh_projection, a_bit_is_the_sign_of_the_weighted_hash)
{
    for (nn_type type = 0; type < NN_TYPE_COUNT; type++) {
        if (!nn_type_in(type, nn_op_lsh_projection.types))
            continue;
        nn_case negative = hashing(type, 12, NN_PROJECTION_DENSE, SHAPE(1, 2));
        expect_output(negative, "litert", INTS(0, 0));
        negative.in[2] = F32(SHAPE(1), -0.5);
        expect_output(negative, "litert", INTS(1, 1));
    }
}

Test(lsh_projection, sparse_rows_become_numbers)
{
    expect_output(hashing(NN_I32, 24, NN_PROJECTION_SPARSE, SHAPE(3, 2)), "litert", INTS(3, 7, 11));
    expect_output(hashing(NN_I32, 24, NN_PROJECTION_SPARSE_OVERLAID, SHAPE(2, 32)), "litert",
                  INTS(-1, -1));
    expect_error_with(hashing(NN_I32, 24, NN_PROJECTION_SPARSE, SHAPE(1, 33)), "33 bits", INTS(0));
}
