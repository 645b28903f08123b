/* Holds the FPGA's multiplier and adder against rows of hex words on stdin: a, b, product, sum. */
#include "bf16/fpga.h"

#include <stdio.h>
#include <stdlib.h>

int main(void)
{
    char line[128];
    unsigned rows = 0, wrong = 0;
    if (!fgets(line, sizeof line, stdin)) /* the header */
        return 2;
    for (; fgets(line, sizeof line, stdin); rows++) {
        uint16_t word[4];
        char *at = line;
        for (int i = 0; i < 4; i++)
            word[i] = (uint16_t)strtoul(at, &at, 16);
        uint16_t product = nn_fpga_multiply(word[0], word[1]), sum = nn_fpga_add(word[0], word[1]);
        if (product != word[2] || sum != word[3]) {
            printf("%04x and %04x, not as in: %s", product, sum, line);
            wrong++;
        }
    }
    printf("%u of %u rows match\n", rows - wrong, rows);
    return wrong > 0;
}
