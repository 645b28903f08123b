/* The fast kernel of RESIZE_BILINEAR. */
#include "kernels/spatial/resize.h"
#include "kernels/fast/unweighted/plans.h"

typedef struct {
    const nn_loops *loops;
    nn_window_kind kind;
    nn_windows windows; /* what does not depend on the position */
    bool is_split;
} blend_plan;

static void set_weights(float weights[2], nn_blend blend)
{
    weights[0] = (float)(1 - blend.weight);
    weights[1] = (float)blend.weight;
}

static nn_status run_blends(const nn_call *c, size_t begin, size_t end)
{
    const blend_plan *plan = c->fast_state;
    const nn_bilinear_plan *bilinear = c->state;
    const nn_tensor *x = c->in[0], *y = c->out[0];
    size_t height = y->shape.dim[1], width = y->shape.dim[2];
    nn_windows w = plan->windows;
    nn_blended_columns *columns = c->scratch;
    for (size_t k = 0; k < width; k++) {
        nn_blend blend = nn_blend_at(bilinear->method, bilinear->columns, k);
        columns[k].first = blend.low * w.y_step;
        columns[k].step = (blend.high - blend.low) * w.y_step;
        set_weights(columns[k].weights, blend);
    }
    w.blended = columns;
    w.pixels = width;

    size_t line_bytes = x->shape.dim[2] * w.y_step;
    w.column_step = line_bytes - w.y_step;
    end = plan->is_split ? end : y->shape.dim[0] * height;
    for (size_t line = begin; line < end; line++) {
        nn_blend rows = nn_blend_at(bilinear->method, bilinear->rows, line % height);
        w.x = (const unsigned char *)x->data +
              (line / height * x->shape.dim[1] + rows.low) * line_bytes;
        w.y = (unsigned char *)y->data + line * width * w.y_step;
        w.row_step = (rows.high - rows.low) * line_bytes;
        set_weights(w.row_weights, rows);
        nn_apply_windows(plan->loops, plan->kind, &w, x, w.y + (end - line) * width * w.y_step);
    }
    return NN_OK;
}

static bool blends_bytes(const nn_setup *s, blend_plan *plan)
{
    nn_blend_method method = ((const nn_bilinear_plan *)s->state)->method;
    const nn_tensor *x = s->in[0];
    if (s->lane != NN_INTEGER_LANE || !nn_type_in(x->type, NN_BYTES))
        return false;
    plan->kind = method == NN_BLEND_FLOAT32        ? NN_WINDOW_BLEND_BYTES_IN_FLOAT32
                 : method == NN_BLEND_FLOAT32_AREA ? NN_WINDOW_BLEND_BYTES_BY_AREA
                                                   : NN_WINDOW_BLEND_BYTES_IN_INTEGERS;
    plan->windows.flip = nn_flip_of(x);
    plan->windows.store =
        (nn_float_store){(float)nn_types[x->type].min, (float)nn_types[x->type].max};
    if (method == NN_BLEND_10_BITS)
        plan->windows.ties_down_below = (uint32_t)nn_flip_of(x) << 22;
    return true;
}

nn_status nn_plan_bilinear(const nn_setup *s, nn_fast_plan *offer)
{
    const nn_shape *y = &s->out[0]->shape;
    blend_plan plan = {nn_loops_for(offer->isa),
                       NN_WINDOW_BLEND_FLOATS,
                       {.depth = y->dim[3], .rows = 2, .columns = 2},
                       nn_is_worth_splitting(s)};
    bool blends_floats =
        nn_computes_floats(s, NN_ACTIVATION_NONE, &plan.windows.store) && s->math->order.lanes <= 1;
    if (nn_count(s->out[0]) == 0 || y->dim[2] > SIZE_MAX / 4 / sizeof(nn_blended_columns) ||
        (!blends_floats && !blends_bytes(s, &plan)))
        return NN_OK;
    plan.windows.fuses = s->math->mode == NN_MATH_FUSED;
    plan.windows.y_step = y->dim[3] * nn_types[s->in[0]->type].size;
    offer->run = run_blends;
    offer->units = plan.is_split ? y->dim[0] * y->dim[1] : 1;
    offer->scratch_bytes = y->dim[2] * sizeof(nn_blended_columns);
    return nn_keep_state(s, &plan, sizeof plan, offer);
}
