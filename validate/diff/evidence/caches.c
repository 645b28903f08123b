#include "validate/diff/evidence/caches.h"

#include "base/choices.h"
#include "kernels/driver.h"
#include "kernels/registry.h"

#include <math.h>
#include <string.h>

enum { APPENDED, LENGTHS, ROOM, PAST };

/* A signature's name for an input or an output, or else the tensor's own. */
static const char *port_name(const nn_model *model, size_t graph, int id, bool is_input)
{
    for (const nn_signature *s = model->signatures;
         s && s < model->signatures + model->signature_count; s++)
        for (size_t k = 0; s->graph == graph && k < (is_input ? s->input_count : s->output_count);
             k++)
            if ((is_input ? s->inputs : s->outputs)[k].id == id)
                return (is_input ? s->inputs : s->outputs)[k].name;
    return model->graphs[graph].values[id].name;
}

static bool becomes(const char *input, const char *from, const char *to, const char *output)
{
    for (const char *at = strstr(input, from); at; at = *at ? strstr(at + 1, from) : NULL) {
        size_t before = (size_t)(at - input);
        if (strncmp(input, output, before) == 0 && strncmp(output + before, to, strlen(to)) == 0 &&
            strcmp(output + before + strlen(to), at + strlen(from)) == 0)
            return true;
    }
    return false;
}

/* An encoder's keys are computed once, and its outputs for them are then empty. A decoder's
 * `hidden_states` are no state. */
static bool are_named_alike(const char *input, const char *output)
{
    static const char *const changes[][2] = {{"past", "present"}, {"past_key_values", "present"},
                                             {"_in", "_out"},     {"in_", "out_"},
                                             {"input", "output"}, {"", ""},
                                             {"", "new_"},        {"", "next_"},
                                             {"", "_out"},        {"", "N"}};
    if (strstr(input, "encoder") || strstr(input, "cross") || strstr(input, "hidden_states") ||
        !(strstr(input, "past") || strstr(input, "cache") || strstr(input, "state")))
        return false;
    for (size_t k = 0; k < NN_LENGTH(changes); k++)
        if (becomes(input, changes[k][0], changes[k][1], output))
            return true;
    return false;
}

static int listed_output(const nn_graph *graph, const nn_layer *layer, size_t k)
{
    return k < layer->out.count && nn_ids_have(graph->outputs, layer->out.id[k]) ? layer->out.id[k]
                                                                                 : NN_OMITTED;
}

/* ONNX's operators that have a state as operands, with the places of the first in and out. */
static int output_by_operator(const nn_graph *graph, const nn_layer *layer, int input)
{
    size_t first = strcmp(layer->source_op, "GroupQueryAttention") == 0        ? 3
                   : nn_choice_position("LSTM|GRU|RNN", layer->source_op) >= 0 ? 5
                                                                               : 0;
    for (size_t k = 0; first > 0 && k < 2 && first + k < layer->in.count; k++)
        if (layer->in.id[first + k] == input)
            return listed_output(graph, layer, 1 + k);
    return NN_OMITTED;
}

/* A Shape only measures it. */
static bool reads_values(const nn_graph *graph, const nn_layer *layer, int id)
{
    const nn_node *node = nn_main_node(graph, layer);
    return nn_ids_have(layer->in, id) && !(node && node->op->reads_only_shapes);
}

static bool find_cache(const nn_model *model, size_t index, int input, nn_cache *cache)
{
    const nn_graph *graph = &model->graphs[index];
    *cache = (nn_cache){port_name(model, index, input, true), input, NN_OMITTED};
    while (cache->reader < graph->layer_count &&
           !reads_values(graph, &graph->layers[cache->reader], input))
        cache->reader++;
    if (cache->reader == graph->layer_count || !(nn_is_float(&graph->values[input].tensor) ||
                                                 nn_is_quantized(&graph->values[input].tensor)))
        return false;
    const nn_layer *layer = &graph->layers[cache->reader];
    if (model->source == NN_SOURCE_ONNX)
        cache->output = output_by_operator(graph, layer, input);
    for (size_t k = 0; k < graph->outputs.count && cache->output == NN_OMITTED; k++)
        if (are_named_alike(cache->name, port_name(model, index, graph->outputs.id[k], false)))
            cache->output = graph->outputs.id[k];
    for (size_t n = 0; n < layer->node_count; n++) {
        const nn_node *node = &graph->nodes[layer->first_node + n];
        if (node->op == &nn_op_append_to_cache && node->in.count > PAST &&
            node->in.id[PAST] == input)
            cache->append = node;
    }
    return cache->output != NN_OMITTED;
}

