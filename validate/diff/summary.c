/* From layers and faults to the verdict, the worst fault and the next cut. */
#include "validate/diff/result.h"

#include <stdlib.h>
#include <string.h>

const char *nn_verdict_name(nn_verdict verdict)
{
    static const char *const names[] = {"pass", "incomplete", "fail"};
    return names[verdict];
}

const char *nn_layer_status_name(nn_layer_status status)
{
    static const char *const names[] = {"exact", "rounding", "not-computed", "unchecked", "fault"};
    return names[status];
}

const char *nn_basis_name(nn_basis basis)
{
    static const char *const names[] = {
        [NN_BY_PROFILE] = "profile",   [NN_BY_BOUNDS] = "bounds",
        [NN_BY_TIES] = "ties",         [NN_BY_OPERANDS] = "operands",
        [NN_BY_WINOGRAD] = "winograd", [NN_BY_APPROXIMATION] = "approximation",
        [NN_BY_SPREAD] = "spread",     [NN_BY_FUSION] = "fused",
        [NN_BY_COARSE] = "coarse",     [NN_BY_NARROW_SUMS] = "narrow-sums",
    };
    return names[basis];
}

static int by_layer_then_dump(const void *a, const void *b)
{
    const nn_fault *x = a, *y = b;
    size_t x_keys[] = {x->layer, x->dump, !x->in_accumulators, x->layers[x->layer_count - 1],
                       (size_t)x->value};
    size_t y_keys[] = {y->layer, y->dump, !y->in_accumulators, y->layers[y->layer_count - 1],
                       (size_t)y->value};
    for (size_t k = 0; k < NN_LENGTH(x_keys); k++)
        if (x_keys[k] != y_keys[k])
            return x_keys[k] < y_keys[k] ? -1 : 1;
    return 0;
}

/* A hidden layer that feeds two dumped tensors shows its fault in both. */
static void sort_faults(nn_diff_result *result)
{
    if (result->fault_count == 0)
        return;
    qsort(result->faults, result->fault_count, sizeof *result->faults, by_layer_then_dump);
    size_t kept = 1;
    for (size_t i = 1; i < result->fault_count; i++) {
        const nn_fault *before = &result->faults[kept - 1], *f = &result->faults[i];
        if (f->layer != before->layer || f->dump != before->dump ||
            strcmp(f->cause, before->cause) != 0 || f->layer_count == 1)
            result->faults[kept++] = *f;
    }
    result->fault_count = kept;
}

static bool has_rival(const nn_fault *f, const char *cause)
{
    for (size_t k = 0; k < f->rival_count; k++)
        if (strcmp(f->rivals[k], cause) == 0)
            return true;
    return false;
}

/* One row cannot tell a norm's epsilon from a gain, and a prompt can. So where two causes tie in
 * one dump, another dump of the same layer decides. */
static nn_status settle_ties(nn_diff_result *r, nn_arena *arena, nn_error *error)
{
    for (size_t i = 0, of_layer = 0; i < r->fault_count; i++) {
        nn_fault *f = &r->faults[i];
        of_layer = r->faults[of_layer].layer == f->layer ? of_layer : i;
        for (const nn_fault *other = &r->faults[of_layer];
             f->rival_count > 0 && other < r->faults + r->fault_count && other->layer == f->layer;
             other++) {
            if (other->rival_count > 0 || other->is_settled_elsewhere || other->dump == f->dump ||
                !(has_rival(f, other->cause) || strcmp(f->cause, other->cause) == 0))
                continue;
            f->cause = other->cause;
            f->evidence =
                nn_arena_format(arena, "%s in %s", other->evidence, r->dumps[other->dump].name);
            f->rival_count = f->weight_count = 0;
            f->is_settled_elsewhere = true;
            if (!f->evidence)
                return nn_out_of_memory(error);
        }
    }
    return NN_OK;
}

/* A fault that is too small in one step to show its cause is still the same fault. */
static bool is_same_fault(const nn_fault *a, const nn_fault *b)
{
    bool are_caches = strcmp(a->cause, "stale-state") == 0 || strcmp(b->cause, "stale-state") == 0;
    return strcmp(a->cause, b->cause) == 0 ||
           (!are_caches && (strcmp(a->cause, "unknown") == 0 || strcmp(b->cause, "unknown") == 0));
}

static void find_first_steps(nn_diff_result *r)
{
    for (size_t i = 0, of_layer = 0; i < r->fault_count; i++) {
        nn_fault *f = &r->faults[i];
        of_layer = r->faults[of_layer].layer == f->layer ? of_layer : i;
        const nn_fault *first = &r->faults[of_layer];
        while (first < f && !(r->dumps[first->dump].step.is_numbered && is_same_fault(first, f)))
            first++;
        f->first_step = r->dumps[first->dump].step.number;
        if (!r->first_fault ||
            r->dumps[f->dump].step.number < r->dumps[r->first_fault->dump].step.number)
            r->first_fault = f;
    }
}

static bool is_worse(const nn_fault *a, const nn_fault *b)
{
    const nn_token_choice *x = &a->effect.choice, *y = &b->effect.choice;
    if (x->is_known && y->is_known && x->divergence != y->divergence)
        return x->divergence > y->divergence;
    if (a->effect.noise != b->effect.noise)
        return a->effect.noise > b->effect.noise;
    nn_distance larger = b->isolated;
    nn_raise_distance(&larger, a->isolated);
    return larger.max != b->isolated.max;
}

