/* An LSTM step without options, whose gates are one matrix times x and h joined end to end.
 *
 *   BASIC_LSTM            x, weights [4 units, width + units], biases [4 units], c, h
 *                         The rows are those of the input, cell, forget and output gates.
 *   QUANTIZED_16BIT_LSTM  x, four W [units, width], four R [units, units], four biases, c, h
 *                         A gate's rows are R and W joined in that order, as Android has it.
 *
 * The outputs are h, c, and optionally the joined vector and the gates' sums. The integer kernel
 * takes uint8 x and h with 7 fraction bits, and an int16 c with 11. */
#include "kernels/recurrent/vector.h"
#include "quant/fixed_point16.h"

enum { NEXT_H, NEXT_C, JOINED, SUMS };
enum { CELL_FRACTION_BITS = 11, BYTE_ZERO = 128 };

typedef struct {
    size_t width, units;
    nn_multiplier to_gate[NN_GATES];
} basic_plan;

typedef struct {
    const nn_tensor *x, *c, *h;
    const nn_tensor *const *in;
    bool one_matrix;
} basic_operands;

/* A gate's row is `left_size` weights of one tensor, then the rest from another. */
typedef struct {
    const nn_tensor *left, *right, *bias;
    size_t left_size, row; /* the unit's position in `bias`, and its row of weights */
} gate_row;

static basic_operands operands_of(const nn_op *op, const nn_tensor *const *in)
{
    size_t count = op->inputs.max;
    return (basic_operands){in[0], in[count - 2], in[count - 1], in, count == 5};
}

/* Where a gate lies in the single matrix. */
static size_t place_of(int gate)
{
    return gate == NN_CELL_GATE ? 1 : gate == NN_FORGET_GATE ? 2 : (size_t)gate;
}

static gate_row row_of(const basic_operands *o, const basic_plan *plan, int gate, size_t unit)
{
    if (o->one_matrix)
        return (gate_row){o->in[1], o->in[1], o->in[2], plan->width + plan->units,
                          place_of(gate) * plan->units + unit};
    return (gate_row){o->in[1 + NN_GATES + gate], o->in[1 + gate], o->in[1 + 2 * NN_GATES + gate],
                      plan->units, unit};
}

static nn_strip weight_of(const gate_row *row, const basic_plan *plan, size_t k)
{
    if (k < row->left_size)
        return (nn_strip){row->left, row->row * row->left_size + k};
    return (nn_strip){row->right, row->row * plan->width + k - row->left_size};
}

static nn_strip joined_at(const basic_operands *o, const basic_plan *plan, size_t item, size_t k)
{
    if (k < plan->width)
        return (nn_strip){o->x, item * plan->width + k};
    return (nn_strip){o->h, item * plan->units + k - plan->width};
}

static nn_status check_weights(nn_setup *s, const basic_operands *o, const basic_plan *plan)
{
    for (int gate = 0; gate < NN_GATES; gate++) {
        gate_row row = row_of(o, plan, gate, 0);
        size_t rows = o->one_matrix ? NN_GATES * plan->units : plan->units;
        NN_TRY(nn_require_weights(s, row.left, NN_SHAPE(rows, row.left_size),
                                  o->one_matrix ? "the weights" : "the recurrent weights"));
        if (!o->one_matrix)
            NN_TRY(nn_require_weights(s, row.right, NN_SHAPE(rows, plan->width), "the weights"));
        NN_TRY(nn_require_weights(s, row.bias, NN_SHAPE(rows), "the biases"));
    }
    return NN_OK;
}

static bool is_fixed_point(const nn_tensor *t, nn_type type, int fraction_bits)
{
    return !t || (t->type == type && t->quant.channels == 0 &&
                  t->quant.scale * (float)(1 << fraction_bits) == 1 &&
                  t->quant.zero_point == (type == NN_U8 ? BYTE_ZERO : 0));
}

static bool has_integer_kernel(const nn_setup *s, const basic_operands *o, const basic_plan *plan)
{
    for (int gate = 0; gate < NN_GATES; gate++) {
        gate_row row = row_of(o, plan, gate, 0);
        if (row.left->type != NN_U8 || row.right->type != NN_U8 || row.left->quant.channels > 0 ||
            !nn_same_quant(&row.left->quant, &row.right->quant) || row.bias->type != NN_I32)
            return false;
    }
    return is_fixed_point(o->x, NN_U8, 7) && is_fixed_point(o->h, NN_U8, 7) &&
           is_fixed_point(s->out[NEXT_H], NN_U8, 7) &&
           is_fixed_point(o->c, NN_I16, CELL_FRACTION_BITS) &&
           is_fixed_point(s->out[NEXT_C], NN_I16, CELL_FRACTION_BITS);
}

