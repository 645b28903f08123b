/* How close a quantized model's outputs come to the float model's. */
#ifndef NN_VALIDATE_REPAIR_SCORE_H
#define NN_VALIDATE_REPAIR_SCORE_H

#include "interp/runner.h"
#include "validate/compare/pairs.h"

/* A softmax or a class hides most noise on most inputs, so what it was made from counts too. Boxes
 * in pixels drown the scores that are joined to them, so the parts of a float output that is a
 * concatenation count as well, each against its own signal. */
enum { NN_OUTPUT, NN_LOGITS, NN_PARTS, NN_PROBES };

/* The tensor is rows of `count` parts. */
typedef struct {
    size_t count, *lengths;
} nn_parts;

/* What the float model gave for one input: NN_PROBES tensors for each paired output. Probes that
 * the output does not have are without data. */
typedef struct {
    nn_tensor *tensors;
    int *ids;
    nn_parts *parts; /* by output */
    int label;       /* the right class, or -1 */
} nn_answers;

typedef struct {
    double share; /* its noise over its signal, in the mean of the probes */
    double noise; /* in all its outputs */
} nn_input_score;

typedef struct {
    size_t output_count, input_count;
    nn_energy *energies; /* NN_PROBES for each output */
    nn_input_score *inputs;
    size_t labelled, right;
} nn_score;

/* Copies them from the float model's last run. */
nn_status nn_take_answers(const nn_pairing *pairing, const nn_runner *floating, nn_answers *answers,
                          nn_arena *arena, nn_error *error);

typedef struct {
    const nn_pairing *pairing;
    const nn_graph *floating, *original; /* the pairing's */
} nn_scoring;

/* Adds the last run of the original quantized model, or of a changed one. */
nn_status nn_add_to_score(const nn_scoring *scoring, const nn_answers *answers,
                          const nn_runner *quantized, nn_score *score, nn_arena *arena,
                          nn_arena *scratch, nn_error *error);

/* The next four are in dB. */

/* Of all the outputs' values together. */
double nn_score_snr(const nn_score *score);
double nn_output_snr(const nn_score *score, size_t output);
/* From the mean noise share of the parts; NaN if no output has any. */
double nn_parts_snr(const nn_score *score);
/* What a repair tries to raise: the mean over the probes, so that no output drowns another. */
double nn_merit(const nn_score *score);

/* By how many standard errors `after` is better than `before`. */
double nn_certainty(const nn_score *before, const nn_score *after);
/* Twice the standard error, in dB, of what `after` gains in nn_score_snr. */
double nn_gain_margin(const nn_score *before, const nn_score *after);

#endif
