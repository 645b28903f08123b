/* An attention that sees only its latest keys, or another number of them than its window. A device
 * with a fixed buffer has such a window, of any size, and it shows only once the text is longer. */
#include "kernels/attention/causal_attention.h"
#include "kernels/registry.h"
#include "validate/diff/explain/causes/candidate.h"

static nn_variant with_window(const nn_search *q, size_t window)
{
    nn_variant variant = q->operands;
    variant.params.attention.window = (int)window;
    return variant;
}

static double squares_with(nn_search *q, size_t window)
{
    nn_arena scratch = {0}, *arena = q->arena;
    nn_variant variant = with_window(q, window);
    q->arena = &scratch;
    const nn_estimate *e = nn_recompute(q, &variant);
    double squares = e ? nn_excess_squares(e, q->actual) : INFINITY;
    q->arena = arena;
    nn_arena_free(&scratch);
    return squares;
}

static size_t longest_sequence(const nn_tensor *lengths)
{
    int64_t longest = 0;
    for (size_t i = 0; i < nn_count(lengths); i++)
        longest = nn_int_at(lengths, i) > longest ? nn_int_at(lengths, i) : longest;
    return longest < INT32_MAX ? (size_t)longest : 0;
}

/* The error grows with the number of keys that are wrongly in or out, so an even scan is refined
 * around its best. */
void nn_propose_attention_window(nn_search *q)
{
    enum { SCANNED = 24 };
    if (q->op != &nn_op_causal_attention || !q->is_direct ||
        q->operands.params.attention.sees_later)
        return;
    size_t length = longest_sequence(&q->operands.in[NN_ATTENTION_LENGTHS]);
    size_t low = 1, high = length, best = 0;
    double least = INFINITY;
    for (size_t stride = 0; stride != 1 && low < high && !nn_search_is_over(q);) {
        stride = (high - low + SCANNED - 1) / SCANNED;
        for (size_t window = low; window < high && least > 0; window += stride) {
            double squares = squares_with(q, window);
            best = squares < least ? window : best;
            least = fmin(least, squares);
        }
        low = best > low + 2 * stride ? best - 2 * stride : low;
        high = best + 2 * stride < high ? best + 2 * stride : high;
    }
    int own = q->operands.params.attention.window;
    nn_variant variant = with_window(q, best);
    if (best > 0 && own <= 0)
        nn_test_variant(q, &variant, "has a window of %zu keys, and the model has none", best);
    else if (best > 0)
        nn_test_variant(q, &variant, "takes its window as %zu instead of %d", best, own);
}