static nn_status prepare(nn_setup *s)
{
    basic_operands o = operands_of(s->op, s->in);
    NN_REQUIRE(s, o.x->shape.rank == 2, "the input has rank %d, not 2", o.x->shape.rank);
    basic_plan *plan;
    NN_NEW(s->arena, s->error, plan, 1);
    size_t batch = o.x->shape.dim[0];
    plan->width = o.x->shape.dim[1];
    plan->units = nn_last_dim(o.h);
    NN_REQUIRE(s, plan->units > 0, "the cell has no units");

    nn_shape state = NN_SHAPE(batch, plan->units);
    NN_TRY(nn_require_weights(s, o.h, state, "the previous outputs"));
    NN_TRY(nn_require_weights(s, o.c, state, "the cell states"));
    NN_TRY(check_weights(s, &o, plan));
    NN_TRY(nn_set_output(s, NEXT_H, state));
    NN_TRY(nn_set_output(s, NEXT_C, state));
    NN_TRY(nn_set_output(s, JOINED, NN_SHAPE(batch, plan->width + plan->units)));
    NN_TRY(nn_set_output(s, SUMS, NN_SHAPE(batch, NN_GATES * plan->units)));
    s->state = plan;
    s->units = batch;

    if (s->lane == NN_INTEGER_LANE && !has_integer_kernel(s, &o, plan))
        s->lane = NN_REAL_LANE;
    /* LiteRT has only an optimized kernel for the single matrix, and that rounds ties up. */
    nn_dialect dialect = *nn_dialect_for(s);
    if (o.one_matrix && dialect.rule == NN_RULE_DOUBLE)
        dialect.rule = NN_RULE_DOUBLE_UP;
    for (int gate = 0; s->lane == NN_INTEGER_LANE && gate < NN_GATES; gate++)
        plan->to_gate[gate] =
            nn_dialect_multiplier(&dialect, nn_scale_of(row_of(&o, plan, gate, 0).left, 0),
                                  o.x->quant.scale, 1.0F / (1 << NN_GATE_FRACTION_BITS));
    return NN_OK;
}

static size_t sum_position(const basic_plan *plan, size_t item, int gate, size_t unit)
{
    return (item * NN_GATES + place_of(gate)) * plan->units + unit;
}

static nn_real real_gate(const nn_call *c, const basic_operands *o, size_t i, int gate)
{
    const basic_plan *plan = c->state;
    size_t item = i / plan->units, unit = i % plan->units;
    gate_row row = row_of(o, plan, gate, unit);
    nn_sum sum;
    nn_sum_start(&sum, c->math);
    nn_sum_bias(&sum, nn_real_at(row.bias, row.row));
    for (size_t k = 0; k < plan->width + plan->units; k++) {
        nn_strip v = joined_at(o, plan, item, k), w = weight_of(&row, plan, k);
        nn_sum_mac(&sum, nn_real_at(v.tensor, v.first), nn_real_at(w.tensor, w.first));
    }
    nn_real z = nn_sum_total(&sum);
    if (c->out[SUMS])
        nn_store_real(c->math, c->out[SUMS], sum_position(plan, item, gate, unit), z);
    return nn_activate_gate(c->math, z,
                            gate == NN_CELL_GATE ? NN_ACTIVATION_TANH : NN_ACTIVATION_SIGMOID);
}

static void real_unit(const nn_call *c, const basic_operands *o, size_t i)
{
    const nn_math *math = c->math;
    nn_real gates[NN_GATES];
    for (int gate = 0; gate < NN_GATES; gate++)
        gates[gate] = real_gate(c, o, i, gate);
    nn_real cell = nn_add(math, nn_mul(math, gates[NN_INPUT_GATE], gates[NN_CELL_GATE]),
                          nn_mul(math, gates[NN_FORGET_GATE], nn_real_at(o->c, i)));
    nn_store_real(math, c->out[NEXT_C], i, cell);
    nn_store_real(math, c->out[NEXT_H], i,
                  nn_mul(math, gates[NN_OUTPUT_GATE], nn_tanh(math, cell)));
}

