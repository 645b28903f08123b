/* The value behind a dumped tensor, before its rounding. Its layer may itself have read unrounded
 * inputs, and so on through a whole model: at each link, the dumped copy tells which. */
#include "validate/diff/judge.h"

/* Without the latest values, each link of a chain would recompute all before it. */
enum { KEPT = 16 };
/* Layers to go back through for one question. It bounds the time and the stack. */
enum { MOST_LINKS = 128 };

typedef struct {
    const nn_dump *dump;
    int id;
    nn_format precision;
    nn_tensor value;
    nn_arena arena;
} kept_value;

struct nn_unrounded_cache {
    kept_value kept[KEPT];
    size_t next, depth, links;
};

/* One output of a layer, with the inputs as dumped. */
typedef struct {
    nn_trial trial;
    nn_site site;
    size_t output;
    const nn_tensor *copy; /* NULL if it is not dumped */
} origin;

static nn_status open_origin(const nn_trial *reader, int id, nn_arena *arena, origin *o)
{
    nn_judge *judge = reader->judge;
    nn_trial *trial = &o->trial;
    nn_pass pass;
    NN_TRY(
        nn_trial_open(judge, reader->dump, (size_t)judge->graph->values[id].layer, arena, trial));
    if (trial->note)
        return nn_fail(judge->error, NN_UNSUPPORTED, "%s", trial->note);
    trial->precision = reader->precision;
    NN_TRY(nn_pass_start(trial, arena, &pass));
    NN_TRY(nn_pass_run(trial, &pass, 0, trial->count - 1, &judge->profiles[0], arena));
    NN_TRY(nn_pass_site(trial, &pass, trial->count - 1, arena, &o->site));
    o->copy = nn_held(judge->graph, reader->dump, id);
    for (o->output = 0; o->output < o->site.layer->out.count; o->output++)
        if (o->site.layer->out.id[o->output] == id)
            return NN_OK;
    return nn_fail(judge->error, NN_UNSUPPORTED, "no layer computes this input");
}

typedef struct {
    nn_estimate estimate;
    nn_agreement agreement; /* with the copy */
    nn_arena arena;
} reading;

/* `how` is NULL for the inputs as dumped. */
static nn_status read_as(const origin *o, const nn_fusion *how, reading *r)
{
    nn_site site = o->site;
    nn_estimate *estimates;
    if (how)
        NN_TRY(nn_fuse_inputs(&o->trial, &o->site, *how, &r->arena, &site));
    NN_TRY(nn_site_estimate(&site, NULL, &r->arena, &estimates));
    r->estimate = estimates[o->output];
    r->agreement = o->copy ? nn_agree(&r->estimate, o->copy, NULL)
                           : (nn_agreement){.is_legal = true, .is_coarse = true};
    return NN_OK;
}

/* A layer that had nothing to round, such as a RESHAPE, gives the same copy either way. */
static bool had_to_round(const origin *o, const reading *plain)
{
    if (!o->copy)
        return nn_layer_rounds(o->trial.judge, o->site.position);
    return plain->agreement.distance.max > (plain->estimate.format ? 0 : 0.01);
}

static bool reads_only_float32(const origin *o)
{
    for (size_t i = 0; i < o->site.layer->in.count; i++) {
        const nn_tensor *x = o->site.inputs[i];
        if (x && x->type != NN_F32 && (nn_is_float(x) || nn_is_quantized(x)))
            return false;
    }
    return nn_precision_of(&o->site.method) == NN_FORMAT_F32;
}

/* Replaces the plain reading by a fused one that is nearer to the copy. Where the copy cannot tell
 * them apart, the fused one is taken: someone is asking because the plain ones have failed. */
static nn_status choose_reading(const origin *o, reading *best)
{
    enum { TELLING = 256 };
    bool fits = best->agreement.is_legal, rounds = had_to_round(o, best);
    if (reads_only_float32(o) || (fits && rounds && (!o->copy || best->estimate.count >= TELLING)))
        return NN_OK;
    nn_fusion ways[NN_MOST_FUSIONS];
    for (size_t k = 0, count = nn_list_fusions(&o->trial, &o->site, ways); k < count; k++) {
        reading other = {0};
        nn_status status = read_as(o, &ways[k], &other);
        const nn_agreement *a = &other.agreement;
        bool is_better = status == NN_OK && (!fits    ? a->squares < best->agreement.squares
                                             : rounds ? a->is_legal
                                                      : a->is_coarse);
        nn_arena_free(is_better ? &best->arena : &other.arena);
        if (is_better)
            *best = other;
        if (nn_is_fatal(status))
            return status;
        if (is_better && fits)
            break;
    }
    return NN_OK;
}

/* The copy says where the back end's own value lay, which is not the estimate if the layer is
 * faulty. A clamped copy bounds it on one side only. */
static void keep_near_copy(const nn_tensor *copy, nn_estimate *e)
{
    /* HTP's conversion of a float to its copy is itself up to 0.53 steps off. */
    const double reach = 0.5 + 1.0 / 16;
    if (!copy || !nn_is_quantized(copy) || nn_count(copy) != e->count)
        return;
    for (size_t i = 0; i < e->count; i++) {
        double code = nn_stored_at(copy, i), value = e->at[i].value;
        if (e->low < code && value < code - reach)
            e->at[i].value = code - reach;
        if (code < e->high && code + reach < value)
            e->at[i].value = code + reach;
    }
}

static nn_status recompute(const nn_trial *reader, int id, reading *r, nn_arena *scratch,
                           kept_value *found)
{
    nn_unrounded_cache *cache = reader->judge->unrounded;
    origin o;
    NN_TRY(open_origin(reader, id, scratch, &o));
    NN_TRY(read_as(&o, NULL, r));
    if (cache->links++ < MOST_LINKS)
        NN_TRY(choose_reading(&o, r));
    keep_near_copy(o.copy, &r->estimate);
    nn_lift_saturation(&o.site, &r->estimate);
    return nn_estimate_unrounded(&r->estimate, &found->arena, reader->judge->error, &found->value);
}

nn_status nn_unrounded_value(const nn_trial *reader, int id, nn_arena *arena, nn_tensor *unrounded)
{
    nn_judge *judge = reader->judge;
    if (!judge->unrounded)
        NN_NEW(judge->arena, judge->error, judge->unrounded, 1);
    nn_unrounded_cache *cache = judge->unrounded;
    for (const kept_value *k = cache->kept; k < cache->kept + KEPT; k++)
        if (k->dump == reader->dump && k->id == id && k->precision == reader->precision)
            return nn_tensor_copy(&k->value, unrounded, arena, judge->error);

    kept_value found = {reader->dump, id, reader->precision};
    reading r = {0};
    nn_arena scratch = {0};
    if (cache->depth++ == 0)
        cache->links = 0;
    nn_status status = recompute(reader, id, &r, &scratch, &found);
    cache->depth--;
    nn_arena_free(&r.arena);
    nn_arena_free(&scratch);
    if (status != NN_OK) {
        nn_arena_free(&found.arena);
        return status;
    }
    kept_value *oldest = &cache->kept[cache->next++ % KEPT];
    nn_arena_free(&oldest->arena);
    *oldest = found;
    return nn_tensor_copy(&oldest->value, unrounded, arena, judge->error);
}

void nn_forget_unrounded(nn_judge *judge)
{
    for (size_t k = 0; judge->unrounded && k < KEPT; k++)
        nn_arena_free(&judge->unrounded->kept[k].arena);
    judge->unrounded = NULL;
}