static int by_worst_fault(const void *a, const void *b)
{
    const nn_fault *x = ((const nn_fault_group *)a)->worst, *y = ((const nn_fault_group *)b)->worst;
    return is_worse(x, y) ? -1 : is_worse(y, x) ? 1 : x < y ? -1 : x > y;
}

static nn_status group_faults(nn_diff_result *r, nn_arena *arena, nn_error *error)
{
    for (const nn_fault *f = r->faults; f && f < r->faults + r->fault_count; f++) {
        size_t k = 0;
        while (k < r->group_count &&
               (strcmp(r->groups[k].cause, f->cause) != 0 ||
                (strcmp(f->cause, "unknown") == 0 && r->groups[k].layers[0] != f->layer)))
            k++;
        if (k == r->group_count)
            NN_APPEND(arena, error, r->groups, r->group_count,
                      ((nn_fault_group){f->cause, .worst = f}));
        nn_fault_group *group = &r->groups[k];
        if (group->layer_count == 0 || group->layers[group->layer_count - 1] != f->layer)
            NN_APPEND(arena, error, group->layers, group->layer_count, f->layer);
        group->worst = is_worse(f, group->worst) ? f : group->worst;
    }
    if (r->group_count > 0) {
        qsort(r->groups, r->group_count, sizeof *r->groups, by_worst_fault);
        r->worst_fault = r->groups[0].worst;
    }
    return NN_OK;
}

/* Halves the layers still in doubt: the worst fault's, or else all that are unchecked. */
static nn_status choose_next_cut(nn_diff_result *r, const bool *chosen, nn_arena *arena,
                                 nn_error *error)
{
    const nn_fault *fault = r->worst_fault;
    size_t *doubtful, count = 0;
    NN_NEW(arena, error, doubtful, r->layer_count);
    for (size_t k = 0; k < (fault ? fault->layer_count : r->layer_count); k++) {
        const nn_layer_report *report = &r->layers[fault ? fault->layers[k] : k];
        if (!report->is_cleared && !report->is_dumped && report->can_be_cut &&
            (!chosen || chosen[report->layer]))
            doubtful[count++] = report->layer;
    }
    r->next_cut = count > 0 ? (int)doubtful[(count - 1) / 2] : -1;
    return NN_OK;
}

/* Steps count as a share of the type's range, so that layers of all types compare. */
static double coarseness(const nn_graph *graph, const nn_layer_report *report)
{
    const nn_ids *out = &graph->layers[report->layer].out;
    if (!report->is_dumped || !report->resolution.is_known || out->id[0] == NN_OMITTED)
        return -1;
    const nn_type_info *type = &nn_types[graph->values[out->id[0]].tensor.type];
    bool is_quantized = nn_is_quantized(&graph->values[out->id[0]].tensor);
    return !report->resolution.in_steps ? report->resolution.max
           : is_quantized ? report->resolution.max / ((double)type->max - (double)type->min)
                          : 0;
}

static void finish_layer(nn_layer_report *report)
{
    if (nn_is_sound(report->status) && report->needs & report->refutes) {
        report->status = NN_LAYER_UNCHECKED;
        report->note = "one dump needs an arithmetic there that another rules out: diff them apart";
    }
    if (nn_is_sound(report->status))
        return;
    report->basis = NN_BY_NOTHING;
    report->idle_low = report->idle_high = report->is_constant = false;
}

nn_status nn_diff_finish(nn_diff_result *result, const bool *chosen, nn_arena *arena,
                         nn_error *error)
{
    sort_faults(result);
    NN_TRY(settle_ties(result, arena, error));
    find_first_steps(result);
    for (size_t i = 0; i < result->fault_count; i++) {
        result->layers[result->faults[i].layer].status = NN_LAYER_FAULT;
        result->layers[result->faults[i].layer].note = NULL;
    }
    NN_TRY(group_faults(result, arena, error));
    NN_TRY(choose_next_cut(result, chosen, arena, error));

    size_t all = result->layer_count;
    result->layer_count = 0;
    for (size_t position = 0; position < all; position++) {
        if (chosen && !chosen[position] && result->layers[position].status != NN_LAYER_FAULT)
            continue;
        nn_layer_report *report = &result->layers[result->layer_count++];
        *report = result->layers[position];
        finish_layer(report);
        result->checked_count += report->status != NN_LAYER_UNCHECKED;
        if (nn_is_sound(report->status) &&
            coarseness(result->graph, report) >
                (result->weakest ? coarseness(result->graph, result->weakest) : -1))
            result->weakest = report;
    }
    result->verdict = result->fault_count > 0 ? NN_VERDICT_FAIL
                      : result->has_gaps || result->checked_count < result->layer_count
                          ? NN_VERDICT_INCOMPLETE
                          : NN_VERDICT_PASS;
    return NN_OK;
}

bool nn_has_judged_a_layer(const nn_diff_result *result)
{
    for (size_t i = 0; i < result->layer_count; i++)
        if (result->layers[i].basis != NN_BY_NOTHING || result->layers[i].status == NN_LAYER_FAULT)
            return true;
    return false;
}
