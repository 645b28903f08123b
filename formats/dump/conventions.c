/* Settles a dump's layout and signedness: from what its files state, or else from their values. */
#include "formats/dump/fit.h"

#include "interp/runner.h"
#include "kernels/access.h"

#include <math.h>

/* Values are asked only about the first tensors, which keeps the cost of a trial low. One wrong
 * tensor upsets two layers, its writer and its reader, so two votes prove nothing. */
enum { TRIAL_TENSORS = 12, FEWEST_VOTES = 3 };

/* The changes that can be tried, as bits. */
enum { OTHER_LAYOUT = 1, TO_UINT8 = 2, TO_INT8 = 4 };

static nn_layout own_layout(const nn_dump_reading *r)
{
    return r->model->source == NN_SOURCE_ONNX ? NN_LAYOUT_NCHW : NN_LAYOUT_NHWC;
}

static nn_layout other_layout(nn_layout layout)
{
    return layout == NN_LAYOUT_NCHW ? NN_LAYOUT_NHWC : NN_LAYOUT_NCHW;
}

/* ---- What files state ---- */

/* A file of each side, or NULL. */
typedef struct {
    const char *as_model, *otherwise;
} witnesses;

static void witness_layout(const nn_dump_reading *r, const nn_dump_entry *e, witnesses *w)
{
    const nn_shape *file = &e->array.tensor.shape, *wanted = &e->expected.shape;
    if (!e->array.has_shape || e->is_free || e->file.options.layout || file->rank != wanted->rank ||
        !nn_dump_is_picture(r, e))
        return;
    bool is_first = e->file.options.channels_first;
    const nn_shape *first = is_first ? wanted : file, *last = is_first ? file : wanted;
    bool is_same = nn_same_shape(file, wanted), is_moved = true;
    for (int d = 1; d < file->rank; d++)
        is_moved = is_moved && last->dim[d] == first->dim[d + 1 < file->rank ? d + 1 : 1];
    /* With one channel or one pixel, both layouts are the same bytes. */
    if (is_same != is_moved && first->dim[1] > 1 && nn_span(first, 2, first->rank) > 1)
        *(is_same ? &w->as_model : &w->otherwise) = e->file.path;
}

static void witness_sign(const nn_dump_entry *e, witnesses *w)
{
    unsigned types = NN_BIT(e->array.tensor.type) | NN_BIT(e->expected.type);
    if (!nn_is_quantized(&e->expected) || e->file.options.values ||
        (types & ~(NN_BIT(NN_I8) | NN_BIT(NN_U8))) || (!e->array.has_shape && !e->has_given_type))
        return;
    /* By the model's type, since one type throughout is a convention even if the model has both. */
    if (e->array.tensor.type != e->expected.type)
        w[e->expected.type == NN_I8].otherwise = e->file.path;
    else
        w[e->expected.type == NN_I8].as_model = e->file.path;
}

static nn_status refuse_mixture(nn_dump_reading *r, const witnesses *w, const char *what,
                                const char *key)
{
    NN_REQUIRE(r, !w->as_model || !w->otherwise,
               "%s: its %s is not the model's, and that of %s is. A convention must hold for a "
               "whole dump, so this may be a fault; if it is meant, give the file's \"%s\" in a "
               "manifest.json",
               w->otherwise, what, nn_path_name(w->as_model), key);
    return NN_OK;
}

static bool has_fraction(const nn_tensor *t)
{
    for (size_t i = 0, count = nn_is_float(t) ? nn_count(t) : 0; i < count; i++)
        if (nn_real_at(t, i).value != floor(nn_real_at(t, i).value))
            return true;
    return false;
}

