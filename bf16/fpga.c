#include "bf16/fpga.h"

typedef struct {
    unsigned sign, exponent, significand;
} fpga_number;

static fpga_number unpack(uint16_t word)
{
    return (fpga_number){word >> 15U, (word >> 7U) & 0xffU, 0x80U | (word & 0x7fU)};
}

/* A ninth exponent bit spills into the sign, as it does in the hardware. */
static uint16_t pack(unsigned sign, unsigned exponent, unsigned significand)
{
    return (uint16_t)(sign << 15 | (exponent & 0x1ff) << 7 | (significand & 0x7f));
}

uint16_t nn_fpga_multiply(uint16_t a, uint16_t b)
{
    if (a == 0 || b == 0)
        return 0;
    fpga_number x = unpack(a), y = unpack(b);
    unsigned product = x.significand * y.significand, carry = product >> 15;
    return pack(x.sign ^ y.sign, (x.exponent + y.exponent - 127 + carry) & 0xff,
                product >> (7 + carry));
}

uint16_t nn_fpga_add(uint16_t a, uint16_t b)
{
    if (a == 0 || b == 0)
        return a == 0 ? b : a;
    fpga_number x = unpack(a), y = unpack(b);
    if (y.exponent > x.exponent) {
        x = unpack(b);
        y = unpack(a);
    }
    unsigned distance = x.exponent - y.exponent;
    if (distance >= 8)
        return pack(x.sign, x.exponent, x.significand);

    /* The smaller operand is rounded as it is aligned, and no guard bit survives. */
    unsigned aligned = (y.significand + ((1U << distance) >> 1)) >> distance;
    if (x.sign == y.sign) {
        unsigned sum = x.significand + aligned, carry = sum >> 8;
        return pack(x.sign, x.exponent + carry, sum >> carry);
    }

    unsigned sign = x.significand >= aligned ? x.sign : y.sign;
    unsigned gap = x.significand >= aligned ? x.significand - aligned : aligned - x.significand;
    if (gap <= 1)
        return 0;
    unsigned exponent = x.exponent;
    for (; gap < 0x80; gap <<= 1)
        exponent--;
    return pack(sign, exponent, gap);
}
