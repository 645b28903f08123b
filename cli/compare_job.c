#include "cli/compare_job.h"

#include "base/os.h"
#include "validate/compare/compare.h"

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
    const nn_compare_job *job;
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

static const nn_graph *graph_of(const nn_compared_model *m)
{
    return &m->model->graphs[m->planning.graph];
}

static nn_status plan_model(const nn_compared_model *m, const nn_shape *shapes, nn_plan **plan,
                            nn_error *error)
{
    nn_plan_options options = m->planning;
    options.input_shapes = shapes;
    options.keeps_all = true;
    if (nn_plan_create(m->model, &options, plan, error) != NN_OK)
        return nn_error_within(error, "%s", m->path);
    return NN_OK;
}

/* The float model's inputs take the shapes that the sample gave to their twins. */
static nn_status float_shapes(const nn_compare_job *job, const nn_inputs *inputs, nn_shape **shapes,
                              nn_arena *arena, nn_error *error)
{
    const nn_graph *f = graph_of(&job->floating), *q = graph_of(&job->quantized);
    NN_NEW(arena, error, *shapes, f->inputs.count);
    for (size_t i = 0; i < f->inputs.count; i++) {
        const nn_value *value = &f->values[f->inputs.id[i]];
        nn_tensor twin = value->tensor;
        for (size_t k = 0; k < inputs->count; k++)
            if (nn_twin_input(f, q, k) == f->inputs.id[i])
                NN_TRY(nn_in_layout_of(&q->values[q->inputs.id[k]], value,
                                       &(nn_tensor){.shape = inputs->shapes[k]}, &twin, arena,
                                       error));
        (*shapes)[i] = twin.shape;
    }
    return NN_OK;
}

static nn_status make_plans(const nn_compare_job *job, const nn_inputs *inputs, owned_plans *plans,
                            nn_arena *arena, nn_error *error)
{
    nn_shape *shapes = NULL;
    if (inputs->shapes)
        NN_TRY(float_shapes(job, inputs, &shapes, arena, error));
    NN_TRY(plan_model(&job->quantized, inputs->shapes, &plans->quantized, error));
    return plan_model(&job->floating, shapes, &plans->floating, error);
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
        NN_TRY(make_plans(c->job, inputs, &l->own, &l->arena, &l->error));
    nn_run_options running = c->job->running;
    if (c->lane_count > 1)
        running.workers = (nn_workers){0};
    return nn_comparer_create(pair_of(is_shared ? &c->shared : &l->own), &running, &l->comparer,
                              &l->error);
}

static nn_status read_sample(const nn_compare_job *job, size_t sample, bool shows_notes,
                             nn_inputs *inputs, nn_arena *arena, nn_error *error)
{
    return nn_read_sample(job->quantized.model, job->quantized.planning.graph, &job->reading,
                          job->samples[sample], shows_notes ? &nn_cli_listener : NULL, arena,
                          inputs, error);
}

/* Evenly spread over the folder, which is often sorted by class. */
static bool is_ranked(const nn_compare_job *job, size_t sample)
{
    return (uint64_t)sample * job->ranked_count % job->sample_count < job->ranked_count;
}

