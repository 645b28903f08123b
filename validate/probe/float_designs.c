/* Float layers that show formats, roundings and the order of a sum. Their values are graded: many
 * hang on one property alone, so that a search comes nearer with each that it gets right. */
#include "validate/probe/experiments.h"

#include "validate/generate/random.h"

#include <math.h>

/* From 1 to 2, with `bits` fraction bits of which the last is set: a tie for one bit fewer. */
static double mantissa(int bits, uint64_t *random)
{
    return bits == 0 ? 1
                     : 1 + ldexp((double)(nn_next_whole(random, 0, (1 << bits) - 1) | 1), -bits);
}

static double signed_mantissa(int bits, uint64_t *random)
{
    double sign = nn_next_sign(random);
    return sign * mantissa(bits, random);
}

/* A matrix product, which a convolution does with a 1x1 filter. */
static nn_status add_product(const nn_specimen *s, size_t rows, size_t depth, size_t channels,
                             nn_experiments *list, nn_lone_layer **layer)
{
    return nn_add_experiment(s, (nn_layer_size){2, rows / 2, depth, channels, 1},
                             depth <= 3 ? NN_SHOWS_ROUNDING : NN_SHOWS_SUMS, list, layer);
}

/* Single products: one side has mantissas of every length, and the other a few. */
static nn_status add_single_products(const nn_specimen *s, nn_experiments *list)
{
    static const int short_lengths[] = {0, 2, 7, 10};
    enum { LONG = 72, SHORT = NN_LENGTH(short_lengths) };
    for (int varies_weights = 0; varies_weights < 2; varies_weights++) {
        nn_lone_layer *l;
        NN_TRY(add_product(s, varies_weights ? SHORT : LONG, 1, varies_weights ? LONG : SHORT, list,
                           &l));
        for (size_t i = 0; i < LONG; i++)
            nn_set_centred(varies_weights ? &l->w : &l->x, i,
                           signed_mantissa((int)i % 24, &list->random));
        for (size_t i = 0; i < SHORT; i++)
            nn_set_centred(varies_weights ? &l->x : &l->w, i,
                           mantissa(short_lengths[i], &list->random));
    }
    return NN_OK;
}

static double near_one(size_t step, uint64_t *random)
{
    return 16 *
           (1 + ldexp(mantissa(step % 2 ? 2 : 0, random), -1 - (int)(step * step / 7 + step / 2)));
}

/* The top of a product is taken away again, by the bias or by the term before or after it. What is
 * left shows whether the product was rounded. */
static nn_status add_cancelling_products(const nn_specimen *s, nn_experiments *list)
{
    enum { SIDE = 12 };
    for (size_t place = 0; place < 3; place++) {
        size_t depth = place == 0 ? 1 : 2, at = place == 2;
        nn_lone_layer *l;
        NN_TRY(add_product(s, SIDE, depth, SIDE, list, &l));
        for (size_t i = 0; i < SIDE; i++) {
            double sign = i % 3 == 2 ? -1 : 1;
            nn_set_centred(&l->x, i * depth + at, near_one(i, &list->random));
            nn_set_centred(&l->w, i * depth + at, sign * near_one(i, &list->random));
            if (depth == 1) {
                nn_set_centred(&l->bias, i, -256 * sign);
                continue;
            }
            nn_set_centred(&l->x, i * depth + !at, 16);
            nn_set_centred(&l->w, i * depth + !at, -16 * sign);
        }
    }
    return NN_OK;
}

/* Biases of every length, with products that are far smaller, as large, or nothing. */
static nn_status add_biases(const nn_specimen *s, nn_experiments *list)
{
    nn_lone_layer *l;
    NN_TRY(add_product(s, 6, 2, 24, list, &l));
    for (size_t i = 2; i < nn_count(&l->x); i++)
        nn_set_centred(&l->x, i, ldexp(signed_mantissa(3, &list->random), 2 - (int)i));
    for (size_t i = 0; i < nn_count(&l->w); i++)
        nn_set_centred(&l->w, i, signed_mantissa(3, &list->random));
    for (size_t c = 0; c < nn_count(&l->bias); c++)
        nn_set_centred(&l->bias, c, signed_mantissa((int)c, &list->random));
    return NN_OK;
}

/* A large term, its opposite, and a small one in each of the three places. What survives of that
 * shows how many bits the sum keeps. */
static nn_status add_triples(const nn_specimen *s, nn_experiments *list)
{
    static const int exponents[][2] = {{0, 0}, {7, -3}, {12, -8}, {15, -14}};
    for (size_t place = 0; place < 3; place++) {
        nn_lone_layer *l;
        NN_TRY(add_product(s, 32, 3, NN_LENGTH(exponents), list, &l));
        for (size_t row = 0; row < 32; row++) {
            double large = 128 * nn_next_sign(&list->random);
            nn_set_centred(&l->x, 3 * row + place,
                           ldexp(signed_mantissa(2, &list->random), 6 - (int)(row * 5 / 8)));
            nn_set_centred(&l->x, 3 * row + (place + 1) % 3, large);
            nn_set_centred(&l->x, 3 * row + (place + 2) % 3, -large);
        }
        for (size_t i = 0; i < nn_count(&l->w); i++)
            nn_set_centred(&l->w, i, ldexp(1, exponents[i / 3][i % 3 == place]));
    }
    return NN_OK;
}