static nn_status read_statements(nn_dump_reading *r, nn_dump_entries entries, nn_conventions *c)
{
    witnesses layout = {0}, signs[2] = {{0}};
    for (size_t i = 0; i < entries.count; i++) {
        const nn_dump_entry *e = &entries.at[i];
        if (e->is_input || e->file.has_own_layout || e->file.holds_sums)
            continue;
        witness_layout(r, e, &layout);
        witness_sign(e, signs);
        c->is_real =
            c->is_real || (nn_is_quantized(&e->expected) && has_fraction(&e->array.tensor));
    }
    NN_TRY(refuse_mixture(r, &layout, "layout", "layout"));
    for (size_t i = 0; i < NN_LENGTH(signs); i++) {
        NN_TRY(refuse_mixture(r, &signs[i], "signedness", "values"));
        c->states_other_sign = c->states_other_sign || signs[i].otherwise;
    }
    if (layout.otherwise || layout.as_model)
        c->layout = layout.otherwise ? other_layout(own_layout(r)) : own_layout(r);
    return NN_OK;
}

/* ---- What values show ---- */

/* Loosely: it has to tell a sound layer from scrambled values, and no more. */
static bool resembles(const nn_tensor *dumped, const nn_tensor *computed)
{
    size_t count = nn_count(dumped);
    if (count != nn_count(computed) || count == 0)
        return false;
    double mean = 0, spread = 0, distance = 0;
    for (size_t i = 0; i < count; i++)
        mean += nn_real_at(computed, i).value / (double)count;
    for (size_t i = 0; i < count; i++) {
        double value = nn_real_at(computed, i).value;
        spread += fabs(value - mean);
        distance += fabs(value - nn_real_at(dumped, i).value);
    }
    return distance <= spread / 8;
}

typedef struct {
    uint32_t agreeing; /* a bit for each dumped tensor, in the order of the layers */
    int count;
} votes;

/* Runs a layer on what the dump has, or on what earlier layers made of that. */
static nn_status vote_on_layer(nn_dump_reading *r, nn_runner *runner, size_t position, votes *v)
{
    const nn_layer *layer = &r->graph->layers[position];
    const nn_plan *plan = nn_runner_plan(runner);
    const nn_tensor **in;
    nn_tensor *out;
    NN_NEW(r->arena, r->error, in, layer->in.count);
    NN_NEW(r->arena, r->error, out, layer->out.count);
    bool can_run = !nn_plan_refusal(plan, position);
    for (size_t k = 0; k < layer->in.count; k++) {
        int id = layer->in.id[k];
        if (id == NN_OMITTED || r->graph->values[id].role != NN_ACTIVATION ||
            nn_plan_is_constant(plan, id))
            continue;
        in[k] = &r->dump->tensors[id].tensor;
        can_run = can_run && in[k]->data;
    }
    if (!can_run || layer->out.count == 0 || layer->out.id[0] == NN_OMITTED ||
        nn_plan_is_constant(plan, layer->out.id[0]) ||
        nn_run_layer(runner, position, in, out, NULL, r->arena, r->error) != NN_OK)
        return NN_OK;
    for (size_t k = 0; k < layer->out.count && v->count < TRIAL_TENSORS; k++) {
        if (layer->out.id[k] == NN_OMITTED)
            continue;
        nn_tensor *known = &r->dump->tensors[layer->out.id[k]].tensor;
        if (known->data)
            v->agreeing |= (uint32_t)resembles(known, &out[k]) << v->count++;
        else
            *known = out[k];
    }
    return NN_OK;
}

static nn_status vote(nn_dump_reading *r, nn_runner *runner, nn_dump_entries entries,
                      const nn_conventions *c, votes *v)
{
    NN_NEW(r->arena, r->error, r->dump->tensors, r->graph->value_count);
    for (size_t k = 0; r->options->fed && k < r->graph->inputs.count; k++)
        r->dump->tensors[r->graph->inputs.id[k]].tensor = r->options->fed[k];
    for (size_t i = 0; i < entries.count; i++)
        if (entries.at[i].array.unwritten_count == 0)
            NN_TRY(nn_dump_fit(r, &entries.at[i], c));
    for (size_t position = 0; position < r->graph->layer_count && v->count < TRIAL_TENSORS;
         position++)
        NN_TRY(vote_on_layer(r, runner, position, v));
    return NN_OK;
}

