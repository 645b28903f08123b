/* The integer LSTM with int8 inputs. The plain kernel runs, with these steps. */
#include "kernels/fast/recurrent/matrix.h"
#include "kernels/fast/recurrent/plans.h"
#include "kernels/fast/weighted/dynamic_range.h"
#include "kernels/recurrent/lstm_integer.h"

typedef struct {
    nn_vector_matrix matrix;
    nn_scaling scaling;
} scaled_matrix;

typedef struct {
    scaled_matrix *by_place[NN_LSTM_PROJECTION + 1]; /* in the cell's block */
    const nn_loops *loops;
    nn_scaling kept, added, hidden;
    size_t spare_at;
} integer_cells_plan;

static void weigh_packed(const nn_call *c, const nn_lstm_product *p, int64_t *results)
{
    const integer_cells_plan *plan = c->fast_state;
    const scaled_matrix *m = plan->by_place[p->weights];
    const nn_loops *loops = m->matrix.loops;
    const nn_tensor *v = p->vector.tensor;
    char *spare = (char *)c->scratch + plan->spare_at;
    const int8_t *bytes = (const int8_t *)v->data + p->vector.first;
    int32_t zero = v->quant.zero_point;
    if (v->type == NN_I16) { /* what is projected, which fits a byte but for its zero point */
        int8_t *narrowed = (int8_t *)spare + nn_spare_bytes_for(&m->matrix);
        zero = -((const nn_integer_lstm *)c->state)->hidden_zero_point;
        for (size_t i = 0; i < m->matrix.terms; i++)
            narrowed[i] = (int8_t)(((const int16_t *)v->data)[i] + zero);
        bytes = narrowed;
    }
    const int32_t *sums = nn_weigh_bytes(&m->matrix, bytes, zero, spare);
    const int32_t *bias = p->bias ? p->bias->data : NULL;
    for (size_t i = 0; i < m->matrix.outputs; i++)
        results[i] = bias ? nn_wrap((int64_t)sums[i] + bias[i], 32) : sums[i];
    loops->scale_longs(&m->scaling, 0, results, m->matrix.outputs);
}

static void activate_in_vectors(const nn_call *c, int16_t *values, size_t count, bool is_tanh,
                                int fraction_bits)
{
    if (((const nn_integer_lstm *)c->state)->is_micro)
        nn_plain_lstm_steps.activate(c, values, count, is_tanh, fraction_bits);
    else
        ((const integer_cells_plan *)c->fast_state)
            ->loops->open_gates(values, count, is_tanh, fraction_bits);
}

static void scale_in_vectors(const nn_call *c, const nn_multiplier *m, int64_t *values,
                             size_t count)
{
    const integer_cells_plan *plan = c->fast_state;
    const nn_integer_lstm *lstm = c->state;
    plan->loops->scale_longs(m == &lstm->kept    ? &plan->kept
                             : m == &lstm->added ? &plan->added
                                                 : &plan->hidden,
                             0, values, count);
}

static nn_status run_integer_cells(const nn_call *c, size_t begin, size_t end)
{
    _Static_assert((int)NN_LSTM_SLACK >= (int)NN_LONG_RUN, "the loops work on whole vectors");
    static const nn_lstm_steps steps = {weigh_packed, activate_in_vectors, scale_in_vectors};
    return nn_run_integer_lstm_with(c, begin, end, &steps);
}

static const nn_multiplier *scaling_at(const nn_integer_lstm *lstm, size_t place)
{
    if (place == NN_LSTM_PROJECTION)
        return &lstm->projection;
    if (place < NN_LSTM_RECURRENT_WEIGHTS)
        return &lstm->gates[place].input;
    return place < NN_LSTM_PEEPHOLES ? &lstm->gates[place - NN_LSTM_RECURRENT_WEIGHTS].recurrent
                                     : NULL;
}

static bool suits_integer_cells(const nn_setup *s)
{
    const nn_tensor *const *block = s->in + 1;
    bool suits = s->lane == NN_INTEGER_LANE && s->in[0]->type == NN_I8 &&
                 block[NN_LSTM_OUTPUT_STATE]->type == NN_I8 && nn_sums_wrap(s->profile);
    for (size_t place = 0; suits && place <= NN_LSTM_PROJECTION_BIAS; place++) {
        const nn_tensor *t = nn_unless_empty(block[place]);
        if (t && scaling_at(s->state, place))
            suits = t->type == NN_I8 && t->quant.zero_point == 0 && t->quant.channels == 0 &&
                    nn_can_pack((nn_weight_rows){&t, 1}, true);
        else if (t && place >= NN_LSTM_BIASES)
            suits = t->type == NN_I32;
    }
    return suits;
}

nn_status nn_plan_integer_cells(const nn_setup *s, nn_fast_plan *offer)
{
    integer_cells_plan plan = {.loops = nn_loops_for(offer->isa),
                               .spare_at = nn_round_up(s->scratch_bytes, NN_ALIGNMENT)};
    size_t spare_bytes = 0;
    if (s->op->int_run != nn_run_integer_lstm || !suits_integer_cells(s))
        return NN_OK;
    for (size_t place = 0; place < NN_LENGTH(plan.by_place); place++) {
        const nn_tensor *t = nn_unless_empty(s->in[1 + place]);
        const nn_multiplier *scaling = scaling_at(s->state, place);
        if (!t || !scaling)
            continue;
        NN_NEW(s->arena, s->error, plan.by_place[place], 1);
        scaled_matrix *m = plan.by_place[place];
        NN_TRY(
            nn_pack_matrix(s, offer->isa, (nn_weight_rows){&t, 1, 0, t->shape.dim[0]}, &m->matrix));
        NN_TRY(nn_plan_scaling(s, scaling, 1, 0x1p31, &m->scaling));
        spare_bytes = nn_larger(spare_bytes, nn_spare_bytes_for(&m->matrix) + m->matrix.terms);
    }
    const nn_integer_lstm *lstm = s->state;
    NN_TRY(nn_plan_scaling(s, &lstm->kept, 1, 0x1p30, &plan.kept));
    NN_TRY(nn_plan_scaling(s, &lstm->added, 1, 0x1p30, &plan.added));
    NN_TRY(nn_plan_scaling(s, &lstm->hidden, 1, 0x1p30, &plan.hidden));
    offer->run = run_integer_cells;
    offer->units = s->units;
    offer->scratch_bytes = plan.spare_at + spare_bytes;
    return nn_keep_state(s, &plan, sizeof plan, offer);
}