nn_status nn_find_caches(const nn_model *model, size_t graph, nn_caches *caches, nn_arena *arena,
                         nn_error *error)
{
    const nn_graph *g = &model->graphs[graph];
    *caches = (nn_caches){.logits = -1};
    for (size_t k = 0; k < g->inputs.count; k++) {
        nn_cache cache;
        if (find_cache(model, graph, g->inputs.id[k], &cache))
            NN_APPEND(arena, error, caches->items, caches->count, cache);
    }
    for (size_t k = g->outputs.count; caches->count > 0 && k-- > 0;)
        if (strstr(port_name(model, graph, g->outputs.id[k], false), "logits"))
            caches->logits = g->outputs.id[k];
    return NN_OK;
}

static const nn_node *writer_of(const nn_graph *graph, int id, const nn_node *reader)
{
    while (reader > graph->nodes)
        if (nn_ids_have((--reader)->out, id))
            return reader;
    return NULL;
}

typedef struct {
    const nn_graph *graph;
    const nn_dump *dump;
    int budget; /* of nodes */
    nn_arena *arena;
    nn_error *error;
} counting;

/* Lengths are a few nodes away from a dumped mask or position. */
static nn_status count_out(counting *c, int id, const nn_node *reader, const nn_tensor **result)
{
    const nn_value *value = id == NN_OMITTED ? NULL : &c->graph->values[id];
    *result = value && value->role == NN_CONSTANT ? &value->tensor
                                                  : nn_dump_tensor(c->dump, c->graph, id);
    if (*result || !value)
        return NN_OK;
    const nn_node *node = writer_of(c->graph, id, reader);
    NN_REQUIRE(c, node && node->out.count == 1 && nn_is_integer(&value->tensor) && c->budget-- > 0,
               "the lengths are not known");
    const nn_tensor **in =
        (const nn_tensor **)nn_arena_alloc(c->arena, node->in.count, sizeof(nn_tensor *));
    nn_tensor *out = nn_arena_copy(c->arena, &value->tensor, 1, sizeof *out);
    if (!in || !out)
        return nn_out_of_memory(c->error);
    for (size_t k = 0; k < node->in.count; k++)
        NN_TRY(count_out(c, node->in.id[k], node, &in[k]));
    nn_profile profile = nn_profile_at(0);
    *result = out;
    return nn_evaluate(&(nn_operation){node->op, &node->params, in, &out, node->in.count, 1}, NULL,
                       &(nn_method){&profile}, NULL, NULL, c->arena, c->error);
}

static size_t count_tokens(const nn_graph *graph, const nn_dump *dump, const nn_layer *attention)
{
    const nn_tensor *t = nn_dump_tensor(dump, graph, attention->in.id[0]);
    for (size_t k = 0; !t && k < graph->inputs.count; k++)
        if (nn_choice_position("input_ids|inputs_embeds",
                               graph->values[graph->inputs.id[k]].name) >= 0)
            t = nn_dump_tensor(dump, graph, graph->inputs.id[k]);
    return t && t->shape.rank >= 2 ? t->shape.dim[1] : 0;
}

nn_status nn_find_cache_use(const nn_graph *graph, const nn_dump *dump, const nn_cache *cache,
                            nn_cache_use *use, nn_arena *arena, nn_error *error)
{
    const nn_tensor *lengths = NULL;
    *use = (nn_cache_use){0};
    if (!cache->append)
        return NN_OK;
    nn_status status = count_out(&(counting){graph, dump, 32, arena, error},
                                 cache->append->in.id[LENGTHS], cache->append, &lengths);
    if (status != NN_OK || !lengths)
        return status == NN_NO_MEMORY ? status : NN_OK;
    for (size_t item = 0; item < nn_count(lengths); item++)
        if (nn_int_at(lengths, item) <= 0 || nn_int_at(lengths, item) > INT32_MAX)
            return NN_OK;
    *use = (nn_cache_use){*lengths, count_tokens(graph, dump, &graph->layers[cache->reader])};
    return NN_OK;
}

size_t nn_past_length(const nn_cache_use *use, size_t item)
{
    size_t length = (size_t)nn_int_at(&use->lengths, item);
    return length > use->tokens ? length - use->tokens : 0;
}

static bool is_all_zeros(const unsigned char *bytes, size_t count)
{
    return count == 0 || (bytes[0] == 0 && memcmp(bytes, bytes + 1, count - 1) == 0);
}

