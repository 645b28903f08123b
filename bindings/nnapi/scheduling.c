/* Bursts, and executions that run on a thread of their own behind an event. */
#include "bindings/nnapi/api.h"

#include <string.h>

/* Every execution reuses plans and runners, so a burst has only its rules to keep. */
struct ANeuralNetworksBurst {
    nn_counted counted;
    const ANeuralNetworksCompilation *compilation;
    atomic_bool is_busy;
};

static void destroy_burst(void *object)
{
    nn_api_drop(((ANeuralNetworksBurst *)object)->compilation);
}

int ANeuralNetworksBurst_create(ANeuralNetworksCompilation *compilation,
                                ANeuralNetworksBurst **burst)
{
    NN_NOT_NULL(compilation && burst);
    *burst = NULL;
    NN_REQUIRE_COMPILED(compilation);
    *burst = nn_api_create(sizeof **burst, destroy_burst);
    NN_ALLOCATED(*burst);
    (*burst)->compilation = nn_api_hold(compilation);
    return ANEURALNETWORKS_NO_ERROR;
}

void ANeuralNetworksBurst_free(ANeuralNetworksBurst *burst)
{
    nn_api_drop(burst);
}

int ANeuralNetworksExecution_burstCompute(ANeuralNetworksExecution *execution,
                                          ANeuralNetworksBurst *burst)
{
    NN_NOT_NULL(execution && burst);
    NN_REFUSE_UNLESS(execution->compilation == burst->compilation, BAD_DATA,
                     "the burst is of another compilation");
    NN_REFUSE_UNLESS(!atomic_exchange(&burst->is_busy, true), BAD_STATE,
                     "the burst is serving another execution");
    int result = ANeuralNetworksExecution_compute(execution);
    burst->is_busy = false;
    return result;
}

struct ANeuralNetworksEvent {
    nn_counted counted;
    nn_arena arena;

    /* The thread drops these, so that a chain of events does not keep its whole past. */
    ANeuralNetworksExecution *execution;
    nn_holdings dependencies;
    uint64_t timeout_ns;

    pthread_t thread;
    pthread_mutex_t lock; /* held by whoever joins the thread */
    bool is_joined;
    int result;
};

static void destroy_event(void *object)
{
    ANeuralNetworksEvent *event = object;
    pthread_mutex_destroy(&event->lock);
    nn_arena_free(&event->arena);
}

int ANeuralNetworksEvent_wait(ANeuralNetworksEvent *event)
{
    NN_NOT_NULL(event);
    pthread_mutex_lock(&event->lock);
    if (!event->is_joined)
        pthread_join(event->thread, NULL);
    event->is_joined = true;
    pthread_mutex_unlock(&event->lock);
    return event->result;
}

void ANeuralNetworksEvent_free(ANeuralNetworksEvent *event)
{
    if (event)
        ANeuralNetworksEvent_wait(event);
    nn_api_drop(event);
}

static int compute_after_dependencies(const ANeuralNetworksEvent *event)
{
    for (size_t i = 0; i < event->dependencies.count; i++)
        NN_REFUSE_UNLESS(
            ANeuralNetworksEvent_wait((ANeuralNetworksEvent *)event->dependencies.objects[i]) ==
                ANEURALNETWORKS_NO_ERROR,
            OP_FAILED, "dependency %zu has failed", i);
    return nn_api_compute(event->execution, event->timeout_ns);
}

static void settle_event(ANeuralNetworksEvent *event, int result)
{
    event->result = nn_api_complete(event->execution, result);
    nn_api_drop_all(&event->dependencies);
    nn_api_drop(event->execution);
}

static void *work_for_event(void *event)
{
    settle_event(event, compute_after_dependencies(event));
    return NULL;
}

static int launch(ANeuralNetworksEvent *event, const ANeuralNetworksEvent *const *dependencies,
                  uint32_t count)
{
    nn_error error;
    for (uint32_t i = 0; i < count; i++)
        NN_PASS_ON(NN_RESULT(
            nn_api_hold_in(&event->dependencies, dependencies[i], &event->arena, &error), &error));
    int failure = pthread_create(&event->thread, NULL, work_for_event, event);
    NN_REFUSE_UNLESS(!failure, RESOURCE_EXHAUSTED_TRANSIENT, "cannot start a thread: %s",
                     strerror(failure));
    return ANEURALNETWORKS_NO_ERROR;
}

static int start(ANeuralNetworksExecution *execution,
                 const ANeuralNetworksEvent *const *dependencies, uint32_t count,
                 uint64_t timeout_ns, ANeuralNetworksEvent **started)
{
    NN_PASS_ON(nn_api_begin(execution));
    ANeuralNetworksEvent *event = nn_api_create(sizeof *event, destroy_event);
    if (!event)
        return nn_api_complete(execution, NN_REFUSE(OUT_OF_MEMORY, "out of memory"));
    event->execution = nn_api_hold(execution);
    event->timeout_ns = timeout_ns;
    pthread_mutex_init(&event->lock, NULL);

    int result = launch(event, dependencies, count);
    if (result == ANEURALNETWORKS_NO_ERROR) {
        *started = event;
    } else {
        settle_event(event, result);
        nn_api_drop(event);
    }
    return result;
}

int ANeuralNetworksExecution_startCompute(ANeuralNetworksExecution *execution,
                                          ANeuralNetworksEvent **event)
{
    NN_NOT_NULL(event);
    *event = NULL;
    NN_NOT_NULL(execution);
    return start(execution, NULL, 0, 0, event);
}

int ANeuralNetworksExecution_startComputeWithDependencies(
    ANeuralNetworksExecution *execution, const ANeuralNetworksEvent *const *dependencies,
    uint32_t dependencyCount, uint64_t duration, ANeuralNetworksEvent **event)
{
    NN_NOT_NULL(event);
    *event = NULL;
    NN_NOT_NULL(execution && (dependencies || dependencyCount == 0));
    for (uint32_t i = 0; i < dependencyCount; i++)
        NN_NOT_NULL(dependencies[i]);
    NN_REFUSE_UNLESS(duration == 0 || execution->compilation->names_one_device, BAD_DATA,
                     NN_NEEDS_ONE_DEVICE);
    for (size_t k = 0; k < execution->output_count; k++) {
        const nn_argument *output = &execution->outputs[k];
        NN_REFUSE_UNLESS(!output->is_set || output->is_omitted ||
                             nn_nnapi_bytes(&output->operand) > 0,
                         BAD_DATA, "the shape of output %zu is not wholly known", k);
    }
    return start(execution, dependencies, dependencyCount, duration, event);
}

int ANeuralNetworksEvent_createFromSyncFenceFd(int fd, ANeuralNetworksEvent **event)
{
    NN_NOT_NULL(event);
    *event = NULL;
    return NN_REFUSE(BAD_DATA, "%d cannot be waited for: nnref has no sync fences", fd);
}

int ANeuralNetworksEvent_getSyncFenceFd(const ANeuralNetworksEvent *event, int *fd)
{
    NN_NOT_NULL(fd);
    *fd = -1;
    NN_NOT_NULL(event);
    return NN_REFUSE(BAD_DATA, "the event has no sync fence");
}
