#include "jobs/probe/bench.h"

#include "jobs/new_model.h"
#include "jobs/piece.h"
#include "report/probe.h"
#include "validate/generate/inputs.h"
#include "validate/generate/random.h"

#include <string.h>

/* Layers that are made anew, or else the user's. */
typedef struct {
    const nn_experiment *experiments;
    const nn_unit *units;
    size_t count;
    uint64_t seed;
} batch;

static batch part_of(batch b, size_t first, size_t end)
{
    return (batch){b.experiments ? b.experiments + first : NULL, b.units ? b.units + first : NULL,
                   end - first, b.seed};
}

static nn_family family_at(const nn_bench *bench, batch b, size_t k)
{
    const nn_graph *graph = &bench->like.model->graphs[0];
    if (b.units)
        return nn_main_node(graph, &graph->layers[b.units[k].layer])->op->family;
    return b.experiments ? b.experiments[k].layer.family : NN_FAMILY_OTHER;
}

static nn_status order_experiments(nn_bench *bench, batch b, nn_device_order *order)
{
    nn_job *job = bench->job;
    nn_lone_layer *layers;
    nn_tensor *inputs;
    NN_NEW(job->arena, job->error, layers, b.count);
    NN_NEW(job->arena, job->error, inputs, 2 * b.count);
    for (size_t k = 0; b.experiments && k < b.count; k++)
        layers[k] = b.experiments[k].layer;
    NN_TRY(nn_write_layers(bench->like.model->source, layers, b.count, job->arena, &order->file,
                           job->error));
    NN_TRY(nn_reload(job, &(nn_original){0}, &order->file, &order->model));
    const nn_graph *graph = &order->model->graphs[0];
    for (size_t k = 0, used = 0; k < b.count; k++)
        for (int second = 0; second < 2 - nn_has_weights(layers[k].family); second++, used++) {
            const nn_value *value = &graph->values[graph->inputs.id[used]];
            nn_value made = {.channels_last = bench->like.model->source == NN_SOURCE_ONNX};
            NN_TRY(
                nn_restate(job, &made, second ? &layers[k].w : &layers[k].x, value, &inputs[used]));
        }
    order->inputs = inputs;
    return NN_OK;
}

/* A layer with few results, such as a last pool or softmax, is given a batch of inputs. One that
 * combines two bytes is given room for every pair. */
static size_t batch_size(const nn_bench *bench, const nn_layer *layer)
{
    enum { ENOUGH = 2048, PAIRS = 65536, MOST_INPUTS = 1 << 16 };
    const nn_node *node = nn_main_node(&bench->like.model->graphs[0], layer);
    const nn_tensor *x = &bench->values[layer->in.id[0]], *y = &bench->values[layer->out.id[0]];
    nn_family family = node->op->family;
    bool is_pair =
        (family == NN_FAMILY_ADD || family == NN_FAMILY_MUL) && nn_types[y->type].size == 1;
    size_t wanted = is_pair ? PAIRS : ENOUGH, count = nn_count(y);
    if (!bench->takes_batches || node->op->kind != NN_COMPUTES || family == NN_FAMILY_RECURRENT ||
        nn_has_weights(family) || !x->data || x->shape.rank < 2 || count == 0 || count >= wanted)
        return 1;
    size_t size = (wanted + count - 1) / count,
           room = (nn_is_float(x) ? MOST_INPUTS : 8 * MOST_INPUTS) / (nn_count(x) + 1) + 1;
    return size < room ? size : room;
}

/* Leaves `values` as they are if the layer does not take a batch. */
static nn_status enlarge(nn_bench *bench, size_t position, nn_tensor *values)
{
    nn_job *job = bench->job;
    const nn_plan *plan = nn_runner_plan(bench->runner);
    const nn_layer *layer = &nn_plan_graph(plan)->layers[position];
    size_t size =
        layer->out.count == 1 && layer->in.id[0] != NN_OMITTED ? batch_size(bench, layer) : 1;
    const nn_tensor **in;
    nn_tensor *larger, out;
    NN_NEW(job->arena, job->error, in, layer->in.count);
    NN_NEW(job->arena, job->error, larger, layer->in.count);
    for (size_t k = 0; size > 1 && k < layer->in.count; k++) {
        int id = layer->in.id[k];
        if (id == NN_OMITTED || !values[id].data || nn_plan_is_constant(plan, id))
            continue;
        if (values[id].shape.rank == 0)
            return NN_OK;
        larger[k] = values[id];
        larger[k].shape.dim[0] *= size;
        NN_TRY(nn_tensor_alloc(&larger[k], job->arena, job->error));
        for (size_t n = 0, bytes = nn_bytes(&values[id]); n < size; n++)
            memcpy((char *)larger[k].data + n * bytes, values[id].data, bytes);
        in[k] = &larger[k];
    }
    if (size == 1 ||
        nn_run_layer(bench->runner, position, in, &out, NULL, job->arena, job->error) != NN_OK ||
        nn_count(&out) != size * nn_count(&values[layer->out.id[0]]))
        return NN_OK;
    for (size_t k = 0; k < layer->in.count; k++)
        if (in[k])
            values[layer->in.id[k]] = *in[k];
    values[layer->out.id[0]] = out;
    return NN_OK;
}

