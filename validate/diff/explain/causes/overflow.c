/* Too little range: float16 ends at 65,504. */
#include "kernels/registry.h"
#include "validate/diff/explain/causes/candidate.h"

void nn_propose_float16_overflow(nn_search *q)
{
    double largest = nn_largest_finite(NN_FORMAT_F16);
    nn_estimate *e = q->actual && q->sound->format ? nn_draft_of(q, q->sound) : NULL;
    size_t overflowed = 0;
    for (size_t i = 0; e && i < e->count; i++) {
        double y = nn_stored_at(q->actual, i);
        /* A sum can overflow on its way to a small result. Its bound tells its terms' magnitudes.
         */
        double reach = e->terms > 0 ? nn_magnitude_at(e, i) : 0;
        if ((isfinite(y) && fabs(y) != largest) || !nn_is_outside(e, i, y) ||
            fmax(reach, fabs(e->at[i].value)) <= largest)
            continue;
        e->at[i].error = INFINITY;
        overflowed++;
    }
    if (overflowed > 0)
        nn_test_estimate(q, e, "overflows float16, whose largest value is 65,504, in %s values",
                         nn_grouped(overflowed).text);
}

static const nn_estimate *results_in(nn_search *q, nn_format format)
{
    nn_profile profile = *q->profile;
    nn_variant variant = q->operands;
    profile.real.product = profile.real.accumulator = variant.precision = format;
    variant.profile = &profile;
    const nn_estimate *e = nn_estimate_of_results(q, &variant);
    return e && e->count == q->sound->count ? e : NULL;
}

static bool is_near(double a, double b)
{
    return a == b || (!isfinite(a) && !isfinite(b)) || fabs(a - b) <= 0x1p-7 * fabs(b);
}

/* A sum of squares can overflow and leave a finite result, as a variance does. The values that
 * float16 changes, and a format of its precision with float32's range does not, are those. */
void nn_propose_inner_overflow(nn_search *q)
{
    const nn_tensor *x = &q->operands.in[0];
    double squares = 0;
    for (size_t i = 0,
                count = q->is_direct && q->sound->format && q->op->family > NN_FAMILY_BATCH_MATMUL
                            ? nn_count(x)
                            : 0;
         i < count; i++)
        squares += pow(nn_operand_at(q, x, i), 2);
    /* An exponential overflows from 11.09 on. */
    const nn_estimate *half = squares > 11 * 11 ? results_in(q, NN_FORMAT_F16) : NULL;
    const nn_estimate *ranged = half ? results_in(q, NN_FORMAT_TF32) : NULL;
    nn_estimate *e = ranged ? nn_draft_of(q, q->sound) : NULL;
    size_t overflowed = 0;
    for (size_t i = 0; e && i < e->count; i++) {
        double y = nn_stored_at(q->actual, i), with = half->at[i].value,
               without = ranged->at[i].value;
        if (!is_near(y, with) || with == without ||
            (fabs(without) < 0x1p-10 && fabs(with) < 0x1p-10))
            continue;
        overflowed += !is_near(with, without);
        e->at[i].error = INFINITY;
    }
    if (overflowed > 0)
        nn_test_estimate(q, e,
                         "overflows float16 on its way, whose largest value is 65,504, which gives "
                         "%s values as they are dumped",
                         nn_grouped(overflowed).text);
}

/* A softmax that does not subtract its row's maximum first. The row's sum is then infinite, which
 * leaves NaN and zeros. */
void nn_propose_unshifted_softmax(nn_search *q)
{
    const nn_tensor *x = &q->operands.in[0];
    int axis = q->operands.params.axis;
    nn_estimate *e = q->op == &nn_op_softmax && q->is_direct && q->sound->format &&
                             nn_count(x) == q->sound->count &&
                             (axis == -1 || axis == x->shape.rank - 1)
                         ? nn_draft_of(q, q->sound)
                         : NULL;
    size_t length = nn_last_dim(x), rows = 0;
    for (size_t start = 0; e && start < e->count; start += length) {
        double sum = 0;
        for (size_t i = start; i < start + length; i++)
            sum += exp(q->operands.params.beta * nn_operand_at(q, x, i));
        bool overflows = sum > nn_largest_finite(NN_FORMAT_F16), is_lost = true;
        for (size_t i = start; i < start + length; i++)
            is_lost = is_lost && !(nn_stored_at(q->actual, i) > 0);
        rows += overflows && is_lost;
        /* Each exponential is rounded, in the sum too, and the smallest are subnormal. */
        for (size_t i = start; i < start + length; i++)
            e->at[i].error +=
                overflows && is_lost ? INFINITY : 0x1p-10 * e->at[i].value + 0x1p-24 / sum;
    }
    if (rows > 0)
        nn_test_estimate(q, e,
                         "does not subtract each row's maximum, so its exponentials overflow "
                         "float16 in %zu row%s",
                         rows, rows == 1 ? "" : "s");
}
