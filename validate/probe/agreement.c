#include "validate/probe/agreement.h"

#include <stdlib.h>

static int by_family(const void *a, const void *b)
{
    const nn_agreement *x = a, *y = b;
    return x->family != y->family ? (int)x->family - (int)y->family : (int)x->type - (int)y->type;
}

static nn_status add(nn_observations list, bool are_fresh, nn_probe_result *r, nn_arena *arena,
                     nn_error *error)
{
    for (size_t i = 0; i < list.count; i++) {
        const nn_observation *o = list.items[i];
        size_t k = 0;
        while (k < r->family_count &&
               (r->families[k].family != o->family || r->families[k].type != o->type))
            k++;
        if (k == r->family_count)
            NN_APPEND(arena, error, r->families, r->family_count,
                      ((nn_agreement){o->family, o->type, o->is_integer}));
        nn_agreement *a = &r->families[k];
        size_t misses = nn_misses(o, &r->profile, are_fresh ? &a->distance : NULL);
        *(are_fresh ? &a->misses : &a->earlier_misses) += misses;
        a->layers += are_fresh;
        a->values += are_fresh ? nn_count(o->actual) : 0;
    }
    return NN_OK;
}

nn_status nn_measure_agreement(nn_observations fitted, nn_observations fresh,
                               nn_probe_result *result, nn_arena *arena, nn_error *error)
{
    result->families = NULL;
    result->family_count = 0;
    result->built_in = NULL;
    NN_TRY(add(fitted, false, result, arena, error));
    NN_TRY(add(fresh, true, result, arena, error));
    if (result->families)
        qsort(result->families, result->family_count, sizeof *result->families, by_family);
    for (size_t k = 0; k < nn_profile_count() && !result->built_in; k++) {
        nn_profile known = nn_profile_at(k);
        if (nn_total_misses(fitted, &known, 1) == 0 && nn_total_misses(fresh, &known, 1) == 0)
            result->built_in = known.name;
    }
    return NN_OK;
}
