#include "validate/diff/evidence/products.h"

#include "validate/diff/evidence/allowance.h"

typedef struct {
    double max_error;
    int64_t magnitudes; /* of all sums, or-ed together */
} screening;

static screening screen_values(nn_screened *p, nn_bounds bounds, const double *certain)
{
    const int64_t *sums = p->sums.sums.data;
    const double *multipliers = p->sums.multipliers;
    const nn_tensor actual = *p->actual;
    double zero = nn_zero_point_of(&actual, 0);
    size_t count = nn_count(&actual), channels = p->sums.channels, doubtful = 0;
    screening s = {0};
    for (size_t i = 0; i < count;)
        for (size_t c = 0; c < channels; c++, i++) {
            double v = (double)sums[i] * multipliers[c] + zero;
            v = v > bounds.low ? v : bounds.low;
            v = v < bounds.high ? v : bounds.high;
            double error = fabs((double)nn_int_at(&actual, i) - v);
            s.max_error = error > s.max_error ? error : s.max_error;
            s.magnitudes |= sums[i] < 0 ? ~sums[i] : sums[i];
            p->doubtful[doubtful] = i;
            doubtful += error >= certain[c];
        }
    p->doubtful_count = doubtful;
    return s;
}

static void measure_doubtful(nn_screened *p, nn_bounds bounds, const double *twice)
{
    double zero = nn_zero_point_of(p->actual, 0);
    for (size_t k = 0; k < p->doubtful_count; k++) {
        size_t i = p->doubtful[k], c = i % p->sums.channels;
        double steps = (double)nn_int_at(&p->sums.sums, i) * p->sums.multipliers[c];
        double error = fabs((double)nn_int_at(p->actual, i) -
                            fmin(fmax(steps + zero, bounds.low), bounds.high));
        p->evidence.dump.outside += error > 0.5 + twice[c] + nn_multiplier_error(steps, zero);
        p->evidence.worst = error == p->evidence.largest.max ? i : p->evidence.worst;
    }
}

nn_status nn_screen_products(const nn_layer_call *call, const nn_tensor *actual, nn_arena *arena,
                             nn_screened *p)
{
    *p = (nn_screened){.actual = actual};
    NN_TRY(nn_call_sums(call, NULL, arena, &p->sums));
    NN_CHECK(call->error, nn_count(actual) == nn_count(&p->sums.sums), "the sizes differ");
    nn_bounds bounds = nn_stored_bounds(actual, p->sums.operands.params.activation);
    double zero = nn_zero_point_of(actual, 0), *twice, *certain;
    double widest = nn_multiplier_error(fmax(bounds.high - zero, zero - bounds.low) + 1, zero);
    NN_TRY(nn_sum_allowances(&p->sums, arena, call->error, &twice));
    NN_NEW(arena, call->error, certain, p->sums.channels);
    for (size_t c = 0; c < p->sums.channels; c++) {
        certain[c] = 0.5 - twice[c] - widest;
        nn_raise_distance(&p->evidence.resolution, (nn_distance){true, true, 1 - certain[c]});
    }
    p->doubtful = nn_arena_alloc_raw(arena, nn_count(actual), sizeof *p->doubtful);
    if (!p->doubtful)
        return nn_out_of_memory(call->error);

    screening s = screen_values(p, bounds, certain);
    p->evidence.count = nn_count(actual);
    p->evidence.largest = (nn_distance){true, true, s.max_error};
    for (p->bits = 1; s.magnitudes != 0; s.magnitudes >>= 1)
        p->bits++;
    measure_doubtful(p, bounds, twice);
    return NN_OK;
}

nn_status nn_products_match(const nn_screened *p, const nn_profile *profile, nn_arena *arena,
                            nn_error *error, bool *matches)
{
    const nn_variant *operands = &p->sums.operands;
    const nn_tensor *in[NN_EDITABLE_INPUTS];
    nn_tensor output = operands->out, *out = &output;
    size_t in_count = 0;
    for (size_t i = 0; i < NN_EDITABLE_INPUTS; i++) {
        in[i] = operands->in[i].data ? &operands->in[i] : NULL;
        in_count = in[i] ? i + 1 : in_count;
    }
    nn_operation operation = {p->sums.op, &operands->params, in, &out, in_count, 1};
    nn_method method = {.profile = profile, .isa = NN_ISA_PLAIN};
    nn_step step;
    NN_TRY(nn_prepare(&operation, &method, &step, arena, error));
    if (step.lane != NN_INTEGER_LANE || !step.rescale)
        return nn_fail(error, NN_UNSUPPORTED, "the profile has sums of its own");

    const int64_t *sums = p->sums.sums.data;
    *matches = true;
    for (size_t k = 0; k < p->doubtful_count && *matches; k++) {
        size_t i = p->doubtful[k];
        *matches =
            nn_rescale(step.rescale, i % p->sums.channels, sums[i]) == nn_int_at(p->actual, i);
    }
    return NN_OK;
}
