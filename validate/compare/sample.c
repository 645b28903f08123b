/* One input. Each model runs once. Then each float layer runs on what its quantized partner read,
 * which leaves that layer's own error, and that error alone is sent through the rest of the float
 * model. */
#include "validate/compare/compare.h"

#include "kernels/registry.h"

typedef struct {
    nn_comparer *runners;
    const nn_pairing *pairing;
    const nn_graph *floating, *quantized;
    nn_sample_sums *sums;
    nn_tensor *marred; /* by pair: the float output with the own error added; no data if none */
    nn_arena *arena, *scratch; /* the latter lasts for one layer */
    nn_error *error;
} sampling;

nn_status nn_comparer_create(nn_plan_pair plans, const nn_run_options *options, nn_comparer *c,
                             nn_error *error)
{
    *c = (nn_comparer){0};
    NN_TRY(nn_runner_create(plans.quantized, options, &c->quantized, error));
    NN_TRY(nn_runner_create(plans.floating, options, &c->floating, error));
    return nn_runner_create(plans.floating, options, &c->trial, error);
}

void nn_comparer_free(nn_comparer *c)
{
    nn_runner_free(c->quantized);
    nn_runner_free(c->floating);
    nn_runner_free(c->trial);
    *c = (nn_comparer){0};
}

static nn_status as_floats(sampling *s, const nn_tensor *from, nn_tensor *to)
{
    if (from->data && nn_type_in(from->type, NN_ANY_TYPE))
        return nn_real_copy(from, NN_F32, to, s->scratch, s->error);
    *to = (nn_tensor){NN_F32, NN_SHAPE(0)};
    return nn_tensor_alloc(to, s->scratch, s->error);
}

static nn_status in_float_layout(sampling *s, nn_value_pair ids, const nn_tensor *from,
                                 nn_tensor *to)
{
    return nn_in_layout_of(&s->quantized->values[ids.quantized], &s->floating->values[ids.floating],
                           from, to, s->scratch, s->error);
}

/* The quantized model's value as float32, laid out as its partner is. */
static nn_status quantized_reals(sampling *s, nn_value_pair ids, nn_tensor *reals)
{
    nn_tensor stored;
    NN_TRY(as_floats(s, nn_runner_tensor(s->runners->quantized, ids.quantized), &stored));
    return in_float_layout(s, ids, &stored, reals);
}

/* `planned` has the shape to take, if that holds as many values. */
static nn_status feed(sampling *s, nn_runner *runner, nn_value_pair ids, const nn_tensor *given,
                      const nn_tensor *planned)
{
    nn_tensor converted, laid_out;
    NN_TRY(nn_real_copy(given, planned->type, &converted, s->scratch, s->error));
    NN_TRY(in_float_layout(s, ids, &converted, &laid_out));
    if (nn_count(&laid_out) == nn_count(planned))
        laid_out.shape = planned->shape;
    return nn_runner_set(runner, ids.floating, &laid_out, s->error);
}

static nn_status run_both(sampling *s, const nn_tensor *inputs)
{
    nn_comparer *r = s->runners;
    nn_runner_reset(r->quantized);
    nn_runner_reset(r->floating);
    for (size_t k = 0; k < s->pairing->input_count; k++) {
        nn_value_pair ids = s->pairing->inputs[k];
        NN_TRY(nn_runner_set(r->quantized, ids.quantized, &inputs[k], s->error));
        NN_TRY(feed(s, r->floating, ids, &inputs[k],
                    nn_plan_tensor(nn_runner_plan(r->floating), ids.floating)));
    }
    NN_TRY(nn_runner_run(r->quantized, s->error));
    return nn_runner_run(r->floating, s->error);
}

static nn_energy energy_between(const nn_tensor *truth, const nn_tensor *values)
{
    nn_energy energy = {0};
    const float *a = truth->data, *b = values->data;
    for (size_t i = 0, count = nn_count(truth); i < count; i++)
        nn_add_difference(&energy, a[i], b[i]);
    return energy;
}

/* Real values beyond these do not round to one that the layer can store. */
static nn_bounds storable(const sampling *s, const nn_pair *pair)
{
    const nn_tensor *t = &s->quantized->values[pair->output.quantized].tensor;
    if (nn_is_quantized(t) && t->quant.channels == 0)
        return (nn_bounds){
            ((double)nn_types[t->type].min - t->quant.zero_point - 0.5) * t->quant.scale,
            ((double)nn_types[t->type].max - t->quant.zero_point + 0.5) * t->quant.scale};
    nn_method method = nn_plan_method(nn_runner_plan(s->runners->quantized), pair->layer);
    nn_format format = t->type == NN_F16 ? NN_FORMAT_F16 : nn_precision_of(&method);
    double largest = nn_is_float(t) && format ? nn_largest_finite(format) : INFINITY;
    return (nn_bounds){-largest, largest};
}

