/* Rules are tested on pairs: a model with one defect, and the same model without it. */
#ifndef NN_TESTS_VALIDATE_CHECK_FINDINGS_H
#define NN_TESTS_VALIDATE_CHECK_FINDINGS_H

#include "tests/sketch.h"

/* Op 0 of most models, so that a finding at the right layer is not merely at the first. */
#define INT8_INPUT(shape, scale)                                                                   \
    "in float32 " shape "; x int8 " shape " " scale "; QUANTIZE in -> x;"
#define FLOAT_INPUT(shape) "in float32 " shape "; x float32 " shape "; NEG in -> x;"

#define UNIT_STRIDES "stride_w:1,stride_h:1"
#define CONV "Conv2D{" UNIT_STRIDES "}"
#define DENSE "FullyConnected{}"

/* The report of `nnref check MODEL --json FLAGS`. */
json_t *report_of(const char *model, const char *flags);
/* NULL if the rule found nothing. */
json_t *first_finding(json_t *report, const char *rule);

typedef struct {
    const char *rule, *severity;
    int op;
    const char *says; /* a part of the message */
    const char *flags;
} expected_finding;

/* The rule fires as expected, and at no other layer. */
void expect_finding(expected_finding expected, const char *model);
void expect_silence(const char *rule, const char *flags, const char *model);

/* `text` is a sketch with one %s, which `defect` and then `cure` fill. */
#define expect_defect_and_cure(text, defect, cure, ...)                                            \
    do {                                                                                           \
        expected_finding expected = {__VA_ARGS__};                                                 \
        expect_finding(expected, sketch(text, defect));                                            \
        expect_silence(expected.rule, expected.flags, sketch(text, cure));                         \
    } while (0)

/* A folder of float32 samples, as the flag that names it. */
const char *samples_flag(size_t samples, size_t elements, float (*value)(size_t sample, size_t i));

#endif
