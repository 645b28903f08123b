#include "validate/diff/explain/stale_state.h"

#include "validate/diff/evidence/span.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* Each takes two runs of the model, and a host that forgets one cache forgets all. */
enum { MOST_EFFECTS = 4 };

static nn_status keep_caches(const nn_model *model, size_t graph, const nn_dump *dump,
                             nn_written *w, nn_error *error)
{
    const nn_graph *g = &model->graphs[graph];
    nn_caches caches;
    NN_TRY(nn_find_caches(model, graph, &caches, &w->arena, error));
    NN_NEW(&w->arena, error, w->caches, caches.count);
    for (; w->count < caches.count; w->count++) {
        const nn_cache *cache = &caches.items[w->count];
        const nn_tensor *out = nn_dump_tensor(dump, g, cache->output);
        const nn_tensor *in = nn_dump_tensor(dump, g, cache->input);
        nn_written_cache *kept = &w->caches[w->count];
        nn_cache_use use;
        NN_TRY(nn_find_cache_use(g, dump, cache, &use, &w->arena, error));
        kept->name = cache->name;
        kept->has_only_news = in && out && nn_count(out) < nn_count(in);
        if (out && dump->tensors[cache->output].unwritten_count == 0)
            NN_TRY(nn_tensor_copy(out, &kept->tensor, &w->arena, error));
        if (use.lengths.data)
            NN_TRY(nn_tensor_copy(&use.lengths, &kept->lengths, &w->arena, error));
    }
    return NN_OK;
}

nn_status nn_keep_written(const nn_model *model, size_t graph, const nn_dump *dump,
                          nn_written *written, nn_error *error)
{
    nn_arena_free(&written->arena);
    *written = (nn_written){true, dump->step.number};
    return keep_caches(model, graph, dump, written, error);
}

/* One cache as a step reads it, against the same as it was written. */
typedef struct {
    nn_replay *replay;
    const nn_written *before;
    const nn_cache *cache;
    const nn_written_cache *written;
    const nn_tensor *read;
    nn_cache_use use;
    int axis;      /* of positions, or -1 */
    size_t offset; /* along it, of the first that was written */
    nn_arena *arena;
} handover;

typedef struct {
    size_t compared, differing, zeros, as_f16, as_bf16;
    size_t first, last; /* positions */
    double largest;
} differences;

static size_t positions_of(const handover *h, const nn_tensor *t)
{
    return h->axis < 0 ? 1 : t->shape.dim[h->axis];
}

/* How many positions of a run along the axis count. */
static size_t live_positions(const handover *h, size_t run)
{
    const nn_tensor *lengths = &h->written->lengths, *t = &h->written->tensor;
    size_t live = positions_of(h, t), room = positions_of(h, h->read) - h->offset;
    if (lengths->data && h->axis == 2 && nn_count(lengths) == t->shape.dim[0]) {
        size_t length = (size_t)nn_int_at(lengths, run / t->shape.dim[1]);
        live = length < live ? length : live;
    }
    return live < room ? live : room;
}

static void compare_value(double right, double actual, double slack, size_t position,
                          differences *d)
{
    d->compared++;
    if (right == actual || fabs(right - actual) <= slack || (isnan(right) && isnan(actual)))
        return;
    d->first = d->differing++ == 0 || position < d->first ? position : d->first;
    d->last = position > d->last ? position : d->last;
    d->largest = isnan(right - actual) ? INFINITY : fmax(d->largest, fabs(right - actual));
    d->zeros += actual == 0;
    d->as_f16 += isfinite(actual) && actual == nn_round(right, NN_FORMAT_F16, NN_NEAREST_EVEN);
    d->as_bf16 += isfinite(actual) && actual == nn_round(right, NN_FORMAT_BF16, NN_NEAREST_EVEN);
}

