/* Runs one quantized operation on the caller's buffers, as a runtime does for a layer that its NPU
 * lacks. It prints -2 -1 0 4. */
#include <nnref.h>

#include <stdio.h>

int main(void)
{
    int8_t x[] = {-8, -4, 0, 4}, y[4];
    nnref_tensor tensors[] = {
        {.type = NNREF_INT8, .shape = {1, {4}}, .data = x, .bytes = sizeof x, .scale = 0.5f},
        {.type = NNREF_INT8, .data = y, .bytes = sizeof y, .scale = 0.5f},
    };
    const nnref_attribute slope = {"alpha", NULL, 1, {0.25}};
    const nnref_operation leaky = {"LEAKY_RELU", (int[]){0}, (int[]){1}, 1, 1, &slope, 1};

    nnref_error error;
    if (nnref_compute(&leaky, tensors, 2, NULL, &error) != NNREF_OK) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    printf("%d %d %d %d\n", y[0], y[1], y[2], y[3]);
    return 0;
}
