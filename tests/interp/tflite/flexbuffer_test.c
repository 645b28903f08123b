#include "interp/tflite/flexbuffer.h"

#include <criterion/criterion.h>
#include <string.h>

/* Written by the flatbuffers package for Python: minus = -300, half = 0.5, yes = true, text = "x",
 * far = 0.1 as an indirect float64, null, big = 4000000000. */
static const unsigned char MAP[] = {
    109, 105, 110, 117, 115, 0,   104, 97, 108, 102, 0,   121, 101, 115, 0,   116, 101, 120, 116,
    0,   1,   120, 0,   102, 97,  114, 0,  0,   0,   0,   0,   0,   154, 153, 153, 153, 153, 153,
    185, 63,  110, 117, 108, 108, 0,   98, 105, 103, 0,   7,   5,   28,  46,  53,  14,  40,  45,
    0,   0,   0,   10,  0,   0,   0,   1,  0,   0,   0,   7,   0,   0,   0,   0,   40,  107, 238,
    44,  0,   0,   0,   0,   0,   0,   63, 212, 254, 255, 255, 0,   0,   0,   0,   71,  0,   0,
    0,   1,   0,   0,   0,   10,  35,  14, 6,   2,   20,  106, 35,  38,  1};

static nn_flex_map map_of(nn_fb *file)
{
    return nn_flex_root((nn_fb_vector){file, 0, file->size, 1});
}

Test(flexbuffer, reads_every_kind_of_number)
{
    nn_fb file = {MAP, sizeof MAP};
    nn_flex_map map = map_of(&file);
    double number = 0;
    cr_expect(nn_flex_number(&map, "minus", &number) && number == -300);
    cr_expect(nn_flex_number(&map, "half", &number) && number == 0.5);
    cr_expect(nn_flex_number(&map, "yes", &number) && number == 1);
    cr_expect(nn_flex_number(&map, "far", &number) && number == 0.1);
    cr_expect(nn_flex_number(&map, "big", &number) && number == 4e9);
    cr_expect(!nn_flex_number(&map, "null", &number));
    cr_expect(!nn_flex_number(&map, "min", &number) && !nn_flex_number(&map, "halfway", &number));
    cr_expect(!map.damaged);
    cr_expect(!nn_flex_number(&map, "text", &number) && map.damaged);
}

Test(flexbuffer, too_few_bytes_are_damage)
{
    for (size_t size = 0; size < 16; size++) {
        nn_fb file = {MAP + sizeof MAP - size, size};
        cr_expect(map_of(&file).damaged, "%zu bytes", size);
    }
}

Test(flexbuffer, no_changed_byte_leads_outside)
{
    size_t refused = 0;
    unsigned char bytes[sizeof MAP];
    for (size_t change = 0; change < 256 * sizeof MAP; change++) {
        memcpy(bytes, MAP, sizeof MAP);
        bytes[change / 256] = (unsigned char)change;
        nn_fb file = {bytes, sizeof bytes};
        nn_flex_map map = map_of(&file);
        double number;
        nn_flex_number(&map, "far", &number);
        nn_flex_number(&map, "yes", &number);
        cr_assert(!file.damaged, "byte %zu as %zu", change / 256, change % 256);
        refused += map.damaged;
    }
    cr_expect(refused > 256);
}
