/* A model made ready to run single layers on the tensors of one dump. */
#ifndef NN_VALIDATE_DIFF_EVIDENCE_REPLAY_H
#define NN_VALIDATE_DIFF_EVIDENCE_REPLAY_H

#include "interp/runner.h"
#include "validate/diff/evidence/caches.h"

enum { NN_MAX_PROFILES = 32 };

/* Told how far a long stage has come. All zeros is nobody. */
typedef struct {
    void (*report)(void *context, const char *stage, size_t done, size_t total);
    void *context;
} nn_progress;

typedef struct {
    const nn_graph *graph;
    nn_dump *dump; /* a copy, from which tensors that the device never computed may be taken */
    nn_plan *plan;
    nn_runner *runner;      /* for layers in isolation */
    nn_runner *reference;   /* for whole runs */
    nn_run_options running; /* of both */
    bool precision_is_declared;
    nn_caches caches;                /* the caller finds them */
    const char *const *fixed_doubts; /* by layer, if profile 0 has fixed point that was inferred */

    nn_profile profiles[NN_MAX_PROFILES]; /* number 0 is the plan's */
    size_t profile_count;
    uint32_t refuted; /* a bit for each profile that a sound layer differs from */
    size_t leader;    /* the profile that has lately reproduced the dump */

    size_t *state_writers, state_writer_count; /* layers that change what later ones read */
    size_t state_written;                      /* how many of them `runner` has run */
    bool *marks;                               /* by layer; all false between calls */
    struct nn_unrounded_cache *unrounded;
    uint64_t reading_work; /* spent on reading the model again */

    nn_progress progress;
    nn_arena *arena;
    nn_error *error;
} nn_replay;

/* Other failures only mean that one layer cannot be run in one way. */
static inline bool nn_is_fatal(nn_status status)
{
    return status == NN_NO_MEMORY || status == NN_CANCELLED || status == NN_TIMEOUT;
}

static inline void nn_report_progress(const nn_replay *replay, const char *stage, size_t done,
                                      size_t total)
{
    if (replay->progress.report)
        replay->progress.report(replay->progress.context, stage, done, total);
}

/* `planning` must name its profile. Close the replay even if this fails. */
nn_status nn_replay_open(const nn_model *model, const nn_dump *dump, nn_plan_options planning,
                         const nn_run_options *running, nn_replay *replay);
void nn_replay_close(nn_replay *replay);

/* A value as the dump has it, or as the user fed it; else NULL. */
const nn_tensor *nn_held(const nn_replay *replay, int id);
/* Whether any of the layer's outputs is. */
bool nn_is_dumped(const nn_replay *replay, size_t position);
bool nn_layer_rounds(const nn_replay *replay, size_t position);
/* How far a dumped float may be from the back end's own, if it was printed with few digits. */
double nn_print_error(const nn_replay *replay, int id, double value);

/* State that changes within an inference is in no dump, so the layers that write it are run on the
 * dump's own inputs. This leaves it as the layer at `position` finds it. */
nn_status nn_replay_state(nn_replay *replay, size_t position);
/* Whether an earlier layer wrote the layer's state, so that the back end's is not exactly known. */
bool nn_inherits_state(const nn_graph *graph, size_t position);

#endif
