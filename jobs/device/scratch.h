/* Folders for the files that pass between nnref and another program. */
#ifndef NN_JOBS_DEVICE_SCRATCH_H
#define NN_JOBS_DEVICE_SCRATCH_H

#include "jobs/job.h"

/* A new folder in `parent`, or with NULL among the temporary files. It goes with the job's arena.
 */
nn_status nn_scratch_folder(nn_job *job, const char *parent, const char **path);
/* The same, with its missing parents, to stay. It may exist. */
nn_status nn_make_folder(nn_job *job, const char *path);

nn_status nn_join_path(nn_job *job, const char *folder, const char *name, const char **path);
/* One that holds in any working directory, and is never taken for a flag. It must exist. */
nn_status nn_full_path(nn_job *job, const char *path, const char **full);
/* The same, spelt as another program needs it. */
nn_status nn_path_for_program(nn_job *job, const char *path, const char **word);
nn_status nn_write_bytes(nn_job *job, const char *path, const void *bytes, size_t size);
/* As STEM0.npy or STEM0.bin, for `number` 0. */
nn_status nn_write_numbered(nn_job *job, const char *folder, const char *stem, size_t number,
                            bool is_raw, const nn_tensor *tensor);

#endif
