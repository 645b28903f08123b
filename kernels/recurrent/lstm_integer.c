/* The integer LSTM: int8 inputs, weights and outputs, with gates and a cell state of 16 bits.
 * A gate's sum has 12 fraction bits, and its value 15. */
#include "kernels/recurrent/lstm.h"
#include "quant/fixed_point.h"
#include "quant/fixed_point16.h"

#include <math.h>

enum { NORM_FRACTION_BITS = 10, MOST_NORMALIZED_UNITS = 1 << 20 };

typedef struct {
    nn_multiplier input, recurrent, peephole, norm;
    int32_t least_variance; /* stands in for a variance of 0 */
} gate_scaling;

typedef struct {
    nn_sequence sequence;
    gate_scaling gates[NN_GATES];
    nn_multiplier hidden, projection;
    int cell_fraction_bits;
    int64_t cell_limit, projection_limit; /* 0 means none */
} integer_lstm;

/* One batch item's vectors. */
typedef struct {
    nn_tensor h; /* int8 */
    int16_t *cell, *gates, *hidden;
    size_t units, row;
} item_memory;

static bool is_per_tensor(const nn_tensor *t, nn_type type)
{
    return !t || (t->type == type && t->quant.channels == 0 && t->quant.scale > 0);
}

static bool is_symmetric(const nn_tensor *t, nn_type type)
{
    return !t || (is_per_tensor(t, type) && t->quant.zero_point == 0);
}

static bool is_integer_bias(const nn_tensor *t)
{
    return !t || t->type == NN_I32;
}

static bool gate_fits(const nn_lstm_gate *gate, float inner_scale)
{
    if (!gate->weights)
        return true;
    if (gate->norm_weights &&
        !(inner_scale > 0 && nn_count(gate->norm_weights) <= MOST_NORMALIZED_UNITS))
        return false;
    return is_symmetric(gate->weights, NN_I8) && is_symmetric(gate->recurrent_weights, NN_I8) &&
           gate->recurrent_weights->shape.rank == 2 && is_symmetric(gate->peephole, NN_I16) &&
           is_symmetric(gate->norm_weights, NN_I16) && is_integer_bias(gate->bias);
}

/* The cell state's fraction bits, or 0 if its scale is no power of two that tanh takes. */
static int fraction_bits_of(const nn_tensor *cell)
{
    for (int bits = NN_FEWEST_TANH_FRACTION_BITS; bits <= NN_MOST_TANH_FRACTION_BITS; bits++)
        if (fabs(ldexp(cell->quant.scale, bits) - 1) < 7e-4)
            return bits;
    return 0;
}

static bool operands_fit(const nn_setup *s)
{
    const nn_tensor *const *block = s->in + 1;
    const nn_recurrent_params *params = &s->params->recurrent;
    for (int index = 0; index < NN_GATES; index++) {
        nn_lstm_gate gate = nn_lstm_gate_of(block, index);
        if (!gate_fits(&gate, params->gate_scales[index]))
            return false;
    }
    int observed = nn_observed_input(s->op, 0);
    return s->params->activation == NN_ACTIVATION_TANH && params->hidden_scale > 0 &&
           params->hidden_zero_point >= INT8_MIN && params->hidden_zero_point <= INT8_MAX &&
           is_per_tensor(s->in[0], NN_I8) && is_per_tensor(block[NN_LSTM_OUTPUT_STATE], NN_I8) &&
           is_symmetric(block[NN_LSTM_CELL_STATE], NN_I16) &&
           fraction_bits_of(block[NN_LSTM_CELL_STATE]) > 0 &&
           is_symmetric(nn_unless_empty(block[NN_LSTM_PROJECTION]), NN_I8) &&
           is_integer_bias(nn_unless_empty(block[NN_LSTM_PROJECTION_BIAS])) &&
           is_per_tensor(s->out[0], NN_I8) && is_per_tensor(s->out[1], NN_I8) &&
           is_per_tensor(s->out[2], NN_I16) &&
           (observed < 0 || is_per_tensor(s->in[observed], NN_I8));
}

/* Every version of LiteRT works these out in float32. */
static nn_multiplier multiplier(const nn_setup *s, float a, float b, float c)
{
    const nn_dialect *dialect = nn_dialect_for(s);
    return nn_multiplier_of(nn_derive(NN_DERIVE_FLOAT32, a, b, c), dialect->rule,
                            dialect->multiplier_bits);
}

