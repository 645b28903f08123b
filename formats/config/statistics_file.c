#include "formats/config/statistics_file.h"

#include "formats/config/advice_json.h"

#include <math.h>
#include <string.h>

static json_t *energy_json(nn_energy e)
{
    return json_pack("[fff]", e.signal, e.noise, e.non_finite);
}

static json_t *layer_json(const nn_compared_layer *l)
{
    const nn_layer_sums *s = &l->sums;
    json_t *channels = json_array();
    for (size_t c = 0; c < l->channel_count; c++)
        json_array_append_new(channels, energy_json(l->channels[c]));
    return json_pack("{si si so so so sf so so so so sf sf sf sf sf}", "op", l->op, "float_op",
                     l->float_op, "type", nn_json_text(l->type), "name", nn_json_text(l->name),
                     "paired_by", nn_json_choice(NN_PAIRED_BY_NAMES, (int)l->paired_by), "span",
                     l->span, "weights", energy_json(l->weights), "channels", channels, "own",
                     energy_json(s->own), "accumulated", energy_json(s->accumulated), "count",
                     s->count, "clipped", s->clipped, "low", s->low, "high", s->high, "harm",
                     s->harm);
}

static json_t *output_json(const nn_compared_output *o)
{
    const nn_output_sums *s = &o->sums;
    return json_pack("{so so sf sf so sf sf sf sf}", "name", nn_json_text(o->name), "energy",
                     energy_json(s->energy), "rows", s->rows, "agreeing", s->agreeing,
                     "worst_input", nn_json_text(s->worst_input), "worst_share", s->worst_share,
                     "labelled", s->labelled, "float_right", s->float_right, "right", s->right);
}

nn_status nn_write_statistics(FILE *stream, const nn_shard *shard, const nn_comparison *c,
                              nn_error *error)
{
    json_t *layers = json_array(), *outputs = json_array(), *skipped = json_array();
    int failed = 0;
    for (size_t i = 0; i < c->layer_count; i++)
        failed |= json_array_append_new(layers, layer_json(&c->layers[i]));
    for (size_t k = 0; k < c->output_count; k++)
        failed |= json_array_append_new(outputs, output_json(&c->outputs[k]));
    for (size_t i = 0; i < c->skipped_count; i++)
        failed |= json_array_append_new(skipped, json_pack("[oo]", nn_json_text(c->skipped[i].path),
                                                           nn_json_text(c->skipped[i].reason)));
    json_t *body =
        json_pack("{so so sI sI so so so so}", "float_model", nn_json_text(c->float_model),
                  "quant_model", nn_json_text(c->quant_model), "inputs", (json_int_t)c->input_count,
                  "ranked", (json_int_t)c->ranked_count, "skipped", skipped, "outputs", outputs,
                  "layers", layers, "advice", nn_stored_advice(c->advice));
    if (!failed)
        return nn_write_shard(stream, shard, body, error);
    json_decref(body);
    return nn_out_of_memory(error);
}

/* What is read from a file borrows its JSON's texts. */

static bool is_sum(double value)
{
    return value >= 0 && value < 1e300;
}

static bool read_energy(json_t *json, nn_energy *e)
{
    return json_unpack(json, "[FFF!]", &e->signal, &e->noise, &e->non_finite) == 0 &&
           is_sum(e->signal) && is_sum(e->noise) && is_sum(e->non_finite);
}

static nn_status read_layer(json_t *json, nn_compared_layer *l, nn_arena *arena, nn_error *error)
{
    nn_layer_sums *s = &l->sums;
    json_t *weights, *channels, *own, *accumulated;
    const char *paired_by;
    bool is_sound =
        json_unpack(json, "{si si ss ss ss sF so so so so sF sF sF sF sF}", "op", &l->op,
                    "float_op", &l->float_op, "type", &l->type, "name", &l->name, "paired_by",
                    &paired_by, "span", &l->span, "weights", &weights, "channels", &channels, "own",
                    &own, "accumulated", &accumulated, "count", &s->count, "clipped", &s->clipped,
                    "low", &s->low, "high", &s->high, "harm", &s->harm) == 0 &&
        read_energy(weights, &l->weights) && read_energy(own, &s->own) &&
        read_energy(accumulated, &s->accumulated) && json_is_array(channels) && is_sum(s->count) &&
        is_sum(s->clipped) && s->clipped <= s->count && is_sum(s->harm) &&
        nn_choice_position(NN_PAIRED_BY_NAMES, paired_by) >= 0;
    NN_CHECK(error, is_sound, "a layer's entry is damaged");
    l->paired_by = (nn_paired_by)nn_choice_position(NN_PAIRED_BY_NAMES, paired_by);
    l->channel_count = json_array_size(channels);
    NN_NEW(arena, error, l->channels, l->channel_count);
    for (size_t c = 0; c < l->channel_count; c++)
        NN_CHECK(error, read_energy(json_array_get(channels, c), &l->channels[c]),
                 "a channel's entry is damaged");
    return NN_OK;
}

static nn_status read_output(json_t *json, nn_compared_output *o, nn_error *error)
{
    nn_output_sums *s = &o->sums;
    json_t *energy, *worst;
    NN_CHECK(error,
             json_unpack(json, "{ss so sF sF so sF s?F s?F s?F}", "name", &o->name, "energy",
                         &energy, "rows", &s->rows, "agreeing", &s->agreeing, "worst_input", &worst,
                         "worst_share", &s->worst_share, "labelled", &s->labelled, "float_right",
                         &s->float_right, "right", &s->right) == 0 &&
                 read_energy(energy, &s->energy) && is_sum(s->agreeing) && s->agreeing <= s->rows &&
                 s->rows < 1e15 && is_sum(s->worst_share) && is_sum(s->right) &&
                 is_sum(s->float_right) && fmax(s->right, s->float_right) <= s->labelled &&
                 s->labelled < 1e15,
             "an output's entry is damaged");
    s->worst_input = json_string_value(worst);
    return NN_OK;
}

