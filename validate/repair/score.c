#include "validate/repair/score.h"

#include "validate/compare/compare.h"
#include "validate/repair/study.h"

/* What stands for no noise at all: float32's own rounding. */
static const double least_share = 1e-15;

static int logits_of(const nn_graph *graph, int id)
{
    for (int writer = graph->values[id].layer; writer >= 0; writer = graph->values[id].layer) {
        const nn_layer *layer = &graph->layers[writer];
        const nn_node *node = nn_working_node(graph, layer);
        if (!node || layer->in.count == 0 || layer->in.id[0] == NN_OMITTED)
            break;
        id = layer->in.id[0];
        if (nn_names_operator("SOFTMAX ARG_MAX ARG_MIN", layer->source_op))
            return id;
        if (!nn_converts(graph, node) && !nn_words_have("RESHAPE SQUEEZE CAST", node->op->name))
            break;
    }
    return NN_OMITTED;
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
    NN_NEW(arena, error, answers->ids, pairing->output_count * NN_PROBES);
    for (size_t k = 0; k < pairing->output_count * NN_PROBES; k++) {
        int output = pairing->outputs[k / NN_PROBES].floating;
        nn_tensor reals;
        answers->ids[k] = k % NN_PROBES == NN_OUTPUT ? output : logits_of(graph, output);
        NN_TRY(reals_of(floating, answers->ids[k], &reals, arena, error));
        if (reals.data)
            NN_TRY(nn_tensor_copy(&reals, &answers->tensors[k], arena, error));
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
        int id = k % NN_PROBES == NN_OUTPUT ? output : logits_of(graph, output);
        nn_tensor stored, values;
        if (!answers->tensors[k].data || id == NN_OMITTED)
            continue;
        const nn_value *partner = &scoring->floating->values[answers->ids[k]];
        NN_TRY(reals_of(quantized, id, &stored, scratch, error));
        NN_TRY(nn_in_layout_of(&graph->values[id], partner, &stored, &values, scratch, error));
        bool holds_classes = !nn_is_float(&partner->tensor);
        nn_energy energy = energy_between(&answers->tensors[k], &values, holds_classes,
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
double nn_certainty(const nn_score *before, const nn_score *after)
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

double nn_gain_margin(const nn_score *before, const nn_score *after)
{
    double total_before = 0, total_after = 0, squares = 0, count = (double)before->input_count;
    for (size_t i = 0; i < before->input_count; i++) {
        total_before += before->inputs[i].noise;
        total_after += after->inputs[i].noise;
    }
    for (size_t i = 0; total_before > 0 && i < before->input_count; i++) {
        double share_after = total_after > 0 ? after->inputs[i].noise / total_after : 1 / count;
        double pull = before->inputs[i].noise / total_before - share_after;
        squares += pull * pull;
    }
    return 2 * 10 / log(10) * sqrt(squares * count / (count - 1));
}
