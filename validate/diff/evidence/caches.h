/* What a model hands from one step of a generation to the next, and the token that it chooses. */
#ifndef NN_VALIDATE_DIFF_EVIDENCE_CACHES_H
#define NN_VALIDATE_DIFF_EVIDENCE_CACHES_H

#include "validate/dump.h"

/* An input that the host feeds with an output of the step before. */
typedef struct {
    const char *name; /* of the input; a model's signatures share it */
    int input, output;
    size_t reader;         /* the first layer that reads it */
    const nn_node *append; /* its APPEND_TO_CACHE, or NULL */
} nn_cache;

typedef struct {
    nn_cache *items;
    size_t count;
    int logits; /* the output that scores the next token, or -1 */
} nn_caches;

/* They are told by the operators that read them, or else by their names. */
nn_status nn_find_caches(const nn_model *model, size_t graph, nn_caches *caches, nn_arena *arena,
                         nn_error *error);

/* How much of a cache of [batch, heads, room, size] one step uses. */
typedef struct {
    nn_tensor lengths; /* of each sequence with its new tokens; no data if that is not known */
    size_t tokens;     /* new ones, with any padding; 0 if that is not known */
} nn_cache_use;

nn_status nn_find_cache_use(const nn_graph *graph, const nn_dump *dump, const nn_cache *cache,
                            nn_cache_use *use, nn_arena *arena, nn_error *error);
/* The positions of a sequence that earlier steps wrote. */
size_t nn_past_length(const nn_cache_use *use, size_t item);

/* A buffer that past and present share holds anything beyond the sequence. This gives `dump` its
 * own list of tensors, with zeros there. */
nn_status nn_clear_unused_room(const nn_graph *graph, const nn_caches *caches, nn_dump *dump,
                               nn_arena *arena, nn_error *error);

/* Greedy choices after the last token of each sequence. It gives the sequence that differs most. */
nn_token_choice nn_compare_choices(const nn_graph *graph, const nn_caches *caches,
                                   const nn_dump *dump, const nn_tensor *right,
                                   const nn_tensor *actual);

#endif
