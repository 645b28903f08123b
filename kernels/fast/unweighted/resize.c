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

/* One by one, as in the plain kernel, but with the positions worked out once. */
static void blend_shorts(const nn_windows *w, nn_blend_method method)
{
    bool by_area = method == NN_BLEND_FLOAT32_AREA,
         is_exact = method == NN_BLEND_10_BITS || method == NN_BLEND_11_BITS;
    for (size_t pixel = 0; pixel < w->pixels; pixel++) {
        const nn_blended_columns *columns = &w->blended[pixel];
        const int16_t *cells[4];
        float down[4], across[4];
        for (size_t k = 0; k < 4; k++) {
            size_t row = by_area ? k / 2 : k % 2, column = by_area ? k % 2 : k / 2;
            cells[k] =
                (const void *)(w->x + row * w->row_step + columns->first + column * columns->step);
            down[k] = w->row_weights[row];
            across[k] = columns->weights[column];
        }
        int16_t *y = (void *)(w->y + pixel * w->y_step);
        for (size_t n = 0; n < w->depth; n++) {
            double exact = 0;
            float sum = 0;
            for (size_t k = 0; k < 4; k++) {
                float x = cells[k][n];
                if (is_exact)
                    exact += (double)x * down[k] * across[k];
                else
                    sum += by_area ? x * (down[k] * across[k]) : x * down[k] * across[k];
            }
            double whole = !is_exact                    ? sum + 0.5F
                           : method == NN_BLEND_10_BITS ? exact + copysign(0.5, exact)
                                                        : floor(exact + 0.5);
            y[n] = (int16_t)nn_clamp_int((int64_t)whole, INT16_MIN, INT16_MAX);
        }
    }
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
        if (x->type == NN_I16)
            blend_shorts(&w, bilinear->method);
        else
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
        (!blends_floats && !blends_bytes(s, &plan) &&
         (s->lane != NN_INTEGER_LANE || s->in[0]->type != NN_I16)))
        return NN_OK;
    plan.windows.fuses = s->math->mode == NN_MATH_FUSED;
    plan.windows.y_step = y->dim[3] * nn_types[s->in[0]->type].size;
    offer->run = run_blends;
    offer->units = plan.is_split ? y->dim[0] * y->dim[1] : 1;
    offer->scratch_bytes = y->dim[2] * sizeof(nn_blended_columns);
    return nn_keep_state(s, &plan, sizeof plan, offer);
}
