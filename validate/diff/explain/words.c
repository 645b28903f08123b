/* The words in which a faulty tensor first differs, as a hardware engineer reads them. */
#include "validate/diff/explain/fault.h"

#include <math.h>
#include <string.h>

/* An element's bits. A float32 that holds a 16-bit value gives the short word. */
static uint64_t word_at(const nn_tensor *t, size_t i, nn_format shortened)
{
    size_t size = nn_types[t->type].size;
    const unsigned char *bytes = (const unsigned char *)t->data + i * size;
    uint16_t half;
    uint32_t word;
    uint64_t wide;
    switch (size) {
    case 1: return *bytes;
    case 2: memcpy(&half, bytes, size); return half;
    case 8: memcpy(&wide, bytes, size); return wide;
    default: memcpy(&word, bytes, sizeof word);
    }
    if (shortened == NN_FORMAT_F16)
        return nn_f16_word(nn_f32_value(word));
    return shortened == NN_FORMAT_BF16 ? word >> 16 : word;
}

static bool has_short_words(const nn_tensor *t, nn_format format)
{
    if (t->type != NN_F32 || (format != NN_FORMAT_BF16 && format != NN_FORMAT_F16))
        return false;
    for (size_t i = 0, count = nn_count(t); i < count; i++) {
        double value = nn_real_at(t, i).value;
        bool fits = format == NN_FORMAT_BF16
                        ? (word_at(t, i, NN_FORMAT_UNSET) & 0xffff) == 0
                        : isnan(value) || nn_round(value, format, NN_NEAREST_EVEN) == value;
        if (!fits)
            return false;
    }
    return true;
}

/* Accumulators are shown in 32 bits if they all fit. */
static nn_status shorten_sums(nn_tensor *expected, nn_tensor *actual, nn_arena *arena,
                              nn_error *error)
{
    nn_tensor *both[] = {expected, actual},
              shorter[] = {{NN_I32, expected->shape}, {NN_I32, actual->shape}};
    for (size_t k = 0; k < NN_LENGTH(both); k++) {
        NN_TRY(nn_tensor_alloc(&shorter[k], arena, error));
        for (size_t i = 0, count = nn_count(both[k]); i < count; i++) {
            nn_store_int(&shorter[k], i, nn_int_at(both[k], i));
            if (nn_int_at(&shorter[k], i) != nn_int_at(both[k], i))
                return NN_OK;
        }
    }
    *expected = shorter[0];
    *actual = shorter[1];
    return NN_OK;
}

/* A word's place among all words, in the order of their values. */
static uint64_t word_rank(uint64_t word, int bits, const nn_tensor *t)
{
    uint64_t sign = UINT64_C(1) << (bits - 1);
    if (nn_is_float(t))
        return word & sign ? sign - (word ^ sign) : sign + word;
    return nn_types[t->type].min < 0 ? word ^ sign : word;
}

static nn_status list_words(nn_replay *replay, nn_fault *f, const nn_dumped *dumped,
                            nn_format precision, nn_arena *arena)
{
    const nn_value *value = &replay->graph->values[f->value];
    nn_tensor expected, actual;
    NN_TRY(nn_to_file_layout(value, &f->expected, &expected, arena, replay->error));
    NN_TRY(nn_to_file_layout(value, &f->actual, &actual, arena, replay->error));
    if (f->in_accumulators)
        NN_TRY(shorten_sums(&expected, &actual, arena, replay->error));
    bool is_short = has_short_words(&expected, precision) && has_short_words(&actual, precision);
    nn_format shortened = is_short ? precision : NN_FORMAT_UNSET;
    f->word_bits = is_short ? 16 : 8 * (int)nn_types[actual.type].size;
    size_t next = 0;
    for (size_t i = 0, count = nn_count(&actual); i < count; i++) {
        nn_wrong_word w = {i, word_at(&expected, i, shortened), word_at(&actual, i, shortened)};
        w.is_unwritten = next < dumped->unwritten_count && dumped->unwritten[next] == i;
        next += w.is_unwritten;
        if (w.expected == w.actual && !w.is_unwritten)
            continue;
        uint64_t a = word_rank(w.expected, f->word_bits, &actual);
        uint64_t b = word_rank(w.actual, f->word_bits, &actual);
        w.distance = a > b ? a - b : b - a;
        f->differing++;
        if (f->word_count < NN_WORDS_SHOWN)
            f->words[f->word_count++] = w;
    }
    return NN_OK;
}

nn_status nn_add_fault(nn_replay *replay, nn_fault *fault, const nn_dumped *dumped,
                       nn_format precision, nn_faults *faults)
{
    if (!fault->evidence)
        return nn_out_of_memory(replay->error);
    if (fault->expected.data && fault->expected.type == fault->actual.type &&
        nn_count(&fault->expected) == nn_count(&fault->actual)) {
        nn_arena scratch = {0};
        nn_status status = list_words(replay, fault, dumped, precision, &scratch);
        nn_arena_free(&scratch);
        NN_TRY(status);
    }
    NN_APPEND(replay->arena, replay->error, faults->items, faults->count, *fault);
    return NN_OK;
}

const char *nn_unwritten_evidence(nn_replay *replay, int op, const nn_dumped *dumped)
{
    return nn_arena_format(replay->arena,
                           "op %d left %s of %s words unwritten, the first at index %zu", op,
                           nn_grouped(dumped->unwritten_count).text,
                           nn_grouped(nn_count(&dumped->tensor)).text, dumped->unwritten[0]);
}
