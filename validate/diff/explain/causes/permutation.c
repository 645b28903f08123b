/* A TRANSPOSE that takes its axes in another order. */
#include "kernels/registry.h"
#include "validate/diff/explain/causes/candidate.h"

#include <stdio.h>

static void swap_axes(int *order, int a, int b)
{
    int kept = order[a];
    order[a] = order[b];
    order[b] = kept;
}

/* The next permutation in lexicographic order, if there is one. */
static bool next_order(int *order, int rank)
{
    int k = rank - 2, last = rank - 1;
    while (k >= 0 && order[k] > order[k + 1])
        k--;
    if (k < 0)
        return false;
    while (order[last] < order[k])
        last--;
    swap_axes(order, k, last);
    for (int a = k + 1, b = rank - 1; a < b; a++, b--)
        swap_axes(order, a, b);
    return true;
}

static void list_ints(const int *values, int count, char *text, size_t size)
{
    size_t used = 0;
    for (int k = 0; k < count && used < size; k++)
        used += (size_t)snprintf(text + used, size - used, "%s%d", k > 0 ? "," : "", values[k]);
}

/* Whether an order of the axes puts a few values where the dump has them. */
static bool places_some(const nn_search *q, const int *order)
{
    const nn_tensor *x = &q->operands.in[0];
    for (size_t k = 0; k < 16; k++) {
        size_t place = (size_t)((nn_noise_at(7, k) + 1) / 2 * (double)q->sound->count),
               rest = place, source = 0;
        for (int d = x->shape.rank; d-- > 0;) {
            source +=
                rest % x->shape.dim[order[d]] * nn_span(&x->shape, order[d] + 1, x->shape.rank);
            rest /= x->shape.dim[order[d]];
        }
        double y = nn_stored_at(q->actual, place);
        if (!(fabs(nn_stored_at(x, source) - y) <= fabs(y) / 128))
            return false;
    }
    return true;
}

void nn_propose_permutation(nn_search *q)
{
    enum { MOST_AXES = 6 };
    const nn_tensor *given = &q->operands.in[1];
    int rank = q->operands.in[0].shape.rank, order[MOST_AXES], own[MOST_AXES];
    if (q->op != &nn_op_transpose || !q->actual || !given->data || rank > MOST_AXES ||
        nn_count(given) != (size_t)rank)
        return;
    for (int d = 0; d < rank; d++) {
        order[d] = d;
        own[d] = (int)nn_int_at(given, (size_t)d);
    }
    do {
        char ours[32], theirs[32];
        int32_t words[MOST_AXES];
        nn_variant variant = q->operands;
        for (int d = 0; d < rank; d++)
            words[d] = order[d];
        variant.in[1] = (nn_tensor){NN_I32, given->shape, .data = words};
        list_ints(own, rank, ours, sizeof ours);
        list_ints(order, rank, theirs, sizeof theirs);
        if (places_some(q, order))
            nn_test_variant(q, &variant, "takes its permutation as (%s) instead of (%s)", theirs,
                            ours);
    } while (next_order(order, rank));
}
