/* The multiplier and adder of the bfloat16 FPGA design (docs/profiles.md).
 * Only the word 0x0000 is zero, every other word is a finite number, and exponents wrap. */
#ifndef NN_BF16_FPGA_H
#define NN_BF16_FPGA_H

#include <stdint.h>

uint16_t nn_fpga_multiply(uint16_t a, uint16_t b);
uint16_t nn_fpga_add(uint16_t a, uint16_t b);

#endif
