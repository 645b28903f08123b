/* Right values along the wrong axes. */
#include "validate/diff/explain/causes/candidate.h"

#include "kernels/registry.h"

bool nn_misread(nn_search *q, const nn_tensor *t, const int *order, bool as_written,
                nn_tensor *misread)
{
    nn_tensor view = {t->type, t->shape, .data = t->data};
    int inverse[NN_MAX_RANK], long_axes = 0, last = -1;
    bool moves = false;
    for (int d = 0; d < t->shape.rank; d++) {
        inverse[order[d]] = d;
        if (!as_written)
            view.shape.dim[d] = t->shape.dim[order[d]];
        if (t->shape.dim[order[d]] > 1) {
            moves = moves || (long_axes++ > 0 && order[d] < last);
            last = order[d];
        }
    }
    if (!moves || nn_tensor_permute(&view, as_written ? order : inverse, misread, q->arena,
                                    q->error) != NN_OK)
        return false;
    misread->shape = t->shape;
    misread->quant = t->quant;
    return true;
}

typedef struct {
    int order[4];
    const char *name;
} axis_order;

/* The element that lands at `place` if the axes are put in this order, or taken to be in it. */
static size_t source_of(const nn_shape *shape, const int *order, bool as_written, size_t place)
{
    size_t at[4], source = 0;
    for (int d = 4; d-- > 0;) {
        int axis = as_written ? order[d] : d;
        at[axis] = place % shape->dim[axis];
        place /= shape->dim[axis];
    }
    for (int d = 0; d < 4; d++) {
        int axis = as_written ? d : order[d];
        source = source * shape->dim[axis] + at[axis];
    }
    return source;
}

static void test_output_order(nn_search *q, const axis_order *o, bool as_written)
{
    nn_estimate *e = nn_draft_of(q, q->sound);
    if (!e)
        return;
    for (size_t i = 0; i < e->count; i++)
        e->at[i] =
            q->whole
                ->at[source_of(&q->whole->like.shape, o->order, as_written, nn_whole_index(q, i))];
    e->multipliers = NULL;
    nn_test_estimate(q, e,
                     as_written ? "writes its output in %s order instead of NHWC"
                                : "transposes its output from %s, though it is NHWC already",
                     o->name);
}

void nn_propose_layout(nn_search *q)
{
    static const axis_order images[] = {{{0, 3, 1, 2}, "NCHW"}, {{0, 2, 1, 3}, "NWHC"}};
    static const axis_order filters[] = {{{0, 3, 1, 2}, "OIHW"}, {{1, 2, 3, 0}, "HWIO"}};
    for (size_t k = 0; k < NN_LENGTH(images); k++)
        for (int as_written = 0; as_written < 2; as_written++) {
            nn_variant variant = q->operands;
            if (q->whole->like.shape.rank == 4)
                test_output_order(q, &images[k], !as_written);
            /* A stack of matrices is no image, and its own flags tell which axes were swapped. */
            if (variant.in[0].shape.rank == 4 && variant.in[0].data &&
                q->op->family != NN_FAMILY_BATCH_MATMUL &&
                nn_misread(q, &q->operands.in[0], images[k].order, as_written, &variant.in[0]))
                nn_test_variant(q, &variant,
                                as_written ? "is given its input in %s order, and reads it as NHWC"
                                           : "reads its NHWC input as %s",
                                images[k].name);
        }
    for (size_t k = 0; k < NN_LENGTH(filters) && q->op->accumulator_at; k++) {
        nn_variant variant = q->operands;
        if (variant.in[1].shape.rank == 4 &&
            nn_misread(q, &q->operands.in[1], filters[k].order, false, &variant.in[1]))
            nn_test_variant(q, &variant, "reads its OHWI weights as %s", filters[k].name);
    }
}

void nn_propose_softmax_axis(nn_search *q)
{
    int rank = q->operands.in[0].shape.rank, own = q->operands.params.axis;
    own += own < 0 ? rank : 0;
    for (int axis = 0; axis < rank && (q->op == &nn_op_softmax || q->op == &nn_op_log_softmax);
         axis++) {
        nn_variant variant = q->operands;
        variant.params.axis = axis;
        if (axis != own)
            nn_test_variant(q, &variant, "normalizes along axis %d instead of %d", axis, own);
    }
}
