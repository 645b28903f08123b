/* The words of a hardware memory, and how a tensor's elements are packed into them. */
#ifndef NN_FORMATS_TENSOR_WORDS_H
#define NN_FORMATS_TENSOR_WORDS_H

#include "formats/tensor/reading.h"

/* Each word is `stride` little-endian bytes. */
typedef struct {
    unsigned char *bits;
    unsigned char *unknown; /* a set bit for each x or z; may be NULL */
    size_t count, stride;
    int width;
} nn_words;

/* A layout with its defaults filled in. At least one of the two ratios is 1. */
typedef struct {
    int word_bits, element_bits;
    size_t elements_per_word, words_per_element;
    bool msb_first;
} nn_packing;

nn_packing nn_packing_of(int word_bits, int element_bits, nn_word_order order);
size_t nn_words_needed(const nn_packing *packing, size_t elements);

/* The bits of element i, from a memory's `bits` or its `unknown`. */
uint64_t nn_unpack(const nn_packing *packing, const unsigned char *memory, size_t stride, size_t i);
/* The memory starts as zeros. */
void nn_pack(const nn_packing *packing, unsigned char *memory, size_t stride, size_t i,
             uint64_t bits);

/* A tensor's element as a word of `dtype`, which must be able to hold it, and back. Signed
 * integers are extended to 64 bits. */
uint64_t nn_element_word(const nn_tensor *tensor, size_t i, nn_dtype dtype);
void nn_store_word(nn_tensor *tensor, size_t i, nn_dtype dtype, uint64_t word);

/* ---- Reading ---- */

/* A word as a text file spells it. */
typedef struct {
    const char *text; /* NULL where the file skips an address */
    unsigned line;
    bool is_filler; /* from a range of addresses, so it may lie past the tensor's end */
} nn_word_token;

typedef struct {
    nn_word_token *tokens;
    size_t count, fillers; /* the latter counts each time that one was placed */
    int radix;
    int width; /* if the file states one */
} nn_word_list;

/* Puts a word at an address, which may skip ahead or go back. */
nn_status nn_place_word(const nn_reading *r, nn_word_list *list, size_t address,
                        nn_word_token token);

/* `words->width` is the stated one, or that of the longest word. */
nn_status nn_parse_words(const nn_reading *r, const nn_word_list *list, nn_words *words);

/* Fill in the array. */
nn_status nn_read_word_list(const nn_reading *r, const nn_word_list *list);
nn_status nn_read_raw(const nn_reading *r, const unsigned char *bytes, size_t size);

#endif
