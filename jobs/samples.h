/* The inferences in a folder of inputs. */
#ifndef NN_JOBS_SAMPLES_H
#define NN_JOBS_SAMPLES_H

#include "interp/model.h"
#include "jobs/listener.h"

/* The samples in a folder or a .zip file, and in the folders within, such as one for each class. A
 * sample is a tensor file, or for a model of several inputs a bundle or a folder of files. */
nn_status nn_list_samples(const char *folder, const nn_graph *graph, const nn_listener *listener,
                          const char ***paths, size_t *count, nn_arena *arena, nn_error *error);
/* The tensor files of a sample that is a folder. */
nn_status nn_list_sample_files(const char *folder, const nn_listener *listener, const char ***paths,
                               size_t *count, nn_arena *arena, nn_error *error);

#endif
