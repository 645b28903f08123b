#include "kernels/fast/unweighted/rows.h"

#include "kernels/move/plane.h"

/* A group fills the nearest cache, but has enough rows for their sums to go side by side. */
enum {
    GROUP_ELEMENTS = 2048,
    FEWEST_ROWS = 8,
    LONGEST_GROUPED_ROW = 1 << 14,
    FEWEST_TO_SPLIT = 4096
};

typedef struct {
    const nn_loops *loops;
    nn_rows rows;
    nn_float_store store;
    void (*compute)(const nn_row_group *);
    size_t group, room; /* in rows, and the floats of each array */
    size_t rows_per_unit;
} row_plan;

static void transpose(const float *from, size_t from_stride, size_t rows, size_t columns, float *to,
                      size_t to_stride)
{
    const ptrdiff_t size = sizeof(float);
    nn_copy_plane((nn_plane){(unsigned char *)to,
                             (const unsigned char *)from,
                             {columns, size, (ptrdiff_t)to_stride * size},
                             {rows, (ptrdiff_t)from_stride * size, size}},
                  sizeof(float));
}

static nn_status run_rows(const nn_call *c, size_t begin, size_t end)
{
    const row_plan *plan = c->fast_state;
    size_t length = plan->rows.length, stride = plan->rows.stride;
    nn_row_group g = {c, plan->loops, .length = length, .store = plan->store};
    float *memory = c->scratch;
    for (size_t k = 0; k < NN_ROW_ARRAYS; k++, memory += plan->room)
        g.work[k] = memory;
    for (size_t k = 0; k < NN_LENGTH(g.of_row); k++, memory += plan->group)
        g.of_row[k] = memory;
    end = nn_smaller(end * plan->rows_per_unit, plan->rows.count);
    for (g.first = begin * plan->rows_per_unit; g.first < end; g.first += g.rows) {
        const float *x = (const float *)c->in[0]->data + nn_row_start(&plan->rows, g.first);
        float *y = (float *)c->out[0]->data + nn_row_start(&plan->rows, g.first);
        g.rows = nn_smaller(plan->group, end - g.first);
        g.x = stride == 1 ? x : memory;
        g.y = stride == 1 ? y : memory + plan->room;
        if (stride > 1) {
            g.rows = nn_smaller(g.rows, stride - g.first % stride);
            transpose(x, stride, length, g.rows, memory, length);
        }
        plan->compute(&g);
        if (stride > 1)
            transpose(g.y, length, g.rows, length, y, stride);
    }
    return NN_OK;
}

nn_status nn_accept_rows(const nn_setup *s, nn_rows rows, void (*compute)(const nn_row_group *),
                         nn_fast_plan *offer)
{
    row_plan plan = {nn_loops_for(offer->isa), rows, .compute = compute};
    if (!nn_computes_floats(s, NN_ACTIVATION_NONE, &plan.store) || s->math->order.lanes > 1 ||
        rows.count == 0 || rows.length > (size_t)1 << 24) /* which a float still counts */
        return NN_OK;
    plan.group = GROUP_ELEMENTS / rows.length / FEWEST_ROWS * FEWEST_ROWS;
    if (plan.group == 0)
        plan.group = rows.length <= LONGEST_GROUPED_ROW || rows.stride > 1 ? FEWEST_ROWS : 1;
    plan.group = nn_smaller(plan.group, rows.count);
    plan.room = nn_round_up(plan.group * rows.length, NN_WIDEST_VECTOR) + NN_WIDEST_VECTOR;
    plan.rows_per_unit = nn_count(s->in[0]) < FEWEST_TO_SPLIT ? rows.count
                         : rows.count > FEWEST_ROWS           ? FEWEST_ROWS
                                                              : 1;
    size_t arrays = NN_ROW_ARRAYS + (rows.stride > 1 ? 2 : 0);
    offer->run = run_rows;
    offer->units = (rows.count + plan.rows_per_unit - 1) / plan.rows_per_unit;
    offer->scratch_bytes = (arrays * plan.room + 2 * plan.group) * sizeof(float);
    return nn_keep_state(s, &plan, sizeof plan, offer);
}

void nn_combine_rows(const nn_row_group *g, nn_map_kind kind, const float *a, const float *b,
                     float *y)
{
    nn_map map = {kind, {.store = NN_AS_THEY_ARE, .curve = NN_CURVE_EXP}};
    if (y == g->y)
        map.constants.store = g->store;
    nn_map_floats(g->loops, &map, a, b, y, g->rows * g->length);
}

void nn_combine_by_row(const nn_row_group *g, nn_map_kind kind, const float *a, const float *b,
                       float *spare, float *y)
{
    g->loops->spread(b, sizeof *b, g->rows, g->length, spare);
    nn_combine_rows(g, kind, a, spare, y);
}

/* Which NaN or which zero is the peak makes no difference to the exponentials' sum. */
void nn_sum_exponentials(const nn_row_group *g, float beta)
{
    float *const *work = g->work;
    g->loops->find_peaks(g->x, g->rows, g->length, false, g->of_row[0]);
    nn_combine_by_row(g, NN_MAP_SUB, g->x, g->of_row[0], work[2], work[beta != 1]);
    if (beta != 1) {
        g->loops->spread(&beta, sizeof beta, 1, g->rows * g->length, work[2]);
        nn_combine_rows(g, NN_MAP_MUL, work[1], work[2], work[0]);
    }
    nn_combine_rows(g, NN_MAP_CURVE, work[0], work[0], work[1]);
    g->loops->sum_rows(work[1], NULL, false, g->rows, g->length, g->of_row[1]);
}
