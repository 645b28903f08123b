/* Whether an LSTM's operands suit an integer kernel, and that kernel's multipliers. */
#include "kernels/recurrent/lstm_integer.h"

#include <math.h>

static bool is_per_tensor(const nn_tensor *t, nn_type type)
{
    return !t || (t->type == type && t->quant.channels == 0 && t->quant.scale > 0);
}

static bool is_symmetric(const nn_tensor *t, nn_type type)
{
    return !t || (is_per_tensor(t, type) && t->quant.zero_point == 0);
}

static bool is_integer_bias(const nn_tensor *t, nn_type activations)
{
    return !t || t->type == (activations == NN_I16 ? NN_I64 : NN_I32);
}

static bool gate_fits(const nn_lstm_gate *gate, float inner_scale, nn_type activations)
{
    if (!gate->weights)
        return true;
    if (gate->norm_weights &&
        !(inner_scale > 0 && nn_count(gate->norm_weights) <= NN_MOST_NORMALIZED_UNITS))
        return false;
    return is_symmetric(gate->weights, NN_I8) && is_symmetric(gate->recurrent_weights, NN_I8) &&
           gate->recurrent_weights->shape.rank == 2 && is_symmetric(gate->peephole, NN_I16) &&
           is_symmetric(gate->norm_weights, NN_I16) && is_integer_bias(gate->bias, activations);
}

/* The cell state's fraction bits, or 0 if its scale is no power of two that tanh takes. */
static int fraction_bits_of(const nn_tensor *cell)
{
    for (int bits = NN_FEWEST_TANH_FRACTION_BITS; bits <= NN_MOST_TANH_FRACTION_BITS; bits++)
        if (fabs(ldexp(cell->quant.scale, bits) - 1) < 7e-4)
            return bits;
    return 0;
}

static bool takes_micro_kernel(const nn_setup *s)
{
    const nn_tensor *const *block = s->in + 1;
    nn_lstm_gate gate = nn_lstm_gate_of(block, NN_INPUT_GATE);
    return nn_dialect_for(s)->algorithm == NN_ALGORITHM_MICRO && gate.weights && !gate.peephole &&
           !gate.norm_weights && !nn_unless_empty(block[NN_LSTM_PROJECTION]);
}

static bool weights_fit(const nn_setup *s, nn_type activations)
{
    const nn_tensor *const *block = s->in + 1;
    for (int index = 0; index < NN_GATES; index++) {
        nn_lstm_gate gate = nn_lstm_gate_of(block, index);
        if (!gate_fits(&gate, s->params->recurrent.gate_scales[index], activations))
            return false;
    }
    return is_symmetric(nn_unless_empty(block[NN_LSTM_PROJECTION]), NN_I8) &&
           is_integer_bias(nn_unless_empty(block[NN_LSTM_PROJECTION_BIAS]), activations);
}

static bool activations_fit(const nn_setup *s, nn_type type)
{
    const nn_tensor *h = s->in[1 + NN_LSTM_OUTPUT_STATE], *cell = s->in[1 + NN_LSTM_CELL_STATE];
    int observed = nn_observed_input(s->op, 0);
    return is_per_tensor(s->in[0], type) && is_per_tensor(h, type) && is_symmetric(cell, NN_I16) &&
           fraction_bits_of(cell) > 0 && is_per_tensor(s->out[0], type) &&
           is_per_tensor(s->out[1], type) && is_per_tensor(s->out[2], NN_I16) &&
           (observed < 0 || is_per_tensor(s->in[observed], type));
}

static bool has_integer_kernel(const nn_setup *s, bool is_micro)
{
    const nn_recurrent_params *params = &s->params->recurrent;
    nn_type type = is_micro && s->in[0]->type == NN_I16 ? NN_I16 : NN_I8;
    bool has_hidden_scale = params->hidden_scale > 0 && params->hidden_zero_point >= INT8_MIN &&
                            params->hidden_zero_point <= INT8_MAX;
    return s->params->activation == NN_ACTIVATION_TANH && (is_micro || has_hidden_scale) &&
           weights_fit(s, type) && activations_fit(s, type);
}

/* Every version of LiteRT works these out in float32. */
static nn_multiplier multiplier(const nn_setup *s, float a, float b, float c)
{
    const nn_dialect *dialect = nn_dialect_for(s);
    double real = nn_derive(NN_DERIVE_FLOAT32, a, b, c);
    if (s->in[0]->type == NN_I16) /* a 64-bit sum meets a 16-bit multiplier */
        return nn_multiplier_of(real, NN_RULE_SINGLE, 16);
    return nn_multiplier_of(real, dialect->rule, dialect->multiplier_bits);
}

static nn_gate_scaling scale_gate(const nn_setup *s, int index, int cell_fraction_bits)
{
    const float gate_step = 1.0F / (1 << NN_GATE_FRACTION_BITS);
    const nn_tensor *const *block = s->in + 1;
    nn_lstm_gate gate = nn_lstm_gate_of(block, index);
    nn_gate_scaling scaling = {0};
    if (!gate.weights || !gate.recurrent_weights)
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

static void scale_products(const nn_setup *s, nn_integer_lstm *lstm)
{
    const float gate_step = 0x1p-15F;
    const nn_recurrent_params *params = &s->params->recurrent;
    const nn_tensor *projection = nn_unless_empty(s->in[1 + NN_LSTM_PROJECTION]);
    nn_quant h = s->in[1 + NN_LSTM_OUTPUT_STATE]->quant;
    nn_rule rule = lstm->is_micro ? nn_dialect_for(s)->rule : NN_RULE_SINGLE_AWAY;
    lstm->kept = nn_multiplier_of(gate_step, rule, 0);
    lstm->added = nn_multiplier_of(ldexp(gate_step * gate_step, lstm->cell_fraction_bits), rule, 0);
    if (lstm->is_micro) {
        lstm->hidden =
            nn_multiplier_of(nn_derive(NN_DERIVE_FLOAT64, gate_step, gate_step, h.scale), rule, 0);
        lstm->hidden_zero_point = h.zero_point;
        return;
    }
    lstm->hidden = multiplier(s, gate_step, gate_step, params->hidden_scale);
    lstm->hidden_zero_point = params->hidden_zero_point;
    if (projection)
        lstm->projection = multiplier(s, projection->quant.scale, params->hidden_scale, h.scale);
}

/* But for the slack, it needs less scratch memory than the real lane has reserved. */
nn_status nn_prepare_integer_lstm(nn_setup *s)
{
    bool is_micro = takes_micro_kernel(s);
    if (!has_integer_kernel(s, is_micro)) {
        s->lane = NN_REAL_LANE;
        return NN_OK;
    }
    const nn_tensor *cell = s->in[1 + NN_LSTM_CELL_STATE];
    nn_integer_lstm *lstm;
    NN_NEW(s->arena, s->error, lstm, 1);
    lstm->sequence = *(const nn_sequence *)s->state;
    lstm->is_micro = is_micro;
    lstm->cell_fraction_bits = fraction_bits_of(cell);
    for (int index = 0; index < NN_GATES; index++)
        lstm->gates[index] = scale_gate(s, index, lstm->cell_fraction_bits);
    scale_products(s, lstm);
    lstm->cell_limit = stored_limit(s->params->recurrent.cell_clip, cell);
    lstm->projection_limit = stored_limit(s->params->recurrent.projection_clip, s->out[0]);
    s->state = lstm;
    return nn_reserve(s, 2 * (size_t)NN_LSTM_SLACK, sizeof(int64_t));
}
