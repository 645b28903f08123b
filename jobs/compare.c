#include "jobs/compare.h"

#include "validate/compare/compare.h"
#include "validate/compare/pairing.h"

typedef struct {
    nn_plan *floating, *quantized;
} owned_plans;

/* What one thread works with. Its own plans serve inputs that are shaped unlike the first. */
typedef struct {
    owned_plans own;
    nn_comparer comparer;
    nn_arena arena;
    size_t sample;
    nn_sample_sums sums;
    nn_status status;
    nn_error error;
} lane;

typedef struct {
    const nn_compare_request *request;
    owned_plans shared;
    nn_pairing pairing;
    lane *lanes;
    size_t lane_count;
} comparing;

static void free_plans(owned_plans *plans)
{
    nn_plan_free(plans->floating);
    nn_plan_free(plans->quantized);
    *plans = (owned_plans){0};
}

static void free_comparing(void *object)
{
    comparing *c = object;
    for (size_t i = 0; i < c->lane_count; i++) {
        nn_comparer_free(&c->lanes[i].comparer);
        free_plans(&c->lanes[i].own);
        nn_arena_free(&c->lanes[i].arena);
    }
    free_plans(&c->shared);
}

static nn_plan_pair pair_of(const owned_plans *plans)
{
    return (nn_plan_pair){plans->floating, plans->quantized};
}

static nn_status plan_model(const nn_model_setup *m, const nn_shape *shapes, nn_plan **plan,
                            nn_error *error)
{
    nn_plan_options options = m->planning;
    options.input_shapes = shapes;
    options.keeps_all = true;
    if (nn_plan_create(m->model, &options, plan, error) != NN_OK)
        return nn_error_within(error, "%s", m->path);
    return NN_OK;
}

nn_status nn_float_shapes(const nn_compare_request *request, const nn_inputs *inputs,
                          nn_shape **shapes, nn_arena *arena, nn_error *error)
{
    const nn_graph *f = nn_entry_graph(&request->floating),
                   *q = nn_entry_graph(&request->quantized);
    *shapes = NULL;
    if (!inputs->shapes)
        return NN_OK;
    NN_NEW(arena, error, *shapes, f->inputs.count);
    for (size_t i = 0; i < f->inputs.count; i++) {
        const nn_value *value = &f->values[f->inputs.id[i]];
        nn_tensor shaped = value->tensor;
        for (size_t k = 0; k < inputs->count; k++)
            if (nn_float_input_for(f, q, k) == f->inputs.id[i])
                NN_TRY(nn_in_layout_of(&q->values[q->inputs.id[k]], value,
                                       &(nn_tensor){.shape = inputs->shapes[k]}, &shaped, arena,
                                       error));
        (*shapes)[i] = shaped.shape;
    }
    return NN_OK;
}

static nn_status make_plans(const nn_compare_request *request, const nn_inputs *inputs,
                            owned_plans *plans, nn_arena *arena, nn_error *error)
{
    nn_shape *shapes;
    NN_TRY(nn_float_shapes(request, inputs, &shapes, arena, error));
    NN_TRY(plan_model(&request->quantized, inputs->shapes, &plans->quantized, error));
    return plan_model(&request->floating, shapes, &plans->floating, error);
}

static bool is_planned_for(const nn_plan *plan, const nn_inputs *inputs)
{
    for (size_t k = 0; k < inputs->count; k++)
        if (!nn_same_shape(&nn_plan_tensor(plan, nn_plan_graph(plan)->inputs.id[k])->shape,
                           &inputs->tensors[k].shape))
            return false;
    return true;
}

static nn_status ready_lane(const comparing *c, lane *l, const nn_inputs *inputs)
{
    if (l->comparer.trial && is_planned_for(nn_runner_plan(l->comparer.quantized), inputs))
        return NN_OK;
    nn_comparer_free(&l->comparer);
    free_plans(&l->own);
    bool is_shared = is_planned_for(c->shared.quantized, inputs);
    if (!is_shared)
        NN_TRY(make_plans(c->request, inputs, &l->own, &l->arena, &l->error));
    nn_run_options running = c->request->quantized.running;
    if (c->lane_count > 1)
        running.workers = (nn_workers){0};
    return nn_comparer_create(pair_of(is_shared ? &c->shared : &l->own), &running, &l->comparer,
                              &l->error);
}

static nn_status read_sample(const nn_compare_request *request, size_t sample,
                             const nn_listener *listener, nn_inputs *inputs, nn_arena *arena,
                             nn_error *error)
{
    return nn_read_sample(request->quantized.model, request->quantized.planning.graph,
                          &request->reading, request->samples[sample], listener, arena, inputs,
                          error);
}

bool nn_is_ranked(const nn_compare_request *request, size_t sample)
{
    return (uint64_t)sample * request->ranked_count % request->sample_count < request->ranked_count;
}

