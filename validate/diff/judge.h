/* What the files of validate/diff share. */
#ifndef NN_VALIDATE_DIFF_JUDGE_H
#define NN_VALIDATE_DIFF_JUDGE_H

#include "validate/diff/diff.h"
#include "validate/diff/estimate.h"

enum { NN_MAX_PROFILES = 32 };
/* With more roundings than this between dumped tensors, their noise can bury a fault. */
enum { NN_LONGEST_SPAN = 4 };

typedef struct nn_trial nn_trial;

/* What a layer read without its rounding. */
typedef struct {
    int input;      /* or NN_ALL_INPUTS */
    bool saturates; /* it was still held to its type's range */
} nn_fusion;
enum { NN_ALL_INPUTS = -1, NN_MOST_FUSIONS = 6 };

/* The values behind some tensors of a dump, before their rounding and saturation. */
typedef struct nn_unrounded_cache nn_unrounded_cache;

/* A shared state tensor as one layer found it. */
typedef struct {
    const nn_dump *dump;
    size_t layer;
    int id;
    nn_tensor tensor;
} nn_carried;

typedef struct {
    const nn_diff_options *options;
    const nn_graph *graph;
    nn_plan *plan;
    nn_runner *runner;    /* for layers in isolation; it holds the state before the inference */
    nn_runner *reference; /* for whole runs */
    bool precision_is_declared;

    nn_profile profiles[NN_MAX_PROFILES]; /* number 0 is the plan's */
    size_t profile_count;
    uint32_t refuted; /* a bit for each profile that a sound layer differs from */
    size_t leader;    /* the profile that has lately reproduced the dump */

    nn_trial *trials;
    size_t trial_count;
    nn_carried *carried;
    size_t carried_count;
    nn_unrounded_cache *unrounded;
    bool is_mostly_reproduced;
    size_t judged_sums; /* dumped tensors of accumulators */
    bool has_gaps;      /* something was dumped and could not be judged */
    nn_diff_result *result;
    nn_arena *arena; /* the result's */
    nn_error *error;
} nn_judge;

/* A layer with a dumped output, and the layers between it and the dumped tensors before it. */
struct nn_trial {
    nn_judge *judge;
    const nn_dump *dump;
    size_t *layers; /* in running order, so the dumped one is last */
    size_t count;
    nn_format precision; /* unset for the plan's */

    nn_layer_status status;
    nn_basis basis;
    const char *note;
    size_t output; /* the last layer's output that is furthest off */
    nn_distance isolated;
    uint32_t tested, matched; /* by profile */
    int accumulator_bits;
    bool sums_floats, fits_narrow_sums;
    bool overflows; /* float16 ran out where float32 does not */
    bool is_legal;  /* a fault only because every bit must match */
};

/* Other failures only mean that one layer cannot be run in one way. */
static inline bool nn_is_fatal(nn_status status)
{
    return status == NN_NO_MEMORY || status == NN_CANCELLED || status == NN_TIMEOUT;
}

/* ---- trial.c ---- */

/* The outputs of a trial's layers in one way of running them: outputs[k] follows layers[k]->out. */
typedef struct {
    nn_tensor **outputs;
} nn_pass;

/* A value as the dump has it, or as the user fed it; else NULL. */
const nn_tensor *nn_held(const nn_graph *graph, const nn_dump *dump, int id);
/* Whether any of the layer's outputs is. */
bool nn_is_dumped(const nn_judge *judge, const nn_dump *dump, size_t layer);
const nn_layer *nn_trial_layer(const nn_trial *trial, size_t k);
/* Output `output` of the last layer as dumped, or NULL. */
const nn_tensor *nn_trial_actual(const nn_trial *trial, size_t output);

/* Finds the layers of the trial that ends at `layer`. One that cannot be run gets a note. */
nn_status nn_trial_open(nn_judge *judge, const nn_dump *dump, size_t layer, nn_arena *arena,
                        nn_trial *trial);
/* How the layer that makes a value was judged in the reader's dump, or NULL. */
const nn_trial *nn_trial_behind(const nn_trial *reader, int id);
/* Whether the layer can round. */
bool nn_layer_rounds(const nn_judge *judge, size_t position);
/* How many of the layers before the last can. */
size_t nn_hidden_roundings(const nn_trial *trial);

