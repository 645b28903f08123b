/* The steps that ONNX's attention operators share. Their operands are [batch, heads, steps, size],
 * and scores are [batch, heads, queries, keys]. */
#ifndef NN_INTERP_ONNX_GENERAL_ATTENTION_H
#define NN_INTERP_ONNX_GENERAL_ATTENTION_H

#include "interp/onnx/general/general.h"

/* From [batch, steps, heads * size], and back. */
int nn_onnx_split_heads(nn_onnx_op *o, int id, int heads);
int nn_onnx_join_heads(nn_onnx_op *o, int id);
/* The past steps, if there are any, and then the new ones. */
int nn_onnx_behind_past(nn_onnx_op *o, int past, int id);

/* The attribute `scale` as a number like the queries, or else 1 / sqrt(size). For ONNX Runtime's
 * operators a scale of 0 is none. */
int nn_onnx_score_scale(nn_onnx_op *o, int queries);
/* Groups of neighbouring heads share a head of the keys and of the values. */
int nn_onnx_scores(nn_onnx_op *o, int queries, int keys);
int nn_onnx_weighted_values(nn_onnx_op *o, int weights, int values);

/* Positions that broadcast to the scores. The first query's is `first`: a number, one for each item
 * of the batch, or NN_OMITTED for 0. */
int nn_onnx_key_positions(nn_onnx_op *o, int scores);
int nn_onnx_query_positions(nn_onnx_op *o, int scores, int first);
/* A list with an entry for each item, shaped to broadcast to the scores. */
int nn_onnx_for_each_item(nn_onnx_op *o, int list);
/* The scores, with minus infinity where `is_seen` is false. */
int nn_onnx_hide_keys(nn_onnx_op *o, int scores, int is_seen);

#endif
