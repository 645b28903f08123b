/* The results of several dumps as one. */
#include "validate/diff/infer/device.h"
#include "validate/diff/result.h"

#include <string.h>

/* As many as a page plots. */
enum { MOST_KEPT_TENSORS = 12 };

typedef struct {
    nn_diff_result *total;
    nn_arena *arena;
    nn_error *error;
} merger;

static bool is_same_text(const char *a, const char *b)
{
    return a == b || (a && b && strcmp(a, b) == 0);
}

static nn_status keep_text(const merger *m, const char **text)
{
    if (*text && !(*text = nn_arena_format(m->arena, "%s", *text)))
        return nn_out_of_memory(m->error);
    return NN_OK;
}

static nn_status merge_dump(const merger *m, const nn_dump *from)
{
    nn_dump dump = {from->name, .precision = from->precision, .profile = from->profile,
                    .backend = from->backend, .step = from->step};
    NN_TRY(keep_text(m, &dump.name));
    NN_TRY(keep_text(m, &dump.profile));
    NN_TRY(keep_text(m, &dump.backend));
    NN_TRY(nn_merge_remarks(&dump.warnings, &from->warnings, m->arena, m->error));
    NN_TRY(nn_merge_remarks(&dump.assumptions, &from->assumptions, m->arena, m->error));
    NN_TRY(nn_merge_remarks(&dump.ignored, &from->ignored, m->arena, m->error));
    NN_TRY(nn_merge_remarks(&dump.unmatched, &from->unmatched, m->arena, m->error));
    NN_APPEND(m->arena, m->error, m->total->dumps, m->total->dump_count, dump);
    return NN_OK;
}

static nn_status merge_layer(const merger *m, const nn_layer_report *one, nn_layer_report *all)
{
    if (one->status > all->status || (one->status == all->status && !all->note)) {
        all->note = one->note;
        NN_TRY(keep_text(m, &all->note));
    }
    all->status = one->status > all->status ? one->status : all->status;
    all->basis = one->basis > all->basis ? one->basis : all->basis;
    nn_raise_distance(&all->isolated, one->isolated);
    nn_raise_distance(&all->accumulated, one->accumulated);
    nn_raise_distance(&all->resolution, one->resolution);
    all->is_dumped = all->is_dumped || one->is_dumped;
    all->is_cleared = all->is_cleared || one->is_cleared;
    all->can_be_cut = one->can_be_cut;
    all->idle_low = all->idle_low && one->idle_low;
    all->idle_high = all->idle_high && one->idle_high;
    all->is_constant = all->is_constant && one->is_constant;
    all->accumulator_bits = one->accumulator_bits > all->accumulator_bits ? one->accumulator_bits
                                                                          : all->accumulator_bits;
    all->needs |= one->needs;
    all->refutes |= one->refutes;
    return NN_OK;
}

/* The first few keep their tensors, once for each layer and cause, and so does any that is the
 * worst so far. */
static bool keeps_tensors(const nn_diff_result *total, const nn_diff_result *more,
                          const nn_fault *f)
{
    size_t kept = 0;
    bool is_worst = true, is_repeat = false;
    for (const nn_fault *other = total->faults; other && other < total->faults + total->fault_count;
         other++) {
        is_repeat = is_repeat || (other->layer == f->layer && is_same_text(other->cause, f->cause));
        kept += other->actual.data != NULL;
        is_worst = is_worst && other->effect.noise < f->effect.noise;
    }
    for (size_t i = 0; i < more->fault_count && is_worst; i++)
        is_worst = more->faults[i].effect.noise <= f->effect.noise;
    return (kept < MOST_KEPT_TENSORS && !is_repeat) || is_worst;
}

static nn_status keep_tensor(const merger *m, bool keeps_data, const nn_value *value, nn_tensor *t)
{
    nn_tensor from = *t;
    from.quant = from.type == value->tensor.type ? value->tensor.quant : (nn_quant){0};
    *t = (nn_tensor){from.type, from.shape, from.quant};
    return keeps_data && from.data ? nn_tensor_copy(&from, t, m->arena, m->error) : NN_OK;
}

