/* What a back end accepts. A target is data: no rule tests its name.
 * Lists of names are separated by spaces. */
#ifndef NN_VALIDATE_CHECK_TARGET_H
#define NN_VALIDATE_CHECK_TARGET_H

#include "base/tensor.h"
#include "bf16/format.h"

/* A row of an operator table. An operator may be in several. */
typedef struct {
    const char *names;   /* as .tflite or ONNX files have them */
    unsigned types;      /* of the data that it works on */
    int level;           /* the first feature level that has it, or 0 */
    const char *rewrite; /* what the tool chain puts in its place, or NULL */
} nn_target_ops;

/* A layer goes to the CPU if one of its measures passes `max`. */
typedef struct {
    const char *names;   /* NULL for every operator */
    const char *measure; /* one of nn_measures */
    double max;
    unsigned types;      /* 0 for any */
    int level;           /* the feature level that lifts the limit, or 0 */
    const char *rewrite; /* what the tool chain does instead of refusing, or NULL */
} nn_target_limit;

typedef struct nn_target {
    const char *name, *summary;
    const char *evidence; /* where its facts come from, and which are unverified */
    const char *rules;    /* the slugs of the per-target rules that apply */
    nn_format floats;     /* in which it runs float layers; unset if it leaves them to the CPU */
    int levels;           /* its highest feature level, or 0 */
    bool onnx_only;
    const nn_target_ops *ops;         /* NULL if it runs anything; ends with a row of zeros */
    const nn_target_limit *limits;    /* NULL, or likewise */
    const struct nn_target *for_onnx; /* NULL, or the tool chain that takes .onnx files instead */
} nn_target;

/* Ends with NULL. */
extern const nn_target *const nn_targets[];
const nn_target *nn_find_target(const char *name);

extern const nn_target nn_target_nnapi, nn_target_qualcomm, nn_target_qualcomm_onnx,
    nn_target_mediatek, nn_target_ryzen_ai, nn_target_ryzen_ai_xint8, nn_target_ryzen_ai_bf16,
    nn_target_ethos_u, nn_target_ethos_u85, nn_target_ethos_u_vela3;

/* Whether the list has this word. */
bool nn_words_have(const char *list, const char *word);
/* Whether the list has this operator, under its .tflite or its ONNX name. */
bool nn_names_operator(const char *list, const char *name);

/* For the tables. */
#define NN_8_BITS (NN_BIT(NN_I8) | NN_BIT(NN_U8))
#define NN_F32_F16 (NN_BIT(NN_F32) | NN_BIT(NN_F16))
#define NN_NPU_RULES "unsupported-op rank-limit op-limits dynamic-shape partition-split"

#endif