static void measure_range(const nn_tensor *truth, const nn_tensor *values, nn_bounds bounds,
                          nn_layer_sums *sums)
{
    const float *a = truth->data, *b = values->data;
    size_t count = nn_count(truth), clipped = 0;
    float low = INFINITY, high = -INFINITY;
    for (size_t i = 0; i < count; i++) {
        clipped += (a[i] < bounds.low || a[i] > bounds.high) && isfinite(a[i]);
        low = b[i] < low ? b[i] : low;
        high = b[i] > high ? b[i] : high;
    }
    sums->count = (double)count;
    sums->clipped = (double)clipped;
    sums->low = isfinite(low) ? low : 0;
    sums->high = isfinite(high) ? high : 0;
}

static nn_status run_steps(sampling *s, const nn_pair *pair)
{
    nn_comparer *r = s->runners;
    nn_runner_reset(r->trial);
    for (size_t k = 0; k < pair->feed_count; k++) {
        nn_value_pair ids = pair->feeds[k];
        NN_TRY(feed(s, r->trial, ids, nn_runner_tensor(r->quantized, ids.quantized),
                    nn_runner_tensor(r->floating, ids.floating)));
    }
    for (size_t k = 0; k < pair->step_count; k++)
        NN_TRY(nn_runner_run_layers(r->trial, pair->steps[k], pair->steps[k] + 1, s->error));
    return NN_OK;
}

static nn_status keep_marred(sampling *s, size_t p, const nn_tensor *truth, const nn_tensor *ideal,
                             const nn_tensor *values)
{
    NN_TRY(nn_tensor_copy(truth, &s->marred[p], s->arena, s->error));
    float *marred = s->marred[p].data;
    const float *a = ideal->data, *b = values->data;
    for (size_t i = 0, count = nn_count(truth); i < count; i++)
        marred[i] += isfinite(a[i]) ? b[i] - a[i] : 0;
    return NN_OK;
}

static nn_status measure_layer(sampling *s, size_t p)
{
    const nn_pair *pair = &s->pairing->pairs[p];
    nn_layer_sums *sums = &s->sums->layers[p];
    const nn_tensor *output = nn_runner_tensor(s->runners->floating, pair->output.floating);
    nn_tensor truth, values, ideal;
    NN_TRY(as_floats(s, output, &truth));
    NN_TRY(quantized_reals(s, pair->output, &values));
    if (nn_count(&truth) != nn_count(&values))
        return NN_OK;
    NN_TRY(run_steps(s, pair));
    NN_TRY(as_floats(s, nn_runner_tensor(s->runners->trial, pair->output.floating), &ideal));
    if (nn_count(&ideal) != nn_count(&values))
        return NN_OK;
    measure_range(&truth, &values, storable(s, pair), sums);
    sums->accumulated = energy_between(&truth, &values);
    sums->own = energy_between(&ideal, &values);
    if (s->sums->is_ranked && nn_is_float(output) && nn_noise_share(sums->own) > 0)
        return keep_marred(s, p, &truth, &ideal, &values);
    return NN_OK;
}

static size_t top_of(const float *row, size_t count)
{
    size_t top = 0;
    for (size_t i = 1; i < count; i++)
        top = row[i] > row[top] || (isnan(row[top]) && !isnan(row[i])) ? i : top;
    return top;
}

int nn_top_class(const nn_tensor *values, bool holds_class)
{
    const float *scores = values->data;
    if (!scores || nn_count(values) == 0)
        return -1;
    if (holds_class)
        return scores[0] >= 0 && scores[0] < 1e9 ? (int)scores[0] : -1;
    return (int)top_of(scores, nn_count(values));
}

/* Classes lie along the last axis that is longer than 1. An integer output is its own class. */
static void count_agreement(const nn_tensor *truth, const nn_tensor *values, bool holds_classes,
                            nn_output_sums *sums)
{
    size_t classes = 1, count = nn_count(truth);
    for (int d = 0; !holds_classes && d < truth->shape.rank; d++)
        classes = truth->shape.dim[d] > 1 ? truth->shape.dim[d] : classes;
    const float *a = truth->data, *b = values->data;
    for (size_t i = 0; (holds_classes || classes > 1) && i < count; i += classes) {
        sums->rows++;
        sums->agreeing +=
            holds_classes ? a[i] == b[i] : top_of(a + i, classes) == top_of(b + i, classes);
    }
}

static nn_status measure_output(sampling *s, size_t k, const nn_sample *sample)
{
    nn_value_pair ids = s->pairing->outputs[k];
    nn_output_sums *sums = &s->sums->outputs[k];
    const nn_tensor *output = nn_runner_tensor(s->runners->floating, ids.floating);
    nn_tensor truth, values;
    NN_TRY(as_floats(s, output, &truth));
    NN_TRY(quantized_reals(s, ids, &values));
    if (nn_count(&truth) != nn_count(&values))
        return NN_OK;
    sums->energy = energy_between(&truth, &values);
    sums->worst_share = nn_noise_share(sums->energy);
    sums->worst_input = sums->worst_share > 0 ? sample->name : NULL;
    count_agreement(&truth, &values, !nn_is_float(output), sums);
    if (k == 0 && sample->label && *sample->label >= 0) {
        sums->labelled = 1;
        sums->float_right = nn_top_class(&truth, !nn_is_float(output)) == *sample->label;
        sums->right = nn_top_class(&values, !nn_is_float(output)) == *sample->label;
    }
    return NN_OK;
}

