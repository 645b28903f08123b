/* Finds the pairs of two models. */
#ifndef NN_VALIDATE_COMPARE_PAIRING_H
#define NN_VALIDATE_COMPARE_PAIRING_H

#include "validate/compare/pairs.h"

/* Refuses models whose inputs differ, or of which fewer than half the layers pair. */
nn_status nn_pair_models(nn_plan_pair plans, nn_pairing *pairing, nn_arena *arena, nn_error *error);

#endif