static gate_scaling scale_gate(const nn_setup *s, int index, int cell_fraction_bits)
{
    const float gate_step = 1.0F / (1 << NN_GATE_FRACTION_BITS);
    const nn_tensor *const *block = s->in + 1;
    nn_lstm_gate gate = nn_lstm_gate_of(block, index);
    gate_scaling scaling = {0};
    if (!gate.weights)
        return scaling;

    float step = gate.norm_weights ? s->params->recurrent.gate_scales[index] : gate_step;
    scaling.input = multiplier(s, gate.weights->quant.scale, s->in[0]->quant.scale, step);
    scaling.recurrent = multiplier(s, gate.recurrent_weights->quant.scale,
                                   block[NN_LSTM_OUTPUT_STATE]->quant.scale, step);
    if (gate.peephole)
        scaling.peephole =
            multiplier(s, gate.peephole->quant.scale, ldexpf(1, -cell_fraction_bits), step);
    if (gate.norm_weights) {
        float scale = gate.norm_weights->quant.scale;
        scaling.norm = multiplier(s, scale, 1, gate_step);
        scaling.least_variance = (int32_t)nn_clamp_int(nn_to_int(10000 * scale), 1, INT32_MAX);
    }
    return scaling;
}

static int64_t stored_limit(float limit, const nn_tensor *t)
{
    return nn_clamp_int(nn_to_int(limit / t->quant.scale), 0, nn_types[t->type].max);
}

/* It needs less scratch memory than the real lane has reserved. */
nn_status nn_prepare_integer_lstm(nn_setup *s)
{
    if (!operands_fit(s)) {
        s->lane = NN_REAL_LANE;
        return NN_OK;
    }
    const nn_tensor *const *block = s->in + 1;
    const nn_tensor *projection = nn_unless_empty(block[NN_LSTM_PROJECTION]);
    const nn_recurrent_params *params = &s->params->recurrent;

    integer_lstm *lstm;
    NN_NEW(s->arena, s->error, lstm, 1);
    lstm->sequence = *(const nn_sequence *)s->state;
    lstm->cell_fraction_bits = fraction_bits_of(block[NN_LSTM_CELL_STATE]);
    for (int index = 0; index < NN_GATES; index++)
        lstm->gates[index] = scale_gate(s, index, lstm->cell_fraction_bits);
    lstm->hidden = multiplier(s, 0x1p-15F, 0x1p-15F, params->hidden_scale);
    if (projection)
        lstm->projection = multiplier(s, projection->quant.scale, params->hidden_scale,
                                      block[NN_LSTM_OUTPUT_STATE]->quant.scale);
    lstm->cell_limit = stored_limit(params->cell_clip, block[NN_LSTM_CELL_STATE]);
    lstm->projection_limit = stored_limit(params->projection_clip, s->out[0]);
    s->state = lstm;
    return NN_OK;
}

static int64_t scaled_dot(const nn_call *c, nn_strip v, const nn_tensor *weights, size_t row,
                          const nn_tensor *bias, const nn_multiplier *scaling)
{
    size_t depth = nn_last_dim(weights);
    nn_int_sum sum = nn_int_sum_start(c->profile, NN_I8, bias ? nn_int_at(bias, row) : 0);
    nn_int_sum_dot(&sum, v, (nn_strip){weights, row * depth, 1}, depth);
    return nn_clamp_int(nn_scale(nn_int_sum_total(&sum), scaling), INT32_MIN, INT32_MAX);
}

static void normalize(const nn_lstm_gate *gate, const gate_scaling *scaling, int16_t *z,
                      size_t units)
{
    const int64_t one = 1 << NORM_FRACTION_BITS, count = (int64_t)units;
    int64_t sum = 0, squares = 0;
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
        z[i] = nn_saturate16(nn_scale(nn_shift_away(weighted, NORM_FRACTION_BITS), &scaling->norm));
    }
}

