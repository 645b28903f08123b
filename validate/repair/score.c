#include "validate/repair/score.h"

#include "validate/compare/compare.h"
#include "validate/repair/study.h"

/* What stands for no noise at all: float32's own rounding. */
static const double least_share = 1e-15;

/* The layer of one of these kinds that a value comes from through layers that only rearrange it. */
static const nn_layer *source_of(const nn_graph *graph, int id, const char *kinds)
{
    while (id != NN_OMITTED && graph->values[id].layer >= 0) {
        const nn_layer *layer = &graph->layers[graph->values[id].layer];
        const nn_node *node = nn_working_node(graph, layer);
        if (!node || layer->in.count == 0)
            break;
        if (nn_names_operator(kinds, layer->source_op))
            return layer;
        if (!nn_converts(graph, node) &&
            !nn_words_have("RESHAPE SQUEEZE CAST TRANSPOSE", node->op->name))
            break;
        id = layer->in.id[0];
    }
    return NULL;
}

/* The value that a probe of this output looks at, or NN_OMITTED. */
static int probed(const nn_graph *graph, int output, size_t probe)
{
    const nn_layer *layer =
        probe == NN_OUTPUT
            ? NULL
            : source_of(graph, output,
                        probe == NN_LOGITS ? "SOFTMAX ARG_MAX ARG_MIN" : "CONCATENATION");
    if (!layer || (probe == NN_PARTS && !nn_is_float(&graph->values[output].tensor)))
        return probe == NN_OUTPUT ? output : NN_OMITTED;
    return probe == NN_LOGITS ? layer->in.id[0] : layer->out.id[0];
}

static nn_status find_parts(const nn_runner *floating, int id, nn_parts *parts, nn_arena *arena,
                            nn_error *error)
{
    const nn_graph *graph = nn_plan_graph(nn_runner_plan(floating));
    const nn_node *node = nn_working_node(graph, &graph->layers[graph->values[id].layer]);
    for (size_t k = 0; node->out.id[0] == id && k < node->in.count; k++) {
        const nn_shape *shape = &nn_runner_tensor(floating, node->in.id[k])->shape;
        size_t length = nn_span(
            shape, node->params.axis + (node->params.axis < 0 ? shape->rank : 0), shape->rank);
        NN_APPEND(arena, error, parts->lengths, parts->count, length);
    }
    return NN_OK;
}

static nn_status reals_of(const nn_runner *runner, int id, nn_tensor *reals, nn_arena *arena,
                          nn_error *error)
{
    const nn_tensor *t = id == NN_OMITTED ? NULL : nn_runner_tensor(runner, id);
    *reals = (nn_tensor){0};
    return t && t->data && nn_type_in(t->type, NN_ANY_TYPE)
               ? nn_real_copy(t, NN_F32, reals, arena, error)
               : NN_OK;
}

nn_status nn_take_answers(const nn_pairing *pairing, const nn_runner *floating, nn_answers *answers,
                          nn_arena *arena, nn_error *error)
{
    const nn_graph *graph = nn_plan_graph(nn_runner_plan(floating));
    NN_NEW(arena, error, answers->tensors, pairing->output_count * NN_PROBES);
    NN_NEW(arena, error, answers->parts, pairing->output_count);
    NN_NEW(arena, error, answers->ids, pairing->output_count * NN_PROBES);
    for (size_t k = 0; k < pairing->output_count * NN_PROBES; k++) {
        int output = pairing->outputs[k / NN_PROBES].floating;
        nn_tensor reals;
        answers->ids[k] = probed(graph, output, k % NN_PROBES);
        NN_TRY(reals_of(floating, answers->ids[k], &reals, arena, error));
        if (reals.data)
            NN_TRY(nn_tensor_copy(&reals, &answers->tensors[k], arena, error));
        if (reals.data && k % NN_PROBES == NN_PARTS)
            NN_TRY(find_parts(floating, answers->ids[k], &answers->parts[k / NN_PROBES], arena,
                              error));
    }
    return NN_OK;
}

/* A class is right or wrong. Values up to `edge` are left out. */
static nn_energy energy_between(const nn_tensor *truth, const nn_tensor *values, bool holds_classes,
                                double edge)
{
    nn_energy energy = {0};
    const float *a = truth->data, *b = values->data;
    if (!b || nn_count(values) != nn_count(truth))
        return (nn_energy){.non_finite = 1};
    for (size_t i = 0, count = nn_count(truth); i < count; i++)
        if (a[i] > edge)
            nn_add_difference(&energy, holds_classes ? 1 : a[i],
                              holds_classes ? (float)(a[i] == b[i]) : b[i]);
    return energy;
}

/* Each part has a signal of 1, and as much noise at most. */
static nn_energy energy_of_parts(const nn_tensor *truth, const nn_tensor *values, nn_parts parts)
{
    const float *a = truth->data, *b = values->data;
    size_t row = 0, count = b && nn_count(values) == nn_count(truth) ? nn_count(truth) : 0;
    nn_energy total = {0};
    for (size_t p = 0; p < parts.count; p++)
        row += parts.lengths[p];
    for (size_t p = 0, start = 0; row > 0 && p < parts.count; start += parts.lengths[p++]) {
        nn_energy energy = {0};
        for (size_t first = start; first + parts.lengths[p] <= count; first += row)
            for (size_t i = first; i < first + parts.lengths[p]; i++)
                nn_add_difference(&energy, a[i], b[i]);
        nn_add_energy(&total, (nn_energy){1, fmin(1, nn_noise_share(energy))});
    }
    return total;
}

/* A changed model has the original's outputs, in their order. */
static int same_output(const nn_graph *original, int id, const nn_graph *changed)
{
    size_t k = 0;
    while (original->outputs.id[k] != id)
        k++;
    return changed->outputs.id[k];
}

