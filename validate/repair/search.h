/* Which remedies to try, and which of them pay. It runs no model itself. */
#ifndef NN_VALIDATE_REPAIR_SEARCH_H
#define NN_VALIDATE_REPAIR_SEARCH_H

#include "validate/repair/recipe.h"
#include "validate/repair/score.h"

typedef struct {
    bool has_run; /* false if the format or the runtime has no such model */
    nn_score score;
    nn_cost cost;
} nn_trial;

typedef struct {
    /* Writes the recipe's model, and runs it on the inputs that trials have. */
    nn_status (*run)(void *context, const nn_recipe *recipe, nn_trial *trial);
    /* Whether the model that ran last has no new defect, and stays on the target's NPU. */
    nn_status (*is_allowed)(void *context, bool *result);
    /* Has the study observe its inputs again, with the recipe's factors. */
    nn_status (*observe)(void *context, const nn_recipe *recipe);
    void *context;
} nn_test_bench;

/* Each remedy alone: at the `layers` most harmful layers, and at all. */
nn_status nn_try_remedies(const nn_study *s, const nn_test_bench *bench, size_t layers,
                          nn_advice *advice);

/* A remedy that paid, on top of those before it. */
typedef struct {
    nn_remedy remedy;
    nn_recipe recipe;
    bool *changed; /* by layer */
} nn_stage;

typedef struct {
    nn_stage *stages;
    size_t stage_count;
} nn_cure;

/* The file may grow by the share `most_growth`. */
nn_status nn_find_cure(const nn_study *s, const nn_test_bench *bench, double most_growth,
                       nn_cure *cure);

#endif
