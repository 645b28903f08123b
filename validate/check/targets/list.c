#include "validate/check/target.h"

#include <string.h>

static const nn_target float16 = {
    .name = "float16",
    .summary = "Any back end that runs float layers in float16",
    .evidence = "The limits of IEEE 754's binary16.",
    .rules = "",
    .floats = NN_FORMAT_F16,
};

static const nn_target x86 = {
    .name = "x86",
    .summary = "OpenVINO and ONNX Runtime on an x86 CPU without VNNI",
    .evidence = "The saturation rule reproduces OpenVINO's results on a CPU with AVX2.",
    .rules = "pair-saturation",
    .floats = NN_FORMAT_F32,
};

const nn_target *const nn_targets[] = {
    &nn_target_nnapi,
    &nn_target_qualcomm,
    &nn_target_qualcomm_onnx,
    &nn_target_mediatek,
    &nn_target_ryzen_ai,
    &nn_target_ryzen_ai_xint8,
    &nn_target_ryzen_ai_bf16,
    &nn_target_ethos_u,
    &nn_target_ethos_u85,
    &nn_target_ethos_u_vela3,
    &float16,
    &x86,
    NULL,
};

const nn_target *nn_find_target(const char *name)
{
    for (const nn_target *const *target = nn_targets; *target; target++)
        if (strcmp((*target)->name, name) == 0)
            return *target;
    return NULL;
}
