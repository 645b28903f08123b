/* The sound arithmetics that a device may have, and the layers that each can change. */
#ifndef NN_VALIDATE_DIFF_INFER_ARITHMETICS_H
#define NN_VALIDATE_DIFF_INFER_ARITHMETICS_H

#include "validate/diff/evidence/span.h"

/* One row of an arithmetic. Its rows stand side by side, and the first speaks for all of them. */
typedef struct {
    nn_accuracy accuracy;
    /* A layer with this many free values cannot hide its error. With 0, nothing rules it out. */
    size_t shows_in;
    /* The families that show whether the whole device has it. With none, each kind of layer has it
     * or not by itself. */
    unsigned witnesses;
    bool widens; /* the last before it that widens none, whose layers are then its witnesses too */
} nn_arithmetic;

/* From the tightest to the widest. */
extern const nn_arithmetic nn_arithmetics[];
extern const size_t nn_arithmetic_count;

/* Limits where a layer has no bounds of its own. Within the second of each, it is unchecked. */
extern const nn_accuracy nn_span_limits, nn_doubtful_span_limits;
nn_accuracy nn_nearness_limits(nn_format precision, bool is_doubtful);

/* ---- rows.c ---- */

/* Whether the row is about layer k of the span. */
bool nn_row_applies(const nn_accuracy *row, const nn_layer_span *span, size_t k);
/* `base` with the row's changes and limits. */
nn_accuracy nn_with_row(nn_accuracy base, const nn_accuracy *row);
/* Layers are of a kind if they have one family, or outside the families one operation. */
bool nn_are_of_a_kind(const nn_node *a, const nn_node *b);

#endif