/* Either side of where formats of 3 to 8 exponent bits end, and their subnormals. */
static nn_status add_ranges(const nn_specimen *s, nn_experiments *list)
{
    static const int exponents[] = {-140, -133, -128, -126, -120, -70, -64, -62, -36, -32,
                                    -30,  -26,  -23,  -20,  -16,  -15, -14, -12, -10, -8,
                                    -7,   -6,   -4,   -3,   3,    4,   7,   8,   9,   12,
                                    15,   16,   17,   31,   33,   63,  65,  110};
    static const int factors[] = {0, -10, 10};
    nn_lone_layer *l;
    NN_TRY(add_product(s, NN_LENGTH(exponents), 1, NN_LENGTH(factors), list, &l));
    for (size_t i = 0; i < NN_LENGTH(exponents); i++)
        nn_set_centred(&l->x, i, ldexp(1.25, exponents[i]));
    for (size_t i = 0; i < NN_LENGTH(factors); i++)
        nn_set_centred(&l->w, i, ldexp(1, factors[i]));
    return NN_OK;
}

/* How far the small terms lie below the large ones, in bits: one suits each accumulator. */
static int gap_of(size_t turn)
{
    static const int gaps[] = {4, 20, 10, 26, 15};
    return gaps[turn % NN_LENGTH(gaps)];
}

/* Each channel's weights are equal, so that opposite inputs cancel. Some make products inexact. */
static void fill_even_weights(nn_lone_layer *l, uint64_t *random)
{
    for (size_t c = 0; c < nn_last_dim(&l->y); c++) {
        double weight = mantissa(c % 2 ? 23 : 0, random);
        for (size_t k = 0; k < nn_weight_count(l); k++)
            nn_set_centred(&l->w, nn_weight_place(l, c, k), weight);
        nn_set_centred(&l->bias, c, c % 2 ? ldexp(mantissa(7, random), -8) : 0);
    }
}

/* Large terms that cancel in pairs, among small ones. The result is what was not rounded away while
 * a pair was open, so it tells which terms met first. */
static nn_status add_long_sums(const nn_specimen *s, size_t depth, size_t rows,
                               nn_experiments *list)
{
    uint64_t *random = &list->random;
    nn_lone_layer *l;
    NN_TRY(add_product(s, rows, depth, 2, list, &l));
    fill_even_weights(l, random);
    for (size_t row = 0; row < rows; row++) {
        int half = gap_of(row) / 2;
        bool is_dense = row % 2;
        for (size_t k = 0; k < (is_dense ? 2 * depth : 2); k++) {
            double small = ldexp(signed_mantissa(is_dense ? 23 : 7, random), -half);
            nn_set_centred(
                &l->x, row * depth + (size_t)nn_next_whole(random, 0, (int64_t)depth - 1), small);
        }
        size_t pairs = is_dense ? 2 : 1, places[4];
        for (size_t k = 0; k < 2 * pairs; k++) {
            bool is_taken = true;
            while (is_taken) {
                places[k] = (size_t)nn_next_whole(random, 0, (int64_t)depth - 1);
                is_taken = false;
                for (size_t other = 0; other < k; other++)
                    is_taken = is_taken || places[other] == places[k];
            }
            nn_set_centred(&l->x, row * depth + places[k],
                           ldexp((k % 2 ? -1 : 1) * (k < 2 ? 1 : 1.5), half));
        }
    }
    return NN_OK;
}

/* The same by chance, in windows: a quarter of the inputs are large, and of one size. */
static nn_status add_windows(const nn_specimen *s, nn_experiments *list)
{
    for (size_t turn = 0; turn < 4; turn++) {
        nn_layer_size size = {5, 5, turn % 2 ? 8 : 3, s->family == NN_FAMILY_CONV ? 2 : 6, 3};
        nn_lone_layer *l;
        NN_TRY(nn_add_experiment(s, size, NN_SHOWS_SUMS, list, &l));
        fill_even_weights(l, &list->random);
        for (size_t i = 0; i < nn_count(&l->x); i++) {
            bool is_large = nn_next_fraction(&list->random) < 0.25;
            nn_set_centred(&l->x, i,
                           ldexp(signed_mantissa(is_large ? 0 : 23, &list->random),
                                 is_large ? gap_of(turn) / 2 : -gap_of(turn) / 2));
        }
    }
    return NN_OK;
}

static nn_status add_pairs(const nn_specimen *s, nn_experiments *list)
{
    for (size_t columns = 4; columns <= 256; columns *= 8) {
        nn_lone_layer *l;
        NN_TRY(
            nn_add_experiment(s, (nn_layer_size){4, columns, 0, 24}, NN_SHOWS_ROUNDING, list, &l));
        for (size_t i = 0; i < nn_count(&l->x); i++) {
            double other = signed_mantissa((int)nn_next_whole(&list->random, 0, 23), &list->random);
            nn_set_centred(&l->x, i, 64 * signed_mantissa((int)i % 24, &list->random));
            nn_set_centred(&l->w, i, ldexp(other, (int)nn_next_whole(&list->random, -12, 6)));
        }
    }
    return NN_OK;
}

nn_status nn_design_float(const nn_specimen *s, nn_experiments *list)
{
    /* The longest outlasts 64 lanes, and parts of 512 terms. */
    static const size_t sums[][2] = {{6, 40}, {12, 40}, {24, 30}, {48, 30}, {136, 20}, {600, 10}};
    if (!nn_has_weights(s->family))
        return add_pairs(s, list);
    if (s->family != NN_FAMILY_FULLY_CONNECTED)
        NN_TRY(add_windows(s, list));
    if (s->family == NN_FAMILY_DEPTHWISE_CONV)
        return nn_design_random(s, list);
    NN_TRY(add_single_products(s, list));
    NN_TRY(add_cancelling_products(s, list));
    NN_TRY(add_biases(s, list));
    NN_TRY(add_triples(s, list));
    NN_TRY(add_ranges(s, list));
    for (size_t k = 0; k < NN_LENGTH(sums); k++)
        NN_TRY(add_long_sums(s, sums[k][0], sums[k][1], list));
    return NN_OK;
}
