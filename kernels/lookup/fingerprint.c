#include "kernels/lookup/fingerprint.h"

static const uint64_t K0 = 0xc3a5c85c97cb3127U, K1 = 0xb492b66fbe98f273U, K2 = 0x9ae16a3b2f90404fU;

static uint64_t half_word(const unsigned char *p)
{
    return p[0] | (uint64_t)p[1] << 8 | (uint64_t)p[2] << 16 | (uint64_t)p[3] << 24;
}

static uint64_t word(const unsigned char *p)
{
    return half_word(p) | half_word(p + 4) << 32;
}

static uint64_t rotated(uint64_t v, int bits)
{
    return v >> bits | v << (64 - bits);
}

static uint64_t mixed(uint64_t v)
{
    return v ^ v >> 47;
}

static uint64_t joined(uint64_t a, uint64_t b, uint64_t m)
{
    return mixed((b ^ mixed((a ^ b) * m)) * m) * m;
}

static uint64_t hash_up_to_16(const unsigned char *p, size_t length)
{
    uint64_t m = K2 + 2 * (uint64_t)length;
    if (length < 8)
        return joined(length + 8 * half_word(p), half_word(p + length - 4), m);
    uint64_t a = word(p) + K2, b = word(p + length - 8);
    return joined(rotated(b, 37) * m + a, (rotated(a, 25) + b) * m, m);
}

static uint64_t hash_up_to_64(const unsigned char *p, size_t length)
{
    const unsigned char *end = p + length;
    uint64_t m = K2 + 2 * (uint64_t)length;
    uint64_t a = word(p) * (length <= 32 ? K1 : K2), b = word(p + 8), c = word(end - 8) * m;
    uint64_t y = rotated(a + b, 43) + rotated(c, 30) + word(end - 16) * K2;
    uint64_t z = joined(y, a + rotated(b + K2, 18) + c, m);
    if (length <= 32)
        return z;
    uint64_t e = word(p + 16) * m, f = word(p + 24);
    uint64_t g = (y + word(end - 32)) * m, h = (z + word(end - 24)) * m;
    return joined(rotated(e + f, 43) + rotated(g, 30) + h, e + rotated(f + a, 18) + g, m);
}

typedef struct {
    uint64_t x, y, z, v[2], t[2];
} hash_state;

static void absorb_32(const unsigned char *p, uint64_t a, uint64_t b, uint64_t *pair)
{
    uint64_t c = a + word(p), e = c + word(p + 8) + word(p + 16);
    pair[0] = e + word(p + 24);
    pair[1] = rotated(b + c + word(p + 24), 21) + rotated(e, 44) + c;
}

static void absorb_64(hash_state *s, const unsigned char *p, uint64_t m, uint64_t n)
{
    uint64_t x = (rotated(s->x + s->y + s->v[0] + word(p + 8), 37) * m) ^ (s->t[1] * n);
    s->y = rotated(s->y + s->v[1] + word(p + 48), 42) * m + s->v[0] * n + word(p + 40);
    uint64_t z = rotated(s->z + s->t[0], 33) * m;
    absorb_32(p, s->v[1] * m, x + s->t[0], s->v);
    absorb_32(p + 32, z + s->t[1], s->y + word(p + 16), s->t);
    s->x = z;
    s->z = x;
}

static uint64_t hash_long(const unsigned char *p, size_t length)
{
    hash_state s = {.x = 81 * K2 + word(p), .y = 81 * K1 + 113};
    s.z = mixed(s.y * K2 + 113) * K2;
    for (size_t done = 0; done + 64 < length; done += 64)
        absorb_64(&s, p + done, K1, 1);
    uint64_t m = K1 + 2 * (s.z & 0xff);
    s.t[0] += (length - 1) % 64;
    s.v[0] += s.t[0];
    s.t[0] += s.v[0];
    absorb_64(&s, p + length - 64, m, 9);
    return joined(joined(s.v[0], s.t[0], m) + mixed(s.y) * K0 + s.z,
                  joined(s.v[1], s.t[1], m) + s.x, m);
}

uint64_t nn_fingerprint64(const unsigned char *bytes, size_t length)
{
    if (length <= 16)
        return hash_up_to_16(bytes, length);
    return length <= 64 ? hash_up_to_64(bytes, length) : hash_long(bytes, length);
}