static void give_every_pair(const nn_layer *layer, const nn_tensor *ordinary, nn_tensor *values)
{
    enum { PAIRS = 65536 };
    nn_tensor *both[2];
    size_t count = 0;
    for (size_t k = 0; k < layer->in.count; k++) {
        int id = layer->in.id[k];
        if (count < 2 && id != NN_OMITTED && values[id].data != ordinary[id].data &&
            nn_types[values[id].type].size == 1 && nn_count(&values[id]) >= PAIRS)
            both[count++] = &values[id];
    }
    for (size_t i = 0; count == 2 && i < PAIRS; i++) {
        ((uint8_t *)both[0]->data)[i] = (uint8_t)i;
        ((uint8_t *)both[1]->data)[i] = (uint8_t)(i >> 8);
    }
}

/* In a full sum every property must be right before any value is. With two terms or three, one is
 * enough, so the channels of a float average get ever fewer. */
static void thin_out_sums(nn_tensor *x, const nn_tensor *y, uint64_t seed)
{
    static const double kept[] = {2, 3, 6, INFINITY};
    double terms = (double)nn_count(x) / fmax((double)nn_count(y), 1);
    for (size_t i = 0; nn_is_float(x) && i < nn_count(x); i++)
        if (nn_next_fraction(&seed) * terms >= kept[i % nn_last_dim(x) % NN_LENGTH(kept)])
            nn_store_zeros(x, i, 1);
}

static nn_status order_own_layers(nn_bench *bench, batch b, nn_device_order *order)
{
    nn_job *job = bench->job;
    const nn_graph *graph = &bench->like.model->graphs[0];
    nn_generator g = {bench->runner, bench->values, true, job->arena, job->error};
    nn_tensor *values =
        nn_arena_copy(job->arena, bench->values, graph->value_count, sizeof *values);
    bool *layers;
    nn_piece piece;
    if (!values)
        return nn_out_of_memory(job->error);
    for (size_t k = 0; k < b.count; k++) {
        size_t position = b.units[k].layer;
        nn_family family = family_at(bench, b, k);
        NN_TRY(enlarge(bench, position, values));
        /* LiteRT's reference kernel aborts on a long row of nearly equal values. */
        bool is_long = family == NN_FAMILY_SOFTMAX &&
                       nn_last_dim(&values[graph->layers[position].out.id[0]]) > 256;
        NN_TRY(nn_generate(&g, position, is_long ? NN_WHOLE_RANGE : NN_MANY_SIZES,
                           b.seed << 32 | position, values));
        if (family == NN_FAMILY_ADD || family == NN_FAMILY_MUL)
            give_every_pair(&graph->layers[position], bench->values, values);
        int x = graph->layers[position].in.id[0];
        if (family >= NN_FAMILY_MEAN && family <= NN_FAMILY_AVERAGE_POOL && b.seed == 0 &&
            values[x].data != bench->values[x].data)
            thin_out_sums(&values[x], &values[graph->layers[position].out.id[0]], position);
    }
    NN_TRY(nn_layers_of_units(job, graph, b.units, b.count, &layers));
    NN_TRY(nn_make_piece(job, &bench->like, &(nn_piece_request){layers, values}, &piece));
    *order = (nn_device_order){piece.file, NULL, piece.setup.model, .inputs = piece.stored_inputs};
    return NN_OK;
}

static nn_status observe(nn_bench *bench, batch b, const nn_device_order *order,
                         const nn_dump *dump, nn_observations *observations)
{
    nn_job *job = bench->job;
    const nn_graph *graph = &order->model->graphs[0];
    nn_model_setup setup = {bench->like.path, order->model, order->planning, bench->like.running};
    const nn_plan *plan;
    nn_runner *runner;
    const nn_tensor **tensors;
    setup.running.workers = (nn_workers){0}; /* the layers are too small for threads */
    NN_TRY(nn_job_plan(job, &setup, &plan));
    NN_TRY(nn_job_runner(job, plan, &setup.running, &runner));
    NN_NEW(job->arena, job->error, tensors, graph->value_count);
    for (size_t id = 0; id < graph->value_count; id++)
        tensors[id] = dump->tensors[id].tensor.data ? &dump->tensors[id].tensor : NULL;
    for (size_t k = 0; k < graph->outputs.count; k++) {
        const nn_value *value = &graph->values[graph->outputs.id[k]];
        if (value->layer >= 0 && graph->layers[value->layer].out.id[0] == graph->outputs.id[k])
            NN_TRY(nn_observe(runner, (size_t)value->layer, tensors,
                              b.experiments ? b.experiments[k].subject : NN_SHOWS_ALL, observations,
                              job->arena, job->error));
    }
    return nn_merge_remarks(&bench->result->notes, &dump->warnings, job->arena, job->error);
}

