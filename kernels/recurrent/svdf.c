/* SVDF: x [batch, width], feature weights [filters, width], time weights [filters, memory],
 * bias? [units], state [batch, filters * memory] -> y [batch, units], the next state.
 *
 * Each filter remembers its last features, feature weights.x being the newest, and weighs them over
 * time. A unit is activation(bias + the sum of `rank` adjacent filters). */
#include "kernels/recurrent/svdf.h"

static bool has_one_scale(const nn_tensor *t, unsigned types)
{
    return nn_type_in(t->type, types) && t->quant.channels == 0 && t->quant.scale > 0;
}

/* LiteRT has a state of 16 bits, and TFLite Micro one of 8 too. */
static bool has_integer_kernel(const nn_setup *s)
{
    const nn_tensor *state = s->in[NN_SVDF_STATE], *next = s->out[1];
    unsigned bytes = NN_BIT(NN_I8), words = bytes | NN_BIT(NN_I16);
    return has_one_scale(s->in[NN_SVDF_INPUT], bytes) &&
           has_one_scale(s->in[NN_SVDF_FEATURE_WEIGHTS], bytes) &&
           has_one_scale(s->in[NN_SVDF_TIME_WEIGHTS], words) && has_one_scale(state, words) &&
           has_one_scale(s->out[0], bytes) &&
           (!s->in[NN_SVDF_BIAS] || s->in[NN_SVDF_BIAS]->type == NN_I32) &&
           (!next || (next->type == state->type && nn_same_quant(&next->quant, &state->quant))) &&
           s->params->activation != NN_ACTIVATION_TANH &&
           s->params->activation != NN_ACTIVATION_SIGMOID;
}

static nn_status prepare_integers(nn_setup *s, nn_svdf *plan)
{
    const nn_dialect *dialect = nn_dialect_for(s);
    float state_scale = s->in[NN_SVDF_STATE]->quant.scale;
    plan->to_state =
        nn_dialect_multiplier(dialect, s->in[NN_SVDF_INPUT]->quant.scale,
                              s->in[NN_SVDF_FEATURE_WEIGHTS]->quant.scale, state_scale);
    nn_rescaler *rescaler;
    NN_TRY(nn_new_rescaler(s, 1, &rescaler));
    rescaler->multipliers[0] = nn_dialect_multiplier(
        dialect, state_scale, s->in[NN_SVDF_TIME_WEIGHTS]->quant.scale, s->out[0]->quant.scale);
    return NN_OK;
}

static nn_status measure(nn_setup *s, nn_svdf *plan)
{
    const nn_shape *x = &s->in[NN_SVDF_INPUT]->shape, *time = &s->in[NN_SVDF_TIME_WEIGHTS]->shape;
    int rank = s->params->recurrent.rank;
    NN_REQUIRE(s, x->rank == 2, "the input has rank %d, not 2", x->rank);
    NN_REQUIRE(s, time->rank == 2 && time->dim[0] > 0 && time->dim[1] > 0,
               "the time weights have shape %s, not [filters,memory]", nn_shape_text(time).text);
    NN_REQUIRE(s, rank > 0 && time->dim[0] % (size_t)rank == 0,
               "%zu filters do not form units of rank %d", time->dim[0], rank);
    *plan = (nn_svdf){time->dim[0], time->dim[1], (size_t)rank, time->dim[0] / (size_t)rank};
    return NN_OK;
}

static nn_status prepare(nn_setup *s)
{
    nn_svdf *plan;
    NN_NEW(s->arena, s->error, plan, 1);
    NN_TRY(measure(s, plan));
    s->state = plan;

    const nn_tensor *state = s->in[NN_SVDF_STATE];
    size_t batch = s->in[NN_SVDF_INPUT]->shape.dim[0], width = s->in[NN_SVDF_INPUT]->shape.dim[1];
    size_t remembered = plan->filters * plan->memory;
    NN_TRY(nn_require_weights(s, s->in[NN_SVDF_FEATURE_WEIGHTS], NN_SHAPE(plan->filters, width),
                              "the feature weights"));
    NN_TRY(nn_require_type(s, s->in[NN_SVDF_TIME_WEIGHTS], NN_NUMBERS, "the time weights"));
    if (s->in[NN_SVDF_BIAS])
        NN_TRY(nn_require_weights(s, s->in[NN_SVDF_BIAS], NN_SHAPE(plan->units), "the biases"));
    NN_TRY(nn_require_type(s, state, NN_NUMBERS, "the state"));
    NN_REQUIRE(s, nn_count(state) % remembered == 0 && nn_count(state) / remembered == batch,
               "the state has shape %s, not [%zu,%zu]", nn_shape_text(&state->shape).text, batch,
               remembered);
    NN_TRY(nn_set_output(s, 0, NN_SHAPE(batch, plan->units)));
    NN_TRY(nn_set_output(s, 1, state->shape));
    s->units = batch;

    if (s->lane == NN_INTEGER_LANE && has_integer_kernel(s))
        return prepare_integers(s, plan);
    s->lane = NN_REAL_LANE;
    NN_TRY(nn_reserve(s, width, sizeof(nn_real)));
    NN_TRY(nn_reserve(s, plan->filters, sizeof(nn_real)));
    return nn_reserve(s, width, sizeof(int16_t));
}

/* A filter's window is `memory - 1` features from the state, then the new one. The next state is
 * that window, or with `shifts_last` all of it but the oldest, then a zero. */
typedef struct {
    size_t oldest;       /* in the state */
    size_t row, dropped; /* where the next state starts, and how much of the window it lacks */
} filter_window;

