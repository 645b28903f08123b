/* The steps from a dump's files to the model's tensors. A convention is settled once, for all of a
 * dump's files, so that it cannot excuse a single tensor. */
#ifndef NN_FORMATS_DUMP_FIT_H
#define NN_FORMATS_DUMP_FIT_H

#include "formats/dump/reading.h"

typedef struct {
    nn_dump_file file;
    bool is_input;
    bool is_free;        /* its shape is not known beforehand */
    bool has_given_type; /* by the user or the layout, as opposed to by its size */
    nn_tensor expected;  /* in the model file's layout */
    nn_padded_rows rows;
    nn_array array;
} nn_dump_entry;

typedef struct {
    nn_dump_entry *at;
    size_t count;
} nn_dump_entries;

typedef struct {
    nn_layout layout;       /* of pictures whose shape does not tell */
    bool is_real;           /* floats are real values even where they are whole */
    nn_dtype bytes;         /* unless unset, the one type of all raw 8-bit codes */
    bool states_other_sign; /* the files' own types are uint8 for int8, or the reverse */
} nn_conventions;

/* Leaves out the tensors to which the SDK gave other scales, and refuses a dump that is mostly
 * such. */
nn_status nn_dump_drop_requantized(nn_dump_reading *r);
/* Gives raw files the one element type and padding that explain all their sizes. */
nn_status nn_dump_settle_sizes(nn_dump_reading *r, nn_dump_entries entries);
/* Fills in the entry's array. */
nn_status nn_dump_load(nn_dump_reading *r, nn_dump_entry *e);
/* From the loaded arrays' shapes and types, or where they have none, from their values. */
nn_status nn_dump_find_conventions(nn_dump_reading *r, const nn_plan *plan, nn_dump_entries entries,
                                   nn_conventions *conventions);
/* Puts the entry into the dump. */
nn_status nn_dump_fit(nn_dump_reading *r, const nn_dump_entry *e,
                      const nn_conventions *conventions);
/* Qualcomm's HTP returns float16 as float32 with the lowest bit set. This clears it. */
nn_status nn_dump_unmark_float16(nn_dump_reading *r);

/* Whether it has a channel axis that SDKs move. */
static inline bool nn_dump_is_picture(const nn_dump_reading *r, const nn_dump_entry *e)
{
    return nn_sdks_move(r->axes[e->file.id], e->expected.shape.rank);
}

/* Whether it holds 8-bit codes whose signedness nothing states. */
bool nn_dump_has_bare_codes(const nn_dump_entry *e);

#endif