static const int16_t *compute_gate(const nn_call *c, const item_memory *m, int index)
{
    const gate_scaling *scaling = &((const integer_lstm *)c->state)->gates[index];
    nn_lstm_gate gate = nn_lstm_gate_of(c->in + 1, index);
    nn_strip x = {c->in[0], m->row * nn_last_dim(c->in[0]), 1}, h = {&m->h, 0, 1};
    const nn_tensor *bias = gate.norm_weights ? NULL : gate.bias;
    int16_t *z = m->gates + (size_t)index * m->units;

    for (size_t i = 0; i < m->units; i++) {
        z[i] = nn_saturate16(scaled_dot(c, x, gate.weights, i, bias, &scaling->input));
        z[i] = nn_saturate16(
            z[i] + scaled_dot(c, h, gate.recurrent_weights, i, NULL, &scaling->recurrent));
        if (gate.peephole) {
            int64_t term = nn_scale(nn_int_at(gate.peephole, i) * m->cell[i], &scaling->peephole);
            z[i] = nn_saturate16(z[i] + nn_clamp_int(term, INT32_MIN, INT32_MAX));
        }
    }
    if (gate.norm_weights)
        normalize(&gate, scaling, z, m->units);
    for (size_t i = 0; i < m->units; i++)
        z[i] = (int16_t)(index == NN_CELL_GATE ? nn_tanh16(z[i], NN_GATE_FRACTION_BITS)
                                               : nn_logistic16(z[i]));
    return z;
}

static int64_t clipped(int64_t value, int64_t limit)
{
    return limit > 0 ? nn_clamp_int(value, -limit, limit) : value;
}

static void update_cell_state(const nn_call *c, const item_memory *m)
{
    const integer_lstm *lstm = c->state;
    bool coupled = !nn_lstm_gate_of(c->in + 1, NN_INPUT_GATE).weights;
    const int16_t *forget = compute_gate(c, m, NN_FORGET_GATE);
    const int16_t *input = coupled ? forget : compute_gate(c, m, NN_INPUT_GATE);
    const int16_t *update = compute_gate(c, m, NN_CELL_GATE);
    for (size_t i = 0; i < m->units; i++) {
        int64_t share = coupled ? INT16_MAX - forget[i] : input[i];
        int64_t next = nn_shift_away((int64_t)forget[i] * m->cell[i], 15) +
                       nn_shift_away(share * update[i], 30 - lstm->cell_fraction_bits);
        m->cell[i] = nn_saturate16(clipped(next, lstm->cell_limit));
    }
}

static void project(const nn_call *c, item_memory *m, const nn_tensor *projection)
{
    const integer_lstm *lstm = c->state;
    const nn_tensor *bias = nn_unless_empty(c->in[1 + NN_LSTM_PROJECTION_BIAS]);
    nn_tensor hidden = {NN_I16, NN_SHAPE(m->units), .data = m->hidden};
    for (size_t i = 0; i < nn_count(&m->h); i++) {
        int64_t y =
            scaled_dot(c, (nn_strip){&hidden, 0, 1}, projection, i, bias, &lstm->projection);
        /* As in LiteRT, the limit holds for stored values, whatever their zero point. */
        nn_store_int(&m->h, i, clipped(y + m->h.quant.zero_point, lstm->projection_limit));
    }
}

static void update_output_state(const nn_call *c, item_memory *m)
{
    const integer_lstm *lstm = c->state;
    const nn_tensor *projection = nn_unless_empty(c->in[1 + NN_LSTM_PROJECTION]);
    int64_t zero = c->params->recurrent.hidden_zero_point;
    const int16_t *output = compute_gate(c, m, NN_OUTPUT_GATE);
    for (size_t i = 0; i < m->units; i++) {
        int64_t product = (int64_t)output[i] * nn_tanh16(m->cell[i], lstm->cell_fraction_bits);
        int64_t hidden = nn_saturate16(nn_scale(product, &lstm->hidden));
        /* Before a projection LiteRT gives the zero point the opposite sign. */
        if (projection)
            m->hidden[i] = (int16_t)nn_clamp_int(hidden, INT8_MIN + zero, INT8_MAX + zero);
        else
            nn_store_int(&m->h, i, hidden + zero);
    }
    if (projection)
        project(c, m, projection);
}

static void run_item(const nn_call *c, size_t item)
{
    const nn_sequence *sequence = &((const integer_lstm *)c->state)->sequence;
    const nn_tensor *h = c->in[1 + NN_LSTM_OUTPUT_STATE], *cell = c->in[1 + NN_LSTM_CELL_STATE];
    size_t outputs = sequence->state_sizes[0][0], units = sequence->state_sizes[0][1];
    int observed = nn_observed_input(c->op, 0);

    void *spare = c->scratch;
    item_memory m = {{NN_I8, NN_SHAPE(outputs), h->quant}, .units = units};
    m.h.data = nn_carve(&spare, outputs, sizeof(int8_t));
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

nn_status nn_run_integer_lstm(const nn_call *c, size_t begin, size_t end)
{
    for (size_t item = begin; item < end; item++)
        run_item(c, item);
    return NN_OK;
}
