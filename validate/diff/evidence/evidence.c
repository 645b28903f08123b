#include "validate/diff/evidence/evidence.h"

#include "validate/diff/evidence/residuals.h"

/* Indices and counts do not round, and can be too large for a float64 to tell apart. */
static nn_status compare_plain_integers(const nn_layer_call *call, size_t k,
                                        const nn_tensor *actual, nn_arena *arena,
                                        nn_evidence *evidence)
{
    nn_tensor *results;
    NN_TRY(nn_call_run(call, NULL, arena, &results));
    evidence->dump = (nn_residuals){.outside = !nn_same_bits(&results[k], actual)};
    return NN_OK;
}

static nn_status measure_output(const nn_estimate *e, const nn_tensor *actual, nn_candidate c,
                                nn_error *error, nn_evidence *evidence)
{
    NN_CHECK(error, e->at, "one of its outputs has no bounds");
    NN_TRY(nn_measure_residuals(e, actual, c.sample ? &(nn_accuracy){0} : c.accuracy, error,
                                evidence));
    /* The dumped inputs are numbers, so NaN comes from the way they were read. */
    if (c.fusion && !e->format)
        evidence->dump.outside += evidence->undefined;
    if (c.sample || evidence->dump.outside > 0)
        return NN_OK;
    return nn_measure_decoys(e, c.accuracy, error, evidence);
}

/* Adds the most that an output moves when each unknown input moves by up to half a step. The
 * estimate and the back end's value may lie at opposite ends of a step, so it counts twice. */
static nn_status allow_for_unknown_inputs(const nn_layer_call *plain, const nn_layer_call *fused,
                                          nn_candidate c, nn_arena *arena, nn_estimate *still)
{
    for (size_t i = 0; i < plain->layer->in.count && i < NN_EDITABLE_INPUTS; i++) {
        const nn_tensor *x = fused->inputs[i];
        if (!(c.unknown_inputs & NN_BIT(i)) || x->type != NN_SHADOW)
            continue;
        for (size_t k = 0, count = nn_count(x); k < count; k++)
            ((nn_real *)x->data)[k].value += nn_noise_at(i, k) / 2 * plain->inputs[i]->quant.scale;
    }
    nn_estimate *shaken;
    double reach = 0;
    NN_TRY(nn_estimate_call(fused, NULL, c.accuracy, arena, &shaken));
    for (size_t k = 0; k < still->count; k++)
        reach = fmax(reach, fabs(shaken->at[k].value - still->at[k].value));
    for (size_t k = 0; k < still->count; k++)
        still->at[k].error += 2 * reach;
    still->typical = (nn_typical_error){0};
    return NN_OK;
}

static nn_status measure_under(const nn_layer_span *span, nn_candidate c, nn_arena *arena,
                               nn_evidence *evidence)
{
    nn_pass pass;
    nn_layer_call plain, call;
    nn_estimate *estimates;
    NN_TRY(nn_span_call(span, arena, &pass, &plain));
    plain.sample = c.sample;
    call = plain;
    if (c.fusion)
        NN_TRY(nn_fuse_inputs(&plain, *c.fusion, arena, &call));
    NN_TRY(nn_estimate_call(&call, NULL, c.accuracy, arena, &estimates));
    if (c.unknown_inputs)
        NN_TRY(allow_for_unknown_inputs(&plain, &call, c, arena, estimates));
    for (size_t k = 0; k < call.layer->out.count; k++) {
        nn_tensor actual;
        nn_evidence one;
        if (!nn_span_actual(span, k))
            continue;
        NN_TRY(nn_take_rows(nn_span_actual(span, k), c.sample, arena, call.error, &actual));
        NN_TRY(measure_output(&estimates[k], &actual, c, call.error, &one));
        if (nn_is_integer(&actual) && !nn_is_quantized(&actual))
            NN_TRY(compare_plain_integers(&plain, k, &actual, arena, &one));
        one.output = k;
        nn_join_evidence(evidence, &one);
    }
    return NN_OK;
}

nn_status nn_evidence_under(const nn_layer_span *span, nn_candidate candidate,
                            nn_evidence *evidence)
{
    nn_arena arena = {0};
    *evidence = (nn_evidence){0};
    nn_status status = measure_under(span, candidate, &arena, evidence);
    nn_arena_free(&arena);
    return status;
}

static nn_status measure_near(const nn_layer_span *span, const nn_accuracy *accuracy,
                              nn_arena *arena, nn_evidence *evidence)
{
    nn_error *error = span->replay->error;
    nn_method method = nn_span_method(span, span->count - 1, &span->replay->profiles[0]);
    nn_pass pass;
    NN_TRY(nn_span_run(span, method.profile, arena, &pass));
    for (size_t k = 0; k < nn_span_last(span)->out.count; k++) {
        const nn_tensor *actual = nn_span_actual(span, k),
                        *result = &pass.outputs[span->count - 1][k];
        nn_estimate e;
        nn_evidence one;
        if (!actual)
            continue;
        NN_TRY(nn_estimate_from(result, result, &method, arena, error, &e));
        double allowed = e.format                  ? accuracy->of_range * nn_peak_of(&e)
                         : nn_is_quantized(actual) ? accuracy->steps
                                                   : 0;
        for (size_t i = 0; i < e.count; i++)
            e.at[i].error = allowed;
        NN_TRY(measure_output(&e, actual, (nn_candidate){accuracy}, error, &one));
        one.output = k;
        nn_join_evidence(evidence, &one);
    }
    return NN_OK;
}

nn_status nn_evidence_near(const nn_layer_span *span, const nn_accuracy *accuracy,
                           nn_evidence *evidence)
{
    nn_arena arena = {0};
    *evidence = (nn_evidence){0};
    nn_status status = measure_near(span, accuracy, &arena, evidence);
    nn_arena_free(&arena);
    return status;
}

size_t nn_free_values(const nn_tensor *t, size_t enough)
{
    const nn_type_info *type = &nn_types[t->type];
    size_t found = 0, row = nn_last_dim(t);
    for (size_t i = 0, count = nn_count(t); i < count && found < enough; i++) {
        double value = nn_stored_at(t, i);
        bool is_pinned = nn_is_integer(t) ? value <= (double)type->min || value >= (double)type->max
                                          : fabs(value) == 1 || !isfinite(value);
        found += !is_pinned && nn_real_at(t, i).value != 0 &&
                 (i < row || value != nn_stored_at(t, i - row));
    }
    return found;
}
