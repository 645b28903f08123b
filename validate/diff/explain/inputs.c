/* When the dump holds an input and the user names one too, they should be the same picture. */
#include "validate/diff/explain/causes/candidate.h"
#include "validate/diff/explain/explain.h"
#include "validate/diff/explain/pattern.h"

/* The mean difference, as a share of the range of `actual`. */
static double mean_gap(const nn_tensor *expected, const nn_tensor *actual)
{
    double sum = 0, low = INFINITY, high = -INFINITY;
    size_t count = nn_count(actual);
    for (size_t i = 0; i < count; i++) {
        double y = nn_stored_at(actual, i);
        sum += fabs(nn_stored_at(expected, i) - y);
        low = fmin(low, y);
        high = fmax(high, y);
    }
    return sum == 0 ? 0 : sum / (double)count / (high - low);
}

static int first_reader(const nn_graph *graph, int id)
{
    for (size_t position = 0; position < graph->layer_count; position++)
        for (size_t i = 0; i < graph->layers[position].in.count; i++)
            if (graph->layers[position].in.id[i] == id)
                return (int)position;
    return -1;
}

/* Decoders and resizers of pictures differ by less than this. */
static const double same_picture = 0.01;

static nn_status explain_input(nn_replay *replay, nn_fault *f, double gap, nn_arena *arena)
{
    int op = replay->graph->layers[f->layer].index;
    char bug[200];
    nn_tensor changed;
    for (size_t number = 0; nn_misprocess(&f->expected, number, arena, &changed, bug, sizeof bug);
         number++) {
        double left = changed.data ? mean_gap(&changed, &f->actual) : INFINITY;
        if (left > same_picture || left > gap / 4)
            continue;
        f->cause = "input-preprocessing";
        f->evidence = nn_arena_format(
            replay->arena, "op %d %s; converted that way, the input given with -i %s the dump's",
            op, bug, left == 0 ? "equals" : "is close to");
        return NN_OK;
    }
    if (gap <= same_picture)
        return NN_OK;
    nn_estimate estimate;
    nn_method method = nn_plan_method(replay->plan, f->layer);
    char pattern[400];
    NN_TRY(nn_estimate_from(&f->expected, &f->expected, &method, arena, replay->error, &estimate));
    nn_describe_errors(&estimate, &f->actual, NULL, 0, arena, pattern, sizeof pattern);
    f->cause = "unknown";
    f->evidence = nn_arena_format(
        replay->arena, "op %d was fed another input than the one given with -i: %s", op, pattern);
    return NN_OK;
}

nn_status nn_check_input(nn_replay *replay, size_t k, const bool *chosen, nn_faults *faults,
                         nn_remarks *notes)
{
    const nn_dump *dump = replay->dump;
    int id = replay->graph->inputs.id[k], reader = first_reader(replay->graph, id);
    const nn_tensor *fed = &dump->fed[k], *actual = &dump->tensors[id].tensor;
    if (!fed->data || !actual->data || reader < 0 || nn_same_bits(fed, actual) ||
        (chosen && !chosen[reader]))
        return NN_OK;
    NN_CHECK(replay->error, nn_count(fed) == nn_count(actual),
             "%s: its input has shape %s, and the one given with -i has %s", dump->name,
             nn_shape_text(&actual->shape).text, nn_shape_text(&fed->shape).text);

    nn_fault f = {.layer = (size_t)reader,
                  .layer_count = 1,
                  .value = id,
                  .expected = *fed,
                  .actual = *actual};
    nn_arena arena = {0};
    nn_status status = explain_input(replay, &f, mean_gap(fed, actual), &arena);
    nn_arena_free(&arena);
    NN_TRY(status);
    if (!f.cause)
        return nn_remark(notes, replay->arena, replay->error,
                         "the dump's input differs slightly from the one given with -i, and the "
                         "dump's was used");
    NN_NEW(replay->arena, replay->error, f.layers, 1);
    f.layers[0] = f.layer;
    f.effect.noise = nn_noise_ratio(fed, actual);
    return nn_add_fault(replay, &f, &dump->tensors[id], NN_FORMAT_UNSET, faults);
}