nn_method nn_trial_method(const nn_trial *trial, size_t k, const nn_profile *profile);
nn_status nn_pass_start(const nn_trial *trial, nn_arena *arena, nn_pass *pass);
/* Layer k with its inputs: the dump's, or else the pass's. */
nn_status nn_pass_site(const nn_trial *trial, const nn_pass *pass, size_t k, nn_arena *arena,
                       nn_site *site);
/* Runs layers `first` up to but excluding `end`. */
nn_status nn_pass_run(const nn_trial *trial, nn_pass *pass, size_t first, size_t end,
                      const nn_profile *profile, nn_arena *arena);
/* Starts a pass and runs all of it. */
nn_status nn_trial_run(const nn_trial *trial, const nn_profile *profile, nn_arena *arena,
                       nn_pass *pass);

/* ---- products.c: a quantized weighted layer, from its exact sums ---- */

typedef struct {
    nn_sums sums;
    const nn_tensor *actual;
    size_t *doubtful; /* the elements at which legal rules can differ, and the wrong ones */
    size_t doubtful_count;
    bool is_inside; /* the interval of legal rounding */
    double distance;
    int bits;
} nn_screened;

nn_status nn_screen_products(const nn_site *site, const nn_tensor *actual, nn_arena *arena,
                             nn_screened *products);
/* NN_UNSUPPORTED if the profile differs in more than its rescaling. */
nn_status nn_products_match(const nn_screened *products, const nn_profile *profile, nn_arena *arena,
                            nn_error *error, bool *matches);

/* ---- arithmetic.c ---- */

/* Whether it rounds to nearest, with accumulators as wide as a CPU's. */
bool nn_profile_is_sound(const nn_profile *profile);
/* Whether the profile gives every dumped bit of the trial. `products` may be NULL. */
nn_status nn_trial_matches(nn_trial *trial, size_t profile, const nn_screened *products,
                           bool *matches);
/* Tries the sound profiles outside `skipped`, the leader first, until one matches. */
nn_status nn_trial_find_profile(nn_trial *trial, uint32_t skipped, const nn_screened *products,
                                bool *found);
/* The first profile, or `preferred`, that reproduces all sound trials, or with `faults_too` all
 * that were judged; else -1. */
nn_status nn_reproducing_profile(nn_judge *judge, const char *preferred, bool faults_too,
                                 int *profile);
/* The 16-bit format that all of a float32 tensor's values have, or unset. */
nn_format nn_shown_format(const nn_tensor *tensor);
/* Likewise for all that the dumps computed. */
nn_format nn_shown_precision(const nn_graph *graph, const nn_dump *dumps, size_t dump_count);

/* ---- The tests. Each sets the trial's status, basis and isolated error. ---- */

nn_status nn_judge_trial(nn_trial *trial);
/* layer.c. The site is the last layer. `results` are the profile's, or NULL for exact sums. */
nn_status nn_judge_layer(nn_trial *trial, const nn_site *site, const nn_tensor *results,
                         nn_arena *arena);
/* spread.c. `pass` is the profile's. */
nn_status nn_judge_spread(nn_trial *trial, const nn_pass *pass, nn_arena *arena);

/* Where profiles reproduce nearly all of a dump, a span that they do not is suspect however near it
 * is. Once all are judged, this turns those into faults that a known bug explains. */
nn_status nn_question_lone_spans(nn_judge *judge);

/* In -1..1, and the same on every machine. */
double nn_noise_at(uint64_t seed, uint64_t i);

void nn_trial_passes(nn_trial *trial, nn_basis basis);
nn_status nn_trial_unchecked(nn_trial *trial, const char *format, ...) NN_PRINTF(2, 3);

/* recurrent.c: as nn_site_estimate, but each step of a sequence starts from the dump's step before
 * it. Integer recurrent layers round many times over, and are NN_UNSUPPORTED. */
nn_status nn_estimate_layer(const nn_trial *trial, const nn_site *site, nn_arena *arena,
                            nn_estimate **estimates);