/* A reading that fails gets no votes; if it is the one kept, it fails again for the user to see. */
static votes try_conventions(const nn_dump_reading *r, nn_runner *runner, nn_dump_entries entries,
                             const nn_conventions *c)
{
    nn_arena scratch = {0};
    nn_error error;
    nn_dump dump = {.precision = r->dump->precision};
    nn_dump_reading trial = *r;
    trial.dump = &dump;
    trial.arena = &scratch;
    trial.error = &error;
    votes v = {0};
    if (vote(&trial, runner, entries, c, &v) != NN_OK)
        v.agreeing = 0;
    nn_arena_free(&scratch);
    return v;
}

static int count_bits(uint32_t bits)
{
    int count = 0;
    for (; bits; bits &= bits - 1)
        count++;
    return count;
}

/* Another reading wins only if it mends several tensors and spoils none. */
static nn_status hold_trials(nn_dump_reading *r, nn_runner *runner, nn_dump_entries entries,
                             unsigned open, nn_conventions *c)
{
    const nn_conventions usual = *c;
    votes best = try_conventions(r, runner, entries, c);
    for (unsigned change = 1; change < (TO_UINT8 | TO_INT8); change++) {
        if ((change & ~open) || (best.count > 0 && count_bits(best.agreeing) == best.count))
            continue;
        nn_conventions other = usual;
        if (change & OTHER_LAYOUT)
            other.layout = other_layout(usual.layout ? usual.layout : own_layout(r));
        other.bytes = (nn_dtype){change > OTHER_LAYOUT, change & TO_UINT8 ? NN_U8 : NN_I8};
        votes v = try_conventions(r, runner, entries, &other);
        int needed = c->layout == usual.layout && !c->bytes.is_set ? FEWEST_VOTES : 1;
        if (!(best.agreeing & ~v.agreeing) && count_bits(v.agreeing & ~best.agreeing) >= needed) {
            best = v;
            *c = other;
        }
    }
    if (c->layout != usual.layout)
        NN_TRY(nn_dump_assume(r, c->layout == NN_LAYOUT_NCHW
                                     ? "files are NCHW, by their values (--layout overrides)"
                                     : "files are NHWC, by their values (--layout overrides)"));
    return NN_OK;
}

nn_status nn_dump_find_conventions(nn_dump_reading *r, const nn_plan *plan, nn_dump_entries entries,
                                   nn_conventions *conventions)
{
    *conventions = (nn_conventions){0};
    NN_TRY(read_statements(r, entries, conventions));
    bool is_stated = conventions->layout != NN_LAYOUT_AUTO;
    conventions->layout = is_stated ? conventions->layout : r->usual_layout;

    unsigned open = 0;
    for (size_t i = 0; i < entries.count && !r->is_manifest; i++) {
        const nn_dump_entry *e = &entries.at[i];
        bool is_flat = !e->array.has_shape && e->rows.stride == e->rows.length &&
                       (e->array.kind == NN_FILE_RAW || e->array.kind == NN_FILE_TEXT);
        if (!is_stated && is_flat && !e->file.options.layout && nn_dump_is_picture(r, e))
            open |= OTHER_LAYOUT;
        if (nn_dump_has_bare_codes(e))
            open |= e->expected.type == NN_I8 ? TO_UINT8 : TO_INT8;
    }
    if (!open || entries.count < FEWEST_VOTES)
        return NN_OK;
    nn_runner *runner;
    NN_TRY(nn_runner_create(plan, NULL, &runner, r->error));
    nn_status status = hold_trials(r, runner, entries, open, conventions);
    nn_runner_free(runner);
    return status;
}