/* The first model that runs is run again. Answers that an earlier probe left must still hold. */
static nn_status check_first_answer(nn_bench *bench, nn_device_order order,
                                    nn_device_answer *answer)
{
    nn_device_answer again;
    bench->has_run = true;
    if (bench->runs->reused > 0) {
        NN_TRY(nn_run_afresh(bench->runs, bench->job, &order, &again));
        if (!nn_same_answer(&order, answer, &again))
            nn_forget_runs(bench->runs);
        *answer = again;
    }
    order.take++;
    NN_TRY(nn_run_on_device(bench->runs, bench->job, &order, &again));
    bench->result->is_deterministic = nn_same_answer(&order, answer, &again);
    return NN_OK;
}

static nn_status run_batch(nn_bench *bench, batch b, nn_observations *observations);

static nn_status take_refusal(nn_bench *bench, batch b, const char *account,
                              nn_observations *observations)
{
    enum { MOST_REFUSALS = 3 };
    nn_job *job = bench->job;
    if (b.units && bench->takes_batches) {
        bench->takes_batches = false;
        return run_batch(bench, b, observations);
    }
    /* Until something has run, single layers tell soonest whether anything will. */
    size_t half = bench->has_run ? b.count / 2 : 1;
    if (b.count > 1) {
        NN_TRY(run_batch(bench, part_of(b, 0, half), observations));
        return run_batch(bench, part_of(b, half, b.count), observations);
    }
    nn_family family = family_at(bench, b, 0);
    if (!bench->has_run && ++bench->all_refusals >= MOST_REFUSALS)
        return nn_fail(job->error, NN_IO, "the runner %.100s runs not even single layers: it %s",
                       bench->runs->command.words[0], account);
    if (bench->refusals[family]++ > 0)
        return NN_OK;
    return nn_remark(&bench->result->notes, job->arena, job->error,
                     "a layer of the family %s did not run: the runner %s",
                     nn_family_label(family).text, account);
}

static nn_status run_batch(nn_bench *bench, batch b, nn_observations *observations)
{
    enum { MOST_LAYERS = 64, ENOUGH_REFUSALS = 2 };
    nn_device_order order = {0};
    nn_device_answer answer;
    size_t first = 0;
    while (first < b.count && bench->refusals[family_at(bench, b, first)] >= ENOUGH_REFUSALS)
        first++;
    b = part_of(b, first, b.count);
    if (b.count > MOST_LAYERS) {
        NN_TRY(run_batch(bench, part_of(b, 0, MOST_LAYERS), observations));
        return run_batch(bench, part_of(b, MOST_LAYERS, b.count), observations);
    }
    if (b.count == 0)
        return NN_OK;
    NN_TRY((b.units ? order_own_layers : order_experiments)(bench, b, &order));
    order.outputs = order.model->graphs[0].outputs;
    order.planning = (nn_plan_options){.isa = bench->like.planning.isa, .tolerant = true};
    NN_TRY(nn_run_on_device(bench->runs, bench->job, &order, &answer));
    if (answer.end == NN_RAN && !bench->has_run)
        NN_TRY(check_first_answer(bench, order, &answer));
    nn_note(bench->job->listener, "%zu %s layer%s: %s%s", b.count,
            b.units ? "of the model's" : "new", b.count == 1 && !b.units ? "" : "s",
            answer.account ? "the runner " : "run", answer.account ? answer.account : "");
    return answer.end == NN_RAN ? observe(bench, b, &order, &answer.dump, observations)
                                : take_refusal(bench, b, answer.account, observations);
}

nn_status nn_run_experiments(nn_bench *bench, const nn_experiment *experiments, size_t count,
                             nn_observations *observations)
{
    return count > 0 ? run_batch(bench, (batch){experiments, NULL, count}, observations) : NN_OK;
}

nn_status nn_run_own_layers(nn_bench *bench, const nn_unit_group *group, uint64_t seed,
                            nn_observations *observations)
{
    return run_batch(bench, (batch){NULL, group->units, group->count, seed}, observations);
}
