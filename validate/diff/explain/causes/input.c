/* A back end that was fed another form of the picture than the user believes. */
#include "validate/diff/explain/causes/candidate.h"
#include <stdio.h>

static const struct {
    double black, white;
} pixel_ranges[] = {{0, 1}, {-1, 1}, {0, 255}, {-128, 127}};

enum { RANGE_COUNT = NN_LENGTH(pixel_ranges), RANGE_CHANGES = RANGE_COUNT * RANGE_COUNT };

/* Whether the values lie in the range, and not in a corner of it. */
static bool spans_range(const nn_tensor *x, size_t range)
{
    double low = INFINITY, high = -INFINITY;
    double width = pixel_ranges[range].white - pixel_ranges[range].black;
    for (size_t i = 0, count = nn_count(x); i < count; i++) {
        low = fmin(low, nn_real_at(x, i).value);
        high = fmax(high, nn_real_at(x, i).value);
    }
    return low >= pixel_ranges[range].black - width / 100 &&
           high <= pixel_ranges[range].white + width / 100 && high - low > width / 16;
}

bool nn_misprocess(const nn_tensor *input, size_t number, nn_arena *arena, nn_tensor *changed,
                   char *text, size_t size)
{
    bool swaps = number % 2 == 1;
    size_t from = number / 2 / RANGE_COUNT, to = number / 2 % RANGE_COUNT;
    nn_error error;
    *changed = *input;
    changed->data = NULL;
    if (number >= 2 * (size_t)RANGE_CHANGES)
        return false;
    if ((swaps && nn_last_dim(input) != 3) ||
        (from == to ? from > 0 || !swaps : !spans_range(input, from)) ||
        nn_tensor_alloc(changed, arena, &error) != NN_OK)
        return true;

    nn_profile reference = nn_profile_at(0);
    nn_math math = nn_math_for(&reference, NN_FORMAT_F32, input->type, false);
    double gain = (pixel_ranges[to].white - pixel_ranges[to].black) /
                  (pixel_ranges[from].white - pixel_ranges[from].black);
    for (size_t i = 0, count = nn_count(input); i < count; i++) {
        double value = nn_real_at(input, swaps ? i - i % 3 + (2 - i % 3) : i).value;
        nn_store_real(&math, changed, i,
                      nn_exact((value - pixel_ranges[from].black) * gain + pixel_ranges[to].black));
    }
    if (from == to)
        snprintf(text, size, "was fed the picture with red and blue swapped (BGR for RGB)");
    else
        snprintf(text, size, "was fed pixels in the range %g..%g instead of %g..%g%s",
                 pixel_ranges[to].black, pixel_ranges[to].white, pixel_ranges[from].black,
                 pixel_ranges[from].white,
                 swaps ? ", with red and blue swapped (BGR for RGB)" : "");
    return true;
}

void nn_propose_input_preprocessing(nn_search *q)
{
    nn_variant variant = q->operands;
    char text[200];
    for (size_t number = 0;
         q->reads_fed_input &&
         nn_misprocess(&q->operands.in[0], number, q->arena, &variant.in[0], text, sizeof text);
         number++)
        if (variant.in[0].data)
            nn_test_variant(q, &variant, "%s", text);
}