static filter_window window_of(const nn_call *c, size_t item, size_t filter)
{
    const nn_svdf *plan = c->state;
    size_t row = (item * plan->filters + filter) * plan->memory;
    bool late = c->params->recurrent.shifts_last;
    return (filter_window){row + !late, row, late};
}

static nn_real real_filter(const nn_call *c, size_t item, size_t filter, nn_real feature)
{
    size_t memory = ((const nn_svdf *)c->state)->memory;
    filter_window window = window_of(c, item, filter);
    nn_sum sum;
    nn_sum_start(&sum, c->math);
    for (size_t k = 0; k < memory; k++) {
        nn_real value =
            k + 1 < memory ? nn_real_at(c->in[NN_SVDF_STATE], window.oldest + k) : feature;
        nn_sum_mac(&sum, value, nn_weight_at(c, c->in[NN_SVDF_TIME_WEIGHTS], filter * memory + k));
        if (c->out[1] && k >= window.dropped)
            nn_store_real(c->math, c->out[1], window.row + k - window.dropped, value);
    }
    if (c->out[1])
        nn_store_zeros(c->out[1], window.row + memory - window.dropped, window.dropped);
    return nn_sum_total(&sum);
}

static nn_status run(const nn_call *c, size_t begin, size_t end)
{
    const nn_svdf *plan = c->state;
    void *spare = c->scratch;
    nn_vector x = nn_carve_vector(&spare, nn_last_dim(c->in[NN_SVDF_INPUT]));
    nn_vector features = nn_carve_vector(&spare, plan->filters);
    for (size_t item = begin; item < end; item++) {
        nn_load_vector(x, c->in[NN_SVDF_INPUT], item * x.size);
        nn_load_vector(features, NULL, 0);
        nn_add_product(c, c->in[NN_SVDF_FEATURE_WEIGHTS], x, spare, features);
        for (size_t unit = 0; unit < plan->units; unit++) {
            nn_sum sum;
            nn_sum_start(&sum, c->math);
            if (c->in[NN_SVDF_BIAS])
                nn_sum_bias(&sum, nn_real_at(c->in[NN_SVDF_BIAS], unit));
            for (size_t filter = unit * plan->rank; filter < (unit + 1) * plan->rank; filter++)
                nn_sum_add(&sum, real_filter(c, item, filter, features.at[filter]));
            nn_store_real(c->math, c->out[0], item * plan->units + unit,
                          nn_activate_gate(c->math, nn_sum_total(&sum), c->params->activation));
        }
    }
    return NN_OK;
}

/* The new feature as the state stores it. */
static int64_t integer_feature(const nn_call *c, size_t item, size_t filter)
{
    const nn_tensor *x = c->in[NN_SVDF_INPUT], *state = c->in[NN_SVDF_STATE];
    size_t width = nn_last_dim(x);
    nn_int_sum sum = nn_int_sum_start(c->profile, x->type, 0);
    nn_int_sum_dot(&sum, (nn_strip){x, item * width, 1},
                   (nn_strip){c->in[NN_SVDF_FEATURE_WEIGHTS], filter * width, 1}, width);
    int64_t zero = state->quant.zero_point;
    int64_t feature = nn_scale(nn_int_sum_total(&sum), &((const nn_svdf *)c->state)->to_state);
    return zero + nn_clamp_int(feature, nn_types[state->type].min - zero,
                               nn_types[state->type].max - zero);
}

static void add_integer_filter(const nn_call *c, size_t item, size_t filter, nn_int_sum *sum)
{
    const nn_tensor *state = c->in[NN_SVDF_STATE];
    size_t memory = ((const nn_svdf *)c->state)->memory;
    filter_window window = window_of(c, item, filter);
    for (size_t k = 0; k < memory; k++) {
        int64_t stored =
            k + 1 < memory ? nn_int_at(state, window.oldest + k) : integer_feature(c, item, filter);
        nn_int_sum_mac(sum, stored - state->quant.zero_point,
                       nn_centred_at(c->in[NN_SVDF_TIME_WEIGHTS], filter * memory + k));
        if (c->out[1] && k >= window.dropped)
            nn_store_int(c->out[1], window.row + k - window.dropped, stored);
    }
    if (c->out[1])
        nn_store_zeros(c->out[1], window.row + memory - window.dropped, window.dropped);
}

static nn_status int_run(const nn_call *c, size_t begin, size_t end)
{
    const nn_svdf *plan = c->state;
    for (size_t i = begin * plan->units; i < end * plan->units; i++) {
        size_t unit = i % plan->units;
        nn_int_sum sum =
            nn_int_sum_start(c->profile, c->in[NN_SVDF_INPUT]->type,
                             c->in[NN_SVDF_BIAS] ? nn_int_at(c->in[NN_SVDF_BIAS], unit) : 0);
        for (size_t filter = unit * plan->rank; filter < (unit + 1) * plan->rank; filter++)
            add_integer_filter(c, i / plan->units, filter, &sum);
        nn_store_int(c->out[0], i, nn_rescale(c->rescale, 0, nn_int_sum_total(&sum)));
    }
    return NN_OK;
}

const nn_op nn_op_svdf = {
    .name = "SVDF",
    .inputs = {5, 5, NN_BIT(NN_SVDF_BIAS)},
    .outputs = {1, 2},
    .types = NN_FLOATS | NN_QUANTIZED,
    .family = NN_FAMILY_RECURRENT,
    .quantized_note = "LiteRT's kernel for int8; otherwise the real result, rounded once",
    .prepare = prepare,
    .run = run,
    .int_run = int_run,
};
