#include "kernels/recurrent/lstm_integer.h"

#include "quant/fixed_point.h"
#include "quant/table.h"

#include <string.h>

/* One batch item's vectors. */
typedef struct {
    const nn_lstm_steps *steps;
    nn_tensor h;
    int16_t *cell, *gates, *hidden;
    int64_t *first, *second; /* two terms for each unit or output */
    size_t units, row;
} item_memory;

static void weigh(const nn_call *c, const nn_lstm_product *p, int64_t *results)
{
    const nn_tensor *weights = c->in[1 + p->weights];
    size_t depth = nn_last_dim(weights);
    for (size_t row = 0; row < weights->shape.dim[0]; row++) {
        nn_int_sum sum =
            nn_int_sum_start(c->profile, c->in[0]->type, p->bias ? nn_int_at(p->bias, row) : 0);
        nn_int_sum_dot(&sum, p->vector, (nn_strip){weights, row * depth, 1}, depth);
        results[row] = nn_scale(nn_int_sum_total(&sum), p->scaling);
    }
}

static void scale(const nn_call *c, const nn_multiplier *m, int64_t *values, size_t count)
{
    (void)c;
    for (size_t i = 0; i < count; i++)
        values[i] = nn_scale(values[i], m);
}

static int64_t within_32_bits(int64_t value)
{
    return nn_clamp_int(value, INT32_MIN, INT32_MAX);
}

static void normalize(const nn_lstm_gate *gate, const nn_gate_scaling *scaling, int16_t *z,
                      size_t units)
{
    const int64_t one = 1 << NN_NORM_FRACTION_BITS, count = (int64_t)units;
    int64_t sum = 0, squares = 0;
    if (count < 1)
        return;
    for (size_t i = 0; i < units; i++) {
        sum += z[i];
        squares += (int64_t)z[i] * z[i];
    }
    int64_t mean = sum * one / count;
    int64_t variance = (squares * (one * one / count) - mean * mean) / (one * one);
    nn_multiplier factor = nn_fixed_inverse_sqrt(variance < 1 ? scaling->least_variance : variance);
    for (size_t i = 0; i < units; i++) {
        int64_t weighted = nn_scale(z[i] * one - mean, &factor) * nn_int_at(gate->norm_weights, i) +
                           nn_int_at(gate->bias, i);
        z[i] =
            nn_saturate16(nn_scale(nn_shift_away(weighted, NN_NORM_FRACTION_BITS), &scaling->norm));
    }
}

static int16_t logistic_of(const nn_integer_lstm *lstm, int16_t a)
{
    return nn_saturate16(lstm->is_micro ? nn_table_logistic(3 * (int64_t)a) : nn_logistic16(a));
}

static int16_t tanh_of(const nn_integer_lstm *lstm, int16_t a, int fraction_bits)
{
    if (!lstm->is_micro)
        return nn_tanh16(a, fraction_bits);
    int64_t scaled = (int64_t)a * (3 << NN_GATE_FRACTION_BITS) + (1 << (fraction_bits - 1));
    return nn_saturate16(nn_table_tanh(nn_shift_floor(scaled, fraction_bits)));
}

static void activate(const nn_call *c, int16_t *values, size_t count, bool is_tanh,
                     int fraction_bits)
{
    for (size_t i = 0; i < count; i++)
        values[i] = (int16_t)(is_tanh ? tanh_of(c->state, values[i], fraction_bits)
                                      : logistic_of(c->state, values[i]));
}

const nn_lstm_steps nn_plain_lstm_steps = {weigh, activate, scale};

static const int16_t *compute_gate(const nn_call *c, const item_memory *m, size_t index)
{
    const nn_integer_lstm *lstm = c->state;
    const nn_gate_scaling *scaling = &lstm->gates[index];
    nn_lstm_gate gate = nn_lstm_gate_of(c->in + 1, (int)index);
    nn_strip x = {c->in[0], m->row * nn_last_dim(c->in[0]), 1}, h = {&m->h, 0, 1};
    const nn_tensor *bias = gate.norm_weights ? NULL : gate.bias;
    int16_t *z = m->gates + index * m->units;

    m->steps->weigh(c, &(nn_lstm_product){NN_LSTM_WEIGHTS + index, x, bias, &scaling->input},
                    m->first);
    m->steps->weigh(
        c, &(nn_lstm_product){NN_LSTM_RECURRENT_WEIGHTS + index, h, NULL, &scaling->recurrent},
        m->second);
    for (size_t i = 0; i < m->units; i++)
        z[i] = nn_saturate16(nn_saturate16(m->first[i]) + (lstm->is_micro
                                                               ? nn_saturate16(m->second[i])
                                                               : within_32_bits(m->second[i])));
    for (size_t i = 0; gate.peephole && i < m->units; i++) {
        int64_t term = nn_scale(nn_int_at(gate.peephole, i) * m->cell[i], &scaling->peephole);
        z[i] = nn_saturate16(z[i] + within_32_bits(term));
    }
    if (gate.norm_weights)
        normalize(&gate, scaling, z, m->units);
    m->steps->activate(c, z, m->units, index == NN_CELL_GATE, NN_GATE_FRACTION_BITS);
    return z;
}

static int64_t clipped(int64_t value, int64_t limit)
{
    return limit > 0 ? nn_clamp_int(value, -limit, limit) : value;
}

