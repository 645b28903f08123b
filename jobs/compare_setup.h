/* What a comparison takes from its models. */
#ifndef NN_JOBS_COMPARE_SETUP_H
#define NN_JOBS_COMPARE_SETUP_H

#include "jobs/compare.h"

/* Gives the float model its own arithmetic in float32, and the other's signature, which may be
 * NULL, and limits. It refuses a model that is quantized. */
nn_status nn_set_up_float_model(const nn_model_setup *quantized, const char *signature,
                                nn_model_setup *floating, nn_error *error);

/* Unless `image` has a range, pictures span the one that the model was calibrated for. */
void nn_choose_pixel_range(const nn_graph *graph, nn_image_options *image);

/* Gives the samples their classes, from the folders within `folder` or from the file `labels`,
 * which may be NULL. */
nn_status nn_label_samples(nn_job *job, const char *folder, const char *labels,
                           nn_compare_request *request);

#endif