/* ties.c: judges a layer that picks among its values, if it is one. */
nn_status nn_judge_ties(nn_trial *trial, const nn_site *site, const nn_tensor *results,
                        nn_arena *arena, bool *judged);

/* ---- fusion.c ---- */

/* The ways in which the site could have read its inputs, the most fused first. */
size_t nn_list_fusions(const nn_trial *trial, const nn_site *site, nn_fusion *ways);
/* The site with those inputs unrounded. NN_UNSUPPORTED if they cannot be, or if `saturates` makes
 * no difference. */
nn_status nn_fuse_inputs(const nn_trial *trial, const nn_site *site, nn_fusion how, nn_arena *arena,
                         nn_site *fused);
/* What a float average inherits from a fused input of coarse arithmetic: its mean error. Else 0. */
double nn_fused_average_error(const nn_trial *trial, const nn_site *site);
/* Leaves an estimate clamped only by the site's activation, not by its type. */
void nn_lift_saturation(const nn_site *site, nn_estimate *estimate);

/* ---- unrounded.c ---- */

/* The back end's likeliest value behind a tensor, as a shadow. */
nn_status nn_unrounded_value(const nn_trial *reader, int id, nn_arena *arena, nn_tensor *unrounded);
void nn_forget_unrounded(nn_judge *judge);

/* inheritance.c: makes a failed trial unchecked if a faulty layer before it may be to blame. */
nn_status nn_excuse_heir(nn_trial *trial, const nn_site *site, nn_arena *arena);

/* ---- digits.c ---- */

/* How far a dumped value may be from the back end's own. */
double nn_print_error(const nn_dump *dump, int id, double value);
bool nn_has_printed_operand(const nn_trial *trial, const nn_layer *layer);
/* As nn_site_estimate, with those errors of the inputs and outputs in the bounds. */
nn_status nn_estimate_printed(const nn_trial *trial, const nn_site *site, nn_arena *arena,
                              nn_estimate **estimates);

/* ---- state.c ---- */

/* Called before and after each layer of a dump is judged, in running order. */
nn_status nn_remember_state(nn_judge *judge, const nn_dump *dump, size_t position);
nn_status nn_follow_state(nn_judge *judge, const nn_dump *dump, size_t position);
/* The value as the layer found it, if it is a shared state; else NULL. */
const nn_tensor *nn_carried_state(const nn_trial *trial, size_t position, int id);
/* Whether an earlier layer wrote the layer's state, so that the back end's is not exactly known. */
bool nn_inherits_state(const nn_graph *graph, size_t position);

/* ---- reference.c ---- */

/* Notes each layer's accumulated error and the bounds that it reached. `reports` is by layer. */
nn_status nn_accumulate(nn_judge *judge, const nn_dump *dump, nn_layer_report *reports);
/* `sound` follows the outputs of `layer`; those without data stay as dumped. */
nn_status nn_measure_effect(nn_judge *judge, const nn_dump *dump, size_t layer,
                            const nn_tensor *sound, nn_effect *effect);

/* "op 3 left 2 of 10 words unwritten, the first at index 8"; NULL if there is no memory. */
const char *nn_unwritten_evidence(nn_judge *judge, int op, const nn_dumped *dumped);

/* ---- Each of these adds to the result's faults. ---- */

/* words.c: lists the fault's wrong words, as short ones if they have this precision. */
nn_status nn_add_fault(nn_judge *judge, nn_fault *fault, const nn_dumped *dumped,
                       nn_format precision);
/* fault.c */
nn_status nn_explain_trial(nn_trial *trial);
/* accumulators.c */
nn_status nn_judge_accumulators(nn_judge *judge, const nn_dump *dump, size_t position);
/* inputs.c: the dump's inputs against those that the user fed. */
nn_status nn_judge_inputs(nn_judge *judge, const nn_dump *dump);

/* other_model.c: for use once the faults are explained. */
nn_status nn_refuse_other_weights(const nn_judge *judge);

/* ---- summary.c ---- */

/* Turns trials and faults into layer reports, the verdict and the next cut. */
nn_status nn_summarize(nn_judge *judge, nn_layer_report *reports);

#endif