static void update_cell_state(const nn_call *c, const item_memory *m)
{
    const nn_integer_lstm *lstm = c->state;
    bool coupled = !nn_lstm_gate_of(c->in + 1, NN_INPUT_GATE).weights;
    const int16_t *forget = compute_gate(c, m, NN_FORGET_GATE);
    const int16_t *input = coupled ? forget : compute_gate(c, m, NN_INPUT_GATE);
    const int16_t *update = compute_gate(c, m, NN_CELL_GATE);
    for (size_t i = 0; i < m->units; i++) {
        m->first[i] = (int64_t)forget[i] * m->cell[i];
        m->second[i] = (int64_t)(coupled ? INT16_MAX - forget[i] : input[i]) * update[i];
    }
    m->steps->scale(c, &lstm->kept, m->first, m->units);
    m->steps->scale(c, &lstm->added, m->second, m->units);
    for (size_t i = 0; i < m->units; i++)
        m->cell[i] = nn_saturate16(clipped(m->first[i] + m->second[i], lstm->cell_limit));
}

static void project(const nn_call *c, item_memory *m)
{
    const nn_integer_lstm *lstm = c->state;
    const nn_tensor *bias = nn_unless_empty(c->in[1 + NN_LSTM_PROJECTION_BIAS]);
    nn_tensor hidden = {NN_I16, NN_SHAPE(m->units), .data = m->hidden};
    m->steps->weigh(
        c, &(nn_lstm_product){NN_LSTM_PROJECTION, {&hidden, 0, 1}, bias, &lstm->projection},
        m->first);
    for (size_t i = 0; i < nn_count(&m->h); i++) {
        int64_t y = within_32_bits(m->first[i]);
        /* As in LiteRT, the limit holds for stored values, whatever their zero point. */
        nn_store_int(&m->h, i, clipped(y + m->h.quant.zero_point, lstm->projection_limit));
    }
}

static void update_output_state(const nn_call *c, item_memory *m)
{
    const nn_integer_lstm *lstm = c->state;
    const nn_tensor *projection = nn_unless_empty(c->in[1 + NN_LSTM_PROJECTION]);
    int64_t zero = lstm->hidden_zero_point;
    const int16_t *output = compute_gate(c, m, NN_OUTPUT_GATE);
    memcpy(m->hidden, m->cell, m->units * sizeof *m->cell);
    m->steps->activate(c, m->hidden, m->units, true, lstm->cell_fraction_bits);
    for (size_t i = 0; i < m->units; i++)
        m->first[i] = (int64_t)output[i] * m->hidden[i];
    m->steps->scale(c, &lstm->hidden, m->first, m->units);
    for (size_t i = 0; i < m->units; i++) {
        int64_t hidden = nn_saturate16(m->first[i]);
        /* Before a projection LiteRT gives the zero point the opposite sign. */
        if (projection)
            m->hidden[i] = (int16_t)nn_clamp_int(hidden, INT8_MIN + zero, INT8_MAX + zero);
        else
            nn_store_int(&m->h, i, hidden + zero);
    }
    if (projection)
        project(c, m);
}

static void run_item(const nn_call *c, size_t item, const nn_lstm_steps *steps)
{
    const nn_sequence *sequence = &((const nn_integer_lstm *)c->state)->sequence;
    const nn_tensor *h = c->in[1 + NN_LSTM_OUTPUT_STATE], *cell = c->in[1 + NN_LSTM_CELL_STATE];
    size_t outputs = sequence->state_sizes[0][0], units = sequence->state_sizes[0][1];
    int observed = nn_observed_input(c->op, 0);

    void *spare = c->scratch;
    item_memory m = {steps, {h->type, NN_SHAPE(outputs), h->quant}, .units = units};
    m.first =
        nn_carve(&spare, (outputs > units ? outputs : units) + NN_LSTM_SLACK, sizeof(int64_t));
    m.second = nn_carve(&spare, units + NN_LSTM_SLACK, sizeof(int64_t));
    m.h.data = nn_carve(&spare, outputs, sizeof(int16_t));
    m.cell = nn_carve(&spare, units, sizeof(int16_t));
    m.hidden = nn_carve(&spare, units, sizeof(int16_t));
    m.gates = nn_carve(&spare, NN_GATES * units, sizeof(int16_t));
    nn_tensor cell_row = {NN_I16, NN_SHAPE(units), cell->quant, m.cell};

    nn_move(c->math, &m.h, 0, h, item * outputs, outputs);
    nn_move(c->math, &cell_row, 0, cell, item * units, units);
    for (size_t step = 0; step < sequence->steps; step++) {
        if (step > 0 && observed >= 0 && c->in[observed])
            nn_move(c->math, &m.h, 0, c->in[observed], m.row * outputs, outputs);
        m.row = nn_sequence_row(sequence, item, step);
        update_cell_state(c, &m);
        update_output_state(c, &m);
        nn_move(c->math, c->out[0], m.row * outputs, &m.h, 0, outputs);
    }
    if (c->out[1])
        nn_move(c->math, c->out[1], item * outputs, &m.h, 0, outputs);
    if (c->out[2])
        nn_move(c->math, c->out[2], item * units, &cell_row, 0, units);
}

nn_status nn_run_integer_lstm_with(const nn_call *c, size_t begin, size_t end,
                                   const nn_lstm_steps *steps)
{
    for (size_t item = begin; item < end; item++)
        run_item(c, item, steps);
    return NN_OK;
}

nn_status nn_run_integer_lstm(const nn_call *c, size_t begin, size_t end)
{
    return nn_run_integer_lstm_with(c, begin, end, &nn_plain_lstm_steps);
}