static nn_status merge_fault(const merger *m, const nn_diff_result *more, nn_fault f)
{
    const nn_value *value = &more->graph->values[f.value];
    bool keeps_data = keeps_tensors(m->total, more, &f);
    f.dump += m->total->dump_count;
    f.layers = nn_arena_copy(m->arena, f.layers, f.layer_count, sizeof *f.layers);
    f.curve_count = keeps_data ? f.curve_count : 0;
    f.curve = nn_arena_copy(m->arena, f.curve, f.curve_count, sizeof *f.curve);
    f.weights = nn_arena_copy(m->arena, f.weights, f.weight_count, sizeof *f.weights);
    NN_TRY(keep_text(m, &f.cause));
    NN_TRY(keep_text(m, &f.evidence));
    for (size_t k = 0; k < f.rival_count; k++)
        NN_TRY(keep_text(m, &f.rivals[k]));
    NN_TRY(keep_tensor(m, keeps_data, value, &f.expected));
    NN_TRY(keep_tensor(m, keeps_data, value, &f.actual));
    NN_APPEND(m->arena, m->error, m->total->faults, m->total->fault_count, f);
    return f.layers && f.curve && f.weights ? NN_OK : nn_out_of_memory(m->error);
}

static nn_status start_total(const merger *m, const nn_diff_result *first)
{
    nn_diff_result *total = m->total;
    *total = (nn_diff_result){first->graph,
                              .layer_count = first->layer_count,
                              .exact = first->exact,
                              .profile = first->profile,
                              .arithmetic = first->arithmetic,
                              .other_match = first->other_match,
                              .may_be_cpu = first->may_be_cpu,
                              .precision = first->precision,
                              .noise = first->noise};
    NN_NEW(m->arena, m->error, total->layers, total->layer_count);
    for (size_t i = 0; i < total->layer_count; i++)
        total->layers[i] =
            (nn_layer_report){i, .idle_low = true, .idle_high = true, .is_constant = true};
    NN_TRY(keep_text(m, &total->profile));
    NN_TRY(keep_text(m, &total->arithmetic));
    return keep_text(m, &total->other_match);
}

static nn_status merge_device(const merger *m, const nn_diff_result *more)
{
    nn_diff_result *total = m->total;
    NN_CHECK(m->error,
             total->precision == more->precision || !total->dumps[0].precision ||
                 !more->dumps[0].precision,
             "%s declares another precision than the dumps before it: diff them apart",
             more->dumps[0].name);
    if (is_same_text(more->arithmetic, "coarse") ||
        !is_same_text(total->arithmetic, more->arithmetic))
        total->arithmetic =
            is_same_text(more->arithmetic, "coarse") || is_same_text(total->arithmetic, "coarse")
                ? "coarse"
                : NULL;
    total->other_match =
        is_same_text(total->other_match, more->other_match) ? total->other_match : NULL;
    total->may_be_cpu = total->may_be_cpu && more->may_be_cpu && total->arithmetic;
    total->noise = fmax(total->noise, more->noise);
    total->device.is_pinned = more->device.is_pinned;
    if (more->fixed.is_on && !total->fixed.is_on) {
        total->fixed = more->fixed;
        NN_TRY(nn_copy_fixed_entries(&total->fixed, m->arena, m->error));
    }
    total->device.fuses |= more->device.fuses;
    for (size_t k = 0; k < more->device.row_count; k++)
        NN_TRY(nn_add_accuracy(&total->device, &more->device.rows[k], m->arena, m->error));
    return NN_OK;
}

nn_status nn_diff_merge(nn_diff_result *total, const nn_diff_result *more, nn_arena *arena,
                        nn_error *error)
{
    merger m = {total, arena, error};
    if (total->dump_count == 0)
        NN_TRY(start_total(&m, more));
    for (size_t i = 0; i < more->fault_count; i++)
        NN_TRY(merge_fault(&m, more, more->faults[i]));
    for (size_t d = 0; d < more->dump_count; d++)
        NN_TRY(merge_dump(&m, &more->dumps[d]));
    for (size_t i = 0; i < total->layer_count; i++)
        NN_TRY(merge_layer(&m, &more->layers[i], &total->layers[i]));
    total->has_gaps = total->has_gaps || more->has_gaps;
    NN_TRY(nn_merge_remarks(&total->notes, &more->notes, arena, error));
    return merge_device(&m, more);
}