/* `mended`, unless NULL, is a copy of what was read, and receives what was written. */
static differences compare_with(const handover *h, const nn_tensor *written, nn_tensor *mended)
{
    const nn_tensor *read = h->read;
    size_t inner = nn_span(&read->shape, h->axis + 1, read->shape.rank);
    size_t size = nn_types[read->type].size;
    bool is_alike = read->type == written->type && nn_same_quant(&read->quant, &written->quant);
    double slack = !is_alike && nn_is_quantized(read) ? 0.501 * read->quant.scale : 0;
    nn_math math = nn_math_for(&h->replay->profiles[0], NN_FORMAT_F32, read->type, false);
    differences d = {0};
    for (size_t run = 0, runs = nn_span(&read->shape, 0, h->axis); run < runs; run++)
        for (size_t p = 0, live = live_positions(h, run); p < live; p++) {
            size_t from = (run * positions_of(h, written) + p) * inner;
            size_t to = (run * positions_of(h, read) + h->offset + p) * inner;
            if (is_alike && memcmp((const char *)written->data + from * size,
                                   (const char *)read->data + to * size, inner * size) == 0) {
                d.compared += inner;
                continue;
            }
            for (size_t n = 0; n < inner; n++) {
                nn_real right = nn_real_at(written, from + n);
                compare_value(right.value, nn_real_at(read, to + n).value, slack, h->offset + p,
                              &d);
                if (mended)
                    nn_store_real(&math, mended, to + n, right);
            }
        }
    return d;
}

/* The one axis in which two shapes differ: -1 for none, and -2 for several. */
static int differing_axis(const nn_shape *a, const nn_shape *b)
{
    int axis = a->rank == b->rank ? -1 : -2;
    for (int d = 0; d < a->rank && axis > -2; d++)
        if (a->dim[d] != b->dim[d])
            axis = axis == -1 ? d : -2;
    return axis;
}

static int axis_of_positions(const handover *h)
{
    const nn_tensor *next = nn_held(h->replay, h->cache->output);
    int axis = differing_axis(&h->read->shape, &h->written->tensor.shape);
    if (h->cache->append && h->read->shape.rank == 4)
        return axis == -1 || axis == 2 ? 2 : -2;
    if (axis != -1 || !next)
        return axis;
    axis = differing_axis(&h->read->shape, &next->shape);
    /* A cache of one size has them where its update is shorter. */
    const nn_ids in = h->replay->graph->layers[h->cache->reader].in;
    if (axis == -1 && in.count > 1 && nn_held(h->replay, in.id[1]))
        axis = differing_axis(&h->read->shape, &nn_held(h->replay, in.id[1])->shape);
    return axis < 0 ? -1 : axis;
}

static bool knows_lengths(const handover *h)
{
    const nn_tensor *before = &h->written->lengths;
    return h->use.tokens > 0 && before->data && nn_count(before) == nn_count(&h->use.lengths);
}

/* Several prompts in numbered files are no faulty generation. */
static bool starts_anew(const handover *h)
{
    const nn_tensor *next = nn_held(h->replay, h->cache->output);
    if (!knows_lengths(h))
        return nn_count(h->read) == 0 && h->axis >= 0 && next &&
               next->shape.rank == h->read->shape.rank &&
               (positions_of(h, next) > 1 || positions_of(h, &h->written->tensor) == 1);
    for (size_t item = 0; item < nn_count(&h->use.lengths); item++)
        if (nn_past_length(&h->use, item) > 0 ||
            (h->use.tokens == 1 && nn_int_at(&h->written->lengths, item) > 1))
            return false;
    return true;
}

typedef struct {
    char text[300];
} finding;

static finding check_length(const handover *h)
{
    finding f = {""};
    size_t held = positions_of(h, h->read), written = positions_of(h, &h->written->tensor);
    bool has_lengths = h->axis == 2 && h->written->lengths.data;
    if (h->axis == -2) {
        snprintf(f.text, sizeof f.text, "it has the shape %s, and that step wrote %s",
                 nn_shape_text(&h->read->shape).text,
                 nn_shape_text(&h->written->tensor.shape).text);
        return f;
    }
    for (size_t item = 0; item < (has_lengths ? nn_count(&h->written->lengths) : 1); item++) {
        size_t length = has_lengths ? (size_t)nn_int_at(&h->written->lengths, item) : written;
        if (has_lengths ? held < length : held != length)
            snprintf(f.text, sizeof f.text,
                     "it has the wrong length, %zu positions where that step wrote %zu", held,
                     length);
        else if (has_lengths && knows_lengths(h) && nn_past_length(&h->use, item) != length)
            snprintf(
                f.text, sizeof f.text,
                "it is taken to have the wrong length, %zu positions where that step wrote %zu",
                nn_past_length(&h->use, item), length);
    }
    return f;
}

