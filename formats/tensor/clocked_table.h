/* Tables with a row for each clock, such as Vivado's ILA exports. */
#ifndef NN_FORMATS_TENSOR_CLOCKED_TABLE_H
#define NN_FORMATS_TENSOR_CLOCKED_TABLE_H

#include "formats/io/table.h"
#include "formats/tensor/words.h"

#define NN_ILA_HEADING "Sample in Buffer"

bool nn_is_capture(const nn_table *table);

/* The data column's cells in the rows where the valid signals hold. The list has a radix only if
 * the table is an ILA capture. */
nn_status nn_pick_column(const nn_reading *r, const nn_table *table, nn_word_list *list);

#endif
