/* In place of bindings/nnapi/dump.c, whose libraries a cross compiler lacks. */
#include "bindings/nnapi/api.h"

nn_status nn_api_run_and_dump(ANeuralNetworksCompilation *compilation, const nn_variant *variant,
                              nn_runner *runner, nn_run_options options, const char *folder,
                              nn_error *error)
{
    (void)compilation, (void)variant, (void)runner, (void)options, (void)folder;
    return nn_fail(error, NN_UNSUPPORTED, "this build writes no dumps");
}
