/* Shapes for describing an ONNX model without inputs. */
#ifndef NN_INTERP_DEFAULT_SHAPES_H
#define NN_INTERP_DEFAULT_SHAPES_H

#include "interp/plan.h"

/* Has the plan take open batches as 1, unless another dimension is open too. */
nn_status nn_assume_batch_of_one(const nn_model *model, nn_plan_options *options, nn_arena *arena,
                                 nn_error *error);

#endif
