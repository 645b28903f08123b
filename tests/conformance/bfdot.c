/* Dot products by Arm's BFDOT instruction. It reads rows of 16 bfloat16 inputs, 16 weights and a
 * float32 to start from, and writes a float32 for each. */
#include <stdint.h>
#include <stdio.h>

int main(void)
{
#ifdef __aarch64__
    struct {
        uint32_t x[8], w[8], sum;
    } row;
    while (fread(&row, sizeof row, 1, stdin) == 1) {
        uint64_t sum = row.sum;
        for (int pair = 0; pair < 8; pair++)
            __asm__("bfdot %0.2s, %1.4h, %2.4h"
                    : "+w"(sum)
                    : "w"((uint64_t)row.x[pair]), "w"((uint64_t)row.w[pair]));
        fwrite(&sum, sizeof row.sum, 1, stdout);
    }
#endif
    return 0;
}