static nn_status clear_behind(const nn_cache_use *use, size_t added, nn_tensor *t, nn_arena *arena,
                              nn_error *error)
{
    if (!t->data || !nn_is_float(t) || t->shape.rank != 4 ||
        t->shape.dim[0] != nn_count(&use->lengths))
        return NN_OK;
    size_t heads = t->shape.dim[1], room = t->shape.dim[2];
    size_t bytes = t->shape.dim[3] * nn_types[t->type].size;
    const void *given = t->data;
    for (size_t head = 0; head < t->shape.dim[0] * heads; head++) {
        size_t used = nn_past_length(use, head / heads) + added, at = (head * room + used) * bytes;
        if (used >= room || is_all_zeros((const unsigned char *)given + at, (room - used) * bytes))
            continue;
        if (t->data == given)
            NN_TRY(nn_tensor_copy(t, t, arena, error));
        memset((unsigned char *)t->data + at, 0, (room - used) * bytes);
    }
    return NN_OK;
}

nn_status nn_clear_unused_room(const nn_graph *graph, const nn_caches *caches, nn_dump *dump,
                               nn_arena *arena, nn_error *error)
{
    if (caches->count == 0)
        return NN_OK;
    dump->tensors = nn_arena_copy(arena, dump->tensors, graph->value_count, sizeof(nn_dumped));
    if (!dump->tensors)
        return nn_out_of_memory(error);
    for (const nn_cache *cache = caches->items; cache < caches->items + caches->count; cache++) {
        nn_cache_use use;
        NN_TRY(nn_find_cache_use(graph, dump, cache, &use, arena, error));
        if (use.tokens == 0)
            continue;
        NN_TRY(clear_behind(&use, 0, &dump->tensors[cache->input].tensor, arena, error));
        NN_TRY(clear_behind(&use, use.tokens, &dump->tensors[cache->output].tensor, arena, error));
    }
    return NN_OK;
}

/* The largest logit's place, and the logarithm of the sum of exponentials. */
static size_t scan_logits(const nn_tensor *logits, size_t first, double *log_total)
{
    size_t count = nn_last_dim(logits), best = 0;
    double total = 0;
    for (size_t i = 1; i < count; i++)
        if (nn_real_at(logits, first + i).value > nn_real_at(logits, first + best).value)
            best = i;
    double peak = nn_real_at(logits, first + best).value;
    for (size_t i = 0; i < count; i++)
        total += exp(nn_real_at(logits, first + i).value - peak);
    *log_total = peak + log(total);
    return best;
}

static nn_token_choice compare_rows(const nn_tensor *right, const nn_tensor *actual, size_t first)
{
    double right_total, actual_total;
    nn_token_choice c = {true, scan_logits(right, first, &right_total),
                         scan_logits(actual, first, &actual_total)};
    /* As p (d + exp(-d) - 1), whose terms are never negative, so that none cancel. */
    for (size_t i = first; i < first + nn_last_dim(right); i++) {
        double p = nn_real_at(right, i).value - right_total;
        double q = nn_real_at(actual, i).value - actual_total, gap = p - q;
        c.divergence += exp(p) == 0 ? exp(q)
                        : gap < -1  ? exp(p) * (gap - 1) + exp(q)
                                    : exp(p) * (gap + expm1(-gap));
    }
    c.is_known = isfinite(right_total);
    c.divergence = isnan(c.divergence) ? INFINITY : c.divergence;
    return c;
}

nn_token_choice nn_compare_choices(const nn_graph *graph, const nn_caches *caches,
                                   const nn_dump *dump, const nn_tensor *right,
                                   const nn_tensor *actual)
{
    nn_token_choice worst = {0};
    if (!right->data || !actual->data || nn_count(right) == 0 ||
        !nn_same_shape(&right->shape, &actual->shape))
        return worst;
    size_t batch = right->shape.rank > 1 ? right->shape.dim[0] : 1;
    size_t rows = nn_count(right) / nn_last_dim(right) / batch;
    nn_arena arena = {0};
    nn_cache_use use;
    nn_error unused;
    nn_find_cache_use(graph, dump, caches->items, &use, &arena, &unused);
    for (size_t item = 0; item < batch; item++) {
        /* A prompt may be padded at its end. */
        bool has_length = use.lengths.data && nn_count(&use.lengths) == batch;
        size_t length = has_length ? (size_t)nn_int_at(&use.lengths, item) : rows;
        size_t row = item * rows + (length < rows ? length : rows) - 1;
        nn_token_choice c = compare_rows(right, actual, row * nn_last_dim(right));
        if (c.is_known && (!worst.is_known || nn_is_worse_choice(&c, &worst)))
            worst = c;
    }
    nn_arena_free(&arena);
    return worst;
}
