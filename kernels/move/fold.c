#include "kernels/move/fold.h"

#include "kernels/lanes.h"

#include <float.h>

void nn_fold_start(nn_fold *fold, const nn_call *c)
{
    fold->call = c;
    fold->is_plain = nn_is_plain(c->in[0]) && nn_is_plain(c->out[0]);
    fold->count = 0;
    nn_sum_start(&fold->sum, c->math);
}

static int64_t combined_integers(nn_combiner combiner, int64_t a, int64_t b)
{
    switch (combiner) {
    case NN_COMBINE_ADD: return nn_wrapping_add(a, b);
    case NN_COMBINE_MUL: return nn_wrapping_mul(a, b);
    case NN_COMBINE_MAX: return a > b ? a : b;
    default: return a < b ? a : b;
    }
}

static nn_real combined_reals(const nn_call *c, nn_real a, nn_real b)
{
    switch (c->params->move.combiner) {
    case NN_COMBINE_ADD: return nn_add(c->math, a, b);
    case NN_COMBINE_MUL: return nn_mul(c->math, a, b);
    case NN_COMBINE_MAX: return nn_max(a, b);
    default: return nn_min(a, b);
    }
}

void nn_fold_take(nn_fold *fold, const nn_tensor *t, size_t i)
{
    nn_combiner combiner = fold->call->params->move.combiner;
    bool is_first = fold->count++ == 0;
    if (fold->is_plain)
        fold->whole =
            is_first ? nn_int_at(t, i) : combined_integers(combiner, fold->whole, nn_int_at(t, i));
    else if (combiner == NN_COMBINE_ADD)
        nn_sum_add(&fold->sum, nn_real_at(t, i));
    else
        fold->real =
            is_first ? nn_real_at(t, i) : combined_reals(fold->call, fold->real, nn_real_at(t, i));
}

static double largest_finite(nn_type type)
{
    return type == NN_F16    ? 65504
           : type == NN_BF16 ? 0x1.fep127
           : type == NN_F64  ? DBL_MAX
                             : FLT_MAX;
}

static void take_identity(nn_fold *fold, nn_combiner combiner)
{
    nn_type type = fold->call->in[0]->type;
    fold->whole = combiner == NN_COMBINE_MUL;
    fold->real = nn_exact((double)fold->whole);
    if (combiner == NN_COMBINE_MAX || combiner == NN_COMBINE_MIN) {
        fold->whole = combiner == NN_COMBINE_MAX ? nn_types[type].min : nn_types[type].max;
        fold->real = nn_exact((combiner == NN_COMBINE_MAX ? -1 : 1) * largest_finite(type));
    }
}

void nn_fold_store(nn_fold *fold, size_t i)
{
    const nn_call *c = fold->call;
    nn_combiner combiner = c->params->move.combiner;
    if (fold->count == 0)
        take_identity(fold, combiner);
    if (fold->is_plain)
        nn_store_int(c->out[0], i, nn_wrap_to(c->out[0]->type, fold->whole));
    else
        nn_store_real(c->math, c->out[0], i,
                      combiner == NN_COMBINE_ADD ? nn_sum_total(&fold->sum) : fold->real);
}

void nn_fold_update(const nn_call *c, size_t to, const nn_tensor *updates, size_t from)
{
    nn_tensor *y = c->out[0];
    if (nn_is_plain(y) && nn_is_plain(updates)) {
        int64_t value =
            combined_integers(c->params->move.combiner, nn_int_at(y, to), nn_int_at(updates, from));
        nn_store_int(y, to, nn_wrap_to(y->type, value));
    } else {
        nn_store_real(c->math, y, to,
                      combined_reals(c, nn_real_at(y, to), nn_real_at(updates, from)));
    }
}

void nn_fold_copy_input(const nn_call *c)
{
    const nn_tensor *x = c->in[0];
    nn_tensor *y = c->out[0];
    bool plain = nn_is_plain(x) && nn_is_plain(y);
    if (plain)
        nn_move(c->math, y, 0, x, 0, nn_count(y));
    for (size_t i = 0, count = plain ? 0 : nn_count(y); i < count; i++)
        nn_store_real(c->math, y, i, nn_real_at(x, i));
}