static int16_t integer_gate(const nn_call *c, const basic_operands *o, size_t i, int gate)
{
    const basic_plan *plan = c->state;
    size_t item = i / plan->units, unit = i % plan->units;
    gate_row row = row_of(o, plan, gate, unit);
    nn_int_sum sum = nn_int_sum_start(c->profile, NN_U8, nn_int_at(row.bias, row.row));
    for (size_t k = 0; k < plan->width + plan->units; k++) {
        nn_strip v = joined_at(o, plan, item, k), w = weight_of(&row, plan, k);
        nn_int_sum_mac(&sum, nn_centred_at(v.tensor, v.first), nn_centred_at(w.tensor, w.first));
    }
    int16_t z = nn_saturate16(nn_scale(nn_int_sum_total(&sum), &plan->to_gate[gate]));
    if (c->out[SUMS])
        nn_store_int(c->out[SUMS], sum_position(plan, item, gate, unit), z);
    return (int16_t)(gate == NN_CELL_GATE ? nn_tanh16(z, NN_GATE_FRACTION_BITS) : nn_logistic16(z));
}

static void integer_unit(const nn_call *c, const basic_operands *o, size_t i)
{
    int16_t gates[NN_GATES];
    for (int gate = 0; gate < NN_GATES; gate++)
        gates[gate] = integer_gate(c, o, i, gate);
    int64_t added = nn_high_multiply16(gates[NN_INPUT_GATE], gates[NN_CELL_GATE]);
    int64_t cell = nn_saturate16(nn_shift_away(added, 15 - CELL_FRACTION_BITS) +
                                 nn_high_multiply16(gates[NN_FORGET_GATE], nn_int_at(o->c, i)));
    int16_t squashed = nn_tanh16(nn_saturate16(2 * cell), CELL_FRACTION_BITS + 1);
    nn_store_int(c->out[NEXT_C], i, cell);
    nn_store_int(c->out[NEXT_H], i,
                 BYTE_ZERO + nn_shift_away(nn_high_multiply16(gates[NN_OUTPUT_GATE], squashed), 8));
}

static nn_status run_items(const nn_call *c, size_t begin, size_t end,
                           void (*compute_unit)(const nn_call *, const basic_operands *, size_t))
{
    const basic_plan *plan = c->state;
    basic_operands o = operands_of(c->op, c->in);
    for (size_t i = begin * plan->units; i < end * plan->units; i++)
        compute_unit(c, &o, i);
    for (size_t item = begin; c->out[JOINED] && item < end; item++) {
        size_t first = item * (plan->width + plan->units);
        nn_move(c->math, c->out[JOINED], first, o.x, item * plan->width, plan->width);
        nn_move(c->math, c->out[JOINED], first + plan->width, o.h, item * plan->units, plan->units);
    }
    return NN_OK;
}

static nn_status run(const nn_call *c, size_t begin, size_t end)
{
    return run_items(c, begin, end, real_unit);
}

static nn_status int_run(const nn_call *c, size_t begin, size_t end)
{
    return run_items(c, begin, end, integer_unit);
}

#define INTEGER_NOTE                                                                               \
    "LiteRT's kernel for uint8 at a scale of 1/128 with an int16 cell state at 1/2048; otherwise " \
    "the real result, rounded once"

const nn_op nn_op_basic_lstm = {
    .name = "BASIC_LSTM",
    .inputs = {5, 5},
    .outputs = {2, 4},
    .types = NN_FLOATS | NN_QUANTIZED,
    .family = NN_FAMILY_RECURRENT,
    .quantized_note = INTEGER_NOTE,
    .prepare = prepare,
    .run = run,
    .int_run = int_run,
};

const nn_op nn_op_quantized_16bit_lstm = {
    .name = "QUANTIZED_16BIT_LSTM",
    .inputs = {3 + 3 * NN_GATES, 3 + 3 * NN_GATES},
    .outputs = {2, 4},
    .types = NN_FLOATS | NN_QUANTIZED,
    .family = NN_FAMILY_RECURRENT,
    .quantized_note = INTEGER_NOTE,
    .prepare = prepare,
    .run = run,
    .int_run = int_run,
};