static nn_status measure(const comparing *c, lane *l)
{
    const char *path = c->request->samples[l->sample];
    nn_inputs inputs;
    NN_TRY(read_sample(c->request, l->sample, NULL, &inputs, &l->arena, &l->error));
    nn_sample sample = {path, inputs.tensors, nn_is_ranked(c->request, l->sample),
                        c->request->classes ? &c->request->classes[l->sample] : NULL};
    if (ready_lane(c, l, &inputs) != NN_OK ||
        nn_compare_sample(&l->comparer, &c->pairing, &sample, &l->sums, &l->arena, &l->error) !=
            NN_OK)
        return nn_error_within(&l->error, "%s", path);
    return NN_OK;
}

static void work(void *context, size_t index)
{
    comparing *c = context;
    c->lanes[index].status = measure(c, &c->lanes[index]);
}

/* Every shard pairs the models at the shapes of the folder's first readable sample. */
static nn_status pair_models(nn_job *job, comparing *c, nn_comparison *comparison)
{
    const nn_compare_request *request = c->request;
    nn_arena *arena = &c->lanes[0].arena;
    nn_inputs inputs = {0};
    nn_status status = NN_INVALID;
    for (size_t i = 0; i < request->sample_count && status != NN_OK; i++) {
        nn_arena_free(arena);
        status = read_sample(request, i, job->listener, &inputs, arena, job->error);
    }
    if (status != NN_OK)
        inputs = (nn_inputs){0};
    NN_TRY(make_plans(request, &inputs, &c->shared, arena, job->error));
    nn_arena_free(arena);
    if (nn_pair_models(pair_of(&c->shared), &c->pairing, job->arena, job->error) != NN_OK)
        return nn_error_within(job->error, "%s and %s", request->floating.path,
                               request->quantized.path);
    return nn_start_comparison(pair_of(&c->shared), &c->pairing, comparison, job->arena,
                               job->error);
}

static nn_status collect(nn_job *job, const comparing *c, lane *l, nn_comparison *comparison)
{
    if (l->status == NN_OK) {
        nn_add_sample(comparison, &l->sums);
        return NN_OK;
    }
    if (l->status == NN_NO_MEMORY) {
        *job->error = l->error;
        return l->status;
    }
    nn_skipped_input skipped = {c->request->samples[l->sample],
                                nn_arena_format(job->arena, "%s", l->error.message)};
    if (!skipped.reason)
        return nn_out_of_memory(job->error);
    nn_note(job->listener, "skipped: %s", skipped.reason);
    NN_APPEND(job->arena, job->error, comparison->skipped, comparison->skipped_count, skipped);
    return NN_OK;
}

/* The ranked samples take far longer, so they go together, and no thread waits for another's. */
static nn_status list_share(nn_job *job, const nn_compare_request *request, size_t **share,
                            size_t *count)
{
    *count = 0;
    NN_NEW(job->arena, job->error, *share,
           request->sample_count / (size_t)request->shard.count + 1);
    size_t dealt = 0;
    for (int ranked = 1; ranked >= 0; ranked--)
        for (size_t i = 0; i < request->sample_count; i++)
            if (nn_is_ranked(request, i) == ranked &&
                dealt++ % (size_t)request->shard.count == (size_t)request->shard.number - 1)
                (*share)[(*count)++] = i;
    return NN_OK;
}

nn_status nn_compare_job(nn_job *job, const nn_compare_request *request, nn_comparison *comparison)
{
    const nn_workers *workers = &request->quantized.running.workers;
    size_t *share, count;
    comparing *c;
    NN_TRY(list_share(job, request, &share, &count));
    NN_NEW(job->arena, job->error, c, 1);
    size_t lanes = workers->threads < count ? workers->threads : count;
    *c = (comparing){request, .lane_count = lanes > 1 ? lanes : 1};
    NN_NEW(job->arena, job->error, c->lanes, c->lane_count);
    NN_TRY(nn_arena_defer(job->arena, free_comparing, c, job->error));
    NN_TRY(pair_models(job, c, comparison));

    for (size_t done = 0, batch; done < count; done += batch) {
        nn_note_progress(job->listener, "inputs", done, count);
        batch = count - done < c->lane_count ? count - done : c->lane_count;
        for (size_t i = 0; i < batch; i++)
            c->lanes[i].sample = share[done + i];
        if (batch > 1)
            workers->parallel_for(workers->context, work, c, batch);
        else
            work(c, 0);
        for (size_t i = 0; i < batch; i++) {
            NN_TRY(collect(job, c, &c->lanes[i], comparison));
            nn_arena_free(&c->lanes[i].arena);
        }
    }
    nn_note_progress(job->listener, "inputs", count, count);
    free_comparing(c); /* remedies may follow, and need the memory */
    return NN_OK;
}