static const char *other_cache_in_its_place(const handover *h)
{
    for (const nn_written_cache *other = h->before->caches;
         other < h->before->caches + h->before->count; other++)
        if (other->tensor.data && nn_same_shape(&other->tensor.shape, &h->written->tensor.shape) &&
            compare_with(h, &other->tensor, NULL).differing == 0)
            return other->name;
    return NULL;
}

static finding describe(const handover *h, const differences *d)
{
    finding f;
    char where[80] = "", how[120];
    const char *other = d->zeros < d->differing ? other_cache_in_its_place(h) : NULL;
    if (h->axis >= 0 && d->first == d->last)
        snprintf(where, sizeof where, " at position %zu%s", d->first,
                 h->cache->append && d->first + 1 == live_positions(h, 0) ? ", the newest," : "");
    else if (h->axis >= 0)
        snprintf(where, sizeof where, " at positions %zu to %zu", d->first, d->last);
    if (other)
        snprintf(how, sizeof how, "those of \"%.80s\"", other);
    else if (d->zeros == d->differing)
        snprintf(how, sizeof how, "0");
    else
        snprintf(how, sizeof how, "others, off by up to %.2g", d->largest);
    snprintf(f.text, sizeof f.text, "%s of its %s values%s are %s", nn_grouped(d->differing).text,
             nn_grouped(d->compared).text, where, how);
    return f;
}

/* The reader's outputs with the right cache stand in for the dumped ones. */
static nn_status measure_effect(const handover *h, const nn_tensor *mended, nn_effect *effect)
{
    nn_layer_span span;
    nn_pass pass;
    nn_layer_call call;
    nn_tensor *outputs;
    NN_TRY(nn_span_open(h->replay, h->cache->reader, h->arena, &span));
    if (span.gap)
        return NN_OK;
    NN_TRY(nn_span_call(&span, h->arena, &pass, &call));
    for (size_t i = 0; i < call.layer->in.count; i++)
        call.inputs[i] = call.layer->in.id[i] == h->cache->input ? mended : call.inputs[i];
    NN_TRY(nn_call_run(&call, NULL, h->arena, &outputs));
    return nn_measure_effect(h->replay, h->cache->reader, outputs, effect);
}

static nn_status add_fault(const handover *h, const char *text, bool can_be_mended,
                           nn_faults *faults)
{
    nn_replay *replay = h->replay;
    size_t earlier = 0;
    for (size_t i = 0; i < faults->count; i++) {
        if (strcmp(faults->items[i].cause, "stale-state") != 0)
            continue;
        earlier++;
        if (faults->items[i].layer == h->cache->reader)
            return NN_OK;
    }
    nn_fault f = {.layer = h->cache->reader,
                  .layer_count = 1,
                  .cause = "stale-state",
                  .value = h->cache->input,
                  .actual = *h->read};
    NN_NEW(replay->arena, replay->error, f.layers, 1);
    f.layers[0] = f.layer;
    f.evidence = nn_arena_format(
        replay->arena, "op %d reads \"%.80s\" otherwise than step %zu wrote it: %s",
        replay->graph->layers[f.layer].index, h->cache->name, h->before->step, text);
    if (can_be_mended && earlier < MOST_EFFECTS) {
        NN_TRY(nn_tensor_copy(h->read, &f.expected, replay->arena, replay->error));
        compare_with(h, &h->written->tensor, &f.expected);
        f.isolated = nn_distance_between(&f.expected, &f.actual);
        nn_status status = measure_effect(h, &f.expected, &f.effect);
        if (nn_is_fatal(status))
            return status;
    }
    return nn_add_fault(replay, &f, &replay->dump->tensors[f.value], NN_FORMAT_UNSET, faults);
}

