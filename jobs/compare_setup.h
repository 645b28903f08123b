/* What a comparison takes from its models. */
#ifndef NN_JOBS_COMPARE_SETUP_H
#define NN_JOBS_COMPARE_SETUP_H

#include "jobs/job.h"

/* Gives the float model its own arithmetic in float32, and the other's signature, which may be
 * NULL, and limits. It refuses a model that is quantized. */
nn_status nn_set_up_float_model(const nn_model_setup *quantized, const char *signature,
                                nn_model_setup *floating, nn_error *error);

/* Unless `image` has a range, pictures span the one that the model was calibrated for. */
void nn_choose_pixel_range(const nn_graph *graph, nn_image_options *image);

#endif
