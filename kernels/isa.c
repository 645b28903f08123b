#include "kernels/isa.h"

#include "base/os.h"
#include "kernels/fast/targets.h"

const char *nn_isa_name(nn_isa isa)
{
    static const char *const names[NN_ISA_COUNT] = {"auto",   "plain", "portable", "avx2",
                                                    "avx512", "neon",  "neon-dot"};
    return (unsigned)isa < NN_ISA_COUNT ? names[isa] : "unknown";
}

bool nn_isa_runs_here(nn_isa isa)
{
    switch (isa) {
    case NN_ISA_AUTO:
    case NN_ISA_PLAIN:
    case NN_ISA_PORTABLE: return true;
#if NN_X86
    /* Older compilers cannot ask for F16C, which every processor with these two has. */
    case NN_ISA_AVX2: return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
    case NN_ISA_AVX512:
        return __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
               __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512vnni");
#elif NN_ARM64
    case NN_ISA_NEON: return true;
    case NN_ISA_NEON_DOT: return nn_has_arm_dot_product();
#endif
    default: return false;
    }
}

nn_status nn_resolve_isa(nn_isa *isa, nn_error *error)
{
    if (*isa == NN_ISA_AUTO) {
        int best = NN_ISA_COUNT - 1;
        while (!nn_isa_runs_here((nn_isa)best))
            best--;
        *isa = (nn_isa)best;
    }
    if (!nn_isa_runs_here(*isa))
        return nn_fail(error, NN_UNSUPPORTED, "this processor cannot run the %s kernels",
                       nn_isa_name(*isa));
    return NN_OK;
}
