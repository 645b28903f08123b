/* The steps of CAUSAL_ATTENTION that are not sums of products. */
#ifndef NN_KERNELS_ATTENTION_CAUSAL_ATTENTION_H
#define NN_KERNELS_ATTENTION_CAUSAL_ATTENTION_H

#include "kernels/kernel.h"

enum {
    NN_ATTENTION_QUERIES,
    NN_ATTENTION_LENGTHS,
    NN_ATTENTION_KEYS,
    NN_ATTENTION_VALUES,
    NN_ATTENTION_BIAS,
    NN_ATTENTION_SINKS
};

/* One head of one step, and the keys that it sees. Positions are those of first elements. */
typedef struct {
    size_t at, size;
    size_t first_key, first_bias, keys, head;
} nn_query;

/* `index` counts heads, then steps, then sequences. */
nn_status nn_find_query(const nn_call *c, size_t index, nn_query *query);
/* Turns the query's product with each of its keys into that key's weight. */
void nn_weigh_products(const nn_call *c, const nn_query *query, nn_real *products);
/* All of one query. `weights` is room for its keys. */
void nn_attend(const nn_call *c, const nn_query *query, nn_real *weights);

#endif
