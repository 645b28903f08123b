/* EINSUM (x...; equation): sums of products over the labels that the output lacks, nested in the
 * order in which they first occur. An axis of size 1 stretches. */
#include "kernels/kernel.h"
#include "kernels/linear/equation.h"

typedef struct {
    size_t size, step[NN_EINSUM_OPERANDS];
} label_walk;

/* The output's labels come first, and then the summed ones, of which there is at least one. */
typedef struct {
    label_walk walk[NN_LABELS + 1];
    int kept, count;
    size_t strips; /* for each output, along the last label */
} einsum_plan;

static nn_status measure_labels(nn_setup *s, const nn_equation *equation, label_walk *labels)
{
    for (int label = 0; label < NN_LABELS; label++)
        labels[label] = (label_walk){.size = 1};
    for (size_t k = 0; k < s->in_count; k++) {
        const nn_shape *x = &s->in[k]->shape;
        for (int d = 0; d < x->rank; d++) {
            label_walk *label = &labels[equation->in[k].label[d]];
            if (x->dim[d] == 1)
                continue;
            NN_REQUIRE(s, label->size == 1 || label->size == x->dim[d],
                       "axis %d of input %zu has size %zu, and its label has %zu elsewhere", d, k,
                       x->dim[d], label->size);
            label->size = x->dim[d];
            label->step[k] += nn_span(x, d + 1, x->rank);
        }
    }
    return NN_OK;
}

static nn_status order_labels(nn_setup *s, const nn_equation *equation, label_walk *labels,
                              einsum_plan *plan)
{
    nn_shape y = {.rank = equation->out.rank};
    for (int d = 0; d < y.rank; d++) {
        plan->walk[d] = labels[equation->out.label[d]];
        y.dim[d] = plan->walk[d].size;
        labels[equation->out.label[d]].size = 1;
    }
    plan->kept = y.rank;
    plan->count = y.rank + 1;
    plan->walk[y.rank].size = plan->strips = 1;
    for (size_t k = 0; k < s->in_count; k++)
        for (int d = 0; d < equation->in[k].rank; d++) {
            label_walk *label = &labels[equation->in[k].label[d]];
            if (label->size == 1)
                continue;
            plan->strips *= plan->walk[plan->count - 1].size;
            if (label->size > 0 && plan->strips > UINT32_MAX / label->size)
                return nn_fail(s->error, NN_LIMIT, "a sum has more terms than the limit of 2^32");
            plan->walk[plan->count++] = *label;
            label->size = 1;
        }
    if (plan->walk[plan->count - 1].size == 0)
        plan->strips = 0;
    return nn_set_output(s, 0, y);
}

static nn_status prepare_einsum(nn_setup *s)
{
    int ranks[NN_EINSUM_OPERANDS];
    for (size_t k = 0; k < s->in_count; k++) {
        NN_REQUIRE(s, s->in[k], "input %zu is missing", k);
        NN_TRY(nn_require_same_type(s, s->in[k], s->out[0]));
        ranks[k] = s->in[k]->shape.rank;
    }
    nn_equation equation;
    label_walk labels[NN_LABELS];
    einsum_plan *plan;
    NN_REQUIRE(s, s->params->linear.equation, "it has no equation");
    NN_TRY(nn_parse_equation(s->params->linear.equation, ranks, s->in_count, &equation, s->error));
    NN_TRY(measure_labels(s, &equation, labels));
    NN_NEW(s->arena, s->error, plan, 1);
    s->state = plan;
    return order_labels(s, &equation, labels, plan);
}

/* Blocks lie along the last summed label, in an input where that is an axis of its own. */
static size_t einsum_factors(const nn_setup *s, nn_factor *list)
{
    const einsum_plan *plan = s->state;
    const label_walk *last = &plan->walk[plan->count - 1];
    if (s->in_count != 2 || last->size < 2)
        return 0;
    for (size_t k = 0; k < 2; k++) {
        size_t plane = last->size * last->step[k];
        bool is_axis = plane > 0 && nn_count(s->in[k]) % plane == 0;
        list[k] = is_axis ? (nn_factor){k, last->size, last->step[k]} : (nn_factor){k, 1, 1};
    }
    return 2;
}

/* Moves the strips to position `index` among the labels from `first` up to but excluding `end`. */
static void advance(const nn_call *c, int first, int end, size_t index, nn_strip *strips)
{
    const einsum_plan *plan = c->state;
    for (int d = end - 1; d >= first; d--) {
        for (size_t k = 0; k < c->in_count; k++)
            strips[k].first += index % plan->walk[d].size * plan->walk[d].step[k];
        index /= plan->walk[d].size;
    }
}

static void add_products(const nn_call *c, const nn_strip *strips, size_t count, nn_sum *sum)
{
    if (c->in_count == 2) {
        nn_sum_dot(sum, strips[0], strips[1], count);
        return;
    }
    for (size_t n = 0; n < count; n++) {
        nn_real product = nn_exact(1);
        for (size_t k = 0; k < c->in_count; k++)
            product = nn_mul(c->math, product,
                             nn_real_at(strips[k].tensor, strips[k].first + n * strips[k].stride));
        nn_sum_add(sum, product);
    }
}

static nn_real einsum_at(const nn_call *c, size_t i)
{
    const einsum_plan *plan = c->state;
    const label_walk *last = &plan->walk[plan->count - 1];
    nn_sum sum;
    nn_sum_start_products(&sum, c->math);
    for (size_t n = 0; n < plan->strips; n++) {
        nn_strip strips[NN_EINSUM_OPERANDS];
        for (size_t k = 0; k < c->in_count; k++)
            strips[k] = (nn_strip){c->in[k], 0, last->step[k]};
        advance(c, 0, plan->kept, i, strips);
        advance(c, plan->kept, plan->count - 1, n, strips);
        add_products(c, strips, last->size, &sum);
    }
    return nn_sum_total(&sum);
}

const nn_op nn_op_einsum = {
    .name = "EINSUM",
    .inputs = {1, NN_EINSUM_OPERANDS},
    .types = NN_FLOATS | NN_QUANTIZED | NN_BIT(NN_I32) | NN_BIT(NN_I64),
    .family = NN_FAMILY_OTHER,
    .prepare = prepare_einsum,
    .factors = einsum_factors,
    .real_at = einsum_at,
};
