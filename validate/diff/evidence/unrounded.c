/* The value behind a dumped tensor, before its rounding. Its layer may itself have read unrounded
 * inputs, and so on through a whole model: at each link, the dumped copy tells which. */
#include "validate/diff/evidence/fusion.h"
#include "validate/diff/evidence/residuals.h"
#include "validate/diff/evidence/span.h"

/* Without the latest values, each link of a chain would recompute all before it. */
enum { KEPT = 16 };
/* Layers to go back through for one question. It bounds the time and the stack. */
enum { MOST_LINKS = 128 };

typedef struct {
    int id;
    nn_tensor value;
    nn_arena arena;
} kept_value;

/* How a value's layer read its inputs. Finding that out goes back along the chain, so it is kept.
 */
typedef struct {
    bool is_known, is_fused;
    nn_fusion how;
} choice;

struct nn_unrounded_cache {
    kept_value kept[KEPT];
    choice *choices; /* by value */
    size_t next, depth, links;
};

/* One output of a layer, with the inputs as dumped. */
typedef struct {
    nn_layer_call call;
    size_t output;
    const nn_tensor *copy; /* NULL if it is not dumped */
} origin;

static nn_status open_origin(nn_replay *replay, int id, nn_arena *arena, origin *o)
{
    nn_layer_span span;
    nn_pass pass;
    NN_TRY(nn_span_open(replay, (size_t)replay->graph->values[id].layer, arena, &span));
    if (span.gap)
        return nn_fail(replay->error, NN_UNSUPPORTED, "%s", span.gap);
    NN_TRY(nn_span_call(&span, arena, &pass, &o->call));
    o->copy = nn_held(replay, id);
    for (o->output = 0; o->output < o->call.layer->out.count; o->output++)
        if (o->call.layer->out.id[o->output] == id)
            return NN_OK;
    return nn_fail(replay->error, NN_UNSUPPORTED, "no layer computes this input");
}

typedef struct {
    nn_estimate estimate;
    nn_evidence copy; /* how the dumped copy lies against it */
    nn_arena arena;
} reading;

/* `how` is NULL for the inputs as dumped, and `sample` for all values. */
static nn_status read_as(const origin *o, const nn_fusion *how, const nn_row_sample *sample,
                         reading *r)
{
    const nn_accuracy exact = {0};
    nn_layer_call call = o->call;
    nn_estimate *estimates;
    nn_tensor copy;
    if (how)
        NN_TRY(nn_fuse_inputs(&o->call, *how, &r->arena, &call));
    call.sample = sample;
    NN_TRY(nn_estimate_call(&call, NULL, &exact, &r->arena, &estimates));
    r->estimate = estimates[o->output];
    if (!o->copy)
        return NN_OK;
    NN_TRY(nn_take_rows(o->copy, sample, &r->arena, call.error, &copy));
    return nn_measure_residuals(&r->estimate, &copy, &exact, call.error, &r->copy);
}

/* A layer that had nothing to round, such as a RESHAPE, gives the same copy either way. */
static bool had_to_round(const origin *o, const reading *plain)
{
    if (!o->copy)
        return nn_layer_rounds(o->call.replay, o->call.position);
    return plain->copy.largest.max > (plain->estimate.format ? 0 : 0.01);
}

static bool reads_only_float32(const origin *o)
{
    for (size_t i = 0; i < o->call.layer->in.count; i++) {
        const nn_tensor *x = o->call.inputs[i];
        if (x && x->type != NN_F32 && (nn_is_float(x) || nn_is_quantized(x)))
            return false;
    }
    return nn_precision_of(&o->call.method) == NN_FORMAT_F32;
}

/* The squares of the copy's errors in a few rows. They are infinite if it cannot be read that way,
 * or if that is a fused way which keep_near_copy would overrule in most values. */
static double sampled_squares(const origin *o, const nn_fusion *how, const nn_row_sample *sample)
{
    reading r = {0};
    nn_status status = read_as(o, how, sample, &r);
    nn_arena_free(&r.arena);
    bool is_overruled = how && nn_is_quantized(o->copy) && r.copy.dump.outside > r.copy.count / 2;
    return status == NN_OK && !is_overruled ? r.copy.squares : INFINITY;
}