static nn_status note(const handover *h, nn_cache_findings *findings, bool is_gap, const char *text)
{
    findings->has_gaps = findings->has_gaps || is_gap;
    return nn_merge_remarks(findings->notes, &(nn_remarks){&text, 1}, h->replay->arena,
                            h->replay->error);
}

/* The host may put new positions anywhere, and leaves out those that pad a prompt. */
static nn_status find_news(handover *h, nn_cache_findings *findings)
{
    size_t count = positions_of(h, &h->written->tensor), room = positions_of(h, h->read);
    for (h->offset = 0; h->offset + count <= room; h->offset++)
        if (compare_with(h, &h->written->tensor, NULL).differing == 0)
            return NN_OK;
    if (count == 1)
        return add_fault(h, "the new position is nowhere in it", false, findings->faults);
    return note(h, findings, true,
                "a prompt's positions are not all in the next step's caches, which is right only "
                "if the others were padding");
}

static nn_status check_handover(handover *h, nn_cache_findings *findings)
{
    NN_TRY(nn_find_cache_use(h->replay->graph, h->replay->dump, h->cache, &h->use, h->arena,
                             h->replay->error));
    h->axis = axis_of_positions(h);
    if (starts_anew(h))
        return note(h, findings, false, "some steps start a new sequence, with empty caches");
    if (h->written->has_only_news && h->axis >= 0)
        return find_news(h, findings);
    finding length = check_length(h);
    if (length.text[0])
        return add_fault(h, length.text, false, findings->faults);
    differences d = compare_with(h, &h->written->tensor, NULL);
    if (d.differing == 0)
        return NN_OK;
    if (d.as_f16 == d.differing || d.as_bf16 == d.differing)
        return note(h, findings, false,
                    d.as_f16 == d.differing ? "between steps, the caches are rounded to float16"
                                            : "between steps, the caches are rounded to bfloat16");
    return add_fault(h, describe(h, &d).text, true, findings->faults);
}

static nn_status check_cache(handover *h, nn_cache_findings *findings)
{
    for (size_t k = 0; k < h->before->count && !h->written; k++)
        if (strcmp(h->before->caches[k].name, h->cache->name) == 0)
            h->written = &h->before->caches[k];
    h->read = nn_held(h->replay, h->cache->input);
    if (h->read && h->written && h->written->tensor.data)
        return check_handover(h, findings);
    return note(h, findings, true,
                "some caches are not checked, as one step's dump lacks them as outputs or the "
                "next one's as inputs");
}

static nn_status note_missing_steps(nn_replay *replay, size_t first, nn_cache_findings *findings)
{
    size_t step = replay->dump->step.number;
    findings->has_gaps = true;
    if (first + 1 == step)
        return nn_remark(findings->notes, replay->arena, replay->error,
                         "step %zu is missing, so the caches of step %zu are not checked", first,
                         step);
    return nn_remark(findings->notes, replay->arena, replay->error,
                     "steps %zu to %zu are missing, so the caches of step %zu are not checked",
                     first, step - 1, step);
}

/* Steps may be numbered from 1, and then that one has no past. */
static bool has_past(const nn_replay *replay)
{
    const nn_cache *cache = replay->caches.items;
    const nn_tensor *t = nn_held(replay, cache->input);
    size_t i = 0;
    while (t && i < nn_count(t) && nn_real_at(t, i).value == 0)
        i++;
    return t && i < nn_count(t);
}

nn_status nn_check_caches(nn_replay *replay, const nn_written *before, const bool *chosen,
                          nn_cache_findings *findings)
{
    size_t step = replay->dump->step.number, next = before->has_step ? before->step + 1 : 0;
    if (replay->caches.count == 0 ||
        (!before->has_step && (step == 0 || (step == 1 && !has_past(replay)))))
        return NN_OK;
    if (step != next)
        return note_missing_steps(replay, next, findings);
    for (size_t k = 0; k < replay->caches.count; k++) {
        nn_arena arena = {0};
        handover h = {replay, before, &replay->caches.items[k], .arena = &arena};
        nn_status status = !chosen || chosen[h.cache->reader] ? check_cache(&h, findings) : NN_OK;
        nn_arena_free(&arena);
        NN_TRY(status);
    }
    return NN_OK;
}