nn_status nn_add_to_score(const nn_scoring *scoring, const nn_answers *answers,
                          const nn_runner *quantized, nn_score *score, nn_arena *arena,
                          nn_arena *scratch, nn_error *error)
{
    const nn_graph *graph = nn_plan_graph(nn_runner_plan(quantized));
    double shares = 0, probes = 0, noise = 0;
    score->output_count = scoring->pairing->output_count;
    if (!score->energies)
        NN_NEW(arena, error, score->energies, score->output_count * NN_PROBES);
    for (size_t k = 0; k < score->output_count * NN_PROBES; k++) {
        int output = same_output(scoring->original,
                                 scoring->pairing->outputs[k / NN_PROBES].quantized, graph);
        int id = probed(graph, output, k % NN_PROBES);
        nn_tensor stored, values;
        if (!answers->tensors[k].data || id == NN_OMITTED)
            continue;
        const nn_value *partner = &scoring->floating->values[answers->ids[k]];
        NN_TRY(reals_of(quantized, id, &stored, scratch, error));
        NN_TRY(nn_in_layout_of(&graph->values[id], partner, &stored, &values, scratch, error));
        bool holds_classes = !nn_is_float(&partner->tensor);
        nn_energy energy =
            k % NN_PROBES == NN_PARTS
                ? energy_of_parts(&answers->tensors[k], &values, answers->parts[k / NN_PROBES])
                : energy_between(&answers->tensors[k], &values, holds_classes,
                                 k % NN_PROBES == NN_LOGITS ? NN_MASK_EDGE : -INFINITY);
        nn_add_energy(&score->energies[k], energy);
        shares += nn_noise_share(energy);
        noise += k % NN_PROBES == NN_OUTPUT ? energy.noise : 0;
        probes++;
        if (k == 0 && answers->label >= 0) {
            score->labelled++;
            score->right += values.data && nn_top_class(&values, holds_classes) == answers->label;
        }
    }
    nn_input_score added = {probes > 0 ? shares / probes : 0, noise};
    NN_APPEND(arena, error, score->inputs, score->input_count, added);
    return NN_OK;
}

static double decibels(nn_energy energy)
{
    return -10 * log10(fmax(nn_noise_share(energy), least_share));
}

double nn_output_snr(const nn_score *score, size_t output)
{
    return decibels(score->energies[output * NN_PROBES + NN_OUTPUT]);
}

double nn_score_snr(const nn_score *score)
{
    nn_energy total = {0};
    for (size_t k = 0; k < score->output_count; k++)
        nn_add_energy(&total, score->energies[k * NN_PROBES + NN_OUTPUT]);
    return decibels(total);
}

double nn_parts_snr(const nn_score *score)
{
    nn_energy total = {0};
    for (size_t k = 0; k < score->output_count; k++)
        nn_add_energy(&total, score->energies[k * NN_PROBES + NN_PARTS]);
    return total.signal > 0 ? decibels(total) : NAN;
}

double nn_merit(const nn_score *score)
{
    double sum = 0, count = 0;
    for (size_t k = 0; k < score->output_count * NN_PROBES; k++) {
        nn_energy energy = score->energies[k];
        /* Classes that all agree say only that fewer than one would not. */
        if (energy.noise == 0 && k % NN_PROBES == NN_OUTPUT && score->energies[k + 1].signal > 0)
            energy.noise = fmin(0.5, 1e-6 * energy.signal);
        if (energy.signal > 0 || energy.non_finite > 0) {
            sum += decibels(energy);
            count++;
        }
    }
    return count > 0 ? sum / count : 0;
}

/* The ratios' logarithms, so that one bad input does not make the spread. Inputs with next to no
 * noise either way count for little. */
static double certainty_by_input(const nn_score *before, const nn_score *after)
{
    double count = (double)before->input_count, floor = least_share, sum = 0, squares = 0;
    for (size_t i = 0; i < before->input_count; i++)
        floor += 0.1 * fmin(before->inputs[i].share, after->inputs[i].share) / count;
    for (size_t i = 0; i < before->input_count; i++) {
        double gain = log((before->inputs[i].share + floor) / (after->inputs[i].share + floor));
        sum += gain;
        squares += gain * gain;
    }
    double variance = fmax(0, squares - sum * sum / count) / fmax(1, count - 1);
    return variance > 0 ? sum / sqrt(variance * count) : sum > 0 ? INFINITY : 0;
}

/* By the jackknife, in which a gain that rests on one input is as uncertain as it is large. */
double nn_gain_margin(const nn_score *before, const nn_score *after)
{
    double total_before = 0, total_after = 0, sum = 0, squares = 0,
           count = (double)before->input_count;
    for (size_t i = 0; i < before->input_count; i++) {
        total_before += before->inputs[i].noise;
        total_after += after->inputs[i].noise;
    }
    for (size_t i = 0; i < before->input_count; i++) {
        double left_before = total_before > 0 ? 1 - before->inputs[i].noise / total_before : 1;
        double left_after = total_after > 0 ? 1 - after->inputs[i].noise / total_after : 1;
        double change = 10 * log10(fmax(left_before, least_share) / fmax(left_after, least_share));
        sum += change;
        squares += change * change;
    }
    return 2 * sqrt(fmax(0, squares - sum * sum / count) * (count - 1) / count);
}

/* A gain on the large outputs alone counts too, but as a few inputs then make the sums, for half.
 */
double nn_certainty(const nn_score *before, const nn_score *after)
{
    double margin = nn_gain_margin(before, after);
    return fmax(certainty_by_input(before, after),
                margin > 0 ? (nn_score_snr(after) - nn_score_snr(before)) / margin : 0);
}