static nn_status measure(const comparing *c, lane *l)
{
    const char *path = c->job->samples[l->sample];
    nn_inputs inputs;
    NN_TRY(read_sample(c->job, l->sample, false, &inputs, &l->arena, &l->error));
    nn_sample sample = {path, inputs.tensors, is_ranked(c->job, l->sample)};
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
static nn_status pair_models(nn_cli *cli, comparing *c, nn_comparison *comparison)
{
    const nn_compare_job *job = c->job;
    nn_arena *arena = &c->lanes[0].arena;
    nn_inputs inputs = {0};
    nn_status status = NN_INVALID;
    for (size_t i = 0; i < job->sample_count && status != NN_OK; i++) {
        nn_arena_free(arena);
        status = read_sample(job, i, true, &inputs, arena, cli->error);
    }
    if (status != NN_OK)
        inputs = (nn_inputs){0};
    NN_TRY(make_plans(job, &inputs, &c->shared, arena, cli->error));
    nn_arena_free(arena);
    if (nn_pair_models(pair_of(&c->shared), &c->pairing, cli->arena, cli->error) != NN_OK)
        return nn_error_within(cli->error, "%s and %s", job->floating.path, job->quantized.path);
    return nn_start_comparison(pair_of(&c->shared), &c->pairing, comparison, cli->arena,
                               cli->error);
}

static void clear_progress(void)
{
    if (nn_cli_is_terminal(stderr))
        fputs("\r\033[K", stderr);
}

static void show_progress(size_t done, size_t count, uint64_t start)
{
    enum { WIDTH = 30 };
    static const char bar[] = "##############################";
    double seconds = (double)(nn_now_ns() - start) / 1e9;
    fprintf(stderr, "\r[%-*.*s] %zu/%zu", WIDTH, (int)(WIDTH * done / count), bar, done, count);
    if (done > 1 && seconds > 1)
        fprintf(stderr, ", %.0f s left", seconds / (double)done * (double)(count - done));
    fputs("\033[K", stderr);
}

static nn_status collect(nn_cli *cli, const comparing *c, lane *l, nn_comparison *comparison)
{
    if (l->status == NN_OK) {
        nn_add_sample(comparison, &l->sums);
        return NN_OK;
    }
    clear_progress();
    if (l->status == NN_NO_MEMORY) {
        *cli->error = l->error;
        return l->status;
    }
    nn_skipped_input skipped = {c->job->samples[l->sample],
                                nn_arena_format(cli->arena, "%s", l->error.message)};
    if (!skipped.reason)
        return nn_out_of_memory(cli->error);
    nn_cli_note("skipped: %s", skipped.reason);
    NN_APPEND(cli->arena, cli->error, comparison->skipped, comparison->skipped_count, skipped);
    return NN_OK;
}

/* The ranked samples take far longer, so they go together, and no thread waits for another's. */
static nn_status list_share(nn_cli *cli, const nn_compare_job *job, size_t **share, size_t *count)
{
    *count = 0;
    NN_NEW(cli->arena, cli->error, *share, job->sample_count / (size_t)job->shard.count + 1);
    size_t dealt = 0;
    for (int ranked = 1; ranked >= 0; ranked--)
        for (size_t i = 0; i < job->sample_count; i++)
            if (is_ranked(job, i) == ranked &&
                dealt++ % (size_t)job->shard.count == (size_t)job->shard.number - 1)
                (*share)[(*count)++] = i;
    return NN_OK;
}

nn_status nn_cli_run_comparison(nn_cli *cli, const nn_compare_job *job, nn_comparison *comparison)
{
    const nn_workers *workers = &job->running.workers;
    size_t *share, count;
    comparing *c;
    NN_TRY(list_share(cli, job, &share, &count));
    NN_NEW(cli->arena, cli->error, c, 1);
    size_t lanes = workers->threads < count ? workers->threads : count;
    *c = (comparing){job, .lane_count = lanes > 1 ? lanes : 1};
    NN_NEW(cli->arena, cli->error, c->lanes, c->lane_count);
    NN_TRY(nn_cli_defer(cli, free_comparing, c));
    NN_TRY(pair_models(cli, c, comparison));

    bool has_bar = nn_cli_is_terminal(stderr);
    uint64_t start = nn_now_ns(), shown = 0;
    for (size_t done = 0, batch; done < count; done += batch) {
        if (has_bar && nn_now_ns() - shown > 100000000) {
            show_progress(done, count, start);
            shown = nn_now_ns();
        }
        batch = count - done < c->lane_count ? count - done : c->lane_count;
        for (size_t i = 0; i < batch; i++)
            c->lanes[i].sample = share[done + i];
        if (batch > 1)
            workers->parallel_for(workers->context, work, c, batch);
        else
            work(c, 0);
        for (size_t i = 0; i < batch; i++) {
            NN_TRY(collect(cli, c, &c->lanes[i], comparison));
            nn_arena_free(&c->lanes[i].arena);
        }
    }
    clear_progress();
    return NN_OK;
}