/* A softmax hides the noise on every input but the few where two classes are close, so the layers
 * before it are judged by its logits. */
static int probe_after(const nn_graph *graph, int probe, size_t first_layer)
{
    int writer = graph->values[probe].layer;
    const nn_layer *layer = writer >= (int)first_layer ? &graph->layers[writer] : NULL;
    const nn_node *node = layer ? nn_working_node(graph, layer) : NULL;
    return node && node->op == &nn_op_softmax ? layer->in.id[0] : probe;
}

static nn_status measure_harm(sampling *s, size_t p)
{
    nn_comparer *r = s->runners;
    int id = s->pairing->pairs[p].output.floating;
    const nn_tensor *clean = nn_runner_tensor(r->floating, id);
    size_t next = (size_t)s->floating->values[id].layer + 1;
    nn_tensor marred, truth, values;
    NN_TRY(nn_real_copy(&s->marred[p], clean->type, &marred, s->scratch, s->error));
    nn_runner_reset(r->trial);
    NN_TRY(nn_runner_set(r->trial, id, &marred, s->error));
    NN_TRY(nn_runner_run_layers(r->trial, next, s->floating->layer_count, s->error));
    for (size_t k = 0; k < s->pairing->probes.count; k++) {
        int probe = probe_after(s->floating, s->pairing->probes.id[k], next);
        NN_TRY(as_floats(s, nn_runner_tensor(r->floating, probe), &truth));
        NN_TRY(as_floats(s, nn_runner_tensor(r->trial, probe), &values));
        s->sums->layers[p].harm += nn_count(&truth) == nn_count(&values)
                                       ? nn_noise_share(energy_between(&truth, &values))
                                       : 1;
    }
    return nn_runner_set(r->trial, id, clean, s->error);
}

/* From the last layer to the first, so that what a trial spoils is computed anew in the next. */
static nn_status measure_harms(sampling *s)
{
    nn_comparer *r = s->runners;
    nn_runner_reset(r->trial);
    for (size_t k = 0; k < s->pairing->input_count; k++) {
        int id = s->pairing->inputs[k].floating;
        NN_TRY(nn_runner_set(r->trial, id, nn_runner_tensor(r->floating, id), s->error));
    }
    NN_TRY(nn_runner_run(r->trial, s->error));
    for (int layer = (int)s->floating->layer_count - 1; layer >= -1; layer--)
        for (size_t p = 0; p < s->pairing->pair_count; p++)
            if (s->marred[p].data &&
                s->floating->values[s->pairing->pairs[p].output.floating].layer == layer) {
                NN_TRY(measure_harm(s, p));
                nn_arena_free(s->scratch);
            }
    return NN_OK;
}

static nn_status measure_sample(sampling *s, const nn_sample *sample)
{
    NN_NEW(s->arena, s->error, s->sums->layers, s->pairing->pair_count);
    NN_NEW(s->arena, s->error, s->sums->outputs, s->pairing->output_count);
    NN_NEW(s->arena, s->error, s->marred, s->pairing->pair_count);
    NN_TRY(run_both(s, sample->inputs));
    for (size_t k = 0; k < s->pairing->output_count; k++)
        NN_TRY(measure_output(s, k, sample));
    for (size_t p = 0; p < s->pairing->pair_count; p++) {
        nn_arena_free(s->scratch);
        if (s->pairing->pairs[p].paired_by != NN_UNPAIRED)
            NN_TRY(measure_layer(s, p));
    }
    return s->sums->is_ranked ? measure_harms(s) : NN_OK;
}

nn_status nn_compare_sample(nn_comparer *comparer, const nn_pairing *pairing,
                            const nn_sample *sample, nn_sample_sums *sums, nn_arena *arena,
                            nn_error *error)
{
    nn_arena scratch = {arena->allocator};
    *sums = (nn_sample_sums){.is_ranked = sample->is_ranked && pairing->probes.count > 0};
    sampling s = {comparer,
                  pairing,
                  nn_plan_graph(nn_runner_plan(comparer->floating)),
                  nn_plan_graph(nn_runner_plan(comparer->quantized)),
                  sums,
                  .arena = arena,
                  .scratch = &scratch,
                  .error = error};
    nn_status status = measure_sample(&s, sample);
    nn_arena_free(&scratch);
    return status;
}

void nn_add_sample(nn_comparison *comparison, const nn_sample_sums *sums)
{
    for (size_t i = 0; i < comparison->layer_count; i++)
        nn_add_layer_sums(&comparison->layers[i].sums, &sums->layers[i]);
    for (size_t k = 0; k < comparison->output_count; k++)
        nn_add_output_sums(&comparison->outputs[k].sums, &sums->outputs[k]);
    comparison->input_count++;
    comparison->ranked_count += sums->is_ranked;
}
