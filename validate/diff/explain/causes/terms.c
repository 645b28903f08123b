#include "validate/diff/explain/causes/terms.h"

#include "kernels/registry.h"

static bool is_plain_product(const nn_search *q)
{
    const nn_tensor *x = &q->operands.in[0], *w = &q->operands.in[1];
    if (q->op != &nn_op_batch_matmul || x->shape.rank < 2 || w->shape.rank < 2 ||
        q->operands.params.linear.transpose_x)
        return false;
    size_t rows = q->whole->count / q->whole->channels,
           matrices = nn_span(&w->shape, 0, w->shape.rank - 2);
    return nn_count(x) == rows * nn_last_dim(x) &&
           (matrices == 1 || matrices == nn_span(&x->shape, 0, x->shape.rank - 2));
}

bool nn_open_terms(nn_search *q, nn_terms *t)
{
    const nn_tensor *x = &q->operands.in[0], *w = &q->operands.in[1];
    const nn_estimate *e = q->whole;
    *t = (nn_terms){q, .per_unit = e->format ? 1 : 1 / (double)nn_scale_of(&e->like, 0)};
    if (!q->is_direct || q->compares_bits || !w->data || !q->writes_in_place)
        return false;
    if (q->op == &nn_op_conv_2d || q->op == &nn_op_depthwise_conv_2d) {
        t->has_window = nn_find_window(q, &t->geometry);
        t->depth = q->op == &nn_op_conv_2d ? nn_last_dim(w) : 1;
        t->count = t->geometry.rows.taps * t->geometry.columns.taps * t->depth;
        return t->has_window && e->like.shape.rank == 4;
    }
    t->count = t->depth = q->op == &nn_op_fully_connected ? nn_last_dim(w) : nn_last_dim(x);
    return t->count > 0 && (q->op == &nn_op_fully_connected || is_plain_product(q));
}

double nn_term_input(const nn_terms *t, size_t i, size_t k)
{
    const nn_tensor *x = &t->q->operands.in[0];
    const nn_estimate *e = t->q->whole;
    if (!t->has_window)
        return nn_operand_at(t->q, x, i / e->channels * t->count + k) * t->per_unit;
    const nn_slide *rows = &t->geometry.rows, *columns = &t->geometry.columns;
    nn_pixel out = nn_pixel_at(&e->like.shape, i);
    size_t tap = k / t->depth, groups = nn_last_dim(x) / t->depth;
    int64_t row =
        (int64_t)(out.row * rows->stride + tap / columns->taps * rows->dilation) - rows->before;
    int64_t column =
        (int64_t)(out.column * columns->stride + tap % columns->taps * columns->dilation) -
        columns->before;
    if (row < 0 || column < 0 || row >= (int64_t)rows->cells || column >= (int64_t)columns->cells)
        return 0;
    nn_pixel cell = {out.batch, (size_t)row, (size_t)column,
                     out.channel / (e->channels / groups) * t->depth + k % t->depth};
    return nn_operand_at(t->q, x, nn_pixel_index(&x->shape, cell)) * t->per_unit;
}

size_t nn_term_weight_index(const nn_terms *t, size_t i, size_t k)
{
    const nn_search *q = t->q;
    const nn_tensor *w = &q->operands.in[1];
    size_t channels = q->whole->channels, channel = i % channels;
    if (q->op == &nn_op_depthwise_conv_2d)
        return k * channels + channel;
    if (q->op != &nn_op_batch_matmul)
        return channel * t->count + k;
    size_t size = t->count * channels, first = i / (q->whole->count / (nn_count(w) / size)) * size;
    return first + (q->operands.params.linear.transpose_w ? channel * t->count + k
                                                          : k * channels + channel);
}

double nn_term_weight(const nn_terms *t, size_t i, size_t k)
{
    return nn_operand_at(t->q, &t->q->operands.in[1], nn_term_weight_index(t, i, k));
}