static nn_status read_shard(json_t *root, nn_comparison *c, nn_arena *arena, nn_error *error)
{
    json_t *layers, *outputs, *skipped;
    int inputs, ranked;
    NN_CHECK(error,
             json_unpack(root, "{ss ss si si so so so}", "float_model", &c->float_model,
                         "quant_model", &c->quant_model, "inputs", &inputs, "ranked", &ranked,
                         "skipped", &skipped, "outputs", &outputs, "layers", &layers) == 0 &&

                 ranked >= 0 && ranked <= inputs && json_is_array(layers) &&
                 json_is_array(outputs) && json_is_array(skipped),
             "the statistics are damaged; run that shard again");
    c->input_count = (size_t)inputs;
    c->ranked_count = (size_t)ranked;
    c->layer_count = json_array_size(layers);
    c->output_count = json_array_size(outputs);
    c->skipped_count = json_array_size(skipped);
    NN_NEW(arena, error, c->layers, c->layer_count);
    NN_NEW(arena, error, c->outputs, c->output_count);
    NN_NEW(arena, error, c->skipped, c->skipped_count);
    for (size_t i = 0; i < c->layer_count; i++)
        NN_TRY(read_layer(json_array_get(layers, i), &c->layers[i], arena, error));
    for (size_t k = 0; k < c->output_count; k++)
        NN_TRY(read_output(json_array_get(outputs, k), &c->outputs[k], error));
    for (size_t i = 0; i < c->skipped_count; i++)
        NN_CHECK(error,
                 json_unpack(json_array_get(skipped, i), "[ss!]", &c->skipped[i].path,
                             &c->skipped[i].reason) == 0,
                 "a skipped input's entry is damaged");
    return NN_OK;
}

typedef struct {
    nn_comparison *total;
    const char *first_path;
    nn_arena *arena;
    nn_error *error;
} merging;

static nn_status keep_texts(merging *m, const char **const *texts)
{
    for (; *texts; texts++)
        if (**texts && !(**texts = nn_arena_text(m->arena, **texts, strlen(**texts))))
            return nn_out_of_memory(m->error);
    return NN_OK;
}
#define KEEP_TEXTS(m, ...) NN_TRY(keep_texts(m, (const char **[]){__VA_ARGS__, NULL}))

/* The first file gives the description of the layers. */
static nn_status start_total(merging *m, const nn_comparison *part)
{
    nn_comparison *t = m->total;
    *t = (nn_comparison){part->float_model, part->quant_model, .layer_count = part->layer_count,
                         .output_count = part->output_count};
    KEEP_TEXTS(m, &t->float_model, &t->quant_model);
    NN_NEW(m->arena, m->error, t->layers, t->layer_count);
    NN_NEW(m->arena, m->error, t->outputs, t->output_count);
    for (size_t i = 0; i < t->layer_count; i++) {
        nn_compared_layer *layer = &t->layers[i];
        *layer = part->layers[i];
        layer->sums = (nn_layer_sums){0};
        layer->channels =
            nn_arena_copy(m->arena, layer->channels, layer->channel_count, sizeof(nn_energy));
        if (!layer->channels)
            return nn_out_of_memory(m->error);
        KEEP_TEXTS(m, &layer->type, &layer->name);
    }
    for (size_t k = 0; k < t->output_count; k++) {
        t->outputs[k].name = part->outputs[k].name;
        KEEP_TEXTS(m, &t->outputs[k].name);
    }
    return NN_OK;
}

static nn_status add_shard(void *context, json_t *root, nn_arena *scratch)
{
    merging *m = context;
    nn_comparison part = {0}, *t = m->total;
    NN_TRY(read_shard(root, &part, scratch, m->error));
    if (!t->layers)
        NN_TRY(start_total(m, &part));
    NN_REQUIRE(m, part.layer_count == t->layer_count && part.output_count == t->output_count,
               "it has other layers or outputs than %s; run that shard again", m->first_path);
    NN_TRY(nn_read_stored_advice(json_object_get(root, "advice"), &t->advice, m->arena, m->error));
    t->input_count += part.input_count;
    t->ranked_count += part.ranked_count;
    for (size_t i = 0; i < t->layer_count; i++)
        nn_add_layer_sums(&t->layers[i].sums, &part.layers[i].sums);
    for (size_t k = 0; k < t->output_count; k++) {
        KEEP_TEXTS(m, &part.outputs[k].sums.worst_input);
        nn_add_output_sums(&t->outputs[k].sums, &part.outputs[k].sums);
    }
    for (size_t i = 0; i < part.skipped_count; i++) {
        KEEP_TEXTS(m, &part.skipped[i].path, &part.skipped[i].reason);
        NN_APPEND(m->arena, m->error, t->skipped, t->skipped_count, part.skipped[i]);
    }
    return NN_OK;
}

nn_status nn_merge_statistics(const nn_shard_set *set, nn_comparison *total, nn_arena *arena,
                              nn_error *error)
{
    *total = (nn_comparison){0};
    return nn_for_each_shard(set, add_shard, &(merging){total, set->paths[0], arena, error}, error);
}