static bool is_better_reading(const reading *other, const reading *best, bool fits, bool rounds)
{
    if (!fits)
        return other->copy.squares < best->copy.squares;
    return other->copy.dump.outside == 0 ||
           (!rounds && other->copy.largest.in_steps && other->copy.largest.max < 1);
}

/* Replaces the plain reading by a fused one that is nearer to the copy. Where the copy cannot tell
 * them apart, the fused one is taken: someone is asking because the plain ones have failed. */
static nn_status choose_reading(const origin *o, reading *best, choice *chosen)
{
    enum { TELLING = 256 };
    bool fits = best->copy.dump.outside == 0, rounds = had_to_round(o, best);
    if (reads_only_float32(o) || (fits && rounds && (!o->copy || best->estimate.count >= TELLING)))
        return NN_OK;
    nn_row_sample sample = {0};
    if (!fits && o->call.layer->out.count == 1)
        sample = nn_sample_rows(o->copy, TELLING, &best->copy.worst, 1);
    double plain = sample.count > 0 ? sampled_squares(o, NULL, &sample) : 0;
    nn_fusion ways[NN_MOST_FUSIONS];
    for (size_t k = 0, count = nn_list_fusions(o->call.replay, o->call.layer, ways); k < count;
         k++) {
        if (sample.count > 0 && !(sampled_squares(o, &ways[k], &sample) < 0.95 * plain))
            continue;
        reading other = {0};
        nn_status status = read_as(o, &ways[k], NULL, &other);
        bool is_better = status == NN_OK && is_better_reading(&other, best, fits, rounds);
        nn_arena_free(is_better ? &best->arena : &other.arena);
        if (is_better) {
            *best = other;
            *chosen = (choice){true, true, ways[k]};
        }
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
        if (isnan(value))
            e->at[i].value = code;
        if (e->low < code && value < code - reach)
            e->at[i].value = code - reach;
        if (code < e->high && code + reach < value)
            e->at[i].value = code + reach;
    }
}

static nn_status recompute(nn_replay *replay, int id, reading *r, nn_arena *scratch,
                           kept_value *found)
{
    struct nn_unrounded_cache *cache = replay->unrounded;
    origin o;
    NN_TRY(open_origin(replay, id, scratch, &o));
    choice *chosen = &cache->choices[id];
    bool may_go_back = cache->links++ < MOST_LINKS;
    NN_TRY(read_as(&o, chosen->is_fused && may_go_back ? &chosen->how : NULL, NULL, r));
    if (may_go_back && !chosen->is_known) {
        chosen->is_known = true;
        NN_TRY(choose_reading(&o, r, chosen));
    }
    keep_near_copy(o.copy, &r->estimate);
    nn_lift_saturation(&o.call, &r->estimate);
    return nn_estimate_unrounded(&r->estimate, &found->arena, replay->error, &found->value);
}

nn_status nn_unrounded_value(nn_replay *replay, int id, nn_arena *arena, nn_tensor *unrounded)
{
    if (!replay->unrounded)
        NN_NEW(replay->arena, replay->error, replay->unrounded, 1);
    struct nn_unrounded_cache *cache = replay->unrounded;
    if (!cache->choices)
        NN_NEW(replay->arena, replay->error, cache->choices, replay->graph->value_count);
    for (const kept_value *k = cache->kept; k < cache->kept + KEPT; k++)
        if (k->value.data && k->id == id)
            return nn_tensor_copy(&k->value, unrounded, arena, replay->error);

    kept_value found = {id};
    reading r = {0};
    nn_arena scratch = {0};
    if (cache->depth++ == 0)
        cache->links = 0;
    nn_status status = recompute(replay, id, &r, &scratch, &found);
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
    return nn_tensor_copy(&oldest->value, unrounded, arena, replay->error);
}

void nn_forget_unrounded(nn_replay *replay)
{
    for (size_t k = 0; replay->unrounded && k < KEPT; k++)
        nn_arena_free(&replay->unrounded->kept[k].arena);
    replay->unrounded = NULL;
}
